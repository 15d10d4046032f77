//! The record of what the host had at a path.
//!
//! It is an entry with the host's mode and times. Its stamp adds the inode number and the size, and at the root of a
//! base tree the folder's path.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::Metadata;
use crate::store::{Body, Entry, NodeId};

const FOLDER_OFFSET: usize = 16;

/// An entry with the attributes of the host's file. A `body` of [`Body::Whiteout`] says that it was not read.
pub(crate) fn entry(id: NodeId, body: Body, host: &Metadata) -> Entry {
    Entry { id, body, mode: host.mode, mtime: host.modified, ctime: host.changed, atime: host.accessed, stamp: None }
}

pub(crate) fn of(host: &Metadata, folder: Option<&Path>) -> Box<[u8]> {
    let folder = folder.map_or(&[][..], |folder| folder.as_os_str().as_bytes());
    [&host.inode.to_le_bytes()[..], &host.size.to_le_bytes(), folder].concat().into()
}

pub(crate) fn inode(base: &Entry) -> Option<u64> {
    Some(u64::from_le_bytes(*base.stamp.as_ref()?.first_chunk()?))
}

pub(super) fn folder(root: &Entry) -> Option<PathBuf> {
    Some(OsStr::from_bytes(root.stamp.as_ref()?.get(FOLDER_OFFSET..)?).into())
}

/// Whether the host's file looks as it did. The change time is left out, as removing another hard link moves it.
pub(super) fn fits(base: &Entry, host: &Metadata) -> bool {
    (base.mode, base.mtime) == (host.mode, host.modified) && base.stamp == Some(of(host, None))
}

/// The same between two looks at the host.
pub(crate) fn is_unchanged(one: &Metadata, other: &Metadata) -> bool {
    let key = |it: &Metadata| (it.kind, it.inode, it.size, it.modified);
    key(one) == key(other)
}
