//! Command and arithmetic substitution.

use std::mem;
use std::sync::Arc;

use winnow::Parser;

use super::fault::{self, Failure, Site};
use super::input::{Cursor, Input, Parsed};
use super::parts::{Place, word_at};
use super::renumber::renumber;
use super::token::{operator, require};
use super::{extent, list};
use crate::syntax::ast::{Backticks, List, Part, Span};
use crate::syntax::{Origin, SyntaxErrorKind};

/// The commands after a `$(`, `<(` or `>(`, and the `)`.
pub fn command_substitution(i: &mut Input<'_>) -> Parsed<Arc<List>> {
    let start = i.offset();
    let known = i.state.substitutions.get(&start).cloned();
    let (list, end) = known.unwrap_or_else(|| {
        let result = first_reading(i).map(|list| (Arc::new(list), i.offset()));
        i.state.substitutions.insert(start, result.clone());
        result
    })?;
    i.seek(end);
    Ok(list)
}

fn first_reading(i: &mut Input<'_>) -> Parsed<List> {
    let script = &mut i.state.script;
    let outer_documents = mem::take(&mut script.pending);
    let was_in_substitution = mem::replace(&mut script.in_substitution, true);
    let read_final_newline = mem::take(&mut script.read_final_newline);
    let command_line = script.command_line.take();

    let result = i.nested(|i| (list::optional_list, require(operator(")"))).parse_next(i));

    let script = &mut i.state.script;
    let unterminated = script.pending.len();
    script.pending.extend(outer_documents);
    script.in_substitution = was_in_substitution;
    script.read_final_newline = read_final_newline;
    script.command_line = command_line;
    match result {
        Ok((mut list, ())) => {
            renumber(&mut list, i.state.source, starting_line(i));
            if unterminated > 0 {
                let plural = if unterminated == 1 { "" } else { "s" };
                let message = format!("command substitution: {unterminated} unterminated here-document{plural}");
                fault::warn(i, message.as_bytes());
            }
            Ok(list)
        }
        Err(Failure::Fatal(mut fault)) if fault.kind == SyntaxErrorKind::Invalid => {
            fault.site = Site::Substitution;
            Err(Failure::Fatal(fault))
        }
        Err(failure) => Err(failure),
    }
}

/// The line that bash gives the first command of the substitution just read: that of the command around it.
fn starting_line(i: &Input<'_>) -> u32 {
    i.state.script.command_line.unwrap_or_else(|| i.line())
}

/// What follows a `$(`. A second `(` means arithmetic only if its `)` is the last but one.
pub fn after_dollar_parenthesis(i: &mut Input<'_>) -> Parsed<Part> {
    let start = i.offset();
    if !i.eat("(") {
        return command_substitution(i).map(Part::Command);
    }
    let expression = extent::parentheses(i)?;
    if i.eat(")") {
        return arithmetic(i, expression);
    }
    let commands = Span { start, ..extent::parentheses(i)? };
    remembered(i, start, |i| {
        let origin = late_origin(i, i.state.origin.first_line);
        let outer = (mem::take(&mut i.state.script), mem::replace(&mut i.state.origin, origin));
        let result = i.within(commands, late_program);
        (i.state.script, i.state.origin) = outer;
        result
    })
}

pub fn arithmetic(i: &mut Input<'_>, expression: Span) -> Parsed<Part> {
    i.nested(|i| word_at(i, expression, Place::Arithmetic)).map(|word| Part::Arithmetic(Box::new(word)))
}

/// What follows a backtick.
pub fn backticks(i: &mut Input<'_>, place: Place) -> Parsed<Part> {
    let inside = extent::escaped_until(i, b'`')?;
    remembered(i, inside.start, |i| {
        let source = Arc::from(unescape(i.text(inside), place));
        late_program(&mut i.derived(&source, late_origin(i, starting_line(i))))
    })
}

fn unescape(mut text: &[u8], place: Place) -> Vec<u8> {
    let mut commands = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match text {
            [] => return commands,
            [b'\\', b'\n', rest @ ..] => (None, rest),
            [b'\\', byte @ b'"', rest @ ..] if place == Place::DoubleQuotes => (Some(byte), rest),
            [b'\\', byte @ (b'$' | b'`' | b'\\'), rest @ ..] | [byte, rest @ ..] => (Some(byte), rest),
        };
        commands.extend(byte);
        text = rest;
    }
}

fn late_origin<'a>(i: &Input<'a>, first_line: u32) -> Origin<'a> {
    Origin { name: i.state.origin.name, context: "command substitution", first_line }
}

/// Commands whose syntax errors bash reports only when it runs them.
fn late_program(i: &mut Input<'_>) -> Parsed<Backticks> {
    i.nested(|i| match list::program(i) {
        (program, None) => Ok(Backticks { program, error: None }),
        (_, Some(fault)) if fault.kind.is_over_limit() => Err(fault.into()),
        (program, Some(fault)) => Ok(Backticks { program, error: Some(fault.render(i.state.origin)) }),
    })
}

fn remembered<'a>(
    i: &mut Input<'a>,
    start: usize,
    read: impl FnOnce(&mut Input<'a>) -> Parsed<Backticks>,
) -> Parsed<Part> {
    if let Some(known) = i.state.backticks.get(&start) {
        return Ok(Part::Backticks(Arc::clone(known)));
    }
    let backticks = Arc::new(read(i)?);
    i.state.backticks.insert(start, Arc::clone(&backticks));
    Ok(Part::Backticks(backticks))
}
