//! Taking a commit back with a new one.
//!
//! An undo compares states, not the log: it goes ahead if all that the commit wrote is as the commit left it. So
//! commits can be undone one after another, newest first.

use std::time::{Duration, SystemTime};

use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};

use super::Commit;
use super::log::Step;
use super::overlays::passed_through;
use crate::diff::is_same;
use crate::overlay::{in_tree, is_apply};
use crate::store::backend::{Effect, Result};
use crate::store::{ChangeSet, Entry, Key, NodeId, Outcome, ReadSet, Snapshot, Store, StoreError, Subtree};
use crate::{Time, path};

/// The commit that makes a store.
const FIRST: u64 = 1;
const LEASE: Duration = Duration::from_secs(10);

impl Store {
    /// Takes back the changes of the commit `number`, with a new commit by `actor`, which it gives.
    ///
    /// # Errors
    ///
    /// [`StoreError::Overlap`] names a path that has changed since, if the undo would lose that change.
    pub fn undo(&self, number: u64, actor: &str) -> Result<Commit> {
        self.undo_on(self.exclusive_snapshot(LEASE)?, number, actor)
    }

    /// [Undoes](Self::undo) the latest commit that changed a path. If that was an undo, this redoes.
    pub fn undo_last(&self, actor: &str) -> Result<Commit> {
        let snapshot = self.exclusive_snapshot(LEASE)?;
        let mut log = self.log()?;
        while let Some((row, lines)) = log.next_lines()? {
            if lines.iter().any(|line| line.effect != Effect::Touched) {
                return self.undo_on(snapshot, row.number, actor);
            }
        }
        Err(StoreError::NothingToUndo)
    }

    fn undo_on(&self, snapshot: Snapshot, number: u64, actor: &str) -> Result<Commit> {
        if number == FIRST {
            return Err(StoreError::NothingToUndo);
        }
        let found = self.at(number)?.log()?.next_lines()?;
        let (row, lines) = found.filter(|(row, _)| row.number == number).ok_or(StoreError::Expired)?;
        if is_apply(&row.actor, &row.call) {
            return Err(StoreError::Applied(number));
        }
        let (touches, mut steps): (Vec<Step>, Vec<Step>) =
            self.steps(snapshot.head, number, lines)?.into_iter().partition(|step| step.line.effect == Effect::Touched);
        if steps.is_empty() {
            return Err(StoreError::NothingToUndo);
        }
        let present = Present::read(&snapshot)?;
        let overlap =
            |path: BString| Err(StoreError::Overlap { commit: number, path: in_tree(&path).as_bstr().to_string() });
        if let Some(first) = present.overlap(&steps)? {
            // Later commits may need the directories that this one brought into an overlay.
            let passed = passed_through(&steps);
            steps.retain(|step| !passed.contains(in_tree(&step.line.path)));
            if let Some(path) = present.overlap(&steps)?.or(steps.is_empty().then_some(first)) {
                return overlap(path);
            }
        }
        let now: Time = SystemTime::now().into();
        let mut changes = ChangeSet::new(actor, format!("wentle undo {number}"), now);
        present.restore(&steps, &snapshot, &mut changes);
        present.restore_times(&touches, &mut changes, now);
        match snapshot.commit(&changes, &ReadSet::default())? {
            Outcome::Committed(undo) => self.commit(undo),
            Outcome::Conflict(path) => overlap(path),
        }
    }
}

/// The whole tree as it is now. The directories of an old commit may have moved anywhere in it.
struct Present {
    listings: Subtree,
    places: HashMap<NodeId, Key>,
}

impl Present {
    fn read(snapshot: &Snapshot) -> Result<Present> {
        let listings = snapshot.subtree(NodeId::TOP, usize::MAX)?;
        let entries = listings.iter().flat_map(|(&dir, listing)| listing.iter().map(move |named| (dir, named)));
        let places = entries.map(|(dir, (name, entry))| (entry.id, Key::new(dir, name))).collect();
        Ok(Present { listings, places })
    }

    fn get(&self, key: &Key) -> Option<&Entry> {
        let listing = self.listings.get(&key.parent)?;
        Some(&listing[listing.binary_search_by(|(name, _)| name.cmp(&key.name)).ok()?].1)
    }

    /// A path whose later change stands in the way of undoing `steps`.
    fn overlap(&self, steps: &[Step]) -> Result<Option<BString>> {
        let dir_id = |entry: Option<&Entry>| entry.filter(|entry| entry.is_dir()).map(|entry| entry.id);
        let keys: HashSet<&Key> = steps.iter().map(|step| &step.line.key).collect();
        let restored: HashMap<NodeId, &Key> =
            steps.iter().filter_map(|step| Some((dir_id(step.before.as_ref())?, &step.line.key))).collect();
        let mut rooted = HashSet::from_iter([NodeId::TOP]);
        for Step { line, before, after } in steps {
            let (now, after) = (self.get(&line.key), after.as_ref());
            let is_elsewhere = |id| self.places.get(&id).is_some_and(|key| !keys.contains(key));
            if !is_same(now, after)?
                || dir_id(now) != dir_id(after)
                || dir_id(before.as_ref()).is_some_and(is_elsewhere)
                || (before.is_some() && !self.leads_to_top(line.key.parent, &restored, &keys, &mut rooted))
            {
                return Ok(Some(line.path.clone()));
            }
            if let Some(dir) = dir_id(now).filter(|dir| !restored.contains_key(dir)) {
                let mut names = self.listings[&dir].iter().map(|(name, _)| name);
                if let Some(name) = names.find(|name| !keys.contains(&Key::new(dir, name))) {
                    return Ok(Some(path::join(&line.path, name).into()));
                }
            }
        }
        Ok(None)
    }

    /// Whether a directory will be in the tree after the undo: neither gone, nor inside itself.
    fn leads_to_top(
        &self,
        mut dir: NodeId,
        restored: &HashMap<NodeId, &Key>,
        keys: &HashSet<&Key>,
        rooted: &mut HashSet<NodeId>,
    ) -> bool {
        let mut climbed = HashSet::default();
        while !rooted.contains(&dir) {
            let stays = self.places.get(&dir).filter(|key| !keys.contains(key));
            match restored.get(&dir).copied().or(stays) {
                Some(key) if climbed.insert(dir) => dir = key.parent,
                _ => return false,
            }
        }
        rooted.extend(climbed);
        true
    }

    fn restore(&self, steps: &[Step], snapshot: &Snapshot, changes: &mut ChangeSet) {
        let keys: HashSet<&Key> = steps.iter().map(|step| &step.line.key).collect();
        for Step { line, before, .. } in steps {
            match before.clone() {
                Some(mut entry) => {
                    // The file has since been moved away, and an equal one put in its place.
                    if self.places.get(&entry.id).is_some_and(|key| !keys.contains(key)) {
                        entry.id = snapshot.new_id();
                    }
                    changes.put(line.key.clone(), entry);
                }
                None if self.get(&line.key).is_some() => changes.remove(line.key.clone()),
                None => {}
            }
        }
    }

    /// A directory gets its old time back, unless another commit has moved that on.
    fn restore_times(&self, touches: &[Step], changes: &mut ChangeSet, now: Time) {
        for (before, after) in touches.iter().filter_map(|step| step.before.as_ref().zip(step.after.as_ref())) {
            if let Some(dir) = self.places.get(&after.id).and_then(|key| self.get(key)) {
                changes.touch(dir.id, if dir.mtime == after.mtime { before.mtime } else { now });
            }
        }
    }
}
