//! `rename(2)`, which must not carry a path out from under its rules.

use wentle_runtime::Stop;

use super::cache::Purpose;
use super::fault::{Result, require, sys};
use super::node::{Place, Standing};
use super::walk::Last;
use super::{Access, Fs, Permission, Sys, Tree};
use crate::store::Key;
use crate::{AccessLevel, Errno, path};

/// A directory that the call has moved or removed.
pub(super) struct Departure {
    from: Vec<u8>,
    to: Option<Vec<u8>>,
}

impl Fs<'_> {
    /// `rename(2)`. The store's mounts and the overlays are one filesystem, so it never fails with `EXDEV`.
    pub fn rename(self, from: &[u8], to: &[u8]) -> Sys<()> {
        sys(|| {
            let (old, new) = (self.parent_of(from)?, self.parent_of(to)?);
            let (Last::Name(old_name), Last::Name(new_name)) = (old.last, new.last) else {
                return Err(Errno::Busy.into());
            };
            let mut source = self.victim(&old.dir, old_name)?;
            let target = self.step(&new.dir, new_name)?;
            let path = path::join(&new.dir.path, new_name);
            require(!path::is_within(&new.dir.path, &source.path), Errno::Invalid)?;
            require(!path::is_within(&old.dir.path, &path), Errno::NotEmpty)?;
            require(source.node.is_dir() || !(old.has_slash || new.has_slash), Errno::NotDirectory)?;
            if path == source.path {
                return Ok(());
            }
            self.check_removal(&old.dir, &source)?;
            let standing = match &target {
                Some(_) => self.check_replacement(&new.dir, new_name, &source)?,
                None => self.check_creation(&new.dir, &path, source.node.is_dir())?,
            };
            if source.node.is_dir() {
                if old.dir.path != new.dir.path {
                    // Its `..` is rewritten.
                    self.tree.check_mode(&source.node, Permission::Write)?;
                }
                let holds_mount = source.standing.above_mounts && self.tree.leads_on(&source.path);
                require(source.standing.mount == old.dir.standing.mount && !holds_mount, Errno::Busy)?;
                target.as_ref().map_or(Ok(()), |target| self.check_empty(&new.dir, target))?;
                source = self.take_over_tree(source)?;
                self.check_contents(&source, &path, standing)?;
            }
            for end in [&source.path, &path] {
                match source.node.is_dir() {
                    true => require(self.gate.permit_move(self.task, end)?, Errno::Denied)?,
                    false => self.permit_path(Access::Write, end)?,
                }
            }
            self.carry(&source, &new.dir, path, target.as_deref())
        })
    }

    fn check_replacement(self, dir: &Place, name: &[u8], source: &Place) -> Result<Standing> {
        let target = self.victim(dir, name)?;
        self.check_removal(dir, &target)?;
        let mismatch = if source.node.is_dir() { Errno::NotDirectory } else { Errno::IsDirectory };
        require(source.node.is_dir() == target.node.is_dir(), mismatch)?;
        Ok(target.standing)
    }

    /// Fails unless all that is under `source`, hidden or not, may leave its path and may be made under `to`.
    fn check_contents(self, source: &Place, to: &[u8], standing: Standing) -> Result<()> {
        let tree = self.tree;
        let Some(id) = source.node.id() else { return Ok(()) };
        let mut queue = vec![(id, [(source.path.clone(), source.standing), (to.to_vec(), standing)])];
        while let Some((id, ends)) = queue.pop() {
            if ends.iter().all(|(_, standing)| tree.is_uniform(*standing)) {
                continue;
            }
            tree.budget.check()?;
            tree.rely_on_stored_listing(id);
            for (name, entry) in tree.stored_children(id, Purpose::Descent)?.iter() {
                let [old, new] = ends.each_ref().map(|(dir, standing)| {
                    let path = path::join(dir, name);
                    let standing = tree.standing(*standing, &path);
                    (path, standing)
                });
                let fits = new.1.level >= AccessLevel::Append && (entry.is_dir() || !new.1.above_mounts);
                require(old.1.level == AccessLevel::Write && fits, Errno::Denied)?;
                if entry.is_dir() {
                    queue.push((entry.id, [old, new]));
                }
            }
        }
        Ok(())
    }

    fn carry(self, source: &Place, dir: &Place, path: Vec<u8>, target: Option<&Place>) -> Result<()> {
        let parent = self.tree.adopt(dir)?;
        let id = self.tree.adopt(source)?;
        target.map_or(Ok(()), |target| self.remove(target))?;
        let key = Key::new(parent, path::file_name(&path));
        let growth = path.len().saturating_sub(source.path.len());
        self.tree.pending.borrow_mut().rename(id, key, growth, self.tree.now())?;
        Ok(self.tree.name_left(source, Some(path))?)
    }
}

impl Tree {
    /// Notes that what was at `place` has moved `to` another path, or is removed.
    pub(super) fn name_left(&self, place: &Place, to: Option<Vec<u8>>) -> std::result::Result<(), Stop> {
        self.outdate_listings();
        if place.node.is_dir() {
            self.forget_directories();
            let (departures, held) = &mut *self.departures.borrow_mut();
            held.grow(size_of::<Departure>() + place.path.len() + to.as_ref().map_or(0, Vec::len))?;
            departures.push(Departure { from: place.path.clone(), to });
        }
        Ok(())
    }

    /// Where the directory that was last at `path` is now, if the call has moved it.
    pub(super) fn whereabouts(&self, path: &[u8]) -> Option<Vec<u8>> {
        let departures = &self.departures.borrow().0;
        let first = departures.iter().rposition(|departure| path::is_within(path, &departure.from))?;
        departures[first..].iter().try_fold(path.to_vec(), |path, Departure { from, to }| {
            match path::strip_prefix(&path, from) {
                Some(below) => Some(path::normalize(&path::join(to.as_ref()?, below))),
                None => Some(path),
            }
        })
    }
}
