//! Everything that a running program can reach.

use wentle_runtime::{Budget, Exit, Halt, Job, Reservation, Task};
use wentle_vfs::{Errno, Fs, OpenMode, Opened, Time};

use crate::common::charset::Charset;
use crate::common::time::Zone;
use crate::io::ShownFiles;
use crate::{Descriptors, Failure, Input, Output, Result, Spec, Stream, bytes};

/// Variables and their values, in the order in which `env` prints them.
pub type Environment = Vec<(Vec<u8>, Vec<u8>)>;

/// What a program needs from the shell that started it.
pub trait Parent {
    /// The value of a variable in the program's environment.
    fn var(&self, name: &str) -> Option<Vec<u8>>;

    /// The program's whole environment.
    fn environment(&self) -> Environment;

    /// Whether `SIGPIPE` is ignored, which makes a broken pipe an error like any other.
    fn ignores_broken_pipes(&self) -> bool;

    /// Adds a notice to the call.
    fn notice(&self, text: String);

    /// Starts a program or script as `execvp` would, so no builtin or function. It passes the hooks itself.
    fn start(&self, task: Task<'_>, launch: Launch) -> Result<Result<Job, Errno>, Halt>;
}

/// A command for a program to start.
pub struct Launch {
    /// The name and the arguments.
    pub argv: Vec<Vec<u8>>,
    /// Its open files.
    pub descriptors: Descriptors,
    /// Its environment, if that is not the starter's.
    pub environment: Option<Environment>,
    /// Its working directory, absolute and without links, if that is not the starter's.
    pub cwd: Option<Vec<u8>>,
}

/// A running program's streams, tree, environment and budget.
///
/// The inputs and outputs that it hands out do not borrow it, so they can be used side by side.
pub struct Context<'a> {
    /// The standard output. It is flushed before each message, before a command is started, and at the end.
    pub out: Output<'a>,
    /// The tree, as far as this program may use it.
    pub fs: Fs<'a>,
    /// The task that the program runs in: for ticks, sleeps and jobs.
    pub task: Task<'a>,
    /// The character set of the program's locale, which also quotes names for messages.
    pub charset: Charset,
    /// The program's open files.
    pub descriptors: &'a Descriptors,
    spec: &'static Spec,
    parent: &'a dyn Parent,
    shown: &'a ShownFiles,
    status: u8,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        spec: &'static Spec,
        charset: Charset,
        fs: Fs<'a>,
        descriptors: &'a Descriptors,
        parent: &'a dyn Parent,
        shown: &'a ShownFiles,
    ) -> Self {
        let out = Output::new(fs.task, descriptors.stream(1));
        Self { out, fs, task: fs.task, charset, descriptors, spec, parent, shown, status: 0 }
    }

    /// The program's name.
    pub fn name(&self) -> &'static str {
        self.spec.name
    }

    /// The call's budget.
    pub fn budget(&self) -> &'a Budget {
        self.task.budget()
    }

    /// An empty reservation, to charge for what the program collects in memory.
    pub fn reservation(&self) -> Reservation {
        self.task.budget().reservation()
    }

    /// The date and time.
    pub fn now(&self) -> Time {
        self.budget().clock().now().into()
    }

    /// The time zone that `TZ` names.
    pub fn zone(&self) -> Zone {
        Zone::from_tz(&self.var("TZ").unwrap_or_default())
    }

    /// The value of an environment variable.
    pub fn var(&self, name: &str) -> Option<Vec<u8>> {
        self.parent.var(name)
    }

    /// The whole environment.
    pub fn environment(&self) -> Environment {
        self.parent.environment()
    }

    /// Tells the model something that the real tool would not say. No redirection hides it.
    pub fn notice(&self, text: impl Into<String>) {
        self.parent.notice(text.into());
    }

    /// Reads a stream.
    pub fn input(&self, stream: Stream) -> Input<'a> {
        Input::new(self.task, stream, self.shown)
    }

    /// Reads the standard input.
    pub fn stdin(&self) -> Input<'a> {
        self.input(self.descriptors.stream(0))
    }

    /// Opens a file to read.
    pub fn open(&self, path: &[u8]) -> Result<Result<Input<'a>, Errno>> {
        Ok(self.descriptors.open(self.fs, path, OpenMode::READ)?.map(|stream| self.input(stream)))
    }

    /// Opens a file to read, or the standard input for `-`.
    pub fn open_operand(&self, name: &[u8]) -> Result<Result<Input<'a>, Errno>> {
        if name == b"-" { Ok(Ok(self.stdin())) } else { self.open(name) }
    }

    /// Reads what [`Fs::open_entry`] opened.
    pub fn read_opened(&self, opened: Opened) -> Result<Result<Input<'a>, Errno>> {
        Ok(self.descriptors.adopt(self.fs, opened, OpenMode::READ)?.map(|stream| self.input(stream)))
    }

    /// Opens a file to write. Flush the output before dropping it.
    pub fn create(&self, path: &[u8], mode: OpenMode) -> Result<Result<Output<'a>, Errno>> {
        Ok(self.descriptors.open(self.fs, path, mode)?.map(|stream| Output::new(self.task, stream)))
    }

    /// Prints `NAME: message` on the standard error.
    pub fn warn(&mut self, message: impl AsRef<[u8]>) -> Result<()> {
        self.write_stderr(bytes![self.spec.name, ": ", message.as_ref(), "\n"])
    }

    /// Prints `NAME: message`, and makes [`status`](Self::status) the program's status for trouble.
    pub fn error(&mut self, message: impl AsRef<[u8]>) -> Result<()> {
        self.status = self.spec.trouble;
        self.warn(message)
    }

    /// The most common [`error`](Self::error): `NAME: file: No such file or directory`.
    pub fn file_error(&mut self, file: &[u8], errno: Errno) -> Result<()> {
        self.error(bytes![self.charset.quote_name(file), ": ", errno])
    }

    /// The other common [`error`](Self::error): `NAME: cannot remove 'file': Permission denied`.
    pub fn action_error(&mut self, action: &str, file: &[u8], errno: Errno) -> Result<()> {
        self.error(self.charset.failed_action(action, file, errno))
    }

    /// 0, unless there has been an [`error`](Self::error).
    pub fn status(&self) -> u8 {
        self.status
    }

    /// Flushes the standard output, as GNU's `error` does, and writes `text` to the standard error.
    pub fn write_stderr(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        self.out.flush_quietly()?;
        self.write_stderr_now(text)
    }

    /// Writes to the standard error ahead of any output that is still buffered, as `fprintf` does.
    pub fn write_stderr_now(&self, text: impl AsRef<[u8]>) -> Result<()> {
        match self.descriptors.stream(2).write(self.task, text.as_ref())? {
            Err(Errno::BrokenPipe) => Err(Failure::Write(Errno::BrokenPipe)),
            // There is nowhere to report that a report was lost.
            Ok(()) | Err(_) => Ok(()),
        }
    }

    /// A command that inherits this program's files, environment and directory.
    pub fn launch(&self, argv: Vec<Vec<u8>>) -> Launch {
        Launch { argv, descriptors: self.descriptors.clone(), environment: None, cwd: None }
    }

    /// Starts a command beside this program. The errno says why it could not be executed.
    pub fn start(&mut self, launch: Launch) -> Result<Result<Job, Errno>> {
        self.out.flush_quietly()?;
        Ok(self.parent.start(self.task, launch)?)
    }

    /// Starts a command and waits for it.
    pub fn run(&mut self, launch: Launch) -> Result<Result<Exit, Errno>> {
        match self.start(launch)? {
            Ok(job) => Ok(Ok(self.task.join(&job)?)),
            Err(errno) => Ok(Err(errno)),
        }
    }
}
