//! Stores on disk, through the real binary: history, many processes at once, and files of earlier versions.

mod format;
mod history;
mod processes;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use support::Ran;
use tempfile::TempDir;

/// A folder for the store `s.db`.
struct Db(TempDir);

impl Db {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn command(&self, args: &[&str]) -> Command {
        support::command(&self.0, &[args, &["--db", "s.db"]].concat())
    }

    fn run(&self, args: &[&str]) -> Ran {
        support::wentle(&self.0, &[args, &["--db", "s.db"]].concat())
    }

    /// The output of a run that must succeed.
    #[track_caller]
    fn ok(&self, args: &[&str]) -> String {
        let ran = self.run(args);
        assert_eq!((ran.status, &*ran.stderr), (0, ""), "{args:?}: {}", ran.stdout);
        ran.stdout
    }

    #[track_caller]
    fn call(&self, call: &str) -> String {
        self.ok(&["-c", call])
    }

    #[track_caller]
    fn fails(&self, args: &[&str], message: &str) {
        let ran = self.run(args);
        assert!(ran.status != 0 && ran.stderr.contains(message), "{args:?}: {ran:?}");
    }
}
