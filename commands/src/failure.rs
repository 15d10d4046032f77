//! The ways in which a program ends early.

use wentle_runtime::{Halt, Signal, Stop};
use wentle_vfs::Errno;

/// The result of a step in a program.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why a program ends early. One that is passed on with `?` is reported as the GNU tools usually report it.
#[derive(Debug)]
pub enum Failure {
    /// The call is stopped or the task was killed. Always pass this on.
    Halt(Halt),
    /// A read failed. To go on with the next file, see [`Recover::read_error`].
    Read(Errno),
    /// A write failed. A broken pipe ends the program quietly, as `SIGPIPE` does.
    Write(Errno),
    /// The program gives up, with a message.
    Fatal(Box<Fatal>),
    /// The program dies of a signal, as `env` does when its command has.
    Signal(Signal),
    /// The program was asked for its help.
    Help,
}

/// A program's last message.
#[derive(Debug)]
pub struct Fatal {
    pub(crate) message: Vec<u8>,
    pub(crate) form: Form,
    /// `None` is the program's usual status for trouble.
    pub(crate) status: Option<u8>,
    pub(crate) notice: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Named,
    Usage,
    BadOption,
    Verbatim,
}

impl Failure {
    /// Prints `NAME: message`.
    pub fn fatal(message: impl Into<Vec<u8>>) -> Self {
        Self::with_form(Form::Named, message)
    }

    /// Prints `NAME: message`, unless it is empty, and then the line that points to `--help`.
    pub fn usage(message: impl Into<Vec<u8>>) -> Self {
        Self::with_form(Form::Usage, message)
    }

    /// Prints `text` and nothing else.
    pub fn verbatim(text: impl Into<Vec<u8>>) -> Self {
        Self::with_form(Form::Verbatim, text)
    }

    /// Stops the call with "`what` is not supported; `instead`". The advice is for a model, and may be empty.
    pub fn unsupported(what: impl std::fmt::Display, instead: &str) -> Self {
        Stop::unsupported(what, instead).into()
    }

    /// Ends with `status` in place of the program's usual status for trouble.
    pub fn status(mut self, status: u8) -> Self {
        if let Self::Fatal(fatal) = &mut self {
            fatal.status = Some(status);
        }
        self
    }

    /// Adds a notice, for a message that is not quite the real tool's.
    pub(crate) fn with_notice(mut self, notice: impl Into<String>) -> Self {
        if let Self::Fatal(fatal) = &mut self {
            fatal.notice = Some(notice.into());
        }
        self
    }

    /// Says that the real `program` would print more of its usage, which is not ours to copy.
    pub(crate) fn usage_is_short(self, program: &str) -> Self {
        self.with_notice(format!("the usage is cut short; `{program} --help` lists the options"))
    }

    pub(crate) fn with_form(form: Form, message: impl Into<Vec<u8>>) -> Self {
        Self::Fatal(Box::new(Fatal { message: message.into(), form, status: None, notice: None }))
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Halt(stop.into())
    }
}

/// Takes the errors that a program can outlive out of a result, and leaves the others for `?`.
pub trait Recover<T> {
    /// Takes out a failed read.
    fn read_error(self) -> Result<Result<T, Errno>>;

    /// Takes out a failed write, unless it is a broken pipe.
    fn write_error(self) -> Result<Result<T, Errno>>;
}

impl<T> Recover<T> for Result<T> {
    fn read_error(self) -> Result<Result<T, Errno>> {
        match self {
            Err(Failure::Read(errno)) => Ok(Err(errno)),
            other => other.map(Ok),
        }
    }

    fn write_error(self) -> Result<Result<T, Errno>> {
        match self {
            Err(Failure::Write(errno)) if errno != Errno::BrokenPipe => Ok(Err(errno)),
            other => other.map(Ok),
        }
    }
}
