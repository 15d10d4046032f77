//! Comparing two trees, a level at a time.

use foldhash::HashSet;

use crate::diff::{Pair, Pairs};
use crate::store::backend::Result;
use crate::store::{Entry, NodeId, Snapshot, Store};
use crate::{Diff, path};

const DIRS_A_BATCH: usize = 512;

impl Store {
    /// What turns this tree into `other`. Either may be any branch, of any store, [`at`](Self::at) any commit.
    ///
    /// Kinds, modes and content are compared, and times are not. A file that is gone, and an equal one that is new,
    /// are a rename.
    pub fn diff(&self, other: &Store) -> Result<Diff> {
        let (mut before, mut after) = (Side::of(self)?, Side::of(other)?);
        let mut level = Pairs::from([(b"/".to_vec(), (Some(before.snapshot.root()?), Some(after.snapshot.root()?)))]);
        let mut differing = Pairs::new();
        while !level.is_empty() {
            let mut below = Pairs::new();
            before.list(&level, |pair| &pair.0, |path, entry| below.entry(path).or_default().0 = Some(entry))?;
            after.list(&level, |pair| &pair.1, |path, entry| below.entry(path).or_default().1 = Some(entry))?;
            differing.extend(std::mem::replace(&mut level, below).into_iter().filter(|(_, (old, new))| old != new));
        }
        Diff::of(differing)
    }
}

struct Side {
    snapshot: Snapshot,
    /// So that a damaged store with a cycle is not walked for ever.
    listed: HashSet<NodeId>,
}

impl Side {
    fn of(store: &Store) -> Result<Side> {
        Ok(Side { snapshot: store.snapshot()?, listed: HashSet::default() })
    }

    /// Gives `found` the children of this side's directories in `level`.
    fn list(
        &mut self,
        level: &Pairs,
        side: fn(&Pair) -> &Option<Entry>,
        mut found: impl FnMut(Vec<u8>, Entry),
    ) -> Result<()> {
        let entries = level.iter().filter_map(|(path, pair)| Some((path, side(pair).as_ref()?)));
        let dirs = entries.filter(|(_, entry)| entry.is_dir() && self.listed.insert(entry.id));
        let (paths, ids): (Vec<_>, Vec<_>) = dirs.map(|(path, entry)| (path, entry.id)).unzip();
        for (paths, ids) in paths.chunks(DIRS_A_BATCH).zip(ids.chunks(DIRS_A_BATCH)) {
            for (dir, listing) in paths.iter().zip(self.snapshot.list_many(ids)?) {
                listing.into_iter().for_each(|(name, entry)| found(path::join(dir, &name), entry));
            }
        }
        Ok(())
    }
}
