//! Filling the cache from across a network, where a row costs little and a round trip much.

use std::iter;
use std::rc::Rc;

use foldhash::HashSet;

use super::{Cache, Known, Onward};
use crate::content::unless_damaged;
use crate::store::{Entry, Key, NodeId, Snapshot, StoreError};

/// After this many round trips for single names, a call gets whole directories.
const MOST_LOOKUPS: usize = 8;
const MOST_DIRS: usize = 1024;
/// The entries in a call's first batch of listings, and in its largest.
const BATCH: (usize, usize) = (1024, 16_384);

/// What a call's round trips so far suggest for its next.
#[derive(Default)]
pub(super) struct Trips {
    lookups: usize,
    /// The most entries that the last batch was allowed.
    batch: usize,
    /// The directories that were too large to list for the sake of a name.
    large: HashSet<NodeId>,
}

impl Cache {
    /// Looks up at once the names of a path from the root, as far as the directories on it are known or can be guessed.
    /// A wrong guess only fetches an entry that nobody asks for.
    pub(in crate::tree) fn expect_path<'a>(
        &mut self,
        snapshot: &Snapshot,
        names: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), StoreError> {
        let (mut dir, mut keys) = (NodeId::TOP, Vec::new());
        for name in iter::once(&b""[..]).chain(names.filter(|&name| name != b".")) {
            let next = match self.known(dir, name) {
                Some(entry) => entry.filter(|entry| entry.is_dir()).map(|entry| entry.id),
                None => {
                    let key = Key::new(dir, name);
                    let guess = snapshot.store().likely_directory(&key);
                    keys.push(key);
                    guess
                }
            };
            let Some(next) = next else { break };
            dir = next;
        }
        // A call that is past single names does better to list.
        if keys.len() > 1 && self.trips.lookups < MOST_LOOKUPS {
            self.trips.lookups += 1;
            for (key, entry) in keys.iter().zip(unless_damaged(snapshot.lookup_many(&keys))?) {
                self.keep_name(snapshot, key.parent, &key.name, entry);
            }
        }
        Ok(())
    }

    /// Counts a look-up that the cache cannot answer. Once there have been many, lists `dir` if it is not too large.
    pub(super) fn expect_names(&mut self, snapshot: &Snapshot, dir: NodeId) -> Result<(), StoreError> {
        self.trips.lookups += 1;
        if self.trips.lookups > MOST_LOOKUPS && dir != NodeId::TOP && !self.trips.large.contains(&dir) {
            let was_largest = self.list_ahead(snapshot, dir)? == BATCH.1;
            if was_largest && self.listing(dir).is_none() {
                self.trips.large.insert(dir);
            }
        }
        Ok(())
    }

    /// Lists `dir` and the unlisted directories that a walk would come to next, as many as fit in a batch, which may be
    /// none. Gives the size of the batch.
    pub(super) fn list_ahead(&mut self, snapshot: &Snapshot, dir: NodeId) -> Result<usize, StoreError> {
        let mut dirs = vec![dir];
        if let Some(place) = snapshot.place_of(dir) {
            let mut onward = Onward::after(self, place.parent, &place.name);
            let is_unlisted = |entry: &Rc<Entry>| entry.is_dir() && self.listing(entry.id).is_none();
            let unlisted = iter::from_fn(|| onward.next(self, snapshot)).filter(is_unlisted);
            dirs.extend(unlisted.map(|entry| entry.id).take(MOST_DIRS));
        }
        self.trips.batch = (4 * self.trips.batch).clamp(BATCH.0, BATCH.1);
        for (&dir, listing) in dirs.iter().zip(unless_damaged(snapshot.list_within(&dirs, self.trips.batch))?) {
            self.keep(dir, listing);
        }
        Ok(self.trips.batch)
    }

    /// Drops all but the listings of the directories above `dir`, which tell where a walk goes next.
    pub(super) fn keep_only_above(&mut self, snapshot: &Snapshot, mut dir: NodeId) {
        let mut all = std::mem::take(&mut self.directories);
        self.entries = 0;
        while let Some(place) = snapshot.place_of(dir)
            && let Some(Known::All(listing)) = all.remove(&place.parent)
        {
            // These are what the walk holds too, so they are not counted: one large directory would leave no room.
            self.directories.insert(place.parent, Known::All(listing));
            dir = place.parent;
        }
    }
}
