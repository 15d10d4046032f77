//! Reads and assigns variables, and takes them over from a real shell.

use std::sync::Arc;

use super::checker::Checker;
use super::fields::Field;
use super::memory::{Arguments, Definition, Function, Join, Setting, Traits, Variable};
use super::text::{Choices, Text};
use crate::options::{Family, Opt, Options};
use crate::syntax::ast::{ArrayElement, AssignedValue, Assignment};
use crate::variables::{self, ArrayKind, Attributes, Special, Variables};

/// Of a longer value only the start is kept, so that `x=$x$x` cannot exhaust the memory.
const LONGEST_VALUE: usize = 16 << 10;

/// What the shell sets by itself, besides its special variables.
const SET_BY_THE_SHELL: [&str; 4] = ["BASH_EXECUTION_STRING", "BASH_REMATCH", "IGNOREEOF", "POSIXLY_CORRECT"];

impl Checker<'_> {
    /// Starts from the state of the shell that would run the call.
    pub fn take_state(&mut self) {
        let state = self.state;
        self.take_variables(&state.variables);
        for (name, function) in state.functions.iter() {
            let definitions = vec![Definition { function: Arc::clone(&function.definition), source: None }];
            let (may_be_readonly, may_be_exported) = (function.is_readonly, function.is_exported);
            self.memory
                .define(name, Function { definitions, is_surely_defined: true, may_be_readonly, may_be_exported });
        }
        let arguments = state.positional.iter().map(|argument| Field::one(Text::of(argument), self.here));
        self.memory.set_arguments(Arguments(arguments.collect()));
        self.memory.set_directories(
            [&state.cwd, &state.logical_cwd].map(|path| Text::of(path)).into_iter().collect::<Choices>(),
        );
        let defaults = Options::default();
        for option in Opt::all(Family::Set).chain(Opt::all(Family::Shopt)) {
            let is_on = state.options.is_on(option);
            if is_on != defaults.is_on(option) {
                self.switch(option, is_on);
            }
        }
        self.memory.forget_history();
    }

    pub fn take_variables(&mut self, variables: &Variables) {
        for (name, variable) in variables.visible() {
            let variable = abstracted(variable);
            self.hazards.note_value(name, &variable.values);
            self.memory.store(name, variable);
        }
        for name in SET_BY_THE_SHELL.map(str::as_bytes) {
            let mut variable = self.memory.variables.get(name).clone();
            variable.join(&Variable::holding(Text::ANY).with(Traits::STUBBORN | Traits::INDEXED));
            self.memory.store(name, variable);
        }
    }

    pub fn variable(&mut self, name: &[u8]) -> Variable {
        if self.memory.variables.get(name).may.any(Traits::NAMEREF) {
            self.lose(self.here, "the check does not follow namerefs");
        }
        let mut variable = self.memory.variables.get(name).clone();
        if self.is_lost() {
            variable.join(&Variable::holding(Text::ANY).with(Traits::UNSET));
        }
        variable
    }

    pub fn assignment(&mut self, assignment: &Assignment) {
        let name = &assignment.name[..];
        let span = self.locate(assignment.source.span);
        self.at(span, |checker| match &assignment.value {
            AssignedValue::Scalar(word) => {
                // The value and the subscript may each assign what the other uses.
                assignment.subscript.iter().for_each(|index| checker.subscript(name, index));
                let values = checker.string(word);
                if let Some(index) = &assignment.subscript {
                    checker.subscript(name, index);
                    checker.make_array(name);
                }
                checker.assign_value(name, values, assignment.append);
            }
            AssignedValue::Array(elements) => checker.assign_elements(name, elements),
        });
    }

    pub fn assign_value(&mut self, name: &[u8], mut values: Choices, is_appended: bool) {
        if is_appended {
            let old = self.variable(name);
            if old.may.any(Traits::INTEGER) {
                self.evaluate(&old.values);
                self.evaluate(&values);
            }
            let mut joined = old.expansions();
            self.spend(joined.size() * values.texts().len());
            joined.push(&values);
            values = joined;
        }
        self.assign_scalar(name, values);
    }

    pub fn assign_elements(&mut self, name: &[u8], elements: &[ArrayElement]) {
        self.make_array(name);
        let mut values = Choices::default();
        for element in elements {
            let word = match element {
                ArrayElement::Word(word) => word,
                ArrayElement::Keyed(keyed) => {
                    self.subscript(name, &keyed.key);
                    values.add_all(&self.string(&keyed.value));
                    if keyed.append {
                        values.add(Text::ANY);
                    }
                    if keyed.whole.braces.is_none() {
                        continue;
                    }
                    &keyed.whole
                }
            };
            self.fields(word).into_iter().flatten().for_each(|field| values.add(field.text));
            if self.memory.variables.get(name).may.any(Traits::ASSOCIATIVE) {
                // Its words are neither split nor globbed.
                values.add(Text::ANY);
            }
        }
        self.assign_scalar(name, values);
    }

    pub fn make_array(&mut self, name: &[u8]) {
        self.risk();
        let mut variable = self.variable(name);
        variable.may = variable.may | Traits::UNSET | Traits::INDEXED.when(!variable.must.any(Traits::ASSOCIATIVE));
        self.memory.store(name, variable);
    }

    /// Assigns a variable, or one of its elements.
    pub fn assign_scalar(&mut self, name: &[u8], mut values: Choices) {
        let may = self.variable(name).may;
        if may.any(Traits::INTEGER) {
            self.evaluate(&values);
            values.add(Text::Number);
        }
        if may.any(Traits::CASED) {
            values.add(Text::ANY);
        }
        self.put(name, values);
    }

    fn put(&mut self, name: &[u8], values: Choices) {
        let cut = |text: &Text| match text.start().get(..LONGEST_VALUE) {
            Some(start) => Text::Starts(start.to_vec()),
            None => text.clone(),
        };
        let values: Choices = values.texts().iter().map(cut).collect();
        self.spend(values.size());
        self.note_assignment(name, &values);
        let mut variable = self.memory.variables.get(name).clone();
        if variable.may.any(Traits::STUBBORN) {
            self.risk();
        }
        if variable.may.any(Traits::STUBBORN | Traits::ARRAY) {
            variable.values.add_all(&values);
        } else {
            variable.values = values;
            variable.may = variable.may.without(Traits::UNSET);
        }
        variable.may = variable.may | Traits::EXPORTED.when(self.memory.may_be_on(Setting::AllExport));
        self.memory.store(name, variable);
    }

    pub fn may_assign(&mut self, name: &[u8], text: Text) {
        self.maybe(|checker| checker.assign_scalar(name, text.into()));
    }

    /// Notes that arithmetic may assign a variable, or an element of it.
    pub fn may_hold_number(&mut self, name: &[u8]) {
        self.variable(name);
        self.maybe(|checker| checker.put(name, Text::Number.into()));
    }

    pub fn unset(&mut self, name: &[u8]) {
        let old = self.variable(name);
        let mut unset = Variable { may: old.may | Traits::UNSET, ..Variable::default() };
        if old.may.any(Traits::STUBBORN) {
            unset.join(&old);
        }
        if self.scopes > 0 {
            // That may uncover the variable of an outer scope.
            unset.values.add(Text::ANY);
        }
        self.memory.store(name, unset);
    }
}

fn abstracted(variable: &variables::Variable) -> Variable {
    let has = |attributes| variable.attributes.any(attributes);
    let kind = variable.value.array_kind();
    let traits = Traits::EXPORTED.when(has(Attributes::EXPORTED))
        | Traits::INTEGER.when(has(Attributes::INTEGER))
        | Traits::NAMEREF.when(has(Attributes::NAMEREF))
        | Traits::CASED.when(has(Attributes::CASES))
        | Traits::STUBBORN.when(has(Attributes::READONLY) || variable.special.is_some())
        | Traits::INDEXED.when(kind == Some(ArrayKind::Indexed))
        | Traits::ASSOCIATIVE.when(kind == Some(ArrayKind::Associative))
        | Traits::UNSET.when(variable.value.scalar().is_none());
    let values = match variable.special {
        None => variable.value.values().iter().map(|value| Text::of(value)).collect(),
        Some(special) if is_number(special) => Text::Number.into(),
        Some(_) => Choices::from(Text::ANY),
    };
    Variable::holding(values).with(traits)
}

fn is_number(special: Special) -> bool {
    use Special::{CallLines, EpochSeconds, Line, PipeStatus, ProcessId, Random, Seconds, StrongRandom, SubshellLevel};
    matches!(
        special,
        CallLines | EpochSeconds | Line | PipeStatus | ProcessId | Random | Seconds | StrongRandom | SubshellLevel
    )
}
