//! The command line, as a user runs it.

mod audit;
mod check;
mod config;
mod help;
mod mcp;
#[path = "../support/mod.rs"]
mod support;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use serde_json::{Value, json};
use support::{Ran, command, wentle};
use tempfile::TempDir;

/// A folder to work in, which holds `notes/a.txt`.
fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("notes")).unwrap();
    fs::write(folder.path().join("notes/a.txt"), "one\ntwo\n").unwrap();
    folder
}

fn names(folder: &TempDir) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    names.into_iter().map(|name| name.into_string().unwrap()).collect()
}

fn with_input(folder: &TempDir, args: &[&str], input: &str) -> Ran {
    let (reader, mut writer) = io::pipe().unwrap();
    writer.write_all(input.as_bytes()).unwrap();
    drop(writer);
    command(folder, args).stdin(reader).output().unwrap().into()
}

fn json_of(ran: Ran) -> Value {
    assert_eq!((ran.stdout.lines().count(), ran.stderr.as_str()), (1, ""), "{ran:?}");
    let object: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(object["status"], ran.status);
    object
}

#[track_caller]
fn assert_prints(ran: Ran, stdout: &str) {
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str(), ran.status), (stdout, "", 0));
}

#[track_caller]
fn assert_fails(ran: Ran, status: i32, message: &str) {
    assert!(ran.status == status && ran.stderr.contains(message) && ran.stdout.is_empty(), "{ran:?}");
}

#[test]
fn a_call_gives_its_streams_and_its_status() {
    let ran = wentle(folder(), &["-c", "echo out; echo err >&2; exit 7"]);
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str(), ran.status), ("out\n", "err\n", 7));
}

#[test]
fn bytes_pass_through_unchanged() {
    let mut command = command(".", &["--env"]);
    command.arg(OsStr::from_bytes(b"X=\xfe")).arg("-c").arg(OsStr::from_bytes(b"echo $X\xff"));
    assert_eq!(command.output().unwrap().stdout, b"\xfe\xff\n");
}

#[test]
fn a_script_gets_its_arguments_even_if_they_look_like_flags() {
    let folder = folder();
    fs::write(folder.path().join("s.sh"), "echo \"$0 $# $1 $2\"\ncat\n").unwrap();
    assert_prints(with_input(&folder, &["--read-only", "s.sh", "--json", "a b"], "in\n"), "s.sh 2 --json a b\nin\n");
    assert_fails(wentle(&folder, &["nosuch.sh"]), 125, "wentle: nosuch.sh: No such file");
}

#[test]
fn stdin_is_the_input_of_the_call_or_else_the_call() {
    assert_prints(with_input(&folder(), &["-c", "wc -l"], "a\nb\n"), "2\n");
    assert_prints(with_input(&folder(), &[], "echo a\necho b\n"), "a\nb\n");
}

#[test]
fn output_keeps_its_order_and_notices_follow_on_a_line_of_their_own() {
    let (mut reader, writer) = io::pipe().unwrap();
    let call = "nosuch 2>/dev/null; echo -n 1; echo -n 2 >&2; echo -n 3; echo -n 4 >&2";
    command(".", &["-c", call]).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
    let mut merged = String::new();
    reader.read_to_string(&mut merged).unwrap();
    assert!(merged.starts_with("1234\nwentle: "), "{merged}");
}

#[test]
fn output_arrives_while_the_call_runs() {
    let mut child =
        command(".", &["-c", "echo ready; cat"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "ready");
    child.stdin.take().unwrap().write_all(b"answer\n").unwrap();
    assert_eq!(lines.next().unwrap().unwrap(), "answer");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    for args in [&["-c", "cat /dev/zero"][..], &["-c", "while :; do echo y; done"], &["--json", "-c", "echo"]] {
        let (_, writer) = io::pipe().unwrap();
        let ran = Ran::from(command(".", args).stdout(writer).output().unwrap());
        assert_eq!((ran.stderr.as_str(), ran.status), ("", 141), "{args:?}");
    }
}

#[test]
fn the_first_mount_is_the_start_and_is_read_only() {
    let folder = folder();
    assert_prints(wentle(&folder, &["--mount", "notes", "-c", "pwd; cat a.txt"]), "/project\none\ntwo\n");
    let two = ["--mount", "notes:/n:ro", "--mount", ".:/all", "-c", "pwd; echo /all/*"];
    assert_prints(wentle(&folder, &two), "/n\n/all/notes\n");
    assert_fails(wentle(&folder, &["--mount", "notes", "-c", "echo x > a.txt"]), 1, "a.txt");
    assert_eq!(fs::read(folder.path().join("notes/a.txt")).unwrap(), b"one\ntwo\n");
}

#[test]
fn the_call_has_the_environment_that_it_is_given_and_not_the_hosts() {
    let args = ["--cwd", "/tmp", "--env", "A=b=c", "--tz", "Asia/Tokyo", "-c", "echo $PWD $A $TZ [$HOST_ONLY]"];
    assert_prints(command(".", &args).env("HOST_ONLY", "1").output().unwrap().into(), "/tmp b=c Asia/Tokyo []\n");
}

#[test]
fn now_freezes_the_date() {
    let ran = wentle(".", &["--now", "2001-02-03T04:05:06Z", "--tz", "Asia/Tokyo", "-c", "echo > f; ls -l f"]);
    assert_prints(ran, "-rw-r--r-- 1 agent agent 1 Feb  3 13:05 f\n");
}

#[test]
fn a_store_is_one_file_that_keeps_only_what_was_committed() {
    const DRY: &str = "diff --git a/home/agent/f b/home/agent/f\n--- a/home/agent/f\n+++ b/home/agent/f\n\
                       @@ -1 +1 @@\n-kept\n+dry\n";
    let folder = folder();
    let run = |args: &[&str]| wentle(&folder, &[&["--db", "s.db"], args].concat());
    assert_prints(run(&["-c", "echo kept > f"]), "");
    assert_prints(run(&["--dry-run", "-c", "echo dry > f; cat f"]), &format!("dry\n{DRY}"));
    assert_fails(run(&["--read-only", "-c", "echo denied > f"]), 1, "f: ");
    assert_fails(run(&["-c", "echo stopped > f; cat --version"]), 2, "wentle: ");
    assert_eq!(names(&folder), ["notes", "s.db"]);
    fs::copy(folder.path().join("s.db"), folder.path().join("copy.db")).unwrap();
    assert_prints(wentle(&folder, &["--db", "copy.db", "-c", "cat f"]), "kept\n");
}

#[test]
fn branches_are_apart() {
    let folder = folder();
    wentle::Store::open(folder.path().join("s.db")).unwrap().fork("draft").unwrap();
    assert_prints(wentle(&folder, &["--db", "s.db", "--branch", "draft", "-c", "echo > f; echo *"]), "f\n");
    assert_prints(wentle(&folder, &["--db", "s.db", "-c", "echo *"]), "*\n");
    assert_fails(wentle(&folder, &["--db", "s.db", "--branch", "other", "-c", ":"]), 125, "no branch named 'other'");
}

#[test]
fn each_limit_stops_the_call() {
    for (args, status, kind) in [
        (["--timeout", "0.05", "-c", "cat /dev/zero > /dev/null"], 124, "time"),
        (["--max-commands", "2", "-c", ":; :; :"], 125, "limit"),
        (["--max-memory", "1M", "-c", "X=0123456789; for i in {1..18}; do X=$X$X; done"], 125, "limit"),
        (["--syntax", "core", "-c", "echo $(pwd)"], 2, "unsupported"),
    ] {
        let object = json_of(wentle(".", &[&["--json"], &args[..]].concat()));
        assert_eq!((&object["status"], &object["stopped"]), (&json!(status), &json!(kind)), "{object}");
        assert_eq!(object["notices"].as_array().unwrap().len(), 1, "{object}");
    }
}

#[test]
fn json_tells_what_was_read_and_changed() {
    let call = "cat a.txt; echo -e '\\xff' >&2; echo > /tmp/new; false";
    let mut object = json_of(wentle(folder(), &["--json", "--mount", "notes", "-c", call]));
    assert!(object["reads"][0]["version"].take().is_string());
    assert!(object["notices"][0].take().as_str().unwrap().contains("not UTF-8"));
    let expected = json!({
        "stdout": "one\ntwo\n", "stderr": "\u{fffd}\n", "status": 1, "notices": [null], "stopped": null,
        "reads": [{ "path": "/project/a.txt", "exposure": "shown", "version": null }],
        "changes": [{ "path": "/tmp/new", "kind": "created" }],
        "commit": 2,
    });
    assert_eq!(object, expected);
}

#[test]
fn only_json_is_capped_unless_a_cap_is_given() {
    let run = |flags: &[&str]| wentle(".", &[flags, &["-c", "head -c 20000 /dev/zero"]].concat());
    let length = |ran| json_of(ran)["stdout"].as_str().unwrap().len();
    assert_eq!(run(&[]).stdout.len(), 20_000);
    assert_eq!(length(run(&["--json"])), 16_000);
    assert_eq!(length(run(&["--json", "--max-output", "0"])), 20_000);
    let capped = run(&["--max-output", "10"]);
    assert!(capped.stdout.len() == 10 && capped.stderr.starts_with("wentle: "), "{capped:?}");
}

#[test]
fn a_wrong_flag_is_named_and_creates_no_store() {
    let folder = folder();
    for (flag, value, message) in [
        ("--nosuch", "x", "--nosuch"),
        ("--mount", "nosuch", "nosuch"),
        ("--mount", "notes/a.txt", "a.txt"),
        ("--mount", "notes:n", "must start with a slash"),
        ("--mount", "notes:/n:wr", "`ro`, `overlay` or `rw`"),
        ("--mount", "notes:/n:xx", "must be `ro`"),
        ("--cwd", "/nosuch", "cannot start in '/nosuch'"),
        ("--env", "A", "NAME=VALUE"),
        ("--env", "1=x", "cannot set the variable '1'"),
        ("--tz", "Mars/Olympus", "unknown time zone"),
        ("--now", "today", "2026-06-15T12:00:00Z"),
        ("--now", "9999-01-01T00:00:00Z", "1678 to 2261"),
        ("--syntax", "half", "core"),
        ("--timeout", "0", "above zero"),
        ("--timeout", "nan", "above zero"),
        ("--max-memory", "99999999999999999G", "too large"),
    ] {
        assert_fails(wentle(&folder, &["--db", "s.db", flag, value, "-c", "echo > f"]), 2, message);
        assert_eq!(names(&folder), ["notes"], "{flag} {value}");
    }
}

#[test]
fn a_file_that_is_no_store_is_left_alone() {
    let folder = folder();
    let text = "not a database\n".repeat(100);
    fs::write(folder.path().join("s.db"), &text).unwrap();
    for args in [&["--db", "s.db", "-c", "echo > f"][..], &["import", "--db", "s.db", "notes", "/n"]] {
        assert_fails(wentle(&folder, args), 125, "wentle: s.db: not a wentle store");
    }
    assert_eq!(fs::read_to_string(folder.path().join("s.db")).unwrap(), text);
    assert_eq!(names(&folder), ["notes", "s.db"]);
}

#[test]
fn what_is_missing_is_named_and_nothing_is_created() {
    let folder = folder();
    for (args, message) in [
        (&["--db", "s.db", "--branch", "draft", "-c", ":"][..], "s.db: no such store"),
        (&["--db", "nosuch/s.db", "-c", ":"], "nosuch/s.db"),
        (&["export", "--db", "s.db", "/", "out"], "s.db: no such store"),
        (&["import", "--db", "s.db", "nosuch", "/n"], "nosuch: No such file"),
        (&["import", "--db", "s.db", "notes", "n"], "starts with '/'"),
        (&["import", "--db", "s.db", "notes", "/n/.."], "starts with '/'"),
    ] {
        assert_fails(wentle(&folder, args), 125, message);
        assert_eq!(names(&folder), ["notes"], "{args:?}");
    }
}

#[test]
fn files_go_in_are_changed_and_come_out() {
    let folder = folder();
    let (file, out) = (File::open(folder.path().join("notes/a.txt")).unwrap(), folder.path().join("out"));
    file.set_permissions(fs::Permissions::from_mode(0o750)).unwrap();
    symlink("a.txt", folder.path().join("notes/link")).unwrap();
    let imported = wentle(&folder, &["import", "--db", "s.db", "notes", "/n"]);
    assert_prints(imported, "imported 1 file (8 B), 1 directory and 1 link\n");
    assert_prints(wentle(&folder, &["--db", "s.db", "-c", "tail -n 1 /n/link > /n/b.txt"]), "");
    let exported = wentle(&folder, &["export", "--db", "s.db", "/n", "out"]);
    assert_prints(exported, "exported 2 files (12 B), 1 directory and 1 link\n");
    let (before, after) = (file.metadata().unwrap(), fs::metadata(out.join("a.txt")).unwrap());
    assert_eq!((after.permissions(), after.modified().unwrap()), (before.permissions(), before.modified().unwrap()));
    assert_eq!(fs::read_link(out.join("link")).unwrap().as_os_str(), "a.txt");
    assert_eq!(fs::read(out.join("b.txt")).unwrap(), b"two\n");
}
