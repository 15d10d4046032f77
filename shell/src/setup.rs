//! What the host has chosen for a shell. Every call shares it.

use std::rc::Rc;
use std::sync::Arc;

use wentle_runtime::{Budget, Clock, Limits, Stop};
use wentle_vfs::{Fs, Mounts, Store, StoreError, Tree, TreeSettings, Ungated};

use crate::Hook;
use crate::programs::Programs;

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
    pub mounts: Arc<Mounts>,
    pub tree: TreeSettings,
    pub hooks: Vec<Arc<dyn Hook>>,
    pub programs: Programs,
    pub hints: Vec<Hint>,
    pub syntax: Syntax,
    pub reruns: bool,
    pub limits: Limits,
    /// In characters.
    pub max_output: Option<usize>,
    pub clock: Arc<dyn Clock>,
    pub zone: String,
}

impl Setup {
    /// Reads the tree as the actor sees it, for the host: behind no hook and no limit.
    pub fn with_tree<T: 'static>(
        &self,
        work: impl FnOnce(Fs<'_>) -> Result<T, Stop> + 'static,
    ) -> Result<Result<T, Stop>, StoreError> {
        let budget = Budget::unlimited();
        let tree = Tree::begin(&self.store, &self.mounts, &budget, &self.tree)?;
        let lent = Rc::clone(&tree);
        let result = wentle_runtime::run(&budget, move |task| {
            work(Fs { tree: &lent, task, gate: &Ungated, open_files: &Ungated, cwd: b"/", umask: 0o022 })
        });
        tree.store_error().cloned().map_or(Ok(result.flatten()), Err)
    }
}
