//! The flags of the commands on a store's history.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};

use crate::args::StoreArgs;
use crate::overlay::Selection;
use crate::values::{self, Revision};

/// Clap would take a plain `Vec` for a list of values.
type Bytes = Vec<u8>;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List a branch's commits, newest first: when, who, the call and its paths
    Log(LogArgs),
    /// Show what differs between two commits or branches, or what waits in the overlays, as a patch
    Diff(DiffArgs),
    /// Take a commit back, with a new commit
    Undo(UndoArgs),
    /// Start a branch from another
    Fork(ForkArgs),
    /// List the branches, or delete one
    Branches(BranchesArgs),
    /// Forget old commits on every branch, and give their space back
    Gc(GcArgs),
    /// Check a store's structure and hashes; the status is 1 if it is damaged
    Verify(WholeStore),
    /// Copy a store, even one that is in use, to a new file
    Backup(BackupArgs),
}

#[derive(Args)]
pub struct WholeStore {
    /// The store
    #[arg(long, value_name = "FILE|URL")]
    pub db: PathBuf,
}

#[derive(Args)]
pub struct LogArgs {
    #[command(flatten)]
    pub store: StoreArgs,
    /// Only the commits that changed this path or something under it, following renames
    #[arg(value_parser = values::from_bytes(values::store_path))]
    pub path: Option<Bytes>,
    /// Start at this commit
    #[arg(long, value_name = "COMMIT")]
    pub at: Option<u64>,
    /// At most this many commits
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,
    /// Show each commit's diff too
    #[arg(short, long)]
    pub patch: bool,
    /// Print one JSON object a commit: commit, time, actor, call, changes; diff with --patch
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct DiffArgs {
    #[command(flatten)]
    pub store: StoreArgs,
    /// COMMIT, BRANCH or BRANCH@COMMIT [default: the overlays' folders, or with none the tree before the last commit]
    #[arg(value_parser = Revision::parse, conflicts_with = "mounts")]
    pub from: Option<Revision>,
    /// The same [default: the branch as it is now]
    #[arg(value_parser = Revision::parse)]
    pub to: Option<Revision>,
    #[command(flatten)]
    pub selection: Selection,
    /// List only the paths that differ
    #[arg(long)]
    pub paths: bool,
}

#[derive(Args)]
pub struct UndoArgs {
    #[command(flatten)]
    pub store: StoreArgs,
    /// The commit [default: the last]
    pub commit: Option<u64>,
    /// Who undoes it, for the log
    #[arg(long, value_name = "NAME", default_value = "undo")]
    pub actor: String,
}

#[derive(Args)]
pub struct ForkArgs {
    #[command(flatten)]
    pub store: StoreArgs,
    /// The new branch
    pub name: String,
    /// Start it at this commit [default: the last]
    #[arg(long, value_name = "COMMIT")]
    pub at: Option<u64>,
}

#[derive(Args)]
pub struct BranchesArgs {
    #[command(flatten)]
    pub store: WholeStore,
    /// Delete this branch, for good. Its forks stay
    #[arg(long, value_name = "NAME")]
    pub delete: Option<String>,
}

#[derive(Args)]
pub struct GcArgs {
    #[command(flatten)]
    pub store: WholeStore,
    /// Keep the commits younger than this, such as 12h or 7d [default: 30d, or 0 with --keep-last]
    #[arg(long, value_name = "AGE", value_parser = values::age)]
    pub keep_for: Option<Duration>,
    /// Keep each branch's last N commits
    #[arg(long, value_name = "N")]
    pub keep_last: Option<u64>,
    /// Whatever else is given, keep what a call that has run for this long may need [default: 1h]
    #[arg(long, value_name = "AGE", value_parser = values::age)]
    pub margin: Option<Duration>,
}

#[derive(Args)]
pub struct BackupArgs {
    #[command(flatten)]
    pub store: WholeStore,
    /// The file to make
    pub file: PathBuf,
}
