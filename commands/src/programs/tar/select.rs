//! Picks the members of an archive that the command line names.

use wentle_vfs::path;

use super::names::{Matcher, Names};
use super::quote;
use crate::{Context, Result, bytes};

pub(super) struct Selection<'n> {
    names: &'n Names,
    /// For each name, its pattern and whether a member has matched it.
    wanted: Vec<(Matcher, bool)>,
}

impl<'n> Selection<'n> {
    pub fn new(cx: &Context<'_>, names: &'n Names) -> Result<Self> {
        let matchers =
            names.names.iter().map(|name| Matcher::new(cx, path::trim_slashes(&name.text), name.matching, false));
        Ok(Self { names, wanted: matchers.map(|matcher| Ok((matcher?, false))).collect::<Result<_>>()? })
    }

    /// If a member of this name is asked for, the directory that it belongs in. With no names, all are.
    pub fn directory_of(&mut self, cx: &Context<'_>, member: &[u8]) -> Result<Option<&'n [u8]>> {
        for ((matcher, is_found), name) in self.wanted.iter_mut().zip(&self.names.names) {
            if matcher.matches(path::trim_slashes(member), cx.task)? {
                *is_found = true;
                return Ok(Some(&name.directory));
            }
        }
        Ok(self.wanted.is_empty().then_some(&self.names.directory))
    }

    /// Reports the names that no member has matched.
    pub fn finish(self, cx: &mut Context<'_>) -> Result<()> {
        for (name, _) in self.names.names.iter().zip(self.wanted).filter(|(_, (_, is_found))| !is_found) {
            let is_pattern = name.text.iter().any(|byte| b"*?[".contains(byte));
            if is_pattern && name.matching.wildcards.is_none() {
                cx.warn("Pattern matching characters used in file names")?;
                cx.warn("Use --wildcards to enable pattern matching, or --no-wildcards to suppress this warning")?;
            }
            cx.error(bytes![quote(cx, path::trim_slashes(&name.text)), ": Not found in archive"])?;
        }
        Ok(())
    }
}
