//! From a list of changes, where a renamed directory stands for all that is in it, to both sides of every path.

use foldhash::{HashMap, HashSet};

use super::{Pairs, Result};
use crate::store::{Entry, NodeId, Store};
use crate::{Change, ChangeKind, path};

pub(super) fn spell_out(changes: &[Change], store: &Store, base: u64) -> Result<Pairs> {
    let mut pairs = Pairs::new();
    let carried = carry_along(changes, store, base, &mut pairs)?;
    for change in changes {
        if let Some(before) = change.before().filter(|before| !carried.contains(&before.id)) {
            let origin = change.renamed_from().unwrap_or(change.path());
            pairs.entry(origin.to_vec()).or_default().0 = Some(before.clone());
        }
        if let Some(after) = change.after() {
            pairs.entry(change.path().to_vec()).or_default().1 = Some(after.clone());
        }
    }
    Ok(pairs)
}

/// Adds what was in the renamed directories, and gives its ids.
fn carry_along(changes: &[Change], store: &Store, base: u64, pairs: &mut Pairs) -> Result<HashSet<NodeId>> {
    let moved = |change: &Change| {
        let dir = change.before().filter(|entry| entry.is_dir())?;
        Some((dir.id, change.renamed_from()?.to_vec(), change.path().to_vec()))
    };
    let mut level: Vec<_> = changes.iter().filter_map(moved).collect();
    let mut carried = HashSet::default();
    if level.is_empty() {
        return Ok(carried);
    }
    let snapshot = store.snapshot_before(base + 1)?;
    let changed: HashMap<NodeId, &Change> =
        changes.iter().filter_map(|change| Some((change.before()?.id, change))).collect();
    let stays = |entry: &Entry| changed.get(&entry.id).is_none_or(|change| change.kind() == ChangeKind::Modified);
    while !level.is_empty() {
        let listings = snapshot.list_many(&level.iter().map(|(id, ..)| *id).collect::<Vec<_>>())?;
        for ((_, from, to), listing) in std::mem::take(&mut level).into_iter().zip(listings) {
            for (name, entry) in listing {
                if !stays(&entry) || !carried.insert(entry.id) {
                    continue;
                }
                let (from, to) = (path::join(&from, &name), path::join(&to, &name));
                if entry.is_dir() {
                    level.push((entry.id, from.clone(), to.clone()));
                }
                if !changed.contains_key(&entry.id) {
                    pairs.entry(to).or_default().1 = Some(entry.clone());
                }
                pairs.entry(from).or_default().0 = Some(entry);
            }
        }
    }
    Ok(carried)
}
