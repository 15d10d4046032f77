//! The commit: check for conflicts, then write chunks and rows, in one short transaction.

use super::backend::{Batch, Head, Layer, Logged, Result, Transaction};
use super::plan::Plan;
use super::row::{Row, RowBody};
use super::{ChangeSet, Outcome, ReadSet, Snapshot, StoreError, lease};
use crate::content::{self, Content, Node, Source};

pub(super) fn commit(snapshot: &Snapshot, changes: &ChangeSet, reads: &ReadSet) -> Result<Outcome> {
    if changes.is_empty() {
        return Ok(Outcome::Committed(snapshot.number()));
    }
    let lineage = &snapshot.store.0.lineage;
    if lineage.ancestors.first().is_some_and(|parent| snapshot.number() < parent.commit) {
        return Err(StoreError::InvalidChange("the snapshot is older than its branch"));
    }
    let mut plan = Plan::new(snapshot, changes)?;

    let (transaction, head) = lease::begin(&snapshot.store, snapshot.lease.as_ref().map(|lease| lease.token))?;
    let since = Layer { branch: lineage.id, commit: snapshot.number() };
    let mut log = Vec::new();
    if head.commit != since.commit {
        if let Some(number) = transaction.find_commit(since, changes.token)? {
            return Ok(Outcome::Committed(number));
        }
        log = transaction.log_after(since)?;
    }
    if since.commit < head.horizon || (snapshot.has_staged() && head.sweeps != snapshot.head.sweeps) {
        return Err(StoreError::Expired);
    }
    plan.load(&*transaction, &snapshot.store.layers(head.commit))?;
    // A directory made after the snapshot is one that nobody here has read, though its id may be one of our new ones.
    log.retain(|line| !snapshot.is_new(line.key.parent));
    let is_upsetting = |line: &Logged| [reads, plan.reads()].iter().any(|set| set.is_upset_by(&line.key, line.effect));
    if let Some(line) = log.into_iter().find(is_upsetting) {
        return Ok(Outcome::Conflict(line.path));
    }
    let number = write(&*transaction, snapshot, changes, plan, head)?;
    transaction.commit()?;
    if let Some(lease) = &snapshot.lease {
        lease.mark_released();
    }
    Ok(Outcome::Committed(number))
}

fn write(
    transaction: &dyn Transaction,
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
    let mut writes = plan.into_writes(transaction, shift)?;
    if writes.is_empty() {
        return Ok(head.commit);
    }
    let roots = writes.iter_mut().filter_map(|(_, slot)| match slot {
        Some(Row { body: RowBody::File(root), .. }) => root.as_mut(),
        _ => None,
    });
    content::save(&mut roots.collect::<Vec<_>>(), |chunks| transaction.put_chunks(chunks))?;
    let ChangeSet { actor, call, time, token, .. } = changes;
    let next_id = snapshot.unused_id() + shift;
    transaction.write(lineage, &Batch { actor, call, time: *time, token: *token, next_id, writes })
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
