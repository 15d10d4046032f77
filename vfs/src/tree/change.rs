//! Pending changes in their two final forms: by path for the host, and by key for the store.

use super::node::kind_of;
use super::pending::{Edit, Inode, Pending};
use crate::Kind;
use crate::content::{Content, ContentBuilder};
use crate::store::{ChangeSet, Entry, StoreError};

/// A path that a call changed.
#[derive(Debug, Clone)]
pub struct Change {
    path: Vec<u8>,
    kind: ChangeKind,
    file_kind: Kind,
    renamed_from: Option<Vec<u8>>,
    before: Option<Entry>,
    after: Option<Entry>,
}

/// What a call did to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// Nothing was there before.
    Created,
    /// Its content, target or attributes changed.
    Modified,
    /// What was there is gone.
    Removed,
    /// It was moved here, with all that is under it, and may have been modified too.
    Renamed,
}

impl ChangeKind {
    /// A lower-case name for logs and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Modified => "modified",
            Self::Removed => "removed",
            Self::Renamed => "renamed",
        }
    }
}

impl Change {
    /// The absolute path: where it is after the call, or where it was before if it is removed.
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// What happened to it.
    pub fn kind(&self) -> ChangeKind {
        self.kind
    }

    /// Whether it is a file, a directory or a link.
    pub fn file_kind(&self) -> Kind {
        self.file_kind
    }

    /// Where it was before a rename.
    pub fn renamed_from(&self) -> Option<&[u8]> {
        self.renamed_from.as_deref()
    }

    /// What it was before the call.
    #[doc(hidden)]
    pub fn before(&self) -> Option<&Entry> {
        self.before.as_ref()
    }

    /// What it is after the call.
    #[doc(hidden)]
    pub fn after(&self) -> Option<&Entry> {
        self.after.as_ref()
    }

    /// The change from `before` to `after` at one path, unless there is neither.
    pub(crate) fn between(path: Vec<u8>, before: Option<Entry>, after: Option<Entry>) -> Option<Self> {
        let (kind, entry) = match (&before, &after) {
            (None, None) => return None,
            (None, Some(entry)) => (ChangeKind::Created, entry),
            (Some(entry), None) => (ChangeKind::Removed, entry),
            (Some(_), Some(entry)) => (ChangeKind::Modified, entry),
        };
        Some(Self { path, kind, file_kind: kind_of(entry), renamed_from: None, before, after })
    }

    /// Turns a creation into the rename of what `removal` removed.
    pub(crate) fn move_from(&mut self, removal: Self) {
        (self.kind, self.renamed_from, self.before) = (ChangeKind::Renamed, Some(removal.path), removal.before);
    }

    fn of(inode: &Inode, pending: &Pending) -> Option<Self> {
        let (kind, path, renamed_from) = match (&inode.origin, &inode.place) {
            (None, None) => return None,
            (None, Some(_)) if inode.was_implicit && inode.edit <= Edit::Touched => return None,
            (None, Some(key)) => (ChangeKind::Created, pending.path_now(key), None),
            (Some((key, _)), None) => (ChangeKind::Removed, pending.path_before(key), None),
            (Some((from, _)), Some(to)) if from != to || pending.is_carried_copy(inode) => {
                (ChangeKind::Renamed, pending.path_now(to), Some(pending.path_before(from)))
            }
            (Some(_), Some(_)) if inode.edit <= Edit::Touched => return None,
            (Some(_), Some(key)) => (ChangeKind::Modified, pending.path_now(key), None),
        };
        let before = inode.origin.as_ref().map(|(_, entry)| Entry::clone(entry));
        let after = inode.place.as_ref().map(|_| inode.to_entry());
        Some(Self { path, kind, file_kind: kind_of(&inode.entry), renamed_from, before, after })
    }
}

/// The changes in byte order of their paths, a removal before what takes its place.
pub(super) fn by_path(pending: &Pending) -> Vec<Change> {
    let mut changes: Vec<Change> = pending.inodes().filter_map(|inode| Change::of(inode, pending)).collect();
    changes.sort_by(|a, b| (&a.path, a.after.is_some()).cmp(&(&b.path, b.after.is_some())));
    // A file replaced by a new one, as `sed -i` does it, is one modification.
    changes.dedup_by(|new, old| {
        let is_replacement = (old.kind, new.kind) == (ChangeKind::Removed, ChangeKind::Created)
            && (&old.path, old.file_kind) == (&new.path, new.file_kind);
        if is_replacement {
            old.kind = ChangeKind::Modified;
            old.after = new.after.take();
        }
        is_replacement
    });
    changes
}

/// Adds the changes to `set`: first the removals, which free names, then the rest with parents before their children.
pub(super) fn by_key(pending: &Pending, set: &mut ChangeSet) -> Result<(), StoreError> {
    let changed =
        || pending.inodes().filter(|inode| inode.is_changed() || inode.is_copy && !pending.is_idle_copy(inode));
    let mut vacated: Vec<_> = changed()
        .filter(|inode| inode.has_moved() && !inode.is_copy)
        .filter_map(|inode| inode.origin.as_ref())
        .collect();
    vacated.sort_by_key(|(key, _)| key);
    vacated.into_iter().for_each(|(key, _)| set.remove(key.clone()));

    let mut placed: Vec<_> = changed().filter_map(|inode| Some((inode, inode.place.as_ref()?))).collect();
    placed.sort_by_cached_key(|(_, key)| pending.path_now(key));
    for (inode, key) in placed {
        match (inode.edit, inode.origin.as_ref().filter(|_| !inode.is_copy)) {
            (Edit::Touched, Some(_)) => set.touch(inode.entry.id, inode.entry.mtime),
            (Edit::Appended, Some((_, original))) => {
                let mut suffix = ContentBuilder::new();
                suffix.append_range(&inode.data.content(), original.content().map_or(0, Content::len)..u64::MAX)?;
                set.append(key.clone(), suffix.finish(), inode.entry.mtime);
            }
            _ => set.put(key.clone(), inode.to_entry()),
        }
    }
    Ok(())
}
