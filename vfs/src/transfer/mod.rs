//! Copying a folder of the host into a store, and back out.

mod export;
mod import;
mod ingest;
mod scan;
#[cfg(test)]
mod tests;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use crate::store::{Store, StoreError};

/// How far an import, an export or a copy has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes of content copied so far.
    pub bytes: u64,
    /// The bytes of content to copy in all.
    pub total_bytes: u64,
}

/// What an import or export copied.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transferred {
    /// The number of regular files.
    pub files: u64,
    /// The number of directories, the top one included.
    pub directories: u64,
    /// The number of symbolic links.
    pub links: u64,
    /// The size of the files.
    pub bytes: u64,
    /// What an import left out, which its user should be told.
    pub skipped: Vec<Skipped>,
}

/// Something on the host that an import cannot take.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// Its path on the host.
    pub path: PathBuf,
    /// What it is, such as "a socket".
    pub what: &'static str,
}

/// Why an import or export failed. A failed import commits nothing; a failed export leaves what it had written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TransferError {
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A file of the host could not be read or written.
    #[error("{}: {error}", path.display())]
    #[non_exhaustive]
    Host {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// The path in the store is not one that can be used.
    #[error("'{0}': a path in the store starts with '/', and its names have at most 255 bytes and are not '..'")]
    BadPath(String),
    /// There is nothing to export at the path.
    #[error("{0}: no such directory in the store")]
    NotFound(String),
    /// The store has a file or a link where a directory is needed.
    #[error("{0}: not a directory in the store")]
    NotADirectory(String),
    /// The store has a directory where the host has a file or a link.
    #[error("{0}: is a directory in the store, and cannot be replaced by a file")]
    IsADirectory(String),
    /// Another writer changed a path that the import would have overwritten.
    #[error("{0}: changed in the store during the import; nothing was imported, so run it again")]
    Conflict(String),
}

type Result<T> = std::result::Result<T, TransferError>;

fn host_error(path: &Path) -> impl Fn(io::Error) -> TransferError {
    move |error| TransferError::Host { path: path.to_owned(), error }
}

/// Fails as an import or export would if `path` cannot be a path in a store.
pub fn check_path(path: &[u8]) -> Result<()> {
    names(path).map(drop)
}

/// The names along an absolute path in the store.
fn names(path: &[u8]) -> Result<Vec<&[u8]>> {
    let names: Vec<&[u8]> = path.split_str("/").filter(|name| !matches!(*name, b"" | b".")).collect();
    if !path.starts_with(b"/") || path.contains(&0) || names.iter().any(|name| *name == b".." || name.len() > 255) {
        return Err(TransferError::BadPath(path.as_bstr().to_string()));
    }
    Ok(names)
}

fn path_of(names: &[&[u8]]) -> String {
    format!("/{}", names.join(&b'/').as_bstr())
}

/// The device and inode numbers of a store's own files. They must not be replaced, nor even opened: closing a file
/// drops every lock that the process has on it.
pub(crate) fn own_files(store: &Store) -> Vec<(u64, u64)> {
    let Some(file) = store.file().and_then(|file| fs::canonicalize(file).ok()) else { return Vec::new() };
    let identity = |suffix| {
        let mut path = file.clone().into_os_string();
        path.push(suffix);
        fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()))
    };
    ["", "-wal", "-shm"].into_iter().filter_map(identity).collect()
}
