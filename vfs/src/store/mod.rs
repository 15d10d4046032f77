//! The store: a versioned tree in a database. `docs/storage.md` specifies the format.
//!
//! A call takes a [`Snapshot`], reads from it, gathers a [`ChangeSet`] and a [`ReadSet`], and commits them.

mod archive;
mod backend;
mod changes;
mod commit;
mod copy;
mod entry;
mod error;
mod hints;
mod history;
mod lease;
mod location;
mod plan;
#[cfg(feature = "postgres")]
mod postgres;
mod recent;
mod row;
mod snapshot;
mod sqlite;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use backend::{Backend, Head, Layer, Lineage};
pub use changes::{ChangeSet, Outcome, ReadSet};
pub use entry::{Body, Entry, Key, Listing, NodeId};
pub use error::StoreError;
pub use history::{Branch, Collected, Commit, Log, Retention, Verified};
use location::Location;
pub use snapshot::{Snapshot, Subtree};
use sqlite::Sqlite;

use crate::Time;

/// The branch that every store starts with.
pub const MAIN_BRANCH: &str = "main";

/// One branch of a store. Clones are cheap, and share their connections.
///
/// Any number of threads and processes may use one store. A store in a file is that one file again once its last
/// user has dropped every `Store`, and every snapshot and content that came from one.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

#[derive(Clone)]
struct Shared {
    backend: Arc<dyn Backend>,
    lineage: Lineage,
    branch: String,
    /// The commit that this handle stays at.
    pinned: Option<u64>,
    file: Option<PathBuf>,
    options: StoreOptions,
    hints: Arc<hints::Hints>,
    recent: Arc<recent::Recent>,
}

/// What a commit survives once it is acknowledged. At either setting the store stays intact and holds whole commits.
///
/// On PostgreSQL both survive a power cut, unless `synchronous_commit` is turned off there. `Power` turns it on again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Durability {
    /// The death of the process. A power cut may lose the latest commits.
    #[default]
    Process,
    /// A power cut, at the price of waiting for the disk in each commit.
    Power,
}

/// How to open a store.
#[derive(Debug, Clone)]
pub struct StoreOptions {
    create: bool,
    durability: Durability,
    lock_timeout: Duration,
    created: Option<Time>,
}

impl StoreOptions {
    /// Whether a store that does not exist is created. It is by default.
    pub fn create(mut self, create: bool) -> Self {
        self.create = create;
        self
    }

    /// What a commit survives.
    pub fn durability(mut self, durability: Durability) -> Self {
        self.durability = durability;
        self
    }

    /// How long to wait for another program's lock before giving [`StoreError::Locked`]. Five seconds by default.
    pub fn lock_timeout(mut self, timeout: Duration) -> Self {
        self.lock_timeout = timeout;
        self
    }

    /// The time of a new store's first directories, in place of the system's.
    pub fn created(mut self, time: SystemTime) -> Self {
        self.created = Some(time.into());
        self
    }

    /// Opens the main branch of the store in a file or at a URL, as [`Store::open`] does.
    pub fn open(self, location: impl AsRef<Path>) -> Result<Store, StoreError> {
        match Location::of(location.as_ref())? {
            Location::File(path) => {
                let backend = Sqlite::open(path, &self)?;
                let file = backend.file().map(Path::to_owned);
                Store::on_branch(Arc::new(backend), MAIN_BRANCH, file, self)
            }
            Location::Server(url) => Store::on_branch(location::open_server(url, &self)?, MAIN_BRANCH, None, self),
        }
    }

    /// Makes a store in memory.
    pub fn memory(self) -> Result<Store, StoreError> {
        Store::on_branch(Arc::new(Sqlite::memory(&self)?), MAIN_BRANCH, None, self)
    }
}

impl Store {
    /// The default options, to be changed before opening.
    pub fn options() -> StoreOptions {
        StoreOptions {
            create: true,
            durability: Durability::Process,
            lock_timeout: Duration::from_secs(5),
            created: None,
        }
    }

    /// Makes a store in memory. Like every new store, it holds `/home/agent` and `/tmp`.
    pub fn memory() -> Result<Store, StoreError> {
        Store::options().memory()
    }

    /// Opens the store in a file, and creates it if there is none.
    ///
    /// With the feature `postgres`, a `postgres://` or `postgresql://` URL names a store on a server, which many
    /// machines can share. It takes libpq's usual parameters and `PG*` variables, and the stores that a process opens
    /// with the same settings share one pool of connections.
    ///
    /// ```no_run
    /// let store = wentle_vfs::Store::open("postgres://agent@localhost/app?schema=notes")?;
    /// # Ok::<(), wentle_vfs::StoreError>(())
    /// ```
    pub fn open(location: impl AsRef<Path>) -> Result<Store, StoreError> {
        Store::options().open(location)
    }

    /// Opens a store that must exist, in a file or at a URL.
    pub fn open_existing(location: impl AsRef<Path>) -> Result<Store, StoreError> {
        Store::options().create(false).open(location)
    }

    fn on_branch(
        backend: Arc<dyn Backend>,
        name: &str,
        file: Option<PathBuf>,
        options: StoreOptions,
    ) -> Result<Store, StoreError> {
        let lineage = backend.branch(name)?.ok_or_else(|| StoreError::NoBranch(name.to_owned()))?;
        Ok(Store(Arc::new(Shared {
            backend,
            lineage,
            branch: name.to_owned(),
            pinned: None,
            file,
            options,
            hints: Arc::default(),
            recent: Arc::default(),
        })))
    }

    /// Another branch of the same store.
    pub fn branch(&self, name: &str) -> Result<Store, StoreError> {
        Store::on_branch(self.0.backend.clone(), name, self.0.file.clone(), self.0.options.clone())
    }

    /// The name of this branch.
    pub fn branch_name(&self) -> &str {
        &self.0.branch
    }

    /// The absolute path of the store's file, if it has one.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    pub(crate) fn durability(&self) -> Durability {
        self.0.options.durability
    }

    /// This branch as it was after a commit: one of its own, or of an ancestor before the fork.
    ///
    /// The result can be read by a shell, exported, compared and forked, and cannot be written to.
    pub fn at(&self, commit: u64) -> Result<Store, StoreError> {
        self.snapshot_at(commit)?;
        Ok(Store(Arc::new(Shared { pinned: Some(commit), ..Shared::clone(&self.0) })))
    }

    /// The commit that was given to [`at`](Self::at), if this came from there.
    pub fn pinned_at(&self) -> Option<u64> {
        self.0.pinned
    }

    /// The number of the latest commit.
    pub fn head(&self) -> Result<u64, StoreError> {
        Ok(self.read_head()?.commit)
    }

    fn read_head(&self) -> Result<Head, StoreError> {
        self.pin(self.0.backend.head(self.0.lineage.id))
    }

    /// The branch's head as this handle sees it.
    fn pin(&self, head: Result<Head, StoreError>) -> Result<Head, StoreError> {
        match head {
            Ok(head) if head.horizon <= head.commit => match self.0.pinned {
                Some(commit) if commit < head.horizon => Err(StoreError::Expired),
                pinned => Ok(Head { commit: pinned.unwrap_or(head.commit), ..head }),
            },
            Ok(_) => Err(self.unless_deleted(StoreError::Expired)),
            Err(error) => Err(self.unless_deleted(error)),
        }
    }

    /// A head that has expired is that of a deleted branch.
    fn unless_deleted(&self, error: StoreError) -> StoreError {
        if error == StoreError::Expired { StoreError::NoBranch(self.0.branch.clone()) } else { error }
    }

    /// The tree as it is now.
    #[doc(hidden)]
    pub fn snapshot(&self) -> Result<Snapshot, StoreError> {
        Ok(Snapshot::new(self.clone(), self.read_head()?, None))
    }

    /// The tree as it is now, with the sole right to commit to the branch: the way out for a writer that keeps meeting
    /// conflicts. Other writers wait until the snapshot is committed or dropped, or `limit` (a minute at most)
    /// has passed.
    #[doc(hidden)]
    pub fn exclusive_snapshot(&self, limit: Duration) -> Result<Snapshot, StoreError> {
        let (head, lease) = lease::acquire(self, limit)?;
        Ok(Snapshot::new(self.clone(), head, Some(lease)))
    }

    /// The tree as it was after a commit of this branch, or of an ancestor before the fork.
    #[doc(hidden)]
    pub fn snapshot_at(&self, commit: u64) -> Result<Snapshot, StoreError> {
        let backend = &self.0.backend;
        let head = self.read_head()?;
        if commit < head.horizon {
            return Err(StoreError::Expired);
        }
        let author = backend.branch_of(commit)?;
        if !self.layers(head.commit).iter().any(|layer| Some(layer.branch) == author && commit <= layer.commit) {
            return Err(StoreError::NoCommit(commit));
        }
        Ok(Snapshot::new(self.clone(), Head { commit, ..head }, None))
    }

    /// The tree as the commit `number` found it, whichever commit made it so.
    pub(crate) fn snapshot_before(&self, number: u64) -> Result<Snapshot, StoreError> {
        Ok(Snapshot::new(self.clone(), Head { commit: number.saturating_sub(1), ..self.read_head()? }, None))
    }

    /// The layers that make up the tree as of `commit`, the topmost first.
    fn layers(&self, commit: u64) -> Vec<Layer> {
        let Lineage { id, ancestors } = &self.0.lineage;
        // A fork may start before its parent did.
        let below = ancestors.iter().scan(commit, |commit, layer| {
            *commit = layer.commit.min(*commit);
            Some(Layer { commit: *commit, ..*layer })
        });
        std::iter::once(Layer { branch: *id, commit }).chain(below).collect()
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("file", &self.0.file).field("branch", &self.0.branch).finish()
    }
}
