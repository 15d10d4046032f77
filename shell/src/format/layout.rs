//! Lays out lines, lists and compound commands.
//!
//! Each choice between one line and a block has to come out the same for its own result, or a second run would differ.

use std::ops::ControlFlow::{self, Break};

use super::source::{Source, between, is_blank};
use super::verbatim::Verbatim;
use super::writer::{Fit, Writer};
use crate::syntax::ast::{
    AndOr, Case, CaseArm, Command, CommandKind, For, Function, If, Item, List, Pipeline, Program, Span,
};
use crate::syntax::is_line_break;
use crate::syntax::visit::{self, Visitor};

/// The most bytes, not counting blanks, in a `{ }`, a `( )` or an arm of a `case` that stays on its one line.
const SHORT: usize = 60;

pub fn lay_out(program: &Program) -> Vec<u8> {
    let mut writer = Writer::new(program);
    let mut verbatim = Verbatim::new(program);
    // A comment must not become the line that names the interpreter.
    if !program.source.starts_with(b"#!") && program.source.trim_ascii_start().starts_with(b"#!") {
        writer.page.newline();
    }
    for line in &program.lines {
        writer.start_line(line.span.start);
        if verbatim.keeps(line) {
            writer.copy_lines(line.list.span);
        } else {
            writer.on_one_line(&line.list);
        }
    }
    writer.finish_lines(program.source.len());
    writer.page.render()
}

/// Whether a command is laid out with indented lines.
pub fn is_block(source: Source<'_>, command: &Command) -> bool {
    match &command.kind {
        CommandKind::Group(list) => !is_one_liner(source, list.span, list),
        CommandKind::Subshell(list) => !is_one_liner(source, list.span, list),
        CommandKind::Function(function) => is_block(source, &function.body),
        CommandKind::Coproc(coproc) => is_block(source, &coproc.body),
        kind => is_control(kind),
    }
}

fn is_control(kind: &CommandKind) -> bool {
    use CommandKind::{ArithmeticFor, Case, For, If, Loop, Select};
    matches!(kind, If(_) | Loop(_) | For(_) | Select(_) | ArithmeticFor(_) | Case(_))
}

/// Whether `span`, which holds `list`, stays on the one line that it has in the text.
fn is_one_liner(source: Source<'_>, span: Span, list: &List) -> bool {
    struct FindControl;

    impl Visitor for FindControl {
        type Break = ();

        fn command(&mut self, command: &Command) -> ControlFlow<()> {
            if is_control(&command.kind) { Break(()) } else { visit::walk_command(self, command) }
        }
    }

    source.is_short(span, SHORT) && visit::walk_list(&mut FindControl, list).is_continue()
}

/// Each item of a list, with what lies before it.
fn with_gaps(list: &List) -> impl Iterator<Item = (Span, &Item)> {
    let ends = [list.span.start].into_iter().chain(list.items.iter().map(|item| item.and_or().span.end));
    ends.zip(&list.items).map(|(end, item)| (between(end, item.and_or().span.start), item))
}

fn first_start(list: &List) -> usize {
    list.items.first().map_or(list.span.end, |first| first.and_or().span.start)
}

impl<'a> Writer<'a> {
    /// Whether one of the list's commands starts a line in the text.
    pub fn spans_lines(&self, list: &List) -> bool {
        with_gaps(list).any(|(gap, _)| self.source.ends_line(gap))
    }

    /// Commands that are one line to bash, though each may have a block.
    fn on_one_line(&mut self, list: &'a List) {
        self.group(|writer| {
            for (index, (gap, item)) in with_gaps(list).enumerate() {
                if index > 0 {
                    writer.semicolon_after(list.items.get(index - 1));
                    writer.space_before(gap.end);
                }
                writer.item(item);
            }
        });
    }

    /// Commands between a `(` and a `)` on their line.
    pub fn parenthesized(&mut self, list: &'a List) {
        let first = between(first_start(list), list.span.end);
        self.keep_apart(first, b"(");
        self.on_one_line(list);
        if !self.awaits_document() && !self.has_comment_before(list.span.end) {
            self.keep_apart(first, b"(");
        }
    }

    /// Commands as an indented block.
    pub fn body(&mut self, list: &'a List) {
        self.block(between(first_start(list), list.span.end), |writer| writer.on_own_lines(list));
    }

    /// Bash reads a substitution line by line as it does a script, so there each `;` stays.
    fn on_own_lines(&mut self, list: &'a List) {
        for (index, (gap, item)) in with_gaps(list).enumerate() {
            let keeps_separator = index > 0 && self.is_in_substitution;
            if keeps_separator && !is_line_break(self.source.0, gap) {
                self.put(";");
            }
            if keeps_separator && !self.source.ends_line(gap) {
                self.put(" ");
            } else {
                self.start_line(gap.end);
            }
            self.item(item);
        }
    }

    fn semicolon_after(&mut self, item: Option<&Item>) {
        if let Some(Item::Foreground(_)) = item {
            self.put(";");
        }
    }

    fn item(&mut self, item: &'a Item) {
        self.group(|writer| writer.and_or(item.and_or()));
        if let Item::Background(_) = item {
            self.put(" &");
        }
    }

    fn and_or(&mut self, and_or: &'a AndOr) {
        self.pipeline(&and_or.first);
        for (before, (connector, pipeline)) in and_or.pipelines().zip(&and_or.rest) {
            let fit = pipeline.stages.first().map_or(Fit::AnyLine, |first| self.fit(first));
            self.operator(connector.text(), between(before.span.end, pipeline.span.start), fit);
            self.pipeline(pipeline);
        }
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline) {
        let Some(first) = pipeline.stages.first() else { return };
        self.group(|writer| {
            // The tree has only the sum of `!` and `time`.
            let prefix: Vec<u8> = writer.source.joined(between(pipeline.span.start, first.span.start)).collect();
            for word in prefix.split(|&byte| is_blank(byte)).filter(|word| !word.is_empty()) {
                writer.put_owned([word, b" "].concat());
            }
            writer.command(first);
            for (before, stage) in pipeline.stages.iter().zip(&pipeline.stages[1..]) {
                let pipe = if before.redirects.last().is_some_and(|last| last.implicit) { "|&" } else { "|" };
                writer.operator(pipe, between(before.span.end, stage.span.start), writer.fit(stage));
                writer.command(stage);
            }
        });
    }

    /// The bracket that opens a block would be alone on the next line.
    fn fit(&self, command: &Command) -> Fit {
        if self.opens_bracket(command) { Fit::SameLine } else { Fit::AnyLine }
    }

    fn opens_bracket(&self, command: &Command) -> bool {
        matches!(command.kind, CommandKind::Group(_) | CommandKind::Subshell(_)) && is_block(self.source, command)
    }

    fn command(&mut self, command: &'a Command) {
        match &command.kind {
            CommandKind::Simple(simple) => return self.simple(simple, &command.redirects),
            CommandKind::Group(list) => self.braces(list),
            CommandKind::Subshell(list) => self.subshell(list),
            CommandKind::If(clause) => self.if_clause(clause),
            CommandKind::Loop(clause) => {
                self.header(clause.kind.text(), &clause.condition, "do");
                self.loop_body(&clause.body);
            }
            CommandKind::For(clause) => self.for_clause("for ", clause),
            CommandKind::Select(clause) => self.for_clause("select ", clause),
            CommandKind::ArithmeticFor(clause) => {
                self.put("for ");
                self.arithmetic(clause.header);
                self.put("; do");
                self.loop_body(&clause.body);
            }
            CommandKind::Case(clause) => self.case_clause(clause, command),
            CommandKind::Arithmetic(expression) => self.arithmetic(expression.source.span),
            CommandKind::Conditional(condition) => {
                self.put("[[ ");
                self.condition(condition);
                self.put(" ]]");
            }
            CommandKind::Function(function) => self.function(function, command.span.start),
            CommandKind::Coproc(coproc) => {
                self.put("coproc ");
                if let Some(name) = &coproc.name {
                    self.word(name);
                    self.put(" ");
                }
                self.command(&coproc.body);
            }
        }
        self.group(|writer| {
            for redirect in command.redirects.iter().filter(|redirect| !redirect.implicit) {
                writer.space_before(redirect.span.start);
                writer.redirect(redirect);
            }
        });
    }

    /// Traces and error messages show the expression with its blanks, so they stay.
    fn arithmetic(&mut self, expression: Span) {
        self.put("((");
        self.copy(expression);
        self.put("))");
    }

    fn braces(&mut self, list: &'a List) {
        self.put("{");
        if is_one_liner(self.source, list.span, list) {
            self.put(" ");
            self.flat(|writer| writer.on_one_line(list));
            self.semicolon_after(list.items.last());
            self.put(" ");
        } else {
            self.body(list);
        }
        self.put("}");
    }

    fn subshell(&mut self, list: &'a List) {
        self.put("(");
        if is_one_liner(self.source, list.span, list) {
            self.flat(|writer| writer.parenthesized(list));
        } else {
            self.body(list);
        }
        self.put(")");
    }

    /// `if …; then`, `while …; do` and their kin.
    fn header(&mut self, opener: &'static str, condition: &'a List, closer: &'static str) {
        self.put(opener);
        let is_one_command = condition.items.len() == 1 && !self.has_comment_before(first_start(condition));
        if self.spans_lines(condition) && !is_one_command {
            self.body(condition);
        } else {
            self.put(" ");
            self.on_one_line(condition);
            self.semicolon_after(condition.items.last());
            self.put(" ");
        }
        self.put(closer);
    }

    fn if_clause(&mut self, clause: &'a If) {
        for (index, branch) in clause.branches.iter().enumerate() {
            self.header(if index == 0 { "if" } else { "elif" }, &branch.condition, "then");
            self.body(&branch.body);
        }
        if let Some(otherwise) = &clause.otherwise {
            self.put("else");
            self.body(otherwise);
        }
        self.put("fi");
    }

    fn for_clause(&mut self, keyword: &'static str, clause: &'a For) {
        self.put(keyword);
        self.put(&clause.name);
        if let Some(words) = &clause.words {
            self.group(|writer| {
                match words.first().map(|first| first.source.span.start) {
                    Some(first) if writer.has_comment_before(first) => writer.finish_lines(first),
                    _ => writer.put(" "),
                }
                writer.put("in");
                words.iter().for_each(|word| writer.next_word(word));
            });
        }
        self.put("; do");
        self.loop_body(&clause.body);
    }

    fn loop_body(&mut self, body: &'a List) {
        self.body(body);
        self.put("done");
    }

    fn case_clause(&mut self, clause: &'a Case, command: &Command) {
        self.put("case ");
        self.word(&clause.subject);
        self.put(" in");
        let redirect = command.redirects.iter().find(|redirect| !redirect.implicit);
        let end = redirect.map_or(command.span.end, |first| first.span.start);
        let start = clause.arms.first().map_or(end, |first| first.span.start);
        self.block(between(start, end), |writer| clause.arms.iter().for_each(|arm| writer.arm(arm)));
        self.put("esac");
    }

    fn arm(&mut self, arm: &'a CaseArm) {
        self.start_line(arm.span.start);
        let has_terminator = arm.body.span.end < arm.span.end;
        let commands_end = arm.body.items.last().map_or(arm.body.span.start, |last| last.and_or().span.end);
        let end = if has_terminator { arm.body.span.end } else { commands_end };
        let is_short = is_one_liner(self.source, between(arm.span.start, commands_end), &arm.body);
        if is_short && !self.source.has_newline(between(commands_end, end)) {
            self.flat(|writer| {
                writer.patterns(arm);
                writer.put(if arm.body.items.is_empty() { "" } else { " " });
                writer.on_one_line(&arm.body);
            });
            self.put(" ");
            self.put(arm.terminator.text());
        } else {
            self.patterns(arm);
            self.body(&arm.body);
            self.group(|writer| {
                writer.page.hang();
                writer.put(arm.terminator.text());
            });
        }
    }

    fn patterns(&mut self, arm: &'a CaseArm) {
        self.group(|writer| {
            if writer.source.text(arm.span).starts_with(b"(") {
                writer.put("(");
            }
            for (index, pattern) in arm.patterns.iter().enumerate() {
                if index > 0 {
                    writer.put(" |");
                    let gap = between(arm.patterns[index - 1].source.span.end, pattern.source.span.start);
                    writer.space(writer.source.has_newline(gap));
                }
                writer.word(pattern);
            }
            writer.put(")");
        });
    }

    fn function(&mut self, function: &'a Function, start: usize) {
        let (name, body) = (function.name.source.span, &function.body);
        if start < name.start {
            self.put("function ");
        }
        self.copy(name);
        if self.source.joined(between(name.end, body.span.start)).find(|&byte| !is_blank(byte)) == Some(b'(') {
            let would_join = function.name.text().last().is_some_and(|last| b"?*+@!$=".contains(last));
            self.put(if would_join { " ()" } else { "()" });
        }
        if self.has_comment_before(body.span.start) && !self.opens_bracket(body) {
            self.finish_lines(body.span.start);
        } else {
            self.put(" ");
        }
        self.command(body);
    }
}
