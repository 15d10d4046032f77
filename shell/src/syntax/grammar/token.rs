//! Blanks, newlines, operators, reserved words and names.

use bstr::BString;
use winnow::Parser;
use winnow::token::take_till;

use super::extent::{self, WordMode};
use super::fault::{Failure, Fault};
use super::here_document;
use super::input::{Cursor, Input, Joined, Parsed};
use crate::syntax::ast::Span;

/// Each before those that it starts with.
const OPERATORS: [&str; 23] = [
    ";;&", ";;", ";&", ";", "&&", "&>>", "&>", "&", "||", "|&", "|", "(", ")", "<<<", "<<-", "<<", "<&", "<>", "<",
    ">>", ">&", ">|", ">",
];

const RESERVED: [&str; 22] = [
    "if", "then", "elif", "else", "fi", "for", "select", "in", "while", "until", "do", "done", "case", "esac",
    "function", "coproc", "time", "{", "}", "[[", "]]", "!",
];

pub fn is_metacharacter(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

pub fn starts_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

pub fn continues_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether `ahead` is more of a word.
pub fn continues_word(mut ahead: Joined<'_>) -> bool {
    match ahead.next() {
        Some(b'<' | b'>') => ahead.next() == Some(b'('),
        Some(byte) => !is_metacharacter(byte),
        None => false,
    }
}

/// Skips blanks, line continuations and a comment.
pub fn blanks(i: &mut Input<'_>) {
    loop {
        match i.input {
            [b' ' | b'\t', ..] => i.advance(1),
            [b'\\', b'\n', ..] => i.advance(2),
            [b'#', ..] => return comment(i),
            _ => return,
        }
    }
}

fn comment(i: &mut Input<'_>) {
    let start = i.offset();
    let _: Parsed<_> = take_till(0.., b'\n').parse_next(i);
    let span = i.since(start);
    i.state.script.comments.push(span);
}

/// Whether a newline is next, counting the one that bash adds to a last line without one.
pub fn at_newline(i: &mut Input<'_>) -> bool {
    blanks(i);
    match i.input.first() {
        Some(&byte) => byte == b'\n',
        None => !i.state.script.read_final_newline,
    }
}

/// A newline, and the bodies of the here-documents that wait for it.
pub fn newline(i: &mut Input<'_>) -> Parsed<()> {
    if !at_newline(i) {
        return Err(Failure::NoMatch);
    }
    i.advance(1);
    here_document::read_pending(i)?;
    i.state.script.read_final_newline = i.input.is_empty();
    Ok(())
}

/// Any number of newlines; says whether there was one.
pub fn newlines(i: &mut Input<'_>) -> Parsed<bool> {
    let found = at_newline(i);
    while at_newline(i) {
        newline(i)?;
    }
    Ok(found)
}

pub fn peek_operator(i: &mut Input<'_>) -> Option<&'static str> {
    blanks(i);
    if continues_word(i.ahead()) {
        return None;
    }
    let first = *i.input.first()?;
    OPERATORS.into_iter().find(|operator| operator.as_bytes()[0] == first && i.sees(operator))
}

pub fn operator<'a>(wanted: &'static str) -> impl Parser<Input<'a>, (), Failure> {
    move |i: &mut Input<'a>| matched(peek_operator(i) == Some(wanted) && i.eat(wanted))
}

/// Whether the next word is exactly `wanted`, unquoted.
pub fn at_keyword(i: &mut Input<'_>, wanted: &str) -> bool {
    blanks(i);
    i.ahead().after(wanted).is_some_and(|rest| !continues_word(rest))
}

pub fn peek_reserved(i: &mut Input<'_>) -> Option<&'static str> {
    blanks(i);
    let first = *i.input.first()?;
    RESERVED.into_iter().find(|word| word.as_bytes()[0] == first && at_keyword(i, word))
}

pub fn keyword<'a>(wanted: &'static str) -> impl Parser<Input<'a>, (), Failure> {
    move |i: &mut Input<'a>| matched(at_keyword(i, wanted) && i.eat(wanted))
}

fn matched(found: bool) -> Parsed<()> {
    if found { Ok(()) } else { Err(Failure::NoMatch) }
}

/// Makes it a syntax error for `parser` not to match.
pub fn require<'a, T>(mut parser: impl Parser<Input<'a>, T, Failure>) -> impl Parser<Input<'a>, T, Failure> {
    move |i: &mut Input<'a>| {
        blanks(i);
        let start = i.offset();
        parser.parse_next(i).map_err(|failure| match failure {
            Failure::NoMatch => {
                i.seek(start);
                unexpected(i)
            }
            fatal => fatal,
        })
    }
}

/// One or more bytes, up to the first that passes `stops`.
pub fn text_until<'a>(i: &mut Input<'a>, stops: impl Fn(u8) -> bool) -> Parsed<&'a [u8]> {
    take_till(1.., stops).parse_next(i)
}

/// One or more bytes that pass `test`, across line continuations.
pub fn run_of(i: &mut Input<'_>, test: fn(u8) -> bool) -> Parsed<BString> {
    let mut run = BString::default();
    while i.next_byte().is_some_and(test) {
        i.skip_continuations();
        run.extend_from_slice(text_until(i, |byte| !test(byte))?);
    }
    matched(!run.is_empty()).map(|()| run)
}

pub fn name(i: &mut Input<'_>) -> Parsed<BString> {
    matched(i.next_byte().is_some_and(starts_name))?;
    run_of(i, continues_name)
}

pub fn digits(i: &mut Input<'_>) -> Parsed<BString> {
    run_of(i, |byte| byte.is_ascii_digit())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Word,
    Operator(&'static str),
    Newline,
    End,
}

/// Reads whatever token is next, to complain about it.
pub fn any_token(i: &mut Input<'_>) -> Parsed<(Token, Span)> {
    blanks(i);
    let start = i.offset();
    let token = if at_newline(i) {
        i.advance(1);
        Token::Newline
    } else if let Some(operator) = peek_operator(i) {
        i.eat(operator);
        Token::Operator(operator)
    } else if i.input.is_empty() {
        Token::End
    } else {
        extent::word(i, WordMode::Plain)?;
        Token::Word
    };
    Ok((token, i.since(start)))
}

pub fn unexpected_token(i: &mut Input<'_>) -> Fault {
    match any_token(i) {
        Ok((Token::Word, span)) => Fault::near_token(i, span, i.text(span)),
        Ok((Token::Operator(operator), span)) => Fault::near_token(i, span, operator.as_bytes()),
        Ok((Token::Newline, span)) => Fault::near_token(i, span, b"newline"),
        Ok((Token::End, _)) | Err(Failure::NoMatch) => Fault::end_of_file(i),
        Err(Failure::Fatal(fault)) => *fault,
    }
}

pub fn unexpected(i: &mut Input<'_>) -> Failure {
    unexpected_token(i).into()
}
