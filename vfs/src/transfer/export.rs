//! Exporting a directory of the store to a folder of the host.
//!
//! Each write names one entry in a directory that is held open, and follows no link, so none can leave the folder.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::{self, FileTimes};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_fs_ext::{DirExt, MetadataExt, SystemTimeSpec};
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt, Permissions};
use foldhash::HashSet;

use super::{Progress, Result, TransferError, Transferred, host_error, names, own_files, path_of};
use crate::Time;
use crate::content::Content;
use crate::store::{Body, Entry, Listing, Snapshot, Store, Subtree};

const BUFFER: usize = 256 << 10;

impl Store {
    /// Copies the directory at an absolute path in the store to a folder of the host, with modes, times and symbolic
    /// links, the folder's own mode and times included.
    ///
    /// The folder is made if need be. What is already there stays, but for files and links of the same name, which are
    /// replaced. The copy is of one commit, whatever others write meanwhile.
    pub fn export(
        &self,
        path: impl AsRef<[u8]>,
        folder: impl AsRef<Path>,
        progress: impl FnMut(Progress),
    ) -> Result<Transferred> {
        export(self, path.as_ref(), folder.as_ref(), progress)
    }
}

fn export(store: &Store, from: &[u8], to: &Path, progress: impl FnMut(Progress)) -> Result<Transferred> {
    let snapshot = store.snapshot()?;
    let top = find(&snapshot, &names(from)?)?;
    let subtree = snapshot.subtree(top.id, usize::MAX)?;
    let upcoming = files_in_order(&subtree, &top);
    let sizes = upcoming.iter().map(Content::len);
    let state = Progress { bytes: 0, total_bytes: sizes.fold(0, u64::saturating_add) };
    let (own_files, buffer) = (own_files(store), vec![0; BUFFER]);
    let mut exporter =
        Exporter { subtree, upcoming, own_files, buffer, summary: Transferred::default(), state, progress };
    exporter.write_tree(to, top)?;
    Ok(Transferred { bytes: exporter.state.bytes, ..exporter.summary })
}

fn find(snapshot: &Snapshot, names: &[&[u8]]) -> Result<Entry> {
    let mut entry = snapshot.root()?;
    for (depth, name) in names.iter().enumerate() {
        let path = || path_of(&names[..=depth]);
        entry = snapshot.lookup(entry.id, name)?.ok_or_else(|| TransferError::NotFound(path()))?;
        if !entry.is_dir() {
            return Err(TransferError::NotADirectory(path()));
        }
    }
    Ok(entry)
}

/// The files under `top` in the order in which they are written.
fn files_in_order(subtree: &Subtree, top: &Entry) -> VecDeque<Content> {
    let (mut files, mut stack, mut entered) = (VecDeque::new(), vec![top], HashSet::default());
    while let Some(entry) = stack.pop() {
        files.extend(entry.content().cloned());
        if let Some(listing) = subtree.get(&entry.id).filter(|_| entered.insert(entry.id)) {
            stack.extend(listing.iter().rev().map(|(_, child)| child));
        }
    }
    files
}

struct Exporter<P> {
    subtree: Subtree,
    /// The files still to be written, for a store across a network to send ahead.
    upcoming: VecDeque<Content>,
    own_files: Vec<(u64, u64)>,
    buffer: Vec<u8>,
    summary: Transferred,
    state: Progress,
    progress: P,
}

/// A directory that is being filled. It gets its own mode and times last, since they may forbid the filling.
struct Open {
    dir: Dir,
    path: PathBuf,
    entry: Entry,
    children: <Listing as IntoIterator>::IntoIter,
}

impl<P: FnMut(Progress)> Exporter<P> {
    fn write_tree(&mut self, to: &Path, top: Entry) -> Result<()> {
        let dir = open_top(to).map_err(host_error(to))?;
        (self.progress)(self.state);
        let mut stack = vec![self.enter(dir, to.to_owned(), top)];
        while let Some(mut open) = stack.pop() {
            let Some((name, entry)) = open.children.next() else {
                finish_directory(&open).map_err(host_error(&open.path))?;
                continue;
            };
            let name = OsStr::from_bytes(&name);
            let path = open.path.join(name);
            let below = if entry.is_dir() {
                let dir = open_directory(&open.dir, name).map_err(host_error(&path))?;
                Some(self.enter(dir, path, entry))
            } else {
                self.replace(&open.dir, name, &entry, &path)?;
                None
            };
            stack.push(open);
            stack.extend(below);
        }
        Ok(())
    }

    fn enter(&mut self, dir: Dir, path: PathBuf, entry: Entry) -> Open {
        self.summary.directories += 1;
        Open { dir, path, children: self.subtree.remove(&entry.id).unwrap_or_default().into_iter(), entry }
    }

    /// What the host has under the name is replaced by a rename, so it is kept if writing fails.
    fn replace(&mut self, dir: &Dir, name: &OsStr, entry: &Entry, path: &Path) -> Result<()> {
        let old = match dir.symlink_metadata(name) {
            Ok(old) if entry.body != Body::Whiteout => old,
            _ => return self.create(dir, name, entry, path),
        };
        if self.own_files.contains(&(old.dev(), old.ino())) {
            return Err(host_error(path)(io::Error::other("is the store itself")));
        }
        let mut names = (0u64..).map(|n| OsString::from(format!(".wentle-{}-{n}", std::process::id())));
        let temporary = names.find(|name| dir.symlink_metadata(name).is_err()).unwrap_or_default();
        let result = self.create(dir, &temporary, entry, path);
        result.and_then(|()| dir.rename(&temporary, dir, name).map_err(host_error(path))).inspect_err(|_| {
            // The first error is the one to report.
            let _ = dir.remove_file(&temporary);
        })
    }

    fn create(&mut self, dir: &Dir, name: &OsStr, entry: &Entry, path: &Path) -> Result<()> {
        match &entry.body {
            Body::File(content) => {
                self.summary.files += 1;
                let file = dir.open_with(name, OpenOptions::new().write(true).create_new(true).mode(0o600));
                let file = file.map_err(host_error(path))?.into_std();
                self.fill(&file, content, path)?;
                set_attributes(&file, entry).map_err(host_error(path))
            }
            Body::Symlink(target) => {
                self.summary.links += 1;
                let spec =
                    |time: Time| Some(SystemTimeSpec::Absolute(cap_std::time::SystemTime::from_std(time.into())));
                dir.symlink_contents(OsStr::from_bytes(target), name)
                    .and_then(|()| dir.set_symlink_times(name, spec(entry.atime), spec(entry.mtime)))
                    .map_err(host_error(path))
            }
            Body::Directory { .. } | Body::Whiteout => Ok(()),
        }
    }

    /// Long runs of zeros become holes.
    fn fill(&mut self, file: &fs::File, content: &Content, path: &Path) -> Result<()> {
        self.upcoming.pop_front();
        let mut reader = content.reader();
        while reader.position() < content.len() {
            let start = reader.position();
            content.expect_reads(start..start + BUFFER as u64, self.upcoming.iter().cloned())?;
            let count = reader.read(&mut self.buffer)?;
            let bytes = &self.buffer[..count];
            if reader.position() == content.len() || bytes.iter().any(|&byte| byte != 0) {
                file.write_all_at(bytes, start).map_err(host_error(path))?;
            } else {
                reader.skip_holes()?;
                // The last byte is written, to give the file its length.
                reader.seek(reader.position().min(content.len() - 1));
            }
            self.state.bytes += reader.position() - start;
            (self.progress)(self.state);
        }
        Ok(())
    }
}

fn open_top(path: &Path) -> io::Result<Dir> {
    fs::create_dir_all(path)?;
    let mode = fs::metadata(path)?.permissions().mode();
    if mode & 0o700 != 0o700 {
        fs::set_permissions(path, fs::Permissions::from_mode(mode | 0o700))?;
    }
    Ok(Dir::from_std_file(fs::File::open(path)?))
}

/// Makes the directory, or makes the one that is there writable for now.
fn open_directory(parent: &Dir, name: &OsStr) -> io::Result<Dir> {
    match parent.create_dir(name) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            let old = parent.symlink_metadata(name)?;
            if !old.is_dir() {
                return Err(io::ErrorKind::NotADirectory.into());
            }
            let mode = cap_std::fs::MetadataExt::mode(&old);
            if mode & 0o700 != 0o700 {
                parent.set_permissions(name, Permissions::from_std(fs::Permissions::from_mode(mode | 0o700)))?;
            }
        }
        result => result?,
    }
    parent.open_dir_nofollow(name)
}

fn finish_directory(open: &Open) -> io::Result<()> {
    // The handle that is open may be good only for naming.
    set_attributes(&open.dir.open(".")?.into_std(), &open.entry)
}

fn set_attributes(file: &fs::File, entry: &Entry) -> io::Result<()> {
    let (accessed, modified) = (SystemTime::from(entry.atime), SystemTime::from(entry.mtime));
    file.set_times(FileTimes::new().set_accessed(accessed).set_modified(modified))?;
    file.set_permissions(fs::Permissions::from_mode(entry.mode))
}
