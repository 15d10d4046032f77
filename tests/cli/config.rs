//! `--config FILE`.

use std::fs;

use tempfile::TempDir;

use crate::support::{Ran, wentle};
use crate::{assert_fails, assert_prints, folder, names};

const AGENT: &str = r#"db = "agent.db"
actor = "support"
tz = "Asia/Tokyo"
now = 2026-06-15T12:00:00Z
timeout = 2.5
max-memory = "64M"

[env]
TEAM = "blue"

[groups]
billing = false

[[mount]]
path = "/invoices"
group = "billing"

[[mount]]
path = "/notes"
folder = "../notes"
guide = "What we know"

[[mount.rule]]
access = "hidden"
paths = ["*.env"]

[[mount]]
path = "/log"
access = "append"

[[mount.rule]]
access = "write"
actors = ["admin"]
"#;

/// A folder with `etc/agent.toml`, which lies apart from where wentle starts.
fn configured(text: impl AsRef<[u8]>) -> TempDir {
    let folder = folder();
    fs::create_dir(folder.path().join("etc")).unwrap();
    fs::write(folder.path().join("etc/agent.toml"), text).unwrap();
    fs::write(folder.path().join("notes/keys.env"), "secret").unwrap();
    folder
}

fn run(folder: &TempDir, flags: &[&str], call: &str) -> Ran {
    wentle(folder, &[&["--config", "etc/agent.toml"], flags, &["-c", call]].concat())
}

#[test]
fn a_file_gives_mounts_guides_groups_rules_and_settings_however_it_was_saved() {
    for text in [AGENT.to_owned(), format!("\u{feff}{}", AGENT.replace('\n', "\r\n"))] {
        let folder = configured(text);
        let call = "pwd; ls; echo $TEAM; date +%R; help | grep -o '2.5 s.*64 MiB\\|/notes .*'; [ ! -e /invoices ]";
        let expected =
            "/notes\na.txt\nblue\n21:00\n2.5 s, 1000000 commands, 64 MiB\n/notes (read-only): What we know\n";
        assert_prints(run(&folder, &[], call), expected);
        assert_prints(run(&folder, &[], "echo one >> /log/l; rm /log/l 2>/dev/null; cat /log/l"), "one\n");
        assert!(wentle(&folder, &["log", "--db", "etc/agent.db"]).stdout.contains("support"));
    }
}

#[test]
fn flags_add_to_the_file_and_override_it() {
    let folder = configured(AGENT);
    let flags = ["--actor", "admin", "--env", "TEAM=red", "--group", "billing=on", "--db", "other.db", "--tz", "UTC"];
    assert_prints(
        run(&folder, &flags, "pwd; echo $TEAM; date +%R; touch /log/l; rm /log/l"),
        "/invoices\nred\n12:00\n",
    );
    assert_eq!(names(&folder), ["etc", "notes", "other.db"]);
    assert_prints(run(&folder, &["--mount", "notes:/more"], "ls /more"), "a.txt\nkeys.env\n");
    assert_prints(run(&folder, &["--at", "1"], "ls /log"), "");
}

#[test]
fn a_flag_replaces_the_folder_of_a_mount_and_keeps_its_rules() {
    let folder = configured(AGENT);
    fs::rename(folder.path().join("notes"), folder.path().join("moved")).unwrap();
    assert_prints(run(&folder, &["--mount", "moved:/notes/:rw"], "touch new; ls"), "a.txt\nnew\n");
    assert!(folder.path().join("moved/new").exists());
}

#[test]
fn an_overlay_waits_and_a_read_write_mount_does_not() {
    for (mode, is_written) in [("overlay", false), ("rw", true)] {
        let folder = configured(format!("[[mount]]\npath = '/n'\nfolder = '../notes'\nmode = '{mode}'"));
        assert_prints(run(&folder, &[], "echo x > new; cat new"), "x\n");
        assert_eq!(folder.path().join("notes/new").exists(), is_written);
    }
}

#[test]
fn the_agent_cannot_reach_its_configuration_or_its_audit() {
    let text = "audit = 'a[1].jsonl'\n[[mount]]\npath = '/p'\nfolder = '..'\nmode = 'rw'";
    let folder = configured(text);
    let ran = run(&folder, &[], "ls -A etc; echo > etc/agent.toml; echo > 'etc/a[1].jsonl'; mv etc moved; rm -r etc");
    assert_eq!(ran.stdout, "");
    assert_eq!(fs::read_to_string(folder.path().join("etc/agent.toml")).unwrap(), text);
    assert!(fs::read_to_string(folder.path().join("etc/a[1].jsonl")).unwrap().starts_with(r#"{"event":"call""#));
}

#[test]
fn every_error_names_the_file_and_the_line() {
    const STORE: &str = "[[mount]]\npath = '/a'\n";
    const HOST: &str = "[[mount]]\npath = '/a'\nfolder = '.'\n";
    const RULE: &str = "[[mount]]\npath = '/a'\n[[mount.rule]]\naccess = 'read'\n";
    // The fault is on the last line.
    for (before, fault, message) in [
        ("", "actor = ", "quoted"),
        ("actor = 'a'\n", "actor = 'b'", "duplicate key"),
        ("", "actr = 'a'", "unknown field `actr`, expected one of `db`"),
        ("", "actor = 3", "expected a string"),
        ("", "syntax = 'half'", "expected `full` or `core`"),
        ("", "timeout = 0", "above zero"),
        ("", "timeout = true", "above zero"),
        ("", "max-memory = '3 apples'", "K, M or G"),
        ("", "max-commands = -1", "-1"),
        ("", "now = 2026-06-15", "2026-06-15T12:00:00Z"),
        ("", "tz = 'Mars/Olympus'", "unknown time zone"),
        ("", "cwd = '/nosuch'", "cannot start in '/nosuch'"),
        ("", "branch = 'nosuch'", "no branch named 'nosuch'"),
        ("", "db = 'agent.toml'", "not a wentle store"),
        ("", "audit = 'nosuch/audit'", "cannot open the audit"),
        ("[env]\nA = 'a'\n", "1x = 'a'", "cannot set the variable '1x'"),
        ("[groups]\n", "nosuch = false", "no mount is in the group 'nosuch'"),
        ("", "[[mount]]", "missing field `path`"),
        ("", "[mount]", "[[mount]]"),
        ("[[mount]]\n", "path = 'a'", "must start with /"),
        (STORE, "gide = 'x'", "unknown field `gide`"),
        (STORE, "folder = 'nosuch'", "etc/nosuch"),
        (STORE, "folder = ''", "the folder is empty"),
        (STORE, "mode = 'rw'", "only a `folder` has a mode"),
        (STORE, "access = 'all'", "`hidden`, `read`, `append`, `write`"),
        (STORE, r#"guide = "a\nb""#, "must be one line"),
        (&format!("{STORE}[[mount]]\n"), "path = '/a/'", "two mounts"),
        (HOST, "access = 'write'", "`overlay` or `rw`"),
        (&format!("{HOST}[[mount.rule]]\n"), "access = 'append'", "`overlay` or `rw`"),
        (RULE, "actors = []", "the list is empty"),
        (RULE, "path = ['a']", "unknown field `path`"),
        (&format!("{RULE}paths = [\n'fine',\n"), "'[a']", "bad pattern '[a'"),
    ] {
        let text = format!("# An agent\n{before}{fault}");
        let ran = run(&configured(&text), &[], "echo ran");
        assert!(
            ran.stderr.starts_with(&format!("wentle: etc/agent.toml:{}: ", text.lines().count())),
            "{text}: {ran:?}"
        );
        assert_fails(ran, 2, message);
    }
}

#[test]
fn a_fault_of_a_flag_is_not_blamed_on_the_file() {
    let ran = run(&configured(AGENT), &["--tz", "Mars/Olympus"], "echo ran");
    assert!(ran.stderr.starts_with("wentle: unknown time zone"), "{ran:?}");
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    assert_fails(run(&configured(b"\nactor = 'caf\xe9'"), &[], ":"), 2, "etc/agent.toml:2: save the file as UTF-8");
    assert_fails(run(&folder(), &[], ":"), 2, "etc/agent.toml: No such file");
    assert_fails(wentle(folder(), &["--config", "/dev/zero", "-c", ":"]), 2, "at most 64 MiB");
}
