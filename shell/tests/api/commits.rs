//! The end of a call: the commit hook, conflicts and reruns.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use wentle::{Clock, Hook, ManualClock, Proposal, Request, Retention, Shell, StopKind, Store, Verdict};

use crate::support::{Spy, after, text};

struct Review<F>(F);

impl<F: Fn(&Proposal) -> Verdict + Send + Sync> Hook for Review<F> {
    fn before_commit(&self, proposal: &Proposal) -> Verdict {
        self.0(proposal)
    }
}

/// A call by someone else, made while a hook waits for it.
fn meanwhile(store: &Store, call: &str) {
    assert_eq!(text(&mut Shell::builder(store.clone()).build().unwrap(), call), "");
}

#[test]
fn a_hook_sees_the_whole_diff_and_can_veto_it() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let diffs = Arc::clone(&seen);
    let review = Review(move |proposal: &Proposal| {
        diffs.lock().unwrap().push(String::from_utf8(proposal.diff().unified().unwrap()).unwrap());
        if proposal.changes().len() > 1 { Verdict::deny("one file at a time") } else { Verdict::Allow }
    });
    let mut shell = after("echo old > /tmp/f").hook(review).build().unwrap();
    let vetoed = shell.run("x=1; echo new > /tmp/f; : > /tmp/g").unwrap();
    assert_eq!((vetoed.status(), vetoed.commit()), (125, None));
    assert!(vetoed.text().contains("one file at a time"));
    assert_eq!(text(&mut shell, "cat /tmp/*; echo $x"), "old\n\n");
    assert_eq!(shell.run("echo new > /tmp/f").unwrap().commit(), Some(3));
    let seen = seen.lock().unwrap();
    assert_eq!(seen[1..], ["diff --git a/tmp/f b/tmp/f\n--- a/tmp/f\n+++ b/tmp/f\n@@ -1 +1 @@\n-old\n+new\n"]);
}

#[test]
fn the_clock_stands_still_while_the_hook_waits() {
    let clock = Arc::new(ManualClock::new(SystemTime::UNIX_EPOCH));
    let waiting = Arc::clone(&clock);
    let review = Review(move |_: &Proposal| {
        waiting.sleep(Duration::from_secs(3600));
        Verdict::Allow
    });
    assert_eq!(after(":").clock(clock).hook(review).build().unwrap().run(": > f").unwrap().commit(), Some(2));
}

/// From its fourth attempt on the call has the branch's lock. If it kept that for its full minute, this would show.
#[test]
fn a_call_that_waits_in_a_hook_blocks_nobody() {
    let store = Store::memory().unwrap();
    let interfere = |store: Store| {
        move |attempt| {
            if attempt <= 4 {
                let (done, finished) = std::sync::mpsc::channel();
                let store = store.clone();
                std::thread::spawn(move || {
                    meanwhile(&store, "echo other >> f");
                    done.send(())
                });
                finished.recv_timeout(Duration::from_secs(30)).expect("the other writer is blocked");
            }
            Verdict::Allow
        }
    };
    let (at_commit, at_command) = (interfere(store.clone()), interfere(store.clone()));
    let builder = Shell::builder(store).timeout(Duration::from_secs(60));
    let shells = [
        builder.clone().hook(Review(move |proposal: &Proposal| at_commit(proposal.attempt()))),
        builder.hook(Spy::new(move |request: &Request| at_command(request.attempt()))),
    ];
    for (shell, expected) in shells.into_iter().zip(["4 f\n", "8 f\n"]) {
        let mut shell = shell.build().unwrap();
        assert_eq!(text(&mut shell, "wc -l f > count"), "");
        assert_eq!(text(&mut Shell::builder(shell.store().clone()).build().unwrap(), "cat count"), expected);
    }
}

#[test]
fn a_call_that_loses_its_snapshot_or_a_race_reruns_unless_told_not_to() {
    for (reruns, collects) in [(true, false), (true, true), (false, false), (false, true)] {
        let store = Store::memory().unwrap();
        let other = store.clone();
        let review = Review(move |proposal: &Proposal| {
            if proposal.attempt() == 1 {
                meanwhile(&other, "echo other > f");
            }
            if collects {
                other.gc(Retention::none().margin(Duration::ZERO)).unwrap();
            }
            Verdict::Allow
        });
        let outcome = Shell::builder(store).reruns(reruns).hook(review).build().unwrap().run("echo me > f").unwrap();
        assert_eq!(outcome.stopped().map(|stop| stop.kind()), (!reruns).then_some(StopKind::Conflict));
    }
}

#[test]
fn a_shell_reads_an_earlier_commit() {
    let mut writer = after("echo old > f").build().unwrap();
    writer.run("echo new > f").unwrap();
    let mut shell = Shell::builder(writer.store().at(2).unwrap()).build().unwrap();
    assert_eq!(shell.run("echo newer > f").unwrap().status(), 1);
    assert_eq!(text(&mut shell, "cat f"), "old\n");
}
