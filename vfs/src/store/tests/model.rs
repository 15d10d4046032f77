//! The store against a map from paths to texts, with forks and old snapshots.

use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::content::tests::seeded;

on_each_backend!(
    the_store_agrees_with_a_model,
    a_branch_has_only_its_own_history,
    every_field_and_kind_of_entry_is_kept,
    changes_that_make_no_tree_are_refused,
    a_bounded_listing_has_only_whole_directories,
);

#[derive(Debug, Clone)]
enum Step {
    Write(Index, String, String),
    Mkdir(Index, String),
    Append(Index, String),
    Remove(Index),
    Rename(Index, Index, String),
    Fork,
}

fn step() -> impl Strategy<Value = Step> {
    let (index, name, text) = (any::<Index>, "[a-c]", "[x-z\n]{0,3}");
    prop_oneof![
        3 => (index(), name, text).prop_map(|(dir, name, text)| Step::Write(dir, name, text)),
        3 => (index(), name).prop_map(|(dir, name)| Step::Mkdir(dir, name)),
        2 => (index(), text).prop_map(|(file, text)| Step::Append(file, text)),
        2 => index().prop_map(Step::Remove),
        3 => (index(), index(), name).prop_map(|(from, dir, name)| Step::Rename(from, dir, name)),
        1 => Just(Step::Fork),
    ]
}

fn is_under(path: &str, top: &str) -> bool {
    path.strip_prefix(top).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Makes the step in the call and in the model, unless it makes no sense there.
fn take(step: Step, call: &mut Call, model: &mut Picture) {
    let all: Vec<String> = model.keys().cloned().collect();
    let dirs: Vec<&String> = all.iter().filter(|path| model[*path].is_none()).collect();
    let child = |dir: Index, name: String| format!("{}/{name}", dir.get(&dirs));
    match step {
        Step::Write(dir, name, text) => {
            let path = child(dir, name);
            call.write(&path, &text);
            model.retain(|other, _| !is_under(other, &path));
            model.insert(path, Some(text));
        }
        Step::Mkdir(dir, name) => {
            let path = child(dir, name);
            call.mkdir(&path);
            model.retain(|other, _| !is_under(other, &path));
            model.insert(path, None);
        }
        Step::Append(file, text) => {
            let path = file.get(&all);
            if let Some(Some(old)) = model.get_mut(path) {
                call.append(path, &text);
                old.push_str(&text);
            }
        }
        Step::Remove(path) if path.index(all.len()) > 0 => {
            let path = path.get(&all);
            call.remove(path);
            model.retain(|other, _| !is_under(other, path));
        }
        Step::Rename(from, dir, name) => {
            let (from, to) = (from.get(&all), child(dir, name));
            if !is_under(&to, from) && !is_under(from, &to) {
                call.rename(from, &to);
                model.retain(|other, _| !is_under(other, &to));
                let moved: Vec<_> = model.extract_if(.., |other, _| is_under(other, from)).collect();
                model.extend(moved.into_iter().map(|(path, text)| (path.replacen(from, &to, 1), text)));
            }
        }
        Step::Remove(_) | Step::Fork => {}
    }
}

fn the_store_agrees_with_a_model(place: &Place) {
    proptest!(seeded(48), |(steps in prop::collection::vec((any::<Index>(), step()), 1..40))| {
        let store = place.store();
        let first: Picture = ["", "/home", "/home/agent", "/tmp"].map(|path| (path.to_owned(), None)).into();
        // Each branch, with the number and the tree of every commit in its history.
        let mut branches = vec![(store, vec![(1, first)])];
        let mut held = Vec::new();
        for (branch, step) in steps {
            let name = format!("fork{}", branches.len());
            let (store, history) = branch.get_mut(&mut branches);
            if let Step::Fork = step {
                let fork = (store.fork(&name).unwrap(), history.clone());
                branches.push(fork);
                continue;
            }
            let mut call = Call::on(store);
            let before = history[history.len() - 1].1.clone();
            let mut after = before.clone();
            take(step, &mut call, &mut after);
            history.push((call.commit(), after));
            held.push((call.snapshot, before));
        }
        for (snapshot, model) in &held {
            prop_assert_eq!(&picture(snapshot), model);
        }
        for (store, history) in &branches {
            prop_assert_eq!(&picture(&store.snapshot().unwrap()), &history[history.len() - 1].1);
            for (number, model) in history {
                prop_assert_eq!(&picture(&store.snapshot_at(*number).unwrap()), model);
            }
        }
    });
}

fn a_branch_has_only_its_own_history(place: &Place) {
    let main = place.store();
    let fork = main.fork("fork").unwrap();
    let later = Call::on(&main).write("/a", "").commit();
    assert_eq!(fork.snapshot_at(later).err(), Some(StoreError::NoCommit(later)));
    assert_eq!(main.fork("fork").err(), Some(StoreError::BranchExists("fork".into())));
    assert_eq!(main.branch("other").err(), Some(StoreError::NoBranch("other".into())));
}

fn every_field_and_kind_of_entry_is_kept(place: &Place) {
    let store = place.store();
    let mut call = Call::on(&store);
    let bodies = [Body::Whiteout, Body::Symlink("../\u{e9}".into()), Body::File(Content::from_bytes(b"x\n"))];
    let stamps = [Some(&b"host"[..]), Some(b""), None];
    let entries: Vec<_> = (bodies.into_iter().zip(stamps).zip(["/a", "/b", "/c"]))
        .map(|((body, stamp), path)| {
            let (id, stamp) = (call.snapshot.new_id(), stamp.map(Box::from));
            let entry = Entry { id, body, mode: 0o7654, mtime: Time(-1), ctime: Time(2), atime: Time(i64::MAX), stamp };
            call.changes.put(call.key(path), entry.clone());
            (path, entry)
        })
        .collect();
    call.commit();
    for (path, entry) in entries {
        assert_eq!(Call::on(&store).entry(path), Some(entry));
    }
    assert_eq!(Call::on(&store).entry("/tmp").unwrap().mode, 0o1777);
}

fn changes_that_make_no_tree_are_refused(place: &Place) {
    let store = place.store();
    let mistakes: [fn(&mut Call) -> &mut Call; 5] = [
        |call| call.rename("/home", "/home/agent/loop"),
        |call| call.rename("/home", "/a").rename("/home", "/b"),
        |call| call.write("/tmp/a", "").remove("/tmp"),
        |call| call.append("/tmp", "x"),
        |call| call.write("/..", ""),
    ];
    for mistake in mistakes {
        let mut call = Call::on(&store);
        mistake(&mut call);
        assert!(matches!(call.snapshot.commit(&call.changes, &call.reads), Err(StoreError::InvalidChange(_))));
    }
    assert_eq!(store.snapshot().unwrap().number(), 1);
}

fn a_bounded_listing_has_only_whole_directories(place: &Place) {
    let store = place.store();
    Call::on(&store).mkdir("/a").mkdir("/b").mkdir("/c").commit();
    Call::on(&store).write("/a/1", "").write("/c/1", "").write("/c/2", "").commit();
    let call = Call::on(&store);
    let dirs = ["/a", "/b", "/c", "/tmp"].map(|path| call.entry(path).unwrap().id);
    let sizes = |most| call.snapshot.list_within(&dirs, most).unwrap().iter().map(Vec::len).collect::<Vec<_>>();
    assert_eq!([0, 1, 2, 3].map(sizes), [&[][..], &[1, 0], &[1, 0], &[1, 0, 2, 0]]);
}
