//! Compound commands: groups, subshells, `if`, loops, `case` and `(( ))`.

use std::sync::Arc;

use bstr::ByteSlice;
use winnow::Parser;
use winnow::combinator::{alt, delimited, opt, preceded, repeat, separated, terminated};

use super::fault::{Failure, Fault, quoting};
use super::input::{Cursor, Input, Joined, Parsed};
use super::list::{list, optional_list};
use super::parts::{self, Place, Tildes, word_at};
use super::redirect::{plain_word, redirect};
use super::token::{self, at_keyword, keyword, newline, newlines, operator, peek_reserved, require};
use super::{condition, extent};
use crate::syntax::SyntaxErrorKind;
use crate::syntax::ast::{
    ArithmeticFor, Branch, Case, CaseArm, CaseTerminator, Command, CommandKind, For, If, List, Loop, LoopKind,
    Redirect, Span, Word,
};

pub fn at_compound(i: &mut Input<'_>) -> bool {
    matches!(peek_reserved(i), Some("{" | "if" | "while" | "until" | "for" | "select" | "case" | "[[")) || i.sees("(")
}

/// A compound command with its redirections.
pub fn compound(i: &mut Input<'_>) -> Parsed<Command> {
    token::blanks(i);
    let start = i.offset();
    let kind = i.nested(kind)?;
    // Bash numbers the commands that expand words of their own by their first line, and the rest by their last.
    let line = match kind {
        CommandKind::For(_) | CommandKind::Select(_) | CommandKind::ArithmeticFor(_) | CommandKind::Case(_) => {
            i.line_at(start)
        }
        _ => i.line(),
    };
    let end = i.offset();
    let redirects: Vec<Redirect> = repeat(0.., redirect).parse_next(i)?;
    let span = Span { start, end: redirects.last().map_or(end, |last| last.span.end) };
    Ok(Command { kind, redirects, line, span })
}

fn kind(i: &mut Input<'_>) -> Parsed<CommandKind> {
    let Some(word) = peek_reserved(i) else { return alt((arithmetic_command, subshell)).parse_next(i) };
    i.eat(word);
    match word {
        "{" => closed_by("}").map(CommandKind::Group).parse_next(i),
        "if" => if_clause(i),
        "while" => loop_clause(i, LoopKind::While),
        "until" => loop_clause(i, LoopKind::Until),
        "for" => alt((arithmetic_for, for_clause.map(CommandKind::For))).parse_next(i),
        "select" => for_clause.map(CommandKind::Select).parse_next(i),
        "case" => case_clause(i),
        "[[" => condition::conditional(i).map(CommandKind::Conditional),
        _ => Err(Failure::NoMatch),
    }
}

fn closed_by<'a>(closer: &'static str) -> impl Parser<Input<'a>, List, Failure> {
    terminated(list, require(keyword(closer)))
}

fn subshell(i: &mut Input<'_>) -> Parsed<CommandKind> {
    let list = delimited(operator("("), list, require(operator(")"))).parse_next(i)?;
    Ok(CommandKind::Subshell(Arc::new(list)))
}

/// What is between a `((` and the first `)` that matches.
fn double_parenthesis(i: &mut Input<'_>) -> Parsed<Span> {
    token::blanks(i);
    if i.eat("((") { extent::parentheses(i) } else { Err(Failure::NoMatch) }
}

/// Does not match `((a); b)`, which is two subshells.
fn arithmetic_command(i: &mut Input<'_>) -> Parsed<CommandKind> {
    let expression = double_parenthesis(i)?;
    if !i.eat(")") {
        return Err(Failure::NoMatch);
    }
    word_at(i, expression, Place::Arithmetic).map(CommandKind::Arithmetic)
}

fn if_clause(i: &mut Input<'_>) -> Parsed<CommandKind> {
    let branch = (closed_by("then"), list).map(|(condition, body)| Branch { condition, body });
    let branches = separated(1.., branch, keyword("elif")).parse_next(i)?;
    let otherwise = terminated(opt(preceded(keyword("else"), list)), require(keyword("fi"))).parse_next(i)?;
    Ok(CommandKind::If(If { branches, otherwise }))
}

fn loop_clause(i: &mut Input<'_>, kind: LoopKind) -> Parsed<CommandKind> {
    let (condition, body) = (closed_by("do"), closed_by("done")).parse_next(i)?;
    Ok(CommandKind::Loop(Loop { kind, condition, body }))
}

fn for_body(i: &mut Input<'_>) -> Parsed<List> {
    let body = alt((preceded(keyword("do"), closed_by("done")), preceded(keyword("{"), closed_by("}"))));
    preceded(newlines, require(body)).parse_next(i)
}

fn for_clause(i: &mut Input<'_>) -> Parsed<For> {
    let name = require(plain_word).parse_next(i)?;
    let name = Joined(i.text(name)).collect();
    if at_keyword(i, "{") {
        return Err(token::unexpected(i));
    }
    let words = match opt(operator(";")).parse_next(i)? {
        Some(()) => None,
        None => preceded(newlines, opt(word_list)).parse_next(i)?,
    };
    Ok(For { name, words, body: for_body(i)? })
}

fn word_list(i: &mut Input<'_>) -> Parsed<Vec<Word>> {
    let word = |i: &mut Input<'_>| plain_word(i).and_then(|span| parts::field_at(i, span));
    delimited(keyword("in"), repeat(0.., word), require(alt((operator(";"), newline)))).parse_next(i)
}

fn arithmetic_for(i: &mut Input<'_>) -> Parsed<CommandKind> {
    let inside = double_parenthesis(i)?;
    if !i.eat(")") {
        return Err(Fault::near_text(i, Span { start: inside.end, end: i.limit().min(inside.end + 2) }).into());
    }
    let expression = |i: &mut Input<'_>| extent::up_to(i, |byte| byte == b';');
    let expressions: Vec<Span> = i.within(inside, |i| separated(1.., expression, b';').parse_next(i))?;
    let body = preceded(opt(operator(";")), for_body).parse_next(i)?;
    let [init, condition, step] = expressions[..] else { return Err(wrong_count(i, inside, expressions.len()).into()) };
    let (init, condition, step) = (for_part(i, init)?, for_part(i, condition)?, for_part(i, step)?);
    Ok(CommandKind::ArithmeticFor(Box::new(ArithmeticFor { init, condition, step, header: inside, body })))
}

fn for_part(i: &mut Input<'_>, span: Span) -> Parsed<Option<Word>> {
    let length = i.text(span).trim_start_with(|c| c == ' ' || c == '\t').len();
    (length > 0).then(|| word_at(i, Span { start: span.end - length, ..span }, Place::Arithmetic)).transpose()
}

fn wrong_count(i: &Input<'_>, inside: Span, count: usize) -> Fault {
    let message =
        if count < 3 { "syntax error: arithmetic expression required" } else { "syntax error: `;' unexpected" };
    let line = i.line_at(inside.start);
    let mut fault = Fault::new(SyntaxErrorKind::Invalid, inside, line, message);
    fault.messages.push((line, quoting("syntax error: ", &[b"((", i.text(inside), b"))"].concat(), "")));
    fault
}

fn case_word(i: &mut Input<'_>) -> Parsed<Word> {
    let span = require(plain_word).parse_next(i)?;
    word_at(i, span, Place::Unquoted(Tildes::AtStart))
}

fn case_clause(i: &mut Input<'_>) -> Parsed<CommandKind> {
    let subject = terminated(case_word, (newlines, require(keyword("in")), newlines)).parse_next(i)?;
    let mut arms = Vec::new();
    while !at_keyword(i, "esac") {
        let (arm, terminated) = case_arm(i)?;
        arms.push(arm);
        newlines(i)?;
        if !terminated {
            break;
        }
    }
    require(keyword("esac")).parse_next(i)?;
    Ok(CommandKind::Case(Case { subject, arms }))
}

/// An arm, and whether it had a terminator.
fn case_arm(i: &mut Input<'_>) -> Parsed<(CaseArm, bool)> {
    let start = i.offset();
    let patterns = separated(1.., case_word, operator("|"));
    let patterns = delimited(opt(operator("(")), patterns, require(operator(")"))).parse_next(i)?;
    let body = optional_list(i)?;
    let terminator = opt(alt((
        operator(";;").value(CaseTerminator::Break),
        operator(";&").value(CaseTerminator::FallThrough),
        operator(";;&").value(CaseTerminator::Continue),
    )))
    .parse_next(i)?;
    let arm = CaseArm { patterns, body, terminator: terminator.unwrap_or(CaseTerminator::Break), span: i.since(start) };
    Ok((arm, terminator.is_some()))
}
