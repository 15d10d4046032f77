//! Tokens, read a line at a time from the files and then from the standard input.

use std::cmp::Ordering;

use wentle_runtime::Reservation;

use super::code::{Operator, Place, Relation};
use crate::{Context, Failure, Input, Recover, Result, bytes};

#[derive(Clone)]
pub(super) enum Token {
    Number(Vec<u8>),
    Name(String),
    Text(Vec<u8>),
    Keyword(&'static str),
    Special(Place),
    Operator(Operator),
    Assign(Option<Operator>),
    Step(i8),
    Compare(Relation),
    And,
    Or,
    /// One of `!;,(){}[]`, or a newline.
    Mark(u8),
    End,
}

const KEYWORDS: [&str; 21] = [
    "auto", "break", "continue", "define", "else", "for", "halt", "history", "if", "length", "limits", "print", "quit",
    "random", "read", "return", "scale", "sqrt", "void", "warranty", "while",
];

pub(super) struct Lexer<'c, 'a> {
    pub(super) cx: &'c mut Context<'a>,
    /// Whether a mistake has been reported in the item that is being read.
    pub(super) failed: bool,
    files: std::vec::IntoIter<Vec<u8>>,
    input: Option<Input<'a>>,
    /// `None` once the standard input is being read.
    file: Option<Vec<u8>>,
    /// The standard input, once `read()` has used it. What that buffered is lost to the program.
    data: Option<Input<'a>>,
    line_number: u64,
    text: Vec<u8>,
    at: usize,
    held: Reservation,
}

impl<'c, 'a> Lexer<'c, 'a> {
    pub(super) fn new(cx: &'c mut Context<'a>, files: Vec<Vec<u8>>) -> Self {
        let (held, files, file) = (cx.reservation(), files.into_iter(), Some(Vec::new()));
        Self { cx, failed: false, files, input: None, file, data: None, line_number: 1, text: Vec::new(), at: 0, held }
    }

    pub(super) fn complain(&mut self, message: impl AsRef<[u8]>) -> Result<()> {
        self.failed = true;
        let source = self.file.as_deref().unwrap_or(b"(standard_in)");
        let line = bytes![source, format!(" {}: ", self.line_number), message.as_ref(), "\n"];
        self.cx.write_stderr(line)
    }

    /// The next word of the standard input, for `read()`. There is none while the program comes from there.
    pub(super) fn read_word(&mut self) -> Result<Vec<u8>> {
        let mut word = Vec::new();
        if self.file.is_none() {
            return Ok(word);
        }
        self.cx.out.flush()?;
        let data = self.data.get_or_insert_with(|| self.cx.stdin());
        while let Some(&byte) = data.fill()?.first() {
            data.consume(1);
            if !byte.is_ascii_whitespace() {
                self.cx.budget().fits(word.len())?;
                word.push(byte);
            } else if !word.is_empty() {
                break;
            }
        }
        Ok(word)
    }

    /// Moves to the next file, and says whether there is one.
    fn open_next(&mut self) -> Result<bool> {
        self.line_number = 1;
        if self.file.is_none() {
            return Ok(false);
        }
        self.file = self.files.next();
        self.input = match &self.file {
            Some(name) => {
                let unavailable = |_| Failure::verbatim(bytes!["File ", name, " is unavailable.\n"]);
                Some(self.cx.open(name)?.map_err(unavailable)?)
            }
            None => self.data.is_none().then(|| self.cx.stdin()),
        };
        Ok(true)
    }

    /// Appends a line of the current file to the text, and says whether there was one.
    fn read_line(&mut self) -> Result<bool> {
        let Some(input) = &mut self.input else { return Ok(false) };
        if input.buffered().is_empty() {
            self.cx.out.flush()?;
        }
        match input.line(b'\n').read_error()? {
            Ok(Some(line)) => {
                self.held.resize(self.text.len() + line.len())?;
                self.text.extend_from_slice(line);
                Ok(true)
            }
            Ok(None) => {
                self.input = None;
                Ok(false)
            }
            Err(_) => {
                self.complain("read() in flex scanner failed")?;
                Err(Failure::verbatim(""))
            }
        }
    }

    fn peek(&mut self, ahead: usize) -> Result<Option<u8>> {
        while self.at + ahead >= self.text.len() && self.read_line()? {}
        Ok(self.text.get(self.at + ahead).copied())
    }

    fn accept(&mut self, byte: u8) -> Result<bool> {
        let found = self.peek(0)? == Some(byte);
        self.at += usize::from(found);
        Ok(found)
    }

    pub(super) fn token(&mut self) -> Result<Token> {
        loop {
            self.cx.task.tick()?;
            if self.at == self.text.len() {
                self.text.clear();
                self.at = 0;
            }
            let Some(byte) = self.peek(0)? else {
                if self.open_next()? {
                    continue;
                }
                return Ok(Token::End);
            };
            self.at += 1;
            if let Some(token) = self.token_from(byte)? {
                return Ok(token);
            }
        }
    }

    fn token_from(&mut self, byte: u8) -> Result<Option<Token>> {
        Ok(Some(match byte {
            b' ' | b'\t' => return Ok(None),
            b'\\' if self.accept(b'\n')? => {
                self.line_number += 1;
                return Ok(None);
            }
            b'#' => {
                while self.peek(0)?.is_some_and(|byte| byte != b'\n') {
                    self.at += 1;
                }
                return Ok(None);
            }
            b'/' if self.accept(b'*')? => {
                if self.through(b"*/")?.is_none() {
                    self.at = self.text.len();
                    self.cx.write_stderr("EOF encountered in a comment.\n")?;
                }
                return Ok(None);
            }
            b'"' => match self.through(b"\"")? {
                Some(text) => Token::Text(text),
                None => return self.illegal(byte),
            },
            b'\n' => {
                self.line_number += 1;
                Token::Mark(byte)
            }
            b'0'..=b'9' | b'A'..=b'Z' | b'.' => self.number()?,
            b'a'..=b'z' => self.word()?,
            b'+' if self.accept(b'+')? => Token::Step(1),
            b'-' if self.accept(b'-')? => Token::Step(-1),
            b'+' => self.operator(Operator::Add)?,
            b'-' => self.operator(Operator::Subtract)?,
            b'*' => self.operator(Operator::Multiply)?,
            b'/' => self.operator(Operator::Divide)?,
            b'%' => self.operator(Operator::Remainder)?,
            b'^' => self.operator(Operator::Power)?,
            b'&' if self.accept(b'&')? => Token::And,
            b'|' if self.accept(b'|')? => Token::Or,
            b'=' if self.accept(b'=')? => Token::Compare(Ordering::is_eq),
            b'!' if self.accept(b'=')? => Token::Compare(Ordering::is_ne),
            b'<' if self.accept(b'=')? => Token::Compare(Ordering::is_le),
            b'>' if self.accept(b'=')? => Token::Compare(Ordering::is_ge),
            b'<' => Token::Compare(Ordering::is_lt),
            b'>' => Token::Compare(Ordering::is_gt),
            b'=' => Token::Assign(None),
            b'!' | b';' | b',' | b'(' | b')' | b'{' | b'}' | b'[' | b']' | b'&' => Token::Mark(byte),
            _ => return self.illegal(byte),
        }))
    }

    fn illegal(&mut self, byte: u8) -> Result<Option<Token>> {
        let shown = match byte {
            0..b' ' => format!("^{}", char::from(byte + b'@')),
            b' '..=b'~' => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        self.complain(format!("illegal character: {shown}")).map(|()| None)
    }

    fn operator(&mut self, operator: Operator) -> Result<Token> {
        Ok(if self.accept(b'=')? { Token::Assign(Some(operator)) } else { Token::Operator(operator) })
    }

    /// Consumes up to and including `end`, or nothing if the file has none.
    fn through(&mut self, end: &[u8]) -> Result<Option<Vec<u8>>> {
        let mut from = self.at;
        let stop = loop {
            if let Some(found) = memchr::memmem::find(&self.text[from..], end) {
                break from + found;
            }
            from = self.text.len();
            if !self.read_line()? {
                return Ok(None);
            }
        };
        let inside = self.text[self.at..stop].to_vec();
        self.line_number += memchr::memchr_iter(b'\n', &inside).count() as u64;
        self.at = stop + end.len();
        Ok(Some(inside))
    }

    fn number(&mut self) -> Result<Token> {
        self.at -= 1;
        let (mut digits, mut has_point) = (Vec::new(), false);
        while let Some(byte) = self.peek(0)? {
            match byte {
                b'0'..=b'9' | b'A'..=b'Z' => digits.push(byte),
                b'.' if !std::mem::replace(&mut has_point, true) => digits.push(byte),
                b'\\' if self.peek(1)? == Some(b'\n') => {
                    self.line_number += 1;
                    self.at += 1;
                }
                _ => break,
            }
            self.at += 1;
        }
        if digits == b"." {
            return Ok(Token::Special(Place::Last));
        }
        let digits = digits.strip_suffix(b".").unwrap_or(&digits);
        let first = digits.iter().position(|&digit| digit != b'0').unwrap_or(digits.len() - 1);
        Ok(Token::Number(digits[first..].to_vec()))
    }

    fn word(&mut self) -> Result<Token> {
        let mut word = String::from(char::from(self.text[self.at - 1]));
        while let Some(byte @ (b'a'..=b'z' | b'0'..=b'9' | b'_')) = self.peek(0)? {
            word.push(char::from(byte));
            self.at += 1;
        }
        Ok(match word.as_str() {
            "ibase" => Token::Special(Place::InputBase),
            "obase" => Token::Special(Place::OutputBase),
            "last" => Token::Special(Place::Last),
            _ => KEYWORDS.into_iter().find(|&keyword| keyword == word).map_or(Token::Name(word), Token::Keyword),
        })
    }
}
