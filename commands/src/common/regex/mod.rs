//! Regular expressions as the GNU tools read and match them.
//!
//! A [`Dialect`] says how a pattern is spelled. Every dialect is parsed into one tree, which is lowered to
//! regex-automata, or to fancy-regex if it needs backtracking. Matches are POSIX's: the longest of the leftmost.
//! Nothing is compiled before the first search, plain text needs no automaton, and a pattern's large Unicode classes
//! are compiled only once a text has something else than ASCII in it.

mod automaton;
mod backtrack;
mod bracket;
mod dialect;
mod dissect;
mod error;
mod footprint;
pub(crate) mod gawk;
mod lower;
mod perl;
mod posix;
mod set;
mod shape;
mod simulate;
#[cfg(test)]
mod tests;
mod tree;

use std::cell::OnceCell;
use std::ops::Range;

use regex_automata::util::primitives::NonMaxUsize;
use regex_syntax::hir::Hir;
use wentle_runtime::{Halt, Stop, Task};

use self::automaton::Automaton;
use self::backtrack::Backtracker;
pub use self::dialect::{Bounds, Dialect, Options};
pub use self::error::{Error, Invalid, Warning};
use self::footprint::{Charge, TreeShare};
use self::lower::{Fidelity, Precision};
use self::tree::{Look, Node, Parsed};
use crate::common::charset::{Char, Charset};

/// Above this length, compiling the exact automaton costs less than looking at the text for each search.
const LONG_TEXT: usize = 16 << 10;
/// How many bytes of text count as one tick.
const BYTES_PER_TICK: usize = 256;

type Slot = Option<NonMaxUsize>;

/// A pattern, ready to be matched.
pub struct Regex {
    parsed: Parsed,
    options: Options,
    needs: tree::Needs,
    ascii: OnceCell<Engine>,
    exact: OnceCell<Engine>,
    superset: OnceCell<Box<(Automaton, Fidelity)>>,
    share: TreeShare,
    /// For the forms that the tree is lowered to.
    charge: Charge,
}

enum Engine {
    Automaton(Box<Automaton>),
    Backtracker(Box<Backtracker>),
}

/// One search. What lies before `start` is still seen by `^` and `\b`.
#[derive(Clone, Copy)]
struct Search<'a> {
    text: &'a [u8],
    start: usize,
    is_anchored: bool,
    task: Task<'a>,
}

/// Where the groups of a match are. Keep one from search to search, to save its allocation.
#[derive(Debug, Default, Clone)]
pub struct Captures {
    slots: Vec<Slot>,
    last_wanted: Option<usize>,
}

impl Captures {
    /// Makes searches leave out the groups after `group`.
    pub fn want_up_to(&mut self, group: usize) {
        self.last_wanted = Some(group);
    }

    /// Where a group matched, if it took part. Group 0 is the whole match.
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        match self.slots.get(group.checked_mul(2)?..)? {
            [Some(start), Some(end), ..] => Some(start.get()..end.get()),
            _ => None,
        }
    }
}

impl Regex {
    /// Reads a pattern.
    pub fn new(pattern: &[u8], options: Options) -> Result<Self, Error> {
        Self::any_of([pattern], options)
    }

    /// Reads patterns of which any may match. Each counts its back-references from its own first group.
    pub fn any_of<'p>(patterns: impl IntoIterator<Item = &'p [u8]>, options: Options) -> Result<Self, Error> {
        let mut parsed = Parsed::default();
        let mut branches = Vec::new();
        let mut length = 0;
        for pattern in patterns {
            length += pattern.len() + 1;
            if length > tree::MAX_SIZE {
                return Err(error::too_large().into());
            }
            branches.push(parse(pattern, options, &mut parsed)?);
        }
        let between = |before, node, after| Node::Concat(vec![Node::Look(before), node, Node::Look(after)]);
        parsed.root = match (options.bounds, Node::alternate(branches)) {
            (Bounds::None, node) => node,
            (Bounds::Word, node) => between(Look::NotAfterWord, node, Look::NotBeforeWord),
            (Bounds::Whole, node) => between(Look::Start, node, Look::End),
        };
        let needs = parsed.root.needs()?;
        let share = TreeShare::take(parsed.size(length))?;
        let (ascii, exact, superset, charge) = Default::default();
        Ok(Self { parsed, options, needs, ascii, exact, superset, share, charge })
    }

    /// What the real tool warns about, in order.
    pub fn warnings(&self) -> &[Warning] {
        &self.parsed.warnings
    }

    /// What the real tool warns about before it finds that `pattern` is wrong.
    pub fn warnings_before_mistake(pattern: &[u8], options: Options) -> Vec<Warning> {
        let mut parsed = Parsed::default();
        drop(parse(pattern, options, &mut parsed));
        parsed.warnings
    }

    /// How many groups it has, without the whole match.
    pub fn groups(&self) -> usize {
        self.parsed.groups
    }

    /// The units that GNU's matcher steps through. It takes UTF-8 as bytes where the pattern allows, and can then find
    /// an empty match inside a character.
    pub fn unit(&self) -> Charset {
        if self.parsed.needs_characters || self.options.fold_case { self.options.charset } else { Charset::Bytes }
    }

    /// Whether it matches somewhere in `text`.
    pub fn is_match(&self, text: &[u8], task: Task<'_>) -> Result<bool, Halt> {
        self.matches(Search { text, start: 0, is_anchored: false, task })
    }

    fn matches(&self, search: Search<'_>) -> Result<bool, Halt> {
        if self.parsed.has_stray_bytes {
            return Ok(self.find_at(search.text, search.start, search.task)?.is_some());
        }
        match self.engine(search)? {
            Engine::Automaton(automaton) => automaton.is_match(search),
            Engine::Backtracker(backtracker) => backtracker.is_match(search),
        }
    }

    /// The first match that starts at `start` or later. What lies before `start` is still seen by `^` and `\b`.
    pub fn find_at(&self, text: &[u8], start: usize, task: Task<'_>) -> Result<Option<Range<usize>>, Halt> {
        self.whole_characters(Search { text, start, is_anchored: false, task }, |search| self.find(search))
    }

    /// Like [`find_at`](Self::find_at), and it leaves the groups in `captures`.
    pub fn captures_at(
        &self,
        text: &[u8],
        start: usize,
        captures: &mut Captures,
        task: Task<'_>,
    ) -> Result<Option<Range<usize>>, Halt> {
        self.whole_characters(Search { text, start, is_anchored: false, task }, |search| self.capture(search, captures))
    }

    /// Like [`captures_at`](Self::captures_at), but the match must start exactly at `start`.
    pub fn captures_anchored(
        &self,
        text: &[u8],
        start: usize,
        captures: &mut Captures,
        task: Task<'_>,
    ) -> Result<Option<Range<usize>>, Halt> {
        self.capture(Search { text, start, is_anchored: true, task }, captures)
    }

    /// The first line of `block` that matches, from the line at `start` on, without its terminator.
    /// The last line need not have one. This takes the lines that [`Options::terminator`] sets.
    pub fn find_line(&self, block: &[u8], mut start: usize, task: Task<'_>) -> Result<Option<Range<usize>>, Halt> {
        let terminator = self.options.terminator;
        let (superset, fidelity) = &**get_or_try(&self.superset, || {
            self.charge.grow(task, self.share.bytes())?;
            let (hir, fidelity) = lower::lower(&self.parsed.root, self.options, Precision::Superset);
            Ok(Box::new((Automaton::of_lines(hir, terminator, self.needs), fidelity)))
        })?;
        let text = block.strip_suffix(&[terminator]).unwrap_or(block);
        while start < block.len() {
            let Some(at) = superset.earliest_end(Search { text, start, is_anchored: false, task })? else { break };
            let line = memchr::memrchr(terminator, &text[start..at]).map_or(start, |before| start + before + 1)
                ..memchr::memchr(terminator, &text[at..]).map_or(text.len(), |after| at + after);
            let is_certain = match fidelity {
                Fidelity::Exact => true,
                Fidelity::ExactOnAscii => text[line.clone()].is_ascii(),
                Fidelity::Loose => false,
            };
            let search = Search { text: &text[line.clone()], start: 0, is_anchored: false, task };
            let search = Search { start: self.unsearched_prefix(search.text), ..search };
            if is_certain && search.start == 0 || self.matches(search)? {
                return Ok(Some(line));
            }
            start = line.end + 1;
        }
        Ok(None)
    }

    /// How many bytes [`Options::skip_invalid_start`] passes over.
    fn unsearched_prefix(&self, line: &[u8]) -> usize {
        let is_skipped = self.options.skips_invalid_start && self.options.charset == Charset::Utf8;
        if is_skipped { line.iter().take_while(|byte| matches!(byte, 0x80..=0xc1 | 0xfe..)).count() } else { 0 }
    }

    /// A pattern over bytes that matches within every line that this one matches, and perhaps within more.
    /// It never matches the lines' terminator. An index can take the text that a match needs from it.
    pub fn superset(&self) -> Hir {
        lower::lower(&self.parsed.root, self.options, Precision::Superset).0
    }

    /// The first match of `find` for which no stray byte of the pattern has split a character.
    #[inline]
    fn whole_characters(
        &self,
        mut search: Search<'_>,
        mut find: impl FnMut(Search<'_>) -> Result<Option<Range<usize>>, Halt>,
    ) -> Result<Option<Range<usize>>, Halt> {
        let splits = |at| self.parsed.has_stray_bytes && character_around(search.text, at).is_some();
        loop {
            match find(search)? {
                Some(found) if splits(found.start) || splits(found.end) => search.start = found.start + 1,
                found => return Ok(found),
            }
        }
    }

    fn find(&self, search: Search<'_>) -> Result<Option<Range<usize>>, Halt> {
        if search.start > search.text.len() {
            return Ok(None);
        }
        match self.engine(search)? {
            Engine::Automaton(automaton) => automaton.find(search),
            Engine::Backtracker(backtracker) => backtracker.capture(search, &mut []),
        }
    }

    fn capture(&self, search: Search<'_>, captures: &mut Captures) -> Result<Option<Range<usize>>, Halt> {
        let (slots, last) = (&mut captures.slots, captures.last_wanted.unwrap_or(usize::MAX).min(self.groups()));
        slots.clear();
        slots.resize(2 * (last + 1), None);
        let found = if last == 0 || search.start > search.text.len() {
            self.find(search)?
        } else {
            match self.engine(search)? {
                Engine::Automaton(automaton) => automaton.capture(search, slots)?,
                Engine::Backtracker(backtracker) => backtracker.capture(search, slots)?,
            }
        };
        if let Some(found) = &found {
            (slots[0], slots[1]) = (NonMaxUsize::new(found.start), NonMaxUsize::new(found.end));
        }
        Ok(found)
    }

    /// The cheapest engine that is right for this text.
    fn engine(&self, search: Search<'_>) -> Result<&Engine, Halt> {
        let Self { needs, options, .. } = *self;
        let seen = &search.text[if needs.backtracking { 0 } else { search.start.saturating_sub(1) }..];
        let is_worth_a_look = needs.word_edges || needs.backtracking || needs.wide_sets && seen.len() < LONG_TEXT;
        search.task.tick_by(1 + if is_worth_a_look { seen.len() / (64 * BYTES_PER_TICK) } else { 0 })?;
        let (cell, precision) = if is_worth_a_look && seen.is_ascii() {
            (&self.ascii, Precision::Ascii)
        } else {
            (&self.exact, Precision::Exact)
        };
        Ok(get_or_try(cell, || {
            self.charge.grow(search.task, self.share.bytes())?;
            Ok(if needs.backtracking {
                // That library does not say what it takes.
                self.charge.grow(search.task, needs.length * 64)?;
                Engine::Backtracker(Box::new(Backtracker::new(&self.parsed, options, precision, needs)?))
            } else {
                let (hir, _) = lower::lower(&self.parsed.root, options, precision);
                Engine::Automaton(Box::new(Automaton::new(hir, options, precision, needs, self.unit())))
            })
        })?)
    }
}

impl std::fmt::Debug for Regex {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Regex").field("options", &self.options).finish_non_exhaustive()
    }
}

fn parse(pattern: &[u8], options: Options, parsed: &mut Parsed) -> Result<Node, Error> {
    match options.dialect {
        Dialect::Fixed => Ok(set::text(pattern, options)),
        // grep puts the pattern in a group, which shows in what is wrong with it.
        Dialect::Perl if options.bounds == Bounds::Word => {
            perl::parse(&[b"(?:", pattern, b")"].concat(), options, parsed)
        }
        Dialect::Perl => perl::parse(pattern, options, parsed),
        Dialect::Gawk => gawk::parse(pattern, options, parsed),
        _ => posix::parse(pattern, options, parsed),
    }
}

/// The character that `at` is inside of, if it is not between two.
fn character_around(text: &[u8], at: usize) -> Option<Char> {
    (1..=at.min(3)).find_map(|back| Charset::Utf8.first(&text[at - back..]).filter(|c| c.byte_len() > back))
}

/// The ticks for a search in `length` bytes, beside those up to its match. It may read to the end before it settles on
/// a short match, so a loop over the matches of a long line has to look at the clock more often than they suggest.
#[inline]
pub(crate) fn steps_past_a_match(length: usize) -> usize {
    length >> 14
}

#[inline]
fn get_or_try<T>(cell: &OnceCell<T>, build: impl FnOnce() -> Result<T, Stop>) -> Result<&T, Stop> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = wentle_runtime::grow_stack(build)?;
    Ok(cell.get_or_init(|| value))
}
