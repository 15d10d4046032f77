//! Redirections.

use winnow::Parser;
use winnow::combinator::{alt, opt};

use super::extent::{self, WordMode};
use super::fault::{Failure, Fault};
use super::input::{Cursor, Input, Parsed};
use super::parts::{self, Place, Tildes};
use super::{here_document, token};
use crate::syntax::ast::{Descriptor, Direction, FileMode, Part, Redirect, RedirectKind, Span, Word};

pub fn redirect(i: &mut Input<'_>) -> Parsed<Redirect> {
    token::blanks(i);
    let start = i.offset();
    let descriptor = opt(descriptor).parse_next(i)?.unwrap_or(Descriptor::Default);
    let operator = token::peek_operator(i).filter(|operator| operator.contains(['<', '>'])).ok_or(Failure::NoMatch)?;
    i.eat(operator);
    let kind = match operator {
        "<&" => duplicate(i, Direction::Input)?,
        ">&" => duplicate(i, Direction::Output)?,
        "<<" | "<<-" => {
            let delimiter = target(i)?;
            RedirectKind::HereDocument(here_document::open(i, delimiter, operator == "<<-"))
        }
        "<<<" => {
            let span = target(i)?;
            RedirectKind::HereString(parts::word_at(i, span, Place::Unquoted(Tildes::InPath))?)
        }
        _ => {
            let mode = FileMode::from_text(operator).ok_or(Failure::NoMatch)?;
            let span = target(i)?;
            RedirectKind::File(mode, parts::field_at(i, span)?)
        }
    };
    Ok(Redirect { descriptor, kind, implicit: false, span: i.since(start) })
}

/// A number or `{name}` that touches a `<` or `>`.
pub fn descriptor(i: &mut Input<'_>) -> Parsed<Descriptor> {
    let number = token::digits.verify_map(|digits| str::from_utf8(&digits).ok()?.parse().ok());
    let descriptor = alt((number.map(Descriptor::Number), variable)).parse_next(i)?;
    let touches = matches!(i.next_byte(), Some(b'<' | b'>')) && !token::continues_word(i.ahead());
    if touches { Ok(descriptor) } else { Err(Failure::NoMatch) }
}

fn variable(i: &mut Input<'_>) -> Parsed<Descriptor> {
    if !i.eat("{") {
        return Err(Failure::NoMatch);
    }
    let mut name = token::name(i)?;
    if i.sees("[") {
        let subscript = token::run_of(i, |byte| byte != b'}' && !token::is_metacharacter(byte))?;
        if subscript.len() < 3 || !subscript.ends_with(b"]") {
            return Err(Failure::NoMatch);
        }
        name.extend_from_slice(&subscript);
    }
    if i.eat("}") { Ok(Descriptor::Variable(name)) } else { Err(Failure::NoMatch) }
}

/// The next word, unless it is the descriptor of another redirection.
pub fn plain_word(i: &mut Input<'_>) -> Parsed<Span> {
    token::blanks(i);
    let start = i.offset();
    match opt(descriptor).parse_next(i)? {
        Some(Descriptor::Variable(_)) => Err(Fault::near_text(i, i.since(start)).into()),
        Some(_) => Err(Fault::near_token(i, i.since(start), i.text(i.since(start))).into()),
        None => extent::word(i, WordMode::Plain),
    }
}

fn target(i: &mut Input<'_>) -> Parsed<Span> {
    token::require(plain_word).parse_next(i)
}

fn duplicate(i: &mut Input<'_>, direction: Direction) -> Parsed<RedirectKind> {
    token::blanks(i);
    if i.eat("-") {
        return Ok(RedirectKind::Close(direction));
    }
    let span = token::require(|i: &mut Input<'_>| extent::word(i, WordMode::Plain)).parse_next(i)?;
    let text = i.text(span);
    if text.ends_with(b"-") && !text.ends_with(b"\\-") {
        return Ok(RedirectKind::Move(direction, parts::field_at(i, Span { end: span.end - 1, ..span })?));
    }
    Ok(RedirectKind::Duplicate(direction, parts::field_at(i, span)?))
}

/// The `2>&1` that the `|&` at `span` stands for.
pub fn implicit_stderr(i: &Input<'_>, span: Span) -> Redirect {
    let stdout = Word { parts: vec![Part::Literal("1".into())], braces: None, source: i.excerpt(span) };
    let kind = RedirectKind::Duplicate(Direction::Output, stdout);
    Redirect { descriptor: Descriptor::Number(2), kind, implicit: true, span }
}
