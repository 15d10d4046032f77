//! Counts words, characters and display widths in text that arrives in blocks.

use bstr::ByteSlice;

use super::Counts;
use crate::common::charset::{Char, Charset, Class};
use crate::{Input, Result};

const LONGEST_CHARACTER: usize = 4;
const TAB_STOP: u64 = 8;

pub(super) struct TextCounter<'c> {
    counts: &'c mut Counts,
    charset: Charset,
    measures_width: bool,
    in_word: bool,
    column: u64,
}

impl<'c> TextCounter<'c> {
    pub fn new(counts: &'c mut Counts, charset: Charset, measures_width: bool) -> Self {
        Self { counts, charset, measures_width, in_word: false, column: 0 }
    }

    pub fn count(mut self, input: &mut Input<'_>) -> Result<()> {
        loop {
            let block = input.peek(LONGEST_CHARACTER)?;
            let is_last = block.len() < LONGEST_CHARACTER;
            let len = if is_last { block.len() } else { without_cut_character(block) };
            self.add(input.consume(len));
            if is_last {
                return Ok(());
            }
        }
    }

    fn add(&mut self, mut text: &[u8]) {
        self.counts.bytes += text.len() as u64;
        self.counts.lines += memchr::memchr_iter(b'\n', text).count() as u64;
        while let Some(character) = self.charset.first(text) {
            let len = if text[0].is_ascii() {
                let len = text.find_non_ascii_byte().unwrap_or(text.len());
                self.add_ascii(&text[..len]);
                len
            } else {
                self.add_other(character);
                character.byte_len()
            };
            text = &text[len..];
        }
        self.counts.widest = self.counts.widest.max(self.column);
    }

    fn add_ascii(&mut self, text: &[u8]) {
        let (Some(&first), Some(&last)) = (text.first(), text.last()) else { return };
        self.counts.chars += text.len() as u64;
        self.counts.words += u64::from(!self.in_word && !is_space(first));
        // Sums that fit in a byte, and no branch, let the compiler compare many bytes at once.
        for (before, after) in text.chunks(128).zip(text[1..].chunks(128)) {
            let starts = before.iter().zip(after).map(|(&before, &byte)| u8::from(is_space(before) & !is_space(byte)));
            self.counts.words += u64::from(starts.sum::<u8>());
        }
        self.in_word = !is_space(last);
        if self.measures_width {
            text.iter().for_each(|&byte| self.advance(byte));
        }
    }

    fn advance(&mut self, byte: u8) {
        match byte {
            b' '..=b'~' => self.column += 1,
            b'\t' => self.column += TAB_STOP - self.column % TAB_STOP,
            b'\n' | b'\r' | b'\x0C' => self.counts.widest = self.counts.widest.max(std::mem::take(&mut self.column)),
            _ => {}
        }
    }

    /// A byte that is not UTF-8 is part of a word, but no character. Spaces that do not break still part words.
    fn add_other(&mut self, character: Char) {
        let is_space = match character {
            Char::Valid(valid) => {
                matches!(valid, '\u{A0}' | '\u{2007}' | '\u{202F}' | '\u{2060}') || Class::Space.contains(valid)
            }
            Char::Invalid(byte) => self.charset == Charset::Bytes && byte == 0xA0,
        };
        self.counts.chars += u64::from(matches!(character, Char::Valid(_)) || self.charset == Charset::Bytes);
        self.counts.words += u64::from(!self.in_word && !is_space);
        self.in_word = !is_space;
        if self.measures_width {
            self.column += character.width().unwrap_or(0) as u64;
        }
    }
}

#[inline]
fn is_space(byte: u8) -> bool {
    (byte == b' ') | (byte.wrapping_sub(b'\t') <= b'\r' - b'\t')
}

/// The length of `block` without a character that may go on in the next one.
fn without_cut_character(block: &[u8]) -> usize {
    let lead = block.iter().rev().take(LONGEST_CHARACTER - 1).position(|&byte| byte >= 0xC0);
    block.len() - lead.map_or(0, |from_end| from_end + 1)
}
