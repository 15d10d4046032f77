//! The commit: check for conflicts, then write chunks and rows, in one short transaction.

use std::thread;
use std::time::{Duration, Instant};

use super::backend::{Batch, Findings, Head, Inquiry, Layer, Logged, Result, Transaction};
use super::plan::Plan;
use super::row::{Row, RowBody};
use super::{ChangeSet, Outcome, ReadSet, Snapshot, StoreError, lease};
use crate::content::{self, Content, Node, Source};

/// Later than any commit.
const LATEST: u64 = i64::MAX as u64;
/// Between two tries to reach a server that has gone.
const PAUSE: Duration = Duration::from_millis(50);

pub(super) fn commit(snapshot: &Snapshot, changes: &ChangeSet, reads: &ReadSet) -> Result<Outcome> {
    if changes.is_empty() {
        return Ok(Outcome::Committed(snapshot.number()));
    }
    let doubt = match attempt(snapshot, changes, reads) {
        Err(doubt @ StoreError::InDoubt { .. }) => doubt,
        outcome => return outcome,
    };
    // The lost transaction had the branch's lock. So it is over once another has that, and the token tells how it ended.
    let started = Instant::now();
    loop {
        match attempt(snapshot, changes, reads) {
            Ok(outcome) => return Ok(outcome),
            Err(_) if started.elapsed() < snapshot.store.0.options.lock_timeout => thread::sleep(PAUSE),
            Err(_) => return Err(doubt),
        }
    }
}

fn attempt(snapshot: &Snapshot, changes: &ChangeSet, reads: &ReadSet) -> Result<Outcome> {
    let lineage = &snapshot.store.0.lineage;
    if lineage.ancestors.first().is_some_and(|parent| snapshot.number() < parent.commit) {
        return Err(StoreError::InvalidChange("the snapshot is older than its branch"));
    }
    let mut plan = Plan::new(snapshot, changes)?;

    let since = Layer { branch: lineage.id, commit: snapshot.number() };
    let inquiry = Inquiry { since, token: changes.token, layers: &snapshot.store.layers(LATEST), keys: &plan.keys() };
    let own = snapshot.lease.as_ref().map(|lease| lease.token);
    let (transaction, head, findings) =
        lease::begin(&snapshot.store, own, |transaction| transaction.inquire(&inquiry))?;
    let Findings { landed, mut log, rows } = findings;
    if let Some(number) = landed {
        return Ok(Outcome::Committed(number));
    }
    if since.commit < head.horizon || (snapshot.has_staged() && head.sweeps != snapshot.head.sweeps) {
        return Err(StoreError::Expired);
    }
    plan.load(rows);
    // A directory made after the snapshot is one that nobody here has read, though its id may be one of our new ones.
    log.retain(|line| !snapshot.is_new(line.key.parent));
    let is_upsetting = |line: &Logged| [reads, plan.reads()].iter().any(|set| set.is_upset_by(&line.key, line.effect));
    if let Some(line) = log.into_iter().find(is_upsetting) {
        return Ok(Outcome::Conflict(line.path));
    }
    let number = write(transaction, snapshot, changes, plan, head)?;
    if let Some(lease) = &snapshot.lease {
        lease.mark_released();
    }
    Ok(Outcome::Committed(number))
}

fn write(
    transaction: Box<dyn Transaction + '_>,
    snapshot: &Snapshot,
    changes: &ChangeSet,
    plan: Plan,
    head: Head,
) -> Result<u64> {
    let lineage = &snapshot.store.0.lineage;
    if head.lease.is_some() {
        transaction.set_lease(lineage.id, None)?;
    }
    let shift = head.next_id - snapshot.head.next_id;
    let mut writes = plan.into_writes(&*transaction, shift)?;
    if writes.is_empty() {
        return transaction.commit().map(|()| head.commit);
    }
    let roots = writes.iter_mut().filter_map(|(_, slot)| match slot {
        Some(Row { body: RowBody::File(root), .. }) => root.as_mut(),
        _ => None,
    });
    content::save(&mut roots.collect::<Vec<_>>(), |chunks| transaction.put_chunks(chunks))?;
    let ChangeSet { actor, call, time, token, .. } = changes;
    let next_id = snapshot.unused_id() + shift;
    transaction.commit_batch(lineage, &Batch { actor, call, time: *time, token: *token, next_id, writes })
}

pub(super) fn stage(snapshot: &Snapshot, contents: &mut [Content]) -> Result<()> {
    let backend = &snapshot.store.0.backend;
    let source: Source = backend.clone();
    let mut roots = contents.iter().map(|content| content.root_in(&source)).collect::<Result<Vec<Option<Node>>>>()?;
    let transaction = backend.begin(snapshot.store.0.lineage.id)?;
    content::save(&mut roots.iter_mut().flatten().collect::<Vec<_>>(), |chunks| transaction.put_chunks(chunks))?;
    transaction.commit()?;
    for (content, root) in contents.iter_mut().zip(roots) {
        *content = Content::stored(root, source.clone());
    }
    Ok(())
}
