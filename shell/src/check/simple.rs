//! Follows a simple command: expands it, and finds all that its name may stand for.

use std::sync::Arc;

use bstr::ByteSlice;

use super::Fact;
use super::checker::Checker;
use super::fields::{Field, Fields, Rows};
use super::memory::{Arguments, Definition, Function, Join, Setting, Traits};
use super::text::Choices;
use crate::builtins;
use crate::syntax::ast::{self, Argument, AssignedValue, Assignment, Redirect, SimpleCommand};
use crate::variables::is_identifier;

impl Checker<'_> {
    /// Gives the working directories that follow from its success, if it is a `cd`.
    pub fn simple(&mut self, simple: &SimpleCommand, redirects: &[Redirect]) -> Option<Choices> {
        let rows = self.rows(&simple.arguments);
        if rows.iter().all(Vec::is_empty) {
            simple.assignments.iter().for_each(|assignment| self.assignment(assignment));
            self.redirects(redirects);
            self.prints_number = false;
            return None;
        }
        self.redirects(redirects);
        let (mark, risks) = (self.memory.mark(), self.risks);
        let is_only = |name: &[u8]| matches!(&rows[..], [row] if row[0].known() == Some(name)) && self.is_builtin(name);
        let (is_cd, is_read) = (is_only(b"cd"), is_only(b"read"));
        self.prefix(&simple.assignments, is_read);
        let is_plain = self.risks == risks;
        let is_external =
            rows.iter().all(|row| row.first().and_then(Field::known).is_some_and(|name| self.is_external(name)));
        // A failed redirection or a hook can keep a builtin from running.
        let is_certain = rows.len() == 1 && redirects.is_empty() && self.setup.hooks.is_empty();
        let has_prefix = !simple.assignments.is_empty();
        self.entered = None;
        self.scopes += usize::from(has_prefix);
        let mut prints_number = is_external;
        for row in &rows {
            self.prints_number = false;
            if is_certain {
                self.dispatch(row)
            } else {
                self.maybe(|checker| checker.dispatch(row))
            }
            prints_number &= self.prints_number;
        }
        self.scopes -= usize::from(has_prefix);
        match (has_prefix, is_plain) {
            (false, _) => {}
            (true, true) if is_external && !self.is_lost() => self.undo(mark),
            (true, true) => self.merge(mark),
            (true, false) => {
                // The redirections see what expanding the prefix has assigned.
                self.merge(mark);
                self.redirects(redirects);
            }
        }
        self.prints_number = prints_number;
        self.entered.take().filter(|_| is_cd && !has_prefix)
    }

    fn rows(&mut self, arguments: &[Argument]) -> Vec<Fields> {
        let mut rows = Rows::new();
        for argument in arguments {
            let ways = match argument {
                Argument::Word(word) => self.fields(word),
                Argument::Assignment(assignment) => self.declared(assignment, &rows.0),
            };
            let size: usize = ways.iter().flatten().map(|field| field.text.start().len() + size_of::<Field>()).sum();
            if !self.spend(size * rows.0.len()) {
                return Vec::new();
            }
            rows.push(ways);
        }
        rows.0
    }

    fn prefix(&mut self, assignments: &[Assignment], is_read: bool) {
        for assignment in assignments {
            let name = &assignment.name[..];
            let may = self.memory.variables.get(name).may;
            match &assignment.value {
                AssignedValue::Scalar(word) if assignment.subscript.is_none() => {
                    // What `read` gives is not known whatever it splits at, and it leaves IFS as it was.
                    if is_read && name == b"IFS" && !may.any(Traits::INTEGER | Traits::NAMEREF) {
                        self.string(word);
                        continue;
                    }
                    self.assignment(assignment);
                }
                // The value is then the list as text.
                _ => self
                    .lose(self.locate(assignment.source.span), "the check does not follow an array before a command"),
            }
            let mut variable = self.memory.variables.get(name).clone().with(Traits::EXPORTED);
            // It is a scalar of its own, whatever it hides.
            variable.must = variable.must.without(Traits::ASSOCIATIVE);
            self.memory.store(name, variable);
        }
    }

    pub fn find_builtin(&self, name: &[u8]) -> Option<&'static builtins::Builtin> {
        builtins::find(name).filter(|_| self.is_child || !self.state.disabled.contains(name))
    }

    pub fn is_builtin(&self, name: &[u8]) -> bool {
        self.memory.functions.get(name).definitions.is_empty() && self.find_builtin(name).is_some()
    }

    fn is_external(&self, name: &[u8]) -> bool {
        self.memory.functions.get(name).definitions.is_empty() && self.find_builtin(name).is_none()
    }

    fn dispatch(&mut self, argv: &[Field]) {
        let Some(name) = self.name_of(argv) else { return };
        let function = self.memory.functions.get(name).clone();
        // In POSIX mode a special builtin comes before a function.
        let is_special = self.find_builtin(name).is_some_and(|builtin| builtin.is_special);
        for definition in &function.definitions {
            self.note(argv[0].span, Fact::Function(name.to_str_lossy().into_owned()));
            self.call(definition, &argv[1..]);
        }
        if function.definitions.is_empty() {
            self.unshadowed(argv);
        } else if !function.is_surely_defined || is_special {
            self.maybe(|checker| checker.unshadowed(argv));
        }
    }

    /// The name of a command that runs in this shell, if it has one and that is known.
    pub fn name_of<'f>(&mut self, argv: &'f [Field]) -> Option<&'f [u8]> {
        let name = argv.first()?;
        if name.known().is_none() {
            self.lose(name.span, "the command's name is known only at run time");
        }
        name.known()
    }

    /// Follows a builtin or a program.
    pub fn unshadowed(&mut self, argv: &[Field]) {
        let Some(name) = self.name_of(argv) else { return };
        match self.find_builtin(name) {
            Some(builtin) => self.builtin(builtin, name, argv),
            None => self.external(argv),
        }
    }

    pub fn call(&mut self, definition: &Definition, arguments: &[Field]) {
        if self.callers.contains(definition) {
            return self.lose(self.here, "the check does not follow a function that calls itself");
        }
        // `FUNCNEST`.
        self.risk();
        let source =
            definition.source.clone().unwrap_or_else(|| self.elsewhere(&definition.function.name.source.source));
        self.callers.push(definition.clone());
        self.scopes += 1;
        self.maybe(|checker| {
            let mark = checker.memory.mark();
            checker.memory.set_arguments(Arguments(arguments.into()));
            checker.reading(source, |checker| checker.deeper(|checker| _ = checker.command(&definition.function.body)));
            checker.memory.undo_arguments(mark);
        });
        self.scopes -= 1;
        self.callers.pop();
    }

    pub fn define(&mut self, function: &Arc<ast::Function>) {
        let Some(name) = function.name.literal() else { return self.risk() };
        let old = self.memory.functions.get(name);
        let mut new = Function {
            definitions: vec![Definition { function: Arc::clone(function), source: Some(self.source.clone()) }],
            is_surely_defined: true,
            may_be_readonly: false,
            may_be_exported: old.may_be_exported || self.memory.may_be_on(Setting::AllExport),
        };
        // POSIX mode takes only identifiers.
        if old.may_be_readonly || !is_identifier(name) {
            new.join(old);
        }
        self.spend_steps(new.definitions.len());
        self.memory.define(name, new);
    }
}
