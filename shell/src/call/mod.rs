//! One attempt at a call: what all its tasks share.

mod console;
mod guard;
mod ledger;
mod missing;
mod transcript;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use wentle_commands::Spec;
use wentle_vfs::Tree;

pub use console::Console;
pub use guard::{Command, Denied, Guard};
use ledger::Ledger;
pub use transcript::{Keep, Printed};

use crate::Read;
use crate::exec::Regexes;
use crate::setup::{BY_NAME, Setup};

/// A loop must not bury the model in notices.
const MOST_NOTICES: usize = 10;

pub struct Call {
    pub regexes: Regexes,
    pub setup: Arc<Setup>,
    pub tree: Rc<Tree>,
    /// What the budget has been charged for the variables of the shell and its subshells.
    pub variable_bytes: Cell<usize>,
    attempt: u32,
    notices: RefCell<Vec<String>>,
    reads: RefCell<Ledger>,
}

impl Call {
    pub fn new(setup: Arc<Setup>, tree: Rc<Tree>, attempt: u32) -> Rc<Self> {
        Rc::new(Self {
            regexes: Regexes::default(),
            setup,
            tree,
            variable_bytes: Cell::new(0),
            attempt,
            notices: RefCell::default(),
            reads: RefCell::default(),
        })
    }

    /// The program that `/usr/bin/NAME` is.
    pub fn program(&self, name: &[u8]) -> Option<&'static Spec> {
        BY_NAME.get(name).copied()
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
        self.reads.take().into_reads()
    }
}
