//! `cp --parents`: makes the directories in a source's path again under the target.

use wentle_vfs::{Errno, Follow, Metadata, path};

use crate::common::copy::{Copier, Mode, Settings};
use crate::common::destination::below;
use crate::common::directories::leading_directories;
use crate::{Context, Result, bytes};

/// A directory on the way to a copy, and what it is to have once the copy is in it.
struct Parent {
    path: Vec<u8>,
    source: Metadata,
    mode: Option<u32>,
}

pub(super) fn copy(copier: &mut Copier<'_, '_>, settings: Settings, source: &[u8], target: &[u8]) -> Result<bool> {
    let destination = below(target, path::trim_slashes(source));
    let mut parents = Vec::new();
    if !copier.cx.fs.stat(path::parent(&destination))?.is_ok_and(|found| found.is_dir()) {
        for directory in leading_directories(source) {
            let Some(parent) = provide(copier.cx, settings, directory, below(target, directory))? else {
                return Ok(false);
            };
            parents.push(parent);
        }
    }
    let is_ok = copier.transfer(source, &destination)?;
    parents.iter().rev().try_for_each(|parent| finish(copier.cx, settings, parent))?;
    Ok(is_ok)
}

/// Makes sure that `path` is a directory that can be filled. `None` if it is not, which has been reported.
fn provide(cx: &mut Context<'_>, settings: Settings, original: &[u8], path: Vec<u8>) -> Result<Option<Parent>> {
    let existing = cx.fs.stat(&path)?;
    if existing.is_ok_and(|found| !found.is_dir()) {
        return cx.error(bytes![cx.charset.quote_always(&path), " exists but is not a directory"]).map(|()| None);
    }
    let (source, own_mode) = match (cx.fs.stat(original)?, cx.fs.own_mode(original)?) {
        (Ok(source), Ok(mode)) if source.is_dir() => (source, mode),
        (found, _) => {
            let errno = found.err().unwrap_or(Errno::NotDirectory);
            return cx.action_error("failed to get attributes of", original, errno).map(|()| None);
        }
    };
    let mut mode = (settings.keep.mode == Mode::Kept).then_some(own_mode);
    if existing.is_err() {
        let wanted = if settings.keep.mode == Mode::Fresh { 0o777 } else { own_mode };
        if let Err(errno) = cx.fs.create_dir(&path, wanted)? {
            return cx.action_error("cannot make directory", &path, errno).map(|()| None);
        }
        if settings.is_verbose {
            cx.out.write(bytes![original, " -> ", path, "\n"])?;
        }
        if let Ok(made) = cx.fs.own_mode(&path)?
            && made & 0o700 != 0o700
        {
            mode = mode.or(Some(made));
            if let Err(errno) = cx.fs.set_mode(&path, made | 0o700)? {
                return cx.action_error("setting permissions for", &path, errno).map(|()| None);
            }
        }
    }
    Ok(Some(Parent { path, source, mode }))
}

fn finish(cx: &mut Context<'_>, settings: Settings, Parent { path, source, mode }: &Parent) -> Result<()> {
    if settings.keep.times
        && let Err(errno) = cx.fs.set_times(path, Follow::Yes, Some(source.accessed), Some(source.modified))?
    {
        return cx.action_error("failed to preserve times for", path, errno);
    }
    match mode.map(|mode| cx.fs.set_mode(path, mode)).transpose()? {
        Some(Err(errno)) => cx.action_error("failed to preserve permissions for", path, errno),
        _ => Ok(()),
    }
}
