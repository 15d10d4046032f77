//! `wentle fmt`: lays out a call, stdin, or scripts in place.

mod files;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use wentle_vfs::diff::{hunks, quote};

use crate::call::read_script;
use crate::error::{BROKEN_PIPE, Error, Result};

#[derive(Args)]
#[command(
    after_help = "The exit status is 0, or 1 if --check or --diff found something to change, or 2 after an error."
)]
pub struct FmtArgs {
    /// Scripts to rewrite, and folders to search for scripts. With none, or for `-`, stdin is formatted to stdout
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Format CALL to stdout
    #[arg(short = 'c', value_name = "CALL", allow_hyphen_values = true, conflicts_with = "paths")]
    call: Option<OsString>,
    /// Write nothing, and name what would change
    #[arg(long)]
    check: bool,
    /// Write nothing, and print what would change as a unified diff
    #[arg(long)]
    diff: bool,
}

/// The exit statuses. The worst one counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Clean = 0,
    WouldChange = 1,
    Failed = 2,
}

/// Where a formatted text goes.
#[derive(Clone, Copy)]
enum Destination {
    Stdout,
    SameFile,
}

pub fn run(args: &FmtArgs) -> Result<u8> {
    let results: Box<dyn Iterator<Item = Result<Status>>> = match (&args.call, args.paths.as_slice()) {
        (Some(call), _) => {
            Box::new([format(args, Path::new("-c"), call.as_encoded_bytes(), Destination::Stdout)].into_iter())
        }
        (None, []) if io::stdin().is_terminal() => return Err(Error::NothingToFormat),
        (None, []) => Box::new([format_stdin(args)].into_iter()),
        (None, paths) => {
            Box::new(paths.iter().flat_map(|path| files::scripts(path)).map(|path| format_file(args, &path?)))
        }
    };
    let mut worst = Status::Clean;
    for result in results {
        worst = worst.max(match result {
            Ok(status) => status,
            Err(error) if error.report() == BROKEN_PIPE => return Ok(BROKEN_PIPE),
            Err(_) => Status::Failed,
        });
    }
    Ok(worst as u8)
}

fn format_stdin(args: &FmtArgs) -> Result<Status> {
    let name = Path::new("stdin");
    format(args, name, &read_script(io::stdin()).map_err(|error| Error::io(name, error))?, Destination::Stdout)
}

fn format_file(args: &FmtArgs, path: &Path) -> Result<Status> {
    if path == files::STDIN {
        return format_stdin(args);
    }
    let read = |file: File| Ok((file.metadata()?.is_file(), read_script(file)?));
    let (is_file, text) = File::open(path).and_then(read).map_err(|error| Error::io(path, error))?;
    format(args, path, &text, if is_file { Destination::SameFile } else { Destination::Stdout })
}

fn format(args: &FmtArgs, name: &Path, text: &[u8], destination: Destination) -> Result<Status> {
    let formatted = wentle::format(text).map_err(|error| Error::content(name, error.to_string()))?;
    if args.check || args.diff {
        if formatted == text {
            return Ok(Status::Clean);
        }
        if args.check {
            tell("would format", name);
        }
        if args.diff {
            print(&diff(name, text, &formatted))?;
        }
        return Ok(Status::WouldChange);
    }
    match destination {
        Destination::Stdout => print(&formatted)?,
        Destination::SameFile if formatted == text => {}
        Destination::SameFile => {
            files::replace(name, &formatted).map_err(|error| Error::content(name, format!("not replaced: {error}")))?;
            tell("formatted", name);
        }
    }
    Ok(Status::Clean)
}

fn diff(name: &Path, before: &[u8], after: &[u8]) -> Vec<u8> {
    let name = quote(name.as_os_str().as_encoded_bytes());
    let mut diff = format!("--- {name}\n+++ {name}\n").into_bytes();
    hunks::write(&mut diff, before, after);
    diff
}

fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(Error::Output)
}

fn tell(what: &str, name: &Path) {
    // The status and the files say the same.
    let _ = writeln!(io::stderr(), "{what} {}", name.display());
}
