//! Copies a shell as `fork` would, and ends one as `exit` would.

use std::rc::Rc;
use std::sync::Arc;

use wentle_commands::{Descriptors, bytes};
use wentle_runtime::{Exit, Halt, Job, Signal, Task};

use super::redirect::Lasting;
use super::signal;
use super::simple::Place;
use super::{Event, Flow, Interpreter, Position, Transient, Unwind};
use crate::call::Call;
use crate::state::State;
use crate::syntax::ast::{Command, CommandKind, Item, List, Program};
use crate::syntax::print;

/// A copy of a shell that has no task yet.
pub(super) struct Fork {
    pub(super) call: Rc<Call>,
    pub(super) state: State,
    pub(super) descriptors: Descriptors,
    pub(super) now: Transient,
}

/// A process that runs on a task of its own.
#[derive(Clone)]
pub struct Child {
    pub pid: u32,
    pub job: Job,
}

impl Fork {
    fn on(self, task: Task<'_>) -> Interpreter<'_> {
        self.now.process.run_on(task.job());
        self.beside(task)
    }

    /// Lets the copy look at the tree before it has a task of its own.
    pub(super) fn beside(self, task: Task<'_>) -> Interpreter<'_> {
        Interpreter { task, call: self.call, state: self.state, descriptors: self.descriptors, now: self.now }
    }

    /// Runs `body` to its end on the parent's task, which costs less than a task and needs no stack.
    pub(super) fn run(self, task: Task<'_>, body: impl FnOnce(&mut Interpreter<'_>) -> Flow) -> Flow<Exit> {
        let mut child = self.on(task);
        let result = child.nested(body);
        match child.conclude(result) {
            // The task was interrupted on behalf of the child, and the parent goes on.
            Err(Halt::Killed(signal)) if child.now.process.pending().contains(signal) => Ok(Exit::Signal(signal)),
            result => Ok(result?),
        }
    }

    /// Starts one command on a task of its own.
    pub(super) fn spawn_command(self, task: Task<'_>, command: &Arc<Command>, place: Place) -> Flow<Child> {
        let command = Arc::clone(command);
        self.spawn(task, move |child| match &command.kind {
            CommandKind::Simple(simple) => child.run_simple(&command, simple, place),
            _ => child.run_forked_compound(&command),
        })
    }

    /// Starts `body` on a task of its own.
    pub(super) fn spawn(
        self,
        task: Task<'_>,
        body: impl FnOnce(&mut Interpreter<'_>) -> Flow + 'static,
    ) -> Flow<Child> {
        let process = Rc::clone(&self.now.process);
        let job = task.spawn(move |task| {
            let mut child = self.on(task);
            let result = child.nested(body);
            child.conclude(result)
        })?;
        process.run_on(&job);
        Ok(Child { pid: process.pid, job })
    }
}

impl Interpreter<'_> {
    #[inline]
    pub(super) fn fork(&self) -> Fork {
        let mut fork = self.fork_for_substitution();
        fork.close_pipes_to(self.now.coprocess.as_ref());
        fork
    }

    /// Unlike other subshells, a substitution keeps the pipes to a coprocess.
    pub(super) fn fork_for_substitution(&self) -> Fork {
        let now = Transient {
            is_first_shell: false,
            has_prefix: false,
            position: Position { is_subshell: true, ..self.now.position },
            process: self.now.process.child(),
            traps: self.traps_of_subshell(),
            jobs: self.now.jobs.as_seen_by_child(),
            hashed: self.now.hashed.clone(),
            has_set_parameters: false,
            state_at_exit: None,
            fatal_status: self.now.fatal_status,
            has_own_stdin: self.now.has_own_stdin,
            command: self.now.command.clone(),
            last_command: None,
            substitution_status: None,
            substitution_pipes: Vec::new(),
            backups: self.now.backups.clone(),
            coprocess: None,
            guard: None,
        };
        Fork { call: Rc::clone(&self.call), state: self.state.clone(), descriptors: self.descriptors.clone(), now }
    }

    pub(super) fn into_fork(self) -> Fork {
        Fork { call: self.call, state: self.state, descriptors: self.descriptors, now: self.now }
    }

    /// Makes a fresh fork one that `BASH_SUBSHELL` counts. A simple command in a pipeline is none.
    pub(super) fn count_subshell(&mut self) {
        self.state.subshell_level += 1;
        self.now.fatal_status = 1;
    }

    /// Runs `( … )`.
    pub(super) fn run_subshell(&mut self, command: &Arc<Command>) -> Flow {
        self.state.line = command.line;
        if !self.now.traps.is_any_running() {
            self.now.command = Some(Arc::clone(command));
        }
        let mut fork = self.fork();
        fork.now.jobs = Default::default();
        let pid = fork.now.process.pid;
        let exit = fork.run(self.task, |child| child.run_forked_compound(command))?;
        self.report_death(exit, pid, || print::command(command).into())?;
        self.set_status(exit.status());
        Ok(exit.status())
    }

    /// Runs a compound command in a fork that was made for it. Its redirections last until the EXIT trap has run.
    pub(super) fn run_forked_compound(&mut self, command: &Arc<Command>) -> Flow {
        self.count_subshell();
        self.now.position.loops = 0;
        self.state.line = command.line;
        if let CommandKind::Subshell(list) = &command.kind {
            self.note_last_command(list);
        }
        if let Err(status) = self.with_redirections(command, Lasting::ForGood, |_| Ok(0))? {
            return Ok(status);
        }
        self.run_body(command, false)
    }

    /// Notes that the shell ends with `list`, so that a program at the end of it takes the shell's place.
    pub(super) fn note_last_command(&mut self, list: &List) {
        self.now.last_command = last_command(list).map(address);
    }

    pub(super) fn note_last_line(&mut self, program: &Program) {
        if let Some(line) = program.lines.last() {
            self.note_last_command(&line.list);
        }
    }

    /// Ends the shell after its commands gave `result`, and runs its EXIT trap.
    pub(super) fn conclude(&mut self, result: Flow) -> Result<Exit, Halt> {
        let ending = self.ending(result);
        match ending {
            _ if !self.now.traps.is_armed(Event::Exit) => return ending,
            Err(Halt::Stop(_) | Halt::Killed(Signal::KILL)) | Ok(Exit::Signal(Signal::KILL)) => return ending,
            Ok(Exit::Code(status)) => self.state.status = status,
            Ok(Exit::Signal(_)) | Err(Halt::Killed(_)) => {}
        }
        let was_pending = matches!(ending, Err(Halt::Killed(signal)) if self.now.process.pending().contains(signal));
        while self.now.process.take_pending().is_some() {}
        let unwound = self.now.state_at_exit.take().map(|state| std::mem::replace(&mut self.state, *state));
        if !self.now.position.is_subshell {
            self.now.position.trace_level = 0;
        }
        let trapped = self.run_trap(Event::Exit);
        if let Some(unwound) = unwound {
            self.state = unwound;
        }
        match (ending, trapped) {
            (_, Err(Unwind::Halt(halt))) => Err(halt),
            (Err(Halt::Killed(signal)), _) if was_pending => Ok(Exit::Signal(signal)),
            (Ok(Exit::Code(_)), Err(unwind @ (Unwind::Exit(_) | Unwind::Signal(_)))) => self.ending(Err(unwind)),
            (ending, _) => ending,
        }
    }

    fn ending(&self, result: Flow) -> Result<Exit, Halt> {
        Ok(Exit::Code(match result {
            Ok(status) | Err(Unwind::Exit(status) | Unwind::Return(status) | Unwind::Jump { status, .. }) => status,
            Err(Unwind::Abandon | Unwind::Reset) => 1,
            Err(Unwind::Fatal) => self.now.fatal_status,
            Err(Unwind::Signal(signal)) => return Ok(Exit::Signal(signal)),
            Err(Unwind::Halt(halt)) => return Err(halt),
        }))
    }

    /// Does what bash does when a child in the foreground has ended: above all, says which signal ended it.
    pub(super) fn report_death(&self, exit: Exit, pid: u32, command: impl FnOnce() -> Vec<u8>) -> Flow<()> {
        self.note_child_ended()?;
        match exit {
            Exit::Code(_) | Exit::Signal(signal::INT | Signal::PIPE) => Ok(()),
            Exit::Signal(_) if self.now.position.is_substitution => Ok(()),
            Exit::Signal(signal) if signal == Signal::TERM || self.now.traps.is_armed(Event::Signal(signal.0)) => {
                self.write_stderr(signal::description(signal) + "\n")
            }
            Exit::Signal(signal) => {
                self.error(bytes![format!("{pid:5} {:24}", signal::description(signal)), command()])
            }
        }
    }

    pub(super) fn note_child_ended(&self) -> Flow<()> {
        if self.now.traps.is_armed(Event::Signal(signal::CHLD.0)) && !self.now.traps.is_any_running() {
            self.now.process.receive(signal::CHLD, self.task)?;
        }
        Ok(())
    }
}

/// The simple command that `list` ends with, if nothing is left to do after it.
pub(super) fn last_command(list: &List) -> Option<&Command> {
    let Item::Foreground(and_or) = list.items.last()? else { return None };
    let pipeline = and_or.rest.last().map_or(&and_or.first, |(_, pipeline)| pipeline);
    match pipeline.stages.as_slice() {
        [command] if !pipeline.negated && pipeline.time.is_none() => Some(command),
        _ => None,
    }
}

/// The command that `list` consists of, if it is just one.
pub(super) fn only_command(list: &List) -> Option<&Command> {
    last_command(list).filter(|_| matches!(list.items.as_slice(), [item] if item.and_or().rest.is_empty()))
}

/// What tells one command of a tree from the others.
pub(super) fn address(command: &Command) -> usize {
    std::ptr::from_ref(command).addr()
}
