//! Finding the brace expansions in a word's text.

use super::extent;
use super::input::{Cursor, Input, Joined, Parsed};
use crate::syntax::ast::{Braces, Span};
use crate::syntax::braces::{Choice, Piece, Sequence};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Open,
    Close,
    Comma,
    Dots,
}

/// An unquoted sign, with what lies ahead of it. Both look-aheads skip over balanced pairs and give a mark's index.
#[derive(Clone, Copy)]
struct Mark {
    sign: Sign,
    offset: usize,
    /// The first `}` from here on.
    close: Option<usize>,
    /// The first `}` from here on that comes after a comma or dots: `{a}b,c}` is `a}b` and `c`.
    close_of_list: Option<usize>,
}

pub fn find(i: &mut Input<'_>, word: Span) -> Parsed<Option<Box<Braces>>> {
    if !i.text(word).contains(&b'{') {
        return Ok(None);
    }
    let marks = match i.within(word, marks) {
        Err(failure) if !failure.is_over_limit() => return Ok(None),
        marks => marks?,
    };
    let pieces = pieces(i, &marks, word)?;
    let expands = pieces.iter().any(|piece| !matches!(piece, Piece::Text(_)));
    Ok(expands.then(|| Box::new(Braces::new(pieces, i.line_at(word.end)))))
}

fn marks(i: &mut Input<'_>) -> Parsed<Vec<Mark>> {
    let mut marks = Vec::new();
    while !i.input.is_empty() {
        let sign = match i.input {
            [b'{', ..] => Some(Sign::Open),
            [b'}', ..] => Some(Sign::Close),
            [b',', ..] => Some(Sign::Comma),
            [b'.', b'.', next, ..] if *next != b'}' => Some(Sign::Dots),
            _ => None,
        };
        marks.extend(sign.map(|sign| Mark { sign, offset: i.offset(), close: None, close_of_list: None }));
        extent::unit_or_process(i)?;
    }
    look_ahead(&mut marks);
    Ok(marks)
}

/// Works from the right, so that a word of many braces takes linear time.
fn look_ahead(marks: &mut [Mark]) {
    let at = |marks: &[Mark], index: usize| marks.get(index).map_or((None, None), |m| (m.close, m.close_of_list));
    for index in (0..marks.len()).rev() {
        let (close, close_of_list) = at(marks, index + 1);
        (marks[index].close, marks[index].close_of_list) = match marks[index].sign {
            Sign::Open => close.map_or((None, None), |close| at(marks, close + 1)),
            Sign::Close => (Some(index), close_of_list),
            Sign::Comma | Sign::Dots => (close, close),
        };
    }
}

fn pieces(i: &mut Input<'_>, marks: &[Mark], span: Span) -> Parsed<Vec<Piece>> {
    let text = |i: &Input<'_>, start, end| (start < end).then(|| Piece::Text(i.text(Span { start, end }).into()));
    let mut pieces = Vec::new();
    let mut written = span.start;
    let mut index = marks.partition_point(|mark| mark.offset < span.start);
    while let Some(open) = marks.get(index).filter(|mark| mark.offset < span.end) {
        index += 1;
        let close =
            marks.get(index).and_then(|next| next.close_of_list).filter(|&close| marks[close].offset < span.end);
        let Some(close) = close.filter(|_| open.sign == Sign::Open && !is_empty_pair(i, open.offset, written)) else {
            continue;
        };
        let inside = Span { start: open.offset + 1, end: marks[close].offset };
        let piece = if has_comma(i.text(inside)) {
            Some(Piece::Choice(Choice::new(i.nested(|i| alternatives(i, marks, index..close, inside))?)))
        } else {
            Sequence::parse(&Joined(i.text(inside)).collect::<Vec<_>>()).map(Piece::Sequence)
        };
        if let Some(piece) = piece {
            pieces.extend(text(i, written, open.offset));
            pieces.push(piece);
            written = inside.end + 1;
        }
        index = close + 1;
    }
    pieces.extend(text(i, written, span.end));
    Ok(pieces)
}

/// A `{}` at the start of the text or after a blank never opens an expansion, for the sake of `find -exec`.
fn is_empty_pair(i: &Input<'_>, open: usize, start: usize) -> bool {
    let source = i.state.source;
    source.get(open + 1) == Some(&b'}') && (open == start || matches!(source[open - 1], b' ' | b'\t'))
}

/// At any depth, and even between quotes.
fn has_comma(text: &[u8]) -> bool {
    let mut bytes = text.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b',' => return true,
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
    false
}

fn alternatives(
    i: &mut Input<'_>,
    marks: &[Mark],
    inner_marks: std::ops::Range<usize>,
    inside: Span,
) -> Parsed<Vec<Vec<Piece>>> {
    let mut alternatives = Vec::new();
    let (mut start, mut depth) = (inside.start, 0usize);
    for mark in &marks[inner_marks] {
        match mark.sign {
            Sign::Open => depth += 1,
            Sign::Close => depth = depth.saturating_sub(1),
            Sign::Comma if depth == 0 => {
                alternatives.push(pieces(i, marks, Span { start, end: mark.offset })?);
                start = mark.offset + 1;
            }
            Sign::Comma | Sign::Dots => {}
        }
    }
    alternatives.push(pieces(i, marks, Span { start, ..inside })?);
    Ok(alternatives)
}
