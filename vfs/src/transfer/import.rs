//! Importing a folder of the host, as one commit.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::SystemTime;

use foldhash::HashMap;

use super::scan::{Item, scan};
use super::{Progress, Result, TransferError, Transferred, ingest::ingest, names, own_files, path_of};
use crate::Time;
use crate::store::{Body, ChangeSet, Entry, Key, NodeId, Outcome, ReadSet, Snapshot, Store, StoreError};

impl Store {
    /// Copies a folder of the host to an absolute path in the store, with modes, times and symbolic links, as one commit.
    ///
    /// Missing directories above `path` are made. What is already there stays, but for files and links of the same
    /// name, which are replaced. `actor` goes into the log. Memory grows with the number of files, not with their size.
    pub fn import(
        &self,
        folder: impl AsRef<Path>,
        path: impl AsRef<[u8]>,
        actor: &str,
        mut progress: impl FnMut(Progress),
    ) -> Result<Transferred> {
        const RESTARTS: usize = 3;
        let mut attempt = || import_once(self, folder.as_ref(), path.as_ref(), actor, &mut progress);
        for _ in 0..RESTARTS {
            match attempt() {
                // Garbage collection may have taken content that was stored ahead of the commit.
                Err(TransferError::Store(StoreError::Expired)) => {}
                ended => return ended,
            }
        }
        attempt()
    }
}

fn import_once(
    store: &Store,
    from: &Path,
    to: &[u8],
    actor: &str,
    progress: &mut dyn FnMut(Progress),
) -> Result<Transferred> {
    let (names, now) = (names(to)?, SystemTime::now().into());
    let snapshot = store.snapshot()?;
    let (items, mut summary) = scan(from, &own_files(store))?;
    let call = [b"wentle import ", from.as_os_str().as_bytes(), b" ", to].concat();
    let mut importer = Importer { snapshot: &snapshot, changes: ChangeSet::new(actor, call, now), names, now };
    let placed = importer.place_all(&items)?;

    let files: Vec<&Path> =
        items.iter().filter(|item| matches!(item.body, Body::File(_))).map(|item| &*item.path).collect();
    let mut state = Progress { bytes: 0, total_bytes: summary.bytes };
    progress(state);
    let contents = ingest(&snapshot, &files, |bytes| {
        state.bytes += bytes;
        progress(state);
    })?;
    summary.bytes = state.bytes;

    let mut contents = contents.into_iter();
    for (Item { body, mode, mtime, atime, .. }, Placed { key, id, .. }) in items.into_iter().zip(placed) {
        let body = if let Body::File(_) = body { Body::File(contents.next().unwrap_or_default()) } else { body };
        importer.changes.put(key, Entry { mtime, atime, ..Entry::new(id, body, mode, now) });
    }
    match snapshot.commit(&importer.changes, &ReadSet::default())? {
        Outcome::Committed(_) => Ok(summary),
        Outcome::Conflict(path) => Err(TransferError::Conflict(path.to_string())),
    }
}

struct Importer<'a> {
    snapshot: &'a Snapshot,
    changes: ChangeSet,
    /// The path imported to.
    names: Vec<&'a [u8]>,
    now: Time,
}

/// Where an item goes.
struct Placed {
    key: Key,
    id: NodeId,
    /// Whether it merges with a directory that the store has.
    merges: bool,
}

fn key_of(item: &Item, parent: NodeId) -> Key {
    Key::new(parent, item.path.file_name().unwrap_or_default().as_bytes())
}

impl Importer<'_> {
    /// Finds every clash before any content is read.
    fn place_all(&mut self, items: &[Item]) -> Result<Vec<Placed>> {
        let mut placed = vec![self.place_top()?];
        let mut found = self.existing(items, &placed[0])?;
        for (index, item) in items.iter().enumerate().skip(1) {
            let key = key_of(item, placed[item.parent].id);
            let existing = found.remove(&index);
            let path = || {
                let below = item.path.strip_prefix(&items[0].path).unwrap_or(&item.path).as_os_str().as_bytes();
                path_of(&[&self.names[..], &[below]].concat())
            };
            placed.push(match (existing, matches!(item.body, Body::Directory { .. })) {
                (Some(old), true) if !old.is_dir() => return Err(TransferError::NotADirectory(path())),
                (Some(old), false) if old.is_dir() => return Err(TransferError::IsADirectory(path())),
                (Some(old), merges) => Placed { key, id: old.id, merges },
                (None, _) => Placed { key, id: self.snapshot.new_id(), merges: false },
            });
        }
        Ok(placed)
    }

    /// What the store has in the place of each item, by the item's index. It is looked up a level at a time.
    fn existing(&self, items: &[Item], top: &Placed) -> Result<HashMap<usize, Entry>> {
        const KEYS_A_BATCH: usize = 4096;
        let mut found = HashMap::default();
        let mut dirs: HashMap<usize, NodeId> = top.merges.then_some((0, top.id)).into_iter().collect();
        while !dirs.is_empty() {
            let keyed = |(index, item): (usize, &Item)| Some((index, key_of(item, *dirs.get(&item.parent)?)));
            let (indexes, keys): (Vec<_>, Vec<_>) = items.iter().enumerate().skip(1).filter_map(keyed).unzip();
            dirs.clear();
            for (indexes, keys) in indexes.chunks(KEYS_A_BATCH).zip(keys.chunks(KEYS_A_BATCH)) {
                for (&index, entry) in indexes.iter().zip(self.snapshot.lookup_many(keys)?) {
                    dirs.extend(entry.as_ref().filter(|entry| entry.is_dir()).map(|entry| (index, entry.id)));
                    found.extend(entry.map(|entry| (index, entry)));
                }
            }
        }
        Ok(found)
    }

    /// Walks to the target, and makes the directories that are missing.
    fn place_top(&mut self) -> Result<Placed> {
        let mut at = Placed { key: Key::root(), id: NodeId::ROOT, merges: true };
        for (depth, name) in self.names.iter().enumerate() {
            let key = Key::new(at.id, name);
            at = match self.snapshot.lookup(at.id, name)? {
                Some(old) if old.is_dir() => Placed { key, id: old.id, merges: true },
                Some(_) => return Err(TransferError::NotADirectory(path_of(&self.names[..=depth]))),
                None => {
                    let id = self.snapshot.new_id();
                    self.changes.put(key.clone(), Entry::new(id, Body::Directory { subdirs: 0 }, 0o755, self.now));
                    self.changes.touch(at.id, self.now);
                    Placed { key, id, merges: false }
                }
            };
        }
        Ok(at)
    }
}
