//! Shell arithmetic.
#![allow(unused_variables)]

use crate::exec::{Flow, Interpreter};
use crate::syntax::ast::Word;

impl Interpreter<'_> {
    /// Evaluates an expression that is already expanded. After an error, which is reported as coming from `command`
    /// (`let`, `((`, `[[`), it gives `None`.
    pub fn evaluate(&mut self, expression: &[u8], command: &str) -> Flow<Option<i64>> {
        todo!()
    }

    /// Expands, traces and evaluates the word of `(( … ))` or of an arithmetic `for`; `None` after an error.
    pub fn evaluate_command(&mut self, word: &Word) -> Flow<Option<i64>> {
        todo!()
    }
}
