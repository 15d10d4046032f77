//! The two ways in which an operation on the tree fails.

use wentle_runtime::Stop;

use crate::Errno;

/// The result of a system call: `?` passes on a stop, and the errno is left to handle.
pub type Sys<T> = std::result::Result<std::result::Result<T, Errno>, Stop>;

/// Inside the tree one `?` passes on both.
pub(super) type Result<T> = std::result::Result<T, Fault>;

#[derive(Debug)]
pub(super) enum Fault {
    Errno(Errno),
    Stop(Stop),
}

impl From<Errno> for Fault {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno)
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

/// Runs a system call, and parts its stop from its errno.
pub(super) fn sys<T>(call: impl FnOnce() -> Result<T>) -> Sys<T> {
    match call() {
        Ok(value) => Ok(Ok(value)),
        Err(Fault::Errno(errno)) => Ok(Err(errno)),
        Err(Fault::Stop(stop)) => Err(stop),
    }
}

/// Fails with `errno` unless `condition` holds.
pub(super) fn require(condition: bool, errno: Errno) -> Result<()> {
    if condition { Ok(()) } else { Err(errno.into()) }
}
