//! `--mount HOST:PATH:overlay|rw`, `wentle diff`, `apply` and `discard`.

use std::time::Duration;

use crate::Project;
use crate::support::{Ran, command, wentle};

impl Project {
    fn wentle(&self, args: &[&str]) -> Ran {
        wentle(&self.top, &[args, &["--db", "s.db"]].concat())
    }

    #[track_caller]
    fn ok(&self, args: &[&str]) -> String {
        let ran = self.wentle(args);
        assert_eq!((ran.status, &*ran.stderr), (0, ""), "{args:?}");
        ran.stdout
    }

    #[track_caller]
    fn call(&self, call: &str) -> String {
        self.ok(&["--mount", "p:/p:overlay", "--timeout", "300", "-c", call])
    }
}

#[test]
fn diff_apply_and_discard_need_only_the_store() {
    let project = Project::new();
    project.call("echo x >> a");
    project.call("mv b d/c");
    assert_eq!(project.ok(&["diff", "--paths"]), "modified /p/a\nrenamed  /p/b -> /p/d/c\n");
    project.ok(&["discard"]);
    assert_eq!(project.call("cat a"), "a\n");
    project.ok(&["undo"]);

    project.write("a", "the host's\n");
    let ran = project.wentle(&["apply"]);
    assert!(ran.status == 125 && ran.stderr.contains("/p/a changed on the host meanwhile"), "{ran:?}");
    assert!(project.ok(&["diff"]).contains("-the host's\n+a\n+x\n"));
    assert!(project.ok(&["apply", "--force"]).starts_with("applied 3 changes to /"));
    assert_eq!([project.read("a"), project.read("d/c")], ["a\nx\n", "b\n"]);
    assert_eq!(project.ok(&["apply"]), "nothing to apply\n");
}

#[test]
fn a_moved_folder_is_given_again() {
    let project = Project::new();
    project.call("echo x >> a");
    std::fs::rename(project.top.path().join("p"), project.top.path().join("q")).unwrap();
    assert_eq!(project.wentle(&["apply"]).status, 125);
    project.ok(&["apply", "--mount", "q:/p"]);
    assert_eq!(std::fs::read_to_string(project.top.path().join("q/a")).unwrap(), "a\nx\n");
}

#[test]
fn rw_needs_no_store_and_a_stopped_call_or_a_dry_run_writes_nothing() {
    let project = Project::new();
    let status = |args: &[&str]| wentle(project.path(""), &[&["--mount", ".:/project:rw"], args].concat()).status;
    assert_eq!(status(&["-c", "echo x >> a"]), 0);
    assert_eq!(status(&["--dry-run", "-c", "echo y >> a"]), 0);
    assert_eq!(status(&["--max-commands", "9", "-c", "while :; do echo z >> a; done"]), 125);
    assert_eq!(project.read("a"), "a\nx\n");
}

#[test]
fn no_mount_shows_or_replaces_the_stores_own_files() {
    let project = Project::new();
    for mount in [".:/t:ro", ".:/t:overlay", ".:/t:rw"] {
        let ran = project.wentle(&["--mount", mount, "-c", "ls -A; cat s.db s.db-wal s.db-shm"]);
        assert_eq!((&*ran.stdout, ran.stderr.matches("No such file").count()), ("p\n", 3), "{mount}");
    }
    for name in ["s.db", "s.db-wal", "s.db-shm", "s.db-journal"] {
        let ran = project.wentle(&["--mount", ".:/t:rw", "-c", &format!("echo x > {name}")]);
        assert!(ran.status == 125 && ran.stderr.contains("belongs to the store"), "{ran:?}");
    }
    project.ok(&["verify"]);
}

const FILES: usize = 3000;

/// A project whose apply was killed, unless that wrote all its files first.
fn half_applied() -> Option<Project> {
    let project = Project::new();
    project.call(&format!("rm -r d; echo x >> a; mkdir n; for i in {{1..{FILES}}}; do echo $i > n/$i; done"));
    let mut apply = command(&project.top, &["apply", "--db", "s.db"]).spawn().unwrap();
    while !project.path("n/1").exists() && apply.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(200));
    }
    apply.kill().unwrap();
    apply.wait().unwrap();
    (project.path("n").read_dir().unwrap().count() < FILES).then_some(project)
}

#[test]
fn a_killed_apply_is_finished_by_the_next() {
    let project = (0..20).find_map(|_| half_applied()).expect("one kill comes in time");
    assert_eq!(project.call("cat a; cat n/* | wc -l"), format!("a\nx\n{FILES}\n"));

    project.ok(&["apply"]);
    assert_eq!(project.path("n").read_dir().unwrap().count(), FILES);
    assert!((1..=FILES).all(|number| project.read(&format!("n/{number}")) == format!("{number}\n")));
    assert_eq!((project.read("a"), project.path("d").exists()), ("a\nx\n".into(), false));
    assert_eq!(project.ok(&["apply"]), "nothing to apply\n");
}
