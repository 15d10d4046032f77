//! Turns flags into a store and a shell.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use wentle::{Durability, Mount, Shell, ShellBuilder, Store, Syntax};
use wentle_vfs::store::MAIN_BRANCH;

use crate::args::{self, ShellArgs};
use crate::audit::Audit;
use crate::error::{Error, Result};

/// What to do if a store does not exist.
#[derive(Clone, Copy)]
pub enum IfMissing {
    Fail,
    /// Create it, as of this moment or the present one.
    Create(Option<SystemTime>),
}

pub fn open_store(db: &Path, branch: Option<&str>, if_missing: IfMissing) -> Result<Store> {
    open_durable(db, branch, if_missing, Durability::default())
}

pub fn open_durable(db: &Path, branch: Option<&str>, if_missing: IfMissing, durability: Durability) -> Result<Store> {
    let options = match if_missing {
        // A new store would have no other branch.
        IfMissing::Create(now) if branch.is_none_or(|branch| branch == MAIN_BRANCH) => new_store(now),
        _ => Store::options().create(false),
    };
    on_branch(options.durability(durability).open(db)?, branch)
}

/// Builds the shell that `args` describe, with `mounts` in place of theirs.
pub fn shell(args: &ShellArgs, mounts: &[Mount], audit: Option<&Arc<Audit>>) -> Result<Shell> {
    if args.at.is_some() && args.db.is_none() {
        return Err(Error::NoStore);
    }
    let build = |store| set(builder(args, mounts, store), audit.cloned(), ShellBuilder::hook).build();
    let in_memory = || new_store(args.now).memory();
    let Some(file) = &args.db else { return Ok(build(on_branch(in_memory()?, args.branch.as_deref())?)?) };
    if !file.exists() {
        // A rehearsal, so that a wrong mount or zone leaves no empty store behind.
        build(in_memory()?)?;
    }
    let if_missing = if args.at.is_some() { IfMissing::Fail } else { IfMissing::Create(args.now) };
    let store = open_durable(file, args.branch.as_deref(), if_missing, args.durability())?;
    Ok(build(args.at.map_or(Ok(store.clone()), |commit| store.at(commit))?)?)
}

fn new_store(now: Option<SystemTime>) -> wentle::StoreOptions {
    set(Store::options(), now, wentle::StoreOptions::created)
}

fn on_branch(store: Store, branch: Option<&str>) -> Result<Store> {
    Ok(match branch {
        Some(branch) => store.branch(branch)?,
        None => store,
    })
}

fn builder(args: &ShellArgs, mounts: &[Mount], store: Store) -> ShellBuilder {
    let syntax = match args.syntax {
        None | Some(args::Syntax::Full) => Syntax::Full,
        Some(args::Syntax::Core) => Syntax::Core,
    };
    let mut builder = Shell::builder(store).syntax(syntax).read_only(args.read_only).reruns(!args.no_reruns);
    builder = mounts.iter().cloned().fold(builder, ShellBuilder::mount);
    for group in &args.groups {
        builder = builder.group(&group.name, group.is_on);
    }
    for variable in &args.env {
        builder = builder.env(&variable.name, &variable.value);
    }
    builder = set(builder, args.cwd.as_ref().map(|cwd| cwd.as_encoded_bytes()), ShellBuilder::cwd);
    builder = set(builder, args.actor.as_ref(), ShellBuilder::actor);
    builder = set(builder, args.tz.as_ref(), ShellBuilder::zone);
    builder = set(builder, args.now, ShellBuilder::now);
    builder = set(builder, args.max_output, ShellBuilder::max_output);
    builder = set(builder, args.timeout, ShellBuilder::timeout);
    builder = set(builder, args.max_commands, ShellBuilder::max_commands);
    set(builder, args.max_memory, ShellBuilder::max_memory)
}

/// Leaves the library's default alone unless a flag was given.
fn set<B, T>(builder: B, flag: Option<T>, setter: impl FnOnce(B, T) -> B) -> B {
    match flag {
        Some(value) => setter(builder, value),
        None => builder,
    }
}
