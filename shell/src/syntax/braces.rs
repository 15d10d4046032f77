//! Brace expansion. Bash performs it on a word's text, before anything else: `$a{1,2}` reads `a1` and `a2`.

use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::Origin;
use super::ast::{Excerpt, Part, Span, Word};

/// The brace expansions of one word.
#[derive(Clone, Debug)]
pub struct Braces {
    pieces: Product,
    line: u32,
}

/// What the grammar finds in a word.
#[derive(Clone, Debug)]
pub(super) enum Piece {
    Text(BString),
    /// `{a,b}`
    Choice(Choice),
    /// `{1..5}`
    Sequence(Sequence),
}

impl Braces {
    pub(super) fn new(pieces: Vec<Piece>, line: u32) -> Self {
        Braces { pieces: Product::new(pieces), line }
    }

    /// How many words there will be; saturates. Charge for them before expanding.
    pub fn count(&self) -> u64 {
        self.pieces.count
    }

    /// The words, in order and one at a time. They have no braces of their own, and may have no parts.
    pub fn words(&self) -> impl Iterator<Item = Word> + '_ {
        (0..self.count()).map(|index| {
            let mut text = Vec::new();
            self.pieces.write(index, &mut text);
            if text.is_empty() || text.find_byteset(b"\\'\"`$~<>").is_some() {
                return super::parse_word(&text, Origin { first_line: self.line, ..Origin::CALL });
            }
            let source = Excerpt { source: Arc::from(text.as_slice()), span: Span { start: 0, end: text.len() } };
            Word { parts: vec![Part::Literal(text.into())], braces: None, source }
        })
    }
}

impl Piece {
    fn count(&self) -> u64 {
        match self {
            Piece::Text(_) => 1,
            Piece::Choice(choice) => choice.count,
            Piece::Sequence(sequence) => sequence.count,
        }
    }
}

/// Pieces side by side, the last changing fastest.
#[derive(Clone, Debug)]
struct Product {
    /// Each with the number of words for which it stays the same.
    pieces: Vec<(Piece, u64)>,
    count: u64,
}

impl Product {
    fn new(pieces: Vec<Piece>) -> Self {
        let mut pieces: Vec<_> = pieces.into_iter().map(|piece| (piece, 1)).collect();
        let mut count = 1u64;
        for (piece, stride) in pieces.iter_mut().rev() {
            *stride = count;
            count = count.saturating_mul(piece.count());
        }
        Product { pieces, count }
    }

    fn write(&self, index: u64, out: &mut Vec<u8>) {
        for (piece, stride) in &self.pieces {
            let index = index / stride % piece.count();
            match piece {
                Piece::Text(text) => out.extend_from_slice(text),
                Piece::Choice(choice) => wentle_runtime::grow_stack(|| choice.write(index, out)),
                Piece::Sequence(sequence) => sequence.write(index, out),
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Choice {
    /// Each with the index of its first word.
    alternatives: Vec<(u64, Product)>,
    count: u64,
}

impl Choice {
    /// There is at least one alternative.
    pub(super) fn new(alternatives: Vec<Vec<Piece>>) -> Self {
        let mut count = 0u64;
        let numbered = |product: Product| {
            let first = count;
            count = count.saturating_add(product.count);
            (first, product)
        };
        let alternatives = alternatives.into_iter().map(Product::new).map(numbered).collect();
        Choice { alternatives, count }
    }

    fn write(&self, index: u64, out: &mut Vec<u8>) {
        let (first, product) = &self.alternatives[self.alternatives.partition_point(|(first, _)| *first <= index) - 1];
        product.write(index - first, out);
    }
}

#[derive(Clone, Debug)]
pub(super) struct Sequence {
    first: i64,
    step: i128,
    count: u64,
    style: Style,
}

#[derive(Clone, Copy, Debug)]
enum Style {
    Letters,
    /// Padded with zeros to this width.
    Numbers(usize),
}

impl Sequence {
    /// Reads `first..last` or `first..last..step`.
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        let number = |text: &[u8]| str::from_utf8(text).ok()?.parse::<i64>().ok();
        let mut terms = text.splitn_str(3, "..");
        let (from, to) = (terms.next()?, terms.next()?);
        let step = terms.next().map_or(Some(1), number)?.unsigned_abs().max(1);
        let (first, last, style) = match (from, to) {
            (&[from], &[to]) if from.is_ascii_alphabetic() && to.is_ascii_alphabetic() => {
                (i64::from(from), i64::from(to), Style::Letters)
            }
            _ => {
                let is_padded = |text: &[u8]| matches!(text, [b'0', _, ..] | [b'-', b'0', _, ..]);
                let width = if is_padded(from) || is_padded(to) { from.len().max(to.len()) } else { 0 };
                (number(from)?, number(to)?, Style::Numbers(width))
            }
        };
        let count = (first.abs_diff(last) / step).saturating_add(1);
        // Bash leaves a sequence alone if its length does not fit a C `int`.
        i32::try_from(count).ok()?;
        let step = if first <= last { i128::from(step) } else { -i128::from(step) };
        Some(Sequence { first, step, count, style })
    }

    fn write(&self, index: u64, out: &mut Vec<u8>) {
        let value = (i128::from(self.first) + self.step * i128::from(index)) as i64;
        match self.style {
            Style::Letters => match value as u8 {
                // `{Z..a}` passes through two bytes that the word's next reading would take for quotes.
                b'\\' => out.extend_from_slice(b"''"),
                b'`' => out.extend_from_slice(b"\\`"),
                letter => out.push(letter),
            },
            Style::Numbers(width) => {
                let digits = value.unsigned_abs().to_string();
                let sign: &[u8] = if value < 0 { b"-" } else { b"" };
                out.extend_from_slice(sign);
                out.resize(out.len() + width.saturating_sub(sign.len() + digits.len()), b'0');
                out.extend_from_slice(digits.as_bytes());
            }
        }
    }
}
