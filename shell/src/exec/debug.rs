//! What a debugger builds on: the DEBUG trap, the option `extdebug`, and the stack in `BASH_ARGV` and `BASH_ARGC`.

use super::{Event, Flow, Interpreter, Unwind};
use crate::options::Opt;
use crate::state::State;
use crate::variables::Positional;

impl Interpreter<'_> {
    /// Runs the DEBUG trap, and says whether the command is to run. Under `extdebug` a trap that fails skips it.
    #[inline]
    pub(super) fn run_debug_trap(&mut self) -> Flow<bool> {
        if !self.now.traps.is_armed(Event::Debug) {
            return Ok(true);
        }
        match self.run_action(Event::Debug)? {
            _ if !self.is_on(Opt::ExtDebug) => Ok(true),
            2 if self.now.position.can_return => Err(Unwind::Return(2)),
            status => Ok(status == 0),
        }
    }
}

impl State {
    /// Puts the positional parameters at the bottom of the stack, which bash does when that is first needed.
    pub fn start_argument_stack(&mut self) {
        self.first_arguments.get_or_insert_with(|| self.positional.clone());
    }

    /// The arguments that have been noted, from the innermost frame out.
    pub fn argument_stack(&self) -> impl Iterator<Item = &Positional> {
        self.frames().filter_map(|frame| frame.arguments.as_ref()).chain(&self.first_arguments)
    }
}
