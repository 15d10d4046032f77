//! What can differ from one call to the next.

use std::io;

use wentle_runtime::Cancel;

/// One of a call's two output streams.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// The standard output.
    Stdout,
    /// The standard error.
    Stderr,
}

pub(crate) type Listener = Box<dyn FnMut(Channel, &[u8]) -> io::Result<()> + Send>;

/// How to run one call, for [`Shell::run_with`](crate::Shell::run_with).
#[derive(Default)]
#[must_use]
pub struct CallOptions {
    pub(crate) stdin: Option<Box<dyn io::Read + Send>>,
    pub(crate) listener: Option<Listener>,
    pub(crate) cancel: Cancel,
    pub(crate) dry_run: bool,
    pub(crate) script: Option<Script>,
}

pub(crate) struct Script {
    pub name: Vec<u8>,
    pub args: Vec<Vec<u8>>,
}

impl CallOptions {
    /// The options of [`Shell::run`](crate::Shell::run).
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the call a standard input, which it sees as a pipe. The default is `/dev/null`.
    /// Time spent waiting for it does not count against the call.
    pub fn stdin(mut self, stdin: impl io::Read + Send + 'static) -> Self {
        self.stdin = Some(Box::new(stdin));
        self
    }

    /// Gives `listener` all the output as it is written, in its real order. An error fails the command's write.
    /// If the shell has no cap on output, the outcome then holds none of it.
    pub fn on_output(mut self, listener: impl FnMut(Channel, &[u8]) -> io::Result<()> + Send + 'static) -> Self {
        self.listener = Some(Box::new(listener));
        self
    }

    /// Lets another thread cancel the call.
    pub fn cancel(mut self, cancel: Cancel) -> Self {
        self.cancel = cancel;
        self
    }

    /// Runs the call and reports its changes, but keeps none of them, to the tree or to the shell.
    pub fn dry_run(mut self, dry_run: bool) -> Self {
        self.dry_run = dry_run;
        self
    }

    /// Runs the text as a script: `name` is `$0` and starts its messages, and `args` are `$1` and on.
    pub fn script(mut self, name: impl Into<Vec<u8>>, args: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Self {
        self.script = Some(Script { name: name.into(), args: args.into_iter().map(Into::into).collect() });
        self
    }
}
