//! The commands on history.

use std::fs;
use std::process::{Command, Stdio};

use crate::Db;
use crate::support::wentle;

on_each_backend!(
    the_log_tells_who_did_what_and_undo_takes_it_back,
    branches_are_forked_compared_and_deleted,
    patch_applies_every_form_of_a_diff,
    a_copy_takes_history_branches_and_overlays_there_and_back,
);

fn the_log_tells_who_did_what_and_undo_takes_it_back(db: Db) {
    let call = |call| db.ok(&["--actor", "ada", "--now", "2026-06-15T12:00:00Z", "-c", call]);
    call("mkdir d\necho 1 > d/f");
    call("mv d 'e e'");
    call("echo 2 >> 'e e/f'");
    let expected = "commit 4  2026-06-15T12:00:00Z  ada\n  $ echo 2 >> 'e e/f'\n  modified \"/home/agent/e e/f\"\n\n\
        commit 3  2026-06-15T12:00:00Z  ada\n  $ mv d 'e e'\n  renamed  /home/agent/d/ -> \"/home/agent/e e/\"\n\n\
        commit 2  2026-06-15T12:00:00Z  ada\n  $ mkdir d\n  > echo 1 > d/f\n  created  /home/agent/d/f\n";
    assert_eq!(db.ok(&["log", "/home/agent/e e/f"]), expected);
    assert_eq!(db.ok(&["--at", "2", "-c", "cat d/f"]), "1\n");
    db.fails(&["--at", "2", "-c", "echo > d/f"], "d/f: ");
    db.fails(&["--at", "9", "-c", ":"], "no commit 9");
    db.fails(&["undo", "2"], "cannot undo commit 2: \"/home/agent/d\" has changed since");
    db.ok(&["undo", "3"]);
    assert_eq!(db.call("cat d/f"), "1\n2\n");
    db.ok(&["undo"]);
    assert_eq!(db.ok(&["diff", "4"]), "");
}

fn branches_are_forked_compared_and_deleted(db: Db) {
    db.call("echo 1 > f");
    db.call("echo 2 > f");
    db.ok(&["fork", "draft", "--at", "2"]);
    db.ok(&["--branch", "draft", "--durability", "power", "-c", "mv f g"]);
    assert_eq!(db.ok(&["branches"]), "main   commit 3\ndraft  commit 4, forked from main at 2\n");
    assert_eq!(db.ok(&["diff", "--paths", "main@2", "draft"]), "renamed  /home/agent/f -> /home/agent/g\n");
    db.fails(&["fork", "draft"], "already exists");
    db.fails(&["fork", "12"], "cannot name a branch");
    db.fails(&["branches", "--delete", "main"], "cannot be deleted");
    db.fails(&["backup", &db.location], "already exists");
    db.ok(&["branches", "--delete", "draft"]);
    db.fails(&["log", "--branch", "draft"], "no branch named 'draft'");
}

#[test]
fn a_closed_pipe_ends_a_diff_quietly() {
    let db = Db::new();
    db.call("seq 50000 > f");
    let mut child = db.command(&["diff"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(141), &b""[..]));
}

/// Needs GNU `patch` and `find` on the host.
fn patch_applies_every_form_of_a_diff(db: Db) {
    const BEFORE: &str = "seq 40 > long; printf 'no end' > open; : > empty; echo x > gone; echo s > script
        ln -s long link; ln -s long unlinked; echo file > becomes-link; echo y > emptied; : > filled; echo q > 'a b'
        mkdir -p dir/sub; echo 1 > dir/kept; echo 2 > dir/sub/edited; echo 3 > dir/out; echo 4 > dir/dropped
        echo left > l; echo right > r; printf 'a\\r\\n-- b\\r\\n' > crlf";
    const CALL: &str = "sed -i '1d; 8s/$/x/; 16d; 40a end' long; echo ' at last' >> open; rm empty gone unlinked
        chmod 755 script; ln -sf open link; ln -sf long becomes-link; : > emptied; echo z > filled; : > new-empty
        mv 'a b' $'tab\\t\"\\xff'; echo new > $'line\\nbreak é'; mv l t; mv r l; mv t r; printf '++ c' >> crlf
        mv dir moved; echo more >> moved/sub/edited; mv moved/out out; rm moved/dropped; chmod 600 moved/kept";
    db.call(BEFORE);
    let pending = db.ok(&["--dry-run", "-c", CALL]);
    db.call(CALL);
    assert_eq!(db.ok(&["diff"]), pending);
    assert_eq!(db.ok(&["diff", "2", "3"]), pending);

    db.ok(&["export", "--at", "2", "/", "patched"]);
    db.ok(&["export", "/", "wanted"]);
    fs::write(db.folder.path().join("changes"), &pending).unwrap();
    let host = |dir: &str, script: &str| {
        let output = Command::new("sh").args(["-ec", script]).current_dir(db.folder.path().join(dir)).output().unwrap();
        assert!(output.status.success(), "{output:?}\n{pending}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    host("patched", "patch --batch -p1 < ../changes");
    let describe = "find home -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort";
    assert_eq!(host("patched", describe), host("wanted", describe));
}

#[test]
fn what_a_patch_cannot_carry_is_named() {
    let diff =
        Db::new().ok(&["--dry-run", "-c", "printf '\\0' > /tmp/b; truncate -s 70M /tmp/h; mkdir /tmp/d; printf x"]);
    let expected = "x\nBinary files /dev/null and b/tmp/b differ\nDirectory b/tmp/d is created\n\
                    Large files /dev/null and b/tmp/h differ\n";
    assert_eq!(diff, expected);
}

fn a_copy_takes_history_branches_and_overlays_there_and_back(db: Db) {
    let (from, there, back) = (Db::new(), db, Db::new());
    let file = |db: &Db| db.folder.path().join("s.db").display().to_string();
    let copy = |from: &str, to: &str| wentle(&there.folder, &["copy", "--from", from, "--to", to]);
    fs::create_dir(from.folder.path().join("host")).unwrap();
    from.call("seq 50000 > f");
    from.ok(&["fork", "draft"]);
    from.ok(&["--branch", "draft", "-c", "mv f g"]);
    from.ok(&["--mount", "host:/project:overlay", "-c", "echo waiting > new"]);
    assert_eq!(copy(&file(&from), &there.location).stdout, "copied 2 branches\n");
    assert_eq!(copy(&there.location, &file(&back)).status, 0);
    for args in [&["log", "-p"][..], &["log", "--branch", "draft"], &["branches"], &["diff"]] {
        assert_eq!([there.ok(args), back.ok(args)], [from.ok(args), from.ok(args)]);
    }
    let again = copy(&file(&back), &there.location);
    assert!(again.status == 125 && again.stderr.contains("a copy replaces nothing"), "{again:?}");
    there.ok(&["apply"]);
    assert_eq!(fs::read_to_string(from.folder.path().join("host/new")).unwrap(), "waiting\n");
}
