//! Runs the stages of a pipeline side by side, each in a copy of the shell.

use std::sync::Arc;

use wentle_commands::Stream;

use super::simple::Place;
use super::subshell::{Child, Fork};
use super::{Flow, Interpreter};
use crate::options::Opt;
use crate::syntax::ast::{Command, CommandKind};
use crate::syntax::print;

impl Interpreter<'_> {
    pub(super) fn run_stages(&mut self, stages: &[Arc<Command>], is_negated: bool) -> Flow {
        let own = stages.last().filter(|_| self.is_on(Opt::LastPipe) && !self.is_on(Opt::Monitor));
        let (children, rest) = self.start_stages(stages, stages.len() - usize::from(own.is_some()), |_| {})?;
        let own_status = own.map(|last| self.run_last_stage(last, rest)).transpose()?;
        let mut statuses = Vec::with_capacity(stages.len());
        for (child, stage) in children.iter().zip(stages) {
            let exit = self.task.join(&child.job)?;
            statuses.push(exit.status());
            if statuses.len() == stages.len() {
                self.report_death(exit, child.pid, || print::command(stage).into())?;
            } else {
                self.note_child_ended()?;
            }
        }
        statuses.extend(own_status);
        let status = pipeline_status(&statuses, self.is_on(Opt::PipeFail));
        let last = (statuses[statuses.len() - 1], &stages[stages.len() - 1]);
        self.state.pipe_status = statuses;
        if own.is_none() {
            self.state.line = last.1.line;
            // Bash takes a subshell at the end for a command of its own, so its failure is trapped twice.
            if matches!(last.1.kind, CommandKind::Subshell(_)) && last.0 != 0 {
                self.checked(is_negated, |_| Ok(status))?;
            }
        }
        Ok(status)
    }

    /// Starts the first `count` stages, and gives them with the pipe that the next one reads.
    pub(super) fn start_stages(
        &mut self,
        stages: &[Arc<Command>],
        count: usize,
        prepare: impl Fn(&mut Fork),
    ) -> Flow<(Vec<Child>, Option<Stream>)> {
        let mut children = Vec::with_capacity(count);
        let mut input = None;
        for (index, stage) in stages[..count].iter().enumerate() {
            let runs = !matches!(stage.kind, CommandKind::Simple(_)) || self.announce(stage)?;
            let mut fork = self.fork();
            prepare(&mut fork);
            if let Some(reader) = input.take() {
                fork.descriptors.replace(0, Some(reader));
                fork.now.has_own_stdin = true;
            }
            if index + 1 < stages.len() {
                let (reader, writer) = Stream::pipe();
                fork.descriptors.replace(1, Some(writer));
                input = Some(reader);
            }
            let place = if stages.len() == 1 { Place::Job } else { Place::Stage };
            children.push(if runs {
                fork.spawn_command(self.task, stage, place)?
            } else {
                fork.spawn(self.task, |_| Ok(0))?
            });
        }
        Ok((children, input))
    }

    /// Runs the last stage in this shell, as `lastpipe` asks.
    fn run_last_stage(&mut self, stage: &Arc<Command>, input: Option<Stream>) -> Flow {
        // The others start first, as they do when every stage is a task.
        self.task.end_turn()?;
        let stdin = self.descriptors.replace(0, input);
        let result = self.run_command(stage, false);
        self.descriptors.replace(0, stdin);
        result
    }
}

/// The status of a pipeline whose stages ended with `statuses`.
pub(super) fn pipeline_status(statuses: &[u8], is_pipefail: bool) -> u8 {
    statuses.iter().copied().rfind(|&status| status != 0 || !is_pipefail).unwrap_or(0)
}
