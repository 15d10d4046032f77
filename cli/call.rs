//! Runs one call: from `-c`, a script or stdin.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::sync::Arc;

use clap::CommandFactory;
use wentle::{CallOptions, Outcome};

use crate::args::{CallArgs, Cli, RunArgs};
use crate::error::{Error, Result};
use crate::plain::Printer;
use crate::session::{Reader, Session};
use crate::{history, json, prompt};

/// The most bytes in a script or a configuration. Each is read whole, so an endless one must not be.
const LONGEST_TEXT: u64 = 64 << 20;

pub fn run(args: &CallArgs) -> Result<u8> {
    if args.call.is_none() && args.words.is_empty() && io::stdin().is_terminal() {
        return prompt::run(&args.run);
    }
    let (text, options) = read_call(args)?;
    let printer = Printer::new().map_err(Error::Output)?;
    Ok(run_and_print(&mut open(&args.run)?, &args.run, &text, options, &printer)?.status())
}

pub fn open(args: &RunArgs) -> Result<Session> {
    Session::open(args, if args.json { Reader::Model } else { Reader::Anyone })
}

pub fn run_and_print(
    session: &mut Session,
    args: &RunArgs,
    text: &[u8],
    options: CallOptions,
    printer: &Arc<Printer>,
) -> Result<Outcome> {
    if args.json {
        let outcome = session.run(text, options)?;
        let diff = args.dry_run.then(|| outcome.diff().unified()).transpose()?;
        let line = format!("{}\n", json::outcome(&outcome, diff.as_deref()));
        return io::stdout().write_all(line.as_bytes()).map(|()| outcome).map_err(Error::Output);
    }
    // What a cap keeps is known only at the end, so capped output cannot be live.
    let options = if session.is_capped() { options } else { options.on_output(printer.listener()) };
    let outcome = session.run(text, options)?;
    printer.finish(&outcome).map_err(Error::Output)?;
    if args.dry_run && !outcome.diff().is_empty() {
        printer.end_line().map_err(Error::Output)?;
        history::print_diff(outcome.diff())?;
    }
    Ok(outcome)
}

/// The text to run, with its stdin and its arguments.
fn read_call(args: &CallArgs) -> Result<(Vec<u8>, CallOptions)> {
    let options = CallOptions::new();
    let (text, options) = match (&args.call, args.words.split_first()) {
        (Some(call), _) => (call.as_encoded_bytes().to_vec(), options),
        (None, Some((script, words))) => {
            let text = File::open(script).and_then(read_script).map_err(|error| unreadable(script, error))?;
            (text, options.script(script.as_encoded_bytes(), words.iter().map(|word| word.as_encoded_bytes())))
        }
        (None, None) => return Ok((read_script(io::stdin()).map_err(|error| Error::io("stdin", error))?, options)),
    };
    Ok(match input() {
        Some(input) => (text, options.stdin(input)),
        None => (text, options),
    })
}

/// A word that is no command, or a command after a flag, is taken for a script.
fn unreadable(script: &OsStr, error: io::Error) -> Error {
    let is_word =
        error.kind() == io::ErrorKind::NotFound && !script.as_encoded_bytes().iter().any(|it| b"/.".contains(it));
    match Cli::command().find_subcommand(script) {
        Some(command) if is_word => Error::LateCommand(command.get_name().to_owned()),
        None if is_word => Error::NoCommand(script.display().to_string()),
        _ => Error::io(script, error),
    }
}

pub fn read_script(source: impl Read) -> io::Result<Vec<u8>> {
    read_whole(source, "a script")
}

pub fn read_whole(source: impl Read, what: &str) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    if source.take(LONGEST_TEXT + 1).read_to_end(&mut text)? as u64 > LONGEST_TEXT {
        return Err(io::Error::other(format!("{what} has at most {} MiB", LONGEST_TEXT >> 20)));
    }
    Ok(text)
}

/// This process's stdin, unless it is a terminal or `/dev/null`. A call sees any input as a pipe, and `rg WORD` would
/// search that in place of the tree.
fn input() -> Option<File> {
    let stdin = File::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
    let device = stdin.metadata().ok().filter(|metadata| metadata.file_type().is_char_device());
    let is_null = device.is_some_and(|device| fs::metadata("/dev/null").is_ok_and(|null| null.rdev() == device.rdev()));
    (!is_null && !stdin.is_terminal()).then_some(stdin)
}
