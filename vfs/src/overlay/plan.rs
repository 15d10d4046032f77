//! What an apply has to do at each path, decided before anything is written.
//!
//! A path that is already as the agent left it needs nothing. That is how an interrupted apply gets finished, with no
//! journal of its own.

use std::collections::BTreeSet;

use super::folder::Folder;
use super::{Result, stamp};
use crate::diff::{Pairs, is_same};
use crate::store::{Body, Entry};
use crate::{Metadata, Time, path};

/// The bits that a directory needs while it is filled.
pub(super) const OWNER: u32 = 0o700;
/// How many bytes of the host's files one diff reads. Files past that are only named.
const MOST_SHOWN: u64 = 256 << 20;

/// What to do about a path that the host has changed too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Policy {
    Refuse,
    Overwrite,
}

/// The steps in byte order of their paths, so that a directory comes before what is in it.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) steps: Vec<Step>,
    pub(super) conflicts: Vec<Vec<u8>>,
}

pub(super) struct Step {
    pub(super) path: Vec<u8>,
    /// What the host had when it was checked.
    pub(super) host: Option<Metadata>,
    pub(super) action: Action,
}

pub(super) enum Action {
    Remove,
    Put(Entry),
    /// A directory stays. It may have to be opened for the steps under it, and gets these attributes in the end.
    Keep {
        mode: u32,
        mtime: Option<Time>,
    },
}

enum Verdict {
    Done,
    Do(Action),
    Conflict,
}

impl Plan {
    pub(super) fn new(pairs: Pairs, folder: &mut Folder<'_>, policy: Policy) -> Result<Self> {
        let mut plan = Self::default();
        let (mut on_host, mut afterwards) = (BTreeSet::new(), BTreeSet::new());
        for (path, (base, upper)) in &pairs {
            let host = look(folder, path, &mut on_host)?;
            let sides = Sides { path, base: base.as_ref(), upper: upper.as_ref(), host };
            match sides.judge(folder, policy)? {
                Verdict::Done => {}
                Verdict::Do(Action::Put(_)) if !afterwards.contains(path::parent(path)) => {
                    plan.conflicts.push(path.clone());
                }
                Verdict::Do(action) => {
                    if upper.as_ref().is_some_and(Entry::is_dir) {
                        afterwards.insert(&path[..]);
                    } else if host.is_some_and(|host| host.is_dir()) {
                        let paths = folder.names(path)?.into_iter().map(|name| path::join(path, &name));
                        plan.conflicts.extend(paths.filter(|path| !pairs.contains_key(path)));
                    }
                    plan.steps.push(Step { path: path.clone(), host, action });
                }
                Verdict::Conflict => plan.conflicts.push(path.clone()),
            }
        }
        plan.conflicts.sort();
        Ok(plan)
    }
}

/// The host's side and the agent's of each path that the agent has changed.
pub(super) fn against_host(pairs: &Pairs, folder: &mut Folder<'_>) -> Result<Pairs> {
    let (mut shown, mut on_host, mut allowance) = (Pairs::new(), BTreeSet::new(), MOST_SHOWN);
    for (path, (base, upper)) in pairs {
        let host = look(folder, path, &mut on_host)?;
        let Some(id) = base.as_ref().or(upper.as_ref()).map(|entry| entry.id) else { continue };
        if is_same(base.as_ref(), upper.as_ref())? {
            continue;
        }
        let mut before = None;
        if let Some(host) = host {
            let left = allowance.checked_sub(if host.is_file() { host.size } else { 0 });
            allowance = left.unwrap_or(allowance);
            let body = if left.is_some() { folder.body(path, &host)? } else { Body::Whiteout };
            before = Some(stamp::entry(id, body, &host));
        }
        shown.insert(path.clone(), (before, upper.clone()));
    }
    Ok(shown)
}

/// Paths come in byte order, and `directories` gathers those that are directories on the host.
fn look<'p>(folder: &mut Folder<'_>, path: &'p [u8], directories: &mut BTreeSet<&'p [u8]>) -> Result<Option<Metadata>> {
    let host = if folder.is_root(path) || directories.contains(path::parent(path)) { folder.look(path)? } else { None };
    if host.is_some_and(|host| host.is_dir()) {
        directories.insert(path);
    }
    Ok(host)
}

/// The mode that a file gets on the host: an agent makes no program that runs with another's rights.
pub(super) fn file_mode(entry: &Entry) -> u32 {
    entry.mode & !0o6000
}

struct Sides<'a> {
    path: &'a [u8],
    base: Option<&'a Entry>,
    upper: Option<&'a Entry>,
    host: Option<Metadata>,
}

impl Sides<'_> {
    fn judge(&self, folder: &mut Folder<'_>, policy: Policy) -> Result<Verdict> {
        if let (Some(upper), Some(host)) = (self.upper, self.host)
            && upper.is_dir()
            && host.is_dir()
        {
            return Ok(self.judge_directory(upper, &host, policy));
        }
        let is_touched = self.base.zip(self.upper).is_some_and(|(base, it)| !it.is_dir() && base.mtime != it.mtime);
        if !is_touched && is_same(self.base, self.upper)? {
            return Ok(Verdict::Done);
        }
        let action = self.upper.map_or(Action::Remove, |upper| Action::Put(upper.clone()));
        Ok(match (self.upper, self.host) {
            (None, None) => Verdict::Done,
            (Some(upper), Some(host)) if file_mode(upper) == host.mode && folder.holds(self.path, &host, upper)? => {
                if upper.mtime == host.modified {
                    Verdict::Done
                } else {
                    Verdict::Do(action)
                }
            }
            _ if policy == Policy::Overwrite || self.is_host_unchanged(folder)? => Verdict::Do(action),
            _ => Verdict::Conflict,
        })
    }

    fn judge_directory(&self, upper: &Entry, host: &Metadata, policy: Policy) -> Verdict {
        let base = self.base.filter(|base| base.is_dir());
        let mode = match base {
            // An interrupted apply may have left it open.
            Some(base) if ![base.mode, base.mode | OWNER, upper.mode, upper.mode | OWNER].contains(&host.mode) => {
                match policy {
                    _ if base.mode == upper.mode => host.mode,
                    Policy::Overwrite => upper.mode,
                    Policy::Refuse => return Verdict::Conflict,
                }
            }
            _ => upper.mode,
        };
        Verdict::Do(Action::Keep {
            mode,
            mtime: base.is_none_or(|base| base.mtime != upper.mtime).then_some(upper.mtime),
        })
    }

    fn is_host_unchanged(&self, folder: &mut Folder<'_>) -> Result<bool> {
        Ok(match (self.base, self.host) {
            (None, host) => host.is_none(),
            // Between a file and a directory there is a moment with neither, at which an apply may have ended.
            (Some(base), None) => self.upper.is_some_and(|upper| upper.is_dir() != base.is_dir()),
            (Some(base), Some(host)) => match base.body {
                Body::Directory { .. } => host.is_dir(),
                Body::Whiteout => stamp::fits(base, &host),
                Body::File(_) | Body::Symlink(_) => base.mode == host.mode && folder.holds(self.path, &host, base)?,
            },
        })
    }
}
