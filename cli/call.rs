//! Runs one call: from `-c`, a script or stdin.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use wentle::CallOptions;

use crate::args::CallArgs;
use crate::error::{Error, Result};
use crate::plain::Printer;
use crate::{history, json, setup};

/// The most bytes in a script. It is read whole, so an endless one must not be.
const LONGEST_SCRIPT: u64 = 64 << 20;

pub fn run(args: &CallArgs) -> Result<u8> {
    let (text, options) = read_call(args)?;
    let options = options.dry_run(args.dry_run);
    let max_output = args.shell.max_output.or((!args.json).then_some(0));
    let mut shell = setup::shell(&args.shell, max_output)?;
    if args.json {
        let outcome = shell.run_with(&text, options)?;
        let diff = args.dry_run.then(|| outcome.diff().unified()).transpose()?;
        json::print(&outcome, diff.as_deref()).map_err(Error::Output)?;
        return Ok(outcome.status());
    }
    let printer = Printer::new().map_err(Error::Output)?;
    // What a cap keeps is known only at the end, so capped output cannot be live.
    let options = if max_output == Some(0) { options.on_output(printer.listener()) } else { options };
    let outcome = shell.run_with(&text, options)?;
    printer.finish(&outcome).map_err(Error::Output)?;
    if args.dry_run && !outcome.diff().is_empty() {
        printer.end_line().map_err(Error::Output)?;
        history::print_diff(outcome.diff())?;
    }
    Ok(outcome.status())
}

/// The text to run, with its stdin and its arguments.
fn read_call(args: &CallArgs) -> Result<(Vec<u8>, CallOptions)> {
    let options = CallOptions::new();
    let (text, options) = match (&args.call, args.words.split_first()) {
        (Some(call), _) => (call.as_encoded_bytes().to_vec(), options),
        (None, Some((script, words))) => {
            let text = File::open(script).and_then(read_script).map_err(|error| Error::io(script, error))?;
            (text, options.script(script.as_encoded_bytes(), words.iter().map(|word| word.as_encoded_bytes())))
        }
        (None, None) if io::stdin().is_terminal() => return Err(Error::NoCall),
        (None, None) => return Ok((read_script(io::stdin()).map_err(|error| Error::io("stdin", error))?, options)),
    };
    Ok(match input() {
        Some(input) => (text, options.stdin(input)),
        None => (text, options),
    })
}

fn read_script(source: impl Read) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    if source.take(LONGEST_SCRIPT + 1).read_to_end(&mut text)? as u64 > LONGEST_SCRIPT {
        return Err(io::Error::other(format!("a script has at most {} MiB", LONGEST_SCRIPT >> 20)));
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
