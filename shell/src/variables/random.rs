//! `RANDOM` and `SRANDOM`.

use std::hash::{BuildHasher, RandomState};

use crate::saved::{Decoded, Decoder, Encoder};

/// The modulus of Park and Miller's minimal standard generator, which gives bash's sequence for a seed.
const MODULUS: u64 = (1 << 31) - 1;

#[derive(Clone, Debug, Default)]
pub struct Random {
    /// The state, and the process that it belongs to. A subshell starts a sequence of its own.
    seeded: Option<(u32, u32)>,
    last: u32,
    held: u32,
}

impl Random {
    pub fn save(&self, out: &mut Encoder) {
        out.list(self.seeded, |out, (state, process)| {
            out.number(state);
            out.number(process);
        });
        out.number(self.last);
        out.number(self.held);
    }

    pub fn restore(from: &mut Decoder<'_>) -> Decoded<Self> {
        let seeded = from.list::<_, Vec<_>>(|from| Ok((from.number()?, from.number()?)))?.pop();
        Ok(Self { seeded, last: from.number()?, held: from.number()? })
    }

    pub fn seed(&mut self, seed: u32, process: u32) {
        *self = Self { seeded: Some((seed, process)), last: 0, held: seed };
    }

    /// The seed or the number that was last drawn, whichever is newer: what `RANDOM+=N` adds to.
    pub fn held(&self) -> u32 {
        self.held
    }

    /// A number below 32,768 that differs from the one before it.
    pub fn next(&mut self, process: u32) -> u32 {
        let mut state = match self.seeded {
            Some((state, owner)) if owner == process => state,
            Some((state, _)) => (state ^ process.wrapping_mul(0x9E37_79B9)).wrapping_mul(0x85EB_CA6B) >> 1,
            None => unpredictable(),
        };
        loop {
            let start = if state == 0 { 123_459_876 } else { u64::from(state) };
            state = (start * 16_807 % MODULUS) as u32;
            let number = ((state >> 16) ^ state) & 0x7FFF;
            if number != self.last {
                *self = Self { seeded: Some((state, process)), last: number, held: number };
                return number;
            }
        }
    }
}

/// Bits from the keys that the standard library draws from the system.
pub fn unpredictable() -> u32 {
    RandomState::new().hash_one(()) as u32
}
