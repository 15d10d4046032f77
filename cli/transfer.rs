//! `wentle import`, `wentle export` and `wentle copy`.

use std::fs;
use std::io::{self, Write};

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use wentle::{Progress, Transferred};
use wentle_vfs::transfer::check_path;

use crate::args::{CopyArgs, ExportArgs, ImportArgs};
use crate::error::{Error, Result};
use crate::history::count;
use crate::setup::{IfMissing, open_store};

pub fn import(args: &ImportArgs) -> Result<u8> {
    let path = args.path.as_encoded_bytes();
    // Checked first, so that a slip of the hand leaves no empty store behind.
    fs::read_dir(&args.host_dir).map_err(|error| Error::io(&args.host_dir, error))?;
    check_path(path)?;
    let store = open_store(&args.store.db, args.store.branch.as_deref(), IfMissing::Create(None))?;
    report("imported", &store.import(&args.host_dir, path, "import", progress_bar())?)
}

pub fn export(args: &ExportArgs) -> Result<u8> {
    let store = open_store(&args.store.db, args.store.branch.as_deref(), IfMissing::Fail)?;
    let store = args.at.map_or(Ok(store.clone()), |commit| store.at(commit))?;
    report("exported", &store.export(args.path.as_encoded_bytes(), &args.host_dir, progress_bar())?)
}

pub fn copy(args: &CopyArgs) -> Result<u8> {
    open_store(&args.from, None, IfMissing::Fail)?.copy_to(&args.to, progress_bar())?;
    let branches = open_store(&args.to, None, IfMissing::Fail)?.branches()?.len() as u64;
    writeln!(io::stdout(), "copied {}", count(branches, "branch", "branches")).map_err(Error::Output)?;
    Ok(0)
}

/// Draws on stderr if that is a terminal, and clears the line when dropped.
fn progress_bar() -> impl FnMut(Progress) {
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    move |progress| {
        bar.set_length(progress.total_bytes);
        bar.set_position(progress.bytes);
    }
}

fn report(verb: &str, summary: &Transferred) -> Result<u8> {
    for skipped in &summary.skipped {
        writeln!(io::stderr(), "wentle: left out {}, which is {}", skipped.path.display(), skipped.what)
            .map_err(Error::Output)?;
    }
    let files = count(summary.files, "file", "files");
    let directories = count(summary.directories, "directory", "directories");
    let links = count(summary.links, "link", "links");
    writeln!(io::stdout(), "{verb} {files} ({}), {directories} and {links}", HumanBytes(summary.bytes))
        .map_err(Error::Output)?;
    Ok(0)
}
