//! Editing in place. The new content is collected first and then replaces the file, so that a failure leaves the
//! file alone, as with GNU's temporary file, and the hooks see no path but those that were declared.

use bstr::ByteSlice;
use wentle_runtime::Reservation;
use wentle_vfs::{Errno, Fs, OpenMode, Permission, path};

use super::io_trouble;
use crate::{Context, Failure, Result, bytes};

/// How much content is kept, and later released, in one piece.
const BLOCK: usize = 256 << 10;
/// As many links as the kernel follows.
const MOST_LINKS: usize = 40;

/// The name of the backup, if there is to be one. Each `*` in the suffix stands for the file's name.
pub(super) fn backup_name(name: &[u8], suffix: &[u8]) -> Option<Vec<u8>> {
    let backup = if suffix.contains(&b'*') { suffix.replace("*", name) } else { bytes![name, suffix] };
    (backup != name).then_some(backup)
}

/// The name that `name` leads to through links in its last component.
pub(super) fn follow_links(fs: Fs<'_>, name: &[u8]) -> Result<Vec<u8>> {
    let mut current = name.to_vec();
    for _ in 0..=MOST_LINKS {
        match fs.read_link(&current)? {
            Ok(target) => current = path::join(directory_prefix(&current), &target),
            Err(Errno::Invalid) => return Ok(current),
            Err(errno) => return Err(io_trouble(bytes!["couldn't readlink ", current, ": ", errno])),
        }
    }
    Err(io_trouble(bytes!["couldn't follow symlink ", name, ": ", Errno::Loop]))
}

fn directory_prefix(name: &[u8]) -> &[u8] {
    &name[..name.rfind_byte(b'/').map_or(0, |slash| slash + 1)]
}

/// The new content of a file.
pub(super) struct Draft {
    name: Vec<u8>,
    backup: Option<Vec<u8>>,
    mode: u32,
    blocks: Vec<Vec<u8>>,
    memory: Reservation,
}

impl Draft {
    pub fn new(name: &[u8], suffix: &[u8], mode: u32, memory: Reservation) -> Self {
        Self { name: name.to_vec(), backup: backup_name(name, suffix), mode, blocks: Vec::new(), memory }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.memory.grow(bytes.len())?;
        match self.blocks.last_mut() {
            Some(block) if block.len() + bytes.len() <= BLOCK => block.extend_from_slice(bytes),
            _ => self.blocks.push(bytes.to_vec()),
        }
        Ok(())
    }

    /// Puts a new file with this content, and the old one's mode, in the old one's place.
    pub fn install(mut self, cx: &Context<'_>) -> Result<()> {
        let vacated = match &self.backup {
            Some(backup) => cx.fs.rename(&self.name, backup)?,
            None => cx.fs.remove_file(&self.name)?,
        };
        if let Err(errno) = vacated {
            return Err(io_trouble(self.refusal(cx.fs, errno)?));
        }
        // From here on the old content is gone, so a failure has to stop the call, which brings it back.
        let name = &self.name;
        let lost = |errno| {
            Failure::unsupported(format_args!("replacing {} ({errno})", name.as_bstr()), "write to another file")
        };
        let out = cx.create(name, OpenMode::WRITE.exclusive().mode(self.mode))?.map_err(lost)?;
        // The mode comes first, so that writing clears set-user-ID, as it does for GNU.
        if self.mode & (cx.fs.umask | !0o777) != 0 {
            cx.fs.set_mode(name, self.mode)?.map_err(lost)?;
        }
        for block in self.blocks {
            self.memory.shrink(block.len());
            out.stream().write(cx.task, &block)?.map_err(lost)?;
        }
        Ok(())
    }

    /// GNU's message when the file cannot be replaced, which names its temporary file.
    fn refusal(&self, fs: Fs<'_>, errno: Errno) -> Result<Vec<u8>> {
        let directory = path::parent(&self.name);
        let temporary = path::join(directory, b"sedXXXXXX");
        Ok(match (fs.may(directory, Permission::Write)?, &self.backup) {
            (Err(errno), _) => bytes!["couldn't open temporary file ", temporary, ": ", errno],
            (Ok(()), Some(backup)) => bytes!["cannot rename ", self.name, " to ", backup, ": ", errno],
            (Ok(()), None) => bytes!["cannot rename ", temporary, " to ", self.name, ": ", errno],
        })
    }
}
