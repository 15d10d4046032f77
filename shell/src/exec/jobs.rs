//! Background jobs: starting them, and the table that `wait`, `jobs` and `kill` consult.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use wentle_commands::{Stream, bytes};
use wentle_runtime::{Exit, Signal};

use super::pipeline::pipeline_status;
use super::process::Disposition;
pub use super::subshell::Child;
use super::subshell::Fork;
use super::{Flow, Interpreter, signal};
use crate::options::{Opt, Options};
use crate::syntax::ast::{AndOr, Connector, Pipeline};
use crate::syntax::print;

/// How many ended jobs stay in the table, and how many statuses are kept of those that have left it.
const REMEMBERED: usize = 4096;

/// A command that was started with `&`.
#[derive(Clone)]
pub struct Job {
    /// What `%N` names.
    pub number: usize,
    /// One for each stage of a pipeline.
    pub children: Vec<Child>,
    command: Arc<AndOr>,
    is_pipefail: bool,
    /// Whether it was started under `set -m`, and so leads a group of processes and can be brought to the foreground.
    pub is_monitored: bool,
    /// Whether `jobs` has shown it running.
    pub is_announced: bool,
}

impl Job {
    /// The value that `$!` had.
    pub fn pid(&self) -> u32 {
        self.children.last().map_or(0, |child| child.pid)
    }

    /// The process of its first stage.
    pub fn leader(&self) -> u32 {
        self.children.first().map_or(0, |child| child.pid)
    }

    pub fn leads_group(&self, group: u64) -> bool {
        self.is_monitored && u64::from(self.leader()) == group
    }

    /// How the job ended, once all of it has.
    pub fn exit(&self) -> Option<Exit> {
        let exits: Vec<_> = self.children.iter().map(|child| child.job.exit()).collect::<Option<_>>()?;
        let statuses: Vec<_> = exits.iter().map(|exit| exit.status()).collect();
        let status = pipeline_status(&statuses, self.is_pipefail);
        exits.into_iter().rfind(|exit| exit.status() == status)
    }

    /// The text of each child.
    pub fn texts(&self) -> Vec<Vec<u8>> {
        let stages = |pipeline: &Pipeline| pipeline.stages.iter().map(|stage| print::command(stage).into()).collect();
        if self.children.len() > 1 {
            return stages(&self.command.first);
        }
        let whole = |pipeline: &Pipeline| {
            let texts: Vec<Vec<u8>> = stages(pipeline);
            bytes![if pipeline.negated { "! " } else { "" }, texts.join(&b" | "[..])]
        };
        let mut text = whole(&self.command.first);
        for (connector, pipeline) in &self.command.rest {
            text.extend(bytes![if *connector == Connector::And { " && " } else { " || " }, whole(pipeline)]);
        }
        vec![text]
    }

    pub fn text(&self) -> Vec<u8> {
        self.texts().join(&b" | "[..])
    }
}

/// A shell's jobs.
#[derive(Default)]
pub struct Jobs {
    /// From the oldest to the newest.
    table: Option<Rc<VecDeque<Job>>>,
    /// How many at the start of the table are the parent's, which a subshell lists but cannot wait for.
    inherited: usize,
    /// The statuses of the jobs that have left the table, by process.
    statuses: VecDeque<(u32, u8)>,
    /// The latest `<(…)` or `>(…)`.
    pub substitution: Option<Child>,
}

impl Jobs {
    pub(super) fn as_seen_by_child(&self) -> Self {
        Self { table: self.table.clone(), inherited: self.all().count(), ..Self::default() }
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Job> {
        self.table.iter().flat_map(|table| table.iter())
    }

    /// The jobs that this shell started.
    pub fn own(&self) -> impl Iterator<Item = &Job> {
        self.all().skip(self.inherited)
    }

    /// The status of a process whose job has left the table.
    pub fn remembered(&self, pid: u32) -> Option<u8> {
        self.statuses.iter().rfind(|&&(ended, _)| ended == pid).map(|&(_, status)| status)
    }

    pub fn forget_statuses(&mut self) {
        self.statuses.clear();
    }

    pub fn announce(&mut self, number: usize) {
        let mut jobs = self.table.iter_mut().flat_map(Rc::make_mut);
        if let Some(job) = jobs.find(|job| job.number == number) {
            job.is_announced = true;
        }
    }

    /// Takes a job out of the table, and remembers its status if it has ended.
    pub fn remove(&mut self, number: usize) {
        let Some(index) = self.all().position(|job| job.number == number) else { return };
        self.inherited -= usize::from(index < self.inherited);
        let job = self.table.as_mut().and_then(|table| Rc::make_mut(table).remove(index));
        if let Some((pid, exit)) = job.and_then(|job| Some((job.pid(), job.exit()?))) {
            self.statuses.drain(..self.statuses.len().saturating_sub(REMEMBERED));
            self.statuses.push_back((pid, exit.status()));
        }
    }

    fn add(&mut self, children: Vec<Child>, command: &Arc<AndOr>, options: Options) {
        if std::mem::take(&mut self.inherited) > 0 {
            self.table = None;
        }
        let table = Rc::make_mut(self.table.get_or_insert_default());
        let number = table.back().map_or(1, |last| last.number + 1);
        let (is_pipefail, is_monitored) = (options.is_on(Opt::PipeFail), options.is_on(Opt::Monitor));
        table.push_back(Job {
            number,
            children,
            command: Arc::clone(command),
            is_pipefail,
            is_monitored,
            is_announced: false,
        });
        if table.len() > REMEMBERED
            && let Some(oldest) = table.iter().find(|job| job.exit().is_some()).map(|job| job.number)
        {
            self.remove(oldest);
        }
    }
}

impl Interpreter<'_> {
    /// Starts `command &`.
    pub(super) fn start_job(&mut self, command: &Arc<AndOr>) -> Flow {
        self.refuse_if_interactive("a background job")?;
        // The earlier jobs get their turn, so that a loop of short ones does not pile them up.
        self.task.end_turn()?;
        let is_detached = !self.is_on(Opt::Monitor);
        let reads_null = is_detached && !self.now.has_own_stdin;
        let prepare = |fork: &mut Fork| {
            fork.now.jobs = Jobs::default();
            if is_detached {
                fork.now.process.set_disposition(signal::INT, Disposition::Ignore);
                fork.now.process.set_disposition(signal::QUIT, Disposition::Ignore);
            }
            if reads_null {
                fork.descriptors.replace(0, Some(Stream::null()));
            }
        };
        let first = &command.first;
        let children = if command.rest.is_empty() && !first.stages.is_empty() && first.time.is_none() {
            self.start_stages(&first.stages, first.stages.len(), prepare)?.0
        } else {
            let (mut fork, command) = (self.fork(), Arc::clone(command));
            prepare(&mut fork);
            vec![fork.spawn(self.task, move |child| {
                child.count_subshell();
                child.now.position.loops = 0;
                child.run_and_or(&command)
            })?]
        };
        self.add_job(children, command);
        self.state.status = 0;
        Ok(0)
    }

    pub(super) fn add_job(&mut self, children: Vec<Child>, command: &Arc<AndOr>) {
        self.state.last_job = children.last().map(|child| child.pid);
        self.now.jobs.add(children, command, self.state.options);
    }

    /// Takes a job that has ended out of the table, says so if an unusual signal ended it, and gives its status.
    pub fn reap(&mut self, job: &Job) -> Flow {
        self.now.jobs.remove(job.number);
        self.reap_coprocess()?;
        match job.exit() {
            Some(exit @ Exit::Signal(Signal::TERM)) => self.note_child_ended().map(|()| exit.status()),
            Some(exit) => self.report_death(exit, job.pid(), || job.text()).map(|()| exit.status()),
            None => Ok(0),
        }
    }
}
