//! Host folders and custom sources.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use tempfile::TempDir;
use wentle_runtime::StopKind;

use super::*;
use crate::Errno::*;
use crate::tree::cache;

/// A folder `shared`, which is mounted at `/project`, beside a folder `outside`, which is not.
fn folders() -> (TempDir, PathBuf, PathBuf) {
    let temporary = tempfile::tempdir().unwrap();
    let [shared, outside] = ["shared", "outside"].map(|name| temporary.path().join(name));
    for (folder, content) in [(shared.join("sub"), "shared"), (outside.clone(), "outside")] {
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("f"), content).unwrap();
    }
    (temporary, shared, outside)
}

fn project(folder: &Path) -> World {
    World::with(&["/tmp/stored"]).mounted([Mount::host("/project", folder)])
}

#[test]
fn a_host_folder_can_be_read_and_not_changed() {
    let (_temporary, shared, _) = folders();
    project(&shared).run(|sh| {
        assert_eq!(sh.cat("/project/sub/../sub/f").unwrap(), "shared");
        let sub = &sh.entries("/project").unwrap()[0];
        assert_eq!((sub.metadata.size, sub.metadata.mode & 0o222), (4096, 0));
        let file = file(sh.0.open_entry(&sh.0.read_dir_entry(sub).unwrap().unwrap()[0]).unwrap().unwrap());
        assert!(file.version().unwrap().to_string().starts_with("6@"));
        assert_eq!(file.skip_lines(sh.0.task, 1).unwrap(), Ok(None));
        sh.open("copy", OpenMode::WRITE).unwrap().copy_from(sh.0.task, &file).unwrap().unwrap();
        assert_eq!(sh.cat("copy").unwrap(), "shared");
        let changes = [
            sh.write("/project/new", ""),
            sh.rm("/project/sub/f"),
            sh.mv("/project/sub", "mine"),
            sh.mv("copy", "/project/copy"),
        ];
        assert_eq!(changes, [Err(ReadOnly); 4]);
    });
}

#[test]
fn a_hosts_link_resolves_in_the_tree() {
    let (_temporary, shared, outside) = folders();
    symlink(outside.join("f"), shared.join("absolute")).unwrap();
    symlink("../outside", shared.join("relative")).unwrap();
    symlink("../tmp/stored", shared.join("stored")).unwrap();
    symlink("sub/f", shared.join("inside")).unwrap();
    project(&shared).run(|sh| {
        assert_eq!(
            [sh.cat("/project/absolute"), sh.cat("/project/relative/f"), sh.cat("/project/../outside/f")],
            [NotFound; 3].map(Err)
        );
        assert_eq!(sh.cat("/project/stored").unwrap(), "/tmp/stored");
        assert_eq!(sh.cat("/project/inside").unwrap(), "shared");
    });
}

#[test]
fn a_link_swapped_in_during_the_call_is_not_followed() {
    let (_temporary, shared, outside) = folders();
    fs::write(shared.join("top"), "shared").unwrap();
    project(&shared).run(move |sh| {
        let entries = sh.entries("/project").unwrap();
        sh.stat("/project/sub").unwrap();
        fs::remove_dir_all(shared.join("sub")).unwrap();
        symlink(&outside, shared.join("sub")).unwrap();
        fs::remove_file(shared.join("top")).unwrap();
        symlink(outside.join("f"), shared.join("top")).unwrap();
        assert!(sh.cat("/project/sub/f").is_err());
        assert!(sh.0.read_dir_entry(&entries[0]).unwrap().is_err());
        assert!(sh.0.open_entry(&entries[1]).unwrap().is_err());
    });
}

#[test]
fn a_fifo_is_refused_even_when_it_takes_a_files_place() {
    let (_temporary, shared, _) = folders();
    let mkfifo = |path: PathBuf| assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
    mkfifo(shared.join("fifo"));
    project(&shared).run(move |sh| {
        assert_eq!(sh.stat("/project/fifo").unwrap().kind, Kind::Pipe);
        assert_eq!(sh.cat("/project/fifo"), Err(Denied));
        let entries = sh.entries("/project/sub").unwrap();
        fs::remove_file(shared.join("sub/f")).unwrap();
        mkfifo(shared.join("sub/f"));
        assert_eq!(sh.0.open_entry(&entries[0]).unwrap().unwrap_err(), Denied);
    });
}

#[test]
fn rules_and_inner_mounts_hold_on_a_host_folder() {
    let (_temporary, shared, _) = folders();
    symlink("sub/f", shared.join("link")).unwrap();
    let host = Mount::host("/project", &shared).rule(Rule::hidden().matching("sub"));
    let world = World::new().mounted([host, Mount::at("/project/build/out")]);
    world.commit(|sh| {
        assert_eq!(sh.ls("/project").unwrap(), "build link");
        assert_eq!(sh.cat("/project/link"), Err(NotFound));
        assert_eq!(
            [sh.write("/project/build/f", ""), sh.write("/project/build/out/f", "made")],
            [Err(ReadOnly), Ok(())]
        );
    });
    assert_eq!(world.run(|sh| sh.cat("/project/build/out/f")).unwrap(), "made");
    assert!(!shared.join("build").exists());
}

#[test]
fn a_host_folder_does_not_show_the_stores_own_files() {
    let (_temporary, shared, _) = folders();
    let world = World { store: Store::open(shared.join("own.db")).unwrap(), ..World::new() };
    world.mounted([Mount::host("/project", &shared)]).run(|sh| {
        assert_eq!((sh.ls("/project").unwrap().as_str(), sh.stat("/project/own.db")), ("sub", Err(NotFound)));
    });
}

#[test]
fn a_host_folder_can_be_the_root() {
    let (_temporary, shared, _) = folders();
    World::new().mounted([Mount::host("/", &shared)]).commit(|sh| {
        assert_eq!(sh.ls("/").unwrap(), "home sub tmp");
        assert_eq!(sh.cat("/sub/f").unwrap(), "shared");
        assert_eq!([sh.write("/f", ""), sh.write("f", "")], [Err(ReadOnly), Ok(())]);
    });
}

#[test]
fn an_overlay_shows_its_own_entries_and_those_of_the_host_that_it_has_not_taken() {
    let (_temporary, shared, _) = folders();
    for name in ["edited", "kept", "removed"] {
        fs::write(shared.join(name), "host").unwrap();
    }
    let world = World::new().mounted([Mount::host("/project", &shared).overlay()]);
    let before = world.run(|sh| ["/project", "/project/sub"].map(|dir| sh.stat(dir).unwrap().inode));
    world.commit(|sh| {
        sh.write("/project/edited", "agent").unwrap();
        sh.rm("/project/removed").unwrap();
        sh.mkdir("/project/made").unwrap();
        sh.write("/project/sub/new", "").unwrap();
    });
    fs::write(shared.join("made"), "host").unwrap();
    world.run(move |sh| {
        assert_eq!(sh.ls("/project").unwrap(), "edited kept made sub");
        let texts = ["edited", "kept", "removed"].map(|name| sh.cat(&format!("/project/{name}")));
        assert_eq!(texts, [Ok("agent".into()), Ok("host".into()), Err(NotFound)]);
        assert_eq!(["/project", "/project/sub"].map(|dir| sh.stat(dir).unwrap().inode), before);
        assert_eq!(["/project", "/project/edited"].map(|path| sh.stat(path).unwrap().links), [4, 1]);
    });
    fs::remove_dir_all(shared.join("sub")).unwrap();
    assert_eq!(world.run(|sh| (sh.ls("/project/sub"), sh.cat("/project/sub/f"))), (Ok("new".into()), Err(NotFound)));
}

#[test]
fn a_name_on_the_host_is_found_without_a_listing_unless_patterns_apply() {
    let (_temporary, shared, _) = folders();
    let sees_a_later_file = |mount, name: &'static str| {
        let later = shared.join(name);
        World::new().mounted([mount]).run(move |sh| {
            sh.ls("/project").unwrap();
            fs::write(later, "").unwrap();
            sh.stat(&format!("/project/{name}")).is_ok()
        })
    };
    assert!(sees_a_later_file(Mount::host("/project", &shared), "first"));
    assert!(!sees_a_later_file(Mount::host("/project", &shared).rule(Rule::hidden().matching("*.env")), "second"));
}

#[test]
fn a_call_keeps_the_directories_that_it_has_walked_up_to_a_bound() {
    let (_temporary, shared, _) = folders();
    let world = project(&shared);
    // Each of these takes about 8 KiB of the 4 MiB.
    let deep = |depth| format!("/tmp{}", format!("/{}", "n".repeat(250)).repeat(depth));
    world.commit(move |sh| {
        (1..=16).for_each(|depth| sh.mkdir(&deep(depth)).unwrap());
        (0..600).for_each(|n| sh.mkdir(&format!("{}/{n}", deep(16))).unwrap());
    });
    world.run(move |sh| {
        let after_walking = |mut names: std::ops::Range<u32>| {
            assert!(names.all(|n| sh.stat(&format!("{}/{n}", deep(16))).is_ok()));
            sh.stat("/project/sub").map(drop)
        };
        sh.stat("/project/sub").unwrap();
        fs::remove_dir_all(shared.join("sub")).unwrap();
        assert_eq!([after_walking(0..400), after_walking(400..600)], [Ok(()), Err(NotFound)]);
    });
}

/// A source that writes down what it is asked.
#[derive(Default)]
struct Tickets(Arc<Mutex<Vec<String>>>);

impl Source for Tickets {
    fn list(&self, directory: &[u8]) -> io::Result<Vec<SourceEntry>> {
        self.0.lock().unwrap().push(format!("list {}", text(directory)));
        Ok(match directory {
            b"" => ["open", "bad"].map(SourceEntry::directory).into(),
            b"open" => ["one", "locked", "down", "bug"].map(|name| SourceEntry::file(name, 5)).into(),
            _ => vec![SourceEntry::file("../up", 0)],
        })
    }

    fn read(&self, file: &[u8]) -> io::Result<Vec<u8>> {
        self.0.lock().unwrap().push(format!("read {}", text(file)));
        match file {
            b"open/one" => Ok(b"first".into()),
            b"open/locked" => Err(io::ErrorKind::PermissionDenied.into()),
            b"open/down" => Err(io::Error::other("the server is down")),
            _ => panic!("a bug in the source"),
        }
    }
}

#[test]
fn a_source_is_asked_only_for_what_is_needed() {
    let tickets = Tickets::default();
    let asked = Arc::clone(&tickets.0);
    World::new().mounted([Mount::source("/tickets", tickets)]).run(|sh| {
        assert_eq!(sh.ls("/tickets").unwrap(), "bad open");
        assert_eq!(sh.stat("/tickets/open/down").unwrap().size, 5);
        assert_eq!(sh.cat("/tickets/open/one").unwrap(), "first");
        assert_eq!(sh.write("/tickets/open/one", ""), Err(ReadOnly));
    });
    assert_eq!(*asked.lock().unwrap(), ["list ", "list open", "read open/one"]);
}

#[test]
fn a_failing_source_stops_the_call() {
    let world = World::new().mounted([Mount::source("/tickets", Tickets::default())]);
    assert_eq!(world.run(|sh| sh.cat("/tickets/open/locked")), Err(Denied));
    for (path, cause) in [("open/down", "the server is down"), ("open/bug", "a bug in the source"), ("bad/f", "../up")]
    {
        let stop = world.run(move |sh| sh.0.open(format!("/tickets/{path}").as_bytes(), OpenMode::READ).unwrap_err());
        assert_eq!(stop.kind(), StopKind::Host);
        assert!(stop.message().contains(cause), "{stop}");
    }
}

#[test]
fn a_call_keeps_listings_up_to_a_bound() {
    /// Each directory has as many files as its name says.
    struct Counted(Arc<Mutex<Vec<String>>>, [usize; 3]);
    impl Source for Counted {
        fn list(&self, directory: &[u8]) -> io::Result<Vec<SourceEntry>> {
            self.0.lock().unwrap().push(text(directory));
            Ok(match text(directory).parse::<usize>() {
                Ok(files) => (0..files).map(|n| SourceEntry::file(n.to_string(), 0)).collect(),
                Err(_) => self.1.map(|files| SourceEntry::directory(files.to_string())).into(),
            })
        }

        fn read(&self, _: &[u8]) -> io::Result<Vec<u8>> {
            Ok(Vec::new())
        }
    }
    // A listing counts as one more than its entries, so the root's and this one's just fill the room.
    let large = cache::MOST_ENTRIES - 5;
    let asked = Arc::default();
    World::new().mounted([Mount::source("/s", Counted(Arc::clone(&asked), [large, 0, 1]))]).run(move |sh| {
        for files in [large, 0, 0, 1, 0] {
            assert_eq!(sh.stat(&format!("/s/{files}/none")), Err(NotFound));
        }
    });
    assert_eq!(*asked.lock().unwrap(), ["", &large.to_string(), "0", "1", "0"]);
}
