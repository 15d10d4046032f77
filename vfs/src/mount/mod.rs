//! Mounts: which source serves which part of the tree, and how far each actor may use it.

mod rule;
mod set;
mod source;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use rule::{AccessLevel, Rule};
pub(crate) use set::Backing;
pub use set::{MountError, Mounts};
pub use source::{Search, Source, SourceEntry};

/// A directory of the tree with its source, its access rules and a guide for the model.
///
/// A path belongs to the deepest mount that it lies in, and only that mount's rules count for it. A hidden directory
/// hides the mounts under it too; the exception is `Mount::at("/").hidden()`, which leaves just the other mounts.
#[derive(Debug, Clone)]
#[must_use]
pub struct Mount {
    path: Vec<u8>,
    origin: Origin,
    writes: Option<HostWrites>,
    level: AccessLevel,
    rules: Vec<Rule>,
    guide: Option<String>,
    group: Option<String>,
}

/// When the changes to a host folder reach it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum HostWrites {
    WhenApplied,
    AfterEachCall,
}

#[derive(Clone)]
enum Origin {
    Store,
    Host(PathBuf),
    Custom(Arc<dyn Source>),
}

impl fmt::Debug for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Store => formatter.write_str("Store"),
            Self::Host(folder) => formatter.debug_tuple("Host").field(folder).finish(),
            Self::Custom(_) => formatter.write_str("Custom"),
        }
    }
}

impl Mount {
    /// The store's own directory at `path`, writable. It exists even while the store has nothing there.
    pub fn at(path: impl AsRef<[u8]>) -> Self {
        Self::new(path.as_ref(), Origin::Store, AccessLevel::Write)
    }

    /// A folder of the host at `path`, read-only. Its links resolve inside the virtual tree, never on the host.
    pub fn host(path: impl AsRef<[u8]>, folder: impl Into<PathBuf>) -> Self {
        Self::new(path.as_ref(), Origin::Host(folder.into()), AccessLevel::Read)
    }

    /// The host program's own files at `path`, read-only.
    pub fn source(path: impl AsRef<[u8]>, source: impl Source + 'static) -> Self {
        Self::new(path.as_ref(), Origin::Custom(Arc::new(source)), AccessLevel::Read)
    }

    fn new(path: &[u8], origin: Origin, level: AccessLevel) -> Self {
        let path = if crate::path::is_absolute(path) { crate::path::normalize(path) } else { path.to_vec() };
        Self { path, origin, writes: None, level, rules: Vec::new(), guide: None, group: None }
    }

    /// Makes a [`host`](Self::host) mount writable. The changes stay in the store, as an [`Overlay`](crate::Overlay),
    /// until the host applies them.
    pub fn overlay(self) -> Self {
        Self { writes: Some(HostWrites::WhenApplied), level: AccessLevel::Write, ..self }
    }

    /// Makes a [`host`](Self::host) mount writable, and applies its [`overlay`](Self::overlay) after each call that
    /// commits.
    pub fn read_write(self) -> Self {
        Self { writes: Some(HostWrites::AfterEachCall), level: AccessLevel::Write, ..self }
    }

    /// One line that tells the model what is here, in `help` and in the tool's description.
    pub fn guide(mut self, guide: impl Into<String>) -> Self {
        self.guide = Some(guide.into());
        self
    }

    /// Puts the mount in a group, which the host can switch off. Its path is hidden while the group is off.
    pub fn group(mut self, group: impl Into<String>) -> Self {
        self.group = Some(group.into());
        self
    }

    /// Sets the level that holds where no [`Rule`] fits.
    pub fn access(mut self, level: AccessLevel) -> Self {
        self.level = level;
        self
    }

    /// Short for [`access`](Self::access) with [`AccessLevel::Read`].
    pub fn read_only(self) -> Self {
        self.access(AccessLevel::Read)
    }

    /// Short for [`access`](Self::access) with [`AccessLevel::Append`].
    pub fn append_only(self) -> Self {
        self.access(AccessLevel::Append)
    }

    /// Short for [`access`](Self::access) with [`AccessLevel::Hidden`].
    pub fn hidden(self) -> Self {
        self.access(AccessLevel::Hidden)
    }

    /// Adds an exception for some actors or paths. Of the rules that fit a path, the last decides.
    pub fn rule(mut self, rule: Rule) -> Self {
        self.rules.push(rule);
        self
    }

    /// Where the mount is in the tree.
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// The folder behind a [`host`](Self::host) mount.
    #[doc(hidden)]
    pub fn host_folder(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Host(folder) => Some(folder),
            Origin::Store | Origin::Custom(_) => None,
        }
    }

    /// The line given to [`guide`](Self::guide).
    #[doc(hidden)]
    pub fn guide_text(&self) -> Option<&str> {
        self.guide.as_deref()
    }

    /// The name given to [`group`](Self::group).
    pub(crate) fn group_name(&self) -> Option<&str> {
        self.group.as_deref()
    }

    /// The level that `actor` has where no pattern matches.
    pub(crate) fn level_for(&self, actor: &str) -> AccessLevel {
        let for_all_paths = |rule: &&Rule| rule.is_for(actor) && rule.patterns().is_empty();
        self.rules.iter().rfind(for_all_paths).map_or(self.level, Rule::level)
    }

    /// The highest level that `actor` has on any path.
    fn highest_level(&self, actor: &str) -> AccessLevel {
        let latest_first = self.rules.iter().rev().filter(|rule| rule.is_for(actor));
        let exceptions = latest_first.take_while(|rule| !rule.patterns().is_empty());
        exceptions.map(Rule::level).fold(self.level_for(actor), Ord::max)
    }
}
