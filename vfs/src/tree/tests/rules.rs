//! Mounts and their access rules, by every route to a file.

use super::*;
use crate::Errno::*;

/// Each way to change the file or to take its name away.
fn destroy(sh: Sh<'_>, path: &str) -> [Answer<()>; 8] {
    sh.write("/tmp/other", "").unwrap();
    sh.ln(path, "/tmp/link").unwrap();
    let results = [
        sh.write(path, ""),
        sh.write("/tmp/link", ""),
        sh.put(path, OpenMode::READ_WRITE, "x"),
        sh.rm(path),
        sh.mv(path, "/tmp/taken"),
        sh.mv("/tmp/other", path),
        sh.chmod(path, 0o777),
        sh.touch(path, Time(0)),
    ];
    sh.rm("/tmp/link").unwrap();
    results
}

#[test]
fn the_way_to_a_mount_exists_and_is_read_only() {
    let world = World::with(&["/data/f"]).mounted([Mount::at("/a/b/notes")]);
    world.commit(|sh| {
        assert_eq!(sh.ls("/").unwrap(), "a data home tmp");
        assert_eq!((sh.ls("/a").unwrap().as_str(), sh.stat("/a").unwrap().links), ("b", 3));
        assert_eq!([sh.mode("/"), sh.mode("/a/b"), sh.mode("/a/b/notes")], [0o555, 0o555, 0o755]);
        let refused = [
            sh.mkdir("/x"),
            sh.write("/a/x", ""),
            sh.mv("/data", "/tmp/data"),
            sh.rmdir("/a/b/notes"),
            sh.rmdir("/tmp"),
        ];
        assert_eq!(refused, [Err(ReadOnly); 5]);
        sh.write("/a/b/notes/f", "kept").unwrap();
        sh.rm("/data/f").unwrap();
        assert_eq!(sh.changes(), ["created /a/b/notes/f", "removed /data/f"]);
    });
    assert_eq!(world.run(|sh| sh.cat("/a/b/notes/f")).unwrap(), "kept");
}

#[test]
fn a_mounts_own_name_is_up_to_the_directory_around_it() {
    World::with(&["/docs/notes/", "/tmp/d/"]).mounted([Mount::at("/docs").read_only(), Mount::at("/docs/notes")]).run(
        |sh| {
            assert_eq!(
                [sh.rmdir("/docs/notes"), sh.mv("/docs/notes", "/tmp/n"), sh.mv("/tmp/d", "/docs/notes")],
                [Err(ReadOnly); 3]
            );
        },
    );
}

#[test]
fn a_mount_does_not_replace_a_file_that_the_store_has_there() {
    let world = World::with(&["/log"]);
    assert_eq!(world.mounted([Mount::at("/log")]).commit(|sh| sh.write("/log/f", "")), Err(NotDirectory));
    assert_eq!(world.run(|sh| sh.cat("/log")).unwrap(), "/log");
}

#[test]
fn nothing_changes_a_read_only_mount() {
    World::with(&["/docs/f"]).mounted([Mount::at("/docs").read_only()]).run(|sh| {
        assert_eq!(destroy(sh, "/docs/f"), [Err(ReadOnly); 8]);
        assert_eq!([sh.append("/docs/f", "x"), sh.mkdir("/docs/d"), sh.ln("f", "/docs/l")], [Err(ReadOnly); 3]);
        assert_eq!(sh.0.may(b"/docs/f", Permission::Write).unwrap(), Err(ReadOnly));
        assert_eq!([sh.mode("/docs"), sh.mode("/docs/f")], [0o555, 0o444]);
        assert_eq!(sh.0.own_mode(b"/docs/f").unwrap(), Ok(0o644));
        assert_eq!(sh.cat("/docs/f").unwrap(), "/docs/f");
    });
}

#[test]
fn a_read_only_call_writes_nowhere() {
    let mut world = World::with(&["/tmp/f", "/data/f"]);
    world.settings.read_only = true;
    world.run(|sh| assert_eq!([sh.write("new", ""), sh.rm("/tmp/f"), sh.append("/data/f", "")], [Err(ReadOnly); 3]));
}

#[test]
fn an_append_only_file_only_grows() {
    World::with(&["/log/f", "/log/d/"]).mounted([Mount::at("/log").append_only()]).run(|sh| {
        assert_eq!(destroy(sh, "/log/f"), [Err(NotPermitted); 8]);
        assert_eq!([sh.rmdir("/log/d"), sh.mv("/log/d", "/tmp/d")], [Err(NotPermitted); 2]);
        let file = sh.open("/log/f", OpenMode::APPEND).unwrap();
        assert_eq!(file.set_len(sh.0.task, 0).unwrap(), Err(NotPermitted));
        file.seek(0);
        file.write(sh.0.task, b"!").unwrap().unwrap();
        assert_eq!(sh.cat("/log/f").unwrap(), "/log/f!");
        assert_eq!([sh.write("/log/new", "x"), sh.chmod("/log/new", 0o600), sh.mkdir("/log/e")], [Ok(()); 3]);
        assert_eq!(sh.write("/log/new", ""), Err(NotPermitted));
        assert_eq!([sh.mode("/log"), sh.mode("/log/f")], [0o755, 0o644]);
    });
}

/// All that can be tried on a path, with the results.
fn probe(sh: Sh<'_>, path: &str) -> String {
    let below = format!("{path}/f");
    let reads =
        (sh.stat(path), sh.cat(path), sh.ls(path), sh.realpath(path), sh.cat(&below), sh.stat(&format!("{path}/..")));
    let parent = text(path::parent(path.as_bytes()));
    let around = (sh.ls(&parent), sh.stat(&parent).map(|metadata| metadata.links));
    format!("{reads:?} {around:?} {:?}", (destroy(sh, path), sh.mkdir(path), sh.rmdir(path), sh.write(&below, "")))
}

#[test]
fn a_hidden_path_behaves_the_same_whether_or_not_it_exists() {
    let mounts = || {
        [
            Mount::at("/kb").rule(Rule::hidden().matching("*.env").matching("/keys")),
            Mount::at("/kb/private").hidden(),
            Mount::at("/vault").hidden(),
        ]
    };
    let full = World::with(&["/kb/f", "/kb/.env", "/kb/keys/f", "/kb/private/f", "/vault/f"]).mounted(mounts());
    let empty = World::with(&["/kb/f"]).mounted(mounts());
    for path in ["/kb/.env", "/kb/keys", "/kb/private", "/vault"] {
        assert_eq!(full.run(move |sh| probe(sh, path)), empty.run(move |sh| probe(sh, path)), "{path}");
        full.run(move |sh| {
            let log = Log::refusing(None);
            let sh = Sh(Fs { gate: &log, ..sh.0 });
            assert_eq!(sh.stat(path), Err(NotFound));
            assert!(sh.write(path, "").is_err());
            assert_eq!(*log.lines.borrow(), [""; 0]);
            assert_eq!(Sh(Fs { cwd: path.as_bytes(), ..sh.0 }).cat("f"), Err(NotFound));
        });
    }
    assert_eq!(full.run(|sh| (sh.ls("/kb").unwrap(), sh.stat("/kb").unwrap().links)), ("f".into(), 2));
}

#[test]
fn a_protected_path_does_not_move_with_its_parent() {
    let paths = &["/kb/a/deep/x.env", "/kb/b/x.lock", "/kb/c/x.log", "/kb/d/sub/", "/kb/free/x", "/tmp/in/x.lock"];
    let rules = Mount::at("/kb")
        .rule(Rule::hidden().matching("*.env"))
        .rule(Rule::read_only().matching("*.lock"))
        .rule(Rule::append_only().matching("*.log"));
    World::with(paths).mounted([rules, Mount::at("/kb/d/sub").read_only()]).run(|sh| {
        assert_eq!(["/kb/a", "/kb/b", "/kb/c"].map(|dir| sh.mv(dir, "/tmp/out")), [Err(Denied); 3]);
        assert_eq!([sh.mv("/kb/d", "/tmp/out"), sh.mv("/kb/d/sub", "/tmp/out"), sh.rmdir("/kb/d/sub")], [Err(Busy); 3]);
        assert_eq!(sh.mv("/tmp/in", "/kb/in"), Err(Denied));
        assert_eq!([sh.rmdir("/kb/a/deep"), sh.mv("/kb/free", "/kb/a/deep")], [Err(Denied); 2]);
        assert_eq!(sh.mv("/kb/free", "/tmp/out"), Ok(()));
    });
}

#[test]
fn nothing_is_planted_in_a_hidden_mount() {
    let world = World::with(&["/tmp/in/private/f"]).mounted([Mount::at("/kb"), Mount::at("/kb/sub/private").hidden()]);
    world.run(|sh| {
        assert_eq!(sh.ls("/kb").unwrap(), "");
        assert_eq!([sh.mv("/tmp/in", "/kb/sub"), sh.ln("/tmp/in", "/kb/sub")], [Err(Denied); 2]);
    });
}

#[test]
fn the_last_rule_that_fits_the_actor_and_the_path_decides() {
    let mount = Mount::at("/kb")
        .hidden()
        .rule(Rule::read_only().for_actor("ann").for_actor("bob"))
        .rule(Rule::writable().for_actor("bob").matching("drafts/*.md"));
    let world = World::with(&["/kb/drafts/deep/a.md"]).mounted([mount]);
    let tries =
        |sh: Sh<'_>| ["/kb/drafts/b.md", "/kb/drafts/b.txt", "/kb/drafts/deep/a.md"].map(|path| sh.write(path, ""));
    assert_eq!(world.run(tries), [Err(NotFound); 3]);
    assert_eq!(world.as_actor("ann").run(tries), [Err(ReadOnly); 3]);
    assert_eq!(world.as_actor("bob").run(tries), [Ok(()), Err(ReadOnly), Err(ReadOnly)]);
    assert_eq!(world.mounts.visible_to("agent").count(), 0);
    assert_eq!(world.mounts.visible_to("ann").map(|(_, level)| level).collect::<Vec<_>>(), [AccessLevel::Read]);
}

#[test]
fn a_group_that_is_off_is_hidden_with_the_mounts_under_it() {
    let mut world =
        World::with(&["/billing/f"]).mounted([Mount::at("/billing").group("money"), Mount::at("/billing/log")]);
    assert_eq!(world.run(|sh| sh.ls("/billing")).unwrap(), "f log");
    world.mounts.set_group("money", false).unwrap();
    assert_eq!(world.run(|sh| (sh.ls("/").unwrap(), sh.stat("/billing/log"))), ("home tmp".into(), Err(NotFound)));
    assert_eq!(world.mounts.visible_to("agent").count(), 0);
    assert!(matches!(world.mounts.set_group("other", true), Err(MountError::UnknownGroup(_))));
}

#[test]
fn a_hidden_root_leaves_only_the_other_mounts() {
    World::with(&["/a/b/f", "/a/other", "/c"]).mounted([Mount::at("/").hidden(), Mount::at("/a/b")]).run(|sh| {
        assert_eq!(["/", "/a", "/a/b"].map(|dir| sh.ls(dir).unwrap()), ["a", "b", "f"]);
        assert!(sh.stat("/bin/cat").is_ok());
    });
}
