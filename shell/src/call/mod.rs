//! One attempt at a call: what all its tasks share.

mod console;
mod guard;
mod ledger;
mod missing;
mod transcript;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use wentle_vfs::Tree;

pub use console::Console;
pub use guard::{Command, Denied, Guard};
use ledger::Ledger;
pub use transcript::{Keep, Printed};

use crate::Read;
use crate::exec::Regexes;
use crate::setup::Setup;

/// A loop must not bury the model in notices.
const MOST_NOTICES: usize = 10;

pub struct Call {
    pub regexes: Regexes,
    pub setup: Arc<Setup>,
    pub tree: Rc<Tree>,
    /// What the budget has been charged for the variables of the shell and its subshells.
    pub variable_bytes: Cell<usize>,
    pub is_dry_run: bool,
    /// It may have acted outside the tree, so the call must not run again.
    pub has_run_custom_command: Cell<bool>,
    /// Whether the call's own shell has run `exit`.
    pub has_exited: Cell<bool>,
    attempt: u32,
    notices: RefCell<Vec<String>>,
    reads: RefCell<Ledger>,
}

impl Call {
    pub fn new(setup: Arc<Setup>, tree: Rc<Tree>, attempt: u32, is_dry_run: bool) -> Rc<Self> {
        Rc::new(Self {
            regexes: Regexes::default(),
            reads: Ledger::new(tree.budget().reservation()).into(),
            setup,
            tree,
            variable_bytes: Cell::new(0),
            is_dry_run,
            has_run_custom_command: Cell::new(false),
            has_exited: Cell::new(false),
            attempt,
            notices: RefCell::default(),
        })
    }

    /// Tells the model something after the call's output, once.
    pub fn notice(&self, text: impl Into<String>) {
        let mut notices = self.notices.borrow_mut();
        let text = text.into();
        if notices.len() > MOST_NOTICES || notices.contains(&text) {
            return;
        }
        let is_full = notices.len() == MOST_NOTICES;
        notices.push(if is_full { "further notices were left out".into() } else { text });
    }

    pub fn take_notices(&self) -> Vec<String> {
        self.notices.take()
    }

    pub fn take_reads(&self) -> Vec<Read> {
        self.reads.borrow_mut().take()
    }
}
