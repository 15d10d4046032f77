//! The host's own reads and writes of a shell's tree.

use std::io;
use std::rc::Rc;
use std::sync::Arc;

use bstr::ByteSlice;
use wentle_runtime::{Budget, Cancel, Stop, StopKind};
use wentle_vfs::{Errno, File, Fs, Kind, OpenMode, Opened, StoreError, Tree, Ungated, path, store};

use crate::custom::io_error;
use crate::shell::MOST_ATTEMPTS;
use crate::write_through::write_through;
use crate::{Outcome, Shell};

const BLOCK: usize = 64 << 10;

/// Why the host could not read or write a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The tree refused, as it would a command.
    #[error("{path}: {error}")]
    #[non_exhaustive]
    Refused {
        /// The path, as it was given.
        path: String,
        /// The reason, with a kind such as `NotFound`.
        error: io::Error,
    },
    /// It met a limit or a lasting conflict, and changed nothing.
    #[error(transparent)]
    Stopped(#[from] Stop),
    /// The change is committed, but has not reached its read-write host folder.
    #[error("{0}")]
    NotWrittenThrough(String),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Files, without bash. Paths start at the working directory. The actor's access rules and the limits of a call apply,
/// no hook is asked, and each change is a commit.
///
/// ```
/// # let mut shell = wentle::Shell::builder(wentle::Store::memory()?).build()?;
/// shell.write_file("inbox/it's here.txt", "b\na\n")?;
/// shell.run("sort inbox/* > sorted")?;
/// assert_eq!(shell.read_file("sorted")?, b"a\nb\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Shell {
    /// The content of a file.
    pub fn read_file(&self, path: impl AsRef<[u8]>) -> Result<Vec<u8>, FileError> {
        self.look(path.as_ref(), |fs, path| {
            let (file, mut content) = (open(fs, path, OpenMode::READ)?, Vec::new());
            while file.read(fs.task, &mut content, BLOCK)?? > 0 {
                fs.task.budget().fits(content.len())?;
            }
            Ok(content)
        })
    }

    /// The names and kinds of a directory's entries, in byte order.
    pub fn list_dir(&self, path: impl AsRef<[u8]>) -> Result<Vec<(Vec<u8>, Kind)>, FileError> {
        self.look(path.as_ref(), |fs, path| {
            Ok(fs.read_dir(path)??.into_iter().map(|entry| (entry.name, entry.metadata.kind)).collect())
        })
    }

    /// Creates or replaces a file, and creates the directories that lead to it.
    pub fn write_file(&self, path: impl AsRef<[u8]>, content: impl AsRef<[u8]>) -> Result<(), FileError> {
        self.put("write", path.as_ref(), content.as_ref().into(), OpenMode::WRITE)
    }

    /// Like [`write_file`](Self::write_file), but adds to the end.
    pub fn append_file(&self, path: impl AsRef<[u8]>, content: impl AsRef<[u8]>) -> Result<(), FileError> {
        self.put("append to", path.as_ref(), content.as_ref().into(), OpenMode::APPEND)
    }

    /// Removes a file or a link.
    pub fn remove_file(&self, path: impl AsRef<[u8]>) -> Result<(), FileError> {
        self.change("remove", path.as_ref(), |fs, path| Ok(fs.remove_file(path)??))
    }

    fn put(&self, verb: &str, path: &[u8], content: Rc<[u8]>, mode: OpenMode) -> Result<(), FileError> {
        self.change(verb, path, move |fs, path| {
            for directory in path.find_iter("/").filter(|&end| end > 0).map(|end| &path[..end]) {
                if matches!(fs.lstat(directory)?, Err(Errno::NotFound)) {
                    fs.create_dir(directory, 0o777)??;
                }
            }
            Ok(open(fs, path, mode)?.write(fs.task, &content)??)
        })
    }

    fn look<T: 'static>(&self, path: &[u8], work: impl Work<T>) -> Result<T, FileError> {
        self.on_snapshot(self.setup.store.snapshot()?, path, work).map(|(result, _)| result)
    }

    fn change(&self, verb: &str, path: &[u8], work: impl Work<()> + Clone) -> Result<(), FileError> {
        let label = [b"# the host: ", verb.as_bytes(), b" ", &path::join(&self.state.cwd, path)].concat();
        for attempt in 1..=MOST_ATTEMPTS {
            let ((), tree) = self.on_snapshot(self.snapshot_for(attempt)?, path, work.clone())?;
            let diff = tree.diff();
            let store::Outcome::Committed(commit) = tree.commit(&label)? else { continue };
            drop(tree);
            let mut outcome = Outcome { commit: (!diff.is_empty()).then_some(commit), diff, ..Outcome::default() };
            if self.setup.mounts.writes_through() {
                write_through(&self.setup, &mut outcome)?;
            }
            let failure = outcome.stop.map(FileError::Stopped);
            return failure.or(outcome.notices.pop().map(FileError::NotWrittenThrough)).map_or(Ok(()), Err);
        }
        Err(Stop::new(StopKind::Conflict, format!("other writers keep changing {}", path.as_bstr())).into())
    }

    fn on_snapshot<T: 'static>(
        &self,
        snapshot: store::Snapshot,
        path: &[u8],
        work: impl Work<T>,
    ) -> Result<(T, Rc<Tree>), FileError> {
        let refused = |error| FileError::Refused { path: path.as_bstr().to_string(), error };
        if path.contains(&0) {
            return Err(refused(io::Error::new(io::ErrorKind::InvalidInput, "a path cannot hold a NUL")));
        }
        let setup = &self.setup;
        let budget = Budget::new(setup.limits, Arc::clone(&setup.clock), Cancel::new());
        let tree = Tree::on_snapshot(snapshot, &setup.mounts, &budget, &setup.tree)?;
        let (lent, cwd, path) = (Rc::clone(&tree), Arc::clone(&self.state.cwd), path.to_vec());
        let result = wentle_runtime::run(&budget, move |task| {
            work(Fs { tree: &lent, task, gate: &Ungated, open_files: &Ungated, cwd: &cwd, umask: 0o022 }, &path)
        });
        if let Some(error) = tree.store_error() {
            return Err(error.clone().into());
        }
        match result? {
            Ok(result) => Ok((result, tree)),
            Err(Failure::Refused(error)) => Err(refused(error)),
            Err(Failure::Stopped(stop)) => Err(stop.into()),
        }
    }
}

/// What is done to one path.
trait Work<T>: FnOnce(Fs<'_>, &[u8]) -> Result<T, Failure> + 'static {}

impl<T, F: FnOnce(Fs<'_>, &[u8]) -> Result<T, Failure> + 'static> Work<T> for F {}

enum Failure {
    Refused(io::Error),
    Stopped(Stop),
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::Refused(io_error(errno))
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

fn open(fs: Fs<'_>, path: &[u8], mode: OpenMode) -> Result<File, Failure> {
    match fs.open(path, mode)?? {
        Opened::File(file) => Ok(file),
        Opened::Device(_) => Err(Failure::Refused(io::Error::new(io::ErrorKind::InvalidInput, "it is a device"))),
    }
}
