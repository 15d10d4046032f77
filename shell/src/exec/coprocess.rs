//! `coproc`: a background job with a pipe to its input and one from its output.

use std::sync::Arc;

use wentle_commands::{Stream, bytes};

use super::jobs::Child;
use super::simple::Place;
use super::subshell::Fork;
use super::{Flow, Interpreter};
use crate::syntax::ast::{AndOr, Command, Coproc, Pipeline};
use crate::variables::{Text, Write, is_identifier};

/// The latest coprocess. Like bash, the shell looks after only one.
#[derive(Clone)]
pub(super) struct Coprocess {
    name: Vec<u8>,
    child: Child,
    /// The one to read and the one to write, until they are closed.
    descriptors: [Option<i32>; 2],
}

impl Fork {
    /// Closes the pipes to a coprocess, which a subshell does not get.
    pub(super) fn close_pipes_to(&mut self, coprocess: Option<&Coprocess>) {
        for descriptor in coprocess.iter().flat_map(|coprocess| coprocess.descriptors).flatten() {
            self.descriptors.replace(descriptor, None);
        }
    }
}

impl Interpreter<'_> {
    pub(super) fn start_coprocess(&mut self, command: &Arc<Command>, coproc: &Coproc) -> Flow {
        self.refuse_if_interactive("a background job")?;
        self.state.line = command.line;
        let name = coproc.name.as_ref().map_or(Ok(bytes!["COPROC"]), |name| self.expand_string(name))?;
        if !is_identifier(&name) {
            return self.not_an_identifier(b"", &name).map(|()| 1);
        }
        self.reap_coprocess()?;
        if let Some(Coprocess { name, child, .. }) = &self.now.coprocess {
            self.error(bytes!["warning: execute_coproc: coproc [", child.pid, ":", name, "] still exists"])?;
        }
        let ((own_reader, output), (input, own_writer)) = (Stream::pipe(), Stream::pipe());
        let mut fork = self.fork();
        fork.now.jobs = Default::default();
        fork.now.has_own_stdin = true;
        fork.descriptors.replace(0, Some(input));
        fork.descriptors.replace(1, Some(output));
        let child = fork.spawn_command(self.task, &coproc.body, Place::Job)?;

        // The child's two ends take the numbers between those of the shell's.
        let reading = self.free_pipe_descriptor(None);
        let writing = (0..3).fold(reading, |above, _| self.free_pipe_descriptor(Some(above)));
        self.descriptors.replace(reading, Some(own_reader));
        self.descriptors.replace(writing, Some(own_writer));

        let (stages, span) = (vec![Arc::clone(command)], command.span);
        let job = AndOr { first: Pipeline { negated: false, time: None, stages, span }, rest: Vec::new(), span };
        self.add_job(vec![child.clone()], &Arc::new(job));
        self.publish_coprocess(Coprocess { name, child, descriptors: [Some(reading), Some(writing)] }).map(|()| 0)
    }

    /// Makes `coprocess` the shell's, and sets `NAME` and `NAME_PID`.
    fn publish_coprocess(&mut self, coprocess: Coprocess) -> Flow<()> {
        let numbers = coprocess.descriptors.map(|descriptor| Text::number(descriptor.unwrap_or(-1).into()));
        if self.set_array(&coprocess.name, None, numbers.into(), Write::default())? {
            self.set_variable(&bytes![coprocess.name, "_PID"], bytes![coprocess.child.pid])?;
        }
        self.now.coprocess = Some(coprocess);
        Ok(())
    }

    /// Notes that a redirection has closed `descriptor`, which may have led to the coprocess.
    pub(super) fn note_closed(&mut self, descriptor: i32) -> Flow<()> {
        let found = self.now.coprocess.take_if(|coprocess| coprocess.descriptors.contains(&Some(descriptor)));
        let Some(coprocess) = found else { return Ok(()) };
        let descriptors = coprocess.descriptors.map(|open| open.filter(|&open| open != descriptor));
        self.publish_coprocess(Coprocess { descriptors, ..coprocess })
    }

    /// Closes the pipes and unsets the variables of a coprocess that has ended. Bash does so at any moment; here it
    /// happens only after waiting for a program or a job, so that `read` can always fetch the last output.
    pub fn reap_coprocess(&mut self) -> Flow<()> {
        let ended = self.now.coprocess.take_if(|coprocess| coprocess.child.job.exit().is_some());
        let Some(Coprocess { name, descriptors, .. }) = ended else { return Ok(()) };
        for descriptor in descriptors.into_iter().flatten() {
            self.descriptors.replace(descriptor, None);
        }
        self.unset_variable(&bytes![name, "_PID"])?;
        if self.unset_variable(&name)? { Ok(()) } else { self.error(bytes![name, ": cannot unset: readonly variable"]) }
    }
}
