//! The failures of the command line itself, as opposed to those of a call.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use wentle::transfer::TransferError;
use wentle::{OverlayError, StoreError};

/// The status of a process that `SIGPIPE` has ended.
pub const BROKEN_PIPE: u8 = 141;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("nothing to run: give -c CALL or a script, or pipe a call in; `wentle --help` says more")]
    NoCall,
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
            Self::NoCall | Self::Setup(_) => 2,
            _ => 125,
        };
        // If stderr is gone too, the status is all that is left.
        let _ = writeln!(io::stderr(), "wentle: {self}");
        status
    }
}
