//! Commands that the host writes.

use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use bstr::ByteSlice;
use wentle::{BuildError, CallOptions, CustomCommand, Mount, StopKind, Verdict};

use crate::support::{Spy, after, text};

fn greet() -> CustomCommand {
    let greet = CustomCommand::new("greet", "Says hello.", |cx| {
        let line = [cx.var("WORD").unwrap_or(b"hello"), b" ", &cx.args().join(&b' '), b"\n"].concat();
        cx.stdout().write_all(&line)?;
        Ok(0)
    });
    greet.usage("NAME...")
}

/// `upper FROM TO`
fn upper() -> CustomCommand {
    let upper = CustomCommand::new("upper", "Copies a file in capitals.", |cx| {
        let [from, to] = <[_; 2]>::try_from(cx.args().to_vec()).map_err(|_| "two files are needed")?;
        match cx.read(&from).map(<[u8]>::to_ascii_uppercase) {
            Ok(content) => Ok(cx.write(to, content).map(|()| 0)?),
            Err(error) => Ok(writeln!(cx.stderr(), "upper: {}: {error}", from.as_bstr()).map(|()| 3)?),
        }
    });
    upper.reads(|args| args.iter().take(1).cloned().collect()).writes(|args| args.iter().skip(1).cloned().collect())
}

#[test]
fn it_is_a_program_like_the_others() {
    let mut shell = after("").command(greet()).build().unwrap();
    assert_eq!(
        text(&mut shell, "WORD=hi greet a | cat; echo b c | xargs -n1 greet; env greet d > f; cat f; which greet"),
        "hi a\nhello b\nhello c\nhello d\n/usr/bin/greet\n"
    );
    assert_eq!(text(&mut shell, "seq 2 | while read n; do greet $n; done"), "hello 1\nhello 2\n");
    assert_eq!(text(&mut shell, "help greet"), "Usage: greet NAME...\nSays hello.\n");
    assert!(text(&mut shell, "help").contains("greet NAME...: Says hello."));
    assert!(shell.tool_definition().description().contains("greet NAME...: Says hello."));
}

#[test]
fn its_effects_pass_the_hooks_under_its_own_name() {
    let spy = Spy::new(|request| if request.args()[0] == b"secret" { Verdict::deny("no") } else { Verdict::Allow });
    let builder = after("echo a | tee in > secret; ln -s /usr/bin/upper alias").command(upper());
    let mut shell = builder.hook(spy.clone()).build().unwrap();
    assert_eq!(text(&mut shell, "upper in out"), "");
    assert_eq!(spy.asked(), ["upper [in out]: Read ~/in, Write ~/out"]);
    assert_eq!(spy.seen(), ["Scanned ~/in"]);
    assert!(text(&mut shell, "./alias secret out").contains("`upper` was denied"));
    assert_eq!(text(&mut shell, "cat out"), "A\n");
}

#[test]
fn what_it_may_have_printed_counts_as_shown() {
    let show = CustomCommand::new("show", "", |cx| {
        let both = [cx.stdin()?, cx.read("b")?].concat();
        Ok(cx.stdout().write_all(&both).map(|()| 0)?)
    });
    let builder = after("echo 1 > a; echo 2 > b").command(show.reads_stdin().reads(|_| vec![b"b".to_vec()]));
    let outcome = builder.build().unwrap().run("show < a").unwrap();
    assert_eq!(outcome.text(), "1\n2\n");
    assert_eq!(outcome.reads().iter().map(wentle::Read::exposure).collect::<Vec<_>>(), [wentle::Exposure::Shown; 2]);
}

#[test]
fn the_tree_holds_it_to_the_rules() {
    let builder = after("echo a > /tmp/in").mount(Mount::at("/log").append_only()).command(upper());
    assert_eq!(
        text(&mut builder.build().unwrap(), "echo old >> f; upper nosuch x; echo $?; upper /tmp/in f; echo $?; cat f"),
        "upper: nosuch: No such file or directory\n3\nupper: f: Operation not permitted\n1\nold\n"
    );
}

#[test]
fn an_error_or_a_panic_stops_the_call_and_no_more() {
    let builder = after("")
        .command(upper())
        .command(CustomCommand::new("boom", "", |_| panic!("oops")))
        .command(CustomCommand::new("early", "", |_| Ok(0)).reads(|_| panic!("too soon")))
        .command(CustomCommand::new("sly", "", |cx| Ok(cx.read("f").map(|_| 0)?)));
    let mut shell = builder.build().unwrap();
    for (call, reason) in
        [("upper", "two files"), ("boom | cat", "oops"), ("xargs early", "too soon"), ("sly", "not declared")]
    {
        let outcome = shell.run(format!("touch f; {call}; echo never")).unwrap();
        assert_eq!((outcome.stopped().unwrap().kind(), outcome.stdout()), (StopKind::Host, &b""[..]));
        assert!(outcome.notices()[0].contains(reason), "{outcome:?}");
        assert_eq!(text(&mut shell, "ls; echo usable"), "usable\n");
    }
}

#[test]
fn its_streams_are_within_the_budget() {
    let flood = CustomCommand::new("flood", "", |cx| {
        loop {
            cx.stdout().write_all(&[b'x'; 4096])?;
        }
    });
    let mut shell = after("").max_memory(4 << 20).command(flood).command(greet().reads_stdin()).build().unwrap();
    for call in ["flood > /dev/null", "greet < /dev/zero"] {
        assert_eq!(shell.run(call).unwrap().stopped().unwrap().kind(), StopKind::Limit, "{call}");
    }
}

#[test]
fn a_call_that_ran_one_does_not_run_again() {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let builder = after("echo old > a");
    let rival = Mutex::new(builder.clone().build().unwrap());
    let send = CustomCommand::new("send", "", move |cx| {
        if !cx.is_dry_run() {
            RUNS.fetch_add(1, Ordering::Relaxed);
            rival.lock().unwrap().run("echo new > a")?;
        }
        Ok(0)
    });
    let mut shell = builder.command(send).build().unwrap();
    assert_eq!(shell.run_with("send", CallOptions::new().dry_run(true)).unwrap().status(), 0);
    let outcome = shell.run("cat a > b; send").unwrap();
    assert_eq!((outcome.stopped().unwrap().kind(), RUNS.load(Ordering::Relaxed)), (StopKind::Conflict, 1));
}

#[test]
fn its_name_may_be_a_programs_but_not_a_builtins() {
    let named = |name| after("").command(CustomCommand::new(name, "", |_| Ok(9))).build();
    assert_eq!(named("cat").unwrap().run("cat").unwrap().status(), 9);
    for name in ["cd", "", "a/b", "a b", ".."] {
        assert!(matches!(named(name), Err(BuildError::Command { .. })), "{name}");
    }
}
