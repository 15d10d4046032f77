//! Prints members, by name or with their attributes.

use super::header::{Account, DIRECTORY, HARD_LINK, LINK, Member};
use super::{Flag, Tar};
use crate::common::mode::permission_letters;
use crate::common::quote::{Quoter, Style};
use crate::common::time::{Dialect, Zone};
use crate::{Context, Result, bytes};

pub(super) struct Listing<'t> {
    tar: &'t Tar,
    zone: Zone,
    /// Of the owner, group and size together. Like that of the time, it only grows.
    width: usize,
    time_width: usize,
}

impl<'t> Listing<'t> {
    pub fn new(tar: &'t Tar, cx: &Context<'_>) -> Self {
        Self { tar, zone: tar.zone(cx), width: 19, time_width: 16 }
    }

    pub fn print(&mut self, cx: &mut Context<'_>, member: &Member, name: &[u8]) -> Result<()> {
        let quoter = Quoter::new(Style::Escape, cx.charset);
        let line = match (self.tar.verbosity, member.kind) {
            (0, _) => return Ok(()),
            (1, _) => bytes![quoter.quote(name), "\n"],
            (_, LINK | HARD_LINK) => {
                let arrow = if member.kind == LINK { " -> " } else { " link to " };
                bytes![self.attributes(member)?, quoter.quote(name), arrow, quoter.quote(&member.target), "\n"]
            }
            _ => bytes![self.attributes(member)?, quoter.quote(name), "\n"],
        };
        let is_stdout_taken = self.tar.has(Flag::ToStdout) || self.tar.adds_files() && self.tar.archive.is_none();
        if is_stdout_taken { cx.write_stderr(line) } else { cx.out.write(line) }
    }

    fn attributes(&mut self, member: &Member) -> Result<Vec<u8>> {
        let kind = match member.kind {
            DIRECTORY => 'd',
            LINK => 'l',
            HARD_LINK => 'h',
            _ => '-',
        };
        let label = |account: &Account| {
            if account.name.is_empty() || self.tar.has(Flag::NumericOwner) {
                bytes![account.id]
            } else {
                account.name.clone()
            }
        };
        let (owners, size) = (bytes![label(&member.owner), "/", label(&member.group), " "], member.size.to_string());
        let format: &[u8] = if self.tar.has(Flag::FullTime) { b"%Y-%m-%d %H:%M:%S" } else { b"%Y-%m-%d %H:%M" };
        let mut time = self.zone.local(member.modified, 0).format(format, Dialect::Libc)?;
        if self.tar.has(Flag::FullTime) && member.nanos != 0 {
            time.extend(format!(".{:09}", member.nanos).trim_end_matches('0').bytes());
        }
        self.time_width = self.time_width.max(time.len());
        time.resize(self.time_width, b' ');
        self.width = self.width.max(owners.len() + size.len());
        let gap = " ".repeat(self.width - owners.len() - size.len());
        Ok(bytes![kind, permission_letters(member.mode), " ", owners, gap, size, " ", time, " "])
    }
}
