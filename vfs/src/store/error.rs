//! The ways a store can fail.

/// A failure of the store itself, as opposed to a failure of a command that uses it.
///
/// `store` is the store's name as the user gave it, or a URL without its password.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the blanks of each message")]
pub enum StoreError {
    /// There is no such file or schema.
    #[error("{store}: no such store")]
    #[non_exhaustive]
    Missing { store: String },
    /// The file is not a database, or it or the schema is another program's.
    #[error("{store}: not a wentle store")]
    #[non_exhaustive]
    Foreign { store: String },
    /// A later version of wentle wrote the store.
    #[error("{store}: the store has format {found} and this wentle reads up to format {supported}; upgrade wentle")]
    #[non_exhaustive]
    Newer { store: String, found: u32, supported: u32 },
    /// Someone else held a lock for longer than we wait.
    #[error("{store}: the store is locked by another program")]
    #[non_exhaustive]
    Locked { store: String },
    /// What is stored makes no sense.
    #[error("{store}: the store is corrupt: {detail}")]
    #[non_exhaustive]
    Corrupt { store: String, detail: String },
    /// There is no room to write.
    #[error("{store}: the disk is full")]
    #[non_exhaustive]
    Full { store: String },
    /// Any other failure of the file or the database.
    #[error("{store}: {detail}")]
    #[non_exhaustive]
    Failed { store: String, detail: String },
    /// The server cannot be reached, or the connection to it was lost. A later call connects again.
    #[error("{store}: cannot reach the server: {detail}")]
    #[non_exhaustive]
    Unreachable { store: String, detail: String },
    /// The connection was lost during a commit, and the server did not come back in time to say whether that landed.
    #[error(
        "{store}: the server was lost during a commit ({detail}); it saved all of it or none, and the log will tell"
    )]
    #[non_exhaustive]
    InDoubt { store: String, detail: String },
    /// The name is a URL that cannot be used. The message quotes none of it.
    #[error("{0}")]
    BadUrl(String),
    /// Something is already where a copy or a backup was to go.
    #[error("{store}: already exists and is not empty; a copy replaces nothing")]
    #[non_exhaustive]
    NotEmpty { store: String },
    /// There is no such branch.
    #[error("no branch named '{0}'")]
    NoBranch(String),
    /// A fork was given a name that is taken.
    #[error("a branch named '{0}' already exists")]
    BranchExists(String),
    /// The commit is not in the branch's history.
    #[error("no commit {0} on this branch")]
    NoCommit(u64),
    /// Garbage collection has removed what was being read.
    #[error("the version being read has been removed by garbage collection")]
    Expired,
    /// A fork was given a name that a branch cannot have.
    #[error("{0:?} cannot name a branch: a name has 1 to 255 bytes, not all digits, and no '@' or control character")]
    BadBranchName(String),
    /// A write was tried on the result of [`Store::at`](crate::Store::at).
    #[error("the tree as of commit {0} is read-only; fork it to change it")]
    Pinned(u64),
    /// An undo would lose a later change.
    #[error("cannot undo commit {commit}: {path:?} has changed since; undo the later change first")]
    #[non_exhaustive]
    Overlap { commit: u64, path: String },
    /// The commit is that of an apply.
    #[error("cannot undo commit {0}: it wrote an overlay out to its folder, which an undo does not reach")]
    Applied(u64),
    /// The commit made the store or changed no path, or the log is empty.
    #[error("there is nothing to undo")]
    NothingToUndo,
    /// A change set does not describe a tree.
    #[error("invalid change: {0}")]
    InvalidChange(&'static str),
}
