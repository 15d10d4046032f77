//! Reading a folder of the host.
//!
//! The host's kernel is only ever given one name in a directory that is already open, and is told not to follow it.
//! So no link is resolved on the host, not even one that takes a directory's place while the call runs.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::rc::Rc;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, FileExt, FileTypeExt, MetadataExt, OpenOptions};

use super::file::Backing;
use super::node::{DIRECTORY_SIZE, Names, Node};
use crate::{Errno, Kind, Metadata, Store, Time, path};

/// How many directories a call keeps open.
const MOST_OPEN: usize = 16;

/// A path in a host folder.
#[derive(Clone, Copy)]
pub(crate) struct HostPath<'a> {
    pub(crate) mount: usize,
    pub(crate) root: &'a Dir,
    /// Relative to `root`, with no `.`, `..` or link on the way.
    pub(crate) below: &'a [u8],
}

/// The host directories that a call has used last.
#[derive(Default)]
pub(crate) struct Folders {
    open: Vec<(usize, Vec<u8>, Rc<Dir>)>,
}

/// A regular file of the host, open for reading.
pub(super) struct HostFile {
    file: cap_std::fs::File,
    pub(super) metadata: Metadata,
    /// What is read instead, once the call has taken the file over into an overlay.
    pub(super) copy: Rc<OnceCell<Backing>>,
}

impl HostFile {
    /// Appends up to `most` bytes from `offset` to `into`.
    pub(super) fn read(&self, offset: u64, into: &mut Vec<u8>, most: usize) -> Result<usize, Errno> {
        // The size is only a guess: the file may have grown, and one in /proc claims to be empty.
        let expected = self.metadata.size.saturating_sub(offset).max(4096);
        let start = into.len();
        into.resize(start + expected.min(most as u64) as usize, 0);
        let result = loop {
            match self.file.read_at(&mut into[start..], offset.min(i64::MAX as u64 / 2)) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => break result.map_err(errno),
            }
        };
        into.truncate(start + result.unwrap_or(0));
        result
    }
}

pub(super) fn root(folder: &Dir) -> Result<Node, Errno> {
    folder.dir_metadata().map(|metadata| node(&metadata)).map_err(errno)
}

impl Folders {
    pub(super) fn child(&mut self, dir: HostPath<'_>, name: &[u8]) -> Result<Option<Node>, Errno> {
        match self.within(dir, |dir| dir.symlink_metadata(OsStr::from_bytes(name))) {
            Ok(metadata) => Ok(Some(node(&metadata))),
            Err(Errno::NotFound) => Ok(None),
            Err(errno) => Err(errno),
        }
    }

    pub(super) fn children(&mut self, dir: HostPath<'_>) -> Result<Names<Node>, Errno> {
        let mut names = Vec::new();
        for entry in self.within(dir, Dir::entries)? {
            let entry = entry.map_err(errno)?;
            match entry.metadata().map_err(errno) {
                Ok(metadata) => names.push((entry.file_name().into_vec(), node(&metadata))),
                Err(Errno::NotFound) => {}
                Err(errno) => return Err(errno),
            }
        }
        names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(names)
    }

    pub(super) fn read_link(&mut self, link: HostPath<'_>) -> Result<Vec<u8>, Errno> {
        let (dir, name) = link.split();
        Ok(self.within(dir, |dir| dir.read_link_contents(name))?.into_os_string().into_vec())
    }

    pub(super) fn open(&mut self, file: HostPath<'_>) -> Result<HostFile, Errno> {
        let (dir, name) = file.split();
        let file = self.within(dir, |dir| open(dir, name))?;
        let metadata = attributes(&file.metadata().map_err(errno)?);
        if metadata.is_file() { Ok(HostFile { file, metadata, copy: Rc::default() }) } else { Err(Errno::Denied) }
    }

    fn within<T>(&mut self, dir: HostPath<'_>, work: impl FnOnce(&Dir) -> io::Result<T>) -> Result<T, Errno> {
        let handle = self.handle(dir).map_err(errno)?;
        work(handle.as_deref().unwrap_or(dir.root)).map_err(errno)
    }

    /// Opens a directory name by name, from the nearest one that is open. `None` stands for the root.
    pub(crate) fn handle(&mut self, dir: HostPath<'_>) -> io::Result<Option<Rc<Dir>>> {
        let above =
            self.open.iter().filter(|(mount, below, _)| *mount == dir.mount && path::is_within(dir.below, below));
        let nearest = above.max_by_key(|(_, below, _)| below.len());
        let (mut below, mut handle) =
            nearest.map_or_else(Default::default, |(_, at, dir)| (at.clone(), Some(Rc::clone(dir))));
        for name in path::components(&dir.below[below.len()..]) {
            let next = Rc::new(handle.as_deref().unwrap_or(dir.root).open_dir_nofollow(OsStr::from_bytes(name))?);
            path::push(&mut below, name);
            if self.open.len() == MOST_OPEN {
                self.open.remove(0);
            }
            self.open.push((dir.mount, below.clone(), Rc::clone(&next)));
            handle = Some(next);
        }
        Ok(handle)
    }
}

impl<'a> HostPath<'a> {
    pub(crate) fn split(self) -> (Self, &'a OsStr) {
        let start = memchr::memrchr(b'/', self.below).map_or(0, |slash| slash + 1);
        (Self { below: &self.below[..start.saturating_sub(1)], ..self }, OsStr::from_bytes(&self.below[start..]))
    }
}

/// Opens a file for reading.
pub(crate) fn open(dir: &Dir, name: &OsStr) -> io::Result<cap_std::fs::File> {
    // A FIFO may have taken the file's place, and opening one waits for a writer.
    dir.open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))
}

/// The numbers that a store's own files have in a host folder. Opening and closing one would drop SQLite's locks.
pub(crate) fn store_inodes(store: &Store) -> Vec<u64> {
    crate::transfer::own_files(store).into_iter().map(|(device, number)| inode(device, number)).collect()
}

/// Apart from the store's numbers, and from those of other devices.
fn inode(device: u64, number: u64) -> u64 {
    (number ^ device.rotate_left(40)) | 1 << 62
}

fn node(metadata: &cap_std::fs::Metadata) -> Node {
    Node::Host(Rc::new(attributes(metadata)))
}

pub(crate) fn attributes(host: &cap_std::fs::Metadata) -> Metadata {
    let mode = host.mode() & 0o7777;
    let (kind, mode, size, links) = match host.file_type() {
        kind if kind.is_dir() => (Kind::Directory, mode, DIRECTORY_SIZE, host.nlink()),
        kind if kind.is_file() => (Kind::File, mode, host.len(), 1),
        kind if kind.is_symlink() => (Kind::Link, 0o777, host.len(), 1),
        // These are listed, but never opened.
        kind if kind.is_fifo() || kind.is_socket() => (Kind::Pipe, 0, 0, 1),
        _ => (Kind::Device, 0, 0, 1),
    };
    Metadata {
        kind,
        mode,
        size,
        links,
        inode: inode(host.dev(), host.ino()),
        modified: Time::new(host.mtime(), host.mtime_nsec() as u32),
        accessed: Time::new(host.atime(), host.atime_nsec() as u32),
        changed: Time::new(host.ctime(), host.ctime_nsec() as u32),
    }
}

fn errno(error: io::Error) -> Errno {
    match error.kind() {
        io::ErrorKind::NotFound => Errno::NotFound,
        io::ErrorKind::PermissionDenied => Errno::Denied,
        io::ErrorKind::NotADirectory => Errno::NotDirectory,
        io::ErrorKind::InvalidFilename => Errno::NameTooLong,
        io::ErrorKind::InvalidInput => Errno::Invalid,
        _ => Errno::Io,
    }
}
