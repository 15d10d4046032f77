//! Runs a parsed program.
#![allow(unused_variables, unused_imports)]

mod flow;

use std::sync::Arc;

use wentle_runtime::Task;
use wentle_vfs::Fs;

pub use flow::{Flow, Unwind};

use crate::options::Opt;
use crate::state::State;
use crate::syntax::ast::{Backticks, Direction, List};

/// A shell or subshell at work.
pub struct Interpreter<'t> {
    pub task: Task<'t>,
    pub state: State,
}

impl Interpreter<'_> {
    #[inline]
    pub fn is_on(&self, option: Opt) -> bool {
        self.state.options.is_on(option)
    }

    /// Prints `bash: line N: message`.
    pub fn error(&self, message: impl AsRef<[u8]>) -> Flow<()> {
        todo!()
    }

    /// Like [`error`](Self::error), for a failed expansion or assignment, which ends the shell under `set -e`.
    pub fn report(&self, message: impl AsRef<[u8]>) -> Flow<()> {
        todo!()
    }

    /// Lends the tree for the shell's own use, as in a glob or a file test, behind the hooks.
    pub fn with_fs<T>(&self, work: impl FnOnce(Fs<'_>) -> Flow<T>) -> Flow<T> {
        todo!()
    }

    /// The output of `$(…)`, without NULs and trailing newlines. It sets `$?`.
    pub fn substitute_command(&mut self, list: &Arc<List>) -> Flow<Vec<u8>> {
        todo!()
    }

    /// The output of `` `…` ``, without NULs and trailing newlines. It sets `$?`.
    pub fn substitute_backticks(&mut self, backticks: &Arc<Backticks>) -> Flow<Vec<u8>> {
        todo!()
    }

    /// Starts `<(…)` or `>(…)`, and gives the name of its pipe.
    pub fn substitute_process(&mut self, direction: Direction, list: &Arc<List>) -> Flow<Vec<u8>> {
        todo!()
    }

    /// Prints a line of `set -x` after the expansion of `PS4`. Ask [`is_on`](Self::is_on) first.
    pub fn trace(&mut self, text: &[u8]) -> Flow<()> {
        todo!()
    }
}

/// Runs a call's program, and gives the state and the status that it ends with.
pub fn run(
    task: Task<'_>,
    call: &std::rc::Rc<crate::call::Call>,
    state: State,
    descriptors: wentle_commands::Descriptors,
    program: &crate::syntax::ast::Program,
) -> Result<(State, u8), wentle_runtime::Stop> {
    todo!()
}
