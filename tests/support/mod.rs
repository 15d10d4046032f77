//! Runs the real binary.

use std::path::Path;
use std::process::{Command, Output, Stdio};

/// What a run of the binary printed, and how it ended.
#[derive(Debug)]
pub struct Ran {
    pub stdout: String,
    pub stderr: String,
    pub status: i32,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).expect("the output is text");
        let status = output.status.code().expect("no signal ends wentle");
        Self { stdout: text(output.stdout), stderr: text(output.stderr), status }
    }
}

/// `wentle ARGS` in `folder`, with no input.
pub fn command(folder: impl AsRef<Path>, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wentle"));
    command.current_dir(folder).args(args).stdin(Stdio::null());
    command
}

/// Runs [`command`] to its end.
pub fn wentle(folder: impl AsRef<Path>, args: &[&str]) -> Ran {
    command(&folder, args).output().expect("the binary starts").into()
}
