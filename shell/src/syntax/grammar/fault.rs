//! Why the grammar gave up, in bash's words.

use bstr::{BString, ByteSlice, ByteVec};
use winnow::error::ParserError;

use super::input::{Cursor, Input};
use crate::syntax::ast::{Program, Span};
use crate::syntax::{MAX_NESTING, MAX_TREE, Origin, SyntaxError, SyntaxErrorKind};

#[derive(Clone, Debug)]
pub enum Failure {
    /// This rule does not apply here, and another may.
    NoMatch,
    Fatal(Box<Fault>),
}

impl<'a> ParserError<Input<'a>> for Failure {
    type Inner = Self;

    fn from_input(_: &Input<'a>) -> Self {
        Failure::NoMatch
    }

    fn is_backtrack(&self) -> bool {
        matches!(self, Failure::NoMatch)
    }

    fn into_inner(self) -> Result<Self, Self> {
        Ok(self)
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Failure::Fatal(Box::new(fault))
    }
}

impl Failure {
    pub fn is_over_limit(&self) -> bool {
        matches!(self, Failure::Fatal(fault) if fault.kind.is_over_limit())
    }

    /// The fault, or if there is none a complaint about the next token.
    pub fn into_fault(self, i: &mut Input<'_>) -> Fault {
        match self {
            Failure::NoMatch => super::token::unexpected_token(i),
            Failure::Fatal(fault) => *fault,
        }
    }
}

/// Where a mistake is, which decides what bash does after reporting it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Command,
    Array,
    Substitution,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: SyntaxErrorKind,
    pub site: Site,
    pub span: Span,
    /// Each message with its line number.
    pub messages: Vec<(u32, BString)>,
}

/// `before`, then `text` in the quotes of bash's messages, then `after`.
pub fn quoting(before: &str, text: &[u8], after: &str) -> BString {
    [before.as_bytes(), b"`", text, b"'", after.as_bytes()].concat().into()
}

impl Fault {
    pub fn new(kind: SyntaxErrorKind, span: Span, line: u32, message: impl Into<BString>) -> Self {
        Fault { kind, site: Site::Command, span, messages: vec![(line, message.into())] }
    }

    pub fn over_limit(i: &Input<'_>) -> Self {
        let (kind, message) = match i.state.tree_size.get() > MAX_TREE {
            true => (SyntaxErrorKind::TooLarge, "too many commands and words".into()),
            false => (SyntaxErrorKind::TooDeep, format!("nested more than {MAX_NESTING} levels deep")),
        };
        Fault::new(kind, i.since(i.offset()), i.line_at(i.offset()), message)
    }

    /// The text ended inside the quote or bracket that opened at `start`.
    pub fn unmatched(i: &Input<'_>, start: usize, closer: u8) -> Self {
        let message = quoting("unexpected EOF while looking for matching ", &[closer], "");
        Fault::new(SyntaxErrorKind::Incomplete, Span { start, end: i.limit() }, i.line_at(start), message)
    }

    /// The text ended inside a command.
    pub fn end_of_file(i: &Input<'_>) -> Self {
        let span = Span { start: i.limit(), end: i.limit() };
        let line = line_after_last(i);
        if i.state.script.in_substitution {
            return Fault::new(
                SyntaxErrorKind::Incomplete,
                span,
                line,
                "unexpected EOF while looking for matching `)'",
            );
        }
        Fault::new(SyntaxErrorKind::Incomplete, span, line, "syntax error: unexpected end of file")
    }

    pub fn near_token(i: &Input<'_>, span: Span, token: &[u8]) -> Self {
        Fault::echoing(i, span, quoting("syntax error near unexpected token ", token, ""))
    }

    /// For a token that bash cannot name: it quotes the text around the end of `span`, back to a blank or separator.
    pub fn near_text(i: &Input<'_>, span: Span) -> Self {
        let line = line_around(i, span);
        let text = i.text(Span { start: line.start, end: line.end.min(span.end + 1) });
        let text = text.trim_end_with(|c| c == ' ' || c == '\t');
        let near = text[text.rfind_byteset(b" \t;|&").unwrap_or(0)..].trim_ascii_start();
        Fault::echoing(i, span, quoting("syntax error near ", near, ""))
    }

    /// `message`, followed by the line on which `span` ends.
    fn echoing(i: &Input<'_>, span: Span, message: BString) -> Self {
        let text = line_around(i, span);
        let line = i.line_at(text.start);
        let mut fault = Fault::new(SyntaxErrorKind::Invalid, span, line, message);
        fault.messages.push((line, quoting("", i.text(text), "")));
        fault
    }

    pub fn first_message(self) -> BString {
        self.messages.into_iter().next().unwrap_or_default().1
    }

    pub fn render(&self, origin: Origin<'_>) -> BString {
        let mut rendered = BString::default();
        for (line, message) in &self.messages {
            push_message(&mut rendered, origin, *line, message);
        }
        rendered
    }

    pub fn into_error(self, i: &mut Input<'_>, before: Program) -> Box<SyntaxError> {
        let mut message = std::mem::take(&mut i.state.script.warnings);
        message.push_str(self.render(i.state.origin));
        let status = match self.site {
            Site::Array => 1,
            Site::Substitution if !i.state.origin.context.is_empty() => 127,
            Site::Command | Site::Substitution => 2,
        };
        let ends_shell = self.site == Site::Substitution;
        let drops_line = self.site == Site::Array && self.kind == SyntaxErrorKind::Invalid;
        Box::new(SyntaxError { kind: self.kind, message, status, ends_shell, drops_line, span: self.span, before })
    }
}

/// The line that bash is on when it meets the end of the text.
pub fn line_after_last(i: &Input<'_>) -> u32 {
    i.line_at(i.limit().saturating_sub(1)).saturating_add(1)
}

/// The line on which `span` ends, without its newline.
fn line_around(i: &Input<'_>, span: Span) -> Span {
    let source = &i.state.source[..];
    let last = span.end.saturating_sub(1).max(span.start);
    let start = source[..last].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
    let end = source[last..].find_byte(b'\n').map_or(source.len(), |newline| last + newline);
    Span { start, end }
}

fn push_message(out: &mut BString, origin: Origin<'_>, line: u32, message: &[u8]) {
    out.push_str(origin.name);
    if !origin.context.is_empty() {
        out.push_str(format!(": {}", origin.context));
    }
    out.push_str(format!(": line {line}: "));
    out.push_str(message);
    out.push(b'\n');
}

/// Adds a warning about the line just read.
pub fn warn(i: &mut Input<'_>, message: &[u8]) {
    let (origin, line) = (Origin { context: "", ..i.state.origin }, i.line());
    push_message(&mut i.state.script.warnings, origin, line, &[b"warning: ", message].concat());
}
