//! Bash puts the decoded text of a `$'…'` in `"${x:-word}"` back into the word unquoted, and then reads it as syntax.

use std::sync::Arc;

use bstr::ByteSlice;
use wentle_commands::common::nul::cut_at_nul;

use super::decode_ansi_c;
use super::input::{Cursor, Input, Parsed};
use super::parts::{Place, word_at};
use crate::syntax::ast::{Part, Span};

/// Notes the `$'…'` at `whole` if what is `inside` it will not stay text.
pub fn note(i: &mut Input<'_>, whole: Span, inside: Span) {
    let mut text = decode_ansi_c(&[i.text(inside), b" "].concat()).to_vec();
    // Decoding ends at a NUL, and then the blank is missing.
    if text.pop_if(|last| *last == b' ').is_none() {
        text.push(0);
    }
    if text.find_byteset(b"\0\"$\\}").is_some() {
        i.state.splices.push((whole, text));
    }
}

/// The parts `inside` the double quotes of `word` once the `splices` are in place, unless there are none.
pub fn reread(i: &Input<'_>, splices: &[(Span, Vec<u8>)], inside: Span, word: Span) -> Parsed<Option<Vec<Part>>> {
    if splices.is_empty() {
        return Ok(None);
    }
    let source: Arc<[u8]> = spliced(i, splices, inside).into();
    // Commands have to point into the text as it was written.
    if source.contains_str("$(") || source.contains(&b'`') {
        return Ok(None);
    }
    let whole = Span { start: 0, end: source.len() };
    let mut parts = word_at(&mut i.derived(&source, i.state.origin), whole, Place::DoubleQuotes)?.parts;
    if let Some(Part::Invalid(_)) = parts.last() {
        let message = [&b"bad substitution: no closing `}' in "[..], &spliced(i, splices, word)].concat();
        parts = vec![Part::Invalid(message.into())];
    }
    Ok(Some(parts))
}

/// The text of `span` with the `splices` in place, up to its first NUL.
fn spliced(i: &Input<'_>, splices: &[(Span, Vec<u8>)], span: Span) -> Vec<u8> {
    let (mut text, mut start) = (Vec::new(), span.start);
    for (replaced, replacement) in splices {
        if replaced.start >= start && replaced.end <= span.end {
            text.extend_from_slice(i.text(Span { start, end: replaced.start }));
            text.extend_from_slice(replacement);
            start = replaced.end;
        }
    }
    text.extend_from_slice(i.text(Span { start, ..span }));
    cut_at_nul(&mut text);
    text
}
