//! The line numbers inside `$(…)`.
//!
//! Bash keeps a substitution as it would [print](crate::syntax::print) it, and reads that text again on the line of the
//! command around it. So in `$(for x in 1; do nosuch; done)` on line 1, `nosuch` is on line 3.

use std::sync::Arc;

use wentle_runtime::grow_stack;

use super::input::Joined;
use crate::syntax::ast::{Command, CommandKind, If, Item, List, RedirectKind, Span};

pub fn renumber(list: &mut List, source: &[u8], first_line: u32) {
    Counter { source, line: first_line, document_lines: 0 }.list(list);
}

/// Whether a newline, and not a `;`, separates the commands on either side of `gap`.
pub fn is_line_break(source: &[u8], gap: Span) -> bool {
    Joined(&source[gap.start..gap.end]).find(|byte| !byte.is_ascii_whitespace()) != Some(b';')
}

struct Counter<'a> {
    source: &'a [u8],
    line: u32,
    /// The lines of the here-documents that follow the current one.
    document_lines: usize,
}

impl Counter<'_> {
    fn skip(&mut self, lines: usize) {
        self.line = self.line.saturating_add(u32::try_from(lines).unwrap_or(u32::MAX));
    }

    fn list(&mut self, list: &mut List) {
        let mut previous_end = None;
        for item in &mut list.items {
            let (and_or, in_foreground) = match item {
                Item::Foreground(and_or) => (and_or, true),
                Item::Background(and_or) => (Arc::make_mut(and_or), false),
            };
            let gap = previous_end.map(|start| Span { start, end: and_or.span.start });
            self.skip(usize::from(gap.is_some_and(|gap| is_line_break(self.source, gap))));
            previous_end = in_foreground.then_some(and_or.span.end);
            let pipelines = [&mut and_or.first].into_iter().chain(and_or.rest.iter_mut().map(|(_, next)| next));
            for stage in pipelines.flat_map(|pipeline| &mut pipeline.stages) {
                grow_stack(|| self.command(Arc::make_mut(stage)));
            }
            let document_lines = std::mem::take(&mut self.document_lines);
            self.skip(document_lines);
        }
    }

    /// A list that starts on the next line.
    fn block(&mut self, list: &mut List) {
        self.skip(1);
        self.list(list);
    }

    fn command(&mut self, command: &mut Command) {
        command.line = self.line;
        match &mut command.kind {
            CommandKind::Simple(_) | CommandKind::Arithmetic(_) | CommandKind::Conditional(_) => {
                let text = &self.source[command.span.start..command.span.end];
                let breaks = memchr::memchr_iter(b'\n', text).filter(|&newline| !text[..newline].ends_with(b"\\"));
                self.skip(breaks.count());
            }
            CommandKind::Group(list) => self.list(list),
            CommandKind::Subshell(list) => self.list(Arc::make_mut(list)),
            CommandKind::If(clause) => self.if_clause(clause),
            CommandKind::Loop(clause) => {
                self.list(&mut clause.condition);
                self.block(&mut clause.body);
                self.skip(1);
            }
            CommandKind::For(clause) | CommandKind::Select(clause) => self.for_body(&mut clause.body),
            CommandKind::ArithmeticFor(clause) => self.for_body(&mut clause.body),
            CommandKind::Case(clause) => {
                for arm in &mut clause.arms {
                    self.skip(1);
                    self.block(&mut arm.body);
                    self.skip(1);
                }
                self.skip(1);
            }
            CommandKind::Function(function) => {
                self.skip(2);
                self.command(Arc::make_mut(&mut Arc::make_mut(function).body));
                self.skip(1);
            }
            CommandKind::Coproc(coproc) => self.command(Arc::make_mut(&mut coproc.body)),
        }
        for redirect in &command.redirects {
            if let RedirectKind::HereDocument(document) = &redirect.kind {
                self.document_lines += memchr::memchr_iter(b'\n', document.text()).count() + 2;
            }
        }
    }

    fn if_clause(&mut self, clause: &mut If) {
        for (index, branch) in clause.branches.iter_mut().enumerate() {
            self.skip(if index > 0 { 2 } else { 0 });
            self.list(&mut branch.condition);
            self.block(&mut branch.body);
        }
        if let Some(otherwise) = &mut clause.otherwise {
            self.skip(1);
            self.block(otherwise);
        }
        self.skip(clause.branches.len());
    }

    fn for_body(&mut self, body: &mut List) {
        self.skip(1);
        self.block(body);
        self.skip(1);
    }
}
