//! The language as a host sees it: what passes the hooks, and what lasts between calls.

use wentle::{Access, StopKind, Syntax, Verdict};

use crate::support::{Spy, after, text};

#[test]
fn commands_pass_the_hooks_wherever_they_are() {
    for call in [
        "x=$(cat a)",
        "for i in 1; do cat a; done",
        "f() { cat a; }; f",
        "trap 'cat a' EXIT",
        "eval 'cat a'",
        "cat a &",
        ": <(cat a)",
        "command cat a",
        "exec cat a",
        "bash -c 'cat a'",
        "hash -p /bin/cat other; other a",
        "ln -s /bin/cat other; ./other a",
        "echo '#!/bin/cat' >a; chmod +x a; PATH=; a",
    ] {
        let spy = Spy::allowing();
        after("echo 1 > a").hook(spy.clone()).build().unwrap().run(call).unwrap();
        assert!(spy.asked().contains(&"cat [a]: Read ~/a".into()), "{call}: {:?}", spy.asked());
    }
}

#[test]
fn no_construct_gets_past_a_hook_that_denies_a_file() {
    for call in [
        "{ echo lost; } >a",
        "(echo lost) >a",
        "f() { echo lost; } >a; f",
        "echo lost >&a",
        "echo lost 2>&1 >$(echo a)",
        "exec 3<>a; cat <&3",
        "echo $(<a)",
        ". ./a",
        "bash a",
        "while :; do cat; break; done <a",
    ] {
        let spy = Spy::new(|request| {
            let mut effects = request.effects().iter();
            let is_denied = effects.any(|effect| effect.path().ends_with(b"/a") && effect.access() != Access::List);
            if is_denied { Verdict::deny("not that one") } else { Verdict::Allow }
        });
        let outcome = after("echo 'echo secret' > a").hook(spy).build().unwrap().run(call).unwrap();
        assert!(outcome.changes().is_empty() && !outcome.text().contains("secret"), "{call}: {}", outcome.text());
        assert!(outcome.notices()[0].contains("not that one"), "{call}");
    }
}

#[test]
fn hooks_do_not_change_what_exec_redirects() {
    let mut shell = after("").hook(Spy::allowing()).build().unwrap();
    assert_eq!(text(&mut shell, "f() { exec 3>&1 >a; }; f; echo in; eval 'exec >&3'; echo out; cat a"), "out\nin\n");
}

#[test]
fn functions_and_options_last_between_calls_but_traps_and_descriptors_do_not() {
    let mut shell = after("").build().unwrap();
    let first = "f() { local x=in; exit; }; x=out; set -f -- p; trap 'echo $x' EXIT; exec 3>&1; f q";
    assert_eq!(text(&mut shell, first), "in\n");
    assert_eq!(text(&mut shell, "type -t f; echo $x $1 /* 2>&- >&3 || echo $x $1 /*; set -n"), "function\nout p /*\n");
    assert_eq!(text(&mut shell, "echo still runs"), "still runs\n");
}

#[test]
fn the_core_syntax_holds_in_text_that_is_parsed_later() {
    for call in ["eval 'echo $(echo a)'", "bash -c '(echo a)'", "echo 'f() { :; }' >s; . ./s", "trap '{ :; }' EXIT"] {
        let outcome = after("").syntax(Syntax::Core).build().unwrap().run(call).unwrap();
        assert_eq!(outcome.stopped().map(|stop| stop.kind()), Some(StopKind::Unsupported), "{call}");
    }
}
