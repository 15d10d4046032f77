//! The PostgreSQL backend. Each method takes one round trip, and a transaction's writes share that of its next question.

mod archive;
mod connect;
mod connection;
mod fault;
mod open;
mod passfile;
mod pool;
mod query;
mod read;
mod settings;
mod socket;
mod tables;
mod tls;
mod transaction;
mod turns;
mod url;
mod write;

use std::env;
use std::sync::Arc;

use bstr::BString;

use self::fault::{Fault, Sql};
use self::pool::Pool;
use self::query::{Query, Session, Visit};
use self::settings::Settings;
use self::transaction::{Open, SLOW, Scope};
use super::backend::{
    Backend, Batch, BranchId, Findings, Head, Inquiry, Layer, Lease, Lineage, Result, Rows, Slot, Transaction,
};
use super::row::Row;
use super::{Key, NodeId, StoreError, StoreOptions};
use crate::content::{ChunkCache, ChunkId, ChunkRead, ChunkSource, NewChunk};
use crate::index::SignatureRow;

pub(super) struct Postgres {
    pool: Arc<Pool>,
    options: StoreOptions,
}

impl Postgres {
    /// Connects to nothing yet. `url` is what follows the scheme.
    pub fn at(url: &str, options: &StoreOptions) -> Result<Postgres> {
        let settings = Settings::new(url, |name| env::var(name).ok());
        let settings =
            settings.map_err(|problem| StoreError::BadUrl(format!("cannot use the PostgreSQL URL: {problem}")))?;
        Ok(Postgres { pool: Pool::shared(settings), options: options.clone() })
    }

    /// Checks the store's format, after creating it if need be.
    pub fn opened(self) -> Result<Postgres> {
        self.named(open::open(&self)).map(|()| self)
    }
}

impl Session for Postgres {
    fn pool(&self) -> &Pool {
        &self.pool
    }

    fn send(&self, queries: Vec<Query>, visit: Visit) -> Sql<()> {
        self.pool.start(&queries, self.pool.settings.response_timeout, visit)?.1
    }
}

/// The store, for a statement that may take long.
struct Slowly<'a>(&'a Postgres);

impl Session for Slowly<'_> {
    fn pool(&self) -> &Pool {
        &self.0.pool
    }

    fn send(&self, queries: Vec<Query>, visit: Visit) -> Sql<()> {
        self.0.pool.start(&queries, self.0.pool.settings.response_timeout * SLOW, visit)?.1
    }
}

impl<S: Session> ChunkSource for S {
    fn read_chunks(&self, reads: &mut [ChunkRead]) -> Result<()> {
        self.named(read::chunks(self, reads))
    }

    fn load_lists(&self, ids: &[ChunkId]) -> Result<Vec<Vec<u8>>> {
        self.named(read::lists(self, ids))
    }

    fn signatures(&self, ids: &[ChunkId]) -> Result<Vec<SignatureRow>> {
        self.named(read::signatures(self, ids))
    }

    fn cache(&self) -> Option<&ChunkCache> {
        Some(&self.pool().cache)
    }

    fn corrupt(&self, detail: &str) -> StoreError {
        Fault::Corrupt(detail.to_owned()).named(self.name())
    }
}

impl<S: Session> Rows for S {
    fn head(&self, branch: BranchId) -> Result<Head> {
        self.named(read::head(self, branch))
    }
}

impl Backend for Postgres {
    fn branch(&self, name: &str) -> Result<Option<Lineage>> {
        self.named(read::lineage(self, name))
    }

    fn branch_of(&self, commit: u64) -> Result<Option<BranchId>> {
        self.named(read::branch_of(self, commit))
    }

    fn lookup(&self, layers: &[Layer], keys: &[Key]) -> Result<Vec<Option<Row>>> {
        self.named(read::lookup(self, layers, keys))
    }

    fn list(&self, layers: &[Layer], dirs: &[NodeId]) -> Result<Vec<Vec<(BString, Slot)>>> {
        self.list_within(layers, dirs, usize::MAX)
    }

    fn list_within(&self, layers: &[Layer], dirs: &[NodeId], most: usize) -> Result<Vec<Vec<(BString, Slot)>>> {
        self.named(read::list(self, layers, dirs, most))
    }

    fn begin(&self, branch: BranchId) -> Result<Box<dyn Transaction + '_>> {
        Ok(Box::new(self.named(Open::begin(self, Scope::Branch(branch)))?))
    }
}

impl Transaction for Open<'_> {
    fn inquire(&self, inquiry: &Inquiry) -> Result<(Head, Findings)> {
        self.named(read::inquire(self, inquiry))
    }

    fn put_chunks(&self, chunks: &[NewChunk]) -> Result<Vec<ChunkId>> {
        self.named(write::chunks(self, chunks))
    }

    fn set_lease(&self, branch: BranchId, lease: Option<Lease>) -> Result<()> {
        self.named(write::lease(self, branch, lease))
    }

    fn fork(&self, name: &str, from: Layer, next_id: u64) -> Result<()> {
        self.named(write::fork(self, name, from, next_id))
    }

    fn commit_batch(self: Box<Self>, branch: &Lineage, batch: &Batch) -> Result<u64> {
        let name = self.name().to_owned();
        write::commit(*self, branch, batch).map_err(|fault| fault.named(&name))
    }

    fn commit(self: Box<Self>) -> Result<()> {
        let name = self.name().to_owned();
        Open::commit(*self).map_err(|fault| fault.named(&name))
    }
}
