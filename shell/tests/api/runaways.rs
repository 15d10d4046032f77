//! Work that would never end is stopped with the name of its limit, and large honest work is not.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, SystemTime};

use wentle::{CallOptions, Cancel, Clock, ManualClock, Outcome, StopKind};

use crate::support::after;

/// Runs `call` with modest limits, on a thread whose own stack could not hold any recursion.
fn run_on_a_small_stack(call: &str) -> Outcome {
    let builder = after("").max_commands(50_000).max_memory(64 << 20).timeout(Duration::from_secs(600));
    let mut shell = builder.build().unwrap();
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, || shell.run(call).unwrap());
        thread.unwrap().join().unwrap()
    })
}

#[track_caller]
fn assert_stops(limit: &str, calls: &[&str]) {
    for call in calls {
        let outcome = run_on_a_small_stack(call);
        let stop = outcome.stopped().unwrap_or_else(|| panic!("{call} ended: {}", outcome.text()));
        assert_eq!(stop.kind(), StopKind::Limit, "{call}");
        assert!(stop.message().contains(limit), "{call}: {stop}");
        assert!(outcome.changes().is_empty(), "{call}");
    }
}

#[test]
fn an_endless_loop_runs_out_of_commands() {
    assert_stops(
        "50000 commands",
        &["echo >f; while :; do :; done", "until ((0)); do ((x++)); done", "for ((;;)); do x=1; done &"],
    );
}

#[test]
fn endless_recursion_runs_out_of_levels() {
    assert_stops(
        "levels of nesting",
        &[
            "f() { f; }; f",
            "f() { x=$(f); }; f",
            "f() (f); f",
            "x='eval \"$x\"'; eval \"$x\"",
            "echo '. ./f' >f; . ./f",
            "echo 'bash f; :' >f; bash f",
            "trap 'kill -USR1 $$' USR1; kill -USR1 $$",
            "command_not_found_handle() { nosuch; }; nosuch",
        ],
    );
}

#[test]
fn a_fork_bomb_runs_out_of_jobs() {
    assert_stops("jobs at once", &["f() { f | f; }; f"]);
    assert_stops("limit", &[":() { : | : & }; :", "f() { f & }; f", "f() { cat <(f); }; f"]);
}

#[test]
fn what_grows_without_end_runs_out_of_memory() {
    assert_stops(
        "memory",
        &[
            "x=a; while :; do x=$x$x; done",
            "echo {1..1000000000}",
            "x=$(cat /dev/zero)",
            ". /dev/zero",
            "f() { f \"$1$1\"; }; f a",
            "x=a; for i in {1..20}; do x=$x$x; done; while :; do exec {n}<<<$x; done",
            "x=a; for i in {1..17}; do x=$x$x; done; while :; do eval \"f$((i++))() { :; } #$x\"; done",
        ],
    );
}

#[test]
fn deep_nesting_is_refused_before_it_runs() {
    let nested = format!("{}echo{}", "$(".repeat(10_000), ")".repeat(10_000));
    assert_stops("nest", &[&nested, &format!("eval '{nested}'")]);
}

#[test]
fn jobs_that_wait_for_each_other_are_stopped() {
    assert_stops("never end", &["exec 3> >(cat); wait $!"]);
}

#[test]
fn large_honest_work_completes() {
    for (call, expected) in [
        ("f() { if (($1)); then f $(($1 - 1)); else echo end; fi; }; f 500", "end\n"),
        ("f() { if (($1)); then echo $(($(f $(($1 - 1))) + 1)); else echo 0; fi; }; f 500", "500\n"),
        ("for i in {1..20000}; do ((n += i)); done; echo $n", "200010000\n"),
        ("for i in {1..6000}; do : & done; wait; echo end", "end\n"),
    ] {
        assert_eq!(run_on_a_small_stack(call).text(), expected, "{call}");
    }
}

#[test]
fn a_glob_of_100000_files_completes() {
    let mut shell = after("").timeout(Duration::from_secs(600)).build().unwrap();
    assert_eq!(shell.run("touch {100000..199999}").unwrap().text(), "");
    assert_eq!(shell.run("set -- *; echo $# $1 ${!#}").unwrap().text(), "100000 100000 199999\n");
}

/// A clock that cancels the call once it has been read or slept on often enough, and moves only by sleeping.
struct Impatient {
    clock: ManualClock,
    cancel: Cancel,
    readings: std::sync::atomic::AtomicU32,
}

impl Clock for Impatient {
    fn now(&self) -> SystemTime {
        self.clock.now()
    }

    fn elapsed(&self) -> Duration {
        if self.readings.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 20 {
            self.cancel.cancel();
        }
        self.clock.elapsed()
    }

    fn sleep(&self, duration: Duration) {
        assert!(duration <= Duration::from_millis(50), "a cancel would wait for {duration:?}");
        self.clock.sleep(duration);
    }
}

#[test]
fn a_cancel_ends_busy_loops_and_sleeps_without_running_traps() {
    for call in ["while :; do :; done", "for ((;;)); do f() { :; }; done", "sleep 5", "sleep 5 & wait", "x=$(sleep 5)"]
    {
        let cancel = Cancel::new();
        let clock = ManualClock::new(SystemTime::UNIX_EPOCH);
        let clock = Arc::new(Impatient { clock, cancel: cancel.clone(), readings: 0.into() });
        let mut shell = after("").clock(clock.clone()).build().unwrap();
        let outcome =
            shell.run_with(format!("trap 'echo no' EXIT; {call}"), CallOptions::new().cancel(cancel)).unwrap();
        assert_eq!(outcome.stopped().map(|stop| stop.kind()), Some(StopKind::Cancelled), "{call}");
        assert_eq!(outcome.stdout(), b"", "{call}");
        assert!(clock.clock.elapsed() < Duration::from_secs(1), "{call}");
    }
}
