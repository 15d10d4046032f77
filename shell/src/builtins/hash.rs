//! `hash`.

use std::cmp::Reverse;

use wentle_commands::bytes;

use super::arguments::Options;
use super::{Args, Builtin, Failure, Outcome};
use crate::exec::Interpreter;
use crate::options::Opt;
use crate::variables::bucket;

pub static HASH: Builtin = Builtin::new(
    "hash",
    "[-lr] [-p pathname] [-dt] [name ...]",
    "Lists or changes the remembered places of programs. -r forgets them.",
    hash,
);

/// The size of bash's table, which decides the order of the listing.
const BUCKETS: u32 = 256;

fn hash(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    if !shell.is_on(Opt::HashAll) {
        return Err(Failure::error("hashing disabled"));
    }
    let options = args.options("dlp:rt")?;
    if let (Some(letter), []) = (options.last_of(b"d").or(options.last_of(b"t")), options.operands) {
        return Err(Failure::error(bytes!["-", [letter], ": option requires an argument"]));
    }
    if options.has(b'r') {
        shell.hashed_mut().clear();
    } else if options.operands.is_empty() {
        return list(shell, options.has(b'l'));
    }
    let mut status = 0;
    for name in options.operands {
        if let Some(problem) = treat(shell, &options, name)? {
            args.warn(shell, problem)?;
            status = 1;
        }
    }
    Ok(status)
}

/// Does with `name` what the options ask, or says why not.
fn treat(shell: &mut Interpreter<'_>, options: &Options<'_>, name: &[u8]) -> Outcome<Option<Vec<u8>>> {
    let missing = Some(bytes![name, ": not found"]);
    if options.has(b't') {
        let Some(path) = shell.recall(name) else { return Ok(missing) };
        shell.print(match options.operands.len() {
            _ if options.has(b'l') => reusable(name, &path),
            1 => bytes![path, "\n"],
            _ => bytes![name, "\t", path, "\n"],
        })?;
    } else if name.contains(&b'/') {
        // A path needs no search, so there is nothing to remember.
    } else if let Some(path) = options.value(b'p') {
        if shell.with_fs(|fs| Ok(fs.stat(path)?.is_ok_and(|metadata| metadata.is_dir())))? {
            return Ok(Some(bytes![path, ": Is a directory"]));
        }
        shell.make_room(name.len() + path.len())?;
        shell.remember(name, path, 0);
    } else if options.has(b'd') {
        let Some(index) = shell.hashed().iter().position(|entry| entry.name == name) else { return Ok(missing) };
        shell.hashed_mut().remove(index);
    } else if !shell.state.functions.contains_key(name) && shell.builtin(name).is_none() {
        match shell.search(name, None)? {
            Some(path) if shell.is_executable(&path)? => shell.remember(name, &path, 0),
            _ => return Ok(missing),
        }
    }
    Ok(None)
}

fn list(shell: &Interpreter<'_>, is_reusable: bool) -> Outcome {
    let mut entries: Vec<_> = shell.hashed().iter().enumerate().collect();
    entries.sort_by_key(|&(age, entry)| (bucket(&entry.name, BUCKETS), Reverse(age)));
    let mut text = match entries.is_empty() {
        true if shell.is_on(Opt::Posix) => Vec::new(),
        _ if is_reusable => Vec::new(),
        true => bytes!["hash: hash table empty\n"],
        false => bytes!["hits\tcommand\n"],
    };
    for (_, entry) in entries {
        text.extend(match is_reusable {
            true => reusable(&entry.name, &entry.path),
            false => bytes![format!("{:4}\t", entry.hits), entry.path, "\n"],
        });
    }
    shell.print(text).map(|()| 0)
}

fn reusable(name: &[u8], path: &[u8]) -> Vec<u8> {
    bytes!["builtin hash -p ", path, " ", name, "\n"]
}
