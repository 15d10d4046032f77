//! Expands aliases. Bash does so as it reads, so here a line that has one is rewritten as text and parsed again.

use std::convert::Infallible;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::{Flow, Interpreter};
use crate::options::Opt;
use crate::syntax::ast::{Argument, Command, CommandKind, Line, Word};
use crate::syntax::visit::{self, Visitor};

/// A text, and which of its parts aliases have put there.
#[derive(Default)]
pub(super) struct Rewritten {
    pub(super) text: Vec<u8>,
    expansions: Vec<Expansion>,
}

struct Expansion {
    alias: Vec<u8>,
    range: Range<usize>,
    /// Whether the alias ends in a blank, which makes the next word eligible too.
    chains: bool,
}

/// Looks for the first word that is to be replaced.
struct Search<'a, 't> {
    shell: &'a Interpreter<'t>,
    source: &'a Arc<[u8]>,
    expansions: &'a [Expansion],
    first: Option<Range<usize>>,
}

impl Interpreter<'_> {
    #[inline]
    pub(super) fn expands_aliases(&self) -> bool {
        self.is_on(Opt::ExpandAliases) && !self.state.aliases.is_empty()
    }

    /// Whether one of the commands in `line` starts with an alias.
    pub(super) fn has_alias(&self, source: &Arc<[u8]>, line: &Line) -> bool {
        self.expands_aliases() && self.first_alias(source, std::slice::from_ref(line), &[]).is_some()
    }

    fn first_alias(&self, source: &Arc<[u8]>, lines: &[Line], expansions: &[Expansion]) -> Option<Range<usize>> {
        let mut search = Search { shell: self, source, expansions, first: None };
        let ControlFlow::Continue(()) = lines.iter().try_for_each(|line| visit::walk_list(&mut search, &line.list));
        search.first
    }

    /// Replaces the first alias in `lines`, which were parsed from `source`, and says whether there was one.
    pub(super) fn expand_alias(&self, source: &Arc<[u8]>, lines: &[Line], rewritten: &mut Rewritten) -> Flow<bool> {
        let found = self.expands_aliases().then(|| self.first_alias(source, lines, &rewritten.expansions));
        let Some(word) = found.flatten() else { return Ok(false) };
        let alias = source[word.clone()].to_vec();
        let value = self.state.aliases.get(&alias).map_or(&[][..], |value| &value[..]);
        self.task.tick_by(rewritten.expansions.len())?;
        rewritten.text = [&source[..word.start], value, &source[word.end..]].concat();
        let moved = |at: usize| if at >= word.end { at - word.len() + value.len() } else { at };
        for Expansion { range, .. } in &mut rewritten.expansions {
            *range = moved(range.start)..moved(range.end);
        }
        let chains = matches!(value.last(), Some(b' ' | b'\t'));
        rewritten.expansions.push(Expansion { alias, range: word.start..word.start + value.len(), chains });
        Ok(true)
    }
}

impl Search<'_, '_> {
    fn consider(&mut self, word: &Word, is_name: bool) {
        let span = word.source.span;
        let is_alias =
            word.literal().is_some_and(|name| name == word.text() && self.shell.state.aliases.contains_key(name));
        if !is_alias || !Arc::ptr_eq(&word.source.source, self.source) {
            return;
        }
        let is_own = |outer: &Expansion| outer.alias == word.text() && outer.range.contains(&span.start);
        let leads_here = |before: &Expansion| {
            let gap = self.source.get(before.range.end..span.start).filter(|_| before.chains);
            gap.is_some_and(|gap| gap.iter().all(|byte| b" \t\\\n".contains(byte)))
        };
        let is_eligible = (is_name || self.expansions.iter().any(leads_here)) && !self.expansions.iter().any(is_own);
        if is_eligible && self.first.as_ref().is_none_or(|first| span.start < first.start) {
            self.first = Some(span.start..span.end);
        }
    }
}

impl Visitor for Search<'_, '_> {
    type Break = Infallible;

    fn command(&mut self, command: &Command) -> ControlFlow<Infallible> {
        match &command.kind {
            CommandKind::Simple(simple) => {
                // Bash stops looking for a command's name at a redirection that follows an assignment.
                let assigned = simple.assignments.first().map_or(usize::MAX, |first| first.source.span.start);
                let is_hidden = |word: &Word| {
                    command
                        .redirects
                        .iter()
                        .any(|redirect| (assigned..word.source.span.start).contains(&redirect.span.start))
                };
                for (index, argument) in simple.arguments.iter().enumerate() {
                    if let Argument::Word(word) = argument {
                        self.consider(word, index == 0 && !is_hidden(word));
                    }
                }
            }
            // The name after the keyword `function` is not where a command starts.
            CommandKind::Function(function) => {
                self.consider(&function.name, function.name.source.span.start == command.span.start);
            }
            _ => {}
        }
        visit::walk_command(self, command)
    }
}
