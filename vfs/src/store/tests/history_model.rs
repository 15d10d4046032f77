//! Random writes, renames, forks, undos and collections, against a model that keeps a copy of every tree.

use std::collections::BTreeSet;

use super::history::{assert_sound, large, nothing};
use super::*;

on_each_backend!(history_matches_the_model,);

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}

#[derive(Clone)]
struct Version {
    number: u64,
    tree: Picture,
    /// The model knows paths and not identities, so it cannot tell what an undo across such a commit does.
    moves_directories: bool,
}

/// A branch, and each of its trees that can still be read.
struct Model {
    store: Store,
    versions: Vec<Version>,
}

fn differences(one: &Picture, other: &Picture) -> BTreeSet<String> {
    one.keys().chain(other.keys()).filter(|path| one.get(*path) != other.get(*path)).cloned().collect()
}

impl Model {
    fn tree(&self) -> &Picture {
        &self.versions.last().unwrap().tree
    }

    fn record(&mut self, number: u64, tree: Picture) {
        let is_dir = |path: &String| [self.tree(), &tree].iter().any(|tree| tree.get(path) == Some(&None));
        let moves_directories = differences(self.tree(), &tree).iter().any(is_dir);
        self.versions.push(Version { number, tree, moves_directories });
    }

    fn edit(&mut self, random: &mut Random, texts: &[String]) {
        let (mut tree, mut call) = (self.tree().clone(), Call::on(&self.store));
        let dirs: Vec<String> = tree.iter().filter(|(_, text)| text.is_none()).map(|(dir, _)| dir.clone()).collect();
        let new = format!("{}/{}", dirs[random.below(dirs.len())], random.below(3));
        let old = tree.keys().nth(1 + random.below(tree.len())).unwrap_or(&new).clone();
        let is_inside = |path: &str| format!("{path}/").starts_with(&format!("{old}/"));
        let inside: Vec<String> = tree.keys().filter(|path| is_inside(path)).cloned().collect();
        let text = &texts[random.below(texts.len())];
        match (random.below(8), tree.get(&new), tree.get(&old)) {
            (0, None, _) => drop((call.mkdir(&new), tree.insert(new, None))),
            (1, _, Some(_)) => inside.iter().for_each(|path| drop((call.remove(path), tree.remove(path)))),
            (2, None, Some(_)) if !is_inside(&new) => {
                call.rename(&old, &new);
                for path in inside {
                    let text = tree.remove(&path).unwrap();
                    tree.insert(format!("{new}{}", &path[old.len()..]), text);
                }
            }
            (3 | 4, _, Some(Some(start))) => {
                drop((call.append(&old, text), tree.insert(old, Some(start.clone() + text))))
            }
            (_, None | Some(Some(_)), _) => drop((call.write(&new, text), tree.insert(new, Some(text.clone())))),
            _ => {}
        }
        if &tree != self.tree() {
            self.record(call.commit(), tree);
        }
    }

    fn undo(&mut self, index: usize) {
        let [before, after, later @ ..] = &self.versions[index - 1..] else { unreachable!() };
        let (paths, mut tree) = (differences(&before.tree, &after.tree), self.tree().clone());
        let is_untouched = paths.iter().all(|path| tree.get(path) == after.tree.get(path));
        let is_foreseen = later.is_empty() || !self.versions[index..].iter().any(|version| version.moves_directories);
        for path in paths {
            tree.remove(&path);
            tree.extend(before.tree.get(&path).map(|text| (path, text.clone())));
        }
        match self.store.undo(after.number, "test") {
            Ok(commit) if is_foreseen => {
                assert!(is_untouched);
                self.record(commit.number(), tree);
            }
            Ok(commit) => self.record(commit.number(), picture(&self.store.snapshot().unwrap())),
            Err(StoreError::Overlap { .. }) => assert!(!is_foreseen || !is_untouched),
            Err(error) => panic!("{error}"),
        }
    }

    fn check(&self) {
        for version in &self.versions {
            let then = self.store.at(version.number).unwrap();
            assert!(picture(&then.snapshot().unwrap()) == version.tree, "commit {}", version.number);
            let diff = then.diff(&self.store).unwrap();
            let paths =
                diff.changes().iter().flat_map(|change| change.renamed_from().into_iter().chain([change.path()]));
            let paths: BTreeSet<String> = paths.map(|path| String::from_utf8(path.to_vec()).unwrap()).collect();
            assert_eq!(paths, differences(&version.tree, self.tree()));
        }
        let logged = self.store.log().unwrap().map(|commit| commit.unwrap().number()).filter(|&number| number > 1);
        assert!(logged.eq(self.versions[1..].iter().rev().map(|version| version.number)));
    }
}

fn run(place: &Place, seed: u64, texts: &[String]) {
    let (mut random, main) = (Random(seed), place.store());
    let first = Version { number: 1, tree: picture(&main.snapshot().unwrap()), moves_directories: true };
    let mut models = vec![Model { store: main.clone(), versions: vec![first] }];
    for step in 0..150 {
        let chosen = random.below(models.len());
        let index = random.below(models[chosen].versions.len());
        match random.below(30) {
            0 | 1 => {
                let versions = models[chosen].versions[..=index].to_vec();
                let store = models[chosen].store.at(versions[index].number).unwrap().fork(&format!("b{step}")).unwrap();
                models.push(Model { store, versions });
            }
            2 if chosen > 0 => main.delete_branch(models.remove(chosen).store.branch_name()).unwrap(),
            3 => {
                let kept = random.below(6);
                main.gc(nothing().commits(kept as u64)).unwrap();
                for Model { store, versions } in &mut models {
                    let forgotten = versions.drain(..versions.len().saturating_sub(kept + 1));
                    forgotten.for_each(|version| assert_eq!(store.at(version.number).err(), Some(StoreError::Expired)));
                }
                models.iter().for_each(Model::check);
            }
            4..=9 if index > 0 => models[chosen].undo(index),
            _ => models[chosen].edit(&mut random, texts),
        }
    }
    models.iter().for_each(Model::check);
    assert_sound(&main);
}

fn history_matches_the_model(place: &Place) {
    let texts = ["", "a\n", "b\n", "c", "d\n", "e\n", &large("x")[..70_000]].map(String::from);
    for seed in 0..12 {
        println!("seed {seed}");
        run(place, seed, &texts);
    }
}
