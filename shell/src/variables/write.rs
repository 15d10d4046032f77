//! Assigns variables as the shell does: through namerefs, and as their attributes say.
#![allow(unused_variables)]

use super::Text;
use crate::exec::{Flow, Interpreter};

impl Interpreter<'_> {
    /// Assigns `name` or `name[subscript]`, as `for`, `read`, `printf -v` and `cd` do. Gives `false` after reporting
    /// that it cannot, as for a readonly variable.
    pub fn set_variable(&mut self, reference: &[u8], value: impl Into<Text>) -> Flow<bool> {
        todo!()
    }

    /// Assigns the variable of a `for` loop, which repoints a nameref instead of following it.
    pub fn set_loop_variable(&mut self, name: &[u8], value: impl Into<Text>) -> Flow<bool> {
        todo!()
    }

    /// Makes `name` an array of `values`, as `read -a` does. With an `origin`, the other elements stay.
    pub fn set_array(&mut self, name: &[u8], origin: Option<i64>, values: Vec<Text>) -> Flow<bool> {
        todo!()
    }

    /// Unsets `name`. Gives `false`, silently, if it is readonly.
    pub fn unset_variable(&mut self, name: &[u8]) -> Flow<bool> {
        todo!()
    }
}
