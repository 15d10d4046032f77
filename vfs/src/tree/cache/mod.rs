//! What a call has fetched from its snapshot, in bounded memory.

mod onward;
mod remote;

use std::rc::Rc;

use foldhash::HashMap;

pub(super) use self::onward::Onward;
use super::node::{Names, find};
use crate::store::{Body, Entry, Key, Listing, NodeId, Snapshot, StoreError};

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
    trips: remote::Trips,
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
        if let Some(known) = self.known(dir, name) {
            return Ok(known.cloned());
        }
        self.make_room(snapshot, dir);
        if snapshot.is_remote() {
            self.expect_names(snapshot, dir)?;
            if let Some(known) = self.known(dir, name) {
                return Ok(known.cloned());
            }
        }
        Ok(self.keep_name(snapshot, dir, name, snapshot.lookup_recent(dir, name)?))
    }

    pub(super) fn list(
        &mut self,
        snapshot: &Snapshot,
        dir: NodeId,
        purpose: Purpose,
    ) -> Result<Rc<Names<Rc<Entry>>>, StoreError> {
        if snapshot.is_remote() && self.listing(dir).is_none() {
            self.make_room(snapshot, dir);
            self.list_ahead(snapshot, dir)?;
        }
        let is_local_walk = purpose == Purpose::Descent && !snapshot.is_remote();
        if let Some(listing) = self.listing(dir).cloned() {
            // A walk does not come back, so its next directories can have this one's memory. Across a network the
            // listing stays, to guess from and to answer those who get their paths from the walk.
            if is_local_walk {
                self.directories.remove(&dir);
                self.entries = self.entries.saturating_sub(listing.len() + 1);
            }
            return Ok(listing);
        }
        self.make_room(snapshot, dir);
        if !is_local_walk {
            return Ok(self.keep(dir, snapshot.list(dir)?));
        }
        let mut subtree = snapshot.subtree(dir, READ_AHEAD)?;
        let own = subtree.remove(&dir).unwrap_or_default();
        for (below, listing) in subtree {
            self.keep(below, listing);
        }
        Ok(names(own))
    }

    /// What is at a name, if the cache can tell.
    fn known(&self, dir: NodeId, name: &[u8]) -> Option<Option<&Rc<Entry>>> {
        match self.directories.get(&dir)? {
            Known::All(listing) => Some(find(listing, name)),
            Known::Some(names) => names.get(name).map(Option::as_ref),
        }
    }

    fn listing(&self, dir: NodeId) -> Option<&Rc<Names<Rc<Entry>>>> {
        match self.directories.get(&dir)? {
            Known::All(listing) => Some(listing),
            Known::Some(_) => None,
        }
    }

    fn keep_name(&mut self, snapshot: &Snapshot, dir: NodeId, name: &[u8], entry: Option<Entry>) -> Option<Rc<Entry>> {
        let entry = entry.filter(is_present).map(Rc::new);
        if let Some(found) = entry.as_ref().filter(|found| found.is_dir() && snapshot.is_remote()) {
            snapshot.store().note_directory(Key::new(dir, name), found.id);
        }
        if let Known::Some(names) = self.directories.entry(dir).or_insert_with(|| Known::Some(HashMap::default())) {
            names.insert(name.to_vec(), entry.clone());
            self.entries += 1;
        }
        entry
    }

    fn keep(&mut self, dir: NodeId, listing: Listing) -> Rc<Names<Rc<Entry>>> {
        let names = names(listing);
        self.entries += names.len() + 1;
        self.directories.insert(dir, Known::All(Rc::clone(&names)));
        names
    }

    /// Makes room for more of `dir`.
    fn make_room(&mut self, snapshot: &Snapshot, dir: NodeId) {
        match self.entries {
            ..=MOST_ENTRIES => {}
            _ if snapshot.is_remote() => self.keep_only_above(snapshot, dir),
            _ => *self = Self::default(),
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
