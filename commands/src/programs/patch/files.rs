//! Puts patched files, their backups and their rejects into the tree.

use std::collections::HashSet;

use wentle_runtime::Reservation;
use wentle_vfs::{Errno, Follow, Metadata, OpenMode, path};

use super::{Patch, fatal};
use crate::common::backup::{Backup, BackupOptions};
use crate::common::charset::Charset;
use crate::common::directories::leading_directories;
use crate::common::quote::{Quoter, Style};
use crate::{Context, Failure, Result, bytes};

/// When to keep originals, and under what names.
#[derive(Default)]
pub(super) struct Backups {
    pub always: bool,
    pub not_on_mismatch: bool,
    pub prefix: Vec<u8>,
    pub name_prefix: Vec<u8>,
    pub suffix: Vec<u8>,
    pub control: Option<Vec<u8>>,
}

/// The new version of a file.
pub(super) struct Replacement {
    pub name: Vec<u8>,
    pub content: Vec<u8>,
    pub is_link: bool,
    /// `None` leaves it to the umask.
    pub mode: Option<u32>,
    pub backs_up: bool,
}

pub(super) struct Files<'p> {
    patch: &'p Patch,
    quoter: Quoter,
    naming: Backup,
    /// What this run has written. It gets no second backup, and further rejects are appended to it.
    written: HashSet<Vec<u8>>,
    /// The patches of a git diff all start from the old tree, so their results wait here.
    waiting: Vec<Replacement>,
    /// The files to remove at the end, and whether to back each up.
    doomed: Vec<(Vec<u8>, bool)>,
    memory: Reservation,
}

impl<'p> Files<'p> {
    pub fn new(cx: &Context<'_>, patch: &'p Patch) -> Result<Self> {
        let mut options = BackupOptions::default();
        options.enable(patch.backups.control.clone().or_else(|| cx.var("PATCH_VERSION_CONTROL")).as_deref());
        options.set_suffix(&cx.var("SIMPLE_BACKUP_SUFFIX").unwrap_or(b".orig".to_vec()));
        let naming = options
            .resolve(cx)
            .map_err(|_| Failure::unsupported("this style of backups for patch", "use simple, numbered or existing"))?
            // The style `none` gives numbered backups in the real patch.
            .unwrap_or_else(Backup::numbered);
        // The real patch sets no locale.
        let quoter = Quoter::new(patch.quoting.unwrap_or(Style::Shell), Charset::Bytes);
        let (written, waiting, doomed) = Default::default();
        Ok(Self { patch, quoter, naming, written, waiting, doomed, memory: cx.reservation() })
    }

    pub fn quote(&self, name: &[u8]) -> Vec<u8> {
        self.quoter.quote(name)
    }

    pub fn failure(&self, action: &str, name: &[u8], errno: Errno) -> Failure {
        fatal(bytes![action, " ", self.quote(name), " : ", errno])
    }

    /// The attributes of `name`, unless it is missing or about to be removed.
    pub fn look(&self, cx: &Context<'_>, name: &[u8]) -> Result<Option<Metadata>> {
        if self.doomed.iter().any(|(doomed, _)| doomed == name) || self.is_astray(cx, name)? {
            return Ok(None);
        }
        Ok(cx.fs.lstat(&self.patch.at(name))?.ok())
    }

    /// Whether the way to a name from the diff leads through a file, or by a link out of the working directory.
    pub fn is_astray(&self, cx: &Context<'_>, name: &[u8]) -> Result<bool> {
        for directory in leading_directories(name).filter(|_| self.patch.target.is_none()) {
            let directory = self.patch.at(directory);
            let Ok(metadata) = cx.fs.lstat(&directory)? else { break };
            if metadata.is_link() {
                let home = cx.fs.canonicalize(&self.patch.at(b"."))?.unwrap_or_default();
                if !cx.fs.enter(&directory)?.is_ok_and(|place| path::is_within(&place, &home)) {
                    return Ok(true);
                }
            } else if !metadata.is_dir() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn is_waiting(&self, name: &[u8]) -> bool {
        self.waiting.iter().any(|replacement| replacement.name == name)
    }

    pub fn replace_later(&mut self, replacement: Replacement) -> Result<()> {
        self.memory.grow(replacement.content.len())?;
        self.waiting.push(replacement);
        Ok(())
    }

    pub fn remove_later(&mut self, name: &[u8], backs_up: bool) {
        self.doomed.push((name.to_vec(), backs_up));
    }

    pub fn write_waiting(&mut self, cx: &Context<'_>) -> Result<()> {
        self.memory.resize(0)?;
        std::mem::take(&mut self.waiting).into_iter().try_for_each(|replacement| self.replace(cx, replacement))
    }

    pub fn replace(&mut self, cx: &Context<'_>, replacement: Replacement) -> Result<()> {
        let Replacement { name, content, is_link, mode, backs_up } = replacement;
        if backs_up {
            self.move_to_backup(cx, &name)?;
        }
        self.doomed.retain(|(doomed, _)| *doomed != name);
        let place = self.patch.at(&name);
        if is_link {
            self.make_way(cx, &name)?;
            cx.fs
                .symlink(&content, &place)?
                .map_err(|errno| self.failure("Can't create symbolic link", &name, errno))?;
        } else {
            self.write_afresh(cx, &name, &content, mode.map(|mode| mode & 0o777))?;
        }
        self.written.insert(name);
        Ok(())
    }

    /// Makes the directories that lead to `name`, and removes what has that name.
    fn make_way(&self, cx: &Context<'_>, name: &[u8]) -> Result<()> {
        for directory in leading_directories(name).map(|directory| self.patch.at(directory)) {
            if cx.fs.lstat(&directory)?.is_err() && cx.fs.create_dir(&directory, 0o777)?.is_err() {
                break;
            }
        }
        match cx.fs.remove_file(&self.patch.at(name))? {
            Ok(()) | Err(Errno::NotFound) => Ok(()),
            Err(errno) => Err(self.failure("Can't create file", name, errno)),
        }
    }

    fn write_afresh(&self, cx: &Context<'_>, name: &[u8], content: &[u8], mode: Option<u32>) -> Result<()> {
        self.make_way(cx, name)?;
        self.write(cx, name, content, OpenMode::WRITE.exclusive())?;
        let Some(mode) = mode else { return Ok(()) };
        cx.fs
            .set_mode(&self.patch.at(name), mode)?
            .map_err(|errno| self.failure("Can't change the mode of", name, errno))
    }

    pub fn write(&self, cx: &Context<'_>, name: &[u8], content: &[u8], mode: OpenMode) -> Result<()> {
        let created = cx.create(&self.patch.at(name), mode)?;
        let mut file = created.map_err(|errno| self.failure("Can't create file", name, errno))?;
        file.write(content)?;
        file.flush()
    }

    pub fn save_rejects(&mut self, cx: &Context<'_>, name: &[u8], rejects: &[u8]) -> Result<()> {
        if !self.written.insert(name.to_vec()) {
            self.write(cx, name, rejects, OpenMode::APPEND)
        } else if self.patch.reject_file.is_some() {
            self.write(cx, name, rejects, OpenMode::WRITE)
        } else {
            self.write_afresh(cx, name, rejects, None)
        }
    }

    fn backup_name(&self, cx: &Context<'_>, name: &[u8]) -> Result<Vec<u8>> {
        let Backups { prefix, name_prefix, suffix, .. } = &self.patch.backups;
        if [prefix, name_prefix, suffix].iter().any(|part| !part.is_empty()) {
            let (directory, last) = name.split_at(name.len().saturating_sub(path::file_name(name).len()));
            return Ok(bytes![prefix, directory, name_prefix, last, suffix]);
        }
        let place = self.patch.at(name);
        let backup = self.naming.name(cx, &place)?.map_err(|errno| self.failure("Can't back up", name, errno))?;
        Ok(bytes![name, backup[path::trim_slashes(&place).len()..]])
    }

    /// The backup of a file that did not exist is empty.
    fn move_to_backup(&self, cx: &Context<'_>, name: &[u8]) -> Result<()> {
        if self.written.contains(name) {
            return Ok(());
        }
        let backup = self.backup_name(cx, name)?;
        self.make_way(cx, &backup)?;
        match cx.fs.rename(&self.patch.at(name), &self.patch.at(&backup))? {
            Ok(()) => Ok(()),
            Err(Errno::NotFound) => self.write(cx, &backup, b"", OpenMode::WRITE),
            Err(errno) => {
                Err(fatal(bytes!["Can't rename file ", self.quote(name), " to ", self.quote(&backup), " : ", errno]))
            }
        }
    }

    /// Backs up a file that stays as it is.
    pub fn copy_to_backup(&self, cx: &Context<'_>, name: &[u8], content: &[u8]) -> Result<()> {
        if self.written.contains(name) {
            return Ok(());
        }
        let backup = self.backup_name(cx, name)?;
        let original = cx.fs.lstat(&self.patch.at(name))?.ok();
        self.write_afresh(cx, &backup, content, original.map(|original| original.mode & !cx.fs.umask))?;
        let modified = original.map(|original| original.modified);
        let dated = cx.fs.set_times(&self.patch.at(&backup), Follow::No, None, modified)?;
        dated.map_err(|errno| self.failure("Failed to set the timestamps of file", &backup, errno))
    }

    /// Removes the doomed files, and the directories that this leaves empty. Gives the names of the files.
    pub fn remove_doomed(&mut self, cx: &Context<'_>) -> Result<Vec<Vec<u8>>> {
        let mut removed = Vec::new();
        for (name, backs_up) in std::mem::take(&mut self.doomed) {
            if backs_up {
                self.move_to_backup(cx, &name)?;
            }
            match cx.fs.remove_file(&self.patch.at(&name))? {
                Ok(()) | Err(Errno::NotFound) => {}
                Err(errno) => return Err(self.failure("Can't remove file", &name, errno)),
            }
            for directory in leading_directories(&name).collect::<Vec<_>>().into_iter().rev() {
                if cx.fs.remove_dir(&self.patch.at(directory))?.is_err() {
                    break;
                }
            }
            removed.push(name);
        }
        Ok(removed)
    }
}
