//! The store's own tree, whatever is mounted on it: the snapshot with the pending changes over it.

use std::rc::Rc;

use wentle_runtime::Stop;

use super::Tree;
use super::cache::{Onward, Purpose};
use super::copy_up::Need;
use super::fault::Result;
use super::node::{Names, Node, Place, metadata_of};
use super::reads::Reliance;
use crate::store::{Body, Entry, Key, NodeId};
use crate::{Errno, Metadata, path};

impl Tree {
    pub(super) fn root(&self) -> std::result::Result<&Rc<Entry>, Stop> {
        if let Some(root) = self.root.get() {
            return Ok(root);
        }
        let root = self.cache.borrow_mut().lookup(&self.snapshot, NodeId::TOP, b"");
        let root = root.and_then(|root| root.ok_or_else(|| self.snapshot.missing_root()));
        let root = root.map_err(|error| self.failed(error))?;
        Ok(self.root.get_or_init(|| root))
    }

    /// Readies a walk along `path` from the physical directory `from`.
    pub(super) fn expect_path(&self, from: &[u8], path: &[u8]) -> std::result::Result<(), Stop> {
        if !self.snapshot.is_remote() {
            return Ok(());
        }
        let names = path::components(from).chain(path::components(path));
        self.cache.borrow_mut().expect_path(&self.snapshot, names).map_err(|error| self.failed(error))
    }

    /// The snapshot's entries that a walk would come to after `name` in `dir`, as far as they have been fetched.
    pub(super) fn onward(&self, dir: NodeId, name: &[u8]) -> impl Iterator<Item = Rc<Entry>> {
        let mut onward = Onward::after(&self.cache.borrow(), dir, name);
        std::iter::from_fn(move || onward.next(&self.cache.borrow(), &self.snapshot))
    }

    pub(super) fn stored_child(&self, dir: NodeId, name: &[u8]) -> std::result::Result<Option<Rc<Entry>>, Stop> {
        if let Some(known) = self.pending.borrow().lookup(dir, name) {
            return Ok(known);
        }
        self.reads.borrow_mut().name(dir, name, Reliance::Presence);
        self.cache.borrow_mut().lookup(&self.snapshot, dir, name).map_err(|error| self.failed(error))
    }

    /// A directory's entries. This alone does not count as a read: see [`rely_on_listing`](Self::rely_on_listing).
    pub(super) fn stored_children(&self, dir: NodeId, purpose: Purpose) -> Result<Rc<Names<Rc<Entry>>>> {
        let pending = self.pending.borrow();
        let listing = if pending.is_new(dir) {
            Rc::default()
        } else {
            self.cache.borrow_mut().list(&self.snapshot, dir, purpose).map_err(|error| self.failed(error))?
        };
        Ok(pending.amend(dir, listing))
    }

    /// The directory at a physical path.
    pub(super) fn stored_directory(&self, path: &[u8]) -> Result<Option<Rc<Entry>>> {
        let mut entry = Rc::clone(self.root()?);
        for name in path::components(path) {
            match self.stored_child(entry.id, name)? {
                Some(child) if child.is_dir() => entry = child,
                _ => return Ok(None),
            }
        }
        Ok(Some(entry))
    }

    pub(super) fn stored_metadata(&self, entry: &Entry) -> Metadata {
        if let Some(inode) = self.pending.borrow().get(entry.id) {
            return inode.metadata();
        }
        let metadata = metadata_of(entry);
        // Nothing has changed after now, though it may have by another clock than this call's frozen one.
        if metadata.changed > self.began && metadata.changed > self.now() {
            let now = self.now();
            return Metadata { changed: now, accessed: metadata.accessed.min(now), ..metadata };
        }
        metadata
    }

    /// Notes that the call depends on all of what is at `place`.
    pub(super) fn rely_on(&self, place: &Place) {
        if let (Some(parent), Some(id)) = (place.parent, place.node.id()) {
            let pending = self.pending.borrow();
            if !pending.is_new(id) && !pending.is_new(parent) {
                self.reads.borrow_mut().name(parent, path::file_name(&place.path), Reliance::Whole);
            }
        }
    }

    pub(super) fn rely_on_listing(&self, dir: &Place) {
        if let Some(id) = dir.node.id() {
            self.rely_on_stored_listing(id);
        }
    }

    pub(super) fn rely_on_stored_listing(&self, dir: NodeId) {
        if !self.pending.borrow().is_new(dir) {
            self.reads.borrow_mut().listing(dir);
        }
    }

    /// Makes sure that `place` has a pending inode, so that it can be changed.
    pub(super) fn adopt(&self, place: &Place) -> Result<NodeId> {
        self.adopt_for(place, Need::Content)
    }

    pub(super) fn adopt_for(&self, place: &Place, need: Need) -> Result<NodeId> {
        match &place.node {
            Node::Stored(entry) if self.pending.borrow().get(entry.id).is_some() => Ok(entry.id),
            Node::Stored(_) | Node::Host(_) | Node::Implicit if let Some(site) = self.site(place.standing) => {
                Ok(self.adopt_in_overlay(site, &place.path, need)?.id)
            }
            Node::Stored(entry) if !entry.is_dir() => {
                let parent = match place.parent.filter(|&parent| self.pending.borrow().get(parent).is_some()) {
                    Some(parent) => parent,
                    None => self.adopt_directory(path::parent(&place.path))?,
                };
                let key = Key::new(parent, path::file_name(&place.path));
                self.pending.borrow_mut().adopt(key, entry, place.path.len(), &self.budget)?;
                Ok(entry.id)
            }
            Node::Stored(_) | Node::Implicit => self.adopt_directory(&place.path),
            Node::Gone => Err(Errno::NotFound.into()),
            Node::Host(_) | Node::Custom(_) | Node::System(_) => Err(Errno::ReadOnly.into()),
        }
    }

    /// Adopts each directory down to `path`, and makes those that so far were only implicit.
    fn adopt_directory(&self, path: &[u8]) -> Result<NodeId> {
        let root = self.root()?;
        self.pending.borrow_mut().adopt(Key::root(), root, 1, &self.budget)?;
        let mut dir = root.id;
        for name in path::components(path) {
            dir = match self.stored_child(dir, name)? {
                Some(entry) if !entry.is_dir() => return Err(Errno::NotDirectory.into()),
                Some(entry) => {
                    self.pending.borrow_mut().adopt(Key::new(dir, name), &entry, path.len(), &self.budget)?;
                    entry.id
                }
                None => self.create_implicit(Key::new(dir, name), path.len())?.id,
            };
        }
        Ok(dir)
    }

    /// Makes a directory that the call has seen all along, because a mount is at it or under it.
    pub(super) fn create_implicit(&self, key: Key, path_len: usize) -> Result<Rc<Entry>> {
        let entry = self.create(key, Body::Directory { subdirs: 0 }, 0o755, path_len)?;
        self.pending.borrow_mut().get_mut(entry.id).into_iter().for_each(|inode| inode.was_implicit = true);
        self.forget_directories();
        Ok(entry)
    }

    /// Makes an entry at the free `key`, whose parent is adopted.
    pub(super) fn create(&self, key: Key, body: Body, mode: u32, path_len: usize) -> Result<Rc<Entry>> {
        let entry = Rc::new(Entry::new(self.snapshot.new_id(), body, mode, self.now()));
        self.pending.borrow_mut().create(key, &entry, path_len, &self.budget)?;
        Ok(entry)
    }
}
