//! Follows `declare`, `local`, `export`, `readonly` and `unset`.

use bstr::ByteSlice;

use super::checker::Checker;
use super::fields::{Field, Fields};
use super::memory::{Function, Traits};
use super::text::{Choices, Text};
use crate::syntax::ast::{AssignedValue, Assignment};
use crate::variables::is_identifier;

/// A command that declares variables, with its options.
struct Declaration<'a> {
    command: &'a [u8],
    letters: Vec<u8>,
    operands: &'a [Field],
}

impl<'a> Declaration<'a> {
    /// `None` if it has an option that the check does not follow.
    fn read(argv: &'a [Field]) -> Option<Self> {
        let (command, mut operands) = (argv.first()?.known()?, &argv[1..]);
        let mut letters = Vec::new();
        while let [word, rest @ ..] = operands
            && (word.text.may_start_with(b'-') || word.text.may_start_with(b'+'))
        {
            operands = rest;
            match word.known()?.strip_prefix(b"-")? {
                b"-" => break,
                cluster => letters.extend(cluster),
            }
        }
        let followed: &[u8] = match command {
            b"export" => b"fp",
            b"readonly" => b"aAp",
            _ => b"aAfFgilprux",
        };
        let declaration = Self { command, letters, operands };
        let fixes_function = declaration.has(b"fF") && declaration.has(b"r");
        (declaration.letters.iter().all(|letter| followed.contains(letter)) && !fixes_function).then_some(declaration)
    }

    fn has(&self, letters: &[u8]) -> bool {
        self.letters.iter().any(|letter| letters.contains(letter))
    }

    fn traits(&self) -> Traits {
        Traits::EXPORTED.when(self.has(b"x") || self.command == b"export")
            | Traits::STUBBORN.when(self.has(b"r") || self.command == b"readonly")
            | Traits::INTEGER.when(self.has(b"i"))
            | Traits::CASED.when(self.has(b"lu"))
            | Traits::INDEXED.when(self.has(b"a"))
            | Traits::ASSOCIATIVE.when(self.has(b"A"))
    }

    /// Whether it works on the variable in sight, and never makes one of its own.
    fn only_marks(&self) -> bool {
        matches!(self.command, b"export" | b"readonly")
    }
}

impl Checker<'_> {
    /// The ways in which an assignment among the arguments of a declaration may turn out. `before` are those so far.
    pub fn declared(&mut self, assignment: &Assignment, before: &[Fields]) -> Vec<Fields> {
        let span = self.locate(assignment.source.span);
        let name = &assignment.name[..];
        let texts = match &assignment.value {
            AssignedValue::Scalar(word) if assignment.subscript.is_none() => {
                let mut texts =
                    Choices::from(Text::Known([name, if assignment.append { b"+=" } else { b"=" }].concat()));
                texts.push(&self.string(word));
                texts
            }
            AssignedValue::Array(elements) if assignment.subscript.is_none() => {
                // The list is assigned as it is expanded.
                for row in before {
                    let Some(declaration) = Declaration::read(row) else { continue };
                    self.give_traits(&declaration, name, before.len() == 1);
                }
                self.at(span, |checker| checker.assign_elements(name, elements));
                Text::of(name).into()
            }
            _ => {
                self.assignment(assignment);
                self.lose(span, "the check does not follow a subscript in a declaration");
                Text::of(name).into()
            }
        };
        texts.texts().iter().map(|text| vec![Field::one(text.clone(), span)]).collect()
    }

    pub fn declare(&mut self, argv: &[Field]) {
        let Some(declaration) = Declaration::read(argv) else {
            return self.lose(self.here, "the check does not follow namerefs, removed attributes and unknown options");
        };
        // `local` fails outside a function, `-g` may be hidden by a local, and `-p` may only print.
        let is_certain = !declaration.has(b"gp") && (declaration.command != b"local" || !self.callers.is_empty());
        for operand in declaration.operands {
            self.at(operand.span, |checker| match is_certain {
                true => checker.declare_operand(&declaration, operand),
                false => checker.maybe(|checker| checker.declare_operand(&declaration, operand)),
            });
        }
    }

    fn declare_operand(&mut self, declaration: &Declaration<'_>, operand: &Field) {
        let start = operand.text.start();
        let (target, value) = match (start.split_once_str("="), operand.known()) {
            (_, Some(name)) if declaration.has(b"fF") => return self.mark_function(declaration, name),
            (Some((target, value)), Some(_)) => (target, Some(Text::of(value))),
            (Some((target, value)), None) if !declaration.has(b"fF") => (target, Some(Text::Starts(value.to_vec()))),
            (None, Some(name)) => (name, None),
            _ => return self.lose(self.here, "the variable's name is known only at run time"),
        };
        let name = target.strip_suffix(b"+").unwrap_or(target);
        if name.contains(&b'[') {
            return self.lose(self.here, "the check does not follow a subscript in a declaration");
        } else if !is_identifier(name) {
            return;
        }
        self.give_traits(declaration, name, true);
        let is_fresh = !declaration.only_marks() && self.scopes > 0;
        if is_fresh && (value.is_none() || name != target) {
            let mut variable = self.variable(name);
            variable.may = variable.may | Traits::UNSET;
            self.memory.store(name, variable);
        }
        if let Some(value) = value {
            if self.variable(name).may.any(Traits::ARRAY) && value.may_start_with(b'(') {
                return self.lose(self.here, "a value in parentheses is expanded once more, as a list");
            }
            self.assign_value(name, value.into(), name != target);
        }
        let mut variable = self.variable(name);
        variable.may = variable.may | declaration.traits();
        self.memory.store(name, variable);
    }

    /// Gives the traits that bear on the value which is about to be assigned.
    fn give_traits(&mut self, declaration: &Declaration<'_>, name: &[u8], is_certain: bool) {
        let mut variable = self.variable(name);
        let traits = declaration.traits().without(Traits::STUBBORN);
        let can_fail = variable.may.any(Traits::STUBBORN | Traits::INDEXED) || declaration.has(b"agp");
        if !declaration.only_marks() && self.scopes > 0 {
            variable.must = variable.must.without(Traits::ASSOCIATIVE);
        }
        let can_declare = matches!(declaration.command, b"declare" | b"typeset")
            || declaration.command == b"local" && !self.callers.is_empty();
        if is_certain && !can_fail {
            variable.must = variable.must | traits.without(Traits::ASSOCIATIVE.when(!can_declare));
        }
        variable.may = variable.may | traits;
        self.memory.store(name, variable);
    }

    fn mark_function(&mut self, declaration: &Declaration<'_>, name: &[u8]) {
        let mut function = self.memory.functions.get(name).clone();
        function.may_be_exported |= declaration.traits().any(Traits::EXPORTED);
        self.memory.define(name, function);
    }

    /// Follows `unset` with these option letters.
    pub fn unset_operand(&mut self, letters: &[u8], operand: &Field) {
        let Some(name) = self.reference(&operand.text, operand.span).or_else(|| operand.known().map(<[u8]>::to_vec))
        else {
            return;
        };
        if !letters.contains(&b'v') {
            let old = self.memory.functions.get(&name);
            if letters == b"f" && !old.may_be_readonly && operand.known() == Some(&name) {
                self.memory.functions.set(&name, Function::default());
            } else {
                self.memory.functions.allow(&name, &Function::default());
            }
        }
        if letters.contains(&b'f') || !is_identifier(&name) {
            return;
        }
        match operand.known() == Some(&name) && !letters.contains(&b'n') {
            true => self.unset(&name),
            false => {
                self.risk();
                self.maybe(|checker| checker.unset(&name));
            }
        }
    }
}
