//! Finds the groups of a match as gawk does, which is not by trying alternatives in order.
//!
//! Of the ways to match the same text, gawk takes the one in which the last part of a sequence starts latest, then the
//! part before that, and so on. A repetition takes as few rounds as it can, and only the last one sets groups.

use std::collections::BTreeMap;
use std::ops::Range;

use regex_automata::util::look::{self, LookMatcher};
use regex_automata::util::primitives::NonMaxUsize;
use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};
use wentle_runtime::{Halt, Task, grow_stack};

use super::simulate::Words;
use super::{Slot, set};
use crate::common::charset::{Char, Charset};

/// Roughly what one of the [`Places`] takes.
const PLACE_COST: usize = 48;

/// Positions in the text, each with the latest position from which it has been reached.
type Places = BTreeMap<usize, usize>;

pub(super) struct Dissection<'a> {
    pub(super) text: &'a [u8],
    /// Where the match ends.
    pub(super) end: usize,
    pub(super) words: Option<&'a Words>,
    pub(super) task: Task<'a>,
}

fn only(at: usize) -> Places {
    Places::from([(at, at)])
}

/// The same positions, each as its own origin.
fn afresh(places: &Places) -> Places {
    places.keys().map(|&at| (at, at)).collect()
}

fn merge(places: &mut Places, more: Places) {
    for (at, origin) in more {
        places.entry(at).and_modify(|known| *known = origin.max(*known)).or_insert(origin);
    }
}

impl Dissection<'_> {
    /// Fills the slots of the groups in `hir`, which matches exactly `span`.
    pub(super) fn assign(&self, hir: &Hir, span: Range<usize>, slots: &mut [Slot]) -> Result<(), Halt> {
        if hir.properties().explicit_captures_len() == 0 {
            return Ok(());
        }
        grow_stack(|| match hir.kind() {
            HirKind::Capture(group) => {
                if let Some(pair) = slots.chunks_mut(2).nth(group.index as usize) {
                    pair.copy_from_slice(&[span.start, span.end].map(NonMaxUsize::new));
                }
                self.assign(&group.sub, span, slots)
            }
            HirKind::Concat(parts) => self.assign_sequence(parts, span, slots),
            HirKind::Repetition(repeat) => match self.last_round(repeat, &span)? {
                Some(start) => self.assign(&repeat.sub, start..span.end, slots),
                None => Ok(()),
            },
            HirKind::Alternation(branches) => {
                for branch in branches {
                    if self.advance(branch, only(span.start))?.contains_key(&span.end) {
                        return self.assign(branch, span, slots);
                    }
                }
                Ok(())
            }
            HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) | HirKind::Look(_) => Ok(()),
        })
    }

    fn assign_sequence(&self, parts: &[Hir], span: Range<usize>, slots: &mut [Slot]) -> Result<(), Halt> {
        let (mut ends, mut memory) = (vec![only(span.start)], self.task.budget().reservation());
        for (index, part) in parts.iter().enumerate() {
            let places = self.advance(part, afresh(&ends[index]))?;
            memory.grow(places.len() * PLACE_COST)?;
            ends.push(places);
        }
        let mut end = span.end;
        for (part, places) in parts.iter().zip(&ends[1..]).rev() {
            let Some(&start) = places.get(&end) else { break };
            self.assign(part, start..end, slots)?;
            end = start;
        }
        Ok(())
    }

    /// Where the last round starts, if there is one. An empty text is matched by one round if it can be.
    fn last_round(&self, repeat: &Repetition, span: &Range<usize>) -> Result<Option<usize>, Halt> {
        let (mut places, mut seen) = (only(span.start), Places::new());
        for round in 1..=repeat.max.unwrap_or(u32::MAX) {
            places = self.advance(&repeat.sub, afresh(&places))?;
            if round >= repeat.min {
                places.retain(|&at, &mut origin| seen.insert(at, origin).is_none());
                if places.is_empty() || places.contains_key(&span.end) {
                    break;
                }
            }
        }
        Ok(places.get(&span.end).copied())
    }

    /// Where `hir` can end if it starts at one of `places`.
    fn advance(&self, hir: &Hir, mut places: Places) -> Result<Places, Halt> {
        self.task.tick_by(1 + places.len() / 16)?;
        let by = |length: &dyn Fn(usize) -> Option<usize>, places: Places| {
            let moved = places.into_iter().filter_map(|(at, origin)| Some((at + length(at)?, origin)));
            Ok(moved.filter(|&(at, _)| at <= self.end).collect())
        };
        grow_stack(|| match hir.kind() {
            HirKind::Empty => Ok(places),
            HirKind::Literal(text) => by(&|at| self.text[at..].starts_with(&text.0).then_some(text.0.len()), places),
            HirKind::Class(class) => by(&|at| length_in(class, &self.text[at..]), places),
            HirKind::Look(look) => by(&|at| self.holds(*look, at).then_some(0), places),
            HirKind::Capture(group) => self.advance(&group.sub, places),
            HirKind::Concat(parts) => parts.iter().try_fold(places, |places, part| self.advance(part, places)),
            HirKind::Alternation(branches) => branches.iter().try_fold(Places::new(), |mut all, branch| {
                merge(&mut all, self.advance(branch, places.clone())?);
                Ok(all)
            }),
            HirKind::Repetition(repeat) => {
                for _ in 0..repeat.min {
                    places = self.advance(&repeat.sub, places)?;
                }
                self.advance_optionally(&repeat.sub, repeat.max.map(|max| max - repeat.min), places)
            }
        })
    }

    /// Like [`advance`](Self::advance) for up to `most` rounds of `hir`, or for any number.
    fn advance_optionally(&self, hir: &Hir, most: Option<u32>, mut places: Places) -> Result<Places, Halt> {
        let mut all = Places::new();
        if let Some(most) = most {
            for _ in 0..most {
                merge(&mut all, places.clone());
                places = self.advance(hir, places)?;
            }
            merge(&mut all, places);
            return Ok(all);
        }
        // Nothing leads back, so the origin of the first place that waits is settled.
        while let Some((at, origin)) = places.pop_first() {
            self.task.budget().fits((all.len() + places.len()) * PLACE_COST)?;
            all.insert(at, origin);
            merge(&mut places, self.advance(hir, Places::from([(at, origin)]))?.split_off(&(at + 1)));
        }
        Ok(all)
    }

    fn holds(&self, look: Look, at: usize) -> bool {
        let Some(look) = look::Look::from_repr(look.as_repr()) else { return false };
        let among_words = self.words.and_then(|words| words.holds(look, self.text, at));
        among_words.unwrap_or_else(|| LookMatcher::new().matches(look, self.text, at))
    }
}

/// The length of the member of `class` that `text` starts with.
fn length_in(class: &Class, text: &[u8]) -> Option<usize> {
    match class {
        Class::Bytes(bytes) => {
            let byte = *text.first()?;
            bytes.iter().any(|range| (range.start()..=range.end()).contains(&byte)).then_some(1)
        }
        Class::Unicode(chars) => match Charset::Utf8.first(text)? {
            Char::Valid(c) => set::contains(chars, c).then_some(c.len_utf8()),
            Char::Invalid(_) => None,
        },
    }
}
