//! Matches a pattern that needs no backtracking, and makes POSIX's longest match of the library's first one.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;

use memchr::memmem::Finder;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, NFA};
use regex_automata::util::look::LookMatcher;
use regex_automata::{Anchored, Input, MatchKind, meta};
use regex_syntax::hir::{Hir, HirKind};
use wentle_runtime::{Halt, Stop, Task};

use super::dissect::Dissection;
use super::footprint::Charge;
use super::lower::Precision;
use super::shape::{Bytes, endings, first_doubtful_group, has_plain_groups, is_deterministic};
use super::simulate::{Goal, Simulation, Words};
use super::tree::Needs;
use super::{BYTES_PER_TICK, Dialect, Options, Search, Slot, error, get_or_try, steps_past_a_match};
use crate::common::charset::Charset;

/// The most memory that one automaton may take.
const MAX_MEMORY: usize = 64 << 20;
/// The library cannot be interrupted, and at worst takes a step for each byte of text and of pattern. A search with a
/// long pattern that might take more than this many is simulated.
const MAX_BLIND_STEPS: usize = 1 << 28;
const LONG_PATTERN: usize = 256;
/// How much text is searched between two looks at the size of the caches. Each byte can add a state to them.
const MEASURED_EVERY: usize = 4096;

pub(super) struct Automaton {
    hir: Hir,
    /// What `^` and `$` take for the end of a line.
    delimiter: u8,
    goal: Goal,
    /// Whether the match that the library finds is always the one that is wanted.
    first_is_goal: bool,
    /// Set if the edges of words must be found among more than ASCII, which only the simulation can.
    words: Option<Words>,
    grouping: Grouping,
    /// See [`first_doubtful_group`].
    doubtful_group: Option<usize>,
    has_word_edges: bool,
    length: usize,
    text: Option<Finder<'static>>,
    library: OnceCell<(meta::Regex, RefCell<meta::Cache>)>,
    nfa: OnceCell<NFA>,
    longest: OnceCell<Option<(DFA, RefCell<Cache>)>>,
    charge: Charge,
    /// The most that it has been seen to take, and has been charged.
    measured: Cell<usize>,
    /// The bytes that may be searched before it is measured again.
    unmeasured: Cell<usize>,
}

/// Which of the ways to match the wanted text gives the groups.
#[derive(Clone, Copy)]
enum Grouping {
    First,
    /// The C library's choice: the first that does not end at an anchor, if there is one.
    Unanchored,
    /// gawk's choice: see [`dissect`](super::dissect).
    Dissected,
}

impl Grouping {
    /// The cheapest that is right for this pattern.
    fn of(hir: &Hir, dialect: Dialect, goal: Goal) -> Self {
        match dialect {
            _ if goal == Goal::First || hir.properties().explicit_captures_len() == 0 => Self::First,
            Dialect::Gawk if has_plain_groups(hir) => Self::First,
            Dialect::Gawk => Self::Dissected,
            _ if endings(hir).are_mixed() => Self::Unanchored,
            _ => Self::First,
        }
    }
}

impl Automaton {
    pub(super) fn new(hir: Hir, options: Options, precision: Precision, needs: Needs, unit: Charset) -> Self {
        let goal = if options.dialect == Dialect::Perl || needs.shortest { Goal::First } else { Goal::Longest };
        let has_wide_words = needs.word_edges && precision == Precision::Exact && options.charset == Charset::Utf8;
        let is_libc = !matches!(options.dialect, Dialect::Perl | Dialect::Gawk);
        Self {
            goal,
            first_is_goal: goal == Goal::First || is_deterministic(&hir, Bytes::default()),
            words: has_wide_words.then(|| Words::new(options.dialect, unit)),
            grouping: Grouping::of(&hir, options.dialect, goal),
            doubtful_group: is_libc.then(|| first_doubtful_group(&hir)).flatten(),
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
            grouping: Grouping::First,
            doubtful_group: None,
            has_word_edges: needs.word_edges,
            length: needs.length,
            text,
            library: OnceCell::new(),
            nfa: OnceCell::new(),
            longest: OnceCell::new(),
            charge: Charge::default(),
            measured: Cell::new(0),
            unmeasured: Cell::new(0),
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
            let input = input(search).earliest(true);
            self.with_library(search, |regex, cache| regex.search_half_with(cache, &input))?.map(|found| found.offset())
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
            search.task.tick_by(steps_past_a_match(search.text.len() - search.start))?;
            match self.with_library(search, |regex, cache| regex.search_with(cache, &input(search)))? {
                Some(first) => Some(first.start()..self.wanted_end(search, first.range())?),
                None => None,
            }
        };
        let end = found.as_ref().map_or(search.text.len(), |found| found.end);
        search.task.tick_by((end - search.start) / BYTES_PER_TICK)?;
        Ok(found)
    }

    pub(super) fn capture(&self, search: Search<'_>, slots: &mut [Slot]) -> Result<Option<Range<usize>>, Halt> {
        if self.doubtful_group.is_some_and(|group| 2 * group < slots.len()) && self.is_match(search)? {
            let what = "using a group of a regular expression in or after a loop that can be empty";
            return Err(Stop::unsupported(what, "make what is repeated take a character").into());
        }
        match self.grouping {
            Grouping::First => self.capture_first(search, slots),
            Grouping::Unanchored => self.capture_unanchored(search, slots),
            Grouping::Dissected => {
                let Some(found) = self.find(search)? else { return Ok(None) };
                let Search { text, task, .. } = search;
                let dissection = Dissection { text, end: found.end, words: self.words.as_ref(), task };
                dissection.assign(&self.hir, found.clone(), slots).map(|()| Some(found))
            }
        }
    }

    fn capture_unanchored(&self, search: Search<'_>, slots: &mut [Slot]) -> Result<Option<Range<usize>>, Halt> {
        let Some(found) = self.capture_first(search, slots)? else { return Ok(None) };
        if self.has_word_edges || search.text.get(found.end).is_none_or(|&next| next == self.delimiter) {
            let (nfa, words, mut others) = (self.nfa(search.task)?, self.words.as_ref(), vec![None; slots.len()]);
            let search = Search { start: found.start, is_anchored: true, ..search };
            let simulation = Simulation { nfa, words, goal: Goal::Longest, search, unanchored: Some(found.end) };
            if simulation.run(&mut others)?.as_ref() == Some(&found) {
                slots.copy_from_slice(&others);
            }
        }
        Ok(Some(found))
    }

    fn capture_first(&self, search: Search<'_>, slots: &mut [Slot]) -> Result<Option<Range<usize>>, Halt> {
        if self.must_simulate(search) {
            return self.simulate(search, self.goal, slots);
        }
        search.task.tick_by(steps_past_a_match(search.text.len() - search.start))?;
        self.with_library(search, |regex, cache| regex.search_slots_with(cache, &input(search), slots))?;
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
            let dfa = DFA::builder()
                .configure(DFA::config().match_kind(MatchKind::All))
                .build_from_nfa(self.nfa(search.task)?.clone());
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
        Simulation { nfa: self.nfa(search.task)?, words: self.words.as_ref(), goal, search, unanchored: None }
            .run(slots)
    }

    /// Runs a search of the library's, and charges for what its caches have grown by.
    #[inline]
    fn with_library<T>(
        &self,
        search: Search<'_>,
        run: impl FnOnce(&meta::Regex, &mut meta::Cache) -> T,
    ) -> Result<T, Stop> {
        let (regex, cache) = self.library()?;
        let cache = &mut cache.borrow_mut();
        let found = run(regex, cache);
        let unmeasured = self.unmeasured.get().checked_sub(1 + search.text.len() - search.start);
        self.unmeasured.set(unmeasured.unwrap_or(MEASURED_EVERY));
        if unmeasured.is_none() {
            let longest = self.longest.get().and_then(Option::as_ref).map_or(0, |it| it.1.borrow().memory_usage());
            let size = regex.memory_usage() + cache.memory_usage() + longest;
            if size > self.measured.get() {
                self.charge.grow(search.task, size - self.measured.replace(size))?;
            }
        }
        Ok(found)
    }

    fn library(&self) -> Result<&(meta::Regex, RefCell<meta::Cache>), Stop> {
        get_or_try(&self.library, || {
            // A full DFA would be built before the first search; the lazy one is as fast once it is warm.
            let config = meta::Config::new()
                .utf8_empty(false)
                .dfa(false)
                .line_terminator(self.delimiter)
                .hybrid_cache_capacity(16 << 20)
                .nfa_size_limit(Some(MAX_MEMORY));
            let regex =
                meta::Builder::new().configure(config).build_from_hir(&self.hir).map_err(|_| error::too_large())?;
            let cache = regex.create_cache().into();
            Ok((regex, cache))
        })
    }

    fn nfa(&self, task: Task<'_>) -> Result<&NFA, Stop> {
        get_or_try(&self.nfa, || {
            let mut looks = LookMatcher::new();
            looks.set_line_terminator(self.delimiter);
            let config = NFA::config().utf8(false).look_matcher(looks).nfa_size_limit(Some(MAX_MEMORY));
            let nfa = thompson::Compiler::new()
                .configure(config)
                .build_from_hir(&self.hir)
                .map_err(|_| error::too_large())?;
            self.charge.grow(task, nfa.memory_usage())?;
            Ok(nfa)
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
