//! The second pass over a word: its parts, by the rules of its place.

use bstr::{BString, ByteSlice};

use super::extent::{self, WordMode};
use super::fault::Failure;
use super::input::{Cursor, Input, Parsed, Piece};
use super::token::{is_metacharacter, text_until};
use super::{assignment, braces, decode_ansi_c, parameter, splice, substitution};
use crate::syntax::ast::{Direction, Part, Span, Word};

/// The rules by which text is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Unquoted(Tildes),
    DoubleQuotes,
    HereDocument,
    Arithmetic,
    /// The word of `"${x:-word}"`.
    QuotedOperand,
    /// The word of `${x:-word}` in a here-document, where `$'…'` is not a quote.
    DocumentOperand,
}

/// Where a `~` expands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tildes {
    Nowhere,
    AtStart,
    /// At the start and after each `:`, as in the value of an assignment.
    InPath,
    /// As in a path that starts at this offset: for an argument shaped like an assignment.
    InPathFrom(usize),
}

/// A word where bash performs every expansion: an argument, a `for` list, a redirection's target.
pub fn field_at(i: &mut Input<'_>, span: Span) -> Parsed<Word> {
    let word = single_at(i, span)?;
    Ok(Word { braces: braces::find(i, span)?, ..word })
}

/// The next word, where it stays one word: in `case`, in `[[ ]]`, after `<<<`.
pub fn single(i: &mut Input<'_>) -> Parsed<Word> {
    let span = extent::word(i, WordMode::Plain)?;
    single_at(i, span)
}

pub fn single_at(i: &mut Input<'_>, span: Span) -> Parsed<Word> {
    let shape = if i.text(span).contains(&b'~') { assignment::shape(i, span) } else { None };
    word_at(i, span, Place::Unquoted(shape.map_or(Tildes::AtStart, |shape| Tildes::InPathFrom(shape.value.start))))
}

/// What is between the brackets of `name[…]`. A key may be a path from `~`, but `~0` is arithmetic.
pub fn subscript_at(i: &mut Input<'_>, span: Span) -> Parsed<Word> {
    let is_path = matches!(i.text(span), [b'~'] | [b'~', b'/', ..]);
    word_at(i, span, Place::Unquoted(if is_path { Tildes::AtStart } else { Tildes::Nowhere }))
}

/// Fails only if the word nests too deep, or the tree grows too large.
pub fn word_at(i: &mut Input<'_>, span: Span, place: Place) -> Parsed<Word> {
    i.count(Piece::Word)?;
    Ok(Word { parts: parts_at(i, span, place)?, braces: None, source: i.excerpt(span) })
}

fn parts_at(i: &mut Input<'_>, span: Span, place: Place) -> Parsed<Vec<Part>> {
    let mut reader =
        Reader { parts: Vec::with_capacity(1), place, span, in_inner_quotes: false, after_apostrophe: false };
    i.within(span, |i| reader.read(i))?;
    Ok(reader.parts)
}

/// The parts `inside` the double quotes of `word`.
fn double_quoted(i: &mut Input<'_>, inside: Span, word: Span) -> Parsed<Vec<Part>> {
    let earlier = i.state.splices.len();
    let parts = parts_at(i, inside, Place::DoubleQuotes)?;
    let splices = i.state.splices.split_off(earlier);
    Ok(splice::reread(i, &splices, inside, word)?.unwrap_or(parts))
}

struct Reader {
    parts: Vec<Part>,
    place: Place,
    span: Span,
    /// Between the inner quotes of `"${x:-"…"}"`.
    in_inner_quotes: bool,
    /// Between the apostrophes of `"${x:-'…'}"`, which are text, but keep a `$'` from opening a quote.
    after_apostrophe: bool,
}

impl Reader {
    fn read(&mut self, i: &mut Input<'_>) -> Parsed<()> {
        if matches!(self.place, Place::Unquoted(Tildes::AtStart | Tildes::InPath)) {
            self.tilde(i);
        }
        while let Some(&first) = i.input.first() {
            i.count(Piece::Part)?;
            let start = i.offset();
            let result = match self.place {
                Place::Unquoted(tildes) => self.unquoted_piece(i, first, tildes),
                _ => self.quoted_piece(i, first),
            };
            match result {
                Ok(()) => {}
                Err(failure) if failure.is_over_limit() => return Err(failure),
                // Expansion ends at its first error, so the rest does not matter.
                Err(failure) => {
                    self.parts.push(Part::Invalid(self.complaint(i, start, failure)));
                    break;
                }
            }
        }
        Ok(())
    }

    /// What bash says on expanding the piece at `start`.
    fn complaint(&self, i: &Input<'_>, start: usize, failure: Failure) -> BString {
        let (whole, piece) = (i.text(self.span), i.text(Span { start, ..self.span }));
        let unclosed =
            |closer: &str, text| [b"bad substitution: no closing ", closer.as_bytes(), b" in ", text].concat();
        match (piece, failure) {
            ([b'`', ..], _) => unclosed("\"`\"", piece).into(),
            ([b'$', b'(', b'(', ..], _) => unclosed("`)'", whole).into(),
            ([b'$', b'[', ..], _) => unclosed("`]'", whole).into(),
            ([b'$', b'{', ..], _) | (_, Failure::NoMatch) => [whole, b": bad substitution"].concat().into(),
            (_, Failure::Fatal(fault)) => fault.first_message(),
        }
    }

    fn unquoted_piece(&mut self, i: &mut Input<'_>, first: u8, tildes: Tildes) -> Parsed<()> {
        match first {
            b'\\' => self.backslash(i, |_| true),
            b'\'' | b'"' | b'`' | b'$' => self.special(i, first)?,
            b'<' if i.eat("<(") => self.process(i, Direction::Input)?,
            b'>' if i.eat(">(") => self.process(i, Direction::Output)?,
            b':' | b'=' | b'<' | b'>' => {
                i.advance(1);
                self.literal(&[first]);
                let expands = match tildes {
                    Tildes::InPath => first == b':',
                    Tildes::InPathFrom(value) => i.offset() == value || (first == b':' && i.offset() > value),
                    Tildes::Nowhere | Tildes::AtStart => false,
                };
                if expands {
                    self.tilde(i);
                }
            }
            _ => self.literal(text_until(i, |byte| b"\\'\"`$<>:=".contains(&byte))?),
        }
        Ok(())
    }

    fn quoted_piece(&mut self, i: &mut Input<'_>, first: u8) -> Parsed<()> {
        let operand = matches!(self.place, Place::QuotedOperand | Place::DocumentOperand);
        let quotes_are_text = self.place == Place::HereDocument;
        match first {
            b'\\' if self.in_inner_quotes => self.backslash(i, |_| true),
            b'\\' => self.backslash(i, |byte| match byte {
                b'"' => !quotes_are_text,
                b'}' => operand,
                _ => matches!(byte, b'$' | b'`' | b'\\'),
            }),
            b'`' | b'$' => self.special(i, first)?,
            b'"' => {
                i.advance(1);
                self.in_inner_quotes ^= operand;
                if quotes_are_text {
                    self.quoted(b"\"");
                }
            }
            b'\'' => {
                i.advance(1);
                self.after_apostrophe ^= !self.in_inner_quotes;
                self.quoted(b"'");
            }
            _ => self.quoted(text_until(i, |byte| b"\\\"'`$".contains(&byte))?),
        }
        Ok(())
    }

    fn backslash(&mut self, i: &mut Input<'_>, escapes: impl Fn(u8) -> bool) {
        i.advance(1);
        match i.input.first() {
            Some(b'\n') => i.advance(1),
            Some(&byte) if escapes(byte) => {
                // The whole character, so that a pattern never sees half of one quoted.
                let length = bstr::decode_utf8(i.input).1;
                self.quoted(&i.input[..length]);
                i.advance(length);
            }
            _ => self.quoted(b"\\"),
        }
    }

    fn special(&mut self, i: &mut Input<'_>, first: u8) -> Parsed<()> {
        i.advance(1);
        match first {
            b'\'' => {
                let inside = extent::single_quotes(i)?;
                self.quoted(i.text(inside));
            }
            b'"' => {
                let inside = extent::double_quotes(i)?;
                let parts = double_quoted(i, inside, self.span)?;
                match parts.as_slice() {
                    [] => self.quoted(b""),
                    [Part::Quoted(text)] => self.quoted(text),
                    _ => self.parts.push(Part::DoubleQuoted(parts)),
                }
            }
            b'`' => self.parts.push(substitution::backticks(i, self.place)?),
            _ => self.dollar(i)?,
        }
        Ok(())
    }

    fn dollar(&mut self, i: &mut Input<'_>) -> Parsed<()> {
        let start = i.offset() - 1;
        let quotes_open = match self.place {
            Place::Unquoted(_) => true,
            Place::QuotedOperand => !self.in_inner_quotes && !self.after_apostrophe,
            _ => false,
        };
        if quotes_open && i.sees("\"") {
            // There is no catalogue to translate `$"…"` by.
        } else if quotes_open && i.eat("'") {
            let inside = extent::escaped_until(i, b'\'')?;
            if self.place == Place::QuotedOperand {
                splice::note(i, i.since(start), inside);
            }
            self.quoted(&decode_ansi_c(i.text(inside)));
        } else if i.eat("(") {
            self.parts.push(substitution::after_dollar_parenthesis(i)?);
        } else if i.eat("[") {
            let inside = extent::brackets(i)?;
            self.parts.push(substitution::arithmetic(i, inside)?);
        } else if i.eat("{") {
            self.parts.push(parameter::braced(i, start, self.place)?);
        } else if let Some(part) = parameter::bare(i, start) {
            self.parts.push(part);
        } else if matches!(self.place, Place::Unquoted(_)) {
            self.literal(b"$");
        } else {
            self.quoted(b"$");
        }
        Ok(())
    }

    fn process(&mut self, i: &mut Input<'_>, direction: Direction) -> Parsed<()> {
        self.parts.push(Part::Process(direction, substitution::command_substitution(i)?));
        Ok(())
    }

    /// Reads a tilde prefix, if one is next and is plain text.
    fn tilde(&mut self, i: &mut Input<'_>) {
        let Some(ahead) = i.ahead().after("~") else { return };
        let is_plain = |byte| !is_metacharacter(byte) && !b"\\'\"`$*?[".contains(&byte);
        let mut prefix = BString::default();
        let mut rest = ahead.0;
        let mut ahead = ahead;
        while let Some(byte) = ahead.next().filter(|byte| !b"/:".contains(byte)) {
            if !is_plain(byte) {
                return;
            }
            prefix.push(byte);
            rest = ahead.0;
        }
        // Outside an assignment the prefix runs to the first slash, and a quote anywhere in it keeps it text.
        let to_slash = || &rest[..rest.find_byte(b'/').unwrap_or(rest.len())];
        if self.place == Place::Unquoted(Tildes::AtStart) && to_slash().find_byteset(b"'\"").is_some() {
            return;
        }
        i.input = rest;
        self.parts.push(Part::Tilde(prefix));
    }

    fn literal(&mut self, text: &[u8]) {
        match self.parts.last_mut() {
            Some(Part::Literal(last)) => last.extend_from_slice(text),
            _ => self.parts.push(Part::Literal(text.into())),
        }
    }

    fn quoted(&mut self, text: &[u8]) {
        match self.parts.last_mut() {
            Some(Part::Quoted(last)) => last.extend_from_slice(text),
            _ => self.parts.push(Part::Quoted(text.into())),
        }
    }
}
