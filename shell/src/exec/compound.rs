//! Runs compound commands: groups, branches, loops, `(( ))` and `[[ ]]`.

use std::ops::ControlFlow;
use std::sync::Arc;

use wentle_commands::bytes;
use wentle_commands::common::pattern;

use super::redirect::Lasting;
use super::{Flow, Interpreter, Jump, Position, Unwind};
use crate::options::Opt;
use crate::syntax::ast::{
    ArithmeticFor, Case, CaseTerminator, Command, CommandKind, For, If, List, Loop, LoopKind, Word,
};
use crate::variables::is_identifier;

/// Whether a loop goes on, with the status that it has so far.
pub(super) type Round = ControlFlow<u8, u8>;

impl Interpreter<'_> {
    pub(super) fn run_compound(&mut self, command: &Arc<Command>, is_negated: bool) -> Flow {
        if let CommandKind::Subshell(_) = command.kind {
            return self.checked(is_negated, |shell| shell.run_subshell(command));
        }
        if command.redirects.is_empty() {
            return self.run_body(command, is_negated);
        }
        let last_line = std::mem::replace(&mut self.state.line, self.now.position.line);
        match self.with_redirections(command, Lasting::ForCommand, |shell| shell.run_body(command, is_negated))? {
            Ok(status) => Ok(status),
            Err(status) => {
                // The ERR trap is told of the command before.
                self.state.line = last_line;
                self.checked(is_negated, |_| Ok(status))
            }
        }
    }

    /// Runs a compound command whose redirections are in place, and whose subshell this is if it needs one.
    pub(super) fn run_body(&mut self, command: &Arc<Command>, is_negated: bool) -> Flow {
        match &command.kind {
            CommandKind::Simple(_) => self.run_command(command, is_negated),
            CommandKind::Group(list) => self.run_list(list),
            CommandKind::Subshell(list) => self.on_line(command.line, |shell| shell.run_list(list)),
            CommandKind::If(branches) => self.run_if(branches),
            CommandKind::Loop(looping) => self.looping(|shell| shell.run_loop(looping)),
            CommandKind::For(each) => self.on_line(command.line, |shell| shell.run_for(command, each)),
            CommandKind::Select(menu) => self.on_line(command.line, |shell| shell.run_select(command, menu)),
            CommandKind::ArithmeticFor(counting) => self.looping(|shell| shell.run_arithmetic_for(command, counting)),
            CommandKind::Case(case) => self.on_line(command.line, |shell| shell.run_case(command, case)),
            CommandKind::Arithmetic(word) => self.run_test(command, is_negated, |shell| {
                Ok(u8::from(shell.evaluate_command(word)?.is_none_or(|value| value == 0)))
            }),
            CommandKind::Conditional(condition) => {
                self.run_test(command, is_negated, |shell| shell.evaluate_condition(condition))
            }
            CommandKind::Function(function) => self.checked(is_negated, |shell| {
                shell.state.line = command.line;
                shell.define_function(function)
            }),
            CommandKind::Coproc(coproc) => self.start_coprocess(command, coproc),
        }
    }

    pub(super) fn on_line(&mut self, line: u32, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.at(Position { line, ..self.now.position }, work)
    }

    fn run_test(&mut self, command: &Arc<Command>, is_negated: bool, test: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.task.budget().count_command()?;
        self.checked(is_negated, |shell| {
            if !shell.announce(command)? {
                return Ok(0);
            }
            let status = test(shell)?;
            shell.set_status(status);
            Ok(status)
        })
    }

    fn run_if(&mut self, branches: &If) -> Flow {
        for branch in &branches.branches {
            if self.testing(|shell| shell.run_list(&branch.condition))? == 0 {
                return self.run_list(&branch.body);
            }
        }
        branches.otherwise.as_ref().map_or(Ok(0), |otherwise| self.run_list(otherwise))
    }

    pub(super) fn looping(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.at(Position { loops: self.now.position.loops + 1, ..self.now.position }, work)
    }

    /// Runs a loop's body once.
    #[inline]
    pub(super) fn run_round(&mut self, body: &List) -> Flow<Round> {
        let result = self.run_list(body);
        self.end_round(result)
    }

    /// Takes the `break` or `continue` that is meant for this loop.
    #[inline]
    fn end_round(&mut self, result: Flow) -> Flow<Round> {
        match result {
            Ok(status) if self.is_on(Opt::NoExec) => Ok(Round::Break(status)),
            Ok(status) => Ok(Round::Continue(status)),
            Err(Unwind::Jump { kind, loops: ..=1, status }) => {
                self.set_status(status);
                Ok(if kind == Jump::Break { Round::Break(status) } else { Round::Continue(status) })
            }
            Err(Unwind::Jump { kind, loops, status }) => Err(Unwind::Jump { kind, loops: loops - 1, status }),
            Err(unwind) => Err(unwind),
        }
    }

    fn run_loop(&mut self, looping: &Loop) -> Flow {
        let mut status = 0;
        loop {
            let condition = self.testing(|shell| shell.run_list(&looping.condition));
            let has_jumped = condition.is_err();
            let round = match self.end_round(condition)? {
                Round::Continue(tested) | Round::Break(tested)
                    if (tested == 0) != (looping.kind == LoopKind::While) =>
                {
                    return Ok(status);
                }
                round if has_jumped || round.is_break() => round,
                _ => self.run_round(&looping.body)?,
            };
            match round {
                Round::Continue(last) => status = last,
                Round::Break(last) => return Ok(last),
            }
        }
    }

    /// The words of a `for` or a `select`, or `None` after reporting that its variable has no valid name.
    pub(super) fn loop_words(&mut self, command: &Command, each: &For) -> Flow<Option<Vec<Vec<u8>>>> {
        self.state.line = command.line;
        if !is_identifier(&each.name) {
            self.error(bytes!["`", each.name[..], "': not a valid identifier"])?;
            return if self.is_on(Opt::Posix) { Err(Unwind::Exit(2)) } else { Ok(None) };
        }
        match &each.words {
            Some(words) => self.expand_words(words).map(Some),
            None => Ok(Some(self.state.positional.to_vec())),
        }
    }

    fn run_for(&mut self, command: &Arc<Command>, each: &For) -> Flow {
        let Some(words) = self.loop_words(command, each)? else { return Ok(1) };
        let _held = self.hold(&words)?;
        self.looping(|shell| {
            let mut status = 0;
            for word in words {
                shell.trace_heading(command)?;
                if !shell.announce(command)? {
                    continue;
                }
                if !shell.set_loop_variable(&each.name, word)? {
                    return if shell.is_on(Opt::Posix) { Err(Unwind::Fatal) } else { Ok(1) };
                }
                match shell.run_round(&each.body)? {
                    Round::Continue(last) => status = last,
                    Round::Break(last) => return Ok(last),
                }
            }
            Ok(status)
        })
    }

    fn run_arithmetic_for(&mut self, command: &Arc<Command>, counting: &ArithmeticFor) -> Flow {
        let mut status = 0;
        let mut step = &counting.init;
        loop {
            if self.run_clause(command, step.as_ref())?.is_none() {
                return Ok(1);
            }
            match self.run_clause(command, counting.condition.as_ref())? {
                None => return Ok(1),
                Some(0) => return Ok(status),
                Some(_) => {}
            }
            match self.run_round(&counting.body)? {
                Round::Continue(last) => status = last,
                Round::Break(last) => return Ok(last),
            }
            step = &counting.step;
        }
    }

    /// Evaluates one of the three expressions of a `for (( ))`. A blank one is 1.
    #[inline]
    fn run_clause(&mut self, command: &Arc<Command>, clause: Option<&Word>) -> Flow<Option<i64>> {
        self.state.line = command.line;
        if self.now.traps.is_armed(super::Event::Debug) {
            let word = clause.cloned().unwrap_or_else(|| self.parse_literal(b"1"));
            let kind = CommandKind::Arithmetic(word);
            if !self.announce(&Arc::new(Command { kind, redirects: Vec::new(), ..**command }))? {
                return Ok(Some(0));
            }
        }
        match clause {
            Some(word) => self.evaluate_command(word),
            None if self.is_on(Opt::XTrace) => self.trace(b"(( 1 ))").map(|()| Some(1)),
            None => Ok(Some(1)),
        }
    }

    fn parse_literal(&self, text: &[u8]) -> Word {
        crate::syntax::parse_word(text, crate::syntax::Origin::CALL)
    }

    fn run_case(&mut self, command: &Arc<Command>, case: &Case) -> Flow {
        self.state.line = command.line;
        self.trace_heading(command)?;
        if !self.announce(command)? {
            return Ok(0);
        }
        let subject = self.expand_string(&case.subject)?;
        let mut status = 0;
        let mut falls_through = false;
        for arm in &case.arms {
            if !falls_through && !self.matches_any(&arm.patterns, &subject)? {
                continue;
            }
            status = self.run_list(&arm.body)?;
            falls_through = arm.terminator == CaseTerminator::FallThrough;
            if arm.terminator == CaseTerminator::Break {
                break;
            }
        }
        Ok(status)
    }

    fn matches_any(&mut self, patterns: &[Word], subject: &[u8]) -> Flow<bool> {
        let extglob = self.is_on(Opt::ExtGlob);
        for word in patterns {
            let is_match = match word.literal() {
                Some(b"*") => true,
                Some(text) if pattern::is_literal(text, extglob) && !self.is_on(Opt::NoCaseMatch) => text == subject,
                _ => {
                    let text = self.expand_case_pattern(word)?;
                    self.compile_pattern(&text, extglob)?.matches(subject, self.task)?
                }
            };
            if is_match {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
