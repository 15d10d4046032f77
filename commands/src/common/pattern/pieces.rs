//! Matches a pattern without groups: pieces of a fixed number of characters, with a star between each two.
//!
//! A star takes anything, so the earliest place for a piece is always as good as any, and nothing is tried twice.

use std::ops::Range;

use memchr::memmem;
use wentle_runtime::{Halt, Task};

use super::parse::{Node, Test};
use super::{Extent, Options};
use crate::common::charset::Char;

/// How many tests of a character, and how many bytes of a plain search, make one step of the budget.
const TESTS_A_STEP: usize = 32;
const BYTES_A_STEP: usize = 1024;

#[derive(Debug, Clone)]
pub(super) struct Pieces {
    first: Piece,
    /// The piece after each star.
    others: Vec<Piece>,
    /// A text that starts with a dot cannot match.
    refuses_dot: bool,
}

impl Pieces {
    pub fn new(nodes: Vec<Node>, options: Options) -> Self {
        let starts_with_dot = matches!(nodes.first(), Some(Node::One(Test::Is(Char::Valid('.')))));
        let mut pieces = nodes.split(|node| matches!(node, Node::Star)).map(|nodes| Piece::new(nodes, options));
        let first = pieces.next().unwrap_or(Piece::Text(Vec::new()));
        Self { first, others: pieces.collect(), refuses_dot: options.explicit_dot && !starts_with_dot }
    }

    pub fn matches(&self, text: &[u8], task: Task<'_>) -> Result<bool, Halt> {
        if self.refuses_dot && text.starts_with(b".") {
            return Ok(false);
        }
        let Some(start) = self.first.at_start(text) else { return Ok(false) };
        let Some((last, middle)) = self.others.split_last() else { return Ok(start == text.len()) };
        let rest = &text[start..];
        let Some(end) = last.at_end(rest) else { return Ok(false) };
        Ok(place_forward(middle, &rest[..end], 0, task)?.is_some())
    }

    pub fn prefix(&self, text: &[u8], extent: Extent, task: Task<'_>) -> Result<Option<usize>, Halt> {
        self.first.at_start(text).map_or(Ok(None), |from| self.finish(text, from, extent, task))
    }

    pub fn suffix(&self, text: &[u8], extent: Extent, task: Task<'_>) -> Result<Option<usize>, Halt> {
        let Some((last, middle)) = self.others.split_last() else { return Ok(self.first.at_end(text)) };
        let Some(mut end) = last.at_end(text) else { return Ok(None) };
        for piece in middle.iter().rev() {
            let Some(found) = piece.find_last(&text[..end], task)? else { return Ok(None) };
            end = found.start;
        }
        let found = match extent {
            Extent::Shortest => self.first.find_last(&text[..end], task)?,
            Extent::Longest => self.first.find_first(&text[..end], task)?,
        };
        Ok(found.map(|found| found.start))
    }

    pub fn find(&self, text: &[u8], task: Task<'_>) -> Result<Option<Range<usize>>, Halt> {
        let Some(first) = self.first.find_first(text, task)? else { return Ok(None) };
        Ok(self.finish(text, first.end, Extent::Longest, task)?.map(|end| first.start..end))
    }

    /// Where a match ends whose first piece ends at `from`.
    fn finish(&self, text: &[u8], from: usize, extent: Extent, task: Task<'_>) -> Result<Option<usize>, Halt> {
        let Some((last, middle)) = self.others.split_last() else { return Ok(Some(from)) };
        let Some(from) = place_forward(middle, text, from, task)? else { return Ok(None) };
        let found = match extent {
            Extent::Shortest => last.find_first(&text[from..], task)?,
            Extent::Longest => last.find_last(&text[from..], task)?,
        };
        Ok(found.map(|found| from + found.end))
    }
}

/// Puts each piece at its earliest place, and returns where the last one ends.
fn place_forward(pieces: &[Piece], text: &[u8], mut from: usize, task: Task<'_>) -> Result<Option<usize>, Halt> {
    for piece in pieces {
        let Some(found) = piece.find_first(&text[from..], task)? else { return Ok(None) };
        from += found.end;
    }
    Ok(Some(from))
}

#[derive(Debug, Clone)]
enum Piece {
    Text(Vec<u8>),
    Tests { tests: Vec<Test>, options: Options, steps: usize },
}

impl Piece {
    fn new(nodes: &[Node], options: Options) -> Self {
        if let Some(text) = plain_text(nodes, options) {
            return Self::Text(text);
        }
        let tests = nodes.iter().filter_map(|node| if let Node::One(test) = node { Some(test.clone()) } else { None });
        let tests: Vec<_> = tests.collect();
        let work: usize = tests.iter().map(|test| if let Test::In(set) = test { set.len() } else { 1 }).sum();
        Self::Tests { tests, options, steps: 1 + work / TESTS_A_STEP }
    }

    /// Where the piece ends, if `text` starts with it.
    #[inline]
    fn at_start(&self, text: &[u8]) -> Option<usize> {
        match self {
            // Comparing with an empty slice reads at its dangling address, which some processors are very slow at.
            Self::Text(piece) if piece.is_empty() => Some(0),
            Self::Text(piece) => text.starts_with(piece).then_some(piece.len()),
            Self::Tests { tests, options, .. } => tests.iter().try_fold(0, |at, test| {
                let character = options.charset.first(&text[at..])?;
                test.accepts(character, *options).then_some(at + character.byte_len())
            }),
        }
    }

    /// Where the piece starts, if `text` ends with it.
    #[inline]
    fn at_end(&self, text: &[u8]) -> Option<usize> {
        match self {
            Self::Text(piece) if piece.is_empty() => Some(text.len()),
            Self::Text(piece) => text.strip_suffix(&piece[..]).map(<[u8]>::len),
            Self::Tests { tests, options, .. } => tests.iter().try_rfold(text.len(), |at, test| {
                let character = options.charset.last(&text[..at])?;
                test.accepts(character, *options).then_some(at - character.byte_len())
            }),
        }
    }

    fn find_first(&self, text: &[u8], task: Task<'_>) -> Result<Option<Range<usize>>, Halt> {
        match self {
            Self::Text(piece) => {
                let found = memmem::find(text, piece);
                task.tick_by(1 + found.unwrap_or(text.len()) / BYTES_A_STEP)?;
                Ok(found.map(|start| start..start + piece.len()))
            }
            Self::Tests { options, steps, .. } => {
                let mut start = 0;
                while let Some(character) = options.charset.first(&text[start..]) {
                    task.tick_by(*steps)?;
                    if let Some(len) = self.at_start(&text[start..]) {
                        return Ok(Some(start..start + len));
                    }
                    start += character.byte_len();
                }
                Ok(None)
            }
        }
    }

    fn find_last(&self, text: &[u8], task: Task<'_>) -> Result<Option<Range<usize>>, Halt> {
        match self {
            Self::Text(piece) => {
                let found = memmem::rfind(text, piece);
                task.tick_by(1 + (text.len() - found.unwrap_or(0)) / BYTES_A_STEP)?;
                Ok(found.map(|start| start..start + piece.len()))
            }
            Self::Tests { options, steps, .. } => {
                let mut end = text.len();
                while let Some(character) = options.charset.last(&text[..end]) {
                    task.tick_by(*steps)?;
                    if let Some(start) = self.at_end(&text[..end]) {
                        return Ok(Some(start..end));
                    }
                    end -= character.byte_len();
                }
                Ok(None)
            }
        }
    }
}

/// The only bytes that `nodes` match, if there are such. No nodes always give the empty text.
fn plain_text(nodes: &[Node], options: Options) -> Option<Vec<u8>> {
    let mut text = Vec::with_capacity(nodes.len());
    for node in nodes {
        let (&Node::One(Test::Is(character)), false) = (node, options.fold_case) else { return None };
        character.push_to(&mut text);
    }
    Some(text)
}
