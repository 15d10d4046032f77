//! A cursor on one piece of a script. Messages name the place that it has reached, so what each step takes is exact.

use super::script::{Dialect, Origin, Place};
use crate::common::charset::Charset;
use crate::{Failure, Result, bytes};

pub(super) struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    origin: Origin,
    pub dialect: Dialect,
    charset: Charset,
}

/// What lies between two delimiters.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Delimited {
    /// A delimiter inside a bracket expression does not end it.
    Regex,
    Text,
}

/// How the text of `a`, `i` or `c` ends.
#[derive(PartialEq)]
pub(super) enum TextEnd {
    Complete,
    /// In a backslash at the end of the piece, so that the next piece goes on with it.
    Open,
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// The length of the bracket expression that `text` starts with, if it ends on this line.
pub(super) fn bracket_length(text: &[u8]) -> Option<usize> {
    let mut at = 1 + usize::from(text.starts_with(b"[^"));
    at += usize::from(text.get(at) == Some(&b']'));
    loop {
        at += match text[at..] {
            [] | [b'\n', ..] => return None,
            [b']', ..] => return Some(at + 1),
            [b'[', kind @ (b':' | b'.' | b'='), ref name @ ..] => {
                name.windows(2).take_while(|pair| pair[0] != b'\n').position(|pair| pair == [kind, b']'])? + 4
            }
            _ => 1,
        };
    }
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], origin: Origin, dialect: Dialect, charset: Charset) -> Self {
        Self { text, at: 0, origin, dialect, charset }
    }

    /// Whether the piece asks for `-n` with its first two bytes.
    pub fn starts_quiet(&self) -> bool {
        self.text.starts_with(b"#n") && !matches!(self.origin, Origin::File { is_seekable: false, .. })
    }

    pub fn error(&self, message: impl AsRef<[u8]>) -> Failure {
        self.place(self.at, self.at).error(message)
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    /// The place of `offset` in a message that comes after the piece has been read, which names no character.
    pub fn place_afterwards(&self, offset: usize) -> Place {
        self.place(offset, 0)
    }

    fn place(&self, offset: usize, char_number: usize) -> Place {
        Place(match &self.origin {
            Origin::Expression(number) => bytes!["-e expression #", number, ", char ", char_number],
            Origin::File { name, .. } => {
                bytes!["file ", name, " line ", memchr::memchr_iter(b'\n', &self.text[..offset]).count() + 1]
            }
        })
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    pub fn take(&mut self) -> Option<u8> {
        self.take_if(|_| true)
    }

    pub fn take_if(&mut self, test: impl FnOnce(u8) -> bool) -> Option<u8> {
        let byte = self.peek().filter(|&byte| test(byte))?;
        self.at += 1;
        Some(byte)
    }

    pub fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        let start = self.at;
        while self.take_if(&test).is_some() {}
        &self.text[start..self.at]
    }

    /// Skips blanks, and looks at what follows them.
    pub fn peek_nonblank(&mut self) -> Option<u8> {
        self.take_while(is_blank);
        self.peek()
    }

    /// Skips blanks, and takes `byte` if it follows them.
    pub fn accept(&mut self, byte: u8) -> bool {
        self.peek_nonblank() == Some(byte) && self.take().is_some()
    }

    /// The number after any blanks, if there is one. A large one saturates.
    pub fn number(&mut self) -> Option<u64> {
        self.peek_nonblank().filter(u8::is_ascii_digit)?;
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        Some(String::from_utf8_lossy(digits).parse().unwrap_or(u64::MAX))
    }

    /// Takes the separator after a command, and says whether the command does end here.
    pub fn accept_end(&mut self) -> bool {
        matches!(self.peek_nonblank(), None | Some(b'}' | b'#')) || self.accept(b'\n') || self.accept(b';')
    }

    pub fn expect_end(&mut self) -> Result<()> {
        if self.accept_end() {
            return Ok(());
        }
        self.take();
        Err(self.error("extra characters after command"))
    }

    pub fn label(&mut self) -> &'a [u8] {
        self.peek_nonblank();
        self.take_while(|byte| !is_blank(byte) && !matches!(byte, b'\n' | b';' | b'}' | b'#'))
    }

    /// The rest of the line, as the name of a file.
    pub fn file_name(&mut self) -> Result<&'a [u8]> {
        self.forbid_in_sandbox()?;
        self.peek_nonblank();
        let name = self.take_while(|byte| byte != b'\n');
        self.take();
        if name.is_empty() { Err(self.error("missing filename in r/R/w/W commands")) } else { Ok(name) }
    }

    pub fn forbid_in_sandbox(&self) -> Result<()> {
        if self.dialect.is_sandboxed { Err(self.error("e/r/w commands disabled in sandbox mode")) } else { Ok(()) }
    }

    /// Takes the byte that delimits the parts of an address, `s` or `y`.
    pub fn delimiter(&mut self, unterminated: &str) -> Result<u8> {
        let delimiter = self.take().ok_or_else(|| self.error(unterminated))?;
        if self.charset == Charset::Utf8 && (0xc2..=0xfd).contains(&delimiter) {
            return Err(self.error("delimiter character is not a single-byte character"));
        }
        Ok(delimiter)
    }

    /// Takes a part and the `delimiter` after it. A backslash before the delimiter or a newline is dropped.
    pub fn delimited(&mut self, delimiter: u8, kind: Delimited, unterminated: &str) -> Result<Vec<u8>> {
        self.try_delimited(delimiter, kind).ok_or_else(|| self.error(unterminated))
    }

    fn try_delimited(&mut self, delimiter: u8, kind: Delimited) -> Option<Vec<u8>> {
        let mut part = Vec::new();
        loop {
            let start = self.at;
            match self.take_on_line()? {
                byte if byte == delimiter => return Some(part),
                b'\\' => match self.take()? {
                    b'&' if kind == Delimited::Text => {}
                    byte if byte == delimiter || byte == b'\n' => {
                        part.push(byte);
                        continue;
                    }
                    _ => {}
                },
                b'[' if kind == Delimited::Regex => match bracket_length(&self.text[start..]) {
                    Some(length) => self.at = start + length,
                    None => drop(self.take_while(|byte| byte != b'\n')),
                },
                _ => {}
            }
            part.extend_from_slice(&self.text[start..self.at]);
        }
    }

    fn take_on_line(&mut self) -> Option<u8> {
        self.take_if(|byte| byte != b'\n')
    }

    /// Appends the text up to a newline that no backslash precedes, with its escapes as they are and a newline.
    pub fn text(&mut self, text: &mut Vec<u8>) -> TextEnd {
        let end = loop {
            match self.take() {
                None | Some(b'\n') => break TextEnd::Complete,
                Some(b'\\') => match self.take() {
                    Some(escaped) => text.extend([b'\\', escaped]),
                    None => break TextEnd::Open,
                },
                Some(byte) => text.push(byte),
            }
        };
        text.push(b'\n');
        end
    }
}
