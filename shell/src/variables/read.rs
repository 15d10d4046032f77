//! Reads variables as the shell does: through namerefs, and with the computed ones up to date.

use bstr::ByteSlice;

use super::{ArrayKind, Level, Special, Text, Value, Variable, is_identifier, print};
use crate::exec::{Flow, Interpreter, Unwind};
use crate::options::Opt;
use crate::syntax::ast::{Reference, Subscript, Word};
use crate::syntax::{Origin, parse_reference};

/// How many namerefs bash follows in a row.
const MAX_NAMEREFS: usize = 8;

/// An evaluated subscript.
#[derive(Clone, Debug)]
pub enum Key {
    /// A negative one counts from the end.
    Index(i64),
    Name(Text),
}

/// Where a variable is, or would be created.
#[derive(Clone, Debug)]
pub struct Place {
    pub level: Level,
    pub name: Text,
}

/// Where a name leads, through any namerefs. One that has no target yet leads to itself.
pub enum Resolved {
    Variable(Place),
    /// The text of `name[subscript]`.
    Element(Text),
    Nowhere,
}

impl Value {
    /// The index that `index` stands for, unless it reaches back before the start.
    pub fn absolute_index(&self, index: i64) -> Option<i64> {
        let end = match self {
            _ if index >= 0 => return Some(index),
            Self::Indexed(array) => array.end(),
            _ => 0,
        };
        Some(index.wrapping_add(end)).filter(|&index| index >= 0)
    }

    /// The element at `key`, or `None` if no element could be there.
    pub fn element(&self, key: &Key) -> Option<Option<&Text>> {
        Some(match (self, key) {
            (_, Key::Name(name)) if name.is_empty() => return None,
            (Self::Associative(array), Key::Name(name)) => array.get(name),
            (_, Key::Name(_)) => None,
            (Self::Indexed(array), Key::Index(index)) => array.get(self.absolute_index(*index)?),
            (_, Key::Index(0)) => self.scalar(),
            (_, Key::Index(1..)) => None,
            (_, Key::Index(_)) => return None,
        })
    }
}

impl Interpreter<'_> {
    /// The value of `name`, if it is stored as it is to be read.
    #[inline]
    pub fn plain_value(&self, name: &[u8]) -> Option<&Text> {
        let variable = self.state.variables.get(name)?;
        if variable.special.is_some() || variable.is_nameref() { None } else { variable.value.scalar() }
    }

    /// The value of `$name`, if it is set.
    pub fn variable(&mut self, name: &[u8]) -> Flow<Option<Text>> {
        if let Some(value) = self.plain_value(name) {
            return Ok(Some(value.clone()));
        }
        match self.resolve(name)? {
            Resolved::Variable(place) => Ok(self.variable_at(&place).value.scalar().cloned()),
            Resolved::Element(reference) => self.expand_reference(&reference),
            Resolved::Nowhere => Ok(None),
        }
    }

    /// The variable that `name` leads to: an unset one if there is none.
    pub fn look_up(&mut self, name: &[u8]) -> Flow<Variable> {
        Ok(match self.resolve(name)? {
            Resolved::Variable(place) => self.variable_at(&place),
            Resolved::Element(_) | Resolved::Nowhere => Variable::default(),
        })
    }

    /// The variable at `place`, with its value computed if it is special.
    pub fn variable_at(&mut self, place: &Place) -> Variable {
        let mut variable = self.state.variables.at(place.level, &place.name).cloned().unwrap_or_default();
        if let Some(special) = variable.special {
            if matches!(special, Special::ArgumentCounts | Special::Arguments)
                && self.state.variables.function_level().is_none()
            {
                self.state.start_argument_stack();
            }
            variable.value = self.special_value(special);
        }
        variable
    }

    pub fn resolve(&self, name: &[u8]) -> Flow<Resolved> {
        let variables = &self.state.variables;
        let mut current = name;
        for step in 0..=MAX_NAMEREFS {
            let found = variables.find(current);
            let level = found.map_or(0, |(level, _)| level);
            let target = found.filter(|(_, variable)| variable.is_nameref()).and_then(|(_, own)| own.value.scalar());
            match target {
                None if step > 0 && !is_identifier(current) => return Ok(Resolved::Element(current.into())),
                None => return Ok(Resolved::Variable(Place { level, name: current.into() })),
                Some(target) if **target != *name && **target != *current => current = target,
                Some(target) => {
                    self.error([b"warning: ", name, b": circular name reference"].concat())?;
                    let is_local = variables.find(target).is_some_and(|(level, _)| level > 0);
                    let global = Place { level: 0, name: target.clone() };
                    return Ok(if is_local { Resolved::Variable(global) } else { Resolved::Nowhere });
                }
            }
        }
        Ok(Resolved::Nowhere)
    }

    pub fn is_associative(&self, name: &[u8]) -> Flow<bool> {
        let Resolved::Variable(place) = self.resolve(name)? else { return Ok(false) };
        Ok(self.state.variables.kind_at(&place) == Some(ArrayKind::Associative))
    }

    /// Expands a subscript of `name`, and evaluates it unless the array is associative.
    pub fn key(&mut self, name: &[u8], subscript: &Word) -> Flow<Key> {
        Ok(if self.is_associative(name)? {
            Key::Name(self.expand_text(subscript)?)
        } else {
            Key::Index(self.evaluate_subscript(subscript)?)
        })
    }

    /// The value of `${name[key]}`, if it is set. A key that no element could have is reported.
    pub fn element(&mut self, name: &[u8], key: &Key) -> Flow<Option<Text>> {
        match self.look_up(name)?.value.element(key) {
            Some(element) => Ok(element.cloned()),
            None => self.report([name, b": bad array subscript"].concat()).map(|()| None),
        }
    }

    /// `test -v reference`.
    pub fn is_set(&mut self, reference: &[u8]) -> Flow<bool> {
        if let Some(position) = str::from_utf8(reference).ok().and_then(|number| number.parse::<usize>().ok()) {
            return Ok(position <= self.state.positional.len());
        }
        let Some(parsed) = self.parse_operand(reference) else { return Ok(false) };
        let name = &parsed.name;
        Ok(match &parsed.subscript {
            None => self.variable(name)?.is_some(),
            Some(Subscript::All(_)) if self.is_associative(name)? => {
                self.element(name, &Key::Name(Text::new(&reference[name.len() + 1..][..1])))?.is_some()
            }
            Some(Subscript::All(_)) => self.look_up(name)?.value.len() > 0,
            Some(Subscript::Index(subscript)) => {
                let key = self.key(name, subscript)?;
                self.element(name, &key)?.is_some()
            }
        })
    }

    /// Whether `text` is `name` or `name[subscript]`.
    pub fn is_reference(&self, text: &[u8]) -> bool {
        super::is_identifier(text) || self.parse_operand(text).is_some()
    }

    /// Parses the `name` or `name[subscript]` that a builtin is given.
    pub fn parse_operand(&self, text: &[u8]) -> Option<Reference> {
        let quoted = if self.is_on(Opt::AssocExpandOnce) { self.with_key_quoted(text) } else { None };
        parse_reference(quoted.as_deref().unwrap_or(text), self.word_origin())
    }

    /// The expansion `text` of `word`, for a builtin that would expand its subscript again. If the brackets are written
    /// outside quotes, bash does not.
    pub fn protect_key(&self, word: &Word, text: &[u8]) -> Option<Vec<u8>> {
        let (name, _) = word.text().strip_suffix(b"]")?.split_once_str("[")?;
        self.with_key_quoted(text).filter(|_| is_identifier(name) && !self.is_on(Opt::AssocExpandOnce))
    }

    /// `name['key']`, if `text` names an element of an associative array and the quotes make a difference.
    fn with_key_quoted(&self, text: &[u8]) -> Option<Vec<u8>> {
        let (name, key) = text.strip_suffix(b"]")?.split_once_str("[")?;
        key.find_byteset(b"[]$`\\\"'~")?;
        self.is_associative(name).ok()?.then(|| [name, b"[", &print::single_quoted(key), b"]"].concat())
    }

    /// `test -R name`.
    pub fn is_nameref(&self, name: &[u8]) -> bool {
        let variable = self.state.variables.get(name);
        variable.is_some_and(|variable| variable.is_nameref() && variable.value.is_set())
    }

    /// The characters that split fields.
    pub fn ifs(&self) -> Text {
        self.state.variables.get(b"IFS").and_then(|ifs| ifs.value.scalar()).cloned().unwrap_or_else(|| " \t\n".into())
    }

    /// Where text comes from that is parsed in the middle of a command.
    pub fn word_origin(&self) -> Origin<'_> {
        Origin { name: self.state.source_name(), context: "", first_line: self.state.line }
    }

    /// Reports that `name` is not set under `set -u`.
    #[cold]
    pub fn unbound(&self, name: &[u8]) -> Unwind {
        self.report([name, b": unbound variable"].concat()).err().unwrap_or(Unwind::Fatal)
    }
}
