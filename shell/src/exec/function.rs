//! Defines and calls functions.

use std::sync::Arc;

use wentle_commands::bytes;

use super::text::count_lines;
use super::{Event, Flow, Interpreter, Position, Unwind};
use crate::builtins::{self, number};
use crate::options::{Family, Opt};
use crate::state::{Frame, FrameKind, Function, Input};
use crate::syntax::ast;
use crate::variables::{ScopeKind, is_identifier};

/// The line on which a function's body starts. A group knows only where it ends.
fn first_line(definition: &ast::Function) -> u32 {
    let body = &definition.body;
    match body.kind {
        ast::CommandKind::Group(_) | ast::CommandKind::Subshell(_) => {
            body.line.saturating_sub(count_lines(&definition.name.source.source, body.span.start, body.span.end))
        }
        _ => body.line,
    }
}

impl Interpreter<'_> {
    pub(super) fn define_function(&mut self, definition: &Arc<ast::Function>) -> Flow {
        let is_posix = self.is_on(Opt::Posix);
        let is_valid = |name: &&[u8]| if is_posix { is_identifier(name) } else { !name.contains(&b'$') };
        let name = definition.name.literal().filter(is_valid);
        let problem = match name {
            None => bytes!["`", definition.name.text(), "': not a valid identifier"],
            Some(name) if is_posix && builtins::find(name).is_some_and(|builtin| builtin.is_special) => {
                bytes!["`", name, "': is a special builtin"]
            }
            Some(name) if self.state.functions.get(name).is_some_and(|old| old.is_readonly) => {
                return self.error(bytes![name, ": readonly function"]).map(|()| 1);
            }
            Some(name) => return self.store_function(name, definition).map(|()| 0),
        };
        self.error(problem)?;
        if is_posix { Err(Unwind::Exit(2)) } else { Ok(1) }
    }

    fn store_function(&mut self, name: &[u8], definition: &Arc<ast::Function>) -> Flow<()> {
        let source = match (&self.state.frame, self.state.input) {
            (Some(frame), _) => Arc::clone(&frame.source),
            (None, Input::Argument) => Arc::from(&b"environment"[..]),
            (None, _) => Arc::from(&b"main"[..]),
        };
        let old = self.state.functions.get(name);
        let size = self.function_size(definition);
        self.make_room(size)?;
        let function = Function {
            definition: Arc::clone(definition),
            source,
            line: first_line(definition),
            is_exported: old.is_some_and(|old| old.is_exported) || self.is_on(Opt::AllExport),
            _charge: Arc::new(self.state.variables.meter().charge(size)),
            is_readonly: false,
            is_traced: old.is_some_and(|old| old.is_traced),
        };
        Arc::make_mut(&mut self.state.functions).insert(name.to_vec(), function);
        Ok(())
    }

    /// The memory that a definition keeps: its tree, and the whole text around it unless another function keeps that.
    fn function_size(&self, definition: &ast::Function) -> usize {
        let (text, size) = (&definition.name.source.source, definition.tree_size);
        let shares_text = |other: &Function| Arc::ptr_eq(&other.definition.name.source.source, text);
        if text.len() <= size || self.state.functions.values().any(shares_text) { size } else { size + text.len() }
    }

    /// Calls `function` with `fields`, the first of which is its name.
    pub fn call_function(&mut self, function: &Function, fields: &[Vec<u8>]) -> Flow {
        let position = self.now.position;
        let limit = self.state.variables.value(b"FUNCNEST").and_then(number);
        if let Some(limit) = limit.filter(|&limit| limit > 0 && i64::from(position.functions) >= limit) {
            self.error(bytes![fields[0], ": maximum function nesting level exceeded (", limit, ")"])?;
            return Err(Unwind::Abandon);
        }
        let _held = self.hold(fields)?;
        let (line, shown_line, outer) = (self.state.line, self.shown_line(), self.state.frame.take());
        let (name, source) = (fields[0].clone(), Arc::clone(&function.source));
        let positional = std::mem::replace(&mut self.state.positional, fields[1..].into());
        let arguments = self.is_on(Opt::ExtDebug).then(|| self.state.positional.clone());
        self.state.frame = Some(Arc::new(Frame {
            kind: FrameKind::Function,
            name,
            source,
            line: shown_line,
            arguments,
            outer: outer.clone(),
        }));
        self.state.variables.push_scope(ScopeKind::Function);

        let position =
            Position { loops: 0, can_return: true, line: function.line, functions: position.functions + 1, ..position };
        let result = self.at(position, |shell| shell.nested(|shell| shell.run_function(function)));

        if let Some(saved) = self.state.variables.pop_scope() {
            Opt::all(Family::Set).for_each(|option| self.state.options.set(option, saved.is_on(option)));
        }
        (self.state.positional, self.state.frame, self.state.line) = (positional, outer, line);
        result
    }

    /// Runs the body, with the traps that it inherits.
    fn run_function(&mut self, function: &Function) -> Flow {
        if !self.now.traps.is_any_armed() {
            return self.run_function_body(function);
        }
        let is_traced = function.is_traced || self.is_on(Opt::FuncTrace);
        let inherited = [
            (Event::Debug, is_traced),
            (Event::Error, self.is_on(Opt::ErrTrace)),
            (Event::Return, is_traced && !self.now.traps.is_running(Event::Debug)),
        ];
        let suspended = inherited.map(|(event, kept)| (event, if kept { None } else { self.now.traps.suspend(event) }));
        self.state.line = function.line;
        let result = match self.run_debug_trap() {
            Ok(true) => self.run_function_body(function),
            Ok(false) => Ok(1),
            Err(Unwind::Return(status)) => Ok(status),
            Err(unwind) => Err(unwind),
        };
        for (event, action) in suspended {
            self.now.traps.resume(event, action);
        }
        result
    }

    fn run_function_body(&mut self, function: &Function) -> Flow {
        let status = match self.run_command(&function.definition.body, false) {
            Ok(status) => {
                self.state.line = function.line;
                status
            }
            Err(Unwind::Return(status)) => status,
            Err(unwind) => return Err(unwind),
        };
        match self.run_trap(Event::Return) {
            Err(Unwind::Return(status)) => Ok(status),
            result => result.map(|()| status),
        }
    }
}
