//! Commands that the host writes itself.

use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::sync::Arc;

use bstr::ByteSlice;
use wentle_commands::Environment;
use wentle_vfs::Errno;

type Run = dyn Fn(&mut CommandContext) -> Result<u8, Box<dyn Error + Send + Sync>> + Send + Sync;
type Paths = dyn Fn(&[Vec<u8>]) -> Vec<Vec<u8>> + Send + Sync;

/// A program of the host's, for [`ShellBuilder::command`](crate::ShellBuilder::command).
///
/// It is in `/usr/bin`, passes the hooks, and can be started by `xargs` and the like. It runs on the thread and stack
/// that called [`Shell::run`](crate::Shell::run). Its input is read before it starts and its output is delivered when
/// it ends. Its time counts against the call, but it cannot be interrupted.
///
/// ```
/// use std::io::Write;
/// use wentle::{CustomCommand, Shell, Store};
///
/// let shout = CustomCommand::new("shout", "Prints its input in capitals.", |cx| {
///     let loud = cx.stdin()?.to_ascii_uppercase();
///     cx.stdout().write_all(&loud)?;
///     Ok(0)
/// });
/// let mut shell = Shell::builder(Store::memory()?).command(shout.reads_stdin()).build()?;
/// assert_eq!(shell.run("echo hello | shout")?.text(), "HELLO\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct CustomCommand {
    pub(crate) name: String,
    summary: String,
    usage: String,
    pub(crate) reads_stdin: bool,
    pub(crate) reads: Option<Arc<Paths>>,
    pub(crate) writes: Option<Arc<Paths>>,
    pub(crate) run: Arc<Run>,
}

impl CustomCommand {
    /// `summary` is one line for the model. `run` gives the exit status: for a mistake of the model's, write to
    /// [`stderr`](CommandContext::stderr) and give one that is not 0. An error or a panic stops the whole call.
    pub fn new(
        name: impl Into<String>,
        summary: impl Into<String>,
        run: impl Fn(&mut CommandContext) -> Result<u8, Box<dyn Error + Send + Sync>> + Send + Sync + 'static,
    ) -> Self {
        let (name, summary, run) = (name.into(), summary.into(), Arc::new(run));
        Self { name, summary, usage: String::new(), reads_stdin: false, reads: None, writes: None, run }
    }

    /// Sets what follows the name in its usage line, such as `[-n COUNT] FILE`.
    pub fn usage(mut self, usage: impl Into<String>) -> Self {
        self.usage = usage.into();
        self
    }

    /// Gives it the whole of its standard input. Otherwise that is left for the next command.
    pub fn reads_stdin(mut self) -> Self {
        self.reads_stdin = true;
        self
    }

    /// Declares, from the arguments, the files that it reads. It can read no others.
    pub fn reads(mut self, paths: impl Fn(&[Vec<u8>]) -> Vec<Vec<u8>> + Send + Sync + 'static) -> Self {
        self.reads = Some(Arc::new(paths));
        self
    }

    /// Declares, from the arguments, the files that it writes. The hooks are asked about any other one late.
    pub fn writes(mut self, paths: impl Fn(&[Vec<u8>]) -> Vec<Vec<u8>> + Send + Sync + 'static) -> Self {
        self.writes = Some(Arc::new(paths));
        self
    }

    /// Its line in `help` and in the tool's description.
    pub(crate) fn description(&self) -> String {
        format!("{}: {}", self.synopsis(), self.summary)
    }

    pub(crate) fn help(&self) -> String {
        format!("Usage: {}\n{}\n", self.synopsis(), self.summary)
    }

    fn synopsis(&self) -> String {
        format!("{} {}", self.name, self.usage).trim_end().to_owned()
    }
}

/// What a running [`CustomCommand`] is given, and where it leaves its results.
pub struct CommandContext {
    pub(crate) args: Vec<Vec<u8>>,
    pub(crate) cwd: Arc<[u8]>,
    pub(crate) actor: Arc<str>,
    pub(crate) environment: Environment,
    pub(crate) is_dry_run: bool,
    pub(crate) stdin: Option<Vec<u8>>,
    pub(crate) files: BTreeMap<Vec<u8>, Result<Vec<u8>, Errno>>,
    pub(crate) results: Results,
}

/// What a command has produced and the shell has yet to deliver.
#[derive(Default)]
pub(crate) struct Results {
    /// Each run of output, with its descriptor.
    pub output: Vec<(i32, Vec<u8>)>,
    pub files: Vec<(Vec<u8>, Vec<u8>)>,
    /// The memory that was asked for, refused writes included.
    pub size: usize,
    pub most: usize,
}

impl CommandContext {
    /// The arguments after the name.
    pub fn args(&self) -> &[Vec<u8>] {
        &self.args
    }

    /// The working directory, with no link in it.
    pub fn cwd(&self) -> &[u8] {
        &self.cwd
    }

    /// Who is running the call.
    pub fn actor(&self) -> &str {
        &self.actor
    }

    /// The value of an exported variable.
    pub fn var(&self, name: &str) -> Option<&[u8]> {
        self.environment.iter().find(|(key, _)| key == name.as_bytes()).map(|(_, value)| value.as_slice())
    }

    /// The names and values of all exported variables.
    pub fn vars(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.environment.iter().map(|(name, value)| (name.as_slice(), value.as_slice()))
    }

    /// Whether the call is a dry run. The shell cannot take back what a command does outside the tree.
    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    /// The standard input. It is an error unless the command [reads it](CustomCommand::reads_stdin).
    pub fn stdin(&self) -> io::Result<&[u8]> {
        self.stdin.as_deref().ok_or_else(|| io::Error::other("the command has not declared that it reads its input"))
    }

    /// The standard output. A write fails once the results would exceed the call's limit on memory.
    pub fn stdout(&mut self) -> impl io::Write + '_ {
        Writer { results: &mut self.results, descriptor: 1 }
    }

    /// The standard error.
    pub fn stderr(&mut self) -> impl io::Write + '_ {
        Writer { results: &mut self.results, descriptor: 2 }
    }

    /// The content that a file had when the command started. Name it as it was [declared](CustomCommand::reads).
    pub fn read(&self, path: impl AsRef<[u8]>) -> io::Result<&[u8]> {
        let path = path.as_ref();
        match self.files.get(path) {
            Some(content) => content.as_deref().map_err(|&errno| io_error(errno)),
            None => Err(io::Error::other(format!("the command has not declared that it reads '{}'", path.as_bstr()))),
        }
    }

    /// Creates or replaces a file when the command ends. If the tree refuses, the shell says so and the status is 1.
    pub fn write(&mut self, path: impl AsRef<[u8]>, content: impl AsRef<[u8]>) -> io::Result<()> {
        let (path, content) = (path.as_ref(), content.as_ref());
        self.results.grow(path.len() + content.len() + size_of::<(Vec<u8>, Vec<u8>)>())?;
        self.results.files.push((path.to_vec(), content.to_vec()));
        Ok(())
    }
}

impl Results {
    fn grow(&mut self, bytes: usize) -> io::Result<()> {
        self.size = self.size.saturating_add(bytes);
        if self.size > self.most { Err(io::ErrorKind::OutOfMemory.into()) } else { Ok(()) }
    }
}

struct Writer<'a> {
    results: &'a mut Results,
    descriptor: i32,
}

impl io::Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.results.grow(bytes.len())?;
        match self.results.output.last_mut() {
            Some((descriptor, run)) if *descriptor == self.descriptor => run.extend_from_slice(bytes),
            _ => {
                self.results.grow(size_of::<(i32, Vec<u8>)>())?;
                self.results.output.push((self.descriptor, bytes.to_vec()));
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// It prints as `strerror` does.
pub(crate) fn io_error(errno: Errno) -> io::Error {
    let kind = match errno {
        Errno::NotFound => io::ErrorKind::NotFound,
        Errno::Denied | Errno::NotPermitted => io::ErrorKind::PermissionDenied,
        Errno::IsDirectory => io::ErrorKind::IsADirectory,
        Errno::NotDirectory => io::ErrorKind::NotADirectory,
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, errno)
}
