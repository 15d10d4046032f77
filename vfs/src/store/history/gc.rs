//! Garbage collection: forgets old commits, then deletes the chunks that no remaining version uses.
//!
//! Writers go on meanwhile, and one may reuse a chunk that was just found unused. So each batch of deletions first
//! marks what has been committed since, with writers held off.

use std::collections::BTreeMap;
use std::thread;
use std::time::{Duration, SystemTime};

use foldhash::HashSet;

use crate::Time;
use crate::content::{ChunkId, Node};
use crate::store::archive::{BranchRow, Inventory, Kept};
use crate::store::backend::{BranchId, Layer, Result};
use crate::store::row::{Row, RowBody};
use crate::store::{Store, StoreError};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const COMMITS_A_BATCH: usize = 4096;
const CHUNKS_A_BATCH: usize = 2048;
/// Long enough for a waiting writer to take its turn.
const PAUSE: Duration = Duration::from_millis(1);

/// Which commits [`Store::gc`] keeps on each branch: those that any of its three rules asks for.
///
/// A commit that is kept can be read, shown and undone. The present tree is always kept.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Retention {
    age: Duration,
    commits: u64,
    margin: Duration,
}

impl Default for Retention {
    /// The commits of the last 30 days.
    fn default() -> Self {
        Self::none().age(30 * DAY)
    }
}

impl Retention {
    /// No history but for the [margin](Self::margin).
    pub fn none() -> Self {
        Self { age: Duration::ZERO, commits: 0, margin: Duration::from_secs(60 * 60) }
    }

    /// Keeps the commits that are younger than this.
    pub fn age(self, age: Duration) -> Self {
        Self { age, ..self }
    }

    /// Keeps this many of the latest commits.
    pub fn commits(self, commits: u64) -> Self {
        Self { commits, ..self }
    }

    /// Protects the calls that have been running for less than this: an hour by default. An older call may find its
    /// snapshot gone, which it treats as a conflict.
    pub fn margin(self, margin: Duration) -> Self {
        Self { margin, ..self }
    }

    /// The time after which commits are kept, if any are kept for their time.
    fn cutoff(&self) -> Option<Time> {
        let age = self.age.max(self.margin);
        (!age.is_zero()).then(|| SystemTime::now().checked_sub(age).map_or(Time(i64::MIN), Time::from))
    }
}

/// What [`Store::gc`] did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collected {
    /// The number of commits deleted.
    pub commits: u64,
    /// The number of chunks of content deleted.
    pub chunks: u64,
    /// The bytes that the store took before.
    pub size_before: u64,
    /// The bytes that it takes now.
    pub size_after: u64,
}

impl Store {
    /// Forgets, on every branch, the history that `retention` does not keep, and gives its space back to the system.
    ///
    /// Others may use the store meanwhile. If it is interrupted, the store is intact and the next one finishes the job.
    pub fn gc(&self, retention: Retention) -> Result<Collected> {
        let backend = &self.0.backend;
        let size_before = backend.size()?;
        let commits = self.forget(retention)?;
        let chunks = Sweep::plan(self)?.carry_out()?;
        backend.compact()?;
        Ok(Collected { commits, chunks, size_before, size_after: backend.size()? })
    }

    fn forget(&self, retention: Retention) -> Result<u64> {
        let mut horizons = BTreeMap::new();
        for branch in self.branches()? {
            match self.branch(&branch.name).and_then(|store| Ok((store.0.lineage.id.0, store.horizon(retention)?))) {
                Err(StoreError::NoBranch(_)) => {}
                found => horizons.extend([found?]),
            }
        }
        let upkeep = self.0.backend.begin_upkeep()?;
        let mut rows = upkeep.branches()?;
        for row in &mut rows {
            if let Some(&horizon) = horizons.get(&row.id.0).filter(|&&horizon| horizon > row.head.horizon) {
                row.head.horizon = horizon;
                upkeep.set_horizon(row.id, horizon)?;
            }
        }
        let commits = upkeep.trim(&needs(&rows))?;
        upkeep.commit()?;
        Ok(commits)
    }

    /// The commit just before the oldest one to keep. Clocks differ, so times need not rise along a branch.
    fn horizon(&self, retention: Retention) -> Result<u64> {
        let (head, cutoff) = (self.read_head()?, retention.cutoff());
        let (mut horizon, mut newer) = (None, 0);
        for (branch, mut span) in self.spans(&head) {
            loop {
                let rows = self.0.backend.commits(branch, span.clone(), COMMITS_A_BATCH)?;
                let Some(oldest) = rows.last().map(|row| row.number) else { break };
                for row in rows {
                    let is_kept = newer < retention.commits || cutoff.is_some_and(|cutoff| row.time > cutoff);
                    horizon = if is_kept { None } else { horizon.or(Some(row.number)) };
                    newer += 1;
                }
                span = *span.start()..=oldest - 1;
            }
        }
        Ok(horizon.unwrap_or(head.horizon))
    }
}

/// What the named branches need of each branch, themselves included.
fn needs(rows: &[BranchRow]) -> Vec<(BranchId, Kept)> {
    let parents: BTreeMap<i64, Layer> = rows.iter().filter_map(|row| Some((row.id.0, row.parent?))).collect();
    let mut needs: BTreeMap<i64, Kept> = rows.iter().map(|row| (row.id.0, Kept::default())).collect();
    for row in rows.iter().filter(|row| row.name.is_some()) {
        let below = |layer: &Layer| {
            let parent = parents.get(&layer.branch.0).filter(|parent| parent.branch.0 < layer.branch.0)?;
            Some(Layer { commit: parent.commit.min(layer.commit), ..*parent })
        };
        for layer in std::iter::successors(Some(Layer { branch: row.id, commit: row.head.commit }), below) {
            let kept = needs.entry(layer.branch.0).or_default();
            kept.trees.push(row.head.horizon.min(layer.commit)..=layer.commit);
            kept.logs.push(row.head.horizon + 1..=layer.commit);
        }
    }
    needs.into_iter().map(|(id, kept)| (BranchId(id), kept)).collect()
}

fn latest(inventory: &dyn Inventory) -> Result<u64> {
    Ok(inventory.branches()?.iter().map(|row| row.head.commit).max().unwrap_or(0))
}

/// The deletion of unused chunks.
pub(in crate::store) struct Sweep<'a> {
    store: &'a Store,
    candidates: Vec<ChunkId>,
    used: HashSet<ChunkId>,
    /// The versions written up to this commit are marked.
    marked: u64,
}

impl<'a> Sweep<'a> {
    /// Finds the unused chunks, holding no lock.
    pub fn plan(store: &'a Store) -> Result<Sweep<'a>> {
        let backend = &*store.0.backend;
        let mut sweep = Sweep { store, candidates: backend.chunk_ids()?, used: HashSet::default(), marked: 0 };
        // Branches commit out of order. Only with writers held off is every commit up to the latest one visible.
        let settled = latest(&*backend.begin_upkeep()?)?;
        // Another collection may take a chunk from under this one. Under the lock, only damage can.
        if let Err(StoreError::Corrupt { .. }) = sweep.mark(backend, settled) {
            sweep.used.clear();
            sweep.mark(&*backend.begin_upkeep()?, settled)?;
        }
        sweep.candidates.retain(|id| !sweep.used.contains(id));
        Ok(sweep)
    }

    /// Deletes them, and gives their number.
    pub fn carry_out(mut self) -> Result<u64> {
        let mut deleted = 0;
        // A list of chunks is newer than its members, and goes first.
        for batch in std::mem::take(&mut self.candidates).rchunks(CHUNKS_A_BATCH) {
            let upkeep = self.store.0.backend.begin_upkeep()?;
            self.mark(&*upkeep, latest(&*upkeep)?)?;
            let unused: Vec<ChunkId> = batch.iter().copied().filter(|id| !self.used.contains(id)).collect();
            upkeep.delete_chunks(&unused)?;
            upkeep.commit()?;
            deleted += unused.len() as u64;
            thread::sleep(PAUSE);
        }
        Ok(deleted)
    }

    /// Marks the chunks of the versions that have been written since the last time, up to `latest` at least.
    fn mark(&mut self, inventory: &dyn Inventory, latest: u64) -> Result<()> {
        if latest == self.marked {
            return Ok(());
        }
        // With something unreadable there is no telling what is unused.
        let damaged =
            || self.store.0.backend.corrupt("an entry or a list of chunks is unreadable; no content was deleted");
        let (mut lists, mut is_readable) = (Vec::new(), true);
        let mut note = |node: Node, lists: &mut Vec<Node>| {
            if node.id().is_some_and(|id| self.used.insert(id)) && node.shape.height > 0 {
                lists.push(node);
            }
        };
        inventory.versions(self.marked, &mut |version| match version.entry.map(Row::decode) {
            Some(Some(Row { body: RowBody::File(Some(root)), .. })) => note(root, &mut lists),
            Some(None) => is_readable = false,
            _ => {}
        })?;
        if !is_readable {
            return Err(damaged());
        }
        while !lists.is_empty() {
            let batch = lists.split_off(lists.len().saturating_sub(CHUNKS_A_BATCH));
            let ids: Vec<ChunkId> = batch.iter().filter_map(Node::id).collect();
            for (list, chunk) in batch.iter().zip(inventory.load_chunks(&ids)?) {
                let children = chunk.and_then(|(_, bytes)| list.check(&bytes)).ok_or_else(damaged)?;
                children.into_iter().for_each(|child| note(child, &mut lists));
            }
        }
        self.marked = latest;
        Ok(())
    }
}
