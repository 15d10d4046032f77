//! `print`, `getline` and `system`, and the files and commands that they open.

use indexmap::IndexMap;
use wentle_runtime::{Exit, Job, Reservation, Task};
use wentle_vfs::{Access, Errno, OpenMode};

use super::array::{Cell, Key};
use super::machine::{Machine, Phase, Run, fatal};
use super::records::{Reader, Terminator};
use super::syntax::tree::{Channel, Expr, Place, Program, Special};
use super::text::Text;
use super::value::Value;
use super::variables::Slot;
use crate::common::nul::before_nul;
use crate::{Effects, Failure, Output, Recover, Started, Stream, bytes};

/// How much a redirection holds back, as stdio does.
const BLOCK: usize = 4096;

/// The open redirections, oldest first. A file that is appended to is listed under [`Channel::Write`].
#[derive(Default)]
pub(super) struct Streams<'a>(IndexMap<(Channel, Text), Redirection<'a>, foldhash::fast::RandomState>);

struct Redirection<'a> {
    end: End<'a>,
    command: Option<Job>,
    _memory: Reservation,
}

enum End<'a> {
    Reader(Reader<'a>),
    /// One that has been read to its end, and stays there even if the file grows.
    Exhausted,
    /// With the number of bytes since the last flush.
    Writer(Output<'a>, usize),
    Stdout,
    Stderr,
}

/// The command line that runs `command`, which a NUL ends.
fn shell_command(command: &[u8]) -> Vec<Vec<u8>> {
    vec![b"sh".to_vec(), b"-c".to_vec(), before_nul(command).to_vec()]
}

/// Declares the files and commands that `program` opens.
pub(super) fn declare(program: &Program, effects: &mut Effects) {
    const NAMED_LATE: &str = "the files that the awk program names as it runs";
    if program.uses_arguments {
        effects.unknown_paths(Access::Read, NAMED_LATE);
    }
    for (channel, name) in &program.opens {
        match (channel, name.as_deref()) {
            (Channel::Read, None) => effects.unknown_paths(Access::Read, NAMED_LATE),
            (Channel::Write | Channel::Append, None) => effects.unknown_paths(Access::Write, NAMED_LATE),
            (Channel::Read, Some(name)) => effects.read_operands([name]),
            (Channel::Write | Channel::Append, Some(b"-" | b"/dev/stdout" | b"/dev/stderr")) => {}
            (Channel::Write | Channel::Append, Some(name)) => effects.write(name),
            // What it assigns to ENVIRON can change what a command means.
            (_, Some(command)) if !program.uses_environment => {
                effects.commands.push(Started::exactly(shell_command(command)));
            }
            _ => effects.unknown_commands("the commands that the awk program makes as it runs"),
        }
    }
}

/// gawk takes these names for sockets.
pub(super) fn refuse_network(name: &[u8]) -> Run<()> {
    if ["/inet/", "/inet4/", "/inet6/"].iter().any(|prefix| name.starts_with(prefix.as_bytes())) {
        return Err(Failure::unsupported("awk's /inet", "there is no network here").into());
    }
    Ok(())
}

fn status_of(exit: Exit) -> f64 {
    match exit {
        Exit::Code(code) => code.into(),
        Exit::Signal(signal) => 256.0 + f64::from(signal.0),
    }
}

impl End<'_> {
    /// Reads a record, and gives what ended it.
    fn read(&mut self, terminator: &Terminator, record: &mut Text, task: Task<'_>) -> crate::Result<Option<Text>> {
        let Self::Reader(input) = self else { return Ok(None) };
        let ending = terminator.read(input, record, task)?;
        if ending.is_none() {
            *self = Self::Exhausted;
        }
        Ok(ending)
    }
}

impl Redirection<'_> {
    /// Sends what is held back. It is lost without a word if the command has already ended.
    fn flush(&mut self, name: &[u8]) -> Run<()> {
        let End::Writer(output, held) = &mut self.end else { return Ok(()) };
        *held = 0;
        match output.flush() {
            Ok(()) | Err(Failure::Write(Errno::BrokenPipe)) => Ok(()),
            Err(Failure::Write(errno)) => Err(fatal(bytes!["flush to \"", name, "\" failed: ", errno])),
            Err(other) => Err(other.into()),
        }
    }
}

impl<'m, 'a> Machine<'m, 'a> {
    pub fn print(&mut self, arguments: &'m [Expr], target: Option<&'m (Channel, Expr)>) -> Run<()> {
        // The line is put together first, since an argument may itself print, or fail.
        let mut line = std::mem::replace(&mut self.scratch, Text::EMPTY);
        line.assign(b"", self.budget)?;
        if arguments.is_empty() {
            let mut text = self.line()?;
            if let Some(number) = self.record.assigned_number() {
                text = self.number_text(number, &self.settings.output_format)?;
            }
            line.push(&text, self.budget)?;
        }
        for (index, argument) in arguments.iter().enumerate() {
            let text = match self.evaluate(argument)? {
                Value::Number(number) => self.number_text(number, &self.settings.output_format)?,
                other => self.text_of(other)?,
            };
            if index > 0 {
                line.push(&self.settings.output_separator, self.budget)?;
            }
            line.push(&text, self.budget)?;
        }
        line.push(&self.settings.output_terminator, self.budget)?;
        self.emit("print", &line, target)?;
        self.scratch = line;
        Ok(())
    }

    pub fn printf(&mut self, arguments: &'m [Expr], target: Option<&'m (Channel, Expr)>) -> Run<()> {
        if arguments.is_empty() {
            return Err(fatal("printf: no arguments"));
        }
        let text = self.sprintf(arguments)?;
        self.emit("printf", &text, target)
    }

    fn emit(&mut self, statement: &str, text: &[u8], target: Option<&'m (Channel, Expr)>) -> Run<()> {
        let Some((channel, name)) = target else { return self.write_stdout(text) };
        let name = self.text(name)?;
        let index = self.redirect(*channel, &name)?;
        let index = index.map_err(|errno| fatal(bytes!["cannot redirect to `", name, "': ", errno]))?;
        let outcome = match &mut self.streams.0[index].end {
            End::Writer(output, held) => {
                *held += text.len();
                let is_full = *held >= BLOCK || *channel == Channel::ToCoprocess;
                *held %= BLOCK;
                output.write(text).and_then(|()| if is_full { output.flush() } else { Ok(()) })
            }
            End::Stderr => return Ok(self.cx.write_stderr_now(text)?),
            End::Stdout | End::Reader(_) | End::Exhausted => return self.write_stdout(text),
        };
        match outcome {
            Err(Failure::Write(errno)) => Err(fatal(bytes![statement, " to \"", name, "\" failed: ", errno])),
            other => Ok(other?),
        }
    }

    #[inline]
    fn write_stdout(&mut self, text: &[u8]) -> Run<()> {
        match &mut self.input.draft {
            Some(draft) => Ok(draft.content.push(text, self.budget)?),
            None => Ok(self.cx.out.write(text)?),
        }
    }

    /// The index of a redirection, which is opened on its first use.
    fn redirect(&mut self, channel: Channel, name: &Text) -> Run<Result<usize, Errno>> {
        let key = (if channel == Channel::Append { Channel::Write } else { channel }, name.clone());
        if let Some(index) = self.streams.0.get_index_of(&key) {
            return Ok(Ok(index));
        }
        if name.is_empty() {
            let operator = match channel {
                Channel::Write => ">",
                Channel::Append => ">>",
                Channel::Read => "<",
                Channel::ToCommand | Channel::FromCommand => "|",
                Channel::ToCoprocess | Channel::FromCoprocess => "|&",
            };
            return Err(fatal(bytes!["expression for `", operator, "' redirection has null string value"]));
        }
        if matches!(channel, Channel::ToCoprocess | Channel::FromCoprocess) {
            return self.open_coprocess(channel, name);
        }
        match self.open(channel, name)? {
            Ok((end, command)) => self.list_stream(key, end, command).map(Ok),
            Err(errno) => Ok(Err(errno)),
        }
    }

    fn list_stream(&mut self, key: (Channel, Text), end: End<'a>, command: Option<Job>) -> Run<usize> {
        let mut memory = self.cx.reservation();
        memory.grow(2 * BLOCK)?;
        Ok(self.streams.0.insert_full(key, Redirection { end, command, _memory: memory }).0)
    }

    /// Lists both ends, and gives the index of the one for `channel`. The writer is the newer, so it is closed first.
    fn open_coprocess(&mut self, channel: Channel, name: &Text) -> Run<Result<usize, Errno>> {
        refuse_network(name)?;
        let wants_terminal = |key: Vec<u8>| self.special_element(Special::Procinfo, &Key::new(Text::constant(key)));
        let element = bytes![name, self.settings.subscript_separator, "pty"];
        if wants_terminal(bytes!["pty"])?.or(wants_terminal(element)?).is_some() {
            return Err(Failure::unsupported("a terminal for awk's |&", "close(command, \"to\") before reading").into());
        }
        if self.streams.0.contains_key(&(Channel::FromCoprocess, name.clone())) {
            return Err(fatal("print: attempt to write to closed write end of two-way pipe"));
        }
        let ((input, to_command), (from_command, output)) = (Stream::pipe(), Stream::pipe());
        let job = match self.start(name, [(0, input), (1, output)])? {
            Ok(job) => job,
            Err(errno) => return Ok(Err(errno)),
        };
        let reader = End::Reader(self.cx.input(from_command).into());
        let reader = self.list_stream((Channel::FromCoprocess, name.clone()), reader, Some(job))?;
        let writer = End::Writer(Output::new(self.task, to_command), 0);
        let writer = self.list_stream((Channel::ToCoprocess, name.clone()), writer, None)?;
        Ok(Ok(if channel == Channel::ToCoprocess { writer } else { reader }))
    }

    fn open(&mut self, channel: Channel, name: &[u8]) -> Run<Result<(End<'a>, Option<Job>), Errno>> {
        let end = match (channel, name) {
            (Channel::ToCommand, _) => {
                self.flush_all()?;
                let (reader, writer) = Stream::pipe();
                let job = self.start(name, [(0, reader)])?;
                return Ok(job.map(|job| (End::Writer(Output::new(self.task, writer), 0), Some(job))));
            }
            (Channel::FromCommand, _) => {
                let (reader, writer) = Stream::pipe();
                let job = self.start(name, [(1, writer)])?;
                return Ok(job.map(|job| (End::Reader(self.cx.input(reader).into()), Some(job))));
            }
            (Channel::Read, _) => self.open_file(name)?.map(|input| End::Reader(input.into())),
            (_, b"/dev/stdout" | b"/dev/fd/1" | b"-") => Ok(End::Stdout),
            (_, b"/dev/stderr" | b"/dev/fd/2") => Ok(End::Stderr),
            _ => {
                refuse_network(name)?;
                let mode = if channel == Channel::Append { OpenMode::APPEND } else { OpenMode::WRITE };
                self.cx.create(name, mode)?.map(|output| End::Writer(output, 0))
            }
        };
        Ok(end.map(|end| (end, None)))
    }

    /// Starts a shell, with the ends of `pipes` as its descriptors.
    fn start<const N: usize>(&mut self, command: &[u8], pipes: [(i32, Stream); N]) -> Run<Result<Job, Errno>> {
        if self.input.draft.is_some() && pipes.iter().all(|(descriptor, _)| *descriptor != 1) {
            let what = "a command that shares the output of awk -i inplace";
            return Err(Failure::unsupported(what, "read its output with `cmd | getline`").into());
        }
        let mut launch = self.cx.launch(shell_command(command));
        for (descriptor, stream) in pipes {
            launch.descriptors.replace(descriptor, Some(stream));
        }
        if self.program.uses_environment {
            let (variables, mut environment) = (self.special_array(Special::Environ)?, Vec::new());
            for key in variables.keys() {
                // gawk exports a number as the empty string.
                let value = match variables.get(&key) {
                    Some(Cell::Scalar(Value::String(text) | Value::Input(text))) => text.to_vec(),
                    _ => Vec::new(),
                };
                environment.push((key.text().to_vec(), value));
            }
            launch.environment = Some(environment);
        }
        Ok(self.cx.start(launch)?)
    }

    pub fn system(&mut self, command: &[u8]) -> Run<f64> {
        self.flush_all()?;
        if command.is_empty() {
            return Ok(0.0);
        }
        Ok(match self.start(command, [])? {
            Ok(job) => status_of(self.task.join(&job)?),
            Err(_) => 127.0,
        })
    }

    /// Gives 1 for a record, 0 at the end and -1 for an error.
    pub fn getline(&mut self, target: Option<&'m Place>, source: Option<(Channel, &'m Expr)>) -> Run<f64> {
        let source = match source {
            Some((channel, name)) => Some((channel, self.text(name)?)),
            None => None,
        };
        let slot = target.map_or(Ok(Slot::Field(0)), |place| self.locate(place))?;
        self.create(&slot)?;
        let mut record = Text::EMPTY;
        let outcome = match source {
            Some((channel, name)) => self.read_redirected(channel, &name, &mut record)?,
            None if matches!(self.phase, Phase::BeginFile | Phase::EndFile) => {
                return Err(fatal(bytes!["non-redirected `getline' invalid inside `", self.phase.name(), "' rule"]));
            }
            None => Ok(self.read_main(Some(&mut record))?),
        };
        match outcome {
            Ok(true) => self.store(&slot, Value::Input(record)).map(|()| 1.0),
            Ok(false) => Ok(0.0),
            Err(errno) => self.set_error(Some(errno)).map(|()| -1.0),
        }
    }

    fn read_redirected(&mut self, channel: Channel, name: &Text, record: &mut Text) -> Run<Result<bool, Errno>> {
        let outcome = match self.redirect(channel, name)?.map(|index| &mut self.streams.0[index].end) {
            Ok(end) => end.read(&self.settings.terminator, record, self.task).read_error()?,
            Err(errno) => Err(errno),
        };
        Ok(outcome.map(|ended| ended.map(|text| self.set_special(Special::Rt, Value::String(text))).is_some()))
    }

    pub fn flush_all(&mut self) -> Run<()> {
        self.cx.out.flush()?;
        self.streams.0.iter_mut().try_for_each(|((_, name), redirection)| redirection.flush(name))
    }

    /// The newest redirection with this name.
    fn find_stream(&self, name: &Text) -> Option<usize> {
        use Channel::*;
        let channels = [Write, ToCommand, Read, FromCommand, ToCoprocess, FromCoprocess];
        channels.into_iter().filter_map(|channel| self.streams.0.get_index_of(&(channel, name.clone()))).max()
    }

    pub fn flush(&mut self, name: &Text) -> Run<f64> {
        match (self.find_stream(name), &**name) {
            (_, b"") => self.flush_all()?,
            (_, b"/dev/stdout") => self.cx.out.flush()?,
            (_, b"/dev/stderr") => {}
            (Some(index), _) => match self.streams.0.get_index(index).map(|((channel, _), _)| *channel) {
                Some(channel @ (Channel::Read | Channel::FromCommand)) => {
                    let kind = if channel == Channel::Read { "file" } else { "pipe" };
                    self.warn(bytes!["fflush: cannot flush: ", kind, " `", name, "' opened for reading, not writing"])?;
                    return Ok(-1.0);
                }
                _ => self.streams.0[index].flush(name)?,
            },
            (None, _) => {
                self.warn(bytes!["fflush: `", name, "' is not an open file, pipe or co-process"])?;
                return Ok(-1.0);
            }
        }
        Ok(0.0)
    }

    /// Closes a redirection, or only the `end` of a two-way pipe that is called `to`.
    pub fn close(&mut self, name: &Text, end: Option<&[u8]>) -> Run<f64> {
        if end.is_some_and(|end| end != b"to" && end != b"from") {
            return Err(fatal("close: second argument must be `to' or `from'"));
        }
        let key = (Channel::ToCoprocess, name.clone());
        if self.streams.0.get_index_of(&key) == self.find_stream(name)
            && let Some(writer) = self.streams.0.shift_remove(&key)
        {
            self.finish(name, writer)?;
            match end {
                Some(b"to") => return Ok(0.0),
                Some(_) => return Err(Failure::unsupported("closing the `from` end of awk's |& first", "").into()),
                None => {}
            }
        }
        let Some((_, redirection)) = self.find_stream(name).and_then(|index| self.streams.0.shift_remove_index(index))
        else {
            self.set_special(Special::Errno, Value::constant("close of redirection that was never opened"));
            return self.note_errno(None).map(|()| -1.0);
        };
        self.cx.out.flush()?;
        self.finish(name, redirection)
    }

    /// Closes every redirection, newest first. The standard output is flushed only after that.
    pub fn close_all(&mut self) -> Run<()> {
        while let Some(((_, name), redirection)) = self.streams.0.pop() {
            self.finish(&name, redirection)?;
        }
        Ok(())
    }

    fn finish(&mut self, name: &[u8], mut redirection: Redirection<'a>) -> Run<f64> {
        redirection.flush(name)?;
        drop(redirection.end);
        redirection.command.map_or(Ok(0.0), |job| Ok(status_of(self.task.join(&job)?)))
    }
}
