//! Making a directory with its parents and its mode, for `mkdir` and `install`.

use wentle_vfs::{Access, Errno, Fs, path};

use crate::{Context, Effects, Result, bytes};

/// The mode of a directory, and the bits of it that were asked for by name.
#[derive(Clone, Copy)]
pub(crate) struct DirectoryMode {
    pub bits: u32,
    pub decided: u32,
}

/// How to make directories. The modes are final: no umask applies.
pub(crate) struct Maker {
    /// The mode of missing parents, if they are to be made. A directory that exists is then no error either.
    pub parent_mode: Option<u32>,
    /// What to print before the name of each new directory.
    pub announcement: Option<&'static str>,
}

/// Declares that the directories above `directory` are made if they are missing.
pub(crate) fn declare_parents(directory: &[u8], effects: &mut Effects) {
    if path::parent(directory) != b"." {
        effects.unknown_paths(Access::Write, "the parent directories that are missing");
    }
}

impl Maker {
    /// Makes the directory `path`, and says whether it is new. `None` if that failed, which has been reported.
    pub fn make(&self, cx: &mut Context<'_>, path: &[u8], mode: DirectoryMode) -> Result<Option<bool>> {
        if let Err((parent, errno)) = self.make_parents(cx, path)? {
            return report(cx, "cannot create directory", parent, errno);
        }
        let is_special = mode.decided & 0o6000 | mode.bits & 0o1000 != 0;
        let errno = match self.create(cx, path, if is_special { mode.bits & !0o022 } else { mode.bits })? {
            Ok(()) if is_special => return settle_mode(cx, path, mode).map(|()| Some(true)),
            Ok(()) => return Ok(Some(true)),
            Err(errno) if self.parent_mode.is_none() => errno,
            Err(errno) => match cx.fs.stat(path)? {
                Ok(found) if found.is_dir() => return Ok(Some(false)),
                Err(cause) if errno == Errno::Exists && !matches!(cause, Errno::NotFound | Errno::NotDirectory) => {
                    return report(cx, "cannot stat", path, cause);
                }
                _ => errno,
            },
        };
        report(cx, "cannot create directory", path, errno)
    }

    /// Makes the directories that lead to `path`. The error has the one that could not be made or entered.
    pub fn make_parents<'p>(&self, cx: &mut Context<'_>, path: &'p [u8]) -> Result<Result<(), (&'p [u8], Errno)>> {
        let Some(mode) = self.parent_mode else { return Ok(Ok(())) };
        for parent in leading_directories(path) {
            cx.task.tick()?;
            let made = self.create(cx, parent, mode)?;
            if let Err(errno) = made
                && let Err(cause) = cx.fs.enter(parent)?
            {
                return Ok(Err((parent, if cause == Errno::NotFound { errno } else { cause })));
            }
        }
        Ok(Ok(()))
    }

    fn create(&self, cx: &mut Context<'_>, path: &[u8], mode: u32) -> Result<Result<(), Errno>> {
        let made = Fs { umask: 0, ..cx.fs }.create_dir(path, mode)?;
        if let (Ok(()), Some(announcement)) = (made, self.announcement) {
            cx.out.write(bytes![cx.name(), ": ", announcement, " ", cx.charset.quote_always(path), "\n"])?;
        }
        Ok(made)
    }
}

/// `a` and `a/b` for `a/b/c`, as they are written there.
pub(crate) fn leading_directories(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    let path = path::trim_slashes(path);
    (1..path.len()).filter(|&at| path[at] == b'/' && path[at - 1] != b'/').map(|at| &path[..at])
}

/// Gives the directory `path` the bits that were asked for, unless it has them.
pub(crate) fn settle_mode(cx: &mut Context<'_>, path: &[u8], mode: DirectoryMode) -> Result<()> {
    let result = match cx.fs.own_mode(path)? {
        Ok(now) if (now ^ mode.bits) & mode.decided != 0 => cx.fs.set_mode(path, mode.bits | now & !mode.decided)?,
        other => other.map(drop),
    };
    result.or_else(|errno| report(cx, "cannot change permissions of", path, errno).map(drop))
}

fn report(cx: &mut Context<'_>, action: &str, path: &[u8], errno: Errno) -> Result<Option<bool>> {
    cx.error(bytes![action, " ", cx.charset.quote(path), ": ", errno]).map(|()| None)
}
