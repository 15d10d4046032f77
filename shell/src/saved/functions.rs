//! Saves functions as the texts that defined them, so that their line numbers and here-documents stay as they were.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Decoded, Decoder, Encoder};
use crate::StateError;
use crate::state::Function;
use crate::syntax::ast::{self, Command, CommandKind};
use crate::syntax::visit::{Visitor, walk_command, walk_program};
use crate::syntax::{self, Origin};
use crate::variables::Meter;

type Functions = BTreeMap<Vec<u8>, Function>;

const MISPLACED: StateError = StateError::Damaged("a function is not in its text");

pub(super) fn save(out: &mut Encoder, functions: &Functions) {
    let mut by_text = IndexMap::<_, Vec<_>>::new();
    for (name, function) in functions {
        by_text.entry(function.definition.name.source.source.as_ptr()).or_default().push((name, function));
    }
    out.list(by_text.values(), |out, group| {
        let first = &group[0].1.definition;
        out.bytes(&first.name.source.source);
        out.size(first.name.source.span.start);
        out.number(first.body.line);
        out.list(group, |out, (name, function)| {
            out.bytes(name);
            out.size(function.definition.name.source.span.start);
            out.bytes(&function.source);
            out.number(function.line);
            out.number(function.is_exported);
            out.number(function.is_readonly);
            out.number(function.is_traced);
        });
    });
}

pub(super) fn restore(from: &mut Decoder<'_>, meter: &Meter, most_memory: usize) -> Decoded<Functions> {
    let groups: Vec<Vec<_>> = from.list(|from| {
        let text = from.bytes()?;
        if meter.bytes().saturating_add(syntax::text_size(text)) > most_memory {
            return Err(StateError::TooLarge);
        }
        let definitions = Definitions::numbered(text, from.number()?, from.number()?)?;
        let mut uncharged_text = text.len();
        from.list(|from| {
            let name = from.bytes()?.to_vec();
            let definition = Arc::clone(definitions.at(from.number()?)?);
            let size = definition.tree_size;
            let function = Function {
                definition,
                source: from.bytes()?.into(),
                line: from.number()?,
                is_exported: from.flag()?,
                is_readonly: from.flag()?,
                is_traced: from.flag()?,
                _charge: Arc::new(meter.charge(size + std::mem::take(&mut uncharged_text))),
            };
            Ok((name, function))
        })
    })?;
    Ok(groups.into_iter().flatten().collect())
}

/// The definitions in a text, by the offsets of their names.
struct Definitions {
    text: Arc<[u8]>,
    found: BTreeMap<usize, Arc<ast::Function>>,
}

impl Definitions {
    /// Numbers the lines so that the body of the function at `offset` is on `line`: `eval` does not count from 1.
    /// As an `i32`, the line leaves room to count on.
    fn numbered(text: &[u8], offset: usize, line: i32) -> Decoded<Self> {
        let from_zero = Self::parse(text, 0);
        let first_line = line.unsigned_abs().checked_sub(from_zero.at(offset)?.body.line).ok_or(MISPLACED)?;
        Ok(Self::parse(text, first_line))
    }

    fn parse(text: &[u8], first_line: u32) -> Self {
        // The lines before a syntax error have run.
        let origin = Origin { first_line, ..Origin::CALL };
        let parsed = syntax::parse(text, origin).or_else(|error| syntax::parse_posix(text, origin).map_err(|_| error));
        let program = parsed.unwrap_or_else(|error| error.before);
        let mut definitions = Self { text: Arc::clone(&program.source), found: BTreeMap::new() };
        let ControlFlow::Continue(()) = wentle_runtime::grow_stack(|| walk_program(&mut definitions, &program));
        definitions
    }

    fn at(&self, offset: usize) -> Decoded<&Arc<ast::Function>> {
        self.found.get(&offset).ok_or(MISPLACED)
    }
}

impl Visitor for Definitions {
    type Break = Infallible;

    fn command(&mut self, command: &Command) -> ControlFlow<Infallible> {
        // What is between backticks is a text of its own, with other offsets.
        if let CommandKind::Function(function) = &command.kind
            && Arc::ptr_eq(&function.name.source.source, &self.text)
        {
            self.found.insert(function.name.source.span.start, Arc::clone(function));
        }
        walk_command(self, command)
    }
}
