//! The order of `for (key in array)`.
//!
//! POSIX leaves it open, but it shows in the output of very many programs, so this keeps each array's keys where
//! gawk's tables would hold them. Values are looked up elsewhere. The first key decides the kind of table, and keys
//! that do not suit that kind go to a second table, which is listed first.

use std::collections::BTreeSet;
use std::ops::Range;

use super::array::Key;

/// The numbers of chains that a table grows through.
const SIZES: [usize; 8] = [13, 127, 1021, 8191, 131_071, 1_048_573, 8_388_593, 16_777_213];
/// A table grows once its chains are longer than this on average.
const LOAD: usize = 10;
/// How many places the blocks of [`Ascending`] may leave unused.
const MOST_WASTE: usize = 2048;

#[derive(Default)]
pub(super) enum Order {
    #[default]
    Empty,
    Strings(Chains),
    Integers(Chains, Box<Order>),
    Ascending(Ascending, Box<Order>),
}

impl Order {
    /// Adds a key that is not there yet.
    pub fn insert(&mut self, key: &Key) {
        if matches!((&*self, key), (Self::Empty, Key::Integer(0..))) {
            *self = Self::Ascending(Ascending::default(), Box::default());
        }
        self.insert_hashed(key);
    }

    fn insert_hashed(&mut self, key: &Key) {
        match (&mut *self, key) {
            (Self::Empty, _) => {
                *self = match key {
                    Key::Integer(_) => Self::Integers(Chains::new(Hashing::Integers), Box::default()),
                    Key::Text(_) => Self::Strings(Chains::new(Hashing::Strings)),
                };
                self.insert_hashed(key);
            }
            (Self::Strings(chains), _) | (Self::Integers(chains, _), Key::Integer(_)) => chains.insert(key.clone()),
            (Self::Ascending(ascending, _), &Key::Integer(number @ 0..)) if ascending.has_room(number as u32) => {
                ascending.insert(number as u32);
            }
            (Self::Integers(_, rest) | Self::Ascending(_, rest), _) => rest.insert_hashed(key),
        }
    }

    /// Removes a key that is there. A table that becomes empty gives way to its second one.
    pub fn remove(&mut self, key: &Key) {
        let (is_removed, left, rest) = match self {
            Self::Empty => return,
            Self::Strings(chains) => (chains.remove(key), chains.count, None),
            Self::Integers(chains, rest) => (chains.remove(key), chains.count, Some(rest)),
            Self::Ascending(ascending, rest) => (ascending.remove(key), ascending.numbers.len(), Some(rest)),
        };
        match rest {
            Some(rest) if !is_removed => rest.remove(key),
            Some(rest) if left == 0 => *self = std::mem::take(&mut **rest),
            None if left == 0 => *self = Self::Empty,
            _ => {}
        }
    }

    /// Whether gawk would keep this key as a number, without its text.
    pub fn holds_number(&self, key: &Key) -> bool {
        match (self, key) {
            (Self::Integers(..), Key::Integer(_)) => true,
            (Self::Ascending(ascending, rest), &Key::Integer(number)) => {
                ascending.numbers.contains(&(number as u32)) || rest.holds_number(key)
            }
            _ => false,
        }
    }

    pub fn list(&self, keys: &mut Vec<Key>) {
        match self {
            Self::Empty => {}
            Self::Strings(chains) => keys.extend(chains.keys().cloned()),
            Self::Integers(chains, rest) => {
                rest.list(keys);
                keys.extend(chains.keys().cloned());
            }
            Self::Ascending(ascending, rest) => {
                rest.list(keys);
                keys.extend(ascending.numbers.iter().map(|&number| Key::Integer(number as i32)));
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Hashing {
    Strings,
    Integers,
}

impl Hashing {
    fn hash(self, key: &Key) -> u32 {
        match (self, key) {
            // The last mixing step of Paul Hsieh's hash.
            (Self::Integers, &Key::Integer(number)) => {
                [(3, 5), (4, 17), (25, 6)].into_iter().fold(number as u32, |hash, (left, right)| {
                    let hash = hash ^ hash << left;
                    hash.wrapping_add(hash >> right)
                })
            }
            // The hash of sdbm, over signed bytes.
            _ => key.text().iter().fold(0_u32, |hash, &byte| hash.wrapping_mul(65599).wrapping_add(byte as i8 as u32)),
        }
    }

    /// How many keys share a link of a chain. Links are listed newest first, and the keys in one oldest first.
    fn link_size(self) -> usize {
        match self {
            Self::Strings => 1,
            Self::Integers => 2,
        }
    }
}

/// A hash table with chaining.
pub(super) struct Chains {
    hashing: Hashing,
    chains: Vec<Vec<Key>>,
    count: usize,
}

impl Chains {
    fn new(hashing: Hashing) -> Self {
        Self { hashing, chains: vec![Vec::new(); SIZES[0]], count: 0 }
    }

    fn chain(&mut self, key: &Key) -> &mut Vec<Key> {
        let index = self.hashing.hash(key) as usize % self.chains.len();
        &mut self.chains[index]
    }

    fn keys(&self) -> impl Iterator<Item = &Key> {
        self.chains.iter().flat_map(|chain| chain.chunks(self.hashing.link_size()).rev().flatten())
    }

    fn insert(&mut self, key: Key) {
        self.count += 1;
        if self.count / self.chains.len() > LOAD
            && let Some(size) = SIZES.into_iter().find(|&size| size > self.chains.len())
        {
            let mut grown = Self { chains: vec![Vec::new(); size], ..*self };
            self.keys().for_each(|key| grown.chain(key).push(key.clone()));
            *self = grown;
        }
        self.chain(&key).push(key);
    }

    fn remove(&mut self, key: &Key) -> bool {
        let link_size = self.hashing.link_size();
        let chain = self.chain(key);
        let Some(at) = chain.iter().position(|other| other == key) else { return false };
        if link_size == 1 || at / 2 == (chain.len() - 1) / 2 {
            chain.remove(at);
        } else {
            // The link closes up, and is filled from the newest one.
            chain.swap(at, at | 1);
            chain.swap_remove(at | 1);
        }
        self.count -= 1;
        true
    }
}

/// Numbers from zero up, in blocks that take room as a whole.
#[derive(Default)]
pub(super) struct Ascending {
    numbers: BTreeSet<u32>,
    capacity: usize,
}

impl Ascending {
    /// The size of the blocks near `number`, as a power of two, rounded up to a square root until it is below `bound`.
    fn block_bits(number: u32, bound: u32) -> u32 {
        let mut bits = number.max(1 << 10).ilog2().div_ceil(2);
        while bits >= bound {
            bits = bits.div_ceil(2);
        }
        bits
    }

    /// The size of the block of `number`, if that block is empty.
    fn vacant_block(&self, number: u32) -> usize {
        let bits = Self::block_bits(number, 11);
        let start = number >> bits << bits;
        let block: Range<u32> = start..start + (1 << bits);
        let is_used =
            self.numbers.last().is_some_and(|last| block.contains(last)) || self.numbers.range(block).next().is_some();
        if is_used { 0 } else { 1 << bits }
    }

    fn has_room(&self, number: u32) -> bool {
        self.capacity + (1 << Self::block_bits(number, 10)) - self.numbers.len() <= MOST_WASTE
    }

    fn insert(&mut self, number: u32) {
        self.capacity += self.vacant_block(number);
        self.numbers.insert(number);
    }

    fn remove(&mut self, key: &Key) -> bool {
        let &Key::Integer(number @ 0..) = key else { return false };
        let is_removed = self.numbers.remove(&(number as u32));
        if is_removed {
            self.capacity -= self.vacant_block(number as u32);
        }
        is_removed
    }
}
