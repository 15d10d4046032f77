//! Replays the recordings, keeps the pages made from them fresh, and shows that the replay can fail.

mod support;

use std::fs;
use std::path::Path;

use support::{Ran, wentle};
use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn every_case_matches_its_recording_unless_it_is_pinned() {
    let mut args = vec!["replay", "recordings"];
    args.extend(std::env::var_os("WENTLE_FAIL_FAST").map(|_| "--fail-fast"));
    let ran = wentle(ROOT, &args);
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""), "\n{}", ran.stdout);
    println!("{}", ran.stdout);
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn every_case_does_the_same_on_postgres() {
    let db = support::vacant_schema();
    let ran = wentle(ROOT, &["replay", "--db", &db, "recordings"]);
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""), "\n{}", ran.stdout);
    let verified = wentle(ROOT, &["verify", "--db", &db]);
    assert!(verified.status == 0 && !verified.stdout.starts_with("checked 1 branch"), "{verified:?}");
}

/// A hook finds the options, so this also shows that a hook which allows everything changes no result.
#[test]
fn every_supported_option_is_used_by_a_case_that_passes() {
    let ran = wentle(ROOT, &["replay", "--options", "recordings"]);
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""), "\n{}", ran.stdout);
}

/// The floors keep a check from passing that calls everything unknown.
#[test]
fn the_report_on_each_case_covers_what_it_does() {
    let ran = wentle(ROOT, &["replay", "--check", "recordings"]);
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""), "\n{}", ran.stdout);
    let share = |name: &str| -> f64 {
        let line = ran.stdout.lines().find(|line| line.starts_with(name)).unwrap();
        line.split_once('(').unwrap().1.trim_end_matches("%)").parse().unwrap()
    };
    assert!(share("complete:") > 68.0 && share("unknown:") < 12.0, "\n{}", ran.stdout);
    assert!(share("read-only:") > 0.8 * share("wrote nothing:"), "\n{}", ran.stdout);
    println!("{}", ran.stdout);
}

#[test]
fn every_case_does_the_same_once_it_is_formatted() {
    let ran = wentle(ROOT, &["replay", "--formatted", "recordings"]);
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""), "\n{}", ran.stdout);
}

#[test]
fn a_formatted_case_may_differ_only_in_its_line_numbers() {
    let formatted = |call| {
        let cases = format!("### c\nif :; then {call}; fi\n");
        wentle(folder(&[("cases/t.cases", &cases)]), &["replay", "--formatted", "."])
    };
    assert_passes(formatted("echo $LINENO; nosuch 2>&1; nosuch 2>log"), 1);
    assert_fails(formatted("n=LINE; echo $((${n}NO))"), "+ out| 3");
    assert_fails(formatted("n=LINE; exit $((${n}NO))"), "+ status 3");
    assert_fails(formatted("n=LINE; echo $((${n}NO)) >b"), "+   | 3");
}

#[test]
fn the_generated_pages_are_fresh() {
    let fresh = TempDir::new().unwrap();
    let ran = wentle(&fresh, &["report", &format!("{ROOT}/recordings"), "."]);
    assert_eq!(ran.status, 0, "{ran:?}");
    for page in ["compatibility.md", "differences.md"] {
        let kept = fs::read(Path::new(ROOT).join("docs").join(page)).unwrap_or_default();
        let is_fresh = kept == fs::read(fresh.path().join(page)).unwrap();
        assert!(is_fresh, "docs/{page} is stale: run `cargo run -- report recordings docs`");
    }
}

/// A folder of recordings with a small fixture and these files.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    let fixture = ("fixture.txt", "dir 755 0 .\ndir 755 0 project\nfile 644 0 project/a\n| one\n");
    for (name, text) in [fixture].iter().chain(files) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn replay(cases: &str, recorded: &str) -> Ran {
    wentle(folder(&[("cases/t.cases", cases), ("recorded/t.txt", recorded)]), &["replay", "."])
}

#[track_caller]
fn assert_passes(ran: Ran, cases: usize) {
    assert!(ran.status == 0 && ran.stdout.ends_with(&format!("\n{cases} passed, 0 failed\n")), "{ran:?}");
}

#[track_caller]
fn assert_fails(ran: Ran, why: &str) {
    assert!(ran.status == 1 && ran.stdout.contains(why) && ran.stdout.ends_with("\n0 passed, 1 failed\n"), "{ran:?}");
}

#[test]
fn each_part_of_a_result_is_compared() {
    let call = "cat a nosuch; echo two >> a";
    let recorded = format!(
        "### c\ncall| {call}\nout| one\nerr| cat: nosuch: No such file or directory\nstatus 0\n\
         file 644 project/a\n  | one\n  | two\n"
    );
    assert_passes(replay(&format!("### c\n{call}\n"), &recorded), 1);
    for (right, wrong, shown) in [
        ("out| one", "out\" one", "+ out| one"),
        ("No such", "no such", "+ err| cat: nosuch: No such"),
        ("status 0", "status 1", "+ status 0"),
        ("file 644", "file 600", "+ file 644 project/a"),
        ("  | two\n", "", "+   | two"),
        ("file 644 project/a\n  | one\n  | two\n", "", "+ file 644 project/a"),
    ] {
        assert_fails(replay(&format!("### c\n{call}\n"), &recorded.replace(right, wrong)), shown);
    }
}

#[test]
fn a_huge_file_is_a_difference_and_is_not_read() {
    let call = "truncate -s 4G a";
    assert_fails(
        replay(&format!("### c\n{call}\n"), &format!("### c\ncall| {call}\nstatus 0\n")),
        "4294967296 bytes, more",
    );
}

#[test]
fn no_case_sees_what_another_did() {
    let call = "echo x$SEEN >> a; SEEN=1";
    let cases: String = (0..40).map(|n| format!("### c{n}\n{call}\n")).collect();
    let recorded: String =
        (0..40).map(|n| format!("### c{n}\ncall| {call}\nstatus 0\nfile 644 project/a\n  | one\n  | x\n")).collect();
    assert_passes(replay(&cases, &recorded), 40);
}

#[test]
fn a_replay_can_end_at_its_first_failure() {
    let cases: String = (0..5000).map(|n| format!("### c{n}\ntrue\n")).collect();
    let ran = wentle(folder(&[("cases/t.cases", &cases)]), &["replay", "--fail-fast", "."]);
    assert!(ran.status == 1 && (1..5000).contains(&ran.stdout.matches("FAILED").count()), "{ran:?}");
}

#[test]
fn cases_and_recordings_come_in_pairs() {
    assert_fails(replay("### c\ntrue\n", ""), "has no recording");
    assert_fails(replay("### c\ntrue\n", "### c\ncall| :\nstatus 0\n"), "has no recording");
    assert_fails(replay("### c\ntrue\n", "### c\ncall| true\ncall| true\nstatus 0\n"), "has no recording");
    assert_fails(replay("", "### c\ncall| true\nstatus 0\n"), "has no case");
}

#[test]
fn a_pinned_case_has_to_differ_as_its_pin_says() {
    let recorded = |status| format!("### c\ncall| true\nstatus {status}\n");
    assert_passes(replay("### c [pinned: fault: why]\ntrue\n", &recorded(1)), 1);
    assert_fails(replay("### c [pinned: fault: why]\ntrue\n", &recorded(0)), "remove its pin");
    assert_fails(replay("### c [pinned: unsupported: why]\ntrue\n", &recorded(1)), "not stopped as such");
    assert_passes(
        replay("### c [pinned: unsupported: why]\ncat --version\n", "### c\ncall| cat --version\nstatus 0\n"),
        1,
    );
}

#[test]
fn a_shape_is_the_whole_output_of_a_call_that_succeeds() {
    let shape = |text: &str| wentle(folder(&[("shapes/t.shapes", &format!("### c\n{text}\n"))]), &["replay", "."]);
    assert_passes(shape("echo 12; echo b\n#~ \\d+\n#~ a|b"), 1);
    assert_fails(shape("echo 12x\n#~ \\d+"), "+ out| 12x");
    assert_fails(shape("echo 1; echo 2\n#~ \\d+"), "+ out| 2");
    assert_fails(shape("echo 1; false\n#~ \\d+"), "+ status 1");
    assert_fails(shape("echo 1"), "at least one line");
    assert_fails(shape("echo 1\n#~ ["), "unclosed");
}

#[test]
fn an_option_counts_only_where_a_passing_case_runs_it() {
    let cases = "### used\ncat -sT -- a\n### skipped\ntrue || cat -E a\n### wrong\ncat -v a\n";
    let recorded = "### used\ncall| cat -sT -- a\nout| one\nstatus 0\n### skipped\ncall| true || cat -E a\nstatus 0\n\
                    ### wrong\ncall| cat -v a\nstatus 0\n";
    let folder = folder(&[("cases/cat.cases", cases), ("recorded/cat.txt", recorded)]);
    let ran = wentle(folder, &["replay", "--options", ".", "cat"]);
    let is_untested = |option| ran.stdout.contains(&format!("UNTESTED cat {option} "));
    assert_eq!(["-s", "-T", "-E", "-v"].map(is_untested), [false, false, true, true], "{ran:?}");
    assert_eq!(ran.status, 1);
}

#[test]
fn a_mistake_in_the_folder_is_named() {
    for (files, topic, error) in [
        (&[][..], "t", "there are no cases here"),
        (&[("cases/t.cases", "")], "other", "no topic named 'other'"),
        (&[("cases/t.cases", "### c\n:\n### c\n:\n")], "t", "two cases are named c"),
        (&[("cases/t.cases", "### c [pinned: hunch: why]\n:\n")], "t", "KIND is one of"),
        (&[("cases/t.cases", ""), ("fixture.txt", "dir 755 0 .\nfile 644 0 no/parent\n")], "t", "line 2"),
    ] {
        let ran = wentle(folder(files), &["replay", ".", topic]);
        assert!(ran.status == 125 && ran.stderr.contains(error), "{ran:?}");
    }
}

#[test]
fn the_pages_count_and_explain_each_pin() {
    let folder = folder(&[("cases/t.cases", "### a\n: $(cat | wc)\n### b [pinned: by design: x | y]\nwc cat\n")]);
    assert_eq!(wentle(&folder, &["report", ".", "docs"]).status, 0);
    let page = |name| fs::read_to_string(folder.path().join("docs").join(name)).unwrap();
    for row in
        ["| t | 2 | 1 | 0 | 0 | 1 | 0 |", "| `cat` | 1 | 1 | 0 | 0 | 0 | 0 |", "| `wc` | 2 | 1 | 0 | 0 | 1 | 0 |"]
    {
        assert!(page("compatibility.md").contains(row), "{row}");
    }
    let differences = page("differences.md");
    assert!(differences.split_once("## By design").unwrap().1.contains("\n| t | x \\| y | `b` |\n"));
}
