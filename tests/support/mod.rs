//! Runs the real binary.

use std::hash::{BuildHasher, RandomState};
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

/// The URL of a store that does not exist yet, on the server of `tests/with-postgres`.
#[allow(dead_code, reason = "not every test binary has a store on the server")]
pub fn vacant_schema() -> String {
    let server = std::env::var("WENTLE_TEST_POSTGRES").expect("tests/with-postgres runs this test");
    format!("{server}&schema=s{:x}", RandomState::new().hash_one(()))
}
