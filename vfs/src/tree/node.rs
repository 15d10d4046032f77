//! What a path leads to, and how far it may be used.

use std::rc::Rc;

use super::system::System;
use crate::store::{Body, Entry, NodeId};
use crate::{AccessLevel, Kind, Metadata, Time};

/// The size that ext4 gives a small directory.
pub(super) const DIRECTORY_SIZE: u64 = 4096;

/// A file, directory or link, as its source knows it.
#[derive(Clone)]
pub(super) enum Node {
    /// In the store. If the call has changed it, the pending inode with this id counts instead.
    Stored(Rc<Entry>),
    /// In a host folder.
    Host(Rc<Metadata>),
    /// In a source of the host program.
    Custom(Rc<Metadata>),
    /// A directory that only exists because a mount is at it or under it.
    Implicit,
    /// A working directory that has been removed.
    Gone,
    System(System),
}

/// A directory's entries, in byte order.
pub(super) type Names<T> = Vec<(Vec<u8>, T)>;

/// Finds `name` among sorted names.
pub(super) fn find<'a, T>(names: &'a [(Vec<u8>, T)], name: &[u8]) -> Option<&'a T> {
    names.binary_search_by(|(other, _)| other.as_slice().cmp(name)).ok().map(|index| &names[index].1)
}

impl Node {
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Stored(entry) => kind_of(entry),
            Self::Host(metadata) | Self::Custom(metadata) => metadata.kind,
            Self::Implicit | Self::Gone => Kind::Directory,
            Self::System(system) => system.kind(),
        }
    }

    pub(super) fn is_dir(&self) -> bool {
        self.kind() == Kind::Directory
    }

    pub(super) fn id(&self) -> Option<NodeId> {
        match self {
            Self::Stored(entry) => Some(entry.id),
            _ => None,
        }
    }
}

/// What the mounts say of a path, whether or not anything is there.
#[derive(Debug, Clone, Copy)]
pub(super) struct Standing {
    /// The index of the mount that it lies in.
    pub(super) mount: Option<usize>,
    pub(super) level: AccessLevel,
    /// Whether a mount, visible or not, or a system directory lies under it.
    pub(super) above_mounts: bool,
}

/// A node at its physical path.
pub(super) struct Place {
    pub(super) path: Vec<u8>,
    pub(super) node: Node,
    pub(super) standing: Standing,
    /// The store's directory that it is in.
    pub(super) parent: Option<NodeId>,
}

pub(super) fn kind_of(entry: &Entry) -> Kind {
    match entry.body {
        Body::Directory { .. } => Kind::Directory,
        Body::Symlink(_) => Kind::Link,
        Body::File(_) | Body::Whiteout => Kind::File,
    }
}

pub(super) fn metadata_of(entry: &Entry) -> Metadata {
    let (size, links) = match &entry.body {
        Body::File(content) => (content.len(), 1),
        Body::Directory { subdirs } => (DIRECTORY_SIZE, 2 + u64::from(*subdirs)),
        Body::Symlink(target) => (target.len() as u64, 1),
        Body::Whiteout => (0, 1),
    };
    Metadata {
        kind: kind_of(entry),
        mode: entry.mode,
        size,
        links,
        // The root is 2, as on ext4.
        inode: entry.id.get() + 1,
        modified: entry.mtime,
        accessed: entry.atime,
        changed: entry.ctime,
    }
}

/// The attributes of something that has no inode anywhere, and so is known by its path.
pub(super) fn made_up(path: &[u8], kind: Kind, mode: u32, time: Time) -> Metadata {
    let hash = blake3::hash(path);
    let inode = u64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index])) >> 12 | 1 << 52;
    let (size, links) = if kind == Kind::Directory { (DIRECTORY_SIZE, 2) } else { (0, 1) };
    Metadata { kind, mode, size, links, inode, modified: time, accessed: time, changed: time }
}

/// Takes from a mode what `level` does not allow.
pub(super) fn as_usable(mut metadata: Metadata, level: AccessLevel) -> Metadata {
    if level < AccessLevel::Append && !metadata.is_link() {
        metadata.mode &= !0o222;
    }
    metadata
}
