//! The statements of history and upkeep.

use std::path::Path;

use tokio_postgres::Row as Answer;

use super::fault::Sql;
use super::query::{Query, Session, fixed, get, text, unsigned};
use super::transaction::{Open, Scope};
use super::{Postgres, Slowly, read};
use crate::Time;
use crate::content::{ChunkId, Hash};
use crate::store::archive::{Archive, BranchRow, Chunk, CommitRow, Inventory, Kept, Span, Upkeep, VersionRow};
use crate::store::backend::{BranchId, Layer, Logged, Result};
use crate::store::copy::{self, Frozen};
use crate::store::{Key, NodeId};

impl<S: Session> Inventory for S {
    fn branches(&self) -> Result<Vec<BranchRow>> {
        const SQL: &str = "SELECT head, next_id, horizon, sweeps, lease, lease_until, id, name, parent, base \
                           FROM branches ORDER BY id";
        self.named(self.all(Query::new(SQL), |row| {
            let base = unsigned(row, 9)?;
            let parent = get::<Option<i64>>(row, 8)?.map(|parent| Layer { branch: BranchId(parent), commit: base });
            Ok(BranchRow { id: BranchId(get(row, 6)?), name: text(row, 7)?, parent, head: read::head_of(row)? })
        }))
    }

    fn versions(&self, after: u64, visit: &mut dyn FnMut(VersionRow)) -> Result<()> {
        const ALL: &str = "SELECT branch, parent, name, since, NULL, entry FROM entries UNION ALL \
                           SELECT branch, parent, name, since, until, entry FROM history";
        // Writers wait for this one, so it passes over the branches that have not moved.
        const RECENT: &str = "SELECT v.* FROM branches b, LATERAL ( \
                SELECT branch, parent, name, since, NULL, entry FROM entries WHERE branch = b.id AND since > $1 UNION ALL \
                SELECT branch, parent, name, since, until, entry FROM history \
                WHERE branch = b.id AND until > $1 AND since > $1 OFFSET 0 \
            ) v WHERE b.head > $1";
        let query = if after == 0 { Query::new(ALL) } else { Query::new(RECENT).with(after as i64) };
        self.named(self.each(query, |row| version(row).map(&mut *visit)))
    }

    fn load_chunks(&self, ids: &[ChunkId]) -> Result<Vec<Option<Chunk>>> {
        const SQL: &str = "SELECT w.n, c.* FROM unnest($1) WITH ORDINALITY w(id, n), \
                           LATERAL (SELECT hash, data FROM chunks WHERE id = w.id LIMIT 1) c";
        let mut chunks = vec![None; ids.len()];
        self.named(self.each(Query::new(SQL).with_all(ids.iter().map(|id| id.0)), |row| {
            *read::asked(&mut chunks, row)? = Some((Hash(fixed(row, 1)?), get(row, 2)?));
            Ok(())
        }))?;
        Ok(chunks)
    }
}

fn version(row: &Answer) -> Sql<VersionRow<'_>> {
    Ok(VersionRow {
        branch: BranchId(get(row, 0)?),
        key: Key::new(NodeId(unsigned(row, 1)?), get::<&[u8]>(row, 2)?),
        since: unsigned(row, 3)?,
        until: get::<Option<i64>>(row, 4)?.map(|until| until as u64),
        entry: get(row, 5)?,
    })
}

fn within(sql: &'static str, branch: BranchId, numbers: Span) -> Query {
    Query::new(sql).with(branch.0).with(*numbers.start() as i64).with(*numbers.end() as i64)
}

impl Archive for Postgres {
    fn commits(&self, branch: BranchId, numbers: Span, limit: usize) -> Result<Vec<CommitRow>> {
        const SQL: &str = "SELECT number, time, actor, call FROM commits WHERE branch = $1 AND number BETWEEN $2 AND $3 \
                           ORDER BY number DESC LIMIT $4";
        self.named(self.all(within(SQL, branch, numbers).with(i64::try_from(limit).ok()), |row| {
            let (actor, call) = (text(row, 2)?.unwrap_or_default(), get::<&[u8]>(row, 3)?.into());
            Ok(CommitRow { number: unsigned(row, 0)?, time: Time(get(row, 1)?), actor, call })
        }))
    }

    fn logged(&self, branch: BranchId, numbers: Span) -> Result<Vec<(u64, Logged)>> {
        const SQL: &str = "SELECT parent, name, path, effect, number FROM changes \
                           WHERE branch = $1 AND number BETWEEN $2 AND $3 ORDER BY number, parent, name";
        self.named(self.all(within(SQL, branch, numbers), |row| Ok((unsigned(row, 4)?, read::logged(row)?))))
    }

    fn chunk_ids(&self) -> Result<Vec<ChunkId>> {
        self.named(self.all(Query::new("SELECT id FROM chunks ORDER BY id"), |row| get(row, 0).map(ChunkId)))
    }

    fn begin_upkeep(&self) -> Result<Box<dyn Upkeep + '_>> {
        Ok(Box::new(self.named(Open::begin(self, Scope::Store))?))
    }

    fn size(&self) -> Result<u64> {
        const SQL: &str = "SELECT sum(pg_total_relation_size(name::regclass))::bigint \
            FROM unnest('{branches, commits, changes, entries, history, chunks, signatures}'::text[]) name";
        self.named(self.one(Query::new(SQL), |row| unsigned(row, 0)))
    }

    /// The space becomes free for new rows. `VACUUM FULL` would give all of it back, and keep readers out meanwhile.
    fn compact(&self) -> Result<()> {
        const SQL: &str = "VACUUM branches, commits, changes, entries, history, chunks, signatures";
        self.named(Slowly(self).fetch([Query::new(SQL)]).map(drop))
    }

    /// PostgreSQL has no check of its own, so this looks for what a careless restore leaves behind.
    fn check(&self) -> Result<Vec<String>> {
        const SQL: &str = "SELECT 'the sequence ' || name || ' is behind the numbers in use' FROM (VALUES \
                ('branch_ids', (SELECT max(id) FROM branches)), ('commit_numbers', (SELECT max(head) FROM branches)), \
                ('chunk_ids', (SELECT max(id) FROM chunks)) \
            ) s(name, used) WHERE used > coalesce(pg_sequence_last_value(name::regclass), 0)";
        self.named(self.all(Query::new(SQL), |row| get(row, 0)))
    }

    fn freeze(&self) -> Result<Box<dyn Frozen + '_>> {
        Ok(Box::new(self.named(Open::begin(self, Scope::Moment))?))
    }

    fn backup(&self, to: &Path) -> Result<()> {
        copy::to_file(self, None, to, &mut |_| {})
    }
}

impl Upkeep for Open<'_> {
    fn set_horizon(&self, branch: BranchId, horizon: u64) -> Result<()> {
        let query = Query::new("UPDATE branches SET horizon = $1 WHERE id = $2");
        self.named(self.defer(query.with(horizon as i64).with(branch.0), 0))
    }

    fn unname(&self, branch: BranchId) -> Result<()> {
        self.named(
            self.defer(Query::new("UPDATE branches SET name = NULL, lease = NULL WHERE id = $1").with(branch.0), 0),
        )
    }

    fn trim(&self, branches: &[(BranchId, Kept)]) -> Result<u64> {
        let trim = |table, is_needed, spans: fn(&Kept) -> &[Span]| {
            // The spans of all branches are in one pair of arrays, of which each has a slice.
            let sql = format!(
                "WITH kept AS MATERIALIZED ( \
                    SELECT id, $4[upto - count + 1 : upto] AS lows, $5[upto - count + 1 : upto] AS highs \
                    FROM unnest($1, $2, $3) k(id, count, upto) \
                ), gone AS (DELETE FROM {table} WHERE ctid = ANY (ARRAY (SELECT r.ctid FROM kept, LATERAL ( \
                    SELECT ctid FROM {table} WHERE branch = kept.id \
                    AND NOT EXISTS (SELECT FROM unnest(lows, highs) s(low, high) WHERE {is_needed}) OFFSET 0 \
                ) r)) RETURNING 1) SELECT count(*) FROM gone"
            );
            let counts = || branches.iter().map(|(_, kept)| spans(kept).len() as i64);
            let all = || branches.iter().flat_map(|(_, kept)| spans(kept));
            Query::new(sql)
                .with_all(branches.iter().map(|(branch, _)| branch.0))
                .with_all(counts())
                .with_all(counts().scan(0, |upto, count| {
                    *upto += count;
                    Some(*upto)
                }))
                .with_all(all().map(|span| *span.start() as i64))
                .with_all(all().map(|span| *span.end() as i64))
        };
        let unused = branches.iter().filter(|(_, kept)| kept.trees.is_empty()).map(|(branch, _)| branch.0);
        let before = [
            trim("history", "since <= high AND until > low", |kept| &kept.trees),
            trim("entries", "since <= high", |kept| &kept.trees),
            trim("changes", "number BETWEEN low AND high", |kept| &kept.logs),
            Query::new("DELETE FROM branches WHERE id = ANY ($1)").with_all(unused),
        ];
        self.named(before.into_iter().try_for_each(|query| self.defer(query, 0)))?;
        self.named(self.one(trim("commits", "number BETWEEN low AND high", |kept| &kept.trees), |row| unsigned(row, 0)))
    }

    fn delete_chunks(&self, ids: &[ChunkId]) -> Result<()> {
        const UNUSED_SIGNATURES: &str = "DELETE FROM signatures WHERE last_chunk = ANY (ARRAY ( \
                SELECT (SELECT min(last_chunk) FROM signatures WHERE last_chunk >= id) FROM unnest($1) id \
            )) AND NOT EXISTS (SELECT FROM chunks WHERE id BETWEEN first_chunk AND last_chunk OFFSET 0)";
        let over_ids = |sql| Query::new(sql).with_all(ids.iter().map(|id| id.0));
        let sweep = Query::new("UPDATE branches SET sweeps = sweeps + 1");
        let queries = [over_ids("DELETE FROM chunks WHERE id = ANY ($1)"), over_ids(UNUSED_SIGNATURES), sweep];
        self.named(queries.into_iter().try_for_each(|query| self.defer(query, 0)))
    }

    fn commit(self: Box<Self>) -> Result<()> {
        let name = self.name().to_owned();
        Open::commit(*self).map_err(|fault| fault.named(&name))
    }
}
