//! Collects the literals and repeats of a block, and writes it in the shortest of the three forms.

use std::sync::LazyLock;

use super::code::Code;
use super::window::{Repeat, SHORTEST};

const END: usize = 256;
const MOST_TOKENS: usize = (1 << 15) - 1;
/// The order in which a header gives the lengths of its own code.
const HEADER_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

static FIXED: LazyLock<[Code; 2]> = LazyLock::new(|| {
    let runs = [(8, 144), (9, 112), (7, 24), (8, 8)];
    let lengths = runs.into_iter().flat_map(|(length, count)| std::iter::repeat_n(length, count));
    [lengths.collect(), vec![5; 30]].map(Code::of_lengths)
});

/// Output that is written bit by bit, from the low end of each byte.
#[derive(Default)]
pub(super) struct Bits {
    pub bytes: Vec<u8>,
    pending: u64,
    count: usize,
}

impl Bits {
    pub fn put(&mut self, value: usize, count: usize) {
        self.pending |= (value as u64) << self.count;
        self.count += count;
        if self.count >= 32 {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            (self.pending, self.count) = (self.pending >> 32, self.count - 32);
        }
    }

    pub fn align(&mut self) {
        self.bytes.extend(&self.pending.to_le_bytes()[..self.count.div_ceil(8)]);
        (self.pending, self.count) = (0, 0);
    }
}

/// A symbol that stands for a range of numbers, and the bits after it that pick one.
#[derive(Clone, Copy)]
struct Symbol {
    id: u16,
    extra: u16,
    extra_bits: u8,
}

impl Symbol {
    fn new(id: usize, extra: usize, extra_bits: usize) -> Self {
        Self { id: id as u16, extra: extra as u16, extra_bits: extra_bits as u8 }
    }

    /// For ranges that double in width after every `1 << precision` symbols from `first`.
    fn ranged(first: usize, number: usize, precision: usize) -> Self {
        let extra_bits = (number.max(1).ilog2() as usize).saturating_sub(precision);
        Self::new(first + (extra_bits << precision) + (number >> extra_bits), number % (1 << extra_bits), extra_bits)
    }

    fn put(self, bits: &mut Bits, code: &Code) {
        code.put(bits, self.id.into());
        bits.put(self.extra.into(), self.extra_bits.into());
    }
}

pub(super) struct Block {
    /// A literal or a length, and the distance that goes with a length.
    tokens: Vec<(Symbol, Option<Symbol>)>,
    counts: [Vec<u32>; 2],
    repeats: usize,
    length_extra_bits: usize,
    distance_extra_bits: usize,
}

impl Block {
    pub fn new() -> Self {
        let counts = [vec![0; 286], vec![0; 30]];
        Self { tokens: Vec::new(), counts, repeats: 0, length_extra_bits: 0, distance_extra_bits: 0 }
    }

    pub fn push_literal(&mut self, byte: u8) {
        self.counts[0][usize::from(byte)] += 1;
        self.tokens.push((Symbol::new(byte.into(), 0, 0), None));
    }

    pub fn push_repeat(&mut self, repeat: Repeat) {
        let length = match repeat.length {
            258 => Symbol::new(285, 0, 0),
            length => Symbol::ranged(END + 1, length - SHORTEST, 2),
        };
        let distance = Symbol::ranged(0, repeat.distance - 1, 1);
        self.counts[0][usize::from(length.id)] += 1;
        self.counts[1][usize::from(distance.id)] += 1;
        self.length_extra_bits += usize::from(length.extra_bits);
        self.distance_extra_bits += usize::from(distance.extra_bits);
        self.repeats += 1;
        self.tokens.push((length, Some(distance)));
    }

    pub fn is_full(&self) -> bool {
        self.tokens.len() == MOST_TOKENS
    }

    /// Now and then, whether a block that is mostly literals has halved its `plain` bytes by a rough estimate.
    pub fn is_worth_ending(&self, plain: usize) -> bool {
        let tokens = self.tokens.len();
        tokens.is_multiple_of(4096)
            && self.repeats < tokens / 2
            && tokens + (5 * self.repeats + self.distance_extra_bits) / 8 < plain / 2
    }

    /// Writes the block and empties it. `plain` is its content, if that is at hand.
    pub fn write(&mut self, bits: &mut Bits, plain: Option<&[u8]>, is_last: bool) {
        let mut block = std::mem::replace(self, Self::new());
        block.counts[0][END] = 1;
        let own = block.counts.each_ref().map(|counts| Code::for_counts(counts, 15));
        let header = Header::new(&own);
        let (own_size, fixed_size) = (block.size(&own, header.cost()), block.size(&FIXED, 0));
        bits.put(is_last.into(), 1);
        if let Some(plain) = plain.filter(|plain| plain.len() + 4 <= own_size.min(fixed_size)) {
            bits.put(0, 2);
            bits.align();
            let length = plain.len() as u16;
            bits.bytes.extend([&length.to_le_bytes(), &(!length).to_le_bytes(), plain].concat());
        } else if fixed_size <= own_size {
            bits.put(1, 2);
            block.put_tokens(bits, &FIXED);
        } else {
            bits.put(2, 2);
            header.put(bits, &own);
            block.put_tokens(bits, &own);
        }
    }

    fn size(&self, codes: &[Code; 2], header_bits: usize) -> usize {
        let symbols = codes[0].cost(&self.counts[0]) + codes[1].cost(&self.counts[1]);
        (3 + header_bits + symbols + self.length_extra_bits + self.distance_extra_bits).div_ceil(8)
    }

    fn put_tokens(&self, bits: &mut Bits, [first_code, distance_code]: &[Code; 2]) {
        for (first, distance) in &self.tokens {
            first.put(bits, first_code);
            distance.inspect(|distance| distance.put(bits, distance_code));
        }
        first_code.put(bits, END);
    }
}

/// The description of a block's own codes.
struct Header {
    symbols: Vec<Symbol>,
    code: Code,
    /// The lengths of `code` as they are written.
    listed: Vec<u8>,
}

impl Header {
    fn new(codes: &[Code; 2]) -> Self {
        let (mut symbols, mut counts) = (Vec::new(), [0; HEADER_ORDER.len()]);
        for run in codes.iter().flat_map(|code| code.lengths.chunk_by(u8::eq)) {
            push_run(&mut symbols, run);
        }
        symbols.iter().for_each(|symbol| counts[usize::from(symbol.id)] += 1);
        let code = Code::for_counts(&counts, 7);
        let mut listed = HEADER_ORDER.map(|id| code.lengths.get(id).copied().unwrap_or(0)).to_vec();
        while listed.len() > 4 && listed.pop_if(|length| *length == 0).is_some() {}
        Self { symbols, code, listed }
    }

    fn cost(&self) -> usize {
        let cost = |symbol: &Symbol| usize::from(self.code.lengths[usize::from(symbol.id)] + symbol.extra_bits);
        5 + 5 + 4 + 3 * self.listed.len() + self.symbols.iter().map(cost).sum::<usize>()
    }

    fn put(&self, bits: &mut Bits, codes: &[Code; 2]) {
        bits.put(codes[0].lengths.len() - (END + 1), 5);
        bits.put(codes[1].lengths.len() - 1, 5);
        bits.put(self.listed.len() - 4, 4);
        self.listed.iter().for_each(|&length| bits.put(length.into(), 3));
        self.symbols.iter().for_each(|symbol| symbol.put(bits, &self.code));
    }
}

/// Describes a run of equal lengths. Any but 0 has to be given once before it can be repeated.
fn push_run(symbols: &mut Vec<Symbol>, run: &[u8]) {
    let single = Symbol::new(run[0].into(), 0, 0);
    let (given, most) = if run[0] == 0 { (0, 138) } else { (1, 6) };
    symbols.extend(std::iter::repeat_n(single, given));
    for piece in run[given..].chunks(most) {
        match (run[0], piece.len()) {
            (_, count @ ..3) => symbols.extend(std::iter::repeat_n(single, count)),
            (0, count @ 11..) => symbols.push(Symbol::new(18, count - 11, 7)),
            (0, count) => symbols.push(Symbol::new(17, count - 3, 3)),
            (_, count) => symbols.push(Symbol::new(16, count - 3, 2)),
        }
    }
}
