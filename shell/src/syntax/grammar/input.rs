//! The stream that the grammar reads, with what it remembers on the way.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use bstr::BString;
use foldhash::HashMap;
use winnow::Stateful;

use super::fault::{Failure, Fault};
use super::here_document::Pending;
use crate::syntax::ast::{Backticks, Excerpt, List, Span};
use crate::syntax::{MAX_NESTING, MAX_TREE, Origin};

/// What a text made from another (a here-document without its tabs) adds to the nesting. Each is a copy.
const COPY_NESTING: usize = 10;

/// The pieces of a tree, by roughly the bytes that each takes with the lists around it.
#[derive(Clone, Copy)]
pub enum Piece {
    Command = 900,
    Word = 160,
    Part = 64,
}

pub type Input<'a> = Stateful<&'a [u8], State<'a>>;
pub type Parsed<T> = Result<T, Failure>;

#[derive(Debug)]
pub struct State<'a> {
    pub source: &'a Arc<[u8]>,
    pub origin: Origin<'a>,
    newlines: Vec<usize>,
    depth: usize,
    /// Each `$'…'` in the word of a `"${x:-word}"` whose text bash reads again as syntax, with that text.
    pub splices: Vec<(Span, Vec<u8>)>,
    pub is_posix: bool,
    /// Whether POSIX mode has kept an apostrophe from opening a quote.
    pub has_plain_apostrophe: bool,
    /// Roughly the memory of all that has been read, here and in the texts made from this one.
    pub tree_size: Rc<Cell<usize>>,
    pub script: Script,
    /// Each `$(…)` by where it starts, with where it ends.
    pub substitutions: HashMap<usize, Parsed<(Arc<List>, usize)>>,
    /// Each substitution that bash parses late, by where it starts.
    pub backticks: HashMap<usize, Arc<Backticks>>,
}

/// What belongs to the program being read, and not to one in its backticks.
#[derive(Debug, Default)]
pub struct Script {
    /// Here-documents whose bodies start after the next newline.
    pub pending: Vec<Pending>,
    pub comments: Vec<Span>,
    pub warnings: BString,
    /// The `(` of the current line's first extended glob.
    pub extglob: Option<usize>,
    /// Whether a command of the current line starts with `!(`.
    pub negates_subshell: bool,
    pub in_substitution: bool,
    /// The line of the simple command being read, once that is known.
    pub command_line: Option<u32>,
    /// Bash reads a newline after a last line that has none.
    pub read_final_newline: bool,
}

pub fn new_input<'a>(source: &'a Arc<[u8]>, origin: Origin<'a>) -> Input<'a> {
    let state = State {
        source,
        origin,
        newlines: memchr::memchr_iter(b'\n', source).collect(),
        depth: 0,
        splices: Vec::new(),
        is_posix: false,
        has_plain_apostrophe: false,
        tree_size: Rc::default(),
        script: Script::default(),
        substitutions: HashMap::default(),
        backticks: HashMap::default(),
    };
    Stateful { input: source, state }
}

/// Positions and look-ahead. Bash removes a backslash and newline before it reads a token, even inside one.
pub trait Cursor<'a> {
    fn offset(&self) -> usize;
    /// The offset at which the text, or the region being read, ends.
    fn limit(&self) -> usize;
    fn seek(&mut self, offset: usize);
    fn advance(&mut self, count: usize);
    fn since(&self, start: usize) -> Span;
    fn text(&self, span: Span) -> &'a [u8];
    fn excerpt(&self, span: Span) -> Excerpt;
    fn line_at(&self, offset: usize) -> u32;
    /// The line of the last byte read.
    fn line(&self) -> u32;
    /// The bytes ahead, without line continuations.
    fn ahead(&self) -> Joined<'a>;
    fn next_byte(&self) -> Option<u8>;
    fn sees(&self, symbol: &str) -> bool;
    /// Reads `symbol` if it is next.
    fn eat(&mut self, symbol: &str) -> bool;
    fn skip_continuations(&mut self);
    /// Runs `parser` on `region` alone, then goes back to where it was.
    fn within<T>(&mut self, region: Span, parser: impl FnOnce(&mut Self) -> T) -> T;
    /// Runs `parser` one level deeper.
    fn nested<T>(&mut self, parser: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T>;
    /// Counts a piece that is about to be added to the tree.
    fn count(&self, piece: Piece) -> Parsed<()>;
    /// A stream over `source`, a text made from part of this one.
    fn derived<'b>(&self, source: &'b Arc<[u8]>, origin: Origin<'b>) -> Input<'b>;
}

impl<'a> Cursor<'a> for Input<'a> {
    fn offset(&self) -> usize {
        self.input.as_ptr().addr() - self.state.source.as_ptr().addr()
    }

    fn limit(&self) -> usize {
        self.offset() + self.input.len()
    }

    fn seek(&mut self, offset: usize) {
        let end = self.limit();
        self.input = self.text(Span { start: offset.min(end), end });
    }

    fn advance(&mut self, count: usize) {
        self.input = &self.input[count.min(self.input.len())..];
    }

    fn since(&self, start: usize) -> Span {
        Span { start, end: self.offset() }
    }

    fn text(&self, span: Span) -> &'a [u8] {
        &self.state.source[span.start..span.end]
    }

    fn excerpt(&self, span: Span) -> Excerpt {
        Excerpt { source: Arc::clone(self.state.source), span }
    }

    fn line_at(&self, offset: usize) -> u32 {
        let before = self.state.newlines.partition_point(|&newline| newline < offset);
        self.state.origin.first_line.saturating_add(u32::try_from(before).unwrap_or(u32::MAX))
    }

    fn line(&self) -> u32 {
        self.line_at(self.offset().saturating_sub(1))
    }

    fn ahead(&self) -> Joined<'a> {
        Joined(self.input)
    }

    fn next_byte(&self) -> Option<u8> {
        self.ahead().next()
    }

    fn sees(&self, symbol: &str) -> bool {
        self.ahead().after(symbol).is_some()
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.ahead().after(symbol).map(|rest| self.input = rest.0).is_some()
    }

    fn skip_continuations(&mut self) {
        while let [b'\\', b'\n', rest @ ..] = self.input {
            self.input = rest;
        }
    }

    fn within<T>(&mut self, region: Span, parser: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.input;
        self.input = self.text(region);
        let result = parser(self);
        self.input = outer;
        result
    }

    fn nested<T>(&mut self, parser: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.state.depth >= MAX_NESTING {
            return Err(Fault::over_limit(self).into());
        }
        self.state.depth += 1;
        let result = wentle_runtime::grow_stack(|| parser(self));
        self.state.depth -= 1;
        result
    }

    fn count(&self, piece: Piece) -> Parsed<()> {
        self.state.tree_size.update(|size| size + piece as usize);
        if self.state.tree_size.get() > MAX_TREE { Err(Fault::over_limit(self).into()) } else { Ok(()) }
    }

    fn derived<'b>(&self, source: &'b Arc<[u8]>, origin: Origin<'b>) -> Input<'b> {
        let mut input = new_input(source, origin);
        input.state.depth = self.state.depth + COPY_NESTING;
        input.state.is_posix = self.state.is_posix;
        input.state.tree_size = Rc::clone(&self.state.tree_size);
        input
    }
}

/// The bytes of a text, without its line continuations.
#[derive(Clone)]
pub struct Joined<'a>(pub &'a [u8]);

impl Joined<'_> {
    /// What follows `symbol`, if that comes first.
    pub fn after(mut self, symbol: &str) -> Option<Self> {
        symbol.bytes().all(|byte| self.next() == Some(byte)).then_some(self)
    }
}

impl Iterator for Joined<'_> {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        while let [b'\\', b'\n', rest @ ..] = self.0 {
            self.0 = rest;
        }
        let (&first, rest) = self.0.split_first()?;
        self.0 = rest;
        Some(first)
    }
}
