//! What one call sees: its own pending changes, over mounts, over one snapshot of the store.
#![allow(unused_variables, clippy::ptr_arg, clippy::manual_non_exhaustive)]

mod gate;
mod mode;
mod settings;
mod version;

use std::rc::Rc;

use wentle_runtime::{Stop, Task};

pub use gate::{Access, Exposure, Gate, OpenFiles, Ungated};
pub use mode::{Follow, OpenMode, Permission};
pub use settings::TreeSettings;
pub use version::Version;

use crate::{Errno, Kind, Metadata, Time};

/// The result of a system call: `?` passes on a stop, and the errno is left to handle.
pub type Sys<T> = Result<Result<T, Errno>, Stop>;

/// One call's snapshot and pending changes. It never yields. Commands use it through an [`Fs`].
pub struct Tree;

impl Tree {
    /// What the call has changed so far, in byte order of the paths.
    pub fn changes(&self) -> Vec<Change> {
        todo!()
    }
}

/// A path that a call changed.
#[derive(Debug, Clone)]
pub struct Change;

/// What a call did to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// Nothing was there before.
    Created,
    /// Its content, target or attributes changed.
    Modified,
    /// Nothing is there now.
    Removed,
    /// It was moved here, with all that is under it, and may have been modified too.
    Renamed,
}

impl ChangeKind {
    /// A lower-case name for logs and JSON.
    pub fn name(self) -> &'static str {
        todo!()
    }
}

impl Change {
    /// The absolute path.
    pub fn path(&self) -> &[u8] {
        todo!()
    }
    /// What happened to it.
    pub fn kind(&self) -> ChangeKind {
        todo!()
    }
    /// Whether it is a file, a directory or a link.
    pub fn file_kind(&self) -> Kind {
        todo!()
    }
    /// Where it was before a rename.
    pub fn renamed_from(&self) -> Option<&[u8]> {
        todo!()
    }
}

/// The tree as one command uses it. Every method gives the kernel's errors in the kernel's order.
#[derive(Clone, Copy)]
pub struct Fs<'a> {
    /// The call's tree.
    pub tree: &'a Rc<Tree>,
    /// The running task.
    pub task: Task<'a>,
    /// What approves and records each operation.
    pub gate: &'a dyn Gate,
    /// The command's descriptors.
    pub open_files: &'a dyn OpenFiles,
    /// The working directory: absolute, with no link in it.
    pub cwd: &'a [u8],
    /// The bits that a new file or directory does not get.
    pub umask: u32,
}

impl Fs<'_> {
    /// `stat(2)`.
    pub fn stat(self, path: &[u8]) -> Sys<Metadata> {
        todo!()
    }
    /// `lstat(2)`.
    pub fn lstat(self, path: &[u8]) -> Sys<Metadata> {
        todo!()
    }
    /// `readlink(2)`.
    pub fn read_link(self, path: &[u8]) -> Sys<Vec<u8>> {
        todo!()
    }
    /// `realpath(3)`.
    pub fn canonicalize(self, path: &[u8]) -> Sys<Vec<u8>> {
        todo!()
    }
    /// `access(2)`.
    pub fn may(self, path: &[u8], permission: Permission) -> Sys<()> {
        todo!()
    }
    /// The checks of `chdir(2)`; gives the physical path.
    pub fn enter(self, path: &[u8]) -> Sys<Vec<u8>> {
        todo!()
    }
    /// A directory's entries in byte order, without `.` and `..`.
    pub fn read_dir(self, path: &[u8]) -> Sys<Vec<DirEntry>> {
        todo!()
    }
    /// [`read_dir`](Self::read_dir) of an entry, with no second walk.
    pub fn read_dir_entry(self, entry: &DirEntry) -> Sys<Vec<DirEntry>> {
        todo!()
    }
    /// Opens an entry for reading, with no second walk.
    pub fn open_entry(self, entry: &DirEntry) -> Sys<Opened> {
        todo!()
    }
    /// `open(2)`.
    pub fn open(self, path: &[u8], mode: OpenMode) -> Sys<Opened> {
        todo!()
    }
    /// `mkdir(2)`; the umask applies.
    pub fn create_dir(self, path: &[u8], mode: u32) -> Sys<()> {
        todo!()
    }
    /// `unlink(2)`.
    pub fn remove_file(self, path: &[u8]) -> Sys<()> {
        todo!()
    }
    /// `rmdir(2)`.
    pub fn remove_dir(self, path: &[u8]) -> Sys<()> {
        todo!()
    }
    /// `rename(2)`.
    pub fn rename(self, from: &[u8], to: &[u8]) -> Sys<()> {
        todo!()
    }
    /// `symlink(2)`.
    pub fn symlink(self, target: &[u8], path: &[u8]) -> Sys<()> {
        todo!()
    }
    /// `chmod(2)`.
    pub fn set_mode(self, path: &[u8], mode: u32) -> Sys<()> {
        todo!()
    }
    /// `utimensat(2)`; `None` leaves a time as it is.
    pub fn set_times(self, path: &[u8], follow: Follow, accessed: Option<Time>, modified: Option<Time>) -> Sys<()> {
        todo!()
    }
}

/// A name in a directory.
#[derive(Clone)]
pub struct DirEntry {
    /// The name.
    pub name: Vec<u8>,
    /// What `lstat` said when the directory was read.
    pub metadata: Metadata,
    handle: (),
}

impl DirEntry {
    /// The absolute path, with no link on the way to it.
    pub fn path(&self) -> Vec<u8> {
        todo!()
    }
    /// Whether its directory may be searched. If not, a real `lstat` of it would fail with `EACCES`.
    pub fn is_reachable(&self) -> bool {
        todo!()
    }
}

/// What a path opens to.
pub enum Opened {
    /// A file or directory of the tree.
    File(File),
    /// A device, which the caller serves.
    Device(Device),
}

/// A name in `/dev`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Device {
    /// `/dev/null`.
    Null,
    /// `/dev/zero`.
    Zero,
    /// `/dev/full`.
    Full,
    /// `/dev/random` or `/dev/urandom`.
    Random,
    /// `/dev/fd/N`, `/dev/stdin`, `/dev/stdout` or `/dev/stderr`, where that descriptor is open.
    Descriptor(i32),
}

impl Device {
    /// What `stat` says of the device; for a descriptor, of a pipe.
    pub fn metadata(self, now: Time) -> Metadata {
        todo!()
    }
}

/// An open file description. It sees later writes of its call, and survives a rename and an unlink.
pub struct File;

impl File {
    /// Appends up to `most` bytes to `into`, about a chunk at a time; gives 0 at the end.
    pub fn read(&self, task: Task<'_>, into: &mut Vec<u8>, most: usize) -> Sys<usize> {
        todo!()
    }
    /// Writes all of `bytes`.
    pub fn write(&self, task: Task<'_>, bytes: &[u8]) -> Sys<()> {
        todo!()
    }
    /// The offset.
    pub fn position(&self) -> u64 {
        todo!()
    }
    /// Moves the offset, which may go past the end.
    pub fn seek(&self, position: u64) {
        todo!()
    }
    /// `fstat(2)`.
    pub fn metadata(&self) -> Metadata {
        todo!()
    }
    /// `ftruncate(2)`.
    pub fn set_len(&self, task: Task<'_>, len: u64) -> Sys<()> {
        todo!()
    }
    /// The absolute path that it was opened at, with links resolved.
    pub fn path(&self) -> &[u8] {
        todo!()
    }
    /// How it was opened.
    pub fn open_mode(&self) -> OpenMode {
        todo!()
    }
    /// The version of its content now; a directory has none.
    pub fn version(&self) -> Option<Version> {
        todo!()
    }
    /// Writes the rest of `source`, sharing its chunks, and moves both offsets.
    pub fn copy_from(&self, task: Task<'_>, source: &File) -> Sys<()> {
        todo!()
    }
    /// Moves past `n` newlines, or to the end, and says how many it passed. `None`: the source keeps no line counts.
    pub fn skip_lines(&self, task: Task<'_>, n: u64) -> Sys<Option<u64>> {
        todo!()
    }
}
