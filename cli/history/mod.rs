//! The commands on a store's history: log, diff, undo, fork, branches, gc, verify and backup.

mod args;
mod screen;

use indicatif::HumanBytes;
use serde_json::{Value, json};
use wentle::{Commit, Diff, Retention, Store, StoreError};

pub use self::args::Command;
use self::args::{BranchesArgs, DiffArgs, GcArgs, LogArgs, WholeStore};
pub use self::screen::visible;
use self::screen::{Screen, moment};
use crate::args::StoreArgs;
use crate::error::Result;
use crate::json;
use crate::setup::{IfMissing, open_store};
use crate::values::Revision;

pub fn run(command: &Command) -> Result<u8> {
    let mut screen = Screen::new();
    let mut status = 0;
    match command {
        Command::Log(args) => log(args, &mut screen)?,
        Command::Diff(args) => diff(args, &mut screen)?,
        Command::Undo(args) => {
            let store = open(&args.store, None)?;
            screen.commit(&match args.commit {
                Some(commit) => store.undo(commit, &args.actor)?,
                None => store.undo_last(&args.actor)?,
            })?;
        }
        Command::Fork(args) => {
            let store = open(&args.store, args.at)?;
            let head = store.fork(&args.name)?.head()?;
            screen.line(&format!("forked {} from {} at commit {head}", args.name, store.branch_name()))?;
        }
        Command::Branches(args) => branches(args, &mut screen)?,
        Command::Gc(args) => gc(args, &mut screen)?,
        Command::Verify(args) => status = verify(args, &mut screen)?,
        Command::Backup(args) => open_whole(&args.store)?.backup(&args.file)?,
    }
    screen.finish()?;
    Ok(status)
}

pub fn print_diff(diff: &Diff) -> Result<()> {
    let mut screen = Screen::new();
    screen.diff(diff)?;
    screen.finish()
}

fn open(args: &StoreArgs, at: Option<u64>) -> Result<Store> {
    let store = open_store(&args.db, args.branch.as_deref(), IfMissing::Fail)?;
    Ok(at.map_or(Ok(store.clone()), |commit| store.at(commit))?)
}

fn open_whole(args: &WholeStore) -> Result<Store> {
    open_store(&args.db, None, IfMissing::Fail)
}

fn log(args: &LogArgs, screen: &mut Screen) -> Result<()> {
    let store = open(&args.store, args.at)?;
    let log = args.path.as_ref().map_or_else(|| store.log(), |path| store.log_of(path))?;
    for (index, commit) in log.take(args.limit.unwrap_or(usize::MAX)).enumerate() {
        let commit = commit?;
        if args.json {
            screen.line(&to_json(&commit, args.patch)?.to_string())?;
            continue;
        }
        if index > 0 {
            screen.line("")?;
        }
        screen.commit(&commit)?;
        if args.patch {
            screen.diff(commit.diff())?;
        }
    }
    Ok(())
}

fn to_json(commit: &Commit, with_diff: bool) -> Result<Value> {
    let mut object = json!({
        "commit": commit.number(),
        "time": moment(commit.time()),
        "actor": commit.actor(),
        "call": String::from_utf8_lossy(commit.call()),
        "changes": json::changes(commit.changes()),
    });
    if with_diff {
        object["diff"] = String::from_utf8_lossy(&commit.diff().unified()?).into();
    }
    Ok(object)
}

fn diff(args: &DiffArgs, screen: &mut Screen) -> Result<()> {
    let store = open(&args.store, None)?;
    let overlays = args.selection.overlays(&store)?;
    if args.from.is_none() && !(overlays.is_empty() && args.selection.mounts.is_empty()) {
        return overlays.iter().try_for_each(|overlay| show(&overlay.diff()?, args, screen));
    }
    let diff = match (&args.from, &args.to) {
        (Some(from), Some(to)) => resolve(&store, from)?.diff(&resolve(&store, to)?)?,
        (Some(from), None) => resolve(&store, from)?.diff(&store)?,
        (None, _) => store.log()?.next().transpose()?.map(|last| last.diff().clone()).unwrap_or_default(),
    };
    show(&diff, args, screen)
}

fn show(diff: &Diff, args: &DiffArgs, screen: &mut Screen) -> Result<()> {
    if args.paths { diff.changes().iter().try_for_each(|change| screen.change("", change)) } else { screen.diff(diff) }
}

fn resolve(store: &Store, revision: &Revision) -> Result<Store, StoreError> {
    let branch = revision.branch.as_ref().map_or(Ok(store.clone()), |name| store.branch(name))?;
    revision.commit.map_or(Ok(branch.clone()), |commit| branch.at(commit))
}

fn branches(args: &BranchesArgs, screen: &mut Screen) -> Result<()> {
    let store = open_whole(&args.store)?;
    if let Some(name) = &args.delete {
        store.delete_branch(name)?;
        return screen.line(&format!("deleted {name}"));
    }
    let branches = store.branches()?;
    let width = branches.iter().map(|branch| branch.name.chars().count()).max().unwrap_or(0);
    for branch in branches {
        let parent = branch.parent.as_deref().unwrap_or("a deleted branch");
        let origin = branch.base.map(|base| format!(", forked from {parent} at {base}")).unwrap_or_default();
        screen.line(&format!("{:width$}  commit {}{origin}", branch.name, branch.head))?;
    }
    Ok(())
}

fn gc(args: &GcArgs, screen: &mut Screen) -> Result<()> {
    let retention = match (args.keep_for, args.keep_last) {
        (None, None) => Retention::default(),
        (age, commits) => Retention::none().age(age.unwrap_or_default()).commits(commits.unwrap_or(0)),
    };
    let retention = args.margin.map_or(retention, |margin| retention.margin(margin));
    let collected = open_whole(&args.store)?.gc(retention)?;
    let (commits, chunks) = (count(collected.commits, "commit", "commits"), count(collected.chunks, "chunk", "chunks"));
    let (before, after) = (HumanBytes(collected.size_before), HumanBytes(collected.size_after));
    screen.line(&format!("deleted {commits} and {chunks}; the store went from {before} to {after}"))
}

fn verify(args: &WholeStore, screen: &mut Screen) -> Result<u8> {
    let verified = match Store::open_existing(&args.db) {
        Err(error @ StoreError::Corrupt { .. }) => return screen.line(&error.to_string()).map(|()| 1),
        store => store?.verify()?,
    };
    verified.problems.iter().try_for_each(|problem| screen.line(problem))?;
    screen.line(&format!(
        "checked {}, {} and {} ({}): {}",
        count(verified.branches, "branch", "branches"),
        count(verified.versions, "version", "versions"),
        count(verified.chunks, "chunk", "chunks"),
        HumanBytes(verified.bytes),
        count(verified.problems.len() as u64, "problem", "problems"),
    ))?;
    Ok(u8::from(!verified.problems.is_empty()))
}

pub fn count(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
