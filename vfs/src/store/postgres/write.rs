//! The statements that write. All run inside a transaction.

use super::fault::{Fault, Sql};
use super::query::{Query, Session, get, unsigned};
use super::transaction::Open;
use crate::content::{ChunkId, NewChunk, may_be_list};
use crate::index::{self, SignatureRow};
use crate::store::StoreError;
use crate::store::backend::{Batch, BranchId, Layer, Lease, Lineage, Logged, Slot};

/// These keep a statement to a few megabytes, however large the commit.
const BYTES_A_STATEMENT: usize = 4 << 20;
const ROWS_A_STATEMENT: usize = 16 << 10;

/// Two writers that store the same chunk at the same moment each get a row of their own, and neither waits.
pub(super) fn chunks(transaction: &Open, chunks: &[NewChunk]) -> Sql<Vec<ChunkId>> {
    const FIND: &str = "SELECT old.id IS NULL, coalesce(old.id, nextval('chunk_ids')) \
        FROM unnest($1, $2) WITH ORDINALITY c(hash, list, n) LEFT JOIN LATERAL ( \
            SELECT id FROM chunks WHERE hash = c.hash AND (c.list IS NULL OR data = c.list) LIMIT 1 \
        ) old ON true ORDER BY c.n";
    let query = Query::new(FIND)
        .with_all(chunks.iter().map(|chunk| chunk.hash.0.to_vec()))
        .with_all(chunks.iter().map(|chunk| may_be_list(chunk.data).then(|| chunk.data.to_vec())));
    let found = transaction.all(query, |row| Ok((get::<bool>(row, 0)?, ChunkId(get(row, 1)?))))?;
    let new = found.iter().zip(chunks).filter(|((is_new, _), _)| *is_new).map(|(&(_, id), chunk)| (id, chunk));
    let (mut piece, mut bytes) = (Vec::new(), 0);
    for (id, chunk) in new {
        piece.push((id, chunk));
        bytes += chunk.data.len();
        if bytes >= BYTES_A_STATEMENT {
            transaction.defer(insert_chunks(&std::mem::take(&mut piece)), std::mem::take(&mut bytes))?;
        }
    }
    if !piece.is_empty() {
        transaction.defer(insert_chunks(&piece), bytes)?;
    }
    Ok(found.into_iter().map(|(_, id)| id).collect())
}

fn insert_chunks(chunks: &[(ChunkId, &NewChunk)]) -> Query {
    const SQL: &str = "WITH stored AS (INSERT INTO chunks SELECT id, hash, 0, data FROM unnest($1, $2, $3) c(id, hash, data)) \
                       INSERT INTO signatures SELECT high, low, $4, data FROM unnest($5, $6, $7) s(high, low, data)";
    let mut rows = Vec::new();
    chunks.iter().for_each(|(id, chunk)| SignatureRow::add(&mut rows, *id, chunk.signature));
    rows.retain(SignatureRow::says_anything);
    Query::new(SQL)
        .with_all(chunks.iter().map(|(id, _)| id.0))
        .with_all(chunks.iter().map(|(_, chunk)| chunk.hash.0.to_vec()))
        .with_all(chunks.iter().map(|(_, chunk)| chunk.data.to_vec()))
        .with(index::VERSION)
        .with_all(rows.iter().map(|row| row.last.0))
        .with_all(rows.iter().map(|row| row.first.0))
        .with_all(rows.into_iter().map(|row| row.data))
}

/// Writes the batch and commits, in one round trip.
pub(super) fn commit(transaction: Open, branch: &Lineage, batch: &Batch) -> Sql<u64> {
    const SQL: &str = "WITH made AS ( \
            INSERT INTO commits (branch, time, actor, token, call) VALUES ($1, $2, $3, $4, $5) RETURNING number \
        ) UPDATE branches SET head = (SELECT number FROM made), next_id = $6 WHERE id = $1 RETURNING head";
    let query = Query::new(SQL).with(branch.id.0).with(batch.time.0).with(Vec::from(batch.actor));
    let mut queries = vec![query.with(batch.token.to_vec()).with(batch.call.to_vec()).with(batch.next_id as i64)];
    for writes in batch.writes.chunks(ROWS_A_STATEMENT) {
        queries.push(entries(branch, writes)?);
    }
    let (mut number, store) = (0, transaction.name().to_owned());
    match transaction.commit_after(queries, &mut |_, row| unsigned(&row, 0).map(|head| number = head)) {
        Err(Fault::Lost(detail)) => Err(Fault::Store(StoreError::InDoubt { store, detail })),
        committed => committed.map(|()| number),
    }
}

/// Only a fork has tombstones: it needs them to hide its ancestors' entries.
fn entries(branch: &Lineage, writes: &[(Logged, Slot)]) -> Sql<Query> {
    const SQL: &str = "WITH line AS ( \
            SELECT *, (SELECT head FROM branches WHERE id = $1) AS number, $2 OR entry IS NOT NULL AS has_row \
            FROM unnest($3, $4, $5, $6, $7) l(parent, name, effect, path, entry) \
        ), was AS ( \
            SELECT l.parent, l.name, l.number, l.has_row, e.* FROM line l, LATERAL ( \
                SELECT ctid AS place, since, entry FROM entries \
                WHERE branch = $1 AND parent = l.parent AND name = l.name LIMIT 1) e \
        ), retired AS ( \
            INSERT INTO history SELECT $1, parent, name, number, since, entry FROM was \
        ), removed AS ( \
            DELETE FROM entries WHERE ctid = ANY (ARRAY (SELECT place FROM was WHERE NOT has_row)) \
        ), put AS ( \
            INSERT INTO entries SELECT $1, parent, name, number, entry FROM line WHERE has_row \
            ON CONFLICT (branch, parent, name) DO UPDATE SET since = excluded.since, entry = excluded.entry \
        ) INSERT INTO changes SELECT $1, number, parent, name, effect, path FROM line";
    let unstorable = || Fault::Store(StoreError::InvalidChange("an entry cannot be stored"));
    let encode = |(_, slot): &(Logged, Slot)| slot.as_ref().map(|row| row.encode().ok_or_else(unstorable)).transpose();
    let lines = || writes.iter().map(|(line, _)| line);
    Ok(Query::new(SQL)
        .with(branch.id.0)
        .with(!branch.ancestors.is_empty())
        .with_all(lines().map(|line| line.key.parent.0 as i64))
        .with_all(lines().map(|line| line.key.name.to_vec()))
        .with_all(lines().map(|line| line.effect as i64))
        .with_all(lines().map(|line| line.path.to_vec()))
        .with(writes.iter().map(encode).collect::<Sql<Vec<_>>>()?))
}

pub(super) fn lease(transaction: &Open, branch: BranchId, lease: Option<Lease>) -> Sql<()> {
    let (holder, until) = lease.map(|lease| (lease.holder.to_vec(), lease.until.0)).unzip();
    let query = Query::new("UPDATE branches SET lease = $1, lease_until = $2 WHERE id = $3");
    transaction.defer(query.with(holder).with(until).with(branch.0), 0)
}

pub(super) fn fork(transaction: &Open, name: &str, from: Layer, next_id: u64) -> Sql<()> {
    const SQL: &str = "INSERT INTO branches (name, parent, base, head, next_id, horizon) \
                       SELECT $1, id, $3, $3, $4, horizon FROM branches WHERE id = $2 ON CONFLICT (name) DO NOTHING RETURNING id";
    let query = Query::new(SQL).with(Vec::from(name)).with(from.branch.0).with(from.commit as i64).with(next_id as i64);
    transaction.all(query, |_| Ok(()))?.pop().ok_or_else(|| Fault::Store(StoreError::BranchExists(name.to_owned())))
}
