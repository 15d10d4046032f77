//! The ways in which control leaves a command early.

use wentle_runtime::{Halt, Signal, Stop};

/// The result of running or expanding something: by default, an exit status.
pub type Flow<T = u8> = Result<T, Unwind>;

/// Why the commands that would come next do not run. Any message has been printed. Pass it on with `?`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unwind {
    /// A `break` or `continue` with this status, for the loop that is this far out.
    Jump { kind: Jump, loops: u32, status: u8 },
    /// Out of the function or the sourced file.
    Return(u8),
    /// Out of the shell or subshell.
    Exit(u8),
    /// On to the next line of the call, script or `eval`, with status 1, as after an error in arithmetic.
    /// It ends a subshell.
    Abandon,
    /// Like `Abandon`, but through every `eval` and `source`, and out of `bash -c`, as after `shift 1 2`.
    Reset,
    /// Out of the shell, as after `${x?}`: with status 127 from `bash -c` itself, and otherwise 1.
    Fatal,
    /// This shell or subshell dies of a signal.
    Signal(Signal),
    /// The call is stopped or the task was killed.
    Halt(Halt),
}

/// Where a jump lands in its loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    Break,
    Continue,
}

impl Unwind {
    /// Changes the status that a jump carries, as what surrounds a `break` can.
    pub(super) fn with_jump_status(self, change: impl FnOnce(u8) -> u8) -> Self {
        match self {
            Self::Jump { kind, loops, status } => Self::Jump { kind, loops, status: change(status) },
            other => other,
        }
    }
}

impl From<Halt> for Unwind {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<Stop> for Unwind {
    fn from(stop: Stop) -> Self {
        Self::Halt(stop.into())
    }
}
