//! Splits a line that has been read at the characters of `IFS`.

use wentle_commands::common::charset::Charset;

use super::line::{ESCAPE_MARK, Line};

/// Gives the fields of a line from left to right.
pub struct Splitter<'a> {
    line: &'a Line,
    separators: &'a [u8],
    charset: Charset,
    /// Where the next field starts.
    at: usize,
}

impl<'a> Splitter<'a> {
    pub fn new(line: &'a Line, separators: &'a [u8], charset: Charset) -> Self {
        let mut splitter = Self { line, separators, charset, at: 0 };
        splitter.skip_blanks();
        splitter
    }

    pub fn is_done(&self) -> bool {
        self.at == self.line.text.len()
    }

    /// The next field. Its separator is any blanks, with at most one other character of `IFS` among them.
    pub fn field(&mut self) -> &'a [u8] {
        let start = self.at;
        if self.separators.is_empty() {
            self.at = self.line.text.len();
        }
        while !self.is_done() && !self.is_at_separator() {
            self.at += self.character().len();
        }
        let field = self.line.value(start..self.at);
        let end = self.at;
        self.skip_blanks();
        // After blanks bash looks at one byte only, and so can cut a character in two.
        self.at += match self.line.text.get(self.at) {
            Some(byte) if self.at > end => usize::from(self.separators.contains(byte) && !self.is_escaped()),
            _ => self.character().len(),
        };
        self.skip_blanks();
        field
    }

    /// What the last variable gets: the only field that is left, or else all the rest without its final blanks.
    pub fn remainder(&mut self) -> &'a [u8] {
        let start = self.at;
        let field = self.field();
        if self.is_done() {
            return field;
        }
        // Here bash drops even the blanks that a backslash protected. If that is all, its mark for them is left.
        let last = self.line.text[start..].iter().rposition(|&byte| !self.is_blank(byte));
        last.map_or(ESCAPE_MARK, |last| self.line.value(start..start + last + 1))
    }

    fn skip_blanks(&mut self) {
        while self.line.text.get(self.at).is_some_and(|&byte| self.is_blank(byte)) && !self.is_escaped() {
            self.at += 1;
        }
    }

    fn is_blank(&self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t'..=b'\r') && self.separators.contains(&byte)
    }

    #[inline]
    fn character(&self) -> &'a [u8] {
        let rest = &self.line.text[self.at..];
        &rest[..self.charset.first(rest).map_or(0, |character| character.byte_len())]
    }

    #[inline]
    fn is_at_separator(&self) -> bool {
        let is_listed = match self.character() {
            [] => false,
            [byte] => self.separators.contains(byte),
            character => self.separators.windows(character.len()).any(|listed| listed == character),
        };
        is_listed && !self.is_escaped()
    }

    fn is_escaped(&self) -> bool {
        self.line.escaped.binary_search(&self.at).is_ok()
    }
}
