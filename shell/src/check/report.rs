//! What a check finds, and the verdict that follows from it.

use std::fmt;
use std::ops::Range;

use foldhash::HashSet;
use wentle_commands::common::charset::Charset;
use wentle_commands::{Effect, Reach};
use wentle_vfs::Access;

use crate::syntax::ast::Span;

/// All that a call may do. It covers every branch, so a run may do less.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    findings: Vec<Finding>,
}

/// A report in one word. Each takes precedence over the ones before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// The call changes no file and runs no script or custom command, whatever the files and its input hold.
    /// It may read paths that are not known yet, and may change the shell's own state.
    ReadOnly,
    /// It may write, perhaps to paths that are not known yet, but every command in it is known.
    Writes,
    /// A part of it is decided at run time and may do anything.
    Unknown,
    /// A part of it would be refused if it were reached.
    Refused,
}

/// A fact, and the part of the call that it is about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    fact: Fact,
    span: Range<usize>,
    line: usize,
}

/// One thing that a call may do. It displays as a phrase, such as `reads /notes/a.md`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fact {
    /// It runs this program of `/usr/bin`, which may be a custom command.
    Program(String),
    /// It runs this builtin.
    Builtin(String),
    /// It calls this function. What the function does has findings of its own.
    Function(String),
    /// It runs or sources the file at this absolute path. What the file does is [`Unknown`](Self::Unknown).
    Script(Vec<u8>),
    /// It reads, lists or writes a path, which is absolute. Links in it are not resolved.
    Path(Effect),
    /// It reads, lists or writes paths that only running will name. The text says which.
    UnknownPath(Access, String),
    /// It may do anything, for this reason.
    Unknown(String),
    /// It would be refused, for this reason.
    Refused(String),
}

impl Report {
    pub(super) fn new(call: &[u8], mut facts: Vec<(Span, Fact)>) -> Self {
        facts.sort_by_key(|(span, _)| (span.start, span.end));
        let mut seen = HashSet::default();
        let (mut line, mut counted) = (1, 0);
        let distinct = facts.iter().filter(|(span, fact)| seen.insert((span.start, span.end, fact)));
        let findings = distinct.map(|(span, fact)| {
            let span = span.start.min(call.len())..span.end.max(span.start).min(call.len());
            line += memchr::memchr_iter(b'\n', &call[counted..span.start]).count();
            counted = span.start;
            Finding { fact: fact.clone(), span, line }
        });
        Self { findings: findings.collect() }
    }

    /// The gravest verdict among the findings.
    pub fn verdict(&self) -> Verdict {
        self.findings.iter().map(|finding| finding.fact.verdict()).max().unwrap_or(Verdict::ReadOnly)
    }

    /// Whether the verdict is [`Verdict::ReadOnly`].
    pub fn is_read_only(&self) -> bool {
        self.verdict() == Verdict::ReadOnly
    }

    /// Whether the findings name every command and every path.
    pub fn is_complete(&self) -> bool {
        !self.findings.iter().any(|finding| matches!(finding.fact, Fact::UnknownPath(..) | Fact::Unknown(_)))
    }

    /// The findings, in the order of their places in the call.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

impl Verdict {
    /// `read-only`, `writes`, `unknown` or `refused`.
    pub fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read-only",
            Self::Writes => "writes",
            Self::Unknown => "unknown",
            Self::Refused => "refused",
        }
    }
}

impl Finding {
    /// What was found.
    pub fn fact(&self) -> &Fact {
        &self.fact
    }

    /// The bytes of the call that it is about. For a function of an earlier call, that is where it is called.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// The line on which the span starts, from 1.
    pub fn line(&self) -> usize {
        self.line
    }
}

impl Fact {
    /// `program`, `builtin`, `function`, `script`, `read`, `list`, `write`, `unknown-read`, `unknown-list`,
    /// `unknown-write`, `unknown` or `refused`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Program(_) => "program",
            Self::Builtin(_) => "builtin",
            Self::Function(_) => "function",
            Self::Script(_) => "script",
            Self::Path(effect) => verb(effect.access()),
            Self::UnknownPath(Access::Read, _) => "unknown-read",
            Self::UnknownPath(Access::List, _) => "unknown-list",
            Self::UnknownPath(Access::Write, _) => "unknown-write",
            Self::Unknown(_) => "unknown",
            Self::Refused(_) => "refused",
        }
    }

    /// The command's name, the path or the reason.
    pub fn subject(&self) -> &[u8] {
        match self {
            Self::Script(path) => path,
            Self::Path(effect) => effect.path(),
            Self::Program(text)
            | Self::Builtin(text)
            | Self::Function(text)
            | Self::UnknownPath(_, text)
            | Self::Unknown(text)
            | Self::Refused(text) => text.as_bytes(),
        }
    }

    /// The verdict on a call of which this were the only fact.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Refused(_) => Verdict::Refused,
            Self::Script(_) | Self::Unknown(_) => Verdict::Unknown,
            Self::UnknownPath(Access::Write, _) => Verdict::Writes,
            Self::Path(effect) if effect.access() == Access::Write => Verdict::Writes,
            _ => Verdict::ReadOnly,
        }
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Program(name) => write!(f, "runs {name}"),
            Self::Builtin(name) => write!(f, "runs the builtin {name}"),
            Self::Function(name) => write!(f, "calls the function {}", quoted(name.as_bytes())),
            Self::Script(path) => write!(f, "runs the script {}", quoted(path)),
            Self::Path(effect) => {
                let below = if effect.reach() == Reach::Subtree { " and all below it" } else { "" };
                write!(f, "{}s {}{below}", verb(effect.access()), quoted(effect.path()))
            }
            Self::UnknownPath(access, what) => write!(f, "may {} {what}", verb(*access)),
            Self::Unknown(reason) => write!(f, "unknown: {reason}"),
            Self::Refused(reason) => write!(f, "refused: {reason}"),
        }
    }
}

fn verb(access: Access) -> &'static str {
    match access {
        Access::Read => "read",
        Access::List => "list",
        Access::Write => "write",
    }
}

/// A name on one line, in quotes if it needs them.
pub(super) fn quoted(name: &[u8]) -> String {
    Charset::Utf8.quote_name(name)
}
