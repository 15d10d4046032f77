//! Completes commands and virtual paths, from what the shell's actor can see.

use bstr::ByteSlice;
use rustyline::completion::Pair;
use wentle::{Kind, Shell};

use super::word::Word;
use crate::history::visible;

/// A name that starts as the word does. A directory's ends in a slash.
type Name = Vec<u8>;

/// Where the replacement starts, and the choices. Each has the same replacement: as much as they have in common.
pub fn complete(shell: &Shell, line: &str) -> (usize, Vec<Pair>) {
    let word = Word::at_end_of(line);
    let (directory, start) = word.value.split_at(word.value.rfind_byte(b'/').map_or(0, |slash| slash + 1));
    let names = match word.command.is_none() && !word.is_operand && directory.is_empty() {
        true => shell.runnable_names().into_iter().filter(|name| name.starts_with(start)).map(Vec::from).collect(),
        false => entries(shell, &word, directory, start),
    };
    let mut replacement = word.extension(common_start(&names).get(start.len()..).unwrap_or_default());
    if matches!(names.as_slice(), [only] if !only.ends_with(b"/")) {
        replacement.extend([word.open_quote(), " "]);
    }
    let pairs = names.iter().map(|name| Pair { display: visible(name), replacement: replacement.clone() });
    (line.len() - usize::from(word.has_loose_backslash), pairs.collect())
}

fn entries(shell: &Shell, word: &Word, directory: &[u8], start: &[u8]) -> Vec<Name> {
    let expanded = word.starts_with_expansion.then(|| expand(shell, directory)).flatten();
    let directory = expanded.as_deref().unwrap_or(if directory.is_empty() { b"./" } else { directory });
    let wants_files = !matches!(word.command.as_deref(), Some(b"cd" | b"pushd" | b"rmdir"));
    let entries = shell.list_dir(directory).unwrap_or_default().into_iter();
    let fitting = entries.filter(|(name, _)| name.starts_with(start) && !(start.is_empty() && name.starts_with(b".")));
    let marked = fitting.filter_map(|(name, kind)| {
        let leads_to_directory = || kind == Kind::Link && shell.list_dir([directory, &name].concat()).is_ok();
        if kind == Kind::Directory || leads_to_directory() {
            Some([&name[..], b"/"].concat())
        } else {
            wants_files.then_some(name)
        }
    });
    marked.collect()
}

/// Expands a first component of `~`, `$NAME` or `${NAME}`.
fn expand(shell: &Shell, directory: &[u8]) -> Option<Vec<u8>> {
    let (first, rest) = directory.split_at(directory.find_byte(b'/')?);
    let name = if first == b"~" { "HOME" } else { first.to_str().ok()?.strip_prefix('$')?.trim_matches(['{', '}']) };
    Some([shell.variable(name)?, rest].concat())
}

/// The whole characters that all of `names` start with.
fn common_start(names: &[Name]) -> &[u8] {
    let Some(first) = names.first() else { return b"" };
    let ends = first.char_indices().map(|(_, end, _)| end);
    &first[..ends.take_while(|&end| names.iter().all(|name| name.starts_with(&first[..end]))).last().unwrap_or(0)]
}
