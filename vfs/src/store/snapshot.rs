//! Reading the tree as of one commit.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bstr::BString;
use foldhash::{HashMap, HashSet};

use super::backend::{Head, Layer, Result, Slot};
use super::lease::HeldLease;
use super::row::{Row, RowBody};
use super::{Body, ChangeSet, Entry, Key, Listing, NodeId, Outcome, ReadSet, Store, StoreError, commit};
use crate::content::Content;

/// The listings of a directory and of the directories below it, by id.
pub type Subtree = HashMap<NodeId, Listing>;

/// The tree as of one commit, whatever others commit meanwhile.
///
/// A snapshot is only a number: between operations it holds no transaction, lock or connection. It caches no entries.
pub struct Snapshot {
    pub(super) store: Store,
    pub(super) head: Head,
    layers: Vec<Layer>,
    is_remote: bool,
    pub(super) lease: Option<HeldLease>,
    next_id: AtomicU64,
    staged: AtomicBool,
    /// Where each directory handed out was found, which saves the store an index from ids to places.
    places: Mutex<HashMap<NodeId, Key>>,
}

impl Snapshot {
    pub(super) fn new(store: Store, head: Head, lease: Option<HeldLease>) -> Snapshot {
        let places = Mutex::new([(NodeId::ROOT, Key::root())].into_iter().collect());
        let layers = store.layers(head.commit);
        let is_remote = store.0.backend.cache().is_some();
        Snapshot { store, head, layers, is_remote, lease, next_id: head.next_id.into(), staged: false.into(), places }
    }

    /// The number of the commit. Numbers grow along a branch, with gaps.
    pub fn number(&self) -> u64 {
        self.head.commit
    }

    /// The branch that this is a snapshot of.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Runs `wait`. If that is not over in a moment, an exclusive snapshot lets other writers go first.
    pub fn standing_aside<T>(&self, wait: impl FnOnce() -> T) -> T {
        match &self.lease {
            Some(lease) => lease.standing_aside(wait),
            None => wait(),
        }
    }

    /// Runs `work`, for however long. An exclusive snapshot stays so meanwhile.
    pub(crate) fn keeping_lease<T>(&self, work: impl FnOnce() -> T) -> T {
        match &self.lease {
            Some(lease) => lease.keeping(work),
            None => work(),
        }
    }

    /// The directory `/`, whose place is [`Key::root`].
    pub fn root(&self) -> Result<Entry> {
        self.lookup(NodeId::TOP, b"")?.ok_or_else(|| self.missing_root())
    }

    pub(crate) fn missing_root(&self) -> StoreError {
        self.store.0.backend.corrupt("the root directory is missing")
    }

    /// Whether each read is a round trip across a network.
    pub(crate) fn is_remote(&self) -> bool {
        self.is_remote
    }

    /// Where a directory that this snapshot has handed out is.
    pub(crate) fn place_of(&self, dir: NodeId) -> Option<Key> {
        self.places().get(&dir).cloned()
    }

    /// The entry called `name` in the directory `parent`.
    pub fn lookup(&self, parent: NodeId, name: &[u8]) -> Result<Option<Entry>> {
        if self.is_new(parent) {
            return Ok(None);
        }
        Ok(self.row(&Key::new(parent, name))?.map(|row| self.entry(parent, name, row)))
    }

    /// Like [`lookup`](Self::lookup), but an earlier call at the same commit may have the answer.
    pub(crate) fn lookup_recent(&self, parent: NodeId, name: &[u8]) -> Result<Option<Entry>> {
        // A server that is restored from a backup gives out its commits' numbers again.
        if self.is_remote || self.is_new(parent) {
            return self.lookup(parent, name);
        }
        let row = self.store.0.recent.row(self.head.commit, Key::new(parent, name), |key| self.row(key))?;
        Ok(row.map(|row| self.entry(parent, name, row)))
    }

    fn row(&self, key: &Key) -> Result<Option<Row>> {
        Ok(self.store.0.backend.lookup(&self.layers, std::slice::from_ref(key))?.pop().flatten())
    }

    /// The entry at each key, read in one batch.
    pub(crate) fn lookup_many(&self, keys: &[Key]) -> Result<Vec<Option<Entry>>> {
        let rows = self.store.0.backend.lookup(&self.layers, keys)?;
        Ok(keys.iter().zip(rows).map(|(key, row)| Some(self.entry(key.parent, &key.name, row?))).collect())
    }

    /// The entries of a directory.
    pub fn list(&self, dir: NodeId) -> Result<Listing> {
        Ok(self.list_many(&[dir])?.pop().unwrap_or_default())
    }

    /// The entries of each of several directories, read in one batch.
    pub fn list_many(&self, dirs: &[NodeId]) -> Result<Vec<Listing>> {
        Ok(self.listings(dirs, self.store.0.backend.list(&self.layers, dirs)?))
    }

    /// The entries of as many of the first directories as have about `most` together.
    pub(crate) fn list_within(&self, dirs: &[NodeId], most: usize) -> Result<Vec<Listing>> {
        Ok(self.listings(dirs, self.store.0.backend.list_within(&self.layers, dirs, most)?))
    }

    fn listings(&self, dirs: &[NodeId], slots: Vec<Vec<(BString, Slot)>>) -> Vec<Listing> {
        let listing = |(&dir, slots): (&NodeId, Vec<(BString, Slot)>)| {
            let entries = slots.into_iter().filter_map(|(name, slot)| {
                let entry = self.entry(dir, &name, slot?);
                Some((name, entry))
            });
            entries.collect()
        };
        dirs.iter().zip(slots).map(listing).collect()
    }

    /// The listings of `dir` and the directories below it, for a walk to read ahead.
    ///
    /// It goes level by level, in batches, and stops once it has `max_entries` entries: a directory missing from the
    /// result is one to ask about again.
    pub fn subtree(&self, dir: NodeId, max_entries: usize) -> Result<Subtree> {
        /// A guess at the size of a directory, so that one batch does not go far past `max_entries`.
        const ENTRIES_A_DIR: usize = 32;
        let dirs_a_batch = (max_entries / ENTRIES_A_DIR).clamp(1, 512);
        let mut subtree = Subtree::default();
        let mut seen: HashSet<NodeId> = [dir].into_iter().collect();
        let mut queue = vec![dir];
        let mut entries = 0;
        while subtree.len() < queue.len() && (subtree.is_empty() || entries < max_entries) {
            let batch: Vec<NodeId> = queue[subtree.len()..].iter().take(dirs_a_batch).copied().collect();
            for (&dir, listing) in batch.iter().zip(self.list_many(&batch)?) {
                entries += listing.len();
                let subdirs = listing.iter().filter(|(_, entry)| entry.is_dir()).map(|(_, entry)| entry.id);
                queue.extend(subdirs.filter(|&id| seen.insert(id)));
                subtree.insert(dir, listing);
            }
        }
        Ok(subtree)
    }

    /// An id for a new entry. It is renumbered at commit if another commit has taken it meanwhile.
    pub fn new_id(&self) -> NodeId {
        NodeId(self.next_id.fetch_add(1, Ordering::Relaxed))
    }

    /// Applies `changes` on top of the branch as it is now, unless something in `reads`, or something that `changes`
    /// overwrites, has changed since this snapshot. An empty set commits nothing and never conflicts.
    ///
    /// After an error the same set can be committed again, and is never applied twice. The snapshot does not move on.
    pub fn commit(&self, changes: &ChangeSet, reads: &ReadSet) -> Result<Outcome> {
        commit::commit(self, changes, reads)
    }

    /// Moves the chunks of `contents` from memory to the store ahead of the commit that will use them, so that more
    /// can be committed than fits in memory. If that commit never comes they are garbage, and no tree shows them.
    pub fn stage(&self, contents: &mut [Content]) -> Result<()> {
        self.staged.store(true, Ordering::Relaxed);
        commit::stage(self, contents)
    }

    pub(super) fn has_staged(&self) -> bool {
        self.staged.load(Ordering::Relaxed)
    }

    pub(super) fn unused_id(&self) -> u64 {
        self.next_id.load(Ordering::Relaxed)
    }

    pub(super) fn is_new(&self, id: NodeId) -> bool {
        id.0 >= self.head.next_id
    }

    pub(super) fn places(&self) -> MutexGuard<'_, HashMap<NodeId, Key>> {
        self.places.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn entry(&self, parent: NodeId, name: &[u8], row: Row) -> Entry {
        let body = match row.body {
            RowBody::File(root) => Body::File(Content::stored(root, self.store.0.backend.clone())),
            RowBody::Directory(subdirs) => {
                self.places().entry(row.id).or_insert_with(|| Key::new(parent, name));
                Body::Directory { subdirs }
            }
            RowBody::Symlink(target) => Body::Symlink(target),
            RowBody::Whiteout => Body::Whiteout,
        };
        let Row { id, mode, mtime, ctime, atime, stamp, .. } = row;
        Entry { id, body, mode, mtime, ctime, atime, stamp }
    }
}
