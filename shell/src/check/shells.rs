//! Follows text that a shell runs: the call itself, `eval`, traps and `bash -c`.

use bstr::ByteSlice;

use super::checker::Checker;
use super::fields::{Count, Field};
use super::memory::{Arguments, Function, Join, Mark, Memory, Setting, Traits, Variable};
use super::text::Text;
use crate::Syntax;
use crate::exec::Event;
use crate::syntax::ast::{Program, Span};
use crate::syntax::{self, Origin, SyntaxError, profile};
use crate::variables::Variables;

/// What makes a new shell run more than its commands, or read them otherwise.
const START_UP: [&str; 4] = ["BASH_ENV", "BASHOPTS", "SHELLOPTS", "BASH_FUNC_"];
/// What a new shell takes from its environment, if that has it, in place of a value of its own.
const FALLBACKS: [&str; 2] = ["PATH", "PS4"];

#[derive(PartialEq)]
pub struct Trap {
    action: Vec<u8>,
    span: Span,
    /// Whether the shell may go on after it.
    interrupts: bool,
}

impl Checker<'_> {
    pub fn whole_call(&mut self, call: &[u8], arguments: Option<Arguments>) {
        let program = match syntax::parse(call, Origin::CALL) {
            Ok(program) => program,
            Err(error) => return self.refuse(error.span, complaint(&error)),
        };
        if self.fits_profile(&program) {
            // What the state brings with it belongs to no part of the call.
            self.at(Span::default(), Self::take_state);
            arguments.into_iter().for_each(|arguments| self.memory.set_arguments(arguments));
            self.subshell(|checker| checker.program(&program));
        }
    }

    fn fits_profile(&mut self, program: &Program) -> bool {
        let refusal = (self.setup.syntax == Syntax::Core).then(|| profile::check_core(program).err()).flatten();
        if let Some(refusal) = refusal {
            self.inside(&program.source, |checker| checker.refuse(checker.locate(refusal.span), refusal));
        }
        refusal.is_none()
    }

    /// Follows commands that are parsed when they are reached. Those before a syntax error run.
    fn text(&mut self, text: &[u8], span: Span) {
        if !self.spend_steps(text.len() / 4) {
            return;
        }
        self.at(span, |checker| {
            if syntax::depends_on_posix(text) {
                checker.lose(span, "POSIX mode changes what an apostrophe in a quoted `${…}` means");
            }
            let program = syntax::parse(text, Origin::CALL).unwrap_or_else(|error| {
                checker.refuse(span, complaint(&error));
                // Bash reads on after some mistakes, and after any if a line has changed how it reads.
                checker.lose(span, "the check does not follow what comes after a syntax error");
                error.before
            });
            if checker.fits_profile(&program) {
                checker.deeper(|checker| checker.program(&program));
            }
        });
    }

    /// Follows something that runs in a copy of the shell, and the traps that it sets.
    pub fn subshell(&mut self, work: impl FnOnce(&mut Self)) {
        let (mark, outer) = (self.memory.mark(), std::mem::take(&mut self.process));
        self.prints_number = false;
        work(self);
        self.run_traps(mark);
        self.memory.undo(mark);
        self.process = outer;
    }

    /// A trap may run in any state that its shell has been in since `start`.
    fn run_traps(&mut self, start: Mark) {
        let traps = std::mem::take(&mut self.process.traps);
        if traps.is_empty() {
            return;
        }
        self.merge(start);
        self.memory.set_arguments(Arguments::unknown());
        self.scopes += 1;
        for trap in &traps {
            let mark = self.memory.mark();
            self.unordered(|checker| checker.maybe(|checker| checker.text(&trap.action, trap.span)));
            if trap.interrupts && self.memory.changes(mark) > 0 || !self.process.traps.is_empty() {
                self.unknown(trap.span, "this trap can change what any later word means");
            }
        }
        self.scopes -= 1;
        self.prints_number = false;
    }

    pub fn trap(&mut self, operands: &[Field]) {
        if operands.iter().any(|operand| operand.known().is_none()) {
            return self.lose(self.here, "the trap's commands are known only at run time");
        }
        let [action, events @ ..] = operands else { return };
        let text = action.text.start();
        let is_signal = text.iter().all(u8::is_ascii_digit) && Event::parse(text).is_some();
        if events.is_empty() || matches!(text, b"" | b"-") || is_signal {
            return;
        }
        let events: Vec<_> = events.iter().filter_map(|event| Event::parse(event.text.start())).collect();
        if events.iter().any(|event| matches!(event, Event::Debug | Event::Error | Event::Return)) {
            return self.lose(action.span, "the check does not follow traps on DEBUG, ERR and RETURN");
        }
        let interrupts = events.iter().any(|event| !matches!(event, Event::Exit));
        let trap = Trap { action: text.to_vec(), span: action.span, interrupts };
        if self.spend_steps(self.process.traps.len() / 16) && !self.process.traps.contains(&trap) {
            self.process.traps.push(trap);
        }
    }

    pub fn eval(&mut self, words: &[Field]) {
        let (Some(first), Some(last)) = (words.first(), words.last()) else { return };
        let span = Span { start: first.span.start.min(last.span.start), end: first.span.end.max(last.span.end) };
        match words.iter().map(Field::known).collect::<Option<Vec<_>>>() {
            Some(words) => {
                self.risk();
                self.maybe(|checker| checker.text(&words.join(&b' '), span));
            }
            None => self.lose(span, "the text that `eval` runs is known only at run time"),
        }
    }

    pub fn source(&mut self, operands: &[Field]) {
        let Some(file) = operands.first() else { return };
        self.note_script(file);
        self.lose(file.span, "what a script does depends on what its file holds");
    }

    /// Follows `bash` or `sh`.
    pub fn child_shell(&mut self, words: &[Field]) {
        let memory = self.inherited();
        let outer = (
            std::mem::replace(&mut self.memory, memory),
            std::mem::replace(&mut self.is_child, true),
            std::mem::take(&mut self.scopes),
            std::mem::take(&mut self.callers),
        );
        let process = std::mem::take(&mut self.process);
        self.start_up(&outer.0);
        self.subshell(|checker| checker.run_shell(words));
        self.process = process;
        (self.memory, self.is_child, self.scopes, self.callers) = outer;
        self.prints_number = false;
    }

    /// What a new shell has of this one, but for its variables.
    fn inherited(&mut self) -> Memory {
        let mut memory = Memory::default();
        memory.set_directories(self.memory.directories().clone());
        for name in &self.memory.exports {
            let function = self.memory.functions.get(name);
            if function.may_be_exported {
                memory.define(name, Function { is_surely_defined: false, may_be_readonly: false, ..function.clone() });
            }
        }
        memory
    }

    /// Gives a new shell its variables.
    fn start_up(&mut self, parent: &Memory) {
        self.spend_steps(parent.exports.len());
        self.take_variables(&Variables::new(b"/", &[]).for_child(b"/", &[]));
        for name in &parent.exports {
            let exported = parent.variables.get(name);
            if !exported.may.any(Traits::EXPORTED) {
                continue;
            }
            if START_UP.iter().any(|start| name.starts_with_str(start)) || exported.may.any(Traits::NAMEREF) {
                self.lose(self.here, format!("the check does not follow what {} does to a new shell", name.as_bstr()));
            }
            let own = self.memory.variables.get(name);
            let is_taken = *own == Variable::default() || FALLBACKS.iter().any(|fallback| fallback.as_bytes() == name);
            let is_sure = exported.must.any(Traits::EXPORTED) && !exported.may.any(Traits::UNSET | Traits::ARRAY);
            let mut variable = Variable::holding(exported.values.clone()).with(Traits::EXPORTED);
            if !(is_taken && is_sure) {
                variable.join(own);
            }
            self.hazards.note_value(name, &variable.values);
            self.memory.store(name, variable);
        }
        let directories = self.memory.directories().clone();
        self.memory.store(b"PWD", Variable::holding(directories).with(Traits::EXPORTED));
        for name in [&b"SHLVL"[..], b"PPID"] {
            self.memory.variables.allow(name, &Variable::holding(Text::Number));
        }
        if parent.may_be_on(Setting::Lost) {
            self.memory.turn_on(Setting::Lost);
        }
    }

    fn run_shell(&mut self, words: &[Field]) {
        let is_idle = |word: &&Field| matches!(word.known(), Some(b"--norc" | b"--noprofile" | b"--posix"));
        let words = &words[words.iter().take_while(is_idle).count()..];
        let mut has_commands = false;
        let operands = self.switch_all(words, |letter| {
            has_commands |= letter == b'c';
            letter == b'c'
        });
        match operands.map(|(operands, _)| operands) {
            None => self.unknown(self.here, "the check does not follow these arguments of a shell"),
            Some([]) if has_commands => {}
            Some([]) => self.unknown(self.here, "the shell reads its commands from its input"),
            Some([script, ..]) if !has_commands => self.script(script),
            Some([commands, rest @ ..]) => {
                let Some(text) = commands.known() else {
                    return self.unknown(commands.span, "the shell's commands are known only at run time");
                };
                self.memory.set_arguments(match rest {
                    [name, arguments @ ..] if name.count == Count::One => Arguments(arguments.into()),
                    [] => Arguments::default(),
                    _ => Arguments::unknown(),
                });
                self.text(text, commands.span);
            }
        }
    }
}

/// The first line of bash's message, without its prefix.
fn complaint(error: &SyntaxError) -> String {
    let line = error.message.lines().find(|line| !line.contains_str("warning: ")).unwrap_or_default();
    let after_number = line.split_once_str(": line ").and_then(|(_, rest)| rest.split_once_str(": "));
    after_number.map_or(line, |(_, message)| message).to_str_lossy().into_owned()
}
