//! Copying a whole store, with its branches and history, from any backend to any other.

mod chunks;
mod table;

use std::path::Path;

use self::chunks::Chunks;
pub(super) use self::table::{Cell, Kind, Table};
use super::backend::{Backend, Result};
use super::location::Location;
use super::row::{Row, RowBody};
use super::{Store, sqlite};
use crate::content::{ChunkId, Hash, NewChunk, Node};
use crate::transfer::Progress;

const BYTES_A_BATCH: usize = 4 << 20;
const ROWS_A_BATCH: usize = 8 << 10;

/// One moment of a store. Writers do not wait for it.
pub(super) trait Frozen {
    /// Runs [`Table::weighing`].
    fn weigh(&self, table: &Table) -> Result<u64>;

    /// Visits the rows of [`Table::selection`] as they come.
    fn scan(&self, table: &Table, visit: &mut dyn FnMut(Vec<Cell>) -> Result<()>) -> Result<()>;
}

/// A store in the making, which nobody else sees yet.
pub(super) trait Filling {
    /// As [`Transaction::put_chunks`](super::backend::Transaction::put_chunks).
    fn add_chunks(&self, chunks: &[NewChunk]) -> Result<Vec<ChunkId>>;

    fn add_rows(&self, table: &Table, rows: &[Vec<Cell>]) -> Result<()>;
}

impl Store {
    /// Copies the whole store, with its branches, history and overlays, to a file or a PostgreSQL URL where there is
    /// none yet. Others may go on writing meanwhile: the copy is of one moment. A copy that fails leaves nothing.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let to = folder.path().join("copy.db");
    /// let store = wentle_vfs::Store::memory()?;
    /// store.fork("draft")?;
    /// store.copy_to(&to, |progress| eprintln!("{} of {} bytes", progress.bytes, progress.total_bytes))?;
    /// assert_eq!(wentle_vfs::Store::open_existing(&to)?.branches()?, store.branches()?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn copy_to(&self, to: impl AsRef<Path>, mut progress: impl FnMut(Progress)) -> Result<()> {
        let source = &*self.0.backend;
        match Location::of(to.as_ref())? {
            Location::File(file) => to_file(source, self.file(), file, &mut progress),
            #[cfg(feature = "postgres")]
            Location::Server(url) => {
                let target = super::postgres::Postgres::at(url, &self.0.options)?;
                target.create(|target| copy(source, target, &mut progress))
            }
            #[cfg(not(feature = "postgres"))]
            Location::Server(_) => Err(super::location::without_postgres()),
        }
    }
}

/// The new file gets the permissions of `like`.
pub(super) fn to_file(
    source: &dyn Backend,
    like: Option<&Path>,
    to: &Path,
    progress: &mut dyn FnMut(Progress),
) -> Result<()> {
    sqlite::create(to, like, |target| copy(source, target, progress))
}

fn copy(source: &dyn Backend, target: &dyn Filling, report: &mut dyn FnMut(Progress)) -> Result<()> {
    let moment = source.freeze()?;
    let tables = [&table::CHUNKS].into_iter().chain(&table::VERSIONS).chain(&table::PLAIN);
    let total_bytes = tables.map(|table| moment.weigh(table)).sum::<Result<u64>>()?;
    let mut reader = Reader { moment: &*moment, progress: Progress { bytes: 0, total_bytes }, report };
    let damaged = |what: &str| source.corrupt(&format!("{what}; `wentle verify` says more"));
    let mut chunks = Chunks::default();
    reader.batches(&table::CHUNKS, |rows| {
        for row in rows {
            add_chunk(&mut chunks, row).ok_or_else(|| damaged("a chunk does not match its hash"))?;
        }
        chunks.flush(target)
    })?;
    for table in &table::VERSIONS {
        reader.batches(table, |mut rows| {
            for row in &mut rows {
                if let Some(Cell::Bytes(entry)) = row.last_mut() {
                    *entry =
                        renumbered(entry, &chunks).ok_or_else(|| damaged("an entry or its content is unreadable"))?;
                }
            }
            target.add_rows(table, &rows)
        })?;
    }
    table::PLAIN.iter().try_for_each(|table| reader.batches(table, |rows| target.add_rows(table, &rows)))
}

fn add_chunk(chunks: &mut Chunks, row: Vec<Cell>) -> Option<()> {
    let Ok([Cell::Number(id), Cell::Bytes(hash), Cell::Bytes(data)]) = <[Cell; 3]>::try_from(row) else { return None };
    chunks.add(ChunkId(id), Hash(hash.try_into().ok()?), data).then_some(())
}

fn renumbered(entry: &[u8], chunks: &Chunks) -> Option<Vec<u8>> {
    let mut row = Row::decode(entry)?;
    if let RowBody::File(Some(root)) = &mut row.body {
        *root = Node::stored(chunks.new_id(root.id()?)?, root.hash(), root.shape);
    }
    row.encode()
}

struct Reader<'a> {
    moment: &'a dyn Frozen,
    progress: Progress,
    report: &'a mut dyn FnMut(Progress),
}

impl Reader<'_> {
    /// Hands a table to `write`, a few megabytes at a time.
    fn batches(&mut self, table: &Table, mut write: impl FnMut(Vec<Vec<Cell>>) -> Result<()>) -> Result<()> {
        let mut flush = |(rows, bytes): (Vec<Vec<Cell>>, usize)| {
            write(rows)?;
            self.progress.bytes += bytes as u64;
            (self.report)(self.progress);
            Ok(())
        };
        let mut batch = (Vec::new(), 0);
        self.moment.scan(table, &mut |row| {
            batch.1 += row.last().and_then(Cell::bytes).map_or(0, <[u8]>::len);
            batch.0.push(row);
            let is_full = batch.0.len() >= ROWS_A_BATCH || batch.1 >= BYTES_A_BATCH;
            if is_full { flush(std::mem::take(&mut batch)) } else { Ok(()) }
        })?;
        flush(batch)
    }
}
