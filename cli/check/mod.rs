//! `wentle check`: tells what calls and scripts would do, without running them.

mod listing;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};
use wentle::check::{Fact, Finding, Report, Verdict};
use wentle::{Reach, Shell};

use crate::args::{RunArgs, ShellArgs};
use crate::call::read_whole;
use crate::error::{Error, Result};
use crate::session::{Reader, Session};

pub const AFTER_HELP: &str = "Examples:
  wentle check -c 'cd src && grep -rn TODO . | head'
  wentle check --mount . --json deploy.sh

The exit status is 0 for read-only, 1 if it may write, 3 if a part is unknown, and 2 if a part would be refused.
A file that cannot be read gives 125.";

#[derive(Args)]
pub struct CheckArgs {
    /// Check CALL
    #[arg(short = 'c', value_name = "CALL", allow_hyphen_values = true, conflicts_with = "files")]
    call: Option<OsString>,
    /// Scripts on the host, which may be given any arguments. With neither these nor -c, the call is read from stdin
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Give one JSON object for each input: file, verdict, complete, findings
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    shell: ShellArgs,
}

pub fn run(args: &CheckArgs) -> Result<u8> {
    let session = Session::open(&RunArgs { dry_run: true, json: false, shell: args.shell.clone() }, Reader::Anyone)?;
    let shell = session.shell();
    let call = match &args.call {
        Some(call) => call.as_encoded_bytes().to_vec(),
        None if !args.files.is_empty() => return check_files(args, shell),
        None if io::stdin().is_terminal() => return Err(Error::NothingToCheck),
        None => read_whole(io::stdin(), "a call").map_err(|error| Error::io("stdin", error))?,
    };
    let report = shell.check(&call);
    print(args, None, &call, &report)?;
    Ok(status(report.verdict()))
}

/// A file that cannot be read does not stop the others.
fn check_files(args: &CheckArgs, shell: &Shell) -> Result<u8> {
    let (mut gravest, mut failure) = (Verdict::ReadOnly, None);
    for path in &args.files {
        match File::open(path).and_then(|file| read_whole(file, "a script")) {
            Ok(script) => {
                let report = shell.check_script(&script);
                print(args, Some(path), &script, &report)?;
                gravest = gravest.max(report.verdict());
            }
            Err(error) => failure = Some(Error::io(path, error).report()),
        }
    }
    Ok(failure.unwrap_or(status(gravest)))
}

fn status(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::ReadOnly => 0,
        Verdict::Writes => 1,
        Verdict::Refused => 2,
        _ => 3,
    }
}

fn print(args: &CheckArgs, file: Option<&Path>, text: &[u8], report: &Report) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = if args.json {
        writeln!(out, "{}", object(file, report))
    } else {
        listing::write(&mut out, file, text, report)
    };
    written.and_then(|()| out.flush()).map_err(Error::Output)
}

fn object(file: Option<&Path>, report: &Report) -> Value {
    json!({
        "file": file.map(Path::to_string_lossy),
        "verdict": report.verdict().name(),
        "complete": report.is_complete(),
        "findings": report.findings().iter().map(finding).collect::<Value>(),
    })
}

fn finding(finding: &Finding) -> Value {
    let fact = finding.fact();
    let mut object = json!({
        "kind": fact.name(),
        "subject": String::from_utf8_lossy(fact.subject()),
        "line": finding.line(),
        "start": finding.span().start,
        "end": finding.span().end,
    });
    if let Fact::Path(effect) = fact {
        object["subtree"] = (effect.reach() == Reach::Subtree).into();
    }
    object
}
