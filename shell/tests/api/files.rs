//! The host's own reads and writes.

use std::io::ErrorKind;

use wentle::{FileError, Kind, Mount, Verdict};

use crate::support::{Spy, after, text};

#[test]
fn the_host_and_the_agent_see_each_others_files() {
    let mut shell = after("").build().unwrap();
    shell.run("cd /tmp").unwrap();
    let content = b"\0\xff".repeat(100_000);
    shell.write_file(b"a/b/$(x) *\xfe", &content).unwrap();
    assert_eq!(text(&mut shell, "mv /tmp/a/b/* a/f; wc -c < a/f"), "200000\n");
    assert_eq!(shell.read_file("a/f").unwrap(), content);
    assert_eq!(shell.list_dir("a").unwrap(), [(b"b".to_vec(), Kind::Directory), (b"f".to_vec(), Kind::File)]);
    shell.remove_file("a/f").unwrap();
    assert_eq!(text(&mut shell, "ls a"), "b\n");
}

#[test]
fn access_rules_apply_and_hooks_do_not() {
    let builder = after("").mount(Mount::at("/log").append_only());
    let shell = builder.hook(Spy::new(|_| Verdict::deny("no"))).build().unwrap();
    shell.append_file("today", "a").unwrap();
    shell.append_file("today", "b").unwrap();
    for (result, kind) in [
        (shell.write_file("today", ""), ErrorKind::PermissionDenied),
        (shell.remove_file("today"), ErrorKind::PermissionDenied),
        (shell.write_file("today/x", ""), ErrorKind::NotADirectory),
        (shell.write_file("a\0b", ""), ErrorKind::InvalidInput),
        (shell.read_file("nosuch").map(drop), ErrorKind::NotFound),
        (shell.read_file("/log").map(drop), ErrorKind::IsADirectory),
        (shell.read_file("/dev/zero").map(drop), ErrorKind::InvalidInput),
    ] {
        assert!(matches!(&result, Err(FileError::Refused { error, .. }) if error.kind() == kind), "{result:?}");
    }
    assert_eq!(shell.read_file("/log/today").unwrap(), b"ab");
}

#[test]
fn a_write_over_a_limit_leaves_nothing() {
    let shell = after("").max_written(10).build().unwrap();
    assert!(matches!(shell.write_file("dir/f", [0; 11]), Err(FileError::Stopped(_))));
    assert_eq!(shell.list_dir(".").unwrap(), []);
}

#[test]
fn a_write_reaches_a_read_write_folder() {
    let folder = tempfile::tempdir().unwrap();
    let shell = after("").mount(Mount::host("/project", folder.path()).read_write()).build().unwrap();
    shell.write_file("dir/f", "text").unwrap();
    let fresh = after("").mount(Mount::host("/project", folder.path())).build().unwrap();
    assert_eq!(fresh.read_file("dir/f").unwrap(), b"text");
}
