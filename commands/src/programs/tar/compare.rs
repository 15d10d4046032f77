//! Compares a member with the file of its name.

use wentle_vfs::{Errno, Kind, Metadata};

use super::header::{DIRECTORY, FILE, LINK, Member};
use super::read::{Reader, cut_short};
use super::{cannot, quote};
use crate::common::identity::USER_ID;
use crate::{Context, Failure, Result, bytes};

/// Prints how the file at `place` differs from `member`, and says whether it does.
pub(super) fn differs<'a>(
    cx: &mut Context<'a>,
    reader: &mut Reader<'a>,
    member: &Member,
    [name, place]: [&[u8]; 2],
) -> Result<bool> {
    let found = match cx.fs.lstat(place)? {
        Ok(found) => found,
        Err(errno) => {
            let action = if member.kind == LINK { "readlink" } else { "stat" };
            return match errno {
                Errno::NotFound => cx.warn(bytes![quote(cx, name), ": Warning: Cannot ", action, ": ", errno]),
                _ => cx.error(cannot(cx, action, name, errno)),
            }
            .map(|()| true);
        }
    };
    let mut differences = match (member.kind, found.kind) {
        (LINK, _) => match cx.fs.read_link(place)? {
            Ok(target) => Vec::from_iter((target != member.target).then_some("Symlink differs")),
            Err(errno) => return cx.error(cannot(cx, "readlink", name, errno)).map(|()| true),
        },
        (DIRECTORY, Kind::Directory) => Vec::from_iter((found.mode != member.mode).then_some("Mode differs")),
        (FILE, Kind::File) => attribute_differences(member, &found),
        (FILE | DIRECTORY, _) => vec!["File type differs"],
        _ => return Err(Failure::unsupported("comparing a hard link", "make the archive with --hard-dereference")),
    };
    let mut unreadable = None;
    if member.kind == FILE && found.is_file() && found.size == member.size {
        match has_content(cx, reader, member.size, place)? {
            Ok(is_same) => differences.extend((!is_same).then_some("Contents differ")),
            Err(errno) => unreadable = Some(errno),
        }
    }
    let shown = quote(cx, name);
    differences.iter().try_for_each(|difference| cx.out.write(bytes![shown, ": ", difference, "\n"]))?;
    unreadable.map(|errno| cx.error(cannot(cx, "open", name, errno))).transpose()?;
    Ok(!differences.is_empty())
}

fn attribute_differences(member: &Member, found: &Metadata) -> Vec<&'static str> {
    let checks = [
        (found.mode != member.mode, "Mode differs"),
        (member.owner.id != USER_ID.into(), "Uid differs"),
        (member.group.id != USER_ID.into(), "Gid differs"),
        (found.modified.seconds() != member.modified, "Mod time differs"),
        (found.size != member.size, "Size differs"),
    ];
    checks.into_iter().filter(|(differs, _)| *differs).map(|(_, text)| text).collect()
}

fn has_content<'a>(
    cx: &mut Context<'a>,
    reader: &mut Reader<'a>,
    size: u64,
    place: &[u8],
) -> Result<Result<bool, Errno>> {
    let mut file = match cx.open(place)? {
        Ok(file) => file,
        Err(errno) => return Ok(Err(errno)),
    };
    let mut is_same = true;
    let is_whole = reader.content(cx, size, |_, piece| {
        let found = file.peek(piece.len())?.len().min(piece.len());
        is_same &= file.consume(found) == piece;
        Ok(())
    })?;
    if is_whole { Ok(Ok(is_same)) } else { Err(cut_short()) }
}
