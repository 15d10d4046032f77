//! The operands of `tr`: lists of bytes, written with escapes, ranges, classes and repeats.

use crate::common::charset::{Charset, Class};
use crate::{Failure, Result, bytes};

/// One construct of a set.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Item {
    /// `a-z`, or one byte.
    Range(u8, u8),
    /// `[:alpha:]`.
    Class(Class),
    /// `[=a=]`.
    Equivalent(u8),
    /// `[a*3]`.
    Repeat(u8, u64),
    /// `[a*]`, which makes the second set as long as the first.
    Fill(u8),
}

/// A byte and how often it comes in a row, since a repeat may be too long to write out.
pub(super) type Run = (u8, u64);

impl Item {
    pub fn runs(self) -> Vec<Run> {
        match self {
            Self::Range(first, last) => (first..=last).map(|byte| (byte, 1)).collect(),
            Self::Class(class) => {
                (0..=u8::MAX).filter(|&byte| class.contains_byte(byte)).map(|byte| (byte, 1)).collect()
            }
            Self::Equivalent(byte) => vec![(byte, 1)],
            Self::Repeat(_, 0) | Self::Fill(_) => Vec::new(),
            Self::Repeat(byte, count) => vec![(byte, count)],
        }
    }

    pub fn len(self) -> u128 {
        self.runs().iter().map(|run| u128::from(run.1)).sum()
    }

    pub fn is_case_class(self) -> bool {
        matches!(self, Self::Class(Class::Upper | Class::Lower))
    }
}

/// A byte of an operand. One that was escaped is never syntax.
#[derive(Clone, Copy, PartialEq)]
enum Token {
    Plain(u8),
    Escaped(u8),
}

impl Token {
    fn byte(self) -> u8 {
        let (Self::Plain(byte) | Self::Escaped(byte)) = self;
        byte
    }
}

/// Reads an operand, and adds what GNU warns about to `warnings`.
pub(super) fn parse(text: &[u8], charset: Charset, warnings: &mut Vec<String>) -> Result<Vec<Item>> {
    let tokens = unescape(text, warnings);
    let (mut rest, mut items) = (tokens.as_slice(), Vec::new());
    while let Some(first) = rest.first() {
        let bracketed = if *first == Token::Plain(b'[') { bracketed(&rest[1..], charset)? } else { None };
        let (item, length) = match (bracketed, rest) {
            (Some(found), _) => found,
            (None, [first, Token::Plain(b'-'), last, ..]) => (range(first.byte(), last.byte())?, 3),
            (None, _) => (Item::Range(first.byte(), first.byte()), 1),
        };
        items.push(item);
        rest = &rest[length..];
    }
    Ok(items)
}

fn unescape(mut text: &[u8], warnings: &mut Vec<String>) -> Vec<Token> {
    let mut tokens = Vec::new();
    loop {
        let (token, length) = match *text {
            [] => return tokens,
            [b'\\'] => {
                warnings.push("warning: an unescaped backslash at end of string is not portable".into());
                (Token::Plain(b'\\'), 1)
            }
            [b'\\', b'0'..=b'7', ..] => octal(&text[1..], warnings),
            [b'\\', letter, ..] => {
                let control = b"abtnvfr".iter().position(|&known| known == letter);
                (Token::Escaped(control.map_or(letter, |index| 7 + index as u8)), 2)
            }
            [byte, ..] => (Token::Plain(byte), 1),
        };
        tokens.push(token);
        text = &text[length..];
    }
}

fn octal(text: &[u8], warnings: &mut Vec<String>) -> (Token, usize) {
    let mut count = text.iter().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
    if count == 3 && text[0] > b'3' {
        let [a, b, c] = [0, 1, 2].map(|index| char::from(text[index]));
        warnings.push(format!(
            "warning: the ambiguous octal escape \\{a}{b}{c} is being\n\tinterpreted as the 2-byte sequence \\0{a}{b}, {c}"
        ));
        count = 2;
    }
    (Token::Escaped(text[..count].iter().fold(0, |value, digit| value * 8 + (digit - b'0'))), count + 1)
}

fn range(first: u8, last: u8) -> Result<Item> {
    if first <= last {
        return Ok(Item::Range(first, last));
    }
    let (first, last) = (printable(first), printable(last));
    Err(Failure::fatal(format!("range-endpoints of '{first}-{last}' are in reverse collating sequence order")))
}

fn printable(byte: u8) -> String {
    if Class::Print.contains_byte(byte) { char::from(byte).into() } else { format!("\\{byte:03o}") }
}

/// The construct that follows a `[`, if there is one, and its length with that bracket.
fn bracketed(tokens: &[Token], charset: Charset) -> Result<Option<(Item, usize)>> {
    let [Token::Plain(kind @ (b':' | b'=')), inside @ ..] = tokens else { return repeat(tokens, charset) };
    let closing = [Token::Plain(*kind), Token::Plain(b']')];
    let Some(end) = inside.windows(2).position(|pair| pair == closing) else { return repeat(tokens, charset) };
    let name: Vec<u8> = inside[..end].iter().map(|token| token.byte()).collect();
    let item = match (kind, name.as_slice()) {
        (b':', []) => return Err(Failure::fatal("missing character class name '[::]'")),
        (_, []) => return Err(Failure::fatal("missing equivalence class character '[==]'")),
        (b':', _) => Class::named(&name).map(Item::Class),
        (_, [byte]) => Some(Item::Equivalent(*byte)),
        _ => None,
    };
    let mut after_digits = inside[1..].iter().skip_while(|token| matches!(token, Token::Plain(b'0'..=b'9')));
    let shown = shown(&inside[..end]);
    match item {
        Some(item) => Ok(Some((item, end + 4))),
        None if inside[0] == Token::Plain(b'*') && after_digits.next() == Some(&closing[1]) => repeat(tokens, charset),
        None if *kind == b':' => {
            Err(Failure::fatal(bytes!["invalid character class ", charset.quote(shown.as_bytes())]))
        }
        None => Err(Failure::fatal(bytes![shown, ": equivalence class operand must be a single character"])),
    }
}

fn repeat(tokens: &[Token], charset: Charset) -> Result<Option<(Item, usize)>> {
    let [repeated, Token::Plain(b'*'), rest @ ..] = tokens else { return Ok(None) };
    let mut plain = rest.iter().take_while(|token| matches!(token, Token::Plain(_)));
    let Some(end) = plain.position(|token| token.byte() == b']') else { return Ok(None) };
    let digits = shown(&rest[..end]);
    let radix = if digits.starts_with('0') { 8 } else { 10 };
    let item = match if end == 0 { Ok(0) } else { u64::from_str_radix(digits.trim_start(), radix) } {
        Ok(0) => Item::Fill(repeated.byte()),
        Ok(count) if count < u64::MAX => Item::Repeat(repeated.byte(), count),
        _ => {
            let count = charset.quote(digits.as_bytes());
            return Err(Failure::fatal(format!("invalid repeat count {count} in [c*n] construct")));
        }
    };
    Ok(Some((item, end + 4)))
}

fn shown(tokens: &[Token]) -> String {
    let show = |byte: u8| match byte {
        7..=13 => format!("\\{}", char::from(b"abtnvfr"[usize::from(byte - 7)])),
        _ => printable(byte),
    };
    tokens.iter().map(|token| show(token.byte())).collect()
}
