//! Access rules: how far an actor may use the paths of a mount.

use std::fmt;

/// How far a path may be used. Each level allows all that the ones before it allow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum AccessLevel {
    /// The path does not exist, to every command and glob.
    Hidden,
    /// It can be read and listed.
    Read,
    /// Files and directories can be created and files can grow. Nothing is truncated, replaced, renamed or removed.
    Append,
    /// Anything goes.
    Write,
}

impl fmt::Display for AccessLevel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Hidden => "hidden",
            Self::Read => "read-only",
            Self::Append => "append-only",
            Self::Write => "writable",
        })
    }
}

/// An exception to a mount's own access level, for some actors, some paths or both.
///
/// Of the rules that fit a path, the one added last decides. Nothing can be reached under a hidden directory,
/// whatever a later rule says.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Rule {
    level: AccessLevel,
    actors: Vec<String>,
    patterns: Vec<String>,
}

impl Rule {
    /// A rule that gives every actor `level` on the whole mount, until it is narrowed.
    pub fn new(level: AccessLevel) -> Self {
        Self { level, actors: Vec::new(), patterns: Vec::new() }
    }

    /// A rule that gives [`AccessLevel::Hidden`].
    pub fn hidden() -> Self {
        Self::new(AccessLevel::Hidden)
    }

    /// A rule that gives [`AccessLevel::Read`].
    pub fn read_only() -> Self {
        Self::new(AccessLevel::Read)
    }

    /// A rule that gives [`AccessLevel::Append`].
    pub fn append_only() -> Self {
        Self::new(AccessLevel::Append)
    }

    /// A rule that gives [`AccessLevel::Write`].
    pub fn writable() -> Self {
        Self::new(AccessLevel::Write)
    }

    /// Narrows the rule to this actor. Call it again to name more.
    pub fn for_actor(mut self, actor: impl Into<String>) -> Self {
        self.actors.push(actor.into());
        self
    }

    /// Narrows the rule to the paths that match a glob, and all that is under them. Call it again to add more.
    ///
    /// As in a `.gitignore` file, a pattern with a slash at its start or inside it (`/drafts`, `keys/*.pem`) starts at
    /// the mount, and any other (`*.env`) matches at every depth. `*` stops at a slash and `**` does not.
    pub fn matching(mut self, pattern: impl Into<String>) -> Self {
        self.patterns.push(pattern.into());
        self
    }

    /// The level that the rule gives.
    pub(crate) fn level(&self) -> AccessLevel {
        self.level
    }

    /// The patterns that it is for; none means the whole mount.
    pub(crate) fn patterns(&self) -> &[String] {
        &self.patterns
    }

    pub(crate) fn is_for(&self, actor: &str) -> bool {
        self.actors.is_empty() || self.actors.iter().any(|named| named == actor)
    }
}
