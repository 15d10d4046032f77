//! The changes that a call has made to the store's tree and not yet committed.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;
use wentle_runtime::{Budget, Reservation, Stop};

use super::data::Data;
use super::node::{Names, metadata_of};
use crate::store::{Body, Entry, Key, NodeId};
use crate::{Metadata, Time};

/// What an inode, its names and its line in the list of changes take, roughly.
const INODE_COST: usize = 1024;

/// How an inode differs from the snapshot, its place aside.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Edit {
    None,
    /// Names came or went in this directory. That commutes with the same by other calls.
    Touched,
    /// The file only grew at its end, wherever that was. That commutes too.
    Appended,
    Replaced,
}

/// A file, link or directory that the call has changed, or a directory above one.
pub(super) struct Inode {
    /// The attributes. A file's content is in `data`.
    pub(super) entry: Rc<Entry>,
    pub(super) data: Data,
    /// Where and what it is in the snapshot.
    pub(super) origin: Option<(Key, Rc<Entry>)>,
    /// Where it is now.
    pub(super) place: Option<Key>,
    pub(super) edit: Edit,
    /// Whether it is a mount's directory that the call saw before the store had it.
    pub(super) was_implicit: bool,
    /// Whether it was copied from a host folder. Its origin is then the host's entry, and not in the snapshot.
    pub(super) is_copy: bool,
    /// How many inodes are under it.
    below: usize,
    held: Reservation,
}

impl Inode {
    pub(super) fn metadata(&self) -> Metadata {
        let mut metadata = metadata_of(&self.entry);
        if metadata.is_file() {
            metadata.size = self.data.len();
        }
        if self.place.is_none() {
            metadata.links = 0;
        }
        metadata
    }

    /// The attributes, to change them.
    pub(super) fn change(&mut self, edit: Edit, now: Time) -> &mut Entry {
        self.edit = self.edit.max(edit);
        let entry = Rc::make_mut(&mut self.entry);
        entry.ctime = now;
        entry
    }

    /// The entry as it would be stored.
    pub(super) fn to_entry(&self) -> Entry {
        let mut entry = Entry::clone(&self.entry);
        if let Body::File(content) = &mut entry.body {
            *content = self.data.content();
        }
        entry
    }

    pub(super) fn is_changed(&self) -> bool {
        self.has_moved() || self.edit != Edit::None
    }

    pub(super) fn has_moved(&self) -> bool {
        self.origin.as_ref().map(|(key, _)| key) != self.place.as_ref()
    }
}

/// A name whose entry is not the snapshot's.
struct Slot {
    holds: Option<NodeId>,
    in_snapshot: bool,
}

/// Every directory above an inode is an inode too, so that paths need no bookkeeping when a directory moves.
#[derive(Default)]
pub(super) struct Pending {
    inodes: HashMap<NodeId, Inode>,
    slots: HashMap<NodeId, BTreeMap<Vec<u8>, Slot>>,
    /// How many times each file is open: its content outlives its name until then.
    open: HashMap<NodeId, usize>,
}

impl Pending {
    pub(super) fn get(&self, id: NodeId) -> Option<&Inode> {
        self.inodes.get(&id)
    }

    pub(super) fn get_mut(&mut self, id: NodeId) -> Option<&mut Inode> {
        self.inodes.get_mut(&id)
    }

    pub(super) fn inodes(&self) -> impl Iterator<Item = &Inode> {
        self.inodes.values()
    }

    /// Whether the snapshot knows nothing of `id`.
    pub(super) fn is_new(&self, id: NodeId) -> bool {
        self.get(id).is_some_and(|inode| inode.origin.is_none() || inode.is_copy)
    }

    /// Whether a directory above a copy has moved. The snapshot cannot tell what went along.
    pub(super) fn is_carried_copy(&self, inode: &Inode) -> bool {
        let mut ends = inode.origin.iter().zip(&inode.place);
        inode.is_copy && ends.any(|((from, _), to)| self.path_before(from) != self.path_now(to))
    }

    /// Whether a file was copied from the host for a change that never came, so that it can stay the host's.
    pub(super) fn is_idle_copy(&self, inode: &Inode) -> bool {
        inode.is_copy && !inode.entry.is_dir() && !inode.is_changed() && !self.is_carried_copy(inode)
    }

    /// What is called `name` in `dir`, or `None` if that is for the snapshot to say.
    pub(super) fn lookup(&self, dir: NodeId, name: &[u8]) -> Option<Option<Rc<Entry>>> {
        match self.slots.get(&dir).and_then(|slots| slots.get(name)) {
            Some(slot) => Some(self.held_by(slot)),
            None => self.is_new(dir).then_some(None),
        }
    }

    /// The snapshot's listing of `dir` with the call's changes.
    pub(super) fn amend(&self, dir: NodeId, listing: Rc<Names<Rc<Entry>>>) -> Rc<Names<Rc<Entry>>> {
        let Some(slots) = self.slots.get(&dir) else { return listing };
        let mut names: Names<_> = listing.iter().filter(|(name, _)| !slots.contains_key(name)).cloned().collect();
        names.extend(slots.iter().filter_map(|(name, slot)| Some((name.clone(), self.held_by(slot)?))));
        names.sort_by(|a, b| a.0.cmp(&b.0));
        Rc::new(names)
    }

    fn held_by(&self, slot: &Slot) -> Option<Rc<Entry>> {
        self.get(slot.holds?).map(|inode| Rc::clone(&inode.entry))
    }

    /// Makes an inode for the snapshot's `entry` at `key`, whose parent has one.
    pub(super) fn adopt(
        &mut self,
        key: Key,
        entry: &Rc<Entry>,
        path_len: usize,
        budget: &Rc<Budget>,
    ) -> Result<(), Stop> {
        if !self.inodes.contains_key(&entry.id) {
            let mut inode = new_inode(Rc::clone(entry), path_len, budget)?;
            self.count_below(key.parent, 1);
            inode.origin = Some((key.clone(), Rc::clone(entry)));
            inode.place = Some(key);
            self.inodes.insert(entry.id, inode);
        }
        Ok(())
    }

    /// Makes an inode for `copy`, which stands for the host's `original` at `key`. That alone changes nothing.
    pub(super) fn copy_up(
        &mut self,
        key: Key,
        copy: &Rc<Entry>,
        original: Entry,
        path_len: usize,
        budget: &Rc<Budget>,
    ) -> Result<(), Stop> {
        self.adopt(key.clone(), copy, path_len, budget)?;
        if let Some(parent) = self.get_mut(key.parent)
            && let Body::Directory { subdirs } = &mut Rc::make_mut(&mut parent.entry).body
        {
            *subdirs = subdirs.saturating_add(copy.is_dir().into());
        }
        let slot = self.slots.entry(key.parent).or_default().entry(key.name.to_vec());
        slot.or_insert(Slot { holds: None, in_snapshot: false }).holds = Some(copy.id);
        if let Some(inode) = self.get_mut(copy.id) {
            (inode.is_copy, inode.origin) = (true, Some((key, Rc::new(original))));
        }
        Ok(())
    }

    /// Puts a new `entry` at the free `key`, whose parent has an inode.
    pub(super) fn create(
        &mut self,
        key: Key,
        entry: &Rc<Entry>,
        path_len: usize,
        budget: &Rc<Budget>,
    ) -> Result<(), Stop> {
        self.inodes.insert(entry.id, new_inode(Rc::clone(entry), path_len, budget)?);
        self.link(entry.id, key, entry.ctime);
        Ok(())
    }

    pub(super) fn remove(&mut self, id: NodeId, now: Time) {
        self.unlink(id, now);
        self.release_if_unused(id);
    }

    /// Moves an inode to the free `key`, where its path is `growth` bytes longer.
    pub(super) fn rename(&mut self, id: NodeId, key: Key, growth: usize, now: Time) -> Result<(), Stop> {
        if let Some(inode) = self.get_mut(id) {
            // The list of changes spells out the path of each inode under it.
            inode.held.grow(growth.saturating_mul(inode.below + 1))?;
            inode.change(Edit::Replaced, now);
        }
        self.unlink(id, now);
        self.link(id, key, now);
        Ok(())
    }

    pub(super) fn opened(&mut self, id: NodeId) {
        *self.open.entry(id).or_default() += 1;
    }

    pub(super) fn closed(&mut self, id: NodeId) {
        match self.open.get_mut(&id) {
            Some(count) if *count > 1 => *count -= 1,
            _ => {
                self.open.remove(&id);
                self.release_if_unused(id);
            }
        }
    }

    /// The path of what is at `key` now.
    pub(super) fn path_now(&self, key: &Key) -> Vec<u8> {
        self.path(key, |inode| inode.place.as_ref())
    }

    /// The path of what is at `key` in the snapshot.
    pub(super) fn path_before(&self, key: &Key) -> Vec<u8> {
        self.path(key, |inode| inode.origin.as_ref().map(|(key, _)| key))
    }

    fn path<'a>(&'a self, key: &'a Key, key_of: fn(&Inode) -> Option<&Key>) -> Vec<u8> {
        let keys: Vec<&Key> = std::iter::successors(Some(key), |key| key_of(self.get(key.parent)?)).collect();
        // The root of an overlay is named by its whole path.
        let is_named = keys.last().is_some_and(|root| crate::path::is_absolute(&root.name));
        let mut path = if is_named { Vec::new() } else { b"/".to_vec() };
        keys.iter().rev().for_each(|key| crate::path::push(&mut path, &key.name));
        path
    }

    fn link(&mut self, id: NodeId, key: Key, now: Time) {
        let Some(inode) = self.get_mut(id) else { return };
        let (is_dir, count) = (inode.entry.is_dir(), inode.below + 1);
        inode.place = Some(key.clone());
        let slot = self.slots.entry(key.parent).or_default().entry(key.name.into());
        slot.or_insert(Slot { holds: None, in_snapshot: false }).holds = Some(id);
        self.touch(key.parent, i32::from(is_dir), now);
        self.count_below(key.parent, count as isize);
    }

    fn unlink(&mut self, id: NodeId, now: Time) {
        let Some(inode) = self.get_mut(id) else { return };
        let Some(key) = inode.place.take() else { return };
        let (is_dir, count) = (inode.entry.is_dir(), inode.below + 1);
        let slots = self.slots.entry(key.parent).or_default();
        if slots.remove(key.name.as_slice()).is_none_or(|slot| slot.in_snapshot) {
            slots.insert(key.name.into(), Slot { holds: None, in_snapshot: true });
        }
        self.touch(key.parent, -i32::from(is_dir), now);
        self.count_below(key.parent, -(count as isize));
    }

    fn touch(&mut self, dir: NodeId, more_subdirs: i32, now: Time) {
        let Some(inode) = self.get_mut(dir) else { return };
        let entry = inode.change(Edit::Touched, now);
        entry.mtime = now;
        if let Body::Directory { subdirs } = &mut entry.body {
            *subdirs = subdirs.saturating_add_signed(more_subdirs);
        }
    }

    fn count_below(&mut self, dir: NodeId, more: isize) {
        let mut next = Some(dir);
        while let Some(inode) = next.and_then(|id| self.inodes.get_mut(&id)) {
            inode.below = inode.below.saturating_add_signed(more);
            next = inode.place.as_ref().map(|key| key.parent);
        }
    }

    /// Gives back the memory of an inode that has no name and is not open.
    fn release_if_unused(&mut self, id: NodeId) {
        let Some(inode) = self.inodes.get_mut(&id) else { return };
        if inode.place.is_some() || self.open.contains_key(&id) {
            return;
        }
        if inode.origin.is_some() {
            inode.data.clear();
        } else {
            self.inodes.remove(&id);
            self.slots.remove(&id);
        }
    }
}

fn new_inode(entry: Rc<Entry>, path_len: usize, budget: &Rc<Budget>) -> Result<Inode, Stop> {
    let mut held = budget.reservation();
    let target_len = if let Body::Symlink(target) = &entry.body { target.len() } else { 0 };
    held.grow(INODE_COST + path_len + target_len)?;
    let data = Data::new(entry.content().cloned().unwrap_or_default(), budget);
    Ok(Inode {
        entry,
        data,
        origin: None,
        place: None,
        edit: Edit::None,
        was_implicit: false,
        is_copy: false,
        below: 0,
        held,
    })
}
