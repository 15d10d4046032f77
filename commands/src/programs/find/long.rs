//! The lines of `find -ls`.

use wentle_vfs::{Kind, Time};

use super::format::Subject;
use crate::common::identity::{USER_NAME, device_numbers};
use crate::common::mode::mode_string;
use crate::{Output, Result};

/// From six months of 30 days ago to an hour from now, a time shows its hour in place of its year.
const RECENT: std::ops::RangeInclusive<i64> = -3600..=6 * 30 * 86_400;

/// The widths of the inode, the blocks, the links and the size. A column that has grown stays wide.
pub(super) struct Columns([usize; 4]);

impl Default for Columns {
    fn default() -> Self {
        Self([9, 6, 3, 8])
    }
}

impl Columns {
    pub fn print(&mut self, out: &mut Output<'_>, file: &Subject<'_>, now: Time) -> Result<()> {
        let metadata = &file.metadata;
        let values = [metadata.inode, metadata.blocks().div_ceil(2), metadata.links, metadata.size];
        let [inode, blocks, links, mut size] = std::array::from_fn(|column| {
            let cell = format!("{:1$}", values[column], self.0[column]);
            self.0[column] = cell.len();
            cell
        });
        if metadata.kind == Kind::Device {
            let (major, minor) = device_numbers(metadata);
            size = format!("{major:3}, {minor:3}");
        }
        let mode = mode_string(metadata.kind, metadata.mode);
        write!(out, "{inode} {blocks} {mode} {links} {USER_NAME:8} {USER_NAME:8} {size} ")?;
        let is_recent = RECENT.contains(&(now.seconds() - metadata.modified.seconds()));
        out.write(file.strftime(metadata.modified, if is_recent { b"%b %e %H:%M " } else { b"%b %e  %Y " })?)?;
        out.append(|out| push_escaped(file.walk.path(), out))?;
        if metadata.is_link() {
            let target = file.target()?;
            out.write(" -> ")?;
            out.append(|out| push_escaped(&target, out))?;
        }
        out.write_byte(b'\n')
    }
}

fn push_escaped(name: &[u8], out: &mut Vec<u8>) {
    for &byte in name {
        match b"\\\n\x08\r\t\x0c \"".iter().position(|&special| special == byte) {
            Some(at) => out.extend([b'\\', b"\\nbrtf \""[at]]),
            None if byte.is_ascii_graphic() => out.push(byte),
            None => out.extend(format!("\\{byte:03o}").bytes()),
        }
    }
}
