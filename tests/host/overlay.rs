//! What calls see through an overlay, and what history makes of it.

use std::fs;
use std::sync::Arc;

use wentle::{Diff, Hook, Mount, Proposal, Request, Retention, Rule, Shell, StopKind, StoreError, Verdict};

use crate::Project;

fn listed(diff: &Diff) -> Vec<String> {
    diff.changes().iter().map(|it| format!("{} {}", it.kind().name(), String::from_utf8_lossy(it.path()))).collect()
}

fn patch(diff: &Diff) -> String {
    String::from_utf8(diff.unified().unwrap()).unwrap()
}

#[test]
fn changes_stay_in_the_store_and_the_rest_follows_the_host() {
    let project = Project::new();
    let before = project.tree();
    assert_eq!(project.run("echo more >> a; rm d/a; mkdir n; : >> b"), "");
    assert_eq!(project.tree(), before);
    project.write("b", "edited\n");
    project.write("d/new", "");
    project.store.gc(Retention::none().margin(std::time::Duration::ZERO)).unwrap();
    assert_eq!(project.run("cat l b; ls d; stat -c %h ."), "a\nmore\nedited\ne\nnew\n4\n");
    assert_eq!(project.store.verify().unwrap().problems, [""; 0]);
}

#[test]
fn an_open_file_follows_its_copy() {
    let project = Project::new();
    assert_eq!(project.run("exec 3<a 4<b 5<d/a; echo x >> a; : > b; rm d/a; cat <&3; cat <&4; cat <&5"), "a\nx\nd/a\n");
}

#[test]
fn a_directory_moves_as_one_even_out_of_the_mount() {
    let project = Project::new();
    assert_eq!(project.run("cd d/e; mv /p/d /tmp/m; cat b; pwd -P"), "d/e/b\n/tmp/m/e\n");
    assert_eq!(project.run("mkdir d; ls d; stat -c %h /tmp/m; mv /tmp/m/e d; find d"), "3\nd\nd/e\nd/e/b\n");
}

#[test]
fn a_call_and_its_commit_show_changes_against_the_host() {
    let project = Project::new();
    let outcome = project.shell(project.mount().overlay()).run("sed -i s/a/x/ d/a; rm b; echo n > n").unwrap();
    let commit = project.store.commit(outcome.commit().unwrap()).unwrap();
    for diff in [outcome.diff(), commit.diff(), &project.overlay().diff().unwrap()] {
        assert_eq!(listed(diff), ["removed /p/b", "modified /p/d/a", "created /p/n"]);
        assert!(patch(diff).contains("+++ b/p/d/a\n@@ -1 +1 @@\n-d/a\n+d/x\n"), "{}", patch(diff));
    }
}

#[test]
fn a_large_file_is_removed_or_overwritten_without_being_read() {
    let project = Project::new();
    for name in ["a", "b"] {
        fs::File::create(project.path(name)).unwrap().set_len(1 << 30).unwrap();
    }
    let mut shell = project.shell(project.mount().overlay());
    assert_eq!(shell.run("echo x >> a").unwrap().stopped().map(|stop| stop.kind()), Some(StopKind::Limit));
    let patch = patch(shell.run("rm a; echo small > b").unwrap().diff());
    assert!(patch.contains("Host file a/p/a is removed") && patch.contains("+small\n"), "{patch}");
    assert_eq!(project.overlay().apply().unwrap(), 2);
    assert_eq!(project.read("b"), "small\n");
}

#[test]
fn undo_takes_back_one_call_of_several_but_no_apply() {
    let project = Project::new();
    project.run("echo x > d/a; rm d/e/b");
    let first = project.store.head().unwrap();
    project.run("echo y > d/n");
    let undo = project.store.undo(first, "test").unwrap();
    assert_eq!(listed(undo.diff()), ["modified /p/d/a", "created /p/d/e/b"]);
    assert_eq!(project.run("cat d/a d/e/b d/n"), "d/a\nd/e/b\ny\n");
    project.overlay().apply().unwrap();
    assert!(matches!(project.store.undo_last("test"), Err(StoreError::Applied(_))));
}

#[test]
fn rules_hold_for_what_is_still_the_hosts() {
    let project = Project::new();
    let mut shell = project.shell(project.mount().overlay().rule(Rule::hidden().matching("/d/e/b")));
    for call in ["rmdir d/e", "mv d m", "echo x > d/e/b", "rm -r d/e"] {
        assert!(shell.run(call).unwrap().text().contains("Permission denied"), "{call}");
    }
    assert!(project.store.overlays().unwrap().is_empty());
}

#[test]
fn a_socket_can_be_removed_but_not_moved() {
    let project = Project::new();
    drop(std::os::unix::net::UnixListener::bind(project.path("d/s")).unwrap());
    let mut shell = project.shell(project.mount().read_write());
    assert_eq!(shell.run("mv d m").unwrap().stopped().map(|stop| stop.kind()), Some(StopKind::Unsupported));
    assert_eq!(shell.run("rm -f d/s; mv d m").unwrap().text(), "");
    assert_eq!(project.read("m/a"), "d/a\n");
}

#[test]
fn a_waiting_conflict_stops_only_the_calls_that_write_to_its_folder() {
    let project = Project::new();
    project.run("echo x >> a");
    project.write("a", "the host's\n");
    let mut shell = project.shell(project.mount().read_write());
    assert_eq!(["touch /tmp/t", "touch n"].map(|call| shell.run(call).unwrap().status()), [0, 125]);
}

#[test]
fn mounts_nest_in_an_overlay() {
    let project = Project::new();
    let builder = Shell::builder(project.store.clone()).mount(project.mount().overlay()).mount(Mount::at("/p/x/notes"));
    let outcome = builder.build().unwrap().run("echo 1 > x/notes/n; echo 2 > x/f; mv a x/notes; ls x x/notes").unwrap();
    assert_eq!(outcome.text(), "x:\nf\nnotes\n\nx/notes:\na\nn\n");
    assert_eq!(listed(&project.overlay().diff().unwrap()), ["removed /p/a", "created /p/x", "created /p/x/f"]);
}

#[test]
fn an_overlay_is_not_laid_over_another_folder() {
    let project = Project::new();
    project.run("rm a");
    let other = Shell::builder(project.store.clone()).mount(Mount::host("/p", project.path("d")).overlay());
    assert!(other.build().err().unwrap().to_string().starts_with("the store holds changes to"));
}

#[test]
fn concurrent_writers_lose_nothing() {
    for mode in [Mount::overlay, Mount::read_write] {
        let project = Project::new();
        std::thread::scope(|scope| {
            for _ in 0..3 {
                let mut shell = project.shell(mode(project.mount()));
                scope.spawn(move || (0..20).for_each(|_| assert_eq!(shell.run("echo x >> d/a").unwrap().text(), "")));
            }
        });
        assert_eq!(project.run("wc -l < d/a"), "61\n");
    }
}

/// Edits the file on the host before `mv`, or before the commit if there is no `mv`.
struct Meddler(std::path::PathBuf);

impl Hook for Meddler {
    fn before(&self, request: &Request) -> Verdict {
        if request.name() == "mv" {
            fs::write(&self.0, "the host's\n").unwrap();
        }
        Verdict::Allow
    }

    fn before_commit(&self, _: &Proposal) -> Verdict {
        fs::write(&self.0, "the host's too\n").unwrap();
        Verdict::Allow
    }
}

#[test]
fn read_write_applies_each_call_or_takes_it_back() {
    let project = Project::new();
    assert_eq!(project.shell(project.mount().read_write()).run("echo x >> b").unwrap().text(), "");
    assert_eq!(project.read("b"), "b\nx\n");

    let builder = Shell::builder(project.store.clone()).mount(project.mount().read_write()).reruns(false);
    let mut shell = builder.hook(Arc::new(Meddler(project.path("a")))).build().unwrap();
    for call in ["cat a > n; mv n a", "cd d; echo y | tee ../a ../n /tmp/t > /dev/null"] {
        let outcome = shell.run(call).unwrap();
        assert_eq!((outcome.status(), outcome.commit()), (125, None));
        assert!(outcome.text().contains("/p/a changed on the host"), "{}", outcome.text());
    }
    assert_eq!(shell.run("cat a; ls . /tmp").unwrap().text(), "the host's too\n.:\na\nb\nd\nl\n\n/tmp:\n");
}
