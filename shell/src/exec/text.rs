//! Runs text line by line: a call, a script, the argument of `eval`, a trap, or a sourced file.

use std::borrow::Cow;
use std::sync::Arc;

use bstr::ByteSlice;
use wentle_commands::{Stream, bytes};
use wentle_runtime::{Reservation, Stop, StopKind};

use super::alias::Rewritten;
use super::{Event, Flow, Interpreter, Position, Unwind};
use crate::Syntax;
use crate::options::Opt;
use crate::state::{Frame, FrameKind};
use crate::syntax::ast::{Line, Program};
use crate::syntax::{self, MAX_NESTING, Origin, SyntaxError, SyntaxErrorKind, profile};

/// The newlines in a part of `source`.
pub(super) fn count_lines(source: &[u8], start: usize, end: usize) -> u32 {
    source.get(start..end).map_or(0, |text| memchr::memchr_iter(b'\n', text).count() as u32)
}

/// A text as bash would run it: the lines before its first syntax error, and then that error.
pub(super) struct Parsed {
    pub(super) program: Program,
    pub(super) error: Option<Box<SyntaxError>>,
    held: Reservation,
}

impl Parsed {
    /// Whether bash would read another line before it ran `text`.
    fn is_open(&self, text: &[u8]) -> bool {
        syntax::is_open(text, &self.program, self.error.as_deref())
    }
}

impl Interpreter<'_> {
    pub(super) fn parse(&self, text: &[u8], source: Source<'_>) -> Flow<Parsed> {
        let Source { context, first_line, .. } = source;
        let mut held = self.task.budget().reservation();
        held.grow(syntax::text_size(text))?;
        self.task.tick_by(text.len() / 8)?;
        let text = &*if text.contains(&0) { Cow::Owned(text.replace(b"\0", b"")) } else { Cow::Borrowed(text) };
        let parse = if self.is_on(Opt::Posix) { syntax::parse_posix } else { syntax::parse };
        let mut parsed = match parse(text, Origin { name: self.state.source_name(), context, first_line }) {
            Ok(program) => Parsed { program, error: None, held },
            Err(error) if error.kind == SyntaxErrorKind::TooLarge => return Err(syntax::too_large().into()),
            Err(error) if error.kind == SyntaxErrorKind::TooDeep => {
                return Err(
                    Stop::limit(format!("the commands nest more than {MAX_NESTING} deep; use fewer levels")).into()
                );
            }
            Err(mut error) => Parsed { program: std::mem::take(&mut error.before), error: Some(error), held },
        };
        parsed.held.grow(parsed.program.tree_size)?;
        if self.call.setup.syntax == Syntax::Core {
            profile::check_core(&parsed.program)
                .map_err(|found| Stop::new(StopKind::Unsupported, found.to_string()))?;
        }
        Ok(parsed)
    }

    /// Runs the text of a call or of `bash -c`.
    pub(super) fn run_argument(&mut self, program: &Program, error: Option<&SyntaxError>) -> Flow {
        self.now.fatal_status = if self.state.is_interactive { 1 } else { 127 };
        if error.is_none() {
            self.note_last_line(program);
            self.now.last_command = self.now.last_command.filter(|_| {
                let last = program.lines.last().and_then(|line| super::subshell::last_command(&line.list));
                last.is_some_and(|command| command.redirects.is_empty())
            });
        }
        self.run_lines(program, error, Source::ARGUMENT)
    }

    /// Parses and runs `text` in this shell, as `eval` does. `context` goes into its syntax errors.
    pub fn run_text(&mut self, text: &[u8], context: &str, first_line: u32) -> Flow {
        let source = Source::string(context, first_line);
        let parsed = self.parse(text, source)?;
        let line = self.state.line;
        let result = self.nested(|shell| {
            shell.now.position.trace_level += 1;
            shell.run_lines(&parsed.program, parsed.error.as_deref(), source)
        });
        self.state.line = line;
        result
    }

    /// Runs the content of the file `path` in this shell, as `source` does.
    pub fn run_sourced(&mut self, path: &[u8], text: &[u8], arguments: &[Vec<u8>]) -> Flow {
        let (name, line, outer) = (b"source".to_vec(), self.state.line, self.state.frame.clone());
        let noted = if arguments.is_empty() {
            self.state.start_argument_stack();
            Some([path.to_vec()][..].into())
        } else {
            self.is_on(Opt::ExtDebug).then(|| arguments.into())
        };
        let frame =
            Frame { kind: FrameKind::Source, name, source: path.into(), line, arguments: noted, outer: outer.clone() };
        self.state.frame = Some(Arc::new(frame));
        let _held = self.hold(arguments)?;
        let given = (!arguments.is_empty()).then(|| arguments.into());
        let before = given.map(|given| std::mem::replace(&mut self.state.positional, given));
        self.now.has_set_parameters = false;
        let debug = if self.is_on(Opt::FuncTrace) { None } else { self.now.traps.suspend(Event::Debug) };
        let position = Position { can_return: true, ..self.now.position };
        let result = self.at(position, |shell| shell.run_text(text, "", 1));
        self.state.frame = outer;
        // Parameters that the file has set with `set` stay, but not in a function.
        let has_set = std::mem::take(&mut self.now.has_set_parameters);
        if let Some(before) = before.filter(|_| !has_set || self.now.position.functions > 0) {
            self.state.positional = before;
        }
        let result = match result {
            Ok(status) => self.run_trap(Event::Return).map(|()| status),
            Err(Unwind::Return(status)) => self.run_trap(Event::Return).map(|()| status),
            Err(unwind) => Err(unwind),
        };
        self.now.traps.resume(Event::Debug, debug);
        result
    }

    pub(super) fn run_lines(&mut self, program: &Program, error: Option<&SyntaxError>, source: Source<'_>) -> Flow {
        let mut status = 0;
        let mut read = 0;
        let (mut counted, mut last_line) = (0, source.first_line);
        for line in &program.lines {
            if source.may_have_aliases && self.has_alias(&program.source, line) {
                return self.run_rest(program, read, source);
            }
            self.take_input(program, &mut read, line.list.span.end.max(line.span.end), source)?;
            if let Some(message) = line.extglob_error.as_ref().filter(|_| !self.is_on(Opt::ExtGlob)) {
                return self.syntax_error(message, 2);
            }
            if line.negates_subshell && self.is_on(Opt::ExtGlob) {
                let advice = "write `! (…)` to negate a subshell";
                return Err(Stop::unsupported("`!(…)` at the start of a command under extglob", advice).into());
            }
            last_line += count_lines(&program.source, std::mem::replace(&mut counted, line.span.end), line.span.end);
            status = self.on_line(last_line, |shell| shell.run_line(line, source.reader))?;
            if source.reader == Reader::File && self.is_on(Opt::OneCmd) {
                return Ok(status);
            }
        }
        let Some(error) = error else {
            return self.take_input(program, &mut read, program.source.len(), source).map(|()| status);
        };
        self.take_input(program, &mut read, error.span.end, source)?;
        let status = self.syntax_error(&error.message, error.status)?;
        if error.ends_shell || error.drops_line && self.now.position.is_subshell {
            return Err(Unwind::Exit(status));
        }
        if !self.reads_on_after(error) {
            return Ok(status);
        }
        self.set_status(status);
        if read < program.source.len() { self.run_rest(program, read, source) } else { Ok(status) }
    }

    fn reads_on_after(&self, error: &SyntaxError) -> bool {
        error.drops_line && !self.is_on(Opt::Posix)
    }

    /// Reads the text of `program` anew from `start`: aliases change what it means, or a line was dropped.
    #[cold]
    fn run_rest(&mut self, program: &Program, start: usize, source: Source<'_>) -> Flow {
        let first_line = source.first_line.saturating_add(count_lines(&program.source, 0, start));
        let rest = Stream::of_text(program.source[start..].to_vec());
        self.run_stream(|_| rest.clone(), Source { first_line, ..source })
    }

    /// Reads no further than the command that it is about to run, which may read the rest itself.
    pub(super) fn run_stream(&mut self, input: impl Fn(&Self) -> Stream, mut source: Source<'_>) -> Flow {
        source.may_have_aliases = false;
        loop {
            let mut command = Rewritten::default();
            let mut has_more = self.read_physical_line(&input(self), &mut command.text)?;
            let mut lines = 1;
            let parsed = loop {
                let parsed = self.parse(&command.text, source)?;
                if has_more && parsed.is_open(&command.text) {
                    has_more = self.read_physical_line(&input(self), &mut command.text)?;
                    lines += 1;
                } else if !self.expand_alias(&parsed.program.source, &parsed.program.lines, &mut command)? {
                    break parsed;
                }
            };
            let status = self.run_lines(&parsed.program, parsed.error.as_deref(), source)?;
            if parsed.error.as_ref().is_some_and(|error| !self.reads_on_after(error)) {
                return Ok(status);
            }
            if !has_more || source.reader == Reader::File && self.is_on(Opt::OneCmd) {
                return Ok(self.state.status);
            }
            source.first_line = source.first_line.saturating_add(lines);
        }
    }

    /// Appends a line to `text`, and says whether there may be more.
    fn read_physical_line(&self, input: &Stream, text: &mut Vec<u8>) -> Flow<bool> {
        while let Ok(1..) = input.read_through(self.task, text, usize::MAX, b'\n')? {
            self.task.budget().fits(text.len())?;
            if text.ends_with(b"\n") {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn run_line(&mut self, line: &Line, reader: Reader) -> Flow {
        if !line.warnings.is_empty() {
            self.refuse_if_interactive("an unfinished here-document")?;
            self.write_stderr(&line.warnings)?;
        }
        match self.run_list(&line.list) {
            Err(Unwind::Abandon) if !self.now.position.is_subshell => {}
            Err(Unwind::Fatal) if self.is_interactive() => {}
            Err(Unwind::Reset) if reader == Reader::File => {}
            result => return result,
        }
        self.set_status(1);
        Ok(1)
    }

    fn syntax_error(&mut self, message: &[u8], status: u8) -> Flow {
        self.refuse_if_interactive("a syntax error")?;
        if self.is_on(Opt::ErrExit) && !self.now.position.suspends_errexit {
            // Bash exits at its first complaint, before it quotes the line.
            let warnings = message.lines().take_while(|line| line.contains_str(": warning: ")).count();
            self.write_stderr(bstr::concat(message.lines_with_terminator().take(warnings + 1)))?;
            return Err(Unwind::Exit(2));
        }
        self.write_stderr(message)?;
        if self.now.traps.is_any_running() { Ok(status) } else { self.special_failure(status) }
    }

    /// Moves `read` to the end of the line that `through` is in. What it passes is for `set -v` and the history.
    fn take_input(&mut self, program: &Program, read: &mut usize, through: usize, origin: Source<'_>) -> Flow<()> {
        let source = &program.source[..];
        let from = through.saturating_sub(1).clamp(*read, source.len());
        let end = memchr::memchr(b'\n', &source[from..]).map_or(source.len(), |at| from + at + 1);
        let text = &source[std::mem::replace(read, end)..end];
        if self.is_on(Opt::History) && origin.is_main() && !self.state.is_interactive {
            self.record_input(text, !origin.may_have_aliases && self.expands_aliases())?;
        }
        if text.is_empty() || !self.is_on(Opt::Verbose) {
            return Ok(());
        }
        self.write_stderr(bytes![text.strip_suffix(b"\n").unwrap_or(text), "\n"])
    }
}

/// Which of bash's two loops would read the lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reader {
    /// That of `bash -c`, `eval`, `source` and traps.
    String,
    /// That of a script or of the standard input.
    File,
}

/// Where a text comes from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    reader: Reader,
    /// What its syntax errors are said to be in.
    context: &'a str,
    first_line: u32,
    may_have_aliases: bool,
}

impl<'a> Source<'a> {
    pub(super) const ARGUMENT: Self = Self::string("-c", 1);
    pub(super) const FILE: Self = Self { reader: Reader::File, ..Self::string("", 1) };

    /// Whether this is the shell's own input, and not the text of an `eval`, a trap or a sourced file.
    fn is_main(self) -> bool {
        self.reader == Reader::File || self.context == Self::ARGUMENT.context
    }

    pub(super) const fn string(context: &'a str, first_line: u32) -> Self {
        Self { reader: Reader::String, context, first_line, may_have_aliases: true }
    }
}
