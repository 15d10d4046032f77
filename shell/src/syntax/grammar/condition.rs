//! The expression of `[[ … ]]`, which has error messages of its own.

use bstr::BString;
use winnow::Parser;
use winnow::combinator::{opt, separated};

use super::extent::{self, WordMode};
use super::fault::{Failure, Fault, line_after_last, quoting};
use super::input::{Cursor, Input, Joined, Parsed};
use super::parts;
use super::redirect::descriptor;
use super::token::{self, Token, at_keyword, keyword, newlines, operator, peek_operator};
use crate::syntax::SyntaxErrorKind;
use crate::syntax::ast::{BinaryTest, Condition, Word};

const UNARY_TESTS: &[u8] = b"abcdefghknoprstuvwxzGLNORS";

/// What follows `[[`.
pub fn conditional(i: &mut Input<'_>) -> Parsed<Condition> {
    let line = i.line();
    let condition = or(i)?;
    if opt(keyword("]]")).parse_next(i)?.is_some() {
        return Ok(condition);
    }
    let message = match Found::next(i)? {
        Found { name: Some(name), .. } if name == "EOF" => "unexpected EOF while looking for `]]'".into(),
        Found { name: Some(name), .. } => {
            quoting("syntax error in conditional expression: unexpected token ", &name, "")
        }
        Found { name: None, .. } => "syntax error in conditional expression".into(),
    };
    Err(Found::next(i)?.complain(line, message))
}

/// A token that does not belong.
struct Found {
    /// Bash names operators and `]]`, but not words.
    name: Option<BString>,
    text: BString,
    line: u32,
    fault: Fault,
}

impl Found {
    /// Looks at the next token without reading it.
    fn next(i: &mut Input<'_>) -> Parsed<Self> {
        token::blanks(i);
        let start = i.offset();
        let (token, span) = token::any_token(i)?;
        i.seek(start);
        let text = BString::from(i.text(span));
        let name = match token {
            Token::End => {
                let (line, fault) = (line_after_last(i), Fault::end_of_file(i));
                return Ok(Found { name: Some("EOF".into()), text, line, fault });
            }
            Token::Newline => Some("newline".into()),
            Token::Operator(operator) => Some(operator.into()),
            Token::Word => (text == "]]").then(|| text.clone()),
        };
        Ok(Found { name, text, line: i.line_at(start), fault: Fault::near_text(i, span) })
    }

    fn complain(mut self, line: u32, message: BString) -> Failure {
        self.fault.messages.insert(0, (line, message));
        self.fault.into()
    }

    fn no_term(self) -> Failure {
        let message = quoting("unexpected token ", self.name.as_ref().unwrap_or(&self.text), " in conditional command");
        let line = self.line;
        if self.text == "]]" { self.fault.into() } else { self.complain(line, message) }
    }

    fn no_operand(self, arity: &str) -> Failure {
        let ending = format!(" to conditional {arity} operator");
        let message = match &self.name {
            Some(name) => quoting("unexpected argument ", name, &ending),
            None => format!("unexpected argument{ending}").into(),
        };
        let line = self.line;
        self.complain(line, message)
    }

    /// `expected`, after the token's name if it has one.
    fn instead_of(self, line: u32, expected: &str) -> Failure {
        let message = match &self.name {
            Some(name) => quoting("unexpected token ", name, &format!(", {expected}")),
            None => expected.into(),
        };
        self.complain(line, message)
    }
}

fn or(i: &mut Input<'_>) -> Parsed<Condition> {
    separated(1.., and, operator("||")).map(|terms| joined(terms, Condition::Or)).parse_next(i)
}

fn and(i: &mut Input<'_>) -> Parsed<Condition> {
    separated(1.., term, operator("&&")).map(|terms| joined(terms, Condition::And)).parse_next(i)
}

fn joined(terms: Vec<Condition>, join: fn(Vec<Condition>) -> Condition) -> Condition {
    <[Condition; 1]>::try_from(terms).map_or_else(join, |[only]| only)
}

fn term(i: &mut Input<'_>) -> Parsed<Condition> {
    newlines(i)?;
    if opt(keyword("!")).parse_next(i)?.is_some() {
        return i.nested(term).map(|term| Condition::Not(Box::new(term)));
    }
    let term = match opt(operator("(")).parse_next(i)? {
        Some(()) => i.nested(group)?,
        None => test(i)?,
    };
    newlines(i)?;
    Ok(term)
}

fn group(i: &mut Input<'_>) -> Parsed<Condition> {
    let line = i.line();
    let inner = match or(i) {
        Err(Failure::Fatal(mut fault)) if !fault.kind.is_over_limit() => {
            let place = fault.messages.iter().take_while(|(_, message)| !message.starts_with(b"syntax error")).count();
            fault.messages.insert(place, (line, "expected `)'".into()));
            return Err(Failure::Fatal(fault));
        }
        inner => inner?,
    };
    match opt(operator(")")).parse_next(i)? {
        Some(()) => Ok(Condition::Group(Box::new(inner))),
        None => Err(Found::next(i)?.instead_of(line, "expected `)'")),
    }
}

fn test(i: &mut Input<'_>) -> Parsed<Condition> {
    let Some(left) = operand(i, WordMode::Plain)? else { return Err(Found::next(i)?.no_term()) };
    if let Some(&[b'-', letter]) = left.literal()
        && UNARY_TESTS.contains(&letter)
    {
        let complaint = "unexpected argument to conditional unary operator";
        return match operand(i, WordMode::Plain).map_err(|failure| unfinished(i, failure, complaint))? {
            Some(word) => Ok(Condition::Unary(letter, word)),
            None => Err(Found::next(i)?.no_operand("unary")),
        };
    }
    if at_keyword(i, "]]") || matches!(peek_operator(i), Some("&&" | "||" | ")")) {
        return Ok(Condition::Unary(b'n', left));
    }
    let complaint = "conditional binary operator expected";
    let Some(test) = opt(binary_test).parse_next(i).map_err(|failure| unfinished(i, failure, complaint))? else {
        let found = Found::next(i)?;
        let line = found.line;
        return Err(found.instead_of(line, complaint));
    };
    let mode = match test {
        BinaryTest::Regex => WordMode::Regex,
        BinaryTest::Matches | BinaryTest::MatchesPosix | BinaryTest::DoesNotMatch => WordMode::Pattern,
        _ => WordMode::Plain,
    };
    match operand(i, mode)
        .map_err(|failure| unfinished(i, failure, "unexpected argument to conditional binary operator"))?
    {
        Some(right) => Ok(Condition::Binary(test, Box::new([left, right]))),
        None => Err(Found::next(i)?.no_operand("binary")),
    }
}

/// Adds what bash says after an unclosed quote or bracket.
fn unfinished(i: &Input<'_>, mut failure: Failure, complaint: &str) -> Failure {
    if let Failure::Fatal(fault) = &mut failure
        && fault.kind == SyntaxErrorKind::Incomplete
    {
        fault.messages.push((line_after_last(i), complaint.into()));
    }
    failure
}

fn binary_test(i: &mut Input<'_>) -> Parsed<BinaryTest> {
    let (_, span) = token::any_token(i)?;
    BinaryTest::from_text(&Joined(i.text(span)).collect::<Vec<_>>()).ok_or(Failure::NoMatch)
}

fn operand(i: &mut Input<'_>, mode: WordMode) -> Parsed<Option<Word>> {
    if at_keyword(i, "]]") {
        return Ok(None);
    }
    let start = i.offset();
    if opt(descriptor).parse_next(i)?.is_some() {
        // `1<2` starts like a redirection.
        i.seek(start);
        return Ok(None);
    }
    let span = opt(|i: &mut Input<'_>| extent::word(i, mode)).parse_next(i)?;
    span.map(|span| parts::single_at(i, span)).transpose()
}
