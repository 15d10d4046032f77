//! What a set of mounts answers by itself, with no call.

use std::path::Path;

use super::*;
use crate::AccessLevel::*;

fn mounts(mounts: impl IntoIterator<Item = Mount>) -> Mounts {
    Mounts::new(mounts).unwrap()
}

/// The overlay that a write through a mount of `folder` at `path` leaves in a store.
fn overlay(path: &'static str, folder: &Path) -> Overlay {
    let world = World::new().mounted([Mount::host(path, folder).overlay()]);
    world.commit(move |sh| sh.write(&format!("{path}/new"), "").unwrap());
    world.store.overlays().unwrap().remove(0)
}

#[test]
fn a_level_is_that_of_the_deepest_mount_unless_the_way_is_hidden() {
    let set = mounts([
        Mount::at("/kb").read_only().rule(Rule::hidden().matching("/keys")),
        Mount::at("/kb/log").append_only(),
        Mount::at("/kb/keys/new"),
    ]);
    let levels = ["/kb", "/kb/log/f", "/kb/keys", "/kb/keys/new/f", "/elsewhere"];
    assert_eq!(levels.map(|path| set.level_at(path.as_bytes(), "ann")), [Read, Append, Hidden, Hidden, Write]);
    assert_eq!(
        [Hidden, Read, Append, Write].map(|it| it.to_string()),
        ["hidden", "read-only", "append-only", "writable"]
    );
}

#[test]
fn a_pattern_never_matches_the_mount_itself() {
    let set = mounts([Mount::at("/kb").rule(Rule::hidden().matching("*"))]);
    assert_eq!(["/kb", "/kb/f"].map(|path| set.level_at(path.as_bytes(), "ann")), [Write, Hidden]);
}

#[test]
fn only_a_hidden_root_lets_the_mounts_under_a_hidden_directory_show() {
    let seen = |above: Vec<Mount>| mounts(above.into_iter().chain([Mount::at("/a/b")])).level_at(b"/a/b", "ann");
    assert_eq!(seen(vec![Mount::at("/").hidden()]), Write);
    assert_eq!(seen(vec![Mount::at("/").rule(Rule::hidden().matching("/a"))]), Hidden);
    assert_eq!(seen(vec![Mount::at("/").hidden(), Mount::at("/a").hidden()]), Hidden);
}

#[test]
fn a_path_is_named_up_to_its_first_hidden_part() {
    let set = mounts([Mount::at("/kb").rule(Rule::hidden().for_actor("bob").matching("keys"))]);
    assert_eq!(["ann", "bob"].map(|actor| text(&set.visible_part(b"/kb/keys/f", actor))), ["/kb/keys/f", "/kb"]);
    assert_eq!(mounts([Mount::at("/").hidden()]).visible_part(b"/kb/f", "ann"), b"/");
}

#[test]
fn an_actor_may_write_if_any_path_in_reach_allows_it() {
    let under_root = |mount| mounts([Mount::at("/").read_only(), Mount::at("/off").hidden(), mount]);
    let by_bob = under_root(Mount::at("/log").read_only().rule(Rule::append_only().for_actor("bob").matching("*.txt")));
    assert_eq!(["ann", "bob"].map(|actor| by_bob.may_be_writable_by(actor)), [false, true]);
    assert!(!under_root(Mount::at("/off/inside")).may_be_writable_by("ann"));
    assert!(mounts([Mount::at("/home").read_only(), Mount::at("/tmp").read_only()]).may_be_writable_by("ann"));
}

#[test]
fn an_overlay_belongs_to_one_folder_at_one_path() {
    let [own, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (own, other) = (own.path(), other.path());
    let changes = overlay("/p", own);
    // Each with: has an overlay, writes through, writes these changes through, accepts these changes.
    for (mount, expected) in [
        (Mount::host("/p", own), [false, false, false, true]),
        (Mount::host("/p", own).overlay(), [true, false, false, true]),
        (Mount::host("/p", own).read_write(), [true, true, true, true]),
        (Mount::host("/q", own).read_write(), [true, true, false, true]),
        (Mount::host("/q", other).read_write(), [true, true, false, true]),
        (Mount::host("/p", other).read_write(), [true, true, false, false]),
    ] {
        let set = mounts([mount]);
        let accepts = set.check_overlay(&changes).is_ok();
        let answers = [set.has_overlays(), set.writes_through(), set.is_written_through(&changes), accepts];
        assert_eq!(answers, expected, "{set:?}");
    }
}

#[test]
fn a_mounts_path_has_the_kernels_limits() {
    let (name, slashes) = (|length| format!("/{}", "n".repeat(length)), |count| "/n".repeat(count));
    for longest in [name(255), slashes(2046) + "/nn"] {
        assert_eq!(mounts([Mount::at(&longest)]).iter().map(Mount::path).collect::<Vec<_>>(), [longest.as_bytes()]);
    }
    for too_long in [name(256), slashes(2048)] {
        assert!(Mounts::new([Mount::at(too_long)]).unwrap_err().to_string().ends_with("the path is too long"));
    }
}

#[test]
fn a_bad_mount_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        (vec![Mount::at("docs")], "must start with /"),
        (vec![Mount::at("/a\0b")], "has a NUL byte"),
        (vec![Mount::at("/dev/shm")], "devices and programs"),
        (vec![Mount::at("/a/"), Mount::at("//a")], "two mounts are at '/a'"),
        (vec![Mount::at("/a").guide("one\ntwo")], "must be one line"),
        (vec![Mount::at("/a").rule(Rule::hidden().matching("[a"))], "bad pattern '[a'"),
        (vec![Mount::at("/a").rule(Rule::hidden().matching("../b"))], "bad pattern '../b'"),
        (vec![Mount::at("/a").overlay()], "is not a host folder"),
        (vec![Mount::host("/", folder.path()).overlay()], "needs a path below /"),
        (vec![Mount::host("/a", folder.path().join("none"))], "No such file or directory"),
        (vec![Mount::host("/a", folder.path()).rule(Rule::append_only())], "its source is read-only"),
    ];
    for (mounts, cause) in cases {
        let message = Mounts::new(mounts).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
