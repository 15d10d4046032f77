//! Turns words into the fields, strings and patterns that commands take.
#![allow(unused_variables, clippy::ptr_arg)]

use crate::exec::{Flow, Interpreter};
use crate::syntax::ast::{Argument, Assignment, Part, Word};
use wentle_commands::common::pattern::Pattern;

/// The expanded words of a simple command.
#[derive(Debug, Default)]
pub struct Arguments {
    pub fields: Vec<Vec<u8>>,
    /// The array literals among the arguments of `declare` and its kin, which take them along with `fields`.
    pub arrays: Vec<ArrayArgument>,
}

/// An expanded `name=(…)`.
#[derive(Debug)]
pub struct ArrayArgument {}

impl Interpreter<'_> {
    /// Expands the name and arguments of a simple command.
    pub fn expand_arguments(&mut self, arguments: &[Argument]) -> Flow<Arguments> {
        todo!()
    }

    /// Every expansion, with splitting and globs, as for the words of `for`.
    pub fn expand_words(&mut self, words: &[Word]) -> Flow<Vec<Vec<u8>>> {
        todo!()
    }

    /// No splitting and no globs, as for the subject of `case`, a here-string and the operands of `[[ ]]`.
    pub fn expand_string(&mut self, word: &Word) -> Flow<Vec<u8>> {
        todo!()
    }

    /// The text of a pattern, in which backslashes protect what was quoted.
    pub fn expand_pattern(&mut self, word: &Word) -> Flow<Vec<u8>> {
        todo!()
    }

    /// Compiles the text of a pattern for `case` (`extglob` as the option is) or `[[ ]]` (always), heeding `nocasematch`.
    pub fn compile_pattern(&self, text: &[u8], extglob: bool) -> Flow<Pattern> {
        todo!()
    }

    /// The right side of `=~`, in which backslashes protect what was quoted.
    pub fn expand_regex(&mut self, word: &Word) -> Flow<Vec<u8>> {
        todo!()
    }

    /// The target of a redirection, or `None` if it is not one field: an ambiguous redirect, for the caller to report.
    pub fn expand_target(&mut self, word: &Word) -> Flow<Option<Vec<u8>>> {
        todo!()
    }

    /// The body of a here-document, or what `parse_template` gives.
    pub fn expand_template(&mut self, parts: &[Part]) -> Flow<Vec<u8>> {
        todo!()
    }

    /// The value of a prompt such as `PS4`: its backslash escapes, then its expansions.
    pub fn expand_prompt(&mut self, prompt: &[u8]) -> Flow<Vec<u8>> {
        todo!()
    }

    /// Expands, traces and performs an assignment of a command that has no name.
    pub fn assign(&mut self, assignment: &Assignment) -> Flow<()> {
        todo!()
    }

    /// Expands, traces and performs an assignment before a command, in the temporary scope that the caller has pushed.
    /// The command runs even if this has reported an error.
    pub fn assign_temporary(&mut self, assignment: &Assignment) -> Flow<()> {
        todo!()
    }
}
