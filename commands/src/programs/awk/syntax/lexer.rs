//! Cuts a program into tokens, and reads the escapes of strings.

use super::super::library::Builtin;
use super::super::value::leading_literal;
use super::tree::{Arithmetic, Comparison};
use crate::bytes;
use crate::common::charset::Charset;
use crate::common::regex::gawk::number;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'s> {
    Number(f64),
    /// What is between the quotes, with its escapes.
    String(&'s [u8]),
    Name(&'s [u8]),
    /// A name with `(` right after it.
    Callee(&'s [u8]),
    Builtin(Builtin),
    Keyword(&'static str),
    Arithmetic(Arithmetic),
    Modify(Arithmetic),
    Compare(Comparison),
    Symbol(&'static str),
    Newline,
    End,
}

const KEYWORDS: [&str; 25] = [
    "BEGIN",
    "BEGINFILE",
    "END",
    "ENDFILE",
    "break",
    "case",
    "continue",
    "default",
    "delete",
    "do",
    "else",
    "exit",
    "for",
    "func",
    "function",
    "getline",
    "if",
    "in",
    "next",
    "nextfile",
    "print",
    "printf",
    "return",
    "switch",
    "while",
];

/// The operators that are not plain symbols, and the long symbols. A longer one comes before its prefixes.
const OPERATORS: [(&str, Token<'static>); 28] = {
    use Arithmetic::*;
    [
        ("**=", Token::Modify(Power)),
        ("**", Token::Arithmetic(Power)),
        ("+=", Token::Modify(Add)),
        ("-=", Token::Modify(Subtract)),
        ("*=", Token::Modify(Multiply)),
        ("/=", Token::Modify(Divide)),
        ("%=", Token::Modify(Remainder)),
        ("^=", Token::Modify(Power)),
        ("++", Token::Symbol("++")),
        ("--", Token::Symbol("--")),
        ("&&", Token::Symbol("&&")),
        ("||", Token::Symbol("||")),
        ("|&", Token::Symbol("|&")),
        (">>", Token::Symbol(">>")),
        ("!~", Token::Symbol("!~")),
        ("@/", Token::Symbol("@/")),
        ("<=", Token::Compare(Comparison::AtMost)),
        (">=", Token::Compare(Comparison::AtLeast)),
        ("==", Token::Compare(Comparison::Equal)),
        ("!=", Token::Compare(Comparison::Unequal)),
        ("<", Token::Compare(Comparison::Less)),
        (">", Token::Compare(Comparison::Greater)),
        ("+", Token::Arithmetic(Add)),
        ("-", Token::Arithmetic(Subtract)),
        ("*", Token::Arithmetic(Multiply)),
        ("/", Token::Arithmetic(Divide)),
        ("%", Token::Arithmetic(Remainder)),
        ("^", Token::Arithmetic(Power)),
    ]
};

const SYMBOLS: &str = "{}()[];,$!~?:=|&@";

/// What is wrong at [`Lexer::start`].
pub(super) type Mistake = Vec<u8>;

/// Reads a text that ends with a newline.
#[derive(Default)]
pub(super) struct Lexer<'s> {
    pub text: &'s [u8],
    /// Where the last token starts.
    pub start: usize,
    /// The line at the end of the last token. The text's last newline does not count.
    pub line: u32,
    at: usize,
}

impl<'s> Lexer<'s> {
    pub fn new(text: &'s [u8]) -> Self {
        Self { text, start: 0, line: 1, at: 0 }
    }

    pub fn next_token(&mut self) -> Result<Token<'s>, Mistake> {
        self.skip_blanks();
        let rest = &self.text[self.at..];
        // The end is shown at the last newline, or at the comment before that.
        if !rest.is_empty() || self.text[self.start] != b'#' {
            self.start = self.at.min(self.text.len() - 1);
        }
        let (token, length) = match rest {
            [] => (Token::End, 0),
            [b'\n', ..] => (Token::Newline, 1),
            [b'#', ..] => (Token::Newline, memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1)),
            [b'\\', ..] => return Err("backslash not last character on line".into()),
            [b'"', ..] => string(rest)?,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                let (number, length) = leading_literal(rest);
                (Token::Number(number), length)
            }
            [b'.', ..] => return Err("syntax error".into()),
            &[first, ..] if first.is_ascii_alphabetic() || first == b'_' => word(rest),
            &[first, ..] => match OPERATORS.iter().find(|(spelling, _)| rest.starts_with(spelling.as_bytes())) {
                Some(&(spelling, token)) => (token, spelling.len()),
                None => match memchr::memchr(first, SYMBOLS.as_bytes()) {
                    Some(at) => (Token::Symbol(&SYMBOLS[at..=at]), 1),
                    None => return Err(bytes!["invalid char '", [first], "' in expression"]),
                },
            },
        };
        self.pass(length);
        Ok(token)
    }

    /// Reads on from the slash in the last token as a regular expression, and gives its source.
    pub fn regex(&mut self) -> Result<Vec<u8>, Mistake> {
        self.start += if self.text[self.start] == b'@' { 2 } else { 1 };
        self.at = self.start;
        let mut source = Vec::new();
        let mut brackets = 0_isize;
        loop {
            let (kept, length) = match &self.text[self.at..] {
                [b'\n', ..] if source.is_empty() => return Err("unexpected newline or end of string".into()),
                [] | [b'\n', ..] => return Err("unterminated regexp".into()),
                [b'/', ..] if brackets <= 0 => {
                    self.pass(1);
                    return Ok(source);
                }
                [b'\\', b'\n', ..] => (0, 2),
                [b'\\', _, ..] => (2, 2),
                [b'[', rest @ ..] if brackets == 0 || rest.starts_with(b":") => {
                    brackets += 1;
                    let leading = [&b"^]"[..], b"]"].into_iter().find(|leading| rest.starts_with(leading));
                    let length = 1 + leading.map_or(0, <[u8]>::len);
                    (length, length)
                }
                [byte, ..] => {
                    brackets -= isize::from(*byte == b']');
                    (1, 1)
                }
            };
            source.extend_from_slice(&self.text[self.at..][..kept]);
            self.pass(length);
        }
    }

    /// Whether the last token is only the start of a number such as `0x1.8p3`.
    pub fn is_at_hexadecimal_float(&self) -> bool {
        matches!((&self.text[self.start..], self.text[self.at]), ([b'0', b'x' | b'X', ..], b'.' | b'p' | b'P'))
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// The line that has the offset `at`: before that, and from there on.
    pub fn line_around(&self, at: usize) -> (&'s [u8], &'s [u8]) {
        let (before, after) = self.text.split_at(at);
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)..];
        (before, &after[..memchr::memchr(b'\n', after).unwrap_or(after.len())])
    }

    fn pass(&mut self, length: usize) {
        let counted = &self.text[self.at..(self.at + length).min(self.text.len() - 1).max(self.at)];
        self.line += memchr::memchr_iter(b'\n', counted).count() as u32;
        self.at += length;
    }

    fn skip_blanks(&mut self) {
        loop {
            self.pass(match &self.text[self.at..] {
                [b' ' | b'\t' | b'\r', ..] => 1,
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                _ => return,
            });
        }
    }
}

fn string(text: &[u8]) -> Result<(Token<'_>, usize), Mistake> {
    let mut end = 1;
    loop {
        match text.get(end) {
            None | Some(b'\n') => return Err("unterminated string".into()),
            Some(b'"') => return Ok((Token::String(&text[1..end]), end + 1)),
            Some(b'\\') => end += 2,
            Some(_) => end += 1,
        }
    }
}

/// The length of the name that `text` starts with, its namespace included.
pub fn name_length(text: &[u8]) -> usize {
    let plain = |text: &[u8]| match text.first() {
        Some(b'0'..=b'9') => 0,
        _ => text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count(),
    };
    let length = plain(text);
    match text[length..].strip_prefix(b"::").map(plain) {
        Some(second @ 1..) if length > 0 => length + 2 + second,
        _ => length,
    }
}

/// Whether `name` is a keyword or a builtin function.
pub fn is_reserved(name: &[u8]) -> bool {
    matches!(word(name).0, Token::Keyword(_) | Token::Builtin(_))
}

fn word(text: &[u8]) -> (Token<'_>, usize) {
    let length = name_length(text);
    let name = &text[..length];
    let name = name.strip_prefix(b"awk::").unwrap_or(name);
    let keyword = KEYWORDS.into_iter().find(|keyword| keyword.as_bytes() == name);
    let token = match (keyword, Builtin::named(name)) {
        (Some(keyword), _) => Token::Keyword(keyword),
        (_, Some(builtin)) => Token::Builtin(builtin),
        _ if text.get(length) == Some(&b'(') => Token::Callee(name),
        _ => Token::Name(name),
    };
    (token, length)
}

/// The string that `text` spells. What gawk warns about is added to `warnings`.
pub fn unescape(mut text: &[u8], charset: Charset, warnings: &mut Vec<Vec<u8>>) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    while let Some(at) = memchr::memchr(b'\\', text).filter(|at| at + 1 < text.len()) {
        out.extend_from_slice(&text[..at]);
        let letter = text[at + 1];
        text = &text[at + if matches!(letter, b'0'..=b'7') { 1 } else { 2 }..];
        match letter {
            b'\n' => {}
            b'0'..=b'7' => out.extend(number(&mut text, 8, 3).map(|code| code as u8)),
            b'x' | b'u' => match number(&mut text, 16, if letter == b'x' { 2 } else { 8 }) {
                Some(code) if letter == b'x' => out.push(code as u8),
                Some(code) => match char::from_u32(code).filter(|c| c.is_ascii() || charset != Charset::Bytes) {
                    Some(c) => out.extend(bytes![c]),
                    None => {
                        warnings.push("invalid `\\u' escape sequence".into());
                        out.push(b'?');
                    }
                },
                None => {
                    warnings.push(bytes!["no hex digits in `\\", [letter], "' escape sequence"]);
                    out.push(letter);
                }
            },
            _ => out.push(match memchr::memchr(letter, b"abfnrtv\\\"") {
                Some(index) => b"\x07\x08\x0c\n\r\t\x0b\\\""[index],
                None => {
                    warnings.push(bytes!["escape sequence `\\", [letter], "' treated as plain `", [letter], "'"]);
                    letter
                }
            }),
        }
    }
    out.extend_from_slice(text);
    out
}
