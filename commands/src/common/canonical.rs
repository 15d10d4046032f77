//! Absolute names for paths that need not exist, as `realpath`, `readlink -f` and `ln -r` make them.

use foldhash::HashSet;
use wentle_vfs::{Errno, Fs, path};

use crate::Result;

/// Links are followed this often before the walk starts to look for a loop.
const UNCHECKED_LINKS: usize = 20;
/// A loop that makes the path longer each time never repeats itself.
const MOST_LINKS: usize = 1000;

/// How much of a path has to exist.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Required {
    All,
    AllButLast,
    Nothing,
}

/// What becomes of the links in a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Symlinks {
    Resolve,
    Keep,
}

/// `name` from the root, with no `.`, `..` or repeated slash.
pub(crate) fn canonicalize(
    fs: Fs<'_>,
    name: &[u8],
    required: Required,
    symlinks: Symlinks,
) -> Result<Result<Vec<u8>, Errno>> {
    if name.is_empty() {
        return Ok(Err(Errno::NotFound));
    }
    if symlinks == Symlinks::Resolve
        && let Ok(found) = fs.canonicalize(name)?
    {
        return Ok(Ok(found));
    }
    let mut done = match if path::is_absolute(name) { Ok(b"/".to_vec()) } else { fs.canonicalize(b".")? } {
        Ok(start) => start,
        failed => return Ok(failed),
    };
    let (mut todo, mut at) = (name.to_vec(), 0);
    let (mut followed, mut seen) = (0, HashSet::default());
    while let Some(start) = todo[at..].iter().position(|&byte| byte != b'/').map(|slashes| at + slashes) {
        fs.task.tick()?;
        at = memchr::memchr(b'/', &todo[start..]).map_or(todo.len(), |length| start + length);
        let (before, rest) = (done.len(), &todo[at..]);
        match &todo[start..at] {
            b"." => continue,
            b".." => {
                done.truncate(path::parent(&done).len());
                continue;
            }
            next => path::push(&mut done, next),
        }
        let link = if symlinks == Symlinks::Resolve { fs.read_link(&done)? } else { Err(Errno::Invalid) };
        let problem = match link {
            Ok(target) => {
                followed += 1;
                if followed <= UNCHECKED_LINKS || followed <= MOST_LINKS && seen.insert(done.clone()) {
                    done.truncate(if path::is_absolute(&target) { 1 } else { before });
                    (todo, at) = ([&target, rest].concat(), 0);
                    continue;
                }
                Some(Errno::Loop)
            }
            Err(_) if required == Required::Nothing => None,
            Err(_) if needs_directory(rest) => fs.stat(&[&done, b"/".as_slice()].concat())?.err(),
            Err(_) if symlinks == Symlinks::Keep && rest.is_empty() => fs.stat(&done)?.err(),
            Err(errno) => Some(errno).filter(|&errno| errno != Errno::Invalid),
        };
        match (problem, required) {
            (None, _) | (_, Required::Nothing) => {}
            (Some(Errno::NotFound), Required::AllButLast) if path::components(rest).next().is_none() => {}
            (Some(errno), _) => return Ok(Err(errno)),
        }
    }
    Ok(Ok(done))
}

/// As `realpath -m`, where nothing need exist. `None` for an empty path or a working directory that is gone.
pub(crate) fn resolve(fs: Fs<'_>, name: &[u8]) -> Result<Option<Vec<u8>>> {
    Ok(canonicalize(fs, name, Required::Nothing, Symlinks::Resolve)?.ok())
}

/// Whether nothing in `rest` would show that the name before it is no directory, though it has to be one.
fn needs_directory(rest: &[u8]) -> bool {
    !rest.is_empty() && path::components(rest).find(|&name| name != b".").is_none_or(|name| name == b"..")
}

/// The way from the directory `base` to `target`. Both are canonical.
pub(crate) fn relative(target: &[u8], base: &[u8]) -> Vec<u8> {
    let shared = path::components(target).zip(path::components(base)).take_while(|(a, b)| a == b).count();
    let up = path::components(base).skip(shared).map(|_| b"..".as_slice());
    let names: Vec<_> = up.chain(path::components(target).skip(shared)).collect();
    if names.is_empty() { b".".to_vec() } else { names.join(&b'/') }
}
