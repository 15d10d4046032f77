//! What rules and hooks promise, for random calls. Each property is watched from outside: none trusts the shell's own
//! records of what it read and changed.

mod calls;
mod world;

use std::sync::{Arc, Mutex};

use bstr::ByteSlice;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use wentle::{Access, Effect, Hook, Reach, Request, Verdict};

use crate::support::text;
use calls::call;
use world::{Files, PROJECTS, World, canary, open_files};

/// Files that the guest cannot see, in any number and of any content.
fn hidden_files() -> impl Strategy<Value = Files> {
    let names = ["x.key", "1.key", ".ignore", "vault/a", "vault/b.md", "vault/d/a", "2.key/a", "d/1.key", "d/vault/a"];
    let in_projects = PROJECTS.iter().flat_map(|project| names.map(|name| format!("{project}/{name}")));
    let elsewhere = ["/secret/a", "/secret/b.md", "/secret/d/a", "/off/a", "/off/d/a"].map(String::from);
    let lines = prop::collection::vec(select(&["heron\n", "stork\n", "*\n", "@./a\n", "echo canary\n"][..]), 0..4);
    let content = (lines, select(&[1, 1, 1, 700][..])).prop_map(|(lines, times)| lines.concat().repeat(times));
    let files = prop::collection::btree_map(select(in_projects.chain(elsewhere).collect::<Vec<_>>()), content, 0..24);
    files.prop_map(|mut files| {
        // A directory that holds something hidden cannot be removed or moved, so that much has to be the same.
        files.extend(PROJECTS.map(|project| (format!("{project}/d/x.key"), "x".repeat(files.len()))));
        files
    })
}

/// A hook that denies whatever could touch some paths, and remembers what it approved.
struct Fence {
    forbidden: Vec<(Access, String)>,
    approved: Mutex<Vec<Effect>>,
}

fn forbidden() -> impl Strategy<Value = Vec<(Access, String)>> {
    let paths = open_files().into_keys().chain(["/work/new", "/work/d/new", "/host/d/new"].map(String::from));
    let all: Vec<_> = paths.flat_map(|path| [(Access::Read, path.clone()), (Access::Write, path)]).collect();
    subsequence(all, 2..20)
}

/// Written here again, so that a fault in `Effect::covers` cannot excuse itself.
fn reaches(effect: &Effect, access: Access, path: &str) -> bool {
    let own = effect.path().to_str().unwrap();
    let is_below = effect.reach() == Reach::Subtree && path.starts_with(&format!("{}/", own.trim_end_matches('/')));
    effect.access() == access && (own == path || is_below)
}

impl Fence {
    fn approved(&self, access: Access, path: &str) -> bool {
        self.approved.lock().unwrap().iter().any(|effect| reaches(effect, access, path))
    }

    /// Whoever may move a file can read it at its new path.
    fn let_out(&self, path: &str) -> bool {
        self.approved(Access::Read, path) || self.approved(Access::Write, path)
    }
}

impl Hook for Fence {
    fn before(&self, request: &Request) -> Verdict {
        let is_forbidden = |effect| self.forbidden.iter().any(|(access, path)| reaches(effect, *access, path));
        if request.effects().iter().any(is_forbidden) {
            return Verdict::deny("out of bounds");
        }
        self.approved.lock().unwrap().extend_from_slice(request.effects());
        Verdict::Allow
    }
}

/// What `call` prints behind a fence, and the fence.
fn fenced(world: &World, forbidden: &[(Access, String)], call: &str) -> (String, Arc<Fence>) {
    let fence = Arc::new(Fence { forbidden: forbidden.to_vec(), approved: Mutex::default() });
    (text(&mut world.owner().hook(Arc::clone(&fence)).build().unwrap(), call), fence)
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for a longer or another run.
fn config() -> ProptestConfig {
    let base = ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() };
    proptest::test_runner::contextualize_config(ProptestConfig {
        failure_persistence: None,
        max_shrink_iters: 64,
        ..base
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn hidden_files_change_no_output_and_are_never_changed(call in call(), hidden in [hidden_files(), hidden_files()]) {
        let mut outputs = Vec::new();
        for hidden in hidden {
            let world = World::new(&open_files().into_iter().chain(hidden.clone()).collect());
            outputs.push(text(&mut world.guest(), &call));
            prop_assert_eq!(world.fetched().into_iter().find(|path| hidden.contains_key(path)), None);
            let owner = world.owner().build().unwrap();
            for (path, content) in hidden {
                prop_assert_eq!(owner.read_file(&path).ok(), Some(content.into_bytes()), "{}", path);
            }
        }
        prop_assert_eq!(&outputs[0], &outputs[1]);
    }

    #[test]
    fn nothing_is_read_without_approval(call in call(), forbidden in forbidden()) {
        let world = World::new(&open_files());
        let (output, fence) = fenced(&world, &forbidden, &call);
        prop_assert_eq!(world.fetched().into_iter().find(|path| !fence.approved(Access::Read, path)), None);

        let (mut files, state) = (open_files(), world.state());
        for (path, content) in files.iter_mut().filter(|(path, _)| !fence.let_out(path)) {
            prop_assert!(!output.contains(&canary(path)), "{path} is in the output");
            let copy = state.iter().find(|(other, content)| *other != path && content.contains(&canary(path)));
            prop_assert_eq!(copy, None, "{} was copied", path);
            *content = content.replace("heron", "stork").replace("@./a", "@./b");
        }
        // A count, a checksum or a status can tell of content that is never printed.
        prop_assert_eq!(fenced(&World::new(&files), &forbidden, &call).0, output);
    }

    #[test]
    fn nothing_is_written_without_approval(call in call(), forbidden in forbidden()) {
        let world = World::new(&open_files());
        let before = world.state();
        let (_, fence) = fenced(&world, &forbidden, &call);
        let after = world.state();
        let mut changed = before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path));
        prop_assert_eq!(changed.find(|path| !fence.approved(Access::Write, path)), None);
    }
}

#[test]
fn moving_a_directory_needs_approval_for_all_that_is_in_it() {
    for (call, path) in [
        ("mv to-d/e /tmp/new", "/work/d/e/a"),
        ("mkdir /tmp/new; mv -T --exchange /tmp/new to-d/e", "/work/d/e/a"),
        ("mv d/e to-d/new", "/work/d/new/a"),
    ] {
        let world = World::new(&open_files());
        let before = world.state();
        let (output, _) = fenced(&world, &[(Access::Write, path.into())], call);
        assert!(output.contains("Permission denied"), "{call}: {output}");
        assert_eq!(world.state().get(path), before.get(path), "{call}");
    }
}

#[test]
fn a_directory_that_cannot_be_removed_tells_that_it_holds_something_hidden() {
    let hidden = [("/work/d/e/x.key".into(), String::new())];
    let world = World::new(&open_files().into_iter().chain(hidden).collect());
    assert_eq!(text(&mut world.guest(), "rm -r d/e"), "rm: cannot remove 'd/e': Permission denied\n[exit status 1]\n");
}
