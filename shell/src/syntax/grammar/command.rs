//! Simple commands, function definitions and coprocesses.

use std::sync::Arc;

use winnow::Parser;
use winnow::combinator::{opt, peek, preceded};

use super::assignment;
use super::compound::{at_compound, compound};
use super::extent::{self, WordMode};
use super::fault::Failure;
use super::input::{Cursor, Input, Parsed, Piece};
use super::parts::{self, field_at};
use super::redirect::{plain_word, redirect};
use super::token::{self, keyword, newlines, operator, peek_operator, peek_reserved, require};
use crate::syntax::ast::{Argument, Command, CommandKind, Coproc, Function, Redirect, SimpleCommand, Span, Word};

pub fn command(i: &mut Input<'_>) -> Parsed<Command> {
    i.count(Piece::Command)?;
    if at_compound(i) {
        return compound(i);
    }
    let start = i.offset();
    match peek_reserved(i) {
        Some("function") => function_after_keyword(i, start),
        Some("coproc") => coproc(i, start),
        _ => simple_or_function(i),
    }
}

/// What a command does with arguments that look like assignments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Takes {
    Words,
    /// They may have array literals, but are otherwise ordinary words.
    Arrays,
    Assignments,
}

impl Takes {
    fn of(name: &Word) -> Self {
        match name.literal() {
            Some(b"declare" | b"typeset" | b"local" | b"export" | b"readonly" | b"alias") => Takes::Assignments,
            Some(b"eval" | b"let") => Takes::Arrays,
            _ => Takes::Words,
        }
    }
}

struct Simple {
    command: SimpleCommand,
    redirects: Vec<Redirect>,
    takes: Takes,
    /// Whether an array literal may come next. A redirection after the first word puts an end to them.
    arrays_open: bool,
}

impl Simple {
    fn has_words(&self) -> bool {
        !self.command.assignments.is_empty() || !self.command.arguments.is_empty()
    }

    /// Reads a word or a redirection, and says whether there was one.
    fn element(&mut self, i: &mut Input<'_>) -> Parsed<bool> {
        token::blanks(i);
        if let Some(redirect) = opt(redirect).parse_next(i)? {
            self.redirects.push(redirect);
            self.arrays_open = !self.has_words();
            return Ok(true);
        }
        let before_name = self.command.arguments.is_empty();
        let mode = if before_name && self.arrays_open { WordMode::Command } else { WordMode::Plain };
        let Some(span) = opt(|i: &mut Input<'_>| extent::word(i, mode)).parse_next(i)? else { return Ok(false) };
        if before_name { self.prefix_word(i, span) } else { self.argument(i, span) }.map(|()| true)
    }

    fn prefix_word(&mut self, i: &mut Input<'_>, span: Span) -> Parsed<()> {
        if let Some(mut shape) = assignment::shape(i, span) {
            let array = if self.arrays_open { shape.array(i)? } else { None };
            self.command.assignments.push(shape.assign(i, span.start, array)?);
        } else {
            let name = field_at(i, span)?;
            self.takes = Takes::of(&name);
            self.command.arguments.push(Argument::Word(name));
        }
        Ok(())
    }

    fn argument(&mut self, i: &mut Input<'_>, span: Span) -> Parsed<()> {
        let mut shape = if self.takes == Takes::Words { None } else { assignment::shape(i, span) };
        let array = match &mut shape {
            Some(shape) if self.arrays_open => shape.array(i)?,
            _ => None,
        };
        let span = i.since(span.start);
        let argument = match shape.filter(|_| self.takes == Takes::Assignments) {
            Some(shape) if array.is_some() || super::braces::find(i, span)?.is_none() => {
                Argument::Assignment(shape.assign(i, span.start, array)?)
            }
            _ => Argument::Word(field_at(i, span)?),
        };
        self.command.arguments.push(argument);
        Ok(())
    }
}

fn simple_or_function(i: &mut Input<'_>) -> Parsed<Command> {
    if peek_reserved(i).is_some_and(|word| word != "time") {
        return Err(Failure::NoMatch);
    }
    let start = i.offset();
    let mut simple =
        Simple { command: SimpleCommand::default(), redirects: Vec::new(), takes: Takes::Words, arrays_open: true };
    if !simple.element(i)? {
        return Err(Failure::NoMatch);
    }
    let mut end = i.offset();
    // Bash notes the line once it knows that the command is not a function's definition.
    let mut line = i.line();
    if let [Argument::Word(name)] = simple.command.arguments.as_slice() {
        if peek_operator(i) == Some("(") {
            let name = name.clone();
            (operator("("), require(operator(")"))).parse_next(i)?;
            return function_body(i, start, name);
        }
        if simple.element(i)? {
            end = i.offset();
            line = i.line();
        }
    }
    i.state.script.command_line = Some(line);
    while simple.element(i)? {
        end = i.offset();
    }
    i.state.script.command_line = None;
    let span = Span { start, end };
    Ok(Command { kind: CommandKind::Simple(simple.command), redirects: simple.redirects, line, span })
}

fn function_after_keyword(i: &mut Input<'_>, start: usize) -> Parsed<Command> {
    let name = preceded(keyword("function"), require(plain_word)).parse_next(i)?;
    let name = parts::single_at(i, name)?;
    opt((operator("("), operator(")"))).parse_next(i)?;
    function_body(i, start, name)
}

fn function_body(i: &mut Input<'_>, start: usize, name: Word) -> Parsed<Command> {
    let size_before = i.state.tree_size.get();
    let body = preceded(newlines, require(compound)).parse_next(i)?;
    let span = Span { start, ..body.span };
    let tree_size = i.state.tree_size.get() - size_before + Piece::Command as usize + (span.end - span.start);
    let function = Function { name: Word { braces: None, ..name }, body: Arc::new(body), tree_size };
    Ok(Command { kind: CommandKind::Function(Arc::new(function)), redirects: Vec::new(), line: i.line(), span })
}

fn coproc(i: &mut Input<'_>, start: usize) -> Parsed<Command> {
    keyword("coproc").parse_next(i)?;
    let is_named = !at_compound(i) && peek_reserved(i).is_none() && opt(peek(coproc_name)).parse_next(i)?.is_some();
    let name = if is_named { Some(parts::single(i)?) } else { None };
    let body = if at_compound(i) { compound(i)? } else { require(simple_or_function).parse_next(i)? };
    let (line, span) = (body.line, Span { start, ..body.span });
    let coproc = Coproc { name, body: Arc::new(body) };
    Ok(Command { kind: CommandKind::Coproc(coproc), redirects: Vec::new(), line, span })
}

/// A word with a compound command after it.
fn coproc_name(i: &mut Input<'_>) -> Parsed<()> {
    let span = extent::word(i, WordMode::Plain)?;
    if assignment::shape(i, span).is_none() && at_compound(i) { Ok(()) } else { Err(Failure::NoMatch) }
}
