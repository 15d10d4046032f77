//! Sort keys: how they are written, where they lie in a line, and their form as bytes that compare in key order.

use std::ops::Range;

use md5::{Digest, Md5};

use super::number;
use crate::common::charset::{Charset, Class};
use crate::{Failure, Result};

/// The ordering options of one key, or of the whole command: a set of the letters in [`Modifiers::LETTERS`].
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub(super) struct Modifiers(u16);

impl Modifiers {
    /// In the order that messages list them. `b` is for a key's start, and `B` stands for it at the key's end.
    const LETTERS: &[u8] = b"dfghiMnRVrbB";

    #[inline]
    fn bit(letter: u8) -> u16 {
        Self::LETTERS.iter().position(|&known| known == letter).map_or(0, |index| 1 << index)
    }

    pub fn add(&mut self, letter: u8) {
        self.0 |= Self::bit(letter);
        if self.has(b'd') {
            self.0 &= !Self::bit(b'i');
        }
    }

    #[inline]
    pub fn has(self, letter: u8) -> bool {
        self.0 & Self::bit(letter) != 0
    }

    /// Whether they ask for more than the whole line's bytes, in either direction.
    pub fn need_a_key(self) -> bool {
        self.0 & !Self::bit(b'r') != 0
    }

    fn among(self, letters: &[u8]) -> String {
        letters.iter().filter(|&&letter| self.has(letter)).map(|&letter| char::from(letter)).collect()
    }

    /// Fails if they ask for two kinds of order.
    pub fn check(self) -> Result<()> {
        if self.among(b"ghMn").len() + self.among(b"diRV").len().min(1) > 1 {
            return Err(Failure::fatal(format!("options '-{}' are incompatible", self.among(b"dfghiMnRV"))));
        }
        Ok(())
    }
}

/// A key as `-k` gives it.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Definition {
    /// The fields, and then the bytes, before the key.
    start: (usize, usize),
    /// The fields before its last one, and how many bytes of that belong to it; 0 means all.
    end: Option<(usize, usize)>,
    pub modifiers: Modifiers,
}

impl Definition {
    /// Reads `F[.C][OPTS][,F[.C][OPTS]]`.
    pub fn parse(text: &[u8], charset: Charset) -> Result<Self> {
        let invalid = |why: &str| invalid_key(why, text, charset);
        let mut key = Self::default();
        let mut rest = text;
        let position = |rest: &mut &[u8], place: &str, default: usize| -> Result<_> {
            let field = count(rest, place, charset)?.checked_sub(1).ok_or_else(|| invalid("field number is zero"))?;
            Ok((field, if take(rest, b'.') { count(rest, "after '.'", charset)? } else { default }))
        };
        let (field, offset) = position(&mut rest, "at field start", 1)?;
        key.start = (field, offset.checked_sub(1).ok_or_else(|| invalid("character offset is zero"))?);
        key.take_modifiers(&mut rest, b'b');
        if take(&mut rest, b',') {
            key.end = Some(position(&mut rest, "after ','", 0)?);
            key.take_modifiers(&mut rest, b'B');
        }
        if rest.is_empty() { Ok(key) } else { Err(invalid(STRAY)) }
    }

    /// Reads `+F[.C][OPTS]`, the old form of a key's start, which counts from 0. Any other word names a file.
    pub fn parse_old_start(word: &[u8], charset: Charset) -> Option<Self> {
        let mut rest = word.strip_prefix(b"+")?;
        let mut key = Self { start: old_position(&mut rest, charset).ok()?, ..Self::default() };
        key.take_modifiers(&mut rest, b'b');
        rest.is_empty().then_some(key)
    }

    /// Reads `-F[.C][OPTS]`, the old form of a key's end, which names the first place that is left out.
    pub fn set_old_end(&mut self, word: &[u8], charset: Charset) -> Result<()> {
        let mut rest = &word[1..];
        let (field, offset) = old_position(&mut rest, charset)?;
        self.end = Some((if offset == 0 { field.saturating_sub(1) } else { field }, offset));
        self.take_modifiers(&mut rest, b'B');
        if rest.is_empty() { Ok(()) } else { Err(invalid_key(STRAY, word, charset)) }
    }

    fn take_modifiers(&mut self, rest: &mut &[u8], blanks: u8) {
        while let [letter @ (b'b' | b'd' | b'f' | b'g' | b'h' | b'i' | b'M' | b'n' | b'R' | b'r' | b'V'), tail @ ..] =
            *rest
        {
            self.modifiers.add(if *letter == b'b' { blanks } else { *letter });
            *rest = tail;
        }
    }
}

const STRAY: &str = "stray character in field spec";

fn invalid_key(why: &str, text: &[u8], charset: Charset) -> Failure {
    Failure::fatal(format!("{why}: invalid field specification {}", charset.quote(text)))
}

fn old_position(rest: &mut &[u8], charset: Charset) -> Result<(usize, usize)> {
    let field = count(rest, "at field start", charset)?;
    Ok((field, if take(rest, b'.') { count(rest, "after '.'", charset)? } else { 0 }))
}

fn take(rest: &mut &[u8], byte: u8) -> bool {
    rest.strip_prefix(&[byte]).map(|tail| *rest = tail).is_some()
}

fn count(rest: &mut &[u8], place: &str, charset: Charset) -> Result<usize> {
    let mut text = rest.trim_ascii_start();
    take(&mut text, b'+');
    let (digits, tail) = number::split_digits(text);
    if digits.is_empty() {
        return Err(Failure::fatal(format!(
            "invalid number {place}: invalid count at start of {}",
            charset.quote(rest)
        )));
    }
    *rest = tail;
    Ok(String::from_utf8_lossy(digits).parse().unwrap_or(usize::MAX))
}

/// What a key's text stands for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Order {
    Text,
    Numeric,
    General,
    Human,
    Month,
    Random,
    /// The one order that comparing bytes does not give.
    Version,
}

/// What a random order is derived from. With the same seed, it is GNU's order.
pub(super) struct Seed {
    pub bytes: [u8; 16],
    pub charset: Charset,
}

impl Seed {
    fn hash(&self, text: &[u8]) -> impl Iterator<Item = u8> + use<> {
        let terminator: &[u8] = if self.charset == Charset::Utf8 { b"\0" } else { b"" };
        Md5::new().chain_update(self.bytes).chain_update(text).chain_update(terminator).finalize().into_iter()
    }
}

/// A key, ready to be taken from lines.
pub(super) struct Key {
    definition: Definition,
    separator: Option<u8>,
    pub order: Order,
    pub is_reversed: bool,
    /// What each byte counts as, if it counts, under `-d`, `-f` and `-i`.
    translation: Option<Box<[Option<u8>; 256]>>,
}

impl Key {
    pub fn new(definition: Definition, separator: Option<u8>) -> Self {
        let has = |letter| definition.modifiers.has(letter);
        let orders = [
            (b'n', Order::Numeric),
            (b'g', Order::General),
            (b'h', Order::Human),
            (b'M', Order::Month),
            (b'R', Order::Random),
            (b'V', Order::Version),
        ];
        let order = orders.into_iter().find(|(letter, _)| has(*letter)).map_or(Order::Text, |(_, order)| order);
        let translate = |byte: u8| {
            let is_ignored = has(b'd') && !(byte.is_ascii_alphanumeric() || is_blank(byte))
                || has(b'i') && !Class::Print.contains_byte(byte);
            (!is_ignored).then_some(if has(b'f') { byte.to_ascii_uppercase() } else { byte })
        };
        let translation =
            (has(b'd') || has(b'f') || has(b'i')).then(|| Box::new(std::array::from_fn(|byte| translate(byte as u8))));
        Self { definition, separator, order, is_reversed: has(b'r'), translation }
    }

    /// Where it lies in `line`.
    pub fn locate(&self, line: &[u8]) -> Range<usize> {
        let Definition { start, end, modifiers } = self.definition;
        let within = |(field, offset), blanks| {
            let start = self.field_start(line, field);
            let start = if modifiers.has(blanks) { start + leading_blanks(&line[start..]) } else { start };
            start.saturating_add(offset).min(line.len())
        };
        let start = within(start, b'b');
        let end = match end {
            None => line.len(),
            Some((field, 0)) => self.field_end(line, self.field_start(line, field)),
            Some(end) => within(end, b'B'),
        };
        start..end.max(start)
    }

    fn field_start(&self, line: &[u8], field: usize) -> usize {
        let mut at = 0;
        for _ in 0..field {
            at = self.field_end(line, at) + usize::from(self.separator.is_some());
            if at >= line.len() {
                return line.len();
            }
        }
        at
    }

    fn field_end(&self, line: &[u8], start: usize) -> usize {
        let found = match self.separator {
            Some(separator) => memchr::memchr(separator, &line[start..]).map(|at| start + at),
            None => (start + leading_blanks(&line[start..])..line.len()).find(|&at| is_blank(line[at])),
        };
        found.unwrap_or(line.len())
    }

    /// Whether its text is compared as it stands, and so needs no copy.
    pub fn is_verbatim(&self) -> bool {
        self.translation.is_none() && matches!(self.order, Order::Text | Order::Version)
    }

    /// Appends the bytes that stand for `text`. `scratch` is room to work in.
    pub fn encode(&self, text: &[u8], seed: &Seed, scratch: &mut Vec<u8>, out: &mut Vec<u8>) {
        let text = match &self.translation {
            Some(translation) => {
                scratch.clear();
                scratch.extend(text.iter().filter_map(|&byte| translation[usize::from(byte)]));
                scratch.as_slice()
            }
            None => text,
        };
        let value = || &text[leading_blanks(text)..];
        match self.order {
            Order::Text | Order::Version => out.extend_from_slice(text),
            Order::Numeric => number::push_decimal(value(), out),
            Order::Human => number::push_human(value(), out),
            Order::General => number::push_general(text, out),
            Order::Month => out.push(month(value())),
            Order::Random => out.extend(seed.hash(text)),
        }
    }
}

/// A newline is one too, for lines that end in NUL.
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n')
}

fn leading_blanks(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| is_blank(byte)).count()
}

fn month(text: &[u8]) -> u8 {
    let mut names = b"JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC".chunks(3);
    text.get(..3)
        .and_then(|start| names.position(|name| name.eq_ignore_ascii_case(start)))
        .map_or(0, |index| index as u8 + 1)
}
