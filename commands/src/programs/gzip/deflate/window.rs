//! The bytes around the place that is being compressed, and an index of where each three of them were seen.

use super::Effort;

pub(super) const SHORTEST: usize = 3;
const LONGEST: usize = 258;
const HALF: usize = 1 << 15;
/// What a step may look at beyond its position.
const MARGIN: usize = LONGEST + SHORTEST + 1;
const REACH: usize = HALF - MARGIN;

#[derive(Clone, Copy)]
pub(super) struct Repeat {
    pub length: usize,
    pub distance: usize,
}

pub(super) struct Window {
    /// Two halves, and room to compare beyond them.
    bytes: Vec<u8>,
    at: usize,
    end: usize,
    /// The count of bytes before `at` that belong to the current block. They may have slid out.
    passed: usize,
    /// By hash, the last position with it. Position 0 stands for none.
    latest: Vec<u16>,
    /// By position within a half, the one before it with the same hash.
    earlier: Vec<u16>,
}

impl Window {
    pub fn new() -> Self {
        let bytes = vec![0; 2 * HALF + MARGIN];
        Self { bytes, at: 0, end: 0, passed: 0, latest: vec![0; HALF], earlier: vec![0; HALF] }
    }

    /// Takes what there is room for, and gives the rest.
    pub fn fill<'p>(&mut self, plain: &'p [u8]) -> &'p [u8] {
        self.slide();
        let (taken, rest) = plain.split_at(plain.len().min(2 * HALF - self.end));
        self.bytes[self.end..][..taken.len()].copy_from_slice(taken);
        self.end += taken.len();
        rest
    }

    /// Marks the end of the input.
    pub fn close(&mut self) {
        self.slide();
        self.bytes[self.end..][..SHORTEST - 1].fill(0);
    }

    fn slide(&mut self) {
        if self.at >= HALF + REACH {
            self.bytes.copy_within(HALF..2 * HALF, 0);
            (self.at, self.end) = (self.at - HALF, self.end - HALF);
            self.latest
                .iter_mut()
                .chain(&mut self.earlier)
                .for_each(|place| *place = place.saturating_sub(HALF as u16));
        }
    }

    /// Whether more input could not change the next step.
    pub fn sees_enough(&self) -> bool {
        self.end - self.at >= MARGIN
    }

    pub fn has_more(&self) -> bool {
        self.at < self.end
    }

    pub fn here(&self) -> u8 {
        self.bytes[self.at]
    }

    pub fn behind(&self) -> u8 {
        self.bytes[self.at - 1]
    }

    pub fn passed(&self) -> usize {
        self.passed
    }

    /// Starts a block, and gives the bytes of the last one if they are all still here.
    pub fn take_passed(&mut self) -> Option<&[u8]> {
        Some(&self.bytes[self.at.checked_sub(std::mem::take(&mut self.passed))?..self.at])
    }

    pub fn skip(&mut self, count: usize) {
        self.at += count;
        self.passed += count;
    }

    /// Moves on from a position that is indexed, and indexes those between it and the new one.
    pub fn index_over(&mut self, count: usize) {
        (self.at + 1..self.at + count).for_each(|at| _ = self.link(at));
        self.skip(count);
    }

    /// Indexes the position, and gives the last one within reach that may start with the same bytes.
    pub fn index(&mut self) -> Option<usize> {
        let latest = self.link(self.at);
        (latest != 0 && self.at - latest <= REACH && self.at <= HALF + REACH).then_some(latest)
    }

    fn link(&mut self, at: usize) -> usize {
        let hash = self.bytes[at..at + SHORTEST].iter().fold(0, |hash, &byte| hash << 5 ^ usize::from(byte));
        let latest = std::mem::replace(&mut self.latest[hash % HALF], at as u16);
        self.earlier[at % HALF] = latest;
        latest.into()
    }

    /// The nearest of the longest repeats that are found from `candidate` back, if it is longer than `to_beat`.
    pub fn search(&self, mut candidate: usize, to_beat: usize, effort: Effort) -> Option<Repeat> {
        let ahead = &self.bytes[self.at..][..MARGIN];
        let mut best = Repeat { length: to_beat, distance: 0 };
        for _ in 0..if to_beat >= effort.good { effort.candidates / 4 } else { effort.candidates } {
            let seen = &self.bytes[candidate..][..MARGIN];
            if seen[best.length - 1..=best.length] == ahead[best.length - 1..=best.length] {
                let length = shared_length(seen, ahead);
                if length > best.length {
                    best = Repeat { length, distance: self.at - candidate };
                    if length >= effort.ample {
                        break;
                    }
                }
            }
            candidate = self.earlier[candidate % HALF].into();
            if candidate <= self.at.saturating_sub(REACH) {
                break;
            }
        }
        best.length = best.length.min(self.end - self.at);
        (best.length > to_beat).then_some(best)
    }
}

fn shared_length(left: &[u8], right: &[u8]) -> usize {
    let words = left[..LONGEST].as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0);
    let whole = 8 * words.take_while(|(left, right)| left == right).count();
    whole + left[whole..LONGEST].iter().zip(&right[whole..]).take_while(|(left, right)| left == right).count()
}
