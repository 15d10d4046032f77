//! Turns a file's tables into mounts. A mount is checked after each key, so that a fault has that key's line.

use toml::Spanned;
use wentle::{Mount, MountError, Rule};
use wentle_vfs::{Mounts, path};

use super::file::{MountTable, RuleTable};
use super::source::Source;
use crate::error::{Error, Result};
use crate::values::HostMount;

/// The mounts of `tables`. A flag for the same path is taken out of `flags`, and gives that mount its folder and mode.
pub fn read(source: &Source, tables: &[MountTable], flags: &mut Vec<HostMount>) -> Result<Vec<Mount>> {
    let mut mounts: Vec<Mount> = Vec::new();
    for table in tables {
        let place = checked(source, &table.path, Mount::at(table.path.get_ref()))?;
        if mounts.iter().any(|earlier| earlier.path() == place.path()) {
            return Err(source.error(&table.path, MountError::Duplicate(table.path.get_ref().clone())));
        }
        let mount = match flags.iter().position(|flag| path::normalize(&flag.path) == place.path()) {
            Some(index) => check(flags.remove(index).mount()).map_err(|error| Error::Setup(error.into()))?,
            None => with_folder(source, table, place)?,
        };
        mounts.push(with_rules(source, table, mount)?);
    }
    Ok(mounts)
}

fn with_folder(source: &Source, table: &MountTable, mut mount: Mount) -> Result<Mount> {
    if let Some(folder) = &table.folder {
        if folder.get_ref().as_os_str().is_empty() {
            return Err(source.error(folder, "the folder is empty; write \".\" for that of this file"));
        }
        mount = checked(source, folder, Mount::host(mount.path(), source.host_path(folder.get_ref())))?;
    }
    match (&table.mode, &table.folder) {
        (None, _) => Ok(mount),
        (Some(mode), Some(_)) => checked(source, mode, mode.get_ref().apply_to(mount)),
        (Some(mode), None) => Err(source.error(mode, "only a `folder` has a mode; limit the store with `access`")),
    }
}

fn with_rules(source: &Source, table: &MountTable, mut mount: Mount) -> Result<Mount> {
    if let Some(access) = &table.access {
        mount = checked(source, access, mount.access((*access.get_ref()).into()))?;
    }
    if let Some(guide) = &table.guide {
        mount = checked(source, guide, mount.guide(guide.get_ref()))?;
    }
    if let Some(group) = &table.group {
        mount = mount.group(group);
    }
    let bare = mount.clone();
    table.rules.iter().try_fold(mount, |mount, table| Ok(mount.rule(rule(source, table, &bare)?)))
}

fn rule(source: &Source, table: &RuleTable, mount: &Mount) -> Result<Rule> {
    let for_all = Rule::new((*table.access.get_ref()).into());
    drop(checked(source, &table.access, mount.clone().rule(for_all.clone()))?);
    let mut rule = narrowing(source, &table.actors)?.iter().fold(for_all.clone(), Rule::for_actor);
    for pattern in narrowing(source, &table.paths)? {
        drop(checked(source, pattern, mount.clone().rule(for_all.clone().matching(pattern.get_ref())))?);
        rule = rule.matching(pattern.get_ref());
    }
    Ok(rule)
}

/// A rule that nothing narrows is for all, which is the opposite of what an empty list says.
fn narrowing<'a, T>(source: &Source, list: &'a Option<Spanned<Vec<T>>>) -> Result<&'a [T]> {
    match list {
        Some(list) if list.get_ref().is_empty() => {
            Err(source.error(list, "the list is empty; leave it out to mean all"))
        }
        Some(list) => Ok(list.get_ref()),
        None => Ok(&[]),
    }
}

fn checked<T>(source: &Source, value: &Spanned<T>, mount: Mount) -> Result<Mount> {
    check(mount).map_err(|error| match error {
        MountError::ReadOnlySource(_) => source.error(value, format!("{error}; give it the mode `overlay` or `rw`")),
        _ => source.error(value, error),
    })
}

fn check(mount: Mount) -> Result<Mount, MountError> {
    Mounts::new([mount.clone()]).map(|_| mount)
}
