//! `wentle fmt`, as a user runs it.

mod support;

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::time::SystemTime;

use support::{Ran, command, wentle};
use tempfile::TempDir;

const UGLY: &str = "a|b\n";
const NEAT: &str = "a | b\n";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[track_caller]
fn assert_ran(ran: Ran, status: i32, stdout: &str, stderr: &str) {
    assert_eq!((ran.status, ran.stdout.as_str(), ran.stderr.as_str()), (status, stdout, stderr));
}

#[test]
fn a_call_or_stdin_goes_to_stdout() {
    let diff = "--- stdin\n+++ stdin\n@@ -1 +1 @@\n-a|b\n+a | b\n";
    for (args, input, status, stdout, stderr) in [
        (&["fmt"][..], UGLY, 0, NEAT, ""),
        (&["fmt"], NEAT, 0, NEAT, ""),
        (&["fmt", "-"], UGLY, 0, NEAT, ""),
        (&["fmt", "/dev/stdin"], UGLY, 0, NEAT, ""),
        (&["fmt", "-c", UGLY], "", 0, NEAT, ""),
        (&["fmt", "--check"], NEAT, 0, "", ""),
        (&["fmt", "--check"], UGLY, 1, "", "would format stdin\n"),
        (&["fmt", "--diff"], NEAT, 0, "", ""),
        (&["fmt", "--diff"], UGLY, 1, diff, ""),
        (&["fmt", "--diff", "--check"], UGLY, 1, diff, "would format stdin\n"),
        (&["fmt"], "a\n)", 2, "", "wentle: stdin: line 2: syntax error near unexpected token `)'\n"),
    ] {
        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(input.as_bytes()).unwrap();
        drop(writer);
        assert_ran(command(".", args).stdin(reader).output().unwrap().into(), status, stdout, stderr);
    }
}

#[test]
fn a_file_is_replaced_whole_and_keeps_its_mode() {
    let folder = folder(&[("a", UGLY)]);
    let path = folder.path().join("a");
    fs::set_permissions(&path, Permissions::from_mode(0o2751)).unwrap();
    let open_before = File::open(&path).unwrap();
    assert_ran(wentle(&folder, &["fmt", "a"]), 0, "", "formatted a\n");
    assert_eq!((read(&folder, "a").as_str(), fs::metadata(&path).unwrap().mode() & 0o7777), (NEAT, 0o2751));
    assert_eq!(io::read_to_string(open_before).unwrap(), UGLY);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_file_is_untouched_when_it_is_clean_or_only_checked() {
    for (text, flag, status) in [(NEAT, "--", 0), (NEAT, "--check", 0), (UGLY, "--check", 1), (UGLY, "--diff", 1)] {
        let folder = folder(&[("a", text)]);
        let path = folder.path().join("a");
        File::open(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert_eq!(wentle(&folder, &["fmt", flag, "a"]).status, status);
        assert_eq!((read(&folder, "a").as_str(), fs::metadata(&path).unwrap().mtime()), (text, 0));
    }
}

#[test]
fn the_diff_is_a_patch() {
    let folder = folder(&[("a b.sh", "if a;then b;fi")]);
    fs::write(folder.path().join("patch"), wentle(&folder, &["fmt", "--diff", "a b.sh"]).stdout).unwrap();
    let ran = wentle(&folder, &["--mount", ".:/project:rw", "-c", "patch -s -p0 <patch"]);
    assert_eq!((ran.status, read(&folder, "a b.sh").as_str()), (0, "if a; then\n  b\nfi\n"), "{ran:?}");
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let folder = folder(&[("a.sh", "a|b\n)"), ("b.sh", UGLY)]);
    let errors = "wentle: missing: No such file or directory (os error 2)\n\
                  wentle: ./a.sh: line 2: syntax error near unexpected token `)'\n";
    assert_ran(wentle(&folder, &["fmt", "--check", "missing", "."]), 2, "", &format!("{errors}would format ./b.sh\n"));
    assert_ran(wentle(&folder, &["fmt", "missing", "."]), 2, "", &format!("{errors}formatted ./b.sh\n"));
    assert_eq!([read(&folder, "a.sh"), read(&folder, "b.sh")], ["a|b\n)", NEAT]);
}

#[test]
fn a_folder_gives_its_shell_scripts() {
    for (name, head, is_script) in [
        ("a.sh", "", true),
        ("deep/er/a.bash", "", true),
        (".a.sh", "", true),
        ("a", "#!/bin/sh -e\n", true),
        ("a", "#! /usr/bin/env -S A=/b bash -e\n", true),
        ("a.cgi", "\u{feff}#!/bin/dash\r\n", true),
        ("a", "", false),
        ("a.txt", "", false),
        ("a", "#!/usr/bin/env python3\n", false),
        ("a.sh", "#!/bin/zsh\n", false),
        (".git/a.sh", "", false),
    ] {
        let ran = wentle(folder(&[(name, &format!("{head}{UGLY}"))]), &["fmt", "--check", "."]);
        assert_eq!(ran.status, i32::from(is_script), "{name} {head:?}: {ran:?}");
    }
}

#[test]
fn a_link_is_followed_only_if_it_is_named_and_stays_a_link() {
    let folder = folder(&[("outside/a.sh", UGLY), ("inside/b.sh", NEAT)]);
    symlink("../outside/a.sh", folder.path().join("inside/a.sh")).unwrap();
    symlink("../outside", folder.path().join("inside/folder")).unwrap();
    assert_ran(wentle(&folder, &["fmt", "inside"]), 0, "", "");
    assert_ran(wentle(&folder, &["fmt", "--check", "inside/folder"]), 1, "", "would format inside/folder/a.sh\n");
    assert_ran(wentle(&folder, &["fmt", "inside/a.sh"]), 0, "", "formatted inside/a.sh\n");
    assert!(folder.path().join("inside/a.sh").is_symlink());
    assert_eq!(read(&folder, "outside/a.sh"), NEAT);
}
