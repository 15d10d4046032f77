//! Why a text was not formatted.

use std::fmt;

use bstr::ByteSlice;

use super::LONGEST;
use super::source::BYTE_ORDER_MARK;
use crate::syntax::SyntaxError;

/// The most characters of bash's complaint, which quotes a word of any length.
const LONGEST_COMPLAINT: usize = 200;

/// Why [`format`](crate::format()) gave no text. It displays as one line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FormatError {
    kind: FormatErrorKind,
    line: Option<usize>,
    message: String,
}

/// The kinds of [`FormatError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FormatErrorKind {
    /// The text is not bash.
    Syntax,
    /// The text is too long, or nests too deep.
    Limit,
    /// The result would not have been the same program. The fault is wentle's, and not the text's.
    Changed,
}

impl FormatError {
    /// What went wrong.
    pub fn kind(&self) -> FormatErrorKind {
        self.kind
    }

    /// The line of the text, counted from 1, if one is to blame.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub(super) fn too_long() -> Self {
        let message = format!("too long to format: the limit is {} MiB", LONGEST >> 20);
        Self { kind: FormatErrorKind::Limit, line: None, message }
    }

    pub(super) fn binary(text: &[u8], offset: usize) -> Self {
        let message = "a NUL byte: this is binary data or UTF-16, and not a script that bash can read".to_owned();
        Self { kind: FormatErrorKind::Syntax, line: Some(line_at(text, offset)), message }
    }

    pub(super) fn syntax(text: &[u8], error: &SyntaxError) -> Self {
        let (line, message) = complaint(error).unzip();
        let mut message = message.unwrap_or_else(|| "syntax error".to_owned());
        if error.kind.is_over_limit() {
            return Self { kind: FormatErrorKind::Limit, line, message };
        }
        if text.contains_str("\r\n") {
            message += "; the text has CRLF line ends, and bash reads each CR as part of a word";
        } else if text.starts_with(BYTE_ORDER_MARK) {
            message += "; the text starts with a byte-order mark, which bash reads as part of a word";
        }
        Self { kind: FormatErrorKind::Syntax, line, message }
    }

    pub(super) fn changed(text: &[u8], offset: Option<usize>, what: &str) -> Self {
        let message = format!("not formatted, since the result would not be the same program: {what}");
        Self { kind: FormatErrorKind::Changed, line: offset.map(|offset| line_at(text, offset)), message }
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for FormatError {}

fn line_at(text: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text[..offset]).count() + 1
}

/// The line and the words of bash's first message that is not a warning, made safe for a terminal.
fn complaint(error: &SyntaxError) -> Option<(usize, String)> {
    let mut messages = error.message.lines().filter_map(|line| line.strip_prefix(b": line ")?.split_once_str(": "));
    let (line, words) = messages.find(|(_, words)| !words.starts_with(b"warning: "))?;
    let mut shown = String::new();
    for character in words.chars().take(LONGEST_COMPLAINT) {
        if character.is_control() { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    Some((line.to_str().ok()?.parse().ok()?, shown))
}
