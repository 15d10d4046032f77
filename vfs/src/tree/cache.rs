//! What a call has fetched from its snapshot, in bounded memory.

use std::rc::Rc;

use foldhash::HashMap;

use super::node::{Names, find};
use crate::store::{Body, Entry, Listing, NodeId, Snapshot, StoreError};

/// A cache starts again when it holds this many entries, which is some 10 MB.
pub(super) const MOST_ENTRIES: usize = 50_000;
/// How many entries a recursive walk fetches at once. Memory that is touched for the first time costs more than a query.
const READ_AHEAD: usize = 1024;

/// Why a directory is listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// For itself.
    Alone,
    /// As a step of a walk, which will want the directories under it too.
    Descent,
}

#[derive(Default)]
pub(super) struct Cache {
    directories: HashMap<NodeId, Known>,
    entries: usize,
}

enum Known {
    Some(HashMap<Vec<u8>, Option<Rc<Entry>>>),
    All(Rc<Names<Rc<Entry>>>),
}

impl Cache {
    pub(super) fn lookup(
        &mut self,
        snapshot: &Snapshot,
        dir: NodeId,
        name: &[u8],
    ) -> Result<Option<Rc<Entry>>, StoreError> {
        self.make_room();
        let names = match self.directories.entry(dir).or_insert_with(|| Known::Some(HashMap::default())) {
            Known::All(listing) => return Ok(find(listing, name).cloned()),
            Known::Some(names) => names,
        };
        if let Some(known) = names.get(name) {
            return Ok(known.clone());
        }
        let entry = snapshot.lookup(dir, name)?.filter(is_present).map(Rc::new);
        names.insert(name.to_vec(), entry.clone());
        self.entries += 1;
        Ok(entry)
    }

    pub(super) fn list(
        &mut self,
        snapshot: &Snapshot,
        dir: NodeId,
        purpose: Purpose,
    ) -> Result<Rc<Names<Rc<Entry>>>, StoreError> {
        if let Some(Known::All(listing)) = self.directories.get(&dir) {
            let listing = Rc::clone(listing);
            // A walk does not come back, so its next directories can have this one's memory.
            if purpose == Purpose::Descent {
                self.directories.remove(&dir);
                self.entries = self.entries.saturating_sub(listing.len() + 1);
            }
            return Ok(listing);
        }
        self.make_room();
        if purpose == Purpose::Alone {
            return Ok(self.keep(dir, snapshot.list(dir)?));
        }
        let mut subtree = snapshot.subtree(dir, READ_AHEAD)?;
        let own = subtree.remove(&dir).unwrap_or_default();
        for (below, listing) in subtree {
            self.keep(below, listing);
        }
        Ok(names(own))
    }

    fn keep(&mut self, dir: NodeId, listing: Listing) -> Rc<Names<Rc<Entry>>> {
        let names = names(listing);
        self.entries += names.len() + 1;
        self.directories.insert(dir, Known::All(Rc::clone(&names)));
        names
    }

    fn make_room(&mut self) {
        if self.entries > MOST_ENTRIES {
            *self = Self::default();
        }
    }
}

fn names(listing: Listing) -> Rc<Names<Rc<Entry>>> {
    let mut names = Vec::with_capacity(listing.len());
    let present = listing.into_iter().filter(|(_, entry)| is_present(entry));
    names.extend(present.map(|(name, entry)| (name.into(), Rc::new(entry))));
    Rc::new(names)
}

fn is_present(entry: &Entry) -> bool {
    !matches!(entry.body, Body::Whiteout)
}
