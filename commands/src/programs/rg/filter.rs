//! Decides which entries of a directory are searched: by globs, ignore rules, types, names and sizes, in that order.

use bstr::ByteSlice;
use ignore::Match;
use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};
use wentle_runtime::grow_stack;

use super::ignores::Ignores;
use super::options::{Rg, Selection, TypeChange};
use crate::common::walk::Walk;
use crate::{Context, Failure, Result};

/// What compiling takes for each byte of a glob.
const MEMORY_PER_BYTE: usize = 1024;

pub(super) struct Filter<'r> {
    selection: &'r Selection,
    globs: Override,
    types: Types,
    pub(super) ignores: Ignores<'r>,
    /// The inode of the file that the output goes to.
    output: Option<u64>,
}

impl<'r> Filter<'r> {
    pub(super) fn new(rg: &'r Rg, cx: &Context<'_>) -> Result<Self> {
        let selection = &rg.selection;
        let texts = selection.globs.iter().chain(&selection.folded_globs);
        let length: usize = texts.chain(selection.types.iter().map(|(_, text)| text)).map(|text| text.len()).sum();
        cx.budget().fits(length * MEMORY_PER_BYTE)?;
        let types = if selection.types.is_empty() { Types::empty() } else { types(selection)? };
        selection.globs.iter().chain(&selection.folded_globs).try_for_each(|glob| check_glob(glob))?;
        let globs = grow_stack(|| globs(selection, cx.fs.cwd)).map_err(fatal)?;
        let output = cx.out.stream().file().map(|file| file.metadata().inode).filter(|_| rg.searches());
        Ok(Self { selection, globs, types, ignores: Ignores::new(rg, cx)?, output })
    }

    /// Whether the entry that a walk has come to is left out.
    pub(super) fn skips(&mut self, walk: &Walk<'_>, cx: &Context<'_>) -> Result<bool> {
        let Some(metadata) = walk.metadata() else { return Ok(false) };
        let is_dir = metadata.is_dir();
        let is_too_large = !is_dir && self.selection.max_size.is_some_and(|most| metadata.size > most);
        if is_too_large || self.output == Some(metadata.inode) {
            return Ok(true);
        }
        let by_glob = self.globs.matched(walk.path().to_path_lossy(), is_dir);
        if !by_glob.is_none() {
            return Ok(by_glob.is_ignore());
        }
        let by_rule = self.ignores.matched(walk, is_dir, cx)?;
        Ok(match (by_rule, self.types.matched(walk.name().to_path_lossy(), is_dir)) {
            (Match::Ignore(()), _) | (_, Match::Ignore(_)) => true,
            (Match::None, Match::None) => !self.selection.has_hidden && walk.name().starts_with(b"."),
            _ => false,
        })
    }
}

pub(super) fn types(selection: &Selection) -> Result<Types> {
    let mut types = TypesBuilder::new();
    types.add_defaults();
    for (change, text) in &selection.types {
        match change {
            TypeChange::Select => _ = types.select(text),
            TypeChange::Negate => _ = types.negate(text),
            TypeChange::Clear => _ = types.clear(text),
            TypeChange::Add => {
                check_glob(text)?;
                types.add_def(text).map_err(fatal)?;
            }
        }
    }
    grow_stack(|| types.build()).map_err(fatal)
}

/// The glob library recurses into braces, with no limit of its own, and knows classes that ripgrep's does not.
pub(super) fn check_glob(glob: &str) -> Result<()> {
    if glob.contains("[:") && glob.contains(":]]") {
        return Err(Failure::unsupported("a class such as [[:digit:]] in rg's globs", "write a range such as [0-9]"));
    }
    if glob.matches('{').count() > 64 {
        return Err(wentle_runtime::Stop::limit("a glob has too many braces; use several simpler globs").into());
    }
    Ok(())
}

fn globs(selection: &Selection, cwd: &[u8]) -> Result<Override, ignore::Error> {
    if selection.globs.is_empty() && selection.folded_globs.is_empty() {
        return Ok(Override::empty());
    }
    let mut builder = OverrideBuilder::new(cwd.to_path_lossy());
    for (globs, folds) in [(&selection.globs, selection.folds_globs), (&selection.folded_globs, true)] {
        builder.case_insensitive(folds)?;
        for glob in globs {
            builder.add(glob)?;
        }
    }
    builder.build()
}

fn fatal(error: ignore::Error) -> Failure {
    Failure::fatal(error.to_string())
}
