//! Questions that are answered on the standard input, as for `rm -i`.

use crate::{Context, Input, Recover, Result, bytes};

/// Asks questions. Like stdio it reads ahead, so a program keeps one for all of its questions.
pub struct Prompt<'a>(Input<'a>);

impl<'a> Prompt<'a> {
    /// Reads nothing until the first question.
    pub fn new(cx: &Context<'a>) -> Self {
        Self(cx.stdin())
    }

    /// Prints `NAME: question? ` and reads the answer. The end of the input is a no.
    pub fn ask(&mut self, cx: &mut Context<'_>, question: impl AsRef<[u8]>) -> Result<bool> {
        cx.write_stderr_now(bytes![cx.name(), ": ", question.as_ref(), "? "])?;
        let is_yes = matches!(self.0.line(b'\n').read_error()?, Ok(Some([b'y' | b'Y', ..])));
        self.0.give_back();
        Ok(is_yes)
    }
}
