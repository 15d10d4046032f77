//! Copies from each backend to a file, to its own kind, and back.

use super::history::{assert_sound, large, nothing};
use super::*;

on_each_backend!(a_copy_has_every_branch_and_commit, a_copy_replaces_nothing_and_a_failed_one_leaves_nothing);

/// Each branch, and each commit that it can still show, with its tree.
pub(super) fn everything(store: &Store) -> Vec<(Branch, Vec<(String, Picture)>)> {
    let history = |branch: Branch| {
        let store = store.branch(&branch.name).unwrap();
        let describe = |commit: Commit| {
            let line =
                format!("{:?}", (commit.number(), commit.time(), commit.actor(), commit.call(), commit.changes()));
            (line, picture(&store.snapshot_at(commit.number()).unwrap()))
        };
        (branch, store.log().unwrap().map(Result::unwrap).map(describe).collect())
    };
    store.branches().unwrap().into_iter().map(history).collect()
}

fn a_copy_has_every_branch_and_commit(place: &Place) {
    let store = place.store();
    Call::on(&store).write("/collected", &large("gone")).commit();
    Call::on(&store).remove("/collected").mkdir("/d").commit();
    store.gc(nothing()).unwrap();
    // More chunks than one list holds.
    Call::on(&store).write("/d/tall", &"x".repeat(70 << 16)).write("/d/f", &large("a")).commit();
    let deleted = store.fork("deleted").unwrap();
    Call::on(&deleted).remove("/d/tall").commit();
    let fork = deleted.fork("f\u{f6}rk").unwrap();
    store.delete_branch("deleted").unwrap();
    let mut call = Call::on(&fork);
    call.changes = ChangeSet::new("a\0ctor", b"\xff'; --", Time(7));
    call.append("/d/f", "more\n").commit();
    Call::on(&store).remove("/d/tall").commit();
    let _lease = store.exclusive_snapshot(Duration::MAX).unwrap();

    let (expected, folder) = (everything(&store), Place::folder());
    let mut copy = store.clone();
    for to in [folder.vacant(), place.vacant(), place.vacant()] {
        let mut reports = Vec::new();
        copy.copy_to(&to, |progress| reports.push(progress)).unwrap();
        assert!(reports.is_sorted_by_key(|it| it.bytes) && reports.last().is_some_and(|it| it.bytes == it.total_bytes));
        copy = Store::open_existing(&to).unwrap();
        assert!(everything(&copy) == expected);
        assert_sound(&copy);
    }
    assert!(copy.snapshot().unwrap().head.lease.is_none());
    let next = Call::on(&copy.fork("new").unwrap()).write("/new", "text").commit();
    assert_eq!(next, store.head().unwrap() + 1);
    assert_sound(&copy);
}

fn a_copy_replaces_nothing_and_a_failed_one_leaves_nothing(place: &Place) {
    let folder = Place::folder();
    let (from, taken, vacant) = (folder.vacant(), place.vacant(), place.vacant());
    let source = Store::open(&from).unwrap();
    Call::on(&source).write("/f", "source").commit();
    Call::on(&Store::open(&taken).unwrap()).write("/f", "target").commit();
    assert!(matches!(source.copy_to(&taken, |_| {}), Err(StoreError::NotEmpty { .. })));
    assert_eq!(Call::on(&Store::open(&taken).unwrap()).read("/f").unwrap(), "target");

    for damage in ["UPDATE chunks SET data = x'00'", "DELETE FROM chunks"] {
        rusqlite::Connection::open(&from).unwrap().execute_batch(damage).unwrap();
        assert!(matches!(source.copy_to(&vacant, |_| {}), Err(StoreError::Corrupt { .. })));
        assert!(matches!(Store::open_existing(&vacant), Err(StoreError::Missing { .. })));
    }
    let is_partial = |file: std::fs::DirEntry| file.file_name().to_string_lossy().starts_with(".wentle-partial");
    assert!(source.copy_to(folder.vacant(), |_| {}).is_err());
    assert!(!Path::new(&from).with_file_name("").read_dir().unwrap().map(Result::unwrap).any(is_partial));
}
