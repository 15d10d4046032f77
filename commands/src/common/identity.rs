//! The one user, who owns every file, and the machine that commands seem to run on.

use wentle_vfs::{Device, Kind, Metadata, Time, path};

use crate::Context;

/// The name of the user, and of the user's group.
pub const USER_NAME: &str = "agent";
/// The number of the user, and of the user's group.
pub const USER_ID: u32 = 1000;
/// The machine's name.
pub const HOST_NAME: &str = "wentle";
/// The major and minor number of the disk that every file seems to be on.
pub const DISK: (u32, u32) = (254, 0);
/// [`DISK`] as one number, as in `st_dev`.
pub const DISK_NUMBER: u32 = DISK.0 << 8 | DISK.1;

/// Linux's major and minor number for a device, and zeros for any other file.
pub fn device_numbers(metadata: &Metadata) -> (u32, u32) {
    if metadata.kind != Kind::Device {
        return (0, 0);
    }
    let devices = [(Device::Null, 3), (Device::Zero, 5), (Device::Full, 7)];
    let known = devices.into_iter().find(|(device, _)| device.metadata(Time(0)).inode == metadata.inode);
    (1, known.map_or(9, |(_, minor)| minor))
}

/// Gives a notice if a walk from `root` would meet the system's own files on a real machine, and says whether it would.
pub fn notice_system_walk(cx: &Context<'_>, root: &[u8]) -> bool {
    let is_system = matches!(&path::normalize(&path::join(cx.fs.cwd, root))[..], b"/" | b"/usr");
    if is_system {
        cx.notice(format!("{} saw only what is mounted; there are no system files or libraries here", cx.name()));
    }
    is_system
}
