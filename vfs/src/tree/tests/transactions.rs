//! What a call reports as changed, and when two calls conflict.

use super::*;

fn world() -> World {
    World::with(&["/tmp/d/a", "/tmp/d/b", "/tmp/empty/", "/tmp/log"])
}

/// Whether `first` still commits, though `second` began after it and has committed.
fn survives(first: fn(Sh<'_>), second: fn(Sh<'_>)) -> bool {
    let world = world();
    let call = world.begin();
    call.run(first);
    call.run(|sh| sh.write("result", "").unwrap());
    world.commit(second);
    let committed = call.commit();
    assert_eq!(world.run(|sh| sh.stat("result").is_ok()), committed);
    committed
}

#[test]
fn changes_are_the_difference_by_path() {
    world().run(|sh| {
        sh.write("/tmp/scratch", "").unwrap();
        sh.mv("/tmp/scratch", "/tmp/log").unwrap();
        sh.append("/tmp/d/a", "x").unwrap();
        sh.rm("/tmp/d/b").unwrap();
        sh.mv("/tmp/d", "/tmp/e").unwrap();
        sh.mkdir("/tmp/e/new").unwrap();
        sh.mkdir("/tmp/empty/brief").unwrap();
        sh.rmdir("/tmp/empty/brief").unwrap();
        let expected =
            ["removed /tmp/d/b", "renamed /tmp/e", "modified /tmp/e/a", "created /tmp/e/new", "modified /tmp/log"];
        assert_eq!(sh.changes(), expected);
        assert_eq!(sh.0.tree.changes()[1].renamed_from(), Some(&b"/tmp/d"[..]));
    });
}

#[test]
fn a_call_sees_its_snapshot_and_a_reader_never_conflicts() {
    let world = world();
    let call = world.begin();
    world.commit(|sh| sh.write("/tmp/log", "new").unwrap());
    assert_eq!(call.run(|sh| sh.cat("/tmp/log")).unwrap(), "/tmp/log");
    assert!(call.commit());
}

#[test]
fn blind_appends_commute() {
    let world = world();
    let call = world.begin();
    call.run(|sh| ["1", "2"].map(|text| sh.append("/tmp/log", text).unwrap()));
    world.commit(|sh| sh.append("/tmp/log", "3").unwrap());
    assert!(call.commit());
    assert_eq!(world.run(|sh| sh.cat("/tmp/log")).unwrap(), "/tmp/log312");
}

#[test]
fn changes_to_other_names_do_not_conflict() {
    assert!(survives(|sh| sh.write("/tmp/d/x", "").unwrap(), |sh| sh.write("/tmp/d/y", "").unwrap()));
    assert!(survives(|sh| drop(sh.cat("/tmp/d/a")), |sh| sh.rm("/tmp/d/b").unwrap()));
}

#[test]
fn a_change_to_what_was_read_conflicts() {
    let append = |sh: Sh<'_>| sh.append("/tmp/log", "x").unwrap();
    assert!(!survives(|sh| drop(sh.cat("/tmp/log")), append));
    assert!(!survives(|sh| assert!(sh.stat("/tmp/log").is_ok()), append));
    assert!(!survives(|sh| drop(sh.ls("/tmp/d")), |sh| sh.write("/tmp/d/c", "").unwrap()));
    assert!(!survives(|sh| drop(sh.cat("/tmp/d/c")), |sh| sh.write("/tmp/d/c", "").unwrap()));
    assert!(!survives(|sh| drop(sh.cat("/tmp/d/a")), |sh| sh.mv("/tmp/d", "/tmp/e").unwrap()));
}

#[test]
fn a_change_to_what_was_written_conflicts() {
    assert!(!survives(|sh| sh.write("/tmp/log", "").unwrap(), |sh| sh.append("/tmp/log", "x").unwrap()));
    assert!(!survives(|sh| sh.append("/tmp/log", "x").unwrap(), |sh| sh.rm("/tmp/log").unwrap()));
    assert!(!survives(|sh| sh.rmdir("/tmp/empty").unwrap(), |sh| sh.write("/tmp/empty/f", "").unwrap()));
    assert!(!survives(|sh| sh.write("/tmp/empty/f", "").unwrap(), |sh| sh.rmdir("/tmp/empty").unwrap()));
    assert!(!survives(|sh| sh.mv("/tmp/d", "/tmp/empty/d").unwrap(), |sh| sh.mv("/tmp/empty", "/tmp/d/e").unwrap()));
}

#[test]
fn reads_past_the_bound_still_count() {
    fn read_much(sh: Sh<'_>) {
        (0..5000).for_each(|n| assert!(sh.stat(&format!("/tmp/d/{n}")).is_err()));
    }
    assert!(!survives(read_much, |sh| sh.write("/tmp/d/0", "").unwrap()));
    assert!(!survives(read_much, |sh| sh.write("/tmp/d/4999", "").unwrap()));
}

#[test]
fn a_conflict_does_not_name_a_hidden_path() {
    let world = World::with(&["/kb/private/f", "/kb/open"]);
    let conflict = |change: fn(Sh<'_>)| {
        let call = world.mounted([Mount::at("/kb").rule(Rule::hidden().matching("private"))]).begin();
        call.run(|sh| sh.write("listing", &sh.ls("/kb").unwrap()).unwrap());
        world.commit(change);
        call.tree.commit(b"").unwrap()
    };
    assert_eq!(conflict(|sh| sh.chmod("/kb/open", 0o600).unwrap()), Outcome::Conflict("/kb/open".into()));
    assert_eq!(conflict(|sh| sh.chmod("/kb/private", 0o700).unwrap()), Outcome::Conflict("/kb".into()));
}
