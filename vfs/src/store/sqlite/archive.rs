//! The statements of history and upkeep.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension, params};

use super::read::{self, unsigned};
use super::{Open, Sql, Sqlite, file, run};
use crate::Time;
use crate::content::{ChunkId, Hash};
use crate::store::archive::{Archive, BranchRow, Chunk, CommitRow, Inventory, Kept, Span, Upkeep, VersionRow};
use crate::store::backend::{BranchId, Layer, Logged, Result};
use crate::store::copy::Frozen;
use crate::store::{Key, NodeId};

fn branches(connection: &Connection) -> Sql<Vec<BranchRow>> {
    let mut select = connection.prepare("SELECT id, name, parent, base FROM branches ORDER BY id")?;
    let rows = select.query_and_then([], |row| {
        let (id, base) = (BranchId(row.get(0)?), unsigned(row, 3)?);
        let parent = row.get::<_, Option<i64>>(2)?.map(|parent| Layer { branch: BranchId(parent), commit: base });
        Ok(BranchRow { id, name: row.get(1)?, parent, head: read::head(connection, id)? })
    });
    rows?.collect()
}

fn versions(connection: &Connection, after: u64, visit: &mut dyn FnMut(VersionRow)) -> Sql<()> {
    let sql = "SELECT branch, parent, name, since, NULL, entry FROM entries WHERE since > ?1 UNION ALL \
               SELECT branch, parent, name, since, until, entry FROM history WHERE since > ?1";
    let mut select = connection.prepare(sql)?;
    let mut rows = select.query([after as i64])?;
    while let Some(row) = rows.next()? {
        visit(VersionRow {
            branch: BranchId(row.get(0)?),
            key: Key::new(NodeId(unsigned(row, 1)?), row.get_ref(2)?.as_blob()?),
            since: unsigned(row, 3)?,
            until: row.get::<_, Option<i64>>(4)?.map(|until| until as u64),
            entry: row.get_ref(5)?.as_blob_or_null()?,
        });
    }
    Ok(())
}

fn load_chunks(connection: &Connection, ids: &[ChunkId]) -> Sql<Vec<Option<Chunk>>> {
    let mut select = connection.prepare("SELECT hash, CAST(data AS BLOB) FROM chunks WHERE id = ?")?;
    let load = |id: &ChunkId| Ok(select.query_row([id.0], |row| Ok((Hash(row.get(0)?), row.get(1)?))).optional()?);
    ids.iter().map(load).collect()
}

fn trim(connection: &Connection, branch: BranchId, kept: &Kept) -> Sql<u64> {
    let delete = |table: &str, spans: &[Span], is_needed: &str| {
        let spans: Vec<String> = spans.iter().map(|span| format!("[{},{}]", span.start(), span.end())).collect();
        let sql = format!(
            "WITH spans AS MATERIALIZED (SELECT value ->> 0 AS low, value ->> 1 AS high FROM json_each(?2)) \
                     DELETE FROM {table} WHERE branch = ?1 AND NOT EXISTS (SELECT 1 FROM spans WHERE {is_needed})"
        );
        connection.prepare_cached(&sql)?.execute(params![branch.0, format!("[{}]", spans.join(","))])
    };
    delete("history", &kept.trees, "since <= high AND until > low")?;
    delete("entries", &kept.trees, "since <= high")?;
    delete("changes", &kept.logs, "number BETWEEN low AND high")?;
    if kept.trees.is_empty() {
        connection.execute("DELETE FROM branches WHERE id = ?", [branch.0])?;
    }
    Ok(delete("commits", &kept.trees, "number BETWEEN low AND high")? as u64)
}

impl Inventory for Sqlite {
    fn branches(&self) -> Result<Vec<BranchRow>> {
        self.with(branches)
    }

    fn versions(&self, after: u64, visit: &mut dyn FnMut(VersionRow)) -> Result<()> {
        self.with(|connection| versions(connection, after, visit))
    }

    fn load_chunks(&self, ids: &[ChunkId]) -> Result<Vec<Option<Chunk>>> {
        self.reading(|connection| load_chunks(connection, ids))
    }
}

impl Inventory for Open<'_> {
    fn branches(&self) -> Result<Vec<BranchRow>> {
        self.with(branches)
    }

    fn versions(&self, after: u64, visit: &mut dyn FnMut(VersionRow)) -> Result<()> {
        self.with(|connection| versions(connection, after, visit))
    }

    fn load_chunks(&self, ids: &[ChunkId]) -> Result<Vec<Option<Chunk>>> {
        self.with(|connection| load_chunks(connection, ids))
    }
}

impl Archive for Sqlite {
    fn commits(&self, branch: BranchId, numbers: Span, limit: usize) -> Result<Vec<CommitRow>> {
        let sql = "SELECT number, time, actor, call FROM commits WHERE branch = ? AND number BETWEEN ? AND ? \
                   ORDER BY number DESC LIMIT ?";
        let parameters = [branch.0, *numbers.start() as i64, *numbers.end() as i64, limit as i64];
        let commit = |row: &rusqlite::Row| {
            let call = row.get_ref(3)?.as_blob()?.into();
            Ok(CommitRow { number: unsigned(row, 0)?, time: Time(row.get(1)?), actor: row.get(2)?, call })
        };
        self.with(|connection| connection.prepare_cached(sql)?.query_and_then(parameters, commit)?.collect())
    }

    fn logged(&self, branch: BranchId, numbers: Span) -> Result<Vec<(u64, Logged)>> {
        let sql = "SELECT parent, name, path, effect, number FROM changes WHERE branch = ? AND number BETWEEN ? AND ? \
                   ORDER BY number";
        let parameters = [branch.0, *numbers.start() as i64, *numbers.end() as i64];
        let line = |row: &rusqlite::Row| Ok((unsigned(row, 4)?, read::logged(row)?));
        self.with(|connection| connection.prepare_cached(sql)?.query_and_then(parameters, line)?.collect())
    }

    fn chunk_ids(&self) -> Result<Vec<ChunkId>> {
        // The index has the ids too, in a hundredth of the pages.
        let sql = "SELECT id FROM chunks INDEXED BY sqlite_autoindex_chunks_1 ORDER BY +id";
        self.with(|connection| connection.prepare(sql)?.query_and_then([], |row| Ok(ChunkId(row.get(0)?)))?.collect())
    }

    fn begin_upkeep(&self) -> Result<Box<dyn Upkeep + '_>> {
        Ok(Box::new(self.writing()?))
    }

    fn size(&self) -> Result<u64> {
        let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        self.with(|connection| Ok(connection.query_row(sql, [], |row| unsigned(row, 0))?))
    }

    fn compact(&self) -> Result<()> {
        self.with(file::compact)
    }

    fn check(&self) -> Result<Vec<String>> {
        let sql = "SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'";
        self.with(|connection| connection.prepare(sql)?.query_and_then([], |row| Ok(row.get(0)?))?.collect())
    }

    fn freeze(&self) -> Result<Box<dyn Frozen + '_>> {
        Ok(Box::new(self.transaction("BEGIN")?))
    }

    fn backup(&self, to: &Path) -> Result<()> {
        let connection = self.pool.take().map_err(|fault| fault.named(&self.name))?;
        file::backup(&connection, to).map_err(|fault| fault.named(&to.display().to_string()))
    }
}

impl Upkeep for Open<'_> {
    fn set_horizon(&self, branch: BranchId, horizon: u64) -> Result<()> {
        let sql = "UPDATE branches SET horizon = ? WHERE id = ?";
        self.with(|connection| Ok(connection.execute(sql, [horizon as i64, branch.0]).map(drop)?))
    }

    fn unname(&self, branch: BranchId) -> Result<()> {
        let sql = "UPDATE branches SET name = NULL, lease = NULL WHERE id = ?";
        self.with(|connection| Ok(connection.execute(sql, [branch.0]).map(drop)?))
    }

    fn trim(&self, branches: &[(BranchId, Kept)]) -> Result<u64> {
        self.with(|connection| branches.iter().map(|(branch, kept)| trim(connection, *branch, kept)).sum())
    }

    fn delete_chunks(&self, ids: &[ChunkId]) -> Result<()> {
        const UNUSED_SIGNATURES: &str = "DELETE FROM signatures WHERE NOT EXISTS \
                                         (SELECT 1 FROM chunks WHERE id BETWEEN first_chunk AND last_chunk)";
        self.with(|connection| {
            let mut delete = connection.prepare("DELETE FROM chunks WHERE id = ?")?;
            ids.iter().try_for_each(|id| delete.execute([id.0]).map(drop))?;
            run(connection, UNUSED_SIGNATURES)?;
            run(connection, "UPDATE branches SET sweeps = sweeps + 1")
        })
    }

    fn commit(self: Box<Self>) -> Result<()> {
        self.with(|connection| run(connection, "COMMIT"))
    }
}
