//! Reads variables as the shell does: through namerefs, and with the computed ones up to date.
#![allow(unused_variables)]

use super::Text;
use crate::exec::{Flow, Interpreter};

impl Interpreter<'_> {
    /// The value of `$name`, if it is set.
    pub fn variable(&mut self, name: &[u8]) -> Flow<Option<Text>> {
        todo!()
    }

    /// `test -v reference`.
    pub fn is_set(&mut self, reference: &[u8]) -> Flow<bool> {
        todo!()
    }

    /// The characters that split fields.
    pub fn ifs(&self) -> Text {
        todo!()
    }
}
