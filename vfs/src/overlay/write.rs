//! Carrying a plan out on the host.

use std::ffi::OsStr;
use std::fs::{self, FileTimes};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::Path;

use cap_fs_ext::{DirExt, SystemTimeSpec};
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt, Permissions};

use super::folder::Folder;
use super::plan::{Action, OWNER, Plan, Step, file_mode};
use super::{Result, stamp};
use crate::content::{Content, MAX_CHUNK};
use crate::store::{Body, Entry};
use crate::{Time, path};

/// Gives the number of paths that it wrote or removed.
pub(super) fn carry_out(plan: &Plan, folder: &mut Folder<'_>) -> Result<usize> {
    for step in plan.steps.iter().filter(|step| step.is_closed_directory()) {
        let mode = step.host.map_or(0, |host| host.mode) | OWNER;
        folder.at(&step.path, |dir, name| set_directory_mode(dir, name, mode))?;
    }
    plan.steps.iter().rev().filter(|step| step.vacates()).try_for_each(|step| remove(step, folder))?;
    folder.close_directories();
    for step in &plan.steps {
        match &step.action {
            Action::Put(entry) if entry.is_dir() => folder.at(&step.path, |dir, name| {
                dir.create_dir(name)?;
                set_directory_mode(dir, name, entry.mode | OWNER)
            })?,
            Action::Put(entry) => replace(step, entry, folder)?,
            Action::Remove | Action::Keep { .. } => {}
        }
    }
    plan.steps.iter().rev().try_for_each(|step| finish_directory(step, folder))?;
    Ok(plan.steps.iter().filter(|step| step.is_change()).count())
}

impl Step {
    fn is_closed_directory(&self) -> bool {
        self.host.is_some_and(|host| host.is_dir() && host.mode & OWNER != OWNER)
    }

    /// Whether the host's entry has to go first, since no rename can replace it.
    fn vacates(&self) -> bool {
        match &self.action {
            Action::Remove => true,
            Action::Put(entry) => self.host.is_some_and(|host| host.is_dir() || entry.is_dir()),
            Action::Keep { .. } => false,
        }
    }

    fn is_change(&self) -> bool {
        !matches!(self.action, Action::Keep { mode, .. } if self.host.is_some_and(|host| host.mode == mode))
    }
}

fn remove(step: &Step, folder: &mut Folder<'_>) -> Result<()> {
    if step.host.is_some_and(|host| host.is_dir()) {
        return folder.at(&step.path, |dir, name| dir.remove_dir(name));
    }
    look_again(step, folder)?;
    folder.at(&step.path, |dir, name| dir.remove_file(name))
}

/// Narrows the time in which a change on the host would be lost to that between two system calls.
fn look_again(step: &Step, folder: &mut Folder<'_>) -> Result<()> {
    match folder.look(&step.path)? {
        Some(now) if !step.host.is_some_and(|then| stamp::is_unchanged(&then, &now)) => {
            Err(folder.failed(&step.path, io::Error::other("changed while the overlay was being applied")))
        }
        _ => Ok(()),
    }
}

fn replace(step: &Step, entry: &Entry, folder: &mut Folder<'_>) -> Result<()> {
    // The name is the same in each attempt, so the next one clears away what a killed one has left.
    let hash = blake3::hash(&[&step.path[..], &entry.ctime.0.to_le_bytes()].concat());
    let temporary = format!(".wentle-{}", &hash.to_hex()[..16]);
    let discard = |folder: &mut Folder<'_>| drop(folder.at(&step.path, |dir, _| dir.remove_file(&temporary)));
    discard(folder);
    let written = create(&step.path, &temporary, entry, folder).and_then(|()| look_again(step, folder));
    let renamed = written.and_then(|()| folder.at(&step.path, |dir, name| dir.rename(&temporary, dir, name)));
    renamed.inspect_err(|_| discard(folder))
}

/// Makes a file or link called `name` beside `path`.
fn create(path: &[u8], name: &str, entry: &Entry, folder: &mut Folder<'_>) -> Result<()> {
    match &entry.body {
        Body::File(content) => {
            let open =
                |dir: &Dir, _: &Path| dir.open_with(name, OpenOptions::new().write(true).create_new(true).mode(0o600));
            let file = folder.at(path, open)?.into_std();
            fill(&file, content, path, folder)?;
            let times = FileTimes::new().set_accessed(entry.atime.into()).set_modified(entry.mtime.into());
            file.set_times(times)
                .and_then(|()| file.set_permissions(fs::Permissions::from_mode(file_mode(entry))))
                .and_then(|()| if folder.must_sync() { file.sync_all() } else { Ok(()) })
                .map_err(|error| folder.failed(path, error))
        }
        Body::Symlink(target) => folder.at(path, |dir, _| {
            dir.symlink_contents(OsStr::from_bytes(target), name)?;
            dir.set_symlink_times(name, Some(moment(entry.atime)), Some(moment(entry.mtime)))
        }),
        Body::Directory { .. } | Body::Whiteout => Ok(()),
    }
}

/// Runs of zeros become holes: a file of a terabyte can take next to no room in the store.
fn fill(file: &fs::File, content: &Content, path: &[u8], folder: &Folder<'_>) -> Result<()> {
    let failed = |error| folder.failed(path, error);
    let (mut reader, mut buffer) = (content.reader(), vec![0; MAX_CHUNK]);
    while reader.position() < content.len() {
        let start = reader.position();
        let count = reader.read(&mut buffer)?;
        if buffer[..count].iter().any(|&byte| byte != 0) {
            file.write_all_at(&buffer[..count], start).map_err(failed)?;
        } else {
            reader.skip_holes()?;
        }
    }
    file.set_len(content.len()).map_err(failed)
}

fn finish_directory(step: &Step, folder: &mut Folder<'_>) -> Result<()> {
    let (mode, mtime) = match &step.action {
        Action::Keep { mode, mtime } => (*mode, *mtime),
        Action::Put(entry) if entry.is_dir() => (entry.mode, Some(entry.mtime)),
        Action::Put(_) | Action::Remove => return Ok(()),
    };
    if folder.must_sync() {
        folder.at(&path::join(&step.path, b"."), |dir, name| dir.open(name)?.sync_all())?;
    }
    folder.at(&step.path, |dir, name| {
        // Only its owner may set a directory's time, though others may fill it.
        match mtime.map(|mtime| dir.set_symlink_times(name, None, Some(moment(mtime)))) {
            Some(Err(error)) if error.kind() != io::ErrorKind::PermissionDenied => Err(error),
            _ => set_directory_mode(dir, name, mode),
        }
    })
}

fn set_directory_mode(parent: &Dir, name: &Path, mode: u32) -> io::Result<()> {
    let now = parent.symlink_metadata(name)?;
    match cap_std::fs::MetadataExt::mode(&now) & 0o7777 {
        _ if !now.is_dir() => Err(io::ErrorKind::NotADirectory.into()),
        old if old == mode => Ok(()),
        _ => parent.set_permissions(name, Permissions::from_std(fs::Permissions::from_mode(mode))),
    }
}

fn moment(time: Time) -> SystemTimeSpec {
    SystemTimeSpec::Absolute(cap_std::time::SystemTime::from_std(time.into()))
}
