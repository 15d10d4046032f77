//! From a set of changes to the rows that a commit writes: link counts, paths for the log, and final ids.

use std::collections::BTreeMap;
use std::time::SystemTime;

use bstr::BString;
use foldhash::{HashMap, HashSet};

use super::backend::{Batch, Effect, Logged, Result, Slot, Transaction};
use super::changes::{Change, new_token};
use super::row::{Row, RowBody};
use super::{Body, ChangeSet, Entry, Key, NodeId, ReadSet, Snapshot, StoreError};
use crate::Time;
use crate::content::{Content, ContentBuilder, Node, Source};

type Places = HashMap<NodeId, Key>;

/// The net effect of a change set, worked out as far as it can be before the transaction starts.
pub(super) struct Plan<'a> {
    snapshot: &'a Snapshot,
    edits: BTreeMap<Key, Edit>,
    touches: HashMap<NodeId, Time>,
    /// Where the directories involved, and those above them, were in the snapshot.
    places: Places,
    reads: ReadSet,
}

/// What happens at one key. A directory that only holds changes has an edit too, for its times and link count.
#[derive(Default)]
struct Edit {
    /// The entry at the head of the branch.
    before: Slot,
    /// What replaces it, if anything does.
    replacement: Option<Slot>,
    /// What is appended after that.
    appends: Vec<(Option<Node>, Time)>,
}

impl<'a> Plan<'a> {
    pub fn new(snapshot: &'a Snapshot, changes: &ChangeSet) -> Result<Plan<'a>> {
        let (edits, touches, places, reads) = Default::default();
        let mut plan = Plan { snapshot, edits, touches, places, reads };
        let source: Source = snapshot.store.0.backend.clone();
        for change in &changes.changes {
            match change {
                Change::Put(key, entry) => {
                    if entry.id.0 >= snapshot.unused_id() || !is_valid_name(key) {
                        return Err(StoreError::InvalidChange("an entry has an impossible id or name"));
                    }
                    if entry.is_dir() {
                        plan.involve(entry.id);
                        plan.touches.remove(&entry.id);
                    }
                    plan.replace(key, Some(row_of(entry, &source)?));
                }
                Change::Remove(key) => plan.replace(key, None),
                Change::Append(key, suffix, time) => {
                    plan.involve(key.parent);
                    plan.reads.presence(key.clone());
                    plan.edits.entry(key.clone()).or_default().appends.push((root_of(suffix, &source)?, *time));
                }
                Change::Touch(dir, time) => {
                    plan.involve(*dir);
                    plan.touches.insert(*dir, *time);
                }
            }
        }
        Ok(plan)
    }

    fn replace(&mut self, key: &Key, slot: Slot) {
        self.involve(key.parent);
        if !self.snapshot.is_new(key.parent) {
            self.reads.entry(key.clone());
        }
        self.edits.insert(key.clone(), Edit { replacement: Some(slot), ..Edit::default() });
    }

    /// Makes the plan depend on `dir` and the directories above it staying where they are.
    fn involve(&mut self, mut dir: NodeId) {
        let known = self.snapshot.places();
        if let Some(key) = known.get(&dir).filter(|key| !self.edits.contains_key(key)) {
            self.edits.insert(key.clone(), Edit::default());
        }
        while let Some(key) = known.get(&dir).filter(|_| !self.places.contains_key(&dir)) {
            self.reads.presence(key.clone());
            self.places.insert(dir, key.clone());
            dir = key.parent;
        }
    }

    /// The keys whose present entries the plan needs.
    pub fn keys(&self) -> Vec<Key> {
        self.edits.keys().filter(|key| !self.snapshot.is_new(key.parent)).cloned().collect()
    }

    /// Takes what is now at each of [`keys`](Self::keys).
    pub fn load(&mut self, rows: Vec<Slot>) {
        let edits = self.edits.iter_mut().filter(|(key, _)| !self.snapshot.is_new(key.parent));
        for ((_, edit), row) in edits.zip(rows) {
            edit.before = row;
        }
        let kept: HashSet<NodeId> = self.directories_after().map(|(id, _)| id).collect();
        for dir in self.edits.values().filter_map(|edit| edit.before.as_ref()).filter(|row| row.is_dir()) {
            if !kept.contains(&dir.id) {
                self.reads.names(dir.id);
            }
        }
    }

    /// What the changes themselves depend on.
    pub fn reads(&self) -> &ReadSet {
        &self.reads
    }

    fn directories_after(&self) -> impl Iterator<Item = (NodeId, &Key)> {
        self.edits.iter().filter_map(|(key, edit)| edit.after().filter(|row| row.is_dir()).map(|row| (row.id, key)))
    }

    /// Where the directories are once the changes are made.
    fn places_after(&self) -> Result<Places> {
        let mut places = self.places.clone();
        places.retain(|_, key| !self.edits.contains_key(key));
        for (id, key) in self.directories_after() {
            if places.insert(id, key.clone()).is_some() {
                return Err(StoreError::InvalidChange("a directory would have two names"));
            }
        }
        if self.edits.contains_key(&Key::root()) && places.get(&NodeId::ROOT) != Some(&Key::root()) {
            return Err(StoreError::InvalidChange("the root cannot be removed"));
        }
        Ok(places)
    }

    /// The number of subdirectories that each directory involved will have.
    fn subdirs_after(&self) -> HashMap<NodeId, i64> {
        let mut counts = HashMap::default();
        for (key, edit) in &self.edits {
            if let Some(Row { id, body: RowBody::Directory(subdirs), .. }) = &edit.before {
                *counts.entry(*id).or_default() += i64::from(*subdirs);
                *counts.entry(key.parent).or_default() -= 1;
            }
            if edit.after().is_some_and(Row::is_dir) {
                *counts.entry(key.parent).or_default() += 1;
            }
        }
        counts
    }

    /// The rows to write, with new ids moved up by `shift`. Their new chunks are still to be stored.
    pub fn into_writes(self, transaction: &dyn Transaction, shift: u64) -> Result<Vec<(Logged, Slot)>> {
        let subdirs = self.subdirs_after();
        let mut paths_after = Paths::new(self.places_after()?);
        let mut paths_before = Paths::new(self.places);
        let renumber = |id: NodeId| if self.snapshot.is_new(id) { NodeId(id.0 + shift) } else { id };
        let mut writes = Vec::with_capacity(self.edits.len());
        for (key, edit) in self.edits {
            let mut effect = edit.effect();
            let mut slot = edit.finish(transaction)?;
            if let Some(Row { id, body: RowBody::Directory(count), mtime, ctime, .. }) = &mut slot {
                let was = (*count, *mtime, *ctime);
                *count = subdirs.get(id).map_or(0, |&count| count.clamp(0, u32::MAX.into()) as u32);
                if let Some(&time) = self.touches.get(id) {
                    (*mtime, *ctime) = (time, time);
                }
                effect = effect.or((was != (*count, *mtime, *ctime)).then_some(Effect::Touched));
            }
            let Some(effect) = effect else { continue };
            let path = if effect == Effect::Removed { paths_before.of(&key) } else { paths_after.of(&key) };
            let path = path.ok_or(StoreError::InvalidChange("an entry's directory is not in the tree"))?;
            if let Some(row) = &mut slot {
                row.id = renumber(row.id);
            }
            writes.push((Logged { key: Key { parent: renumber(key.parent), ..key }, path, effect }, slot));
        }
        Ok(writes)
    }
}

impl Edit {
    fn after(&self) -> Option<&Row> {
        self.replacement.as_ref().unwrap_or(&self.before).as_ref()
    }

    fn effect(&self) -> Option<Effect> {
        match (&self.before, &self.replacement) {
            (Some(_), Some(Some(_))) => Some(Effect::Replaced),
            (None, Some(Some(_))) => Some(Effect::Created),
            (Some(_), Some(None)) => Some(Effect::Removed),
            (None, Some(None)) => None,
            (_, None) => (!self.appends.is_empty()).then_some(Effect::Appended),
        }
    }

    fn finish(self, transaction: &dyn Transaction) -> Result<Slot> {
        let mut slot = self.replacement.unwrap_or(self.before);
        for (suffix, time) in self.appends {
            let Some(Row { body: RowBody::File(root), mtime, ctime, .. }) = &mut slot else {
                return Err(StoreError::InvalidChange("there is no file to append to"));
            };
            *root = ContentBuilder::join(transaction, root.as_ref(), suffix.as_ref())?;
            (*mtime, *ctime) = (time, time);
        }
        Ok(slot)
    }
}

/// The paths of keys, found by climbing from directory to directory.
struct Paths {
    places: Places,
    /// The directory last asked about, and its path with a final slash. Keys come sorted by directory.
    last: (NodeId, BString),
}

impl Paths {
    fn new(places: Places) -> Paths {
        Paths { places, last: (NodeId::TOP, BString::default()) }
    }

    fn of(&mut self, key: &Key) -> Option<BString> {
        if self.last.0 != key.parent {
            self.last = (key.parent, self.prefix(key.parent)?);
        }
        let path = [&self.last.1[..], &key.name[..]].concat();
        Some(if path.is_empty() { "/".into() } else { path.into() })
    }

    fn prefix(&self, mut dir: NodeId) -> Option<BString> {
        let mut names = Vec::new();
        while dir != NodeId::TOP {
            // More steps than there are directories would be a cycle.
            let key = self.places.get(&dir).filter(|_| names.len() < self.places.len())?;
            names.push(&key.name);
            dir = key.parent;
        }
        Some(names.iter().rev().flat_map(|name| name.iter().chain(b"/")).copied().collect())
    }
}

pub(super) fn is_valid_name(key: &Key) -> bool {
    let name = key.name.as_slice();
    key.parent == NodeId::TOP || !(matches!(name, b"" | b"." | b"..") || name.contains(&b'/') || name.contains(&0))
}

fn row_of(entry: &Entry, source: &Source) -> Result<Row> {
    let body = match &entry.body {
        Body::File(content) => RowBody::File(root_of(content, source)?),
        Body::Directory { .. } => RowBody::Directory(0),
        Body::Symlink(target) => RowBody::Symlink(target.clone()),
        Body::Whiteout => RowBody::Whiteout,
    };
    let Entry { id, mode, mtime, ctime, atime, .. } = *entry;
    Ok(Row { id, body, mode, mtime, ctime, atime, stamp: entry.stamp.clone() })
}

fn root_of(content: &Content, source: &Source) -> Result<Option<Node>> {
    // The hash is remembered, and working it out now keeps the transaction short.
    content.hash();
    content.root_in(source)
}

/// The first commit of every store.
pub(super) fn first_batch(time: Option<Time>) -> Batch<'static> {
    let time = time.unwrap_or_else(|| SystemTime::now().into());
    let directories = [
        (0, "", "/", 0o755, 2),
        (1, "home", "/home", 0o755, 1),
        (1, "tmp", "/tmp", 0o1777, 0),
        (2, "agent", "/home/agent", 0o755, 0),
    ];
    let writes = (1..).zip(directories).map(|(id, (parent, name, path, mode, subdirs))| {
        let body = RowBody::Directory(subdirs);
        let row = Row { id: NodeId(id), body, mode, mtime: time, ctime: time, atime: time, stamp: None };
        (Logged { key: Key::new(NodeId(parent), name), path: path.into(), effect: Effect::Created }, Some(row))
    });
    let next_id = directories.len() as u64 + 1;
    Batch { actor: "", call: b"", time, token: new_token(), next_id, writes: writes.collect() }
}
