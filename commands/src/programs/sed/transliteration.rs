//! The command `y`.

use crate::common::charset::{Char, Charset};

pub(super) enum Transliteration {
    /// What each byte becomes, where no longer character is involved.
    Bytes(Box<[u8; 256]>),
    Chars(Vec<(Char, Char)>),
}

impl Transliteration {
    /// `None` if the two differ in length. Of a character that is listed twice, GNU takes the first under UTF-8,
    /// and otherwise the last.
    pub fn new(from: &[u8], to: &[u8], charset: Charset) -> Option<Self> {
        if charset.count(from) != charset.count(to) {
            return None;
        }
        if charset == Charset::Utf8 && !(from.is_ascii() && to.is_ascii()) {
            return Some(Self::Chars(charset.chars(from).zip(charset.chars(to)).collect()));
        }
        let mut table = std::array::from_fn(|byte| byte as u8);
        let pairs = from.iter().zip(to);
        let set = |(&from, &to): (&u8, &u8)| table[usize::from(from)] = to;
        match charset {
            Charset::Utf8 => pairs.rev().for_each(set),
            Charset::Bytes => pairs.for_each(set),
        }
        Some(Self::Bytes(Box::new(table)))
    }

    /// About how many comparisons each byte takes.
    pub fn cost(&self) -> usize {
        match self {
            Self::Bytes(_) => 1,
            Self::Chars(pairs) => pairs.len(),
        }
    }

    pub fn apply(&self, text: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::Bytes(table) => out.extend(text.iter().map(|&byte| table[usize::from(byte)])),
            Self::Chars(pairs) => {
                for c in Charset::Utf8.chars(text) {
                    pairs.iter().find(|pair| stands_for(c, pair.0)).map_or(c, |pair| pair.1).push_to(out);
                }
            }
        }
    }
}

/// GNU compares only as many bytes as the text's character has, so a stray first byte passes for a whole character.
fn stands_for(found: Char, listed: Char) -> bool {
    match (found, listed) {
        (Char::Invalid(byte), Char::Valid(c)) => c.encode_utf8(&mut [0; 4]).as_bytes()[0] == byte,
        _ => found == listed,
    }
}
