//! Lines and their keys in one arena, and the sorting itself.
//!
//! Every key is computed once, as bytes. Lines are then sorted by seven bytes at a time, held beside the line's
//! index: a pass compares integers in one array, and only the lines that tie go on to their next seven bytes.

use std::cmp::Ordering;
use std::ops::Range;

use wentle_runtime::{Reservation, Task};

use super::key::{Key, Order, Seed};
use crate::Result;
use crate::common::lines::line_spans;
use crate::common::version_order::compare_versions;

/// How many bytes of a key one pass looks at. The eighth byte of the integer says how many were left.
const CHUNK: usize = 7;
/// Up to this many lines are compared with one another directly.
const FEW: usize = 6;

/// How lines are ordered.
pub(super) struct Rules {
    /// From the most significant. The whole line is the last, unless the sort is stable.
    pub keys: Vec<Key>,
    pub seed: Seed,
    pub delimiter: u8,
}

pub(super) struct Table<'a> {
    rules: &'a Rules,
    task: Task<'a>,
    /// The lines, and the keys that are not simply a part of one.
    arena: Vec<u8>,
    lines: Vec<Range<usize>>,
    /// For each line, one for each key.
    keys: Vec<Range<usize>>,
    memory: Reservation,
}

#[derive(Clone, Copy)]
struct Entry {
    chunk: u64,
    line: usize,
}

/// Entries that are equal before byte `depth` of key `key`, and not yet in order.
struct Tie {
    entries: Range<usize>,
    key: usize,
    depth: usize,
}

impl<'a> Table<'a> {
    pub fn new(rules: &'a Rules, task: Task<'a>) -> Self {
        Self {
            rules,
            task,
            arena: Vec::new(),
            lines: Vec::new(),
            keys: Vec::new(),
            memory: task.budget().reservation(),
        }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn line(&self, index: usize) -> &[u8] {
        &self.arena[self.lines[index].clone()]
    }

    /// Adds the lines of `block`.
    pub fn add(&mut self, block: &[u8]) -> Result<()> {
        let (base, mut scratch) = (self.arena.len(), Vec::new());
        let per_line = (1 + self.rules.keys.len()) * size_of::<Range<usize>>() + size_of::<Entry>();
        self.memory.grow(block.len())?;
        self.arena.extend_from_slice(block);
        for span in line_spans(block, self.rules.delimiter) {
            self.memory.grow(per_line)?;
            self.task.tick_by(self.rules.keys.len())?;
            let (line, start) = (&block[span.clone()], base + span.start);
            self.lines.push(start..base + span.end);
            for key in &self.rules.keys {
                let (found, end) = (key.locate(line), self.arena.len());
                if key.is_verbatim() {
                    self.keys.push(start + found.start..start + found.end);
                } else {
                    key.encode(&line[found], &self.rules.seed, &mut scratch, &mut self.arena);
                    self.memory.grow(self.arena.len() - end)?;
                    self.keys.push(end..self.arena.len());
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn key(&self, line: usize, key: usize) -> &[u8] {
        &self.arena[self.keys[line * self.rules.keys.len() + key].clone()]
    }

    /// Compares two lines by their keys.
    pub fn compare(&self, a: usize, b: usize) -> Ordering {
        self.compare_from(0, a, b)
    }

    fn compare_from(&self, first_key: usize, a: usize, b: usize) -> Ordering {
        for (index, key) in self.rules.keys.iter().enumerate().skip(first_key) {
            let (a, b) = (self.key(a, index), self.key(b, index));
            let ordering = if key.order == Order::Version { compare_versions(a, b) } else { a.cmp(b) };
            if ordering.is_ne() {
                return if key.is_reversed { ordering.reverse() } else { ordering };
            }
        }
        Ordering::Equal
    }

    /// The indices of the lines in order. Lines with equal keys keep the order that they came in.
    pub fn sorted(&self) -> Result<impl Iterator<Item = usize>> {
        let mut entries: Vec<_> = (0..self.len()).map(|line| Entry { chunk: 0, line }).collect();
        let mut ties = vec![Tie { entries: 0..entries.len(), key: 0, depth: 0 }];
        while let Some(tie) = ties.pop() {
            let tied = &mut entries[tie.entries.clone()];
            self.task.tick_by(tied.len())?;
            match self.rules.keys.get(tie.key) {
                Some(key) if key.order != Order::Version && tied.len() > FEW => self.split(tied, &tie, &mut ties),
                Some(_) => self.sort_by_comparing(tied, tie.key)?,
                None => tied.sort_unstable_by_key(|entry| entry.line),
            }
        }
        Ok(entries.into_iter().map(|entry| entry.line))
    }

    /// Sorts `tied` by its next chunk, and adds the ties that remain.
    fn split(&self, tied: &mut [Entry], tie: &Tie, ties: &mut Vec<Tie>) {
        let flip = if self.rules.keys[tie.key].is_reversed { u64::MAX } else { 0 };
        for entry in tied.iter_mut() {
            entry.chunk = chunk(&self.key(entry.line, tie.key)[tie.depth..]) ^ flip;
        }
        tied.sort_unstable_by_key(|entry| entry.chunk);
        let mut start = tie.entries.start;
        for run in tied.chunk_by(|a, b| a.chunk == b.chunk) {
            let goes_on = usize::from((run[0].chunk ^ flip) as u8) > CHUNK;
            let (key, depth) = if goes_on { (tie.key, tie.depth + CHUNK) } else { (tie.key + 1, 0) };
            if run.len() > 1 {
                ties.push(Tie { entries: start..start + run.len(), key, depth });
            }
            start += run.len();
        }
    }

    fn sort_by_comparing(&self, tied: &mut [Entry], first_key: usize) -> Result<()> {
        let compare = |a: &Entry, b: &Entry| self.compare_from(first_key, a.line, b.line).then(a.line.cmp(&b.line));
        // The library's sort cannot be interrupted, so a long one is split around its median first.
        if tied.len() <= 1 << 14 {
            tied.sort_unstable_by(compare);
            return Ok(self.task.tick_by(tied.len())?);
        }
        let (lower, _, upper) = tied.select_nth_unstable_by(tied.len() / 2, compare);
        self.task.tick_by(lower.len())?;
        self.sort_by_comparing(lower, first_key)?;
        self.sort_by_comparing(upper, first_key)
    }

    /// The indices that merging `inputs` gives. Each is a run of lines that is taken to be in order.
    pub fn merged(&self, mut inputs: Vec<Range<usize>>) -> Result<Vec<usize>> {
        let mut order = Vec::with_capacity(self.len());
        inputs.retain(|input| !input.is_empty());
        while let Some(next) = (0..inputs.len()).min_by(|&a, &b| self.compare(inputs[a].start, inputs[b].start)) {
            self.task.tick_by(inputs.len())?;
            order.extend(inputs[next].next());
            if inputs[next].is_empty() {
                inputs.remove(next);
            }
        }
        Ok(order)
    }
}

/// The first bytes of `key`, padded with zeros, and then its length up to one more than those.
#[inline]
fn chunk(key: &[u8]) -> u64 {
    if let Some(start) = key.first_chunk() {
        return u64::from_be_bytes(*start) & !0xff | (CHUNK as u64 + 1);
    }
    key.iter().enumerate().fold(key.len() as u64, |chunk, (index, &byte)| chunk | u64::from(byte) << (56 - 8 * index))
}
