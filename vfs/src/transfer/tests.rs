//! Import and export against real folders.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use tempfile::tempdir;

use super::*;
use crate::Time;
use crate::content::tests::{bytes, seeded};

#[derive(Debug, Clone)]
enum Node {
    File(Vec<u8>),
    Link(String),
    Dir(BTreeMap<Vec<u8>, (Node, u32, i64)>),
}

fn directory() -> impl Strategy<Value = Node> {
    let dir = |node: BoxedStrategy<Node>| {
        let name = prop::collection::vec(prop::sample::select(b"ab -\n\xff".to_vec()), 1..4);
        let mtime = -1_000_000_000_000_000_000..2_000_000_000_000_000_000i64;
        prop::collection::btree_map(name, (node, 0..0o2000u32, mtime), 0..5).prop_map(Node::Dir)
    };
    let leaf = prop_oneof![3 => bytes().prop_map(Node::File), 1 => "(/|\\.\\./)?[ab]{1,3}".prop_map(Node::Link)];
    dir(leaf.prop_recursive(2, 12, 4, dir).boxed())
}

fn build(path: &Path, node: &Node, mode: u32, mtime: i64) {
    let needed = match node {
        Node::Link(target) => return symlink(target, path).unwrap(),
        Node::File(bytes) => {
            fs::write(path, bytes).unwrap();
            0o400
        }
        Node::Dir(children) => {
            fs::create_dir(path).unwrap();
            for (name, (node, mode, mtime)) in children {
                build(&path.join(OsStr::from_bytes(name)), node, *mode, *mtime);
            }
            0o700
        }
    };
    File::open(path).unwrap().set_modified(Time(mtime).into()).unwrap();
    fs::set_permissions(path, Permissions::from_mode(mode | needed)).unwrap();
}

/// The type and mode, the mtime, and the content or target of everything under `top`.
fn describe(top: &Path) -> BTreeMap<PathBuf, (u32, Time, Vec<u8>)> {
    let mut all = BTreeMap::new();
    let mut stack = vec![top.to_owned()];
    while let Some(path) = stack.pop() {
        let metadata = fs::symlink_metadata(&path).unwrap();
        let bytes = if metadata.is_dir() {
            stack.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            Vec::new()
        } else if metadata.is_symlink() {
            fs::read_link(&path).unwrap().as_os_str().as_bytes().to_vec()
        } else {
            fs::read(&path).unwrap()
        };
        let mtime = metadata.modified().unwrap().into();
        all.insert(path.strip_prefix(top).unwrap().to_owned(), (metadata.mode(), mtime, bytes));
    }
    all
}

fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let top = tempdir().unwrap();
    for (path, text) in files {
        let path = top.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    top
}

fn import_to(store: &Store, from: &Path, to: &str) -> Result<Transferred> {
    store.import(from, to, "test", |_| {})
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn import_then_export_is_the_identity(tree in directory(), mode in 0..0o2000u32, mtime in 0..i64::from(u32::MAX)) {
        let scratch = tempdir().unwrap();
        let (from, to) = (scratch.path().join("from"), scratch.path().join("to"));
        build(&from, &tree, mode, mtime);
        let store = Store::memory().unwrap();
        let imported = import_to(&store, &from, "/some/where").unwrap();
        // The second export finds everything in its way.
        for _ in 0..2 {
            prop_assert_eq!(&store.export(b"/some/where", &to, |_| {}).unwrap(), &imported);
            prop_assert!(describe(&from) == describe(&to));
        }
    }
}

#[test]
fn a_file_of_many_batches_streams_in_and_out() {
    let (from, to) = (tempdir().unwrap(), tempdir().unwrap());
    let mut big: Vec<u8> = (0..90_000).flat_map(|n| format!("{n:0100}\n").into_bytes()).collect();
    big.resize(big.len() + (1 << 20), 0);
    fs::write(from.path().join("big"), &big).unwrap();
    let store = Store::memory().unwrap();
    let mut seen = Vec::new();
    store.import(from.path(), b"/p", "test", |progress| seen.push(progress)).unwrap();
    assert!(seen.len() > 3);
    assert_eq!(seen.last(), Some(&Progress { bytes: big.len() as u64, total_bytes: big.len() as u64 }));
    store.export(b"/p", to.path(), |_| {}).unwrap();
    assert!(fs::read(to.path().join("big")).unwrap() == big);
}

#[test]
fn import_merges_in_one_commit_and_refuses_clashes() {
    let store = Store::memory().unwrap();
    let number = || store.snapshot().unwrap().number();
    import_to(&store, folder(&[("d/kept", "1"), ("d/replaced", "2")]).path(), "/p").unwrap();
    let before = number();
    import_to(&store, folder(&[("d/replaced", "3"), ("added", "4")]).path(), "/p").unwrap();
    assert_eq!(number(), before + 1);

    let error = |files, to| import_to(&store, folder(files).path(), to).unwrap_err().to_string();
    assert_eq!(error(&[("d", "")], "/p"), "/p/d: is a directory in the store, and cannot be replaced by a file");
    assert_eq!(error(&[("added/x", "")], "/p"), "/p/added: not a directory in the store");
    assert_eq!(error(&[], "/p/added/x"), "/p/added: not a directory in the store");
    assert!(error(&[], "p").contains("starts with '/'"));
    assert_eq!(number(), before + 1);

    let to = tempdir().unwrap();
    store.export(b"/p", to.path(), |_| {}).unwrap();
    let texts = ["d/kept", "d/replaced", "added"].map(|path| fs::read_to_string(to.path().join(path)).unwrap());
    assert_eq!(texts, ["1", "3", "4"]);
}

#[test]
fn import_reports_special_files_and_the_store_itself() {
    let from = folder(&[("a", "")]);
    let _socket = UnixListener::bind(from.path().join("socket")).unwrap();
    let store = Store::open(from.path().join("db")).unwrap();
    let summary = import_to(&store, from.path(), "/p").unwrap();
    let skipped: Vec<_> = summary.skipped.iter().map(|skipped| skipped.what).collect();
    assert_eq!(skipped, ["the store itself", "the store itself", "the store itself", "a socket"]);
    assert_eq!(summary.files, 1);

    import_to(&store, folder(&[("db", "")]).path(), "/q").unwrap();
    assert!(store.export(b"/q", from.path(), |_| {}).unwrap_err().to_string().ends_with("is the store itself"));
}

#[test]
fn export_does_not_write_through_links_in_the_target() {
    let store = Store::memory().unwrap();
    import_to(&store, folder(&[("a", "new"), ("d/a", "new")]).path(), "/p").unwrap();
    let (outside, to) = (folder(&[("a", "old")]), tempdir().unwrap());
    let before = describe(outside.path());
    symlink(outside.path().join("a"), to.path().join("a")).unwrap();
    symlink(outside.path(), to.path().join("d")).unwrap();
    let error = store.export(b"/p", to.path(), |_| {}).unwrap_err();
    assert!(error.to_string().ends_with("/d: not a directory"), "{error}");
    assert_eq!(fs::read(to.path().join("a")).unwrap(), b"new");
    assert_eq!(describe(outside.path()), before);
}

#[test]
fn export_fills_directories_that_forbid_it() {
    use crate::store::{ChangeSet, Entry, Key, NodeId, ReadSet};
    let store = Store::memory().unwrap();
    import_to(&store, folder(&[("d/a", "text")]).path(), "/").unwrap();
    let snapshot = store.snapshot().unwrap();
    let dir = snapshot.lookup(NodeId::ROOT, b"d").unwrap().unwrap();
    let mut changes = ChangeSet::new("test", "chmod 0 /d", Time(0));
    changes.put(Key::new(NodeId::ROOT, "d"), Entry { mode: 0, mtime: Time(7), ..dir });
    let _ = snapshot.commit(&changes, &ReadSet::default()).unwrap();

    let to = tempdir().unwrap();
    let dir = to.path().join("d");
    for _ in 0..2 {
        store.export(b"/", to.path(), |_| {}).unwrap();
        let metadata = fs::metadata(&dir).unwrap();
        assert_eq!((metadata.mode() & 0o7777, metadata.mtime_nsec()), (0, 7));
    }
    fs::set_permissions(&dir, Permissions::from_mode(0o700)).unwrap();
    assert_eq!(fs::read(dir.join("a")).unwrap(), b"text");
}

#[test]
fn an_import_that_a_collection_overtakes_starts_again() {
    let (store, folder) = (Store::memory().unwrap(), tempfile::tempdir().unwrap());
    let text: String = (0..900_000).map(|line| format!("{line}\n")).collect();
    fs::write(folder.path().join("large"), text).unwrap();
    let mut collected = 0;
    let collect_once = |_| {
        if collected == 0 {
            collected = store.gc(crate::Retention::default()).unwrap().chunks;
        }
    };
    store.import(folder.path(), b"/in", "test", collect_once).unwrap();
    assert!(collected > 0);
    assert_eq!(store.verify().unwrap().problems, [""; 0]);
}
