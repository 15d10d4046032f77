//! Takes members out of an archive.

use wentle_vfs::OpenMode;

use super::Tar;
use super::header::{BLOCK, end_padding};
use super::names::Names;
use super::read::Reader;
use super::select::Selection;
use crate::{Context, Failure, Result};

pub(super) fn run(tar: &Tar, cx: &mut Context<'_>) -> Result<()> {
    let names = Names::gather(tar, cx)?;
    let Some(archive) = tar.archive.as_ref().filter(|_| !names.names.is_empty()) else {
        return Err(Failure::unsupported("`tar --delete` with no archive file or no names", "give -f and the members"));
    };
    let cannot_open = |errno| tar.cannot_open(cx, errno, None);
    // The real tool makes an archive that is missing.
    drop(cx.create(archive, OpenMode::READ_WRITE)?.map_err(cannot_open)?);
    let (old, mut memory) = cx.open(archive)?.map_err(cannot_open)?.into_bytes()?;
    memory.grow(old.len())?;
    let (mut selection, mut reader) = (Selection::new(cx, &names)?, Reader::open(tar, cx)?);
    let (mut kept, mut start, mut has_changed) = (Vec::new(), 0, false);
    while let Some(member) = reader.next(cx)? {
        reader.skip_content(cx)?;
        let end = reader.used_blocks as usize * BLOCK;
        match selection.directory_of(cx, &member.name)? {
            Some(_) => has_changed = true,
            None => kept.extend_from_slice(&old[start..end]),
        }
        start = end;
    }
    if cx.status() != 0 {
        return Err(Failure::unsupported("deleting from a damaged archive", "make a new one with -c"));
    } else if has_changed {
        let mut file = cx.create(archive, OpenMode::WRITE)?.map_err(|errno| tar.cannot_open(cx, errno, None))?;
        file.write(&kept)?;
        file.pad(0, end_padding(kept.len() as u64))?;
        file.flush()?;
    }
    selection.finish(cx)
}
