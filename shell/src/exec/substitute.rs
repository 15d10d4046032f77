//! Command substitution and process substitution.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use wentle_commands::{Sink, Stream, bytes};
use wentle_runtime::{Halt, PipeWriter, Reservation, Task};
use wentle_vfs::Errno;

use super::redirect::Lasting;
use super::text::Source;
use super::{Flow, Interpreter};
use crate::options::Opt;
use crate::syntax::ast::{Backticks, Command, CommandKind, Descriptor, Direction, FileMode, List, RedirectKind};

/// The descriptor of the first process substitution; the next ones count down.
const FIRST_PIPE: i32 = 63;

/// Collects what a substitution prints.
struct Capture {
    output: Rc<RefCell<(Vec<u8>, Reservation)>>,
    /// Never written. It closes with the last descriptor that leads here, which a background job may hold.
    _open: PipeWriter,
}

impl Sink for Capture {
    fn write(&self, _: Task<'_>, bytes: &[u8]) -> Result<Result<(), Errno>, Halt> {
        let (output, held) = &mut *self.output.borrow_mut();
        held.grow(bytes.len())?;
        output.extend_from_slice(bytes);
        Ok(Ok(()))
    }
}

impl Interpreter<'_> {
    /// The output of `$(…)`, without NULs and trailing newlines. It sets `$?`.
    pub fn substitute_command(&mut self, list: &Arc<List>) -> Flow<Vec<u8>> {
        self.capture(|child| match lone_input(list) {
            Some(command) => child.copy_input(command),
            None => {
                child.note_last_command(list);
                child.run_list(list)
            }
        })
    }

    /// The output of `` `…` ``, without NULs and trailing newlines. It sets `$?`.
    pub fn substitute_backticks(&mut self, backticks: &Arc<Backticks>) -> Flow<Vec<u8>> {
        let Backticks { program, error } = &**backticks;
        let source = Source::string("command substitution", self.state.line);
        self.capture(|child| match (program.lines.as_slice(), error) {
            ([line], None) if let Some(command) = lone_input(&line.list) => child.copy_input(command),
            (_, None) => {
                child.note_last_line(program);
                child.run_lines(program, None, source)
            }
            (_, Some(error)) => {
                child.run_lines(program, None, source)?;
                child.write_stderr(error).map(|()| 2)
            }
        })
    }

    fn capture(&mut self, body: impl FnOnce(&mut Interpreter<'_>) -> Flow) -> Flow<Vec<u8>> {
        let output = Rc::new(RefCell::new((Vec::new(), self.task.budget().reservation())));
        let (closing, open) = wentle_runtime::pipe();
        let mut fork = self.fork_for_substitution();
        fork.descriptors.replace(1, Some(Stream::of_sink(Capture { output: Rc::clone(&output), _open: open })));
        if !self.is_on(Opt::InheritErrExit) {
            fork.state.options.set(Opt::ErrExit, false);
        }
        fork.state.options.set(Opt::Verbose, false);
        fork.now.position.is_substitution = true;
        let exit = fork.run(self.task, |child| {
            child.enter_substitution();
            body(child)
        })?;
        closing.wait(self.task, None)?;
        self.note_child_ended()?;
        self.state.status = exit.status();
        self.now.substitution_status = Some(exit.status());

        let mut output = std::mem::take(&mut output.borrow_mut().0);
        if memchr::memchr(0, &output).is_some() {
            self.error("warning: command substitution: ignored null byte in input")?;
            output.retain(|&byte| byte != 0);
        }
        output.truncate(output.iter().rposition(|&byte| byte != b'\n').map_or(0, |last| last + 1));
        Ok(output)
    }

    fn enter_substitution(&mut self) {
        self.count_subshell();
        self.now.position.trace_level += 1;
    }

    /// Runs the `< file` of `$(< file)`.
    fn copy_input(&mut self, command: &Command) -> Flow {
        let copied = self.with_redirections(command, Lasting::ForCommand, |shell| {
            let input = shell.descriptors.stream(0);
            let mut block = Vec::new();
            while let Ok(1..) = input.read(shell.task, &mut block, 64 << 10)? {
                let _ = shell.write(1, &block)?;
                block.clear();
            }
            Ok(0)
        });
        copied.map(|(Ok(status) | Err(status))| status)
    }

    /// Starts `<(…)` or `>(…)`, and gives the name of its pipe.
    pub fn substitute_process(&mut self, direction: Direction, list: &Arc<List>) -> Flow<Vec<u8>> {
        let (reader, writer) = Stream::pipe();
        let mut fork = self.fork_for_substitution();
        let own_end = match direction {
            Direction::Input => {
                fork.descriptors.replace(1, Some(writer));
                reader
            }
            Direction::Output => {
                fork.descriptors.replace(0, Some(reader));
                fork.now.has_own_stdin = true;
                writer
            }
        };
        fork.state.options.set(Opt::Verbose, false);
        let list = Arc::clone(list);
        let child = fork.spawn(self.task, move |child| {
            child.enter_substitution();
            child.run_list(&list)
        })?;
        self.state.last_job = Some(child.pid);
        self.now.jobs.substitution = Some(child);

        let descriptor = self.free_pipe_descriptor(None);
        self.descriptors.replace(descriptor, Some(own_end));
        self.now.substitution_pipes.push(descriptor);
        Ok(bytes!["/dev/fd/", descriptor])
    }

    /// The descriptor that bash gives the end of a pipe. It counts down, from below `taken` if that is given.
    pub(super) fn free_pipe_descriptor(&self, taken: Option<i32>) -> i32 {
        let next = taken.map_or(0, |taken| taken.saturating_add(1)).max(FIRST_PIPE + 1);
        let low = (3..=FIRST_PIPE).rev().filter(|&low| taken.is_none_or(|taken| low < taken && taken <= FIRST_PIPE));
        self.free_descriptor(low.chain(next..))
    }

    /// Closes the pipes of the process substitutions after the first `kept`.
    #[inline]
    pub(super) fn close_substitutions(&mut self, kept: usize) {
        while self.now.substitution_pipes.len() > kept {
            if let Some(descriptor) = self.now.substitution_pipes.pop() {
                self.descriptors.replace(descriptor, None);
            }
        }
    }
}

/// The command of `list`, if it is nothing but `< file`.
fn lone_input(list: &List) -> Option<&Command> {
    let command = super::subshell::only_command(list)?;
    let (CommandKind::Simple(simple), [redirect]) = (&command.kind, command.redirects.as_slice()) else { return None };
    let is_alone = simple.arguments.is_empty() && simple.assignments.is_empty();
    let reads_stdin = matches!(redirect.descriptor, Descriptor::Default | Descriptor::Number(0))
        && matches!(redirect.kind, RedirectKind::File(FileMode::Read, _));
    (is_alone && reads_stdin).then_some(command)
}
