//! What the mounts and their rules mean for one path of this call.

use super::Tree;
use super::node::{Place, Standing};
use super::system::USR;
use crate::{AccessLevel, path};

impl Tree {
    /// The standing of `path`, which is in a directory that has the standing `dir`.
    pub(super) fn standing(&self, dir: Standing, path: &[u8]) -> Standing {
        if self.is_uniform(dir) {
            return dir;
        }
        let mount = if dir.above_mounts { self.mounts.owner(path) } else { dir.mount };
        let above_mounts = dir.above_mounts && (matches!(path, b"/" | USR) || self.mounts_below(path).next().is_some());
        let is_passage = || above_mounts && self.leads_on(path);
        let level = match mount.map(|mount| self.mounts.level(mount, path, &self.settings.actor)) {
            Some(AccessLevel::Hidden) | None if is_passage() && self.mounts.passes(path, &self.settings.actor) => {
                AccessLevel::Read
            }
            level => level.unwrap_or(AccessLevel::Write),
        };
        let most = if self.settings.read_only { AccessLevel::Read } else { AccessLevel::Write };
        Standing { mount, level: level.min(most), above_mounts }
    }

    pub(super) fn root_standing(&self) -> Standing {
        self.standing(Standing { mount: None, level: AccessLevel::Read, above_mounts: true }, b"/")
    }

    /// The physical `path` up to its first hidden name.
    pub(super) fn visible_part(&self, path: &[u8]) -> Vec<u8> {
        let (mut part, mut standing) = (b"/".to_vec(), self.root_standing());
        for name in path::components(path) {
            let next = path::join(&part, name);
            standing = self.standing(standing, &next);
            if standing.level == AccessLevel::Hidden {
                break;
            }
            part = next;
        }
        part
    }

    /// Whether everything under a directory has the directory's own standing.
    pub(super) fn is_uniform(&self, dir: Standing) -> bool {
        !dir.above_mounts && !self.has_patterns(dir)
    }

    pub(super) fn has_patterns(&self, dir: Standing) -> bool {
        dir.mount.is_some_and(|mount| self.mounts.all()[mount].has_patterns_for(&self.settings.actor))
    }

    /// The paths of the mounts that lie under `path`, visible or not.
    fn mounts_below<'a>(&'a self, path: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let paths = self.mounts.all().iter().map(|mounted| mounted.mount.path());
        paths.filter(move |&mount| mount != path && path::is_within(mount, path))
    }

    /// The names in the directory `path` that lead to a visible mount or to the programs.
    pub(super) fn fixed_names<'a>(&'a self, path: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let visible = self.mounts_below(path).filter(|mount| self.mounts.reaches(mount, &self.settings.actor));
        let names = visible.filter_map(|mount| path::components(&mount[path.len()..]).next());
        names.chain((path == USR).then_some(&b"bin"[..]))
    }

    /// Whether `path` has to be a directory, since something visible is fixed under it.
    pub(super) fn leads_on(&self, path: &[u8]) -> bool {
        path == b"/" || self.fixed_names(path).next().is_some()
    }
}

/// How far a name in `dir` may be made or taken away, where `named` is the standing of its path.
///
/// Inside a mount that is up to the name's own rules, so that a pattern can open a part of a read-only directory.
pub(super) fn level_of_name(dir: &Place, named: Standing) -> AccessLevel {
    match named.mount {
        Some(_) if named.mount == dir.standing.mount => named.level,
        _ => named.level.min(dir.standing.level),
    }
}
