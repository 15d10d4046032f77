//! Syntax errors, and where the text that has them came from.

use bstr::BString;

use super::ast::{Program, Span};

/// Where a text comes from, which decides its line numbers and how its messages start.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    /// `bash`, or the path of a script.
    pub name: &'a [u8],
    /// `-c`, `eval`, `exit trap` and so on; empty for a script. Errors start `NAME: CONTEXT: line N: `.
    pub context: &'a str,
    pub first_line: u32,
}

impl Origin<'static> {
    /// The text of `bash -c`.
    pub const CALL: Self = Origin { name: b"bash", context: "-c", first_line: 1 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxErrorKind {
    /// Bash rejects the text.
    Invalid,
    /// Bash rejects the text, but more of it could make it valid.
    Incomplete,
    /// The text nests deeper than [`super::MAX_NESTING`]. That is a limit of ours, so the call stops.
    TooDeep,
    /// Its tree would take more than [`super::MAX_TREE`]. That stops the call too.
    TooLarge,
}

impl SyntaxErrorKind {
    pub fn is_over_limit(self) -> bool {
        matches!(self, Self::TooDeep | Self::TooLarge)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub kind: SyntaxErrorKind,
    /// Whole lines for stderr, each with its prefix and newline.
    pub message: BString,
    /// The status that bash gives.
    pub status: u8,
    /// Whether the shell exits even if the text came from `eval` or `source`, as it does for a mistake inside `$(…)`.
    pub ends_shell: bool,
    /// Whether bash only drops the line and reads on, as it does for a mistake inside an array literal.
    pub drops_line: bool,
    pub span: Span,
    /// The complete lines before the error, which bash would have run.
    pub before: Program,
}
