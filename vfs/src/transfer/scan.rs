//! Listing all that is in a folder of the host, before any content is read.

use std::fs::{self, FileType, Metadata};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::{Result, Skipped, Transferred, host_error};
use crate::Time;
use crate::content::Content;
use crate::store::Body;

/// A file, link or directory of the host.
pub(super) struct Item {
    pub path: PathBuf,
    /// The index of its directory's item. The top directory is first, and is its own parent.
    pub parent: usize,
    /// A file's content is still empty.
    pub body: Body,
    pub mode: u32,
    pub mtime: Time,
    pub atime: Time,
}

impl Item {
    fn new(path: PathBuf, parent: usize, body: Body, metadata: &Metadata) -> Item {
        let mtime = Time::new(metadata.mtime(), metadata.mtime_nsec() as u32);
        let atime = Time::new(metadata.atime(), metadata.atime_nsec() as u32);
        Item { path, parent, body, mode: metadata.mode() & 0o7777, mtime, atime }
    }
}

/// The items under `top` in the order of a sorted walk, which is the order in which searches will read their chunks.
pub(super) fn scan(top: &Path, own_files: &[(u64, u64)]) -> Result<(Vec<Item>, Transferred)> {
    let metadata = fs::metadata(top).map_err(host_error(top))?;
    if !metadata.is_dir() {
        return Err(host_error(top)(io::ErrorKind::NotADirectory.into()));
    }
    let (mut items, mut summary) = (Vec::new(), Transferred::default());
    let mut stack = vec![(top.to_owned(), 0, metadata)];
    while let Some((path, parent, metadata)) = stack.pop() {
        let body = if own_files.contains(&(metadata.dev(), metadata.ino())) {
            summary.skipped.push(Skipped { path, what: "the store itself" });
            continue;
        } else if metadata.is_file() {
            summary.files += 1;
            summary.bytes += metadata.len();
            Body::File(Content::default())
        } else if metadata.is_dir() {
            summary.directories += 1;
            stack.extend(children(&path)?.into_iter().rev().map(|(path, metadata)| (path, items.len(), metadata)));
            Body::Directory { subdirs: 0 }
        } else if metadata.is_symlink() {
            summary.links += 1;
            Body::Symlink(fs::read_link(&path).map_err(host_error(&path))?.into_os_string().into_vec().into())
        } else {
            summary.skipped.push(Skipped { path, what: special(metadata.file_type()) });
            continue;
        };
        items.push(Item::new(path, parent, body, &metadata));
    }
    Ok((items, summary))
}

fn children(dir: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
    let mut children = Vec::new();
    for entry in fs::read_dir(dir).map_err(host_error(dir))? {
        let entry = entry.map_err(host_error(dir))?;
        let path = entry.path();
        let metadata = entry.metadata().map_err(host_error(&path))?;
        children.push((path, metadata));
    }
    children.sort_unstable_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
    Ok(children)
}

fn special(kind: FileType) -> &'static str {
    if kind.is_fifo() {
        "a named pipe"
    } else if kind.is_socket() {
        "a socket"
    } else {
        "a device"
    }
}
