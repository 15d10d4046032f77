//! What a store holds: entries, each under a name in a directory.

use bstr::{BStr, BString};

use crate::Time;
use crate::content::Content;

/// The identity of a file, link or directory, like an inode number. It survives renames and edits.
///
/// New ones come from [`Snapshot::new_id`](super::Snapshot::new_id).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(super) u64);

impl NodeId {
    /// The holder of roots, itself outside every tree. The tree's root is its entry with the empty name. An overlay
    /// keeps two roots here, whose names start their paths in the log.
    pub const TOP: NodeId = NodeId(0);
    /// The directory `/`.
    pub const ROOT: NodeId = NodeId(1);

    /// The number itself.
    pub fn get(self) -> u64 {
        self.0
    }
}

/// The place of an entry: a name in a directory.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    /// The directory.
    pub parent: NodeId,
    /// The name in it.
    pub name: BString,
}

impl Key {
    /// The place of `name` in `parent`.
    pub fn new(parent: NodeId, name: impl AsRef<[u8]>) -> Key {
        Key { parent, name: BStr::new(name.as_ref()).to_owned() }
    }

    pub(crate) fn is_valid(&self) -> bool {
        super::plan::is_valid_name(self)
    }

    /// The place of the directory `/`.
    pub fn root() -> Key {
        Key::new(NodeId::TOP, "")
    }
}

/// A file, link, directory or whiteout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Its identity. A directory's children are found under it.
    pub id: NodeId,
    /// What it is.
    pub body: Body,
    /// The permission bits, `0o7777` at most.
    pub mode: u32,
    /// When its content last changed.
    pub mtime: Time,
    /// When it last changed in any way.
    pub ctime: Time,
    /// The access time, as last set on purpose: reading does not move it.
    pub atime: Time,
    /// In an overlay's base tree, more of what the host had here. The store keeps the bytes unread.
    pub stamp: Option<Box<[u8]>>,
}

/// The part of an entry that depends on its kind.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Body {
    /// A regular file.
    File(Content),
    /// A directory.
    Directory {
        /// How many directories it holds. The store keeps count, and ignores the value in a change.
        subdirs: u32,
    },
    /// A symbolic link and its target.
    Symlink(BString),
    /// A host's file whose content was not read: in an overlay's base tree, or as the old side of a change.
    Whiteout,
}

impl Entry {
    /// An entry whose three times are `time`.
    pub fn new(id: NodeId, body: Body, mode: u32, time: Time) -> Entry {
        Entry { id, body, mode, mtime: time, ctime: time, atime: time, stamp: None }
    }

    /// Whether this is a directory.
    pub fn is_dir(&self) -> bool {
        matches!(self.body, Body::Directory { .. })
    }

    /// The content, if this is a regular file.
    pub fn content(&self) -> Option<&Content> {
        match &self.body {
            Body::File(content) => Some(content),
            _ => None,
        }
    }
}

/// A directory's entries, in byte order of their names.
pub type Listing = Vec<(BString, Entry)>;
