//! The grammar of bash: text in, a tree with spans out.

pub mod ast;
mod braces;
mod error;
mod grammar;
pub mod names;
pub mod print;
pub mod profile;
pub mod visit;
mod word;

use std::sync::Arc;

use ast::{ArrayElement, Assignment, Parameter, Part, Program, Reference, Span, Word};
pub use error::{Origin, SyntaxError, SyntaxErrorKind};
pub use grammar::decode_ansi_c;
pub use grammar::input::Joined;
use grammar::input::{Cursor, Input, Parsed, new_input};
use grammar::parts::{Place, Tildes, field_at, word_at};
pub use grammar::renumber::is_line_break;
use grammar::{assignment, list, parameter};

/// How deep commands, substitutions and braces may nest.
pub const MAX_NESTING: usize = 200;

/// How much memory the tree of one text may take: about 100,000 short commands.
pub const MAX_TREE: usize = 160 << 20;

/// Roughly the memory that reading `text` takes beside its tree: two copies, and a table of its lines and comments.
pub fn text_size(text: &[u8]) -> usize {
    2 * text.len() + 16 * memchr::memchr_iter(b'\n', text).count()
}

/// The stop for a text that fails with [`SyntaxErrorKind::TooLarge`].
pub fn too_large() -> wentle_runtime::Stop {
    wentle_runtime::Stop::limit("the text has too many commands and words; use a loop, and keep its data in a file")
}

/// Parses a call, a script or the argument of `eval`.
pub fn parse(text: &[u8], origin: Origin<'_>) -> Result<Program, Box<SyntaxError>> {
    reading(text, origin, |i, _| program(i))
}

/// Like [`parse`], in POSIX mode, where the apostrophe in `"${name:-it's}"` opens no quote.
pub fn parse_posix(text: &[u8], origin: Origin<'_>) -> Result<Program, Box<SyntaxError>> {
    reading(text, origin, |i, _| program(in_posix_mode(i)))
}

/// Whether [`parse_posix`] may read `text` in another way than [`parse`].
pub fn depends_on_posix(text: &[u8]) -> bool {
    text.contains(&b'\'')
        && reading(text, Origin::CALL, |i, _| {
            drop(program(in_posix_mode(i)));
            i.state.has_plain_apostrophe
        })
}

/// What a quoted `${…}` becomes in POSIX mode, if it ends earlier there, as `"${x:-'a}'}"` does.
pub fn reread_as_posix(parameter: &Parameter, origin: Origin<'_>) -> Option<Word> {
    let text = Some(parameter.source.text()).filter(|text| text.contains(&b'\''))?;
    let word = reading(text, origin, |i, whole| word_at(in_posix_mode(i), whole, Place::DoubleQuotes).ok());
    word.filter(|word| word.parts.len() > 1)
}

fn in_posix_mode<'i, 'a>(i: &'i mut Input<'a>) -> &'i mut Input<'a> {
    i.state.is_posix = true;
    i
}

fn program(i: &mut Input<'_>) -> Result<Program, Box<SyntaxError>> {
    match list::program(i) {
        (program, None) => Ok(program),
        (before, Some(fault)) => Err(fault.into_error(i, before)),
    }
}

/// Whether bash would read another line after `text`, which ends in a newline and gave `program` and `error`.
pub fn is_open(text: &[u8], program: &Program, error: Option<&SyntaxError>) -> bool {
    let backslashes = text.iter().rev().skip(1).take_while(|&&byte| byte == b'\\').count();
    error.is_some_and(|error| error.kind == SyntaxErrorKind::Incomplete)
        || program.lines.iter().any(|line| !line.warnings.is_empty())
        || backslashes % 2 == 1
}

/// Parses all of `text` as one unquoted word, blanks and operators included.
/// A mistake in it becomes an [`ast::Part::Invalid`].
pub fn parse_word(text: &[u8], origin: Origin<'_>) -> Word {
    lone_word(text, origin, Place::Unquoted(Tildes::AtStart))
}

/// Like [`parse_word`], with brace expansion, as for the words of `compgen -W`.
pub fn parse_field(text: &[u8], origin: Origin<'_>) -> Word {
    reading(text, origin, |i, whole| field_at(i, whole).ok()).unwrap_or_else(|| parse_word(text, origin))
}

/// Parses `text` as the body of a here-document, as for `PS4` and `${x@P}`.
/// A mistake in it becomes an [`ast::Part::Invalid`].
pub fn parse_template(text: &[u8], origin: Origin<'_>) -> Word {
    lone_word(text, origin, Place::HereDocument)
}

/// Parses a word that looks like an assignment as one.
pub fn parse_assignment(text: &[u8], origin: Origin<'_>) -> Option<Assignment> {
    reading(text, origin, |i, whole| assignment::shape(i, whole)?.assign(i, 0, None).ok())
}

/// Parses `name` or `name[subscript]`.
pub fn parse_reference(text: &[u8], origin: Origin<'_>) -> Option<Reference> {
    reading(text, origin, |i, _| to_the_end(parameter::reference(i), i))
}

/// Parses what the value of `x` may be in `${!x}`: a reference, a number or a special parameter.
pub fn parse_parameter(text: &[u8], origin: Origin<'_>) -> Option<Parameter> {
    reading(text, origin, |i, whole| to_the_end(parameter::subscripted(i, whole), i))
}

/// Parses `(…)`, as in `declare -a 'x=(1 2)'`.
pub fn parse_array(text: &[u8], origin: Origin<'_>) -> Result<Vec<ArrayElement>, Box<SyntaxError>> {
    reading(text, origin, |i, _| {
        assignment::lone_array(i).map_err(|failure| failure.into_fault(i).into_error(i, Program::default()))
    })
}

fn reading<T>(text: &[u8], origin: Origin<'_>, parser: impl FnOnce(&mut Input<'_>, Span) -> T) -> T {
    let source = Arc::from(text);
    wentle_runtime::grow_stack(|| parser(&mut new_input(&source, origin), Span { start: 0, end: text.len() }))
}

fn to_the_end<T>(result: Parsed<T>, i: &Input<'_>) -> Option<T> {
    result.ok().filter(|_| i.input.is_empty())
}

fn lone_word(text: &[u8], origin: Origin<'_>, place: Place) -> Word {
    reading(text, origin, |i, whole| {
        word_at(i, whole, place).unwrap_or_else(|failure| {
            let parts = vec![Part::Invalid(failure.into_fault(i).first_message())];
            Word { parts, braces: None, source: i.excerpt(whole) }
        })
    })
}

#[cfg(test)]
mod tests;
