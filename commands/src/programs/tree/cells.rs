//! The names and attributes that `tree` prints, whatever the layout.

use wentle_vfs::{Metadata, Time};

use super::options::{Flag, Settings};
use crate::common::charset::{Charset, Class};
use crate::common::identity::{DISK_NUMBER, USER_NAME};
use crate::common::mode::mode_string;
use crate::common::size::Base;
use crate::common::time::{Dialect, Zone};
use crate::{Context, Result, bytes};

const SIX_MONTHS: i64 = 6 * 31 * 86_400;

pub(super) struct Cells<'s> {
    pub settings: &'s Settings,
    charset: Charset,
    zone: Zone,
    now: Time,
}

/// An attribute that the options ask for.
pub(super) enum Cell {
    Inode(u64),
    Device(u32),
    Mode(u32, String),
    Owner(&'static str, &'static str),
    Size(u64),
    Time(Vec<u8>),
}

impl<'s> Cells<'s> {
    pub fn new(cx: &Context<'_>, settings: &'s Settings) -> Self {
        Self { settings, charset: cx.charset, zone: cx.zone(), now: cx.now() }
    }

    pub fn of(&self, file: &Metadata) -> Result<Vec<Cell>> {
        let any = |flags: &[Flag]| self.settings.last_of(flags).is_some();
        let cells = [
            any(&[Flag::Inodes]).then_some(Cell::Inode(file.inode)),
            any(&[Flag::Device]).then_some(Cell::Device(DISK_NUMBER)),
            any(&[Flag::Permissions]).then(|| Cell::Mode(file.mode, mode_string(file.kind, file.mode))),
            any(&[Flag::User]).then_some(Cell::Owner("user", USER_NAME)),
            any(&[Flag::Group]).then_some(Cell::Owner("group", USER_NAME)),
            any(&[Flag::Size, Flag::Human, Flag::Si, Flag::Totals]).then_some(Cell::Size(file.size)),
            any(&[Flag::Date, Flag::TimeFormat]).then(|| self.date(file)).transpose()?.map(Cell::Time),
        ];
        Ok(cells.into_iter().flatten().collect())
    }

    fn date(&self, file: &Metadata) -> Result<Vec<u8>> {
        let seconds = if self.settings.has(Flag::ByChanged) { file.changed } else { file.modified }.seconds();
        let is_recent = (0..=SIX_MONTHS).contains(&(self.now.seconds() - seconds));
        let usual = if is_recent { "%b %e %R" } else { "%b %e  %Y" };
        let format = self.settings.time_format.as_deref().unwrap_or(usual.as_bytes());
        Ok(self.zone.local(seconds, 0).format(format, Dialect::Libc)?)
    }

    /// A size in its column.
    pub fn size(&self, mut size: u64) -> String {
        let (step, letters) = match self.settings.base() {
            None => return format!("{size:11}"),
            Some(Base::Binary) => (1024, "KMGTPE"),
            Some(Base::Decimal) => (1000, "kMGTPE"),
        };
        if size < step {
            return format!("{size:4}");
        }
        let mut power = 0;
        while size >= step * step {
            (size, power) = (size / step, power + 1);
        }
        let decimals = usize::from((size + 52) / step < 10);
        format!("{:3.decimals$}{}", size as f32 / step as f32, &letters[power..=power])
    }

    /// A name, with what is unprintable in it made visible.
    pub fn name(&self, name: &[u8]) -> Vec<u8> {
        let settings = self.settings;
        let quote = if settings.has(Flag::Quote) { "\"" } else { "" };
        let mut out = bytes![quote];
        match str::from_utf8(name) {
            _ if settings.has(Flag::Literal) => out.extend(name),
            Ok(text) if self.charset == Charset::Utf8 => text.chars().for_each(|c| match Class::Print.contains(c) {
                true => out.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                false => self.push_unprintable(c.into(), &mut out),
            }),
            _ => name.iter().for_each(|&byte| match byte {
                7..=13 => out.extend([b'\\', b"abtnvfr"[usize::from(byte - 7)]]),
                b'\\' => out.extend(b"\\\\"),
                b' ' | b'"' if (byte == b' ') == quote.is_empty() => out.extend([b'\\', byte]),
                b' '..=b'~' => out.push(byte),
                128.. if self.charset == Charset::Utf8 && settings.has(Flag::Questions) => out.push(byte),
                _ => self.push_unprintable(byte.into(), &mut out),
            }),
        }
        bytes![out, quote]
    }

    fn push_unprintable(&self, code: u32, out: &mut Vec<u8>) {
        if self.settings.has(Flag::Questions) { out.push(b'?') } else { out.extend(format!("\\{code:03o}").bytes()) }
    }
}
