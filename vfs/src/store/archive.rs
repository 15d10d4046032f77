//! What a database has to do for history and upkeep, beyond the reads and commits of [`backend`](super::backend).
//!
//! As there, a backend only moves rows: what to keep, what overlaps and what is damaged is decided in `history`.

use std::ops::RangeInclusive;
use std::path::Path;

use bstr::BString;

use super::Key;
use super::backend::{BranchId, Head, Layer, Logged, Result};
use super::copy::Frozen;
use crate::Time;
use crate::content::{ChunkId, Hash};

/// A range of commit numbers.
pub(super) type Span = RangeInclusive<u64>;

/// The recorded hash of a chunk, and its bytes.
pub(super) type Chunk = (Hash, Vec<u8>);

pub(super) struct BranchRow {
    pub id: BranchId,
    /// A deleted branch has none.
    pub name: Option<String>,
    /// Where it was forked.
    pub parent: Option<Layer>,
    pub head: Head,
}

pub(super) struct CommitRow {
    pub number: u64,
    pub time: Time,
    pub actor: String,
    pub call: BString,
}

/// One version of an entry, current or past, still encoded.
pub(super) struct VersionRow<'a> {
    pub branch: BranchId,
    pub key: Key,
    pub since: u64,
    /// The commit that replaced it, if one has.
    pub until: Option<u64>,
    /// `None` for a tombstone.
    pub entry: Option<&'a [u8]>,
}

/// What is left of a branch's rows after a trim.
#[derive(Default)]
pub(super) struct Kept {
    /// The commits whose trees stay readable.
    pub trees: Vec<Span>,
    /// The commits whose lines of the log stay.
    pub logs: Vec<Span>,
}

/// The reads that work both inside and outside an [`Upkeep`].
pub(super) trait Inventory {
    /// Every branch, oldest first.
    fn branches(&self) -> Result<Vec<BranchRow>>;

    /// Visits each version, on any branch, that a commit after `after` wrote. `visit` must not use the backend.
    fn versions(&self, after: u64, visit: &mut dyn FnMut(VersionRow)) -> Result<()>;

    /// Each chunk, or `None` if there is no such chunk.
    fn load_chunks(&self, ids: &[ChunkId]) -> Result<Vec<Option<Chunk>>>;
}

pub(super) trait Archive: Inventory {
    /// The latest `limit` commits that a branch made within `numbers`, newest first.
    fn commits(&self, branch: BranchId, numbers: Span, limit: usize) -> Result<Vec<CommitRow>>;

    /// The log of the commits that a branch made within `numbers`, oldest first.
    fn logged(&self, branch: BranchId, numbers: Span) -> Result<Vec<(u64, Logged)>>;

    /// Every chunk, in rising order.
    fn chunk_ids(&self) -> Result<Vec<ChunkId>>;

    /// Starts a transaction, during which nobody else writes to any branch.
    fn begin_upkeep(&self) -> Result<Box<dyn Upkeep + '_>>;

    /// The bytes that the database takes.
    fn size(&self) -> Result<u64>;

    /// Gives the space of deleted rows back to the system, without keeping writers out for long.
    fn compact(&self) -> Result<()>;

    /// What the database's own check finds wrong.
    fn check(&self) -> Result<Vec<String>>;

    /// The store as it is now, for a copy.
    fn freeze(&self) -> Result<Box<dyn Frozen + '_>>;

    /// Writes one state of the whole store to a new file.
    fn backup(&self, to: &Path) -> Result<()>;
}

/// Dropping it rolls it back.
pub(super) trait Upkeep: Inventory {
    fn set_horizon(&self, branch: BranchId, horizon: u64) -> Result<()>;

    /// Frees the branch's name.
    fn unname(&self, branch: BranchId) -> Result<()>;

    /// Deletes each branch's rows outside what it keeps, and the branch itself if that has no trees. Gives the number
    /// of commits deleted.
    fn trim(&self, branches: &[(BranchId, Kept)]) -> Result<u64>;

    /// Deletes chunks, and counts a sweep on every branch.
    fn delete_chunks(&self, ids: &[ChunkId]) -> Result<()>;

    fn commit(self: Box<Self>) -> Result<()>;
}
