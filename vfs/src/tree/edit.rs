//! The calls that make, remove and change names and attributes.

use std::rc::Rc;

use super::cache::Purpose;
use super::copy_up::Need;
use super::fault::{Result, require, sys};
use super::node::{Node, Place, Standing};
use super::pending::Edit;
use super::standing::level_of_name;
use super::system::System;
use super::walk::{Intent, Last, Parent, check_argument};
use super::{Access, Follow, Fs, Permission, Sys};
use crate::store::{Body, Entry, Key};
use crate::{AccessLevel, Errno, Time, path};

const SET_GROUP: u32 = 0o2000;

impl Fs<'_> {
    /// `mkdir(2)`; the umask applies.
    pub fn create_dir(self, path: &[u8], mode: u32) -> Sys<()> {
        sys(|| {
            let (parent, path) = self.vacancy(path)?;
            let mode = mode & 0o1777 & !self.umask | self.tree.own_mode(&parent.dir.node) & SET_GROUP;
            self.create(&parent.dir, path, Body::Directory { subdirs: 0 }, mode).map(drop)
        })
    }

    /// `symlink(2)`.
    pub fn symlink(self, target: &[u8], path: &[u8]) -> Sys<()> {
        sys(|| {
            check_argument(target)?;
            let (parent, path) = self.vacancy(path)?;
            require(!parent.has_slash, Errno::NotFound)?;
            self.create(&parent.dir, path, Body::Symlink(target.into()), 0o777).map(drop)
        })
    }

    /// `unlink(2)`.
    pub fn remove_file(self, path: &[u8]) -> Sys<()> {
        sys(|| {
            let Parent { dir, last: Last::Name(name), has_slash } = self.parent_of(path)? else {
                return Err(Errno::IsDirectory.into());
            };
            let place = self.victim(&dir, name)?;
            require(!has_slash, if place.node.is_dir() { Errno::IsDirectory } else { Errno::NotDirectory })?;
            self.check_removal(&dir, &place)?;
            require(!place.node.is_dir(), Errno::IsDirectory)?;
            self.permit(Access::Write, &place)?;
            self.remove(&place)
        })
    }

    /// `rmdir(2)`.
    pub fn remove_dir(self, path: &[u8]) -> Sys<()> {
        sys(|| {
            let Parent { dir, last, .. } = self.parent_of(path)?;
            let place = match last {
                Last::Name(name) => self.victim(&dir, name)?,
                Last::Dot => return Err(Errno::Invalid.into()),
                Last::DotDot => return Err(Errno::NotEmpty.into()),
                Last::Root => return Err(Errno::Busy.into()),
            };
            self.check_removal(&dir, &place)?;
            require(place.node.is_dir(), Errno::NotDirectory)?;
            self.check_empty(&dir, &place)?;
            self.permit(Access::Write, &place)?;
            self.remove(&place)
        })
    }

    /// `chmod(2)`.
    pub fn set_mode(self, path: &[u8], mode: u32) -> Sys<()> {
        sys(|| {
            let place = self.find(path, Intent::Follow)?;
            self.set_attributes(&place, |entry| entry.mode = mode & 0o7777)?;
            self.tree.outdate_listings();
            Ok(())
        })
    }

    /// `utimensat(2)`; `None` leaves a time as it is.
    pub fn set_times(self, path: &[u8], follow: Follow, accessed: Option<Time>, modified: Option<Time>) -> Sys<()> {
        sys(|| {
            let place = self.find(path, if follow == Follow::Yes { Intent::Follow } else { Intent::NoFollow })?;
            if matches!(place.node, Node::System(System::Device(_))) || accessed.or(modified).is_none() {
                return Ok(());
            }
            self.set_attributes(&place, |entry| {
                entry.atime = accessed.unwrap_or(entry.atime);
                entry.mtime = modified.unwrap_or(entry.mtime);
            })
        })
    }

    fn set_attributes(self, place: &Place, set: impl FnOnce(&mut Entry)) -> Result<()> {
        // What the call has just made in an append-only place is still its own to finish, as `cp -p` does.
        let is_own = |id| self.tree.pending.borrow().get(id).is_some_and(|it| it.origin.is_none() && !it.was_implicit);
        require(place.standing.level >= AccessLevel::Append, Errno::ReadOnly)?;
        require(
            place.standing.level == AccessLevel::Write || place.node.id().is_some_and(is_own),
            Errno::NotPermitted,
        )?;
        self.permit(Access::Write, place)?;
        let id = self.tree.adopt(place)?;
        let now = self.tree.now();
        if let Some(inode) = self.tree.pending.borrow_mut().get_mut(id) {
            set(inode.change(Edit::Replaced, now));
        }
        Ok(())
    }

    /// Walks to a name that has to be free, and gives its physical path.
    fn vacancy(self, path: &[u8]) -> Result<(Parent<'_>, Vec<u8>)> {
        let parent = self.parent_of(path)?;
        let Last::Name(name) = parent.last else { return Err(Errno::Exists.into()) };
        require(self.step(&parent.dir, name)?.is_none(), Errno::Exists)?;
        let path = path::join(&parent.dir.path, name);
        Ok((parent, path))
    }

    /// Makes an entry in `dir` at `path`, where nothing is visible.
    pub(super) fn create(self, dir: &Place, path: Vec<u8>, body: Body, mode: u32) -> Result<Place> {
        let standing = self.check_creation(dir, &path, matches!(body, Body::Directory { .. }))?;
        self.permit_path(Access::Write, &path)?;
        let parent = self.tree.adopt(dir)?;
        let entry = self.tree.create(Key::new(parent, path::file_name(&path)), body, mode, path.len())?;
        Ok(Place { path, node: Node::Stored(entry), standing, parent: Some(parent) })
    }

    /// The answer depends on the path alone, never on whether something hidden is there.
    pub(super) fn check_creation(self, dir: &Place, path: &[u8], is_dir: bool) -> Result<Standing> {
        require(!matches!(dir.node, Node::System(System::Descriptors)), Errno::NotFound)?;
        let standing = self.tree.standing(dir.standing, path);
        let level = level_of_name(dir, standing);
        let is_refused = level == AccessLevel::Hidden || standing.above_mounts && !is_dir;
        require(!is_refused || dir.standing.level == AccessLevel::Read, Errno::Denied)?;
        require(!is_refused && level >= AccessLevel::Append, Errno::ReadOnly)?;
        self.tree.check_mode(&dir.node, Permission::Write)?;
        Ok(standing)
    }

    /// The entry of `dir` that is to be removed or moved.
    pub(super) fn victim(self, dir: &Place, name: &[u8]) -> Result<Rc<Place>> {
        let place = self.step(dir, name)?;
        // A mount's own directory is busy, whatever its level.
        let in_same_mount = place.as_ref().filter(|place| place.standing.mount == dir.standing.mount);
        let level = in_same_mount.map_or(dir.standing.level, |place| level_of_name(dir, place.standing));
        require(level >= AccessLevel::Append, Errno::ReadOnly)?;
        Ok(place.ok_or(Errno::NotFound)?)
    }

    pub(super) fn check_removal(self, dir: &Place, place: &Place) -> Result<()> {
        self.tree.check_mode(&dir.node, Permission::Write)?;
        let is_mount = place.standing.mount != dir.standing.mount;
        require(is_mount || level_of_name(dir, place.standing) == AccessLevel::Write, Errno::NotPermitted)
    }

    /// Fails unless the directory `place`, which is in `dir`, holds nothing and can go.
    pub(super) fn check_empty(self, dir: &Place, place: &Place) -> Result<()> {
        require(place.standing.mount == dir.standing.mount, Errno::Busy)?;
        self.tree.rely_on_listing(place);
        require(self.children(place, Purpose::Alone)?.is_empty(), Errno::NotEmpty)?;
        // What is hidden has to stay, and "not empty" would say that it is there.
        require(self.all_children(place, Purpose::Alone)?.is_empty(), Errno::Denied)
    }

    pub(super) fn remove(self, place: &Place) -> Result<()> {
        let id = self.tree.adopt_for(place, Need::Removal)?;
        self.tree.pending.borrow_mut().remove(id, self.tree.now());
        self.tree.name_left(place, None)?;
        Ok(())
    }
}
