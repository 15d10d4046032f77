//! What `stat` says about a path.

use std::time::{Duration, SystemTime};

const NANOS: i128 = 1_000_000_000;

/// The type of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A regular file.
    File,
    /// A directory.
    Directory,
    /// A symbolic link.
    Link,
    /// A character device such as `/dev/null`. Never stored.
    Device,
    /// A pipe, as `/dev/stdin` or `/dev/fd/N` may name one. Never stored.
    Pipe,
}

/// A moment, in nanoseconds since 1970.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    /// The moment `seconds` and `nanos` after the start of 1970, or the nearest that a `Time` can hold.
    pub fn new(seconds: i64, nanos: u32) -> Self {
        Self::nearest(i128::from(seconds) * NANOS + i128::from(nanos))
    }

    /// The whole seconds, rounded down.
    pub fn seconds(self) -> i64 {
        self.0.div_euclid(NANOS as i64)
    }

    /// The nanoseconds after [`seconds`](Self::seconds).
    pub fn nanos(self) -> u32 {
        self.0.rem_euclid(NANOS as i64) as u32
    }

    fn nearest(nanos: i128) -> Self {
        Self(nanos.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self::nearest(match time.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        })
    }
}

impl From<Time> for SystemTime {
    fn from(time: Time) -> Self {
        let distance = Duration::from_nanos(time.0.unsigned_abs());
        if time.0 < 0 { Self::UNIX_EPOCH - distance } else { Self::UNIX_EPOCH + distance }
    }
}

/// A file's attributes, as ext4 would give them. Every file belongs to the user `agent`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Metadata {
    /// The type.
    pub kind: Kind,
    /// The permission bits (`0o7777`), less those that this run may not use.
    pub mode: u32,
    /// The length of a file or of a link's target; 4,096 for a directory.
    pub size: u64,
    /// The number of hard links: 1, or for a directory 2 and one for each subdirectory.
    pub links: u64,
    /// A number that two paths share only if they lead to the same file.
    pub inode: u64,
    /// When the content last changed.
    pub modified: Time,
    /// When the file was last read, as far as that was set: reading does not change it.
    pub accessed: Time,
    /// When the content or an attribute last changed.
    pub changed: Time,
}

impl Metadata {
    /// Whether this is a directory.
    pub fn is_dir(&self) -> bool {
        self.kind == Kind::Directory
    }

    /// Whether this is a regular file.
    pub fn is_file(&self) -> bool {
        self.kind == Kind::File
    }

    /// Whether this is a symbolic link.
    pub fn is_link(&self) -> bool {
        self.kind == Kind::Link
    }

    /// The space used, in units of 512 bytes.
    pub fn blocks(&self) -> u64 {
        // ext4 keeps a short link's target in its inode.
        if self.is_link() && self.size < 60 { 0 } else { self.size.div_ceil(4096) * 8 }
    }
}
