//! The operands of `cp`, `mv`, `ln` and `install`: which is the destination, and where each source goes.

use wentle_vfs::{Access, Errno, Fs, Sys, path};

use crate::common::charset::Charset;
use crate::{Context, Effects, Failure, Reach, Result, bytes};

/// What `-t` and `-T` say.
#[derive(Default)]
pub(crate) struct TargetOptions {
    pub directory: Option<Vec<u8>>,
    pub is_no_directory: bool,
}

/// The operands, as far as the arguments alone tell.
pub(crate) struct Operands {
    pub sources: Vec<Vec<u8>>,
    pub target: Vec<u8>,
    pub role: Role,
}

/// What the target is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// It is the new name, as with `-T`.
    Name,
    /// It is a directory to put the sources in, given with `-t`.
    Directory,
    /// It is the last operand: a directory if there is one of that name, or else the new name of a single source.
    Either,
}

impl TargetOptions {
    /// `-t`.
    pub fn set_directory(&mut self, directory: &[u8]) -> Result<()> {
        match self.directory.replace(directory.to_vec()) {
            Some(_) => Err(Failure::fatal("multiple target directories specified")),
            None => Ok(()),
        }
    }

    /// Parts the sources from the target.
    pub fn split(self, mut sources: Vec<Vec<u8>>, charset: Charset) -> Result<Operands> {
        let usage = |message, operand| Err(Failure::usage(bytes![message, charset.quote_always(operand)]));
        match (self.directory, self.is_no_directory, &sources[..]) {
            (_, _, []) => Err(Failure::usage("missing file operand")),
            (None, _, [only]) => usage("missing destination file operand after ", only),
            (Some(_), true, _) => {
                Err(Failure::fatal("cannot combine --target-directory (-t) and --no-target-directory (-T)"))
            }
            (None, true, [_, _, extra, ..]) => usage("extra operand ", extra),
            (Some(target), false, _) => Ok(Operands { sources, target, role: Role::Directory }),
            (None, is_name, _) => {
                let target = sources.pop().unwrap_or_default();
                Ok(Operands { sources, target, role: if is_name { Role::Name } else { Role::Either } })
            }
        }
    }
}

impl Operands {
    /// Declares a write of each path that a source may go to. `inside` gives its path in a directory.
    pub fn effects(&self, effects: &mut Effects, reach: Reach, inside: impl Fn(&[u8], &[u8]) -> Vec<u8>) {
        let is_directory = self.role == Role::Directory || self.sources.len() > 1 || ends_in_dots(&self.target);
        if self.role == Role::Name || !is_directory {
            effects.add(Access::Write, reach, &self.target);
        } else {
            effects.list(&self.target);
        }
        if self.role != Role::Name {
            self.sources.iter().for_each(|source| effects.add(Access::Write, reach, &inside(&self.target, source)));
        }
    }

    /// Whether the sources go into the target. It is fatal if they have to and cannot.
    pub fn target_is_directory(&self, cx: &Context<'_>) -> Result<bool> {
        if self.role == Role::Name {
            return Ok(false);
        }
        let what = match (require_directory(cx.fs, &self.target)?, self.role) {
            (Ok(()), _) => return Ok(true),
            (Err(errno), Role::Directory) => ("target directory", errno),
            (Err(errno), _) if self.sources.len() > 1 => ("target", errno),
            (Err(_), _) => return Ok(false),
        };
        Err(Failure::fatal(cx.charset.failed_action(what.0, &self.target, what.1)))
    }
}

/// Fails unless `path` leads to a directory.
pub(crate) fn require_directory(fs: Fs<'_>, path: &[u8]) -> Sys<()> {
    Ok(fs.stat(path)?.and_then(|found| if found.is_dir() { Ok(()) } else { Err(Errno::NotDirectory) }))
}

/// The path that `source` gets in `directory`.
pub(crate) fn inside(directory: &[u8], source: &[u8]) -> Vec<u8> {
    below(directory, path::components(source).next_back().unwrap_or_default())
}

/// `rest` under `directory`, even if it is absolute.
pub(crate) fn below(directory: &[u8], rest: &[u8]) -> Vec<u8> {
    let directory = path::trim_slashes(directory);
    if path::is_absolute(rest) { bytes![directory, rest] } else { path::join(directory, rest) }
}

/// Whether the last name in `path` is `.` or `..`.
pub(crate) fn ends_in_dots(path: &[u8]) -> bool {
    matches!(path::file_name(path), b"." | b"..")
}
