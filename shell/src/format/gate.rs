//! Decides whether a formatted text is the same program as the original.
//!
//! Both trees are flattened into all that they hold but positions, and compared. A word counts by its bytes, apart from
//! the commands in its substitutions, so `'a'` is not `"a"`.

use std::mem::{self, Discriminant};

use wentle_runtime::grow_stack;

use super::FormatError;
use super::source::{Source, between};
use super::words::{Element, elements, substitutions};
use crate::syntax::ast::{
    AssignedValue, Assignment, Command, CommandKind, Condition, Descriptor, Item, List, Pipeline, Program, Redirect,
    RedirectKind, Span, TimeFormat, Word,
};
use crate::syntax::is_line_break;

pub fn check(original: &Program, formatted: &[u8]) -> Result<(), FormatError> {
    let changed = |offset, what| FormatError::changed(&original.source, offset, what);
    let program = super::parse(formatted).map_err(|_| changed(None, "it has a syntax error"))?;
    if let Some(offset) = difference(&Outline::of(original), &Outline::of(&program)) {
        return Err(changed(Some(offset), "a command differs"));
    }
    if let Some(offset) = difference(&comments(original), &comments(&program)) {
        return Err(changed(Some(offset), "a comment differs"));
    }
    if original.source.starts_with(b"#!") != formatted.starts_with(b"#!") {
        return Err(changed(Some(0), "the #! line differs"));
    }
    Ok(())
}

/// Facts, each with where it is in its text.
type Facts<'a> = Vec<(Fact<'a>, usize)>;

#[derive(PartialEq)]
enum Fact<'a> {
    Mark(&'static str),
    Text(&'a [u8]),
    Flag(bool),
    /// How many of something follow.
    Count(usize),
    Command(Discriminant<CommandKind>),
    Condition(Discriminant<Condition>),
    Redirect(&'a Descriptor, Discriminant<RedirectKind>),
    Time(Option<TimeFormat>),
}

/// Where in the original the two first differ.
fn difference<'a>(original: &Facts<'a>, formatted: &Facts<'a>) -> Option<usize> {
    let same = original.iter().zip(formatted).take_while(|((a, _), (b, _))| a == b).count();
    let offset = original.get(same).or(original.last()).map_or(0, |&(_, offset)| offset);
    (same < original.len().max(formatted.len())).then_some(offset)
}

fn comments(program: &Program) -> Facts<'_> {
    program.comments.iter().map(|&span| (Fact::Text(Source(&program.source).text(span)), span.start)).collect()
}

struct Outline<'a> {
    source: Source<'a>,
    facts: Facts<'a>,
    offset: usize,
    is_in_substitution: bool,
}

impl<'a> Outline<'a> {
    fn of(program: &'a Program) -> Facts<'a> {
        let source = Source(&program.source);
        let mut outline = Outline { source, facts: Vec::new(), offset: 0, is_in_substitution: false };
        for line in &program.lines {
            outline.offset = line.span.start;
            for flag in [line.warnings.is_empty(), line.extglob_error.is_some(), line.negates_subshell] {
                outline.push(Fact::Flag(flag));
            }
            outline.list(&line.list);
        }
        outline.facts
    }

    fn push(&mut self, fact: Fact<'a>) {
        self.facts.push((fact, self.offset));
    }

    fn text(&mut self, span: Span) {
        self.offset = span.start;
        self.push(Fact::Text(self.source.text(span)));
    }

    fn each<T>(&mut self, several: &'a [T], mut one: impl FnMut(&mut Self, &'a T)) {
        self.push(Fact::Count(several.len()));
        grow_stack(|| several.iter().for_each(|each| one(self, each)));
    }

    fn list(&mut self, list: &'a List) {
        let mut previous_end = None;
        self.each(&list.items, |outline, item| {
            let and_or = item.and_or();
            if let Some(end) = previous_end.replace(and_or.span.end).filter(|_| outline.is_in_substitution) {
                outline.push(Fact::Flag(is_line_break(outline.source.0, between(end, and_or.span.start))));
            }
            outline.pipeline(&and_or.first);
            outline.each(&and_or.rest, |outline, (connector, pipeline)| {
                outline.push(Fact::Mark(connector.text()));
                outline.pipeline(pipeline);
            });
            outline.push(Fact::Flag(matches!(item, Item::Background(_))));
        });
    }

    fn pipeline(&mut self, Pipeline { negated, time, stages, span }: &'a Pipeline) {
        self.offset = span.start;
        self.push(Fact::Flag(*negated));
        self.push(Fact::Time(*time));
        self.each(stages, |outline, stage| outline.command(stage));
    }

    fn command(&mut self, command: &'a Command) {
        self.offset = command.span.start;
        self.push(Fact::Command(mem::discriminant(&command.kind)));
        match &command.kind {
            CommandKind::Simple(simple) => return self.elements(elements(simple, &command.redirects)),
            CommandKind::Group(list) => self.list(list),
            CommandKind::Subshell(list) => self.list(list),
            CommandKind::If(clause) => {
                self.each(&clause.branches, |outline, branch| {
                    outline.list(&branch.condition);
                    outline.list(&branch.body);
                });
                self.each(clause.otherwise.as_slice(), Self::list);
            }
            CommandKind::Loop(clause) => {
                self.push(Fact::Mark(clause.kind.text()));
                self.list(&clause.condition);
                self.list(&clause.body);
            }
            CommandKind::For(clause) | CommandKind::Select(clause) => {
                self.push(Fact::Text(&clause.name));
                self.each(clause.words.as_slice(), |outline, words| outline.each(words, Self::word));
                self.list(&clause.body);
            }
            CommandKind::ArithmeticFor(clause) => {
                self.text(clause.header);
                self.list(&clause.body);
            }
            CommandKind::Case(clause) => {
                self.word(&clause.subject);
                self.each(&clause.arms, |outline, arm| {
                    outline.each(&arm.patterns, Self::word);
                    outline.list(&arm.body);
                    outline.push(Fact::Mark(arm.terminator.text()));
                });
            }
            CommandKind::Arithmetic(expression) => self.text(expression.source.span),
            CommandKind::Conditional(condition) => self.condition(condition),
            CommandKind::Function(function) => {
                // Only without the keyword `function` may the name be an alias.
                self.push(Fact::Flag(function.name.source.span.start == command.span.start));
                self.text(function.name.source.span);
                self.command(&function.body);
            }
            CommandKind::Coproc(coproc) => {
                self.each(coproc.name.as_slice(), Self::word);
                self.command(&coproc.body);
            }
        }
        self.each(&command.redirects, Self::redirect);
    }

    fn elements(&mut self, elements: Vec<Element<'a>>) {
        self.push(Fact::Count(elements.len()));
        for element in elements {
            match element {
                Element::Word(word) => self.word(word),
                Element::Assignment(assignment) => self.assignment(assignment),
                Element::Redirect(redirect) => self.redirect(redirect),
            }
        }
    }

    fn condition(&mut self, condition: &'a Condition) {
        self.push(Fact::Condition(mem::discriminant(condition)));
        match condition {
            Condition::Or(terms) | Condition::And(terms) => self.each(terms, Self::condition),
            Condition::Not(inner) | Condition::Group(inner) => grow_stack(|| self.condition(inner)),
            Condition::Unary(letter, operand) => {
                self.push(Fact::Text(std::slice::from_ref(letter)));
                self.word(operand);
            }
            Condition::Binary(test, operands) => {
                self.push(Fact::Mark(test.text()));
                self.each(operands.as_slice(), Self::word);
            }
        }
    }

    fn assignment(&mut self, Assignment { name, subscript, append, value, source: _ }: &'a Assignment) {
        self.push(Fact::Mark(if *append { "+=" } else { "=" }));
        self.push(Fact::Text(name));
        self.each(subscript.as_slice(), |outline, subscript| outline.text(subscript.source.span));
        match value {
            AssignedValue::Scalar(word) => self.word(word),
            AssignedValue::Array(elements) => self.each(elements, |outline, element| outline.word(element.whole())),
        }
    }

    fn redirect(&mut self, Redirect { descriptor, kind, implicit, span }: &'a Redirect) {
        self.offset = span.start;
        self.push(Fact::Redirect(descriptor, mem::discriminant(kind)));
        self.push(Fact::Mark(if *implicit { "|&" } else { kind.operator() }));
        match kind {
            RedirectKind::Close(_) => {}
            RedirectKind::Duplicate(..) if *implicit => {}
            RedirectKind::File(_, word)
            | RedirectKind::Duplicate(_, word)
            | RedirectKind::Move(_, word)
            | RedirectKind::HereString(word) => self.word(word),
            RedirectKind::HereDocument(document) => {
                self.text(document.word);
                self.push(Fact::Text(document.text()));
                // As written too, with the tabs that `<<-` drops. The last line of a text may gain a newline.
                let written = self.source.text(document.span());
                self.push(Fact::Text(written.strip_suffix(b"\n").unwrap_or(written)));
            }
        }
    }

    fn word(&mut self, word: &'a Word) {
        let mut rest = word.source.span;
        let was_in_substitution = mem::replace(&mut self.is_in_substitution, true);
        for list in substitutions(word) {
            self.text(between(rest.start, list.span.start));
            self.push(Fact::Mark("$("));
            self.list(list);
            rest.start = list.span.end;
        }
        self.is_in_substitution = was_in_substitution;
        self.text(rest);
    }
}
