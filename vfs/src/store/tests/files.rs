//! Store files: good, busy, damaged, and other programs'.

use std::fs;

use rusqlite::Connection;
use tempfile::{TempDir, tempdir};

use super::*;

fn small_store() -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("store");
    Call::on(&Store::open(&path).unwrap()).write("/f", "text").commit();
    (folder, path)
}

fn files(folder: &TempDir) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn sql(path: &Path, statements: &str) {
    Connection::open(path).unwrap().execute_batch(statements).unwrap();
}

#[test]
fn a_closed_store_is_one_file_that_can_be_copied() {
    let (folder, path) = small_store();
    assert_eq!(files(&folder).len(), 1);
    let copy = folder.path().join("copy");
    fs::copy(&path, &copy).unwrap();
    assert_eq!(Call::on(&Store::open_existing(&copy).unwrap()).read("/f").unwrap(), "text");
}

#[test]
fn a_file_that_cannot_be_used_is_named_and_left_alone() {
    type Damage = fn(&Path);
    let cases: [(Damage, &str); 5] = [
        (|path| fs::write(path, "some notes\n".repeat(99)).unwrap(), "not a wentle store"),
        (|path| sql(path, "PRAGMA application_id = 0"), "not a wentle store"),
        (|path| sql(path, "PRAGMA application_id = 7"), "not a wentle store"),
        (|path| sql(path, "PRAGMA user_version = 99"), "the store has format 99"),
        (|path| fs::write(path, &fs::read(path).unwrap()[..20_000]).unwrap(), "the store is corrupt"),
    ];
    for (damage, message) in cases {
        let (folder, path) = small_store();
        damage(&path);
        let before = files(&folder);
        let error = Store::open(&path).unwrap_err().to_string();
        assert!(error.starts_with(&format!("{}: {message}", path.display())), "{error}");
        assert!(files(&folder) == before);
    }
}

#[test]
fn only_open_creates() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("store");
    assert!(matches!(Store::open_existing(&path), Err(StoreError::Missing { .. })));
    assert!(Store::open(path.join("below")).unwrap_err().to_string().ends_with("no such directory"));
    assert!(Store::open(folder.path()).unwrap_err().to_string().ends_with("is a directory, not a store"));
    assert!(files(&folder).is_empty());
    fs::write(&path, "").unwrap();
    assert!(matches!(Store::open_existing(&path), Err(StoreError::Foreign { .. })));
    assert!(Call::on(&Store::open(&path).unwrap()).entry("/home/agent").is_some());
}

#[test]
fn a_writer_that_holds_the_lock_stops_only_writers() {
    let (_folder, path) = small_store();
    let open = || Store::options().lock_timeout(Duration::from_millis(10)).open(&path);
    let other = Connection::open(&path).unwrap();
    other.execute_batch("BEGIN IMMEDIATE; DELETE FROM entries").unwrap();
    let mut call = Call::on(&open().unwrap());
    assert_eq!(call.read("/f").unwrap(), "text");
    call.write("/g", "");
    assert!(matches!(call.snapshot.commit(&call.changes, &call.reads), Err(StoreError::Locked { .. })));
    other.execute_batch("ROLLBACK").unwrap();
    call.commit();

    drop(call);
    other.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").unwrap();
    assert!(matches!(open(), Err(StoreError::Locked { .. })));
}

#[test]
fn damage_inside_is_an_error_and_not_wrong_bytes() {
    let read = |path: &Path| {
        let entry = Store::open(path)?.snapshot()?.lookup(NodeId::ROOT, b"f")?.unwrap();
        entry.content().unwrap().to_vec()
    };
    let damages = [
        "DELETE FROM chunks",
        "UPDATE chunks SET data = x'00'",
        "UPDATE entries SET entry = x'00'",
        "DROP TABLE entries",
    ];
    for damage in damages {
        let (_folder, path) = small_store();
        sql(&path, damage);
        assert!(matches!(read(&path), Err(StoreError::Corrupt { .. })), "{damage}");
    }
    let (_folder, path) = small_store();
    sql(&path, "DELETE FROM chunks; UPDATE branches SET sweeps = 1");
    assert_eq!(read(&path), Err(StoreError::Expired));
}
