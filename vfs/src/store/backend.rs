//! What a database has to do to be a store: read rows as of a commit, and write a batch of rows atomically.
//!
//! A backend knows nothing of paths, conflicts or chunk trees. Its methods take batches, so that one across a network
//! needs a few round trips for each level of a tree, however many files it has.

use bstr::BString;

use super::archive::Archive;
use super::row::Row;
use super::{Key, NodeId, StoreError};
use crate::Time;
use crate::content::{ChunkId, ChunkSource, NewChunk};

pub(super) type Result<T> = std::result::Result<T, StoreError>;

/// A random name for a commit or a lease.
pub(super) type Token = [u8; 16];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct BranchId(pub i64);

/// The rows that one branch had written as of one commit. A fork's tree is its own layer over its ancestors'.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Layer {
    pub branch: BranchId,
    pub commit: u64,
}

/// The part of a branch that never changes.
#[derive(Debug, Clone)]
pub(super) struct Lineage {
    pub id: BranchId,
    /// The parent where it was forked, then the parent's parent, and so on.
    pub ancestors: Vec<Layer>,
}

/// The part of a branch that moves.
#[derive(Debug, Clone, Copy)]
pub(super) struct Head {
    pub commit: u64,
    /// The lowest id that no entry has had.
    pub next_id: u64,
    /// The oldest commit that garbage collection has left readable.
    pub horizon: u64,
    /// How often garbage collection has deleted chunks.
    pub sweeps: u64,
    pub lease: Option<Lease>,
}

/// One writer's sole right to commit to a branch, which lapses in case the writer dies.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lease {
    pub holder: Token,
    pub until: Time,
}

/// What a layer says of a name. `None` is a tombstone, which hides the entry of an ancestor.
pub(super) type Slot = Option<Row>;

/// What a commit did to an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    /// Only a directory's times or link count changed.
    Touched = 0,
    Appended = 1,
    Replaced = 2,
    Created = 3,
    Removed = 4,
}

impl Effect {
    pub fn from_code(code: u8) -> Option<Effect> {
        let all = [Effect::Touched, Effect::Appended, Effect::Replaced, Effect::Created, Effect::Removed];
        all.into_iter().find(|&effect| effect as u8 == code)
    }
}

/// A line of the log.
#[derive(Debug, Clone)]
pub(super) struct Logged {
    pub key: Key,
    pub path: BString,
    pub effect: Effect,
}

/// Everything that one commit writes, but for its chunks.
pub(super) struct Batch<'a> {
    pub actor: &'a str,
    pub call: &'a [u8],
    pub time: Time,
    pub token: Token,
    pub next_id: u64,
    /// In order of their keys.
    pub writes: Vec<(Logged, Slot)>,
}

/// All that a commit has to ask once nobody else can write. The branch stays locked while it asks, so it asks once.
#[derive(Clone, Copy)]
pub(super) struct Inquiry<'a> {
    /// The snapshot that the changes were made on.
    pub since: Layer,
    pub token: Token,
    /// The branch's present tree.
    pub layers: &'a [Layer],
    pub keys: &'a [Key],
}

pub(super) struct Findings {
    /// The commit after the snapshot that has the token.
    pub landed: Option<u64>,
    /// What the branch's commits after the snapshot did, touches aside.
    pub log: Vec<Logged>,
    /// The entry at each key.
    pub rows: Vec<Option<Row>>,
}

/// The reads that work both inside and outside a transaction.
pub(super) trait Rows: ChunkSource {
    fn head(&self, branch: BranchId) -> Result<Head>;
}

pub(super) trait Backend: Rows + Archive + Send + Sync {
    fn branch(&self, name: &str) -> Result<Option<Lineage>>;

    /// The branch that made a commit.
    fn branch_of(&self, commit: u64) -> Result<Option<BranchId>>;

    /// The entry at each key, from the first layer that has a slot for it.
    fn lookup(&self, layers: &[Layer], keys: &[Key]) -> Result<Vec<Option<Row>>>;

    /// For each directory, its slots in order of their names, each from the first layer that has it.
    fn list(&self, layers: &[Layer], dirs: &[NodeId]) -> Result<Vec<Vec<(BString, Slot)>>>;

    /// As [`list`](Self::list), for reading ahead: it gives only as many of the first directories as have about `most`
    /// slots together, which may be none. A backend across a network applies the bound in its server.
    fn list_within(&self, layers: &[Layer], dirs: &[NodeId], most: usize) -> Result<Vec<Vec<(BString, Slot)>>> {
        let mut slots = 0;
        let fits = |listing: &Vec<_>| {
            slots += listing.len();
            slots <= most
        };
        Ok(self.list(layers, dirs)?.into_iter().take_while(fits).collect())
    }

    /// Starts a transaction, during which nobody else writes to `branch`.
    fn begin(&self, branch: BranchId) -> Result<Box<dyn Transaction + '_>>;
}

/// Dropping a transaction rolls it back.
pub(super) trait Transaction: Rows {
    fn inquire(&self, inquiry: &Inquiry) -> Result<(Head, Findings)>;

    /// Stores the chunks that are not there yet, with their signatures, and gives the id of each. No id is ever used twice.
    ///
    /// A list that is there with other bytes has other copies of its members, which may be collected, and is not reused.
    fn put_chunks(&self, chunks: &[NewChunk]) -> Result<Vec<ChunkId>>;

    /// Adds a commit, moves the rows it replaces to the history, ends the transaction, and gives the commit's number.
    /// If there is no telling whether that happened, the error is [`StoreError::InDoubt`].
    fn commit_batch(self: Box<Self>, branch: &Lineage, batch: &Batch) -> Result<u64>;

    fn set_lease(&self, branch: BranchId, lease: Option<Lease>) -> Result<()>;

    /// Adds a branch that starts as `from`, unless the name is taken.
    fn fork(&self, name: &str, from: Layer, next_id: u64) -> Result<()>;

    fn commit(self: Box<Self>) -> Result<()>;
}

/// Adds to the sorted `above` those slots of the sorted `below` whose names it lacks.
pub(super) fn merge(above: &mut Vec<(BString, Slot)>, mut below: Vec<(BString, Slot)>) {
    if above.is_empty() {
        *above = below;
    } else if !below.is_empty() {
        above.append(&mut below);
        above.sort_by(|a, b| a.0.cmp(&b.0));
        above.dedup_by(|later, earlier| later.0 == earlier.0);
    }
}
