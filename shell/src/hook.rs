//! The host's say in a call: approval before each command, a record after it, and approval of the commit.

use std::sync::Arc;

use wentle_commands::Effect;
use wentle_runtime::Stop;
use wentle_vfs::{Exposure, Version};

use crate::Proposal;

/// Approves and watches what a shell does.
///
/// A hook runs on the thread and the stack that called [`Shell::run`](crate::Shell::run), and the time that it takes
/// does not count against the call, so it may wait for a person. A panic in it stops the call.
///
/// ```
/// use wentle::{Access, Hook, Request, Verdict};
///
/// struct NoWrites;
///
/// impl Hook for NoWrites {
///     fn before(&self, request: &Request) -> Verdict {
///         match request.effects().iter().any(|effect| effect.access() == Access::Write) {
///             true => Verdict::deny("writing is not allowed in this conversation"),
///             false => Verdict::Allow,
///         }
///     }
/// }
/// ```
pub trait Hook: Send + Sync {
    /// Decides whether a command may run, before its redirections are opened.
    ///
    /// It is asked again, with [`Request::is_late`], about each path that the approved effects do not cover.
    fn before(&self, request: &Request) -> Verdict {
        let _ = request;
        Verdict::Allow
    }

    /// Learns what a command did, also one that was denied or stopped.
    fn after(&self, record: &Record) {
        let _ = record;
    }

    /// Decides whether a call's changes are committed. A denial stops the call with status 125, and nothing is kept.
    ///
    /// It is not asked about a dry run or a call that changed nothing. Other writers go on while it waits, so the
    /// commit can still meet a conflict: a hook that asks a person wants [`reruns`](crate::ShellBuilder::reruns) off.
    fn before_commit(&self, proposal: &Proposal) -> Verdict {
        let _ = proposal;
        Verdict::Allow
    }
}

/// Lets the host keep a handle on a hook that it gives to a shell.
impl<H: Hook + ?Sized> Hook for Arc<H> {
    fn before(&self, request: &Request) -> Verdict {
        (**self).before(request)
    }

    fn after(&self, record: &Record) {
        (**self).after(record);
    }

    fn before_commit(&self, proposal: &Proposal) -> Verdict {
        (**self).before_commit(proposal)
    }
}

/// A hook's answer.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Go ahead.
    Allow,
    /// Refuse, for a reason that the model is told.
    Deny(String),
}

impl Verdict {
    /// Refuses. A command fails with status 126, a late path with `Permission denied`, and the call goes on.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::Deny(reason.into())
    }
}

/// A command that is about to run, with its words expanded.
#[derive(Debug, Clone)]
pub struct Request {
    pub(crate) command: Arc<Identity>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) is_late: bool,
}

/// What a command's first request and its late ones share.
#[derive(Debug)]
pub(crate) struct Identity {
    pub name: String,
    pub args: Vec<Vec<u8>>,
    pub line: u32,
    pub cwd: Vec<u8>,
    pub actor: Arc<str>,
    pub attempt: u32,
}

impl Request {
    /// The command's own name: `cat` also for `/bin/cat`.
    ///
    /// It is empty for what the shell does itself: a line of redirections alone, a glob, a test of a file in `[[ ]]`.
    pub fn name(&self) -> &str {
        &self.command.name
    }

    /// The arguments after the name.
    pub fn args(&self) -> &[Vec<u8>] {
        &self.command.args
    }

    /// The line that the command is on, from 1.
    pub fn line(&self) -> u32 {
        self.command.line
    }

    /// The working directory, with no link in it.
    pub fn cwd(&self) -> &[u8] {
        &self.command.cwd
    }

    /// Who is running the call.
    pub fn actor(&self) -> &str {
        &self.command.actor
    }

    /// 1, or more if the call is running again after a conflict with another writer.
    pub fn attempt(&self) -> u32 {
        self.command.attempt
    }

    /// What the command will read, list and write, its redirections included. It can touch nothing else unasked.
    pub fn effects(&self) -> &[Effect] {
        &self.effects
    }

    /// Whether the command is already running and has met a path that it could not name before, such as the target
    /// of a link. [`effects`](Self::effects) then has just that path, with all that is under it if a
    /// directory is moved.
    pub fn is_late(&self) -> bool {
        self.is_late
    }
}

/// What a command did.
#[derive(Debug, Clone)]
pub struct Record {
    pub(crate) request: Request,
    pub(crate) status: u8,
    pub(crate) stop: Option<Stop>,
    pub(crate) denial: Option<String>,
    pub(crate) reads: Vec<Read>,
    pub(crate) output: String,
}

impl Record {
    /// The command, with every effect that was approved for it, late ones too. If it was denied, with those it asked for.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Its exit status.
    pub fn status(&self) -> u8 {
        self.status
    }

    /// The stop that ended it, if one did.
    pub fn stopped(&self) -> Option<&Stop> {
        self.stop.as_ref()
    }

    /// The reason for which a hook denied it, if one did.
    pub fn denial(&self) -> Option<&str> {
        self.denial.as_deref()
    }

    /// What it read, in byte order of the paths.
    pub fn reads(&self) -> &[Read] {
        &self.reads
    }

    /// The first 2,000 characters that it wrote to its standard output and error.
    pub fn output(&self) -> &str {
        &self.output
    }
}

/// A path that was read or listed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Read {
    pub(crate) path: Vec<u8>,
    pub(crate) version: Option<Version>,
    pub(crate) exposure: Exposure,
}

impl Read {
    /// The absolute path, with links resolved.
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// The version of the content that was read. A listing has none.
    pub fn version(&self) -> Option<Version> {
        self.version
    }

    /// How much of it may have reached the model. Content that went into a pipe counts as shown.
    pub fn exposure(&self) -> Exposure {
        self.exposure
    }
}
