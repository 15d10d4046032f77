//! Here-documents, whose bodies come after the line that opens them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use bstr::{BString, ByteSlice};

use super::fault::{self, quoting};
use super::input::{Cursor, Input, Parsed};
use super::parts::{Place, word_at};
use super::{decode_ansi_c, extent};
use crate::syntax::Origin;
use crate::syntax::ast::{Excerpt, HereDocument, Part, Span, Word};

/// A here-document that waits for its body.
pub type Pending = Arc<HereDocument>;

pub fn open(i: &mut Input<'_>, word: Span, strip_tabs: bool) -> Arc<HereDocument> {
    let (delimiter, quoted) = i.within(word, remove_quotes);
    let document = Arc::new(HereDocument { delimiter, word, quoted, strip_tabs, content: OnceLock::new() });
    i.state.script.pending.push(Arc::clone(&document));
    document
}

/// The delimiter, and whether it had quotes. Nothing in it is expanded.
fn remove_quotes(i: &mut Input<'_>) -> (BString, bool) {
    let mut delimiter = BString::default();
    let (mut quoted, mut in_double_quotes) = (false, false);
    loop {
        i.skip_continuations();
        let rest = i.input;
        let kept = match *rest {
            [] => return (delimiter, quoted),
            [b'\\', byte, ..] if !in_double_quotes || b"$`\"\\".contains(&byte) => {
                i.advance(2);
                BString::from([byte])
            }
            _ if i.eat("\"") || (!in_double_quotes && i.eat("$\"")) => {
                in_double_quotes = !in_double_quotes;
                BString::default()
            }
            _ if !in_double_quotes && i.eat("'") => {
                extent::single_quotes(i).map(|inside| i.text(inside).into()).unwrap_or_default()
            }
            _ if !in_double_quotes && i.eat("$'") => {
                extent::escaped_until(i, b'\'').map(|inside| decode_ansi_c(i.text(inside))).unwrap_or_default()
            }
            [byte, ..] => {
                i.advance(1);
                delimiter.push(byte);
                continue;
            }
        };
        quoted = true;
        delimiter.extend_from_slice(&kept);
    }
}

pub fn read_pending(i: &mut Input<'_>) -> Parsed<()> {
    for document in std::mem::take(&mut i.state.script.pending) {
        let (start, line) = (i.offset(), i.line());
        let (text, closed) = body_text(i, &document);
        if !closed {
            let opening = format!("here-document at line {line} delimited by end-of-file (wanted ");
            fault::warn(i, &quoting(&opening, &document.delimiter, ")"));
        }
        let body = body(i, &document, text, start, line)?;
        document.content.get_or_init(|| (body, i.since(start)));
    }
    Ok(())
}

/// The lines up to the delimiter, and whether it was there on a line of its own.
fn body_text(i: &mut Input<'_>, document: &HereDocument) -> (Vec<u8>, bool) {
    let delimiter = document.delimiter.as_slice();
    let mut text = Vec::new();
    while !i.input.is_empty() {
        let start = i.offset();
        let whole = next_line(i, document.quoted);
        let tabs = if document.strip_tabs { whole.iter().take_while(|&&byte| byte == b'\t').count() } else { 0 };
        let line = &whole[tabs..];
        if line == delimiter || *whole == *delimiter {
            return (text, true);
        }
        if i.state.script.in_substitution && line.strip_prefix(delimiter).is_some_and(|rest| rest.contains(&b')')) {
            i.seek(start + tabs + delimiter.len());
            break;
        }
        text.extend_from_slice(line);
        text.push(b'\n');
    }
    (text, false)
}

/// The next line without its newline. Unless `quoted`, a backslash at its end joins the one after it.
fn next_line<'a>(i: &mut Input<'a>, quoted: bool) -> Cow<'a, [u8]> {
    let mut joined = Vec::new();
    loop {
        let rest = i.input;
        let line = &rest[..rest.find_byte(b'\n').unwrap_or(rest.len())];
        i.advance(line.len() + 1);
        let continues = !quoted && line.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
        if continues {
            joined.extend_from_slice(&line[..line.len() - 1]);
        } else if joined.is_empty() {
            return Cow::Borrowed(line);
        } else {
            joined.extend_from_slice(line);
            return Cow::Owned(joined);
        }
    }
}

fn body(i: &mut Input<'_>, document: &HereDocument, text: Vec<u8>, start: usize, line: u32) -> Parsed<Word> {
    let span = Span { start: 0, end: text.len() };
    let source: Arc<[u8]> = Arc::from(text.as_slice());
    if document.quoted {
        return Ok(Word { parts: vec![Part::Quoted(text.into())], braces: None, source: Excerpt { source, span } });
    }
    let origin = Origin { first_line: line, ..i.state.origin };
    let mut inner = i.derived(&source, origin);
    inner.nested(|inner| word_at(inner, span, Place::HereDocument)).map_err(|_| {
        i.seek(start);
        fault::Fault::over_limit(i).into()
    })
}
