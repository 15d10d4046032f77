//! The names that every tree has: the devices in `/dev` and the programs in `/usr/bin`.

use super::gate::OpenFiles;
use super::node::made_up;
use crate::{Kind, Metadata, Time};

/// The only directory, besides the root, that has a system directory in it.
pub(super) const USR: &[u8] = b"/usr";

/// A name in `/dev`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Device {
    /// `/dev/null`.
    Null,
    /// `/dev/zero`.
    Zero,
    /// `/dev/full`.
    Full,
    /// `/dev/random` or `/dev/urandom`.
    Random,
    /// `/dev/fd/N`, `/dev/stdin`, `/dev/stdout` or `/dev/stderr`, where that descriptor is open.
    Descriptor(i32),
}

impl Device {
    /// What `stat` says of the device; for a descriptor, of a pipe.
    pub fn metadata(self, now: Time) -> Metadata {
        let (kind, mode) = match self {
            Self::Descriptor(_) => (Kind::Pipe, 0o600),
            _ => (Kind::Device, 0o666),
        };
        made_up(format!("{self:?}").as_bytes(), kind, mode, now)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum System {
    /// `/dev`.
    Devices,
    /// `/dev/fd`.
    Descriptors,
    /// `/usr/bin`.
    Programs,
    Program,
    Device(Device),
    Link(&'static [u8]),
}

impl System {
    /// What is at `path` whatever the mounts hold there.
    pub(super) fn at(path: &[u8]) -> Option<Self> {
        match path {
            b"/dev" => Some(Self::Devices),
            b"/bin" => Some(Self::Link(b"usr/bin")),
            b"/usr/bin" => Some(Self::Programs),
            _ => None,
        }
    }

    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Devices | Self::Descriptors | Self::Programs => Kind::Directory,
            Self::Program => Kind::File,
            Self::Device(_) => Kind::Device,
            Self::Link(_) => Kind::Link,
        }
    }

    pub(super) fn mode(self) -> u32 {
        match self {
            Self::Devices | Self::Descriptors => 0o111,
            Self::Programs => 0o555,
            Self::Program => 0o755,
            Self::Device(_) => 0o666,
            Self::Link(_) => 0o777,
        }
    }

    pub(super) fn child(self, name: &[u8], programs: &[String], open_files: &dyn OpenFiles) -> Option<Self> {
        Some(match (self, name) {
            (Self::Devices, b"null") => Self::Device(Device::Null),
            (Self::Devices, b"zero") => Self::Device(Device::Zero),
            (Self::Devices, b"full") => Self::Device(Device::Full),
            (Self::Devices, b"random" | b"urandom") => Self::Device(Device::Random),
            (Self::Devices, b"stdin") => Self::Link(b"/dev/fd/0"),
            (Self::Devices, b"stdout") => Self::Link(b"/dev/fd/1"),
            (Self::Devices, b"stderr") => Self::Link(b"/dev/fd/2"),
            (Self::Devices, b"fd") => Self::Descriptors,
            (Self::Descriptors, _) => {
                let fd = descriptor(name)?;
                open_files.metadata(fd)?;
                Self::Device(Device::Descriptor(fd))
            }
            (Self::Programs, _) if programs.iter().any(|program| program.as_bytes() == name) => Self::Program,
            _ => return None,
        })
    }

    pub(super) fn metadata(self, path: &[u8], time: Time, open_files: &dyn OpenFiles) -> Metadata {
        let plain = || made_up(path, self.kind(), self.mode(), time);
        match self {
            Self::Device(device @ Device::Descriptor(fd)) => {
                open_files.metadata(fd).unwrap_or_else(|| device.metadata(time))
            }
            Self::Device(device) => device.metadata(time),
            Self::Link(target) => Metadata { size: target.len() as u64, ..plain() },
            // `[ -s ]` holds for a program.
            Self::Program => Metadata { size: 4096, ..plain() },
            Self::Devices | Self::Descriptors | Self::Programs => plain(),
        }
    }
}

/// The kernel takes no sign and no leading zero.
fn descriptor(name: &[u8]) -> Option<i32> {
    let fd: i32 = std::str::from_utf8(name).ok()?.parse().ok()?;
    (fd >= 0 && fd.to_string().as_bytes() == name).then_some(fd)
}
