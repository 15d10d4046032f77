//! The trait by which a host program supplies files of its own.

use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use crate::{Kind, Time};

/// Read-only files that the host program supplies, and is asked for only when a call needs them.
///
/// Paths are relative to the mount, with no `.`, `..` or link in them; the mount's own directory is the empty path.
/// A call keeps the listings that it gets, and reads a file each time it is opened. It asks on the thread and stack
/// that it was started on.
///
/// An error of the kind `NotFound` or `PermissionDenied` is the command's to report. Any other error, and a panic,
/// stops the call.
pub trait Source: Send + Sync {
    /// The entries of a directory, in any order.
    fn list(&self, directory: &[u8]) -> io::Result<Vec<SourceEntry>>;

    /// The content of a file.
    fn read(&self, file: &[u8]) -> io::Result<Vec<u8>>;

    /// The paths of all files that may contain a text, or `None` if the source cannot tell.
    ///
    /// `grep` and `rg` ask about texts that a match needs, and then read only these files. They match the lines
    /// themselves, so a file too many costs a read, while one too few is a wrong answer. Include every file that
    /// the source has not looked into, and every one that is not UTF-8. Any error stops the call.
    fn search(&self, search: &Search) -> io::Result<Option<Vec<Vec<u8>>>> {
        let _ = search;
        Ok(None)
    }
}

/// Lets the host keep a handle on a source, or give one to several shells.
impl<S: Source + ?Sized> Source for Arc<S> {
    fn list(&self, directory: &[u8]) -> io::Result<Vec<SourceEntry>> {
        (**self).list(directory)
    }

    fn read(&self, file: &[u8]) -> io::Result<Vec<u8>> {
        (**self).read(file)
    }

    fn search(&self, search: &Search) -> io::Result<Option<Vec<Vec<u8>>>> {
        (**self).search(search)
    }
}

/// What a [`Source`] is asked to find.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Search {
    text: String,
    ignores_case: bool,
}

impl Search {
    /// A search for `text` as it is.
    pub fn exact(text: impl Into<String>) -> Self {
        Self { text: text.into(), ignores_case: false }
    }

    /// A search for `text` in any mix of upper and lower case.
    pub fn in_any_case(text: impl Into<String>) -> Self {
        Self { text: text.into(), ignores_case: true }
    }

    /// Plain text, not a pattern. It may start and end in the middle of a word.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the text counts in any mix of upper and lower case.
    pub fn ignores_case(&self) -> bool {
        self.ignores_case
    }
}

/// A file or directory of a [`Source`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct SourceEntry {
    pub(crate) name: Vec<u8>,
    pub(crate) kind: Kind,
    pub(crate) size: u64,
    pub(crate) modified: Time,
}

impl SourceEntry {
    /// A file of `size` bytes. Listing it does not fetch its content.
    pub fn file(name: impl Into<Vec<u8>>, size: u64) -> Self {
        Self { name: name.into(), kind: Kind::File, size, modified: Time::default() }
    }

    /// A directory.
    pub fn directory(name: impl Into<Vec<u8>>) -> Self {
        Self { kind: Kind::Directory, ..Self::file(name, 0) }
    }

    /// Sets the time of the last change, which is otherwise the start of 1970.
    pub fn modified(mut self, time: SystemTime) -> Self {
        self.modified = time.into();
        self
    }
}
