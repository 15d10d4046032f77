//! Runs a simple command: expands it, finds what it names, has it admitted, redirects, and runs it.

use std::sync::Arc;

use wentle_commands::Effects;

use super::launch::{External, Handover};
use super::redirect::{self, Lasting, Plan, Undo};
use super::{Flow, Interpreter, Unwind, subshell};
use crate::builtins::{self, Builtin};
use crate::call::Denied;
use crate::options::Opt;
use crate::state::Function;
use crate::syntax::ast::{Argument, Command, Redirect, SimpleCommand};
use crate::syntax::{Origin, parse_assignment};
use crate::variables::{ScopeKind, Text, Variable};

/// Where a simple command runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Shell,
    /// In a fork that was made for it, as one stage of a pipeline.
    Stage,
    /// In a fork that was made for it, alone in the background.
    Job,
}

/// What a command's name stands for.
pub(super) enum Target {
    Function(Function),
    Builtin(&'static Builtin),
    External(External),
}

/// How a simple command was written, besides its words.
#[derive(Clone, Copy, Default)]
struct Setting<'a> {
    redirects: &'a [Redirect],
    /// Whether the innermost scope holds the assignments before the command.
    has_prefix: bool,
    /// Whether the shell ends with the command. What the redirections replace is then closed at once, so that
    /// `$(sleep 9 >/dev/null &)` does not wait.
    is_last: bool,
}

impl Interpreter<'_> {
    pub(super) fn run_simple(&mut self, command: &Arc<Command>, simple: &SimpleCommand, place: Place) -> Flow {
        self.task.budget().count_command()?;
        self.now.substitution_status = None;
        let rearranged = self.is_on(Opt::Keyword).then(|| self.with_keywords(command, simple));
        let simple = rearranged.as_ref().unwrap_or(simple);
        if place == Place::Job {
            self.state.subshell_level += 1;
        }
        let mut arguments = self.expand_arguments(&simple.arguments)?;
        self.state.line = command.line;
        if arguments.fields.is_empty() {
            return self.run_nameless(command, simple);
        }
        let has_prefix = !simple.assignments.is_empty();
        if has_prefix {
            self.state.variables.push_scope(ScopeKind::Temporary);
        }
        let result = self.run_named(command, simple, &arguments.fields, place);
        if has_prefix {
            self.state.variables.pop_scope();
        }
        self.state.last_argument = arguments.fields.pop().unwrap_or_default().into();
        self.state.last_argument.count_on(self.state.variables.meter());
        result
    }

    /// `simple` as `set -k` reads it: each argument that looks like an assignment is one.
    #[cold]
    fn with_keywords(&self, command: &Command, simple: &SimpleCommand) -> SimpleCommand {
        let origin = Origin { first_line: command.line, ..self.word_origin() };
        let mut rearranged = SimpleCommand { assignments: simple.assignments.clone(), arguments: Vec::new() };
        for argument in &simple.arguments {
            match argument {
                Argument::Assignment(assignment) => rearranged.assignments.push(assignment.clone()),
                Argument::Word(word) => match parse_assignment(word.text(), origin) {
                    Some(assignment) => rearranged.assignments.push(assignment),
                    None => rearranged.arguments.push(argument.clone()),
                },
            }
        }
        rearranged
    }

    /// Runs assignments and redirections that have no command.
    fn run_nameless(&mut self, command: &Command, simple: &SimpleCommand) -> Flow {
        for assignment in &simple.assignments {
            self.assign(assignment)?;
        }
        self.state.last_argument = Default::default();
        if command.redirects.is_empty() {
            return Ok(self.now.substitution_status.unwrap_or(0));
        }
        let plan = self.plan(&command.redirects)?;
        let effects = self.effects(&plan, |_| {});
        let admitted = self.admitted(b"", &[], effects.paths, |shell| {
            let mut undo = Undo::default();
            let is_done = shell.redirect(plan, &mut undo);
            shell.undo(undo, Lasting::ForCommand);
            Ok(if is_done? { shell.now.substitution_status.unwrap_or(0) } else { 1 })
        })?;
        Ok(admitted.unwrap_or(Denied::STATUS))
    }

    fn run_named(&mut self, command: &Command, simple: &SimpleCommand, fields: &[Vec<u8>], place: Place) -> Flow {
        for assignment in &simple.assignments {
            self.assign_temporary(assignment)?;
        }
        let name = &fields[0][..];
        let has_prefix = !simple.assignments.is_empty();
        let mut setting = Setting { redirects: &command.redirects, has_prefix, is_last: place != Place::Shell };
        if self.is_on(Opt::XTrace) {
            self.without_prefix(setting, |shell| shell.trace_fields(fields))?;
        }
        let is_special = self.is_on(Opt::Posix) && self.builtin(name).is_some_and(|builtin| builtin.is_special);
        let function = if is_special { None } else { self.state.functions.get(name).cloned() };
        let target = match function.map(Target::Function).or_else(|| self.builtin(name).map(Target::Builtin)) {
            Some(target) => {
                match place {
                    Place::Stage => self.count_subshell(),
                    Place::Job => self.now.fatal_status = 1,
                    Place::Shell => {}
                }
                if has_prefix && matches!(target, Target::Builtin(_)) && builtins::assigns_past_prefix(fields) {
                    self.state.variables.open_prefix();
                }
                // Only a command that runs in the shell makes it try the locale of the prefix.
                for assignment in simple.assignments.iter().filter(|assignment| assignment.name[..] == *b"LC_ALL") {
                    self.check_locale(&assignment.name)?;
                }
                target
            }
            None => {
                let handover = self.handover(command, place);
                setting.is_last = handover != Handover::Child;
                Target::External(self.find_external(fields, None, handover)?)
            }
        };
        if is_special {
            return self.run_special(target, fields, setting);
        }
        self.dispatch(target, fields, setting).map(|status| status.unwrap_or(1))
    }

    fn handover(&self, command: &Command, place: Place) -> Handover {
        let is_last = self.now.last_command == Some(subshell::address(command));
        match place {
            Place::Stage => Handover::Stage,
            Place::Job => Handover::Exec,
            Place::Shell if is_last && !self.now.traps.is_any_armed() => Handover::Exec,
            Place::Shell => Handover::Child,
        }
    }

    /// Runs a special builtin as POSIX asks: its assignments stay, and a failed redirection ends the shell.
    fn run_special(&mut self, target: Target, fields: &[Vec<u8>], setting: Setting<'_>) -> Flow {
        if setting.has_prefix {
            for (name, variable) in self.take_prefix() {
                let level = self.state.variables.find(&name).map_or(0, |(level, _)| level);
                self.state.variables.insert(level, &name, variable);
            }
            self.state.variables.push_scope(ScopeKind::Temporary);
        }
        self.dispatch(target, fields, setting)?.ok_or(Unwind::Exit(1))
    }

    /// Runs a builtin or a program and never a function, as `command` does. Programs are looked for in `path`, if given.
    pub fn run_unshadowed(&mut self, fields: &[Vec<u8>], path: Option<&[u8]>) -> Flow {
        let target = match self.builtin(&fields[0]) {
            Some(builtin) => Target::Builtin(builtin),
            None => Target::External(self.find_external(fields, path, Handover::Child)?),
        };
        self.run_target(target, fields)
    }

    /// Runs a command on behalf of another, whose redirections it shares.
    pub(super) fn run_target(&mut self, target: Target, fields: &[Vec<u8>]) -> Flow {
        self.task.budget().count_command()?;
        let _held = self.hold(fields)?;
        self.nested(|shell| shell.dispatch(target, fields, Setting::default())).map(|status| status.unwrap_or(1))
    }

    /// Gives the command's status, or `None` if a redirection failed.
    fn dispatch(&mut self, target: Target, fields: &[Vec<u8>], setting: Setting<'_>) -> Flow<Option<u8>> {
        self.now.has_prefix = setting.has_prefix;
        if setting.redirects.is_empty() {
            return self.admit_and_run(target, fields, Plan::default(), setting);
        }
        let is_external = matches!(target, Target::External(_));
        // Bash redirects for a program after it has forked, so what that assigns or gets wrong stays in the child.
        let outer = (is_external && !setting.is_last && !redirect::are_plain(setting.redirects))
            .then(|| (self.state.clone(), self.descriptors.clone(), self.now.jobs.substitution.clone()));
        let result = self
            .without_prefix(setting, |shell| shell.plan(setting.redirects))
            .and_then(|plan| self.admit_and_run(target, fields, plan, setting));
        if let Some(outer) = outer {
            (self.state, self.descriptors, self.now.jobs.substitution) = outer;
        }
        match result {
            Err(Unwind::Abandon) if is_external => Ok(None),
            Err(Unwind::Fatal) if is_external => Ok(Some(self.now.fatal_status)),
            result => result,
        }
    }

    #[inline]
    fn admit_and_run(
        &mut self,
        target: Target,
        fields: &[Vec<u8>],
        plan: Plan<'_>,
        setting: Setting<'_>,
    ) -> Flow<Option<u8>> {
        let effects = self.effects(&plan, |effects| match &target {
            Target::Function(_) => {}
            Target::Builtin(builtin) => builtin.declare(&fields[1..], effects),
            Target::External(external) => external.declare(effects),
        });
        let name = match &target {
            Target::External(external) => external.name(&fields[0]),
            _ => fields[0].as_slice().into(),
        };
        let mut is_redirected = true;
        let admitted = self.admitted(&name, &fields[1..], effects.paths, |shell| {
            if plan.is_empty() {
                return shell.run_admitted(target, fields);
            }
            let is_exec = matches!(target, Target::Builtin(_)) && builtins::is_exec(fields);
            let mut undo = Undo::default();
            let result = shell.without_prefix(setting, |shell| shell.redirect(plan, &mut undo)).and_then(|is_done| {
                is_redirected = is_done;
                if is_done && (is_exec || setting.is_last) {
                    shell.undo(std::mem::take(&mut undo), Lasting::ForGood);
                }
                if is_done { shell.run_admitted(target, fields) } else { Ok(1) }
            });
            shell.undo(undo, Lasting::ForCommand);
            result
        })?;
        Ok(is_redirected.then_some(admitted.unwrap_or(Denied::STATUS)))
    }

    #[inline]
    fn run_admitted(&mut self, target: Target, fields: &[Vec<u8>]) -> Flow {
        match target {
            Target::Function(function) => self.unguarded(|shell| shell.call_function(&function, fields)),
            Target::Builtin(builtin) if builtin.runs_commands => {
                let mut position = self.now.position;
                position.suspends_errexit |= position.ignores_errors;
                position.is_commanded |= builtin.name == "command";
                self.at(position, |shell| builtin.call(shell, fields))
            }
            Target::Builtin(builtin) => self.tapped(|shell| builtin.call(shell, fields)),
            Target::External(external) => {
                let status = self.tapped(|shell| shell.run_external(external, fields))?;
                self.reap_coprocess().map(|()| status)
            }
        }
    }

    /// What a command and its redirections will touch. Nobody asks unless there are hooks.
    #[inline]
    fn effects(&self, plan: &Plan<'_>, declare: impl FnOnce(&mut Effects)) -> Effects {
        let mut effects = Effects::default();
        if self.has_hooks() {
            declare(&mut effects);
            plan.declare(&mut effects);
        }
        effects
    }

    /// Runs `work` out of sight of the assignments before the command, which its redirections do not see.
    fn without_prefix<T>(&mut self, setting: Setting<'_>, work: impl FnOnce(&mut Self) -> T) -> T {
        if !setting.has_prefix {
            return work(self);
        }
        let prefix = self.take_prefix();
        let result = work(self);
        let variables = &mut self.state.variables;
        variables.push_scope(ScopeKind::Temporary);
        for (name, variable) in prefix {
            variables.insert(variables.innermost(), &name, variable);
        }
        result
    }

    fn take_prefix(&mut self) -> Vec<(Text, Variable)> {
        let variables = &mut self.state.variables;
        let prefix =
            variables.scope(variables.innermost()).map(|(name, found)| (name.clone(), found.clone())).collect();
        variables.pop_scope();
        prefix
    }
}
