//! Variables and expansions as the host sees them: the seed of `RANDOM`, and their share of the budget.

use std::time::Duration;

use wentle::{Shell, StopKind};

use crate::support::{after, text};

fn small_shell() -> Shell {
    after("").max_memory(16 << 20).timeout(Duration::from_secs(600)).build().unwrap()
}

/// Makes `x` a mebibyte long.
const LARGE: &str = "x=a; for _ in {1..20}; do x+=$x; done";

#[test]
fn a_seed_gives_bashs_sequence_across_calls() {
    let mut shell = after("").random_seed(42).build().unwrap();
    assert_eq!(text(&mut shell, "echo $RANDOM"), "17772\n");
    assert_eq!(text(&mut shell, "echo $RANDOM"), "26794\n");
}

#[test]
fn growing_values_stop_at_the_memory_limit() {
    let calls = [
        "while :; do a+=(\"$x.\"); done",
        "declare -A h; while :; do h[$((i++))$x]=; done",
        "while :; do declare v$((i++))=$x; done",
        "f() { local y=$x.; f; }; f",
        "a=(1); while :; do a+=(\"${a[@]}\"); done",
        "a=({1..20000}); f() (a[0]=x; f); f",
        "y=${x//a/$x}",
        "a=({1..100}); y=${a[*]/#/$x}",
        "for i in {1..100}; do a[i]=$x; done; declare -p a",
        "p='${p@P}'; : ${p@P}",
        "declare -n r='a[r]'; : $r",
    ];
    for call in calls {
        let outcome = small_shell().run(format!("{LARGE}; {call}")).unwrap();
        let stop = outcome.stopped().unwrap_or_else(|| panic!("{call} ended: {}", outcome.text()));
        assert_eq!(stop.kind(), StopKind::Limit, "{call}");
        assert!(stop.message().contains("memory"), "{call}: {stop}");
    }
}

#[test]
fn what_is_shared_or_freed_is_not_charged_again() {
    let call = "for i in {1..100}; do a[i]=$x; y=$x.; done; f() (y=$1; (($1)) && f $(($1 - 1)) || echo ${#x}); f 30";
    assert_eq!(text(&mut small_shell(), &format!("{LARGE}; {call}")), "1048576\n");
}

#[test]
fn variables_of_earlier_calls_count() {
    let mut shell = small_shell();
    text(&mut shell, LARGE);
    let stopped = (0..20).position(|round| shell.run(format!("v{round}=$x.")).unwrap().stopped().is_some());
    assert!(stopped.is_some_and(|round| round > 8), "{stopped:?}");
}

#[test]
fn deep_arithmetic_needs_no_deep_stack() {
    let expression = format!("{}1{}", "-(".repeat(5000), ")".repeat(5000));
    let mut shell = after("").build().unwrap();
    assert_eq!(text(&mut shell, &format!("x='{expression}'; echo $((x))")), "1\n");
}
