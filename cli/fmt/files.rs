//! Finds the shell scripts in a folder, and replaces a file in one step.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};

pub const STDIN: &str = "-";

const EXTENSIONS: [&str; 2] = ["sh", "bash"];
const SHELLS: [&[u8]; 3] = [b"sh", b"bash", b"dash"];
/// As much of a `#!` line as Linux reads.
const LONGEST_SHEBANG: u64 = 256;

/// The scripts under `path` by name if it is a folder, and otherwise `path` itself, whatever it holds.
pub fn scripts(path: &Path) -> Vec<Result<PathBuf>> {
    if path == STDIN || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden_folder(entry));
    let script = |entry: walkdir::Result<DirEntry>| match entry {
        Ok(entry) if !entry.file_type().is_file() => Ok(None),
        Ok(entry) => match is_script(entry.path()) {
            Ok(is_script) => Ok(is_script.then(|| entry.into_path())),
            Err(error) => Err(Error::io(entry.path(), error)),
        },
        Err(error) => {
            let place = error.path().unwrap_or(path).to_owned();
            Err(Error::io(place, error.into_io_error().unwrap_or_else(|| io::Error::other("a loop of folders"))))
        }
    };
    entries.filter_map(|entry| script(entry).transpose()).collect()
}

fn is_hidden_folder(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_type().is_dir() && entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// A `#!` line decides, and without one the extension does.
fn is_script(path: &Path) -> io::Result<bool> {
    let has_extension = path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known));
    let mut head = Vec::new();
    match File::open(path).and_then(|file| file.take(LONGEST_SHEBANG).read_to_end(&mut head)) {
        // Nothing says that this file is a script, so it is not this command's failure.
        Err(_) if !has_extension => Ok(false),
        Err(error) => Err(error),
        Ok(_) => Ok(interpreter(&head).map_or(has_extension, |name| SHELLS.contains(&name))),
    }
}

/// The program that a `#!` line names, directly or through `env`.
fn interpreter(head: &[u8]) -> Option<&[u8]> {
    let line = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).strip_prefix(b"#!")?.lines().next()?;
    let words =
        line.split(u8::is_ascii_whitespace).filter(|word| !matches!(word, [] | [b'-', ..]) && !word.contains(&b'='));
    words.filter_map(|word| word.rsplit_str("/").next()).find(|name| *name != b"env")
}

/// Gives the file at `path`, or the one that it links to, a new content. It keeps its mode and its owner.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    let old = fs::metadata(&path)?;
    let mut new = tempfile::Builder::new().prefix(".wentle-fmt").tempfile_in(path.parent().unwrap_or(&path))?;
    new.write_all(content)?;
    // Before the mode, since a change of owner clears the set-id bits.
    fchown(new.as_file(), Some(old.uid()), Some(old.gid()))
        .map_err(|error| io::Error::new(error.kind(), format!("cannot keep its owner and group: {error}")))?;
    new.as_file().set_permissions(old.permissions())?;
    new.as_file().sync_all()?;
    new.persist(&path).map(drop).map_err(|failure| failure.error)
}
