//! The walk's limits, permission bits, the working directory, the system's names and the gate.

use wentle_runtime::StopKind;

use super::*;
use crate::Errno::*;

#[test]
fn a_walk_follows_forty_links_and_no_more() {
    World::with(&["/home/agent/l0"]).run(|sh| {
        (1..=41).for_each(|n| sh.ln(&format!("l{}", n - 1), &format!("l{n}")).unwrap());
        assert_eq!(sh.realpath("l40").unwrap(), "/home/agent/l0");
        assert_eq!(sh.stat("l41"), Err(Loop));
    });
}

#[test]
fn paths_and_names_have_the_kernels_limits() {
    World::new().run(|sh| {
        assert_eq!(sh.stat(""), Err(NotFound));
        assert_eq!(sh.mkdir(&"n".repeat(255)), Ok(()));
        assert_eq!(sh.mkdir(&"n".repeat(256)), Err(NameTooLong));
        assert!(sh.stat(&"/".repeat(4095)).is_ok());
        assert_eq!(sh.stat(&"/".repeat(4096)), Err(NameTooLong));
        assert_eq!(sh.mkdir("a\0b"), Err(Invalid));
        assert_eq!(sh.realpath("/../..").unwrap(), "/");
    });
}

#[test]
fn permission_bits_hold_for_the_owner() {
    World::with(&["/home/agent/d/f", "/home/agent/d/sub/"]).run(|sh| {
        sh.chmod("d/f", 0o077).unwrap();
        assert_eq!(sh.cat("d/f"), Err(Denied));
        assert_eq!(sh.append("d/f", "x"), Err(Denied));
        sh.chmod("d/sub", 0o555).unwrap();
        assert_eq!(sh.mv("d/sub", "elsewhere"), Err(Denied));
        assert_eq!(sh.mv("d/sub", "d/beside"), Ok(()));
        sh.chmod("d", 0o555).unwrap();
        assert_eq!(
            [sh.rm("d/f"), sh.rm("d/none"), sh.mkdir("d/f"), sh.mkdir("d/new")],
            [Denied, NotFound, Exists, Denied].map(Err)
        );
        sh.chmod("d", 0o311).unwrap();
        assert_eq!(sh.ls("d"), Err(Denied));
        assert!(sh.stat("d/f").is_ok());
        sh.chmod("d", 0o644).unwrap();
        assert_eq!([sh.stat("d/f"), sh.stat("d/none"), sh.stat("d/.")], [Err(Denied); 3]);
        assert_eq!(sh.0.enter(b"d").unwrap(), Err(Denied));
        let entry = &sh.entries("d").unwrap()[0];
        assert!(!entry.is_reachable());
        assert_eq!(sh.0.read_dir_entry(entry).unwrap().unwrap_err(), Denied);
    });
}

#[test]
fn a_new_directory_inherits_set_group_id_and_a_write_clears_set_user_id() {
    World::with(&["/home/agent/d/f"]).run(|sh| {
        sh.chmod("d", 0o2755).unwrap();
        sh.mkdir("d/sub").unwrap();
        assert_eq!(sh.mode("d/sub"), 0o2755);
        sh.chmod("d/f", 0o6744).unwrap();
        sh.append("d/f", "x").unwrap();
        assert_eq!(sh.mode("d/f"), 0o2744);
    });
}

#[test]
fn the_working_directory_outlasts_its_name() {
    World::with(&["/home/agent/old/in/f"]).run(|home| {
        let sh = Sh(Fs { cwd: b"/home/agent/old/in", ..home.0 });
        home.mv("old", "new").unwrap();
        assert_eq!(sh.realpath("f").unwrap(), "/home/agent/new/in/f");
        sh.rm("f").unwrap();
        sh.rmdir("../in").unwrap();
        assert_eq!((sh.ls(".").unwrap().as_str(), sh.stat(".").unwrap().links), ("", 0));
        assert_eq!(sh.realpath("."), Err(NotFound));
        assert_eq!(sh.write("g", ""), Err(NotFound));
        assert_eq!(sh.realpath("..").unwrap(), "/home/agent/new");
        home.write("old", "").unwrap();
        assert_eq!(Sh(Fs { cwd: b"/home/agent/old", ..home.0 }).stat("none"), Err(NotFound));
    });
}

#[test]
fn an_entry_leads_to_what_has_its_name_now() {
    World::with(&["/home/agent/d/gone", "/home/agent/d/kept", "/home/agent/d/replaced"]).run(|sh| {
        let entries = sh.entries("d").unwrap();
        let read = |index: usize| sh.0.open_entry(&entries[index]).unwrap().and_then(|it| sh.rest(&file(it)));
        sh.write("d/kept", "edited").unwrap();
        assert_eq!(read(1).unwrap(), "edited");
        sh.mv("d/gone", "d/replaced").unwrap();
        assert_eq!(read(0), Err(NotFound));
        assert_eq!(read(2).unwrap(), "/home/agent/d/gone");
        sh.chmod("d", 0).unwrap();
        assert_eq!(read(1), Err(Denied));
    });
}

#[test]
fn devices_work_by_name_and_are_not_listed() {
    struct Stdin;
    impl OpenFiles for Stdin {
        fn metadata(&self, fd: i32) -> Option<Metadata> {
            (fd == 0).then(|| Device::Descriptor(0).metadata(NOW))
        }
    }
    World::new().run(|sh| {
        let sh = Sh(Fs { open_files: &Stdin, ..sh.0 });
        let device = |path: &str| match sh.0.open(path.as_bytes(), OpenMode::WRITE).unwrap()? {
            Opened::Device(device) => Ok(device),
            Opened::File(file) => panic!("{file:?}"),
        };
        sh.ln("../../dev/null", "sink").unwrap();
        assert_eq!(device("sink"), Ok(Device::Null));
        assert_eq!([device("/dev/stdin"), device("/dev/fd/0")], [Ok(Device::Descriptor(0)); 2]);
        assert_eq!([device("/dev/stdout"), device("/dev/fd/00")], [Err(NotFound); 2]);
        assert_eq!(device("/dev/other"), Err(ReadOnly));
        assert_eq!(sh.stat("/dev/stdin").unwrap().kind, Kind::Pipe);
        assert_eq!(sh.stat("/dev/null/"), Err(NotDirectory));
        assert_eq!(sh.rm("/dev/null"), Err(ReadOnly));
        assert_eq!(sh.ls("/dev"), Err(Denied));
        assert_eq!(sh.ls("/").unwrap(), "home tmp");
    });
}

#[test]
fn programs_can_be_seen_but_not_read() {
    World::new().run(|sh| {
        assert_eq!(sh.ls("/bin").unwrap(), "cat ls");
        assert_eq!(sh.mode("/bin/cat"), 0o755);
        assert_eq!(sh.0.may(b"/usr/bin/ls", Permission::Execute).unwrap(), Ok(()));
        assert_eq!(sh.stat("/bin/python"), Err(NotFound));
        assert_eq!(sh.write("/bin/cat", ""), Err(ReadOnly));
        assert_eq!(sh.0.open(b"/bin/cat", OpenMode::READ).unwrap_err().kind(), StopKind::Unsupported);
    });
}

#[test]
fn the_gate_is_told_physical_paths() {
    World::with(&["/tmp/d/f"]).run(|sh| {
        sh.ln("/tmp/d", "link").unwrap();
        let log = Log::refusing(None);
        let sh = Sh(Fs { gate: &log, ..sh.0 });
        sh.0.open_entry(&sh.entries("link").unwrap()[0]).unwrap().unwrap();
        sh.stat("link/none").unwrap_err();
        sh.mv("link/f", "link/../g").unwrap();
        let expected =
            ["List /tmp/d", "Listed /tmp/d", "Read /tmp/d/f", "Scanned /tmp/d/f", "Write /tmp/d/f", "Write /tmp/g"];
        assert_eq!(*log.lines.borrow(), expected);
    });
}

#[test]
fn what_the_gate_refuses_has_no_effect() {
    World::with(&["/home/agent/f", "/home/agent/d/"]).run(|sh| {
        let [writes, reads, lists] = [Access::Write, Access::Read, Access::List].map(|it| Log::refusing(Some(it)));
        let no = Sh(Fs { gate: &writes, ..sh.0 });
        let results = [
            no.write("f", ""),
            no.append("new", ""),
            no.mkdir("new"),
            no.ln("f", "new"),
            no.rm("f"),
            no.rmdir("d"),
            no.mv("f", "new"),
            no.chmod("f", 0),
            no.touch("f", Time(0)),
            Sh(Fs { gate: &reads, ..sh.0 }).put("f", OpenMode::READ_WRITE, "x"),
            Sh(Fs { gate: &lists, ..sh.0 }).stat("f").map(drop),
            Sh(Fs { gate: &lists, ..sh.0 }).ls("d").map(drop),
        ];
        assert_eq!(results, [Err(Denied); 12]);
        assert_eq!(sh.changes(), [""; 0]);
    });
}
