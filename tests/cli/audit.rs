//! `--audit FILE`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Ran, command, wentle};
use crate::{assert_fails, assert_prints, folder, names};

const AUDITED: [&str; 4] = ["--db", "s.db", "--audit", "audit.jsonl"];

fn run(folder: &TempDir, flags: &[&str]) -> Ran {
    wentle(folder, &[&AUDITED, flags].concat())
}

pub fn lines(folder: &TempDir) -> Vec<Value> {
    let text = fs::read_to_string(folder.path().join("audit.jsonl")).unwrap();
    assert!(text.ends_with('\n'));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn wait_for(folder: &TempDir, part: &str) {
    let has_it = || fs::read_to_string(folder.path().join("audit.jsonl")).is_ok_and(|text| text.contains(part));
    let deadline = Instant::now() + Duration::from_secs(60);
    while !has_it() {
        assert!(Instant::now() < deadline, "the audit never had {part}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn column(lines: &[Value], key: &str) -> Value {
    lines.iter().map(|line| line[key].clone()).collect()
}

#[test]
fn it_tells_who_saw_which_version_and_what_was_committed() {
    let folder = folder();
    let call = "cat a.txt; wc -l a.txt > /tmp/count; rm a.txt";
    let ran = run(&folder, &["--mount", "notes:/n", "--actor", "ada", "--json", "-c", call]);
    let outcome: Value = serde_json::from_str(&ran.stdout).unwrap();
    let lines = lines(&folder);
    assert_eq!(column(&lines, "event"), json!(["call", "command", "command", "command", "proposal", "end"]));
    assert_eq!(column(&lines, "command"), json!([null, "cat", "wc", "rm", null, null]));
    assert_eq!(column(&lines, "status"), json!([null, 0, 0, 1, null, 1]));
    for line in &lines {
        assert_eq!((&line["actor"], &line["attempt"], &line["call"]), (&json!("ada"), &json!(1), &lines[0]["call"]));
        chrono::DateTime::parse_from_rfc3339(line["time"].as_str().unwrap()).unwrap();
    }
    let read = outcome["reads"].as_array().unwrap().iter().find(|read| read["path"] == "/n/a.txt").unwrap();
    assert!(read["version"].is_string());
    assert_eq!(lines[0]["text"], call);
    assert_eq!(lines[1]["reads"], json!([{ "path": "/n/a.txt", "exposure": "shown", "version": read["version"] }]));
    assert_eq!(lines[2]["reads"][0]["exposure"], "scanned");
    assert_eq!(lines[3]["effects"][0], json!({ "path": "/n/a.txt", "access": "write", "subtree": false }));
    assert!(lines[3]["output"].as_str().unwrap().contains("Read-only file system"));
    assert_eq!(lines[4]["changes"], json!([{ "path": "/tmp/count", "kind": "created" }]));
    assert!(outcome["commit"].is_u64() && lines[5]["commit"] == outcome["commit"]);
    assert_eq!(fs::metadata(folder.path().join("audit.jsonl")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_call_that_kept_nothing_says_why() {
    let folder = folder();
    run(&folder, &["--timeout", "0.2", "-c", "touch f; sleep 60"]);
    run(&folder, &["-c", "if"]);
    run(&folder, &["--dry-run", "-c", "touch f"]);
    let (ends, rest): (Vec<_>, Vec<_>) = lines(&folder).into_iter().partition(|line| line["event"] == "end");
    assert_eq!(column(&ends, "stopped"), json!(["time", "syntax", null]));
    assert_eq!(column(&ends, "commit"), json!([null, null, null]));
    assert_eq!(rest.iter().filter(|line| line["dry_run"] == true).count(), 1);
}

#[test]
fn a_call_that_runs_again_numbers_its_attempts() {
    let folder = folder();
    // The first attempt finds no `go`, and lasts until the other writer has made it.
    let call = ": > f; [ -e go ] || sleep 5";
    let mut child = command(&folder, &[&AUDITED[..], &["--timeout", "600", "-c", call]].concat()).spawn().unwrap();
    wait_for(&folder, r#""command":"[""#);
    assert_prints(wentle(&folder, &["--db", "s.db", "-c", "touch go"]), "");
    assert!(child.wait().unwrap().success());
    let lines: Vec<_> = lines(&folder).into_iter().filter(|line| line["event"] != "command").collect();
    assert_eq!(column(&lines, "event"), json!(["call", "proposal", "proposal", "end"]));
    assert_eq!(column(&lines, "attempt"), json!([1, 1, 2, 2]));
}

#[test]
fn lines_stay_whole_when_several_processes_append() {
    let folder = folder();
    let call = r#"long=$(printf %020000d 1); for i in {1..40}; do : "$long"; done"#;
    let start = |_| command(&folder, &["--audit", "audit.jsonl", "--timeout", "120", "-c", call]).spawn().unwrap();
    for mut child in [(); 4].map(start) {
        assert!(child.wait().unwrap().success());
    }
    let lines = lines(&folder);
    assert_eq!(lines.iter().filter(|line| line["command"] == ":").count(), 160);
    assert_eq!(lines.iter().map(|line| line["call"].as_str().unwrap()).collect::<BTreeSet<_>>().len(), 4);
}

#[test]
fn without_an_audit_nothing_runs() {
    let folder = folder();
    assert_fails(wentle(&folder, &["--db", "s.db", "--audit", "no/such", "-c", "echo ran"]), 2, "audit no/such");
    assert_eq!(names(&folder), ["notes"]);
    let ran = wentle(&folder, &["--audit", "/dev/full", "-c", "echo ran"]);
    assert_fails(ran, 125, "cannot write the audit: No space left on device");
}

#[test]
fn a_call_whose_audit_breaks_midway_commits_nothing() {
    // The audit is a pipe, whose reader leaves after the first line, while the call waits for its input.
    for call in ["read > f", "echo > f; read; echo ran >&2"] {
        let folder = folder();
        let mut wentle_command = command(&folder, &["--db", "s.db", "--audit", "/dev/stdout", "-c", call]);
        let piped = wentle_command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        // It may have met the broken pipe and ended already.
        drop(child.stdin.take().unwrap().write_all(b"\n"));
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert!(!ran.stderr.contains("ran"));
        assert_fails(ran, 125, "cannot write the audit: Broken pipe");
        assert_prints(wentle(&folder, &["--db", "s.db", "-c", "ls"]), "");
    }
}

#[test]
fn a_line_that_does_not_fit_leaves_no_part_of_itself_and_the_next_command_is_denied() {
    let folder = folder();
    let script = r#"trap '' XFSZ; ulimit -f 16; exec "$0" --audit audit.jsonl -c ': $(printf %050000d 1); echo ran'"#;
    let output = Command::new("sh").current_dir(&folder).args(["-c", script, env!("CARGO_BIN_EXE_wentle")]).output();
    assert_fails(output.unwrap().into(), 125, "cannot write the audit: File too large");
    let denied: Vec<_> = lines(&folder).into_iter().filter(|line| line["command"] == "echo").collect();
    assert_eq!(column(&denied, "denial"), json!(["the audit cannot be written"]));
}
