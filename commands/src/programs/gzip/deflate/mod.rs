//! Compresses to the format of RFC 1951, making the same choices as gzip so that the bytes are the same.
//!
//! The format leaves open which repeats are used, where blocks end and how ties between codes are broken. The libraries
//! all settle these differently, and the size of a compressed file shows in `ls`.

mod block;
mod code;
mod window;

use self::block::{Bits, Block};
use self::window::{Repeat, SHORTEST, Window};

/// A repeat of the shortest length costs more than its literals from further back than this.
const FAR: usize = 4096;

/// How hard a level looks for repeats.
#[derive(Clone, Copy)]
struct Effort {
    /// With a repeat of this length in hand, only a quarter of the candidates are tried.
    good: usize,
    /// A repeat of this length is taken without a look at the next byte. A hasty level indexes none that is longer.
    sufficient: usize,
    /// A repeat of this length ends a search.
    ample: usize,
    candidates: usize,
}

const EFFORTS: [[usize; 4]; 9] = [
    [4, 4, 8, 4],
    [4, 5, 16, 8],
    [4, 6, 32, 32],
    [4, 4, 16, 16],
    [8, 16, 32, 32],
    [8, 16, 128, 128],
    [8, 32, 128, 256],
    [32, 128, 258, 1024],
    [32, 258, 258, 4096],
];

pub(super) struct Deflater {
    level: usize,
    effort: Effort,
    window: Window,
    block: Block,
    /// Whether the byte before the window's position is still to be encoded, and the repeat that starts there.
    held: Option<Option<Repeat>>,
    bits: Bits,
}

impl Deflater {
    /// `level` is from 1 to 9.
    pub fn new(level: usize) -> Self {
        let [good, sufficient, ample, candidates] = EFFORTS[level - 1];
        let effort = Effort { good, sufficient, ample, candidates };
        Self { level, effort, window: Window::new(), block: Block::new(), held: None, bits: Bits::default() }
    }

    pub fn write(&mut self, mut plain: &[u8]) {
        while !plain.is_empty() {
            plain = self.window.fill(plain);
            while self.window.sees_enough() {
                self.step();
            }
        }
    }

    pub fn finish(&mut self) {
        self.window.close();
        while self.window.has_more() {
            self.step();
        }
        if self.held.take().is_some() {
            self.block.push_literal(self.window.behind());
        }
        self.block.write(&mut self.bits, self.window.take_passed(), true);
        self.bits.align();
    }

    /// The compressed bytes that are complete. The caller takes them away.
    pub fn output(&mut self) -> &mut Vec<u8> {
        &mut self.bits.bytes
    }

    fn step(&mut self) {
        if self.level <= 3 { self.step_hastily() } else { self.step_lazily() }
    }

    /// Takes the first repeat that there is.
    fn step_hastily(&mut self) {
        let found = self.window.index().and_then(|latest| self.window.search(latest, SHORTEST - 1, self.effort));
        match found {
            Some(repeat) => self.block.push_repeat(repeat),
            None => self.block.push_literal(self.window.here()),
        }
        let is_full = self.is_block_full();
        match found.map_or(1, |repeat| repeat.length) {
            length if length <= self.effort.sufficient => self.window.index_over(length),
            length => self.window.skip(length),
        }
        self.end_block_if(is_full);
    }

    /// Takes a repeat only if no longer one starts at the next byte.
    fn step_lazily(&mut self) {
        let held = self.held.take();
        let to_beat = held.flatten().map_or(SHORTEST - 1, |repeat| repeat.length);
        let latest = self.window.index().filter(|_| to_beat < self.effort.sufficient);
        let found = latest.and_then(|latest| self.window.search(latest, to_beat, self.effort));
        let found = found.filter(|repeat| repeat.length > SHORTEST || repeat.distance <= FAR);
        if let (Some(Some(repeat)), None) = (held, found) {
            self.block.push_repeat(repeat);
            let is_full = self.is_block_full();
            self.window.index_over(repeat.length - 1);
            return self.end_block_if(is_full);
        }
        if held.is_some() {
            self.block.push_literal(self.window.behind());
            self.end_block_if(self.is_block_full());
        }
        self.held = Some(found);
        self.window.skip(1);
    }

    fn is_block_full(&self) -> bool {
        self.block.is_full() || self.level > 2 && self.block.is_worth_ending(self.window.passed())
    }

    fn end_block_if(&mut self, is_full: bool) {
        if is_full {
            self.block.write(&mut self.bits, self.window.take_passed(), false);
        }
    }
}
