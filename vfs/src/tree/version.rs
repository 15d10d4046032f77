//! The name of one state of a file's content.

use std::fmt;

use crate::Time;

/// Names a file's content: a hash, or on a host folder the size and time of the file.
///
/// Two reads with the same version saw the same bytes, unless a host file was changed and its time set back.
/// The same bytes can have two versions, when they were written in different steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Version(Name);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Hash([u8; 16]),
    Stamp { size: u64, modified: Time },
}

impl Version {
    pub(crate) fn of_hash(hash: &[u8; 32]) -> Self {
        Self(Name::Hash(std::array::from_fn(|index| hash[index])))
    }

    pub(crate) fn of_stamp(size: u64, modified: Time) -> Self {
        Self(Name::Stamp { size, modified })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Name::Hash(hash) => write!(formatter, "{:032x}", u128::from_be_bytes(hash)),
            Name::Stamp { size, modified } => {
                write!(formatter, "{size}@{}.{:09}", modified.seconds(), modified.nanos())
            }
        }
    }
}
