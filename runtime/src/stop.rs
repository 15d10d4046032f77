//! The ways in which work ends: by itself, by a signal, or because the whole call is stopped.

use std::sync::Arc;

/// Why a call was stopped. A stopped call keeps its output so far and changes nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Stop(Arc<Reason>);

/// Behind a pointer, so that a `Result` with a stop in it stays small on hot paths.
#[derive(Debug, PartialEq, Eq)]
struct Reason {
    kind: StopKind,
    message: String,
}

/// The kinds of [`Stop`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StopKind {
    /// The call is not valid bash.
    Syntax,
    /// The real tools accept something that wentle does not.
    Unsupported,
    /// The call ran out of time.
    Time,
    /// The call reached another limit: commands, memory, bytes written or depth.
    Limit,
    /// Another call changed what this one read or wrote.
    Conflict,
    /// The host refused the call's changes.
    Vetoed,
    /// The host cancelled the call.
    Cancelled,
    /// One of the host's callbacks failed.
    Host,
    /// The store failed.
    Store,
}

impl StopKind {
    /// The exit status of a call that is stopped in this way.
    pub fn status(self) -> u8 {
        match self {
            Self::Syntax | Self::Unsupported => 2,
            Self::Time => 124,
            Self::Limit | Self::Conflict | Self::Vetoed | Self::Host | Self::Store => 125,
            Self::Cancelled => 130,
        }
    }

    /// A lower-case name for logs and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::Unsupported => "unsupported",
            Self::Time => "time",
            Self::Limit => "limit",
            Self::Conflict => "conflict",
            Self::Vetoed => "vetoed",
            Self::Cancelled => "cancelled",
            Self::Host => "host",
            Self::Store => "store",
        }
    }
}

impl Stop {
    /// A stop whose message, one line in a model's terms, becomes the call's notice.
    #[doc(hidden)]
    pub fn new(kind: StopKind, message: impl Into<String>) -> Self {
        Self(Arc::new(Reason { kind, message: message.into() }))
    }

    /// Says "`what` is not supported; `instead`". The advice may be empty.
    #[doc(hidden)]
    pub fn unsupported(what: impl std::fmt::Display, instead: &str) -> Self {
        let separator = if instead.is_empty() { "" } else { "; " };
        Self::new(StopKind::Unsupported, format!("{what} is not supported{separator}{instead}"))
    }

    /// A stop for a limit other than time.
    #[doc(hidden)]
    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(StopKind::Limit, message)
    }

    /// What kind of stop this is.
    pub fn kind(&self) -> StopKind {
        self.0.kind
    }

    /// What the model is told.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

/// A signal, by its Linux number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Signal(pub u8);

impl Signal {
    /// `SIGKILL`.
    pub const KILL: Self = Self(9);
    /// `SIGPIPE`.
    pub const PIPE: Self = Self(13);
    /// `SIGTERM`.
    pub const TERM: Self = Self(15);
}

/// Why the running task has to unwind. Pass it on with `?`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Halt {
    /// The whole call is stopped.
    Stop(Stop),
    /// This task was sent a signal; the others go on.
    Killed(Signal),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

/// How a command or a task ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// By itself, with this status.
    Code(u8),
    /// By a signal.
    Signal(Signal),
}

impl Exit {
    /// The status as `$?` shows it.
    pub fn status(self) -> u8 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => signal.0.wrapping_add(128),
        }
    }
}
