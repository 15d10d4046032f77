//! Lays out what a command is made of: words, assignments, redirections and the terms of `[[ ]]`.

use std::mem;

use super::layout::is_block;
use super::source::between;
use super::writer::{Fit, Writer};
use crate::syntax::ast::{
    Argument, ArrayElement, AssignedValue, Assignment, Condition, Descriptor, List, Part, Redirect, RedirectKind,
    SimpleCommand, Span, Word,
};

/// A piece of a simple command.
pub enum Element<'a> {
    Word(&'a Word),
    Assignment(&'a Assignment),
    Redirect(&'a Redirect),
}

impl Element<'_> {
    fn start(&self) -> usize {
        match self {
            Element::Word(word) => word.source.span.start,
            Element::Assignment(assignment) => assignment.source.span.start,
            Element::Redirect(redirect) => redirect.span.start,
        }
    }
}

/// The pieces of a simple command in the order of the text, which the tree does not keep.
pub fn elements<'a>(simple: &'a SimpleCommand, redirects: &'a [Redirect]) -> Vec<Element<'a>> {
    let arguments = simple.arguments.iter().map(|argument| match argument {
        Argument::Word(word) => Element::Word(word),
        Argument::Assignment(assignment) => Element::Assignment(assignment),
    });
    let mut elements: Vec<_> = simple.assignments.iter().map(Element::Assignment).chain(arguments).collect();
    elements.extend(redirects.iter().map(Element::Redirect));
    elements.sort_by_key(Element::start);
    elements
}

/// The `$(…)`, `<(…)` and `>(…)` of a word that may be laid out. Bash reads those in braces, patterns, arithmetic and
/// `${…}` by other rules first, so they count as text.
pub fn substitutions(word: &Word) -> impl Iterator<Item = &List> {
    let has_parenthesis = |part: &Part| matches!(part, Part::Literal(text) if text.contains(&b'('));
    let is_plain = word.braces.is_none() && !word.parts.iter().any(has_parenthesis);
    let parts = word.parts.iter().filter(move |_| is_plain).flat_map(|part| match part {
        Part::DoubleQuoted(parts) => parts.as_slice(),
        part => std::slice::from_ref(part),
    });
    parts.filter_map(|part| match part {
        Part::Command(list) | Part::Process(_, list) if !list.items.is_empty() => Some(&**list),
        _ => None,
    })
}

impl<'a> Writer<'a> {
    pub fn simple(&mut self, simple: &'a SimpleCommand, redirects: &'a [Redirect]) {
        self.group(|writer| {
            for (index, element) in elements(simple, redirects).into_iter().enumerate() {
                if matches!(element, Element::Redirect(redirect) if redirect.implicit) {
                    continue;
                }
                if index > 0 {
                    writer.space_before(element.start());
                }
                match element {
                    Element::Word(word) => writer.word(word),
                    Element::Assignment(assignment) => writer.assignment(assignment),
                    Element::Redirect(redirect) => writer.redirect(redirect),
                }
            }
        });
    }

    pub fn word(&mut self, word: &'a Word) {
        let mut rest = word.source.span;
        // Versions of bash differ on whether a newline in a substitution starts a here-document from outside it.
        if !self.awaits_document() {
            for list in substitutions(word) {
                self.copy(between(rest.start, list.span.start));
                self.substitution(list);
                rest.start = list.span.end;
            }
        }
        self.copy(rest);
    }

    pub fn next_word(&mut self, word: &'a Word) {
        self.space_before(word.source.span.start);
        self.word(word);
    }

    fn substitution(&mut self, list: &'a List) {
        let was_in_substitution = mem::replace(&mut self.is_in_substitution, true);
        let mut stages = list.items.iter().flat_map(|item| item.and_or().pipelines()).flat_map(|each| &each.stages);
        if self.spans_lines(list) || stages.any(|stage| is_block(self.source, stage)) {
            self.body(list);
        } else {
            self.parenthesized(list);
            if self.awaits_document() || self.has_comment_before(list.span.end) {
                self.block(between(list.span.end, list.span.end), |_| {});
            }
        }
        self.is_in_substitution = was_in_substitution;
    }

    fn assignment(&mut self, assignment: &'a Assignment) {
        let whole = assignment.source.span;
        match &assignment.value {
            AssignedValue::Scalar(value) => {
                self.copy(between(whole.start, value.source.span.start));
                self.word(value);
            }
            AssignedValue::Array(elements) => {
                self.put(&assignment.name);
                if let Some(subscript) = &assignment.subscript {
                    self.put("[");
                    self.copy(subscript.source.span);
                    self.put("]");
                }
                self.put(if assignment.append { "+=(" } else { "=(" });
                self.array(elements, whole.end - 1);
                self.put(")");
            }
        }
    }

    /// The elements keep their lines. `end` is where the `)` is.
    fn array(&mut self, elements: &'a [ArrayElement], end: usize) {
        let starts_line = |writer: &Self, offset| writer.source.starts_line(offset) && writer.may_break_before(offset);
        self.group(|writer| {
            for (index, word) in elements.iter().map(ArrayElement::whole).enumerate() {
                if starts_line(writer, word.source.span.start) {
                    writer.page.hang();
                    writer.start_line(word.source.span.start);
                } else if index > 0 {
                    writer.put(" ");
                }
                writer.word(word);
            }
            if starts_line(writer, end) {
                writer.page.hang();
                writer.finish_lines(end);
            }
        });
    }

    pub fn redirect(&mut self, redirect: &'a Redirect) {
        match &redirect.descriptor {
            Descriptor::Default => {}
            Descriptor::Number(number) => self.put_owned(number.to_string()),
            Descriptor::Variable(name) => self.put_owned([b"{", name.as_slice(), b"}"].concat()),
        }
        self.put(redirect.kind.operator());
        match &redirect.kind {
            RedirectKind::File(_, word) | RedirectKind::Duplicate(_, word) | RedirectKind::HereString(word) => {
                self.keep_apart(word.source.span, b"<>");
                self.word(word);
            }
            RedirectKind::Move(_, word) => {
                self.keep_apart(word.source.span, b"<>");
                self.word(word);
                self.put("-");
            }
            RedirectKind::Close(_) => self.put("-"),
            RedirectKind::HereDocument(document) => {
                self.keep_apart(document.word, b"<>-");
                self.copy(document.word);
                self.await_document(document.span());
            }
        }
    }

    /// Writes a space if `next` starts with one of `bytes`, which would join the operator before it.
    pub fn keep_apart(&mut self, next: Span, bytes: &[u8]) {
        if self.source.text(next).first().is_some_and(|first| bytes.contains(first)) {
            self.put(" ");
        }
    }

    pub fn condition(&mut self, condition: &'a Condition) {
        self.group(|writer| match condition {
            Condition::Or(terms) => writer.terms(terms, "||"),
            Condition::And(terms) => writer.terms(terms, "&&"),
            Condition::Not(inner) => {
                writer.put("! ");
                writer.condition(inner);
            }
            Condition::Group(inner) => {
                writer.put("( ");
                writer.condition(inner);
                writer.put(" )");
            }
            Condition::Unary(letter, operand) => {
                if *letter != b'n' || writer.source.follows(operand.source.span.start, "-n") {
                    writer.put_owned([b'-', *letter, b' ']);
                }
                writer.word(operand);
            }
            Condition::Binary(test, operands) => {
                writer.word(&operands[0]);
                writer.put(" ");
                writer.put(test.text());
                writer.next_word(&operands[1]);
            }
        });
    }

    fn terms(&mut self, terms: &'a [Condition], operator: &'static str) {
        for (index, term) in terms.iter().enumerate() {
            if index > 0 {
                let gap = between(operand(&terms[index - 1], End::Last).end, operand(term, End::First).start);
                self.operator(operator, gap, Fit::AnyLine);
            }
            self.condition(term);
        }
    }
}

#[derive(Clone, Copy)]
enum End {
    First,
    Last,
}

impl End {
    fn of<T>(self, several: &[T]) -> &T {
        match self {
            End::First => &several[0],
            End::Last => &several[several.len() - 1],
        }
    }
}

/// Where the word at one end of a condition is.
fn operand(mut condition: &Condition, end: End) -> Span {
    loop {
        condition = match condition {
            Condition::Or(terms) | Condition::And(terms) => end.of(terms),
            Condition::Not(inner) | Condition::Group(inner) => inner,
            Condition::Unary(_, word) => return word.source.span,
            Condition::Binary(_, words) => return end.of(words.as_slice()).source.span,
        };
    }
}
