//! Lets the host change a shell between calls, by the shell's own rules.

use std::rc::Rc;
use std::sync::Arc;

use bstr::ByteSlice;
use wentle_commands::{Descriptors, Stream};
use wentle_runtime::{Halt, Stop, StopKind, Task};

use super::process::Process;
use super::subshell::only_command;
use super::text::Source;
use super::{Flow, Interpreter, Position, Transient, Unwind};
use crate::call::Call;
use crate::state::{FIRST_PID, State};
use crate::syntax::ast::CommandKind;

/// Gives the state that `change` leaves. What the shell prints is dropped.
pub fn adjust(
    task: Task<'_>,
    call: Rc<Call>,
    state: State,
    change: impl FnOnce(&mut Interpreter<'_>) -> Flow<()>,
) -> Result<State, Stop> {
    let now = Transient::new(Process::first(FIRST_PID), Position::top(0));
    let descriptors = Descriptors::standard(Stream::null(), Stream::null(), Stream::null());
    let mut shell = Interpreter { task, call, state, descriptors, now };
    match change(&mut shell).and_then(|()| shell.make_room(0)) {
        Ok(()) => Ok(shell.state),
        Err(Unwind::Halt(Halt::Stop(stop))) => Err(stop),
        Err(_) => Err(Stop::new(StopKind::Syntax, "bash would refuse this")),
    }
}

impl Interpreter<'_> {
    /// Defines the function in `text`, which must hold nothing else. It replaces even a readonly one.
    pub fn define_from_text(&mut self, text: &[u8]) -> Flow<()> {
        let refuse = |reason: &str| Err(Stop::new(StopKind::Syntax, reason).into());
        let parsed = self.parse(text, Source::ARGUMENT)?;
        if let Some(error) = &parsed.error {
            return refuse(error.message.to_str_lossy().trim_end());
        }
        let command = if let [line] = parsed.program.lines.as_slice() { only_command(&line.list) } else { None };
        let Some(CommandKind::Function(definition)) = command.map(|command| &command.kind) else {
            return refuse("the text must be one definition, such as `name() { ...; }`");
        };
        Arc::make_mut(&mut self.state.functions).remove(definition.name.text());
        if self.define_function(definition)? == 0 { Ok(()) } else { refuse("that is not a valid name for a function") }
    }
}
