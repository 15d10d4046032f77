//! The SQLite backend, in a file or in memory.

mod archive;
mod file;
mod open;
mod pool;
mod read;
mod reread;
mod tables;
mod write;

use std::path::Path;

use bstr::BString;
use rusqlite::{Connection, ErrorCode, ffi};

use self::pool::{Pool, Pooled};
use self::reread::Reread;
pub(super) use self::tables::create;
use super::backend::{
    Backend, Batch, BranchId, Findings, Head, Inquiry, Layer, Lease, Lineage, Result, Rows, Slot, Transaction,
};
use super::row::Row;
use super::{Key, NodeId, StoreError, StoreOptions};
use crate::content::{ChunkId, ChunkRead, ChunkSource, NewChunk};
use crate::index::SignatureRow;

const CANNOT_OPEN: &str = "cannot open the store; check the permissions of the file and its directory";
const CANNOT_WRITE: &str =
    "cannot write to the store: the disk is full or failing, or a quota or size limit is reached";
const FAILED_WRITES: [i32; 3] = [ffi::SQLITE_IOERR_WRITE, ffi::SQLITE_IOERR_TRUNCATE, ffi::SQLITE_IOERR_SHMSIZE];
const READ_ONLY: &str = "read-only; a store needs a writable directory to be read, and a writable file to be changed";

pub(super) struct Sqlite {
    /// The store's name in errors.
    name: String,
    pool: Pool,
    reread: Reread,
}

/// A failure that does not yet know the name of its store.
enum Fault {
    Sql(rusqlite::Error),
    Corrupt(String),
    Store(StoreError),
}

type Sql<T> = std::result::Result<T, Fault>;

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Fault {
        Fault::Sql(error)
    }
}

impl From<rusqlite::types::FromSqlError> for Fault {
    fn from(error: rusqlite::types::FromSqlError) -> Fault {
        Fault::Corrupt(error.to_string())
    }
}

impl Fault {
    fn named(self, store: &str) -> StoreError {
        let store = store.to_owned();
        let error = match self {
            Fault::Sql(error) => error,
            Fault::Corrupt(detail) => return StoreError::Corrupt { store, detail },
            Fault::Store(error) => return error,
        };
        let is_failed_write =
            error.sqlite_error().is_some_and(|error| FAILED_WRITES.contains(&error.extended_code.get()));
        match error.sqlite_error_code() {
            _ if is_failed_write => StoreError::Failed { store, detail: CANNOT_WRITE.into() },
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => StoreError::Locked { store },
            Some(ErrorCode::NotADatabase) => StoreError::Foreign { store },
            Some(ErrorCode::DiskFull) => StoreError::Full { store },
            Some(ErrorCode::DatabaseCorrupt) => StoreError::Corrupt { store, detail: error.to_string() },
            Some(ErrorCode::CannotOpen) => StoreError::Failed { store, detail: CANNOT_OPEN.into() },
            Some(ErrorCode::ReadOnly) => StoreError::Failed { store, detail: READ_ONLY.into() },
            // SQLite has no code of its own for a missing table or column.
            _ if error.to_string().starts_with("no such ") => StoreError::Corrupt { store, detail: error.to_string() },
            _ => StoreError::Failed { store, detail: error.to_string() },
        }
    }
}

impl Sqlite {
    fn new(name: String, pool: Pool) -> Sqlite {
        Sqlite { name, pool, reread: Reread::default() }
    }

    pub fn open(path: &Path, options: &StoreOptions) -> Result<Sqlite> {
        let name = path.display().to_string();
        let pool = open::file(path, &name, options).map_err(|fault| fault.named(&name))?;
        Ok(Sqlite::new(name, pool))
    }

    pub fn memory(options: &StoreOptions) -> Result<Sqlite> {
        let name = "the store in memory".to_owned();
        let pool = open::memory(options).map_err(|fault| fault.named(&name))?;
        Ok(Sqlite::new(name, pool))
    }

    pub fn file(&self) -> Option<&Path> {
        self.pool.file()
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> Sql<T>) -> Result<T> {
        self.pool.take().and_then(|connection| work(&connection)).map_err(|fault| fault.named(&self.name))
    }

    fn writing(&self) -> Result<Open<'_>> {
        self.transaction("BEGIN IMMEDIATE")
    }

    fn transaction(&self, begin: &str) -> Result<Open<'_>> {
        let connection = self.pool.take().map_err(|fault| fault.named(&self.name))?;
        let open = Open { name: &self.name, connection };
        open.with(|connection| run(connection, begin))?;
        Ok(open)
    }

    /// Runs several statements under one read lock, which costs less than one each, and sees one state.
    fn reading<T>(&self, work: impl FnOnce(&Connection) -> Sql<T>) -> Result<T> {
        self.with(|connection| {
            run(connection, "BEGIN")?;
            let value = work(connection)?;
            run(connection, "COMMIT")?;
            Ok(value)
        })
    }
}

fn run(connection: &Connection, sql: &str) -> Sql<()> {
    connection.prepare_cached(sql)?.execute([])?;
    Ok(())
}

impl ChunkSource for Sqlite {
    fn read_chunks(&self, reads: &mut [ChunkRead]) -> Result<()> {
        self.reread.read(reads, |reads| self.with(|connection| read::chunks(connection, reads)))
    }

    fn load_lists(&self, ids: &[ChunkId]) -> Result<Vec<Vec<u8>>> {
        self.with(|connection| ids.iter().map(|&id| read::whole_chunk(connection, id)).collect())
    }

    fn signatures(&self, ids: &[ChunkId]) -> Result<Vec<SignatureRow>> {
        self.with(|connection| ids.iter().filter_map(|&id| read::signatures(connection, id).transpose()).collect())
    }

    fn corrupt(&self, detail: &str) -> StoreError {
        Fault::Corrupt(detail.to_owned()).named(&self.name)
    }
}

impl Rows for Sqlite {
    fn head(&self, branch: BranchId) -> Result<Head> {
        self.with(|connection| read::head(connection, branch))
    }
}

impl Backend for Sqlite {
    fn branch(&self, name: &str) -> Result<Option<Lineage>> {
        self.with(|connection| read::lineage(connection, name))
    }

    fn branch_of(&self, commit: u64) -> Result<Option<BranchId>> {
        self.with(|connection| read::branch_of(connection, commit))
    }

    fn lookup(&self, layers: &[Layer], keys: &[Key]) -> Result<Vec<Option<Row>>> {
        self.reading(|connection| read::lookup(connection, layers, keys))
    }

    fn list(&self, layers: &[Layer], dirs: &[NodeId]) -> Result<Vec<Vec<(BString, Slot)>>> {
        self.reading(|connection| read::list(connection, layers, dirs))
    }

    fn begin(&self, _: BranchId) -> Result<Box<dyn Transaction + '_>> {
        Ok(Box::new(self.writing()?))
    }
}

/// A connection in a transaction.
struct Open<'a> {
    name: &'a str,
    connection: Pooled<'a>,
}

impl Open<'_> {
    fn with<T>(&self, work: impl FnOnce(&Connection) -> Sql<T>) -> Result<T> {
        work(&self.connection).map_err(|fault| fault.named(self.name))
    }
}

impl ChunkSource for Open<'_> {
    fn read_chunks(&self, reads: &mut [ChunkRead]) -> Result<()> {
        self.with(|connection| read::chunks(connection, reads))
    }

    fn load_lists(&self, ids: &[ChunkId]) -> Result<Vec<Vec<u8>>> {
        self.with(|connection| ids.iter().map(|&id| read::whole_chunk(connection, id)).collect())
    }

    fn corrupt(&self, detail: &str) -> StoreError {
        Fault::Corrupt(detail.to_owned()).named(self.name)
    }
}

impl Rows for Open<'_> {
    fn head(&self, branch: BranchId) -> Result<Head> {
        self.with(|connection| read::head(connection, branch))
    }
}

impl Transaction for Open<'_> {
    fn inquire(&self, inquiry: &Inquiry) -> Result<(Head, Findings)> {
        self.with(|connection| read::inquire(connection, inquiry))
    }

    fn put_chunks(&self, chunks: &[NewChunk]) -> Result<Vec<ChunkId>> {
        self.with(|connection| write::chunks(connection, chunks))
    }

    fn commit_batch(self: Box<Self>, branch: &Lineage, batch: &Batch) -> Result<u64> {
        let number = self.with(|connection| write::commit(connection, branch, batch))?;
        Transaction::commit(self).map(|()| number)
    }

    fn set_lease(&self, branch: BranchId, lease: Option<Lease>) -> Result<()> {
        self.with(|connection| write::lease(connection, branch, lease))
    }

    fn fork(&self, name: &str, from: Layer, next_id: u64) -> Result<()> {
        self.with(|connection| write::fork(connection, name, from, next_id))
    }

    fn commit(self: Box<Self>) -> Result<()> {
        self.with(|connection| run(connection, "COMMIT"))
    }
}
