//! The grammar of bash: text in, a tree with spans out.

pub mod ast;
mod braces;
mod error;
mod word;

use ast::{ArrayElement, Assignment, Parameter, Program, Reference, Word};
#[allow(unused_imports)]
pub use error::{Origin, SyntaxError, SyntaxErrorKind};

/// How deep commands, substitutions and braces may nest.
pub const MAX_NESTING: usize = 200;

/// Parses a call, a script or the argument of `eval`.
pub fn parse(_text: &[u8], _origin: Origin<'_>) -> Result<Program, Box<SyntaxError>> {
    unimplemented!()
}

/// Parses all of `text` as one unquoted word, blanks and operators included.
/// A mistake in it becomes an [`ast::Part::Invalid`].
pub fn parse_word(_text: &[u8], _origin: Origin<'_>) -> Word {
    unimplemented!()
}

/// Parses `text` as the body of a here-document, as for `PS4` and `${x@P}`.
/// A mistake in it becomes an [`ast::Part::Invalid`].
pub fn parse_template(_text: &[u8], _origin: Origin<'_>) -> Word {
    unimplemented!()
}

/// Parses `name` or `name[subscript]`.
pub fn parse_reference(_text: &[u8], _origin: Origin<'_>) -> Option<Reference> {
    unimplemented!()
}

/// Parses what the value of `x` may be in `${!x}`: a reference, a number or a special parameter.
pub fn parse_parameter(_text: &[u8], _origin: Origin<'_>) -> Option<Parameter> {
    unimplemented!()
}

/// Parses the `name=`, `name+=` or `name[subscript]=` of an expanded argument of `declare`.
/// The rest is the value, as one [`ast::Part::Quoted`].
pub fn parse_assignment(_text: &[u8], _origin: Origin<'_>) -> Option<Assignment> {
    unimplemented!()
}

/// Parses `(…)`, as in `declare -a 'x=(1 2)'`.
pub fn parse_array(_text: &[u8], _origin: Origin<'_>) -> Result<Vec<ArrayElement>, Box<SyntaxError>> {
    unimplemented!()
}
