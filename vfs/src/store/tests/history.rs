//! The log, undo, branches and garbage collection, case by case.

use bstr::BString;

use super::*;
use crate::store::history::Sweep;

on_each_backend!(
    the_log_of_a_path_follows_it_and_its_parents_through_renames_and_forks,
    undo_refuses_by_name_what_would_lose_a_later_change,
    a_fork_outlives_its_parent_and_a_deleted_branch_takes_no_commits,
    a_chunk_that_is_reused_during_a_collection_stays,
    a_list_whose_members_were_collected_is_not_reused,
);

pub(super) fn nothing() -> Retention {
    Retention::none().margin(Duration::ZERO)
}

/// Several chunks of lines that no other seed gives.
pub(super) fn large(seed: &str) -> String {
    (0..15_000).map(|line| format!("{seed} {line:08}\n")).collect()
}

pub(super) fn assert_sound(store: &Store) {
    assert_eq!(store.verify().unwrap().problems, [""; 0]);
}

fn lines(log: Result<Log, StoreError>) -> Vec<String> {
    let describe = |commit: Commit| {
        let changes = commit.changes().iter().map(|change| {
            let from = change.renamed_from().map(|from| format!("{} to ", BString::from(from))).unwrap_or_default();
            format!("{} {from}{}", change.kind().name(), BString::from(change.path()))
        });
        format!("{}: {}", commit.number(), changes.collect::<Vec<_>>().join(", "))
    };
    log.unwrap().map(Result::unwrap).map(describe).collect()
}

fn overlap(commit: u64, path: &str) -> Option<StoreError> {
    Some(StoreError::Overlap { commit, path: path.into() })
}

fn the_log_of_a_path_follows_it_and_its_parents_through_renames_and_forks(place: &Place) {
    let store = place.store();
    Call::on(&store).mkdir("/a").commit();
    Call::on(&store).write("/a/f", "1").write("/a/other", "1").commit();
    Call::on(&store).rename("/a/f", "/a/g").commit();
    let fork = store.fork("fork").unwrap();
    Call::on(&store).write("/a/g", "on main").commit();
    Call::on(&fork).rename("/a", "/b").commit();
    Call::on(&fork).append("/b/other", "2").commit();
    Call::on(&fork).append("/b/g", "2").commit();
    let expected = ["8: modified /b/g", "6: renamed /a to /b", "4: renamed /a/f to /a/g", "3: created /a/f"];
    assert_eq!(lines(fork.log_of("/b/g")), expected);
    assert_eq!(lines(fork.log()).len(), 7);
    assert_eq!(fork.commit(5).err(), Some(StoreError::NoCommit(5)));
}

fn undo_refuses_by_name_what_would_lose_a_later_change(place: &Place) {
    let store = place.store();
    assert_eq!(store.undo_last("me").err(), Some(StoreError::NothingToUndo));
    let made = Call::on(&store).mkdir("/d").commit();
    let first = Call::on(&store).write("/d/f", "1").commit();
    let second = Call::on(&store).append("/d/f", "2").commit();
    assert_eq!(store.undo(made, "me").err(), overlap(made, "/d/f"));
    assert_eq!(store.undo(first, "me").err(), overlap(first, "/d/f"));
    for commit in [second, first, made] {
        assert_eq!(store.undo(commit, "me").unwrap().actor(), "me");
    }
    assert!(store.at(1).unwrap().diff(&store).unwrap().is_empty());

    Call::on(&store).mkdir("/d").commit();
    Call::on(&store).write("/d/f", "1").mkdir("/d/inner").commit();
    let removed = Call::on(&store).remove("/d/f").commit();
    let moved = Call::on(&store).rename("/d/inner", "/outer").commit();
    Call::on(&store).rename("/d", "/outer/d").commit();
    assert_eq!(store.undo(moved, "me").err(), overlap(moved, "/d/inner"));
    Call::on(&store).remove("/outer/d").commit();
    assert_eq!(store.undo(removed, "me").err(), overlap(removed, "/d/f"));
    assert_sound(&store);
}

fn a_fork_outlives_its_parent_and_a_deleted_branch_takes_no_commits(place: &Place) {
    let store = place.store();
    let early = Call::on(&store).write("/f", "early").commit();
    Call::on(&store).write("/f", "late").commit();
    let parent = store.fork("parent").unwrap();
    let child = parent.at(early).unwrap().fork("child").unwrap();
    let mut running = Call::on(&parent);
    running.write("/g", "lost");
    store.delete_branch("parent").unwrap();
    let gone = StoreError::NoBranch("parent".into());
    assert_eq!(running.snapshot.commit(&running.changes, &running.reads), Err(gone));
    store.gc(nothing()).unwrap();
    assert_eq!(Call::on(&child).read("/f").unwrap(), "early");
    store.delete_branch("child").unwrap();
    assert_eq!(store.gc(nothing()).unwrap().chunks, 1);
    store.fork("new").unwrap();
    assert!(parent.head().is_err());
    assert_sound(&store);
}

#[test]
fn gc_shrinks_the_file_and_spares_recent_commits() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path().join("s.db")).unwrap();
    let write_now = |text: &str| {
        let mut call = Call::on(&store);
        call.changes.time = std::time::SystemTime::now().into();
        call.write("/f", text).commit()
    };
    for seed in 0..10 {
        write_now(&large(&seed.to_string()));
    }
    let mut running = Call::on(&store);
    write_now("small");
    assert_eq!(store.gc(Retention::none()).unwrap().chunks, 0);
    assert_eq!(running.read("/f").unwrap(), large("9"));

    let collected = store.gc(nothing()).unwrap();
    let on_disk = folder.path().read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>();
    assert!(collected.size_before > 1_600_000 && on_disk < 300_000, "{collected:?}, {on_disk}");
    assert_eq!(running.snapshot.root(), Err(StoreError::Expired));
}

fn a_chunk_that_is_reused_during_a_collection_stays(place: &Place) {
    let store = place.store();
    let mut staged = [Content::from_bytes(large("a").as_bytes())];
    store.snapshot().unwrap().stage(&mut staged).unwrap();
    let sweep = Sweep::plan(&store).unwrap();
    Call::on(&store).write("/f", &large("a")).commit();
    assert_eq!(sweep.carry_out(), Ok(0));
    assert_sound(&store);
}

fn a_list_whose_members_were_collected_is_not_reused(place: &Place) {
    let store = place.store();
    let stage = |text: &str| store.snapshot().unwrap().stage(&mut [Content::from_bytes(text.as_bytes())]).unwrap();
    let longer = large("a") + "more\n";
    stage(&large("a"));
    let sweep = Sweep::plan(&store).unwrap();
    stage(&longer);
    assert!(sweep.carry_out().unwrap() > 0);
    Call::on(&store).write("/f", &longer).commit();
    assert_eq!(Call::on(&store).read("/f").unwrap(), longer);
    assert_sound(&store);
}

#[test]
fn verify_finds_each_kind_of_damage() {
    const F: &str = "name = CAST('f' AS BLOB)";
    const D: &str = "name = CAST('d' AS BLOB)";
    const LIST: &str = "id = (SELECT max(id) FROM chunks WHERE length(data) % 57 = 0 AND length(data) < 999)";
    let damages = [
        ("UPDATE chunks SET data = zeroblob(length(data)) WHERE id = 1".into(), "chunk 1 of \"f\" does not match"),
        ("UPDATE chunks SET hash = zeroblob(32) WHERE id = 1".into(), "chunk 1 of \"f\" does not match"),
        (format!("UPDATE chunks SET data = substr(data, 58) WHERE {LIST}"), "of \"f\" does not match"),
        ("DELETE FROM chunks WHERE id = 3".into(), "chunk 3 of \"f\" is missing"),
        ("INSERT INTO chunks VALUES (99, zeroblob(32), 0, x'00')".into(), "chunk 99, which no file uses"),
        (format!("UPDATE history SET entry = x'00' WHERE {F}"), "is unreadable"),
        (format!("UPDATE history SET since = until WHERE {F}"), "ends before it starts"),
        (format!("UPDATE entries SET name = x'2f' WHERE {F}"), "impossible name"),
        (format!("DELETE FROM entries WHERE {F}"), "\"/f\" that commit 3 wrote is lost"),
        (format!("DELETE FROM entries WHERE {D}"), "miscounts its subdirectories"),
        (format!("INSERT INTO entries SELECT branch, 1, x'67', since, entry FROM entries WHERE {F}"), "id of another"),
        ("DELETE FROM entries WHERE parent = 0".into(), "root directory is missing"),
        ("UPDATE branches SET next_id = 5".into(), "not yet given out"),
        ("UPDATE branches SET head = 2".into(), "ends before it"),
        ("DELETE FROM commits WHERE number = 3".into(), "no commit 3"),
        ("DELETE FROM changes WHERE number = 2".into(), "commit 2 has no lines"),
        ("DROP TABLE history".into(), "no such table"),
        ("PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE name = 'signatures'".into(), "the database: "),
    ];
    let folder = tempfile::tempdir().unwrap();
    let sound = Store::memory().unwrap();
    Call::on(&sound).write("/f", "first").mkdir("/d").commit();
    Call::on(&sound).write("/f", &large("a")).commit();
    for (index, (sql, expected)) in damages.into_iter().enumerate() {
        let file = folder.path().join(index.to_string());
        sound.backup(&file).unwrap();
        assert_sound(&Store::open(&file).unwrap());
        rusqlite::Connection::open(&file).unwrap().execute_batch(&sql).unwrap();
        let problems = Store::open(&file).unwrap().verify().unwrap().problems;
        assert!(problems.iter().any(|problem| problem.contains(expected)), "{sql}: {problems:?}");
    }
}
