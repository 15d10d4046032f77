//! Expands and performs assignments: of a scalar, of an element, and of a list in parentheses.

use std::sync::Arc;

use super::buffer::Held;
use super::fields::FIELD_SIZE;
use crate::exec::{Flow, Interpreter};
use crate::options::Opt;
use crate::syntax::ast::{ArrayElement, AssignedValue, Assignment, KeyedElement, Word};
use crate::variables::{ArrayKind, Attributes, Indexed, Key, Place, Resolved, Text, Value, Variable, Write, print};

/// An expanded `(…)`. The subscripts of an indexed array are evaluated only as it is assigned.
pub struct ArrayLiteral(Vec<Element>);

struct Element {
    key: Option<Text>,
    append: bool,
    value: Text,
    /// How to name it in a message, if it may need one.
    source: Text,
}

impl Element {
    fn plain(value: impl Into<Text>) -> Self {
        Self { key: None, append: false, value: value.into(), source: Text::EMPTY }
    }
}

impl ArrayLiteral {
    /// As `set -x` shows it in a declaration.
    pub fn traced(&self) -> Vec<u8> {
        let elements = self.0.iter().map(|element| {
            let key = element.key.as_ref().map(|key| [b"[", &print::single_quoted(key)[..], b"]="].concat());
            [key.unwrap_or_default(), print::single_quoted(&element.value)].concat()
        });
        [b"(", &bstr::join(" ", elements)[..], b")"].concat()
    }
}

impl Interpreter<'_> {
    /// Expands, traces and performs an assignment of a command that has no name.
    pub fn assign(&mut self, assignment: &Assignment) -> Flow<()> {
        let is_assigned = match &assignment.value {
            AssignedValue::Scalar(word) => self.assign_scalar(assignment, word)?,
            AssignedValue::Array(elements) => self.assign_list(assignment, elements)?,
        };
        if is_assigned { Ok(()) } else { Err(self.expansion_failure()) }
    }

    /// Expands, traces and performs an assignment before a command, in the temporary scope that the caller has pushed.
    /// The command runs even if this has reported an error.
    pub fn assign_temporary(&mut self, assignment: &Assignment) -> Flow<()> {
        if assignment.subscript.is_some() {
            return self.not_an_identifier(b"", &target(assignment));
        }
        let mut value = match &assignment.value {
            AssignedValue::Scalar(word) => self.expand_text(word)?,
            AssignedValue::Array(elements) => self.list_as_text(elements)?,
        };
        let name = match self.resolve(&assignment.name)? {
            Resolved::Variable(place) => place.name,
            Resolved::Element(_) | Resolved::Nowhere => Text::new(&assignment.name),
        };
        let attributes = self.state.variables.get(&name).map_or(Attributes::NONE, |outer| outer.attributes);
        if attributes.any(Attributes::READONLY) {
            self.readonly(&assignment.name)?;
            return if self.is_on(Opt::Posix) { Err(self.expansion_failure()) } else { Ok(()) };
        }
        if assignment.append {
            let old = self.variable(&name)?;
            value = self.converted(attributes, old, value, b"")?;
        }
        self.trace_assignment(&name, false, &value)?;
        self.make_room(value.len())?;
        let variables = &mut self.state.variables;
        variables.insert(variables.innermost(), &name, Variable::new(Value::Scalar(value), Attributes::EXPORTED));
        self.note_charset(&name);
        Ok(())
    }

    /// The field that an assignment among the arguments of a declaration gives. `before` are the fields so far.
    pub(super) fn expand_declaration(&mut self, assignment: &Assignment, before: &[Vec<u8>]) -> Flow<Vec<u8>> {
        let mut field = assignment.name.to_vec();
        if let Some(subscript) = &assignment.subscript {
            field.extend([b"[", &self.expand_string(subscript)?[..], b"]"].concat());
        }
        match &assignment.value {
            AssignedValue::Scalar(word) => {
                Ok([&field[..], operator(assignment.append), &self.expand_text(word)?].concat())
            }
            AssignedValue::Array(_) if assignment.subscript.is_some() => {
                self.fail_expansion([&field[..], b": cannot assign list to array member"].concat())
            }
            AssignedValue::Array(elements) => self.declare_list(assignment, elements, before).map(|()| field),
        }
    }

    fn assign_scalar(&mut self, assignment: &Assignment, word: &Word) -> Flow<bool> {
        let value = self.expand_text(word)?;
        if self.is_on(Opt::XTrace) {
            self.trace_assignment(&target(assignment), assignment.append, &value)?;
        }
        let (name, write) = (&assignment.name, Write::default().appending(assignment.append));
        let Some(subscript) = &assignment.subscript else { return self.write_variable(name, value, write) };
        let source =
            &assignment.source.text()[..(name.len() + subscript.text().len() + 2).min(assignment.source.text().len())];
        if matches!(subscript.text(), b"" | b"@" | b"*") && !self.is_associative(name)? {
            return self.bad_subscript(source).map(|()| false);
        }
        let key = self.key(name, subscript)?;
        self.write_element(name, key, source, value, write)
    }

    fn assign_list(&mut self, assignment: &Assignment, elements: &[ArrayElement]) -> Flow<bool> {
        if self.is_on(Opt::XTrace) {
            let list = bstr::join(" ", elements.iter().map(|element| whole(element).text()));
            self.trace(&[&target(assignment)[..], operator(assignment.append), b"(", &list, b")"].concat())?;
        }
        if assignment.subscript.is_some() {
            self.report([&target(assignment)[..], b": cannot assign list to array member"].concat())?;
            return Ok(false);
        }
        let Some(place) = self.array_place(&assignment.name)? else { return Ok(false) };
        if self.state.variables.refuses_assignment_at(&place) {
            return Ok(false);
        }
        let kind = self.state.variables.kind_at(&place);
        let literal = self.expand_list(elements, kind.unwrap_or(ArrayKind::Indexed))?;
        self.store_list(&place, literal, Write::default().appending(assignment.append)).map(|()| true)
    }

    pub fn trace_assignment(&mut self, target: &[u8], append: bool, value: &[u8]) -> Flow<()> {
        if !self.is_on(Opt::XTrace) {
            return Ok(());
        }
        self.trace(&[target, operator(append), &print::traced(value, self.charset_for(value))].concat())
    }

    /// Before a command's name, a list is just text in parentheses.
    fn list_as_text(&mut self, elements: &[ArrayElement]) -> Flow<Text> {
        let words = elements.iter().map(|element| self.expand_string(whole(element))).collect::<Flow<Vec<_>>>()?;
        Ok([b"(", &bstr::join(" ", words)[..], b")"].concat().into())
    }

    pub fn expand_list(&mut self, elements: &[ArrayElement], kind: ArrayKind) -> Flow<ArrayLiteral> {
        if kind == ArrayKind::Associative && matches!(elements, [ArrayElement::Word(_), ..]) {
            return self.expand_pairs(elements);
        }
        let mut expanded = Vec::with_capacity(elements.len());
        let mut held = Held::new(self.task.budget());
        for element in elements {
            let start = expanded.len();
            match (element, kind) {
                (ArrayElement::Keyed(keyed), _) if kind == ArrayKind::Associative || keyed.whole.braces.is_none() => {
                    expanded.push(self.expand_keyed(keyed)?);
                }
                (_, ArrayKind::Associative) => expanded.push(Element::plain(whole(element).text())),
                (_, ArrayKind::Indexed) => {
                    let fields = self.expand_words(std::slice::from_ref(whole(element)))?;
                    expanded.extend(fields.into_iter().map(Element::plain));
                }
            }
            held.grow(expanded[start..].iter().map(|element| element.value.len() + 2 * FIELD_SIZE).sum())?;
        }
        Ok(ArrayLiteral(expanded))
    }

    fn expand_keyed(&mut self, keyed: &KeyedElement) -> Flow<Element> {
        let key = self.expand_text(&keyed.key)?;
        let value = self.expand_text(&keyed.value)?;
        Ok(Element { key: Some(key), append: keyed.append, value, source: keyed.whole.text().into() })
    }

    /// `(key value key value …)`
    fn expand_pairs(&mut self, elements: &[ArrayElement]) -> Flow<ArrayLiteral> {
        let expand = |pair: &[ArrayElement]| {
            let key = Some(self.expand_text(whole(&pair[0]))?);
            let value = pair.get(1).map(|value| self.expand_text(whole(value))).transpose()?.unwrap_or_default();
            Ok(Element { key, append: false, value, source: whole(&pair[0]).text().into() })
        };
        elements.chunks(2).map(expand).collect::<Flow<_>>().map(ArrayLiteral)
    }

    /// Assigns or appends a list to the variable at `place`, which becomes an indexed array unless it is an array.
    pub fn store_list(&mut self, place: &Place, literal: ArrayLiteral, write: Write<'_>) -> Flow<()> {
        let variable = self.state.variables.at(place.level, &place.name);
        if variable.is_some_and(|variable| variable.special.is_some()) {
            return self.put(place, None, Text::EMPTY, write);
        }
        let is_plain = variable.is_none_or(|variable| !variable.attributes.any(Attributes::CONVERTING));
        let is_associative = variable.is_some_and(|variable| variable.value.is_associative());
        if is_plain && !is_associative && !write.append && literal.0.iter().all(|element| element.key.is_none()) {
            let values = literal.0.into_iter().map(|element| element.value);
            self.state.variables.update(place.level, &place.name, |variable, meter| {
                variable.value = Value::Indexed(Arc::new(Indexed::of(values, meter)));
            });
            return self.make_room(0);
        }
        let old = self.state.variables.update(place.level, &place.name, |variable, meter| {
            variable.value.make_array(ArrayKind::Indexed, meter);
            let empty = match &variable.value {
                _ if write.append => return None,
                Value::Associative(array) => Value::Associative(Arc::new(array.emptied())),
                _ => Value::Indexed(Arc::new(Indexed::new(meter))),
            };
            Some(std::mem::replace(&mut variable.value, empty))
        });
        if is_associative {
            self.store_pairs(place, literal, old, write)
        } else {
            self.store_elements(place, literal, write)
        }
    }

    /// In a list that replaces `old`, `[key]+=` still appends to what `old` had.
    fn store_pairs(&mut self, place: &Place, literal: ArrayLiteral, old: Option<Value>, write: Write<'_>) -> Flow<()> {
        for element in literal.0 {
            self.task.tick()?;
            let key = match element.key {
                None => {
                    let problem = b": must use subscript when assigning associative array";
                    self.report([&*place.name, b": ", &element.value, problem].concat())?;
                    continue;
                }
                Some(key) if key.is_empty() => {
                    self.bad_subscript(&element.source)?;
                    continue;
                }
                Some(key) => Key::Name(key),
            };
            if let Some(old) = old.as_ref().filter(|_| element.append) {
                let before = old.element(&key).flatten().cloned().unwrap_or_default();
                self.put(place, Some(key.clone()), before, write)?;
            }
            self.put(place, Some(key), element.value, write.appending(element.append))?;
        }
        Ok(())
    }

    fn store_elements(&mut self, place: &Place, literal: ArrayLiteral, write: Write<'_>) -> Flow<()> {
        let mut next = self.variable_at(place).value.absolute_index(-1).map_or(0, |last| last.wrapping_add(1));
        for element in literal.0 {
            self.task.tick()?;
            let index = match element.key.as_deref() {
                None => Some(next),
                Some(b"") => None,
                Some(b"@" | b"*") => {
                    self.report([&*element.source, b": cannot assign to non-numeric index"].concat())?;
                    continue;
                }
                Some(subscript) => {
                    let index = self.evaluate_integer(subscript, b"")?;
                    self.variable_at(place).value.absolute_index(index)
                }
            };
            let Some(index) = index else {
                self.bad_subscript(&element.source)?;
                continue;
            };
            self.put(place, Some(Key::Index(index)), element.value, write.appending(element.append))?;
            next = index.wrapping_add(1);
        }
        Ok(())
    }
}

fn whole(element: &ArrayElement) -> &Word {
    match element {
        ArrayElement::Word(word) => word,
        ArrayElement::Keyed(keyed) => &keyed.whole,
    }
}

/// The name, and the subscript as it was written.
fn target(assignment: &Assignment) -> Vec<u8> {
    match &assignment.subscript {
        Some(subscript) => [&assignment.name[..], b"[", subscript.text(), b"]"].concat(),
        None => assignment.name.to_vec(),
    }
}

fn operator(append: bool) -> &'static [u8] {
    if append { b"+=" } else { b"=" }
}
