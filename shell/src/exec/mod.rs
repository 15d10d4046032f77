//! Runs a parsed program.
//!
//! `lists` goes down from lines to single commands, which `compound` and `simple` run. What bash does in a child
//! process is done by a copy of the [`Interpreter`] (`subshell`), on a task of its own if it runs beside its parent.

mod admit;
mod alias;
mod compound;
mod condition;
mod coprocess;
mod custom;
mod debug;
mod flow;
mod function;
mod host;
mod interactive;
pub mod jobs;
mod launch;
mod lists;
pub mod lookup;
mod pipeline;
pub mod process;
mod redirect;
mod select;
mod shell;
mod simple;
mod subshell;
mod substitute;
mod text;
mod timing;
mod trace;
mod traps;

use std::rc::Rc;
use std::sync::Arc;

use wentle_commands::{Descriptors, bytes};
use wentle_runtime::{Halt, Signal, Stop, Task};
use wentle_vfs::{Errno, path};

pub use condition::Regexes;
pub use flow::{Flow, Jump, Unwind};
pub use host::adjust;
pub use launch::Replacement;
pub use shell::SHELLS;
pub use traps::Event;
pub use wentle_commands::common::signal;

use crate::call::{Call, Guard};
use crate::options::Opt;
use crate::state::{FIRST_PID, Input, State};
use crate::syntax::ast::{Command, Program};
use crate::syntax::print;
use coprocess::Coprocess;
use jobs::Jobs;
use lookup::Hashed;
use process::{Disposition, Process};
use traps::Traps;

/// Runs a call's program, and gives the state that it leaves and its status.
pub fn run(
    task: Task<'_>,
    call: &Rc<Call>,
    state: State,
    descriptors: Descriptors,
    program: &Program,
) -> Result<(State, u8), Stop> {
    let now = Transient::new(Process::first(FIRST_PID), Position::top(0));
    now.process.run_on(task.job());
    let now = Transient { is_first_shell: true, ..now };
    let mut shell = Interpreter { task, call: Rc::clone(call), state, descriptors, now };
    if shell.state.input == Input::Argument {
        shell.state.variables.store(b"BASH_EXECUTION_STRING", &*program.source);
    }
    let result = shell.run_argument(program, None);
    let status = match shell.conclude(result) {
        Ok(exit) => exit.status(),
        Err(Halt::Killed(signal)) => 128 + signal.0,
        Err(Halt::Stop(stop)) => return Err(stop),
    };
    shell.state.end_call(status);
    Ok((shell.state, status))
}

/// A shell or subshell at work.
pub struct Interpreter<'t> {
    pub task: Task<'t>,
    pub call: Rc<Call>,
    pub state: State,
    pub descriptors: Descriptors,
    pub now: Transient,
}

/// What a shell knows only while it runs: none of it lasts to the next call.
pub struct Transient {
    pub position: Position,
    pub process: Rc<Process>,
    pub traps: Traps,
    pub jobs: Jobs,
    pub hashed: Hashed,
    /// Whether this is the call's own shell, and neither a subshell nor a `bash` that it started.
    pub is_first_shell: bool,
    /// Whether `set` has replaced the positional parameters, which then outlast the arguments of `source`.
    pub has_set_parameters: bool,
    /// Whether the innermost scope holds assignments that were written before the running builtin itself.
    pub has_prefix: bool,
    /// The state as it was when a function ran `exit`, which is what the EXIT trap sees.
    pub state_at_exit: Option<Box<State>>,
    /// Whether a pipe or a compound command has redirected the standard input, which a background job then keeps.
    has_own_stdin: bool,
    /// The status after [`Unwind::Fatal`].
    fatal_status: u8,
    /// What `BASH_COMMAND` shows.
    command: Option<Arc<Command>>,
    /// The address of the command that bash would not fork for, since the shell has nothing to do after it.
    last_command: Option<usize>,
    /// The status of the last `$(…)` in the running command.
    substitution_status: Option<u8>,
    /// The descriptors of `<(…)` and `>(…)`, which close with the command that names them.
    substitution_pipes: Vec<i32>,
    /// The descriptors in which bash would keep what the redirections in force have replaced.
    backups: Vec<i32>,
    coprocess: Option<Coprocess>,
    /// What approves the running command's use of the tree.
    guard: Option<Guard>,
}

impl Transient {
    fn new(process: Rc<Process>, position: Position) -> Self {
        Self {
            position,
            traps: Traps::inheriting(process.ignored()),
            process,
            jobs: Jobs::default(),
            hashed: Hashed::default(),
            is_first_shell: false,
            has_set_parameters: false,
            has_prefix: false,
            state_at_exit: None,
            has_own_stdin: false,
            fatal_status: 1,
            command: None,
            last_command: None,
            substitution_status: None,
            substitution_pipes: Vec::new(),
            backups: Vec::new(),
            coprocess: None,
            guard: None,
        }
    }
}

/// What the running command is inside of.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// The loops that `break` can leave.
    pub loops: u32,
    /// Whether `return` has a function or a sourced file to leave.
    pub can_return: bool,
    pub is_subshell: bool,
    /// What `$?` was when the running trap began.
    pub status_before_trap: u8,
    /// Whether a failure is being tested for, as left of `&&`, so that `set -e` and the ERR trap leave it alone.
    pub ignores_errors: bool,
    /// Whether this is inside `$(…)`, where bash does not report children that a signal ends.
    is_substitution: bool,
    /// Whether this is inside an `eval`, `source` or `command` that is tested, where `set -e` is as good as off.
    suspends_errexit: bool,
    /// Whether this is inside `command`, which takes away what is special about a special builtin.
    is_commanded: bool,
    /// The line that bash is on between commands, and so blames for the redirection of a group or a loop:
    /// that of the enclosing `for`, `case` or function, or else the last one that it has read.
    line: u32,
    /// The functions that are running, for `FUNCNEST`.
    functions: u32,
    /// How often `set -x` repeats the first character of `PS4`.
    trace_level: u32,
    /// Functions, scripts and subshells inside one another, for the budget.
    depth: usize,
}

impl Position {
    fn top(depth: usize) -> Self {
        Self {
            loops: 0,
            can_return: false,
            is_subshell: false,
            status_before_trap: 0,
            ignores_errors: false,
            is_substitution: false,
            suspends_errexit: false,
            is_commanded: false,
            line: 0,
            functions: 0,
            trace_level: 1,
            depth,
        }
    }
}

impl Interpreter<'_> {
    #[inline]
    pub fn is_on(&self, option: Opt) -> bool {
        self.state.options.is_on(option)
    }

    /// Turns an option on or off, with all that follows from it.
    pub fn switch(&mut self, option: Opt, on: bool) -> Flow<()> {
        option.check_switch(on)?;
        if on {
            self.check_interactive_option(option)?;
        }
        let options = &mut self.state.options;
        match option {
            Opt::LoginShell | Opt::RestrictedShell => return Ok(()),
            Opt::Comments | Opt::InteractiveComments => {
                options.set(Opt::Comments, on);
                options.set(Opt::InteractiveComments, on);
            }
            Opt::IgnoreEof if on => self.state.variables.store(b"IGNOREEOF", "10"),
            Opt::IgnoreEof => drop(self.state.variables.remove(0, b"IGNOREEOF")),
            Opt::History if on && !self.state.is_interactive => self.start_history()?,
            Opt::ExtDebug => {
                options.set(Opt::ErrTrace, on);
                options.set(Opt::FuncTrace, on);
                if on {
                    self.state.start_argument_stack();
                }
            }
            Opt::Emacs if on => options.set(Opt::Vi, false),
            Opt::Vi if on => options.set(Opt::Emacs, false),
            Opt::Posix if on != options.is_on(Opt::Posix) => {
                options.set(Opt::ExpandAliases, on);
                options.set(Opt::ShiftVerbose, on);
                options.set(Opt::InheritErrExit, true);
                match on {
                    true if self.state.variables.get(b"POSIXLY_CORRECT").is_some() => {}
                    true => self.state.variables.store(b"POSIXLY_CORRECT", "y"),
                    false => drop(self.state.variables.remove(0, b"POSIXLY_CORRECT")),
                }
            }
            _ => {}
        }
        self.state.options.set(option, on);
        Ok(())
    }

    /// Writes to a descriptor. A broken pipe ends the shell, unless it traps or ignores `SIGPIPE`.
    pub fn write(&self, descriptor: i32, bytes: &[u8]) -> Flow<Result<(), Errno>> {
        let Some(stream) = self.descriptors.get(descriptor) else { return Ok(Err(Errno::BadDescriptor)) };
        let result = stream.write(self.task, bytes)?;
        if result == Err(Errno::BrokenPipe) {
            if self.now.process.disposition(Signal::PIPE) == Disposition::Default {
                return Err(Unwind::Signal(Signal::PIPE));
            }
            self.now.process.receive(Signal::PIPE, self.task)?;
        }
        Ok(result)
    }

    /// Writes to the standard error. There is nowhere to report that this fails.
    pub fn write_stderr(&self, text: impl AsRef<[u8]>) -> Flow<()> {
        self.write(2, text.as_ref()).map(drop)
    }

    /// Prints `bash: line N: message`.
    pub fn error(&self, message: impl AsRef<[u8]>) -> Flow<()> {
        if self.state.is_interactive {
            return self.write_stderr(bytes![path::file_name(&self.state.name), ": ", message.as_ref(), "\n"]);
        }
        self.write_stderr(bytes![self.state.source_name(), ": line ", self.state.line, ": ", message.as_ref(), "\n"])
    }

    /// Like [`error`](Self::error), for a failed expansion or assignment, which ends the shell under `set -e`.
    pub fn report(&self, message: impl AsRef<[u8]>) -> Flow<()> {
        self.error(message)?;
        if self.is_on(Opt::ErrExit) && !self.now.position.suspends_errexit { Err(Unwind::Exit(1)) } else { Ok(()) }
    }

    /// The end of a special builtin that has gone wrong, which POSIX makes the end of the shell.
    pub fn special_failure(&self, status: u8) -> Flow {
        if self.is_on(Opt::Posix) && !self.now.position.is_commanded { Err(Unwind::Exit(status)) } else { Ok(status) }
    }

    /// The value of `BASH_COMMAND`.
    pub fn current_command(&self) -> Vec<u8> {
        self.now.command.as_deref().map(trace::heading).unwrap_or_default()
    }

    /// The text of a function, as `type` and `set` print it.
    pub fn function_text(&self, name: &[u8]) -> Option<Vec<u8>> {
        self.state.functions.get(name).map(|function| print::function(&function.definition).into())
    }

    /// Runs `work` at another position.
    #[inline]
    fn at<T>(&mut self, position: Position, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.now.position, position);
        let result = work(self);
        self.now.position = outer;
        result
    }

    /// Runs `work` one level deeper, as the budget counts recursion.
    #[inline]
    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let budget = self.task.budget();
        let position = Position { depth: self.now.position.depth + 1, ..self.now.position };
        budget.check_depth(position.depth)?;
        budget.deeper(|| self.at(position, |shell| shell.unguarded(work)))
    }
}
