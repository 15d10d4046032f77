//! The statements that read.

use bstr::BString;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, MAIN_DB, OptionalExtension, Statement, params};

use super::{Fault, Sql};
use crate::Time;
use crate::content::{ChunkId, ChunkRead};
use crate::index::{self, SignatureRow};
use crate::store::backend::{
    BranchId, Effect, Findings, Head, Inquiry, Layer, Lease, Lineage, Logged, Slot, Token, merge,
};
use crate::store::row::Row;
use crate::store::{Key, NodeId, StoreError};

pub(super) fn unsigned(row: &rusqlite::Row, column: usize) -> rusqlite::Result<u64> {
    let value: i64 = row.get(column)?;
    value.try_into().map_err(|_| rusqlite::Error::IntegralValueOutOfRange(column, value))
}

pub(super) fn head(connection: &Connection, branch: BranchId) -> Sql<Head> {
    let sql = "SELECT head, next_id, horizon, sweeps, lease, lease_until FROM branches WHERE id = ?";
    let head = connection.prepare_cached(sql)?.query_row([branch.0], |row| {
        let lease = row.get::<_, Option<Token>>(4)?.zip(row.get(5)?);
        Ok(Head {
            commit: unsigned(row, 0)?,
            next_id: unsigned(row, 1)?,
            horizon: unsigned(row, 2)?,
            sweeps: unsigned(row, 3)?,
            lease: lease.map(|(holder, until)| Lease { holder, until: Time(until) }),
        })
    });
    head.optional()?.ok_or(Fault::Store(StoreError::Expired))
}

pub(super) fn lineage(connection: &Connection, name: &str) -> Sql<Option<Lineage>> {
    let link = |row: &rusqlite::Row| Ok((row.get::<_, i64>(0)?, row.get::<_, Option<i64>>(1)?, unsigned(row, 2)?));
    let first = connection.query_row("SELECT id, parent, base FROM branches WHERE name = ?", [name], link);
    let Some(mut fork) = first.optional()? else { return Ok(None) };
    let mut lineage = Lineage { id: BranchId(fork.0), ancestors: Vec::new() };
    while let (id, Some(parent), base) = fork {
        // A parent is always older than its fork, and asking for that rules out a cycle.
        let mut select = connection.prepare_cached("SELECT id, parent, base FROM branches WHERE id = ? AND id < ?")?;
        let found = select.query_row([parent, id], link).optional()?;
        fork = found.ok_or_else(|| Fault::Corrupt(format!("an ancestor of the branch '{name}' is missing")))?;
        lineage.ancestors.push(Layer { branch: BranchId(parent), commit: base });
    }
    Ok(Some(lineage))
}

pub(super) fn branch_of(connection: &Connection, commit: u64) -> Sql<Option<BranchId>> {
    let mut select = connection.prepare_cached("SELECT branch FROM commits WHERE number = ?")?;
    Ok(select.query_row([commit as i64], |row| row.get(0).map(BranchId)).optional()?)
}

pub(super) fn inquire(
    connection: &Connection,
    &Inquiry { since, token, layers, keys }: &Inquiry,
) -> Sql<(Head, Findings)> {
    let head = head(connection, since.branch)?;
    let (landed, log) = match head.commit == since.commit {
        true => (None, Vec::new()),
        false => (find_commit(connection, since, token)?, log_after(connection, since)?),
    };
    Ok((head, Findings { landed, log, rows: lookup(connection, layers, keys)? }))
}

fn find_commit(connection: &Connection, since: Layer, token: Token) -> Sql<Option<u64>> {
    let mut select = connection.prepare_cached("SELECT number FROM commits WHERE number > ? AND token = ?")?;
    Ok(select.query_row(params![since.commit as i64, token], |row| unsigned(row, 0)).optional()?)
}

fn log_after(connection: &Connection, since: Layer) -> Sql<Vec<Logged>> {
    let sql = "SELECT parent, name, path, effect FROM changes WHERE branch = ? AND number > ? AND effect != ?";
    let mut select = connection.prepare_cached(sql)?;
    let mut rows = select.query(params![since.branch.0, since.commit as i64, Effect::Touched as u8])?;
    let mut log = Vec::new();
    while let Some(row) = rows.next()? {
        log.push(logged(row)?);
    }
    Ok(log)
}

/// A row that starts with a change's parent, name, path and effect.
pub(super) fn logged(row: &rusqlite::Row) -> Sql<Logged> {
    Ok(Logged {
        key: Key::new(NodeId(unsigned(row, 0)?), row.get_ref(1)?.as_blob()?),
        path: row.get_ref(2)?.as_blob()?.into(),
        effect: Effect::from_code(row.get(3)?).ok_or_else(|| Fault::Corrupt("the log is unreadable".into()))?,
    })
}

fn slot(value: ValueRef) -> Sql<Slot> {
    let decode = |bytes| Row::decode(bytes).ok_or_else(|| Fault::Corrupt("an entry is unreadable".into()));
    value.as_blob_or_null()?.map(decode).transpose()
}

/// Tells for each layer whether its branch has moved on, so that some of its rows may be in the history.
fn moved_on(connection: &Connection, layers: &[Layer]) -> Sql<Vec<bool>> {
    let moved = |(depth, layer): (usize, &Layer)| {
        let head = head(connection, layer.branch)?;
        // Garbage collection keeps what forks see of their ancestors, however old.
        if depth == 0 && layer.commit < head.horizon {
            return Err(Fault::Store(StoreError::Expired));
        }
        Ok(head.commit > layer.commit)
    };
    layers.iter().enumerate().map(moved).collect()
}

pub(super) fn lookup(connection: &Connection, layers: &[Layer], keys: &[Key]) -> Sql<Vec<Option<Row>>> {
    const CURRENT: &str = "SELECT since, entry FROM entries WHERE branch = ?1 AND parent = ?2 AND name = ?3";
    const PAST: &str = "SELECT since, entry FROM history WHERE branch = ?1 AND parent = ?2 AND name = ?3 \
                        AND until > ?4 ORDER BY until LIMIT 1";
    let moved = moved_on(connection, layers)?;
    let find = |key: &Key| {
        for (layer, &moved) in layers.iter().zip(&moved) {
            let at = params![layer.branch.0, key.parent.0 as i64, key.name.as_slice(), layer.commit as i64];
            for (sql, count) in [(CURRENT, 3), (PAST, 4)].into_iter().take(1 + usize::from(moved)) {
                let mut select = connection.prepare_cached(sql)?;
                if let Some(row) = select.query(&at[..count])?.next()?
                    && unsigned(row, 0)? <= layer.commit
                {
                    return slot(row.get_ref(1)?);
                }
            }
        }
        Ok(None)
    };
    keys.iter().map(find).collect()
}

pub(super) fn list(connection: &Connection, layers: &[Layer], dirs: &[NodeId]) -> Sql<Vec<Vec<(BString, Slot)>>> {
    const CURRENT: &str = "SELECT name, entry FROM entries WHERE branch = ?1 AND parent = ?2 AND since <= ?3 \
                           ORDER BY name";
    const PAST: &str = "SELECT name, entry FROM history WHERE branch = ?1 AND parent = ?2 AND since <= ?3 \
                        AND until > ?3 ORDER BY name";
    let mut listings = vec![Vec::new(); dirs.len()];
    for (layer, moved) in layers.iter().zip(moved_on(connection, layers)?) {
        for sql in [CURRENT, PAST].into_iter().take(1 + usize::from(moved)) {
            let mut select = connection.prepare_cached(sql)?;
            for (listing, dir) in listings.iter_mut().zip(dirs) {
                merge(listing, slots(&mut select, [layer.branch.0, dir.0 as i64, layer.commit as i64])?);
            }
        }
    }
    Ok(listings)
}

fn slots(select: &mut Statement, parameters: [i64; 3]) -> Sql<Vec<(BString, Slot)>> {
    let mut rows = select.query(parameters)?;
    let mut slots = Vec::new();
    while let Some(row) = rows.next()? {
        slots.push((row.get_ref(0)?.as_blob()?.into(), slot(row.get_ref(1)?)?));
    }
    Ok(slots)
}

/// Blob I/O reads overflow pages from the file straight into the buffer, past SQLite's cache. One handle serves the
/// whole batch, and holds the read lock until it is dropped.
pub(super) fn chunks(connection: &Connection, reads: &mut [ChunkRead]) -> Sql<()> {
    let Some(mut id) = reads.first().map(|read| read.leaf.id) else { return Ok(()) };
    let blob = connection.blob_open(MAIN_DB, c"chunks", c"data", id.0, true);
    let mut blob = blob.map_err(|error| unreadable(connection, id, error))?;
    for read in reads {
        if read.leaf.id != id {
            id = read.leaf.id;
            blob.reopen(id.0).map_err(|error| unreadable(connection, id, error))?;
        }
        blob.read_at_exact(read.buffer, read.offset).map_err(|error| unreadable(connection, id, error))?;
    }
    Ok(())
}

pub(super) fn whole_chunk(connection: &Connection, id: ChunkId) -> Sql<Vec<u8>> {
    let mut select = connection.prepare_cached("SELECT data FROM chunks WHERE id = ?")?;
    select.query_row([id.0], |row| row.get(0)).map_err(|error| unreadable(connection, id, error))
}

pub(super) fn signatures(connection: &Connection, id: ChunkId) -> Sql<Option<SignatureRow>> {
    let sql = "SELECT first_chunk, last_chunk, data FROM signatures WHERE first_chunk <= ?1 AND version = ?2 \
               AND last_chunk = (SELECT min(last_chunk) FROM signatures WHERE last_chunk >= ?1)";
    let row = connection.prepare_cached(sql)?.query_row([id.0, index::VERSION], |row| {
        Ok(SignatureRow { first: ChunkId(row.get(0)?), last: ChunkId(row.get(1)?), data: row.get(2)? })
    });
    Ok(row.optional()?)
}

/// Tells a chunk that garbage collection took from one that is damaged.
fn unreadable(connection: &Connection, id: ChunkId, error: rusqlite::Error) -> Fault {
    let sql = "SELECT EXISTS (SELECT 1 FROM chunks WHERE id = ?), EXISTS (SELECT 1 FROM branches WHERE sweeps > 0)";
    match connection.query_row(sql, [id.0], |row| Ok((row.get(0)?, row.get(1)?))) {
        Ok((false, true)) => Fault::Store(StoreError::Expired),
        Ok((false, false)) => Fault::Corrupt(format!("chunk {} is missing", id.0)),
        _ if error == rusqlite::Error::BlobSizeError => Fault::Corrupt(format!("chunk {} is too short", id.0)),
        _ => error.into(),
    }
}
