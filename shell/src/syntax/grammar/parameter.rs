//! `$name` and `${…}`. A rule here that does not match means "bad substitution".

use winnow::Parser;
use winnow::combinator::{alt, opt};

use super::extent;
use super::fault::Failure;
use super::input::{Cursor, Input, Parsed};
use super::parts::{Place, Tildes, subscript_at, word_at};
use super::token::{self, continues_name};
use crate::syntax::ast::{
    CaseChange, Operator, Parameter, ParameterName, Part, Reference, ReplaceMode, Side, Span, Spread, Subscript,
    TestAction, Word,
};

/// What follows the `$` at `start`, if it is a parameter without braces.
pub fn bare(i: &mut Input<'_>, start: usize) -> Option<Part> {
    let name = match i.next_byte()? {
        digit @ b'0'..=b'9' => {
            i.skip_continuations();
            i.advance(1);
            ParameterName::Positional(usize::from(digit - b'0'))
        }
        _ => parameter_name(i).ok()?,
    };
    Some(into_part(plain(i, name, i.since(start))))
}

/// What follows the `${` at `start`.
pub fn braced(i: &mut Input<'_>, start: usize, place: Place) -> Parsed<Part> {
    let is_quoted = !matches!(place, Place::Unquoted(_));
    let inside = if is_quoted { extent::quoted_braces(i)? } else { extent::braces(i)? };
    let whole = i.since(start);
    i.within(inside, |i| i.nested(|i| expansion(i, whole, place))).map(into_part)
}

fn plain(i: &Input<'_>, name: ParameterName, span: Span) -> Parameter {
    Parameter { name, subscript: None, indirect: false, operator: None, source: i.excerpt(span) }
}

fn into_part(parameter: Parameter) -> Part {
    match parameter {
        Parameter { name: ParameterName::Variable(name), subscript: None, indirect: false, operator: None, .. } => {
            Part::Variable(name)
        }
        _ => Part::Parameter(Box::new(parameter)),
    }
}

fn parameter_name(i: &mut Input<'_>) -> Parsed<ParameterName> {
    let position = |digits: &[u8]| {
        digits.iter().fold(0usize, |sum, digit| sum.saturating_mul(10).saturating_add(usize::from(digit - b'0')))
    };
    alt((
        token::name.map(ParameterName::Variable),
        token::digits.map(|digits| ParameterName::Positional(position(&digits))),
        special_name,
    ))
    .parse_next(i)
}

fn special_name(i: &mut Input<'_>) -> Parsed<ParameterName> {
    let name = match i.next_byte() {
        Some(b'@') => ParameterName::All(Spread::Separate),
        Some(b'*') => ParameterName::All(Spread::Joined),
        Some(b'#') => ParameterName::Count,
        Some(b'?') => ParameterName::Status,
        Some(b'-') => ParameterName::Options,
        Some(b'$') => ParameterName::ProcessId,
        Some(b'!') => ParameterName::LastJob,
        _ => return Err(Failure::NoMatch),
    };
    take_byte(i);
    Ok(name)
}

fn take_byte(i: &mut Input<'_>) -> Option<u8> {
    let mut ahead = i.ahead();
    let byte = ahead.next()?;
    i.input = ahead.0;
    Some(byte)
}

/// A parameter with its subscript, and no operator.
pub fn subscripted(i: &mut Input<'_>, span: Span) -> Parsed<Parameter> {
    let name = parameter_name(i)?;
    let subscript = if matches!(name, ParameterName::Variable(_)) { subscript(i)? } else { None };
    Ok(Parameter { subscript, ..plain(i, name, span) })
}

pub fn reference(i: &mut Input<'_>) -> Parsed<Reference> {
    Ok(Reference { name: token::name(i)?, subscript: subscript(i)? })
}

fn subscript(i: &mut Input<'_>) -> Parsed<Option<Subscript>> {
    if !i.eat("[") {
        return Ok(None);
    }
    let inside = extent::brackets(i)?;
    Ok(Some(match i.text(inside) {
        b"" => return Err(Failure::NoMatch),
        b"@" => Subscript::All(Spread::Separate),
        b"*" => Subscript::All(Spread::Joined),
        _ => Subscript::Index(subscript_at(i, inside)?),
    }))
}

/// All that is between the braces.
fn expansion(i: &mut Input<'_>, span: Span, place: Place) -> Parsed<Parameter> {
    let mut ahead = i.ahead();
    match (ahead.next(), ahead.next(), ahead.next()) {
        (Some(b'#'), Some(b'%' | b':' | b'=' | b'+' | b'/'), None) => Err(Failure::NoMatch),
        (Some(b'#'), Some(b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!'), None) => length(i, span),
        (Some(b'#'), Some(next), _) if continues_name(next) => length(i, span),
        (Some(b'!'), Some(next), _) if continues_name(next) || b"#?@*".contains(&next) => indirect(i, span, place),
        _ => {
            let parameter = subscripted(i, span)?;
            with_operator(i, parameter, place)
        }
    }
}

fn length(i: &mut Input<'_>, span: Span) -> Parsed<Parameter> {
    i.eat("#");
    let parameter = subscripted(i, span)?;
    match i.next_byte() {
        None => Ok(Parameter { operator: Some(Operator::Length), ..parameter }),
        Some(_) => Err(Failure::NoMatch),
    }
}

fn indirect(i: &mut Input<'_>, span: Span, place: Place) -> Parsed<Parameter> {
    i.eat("!");
    let parameter = subscripted(i, span)?;
    let mut ahead = i.ahead();
    let operator = match (&parameter.name, &parameter.subscript, ahead.next(), ahead.next()) {
        (_, Some(Subscript::All(_)), None, _) => Operator::Keys,
        (ParameterName::Variable(_), None, Some(b'@'), None) => Operator::Names(Spread::Separate),
        (ParameterName::Variable(_), None, Some(b'*'), None) => Operator::Names(Spread::Joined),
        _ => return with_operator(i, Parameter { indirect: true, ..parameter }, place),
    };
    Ok(Parameter { operator: Some(operator), ..parameter })
}

fn with_operator(i: &mut Input<'_>, parameter: Parameter, place: Place) -> Parsed<Parameter> {
    let Some(first) = take_byte(i) else { return Ok(parameter) };
    let has_case = !matches!(parameter.name, ParameterName::Count | ParameterName::Status | ParameterName::Options);
    let operator = match first {
        b':' => match opt(test_action).parse_next(i)? {
            Some(action) => Operator::Test { action, colon: true, word: operand(i, action, place)? },
            None => slice(i)?,
        },
        b'#' => Operator::Remove { side: Side::Prefix, longest: i.eat("#"), pattern: pattern(i)? },
        b'%' => Operator::Remove { side: Side::Suffix, longest: i.eat("%"), pattern: pattern(i)? },
        b'/' => replace(i)?,
        b'^' if has_case => Operator::Case { change: CaseChange::Upper, all: i.eat("^"), pattern: pattern(i)? },
        b',' if has_case => Operator::Case { change: CaseChange::Lower, all: i.eat(","), pattern: pattern(i)? },
        b'~' if has_case => Operator::Case { change: CaseChange::Toggle, all: i.eat("~"), pattern: pattern(i)? },
        b'@' => match (take_byte(i), i.next_byte()) {
            (Some(letter), None) if b"QEPAaKkUuL".contains(&letter) => Operator::Transform(letter),
            _ => Operator::Transform(0),
        },
        _ => {
            let action = action_of(first).ok_or(Failure::NoMatch)?;
            Operator::Test { action, colon: false, word: operand(i, action, place)? }
        }
    };
    Ok(Parameter { operator: Some(operator), ..parameter })
}

fn test_action(i: &mut Input<'_>) -> Parsed<TestAction> {
    take_byte(i).and_then(action_of).ok_or(Failure::NoMatch)
}

fn action_of(byte: u8) -> Option<TestAction> {
    match byte {
        b'-' => Some(TestAction::Default),
        b'=' => Some(TestAction::Assign),
        b'?' => Some(TestAction::Error),
        b'+' => Some(TestAction::Alternative),
        _ => None,
    }
}

fn operand(i: &mut Input<'_>, action: TestAction, around: Place) -> Parsed<Word> {
    let place = match around {
        Place::Unquoted(Tildes::InPath) => around,
        Place::Unquoted(_) => Place::Unquoted(Tildes::AtStart),
        // Quotes in the message of `"${x?message}"` work as if those around it were not there.
        _ if action == TestAction::Error => Place::Unquoted(Tildes::Nowhere),
        Place::HereDocument | Place::DocumentOperand => Place::DocumentOperand,
        Place::DoubleQuotes | Place::Arithmetic | Place::QuotedOperand => Place::QuotedOperand,
    };
    let span = extent::rest(i);
    word_at(i, span, place)
}

fn pattern(i: &mut Input<'_>) -> Parsed<Word> {
    let span = extent::rest(i);
    word_at(i, span, Place::Unquoted(Tildes::AtStart))
}

fn replace(i: &mut Input<'_>) -> Parsed<Operator> {
    let modes = [("/", ReplaceMode::All), ("#", ReplaceMode::Prefix), ("%", ReplaceMode::Suffix)];
    let mode = modes.into_iter().find(|(symbol, _)| i.eat(symbol)).map_or(ReplaceMode::First, |(_, mode)| mode);
    let start = i.offset();
    if mode == ReplaceMode::All {
        // `${x///}` removes slashes.
        i.eat("/");
    }
    extent::up_to(i, |byte| byte == b'/')?;
    let span = i.since(start);
    let tildes = if matches!(mode, ReplaceMode::First | ReplaceMode::All) { Tildes::AtStart } else { Tildes::Nowhere };
    let wanted = word_at(i, span, Place::Unquoted(tildes))?;
    let replacement = if i.eat("/") { Some(pattern(i)?) } else { None };
    Ok(Operator::Replace { mode, pattern: wanted, replacement })
}

fn slice(i: &mut Input<'_>) -> Parsed<Operator> {
    i.next_byte().ok_or(Failure::NoMatch)?;
    let (mut conditionals, mut parentheses) = (0usize, 0usize);
    let span = extent::up_to(i, |byte| {
        match byte {
            b'(' => parentheses += 1,
            b')' => parentheses = parentheses.saturating_sub(1),
            _ if parentheses > 0 => {}
            b'?' => conditionals += 1,
            b':' if conditionals == 0 => return true,
            b':' => conditionals -= 1,
            _ => {}
        }
        false
    })?;
    let offset = word_at(i, span, Place::Arithmetic)?;
    let length = i.eat(":").then(|| extent::rest(i)).map(|span| word_at(i, span, Place::Arithmetic)).transpose()?;
    Ok(Operator::Slice { offset, length })
}
