//! What the host has chosen for a shell. Every call shares it.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use wentle_commands::{PROGRAMS, Spec};
use wentle_runtime::{Clock, Limits};
use wentle_vfs::{Mounts, Store, TreeSettings};

use crate::Hook;

/// How much of bash a shell accepts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// All that a script can use.
    #[default]
    Full,
    /// Lists, pipelines, quotes, plain variables, globs and redirections: calls that a person can check at a glance.
    /// Anything else refuses the whole call before it runs.
    Core,
}

/// What the host wants a model to be told when it runs a command that does not exist.
#[derive(Debug, Clone)]
#[must_use]
pub struct Hint {
    pub(crate) command: String,
    pub(crate) text: String,
    pub(crate) group: Option<String>,
}

impl Hint {
    /// Answers `command` with `text`, such as "use the `fetch` tool" for `curl`.
    pub fn new(command: impl Into<String>, text: impl Into<String>) -> Self {
        Self { command: command.into(), text: text.into(), group: None }
    }

    /// Gives the hint only while this group of mounts is switched on.
    pub fn group(mut self, group: impl Into<String>) -> Self {
        self.group = Some(group.into());
        self
    }
}

#[derive(Clone)]
pub(crate) struct Setup {
    pub store: Store,
    pub mounts: Mounts,
    pub tree: TreeSettings,
    pub hooks: Vec<Arc<dyn Hook>>,
    pub hints: Vec<Hint>,
    pub syntax: Syntax,
    pub limits: Limits,
    /// In characters.
    pub max_output: Option<usize>,
    pub clock: Arc<dyn Clock>,
    pub zone: String,
}

/// The programs by name.
pub(crate) static BY_NAME: LazyLock<BTreeMap<&'static [u8], &'static Spec>> =
    LazyLock::new(|| PROGRAMS.iter().map(|spec| (spec.name.as_bytes(), *spec)).collect());
