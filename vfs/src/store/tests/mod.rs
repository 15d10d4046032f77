//! Tests of the store, most of them on each backend, and the small client that they share.

mod concurrency;
mod copy;
mod files;
mod history;
mod history_model;
mod model;
mod place;
#[cfg(feature = "postgres")]
mod server;

use std::collections::BTreeMap;

use self::place::{Place, on_each_backend};
use super::*;
use crate::content::Content;

/// One call: a snapshot, and changes to paths whose directories it has.
struct Call {
    snapshot: Snapshot,
    changes: ChangeSet,
    reads: ReadSet,
}

impl Call {
    fn on(store: &Store) -> Call {
        Call::new(store.snapshot().unwrap())
    }

    fn new(snapshot: Snapshot) -> Call {
        Call { snapshot, changes: ChangeSet::new("test", "", Time(0)), reads: ReadSet::default() }
    }

    fn key(&self, path: &str) -> Key {
        let step = |key: Key, name| Key::new(self.snapshot.lookup(key.parent, &key.name).unwrap().unwrap().id, name);
        path.split('/').skip(1).fold(Key::root(), step)
    }

    fn entry(&self, path: &str) -> Option<Entry> {
        let key = self.key(path);
        self.snapshot.lookup(key.parent, &key.name).unwrap()
    }

    fn read(&mut self, path: &str) -> Option<String> {
        self.reads.entry(self.key(path));
        self.entry(path).map(|entry| String::from_utf8(entry.content().unwrap().to_vec().unwrap()).unwrap())
    }

    fn put(&mut self, path: &str, body: Body) -> &mut Call {
        let key = self.key(path);
        self.changes.touch(key.parent, Time(1));
        self.changes.put(key, Entry::new(self.snapshot.new_id(), body, 0o755, Time(0)));
        self
    }

    fn write(&mut self, path: &str, text: &str) -> &mut Call {
        self.put(path, Body::File(Content::from_bytes(text.as_bytes())))
    }

    fn mkdir(&mut self, path: &str) -> &mut Call {
        self.put(path, Body::Directory { subdirs: 0 })
    }

    fn append(&mut self, path: &str, text: &str) -> &mut Call {
        self.changes.append(self.key(path), Content::from_bytes(text.as_bytes()), Time(2));
        self
    }

    fn remove(&mut self, path: &str) -> &mut Call {
        self.changes.remove(self.key(path));
        self
    }

    fn rename(&mut self, from: &str, to: &str) -> &mut Call {
        self.changes.rename(self.key(from), self.key(to), self.entry(from).unwrap());
        self
    }

    fn outcome(&self) -> Outcome {
        self.snapshot.commit(&self.changes, &self.reads).unwrap()
    }

    fn commit(&self) -> u64 {
        match self.outcome() {
            Outcome::Committed(number) => number,
            Outcome::Conflict(path) => panic!("conflict at {path}"),
        }
    }
}

/// Each path, with a file's text or `None` for a directory.
type Picture = BTreeMap<String, Option<String>>;

/// Reads the whole tree, and checks that listings, look-ups, ids and link counts agree.
fn picture(snapshot: &Snapshot) -> Picture {
    let subtree = snapshot.subtree(NodeId::ROOT, usize::MAX).unwrap();
    let (mut picture, mut ids) = (Picture::new(), std::collections::BTreeSet::new());
    let mut stack = vec![(String::new(), snapshot.root().unwrap())];
    while let Some((path, entry)) = stack.pop() {
        assert!(ids.insert(entry.id));
        if let Body::Directory { subdirs } = entry.body {
            let listing = &subtree[&entry.id];
            assert!(listing.is_sorted_by(|a, b| a.0 < b.0));
            assert_eq!(listing.iter().filter(|(_, child)| child.is_dir()).count(), subdirs as usize, "{path}");
            for (name, child) in listing {
                assert_eq!(snapshot.lookup(entry.id, name).unwrap().as_ref(), Some(child));
                stack.push((format!("{path}/{name}"), child.clone()));
            }
        }
        picture.insert(path, entry.content().map(|content| String::from_utf8(content.to_vec().unwrap()).unwrap()));
    }
    picture
}
