//! Lays out a call or a script for a person to read.
//!
//! [`layout`] walks the tree and tells a [`writer`] what comes next. The writer fits the comments and here-documents
//! back in, and fills a [`page`], which breaks what is too long. The [`gate`] then reads the result as a stranger would.

mod error;
mod gate;
mod layout;
mod page;
mod source;
mod verbatim;
mod words;
mod writer;

pub use error::{FormatError, FormatErrorKind};

use crate::syntax::ast::Program;
use crate::syntax::{self, Origin, SyntaxError};

/// The most bytes in a text. Its tree can be hundreds of times as large, and no budget is there to stop that.
const LONGEST: usize = 4 << 20;

/// Lays out a call or a script so that a person can read it: indented blocks, even spacing, and long lists broken after
/// their operators. Comments, quoting and here-documents are kept byte for byte, and formatting the result changes
/// nothing.
///
/// ```
/// let call = wentle::format("cd src;for f in *.rs;do wc -l \"$f\"|cut -c1-8;done # sizes")?;
/// assert_eq!(call, b"cd src; for f in *.rs; do\n  wc -l \"$f\" | cut -c1-8\ndone # sizes\n");
///
/// let error = wentle::format("echo a\nfi").unwrap_err();
/// assert_eq!(error.to_string(), "line 2: syntax error near unexpected token `fi'");
/// # Ok::<(), wentle::FormatError>(())
/// ```
///
/// # Errors
///
/// If the text is not bash or is over a limit. The result is also parsed again, and withheld unless it is the same
/// program.
pub fn format(text: impl AsRef<[u8]>) -> Result<Vec<u8>, FormatError> {
    format_with(text.as_ref(), layout::lay_out)
}

fn format_with(text: &[u8], lay_out: impl FnOnce(&Program) -> Vec<u8>) -> Result<Vec<u8>, FormatError> {
    if text.len() > LONGEST {
        return Err(FormatError::too_long());
    }
    if let Some(offset) = memchr::memchr(0, text) {
        return Err(FormatError::binary(text, offset));
    }
    let program = parse(text).map_err(|error| FormatError::syntax(text, &error))?;
    let formatted = lay_out(&program);
    if formatted != text {
        gate::check(&program, &formatted)?;
    }
    Ok(formatted)
}

fn parse(text: &[u8]) -> Result<Program, Box<SyntaxError>> {
    syntax::parse(text, Origin { name: b"", context: "", first_line: 1 })
}

#[cfg(test)]
mod tests;
