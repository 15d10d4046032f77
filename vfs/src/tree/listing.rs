//! Listing directories, and going on from an entry without walking its path again.

use std::rc::Rc;

use super::cache::Purpose;
use super::fault::{Result, require, sys};
use super::node::{Node, Place, Standing};
use super::view::Child;
use super::walk::Intent;
use super::{Access, Exposure, Fs, OpenMode, Opened, Permission, Sys};
use crate::{Errno, Kind, Metadata, path};

/// A name in a directory.
#[derive(Clone)]
pub struct DirEntry {
    /// The name.
    pub name: Vec<u8>,
    /// What `lstat` said when the directory was read.
    pub metadata: Metadata,
    node: Node,
    standing: Standing,
    listing: Rc<Listed>,
}

/// What the entries of one listing share.
struct Listed {
    dir: Rc<Place>,
    is_searchable: bool,
    /// The tree's epoch when it was read.
    epoch: u64,
}

impl DirEntry {
    /// The absolute path, with no link on the way to it.
    pub fn path(&self) -> Vec<u8> {
        path::join(&self.listing.dir.path, &self.name)
    }

    /// Whether its directory may be searched. If not, a real `lstat` of it would fail with `EACCES`.
    pub fn is_reachable(&self) -> bool {
        self.listing.is_searchable
    }
}

impl std::fmt::Debug for DirEntry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("DirEntry").field(&bstr::BString::from(self.path())).finish()
    }
}

impl Fs<'_> {
    /// A directory's entries in byte order, without `.` and `..`.
    pub fn read_dir(self, path: &[u8]) -> Sys<Vec<DirEntry>> {
        sys(|| self.list(self.find(path, Intent::Follow)?, Purpose::Alone))
    }

    /// [`read_dir`](Self::read_dir) of an entry, with no second walk. It follows a link.
    pub fn read_dir_entry(self, entry: &DirEntry) -> Sys<Vec<DirEntry>> {
        sys(|| self.list(self.place_of(entry)?, Purpose::Descent))
    }

    /// Opens an entry for reading, with no second walk. It follows a link.
    pub fn open_entry(self, entry: &DirEntry) -> Sys<Opened> {
        sys(|| self.open_existing(self.place_of(entry)?, OpenMode::READ))
    }

    fn place_of(self, entry: &DirEntry) -> Result<Rc<Place>> {
        let Listed { dir, is_searchable, epoch } = &*entry.listing;
        if *epoch != self.tree.epoch.get() {
            return self.find_in(self.held_directory(&dir.path)?, &entry.name, Intent::Follow);
        }
        if entry.node.kind() == Kind::Link {
            return self.find_in(Rc::clone(dir), &entry.name, Intent::Follow);
        }
        require(*is_searchable, Errno::Denied)?;
        let (node, standing) = (entry.node.clone(), entry.standing);
        Ok(Rc::new(Place { path: entry.path(), node, standing, parent: dir.node.id() }))
    }

    fn list(self, dir: Rc<Place>, purpose: Purpose) -> Result<Vec<DirEntry>> {
        require(dir.node.is_dir(), Errno::NotDirectory)?;
        self.tree.check_mode(&dir.node, Permission::Read)?;
        self.permit(Access::List, &dir)?;
        let children = self.children(&dir, purpose)?;
        self.tree.budget.fits(children.len().saturating_mul(size_of::<DirEntry>()))?;
        self.tree.rely_on_listing(&dir);
        self.gate.witness(&dir.path, None, Exposure::Listed);
        let is_searchable = self.tree.check_mode(&dir.node, Permission::Execute).is_ok();
        let listing = Rc::new(Listed { dir, is_searchable, epoch: self.tree.epoch.get() });
        let mut entries = Vec::with_capacity(children.len());
        for Child { name, node, standing } in children {
            let metadata = self.metadata(&node, standing, || path::join(&listing.dir.path, &name))?;
            entries.push(DirEntry { name, metadata, node, standing, listing: Rc::clone(&listing) });
        }
        Ok(entries)
    }
}
