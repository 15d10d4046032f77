//! Stores in files and on a server, through the real binary: history, many processes at once, outages, and files of
//! earlier versions.

/// Makes a test on each backend of each `fn(Db)`.
macro_rules! on_each_backend {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $test() {
                super::$test(crate::Db::new());
            })+
        }

        mod postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL; tests/run starts one"]
            fn $test() {
                super::$test(crate::Db::on_server());
            })+
        }
    };
}

mod format;
mod history;
mod login;
mod outages;
mod processes;
mod proxy;
mod server;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use support::Ran;
use tempfile::TempDir;

/// A store, and a folder to run the binary in.
struct Db {
    folder: TempDir,
    location: String,
}

fn numbers(text: &str) -> Vec<usize> {
    let mut numbers: Vec<usize> = text.lines().map(|line| line.parse().unwrap()).collect();
    numbers.sort_unstable();
    numbers
}

impl Db {
    /// The file `s.db`.
    fn new() -> Self {
        Self::at("s.db".into())
    }

    fn on_server() -> Self {
        Self::at(support::vacant_schema())
    }

    fn at(location: String) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), location }
    }

    fn command(&self, args: &[&str]) -> Command {
        support::command(&self.folder, &[args, &["--db", &self.location]].concat())
    }

    fn run(&self, args: &[&str]) -> Ran {
        support::wentle(&self.folder, &[args, &["--db", &self.location]].concat())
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
