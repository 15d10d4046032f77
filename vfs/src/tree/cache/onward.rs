//! The entries that a walk would come to next, as far as the cache knows them.

use std::rc::Rc;

use super::Cache;
use crate::store::{Entry, NodeId, Snapshot};
use crate::tree::node::Names;

/// How many entries ahead a guess looks. This also ends the cycle of a damaged store.
const MOST_STEPS: usize = 16_384;

type Listing = Rc<Names<Rc<Entry>>>;

/// Goes depth first from an entry, into the directories that are listed and on through those above. Last come the
/// entries before it in its own directory, nearest first, for a caller that goes in another order.
pub(in crate::tree) struct Onward {
    /// Each listing with the index of its next entry, outermost first.
    levels: Vec<(Listing, usize)>,
    /// The outermost directory that has been gone through.
    top: NodeId,
    earlier: Option<(Listing, usize)>,
    steps: usize,
}

impl Onward {
    pub(in crate::tree) fn after(cache: &Cache, dir: NodeId, name: &[u8]) -> Onward {
        let level = level_after(cache, dir, name);
        let earlier = level.clone().map(|(listing, next)| (listing, next.saturating_sub(1)));
        Onward { steps: if level.is_some() { MOST_STEPS } else { 0 }, levels: Vec::from_iter(level), top: dir, earlier }
    }

    pub(in crate::tree) fn next(&mut self, cache: &Cache, snapshot: &Snapshot) -> Option<Rc<Entry>> {
        self.steps = self.steps.checked_sub(1)?;
        self.forward(cache, snapshot).or_else(|| {
            let (listing, index) = self.earlier.as_mut()?;
            *index = index.checked_sub(1)?;
            Some(Rc::clone(&listing[*index].1))
        })
    }

    fn forward(&mut self, cache: &Cache, snapshot: &Snapshot) -> Option<Rc<Entry>> {
        loop {
            let Some((listing, next)) = self.levels.last_mut() else {
                let place = snapshot.place_of(self.top)?;
                self.levels.push(level_after(cache, place.parent, &place.name)?);
                self.top = place.parent;
                continue;
            };
            if let Some(entry) = listing.get(*next).map(|(_, entry)| Rc::clone(entry)) {
                *next += 1;
                self.levels.extend(cache.listing(entry.id).map(|below| (Rc::clone(below), 0)));
                return Some(entry);
            }
            self.levels.pop();
        }
    }
}

fn level_after(cache: &Cache, dir: NodeId, name: &[u8]) -> Option<(Listing, usize)> {
    let listing = cache.listing(dir)?;
    Some((Rc::clone(listing), listing.partition_point(|(other, _)| other.as_slice() <= name)))
}
