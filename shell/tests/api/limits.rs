//! The limits of a call.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use wentle::{CallOptions, Cancel, ManualClock, StopKind, Syntax, Verdict};

use crate::support::{Spy, after, text};

#[test]
fn the_core_syntax_allows_2000_commands() {
    let mut shell = after("").syntax(Syntax::Core).build().unwrap();
    assert_eq!(shell.run(":;".repeat(2000)).unwrap().status(), 0);
    let outcome = shell.run(":;".repeat(2001)).unwrap();
    assert_eq!(outcome.status(), 125);
    assert!(outcome.notices()[0].contains("2000 commands"), "{outcome:?}");
}

#[test]
fn time_runs_out_although_the_date_is_frozen() {
    let clock = Arc::new(ManualClock::new(SystemTime::UNIX_EPOCH));
    let mut shell = after("").clock(clock.clone()).now(SystemTime::UNIX_EPOCH).build().unwrap();
    let slow_reader = CallOptions::new().on_output(move |_, _| {
        clock.advance(Duration::from_secs(1));
        Ok(())
    });
    let outcome = shell.run_with("cat /dev/zero", slow_reader).unwrap();
    assert_eq!((outcome.status(), outcome.stopped().unwrap().kind()), (124, StopKind::Time));
}

#[test]
fn the_time_limit_names_a_job_that_was_left_running() {
    let notice = |call: &str| {
        let clock = Arc::new(ManualClock::new(SystemTime::UNIX_EPOCH));
        let outcome = after("").clock(clock).build().unwrap().run(call).unwrap();
        assert_eq!(outcome.status(), 124);
        outcome.text()
    };
    assert!(notice("sleep 100 & echo started").contains("a background job was still running"));
    assert!(!notice("sleep 100").contains("background job"));
}

#[test]
fn time_in_a_hook_is_free() {
    let clock = Arc::new(ManualClock::new(SystemTime::UNIX_EPOCH));
    let waiting = Arc::clone(&clock);
    let person = Spy::new(move |_| {
        waiting.advance(Duration::from_secs(300));
        Verdict::Allow
    });
    assert_eq!(text(&mut after("").clock(clock).hook(person).build().unwrap(), "echo a; echo b"), "a\nb\n");
}

#[test]
fn a_cancel_is_not_a_timeout() {
    let cancel = Cancel::new();
    let options = CallOptions::new().cancel(cancel.clone()).on_output(move |_, _| {
        cancel.cancel();
        Ok(())
    });
    let outcome = after("").build().unwrap().run_with("cat /dev/zero | cat", options).unwrap();
    assert_eq!((outcome.status(), outcome.stopped().unwrap().kind()), (130, StopKind::Cancelled));
}

#[test]
fn a_poll_cancels_its_own_call_whether_that_works_or_sleeps() {
    let parent = Cancel::new();
    for call in ["while :; do :; done", "sleep 5"] {
        let options = CallOptions::new().cancel(parent.polling(|| true));
        assert_eq!(after("").build().unwrap().run_with(call, options).unwrap().status(), 130, "{call}");
    }
    assert!(!parent.is_cancelled());
}

#[test]
fn output_keeps_its_head_on_success_and_its_tail_on_failure() {
    let mut shell = after("").build().unwrap();
    let long = format!("echo start{}end", "é".repeat(20_000));
    let success = shell.run(&long).unwrap();
    assert_eq!(success.stdout(), format!("start{}", "é".repeat(15_995)).as_bytes());
    let failure = shell.run(long + "; false").unwrap();
    assert_eq!(failure.stdout(), format!("{}end\n", "é".repeat(15_996)).as_bytes());
    assert!(failure.notices()[0].contains("8013 of 40009 bytes are missing"), "{:?}", failure.notices());
}

#[test]
fn capped_output_takes_no_memory_however_long() {
    let mut shell = after("").max_memory(1 << 20).build().unwrap();
    let outcome = shell.run("head -c 20M /dev/zero").unwrap();
    assert_eq!((outcome.status(), outcome.stdout().len()), (0, 16_000));
}

#[test]
fn a_long_loop_under_a_hook_fits_in_little_memory() {
    let spy = Spy::allowing();
    let builder = after("printf %2000s > f").hook(spy.clone()).max_memory(2 << 20).timeout(Duration::from_secs(600));
    let outcome = builder.build().unwrap().run("for ((i = 0; i < 3000; i++)); do cat f; done").unwrap();
    assert_eq!((outcome.status(), outcome.reads().len()), (0, 1));
    let recorded: usize = spy.records.lock().unwrap().iter().map(|record| record.output().len()).sum();
    assert_eq!(recorded, 6_000_000);
}

#[test]
fn words_count_as_memory_while_they_are_expanded() {
    let mut shell = after("").max_memory(1 << 20).build().unwrap();
    assert_eq!(text(&mut shell, "printf -v x %100000s; [[ $x$x ]]; echo $?"), "0\n");
    let outcome = shell.run(format!("[[ {} ]]", "$x".repeat(20))).unwrap();
    assert_eq!(outcome.stopped().map(|stop| stop.kind()), Some(StopKind::Limit));
}

#[test]
fn output_without_a_cap_counts_as_memory() {
    let mut shell = after("").max_memory(1 << 20).max_output(0).build().unwrap();
    assert_eq!(shell.run("cat /dev/zero").unwrap().stopped().unwrap().kind(), StopKind::Limit);
}
