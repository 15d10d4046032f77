//! Taking a host folder's entries over into its [overlay](crate::overlay), where they change like any in the store.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use bstr::ByteSlice;
use foldhash::HashMap;
use wentle_runtime::{Reservation, Stop, StopKind};

use super::cache::{MOST_ENTRIES, Purpose};
use super::fault::{Fault, Result, require, sys};
use super::file::Backing;
use super::host::{HostFile, HostPath};
use super::node::{Node, Place, Standing};
use super::pending::Pending;
use super::reads::Reliance;
use super::{Fs, Tree};
use crate::content::{Content, ContentBuilder, MAX_CHUNK};
use crate::overlay::{base_key, stamp, upper_key};
use crate::store::{Body, ChangeSet, Entry, Key, NodeId};
use crate::{Errno, Kind, Metadata, mount, path};

/// How many bytes a call reads of files that it removes or overwrites, only so that its diff can show them.
const MOST_READ_FOR_DIFF: u64 = 8 << 20;

/// Why a file is taken over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    /// Its content lives on.
    Content,
    Truncation,
    Removal,
}

/// A mount that has an overlay.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    root: HostPath<'a>,
    path: &'a [u8],
    folder: &'a std::path::Path,
}

/// What a call knows of the overlays' base trees, and adds to them.
#[derive(Default)]
pub(super) struct Bases {
    listings: HashMap<NodeId, BTreeMap<Vec<u8>, Rc<Entry>>>,
    /// The new records, each with the id of its copy, and the memory that they take.
    added: Vec<(Key, Rc<Entry>, NodeId, Reservation)>,
    read_for_diff: u64,
    /// The host's files as the call first opened them.
    opened: HashMap<Vec<u8>, Metadata>,
    /// Those that may still be open, which have to follow their file into the overlay.
    readers: Vec<(Vec<u8>, Weak<OnceCell<Backing>>)>,
}

impl Bases {
    pub(super) fn add_to(&self, set: &mut ChangeSet, pending: &Pending) {
        for (key, base, copy, _) in &self.added {
            if !pending.get(*copy).is_some_and(|copy| pending.is_idle_copy(copy)) {
                set.put(key.clone(), Entry::clone(base));
            }
        }
    }
}

impl<'a> Site<'a> {
    fn below(self, path: &'a [u8]) -> HostPath<'a> {
        HostPath { below: path::strip_prefix(path, self.path).unwrap_or_default(), ..self.root }
    }
}

impl Tree {
    pub(super) fn site(&self, standing: Standing) -> Option<Site<'_>> {
        let index = standing.mount?;
        let mounted = &self.mounts.all()[index];
        let mount::Backing::Host(root) = &mounted.backing else { return None };
        let root = HostPath { mount: index, root, below: b"" };
        Some(Site { root, path: mounted.mount.path(), folder: mounted.overlaid.as_deref()? })
    }

    pub(super) fn upper_root(&self, standing: Standing) -> Result<Option<Rc<Entry>>> {
        let Some(key) = self.site(standing).map(|site| upper_key(site.path)) else { return Ok(None) };
        Ok(self.stored_child(key.parent, &key.name)?)
    }

    /// The record of the host's directory whose entries show in the stored directory at `path`, if any do.
    pub(super) fn merged_with(&self, standing: Standing, path: &[u8]) -> Result<Option<Rc<Entry>>> {
        self.site(standing).map_or(Ok(None), |site| self.base_directory(site, path))
    }

    /// Whether the overlay has taken over the host's `name` in the directory that `base` records.
    pub(super) fn is_taken(&self, base: &Entry, name: &[u8]) -> Result<bool> {
        Ok(self.base_child(&Key::new(base.id, name))?.is_some())
    }

    /// Notes that the call has opened the host's file at `place`.
    pub(super) fn watch(&self, place: &Place, file: &HostFile) {
        if self.site(place.standing).is_some() {
            let mut bases = self.bases.borrow_mut();
            bases.readers.retain(|(_, reader)| reader.strong_count() > 0);
            bases.readers.push((place.path.clone(), Rc::downgrade(&file.copy)));
            if bases.opened.len() < MOST_ENTRIES {
                bases.opened.entry(place.path.clone()).or_insert(file.metadata);
            }
        }
    }

    /// Gives `path`, and each directory from the mount down to it, a pending inode.
    pub(super) fn adopt_in_overlay(&self, site: Site<'_>, path: &[u8], need: Need) -> Result<Rc<Entry>> {
        let mut at = site.path.to_vec();
        let mut entry = self.adopt_step(site, upper_key(site.path), &at, need)?;
        for name in path::components(site.below(path).below) {
            require(entry.is_dir(), Errno::NotDirectory)?;
            path::push(&mut at, name);
            entry = self.adopt_step(site, Key::new(entry.id, name), &at, need)?;
        }
        Ok(entry)
    }

    /// The same place in the overlay, if it is still the host's.
    pub(super) fn taken_over(&self, place: Rc<Place>, need: Need) -> Result<Rc<Place>> {
        let (Node::Host(_), Some(site)) = (&place.node, self.site(place.standing)) else { return Ok(place) };
        let node = Node::Stored(self.adopt_in_overlay(site, &place.path, need)?);
        Ok(Rc::new(Place { path: place.path.clone(), node, standing: place.standing, parent: None }))
    }

    fn adopt_step(&self, site: Site<'_>, key: Key, path: &[u8], need: Need) -> Result<Rc<Entry>> {
        if let Some(entry) = self.stored_child(key.parent, &key.name)? {
            self.pending.borrow_mut().adopt(key, &entry, path.len(), &self.budget)?;
            return Ok(entry);
        }
        match self.untaken(site, path)? {
            Some((base_key, host)) => self.copy_up(site, [key, base_key], path, &host, need),
            None if self.leads_on(path) => self.create_implicit(key, path.len()),
            None => Err(Errno::NotFound.into()),
        }
    }

    /// What the host has at `path`, and the place for its record, unless it is taken over already.
    fn untaken(&self, site: Site<'_>, path: &[u8]) -> Result<Option<(Key, Metadata)>> {
        let (key, node) = if path == site.path {
            (base_key(site.path), Some(super::host::root(site.root.root)?))
        } else {
            let (dir, name) = (path::parent(path), path::file_name(path));
            let Some(base) = self.base_directory(site, dir)? else { return Ok(None) };
            (Key::new(base.id, name), self.folders.borrow_mut().child(site.below(dir), name)?)
        };
        Ok(match node {
            Some(Node::Host(host)) if self.base_child(&key)?.is_none() => Some((key, *host)),
            _ => None,
        })
    }

    /// `keys` are the places of the copy and of its record.
    fn copy_up(&self, site: Site<'_>, keys: [Key; 2], path: &[u8], host: &Metadata, need: Need) -> Result<Rc<Entry>> {
        require(!self.is_store_file(host), Errno::Denied)?;
        self.check_unchanged(path, host)?;
        let [key, base_key] = keys;
        let mut held = self.budget.reservation();
        let body = self.host_body(site.below(path), host, need, &mut held)?;
        let original = stamp::entry(self.snapshot.new_id(), body, host);
        let is_read = original.body != Body::Whiteout;
        let body = if is_read { original.body.clone() } else { Body::File(Content::default()) };
        let copy = Rc::new(Entry { body, ..original.clone() });
        let stamp = Some(stamp::of(host, (path == site.path).then_some(site.folder)));
        let base = Rc::new(Entry { id: self.snapshot.new_id(), stamp, ..original.clone() });

        let mut pending = self.pending.borrow_mut();
        pending.copy_up(key, &copy, original, path.len(), &self.budget)?;
        let mut bases = self.bases.borrow_mut();
        for (_, reader) in bases.readers.iter().filter(|(at, _)| at == path && (is_read || need == Need::Truncation)) {
            if reader.upgrade().is_some_and(|reader| reader.set(Backing::Stored(Rc::clone(&copy))).is_ok()) {
                pending.opened(copy.id);
            }
        }
        bases.listings.entry(base_key.parent).or_default().insert(base_key.name.to_vec(), Rc::clone(&base));
        bases.added.push((base_key, base, copy.id, held));
        if host.is_dir() {
            self.forget_directories();
        }
        self.outdate_listings();
        Ok(copy)
    }

    /// A call that has read a file and now replaces it would lose what the host wrote in between.
    fn check_unchanged(&self, path: &[u8], host: &Metadata) -> Result<()> {
        if self.bases.borrow().opened.get(path).is_none_or(|opened| stamp::is_unchanged(opened, host)) {
            return Ok(());
        }
        let message = format!("{} changed on the host during the call; run the call again", path.as_bstr());
        Err(self.budget.stop(Stop::new(StopKind::Conflict, message)).into())
    }

    /// What the host has, or [`Body::Whiteout`] if that is not needed and not cheap to read.
    fn host_body(&self, at: HostPath<'_>, host: &Metadata, need: Need, held: &mut Reservation) -> Result<Body> {
        Ok(match host.kind {
            Kind::Directory => Body::Directory { subdirs: 0 },
            Kind::Link => Body::Symlink(self.folders.borrow_mut().read_link(at)?.into()),
            Kind::File if need == Need::Content => match self.host_content(at, held) {
                Err(Fault::Errno(Errno::Denied)) => return Err(self.cannot_copy()),
                content => Body::File(content?),
            },
            Kind::File => {
                let total = self.bases.borrow().read_for_diff.saturating_add(host.size);
                if total > MOST_READ_FOR_DIFF {
                    return Ok(Body::Whiteout);
                }
                self.bases.borrow_mut().read_for_diff = total;
                sys(|| self.host_content(at, held))?.map_or(Body::Whiteout, Body::File)
            }
            Kind::Device | Kind::Pipe if need == Need::Removal => Body::Whiteout,
            Kind::Device | Kind::Pipe => return Err(self.cannot_copy()),
        })
    }

    /// It names no path, since the file may be a hidden one in a directory that is being moved.
    fn cannot_copy(&self) -> Fault {
        let what = "moving or changing a real file that is unreadable, or is a socket, pipe or device";
        self.budget.stop(Stop::unsupported(what, "leave it where it is, or remove it")).into()
    }

    fn host_content(&self, at: HostPath<'_>, held: &mut Reservation) -> Result<Content> {
        let file = self.folders.borrow_mut().open(at)?;
        self.budget.fits(usize::try_from(file.metadata.size).unwrap_or(usize::MAX))?;
        let (mut builder, mut buffer) = (ContentBuilder::new(), Vec::new());
        while file.read(builder.len(), &mut buffer, MAX_CHUNK)? > 0 {
            self.budget.check()?;
            held.grow(buffer.len())?;
            builder.write(&buffer);
            buffer.clear();
        }
        Ok(builder.finish())
    }

    fn base_directory(&self, site: Site<'_>, path: &[u8]) -> Result<Option<Rc<Entry>>> {
        let mut base = self.base_child(&base_key(site.path))?;
        for name in path::components(site.below(path).below) {
            let Some(dir) = base.filter(|base| base.is_dir()) else { return Ok(None) };
            base = self.base_child(&Key::new(dir.id, name))?;
        }
        Ok(base.filter(|base| base.is_dir()))
    }

    fn base_child(&self, key: &Key) -> Result<Option<Rc<Entry>>> {
        self.reads.borrow_mut().name(key.parent, &key.name, Reliance::Presence);
        let listings = &mut self.bases.borrow_mut().listings;
        if let std::collections::hash_map::Entry::Vacant(slot) = listings.entry(key.parent) {
            let listing = self.snapshot.list(key.parent).map_err(|error| self.failed(error))?;
            slot.insert(listing.into_iter().map(|(name, base)| (name.into(), Rc::new(base))).collect());
        }
        Ok(listings.get(&key.parent).and_then(|listing| listing.get(key.name.as_slice())).cloned())
    }
}

impl Fs<'_> {
    /// Takes over all that the host has under the directory `place`, so that it can move as one.
    pub(super) fn take_over_tree(self, place: Rc<Place>) -> Result<Rc<Place>> {
        let Some(site) = self.tree.site(place.standing) else { return Ok(place) };
        let mut queue = vec![place.path.clone()];
        while let Some(path) = queue.pop() {
            let node = Node::Stored(self.tree.adopt_in_overlay(site, &path, Need::Content)?);
            if self.tree.base_directory(site, &path)?.is_none() {
                continue;
            }
            let dir = Place { path, node, standing: place.standing, parent: None };
            for child in self.all_children(&dir, Purpose::Descent)? {
                self.tree.budget.check()?;
                let path = path::join(&dir.path, &child.name);
                if child.node.is_dir() {
                    queue.push(path);
                } else if matches!(child.node, Node::Host(_)) {
                    self.tree.adopt_in_overlay(site, &path, Need::Content)?;
                }
            }
        }
        self.tree.taken_over(place, Need::Content)
    }
}
