//! The library's hooks, sources, commands and streams, each passed on to a method of Python's `Call`.

use std::error::Error;
use std::io::{self, ErrorKind, Write};

use pyo3::exceptions::{PyFileNotFoundError, PyPermissionError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use wentle::{Channel, CommandContext, CustomCommand, Proposal, Record, Request, Search, SourceEntry, Verdict};

use crate::convert::{Moment, Text, texts, variant};
use crate::host::Host;
use crate::records;

/// All of a shell's hooks. Python hears only of the events that one of them wants.
pub struct Hooks {
    pub host: Host,
    pub events: Vec<String>,
}

impl Hooks {
    fn tell<T>(
        &self,
        event: &str,
        subject: &T,
        convert: for<'py> fn(Python<'py>, &T) -> records::Made<'py>,
    ) -> Verdict {
        if !self.events.iter().any(|wanted| wanted == event) {
            return Verdict::Allow;
        }
        let denial: Option<String> = self
            .host
            .ask_or_stop("hook", |call| call.call_method1("hook", (event, convert(call.py(), subject)?))?.extract());
        denial.map_or(Verdict::Allow, Verdict::Deny)
    }
}

impl wentle::Hook for Hooks {
    fn before(&self, request: &Request) -> Verdict {
        self.tell("before", request, records::request)
    }

    fn after(&self, record: &Record) {
        self.tell("after", record, records::record);
    }

    fn before_commit(&self, proposal: &Proposal) -> Verdict {
        self.tell("before_commit", proposal, records::proposal)
    }
}

/// The source of the mount with this index.
pub struct Source {
    pub host: Host,
    pub mount: usize,
}

#[derive(FromPyObject)]
struct Entry {
    name: Text,
    size: Option<u64>,
    modified: Option<Moment>,
}

impl From<Entry> for SourceEntry {
    fn from(Entry { name, size, modified }: Entry) -> Self {
        let entry = match size {
            Some(size) => Self::file(name, size),
            None => Self::directory(name),
        };
        modified.into_iter().fold(entry, |entry, time| entry.modified(time.0))
    }
}

impl Source {
    /// Two exceptions are a command's to report, and no failure of the source.
    fn fetch<T: for<'a, 'py> FromPyObject<'a, 'py, Error = PyErr>>(&self, method: &str, path: &[u8]) -> io::Result<T> {
        let answer = self.host.ask(|call| match call.call_method1(method, (self.mount, Text(path))) {
            Ok(answer) => answer.extract().map(Ok),
            Err(error) if error.is_instance_of::<PyFileNotFoundError>(call.py()) => Ok(Err(ErrorKind::NotFound)),
            Err(error) if error.is_instance_of::<PyPermissionError>(call.py()) => Ok(Err(ErrorKind::PermissionDenied)),
            Err(error) => Err(error),
        });
        Ok(answer.map_err(io::Error::other)??)
    }
}

impl wentle::Source for Source {
    fn list(&self, directory: &[u8]) -> io::Result<Vec<SourceEntry>> {
        Ok(self.fetch::<Vec<Entry>>("list_source", directory)?.into_iter().map(Into::into).collect())
    }

    fn read(&self, file: &[u8]) -> io::Result<Vec<u8>> {
        self.fetch::<Text>("read_source", file).map(Into::into)
    }

    fn search(&self, search: &Search) -> io::Result<Option<Vec<Vec<u8>>>> {
        let question = (self.mount, search.text(), search.ignores_case());
        let found = self.host.ask(|call| call.call_method1("search_source", question)?.extract::<Option<Vec<Text>>>());
        Ok(found.map_err(io::Error::other)?.map(bytes))
    }
}

/// What the shell has to know of one of Python's `Command`s.
#[derive(FromPyObject)]
pub struct Command {
    name: String,
    summary: String,
    usage: String,
    reads_stdin: bool,
    reads: Option<Py<PyAny>>,
    writes: Option<Py<PyAny>>,
}

/// A command's status, its output by descriptor, and the files that it writes.
type Produced = (u8, Vec<(u8, Text)>, Vec<(Text, Text)>);

impl Command {
    pub fn relay(self, host: &Host, index: usize) -> CustomCommand {
        let declared = |what: &'static str| {
            let host = host.clone();
            move |args: &[Vec<u8>]| {
                bytes(host.ask_or_stop("command", |call| {
                    call.call_method1("declare_files", (index, what, texts(args)))?.extract()
                }))
            }
        };
        let (runner, reads) = (host.clone(), self.reads.is_some().then(|| declared("reads")));
        let mut command = CustomCommand::new(self.name, self.summary, move |cx| {
            let files = reads.as_ref().map(|reads| reads(cx.args())).unwrap_or_default();
            deliver(runner.ask(|call| run_command(call, index, cx, &files))?, cx)
        });
        if self.reads_stdin {
            command = command.reads_stdin();
        }
        if self.reads.is_some() {
            command = command.reads(declared("reads"));
        }
        if self.writes.is_some() {
            command = command.writes(declared("writes"));
        }
        command.usage(self.usage)
    }
}

fn run_command(call: &Bound<'_, PyAny>, index: usize, cx: &CommandContext, files: &[Vec<u8>]) -> PyResult<Produced> {
    let py = call.py();
    let (environment, contents) = (PyDict::new(py), PyDict::new(py));
    cx.vars().try_for_each(|(name, value)| environment.set_item(Text(name), Text(value)))?;
    for path in files {
        match cx.read(path) {
            Ok(content) => contents.set_item(Text(path), content)?,
            Err(error) => contents.set_item(Text(path), error.to_string())?,
        }
    }
    let fields = (texts(cx.args()), Text(cx.cwd()), cx.actor(), environment, cx.is_dry_run(), contents);
    let context = records::make(py, "CommandContext", fields)?;
    call.call_method1("run_command", (index, context, cx.stdin().ok()))?.extract()
}

fn deliver((status, output, files): Produced, cx: &mut CommandContext) -> Result<u8, Box<dyn Error + Send + Sync>> {
    for (descriptor, Text(text)) in output {
        if descriptor == 1 { cx.stdout().write_all(&text)? } else { cx.stderr().write_all(&text)? }
    }
    files.into_iter().try_for_each(|(path, content)| cx.write(path, content))?;
    Ok(status)
}

/// A call's standard input, where that is a file object.
pub struct Input {
    host: Host,
    /// A text file gives more bytes than the characters that it was asked for.
    unread: io::Cursor<Vec<u8>>,
}

impl Input {
    pub fn new(host: &Host) -> Self {
        Self { host: host.clone(), unread: io::Cursor::default() }
    }
}

impl io::Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.position() >= self.unread.get_ref().len() as u64 {
            let size = buffer.len();
            let Text(block) =
                self.host.ask_or_stop("input", |call| call.call_method1("read_input", (size,))?.extract());
            self.unread = io::Cursor::new(block);
        }
        self.unread.read(buffer)
    }
}

pub fn listener(host: &Host) -> impl FnMut(Channel, &[u8]) -> io::Result<()> + Send + use<> {
    let host = host.clone();
    move |channel, output| {
        host.ask_or_stop("listener", |call| {
            call.call_method1("output", (variant(channel), PyBytes::new(call.py(), output))).map(drop)
        });
        Ok(())
    }
}

fn bytes(texts: Vec<Text>) -> Vec<Vec<u8>> {
    texts.into_iter().map(Into::into).collect()
}
