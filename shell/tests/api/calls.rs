//! What lasts after a call, and what the model is told.

use std::sync::Mutex;

use wentle::{BuildError, CallOptions, Shell, StopKind, Syntax, Verdict};

use crate::support::{Spy, after, text};

#[test]
fn a_shell_can_move_to_another_thread() {
    let mut shell = after("").build().unwrap();
    shell.run("A=1; cd /tmp").unwrap();
    assert_eq!(std::thread::spawn(move || text(&mut shell, "echo $A; pwd")).join().unwrap(), "1\n/tmp\n");
}

#[test]
fn a_failed_call_commits_and_a_stopped_one_does_not() {
    let mut shell = after("").build().unwrap();
    assert_eq!(shell.run("echo 1 > kept; false").unwrap().changes().len(), 1);
    let stopped = shell.run("echo so far; A=1; echo 2 > lost; cd /tmp; mknod pipe p 2>/dev/null; echo never").unwrap();
    assert_eq!((stopped.stdout(), stopped.status(), stopped.changes().len()), (&b"so far\n"[..], 2, 0));
    assert!(stopped.notices()[0].starts_with("`mknod` is not supported"), "{stopped:?}");
    assert_eq!(text(&mut shell, "echo * [$A]"), "kept []\n");
}

#[test]
fn a_dry_run_lists_its_changes_and_keeps_none() {
    let mut shell = after("").build().unwrap();
    let outcome = shell.run_with("echo 1 > a; cat a; cd /tmp", CallOptions::new().dry_run(true)).unwrap();
    assert_eq!((outcome.stdout(), outcome.changes()[0].path()), (&b"1\n"[..], &b"/home/agent/a"[..]));
    assert_eq!(text(&mut shell, "pwd; ls"), "/home/agent\n");
}

#[test]
fn nothing_runs_before_a_syntax_error_or_a_refusal() {
    let mut shell = after("").syntax(Syntax::Core).build().unwrap();
    for (call, kind) in [("echo a\necho )", StopKind::Syntax), ("echo a\necho $(pwd)", StopKind::Unsupported)] {
        let outcome = shell.run(call).unwrap();
        assert_eq!((outcome.stdout(), outcome.status(), outcome.stopped().unwrap().kind()), (&b""[..], 2, kind));
    }
}

#[test]
fn text_has_both_streams_in_order_then_notices_and_the_status() {
    assert_eq!(
        text(&mut after("").build().unwrap(), r"echo a; cat nosuch; echo -ne '\xff'; git 2>/dev/null"),
        "a\ncat: nosuch: No such file or directory\n\u{fffd}\n\
         wentle: `git` is not available here; there is no version control; read and compare the files themselves\n\
         wentle: the output has bytes that are not UTF-8, shown as U+FFFD; pipe it through `cat -v` or `xxd` to see them\n\
         [exit status 127]\n"
    );
}

#[test]
fn a_wrong_option_gets_the_list_of_supported_ones() {
    let outcome = after("").build().unwrap().run("cat -Z").unwrap();
    assert_eq!(outcome.notices(), ["cat supports -b -n -s -v -E -T -A -e -t -u; `cat --help` explains them"]);
}

#[test]
fn a_programs_help_lists_its_options_and_does_nothing_else() {
    let mut shell = after("").build().unwrap();
    let help = text(&mut shell, "cat --help");
    assert!(help.starts_with("Usage: cat [OPTION]...") && help.contains("\n  -n --number  "), "{help}");
    assert_eq!(text(&mut shell, "cat nosuch --he"), help);
}

#[test]
fn a_call_reads_the_hosts_input() {
    let options = CallOptions::new().stdin(&b"a\nb\n"[..]);
    assert_eq!(after("").build().unwrap().run_with("wc -l", options).unwrap().text(), "2\n");
}

#[test]
fn a_call_that_meets_a_conflict_runs_again() {
    let builder = after("echo old > a");
    let rival = Mutex::new(builder.clone().build().unwrap());
    let spy = Spy::new(move |request| {
        if request.name() == "true" && request.attempt() == 1 {
            rival.lock().unwrap().run("echo new > a").unwrap();
        }
        Verdict::Allow
    });
    let mut shell = builder.hook(spy).build().unwrap();
    assert_eq!(text(&mut shell, "cat a > b; cat b; true"), "new\n");
}

#[test]
fn bad_settings_are_named() {
    let error = |builder: wentle::ShellBuilder| -> BuildError { builder.build().map(|_: Shell| ()).unwrap_err() };
    assert!(matches!(error(after("").zone("Mars/Olympus")), BuildError::Zone(_)));
    assert!(matches!(error(after("").env("1x", "")), BuildError::Variable(_)));
    assert_eq!(error(after("").cwd("/nosuch")).to_string(), "cannot start in '/nosuch': No such file or directory");
}

#[test]
fn mcp_hints_promise_nothing_of_a_custom_command() {
    let hints = |builder: wentle::ShellBuilder| builder.read_only(true).build().unwrap().tool_definition().mcp_json();
    assert!(hints(after("")).contains(r#"{"readOnlyHint":true,"openWorldHint":false}"#));
    let custom = after("").command(wentle::CustomCommand::new("ticket", "Files a ticket.", |_| Ok(0)));
    assert!(hints(custom).contains(r#"{"readOnlyHint":false,"openWorldHint":true}"#));
}

#[test]
fn the_tool_definition_is_json_in_the_shape_of_each_api() {
    let mount = wentle::Mount::at("/notes").guide("\"quoted\" \\ \t \u{1} é");
    let tool = after("").mount(mount).build().unwrap().tool_definition();
    let mut shell = after("").build().unwrap();
    for (json, query) in [
        (tool.anthropic_json(), ".name, .input_schema.required[], .description"),
        (tool.mcp_json(), ".name, .inputSchema.required[], .description"),
        (tool.openai_responses_json(), r#"select(.type == "function") | .name, .parameters.required[], .description"#),
        (tool.openai_chat_json(), ".[.type] | .name, .parameters.required[], .description"),
    ] {
        let outcome = shell.run_with(format!("jq -r '{query}'"), CallOptions::new().stdin(std::io::Cursor::new(json)));
        assert_eq!(outcome.unwrap().text(), format!("bash\ncommand\n{}\n", tool.description()));
    }
}
