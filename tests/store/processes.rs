//! Many processes on one store, some of which die.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Instant;

use crate::support::Ran;
use crate::{Db, numbers};

on_each_backend!(
    no_update_is_lost,
    appends_never_conflict,
    kills_leave_only_whole_calls,
    collections_and_backups_go_on_beside_writers_that_reuse_chunks,
);

/// Runs `work` for each of `0..4 * times`, four at a time.
fn four_writers(times: usize, work: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        for writer in 0..4 {
            let work = &work;
            scope.spawn(move || (writer * times..(writer + 1) * times).for_each(work));
        }
    });
}

/// The calls print nothing: output that has been delivered rules out a rerun.
fn no_update_is_lost(db: Db) {
    db.call(": > f");
    four_writers(100, |line| drop(db.call(&format!("old=$(cat f); echo \"$old${{old:+\n}}{line}\" > f"))));
    assert_eq!(numbers(&db.call("cat f")), Vec::from_iter(0..400));
}

fn appends_never_conflict(db: Db) {
    db.call(": > f");
    four_writers(100, |line| drop(db.ok(&["--no-reruns", "-c", &format!("echo {line} >> f")])));
    assert_eq!(numbers(&db.call("cat f")), Vec::from_iter(0..400));
}

fn kills_leave_only_whole_calls(db: Db) {
    let call = |n: usize| format!("echo {n} >> first; printf '%90000d' {n} > big; echo {n} > n{n}; echo {n} >> last");
    let started = Instant::now();
    db.call(&call(0));
    let mut span = started.elapsed();
    let (mut acknowledged, mut kills) = (vec![0], 0);
    for n in 1.. {
        let mut child = db.command(&["-c", &call(n)]).spawn().unwrap();
        thread::sleep(span.mul_f64(0.3 + (n as f64 * 0.618_034).fract()));
        child.kill().unwrap();
        // The span follows the time that a call takes, so that kills land around its commit on any machine.
        match child.wait().unwrap().code() {
            None => (kills, span) = (kills + 1, span.mul_f64(1.02)),
            Some(status) => {
                assert_eq!(status, 0);
                acknowledged.push(n);
                span = span.mul_f64(0.9);
            }
        }
        if kills >= 200 && acknowledged.len() > 10 {
            break;
        }
    }
    let present = numbers(&db.call("cat first"));
    assert_eq!(numbers(&db.call("cat last")), present);
    assert_eq!(numbers(&db.call("cat n*")), present);
    assert_eq!(db.call("cat big").trim().parse().ok(), present.last().copied());
    assert!(BTreeSet::from_iter(acknowledged).is_subset(&BTreeSet::from_iter(present)));
    db.ok(&["verify"]);
}

#[test]
fn a_full_disk_gives_a_clear_error_and_leaves_the_store_intact() {
    let db = Db::new();
    db.call("echo kept > f");
    let limited = "trap '' XFSZ; ulimit -f 1024; exec \"$0\" --db s.db -c 'echo lost > f; seq 400000 > big'";
    let mut command = Command::new("sh");
    command.current_dir(&db.folder).args(["-c", limited, env!("CARGO_BIN_EXE_wentle")]).stdin(Stdio::null());
    let ran = Ran::from(command.output().unwrap());
    assert!(ran.status == 125 && ran.stderr.contains("the disk is full"), "{ran:?}");
    assert_eq!(db.call("cat f; ls; echo again > f"), "kept\nf\n");
    db.ok(&["verify"]);
}

fn collections_and_backups_go_on_beside_writers_that_reuse_chunks(db: Db) {
    db.call(": > log");
    thread::scope(|scope| {
        let writers = scope.spawn(|| {
            four_writers(15, |n| drop(db.call(&format!("printf '%70000d' {} > f{}; echo {n} >> log", n % 5, n / 15))));
        });
        for round in 0.. {
            let is_done = writers.is_finished();
            db.ok(&["gc", "--keep-last", "8", "--margin", "0"]);
            let copy = format!("copy{round}");
            db.ok(&["backup", &copy]);
            assert_eq!(crate::support::wentle(&db.folder, &["verify", "--db", &copy]).status, 0);
            if is_done {
                break;
            }
        }
    });
    assert_eq!(numbers(&db.call("cat log")), Vec::from_iter(0..60));
}
