//! Runs lists, down to the single command, and decides which failures `set -e` and the ERR trap act on.

use std::sync::Arc;

use super::simple::Place;
use super::{Event, Flow, Interpreter, Position, Unwind};
use crate::options::Opt;
use crate::syntax::ast::{AndOr, Command, CommandKind, Connector, Item, List, Pipeline};

impl Interpreter<'_> {
    pub(super) fn run_list(&mut self, list: &List) -> Flow {
        let mut status = 0;
        for item in &list.items {
            if self.is_on(Opt::NoExec) {
                return Ok(0);
            }
            status = match item {
                Item::Foreground(and_or) => self.run_and_or(and_or)?,
                Item::Background(and_or) => self.start_job(and_or)?,
            };
        }
        Ok(status)
    }

    pub(super) fn run_and_or(&mut self, and_or: &AndOr) -> Flow {
        if and_or.rest.is_empty() {
            return self.run_pipeline(&and_or.first);
        }
        let mut status = self.testing(|shell| shell.run_pipeline(&and_or.first))?;
        for (index, (connector, pipeline)) in and_or.rest.iter().enumerate() {
            if (status == 0) != (*connector == Connector::And) || self.is_on(Opt::NoExec) {
                continue;
            }
            status = if index + 1 == and_or.rest.len() {
                self.run_pipeline(pipeline)?
            } else {
                self.testing(|shell| shell.run_pipeline(pipeline))?
            };
        }
        Ok(status)
    }

    /// Runs commands whose failure is an answer and not an error.
    #[inline]
    pub(super) fn testing(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.at(Position { ignores_errors: true, ..self.now.position }, work)
    }

    fn run_pipeline(&mut self, pipeline: &Pipeline) -> Flow {
        let result = match pipeline.time {
            None => self.run_negatable(pipeline),
            Some(format) => self.timed(format, |shell| shell.run_negatable(pipeline)),
        };
        self.state.status = result.or_else(|unwind| self.survive(unwind))?;
        self.handle_signals()?;
        Ok(self.state.status)
    }

    #[inline]
    fn run_negatable(&mut self, pipeline: &Pipeline) -> Flow {
        let run = |shell: &mut Self| match pipeline.stages.as_slice() {
            [] => Ok(0),
            [command] => shell.run_command(command, pipeline.negated),
            stages => shell.checked(pipeline.negated, |shell| shell.run_stages(stages, pipeline.negated)),
        };
        if !pipeline.negated {
            return run(self);
        }
        // Only if the option is on already: a `set -e` inside a negated group takes effect.
        let result = if self.is_on(Opt::ErrExit) { self.testing(run) } else { run(self) };
        let negate = |status| u8::from(status == 0);
        result.map(negate).map_err(|unwind| unwind.with_jump_status(negate))
    }

    /// Runs one command in this shell.
    #[inline]
    pub(super) fn run_command(&mut self, command: &Arc<Command>, is_negated: bool) -> Flow {
        if let Err(halt) = self.task.tick() {
            // No command was running, so a signal that is trapped or ignored leaves the status as it was.
            let status = self.state.status;
            self.survive(halt.into())?;
            self.state.status = status;
        }
        let pipes = self.now.substitution_pipes.len();
        let result = match &command.kind {
            CommandKind::Simple(simple) => self.checked(is_negated, |shell| {
                if !shell.announce(command)? {
                    return Ok(0);
                }
                let status = shell.run_simple(command, simple, Place::Shell)?;
                shell.set_status(status);
                Ok(status)
            }),
            _ => self.task.budget().deeper(|| self.run_compound(command, is_negated)),
        };
        self.close_substitutions(pipes);
        result
    }

    /// Makes `command` the current one, runs the DEBUG trap, and says whether the command is to run.
    #[inline]
    pub(super) fn announce(&mut self, command: &Arc<Command>) -> Flow<bool> {
        self.state.line = command.line;
        if !self.now.traps.is_any_running() {
            self.now.command = Some(Arc::clone(command));
        }
        self.run_debug_trap()
    }

    /// Sets `$?` and `PIPESTATUS` after a command that is no pipeline.
    #[inline]
    pub(super) fn set_status(&mut self, status: u8) {
        self.state.status = status;
        self.state.pipe_status.clear();
        self.state.pipe_status.push(status);
    }

    /// Runs a command whose own failure is an error. That of a group or a loop is not: it comes from a command inside.
    #[inline]
    pub(super) fn checked(&mut self, is_negated: bool, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let was_trapped = self.now.traps.is_armed(Event::Error);
        let status = work(self)?;
        if status == 0 || is_negated || self.now.position.ignores_errors {
            return Ok(status);
        }
        self.state.status = status;
        if was_trapped {
            self.run_trap(Event::Error)?;
        }
        if self.is_on(Opt::ErrExit) {
            self.handle_signals()?;
            return Err(Unwind::Exit(status));
        }
        Ok(status)
    }
}
