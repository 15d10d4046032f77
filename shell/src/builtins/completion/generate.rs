//! Follows a [`Recipe`] to the completions of a word.

use wentle_commands::bytes;
use wentle_commands::common::pattern;

use super::Recipe;
use super::actions::Action;
use crate::exec::{Flow, Interpreter};
use crate::options::Opt;
use crate::syntax::{parse_field, parse_word};
use crate::variables::print::single_quoted;
use crate::variables::{Attributes, Text};

/// What a completion function or command is told about a line that nobody has typed.
const EMPTY_LINE: [(&str, &str); 5] =
    [("COMP_LINE", ""), ("COMP_POINT", "0"), ("COMP_TYPE", "0"), ("COMP_KEY", "0"), ("COMP_CWORD", "-1")];

impl Recipe {
    pub(super) fn generate(&self, shell: &mut Interpreter<'_>, word: &[u8]) -> Flow<Vec<Vec<u8>>> {
        let mut found = Vec::new();
        for action in &self.actions {
            found.extend(action.list(shell, word)?);
        }
        if let Some(glob) = self.text(b'G') {
            // Bash does not sort these, and gathers them last first.
            found.extend(shell.glob(glob)?.into_iter().rev());
            let name = pattern::is_literal(glob, shell.is_on(Opt::ExtGlob)).then(|| pattern::unescape(glob));
            if let Some(name) = name
                && shell.with_fs(|fs| Ok(fs.lstat(&name)?))?.is_ok()
            {
                found.push(name);
            }
        }
        if let Some(list) = self.text(b'W') {
            let start = pattern::unescape(word.strip_prefix(b"'").or(word.strip_prefix(b"\"")).unwrap_or(word));
            found.extend(expand_list(shell, list)?.into_iter().filter(|listed| listed.starts_with(&start)));
        }
        if let Some(function) = self.text(b'F') {
            found.extend(ask_function(shell, function, word)?);
        }
        if let Some(command) = self.text(b'C') {
            found.extend(ask_command(shell, command, word)?);
        }
        if let Some(filter) = self.text(b'X').filter(|filter| !filter.is_empty()) {
            found = apply_filter(shell, found, filter, word)?;
        }
        let (prefix, suffix) = (self.text(b'P').unwrap_or_default(), self.text(b'S').unwrap_or_default());
        shell.make_room(found.len().saturating_mul(prefix.len() + suffix.len()))?;
        found.iter_mut().for_each(|name| *name = bytes![prefix, name.as_slice(), suffix]);
        if self.options.contains("plusdirs") || found.is_empty() && self.options.contains("dirnames") {
            found.extend(Action::Directory.list(shell, word)?);
        }
        if found.is_empty() && self.options.contains("default") {
            return Action::File.list(shell, word);
        }
        Ok(found)
    }
}

/// Splits the value of `-W`, and expands each piece in every way but as a glob.
fn expand_list(shell: &mut Interpreter<'_>, list: &[u8]) -> Flow<Vec<Vec<u8>>> {
    /// A word of one letter and its separator become a piece, a text and a tree.
    const MEMORY_PER_BYTE: usize = 128;
    let mut held = shell.task.budget().reservation();
    held.grow(list.len().saturating_mul(MEMORY_PER_BYTE))?;
    let pieces = split_list(list, &shell.ifs());
    let words: Vec<_> = pieces.iter().map(|piece| parse_field(piece, shell.word_origin())).collect();
    let was_off = shell.is_on(Opt::NoGlob);
    shell.state.options.set(Opt::NoGlob, true);
    let fields = shell.expand_words(&words);
    shell.state.options.set(Opt::NoGlob, was_off);
    fields
}

/// The pieces between those `separators` that are outside quotes and substitutions. A quote ends with the list.
fn split_list(list: &[u8], separators: &[u8]) -> Vec<Vec<u8>> {
    let (mut closers, mut previous) = (Vec::new(), 0);
    let is_separator = |&byte: &u8| {
        let before = std::mem::replace(&mut previous, byte);
        match (closers.last().copied(), byte) {
            (closer, _) if before == b'\\' && closer != Some(b'\'') => previous = 0,
            (Some(closer), _) if closer == byte => closers.truncate(closers.len() - 1),
            (Some(b'\''), _) => {}
            (closer, b'(') if before == b'$' || closer == Some(b')') => closers.push(b')'),
            (_, b'{') if before == b'$' => closers.push(b'}'),
            (Some(b'"'), b'\'') => {}
            (None, _) if separators.contains(&byte) => return true,
            (_, b'"' | b'\'' | b'`') => closers.push(byte),
            _ => {}
        }
        false
    };
    let mut pieces: Vec<_> = list.split(is_separator).filter(|piece| !piece.is_empty()).map(Vec::from).collect();
    if let (Some(last), [quote @ (b'"' | b'\'')]) = (pieces.last_mut(), &closers[..]) {
        last.push(*quote);
    }
    pieces
}

fn ask_function(shell: &mut Interpreter<'_>, function: &[u8], word: &[u8]) -> Flow<Vec<Vec<u8>>> {
    let Some(definition) = shell.state.functions.get(function).cloned() else {
        return shell.error(bytes!["completion: function `", function, "' not found"]).map(|()| Vec::new());
    };
    shell.state.variables.store_array(b"COMP_WORDS", []);
    let fields = [function, b"compgen", word, b""].map(Vec::from);
    let status = with_empty_line(shell, |shell| shell.call_function(&definition, &fields))?;
    let replies = shell.look_up(b"COMPREPLY")?.value.values();
    shell.unset_variable(b"COMPREPLY")?;
    shell.unset_variable(b"COMP_WORDS")?;
    // These two statuses ask for another try, and say that the function is missing.
    Ok(replies.into_iter().filter(|_| !matches!(status, 124 | 127)).map(Vec::from).collect())
}

fn ask_command(shell: &mut Interpreter<'_>, command: &[u8], word: &[u8]) -> Flow<Vec<Vec<u8>>> {
    let substitution =
        parse_word(&bytes!["$( ", command, " 'compgen' ", single_quoted(word), " '')"], shell.word_origin());
    let output = with_empty_line(shell, |shell| shell.expand_string(&substitution))?;
    Ok(output.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).map(Vec::from).collect())
}

fn with_empty_line<T>(shell: &mut Interpreter<'_>, work: impl FnOnce(&mut Interpreter<'_>) -> Flow<T>) -> Flow<T> {
    for (name, value) in EMPTY_LINE {
        shell.state.variables.store(name.as_bytes(), Text::from(value));
        shell
            .state
            .variables
            .update(0, name.as_bytes(), |variable, _| variable.attributes.insert(Attributes::EXPORTED));
    }
    let result = shell.nested(work);
    for (name, _) in EMPTY_LINE {
        shell.state.variables.remove(0, name.as_bytes());
    }
    result
}

/// Drops what matches the value of `-X`, in which `&` is the word, or after a `!` what does not match.
fn apply_filter(shell: &Interpreter<'_>, found: Vec<Vec<u8>>, filter: &[u8], word: &[u8]) -> Flow<Vec<Vec<u8>>> {
    let extglob = shell.is_on(Opt::ExtGlob);
    let negated = filter.strip_prefix(b"!").filter(|rest| !(extglob && rest.starts_with(b"(")));
    shell.make_room(filter.len().saturating_mul(2 * word.len() + 1))?;
    let mut source = Vec::new();
    for &byte in negated.unwrap_or(filter) {
        if byte == b'&' && source.last() != Some(&b'\\') {
            pattern::push_quoted(&mut source, word);
        } else {
            source.push(byte);
        }
    }
    let pattern = shell.compile_pattern(&source, extglob)?;
    let mut kept = Vec::new();
    for name in found {
        if pattern.matches(&name, shell.task)? == negated.is_some() {
            kept.push(name);
        }
    }
    Ok(kept)
}
