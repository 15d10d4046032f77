//! Applying an overlay to a folder that has changed meanwhile.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use wentle::OverlayError;

use crate::{Project, tree};

/// The paths for which an apply is refused, with nothing written.
#[track_caller]
fn refused(project: &Project) -> Vec<String> {
    let before = tree(project.top.path());
    let Err(OverlayError::Changed(paths)) = project.overlay().apply() else { panic!("it was not refused") };
    assert_eq!(tree(project.top.path()), before);
    paths.into_iter().map(|path| String::from_utf8(path).unwrap()).collect()
}

#[test]
fn each_kind_of_conflict_is_named() {
    let project = Project::new();
    project.run("echo x >> a; rm b; echo n > n; rm -r d/e; echo x >> d/a; echo fine > fine");
    for name in ["a", "b", "n", "d/e/unseen"] {
        project.write(name, "Z\n");
    }
    fs::remove_file(project.path("d/a")).unwrap();
    assert_eq!(refused(&project), ["/p/a", "/p/b", "/p/d/a", "/p/d/e/unseen", "/p/n"]);

    assert!(matches!(project.overlay().force(), Err(OverlayError::Changed(paths)) if paths == [b"/p/d/e/unseen"]));
    fs::remove_file(project.path("d/e/unseen")).unwrap();
    project.overlay().force().unwrap();
    assert_eq!([project.read("a"), project.read("n")], ["a\nx\n", "n\n"]);
}

#[test]
fn other_changes_on_the_host_are_no_conflict() {
    let project = Project::new();
    project.run("echo x >> a; echo same > b; echo n > d/n");
    project.write("a", "a\n");
    project.write("b", "same\n");
    project.write("d/a", "edited\n");
    project.overlay().apply().unwrap();
    assert_eq!(project.run("cat a b d/a d/n"), "a\nx\nsame\nedited\nn\n");
    assert!(project.store.overlays().unwrap().is_empty());
}

#[test]
fn nothing_is_written_through_a_link() {
    let project = Project::new();
    project.run("echo x > d/e/n; echo x > b");
    for (name, outside) in [("d/e", "../e"), ("b", "../b")] {
        fs::rename(project.path(name), project.path(outside)).unwrap();
        symlink(project.path(outside), project.path(name)).unwrap();
    }
    assert_eq!(refused(&project), ["/p/b", "/p/d/e/n"]);
    assert_eq!(project.run("ls d/e"), "n\n");
}

#[test]
fn a_file_is_replaced_by_rename_and_gets_no_privileges() {
    let project = Project::new();
    fs::hard_link(project.path("a"), project.path("../old")).unwrap();
    project.run("echo x > a; chmod 6755 a; touch -d @1000 a b");
    project.overlay().apply().unwrap();
    let [a, b] = ["a", "b"].map(|name| project.path(name).metadata().unwrap());
    assert_eq!((a.mode() & 0o7777, a.mtime(), b.mtime()), (0o755, 1000, 1000));
    assert_eq!(project.read("../old"), "a\n");
}

#[test]
fn an_apply_that_ended_between_a_file_and_a_directory_is_finished() {
    let project = Project::new();
    project.run("rm -r a d; mkdir a; echo in > a/f; echo file > d");
    fs::remove_file(project.path("a")).unwrap();
    fs::remove_dir_all(project.path("d")).unwrap();
    project.overlay().apply().unwrap();
    assert_eq!([project.read("a/f"), project.read("d")], ["in\n", "file\n"]);
}
