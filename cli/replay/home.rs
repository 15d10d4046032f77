//! Puts the fixture into a store as the home directory, and finds what has changed there since.

use std::collections::{BTreeMap, HashMap};

use wentle_vfs::content::Content;
use wentle_vfs::store::{Body, ChangeSet, Entry, Key, NodeId, ReadSet, Snapshot};
use wentle_vfs::{Store, StoreError, Time};

use super::fixture::{Changes, Fixture, Kind, Node, split_path};

/// The recorder's limit. A call can make a far larger file out of a hole, which must not be read into memory.
const LARGEST_FILE: u64 = 64 << 20;

/// Every entry of the home directory, by its path from there.
pub struct Home(BTreeMap<Vec<u8>, Entry>);

/// Makes a store in memory that holds the fixture, created at `now`.
pub fn create(fixture: &Fixture, now: Time) -> Result<Store, StoreError> {
    let store = Store::options().created(now.into()).memory()?;
    let snapshot = store.snapshot()?;
    let (home_key, home) = find(&snapshot)?.ok_or(StoreError::InvalidChange("a new store has no home directory"))?;
    let mut ids: HashMap<&[u8], NodeId> = HashMap::new();
    let mut changes = ChangeSet::new("replay", "", now);
    for item in &fixture.items {
        let (parent, name) = split_path(&item.path);
        let (key, id) = match ids.get(parent) {
            Some(&parent) => (Key::new(parent, name), snapshot.new_id()),
            None => (home_key.clone(), home.id),
        };
        let body = match item.node.kind {
            Kind::Directory => Body::Directory { subdirs: 0 },
            Kind::File => Body::File(Content::from_bytes(&item.node.content)),
            Kind::Link => Body::Symlink(item.node.content.clone().into()),
        };
        changes.put(key, Entry { mtime: item.modified, ..Entry::new(id, body, item.node.mode, now) });
        ids.insert(&item.path, id);
    }
    let _nobody_to_conflict_with = snapshot.commit(&changes, &ReadSet::default())?;
    Ok(store)
}

fn find(snapshot: &Snapshot) -> Result<Option<(Key, Entry)>, StoreError> {
    let Some(homes) = snapshot.lookup(NodeId::ROOT, b"home")? else { return Ok(None) };
    Ok(snapshot.lookup(homes.id, b"agent")?.map(|home| (Key::new(homes.id, "agent"), home)))
}

impl Home {
    /// Lists the home directory of a snapshot, without reading any content.
    pub fn list(snapshot: &Snapshot) -> Result<Self, StoreError> {
        let mut entries = BTreeMap::new();
        let Some((_, home)) = find(snapshot)? else { return Ok(Self(entries)) };
        let mut listings = snapshot.subtree(home.id, usize::MAX)?;
        let mut pending = vec![(b".".to_vec(), home)];
        while let Some((path, entry)) = pending.pop() {
            for (name, child) in listings.remove(&entry.id).unwrap_or_default() {
                let child_path = if path == b"." { name.into() } else { [&path, &b"/"[..], &name].concat() };
                pending.push((child_path, child));
            }
            entries.insert(path, entry);
        }
        Ok(Self(entries))
    }

    /// How this differs from `pristine`, which lists the fixture. Only files with a new hash are read.
    pub fn changes(&self, pristine: &Self, fixture: &Fixture) -> Result<Changes, StoreError> {
        let gone = pristine.0.keys().filter(|path| !self.0.contains_key(*path));
        let mut changes: Changes = gone.map(|path| (path.clone(), None)).collect();
        for (path, entry) in self.0.iter().filter(|&(path, entry)| pristine.0.get(path) != Some(entry)) {
            let node = read_node(entry)?;
            if node.as_ref() != fixture.get(path) {
                changes.insert(path.clone(), node);
            }
        }
        Ok(changes)
    }
}

fn read_node(entry: &Entry) -> Result<Option<Node>, StoreError> {
    let (kind, content) = match &entry.body {
        Body::Directory { .. } => (Kind::Directory, Vec::new()),
        Body::File(content) if content.len() > LARGEST_FILE => {
            (Kind::File, format!("{} bytes, more than a recording can hold\n", content.len()).into())
        }
        Body::File(content) => (Kind::File, content.to_vec()?),
        Body::Symlink(target) => (Kind::Link, target.to_vec()),
        Body::Whiteout => return Ok(None),
    };
    Ok(Some(Node { kind, mode: entry.mode, content }))
}
