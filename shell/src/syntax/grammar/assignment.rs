//! Assignments and array literals.

use bstr::BString;
use winnow::Parser;
use winnow::combinator::opt;

use super::extent::{self, WordMode};
use super::fault::{Failure, Fault, Site};
use super::input::{Cursor, Input, Parsed};
use super::parts::{Place, Tildes, subscript_at, word_at};
use super::{braces, token};
use crate::syntax::ast::{ArrayElement, AssignedValue, Assignment, KeyedElement, Span, Word};

/// The pieces of a word that looks like an assignment.
pub struct Shape {
    name: BString,
    subscript: Option<Span>,
    append: bool,
    pub value: Span,
}

pub fn shape(i: &mut Input<'_>, word: Span) -> Option<Shape> {
    if !i.text(word).contains(&b'=') {
        return None;
    }
    i.within(word, |i| {
        let name = token::name(i).ok()?;
        after_name(i, name)
    })
}

fn after_name(i: &mut Input<'_>, name: BString) -> Option<Shape> {
    let subscript = if i.eat("[") { Some(extent::brackets(i).ok()?) } else { None };
    let append = i.eat("+");
    i.eat("=").then(|| Shape { name, subscript, append, value: extent::rest(i) })
}

impl Shape {
    /// Reads the array literal that the word just read opens, if it does. With more of a word after it, as in
    /// `a=(1)x`, the literal is only text, and the value grows to cover it.
    pub fn array(&mut self, i: &mut Input<'_>) -> Parsed<Option<Vec<ArrayElement>>> {
        if self.value.start != self.value.end || !i.sees("(") {
            return Ok(None);
        }
        let elements = array(i)?;
        let is_text = extent::rest_of_word(i)?;
        self.value.end = i.offset();
        Ok((!is_text).then_some(elements))
    }

    /// The assignment that starts at `start`.
    pub fn assign(self, i: &mut Input<'_>, start: usize, array: Option<Vec<ArrayElement>>) -> Parsed<Assignment> {
        let value = match array {
            Some(elements) => AssignedValue::Array(elements),
            None => AssignedValue::Scalar(word_at(i, self.value, Place::Unquoted(Tildes::InPath))?),
        };
        self.with_value(i, start, value)
    }

    pub fn with_value(self, i: &mut Input<'_>, start: usize, value: AssignedValue) -> Parsed<Assignment> {
        let subscript = self.subscript.map(|span| subscript_at(i, span)).transpose()?;
        let source = i.excerpt(Span { start, ..self.value });
        Ok(Assignment { name: self.name, subscript, append: self.append, value, source })
    }
}

/// `(…)`, and nothing after it.
pub fn lone_array(i: &mut Input<'_>) -> Parsed<Vec<ArrayElement>> {
    let elements = array(i)?;
    token::newlines(i)?;
    if i.input.is_empty() { Ok(elements) } else { Err(Failure::NoMatch) }
}

/// `(…)`
fn array(i: &mut Input<'_>) -> Parsed<Vec<ArrayElement>> {
    token::operator("(").parse_next(i)?;
    let open = i.offset() - 1;
    elements(i, open).map_err(|failure| {
        let fault = failure.into_fault(i);
        Failure::from(if fault.site == Site::Command { Fault { site: Site::Array, ..fault } } else { fault })
    })
}

fn elements(i: &mut Input<'_>, open: usize) -> Parsed<Vec<ArrayElement>> {
    let mut elements = Vec::new();
    loop {
        token::newlines(i)?;
        if i.input.is_empty() {
            return Err(Fault::unmatched(i, open, b')').into());
        }
        if opt(token::operator(")")).parse_next(i)?.is_some() {
            return Ok(elements);
        }
        elements.push(element(i)?);
    }
}

fn element(i: &mut Input<'_>) -> Parsed<ArrayElement> {
    let span = extent::word(i, WordMode::Element)?;
    let whole = Word { braces: braces::find(i, span)?, ..word_at(i, span, Place::Unquoted(Tildes::AtStart))? };
    let Some(Shape { subscript: Some(key), append, value, .. }) = i.within(span, |i| after_name(i, BString::default()))
    else {
        return Ok(ArrayElement::Word(whole));
    };
    let (key, value) = (subscript_at(i, key)?, word_at(i, value, Place::Unquoted(Tildes::InPath))?);
    Ok(ArrayElement::Keyed(Box::new(KeyedElement { key, append, value, whole })))
}
