//! Finds the commands that a text names, without running it.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::ops::ControlFlow::{self, Continue};

use super::ast::{Argument, Command, CommandKind};
use super::visit::{Visitor, walk_command, walk_program};
use super::{Origin, parse};

/// The first word of each simple command in `call`, where no expansion decides it. None if `call` does not parse.
pub fn command_names(call: &[u8]) -> BTreeSet<Vec<u8>> {
    let mut names = Names::default();
    if let Ok(program) = parse(call, Origin::CALL) {
        let Continue(()) = walk_program(&mut names, &program);
    }
    names.0
}

#[derive(Default)]
struct Names(BTreeSet<Vec<u8>>);

impl Visitor for Names {
    type Break = Infallible;

    fn command(&mut self, command: &Command) -> ControlFlow<Infallible> {
        if let CommandKind::Simple(simple) = &command.kind
            && let Some(Argument::Word(name)) = simple.arguments.first()
        {
            self.0.extend(name.constant().map(<[u8]>::to_vec));
        }
        walk_command(self, command)
    }
}
