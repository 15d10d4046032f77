//! Matches a pattern that needs no backtracking, and makes POSIX's longest match of the library's first one.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use memchr::memmem::Finder;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, NFA};
use regex_automata::util::look::LookMatcher;
use regex_automata::{Anchored, Input, MatchKind, meta};
use regex_syntax::hir::{Class, Hir, HirKind};
use wentle_runtime::{Halt, Stop, grow_stack};

use super::lower::Precision;
use super::simulate::{Goal, Simulation, Words};
use super::tree::Needs;
use super::{BYTES_PER_TICK, Dialect, Options, Search, Slot, error, get_or_try};
use crate::common::charset::Charset;

/// The most memory that one automaton may take.
const MAX_MEMORY: usize = 64 << 20;
/// The library cannot be interrupted, and at worst takes a step for each byte of text and of pattern. A search with a
/// long pattern that might take more than this many is simulated.
const MAX_BLIND_STEPS: usize = 1 << 28;
const LONG_PATTERN: usize = 256;

pub(super) struct Automaton {
    hir: Hir,
    /// What `^` and `$` take for the end of a line.
    delimiter: u8,
    goal: Goal,
    /// Whether the match that the library finds is always the one that is wanted.
    first_is_goal: bool,
    /// Set if the edges of words must be found among more than ASCII, which only the simulation can.
    words: Option<Words>,
    length: usize,
    text: Option<Finder<'static>>,
    library: OnceCell<meta::Regex>,
    nfa: OnceCell<NFA>,
    longest: OnceCell<Option<(DFA, RefCell<Cache>)>>,
}

impl Automaton {
    pub(super) fn new(hir: Hir, options: Options, precision: Precision, needs: Needs) -> Self {
        let goal = if options.dialect == Dialect::Perl || needs.shortest { Goal::First } else { Goal::Longest };
        let has_wide_words = needs.word_edges && precision == Precision::Exact && options.charset == Charset::Utf8;
        Self {
            goal,
            first_is_goal: goal == Goal::First || is_deterministic(&hir, Bytes::default()),
            words: has_wide_words.then(|| Words::new(options.dialect)),
            ..Self::of_lines(hir, options.line_anchors.unwrap_or(b'\n'), needs)
        }
    }

    /// One that is only asked where a match ends.
    pub(super) fn of_lines(hir: Hir, delimiter: u8, needs: Needs) -> Self {
        let text = match hir.kind() {
            HirKind::Empty => Some(Finder::new(b"")),
            HirKind::Literal(text) => Some(Finder::new(&text.0).into_owned()),
            _ => None,
        };
        Self {
            hir,
            delimiter,
            goal: Goal::First,
            first_is_goal: true,
            words: None,
            length: needs.length,
            text,
            library: OnceCell::new(),
            nfa: OnceCell::new(),
            longest: OnceCell::new(),
        }
    }

    pub(super) fn is_match(&self, search: Search<'_>) -> Result<bool, Halt> {
        Ok(self.earliest_end(search)?.is_some())
    }

    /// The end of some match, such that no match ends in an earlier line.
    #[inline]
    pub(super) fn earliest_end(&self, search: Search<'_>) -> Result<Option<usize>, Halt> {
        let end = if let Some(text) = &self.text {
            find_text(text, search).map(|found| found.end)
        } else if self.must_simulate(search) {
            self.simulate(search, Goal::First, &mut [])?.map(|found| found.end)
        } else {
            self.library()?.search_half(&input(search).earliest(true)).map(|found| found.offset())
        };
        search.task.tick_by(1 + (end.unwrap_or(search.text.len()) - search.start) / BYTES_PER_TICK)?;
        Ok(end)
    }

    pub(super) fn find(&self, search: Search<'_>) -> Result<Option<Range<usize>>, Halt> {
        let found = if let Some(text) = &self.text {
            find_text(text, search)
        } else if self.must_simulate(search) {
            self.simulate(search, self.goal, &mut [])?
        } else {
            match self.library()?.search(&input(search)) {
                Some(first) => Some(first.start()..self.wanted_end(search, first.range())?),
                None => None,
            }
        };
        let end = found.as_ref().map_or(search.text.len(), |found| found.end);
        search.task.tick_by((end - search.start) / BYTES_PER_TICK)?;
        Ok(found)
    }

    /// Of the ways to match the wanted text, the groups are those of the first, as in the C library.
    pub(super) fn capture(&self, search: Search<'_>, slots: &mut [Slot]) -> Result<Option<Range<usize>>, Halt> {
        if self.must_simulate(search) {
            return self.simulate(search, self.goal, slots);
        }
        self.library()?.search_slots(&input(search), slots);
        let first = slots[0].zip(slots[1]).map(|(start, end)| start.get()..end.get());
        search.task.tick_by((first.as_ref().map_or(search.text.len(), |first| first.end) - search.start) / 32)?;
        match first {
            Some(first) if self.wanted_end(search, first.clone())? != first.end => {
                self.simulate(Search { start: first.start, is_anchored: true, ..search }, Goal::Longest, slots)
            }
            first => Ok(first),
        }
    }

    /// The end of the wanted match that starts where `first` does.
    fn wanted_end(&self, search: Search<'_>, first: Range<usize>) -> Result<usize, Halt> {
        if self.first_is_goal || first.end == search.text.len() {
            return Ok(first.end);
        }
        let search = Search { start: first.start, is_anchored: true, ..search };
        let longest = get_or_try(&self.longest, || {
            let dfa =
                DFA::builder().configure(DFA::config().match_kind(MatchKind::All)).build_from_nfa(self.nfa()?.clone());
            Ok(dfa.ok().map(|dfa| (dfa.clone(), RefCell::new(dfa.create_cache()))))
        })?;
        let mut scanned = 0;
        let found = longest.as_ref().and_then(|(dfa, cache)| {
            let cache = &mut cache.borrow_mut();
            let before = cache.search_total_len();
            let found = dfa.try_search_fwd(cache, &input(search)).ok();
            scanned = cache.search_total_len().saturating_sub(before);
            found.flatten()
        });
        search.task.tick_by(scanned / BYTES_PER_TICK)?;
        match found {
            Some(found) => Ok(found.offset()),
            None => Ok(self.simulate(search, Goal::Longest, &mut [])?.map_or(first.end, |found| found.end)),
        }
    }

    fn must_simulate(&self, search: Search<'_>) -> bool {
        self.words.is_some()
            || self.length > LONG_PATTERN
                && self.length.saturating_mul(search.text.len() - search.start) > MAX_BLIND_STEPS
    }

    fn simulate(&self, search: Search<'_>, goal: Goal, slots: &mut [Slot]) -> Result<Option<Range<usize>>, Halt> {
        Simulation { nfa: self.nfa()?, words: self.words.as_ref(), goal, search }.run(slots)
    }

    fn library(&self) -> Result<&meta::Regex, Stop> {
        get_or_try(&self.library, || {
            // A full DFA would be built before the first search; the lazy one is as fast once it is warm.
            let config = meta::Config::new()
                .utf8_empty(false)
                .dfa(false)
                .line_terminator(self.delimiter)
                .hybrid_cache_capacity(16 << 20)
                .nfa_size_limit(Some(MAX_MEMORY));
            meta::Builder::new().configure(config).build_from_hir(&self.hir).map_err(|_| error::too_large())
        })
    }

    fn nfa(&self) -> Result<&NFA, Stop> {
        get_or_try(&self.nfa, || {
            let mut looks = LookMatcher::new();
            looks.set_line_terminator(self.delimiter);
            let config = NFA::config().utf8(false).look_matcher(looks).nfa_size_limit(Some(MAX_MEMORY));
            thompson::Compiler::new().configure(config).build_from_hir(&self.hir).map_err(|_| error::too_large())
        })
    }
}

fn input(search: Search<'_>) -> Input<'_> {
    let anchored = if search.is_anchored { Anchored::Yes } else { Anchored::No };
    Input::new(search.text).range(search.start..).anchored(anchored)
}

#[inline]
fn find_text(text: &Finder<'_>, search: Search<'_>) -> Option<Range<usize>> {
    let rest = &search.text[search.start..];
    let offset = if search.is_anchored { rest.starts_with(text.needle()).then_some(0) } else { text.find(rest) };
    offset.map(|offset| search.start + offset..search.start + offset + text.needle().len())
}

/// A set of bytes, in which all that are not ASCII count as one with DEL.
#[derive(Clone, Copy, Default)]
struct Bytes(u128);

impl Bytes {
    fn of_range(first: u32, last: u32) -> Self {
        Self((u128::MAX << first.min(127)) & (u128::MAX >> (127 - last.min(127))))
    }

    fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// The bytes that a match of `hir` can start with, and whether it can be empty.
fn starts(hir: &Hir) -> (Bytes, bool) {
    let union = |ranges: &mut dyn Iterator<Item = Bytes>| (ranges.fold(Bytes::default(), Bytes::with), false);
    grow_stack(|| match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => (Bytes::default(), true),
        HirKind::Literal(text) => (Bytes::of_range(text.0[0].into(), text.0[0].into()), false),
        HirKind::Class(Class::Bytes(set)) => {
            union(&mut set.iter().map(|range| Bytes::of_range(range.start().into(), range.end().into())))
        }
        HirKind::Class(Class::Unicode(set)) => {
            union(&mut set.iter().map(|range| Bytes::of_range(range.start().into(), range.end().into())))
        }
        HirKind::Capture(group) => starts(&group.sub),
        HirKind::Repetition(repeat) => {
            let (bytes, can_be_empty) = starts(&repeat.sub);
            (bytes, can_be_empty || repeat.min == 0)
        }
        HirKind::Concat(parts) => parts.iter().fold((Bytes::default(), true), |(bytes, is_open), part| {
            let (more, can_be_empty) = if is_open { starts(part) } else { Default::default() };
            (bytes.with(more), can_be_empty)
        }),
        HirKind::Alternation(branches) => {
            branches.iter().map(starts).fold((Bytes::default(), false), |all, one| (all.0.with(one.0), all.1 || one.1))
        }
    })
}

/// Whether the next byte settles every choice in `hir`, given the bytes that can follow it. There is then one way
/// through any text, and the greedy first match is the longest.
fn is_deterministic(hir: &Hir, mut follow: Bytes) -> bool {
    grow_stack(|| match hir.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Literal(_) | HirKind::Class(_) => true,
        HirKind::Capture(group) => is_deterministic(&group.sub, follow),
        HirKind::Repetition(repeat) => {
            let (first, can_be_empty) = starts(&repeat.sub);
            let is_settled = repeat.max == Some(repeat.min) || !first.meets(follow);
            is_settled && !can_be_empty && is_deterministic(&repeat.sub, follow.with(first))
        }
        HirKind::Concat(parts) => parts.iter().rev().all(|part| {
            let is_settled = is_deterministic(part, follow);
            let (first, can_be_empty) = starts(part);
            follow = if can_be_empty { first.with(follow) } else { first };
            is_settled
        }),
        HirKind::Alternation(branches) => {
            let mut taken = Bytes::default();
            branches.iter().all(|branch| {
                let (first, can_be_empty) = starts(branch);
                let is_settled = !can_be_empty && !first.meets(taken);
                taken = taken.with(first);
                is_settled && is_deterministic(branch, follow)
            })
        }
    })
}
