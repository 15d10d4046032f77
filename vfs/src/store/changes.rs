//! A set of changes, and the reads on which it depends.

use std::hash::{BuildHasher, RandomState};

use bstr::BString;
use foldhash::HashSet;

use super::backend::{Effect, Token};
use super::{Entry, Key, NodeId};
use crate::Time;
use crate::content::Content;

/// What a call has read from a snapshot. Its commit is a conflict if another commit has changed any of it.
///
/// A directory's times and link count are never a reason for conflict.
#[derive(Debug, Clone, Default)]
pub struct ReadSet {
    entries: HashSet<Key>,
    presences: HashSet<Key>,
    listings: HashSet<NodeId>,
    names: HashSet<NodeId>,
}

impl ReadSet {
    /// The call depends on the entry at `key` and its content, or on there being none.
    pub fn entry(&mut self, key: Key) {
        self.entries.insert(key);
    }

    /// As [`entry`](Self::entry), but appends by others do not matter: what opening a file to append reads.
    pub fn presence(&mut self, key: Key) {
        self.presences.insert(key);
    }

    /// The call depends on every entry of `dir`, content included.
    pub fn listing(&mut self, dir: NodeId) {
        self.listings.insert(dir);
    }

    /// The call depends only on which names `dir` holds.
    pub fn names(&mut self, dir: NodeId) {
        self.names.insert(dir);
    }

    pub(super) fn is_upset_by(&self, key: &Key, effect: Effect) -> bool {
        let read = || self.entries.contains(key) || self.listings.contains(&key.parent);
        match effect {
            Effect::Touched => false,
            Effect::Appended => read(),
            Effect::Replaced => read() || self.presences.contains(key),
            Effect::Created | Effect::Removed => {
                read() || self.presences.contains(key) || self.names.contains(&key.parent)
            }
        }
    }
}

#[derive(Debug, Clone)]
pub(super) enum Change {
    Put(Key, Entry),
    Remove(Key),
    Append(Key, Content, Time),
    Touch(NodeId, Time),
}

/// Changes that [`Snapshot::commit`](super::Snapshot::commit) applies in order, all or none.
///
/// Every [`NodeId`] in it must come from that snapshot: from an entry it returned, or from its `new_id`.
/// What is written, and the directories above it, count as read without being added to the [`ReadSet`].
#[derive(Debug, Clone)]
pub struct ChangeSet {
    pub(super) actor: String,
    pub(super) call: BString,
    pub(super) time: Time,
    pub(super) token: Token,
    pub(super) changes: Vec<Change>,
}

impl ChangeSet {
    /// An empty set, with what the log will say about it: who ran which call, and when.
    pub fn new(actor: impl Into<String>, call: impl AsRef<[u8]>, time: Time) -> ChangeSet {
        ChangeSet { actor: actor.into(), call: call.as_ref().into(), time, token: new_token(), changes: Vec::new() }
    }

    /// Whether there is nothing to commit.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Creates or replaces the entry at `key`. A directory has the children stored under its id.
    pub fn put(&mut self, key: Key, entry: Entry) {
        self.changes.push(Change::Put(key, entry));
    }

    /// Removes the entry at `key`, if there is one. Children left in a directory go out of reach with it.
    pub fn remove(&mut self, key: Key) {
        self.changes.push(Change::Remove(key));
    }

    /// Moves `entry`. This is a removal and a put, and a directory's children follow its id at no cost.
    pub fn rename(&mut self, from: Key, to: Key, entry: Entry) {
        self.remove(from);
        self.put(to, entry);
    }

    /// Adds `suffix` to the file at `key`, after whatever others have appended meanwhile, and sets its times.
    pub fn append(&mut self, key: Key, suffix: Content, time: Time) {
        self.changes.push(Change::Append(key, suffix, time));
    }

    /// Sets the mtime and ctime of `dir`, as a change of its names does. This conflicts with no other touch.
    pub fn touch(&mut self, dir: NodeId, time: Time) {
        self.changes.push(Change::Touch(dir, time));
    }
}

/// The end of an attempt to commit.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub enum Outcome {
    /// The changes are in the store, as of the commit with this number.
    Committed(u64),
    /// Nothing was written, because another commit changed this path after the snapshot was taken.
    Conflict(BString),
}

/// The keys of `RandomState` come from the system's random source, and differ for each instance.
pub(super) fn new_token() -> Token {
    let half = || u128::from(RandomState::new().hash_one(std::process::id()));
    (half() << 64 | half()).to_le_bytes()
}
