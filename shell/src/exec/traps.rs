//! Traps: what is set, and how it runs.

use std::collections::BTreeMap;
use std::rc::Rc;

use wentle_runtime::{Halt, Signal};

use super::process::Disposition;
use super::signal::{self, Action, Signals};
use super::{Flow, Interpreter, Position, Unwind};
use crate::options::Opt;
use crate::variables::Text;

/// What a trap can be set on, in the order in which `trap` lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Exit,
    Signal(u8),
    Debug,
    Error,
    Return,
}

impl Event {
    /// Reads a name or a number.
    pub fn parse(text: &[u8]) -> Option<Self> {
        match (text.to_ascii_uppercase().as_slice(), crate::builtins::number(text)) {
            (b"EXIT", _) | (_, Some(0)) => Some(Self::Exit),
            (b"DEBUG", _) => Some(Self::Debug),
            (b"ERR", _) => Some(Self::Error),
            (b"RETURN", _) => Some(Self::Return),
            (_, Some(number)) => u8::try_from(number).ok().filter(|&number| number <= signal::LAST).map(Self::Signal),
            (name, None) => signal::named(name).map(|signal| Self::Signal(signal.0)),
        }
    }

    /// The name, without `SIG`.
    pub fn name(self) -> String {
        match self {
            Self::Exit => "EXIT".into(),
            Self::Signal(number) => signal::name(Signal(number)).unwrap_or_else(|| number.to_string()),
            Self::Debug => "DEBUG".into(),
            Self::Error => "ERR".into(),
            Self::Return => "RETURN".into(),
        }
    }

    #[inline]
    fn bit(self) -> u128 {
        1 << match self {
            Self::Exit => 0,
            Self::Debug => 1,
            Self::Error => 2,
            Self::Return => 3,
            Self::Signal(number) => 3 + number,
        }
    }

    /// What the syntax errors of its trap are said to be in.
    fn context(self) -> &'static str {
        match self {
            Self::Exit => "exit trap",
            Self::Signal(_) => "trap",
            Self::Debug => "debug trap",
            Self::Error => "error trap",
            Self::Return => "return trap",
        }
    }
}

/// The traps of one shell. An empty action ignores its signal.
#[derive(Clone, Default)]
pub struct Traps {
    /// A subshell lists the actions of its parent until it sets one of its own, but does not run them.
    actions: Option<Rc<BTreeMap<Event, Text>>>,
    armed: u128,
    running: u128,
    /// What was ignored when the shell started, which it cannot change.
    locked: Signals,
}

impl Traps {
    /// The traps of a shell that starts with `ignored` signals.
    pub(super) fn inheriting(ignored: Signals) -> Self {
        let signals = (1..=signal::LAST).filter(|&number| ignored.contains(Signal(number)));
        let actions = || Rc::new(signals.map(|number| (Event::Signal(number), Text::EMPTY)).collect());
        Self { actions: (!ignored.is_empty()).then(actions), locked: ignored, ..Self::default() }
    }

    #[inline]
    pub fn is_armed(&self, event: Event) -> bool {
        self.armed & event.bit() != 0
    }

    pub(super) fn is_any_armed(&self) -> bool {
        self.armed != 0
    }

    pub fn is_running(&self, event: Event) -> bool {
        self.running & event.bit() != 0
    }

    pub(super) fn is_any_running(&self) -> bool {
        self.running != 0
    }

    pub fn action(&self, event: Event) -> Option<&Text> {
        self.actions.as_ref()?.get(&event)
    }

    fn set(&mut self, event: Event, action: Option<Text>) {
        let actions = Rc::make_mut(self.actions.get_or_insert_default());
        self.armed &= !event.bit();
        match action {
            Some(action) => {
                self.armed |= if action.is_empty() { 0 } else { event.bit() };
                actions.insert(event, action);
            }
            None => drop(actions.remove(&event)),
        }
    }

    /// Takes a trap away from a function that does not inherit it.
    #[inline]
    pub(super) fn suspend(&mut self, event: Event) -> Option<Text> {
        let action = self.is_armed(event).then(|| self.action(event).cloned())?;
        self.set(event, None);
        action
    }

    /// Puts back what was [suspended](Self::suspend), unless the function has set a trap of its own.
    #[inline]
    pub(super) fn resume(&mut self, event: Event, action: Option<Text>) {
        if action.is_some() && self.action(event).is_none() {
            self.set(event, action);
        }
    }
}

impl Interpreter<'_> {
    /// Sets or removes a trap, as the builtin does.
    pub fn set_trap(&mut self, event: Event, action: Option<&[u8]>) {
        let traps = &mut self.now.traps;
        if let Some(actions) = &mut traps.actions {
            Rc::make_mut(actions).retain(|event, action| action.is_empty() || traps.armed & event.bit() != 0);
        }
        if let Event::Signal(number) = event {
            if traps.locked.contains(Signal(number)) {
                return;
            }
            let disposition = match action {
                None => Disposition::Default,
                Some([]) => Disposition::Ignore,
                Some(_) => Disposition::Catch,
            };
            self.now.process.set_disposition(Signal(number), disposition);
        }
        let mut action = action.map(Text::new);
        action.iter_mut().for_each(|action| action.count_on(self.state.variables.meter()));
        traps.set(event, action);
    }

    /// The traps that a subshell starts with.
    pub(super) fn traps_of_subshell(&self) -> Traps {
        let inherited = |option, events| if self.is_on(option) { events } else { 0 };
        let kept = inherited(Opt::ErrTrace, Event::Error.bit())
            | inherited(Opt::FuncTrace, Event::Debug.bit() | Event::Return.bit());
        let traps = &self.now.traps;
        Traps { armed: traps.armed & kept, running: traps.running & !Event::Exit.bit(), ..traps.clone() }
    }

    /// Runs the trap on `event`, if there is one and it is not running already. `$?` stays as it is.
    #[inline]
    pub(super) fn run_trap(&mut self, event: Event) -> Flow<()> {
        if self.now.traps.is_armed(event) { self.run_action(event).map(drop) } else { Ok(()) }
    }

    /// Gives the status of the action.
    #[cold]
    pub(super) fn run_action(&mut self, event: Event) -> Flow {
        let traps = &mut self.now.traps;
        let is_signal = matches!(event, Event::Signal(_));
        let Some(action) = traps.action(event).filter(|_| is_signal || !traps.is_running(event)).cloned() else {
            return Ok(0);
        };
        let running = traps.running;
        traps.running |= event.bit();
        let saved = (self.state.status, self.state.pipe_status.clone(), self.state.line, self.now.substitution_status);
        let last_argument = self.state.last_argument.clone();
        let first_line = if is_signal || event == Event::Exit { 1 } else { self.state.line };
        let position = Position { ignores_errors: false, status_before_trap: self.state.status, ..self.now.position };
        let result = self.at(position, |shell| shell.run_text(&action, event.context(), first_line));
        self.now.traps.running = running;
        (self.state.status, self.state.pipe_status, self.state.line, self.now.substitution_status) = saved;
        self.state.last_argument = last_argument;
        result.map_err(|unwind| unwind.with_jump_status(|_| self.state.status))
    }

    /// Acts on the signals that arrived during the last command.
    #[inline]
    pub(super) fn handle_signals(&mut self) -> Flow<()> {
        if self.now.process.pending().is_empty() { Ok(()) } else { self.handle_pending() }
    }

    #[cold]
    fn handle_pending(&mut self) -> Flow<()> {
        while let Some(signal) = self.now.process.take_pending() {
            match self.now.process.disposition(signal) {
                Disposition::Catch => self.run_trap(Event::Signal(signal.0))?,
                // Bash itself ignores SIGQUIT.
                Disposition::Default if signal == signal::QUIT && !self.now.position.is_subshell => {}
                Disposition::Default if signal::default_action(signal) == Action::Terminate => {
                    return Err(Unwind::Signal(signal));
                }
                Disposition::Default | Disposition::Ignore => {}
            }
        }
        Ok(())
    }

    /// Outlives a signal that was sent to the whole task, as by `timeout`, if this shell traps or ignores it.
    /// The command that was running has died of it.
    pub(super) fn survive(&mut self, unwind: Unwind) -> Flow {
        match unwind {
            Unwind::Halt(Halt::Killed(signal)) if self.now.process.disposition(signal) != Disposition::Default => {
                self.now.process.receive(signal, self.task)?;
                self.state.status = 128 + signal.0;
                Ok(self.state.status)
            }
            unwind => Err(unwind),
        }
    }
}
