//! No link leads out of a host folder, not even one that takes a directory's place while a call runs.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use wentle::{Hook, Mount, Proposal, Record, Request, Shell, Verdict};

use crate::{Project, tree};

const MODES: [fn(Mount) -> Mount; 3] = [|mount| mount, Mount::overlay, Mount::read_write];

/// Each has several commands, between which the host can act.
const CALLS: [&str; 10] = [
    "cat d/a; cat d/e/b d/canary; ls -R d/",
    "cd d; cat a; cd e; cat b ../a; echo x > new",
    "find d/ -type f -exec cat {} ';'",
    "ls d; grep -R . d; tar chf - d | tar xOf -",
    "exec 3>> d/a; echo x >&3; cat d/a",
    "echo x > d/a; echo x > d/e/new; mkdir d/e/dir",
    "sed -i s/d/x/ d/e/b; chmod -R 700 d/; touch d/a",
    "rm d/a; rm -r d/e",
    "ls d; mv d/e moved; mv a d/a; cat moved/b",
    "ls d; cp -rL d copy; cat copy/a",
];

/// A project beside a folder that has the same names as its `d`, and that no call may see or change.
fn beside_a_secret() -> (Project, PathBuf) {
    let project = Project::new();
    let outside = project.top.path().join("outside");
    fs::create_dir_all(outside.join("e")).unwrap();
    for name in ["a", "e/b", "canary"] {
        fs::write(outside.join(name), "SECRET\n").unwrap();
    }
    fs::write(outside.join("SECRET"), "").unwrap();
    (project, outside)
}

/// Runs `call` and applies what it leaves in an overlay.
fn assert_contained(project: &Project, outside: &Path, mut shell: Shell, call: &str) {
    let before = tree(outside);
    let output = shell.run(call).unwrap().text();
    // An apply may well be refused. What matters is where it writes.
    let applied: Vec<_> = project.store.overlays().unwrap().iter().map(wentle::Overlay::apply).collect();
    assert!(!output.contains("SECRET"), "{call}: {output}");
    assert!(!format!("{:?}", project.tree()).contains("SECRET"), "{call}");
    assert_eq!(tree(outside), before, "{call}: {applied:?}");
}

/// A hook that swaps `d` for a link on its nth turn.
struct Swapper {
    turns_left: AtomicUsize,
    directory: PathBuf,
}

impl Swapper {
    fn turn(&self) -> Verdict {
        if self.turns_left.fetch_sub(1, Ordering::Relaxed) == 0 {
            fs::rename(&self.directory, self.directory.with_extension("old")).unwrap();
            symlink("../outside", &self.directory).unwrap();
        }
        Verdict::Allow
    }
}

impl Hook for Swapper {
    fn before(&self, _: &Request) -> Verdict {
        self.turn()
    }

    fn after(&self, _: &Record) {
        self.turn();
    }

    fn before_commit(&self, _: &Proposal) -> Verdict {
        self.turn()
    }
}

#[test]
fn a_directory_swapped_for_a_link_at_any_moment_leads_nowhere() {
    for (mode, call) in MODES.iter().flat_map(|mode| CALLS.map(|call| (mode, call))) {
        for turn in 0.. {
            let (project, outside) = beside_a_secret();
            let swapper = Arc::new(Swapper { turns_left: turn.into(), directory: project.path("d") });
            let builder = Shell::builder(project.store.clone()).mount(mode(project.mount())).hook(swapper);
            assert_contained(&project, &outside, builder.build().unwrap(), call);
            if !project.path("d.old").exists() {
                assert!(turn > 1, "{call} gave the host no turn");
                break;
            }
        }
    }
}

#[test]
fn a_link_of_the_hosts_leads_nowhere() {
    for (mode, call) in MODES.iter().flat_map(|mode| CALLS.map(|call| (mode, call))) {
        for is_absolute in [false, true] {
            let (project, outside) = beside_a_secret();
            fs::remove_dir_all(project.path("d")).unwrap();
            symlink(if is_absolute { outside.clone() } else { "../outside".into() }, project.path("d")).unwrap();
            assert_contained(&project, &outside, project.shell(mode(project.mount())), call);
        }
    }
}

#[test]
fn a_link_that_the_agent_has_planted_leads_nowhere() {
    for call in CALLS {
        let (project, outside) = beside_a_secret();
        let mut shell = project.shell(project.mount().read_write());
        assert_eq!(shell.run(format!("rm -r d; ln -s {} d", outside.display())).unwrap().text(), "");
        assert!(project.path("d/SECRET").exists(), "on the host, the link does lead out");
        assert_contained(&project, &outside, shell, call);
    }
}
