//! What conflicts, what commutes, and writers that really race.

use std::thread;

use super::*;

on_each_backend!(
    a_change_to_what_was_read_or_written_is_a_conflict,
    appends_and_new_names_in_one_directory_commute,
    new_directories_that_took_the_same_id_stay_apart,
    a_commit_tried_twice_is_applied_once,
    a_call_that_only_reads_never_conflicts,
    a_lease_ends_when_dropped_or_overdue,
    racing_writers_lose_nothing,
);

type Action = fn(&mut Call) -> &mut Call;

/// Starts both calls on the same tree, commits `first`, and then tries `second`.
fn race(place: &Place, first: Action, second: Action) -> (Outcome, Picture) {
    let store = place.store();
    Call::on(&store).write("/tmp/f", "0").commit();
    let mut late = Call::on(&store);
    second(&mut late);
    first(&mut Call::on(&store)).commit();
    (late.outcome(), picture(&store.snapshot().unwrap()))
}

fn reads<'a>(call: &'a mut Call, path: &str) -> &'a mut Call {
    call.read(path);
    call.write("/out", "")
}

fn lists(call: &mut Call, record: fn(&mut ReadSet, NodeId)) -> &mut Call {
    let tmp = call.entry("/tmp").unwrap().id;
    record(&mut call.reads, tmp);
    call.write("/out", "")
}

fn a_change_to_what_was_read_or_written_is_a_conflict(place: &Place) {
    let cases: [(Action, Action, &str); 9] = [
        (|call| call.write("/tmp/f", "1"), |call| call.write("/tmp/f", "2"), "/tmp/f"),
        (|call| call.append("/tmp/f", "1"), |call| call.write("/tmp/f", "2"), "/tmp/f"),
        (|call| call.remove("/tmp/f"), |call| call.append("/tmp/f", "2"), "/tmp/f"),
        (|call| call.append("/tmp/f", "1"), |call| reads(call, "/tmp/f"), "/tmp/f"),
        (|call| call.write("/tmp/new", ""), |call| reads(call, "/tmp/new"), "/tmp/new"),
        (|call| call.write("/tmp/new", ""), |call| lists(call, ReadSet::names), "/tmp/new"),
        (|call| call.append("/tmp/f", "1"), |call| lists(call, ReadSet::listing), "/tmp/f"),
        (|call| call.rename("/home", "/moved"), |call| call.write("/home/agent/a", ""), "/home"),
        (|call| call.write("/home/agent/a", ""), |call| call.remove("/home/agent"), "/home/agent/a"),
    ];
    for (first, second, path) in cases {
        let (outcome, after) = race(place, first, second);
        assert_eq!(outcome, Outcome::Conflict(path.into()));
        assert_eq!(after, race(place, first, |call| call).1);
    }
}

fn appends_and_new_names_in_one_directory_commute(place: &Place) {
    let (_, after) = race(place, |call| call.append("/tmp/f", "1"), |call| call.append("/tmp/f", "2"));
    assert_eq!(after["/tmp/f"].as_deref(), Some("012"));
    let (_, after) = race(place, |call| call.mkdir("/tmp/a"), |call| call.mkdir("/tmp/b"));
    assert!(after.contains_key("/tmp/a") && after.contains_key("/tmp/b"));
    let (_, after) = race(place, |call| call.mkdir("/tmp/a"), |call| call.rename("/tmp", "/moved"));
    assert!(after.contains_key("/moved/a"));
    let (_, after) = race(place, |call| call.write("/tmp/f", "1"), |call| lists(call, ReadSet::names));
    assert!(after.contains_key("/out"));
}

fn new_directories_that_took_the_same_id_stay_apart(place: &Place) {
    fn make<'a>(call: &'a mut Call, name: &str) -> &'a mut Call {
        let (dir, file) = (call.snapshot.new_id(), call.snapshot.new_id());
        let content = Body::File(Content::from_bytes(name.as_bytes()));
        call.changes.put(Key::new(dir, "f"), Entry::new(file, content, 0o644, Time(0)));
        call.changes.put(Key::new(NodeId::ROOT, name), Entry::new(dir, Body::Directory { subdirs: 0 }, 0o755, Time(0)));
        call.reads.listing(dir);
        call
    }
    let (_, after) = race(place, |call| make(call, "a"), |call| make(call, "b"));
    assert_eq!((after["/a/f"].as_deref(), after["/b/f"].as_deref()), (Some("a"), Some("b")));
}

fn a_commit_tried_twice_is_applied_once(place: &Place) {
    let store = place.store();
    Call::on(&store).write("/f", "").commit();
    let mut call = Call::on(&store);
    assert_eq!(call.append("/f", "x").commit(), call.commit());
    assert_eq!(Call::on(&store).read("/f").unwrap(), "x");
}

fn a_call_that_only_reads_never_conflicts(place: &Place) {
    let store = place.store();
    let mut reader = Call::on(&store);
    reader.read("/f");
    Call::on(&store).write("/f", "").commit();
    assert_eq!(reader.outcome(), Outcome::Committed(reader.snapshot.number()));
}

#[test]
fn a_token_has_two_random_halves() {
    let tokens = [(); 2].map(|()| changes::new_token());
    assert!(tokens[0][..8] != tokens[1][..8] && tokens[0][8..] != tokens[1][8..], "{tokens:?}");
}

fn a_lease_ends_when_dropped_or_overdue(place: &Place) {
    let store = place.store();
    drop(store.exclusive_snapshot(Duration::MAX).unwrap());
    assert!(store.snapshot().unwrap().head.lease.is_none());
    let mut overdue = Call::new(store.exclusive_snapshot(Duration::from_millis(5)).unwrap());
    Call::on(&store).write("/f", "1").commit();
    assert_eq!(overdue.write("/f", "2").outcome(), Outcome::Conflict("/f".into()));
}

fn racing_writers_lose_nothing(place: &Place) {
    let path = place.vacant();
    let lengthen = |mut call: Call| {
        let text = call.read("/count").unwrap_or_default();
        matches!(call.write("/count", &(text + "x")).outcome(), Outcome::Committed(_))
    };
    let writer = || {
        // They race to create the store, too.
        let store = Store::open(&path).unwrap();
        let mut call = Call::on(&store);
        if call.read("/log").is_none() {
            let _ = call.write("/log", "").outcome();
        }
        for _ in 0..25 {
            let exclusive = || Call::new(store.exclusive_snapshot(Duration::MAX).unwrap());
            assert!(lengthen(Call::on(&store)) || lengthen(exclusive()));
            Call::on(&store).append("/log", "x").commit();
        }
    };
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(writer);
        }
    });
    let mut call = Call::on(&Store::open_existing(&path).unwrap());
    assert_eq!((call.read("/count").unwrap().len(), call.read("/log").unwrap().len()), (100, 100));
}
