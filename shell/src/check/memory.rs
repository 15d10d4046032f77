//! All that a shell's state may be at one point of a call.
//!
//! Each change goes into a journal. A subshell undoes its part of the journal. A branch, or anything else that may end
//! early, *merges* its part: each thing that it changed may then be whatever it has been since. That one rule stands for
//! `break`, `return` and errors too, and costs time only for what changed.

use std::collections::BTreeSet;
use std::ops::BitOr;
use std::sync::Arc;

use foldhash::HashMap;

use super::checker::Source;
use super::fields::Field;
use super::text::{Choices, Text};
use crate::syntax::ast;

/// Something that has alternatives.
pub trait Join: Clone + Default + PartialEq {
    /// Makes it include `other`.
    fn join(&mut self, other: &Self);

    /// Gives up detail, so that a loop stops adding to it.
    fn blur(&mut self) {}
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits(u8);

impl Traits {
    pub const NONE: Self = Self(0);
    pub const UNSET: Self = Self(1);
    pub const EXPORTED: Self = Self(1 << 1);
    pub const INTEGER: Self = Self(1 << 2);
    pub const NAMEREF: Self = Self(1 << 3);
    /// Its case is changed as it is assigned.
    pub const CASED: Self = Self(1 << 4);
    /// Assigning it may not take: it is readonly, or the shell computes it.
    pub const STUBBORN: Self = Self(1 << 5);
    pub const INDEXED: Self = Self(1 << 6);
    pub const ASSOCIATIVE: Self = Self(1 << 7);
    pub const ARRAY: Self = Self(Self::INDEXED.0 | Self::ASSOCIATIVE.0);

    /// Whether any of `others` is among them.
    pub fn any(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Traits {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Of an array, those of all its elements.
    pub values: Choices,
    /// What may be true of it.
    pub may: Traits,
    /// What is surely true of it.
    pub must: Traits,
}

impl Variable {
    pub fn holding(values: impl Into<Choices>) -> Self {
        Self { values: values.into(), may: Traits::NONE, must: Traits::NONE }
    }

    pub fn with(self, traits: Traits) -> Self {
        Self { may: self.may | traits, must: self.must | traits, ..self }
    }

    /// What `$name` may give.
    pub fn expansions(&self) -> Choices {
        let mut values = self.values.clone();
        if self.may.any(Traits::UNSET | Traits::ARRAY) {
            values.add(Text::EMPTY);
        }
        values
    }
}

impl Default for Variable {
    fn default() -> Self {
        Self { values: Choices::default(), may: Traits::UNSET, must: Traits::NONE }
    }
}

impl Join for Variable {
    fn join(&mut self, other: &Self) {
        self.values.add_all(&other.values);
        self.may = self.may | other.may;
        self.must = Traits(self.must.0 & other.must.0);
    }

    fn blur(&mut self) {
        self.values.blur();
    }
}

/// What a name may be as a function.
#[derive(Clone, Default, PartialEq)]
pub struct Function {
    pub definitions: Vec<Definition>,
    pub is_surely_defined: bool,
    pub may_be_readonly: bool,
    pub may_be_exported: bool,
}

#[derive(Clone)]
pub struct Definition {
    pub function: Arc<ast::Function>,
    /// `None` if an earlier call made it.
    pub source: Option<Source>,
}

/// By text, since each round of a loop parses an `eval` anew.
impl PartialEq for Definition {
    fn eq(&self, other: &Self) -> bool {
        let (left, right) = (&self.function.name.source, &other.function.name.source);
        left.span == right.span && (Arc::ptr_eq(&left.source, &right.source) || left.source == right.source)
    }
}

impl Join for Function {
    fn join(&mut self, other: &Self) {
        for definition in &other.definitions {
            if !self.definitions.contains(definition) {
                self.definitions.push(definition.clone());
            }
        }
        self.is_surely_defined &= other.is_surely_defined;
        self.may_be_readonly |= other.may_be_readonly;
        self.may_be_exported |= other.may_be_exported;
    }
}

/// `$1` and on.
#[derive(Clone, Default, PartialEq)]
pub struct Arguments(pub Arc<[Field]>);

impl Arguments {
    pub fn unknown() -> Self {
        Self([Field::any_number()].into())
    }
}

impl Join for Arguments {
    fn join(&mut self, other: &Self) {
        if self != other {
            *self = Self::unknown();
        }
    }
}

/// Things by name, with the journal of their earlier states.
#[derive(Default)]
pub struct Table<T> {
    now: HashMap<Vec<u8>, T>,
    absent: T,
    journal: Vec<(Vec<u8>, T)>,
}

impl<T: Join> Table<T> {
    pub fn get(&self, name: &[u8]) -> &T {
        self.now.get(name).unwrap_or(&self.absent)
    }

    pub fn set(&mut self, name: &[u8], value: T) {
        if *self.get(name) != value {
            let old = self.now.insert(name.to_vec(), value).unwrap_or_default();
            self.journal.push((name.to_vec(), old));
        }
    }

    /// Lets it be `value` as well as what it may be now.
    pub fn allow(&mut self, name: &[u8], value: &T) {
        let mut joined = self.get(name).clone();
        joined.join(value);
        self.set(name, joined);
    }

    fn undo(&mut self, mark: usize) {
        self.now.extend(self.journal.drain(mark..).rev());
    }

    /// Leaves one entry in the journal for each thing that has grown.
    fn merge(&mut self, mark: usize) {
        let mut merged: HashMap<Vec<u8>, T> = HashMap::default();
        for (name, old) in self.journal.split_off(mark) {
            match merged.get_mut(&name) {
                Some(all) => all.join(&old),
                None => {
                    let mut all = old.clone();
                    all.join(self.get(&name));
                    self.now.insert(name.clone(), old);
                    merged.insert(name, all);
                }
            }
        }
        merged.into_iter().for_each(|(name, all)| self.set(&name, all));
    }

    fn blur(&mut self, mark: usize) {
        for (name, _) in &self.journal[mark..] {
            self.now.get_mut(name).into_iter().for_each(Join::blur);
        }
    }
}

/// A point in the journals.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Mark([usize; 3]);

impl Mark {
    pub fn earlier(self, other: Self) -> Self {
        Self([0, 1, 2].map(|table| self.0[table].min(other.0[table])))
    }
}

/// A part of the state that is kept among the variables, under a name that none of them can have.
#[derive(Clone, Copy)]
pub enum Setting {
    Directory,
    /// Commands that the check cannot see have run in this shell.
    Lost,
    NullGlob,
    AllExport,
}

impl Setting {
    pub fn name(self) -> &'static [u8] {
        match self {
            Self::Directory => b"=directory",
            Self::Lost => b"=lost",
            Self::NullGlob => b"=nullglob",
            Self::AllExport => b"=allexport",
        }
    }
}

#[derive(Default)]
pub struct Memory {
    pub variables: Table<Variable>,
    pub functions: Table<Function>,
    arguments: Table<Arguments>,
    /// The names of the variables and functions that have ever been exported, so that a child need not look at all.
    pub exports: BTreeSet<Vec<u8>>,
}

impl Memory {
    pub fn mark(&self) -> Mark {
        Mark([self.variables.journal.len(), self.functions.journal.len(), self.arguments.journal.len()])
    }

    /// How many changes there have been since `mark`.
    pub fn changes(&self, mark: Mark) -> usize {
        self.mark().0.iter().zip(mark.0).map(|(now, then)| now - then).sum()
    }

    pub fn undo(&mut self, mark: Mark) {
        self.variables.undo(mark.0[0]);
        self.functions.undo(mark.0[1]);
        self.undo_arguments(mark);
    }

    pub fn undo_arguments(&mut self, mark: Mark) {
        self.arguments.undo(mark.0[2]);
    }

    pub fn merge(&mut self, mark: Mark) {
        self.variables.merge(mark.0[0]);
        self.functions.merge(mark.0[1]);
        self.arguments.merge(mark.0[2]);
    }

    pub fn blur(&mut self, mark: Mark) {
        self.variables.blur(mark.0[0]);
    }

    /// Takes the present state as the first.
    pub fn forget_history(&mut self) {
        self.variables.journal.clear();
        self.functions.journal.clear();
        self.arguments.journal.clear();
    }

    pub fn store(&mut self, name: &[u8], variable: Variable) {
        if variable.may.any(Traits::EXPORTED) && !self.exports.contains(name) {
            self.exports.insert(name.to_vec());
        }
        self.variables.set(name, variable);
    }

    pub fn define(&mut self, name: &[u8], function: Function) {
        if function.may_be_exported {
            self.exports.insert(name.to_vec());
        }
        self.functions.set(name, function);
    }

    pub fn arguments(&self) -> &Arc<[Field]> {
        &self.arguments.get(b"").0
    }

    pub fn set_arguments(&mut self, arguments: Arguments) {
        self.arguments.set(b"", arguments);
    }

    pub fn directories(&self) -> &Choices {
        &self.variables.get(Setting::Directory.name()).values
    }

    pub fn set_directories(&mut self, directories: impl Into<Choices>) {
        self.variables.set(Setting::Directory.name(), Variable::holding(directories));
    }

    pub fn may_be_on(&self, setting: Setting) -> bool {
        !self.variables.get(setting.name()).values.texts().is_empty()
    }

    pub fn turn_on(&mut self, setting: Setting) {
        self.variables.set(setting.name(), Variable::holding(Text::ANY));
    }
}
