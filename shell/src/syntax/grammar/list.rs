//! Programs, lists and pipelines.

use std::mem;
use std::sync::Arc;

use winnow::Parser;
use winnow::combinator::{alt, opt, preceded, repeat};

use super::command::command;
use super::fault::Fault;
use super::input::{Cursor, Input, Parsed};
use super::token::{self, at_newline, keyword, newlines, operator, peek_operator, peek_reserved, require};
use super::{extent, here_document, redirect};
use crate::syntax::SyntaxErrorKind;
use crate::syntax::ast::{
    AndOr, Command, CommandKind, Connector, Item, Line, List, Pipeline, Program, Span, TimeFormat,
};

/// The lines up to the end or to the first mistake, and that mistake.
pub fn program(i: &mut Input<'_>) -> (Program, Option<Fault>) {
    let mut lines = Vec::new();
    let fault = loop {
        match line(i) {
            Ok(Some(line)) => lines.push(line),
            Ok(None) => break None,
            Err(failure) => break Some(failure.into_fault(i)),
        }
    };
    // Looking ahead can pass a comment twice, or before an earlier one.
    let mut comments = mem::take(&mut i.state.script.comments);
    comments.sort_by_key(|comment| comment.start);
    comments.dedup();
    (Program { source: Arc::clone(i.state.source), lines, comments, tree_size: i.state.tree_size.get() }, fault)
}

fn line(i: &mut Input<'_>) -> Parsed<Option<Line>> {
    newlines(i)?;
    if i.input.is_empty() {
        return Ok(None);
    }
    let start = i.offset();
    let mut items = Vec::new();
    let end = loop {
        let (item, separated) = item(i)?;
        let end = item.and_or().span.end;
        items.push(item);
        if !separated || at_newline(i) || i.input.is_empty() {
            break end;
        }
    };
    if opt(token::newline).parse_next(i)?.is_none() {
        return Err(trailing_token(i).into());
    }
    let extglob = i.state.script.extglob.take();
    Ok(Some(Line {
        list: List { items, span: i.since(start) },
        span: Span { start, end },
        warnings: mem::take(&mut i.state.script.warnings),
        extglob_error: extglob.map(|open| extent::extended_glob_fault(i, open).render(i.state.origin)),
        negates_subshell: mem::take(&mut i.state.script.negates_subshell),
    }))
}

/// Bash reads the here-documents of a complete line before it complains of a token left over, so it gives their last
/// line as the token's.
fn trailing_token(i: &mut Input<'_>) -> Fault {
    let mut fault = token::unexpected_token(i);
    if fault.kind == SyntaxErrorKind::Invalid && !i.state.script.pending.is_empty() {
        i.advance(memchr::memchr(b'\n', i.input).map_or(usize::MAX, |newline| newline + 1));
        if here_document::read_pending(i).is_ok() {
            fault.messages.iter_mut().for_each(|(line, _)| *line = i.line());
        }
    }
    fault
}

/// An and-or list, and whether a `;` or `&` followed it.
fn item(i: &mut Input<'_>) -> Parsed<(Item, bool)> {
    let and_or = and_or(i)?;
    Ok(match opt(alt((operator("&").value('&'), operator(";").value(';')))).parse_next(i)? {
        Some('&') => (Item::Background(Arc::new(and_or)), true),
        separator => (Item::Foreground(and_or), separator.is_some()),
    })
}

/// The commands inside a compound command, of which there must be one.
pub fn list(i: &mut Input<'_>) -> Parsed<List> {
    let list = optional_list(i)?;
    if list.items.is_empty() { Err(token::unexpected(i)) } else { Ok(list) }
}

/// Commands up to whatever closes them, which is left unread.
pub fn optional_list(i: &mut Input<'_>) -> Parsed<List> {
    let start = i.offset();
    let mut items = Vec::new();
    newlines(i)?;
    while !at_list_end(i) {
        let (item, separated) = item(i)?;
        let separated = newlines(i)? || separated;
        if !separated && ends_in_redirection(item.and_or()) && peek_operator(i).is_none() {
            // A word after a redirection is not reserved.
            return Err(token::unexpected(i));
        }
        items.push(item);
        if !separated {
            break;
        }
    }
    Ok(List { items, span: i.since(start) })
}

fn at_list_end(i: &mut Input<'_>) -> bool {
    matches!(peek_reserved(i), Some("then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "}"))
        || matches!(peek_operator(i), Some(")" | ";;" | ";&" | ";;&"))
        || i.input.is_empty()
}

fn ends_in_redirection(and_or: &AndOr) -> bool {
    let last = and_or.rest.last().map_or(&and_or.first, |(_, pipeline)| pipeline);
    last.stages.last().is_some_and(|command| match &command.kind {
        CommandKind::Function(function) => !function.body.redirects.is_empty(),
        _ => !command.redirects.is_empty(),
    })
}

fn and_or(i: &mut Input<'_>) -> Parsed<AndOr> {
    let first = pipeline(i)?;
    let connector = alt((operator("&&").value(Connector::And), operator("||").value(Connector::Or)));
    let rest: Vec<(Connector, Pipeline)> = repeat(0.., (connector, preceded(newlines, pipeline))).parse_next(i)?;
    let end = rest.last().map_or(first.span.end, |(_, last)| last.span.end);
    Ok(AndOr { span: Span { end, ..first.span }, first, rest })
}

fn pipeline(i: &mut Input<'_>) -> Parsed<Pipeline> {
    token::blanks(i);
    let start = i.offset();
    let mut pipeline = Pipeline { negated: false, time: None, stages: Vec::with_capacity(1), span: i.since(start) };
    loop {
        match peek_reserved(i) {
            Some("!") => {
                pipeline.negated ^= i.eat("!");
                i.state.script.negates_subshell |= i.sees("(");
            }
            Some("time") => pipeline.time = Some(time(i)?),
            _ => break,
        }
        pipeline.span = i.since(start);
    }
    let is_prefixed = pipeline.span.end > start;
    if is_prefixed && (at_newline(i) || peek_operator(i) == Some(";")) {
        return Ok(pipeline);
    }
    loop {
        let mut stage = require(command).parse_next(i)?;
        pipeline.span.end = stage.span.end;
        let continues = pipe(i, &mut stage)?;
        pipeline.stages.push(Arc::new(stage));
        if !continues {
            return Ok(pipeline);
        }
    }
}

fn time(i: &mut Input<'_>) -> Parsed<TimeFormat> {
    let (_, posix, dashes) = (keyword("time"), opt(keyword("-p")), opt(keyword("--"))).parse_next(i)?;
    Ok(if posix.or(dashes).is_some() { TimeFormat::Posix } else { TimeFormat::Default })
}

/// Reads the `|` or `|&` after `stage`, and says whether there was one.
fn pipe(i: &mut Input<'_>, stage: &mut Command) -> Parsed<bool> {
    let Some(operator @ ("|" | "|&")) = peek_operator(i) else { return Ok(false) };
    let start = i.offset();
    i.eat(operator);
    if operator == "|&" {
        stage.redirects.push(redirect::implicit_stderr(i, i.since(start)));
    }
    newlines(i)?;
    Ok(true)
}
