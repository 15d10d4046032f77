//! The host's last word on a call: all of its changes, before they are committed.

use std::rc::Rc;
use std::sync::Arc;

use wentle_runtime::{Budget, Stop, StopKind};
use wentle_vfs::{Change, Diff, Tree};

use crate::Verdict;
use crate::setup::Setup;

/// What a call is about to commit, for [`Hook::before_commit`](crate::Hook::before_commit).
#[derive(Debug, Clone)]
pub struct Proposal {
    pub(crate) call: Vec<u8>,
    pub(crate) actor: Arc<str>,
    pub(crate) attempt: u32,
    pub(crate) status: u8,
    pub(crate) diff: Diff,
}

impl Proposal {
    /// The text of the call.
    pub fn call(&self) -> &[u8] {
        &self.call
    }

    /// Who ran it.
    pub fn actor(&self) -> &str {
        &self.actor
    }

    /// 1, or more if the call has run again after a conflict with another writer.
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    /// The status with which the call ended.
    pub fn status(&self) -> u8 {
        self.status
    }

    /// What it changes, in byte order of the paths. There is at least one change.
    pub fn changes(&self) -> &[Change] {
        self.diff.changes()
    }

    /// The same changes, able to show themselves as a [unified diff](Diff::unified).
    pub fn diff(&self) -> &Diff {
        &self.diff
    }

    /// Asks the hooks, and gives the stop if one of them vetoes, fails or has the call cancelled.
    pub(crate) fn submit(self, setup: &Arc<Setup>, tree: &Rc<Tree>, budget: &Rc<Budget>) -> Result<(), Stop> {
        let setup = Arc::clone(setup);
        let ask = move || {
            setup.hooks.iter().find_map(|hook| match hook.before_commit(&self) {
                Verdict::Allow => None,
                Verdict::Deny(reason) => Some(reason),
            })
        };
        let veto = tree.wait_for_host(|| wentle_runtime::run(budget, move |task| task.on_host(ask))).flatten()?;
        budget.check()?;
        veto.map_or(Ok(()), |reason| Err(Stop::new(StopKind::Vetoed, format!("the changes were refused: {reason}"))))
    }
}
