//! A regular expression of a script, and the groups of its match.

use std::ops::Range;

use wentle_runtime::Task;

use super::escapes::{self, Use};
use super::scanner::{Scanner, bracket_length};
use crate::common::charset::{Char, Charset};
use crate::common::regex::{Captures, Dialect, Error, Options, Regex};
use crate::{Failure, Result};

/// The flags `I` and `M`.
#[derive(Default, Clone, Copy, PartialEq)]
pub(super) struct Modifiers {
    folds_case: bool,
    is_multiline: bool,
}

impl Modifiers {
    pub fn add(&mut self, letter: u8) {
        self.folds_case |= letter.eq_ignore_ascii_case(&b'i');
        self.is_multiline |= letter.eq_ignore_ascii_case(&b'm');
    }
}

pub(super) struct Pattern {
    regex: Regex,
    /// Under `-z` and `M`, each of the lines in the pattern space is searched by itself.
    splits_at_nul: bool,
}

/// Where a match and its groups are.
#[derive(Default)]
pub(super) struct Groups {
    whole: Range<usize>,
    captures: Captures,
    /// Where the text that was searched starts.
    base: usize,
}

impl Groups {
    /// Group 0 is the whole match. One that took no part is empty.
    #[inline]
    pub fn span(&self, group: usize) -> Range<usize> {
        let span = if group == 0 { self.whole.clone() } else { self.captures.get(group).unwrap_or_default() };
        self.base + span.start..self.base + span.end
    }
}

impl Pattern {
    /// Reads what stood between the delimiters. The empty expression gives `None`.
    pub fn compile(
        source: &[u8],
        modifiers: Modifiers,
        scanner: &Scanner<'_>,
        charset: Charset,
    ) -> Result<Option<Box<Self>>> {
        if source.is_empty() {
            let is_plain = modifiers == Modifiers::default();
            return if is_plain { Ok(None) } else { Err(scanner.error("cannot specify modifiers on empty regexp")) };
        }
        let super::script::Dialect { syntax, is_posix, delimiter, .. } = scanner.dialect;
        let plain =
            is_posix.then(|| without_gnu_operators(source, syntax).ok_or_else(posix_unsupported)).transpose()?;
        let source = escapes::decode(plain.as_deref().unwrap_or(source), Use::Regex)
            .map_err(|message| scanner.error(message))?;
        let options = Options::new(syntax, charset).fold_case(modifiers.folds_case);
        match Regex::new(&source, if modifiers.is_multiline { options.multiline(delimiter) } else { options }) {
            Ok(regex) => Ok(Some(Box::new(Self { regex, splits_at_nul: modifiers.is_multiline && delimiter == 0 }))),
            Err(Error::Stop(stop)) => Err(stop.into()),
            Err(Error::Invalid(invalid)) if invalid.is_bare_class() => Err(super::io_trouble(invalid.message())),
            // POSIX lets a closing parenthesis stand for itself.
            Err(Error::Invalid(_)) if is_posix && source.contains(&b')') => Err(posix_unsupported()),
            Err(Error::Invalid(invalid)) => Err(scanner.error(invalid.message())),
        }
    }

    pub fn group_count(&self) -> usize {
        self.regex.groups()
    }

    /// How far the search moves on in `rest` after an empty match.
    pub fn step(&self, rest: &[u8]) -> usize {
        self.regex.unit().first(rest).map_or(1, Char::byte_len)
    }

    #[inline]
    pub fn is_match(&self, task: Task<'_>, text: &[u8]) -> Result<bool> {
        if self.splits_at_nul {
            return self.find(task, text, 0, 0, &mut Groups::default());
        }
        Ok(self.regex.is_match(text, task)?)
    }

    /// Finds the first match from `from` on, and its groups if `last_group` asks for any.
    #[inline]
    pub fn find(
        &self,
        task: Task<'_>,
        text: &[u8],
        mut from: usize,
        last_group: usize,
        groups: &mut Groups,
    ) -> Result<bool> {
        groups.captures.want_up_to(last_group);
        while from <= text.len() {
            let line = if self.splits_at_nul { line_around(text, from) } else { 0..text.len() };
            let (subject, start) = (&text[line.clone()], from - line.start);
            let found = match last_group {
                0 => self.regex.find_at(subject, start, task)?,
                _ => self.regex.captures_at(subject, start, &mut groups.captures, task)?,
            };
            if let Some(found) = found {
                (groups.whole, groups.base) = (found, line.start);
                return Ok(true);
            }
            from = line.end + 1;
        }
        Ok(false)
    }
}

fn line_around(text: &[u8], at: usize) -> Range<usize> {
    memchr::memrchr(0, &text[..at]).map_or(0, |nul| nul + 1)
        ..memchr::memchr(0, &text[at..]).map_or(text.len(), |nul| at + nul)
}

/// `source` with GNU's operators as the plain characters that they are under `--posix`, or `None` if it has an escape
/// in brackets.
fn without_gnu_operators(mut source: &[u8], syntax: Dialect) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    loop {
        let kept = match *source {
            [] => return Some(plain),
            [b'\\', b'+' | b'?' | b'|', ..] if syntax == Dialect::SedBasic => 1..2,
            [b'\\', letter, ..] if b"wWsSbB<>`'".contains(&letter) => 1..2,
            [b'\\', _, ..] => 0..2,
            [b'[', ..] => 0..bracket_length(source).filter(|&length| !source[..length].contains(&b'\\'))?,
            _ => 0..1,
        };
        plain.extend_from_slice(&source[kept.clone()]);
        source = &source[kept.end..];
    }
}

fn posix_unsupported() -> Failure {
    Failure::unsupported("this regular expression under `sed --posix`", "leave out --posix")
}
