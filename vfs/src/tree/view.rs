//! The tree with its mounts in place and what is hidden left out: one step down, one listing, one node's attributes.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::cache::{MOST_ENTRIES, Purpose};
use super::custom::{self, CustomPath};
use super::fault::{Fault, Result, sys};
use super::host::{self, HostPath};
use super::node::{Names, Node, Place, Standing, as_usable, find, made_up};
use super::system::System;
use super::{Fs, Tree};
use crate::mount::Backing;
use crate::overlay::stamp;
use crate::store::Body;
use crate::{AccessLevel, Errno, Kind, Metadata, path};

const SYSTEM: Standing = Standing { mount: None, level: AccessLevel::Read, above_mounts: false };

/// A visible entry of a directory.
pub(super) struct Child {
    pub(super) name: Vec<u8>,
    pub(super) node: Node,
    pub(super) standing: Standing,
}

/// The listings that a call has had from sources other than the store, by path.
#[derive(Default)]
pub(super) struct ForeignListings {
    listings: foldhash::HashMap<Vec<u8>, Rc<Names<Node>>>,
    entries: usize,
}

/// Where a place is, in a source other than the store.
pub(super) enum Foreign<'a> {
    Host(HostPath<'a>),
    Custom(CustomPath<'a>),
}

impl Tree {
    pub(super) fn foreign<'a>(&'a self, place: &'a Place) -> Option<Foreign<'a>> {
        let mount = place.standing.mount?;
        let mounted = &self.mounts.all()[mount];
        let below = path::strip_prefix(&place.path, mounted.mount.path())?;
        match &mounted.backing {
            Backing::Store => None,
            Backing::Host(root) => Some(Foreign::Host(HostPath { mount, root, below })),
            Backing::Custom(source) => {
                Some(Foreign::Custom(CustomPath { source: &**source, whole: &place.path, below }))
            }
        }
    }

    /// The permission bits that the node itself has, whatever the rules allow.
    pub(super) fn own_mode(&self, node: &Node) -> u32 {
        match node {
            Node::Stored(entry) => self.pending.borrow().get(entry.id).map_or(entry.mode, |inode| inode.entry.mode),
            Node::Host(metadata) | Node::Custom(metadata) => metadata.mode,
            Node::Implicit | Node::Gone => 0o755,
            Node::System(system) => system.mode(),
        }
    }

    pub(super) fn link_target(&self, link: &Place) -> Result<Vec<u8>> {
        match (&link.node, self.foreign(link)) {
            (Node::Stored(entry), _) if let Body::Symlink(target) = &entry.body => Ok(target.to_vec()),
            (Node::System(System::Link(target)), _) => Ok(target.to_vec()),
            (Node::Host(metadata), Some(Foreign::Host(at))) if metadata.is_link() => {
                Ok(self.folders.borrow_mut().read_link(at)?)
            }
            _ => Err(Errno::Invalid.into()),
        }
    }

    /// Whether a host's file is one of the store's own, which no mount shows.
    pub(super) fn is_store_file(&self, host: &Metadata) -> bool {
        self.store_inodes.get_or_init(|| host::store_inodes(self.snapshot.store())).contains(&host.inode)
    }

    fn shows(&self, node: &Node) -> bool {
        !matches!(node, Node::Host(host) if self.is_store_file(host))
    }

    pub(super) fn root_place(&self) -> Result<Place> {
        let standing = self.root_standing();
        Ok(Place { path: b"/".to_vec(), node: self.mount_root(standing, b"/")?, standing, parent: None })
    }

    fn mount_root(&self, standing: Standing, path: &[u8]) -> Result<Node> {
        Ok(match standing.mount.map(|mount| &self.mounts.all()[mount].backing) {
            None | Some(Backing::Store) => self.stored_directory(path)?.map_or(Node::Implicit, Node::Stored),
            Some(Backing::Host(folder)) => match self.upper_root(standing)? {
                Some(upper) => Node::Stored(upper),
                None => host::root(folder)?,
            },
            Some(Backing::Custom(_)) => custom::root(path, self.root()?.mtime),
        })
    }

    /// What is seen at `path` in `dir`, where `own` says what the directory's own source has there.
    fn visible(
        &self,
        dir: &Place,
        path: &[u8],
        own: impl FnOnce() -> Result<Option<Node>>,
    ) -> Result<Option<(Node, Standing)>> {
        if let Some(system) = System::at(path) {
            return Ok(Some((Node::System(system), SYSTEM)));
        }
        let standing = self.standing(dir.standing, path);
        let node = if standing.level == AccessLevel::Hidden {
            None
        } else if standing.mount != dir.standing.mount {
            Some(self.mount_root(standing, path)?)
        } else if standing.above_mounts && self.leads_on(path) {
            Some(own()?.filter(Node::is_dir).unwrap_or(Node::Implicit))
        } else {
            own()?
        };
        Ok(node.map(|node| (node, standing)))
    }
}

impl Fs<'_> {
    /// What is at `path`, which names an entry of `dir`.
    pub(super) fn child(self, dir: &Place, path: Vec<u8>) -> Result<Option<Place>> {
        let found = self.tree.visible(dir, &path, || {
            Ok(self.own_child(dir, path::file_name(&path))?.filter(|node| self.tree.shows(node)))
        })?;
        Ok(found.map(|(node, standing)| Place { path, node, standing, parent: dir.node.id() }))
    }

    /// The visible entries of `dir`, in byte order.
    pub(super) fn children(self, dir: &Place, purpose: Purpose) -> Result<Vec<Child>> {
        let mut own = self.all_children(dir, purpose)?;
        own.retain(|child| self.tree.shows(&child.node));
        if self.tree.is_uniform(dir.standing) {
            return Ok(own);
        }
        let mut names: BTreeMap<_, _> = own.into_iter().map(|child| (child.name, Some(child.node))).collect();
        for name in self.tree.fixed_names(&dir.path) {
            names.entry(name.to_vec()).or_default();
        }
        let mut visible = Vec::with_capacity(names.len());
        for (name, node) in names {
            let found = self.tree.visible(dir, &path::join(&dir.path, &name), || Ok(node))?;
            visible.extend(found.map(|(node, standing)| Child { name, node, standing }));
        }
        // These work by name. Left out, they stay out of the way of a search that starts at the root.
        visible.retain(|child| dir.path != b"/" || !matches!(child.node, Node::System(_)));
        Ok(visible)
    }

    /// The attributes as this call may use them. `path` is only asked for when they depend on it.
    pub(super) fn metadata(self, node: &Node, standing: Standing, path: impl Fn() -> Vec<u8>) -> Result<Metadata> {
        let time = self.tree.root()?.mtime;
        let mut metadata = match node {
            Node::Stored(entry) => self.tree.stored_metadata(entry),
            Node::Host(metadata) | Node::Custom(metadata) => **metadata,
            Node::Implicit => made_up(&path(), Kind::Directory, 0o755, time),
            Node::Gone => return Ok(Metadata { links: 0, ..made_up(&path(), Kind::Directory, 0o755, time) }),
            Node::System(system) => return Ok(system.metadata(&path(), self.tree.now(), self.open_files)),
        };
        let is_upper = metadata.is_dir() && node.id().is_some() && self.tree.site(standing).is_some();
        let base = if is_upper { self.tree.merged_with(standing, &path())? } else { None };
        metadata.inode = base.as_deref().and_then(stamp::inode).unwrap_or(metadata.inode);
        if base.is_some() || metadata.is_dir() && !matches!(node, Node::Custom(_)) && !self.tree.is_uniform(standing) {
            // The source's own count would give away a hidden subdirectory, and miss a mount or the host's.
            let place = Place { path: path(), node: node.clone(), standing, parent: None };
            let children = sys(|| self.children(&place, Purpose::Alone))?.unwrap_or_default();
            metadata.links = 2 + children.iter().filter(|child| child.node.is_dir()).count() as u64;
        }
        Ok(as_usable(metadata, standing.level))
    }

    pub(super) fn metadata_at(self, place: &Place) -> Result<Metadata> {
        self.metadata(&place.node, place.standing, || place.path.clone())
    }

    fn own_child(self, dir: &Place, name: &[u8]) -> Result<Option<Node>> {
        Ok(match &dir.node {
            Node::Stored(entry) => match self.tree.stored_child(entry.id, name)? {
                Some(child) => Some(Node::Stored(child)),
                None => match self.tree.merged_with(dir.standing, &dir.path)? {
                    Some(base) if !self.tree.is_taken(&base, name)? => unless_gone(self.foreign_child(dir, name))?,
                    _ => None,
                },
            },
            Node::System(system) => system.child(name, &self.tree.settings.programs, self.open_files).map(Node::System),
            Node::Implicit | Node::Gone => None,
            Node::Host(_) | Node::Custom(_) => self.foreign_child(dir, name)?,
        })
    }

    fn foreign_child(self, dir: &Place, name: &[u8]) -> Result<Option<Node>> {
        Ok(match self.tree.foreign(dir) {
            // Under patterns the listing decides: a host that ignores case would find a hidden file by another spelling.
            Some(Foreign::Host(at)) if !self.tree.has_patterns(dir.standing) => {
                self.tree.folders.borrow_mut().child(at, name)?
            }
            _ => find(&self.foreign_children(dir)?, name).cloned(),
        })
    }

    /// What the source of `dir` has in it, visible or not, in byte order.
    pub(super) fn all_children(self, dir: &Place, purpose: Purpose) -> Result<Vec<Child>> {
        let child = |name: &[u8], node| Child { name: name.to_vec(), node, standing: dir.standing };
        Ok(match &dir.node {
            Node::Stored(entry) => {
                let entries = self.tree.stored_children(entry.id, purpose)?;
                let mut children: Vec<Child> =
                    entries.iter().map(|(name, entry)| child(name, Node::Stored(Rc::clone(entry)))).collect();
                if let Some(base) = self.tree.merged_with(dir.standing, &dir.path)? {
                    for (name, node) in unless_gone(self.foreign_children(dir))?.iter() {
                        if find(&entries, name).is_none() && !self.tree.is_taken(&base, name)? {
                            children.push(child(name, node.clone()));
                        }
                    }
                    children.sort_by(|a, b| a.name.cmp(&b.name));
                }
                children
            }
            Node::Host(_) | Node::Custom(_) => {
                self.foreign_children(dir)?.iter().map(|(name, node)| child(name, node.clone())).collect()
            }
            Node::System(System::Programs) => {
                let programs = self.tree.settings.programs.iter();
                programs.map(|name| child(name.as_bytes(), Node::System(System::Program))).collect()
            }
            Node::System(_) | Node::Implicit | Node::Gone => Vec::new(),
        })
    }

    fn foreign_children(self, dir: &Place) -> Result<Rc<Names<Node>>> {
        if let Some(known) = self.tree.foreign_listings.borrow().listings.get(&dir.path) {
            return Ok(Rc::clone(known));
        }
        let names = Rc::new(match self.tree.foreign(dir) {
            Some(Foreign::Host(at)) => self.tree.folders.borrow_mut().children(at)?,
            Some(Foreign::Custom(at)) => at.children(self.task)?,
            None => Vec::new(),
        });
        self.tree.budget.check()?;
        let mut known = self.tree.foreign_listings.borrow_mut();
        if known.entries > MOST_ENTRIES {
            *known = ForeignListings::default();
        }
        known.entries += names.len() + 1;
        known.listings.insert(dir.path.clone(), Rc::clone(&names));
        Ok(names)
    }
}

/// An overlay's directory stays when the host's is removed, and then holds only its own entries.
fn unless_gone<T: Default>(from_host: Result<T>) -> Result<T> {
    match from_host {
        Err(Fault::Errno(Errno::NotFound | Errno::NotDirectory)) => Ok(T::default()),
        result => result,
    }
}
