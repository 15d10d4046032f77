//! Physical paths of files that need not exist, and the way from one path to another.

use foldhash::HashSet;
use wentle_vfs::{Fs, path};

use crate::Result;

/// As `realpath -m`: the absolute path with every link resolved. What is missing, and a link that leads back to
/// itself, stays as it is written. `None` for an empty path or a working directory that is gone.
pub(crate) fn resolve(fs: Fs<'_>, name: &[u8]) -> Result<Option<Vec<u8>>> {
    let start = if path::is_absolute(name) { Ok(b"/".to_vec()) } else { fs.canonicalize(b".")? };
    let Some(mut resolved) = start.ok().filter(|_| !name.is_empty()) else { return Ok(None) };
    let mut rest: Vec<_> = path::components(name).rev().map(<[u8]>::to_vec).collect();
    // A link that comes up again with as much left to resolve is part of a loop.
    let mut followed = HashSet::default();
    let mut memory = fs.task.budget().reservation();
    while let Some(next) = rest.pop() {
        fs.task.tick()?;
        let candidate = path::normalize(&path::join(&resolved, &next));
        match fs.read_link(&candidate)? {
            Ok(target) if followed.insert((candidate.clone(), rest.len())) => {
                memory.grow(candidate.len() + target.len() * size_of::<Vec<u8>>())?;
                rest.extend(path::components(&target).rev().map(<[u8]>::to_vec));
                if path::is_absolute(&target) {
                    resolved.truncate(1);
                }
            }
            _ => resolved = candidate,
        }
    }
    Ok(Some(resolved))
}

/// The relative path that leads to `target` from `directory`. Both are absolute and normalized.
pub(crate) fn relative(target: &[u8], directory: &[u8]) -> Vec<u8> {
    let shared = path::components(target).zip(path::components(directory)).take_while(|(a, b)| a == b).count();
    let up = path::components(directory).skip(shared).map(|_| &b".."[..]);
    let names: Vec<_> = up.chain(path::components(target).skip(shared)).collect();
    if names.is_empty() { b".".to_vec() } else { names.join(&b'/') }
}
