//! The escape sequences that make a name a link in a terminal.

use wentle_vfs::{Fs, path};

use crate::common::identity::HOST_NAME;
use crate::{Result, bytes};

/// Ends the text of a link.
pub(super) const CLOSE: &[u8] = b"\x1b]8;;\x1b\\";

/// After this many, a link that is met twice counts as a loop.
const TRUSTED_LINKS: usize = 20;

/// Starts the text of a link to the absolute path `location`.
pub(super) fn open(location: &[u8]) -> Vec<u8> {
    let mut text = bytes!["\x1b]8;;file://", HOST_NAME];
    for &byte in location {
        if byte.is_ascii_alphanumeric() || b"/~-._".contains(&byte) {
            text.push(byte);
        } else {
            text.extend_from_slice(format!("%{byte:02x}").as_bytes());
        }
    }
    text.extend_from_slice(b"\x1b\\");
    text
}

/// The absolute path that `start` leads to, following links as far as they go. Nothing has to exist.
pub(super) fn locate(fs: Fs<'_>, start: &[u8]) -> Result<Vec<u8>> {
    let names_of = |path: &[u8]| path::components(path).rev().map(<[u8]>::to_vec).collect::<Vec<_>>();
    let mut located = if path::is_absolute(start) { b"/".to_vec() } else { fs.cwd.to_vec() };
    let mut names = names_of(start);
    let mut followed: Vec<Vec<u8>> = Vec::new();
    while let Some(name) = names.pop() {
        fs.task.tick()?;
        let next = path::normalize(&path::join(&located, &name));
        match fs.read_link(&next)? {
            Ok(target) if !followed.iter().skip(TRUSTED_LINKS).any(|link| *link == next) => {
                if path::is_absolute(&target) {
                    located = b"/".into();
                }
                names.extend(names_of(&target));
                followed.push(next);
            }
            _ => located = next,
        }
    }
    Ok(located)
}
