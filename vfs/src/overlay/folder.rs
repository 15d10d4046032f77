//! An overlay's host folder, reached one name at a time and never through a link.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

use super::{Overlay, OverlayError, Result};
use crate::content::{Content, ContentBuilder, MAX_CHUNK};
use crate::store::{Body, Entry};
use crate::tree::host::{self, Folders, HostPath};
use crate::{Durability, Kind, Metadata, path};

/// Every path that it takes is a path of the tree.
pub(super) struct Folder<'a> {
    overlay: &'a Overlay,
    root: Dir,
    handles: Folders,
    store_inodes: Vec<u64>,
    /// A file here would be taken for the store's journal.
    journal: Option<Vec<u8>>,
}

impl<'a> Folder<'a> {
    pub(super) fn open(overlay: &'a Overlay) -> Result<Self> {
        let failed = |error| OverlayError::Host { path: overlay.folder.clone(), error };
        let folder = overlay.folder.canonicalize().map_err(failed)?;
        let root = Dir::open_ambient_dir(&folder, cap_std::ambient_authority()).map_err(failed)?;
        let journal = overlay.store.file().and_then(|file| {
            let file = file.canonicalize().ok()?;
            let below = file.strip_prefix(&folder).ok()?.as_os_str().as_bytes();
            Some(path::join(&overlay.path, &[below, b"-journal"].concat()))
        });
        Ok(Self {
            overlay,
            root,
            handles: Folders::default(),
            store_inodes: host::store_inodes(&overlay.store),
            journal,
        })
    }

    pub(super) fn is_root(&self, path: &[u8]) -> bool {
        path == self.overlay.path
    }

    pub(super) fn must_sync(&self) -> bool {
        self.overlay.store.durability() == Durability::Power
    }

    /// Runs `work` on the directory that holds `path`, and the name in it.
    pub(super) fn at<T>(&mut self, path: &[u8], work: impl FnOnce(&Dir, &Path) -> io::Result<T>) -> Result<T> {
        let (dir, name) = HostPath { mount: 0, root: &self.root, below: self.below(path) }.split();
        let name = Path::new(if name.is_empty() { OsStr::new(".") } else { name });
        let result = self.handles.handle(dir).and_then(|handle| work(handle.as_deref().unwrap_or(&self.root), name));
        result.map_err(|error| self.failed(path, error))
    }

    /// To be called after a directory is removed.
    pub(super) fn close_directories(&mut self) {
        self.handles = Folders::default();
    }

    pub(super) fn failed(&self, path: &[u8], error: io::Error) -> OverlayError {
        let path: PathBuf = self.overlay.folder.join(OsStr::from_bytes(self.below(path)));
        OverlayError::Host { path, error }
    }

    /// What is at `path`, whose parent is a directory. It is never one of the store's files.
    pub(super) fn look(&mut self, path: &[u8]) -> Result<Option<Metadata>> {
        let found = self.at(path, |dir, name| match dir.symlink_metadata(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            result => result.map(|metadata| Some(host::attributes(&metadata))),
        })?;
        if self.journal.as_deref() == Some(path) || found.is_some_and(|it| self.store_inodes.contains(&it.inode)) {
            return Err(OverlayError::OwnFile(path.to_vec()));
        }
        Ok(found)
    }

    pub(super) fn names(&mut self, dir: &[u8]) -> Result<Vec<Vec<u8>>> {
        self.at(&path::join(dir, b"."), |dir, _| {
            dir.entries()?.map(|entry| Ok(entry?.file_name().into_vec())).collect()
        })
    }

    /// Whether the host's file or link has the bytes of `entry`.
    pub(super) fn holds(&mut self, path: &[u8], host: &Metadata, entry: &Entry) -> Result<bool> {
        match (&entry.body, host.kind) {
            (Body::File(content), Kind::File) if content.len() == host.size => self.has_content(path, content),
            (Body::Symlink(_), Kind::Link) => Ok(self.body(path, host)? == entry.body),
            _ => Ok(false),
        }
    }

    pub(super) fn body(&mut self, path: &[u8], host: &Metadata) -> Result<Body> {
        self.at(path, |dir, name| {
            Ok(match host.kind {
                Kind::Directory => Body::Directory { subdirs: 0 },
                Kind::Link => Body::Symlink(dir.read_link_contents(name)?.into_os_string().into_vec().into()),
                Kind::File => {
                    let (mut bytes, mut builder) = (Vec::new(), ContentBuilder::new());
                    host::open(dir, name.as_os_str())?.take(host.size).read_to_end(&mut bytes)?;
                    builder.write(&bytes);
                    Body::File(builder.finish())
                }
                Kind::Device | Kind::Pipe => Body::Whiteout,
            })
        })
    }

    fn has_content(&mut self, path: &[u8], content: &Content) -> Result<bool> {
        let mut file = self.at(path, |dir, name| host::open(dir, name.as_os_str()))?;
        let mut reader = content.reader();
        let (mut ours, mut theirs) = (vec![0; MAX_CHUNK], Vec::with_capacity(MAX_CHUNK));
        loop {
            let count = reader.read(&mut ours)?;
            theirs.clear();
            let read = file.by_ref().take(MAX_CHUNK as u64).read_to_end(&mut theirs);
            read.map_err(|error| self.failed(path, error))?;
            if ours[..count] != theirs || count == 0 {
                return Ok(ours[..count] == theirs);
            }
        }
    }

    fn below<'p>(&self, path: &'p [u8]) -> &'p [u8] {
        path::strip_prefix(path, &self.overlay.path).unwrap_or_default()
    }
}
