//! Steps through an NFA byte by byte, for what the library's engines cannot do: the groups of a longest match, the C
//! library's idea of a word beyond ASCII, and ticks during a search that takes long.

use std::ops::Range;

use regex_automata::nfa::thompson::{NFA, State};
use regex_automata::util::look::Look;
use regex_automata::util::primitives::{NonMaxUsize, StateID};
use regex_syntax::hir::ClassUnicode;
use wentle_runtime::Halt;

use super::{Dialect, Search, Slot, character_around, set};
use crate::common::charset::{Char, Charset};

/// Which of the matches that start leftmost is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    First,
    Longest,
}

/// Finds the edges of words in UTF-8.
pub(super) struct Words {
    letters: ClassUnicode,
    dialect: Dialect,
    /// See [`Regex::unit`](super::Regex::unit).
    unit: Charset,
}

impl Words {
    pub(super) fn new(dialect: Dialect, unit: Charset) -> Self {
        Self { letters: set::word(dialect, Charset::Utf8), dialect, unit }
    }

    /// Whether `look` holds at `at`, unless it is not about words.
    pub(super) fn holds(&self, look: Look, text: &[u8], at: usize) -> Option<bool> {
        // The C library reads an invalid byte as Latin-1; `grep -w` and the other matchers see no letter in it.
        let is_half = matches!(look, Look::WordStartHalfAscii | Look::WordEndHalfAscii);
        let reads_latin1 = !is_half && !matches!(self.dialect, Dialect::Gawk | Dialect::Perl);
        let is_letter = |c: Option<Char>| {
            c.is_some_and(|c| {
                (reads_latin1 || matches!(c, Char::Valid(_))) && set::contains(&self.letters, set::member(c))
            })
        };
        let (before, after) = (is_letter(Charset::Utf8.last(&text[..at])), is_letter(Charset::Utf8.first(&text[at..])));
        let holds = match look {
            Look::WordAscii => before != after,
            Look::WordAsciiNegate => before == after,
            Look::WordStartAscii => !before && after,
            Look::WordEndAscii => before && !after,
            Look::WordStartHalfAscii => !before,
            Look::WordEndHalfAscii => !after,
            _ => return None,
        };
        // `grep -w` finds an empty word inside a character that is no letter.
        let may_split = is_half && self.unit == Charset::Bytes && self.dialect != Dialect::Perl;
        Some(character_around(text, at).map_or(holds, |around| may_split && !is_letter(Some(around))))
    }
}

pub(super) struct Simulation<'a> {
    pub(super) nfa: &'a NFA,
    pub(super) words: Option<&'a Words>,
    pub(super) goal: Goal,
    pub(super) search: Search<'a>,
    /// A position at which no anchor holds.
    pub(super) unanchored: Option<usize>,
}

/// The states that are alive at one position, most preferred first, each with its slots.
#[derive(Default)]
struct Threads {
    states: Vec<StateID>,
    slots: Vec<Slot>,
}

/// What [`Simulation::follow`] works with.
struct Scratch {
    /// For each state, one more than the last position at which it was reached.
    reached: Vec<usize>,
    steps: Vec<Step>,
    slots: Vec<Slot>,
}

enum Step {
    Enter(StateID),
    Restore(usize, Slot),
}

impl Simulation<'_> {
    /// Finds the wanted match, and fills as many `slots` as there are.
    pub(super) fn run(&self, slots: &mut [Slot]) -> Result<Option<Range<usize>>, Halt> {
        let Search { text, start, is_anchored, task } = self.search;
        let (width, states) = (slots.len().max(2), self.nfa.states().len());
        task.budget().fits(states.saturating_mul(width).saturating_mul(2 * size_of::<Slot>()))?;
        task.tick_by(states / 1024)?;
        let mut scratch = Scratch { reached: vec![0; states], steps: Vec::new(), slots: vec![None; width] };
        let (mut now, mut next) = (Threads::default(), Threads::default());
        let mut best: Option<Range<usize>> = None;
        for at in start..=text.len() {
            if best.is_none() && (at == start || !is_anchored) {
                scratch.slots.fill(None);
                self.follow(self.nfa.start_anchored(), at, &mut scratch, &mut now);
            } else if now.states.is_empty() {
                break;
            }
            task.tick_by(1 + now.slots.len() / 64)?;
            for (&state, own) in now.states.iter().zip(now.slots.chunks(width)) {
                let own_start = own[0].map_or(at, |slot| slot.get());
                if best.as_ref().is_some_and(|best| best.start < own_start) {
                    break;
                }
                let target = match self.nfa.state(state) {
                    State::ByteRange { trans } => trans.matches(text, at).then_some(trans.next),
                    State::Sparse(transitions) => transitions.matches(text, at),
                    State::Dense(transitions) => transitions.matches(text, at),
                    _ => {
                        best = Some(own_start..at);
                        slots.copy_from_slice(&own[..slots.len()]);
                        if self.goal == Goal::First {
                            break;
                        }
                        None
                    }
                };
                if let Some(target) = target {
                    scratch.slots.copy_from_slice(own);
                    self.follow(target, at + 1, &mut scratch, &mut next);
                }
            }
            std::mem::swap(&mut now, &mut next);
            next.states.clear();
            next.slots.clear();
        }
        Ok(best)
    }

    /// Adds the states that take a byte or end the match, and that `from` leads to without taking one.
    fn follow(&self, from: StateID, at: usize, scratch: &mut Scratch, threads: &mut Threads) {
        let Scratch { reached, steps, slots } = scratch;
        steps.push(Step::Enter(from));
        while let Some(step) = steps.pop() {
            let id = match step {
                Step::Enter(id) if reached[id] <= at => id,
                Step::Enter(_) => continue,
                Step::Restore(slot, value) => {
                    slots[slot] = value;
                    continue;
                }
            };
            reached[id] = at + 1;
            match *self.nfa.state(id) {
                State::Fail => {}
                State::Look { look, next } => steps.extend(self.holds(look, at).then_some(Step::Enter(next))),
                State::Union { ref alternates } => steps.extend(alternates.iter().rev().copied().map(Step::Enter)),
                State::BinaryUnion { alt1, alt2 } => steps.extend([Step::Enter(alt2), Step::Enter(alt1)]),
                State::Capture { next, slot, .. } => {
                    if let Some(value) = slots.get_mut(slot.as_usize()) {
                        steps.push(Step::Restore(slot.as_usize(), std::mem::replace(value, NonMaxUsize::new(at))));
                    }
                    steps.push(Step::Enter(next));
                }
                State::ByteRange { .. } | State::Sparse(_) | State::Dense(_) | State::Match { .. } => {
                    threads.states.push(id);
                    threads.slots.extend_from_slice(slots);
                }
            }
        }
    }

    fn holds(&self, look: Look, at: usize) -> bool {
        if self.unanchored == Some(at) {
            return false;
        }
        let text = self.search.text;
        let among_words = self.words.and_then(|words| words.holds(look, text, at));
        among_words.unwrap_or_else(|| self.nfa.look_matcher().matches(look, text, at))
    }
}
