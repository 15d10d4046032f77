//! What a store across a network has sent of its chunks, kept for all its shells in bounded memory.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::node::{ChunkId, Hash};

/// What an item costs beyond its bytes.
const OVERHEAD: usize = 128;

/// The name of an item. Each has the chunk's hash, so none goes stale, even if the server is restored from a backup and
/// gives out its ids again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Data(Hash),
    /// A list holds its members' ids, and gets a new id of its own when garbage collection makes those change.
    List(ChunkId, Hash),
    Signature(ChunkId, Hash),
}

/// Two generations: when the young one is half the bound, the old one goes. An item that is used becomes young again.
pub(crate) struct ChunkCache {
    most_bytes: usize,
    generations: Mutex<Generations>,
}

#[derive(Default)]
struct Generations {
    young: HashMap<Item, Arc<[u8]>>,
    young_bytes: usize,
    old: HashMap<Item, Arc<[u8]>>,
}

impl ChunkCache {
    #[cfg_attr(not(feature = "postgres"), allow(dead_code, reason = "only a backend across a network has one"))]
    pub(crate) fn new(most_bytes: usize) -> ChunkCache {
        ChunkCache { most_bytes, generations: Mutex::default() }
    }

    /// The most that is worth fetching ahead at once: more would push itself out before it is read.
    pub(super) fn most_ahead(&self) -> u64 {
        self.most_bytes as u64 / 4
    }

    pub(super) fn get(&self, item: Item) -> Option<Arc<[u8]>> {
        let mut generations = self.generations();
        if let Some(bytes) = generations.young.get(&item) {
            return Some(Arc::clone(bytes));
        }
        let bytes = generations.old.remove(&item)?;
        generations.add(item, Arc::clone(&bytes), self.most_bytes / 2);
        Some(bytes)
    }

    pub(super) fn put(&self, item: Item, bytes: Arc<[u8]>) {
        self.generations().add(item, bytes, self.most_bytes / 2);
    }

    fn generations(&self) -> MutexGuard<'_, Generations> {
        self.generations.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Generations {
    fn add(&mut self, item: Item, bytes: Arc<[u8]>, most_young: usize) {
        let cost = bytes.len() + OVERHEAD;
        if cost > most_young {
            return;
        }
        if self.young_bytes + cost > most_young {
            self.old = mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        if self.young.insert(item, bytes).is_none() {
            self.young_bytes += cost;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_is_used_and_stays_within_its_bound() {
        let cache = ChunkCache::new(100_000);
        let item = |n: u32| Item::Data(Hash::of_data(&n.to_le_bytes()));
        for n in 0..1000 {
            cache.put(item(n), vec![0; 1000].into());
            assert!(cache.get(item(0)).is_some());
        }
        cache.put(item(1000), vec![0; 100_000].into());
        let generations = cache.generations();
        let held: usize = generations.young.values().chain(generations.old.values()).map(|bytes| bytes.len()).sum();
        assert!((40_000..=100_000).contains(&held), "{held}");
    }
}
