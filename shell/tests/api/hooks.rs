//! What hooks are asked and told, and that the tree holds a command to their answer.

use wentle::{Access, StopKind, Verdict};

use crate::support::{Spy, after, text};

#[test]
fn a_command_is_asked_about_under_its_own_name_with_its_redirections() {
    let spy = Spy::allowing();
    let mut shell = after("echo 1 > a").hook(spy.clone()).build().unwrap();
    shell.run("F=a\n/bin/cat -n $F > /tmp/copy\n> b").unwrap();
    let lines: Vec<_> = spy.requests.lock().unwrap().iter().map(|request| request.line()).collect();
    assert_eq!(spy.asked(), ["cat [-n a]: Read ~/a, Write /tmp/copy", " []: Write ~/b"]);
    assert_eq!(lines, [2, 3]);
}

#[test]
fn a_denied_command_does_not_truncate_and_the_call_goes_on() {
    let spy = Spy::new(|request| match request.effects().iter().any(|effect| effect.access() == Access::Write) {
        true => Verdict::deny("no writes today"),
        false => Verdict::Allow,
    });
    let mut shell = after("echo kept > a").hook(spy.clone()).build().unwrap();
    let outcome = shell.run("echo lost 2>/dev/null > a; echo $?; cat a").unwrap();
    assert_eq!(outcome.stdout(), b"126\nkept\n");
    assert_eq!(outcome.notices(), ["`echo` was denied: no writes today"]);
    assert_eq!(spy.records.lock().unwrap()[0].denial(), Some("no writes today"));
}

#[test]
fn a_glob_passes_the_hooks() {
    let spy = Spy::new(|request| if request.is_late() { Verdict::deny("no listing") } else { Verdict::Allow });
    let mut shell = after("echo > a").hook(spy.clone()).build().unwrap();
    assert_eq!(shell.run("echo *").unwrap().stdout(), b"*\n");
    assert_eq!(spy.asked(), [" [] (late): List ~", "echo [*]: "]);
}

#[test]
fn a_record_tells_what_was_shown_from_what_was_not() {
    let spy = Spy::allowing();
    let mut shell = after("echo 1 > a; echo 2 > b").hook(spy.clone()).build().unwrap();
    for (call, expected) in [
        ("cat a", &["Shown ~/a"][..]),
        ("tail -n 1 < a", &["Shown ~/a"]),
        ("head a b", &["Shown ~/a", "Shown ~/b"]),
        ("head -n 0 a b", &["Scanned ~/a", "Scanned ~/b"]),
        ("tail -n +5 a b", &["Scanned ~/a", "Scanned ~/b"]),
        ("cat a > /dev/null", &["Scanned ~/a"]),
        ("cat a > /tmp/copy", &["Scanned ~/a"]),
        ("wc a", &["Scanned ~/a"]),
        ("wc -c a", &["Scanned ~/a"]),
        ("ls", &["Listed ~"]),
        ("ls -l a", &["Listed ~/a"]),
    ] {
        shell.run(call).unwrap();
        assert_eq!(spy.seen(), expected, "{call}");
    }
}

#[test]
fn a_record_has_the_version_that_was_read() {
    let mut shell = after("echo 1 > a").build().unwrap();
    let mut version = |call: &str| shell.run(call).unwrap().reads()[0].version().unwrap();
    let first = version("cat a");
    assert_eq!(version("cat a"), first);
    assert_ne!(version("echo 2 >> a; cat a"), first);
}

#[test]
fn a_record_has_the_first_2000_characters_of_output() {
    let spy = Spy::allowing();
    let mut shell = after("").hook(spy.clone()).build().unwrap();
    shell.run(format!("echo {}", "é".repeat(3000))).unwrap();
    assert_eq!(spy.records.lock().unwrap()[0].output(), "é".repeat(2000));
}

#[test]
fn a_stopped_command_has_a_record() {
    let spy = Spy::allowing();
    let mut shell = after("").hook(spy.clone()).max_memory(1 << 20).build().unwrap();
    shell.run("cat /dev/zero > big").unwrap();
    let records = spy.records.lock().unwrap();
    assert_eq!((records[0].status(), records[0].stopped().unwrap().kind()), (125, StopKind::Limit));
}

#[test]
fn a_hook_that_panics_stops_the_call_and_leaves_the_shell_usable() {
    let spy = Spy::new(|request| if request.name() == "wc" { panic!("broken hook") } else { Verdict::Allow });
    let mut shell = after("").hook(spy).build().unwrap();
    assert_eq!(shell.run("echo 1 > a; cat a | wc").unwrap().stopped().unwrap().kind(), StopKind::Host);
    assert_eq!(text(&mut shell, "echo *"), "*\n");
}
