//! What the tree asks of the shell: leave to touch a path, a record of what was seen, and its open descriptors.

use wentle_runtime::{Stop, Task};

use super::Version;
use crate::Metadata;

/// What an operation does to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    /// It reads the content.
    Read,
    /// It reads the attributes, a link's target or a directory's entries.
    List,
    /// It creates, changes or removes.
    Write,
}

/// How much of a path reached the agent, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Exposure {
    /// Its name or attributes.
    Listed,
    /// A command read its content, which was not printed.
    Scanned,
    /// Some of its content was printed.
    Shown,
}

/// Approves and records what a command does to the tree. Paths are absolute, with links resolved.
pub trait Gate {
    /// Whether the operation may go ahead; if not, it fails with `EACCES`.
    ///
    /// The tree asks before any effect, and holds no borrow meanwhile. It does not ask about a path that is missing or
    /// hidden, unless it is to be created, nor about a device.
    fn permit(&self, task: Task<'_>, access: Access, path: &[u8]) -> Result<bool, Stop>;

    /// Whether a directory may be moved from or to `path`, which changes every path under it.
    fn permit_move(&self, task: Task<'_>, path: &[u8]) -> Result<bool, Stop> {
        self.permit(task, Access::Write, path)
    }

    /// Notes that a path was seen. The tree reports listings and `stat` as listed, and opens as scanned.
    fn witness(&self, path: &[u8], version: Option<Version>, exposure: Exposure);
}

/// The descriptors of the running command, which `/dev/stdin` and `/dev/fd/N` name.
pub trait OpenFiles {
    /// The attributes of what `fd` is open on, if it is open.
    fn metadata(&self, fd: i32) -> Option<Metadata>;
}

/// A gate that permits everything and has no descriptors, for the host's own work.
#[derive(Debug, Clone, Copy)]
pub struct Ungated;

impl Gate for Ungated {
    fn permit(&self, _: Task<'_>, _: Access, _: &[u8]) -> Result<bool, Stop> {
        Ok(true)
    }

    fn witness(&self, _: &[u8], _: Option<Version>, _: Exposure) {}
}

impl OpenFiles for Ungated {
    fn metadata(&self, _: i32) -> Option<Metadata> {
        None
    }
}
