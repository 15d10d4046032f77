//! Finds the top-level lines that are left as they are, because bash may read more in their layout than the tree shows.

use std::convert::Infallible;
use std::ops::ControlFlow::{self, Break, Continue};

use bstr::ByteSlice;
use foldhash::HashSet;

use super::source::{BYTE_ORDER_MARK, Source};
use crate::syntax::ast::{Argument, AssignedValue, Command, CommandKind, Item, Line, Pipeline, Program, Word};
use crate::syntax::visit::{self, Role, Visitor};

pub struct Verbatim<'a> {
    source: Source<'a>,
    /// The aliases that the text defines and that may be more than a command, such as `alias skip='#'`.
    aliases: HashSet<Vec<u8>>,
}

impl<'a> Verbatim<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut aliases = Aliases::default();
        let Continue(()) = visit::walk_program(&mut aliases, program);
        Verbatim { source: Source(&program.source), aliases: aliases.0 }
    }

    pub fn keeps(&mut self, line: &Line) -> bool {
        let text = self.source.text(line.list.span);
        // A warning is of a here-document that is not closed in the usual way. After a byte-order mark, what looks like
        // a comment is a command. `!(a)` is a glob under extglob.
        !line.warnings.is_empty()
            || text.starts_with(BYTE_ORDER_MARK)
            || text.ends_with(b"\\")
            || line.negates_subshell
            || visit::walk_list(self, &line.list).is_break()
    }
}

impl Visitor for Verbatim<'_> {
    type Break = ();

    /// A lone `!` or `time` needs the very `;` or newline that follows it.
    fn pipeline(&mut self, pipeline: &Pipeline) -> ControlFlow<()> {
        if pipeline.stages.is_empty() { Break(()) } else { visit::walk_pipeline(self, pipeline) }
    }

    fn word(&mut self, word: &Word, _: Role) -> ControlFlow<()> {
        let is_alias = word.literal().is_some_and(|name| self.aliases.contains(name));
        if is_alias { Break(()) } else { visit::walk_parts(self, &word.parts) }
    }
}

#[derive(Default)]
struct Aliases(HashSet<Vec<u8>>);

impl Visitor for Aliases {
    type Break = Infallible;

    fn command(&mut self, command: &Command) -> ControlFlow<Infallible> {
        if let CommandKind::Simple(simple) = &command.kind
            && let [Argument::Word(name), definitions @ ..] = simple.arguments.as_slice()
            && name.constant().is_some_and(|name| name == b"alias")
        {
            let definitions = definitions.iter().filter_map(definition);
            let unusual = definitions.filter(|(_, value)| !value.is_some_and(is_whole_command));
            self.0.extend(unusual.map(|(name, _)| name.to_vec()));
        }
        visit::walk_command(self, command)
    }
}

/// An alias's name, and its value if no expansion decides that.
fn definition(argument: &Argument) -> Option<(&[u8], Option<&[u8]>)> {
    match argument {
        Argument::Assignment(assignment) => match &assignment.value {
            AssignedValue::Scalar(value) => Some((assignment.name.as_slice(), value.constant())),
            AssignedValue::Array(_) => None,
        },
        Argument::Word(word) => match word.constant() {
            Some(text) => text.split_once_str("=").map(|(name, value)| (name, Some(value))),
            None => word.text().split_once_str("=").map(|(name, _)| (name, None)),
        },
    }
}

/// Whether `;` and a newline mean the same after `text`.
fn is_whole_command(text: &[u8]) -> bool {
    let Ok(program) = super::parse(text) else { return false };
    let [line] = program.lines.as_slice() else { return false };
    line.warnings.is_empty()
        && matches!(line.list.items.last(), Some(Item::Foreground(_)))
        && text[line.span.end..].iter().all(|&byte| super::source::is_blank(byte))
}
