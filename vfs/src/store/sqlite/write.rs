//! The statements that write. All run inside a transaction.

use rusqlite::{Connection, OptionalExtension, params};

use super::{Fault, Sql};
use crate::content::{ChunkId, NewChunk, may_be_list};
use crate::index::{self, SignatureRow};
use crate::store::StoreError;
use crate::store::backend::{Batch, BranchId, Effect, Layer, Lease, Lineage, Logged, Slot};

/// The codec of bytes that are stored as they are.
const RAW: u8 = 0;

pub(super) fn chunks(connection: &Connection, chunks: &[NewChunk]) -> Sql<Vec<ChunkId>> {
    let mut select = connection.prepare_cached("SELECT id, ?2 IS NULL OR data = ?2 FROM chunks WHERE hash = ?1")?;
    let mut insert = connection.prepare_cached("INSERT OR FAIL INTO chunks (hash, codec, data) VALUES (?, ?, ?)")?;
    let mut rows = Vec::new();
    let put = |&NewChunk { hash, data, signature }: &NewChunk| {
        let compared = may_be_list(data).then_some(data);
        match select.query_row(params![hash.0, compared], |row| Ok((row.get(0)?, row.get(1)?))).optional()? {
            Some((id, true)) => return Ok(ChunkId(id)),
            Some((stale, false)) => drop(connection.execute("DELETE FROM chunks WHERE id = ?", [stale])?),
            None => {}
        }
        let id = ChunkId(insert.insert(params![hash.0, RAW, data])?);
        SignatureRow::add(&mut rows, id, signature);
        Ok(id)
    };
    let ids = chunks.iter().map(put).collect::<Sql<_>>()?;
    let mut insert = connection.prepare_cached("INSERT OR FAIL INTO signatures VALUES (?, ?, ?, ?)")?;
    for row in rows.iter().filter(|row| row.says_anything()) {
        insert.execute(params![row.last.0, row.first.0, index::VERSION, row.data])?;
    }
    Ok(ids)
}

pub(super) fn commit(connection: &Connection, branch: &Lineage, batch: &Batch) -> Sql<u64> {
    let number = connection
        .prepare_cached("INSERT INTO commits (branch, time, actor, token, call) VALUES (?, ?, ?, ?, ?)")?
        .insert(params![branch.id.0, batch.time.0, batch.actor, batch.token, batch.call])?;
    for (line, slot) in &batch.writes {
        entry(connection, branch, number, line, slot)?;
    }
    connection.prepare_cached("UPDATE branches SET head = ?, next_id = ? WHERE id = ?")?.execute([
        number,
        batch.next_id as i64,
        branch.id.0,
    ])?;
    Ok(number as u64)
}

fn entry(connection: &Connection, branch: &Lineage, number: i64, line: &Logged, slot: &Slot) -> Sql<()> {
    const RETIRE: &str = "INSERT OR FAIL INTO history SELECT branch, parent, name, ?4, since, entry FROM entries \
                          WHERE branch = ?1 AND parent = ?2 AND name = ?3";
    const DELETE: &str = "DELETE FROM entries WHERE branch = ? AND parent = ? AND name = ?";
    const PUT: &str = "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)";
    const LOG: &str = "INSERT OR FAIL INTO changes VALUES (?, ?, ?, ?, ?, ?)";
    let unstorable = || Fault::Store(StoreError::InvalidChange("an entry cannot be stored"));
    let encoded = slot.as_ref().map(|row| row.encode().ok_or_else(unstorable)).transpose()?;
    let (id, parent, name) = (branch.id.0, line.key.parent.0 as i64, line.key.name.as_slice());
    // Only a fork has tombstones: it needs them to hide its ancestors' entries, and may be replacing one now.
    let is_fork = !branch.ancestors.is_empty();
    if is_fork || line.effect != Effect::Created {
        connection.prepare_cached(RETIRE)?.execute(params![id, parent, name, number])?;
    }
    if is_fork || encoded.is_some() {
        connection.prepare_cached(PUT)?.execute(params![id, parent, name, number, encoded])?;
    } else {
        connection.prepare_cached(DELETE)?.execute(params![id, parent, name])?;
    }
    connection.prepare_cached(LOG)?.execute(params![id, number, parent, name, line.effect as u8, &line.path[..]])?;
    Ok(())
}

pub(super) fn lease(connection: &Connection, branch: BranchId, lease: Option<Lease>) -> Sql<()> {
    let (holder, until) = lease.map(|lease| (lease.holder, lease.until.0)).unzip();
    let mut update = connection.prepare_cached("UPDATE branches SET lease = ?, lease_until = ? WHERE id = ?")?;
    update.execute(params![holder, until, branch.0])?;
    Ok(())
}

pub(super) fn fork(connection: &Connection, name: &str, from: Layer, next_id: u64) -> Sql<()> {
    let sql = "INSERT OR IGNORE INTO branches (name, parent, base, head, next_id, horizon) \
               SELECT ?1, id, ?3, ?3, ?4, horizon FROM branches WHERE id = ?2";
    match connection.execute(sql, params![name, from.branch.0, from.commit as i64, next_id as i64])? {
        0 => Err(Fault::Store(StoreError::BranchExists(name.to_owned()))),
        _ => Ok(()),
    }
}
