//! `wentle check`.

use std::fs;

use serde_json::{Value, json};

use crate::support::wentle;
use crate::{folder, with_input};

#[test]
fn the_status_tells_the_verdicts_apart() {
    for (args, verdict, status) in [
        (&["-c", "cat *"][..], "read-only", 0),
        (&["-c", "rm a"], "writes", 1),
        (&["-c", "$(cat a)"], "unknown", 3),
        (&["-c", "if"], "refused", 2),
        (&["--mount", "notes", "-c", "rm a.txt"], "refused", 2),
        (&["--mount", "notes:/n:rw", "-c", "rm a.txt"], "writes", 1),
        (&["--syntax", "core", "-c", "(ls)"], "refused", 2),
        (&["--env", "C=ls", "-c", "$C"], "read-only", 0),
    ] {
        let folder = folder();
        let ran = wentle(&folder, &[&["check"], args].concat());
        assert_eq!(
            (ran.stdout.lines().last(), ran.stderr.as_str(), ran.status),
            (Some(verdict), "", status),
            "{args:?}"
        );
        assert!(folder.path().join("notes/a.txt").exists());
    }
}

#[test]
fn findings_stand_under_their_columns() {
    for (call, listing) in [
        ("", "read-only\n"),
        ("<a\n\n>/b", "1 | <a\n  |  ^ reads /home/agent/a\n3 | >/b\n  |  ^^ writes /b\nwrites\n"),
        ("x=1\t</a", "1 | x=1     </a\n  |          ^^ reads /a\nread-only\n"),
        ("x=日本e\u{301} </語", "1 | x=日本e\u{301} </語\n  |          ^^^ reads /語\nread-only\n"),
        ("x='\x1b\u{202e}' </a", "1 | x='\\u{1b}\\u{202e}' </a\n  |                     ^^ reads /a\nread-only\n"),
        ("<'/a\nb'", "1 | <'/a\n  |  ^^^ reads '/a'$'\\n''b'\nread-only\n"),
    ] {
        assert_eq!(with_input(&folder(), &["check"], call).stdout, listing, "{call}");
    }
}

#[test]
fn a_long_line_is_shown_in_stretches() {
    let ran = with_input(&folder(), &["check"], &format!("</a; x={}; </b", "é".repeat(1000)));
    let lines: Vec<_> = ran.stdout.lines().collect();
    assert!(lines[0].starts_with("1 | </a; x=éé") && lines[0].ends_with("é…"), "{ran:?}");
    assert_eq!(lines[1..], ["  |  ^^ reads /a", "1 | …/b", "  |  ^^ reads /b", "read-only"]);
}

#[test]
fn each_file_gets_an_object_and_a_bad_one_stops_no_other() {
    let folder = folder();
    fs::write(folder.path().join("a.sh"), "\nrm -r /x\n").unwrap();
    fs::write(folder.path().join("b.sh"), "cat \"$1\"").unwrap();
    let ran = wentle(&folder, &["check", "--json", "a.sh", "missing.sh", "b.sh"]);
    assert!(ran.status == 125 && ran.stderr.starts_with("wentle: missing.sh: "), "{ran:?}");
    let objects: Vec<Value> = ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let findings = json!([
        { "kind": "program", "subject": "rm", "line": 2, "start": 1, "end": 3 },
        { "kind": "write", "subject": "/x", "line": 2, "start": 7, "end": 9, "subtree": true },
    ]);
    assert_eq!(objects[0], json!({ "file": "a.sh", "verdict": "writes", "complete": true, "findings": findings }));
    assert_eq!([&objects[1]["verdict"], &objects[1]["complete"]], [&json!("read-only"), &json!(false)]);
    let ran = wentle(&folder, &["check", "a.sh", "b.sh"]);
    assert!(ran.status == 1 && ran.stdout.contains("\na.sh: writes\n") && ran.stdout.ends_with("\nb.sh: read-only\n"));
}
