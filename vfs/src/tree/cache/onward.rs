//! The entries that a walk would come to next, as far as the cache knows them.

use std::ops::Range;
use std::rc::Rc;

use super::Cache;
use crate::store::{Entry, NodeId, Snapshot};
use crate::tree::node::Names;

/// How many entries a guess looks at in each direction. This also ends the cycle of a damaged store.
const MOST_STEPS: usize = 16_384;

/// Goes depth first from an entry, into the directories that are listed and on through those above. Then it goes
/// backwards from the same entry, for a caller that takes another order.
pub(in crate::tree) struct Onward([Pass; 2]);

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

struct Pass {
    direction: Direction,
    /// Outermost first.
    levels: Vec<Level>,
    /// The outermost directory that has been gone through.
    top: NodeId,
    steps: usize,
}

struct Level {
    listing: Rc<Names<Rc<Entry>>>,
    /// The indexes that are still to come.
    rest: Range<usize>,
}

impl Onward {
    pub(in crate::tree) fn after(cache: &Cache, dir: NodeId, name: &[u8]) -> Onward {
        Onward([Direction::Forward, Direction::Backward].map(|direction| {
            let levels = Vec::from_iter(Level::past(cache, dir, name, direction));
            Pass { direction, steps: if levels.is_empty() { 0 } else { MOST_STEPS }, levels, top: dir }
        }))
    }

    pub(in crate::tree) fn next(&mut self, cache: &Cache, snapshot: &Snapshot) -> Option<Rc<Entry>> {
        self.0.iter_mut().find_map(|pass| pass.next(cache, snapshot))
    }
}

impl Pass {
    fn next(&mut self, cache: &Cache, snapshot: &Snapshot) -> Option<Rc<Entry>> {
        self.steps = self.steps.checked_sub(1)?;
        loop {
            let Some(Level { listing, rest }) = self.levels.last_mut() else {
                let place = snapshot.place_of(self.top)?;
                self.levels.push(Level::past(cache, place.parent, &place.name, self.direction)?);
                self.top = place.parent;
                continue;
            };
            let index = match self.direction {
                Direction::Forward => rest.next(),
                Direction::Backward => rest.next_back(),
            };
            if let Some(entry) = index.map(|index| Rc::clone(&listing[index].1)) {
                let below = cache.listing(entry.id);
                self.levels.extend(below.map(|below| Level { listing: Rc::clone(below), rest: 0..below.len() }));
                return Some(entry);
            }
            self.levels.pop();
        }
    }
}

impl Level {
    /// The entries of `dir` that lie past `name`.
    fn past(cache: &Cache, dir: NodeId, name: &[u8], direction: Direction) -> Option<Level> {
        let listing = Rc::clone(cache.listing(dir)?);
        let rest = match direction {
            Direction::Forward => listing.partition_point(|(other, _)| other.as_slice() <= name)..listing.len(),
            Direction::Backward => 0..listing.partition_point(|(other, _)| other.as_slice() < name),
        };
        Some(Level { listing, rest })
    }
}
