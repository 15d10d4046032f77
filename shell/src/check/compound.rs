//! Follows lines, lists, pipelines and compound commands.

use wentle_commands::common::condition::tested_paths;
use wentle_commands::{Effect, Reach};
use wentle_runtime::grow_stack;
use wentle_vfs::Access;

use super::checker::Checker;
use super::text::{Choices, Text};
use crate::syntax::ast::{
    AndOr, Argument, BinaryTest, Command, CommandKind, Condition, Connector, For, If, Item, List, Pipeline, Program,
    Word,
};

impl Checker<'_> {
    pub fn program(&mut self, program: &Program) {
        self.inside(&program.source, |checker| {
            let outer = checker.process.abandoned.take();
            for line in &program.lines {
                checker.list(&line.list);
                if let Some(mark) = checker.process.abandoned {
                    checker.merge(mark);
                    checker.process.abandoned = None;
                }
            }
            checker.process.abandoned = outer;
        });
    }

    pub fn list(&mut self, list: &List) {
        grow_stack(|| {
            for item in &list.items {
                match item {
                    Item::Foreground(and_or) => self.and_or(and_or),
                    Item::Background(and_or) => self.beside(|checker| checker.and_or(and_or)),
                }
            }
        });
    }

    /// Follows a subshell that runs beside its parent.
    pub fn beside(&mut self, work: impl FnOnce(&mut Self)) {
        self.unordered(|checker| checker.subshell(work));
    }

    fn and_or(&mut self, and_or: &AndOr) {
        let mut entered = self.pipeline(&and_or.first);
        if and_or.rest.is_empty() {
            return;
        }
        let mark = self.memory.mark();
        let mut has_succeeded = true;
        let mut survivors = None;
        for (connector, pipeline) in &and_or.rest {
            has_succeeded &= *connector == Connector::And;
            match entered.take() {
                Some(directories) if has_succeeded => self.enter(directories),
                Some(directories) if and_or.rest.len() == 1 && self.surely_exits(pipeline) => {
                    survivors = Some(directories);
                }
                _ if has_succeeded => {}
                _ => self.merge(mark),
            }
            entered = self.pipeline(pipeline);
        }
        self.merge(mark);
        if let Some(directories) = survivors {
            self.enter(directories);
        }
    }

    /// Whether this is the `exit` of `cd DIR || exit`.
    fn surely_exits(&self, pipeline: &Pipeline) -> bool {
        let [command] = &pipeline.stages[..] else { return false };
        let CommandKind::Simple(simple) = &command.kind else { return false };
        let literal = |argument: &Argument, fits: fn(&[u8]) -> bool| matches!(argument, Argument::Word(word) if word.literal().is_some_and(fits));
        let is_exit = match &simple.arguments[..] {
            [name, status @ ..] if status.len() <= 1 => {
                literal(name, |name| name == b"exit")
                    && status.iter().all(|status| literal(status, |status| status.iter().all(u8::is_ascii_digit)))
            }
            _ => false,
        };
        let is_bare = simple.assignments.is_empty() && command.redirects.is_empty();
        is_exit && is_bare && self.is_builtin(b"exit") && self.setup.hooks.is_empty()
    }

    /// Gives the working directories that follow from its success, if it is a `cd`.
    fn pipeline(&mut self, pipeline: &Pipeline) -> Option<Choices> {
        let (last, others) = pipeline.stages.split_last()?;
        if others.is_empty() {
            return self.command(last).filter(|_| !pipeline.negated);
        }
        others.iter().for_each(|stage| self.beside(|checker| _ = checker.command(stage)));
        // Under `lastpipe` the last stage runs in this shell.
        self.unordered(|checker| checker.maybe(|checker| checker.command(last)));
        None
    }

    /// Gives what [`pipeline`](Self::pipeline) does.
    pub fn command(&mut self, command: &Command) -> Option<Choices> {
        if !self.spend(0) {
            return None;
        }
        self.at(self.locate(command.span), |checker| {
            if let CommandKind::Simple(simple) = &command.kind {
                return checker.simple(simple, &command.redirects);
            }
            if command.redirects.is_empty() {
                checker.compound(&command.kind);
            } else {
                checker.redirects(&command.redirects);
                checker.maybe(|checker| checker.compound(&command.kind));
            }
            None
        })
    }

    fn compound(&mut self, kind: &CommandKind) {
        match kind {
            CommandKind::Simple(simple) => _ = self.simple(simple, &[]),
            CommandKind::Group(list) => self.list(list),
            CommandKind::Subshell(list) => self.subshell(|checker| checker.list(list)),
            CommandKind::If(clause) => self.branches(clause),
            CommandKind::Loop(clause) => self.repeatedly(|checker| {
                checker.list(&clause.condition);
                checker.list(&clause.body);
            }),
            CommandKind::For(clause) => self.each(clause, Choices::default()),
            CommandKind::Select(clause) => {
                self.may_assign(b"REPLY", Text::ANY);
                self.each(clause, Text::EMPTY.into());
            }
            CommandKind::ArithmeticFor(clause) => {
                clause.init.iter().for_each(|init| self.arithmetic(init));
                self.repeatedly(|checker| {
                    clause.condition.iter().for_each(|condition| checker.arithmetic(condition));
                    checker.maybe(|checker| checker.list(&clause.body));
                    clause.step.iter().for_each(|step| checker.arithmetic(step));
                });
            }
            CommandKind::Case(clause) => {
                self.string(&clause.subject);
                for arm in &clause.arms {
                    self.maybe(|checker| arm.patterns.iter().for_each(|pattern| _ = checker.string(pattern)));
                    self.maybe(|checker| checker.list(&arm.body));
                }
            }
            CommandKind::Arithmetic(expression) => self.arithmetic(expression),
            CommandKind::Conditional(condition) => self.condition(condition),
            CommandKind::Function(function) => self.define(function),
            CommandKind::Coproc(_) => self.lose(self.here, "the check does not follow `coproc`"),
        }
    }

    fn branches(&mut self, clause: &If) {
        let Some((first, others)) = clause.branches.split_first() else { return };
        self.list(&first.condition);
        self.maybe(|checker| checker.list(&first.body));
        self.maybe(|checker| {
            for branch in others {
                checker.list(&branch.condition);
                checker.maybe(|checker| checker.list(&branch.body));
            }
            clause.otherwise.iter().for_each(|list| checker.list(list));
        });
    }

    /// Follows a `for` or `select`, whose variable takes `values` besides those of its words.
    fn each(&mut self, clause: &For, mut values: Choices) {
        let fields = match &clause.words {
            Some(words) => words.iter().flat_map(|word| self.fields(word)).flatten().collect(),
            None => self.arguments(),
        };
        fields.into_iter().for_each(|field| values.add(field.text));
        if values.texts().is_empty() {
            return;
        }
        self.repeatedly(|checker| {
            checker.assign_scalar(&clause.name, values.clone());
            checker.list(&clause.body);
        });
    }

    fn condition(&mut self, condition: &Condition) {
        grow_stack(|| match condition {
            Condition::Or(terms) | Condition::And(terms) => {
                terms.iter().for_each(|term| self.maybe(|checker| checker.condition(term)));
            }
            Condition::Not(inner) | Condition::Group(inner) => self.condition(inner),
            Condition::Unary(b'v', operand) => {
                let names = self.string(operand);
                names.texts().iter().for_each(|name| _ = self.reference(name, self.locate(operand.source.span)));
            }
            Condition::Unary(letter, operand) if tested_paths(&[vec![b'-', *letter], Vec::new()]).next().is_some() => {
                self.test_file(operand);
            }
            Condition::Unary(_, operand) => _ = self.string(operand),
            Condition::Binary(test, operands) => operands.iter().for_each(|operand| self.operand(*test, operand)),
        });
    }

    fn operand(&mut self, test: BinaryTest, operand: &Word) {
        use BinaryTest::{Eq, Ge, Gt, Le, Lt, Ne, Newer, Older, SameFile};
        match test {
            Eq | Ne | Lt | Le | Gt | Ge => self.arithmetic(operand),
            Newer | Older | SameFile => self.test_file(operand),
            _ => _ = self.string(operand),
        }
    }

    fn test_file(&mut self, operand: &Word) {
        let span = self.locate(operand.source.span);
        for path in self.string(operand).texts() {
            match path.known() {
                Some(path) => self.touch(span, &Effect::new(Access::List, Reach::Path, path)),
                None => self.touch_unknown(span, Access::List),
            }
        }
    }
}
