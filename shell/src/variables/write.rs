//! Assigns and unsets variables as the shell does: through namerefs, and as their attributes say.

use std::sync::Arc;

use wentle_commands::common::charset::Charset;

use super::{
    ArrayKind, Associative, Attributes, Indexed, Key, Meter, Place, Resolved, ScopeKind, Special, Text, Value,
    Variable, is_identifier,
};
use crate::exec::{Flow, Interpreter};
use crate::options::Opt;
use crate::syntax::ast::{Spread, Subscript};
use crate::syntax::parse_reference;

/// How a value is assigned.
#[derive(Clone, Copy, Debug, Default)]
pub struct Write<'a> {
    /// `+=`
    pub append: bool,
    /// The builtin that messages name, if any.
    pub command: &'a [u8],
}

impl<'a> Write<'a> {
    pub fn by(command: &'a [u8]) -> Self {
        Self { append: false, command }
    }

    pub fn appending(self, append: bool) -> Self {
        Self { append, ..self }
    }
}

impl Value {
    /// Turns a scalar into element 0 of an array, and an unset variable into an empty one.
    pub fn make_array(&mut self, kind: ArrayKind, meter: &Meter) {
        let first = match self {
            Self::Indexed(_) | Self::Associative(_) => return,
            Self::Scalar(text) => Some(std::mem::take(text)),
            Self::Unset | Self::UnsetArray(_) => None,
        };
        *self = match (self.array_kind().unwrap_or(kind), first) {
            (ArrayKind::Indexed, first) => Self::Indexed(Arc::new(Indexed::of(first, meter))),
            (ArrayKind::Associative, None) => Self::Associative(Arc::new(Associative::new(meter))),
            (ArrayKind::Associative, Some(first)) => {
                let mut array = Associative::converted(meter);
                array.insert(Text::number(0), first);
                Self::Associative(Arc::new(array))
            }
        };
    }

    /// Stores or appends `text` at an absolute `key`, or else as the scalar or element 0.
    pub(super) fn put(&mut self, key: Option<Key>, text: Text, append: bool, meter: &Meter) {
        let join = |mut old: Text, text: Text| {
            if !append {
                return text;
            }
            old.append(&text);
            old
        };
        if key.is_some() || self.array_kind().is_some() {
            self.make_array(ArrayKind::Indexed, meter);
        }
        match self {
            Self::Indexed(array) => {
                let index = if let Some(Key::Index(index)) = key { index } else { 0 };
                Arc::make_mut(array).update(index, |old| join(old, text));
            }
            Self::Associative(array) => {
                let name = match key {
                    Some(Key::Name(name)) => name,
                    Some(Key::Index(index)) => Text::number(index),
                    None => Text::number(0),
                };
                Arc::make_mut(array).update(name, |old| join(old, text));
            }
            Self::Scalar(old) => *old = join(std::mem::take(old), text),
            Self::Unset | Self::UnsetArray(_) => *self = Self::Scalar(text),
        }
    }
}

impl Interpreter<'_> {
    /// Assigns `name` or `name[subscript]`, as `read`, `printf -v` and `cd` do. Gives `false` after reporting that it
    /// cannot, as for a readonly variable.
    pub fn set_variable(&mut self, reference: &[u8], value: impl Into<Text>) -> Flow<bool> {
        self.write_reference(reference, value.into(), Write::default())
    }

    /// Assigns the variable of a `for` loop, which repoints a nameref instead of following it.
    pub fn set_loop_variable(&mut self, name: &[u8], value: impl Into<Text>) -> Flow<bool> {
        match self.state.variables.find(name) {
            Some((level, variable)) if variable.is_nameref() => {
                self.write_at(&Place { level, name: name.into() }, None, value.into(), Write::default())
            }
            _ => self.write_variable(name, value.into(), Write::default()),
        }
    }

    /// Makes `name` an array of `values`, as `read -a` does. With an `origin`, the other elements stay.
    pub fn set_array(&mut self, name: &[u8], origin: Option<i64>, values: Vec<Text>, write: Write<'_>) -> Flow<bool> {
        let Some(place) = self.array_place(name)? else { return Ok(false) };
        self.state.variables.update(place.level, &place.name, |variable, meter| {
            if origin.is_none() {
                variable.value = Value::Unset;
            }
            variable.value.make_array(ArrayKind::Indexed, meter);
        });
        let origin = origin.unwrap_or(0);
        for (offset, value) in (0..).zip(values) {
            self.task.tick()?;
            self.put(&place, Some(Key::Index(origin.saturating_add(offset))), value, write)?;
        }
        Ok(true)
    }

    pub fn write_reference(&mut self, reference: &[u8], value: Text, write: Write<'_>) -> Flow<bool> {
        if is_identifier(reference) {
            return self.write_variable(reference, value, write);
        }
        let Some(parsed) = self.parse_operand(reference) else {
            return self.not_an_identifier(write.command, reference).map(|()| false);
        };
        let Some(place) = self.array_place(&parsed.name)? else { return Ok(false) };
        self.write_subscript(&place, parsed.subscript, reference, value, write)
    }

    /// Assigns an element of the array at `place`, which is what the name in `reference` leads to.
    pub fn write_reference_at(&mut self, place: &Place, reference: &[u8], value: Text, write: Write<'_>) -> Flow<bool> {
        let subscript = parse_reference(reference, self.word_origin()).and_then(|parsed| parsed.subscript);
        self.write_subscript(place, subscript, reference, value, write)
    }

    fn write_subscript(
        &mut self,
        place: &Place,
        subscript: Option<Subscript>,
        source: &[u8],
        value: Text,
        write: Write<'_>,
    ) -> Flow<bool> {
        let key = match (subscript, self.state.variables.kind_at(place) == Some(ArrayKind::Associative)) {
            (Some(Subscript::Index(word)), true) => Key::Name(self.expand_text(&word)?),
            (Some(Subscript::Index(word)), false) => Key::Index(self.evaluate_subscript(&word)?),
            (Some(Subscript::All(spread)), true) => Key::Name(if spread == Spread::Joined { "*" } else { "@" }.into()),
            _ => return self.bad_subscript(source).map(|()| false),
        };
        self.write_element_at(place, key, source, value, write)
    }

    pub fn write_variable(&mut self, name: &[u8], value: Text, write: Write<'_>) -> Flow<bool> {
        let is_plain = !write.append && !self.is_on(Opt::AllExport);
        if let Some((level, variable)) = self.state.variables.find(name)
            && is_plain
            && variable.is_plain_scalar()
        {
            self.make_room(value.len())?;
            self.state.variables.update(level, name, |variable, _| variable.value = Value::Scalar(value));
            return self.variable_changed(name).map(|()| true);
        }
        match self.resolve(name)? {
            Resolved::Variable(place) => {
                if let Some(hidden) = self.hidden_by_open_prefix(&place) {
                    self.write_at(&hidden, None, value.clone(), write)?;
                }
                self.write_at(&place, None, value, write)
            }
            Resolved::Element(reference) => self.write_reference(&reference, value, write),
            Resolved::Nowhere => Ok(false),
        }
    }

    fn hidden_by_open_prefix(&self, place: &Place) -> Option<Place> {
        let variables = &self.state.variables;
        variables.at(place.level, &place.name).filter(|found| found.attributes.any(Attributes::WRITES_THROUGH))?;
        let level = variables.find_from(place.level.checked_sub(1)?, &place.name).map_or(0, |(level, _)| level);
        Some(Place { level, name: place.name.clone() })
    }

    /// Assigns the element that was written as `source`.
    pub fn write_element(&mut self, name: &[u8], key: Key, source: &[u8], value: Text, write: Write<'_>) -> Flow<bool> {
        if self.state.variables.get(name).is_some_and(|found| found.is_nameref() && !found.value.is_set()) {
            return self.not_an_identifier(b"", b"").map(|()| false);
        }
        let Some(place) = self.array_place(name)? else { return Ok(false) };
        self.write_element_at(&place, key, source, value, write)
    }

    fn write_element_at(&mut self, at: &Place, key: Key, source: &[u8], value: Text, write: Write<'_>) -> Flow<bool> {
        let key = match (key, self.state.variables.at(at.level, &at.name).map(|variable| &variable.value)) {
            (Key::Name(name), _) => (!name.is_empty()).then_some(Key::Name(name)),
            (Key::Index(-1), Some(Value::Scalar(_))) => Some(Key::Index(0)),
            (Key::Index(index), array) => array.unwrap_or(&Value::Unset).absolute_index(index).map(Key::Index),
        };
        match key {
            Some(key) => self.write_at(at, Some(key), value, write),
            None => self.bad_subscript(source).map(|()| false),
        }
    }

    /// Where the array `name` is to be assigned, or `None` after reporting that it cannot be.
    pub fn array_place(&mut self, name: &[u8]) -> Flow<Option<Place>> {
        let place = match self.resolve(name)? {
            Resolved::Variable(place) => place,
            Resolved::Element(reference) => return self.not_an_identifier(b"", &reference).map(|()| None),
            Resolved::Nowhere => return Ok(None),
        };
        match self.state.variables.at(place.level, &place.name) {
            Some(variable) if variable.is_readonly() => return self.readonly(name).map(|()| None),
            Some(variable) if variable.is_nameref() => {
                self.error([b"warning: ", &*place.name, b": removing nameref attribute"].concat())?;
                self.state.variables.insert(place.level, &place.name, Variable::default());
            }
            _ => {}
        }
        Ok(Some(place))
    }

    /// Assigns at `place`, unless the variable there forbids it. An index must be absolute.
    pub fn write_at(&mut self, place: &Place, key: Option<Key>, value: Text, write: Write<'_>) -> Flow<bool> {
        if let Some(variable) = self.state.variables.at(place.level, &place.name) {
            if variable.is_readonly() {
                return self.readonly(&place.name).map(|()| false);
            }
            if variable.is_nameref() && !write.append && parse_reference(&value, self.word_origin()).is_none() {
                return self.not_an_identifier(write.command, &value).map(|()| false);
            }
        }
        self.put(place, key, value, write).map(|()| true)
    }

    /// Assigns at `place`, even to a readonly variable. An index must be absolute.
    pub fn put(&mut self, place: &Place, key: Option<Key>, mut value: Text, mut write: Write<'_>) -> Flow<()> {
        let found = self.state.variables.at(place.level, &place.name);
        let (attributes, special) = found.map_or((Attributes::NONE, None), |found| (found.attributes, found.special));
        if attributes.any(Attributes::CONVERTING) || special.is_some() {
            let old = write.append.then(|| match special {
                Some(Special::Random) => self.state.variables.held_random(),
                _ => self.variable_at(place).value,
            });
            let old = old.and_then(|old| key.as_ref().map_or(old.scalar(), |key| old.element(key)?).cloned());
            value = self.converted(attributes, old, value, write.command)?;
            write.append = false;
        }
        if let Some(special) = special {
            return self.assign_special(special, key, &value);
        }
        self.make_room(value.len())?;
        let exports = key.is_none() && self.is_on(Opt::AllExport);
        self.state.variables.update(place.level, &place.name, |variable, meter| {
            variable.value.put(key, value, write.append, meter);
            if exports {
                variable.attributes.insert(Attributes::EXPORTED);
            }
        });
        self.variable_changed(&place.name)
    }

    /// What a variable with `attributes` holds once `value` is added to `old`.
    pub fn converted(&mut self, attributes: Attributes, old: Option<Text>, value: Text, command: &[u8]) -> Flow<Text> {
        let old = old.unwrap_or_default();
        if attributes.any(Attributes::INTEGER) {
            let base = if old.is_empty() { 0 } else { self.evaluate_integer(&old, command)? };
            return Ok(Text::number(base.wrapping_add(self.evaluate_integer(&value, command)?)));
        }
        self.make_room(old.len() + value.len())?;
        let (text, charset) = ([&*old, &*value].concat(), self.state.variables.charset());
        Ok(Text::from(if attributes.any(Attributes::UPPER) {
            charset.to_upper(&text)
        } else if attributes.any(Attributes::LOWER) {
            charset.to_lower(&text)
        } else if attributes.any(Attributes::CAPITALIZED) {
            capitalized(&charset.to_lower(&text), charset)
        } else {
            text
        }))
    }

    /// Unsets the variable that `name` leads to. Gives `false`, silently, if it is readonly.
    pub fn unset_variable(&mut self, name: &[u8]) -> Flow<bool> {
        let Resolved::Variable(place) = self.resolve(name)? else { return Ok(true) };
        if self.state.variables.is_readonly_at(&place) {
            return Ok(false);
        }
        self.unset_at(&place).map(|()| true)
    }

    /// A function's own local stays local when it is unset. Any other variable goes, and uncovers the one outside it.
    pub fn unset_at(&mut self, place: &Place) -> Flow<()> {
        let variables = &mut self.state.variables;
        let comes_back = |found: &Variable| matches!(found.special, Some(Special::LastArgument | Special::PipeStatus));
        if variables.at(place.level, &place.name).is_some_and(comes_back) {
            return Ok(());
        }
        let Some(old) = variables.remove(place.level, &place.name) else { return Ok(()) };
        let is_from_prefix = old.attributes.any(Attributes::FROM_PREFIX);
        let is_local = is_from_prefix || variables.kind(place.level) == ScopeKind::Function;
        let is_own = variables.function_level().is_some_and(|function| function <= place.level);
        if is_local && (is_own || self.state.options.is_on(Opt::LocalVarUnset)) {
            let kept =
                if is_from_prefix { Attributes::EXPORTED.with(Attributes::FROM_PREFIX) } else { Attributes::NONE };
            variables.insert(place.level, &place.name, Variable::new(Value::Unset, old.attributes.only(kept)));
        }
        self.variable_changed(&place.name)
    }

    /// Charges what the variables hold now, and fails unless `bytes` more fit in the call's memory.
    #[inline]
    pub fn make_room(&self, bytes: usize) -> Flow<()> {
        let (budget, held) = (self.task.budget(), self.state.variables.meter().bytes());
        if held != self.call.variable_bytes.get() {
            budget.release(self.call.variable_bytes.take());
            budget.charge(held)?;
            self.call.variable_bytes.set(held);
        }
        Ok(budget.fits(bytes)?)
    }

    pub fn readonly(&self, name: &[u8]) -> Flow<()> {
        self.report([name, b": readonly variable"].concat())
    }

    pub fn bad_subscript(&self, source: &[u8]) -> Flow<()> {
        self.report([source, b": bad array subscript"].concat())
    }

    pub fn not_an_identifier(&self, command: &[u8], text: &[u8]) -> Flow<()> {
        let separator: &[u8] = if command.is_empty() { b"" } else { b": " };
        self.error([command, separator, b"`", text, b"': not a valid identifier"].concat())
    }
}

fn capitalized(text: &[u8], charset: Charset) -> Vec<u8> {
    let first = charset.first(text).map_or(0, |first| first.byte_len());
    [&charset.to_upper(&text[..first]), &text[first..]].concat()
}
