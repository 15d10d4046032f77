//! The failures of the command line itself, as opposed to those of a call.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use wentle::TransferError;
use wentle::{OverlayError, StoreError};

use crate::secrets::conceal;

/// The status of a process that `SIGPIPE` has ended.
pub const BROKEN_PIPE: u8 = 141;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("'{0}' is neither a command nor a script; `wentle --help` lists the commands, and -c runs a call")]
    NoCommand(String),
    #[error("a command comes before its flags: wentle {0} [OPTIONS]")]
    LateCommand(String),
    #[error("nothing to format: give -c CALL, scripts or folders, or pipe a script in")]
    NothingToFormat,
    #[error("--at needs a store; give --db")]
    NoStore,
    #[error("nothing to check: give -c CALL or a script, or pipe a call in")]
    NothingToCheck,
    /// `place` is the file, with the line if there is one.
    #[error("{place}: {problem}")]
    Config { place: String, problem: String },
    #[error("cannot open the audit {}: {error}", path.display())]
    OpenAudit { path: PathBuf, error: io::Error },
    /// A model may be shown this, so it names no path of the host.
    #[error("cannot write the audit: {error}; {}", what_was_kept(*.commit))]
    WriteAudit { error: io::Error, commit: Option<u64> },
    #[error("cannot use the terminal: {0}")]
    Terminal(Box<dyn std::error::Error + Send>),
    #[error("the MCP server failed: {0}")]
    Mcp(Box<dyn std::error::Error + Send>),
    #[error(transparent)]
    Setup(#[from] wentle::BuildError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Transfer(#[from] TransferError),
    #[error(transparent)]
    Overlay(#[from] OverlayError),
    #[error("cannot apply: {error}; {advice}", error = .0, advice = way_on(.0))]
    Apply(OverlayError),
    #[error("{}: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
    /// A file was read, and what it holds is wrong.
    #[error("{}: {problem}", path.display())]
    Content { path: PathBuf, problem: String },
    #[error("cannot write the output: {0}")]
    Output(io::Error),
}

fn way_on(error: &OverlayError) -> &'static str {
    match error {
        OverlayError::Changed(_) => "nothing was written. `wentle diff` shows what --force would overwrite",
        OverlayError::OwnFile(_) => "nothing was written. Undo that change",
        _ => "run it again to finish",
    }
}

fn what_was_kept(commit: Option<u64>) -> String {
    match commit {
        Some(commit) => format!("the call's changes had been recorded, and are commit {commit}"),
        None => "the call changed no file".to_owned(),
    }
}

/// Says something in wentle's own name. If stderr is gone, there is nobody to tell.
pub fn tell(message: impl Display) {
    drop(writeln!(io::stderr(), "wentle: {}", conceal(message.to_string())));
}

impl Error {
    pub fn io(path: impl AsRef<Path>, error: io::Error) -> Self {
        Self::Io { path: path.as_ref().to_owned(), error }
    }

    pub fn content(path: &Path, problem: impl Into<String>) -> Self {
        Self::Content { path: path.to_owned(), problem: problem.into() }
    }

    /// Tells the user, and gives the exit status.
    pub fn report(&self) -> u8 {
        let status = match self {
            // The reader has seen all that it wants.
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => return BROKEN_PIPE,
            Self::NoCommand(_) | Self::LateCommand(_) | Self::NoStore | Self::NothingToFormat => 2,
            Self::NothingToCheck | Self::Config { .. } | Self::OpenAudit { .. } | Self::Setup(_) => 2,
            _ => 125,
        };
        tell(self);
        status
    }
}
