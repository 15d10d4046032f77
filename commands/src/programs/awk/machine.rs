//! The state of a running program, its main loop and its statements.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use wentle_runtime::{Budget, Halt, Reservation, Stop, Task};

use super::array::{Array, Cell};
use super::fields::Record;
use super::inputs::MainInput;
use super::library::Random;
use super::pattern::Pattern;
use super::settings::Settings;
use super::streams::Streams;
use super::syntax::tree::{Action, Expr, Function, Place, Position, Program, Selector, Special, Statement};
use super::text::Text;
use super::value::Value;
use crate::{Context, Failure, Recover, Result, bytes};

/// How many bytes of a string count as one tick.
const BYTES_PER_TICK: usize = 256;

/// What leaves any depth of expressions and functions.
pub(super) enum Unwind {
    Failure(Failure),
    /// What follows `fatal: `.
    Fatal(Box<[u8]>),
    Next,
    NextFile,
    Exit,
}

pub(super) type Run<T> = Result<T, Unwind>;

pub(super) fn fatal(message: impl Into<Vec<u8>>) -> Unwind {
    Unwind::Fatal(message.into().into())
}

impl From<Failure> for Unwind {
    fn from(failure: Failure) -> Self {
        Self::Failure(failure)
    }
}

impl From<Halt> for Unwind {
    fn from(halt: Halt) -> Self {
        Self::Failure(halt.into())
    }
}

impl From<Stop> for Unwind {
    fn from(stop: Stop) -> Self {
        Self::Failure(stop.into())
    }
}

/// How a statement ends.
pub(super) enum Flow {
    Normal,
    Break,
    Continue,
    Return(Value),
}

impl Flow {
    /// How a loop ends whose body ended in this way, unless it goes on.
    fn after_loop(self) -> Option<Self> {
        match self {
            Self::Normal | Self::Continue => None,
            Self::Break => Some(Self::Normal),
            Self::Return(_) => Some(self),
        }
    }
}

/// The kind of rule that is running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Begin,
    BeginFile,
    Main,
    EndFile,
    End,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Begin => "BEGIN",
            Self::BeginFile => "BEGINFILE",
            Self::Main => "main",
            Self::EndFile => "ENDFILE",
            Self::End => "END",
        }
    }
}

pub(super) struct Machine<'m, 'a> {
    pub cx: &'m mut Context<'a>,
    pub task: Task<'a>,
    pub budget: &'a Rc<Budget>,
    pub program: &'m Program,
    /// The global variables, and then the parameters of each running function.
    pub cells: Vec<Cell>,
    pub cells_memory: Reservation,
    /// The running function, and where its parameters start in `cells`.
    pub function: Option<&'m Function>,
    pub frame: usize,
    pub settings: Settings,
    pub record: Record,
    pub input: MainInput<'a>,
    pub streams: Streams<'a>,
    /// The strings that have been used as regular expressions.
    pub patterns: HashMap<Text, Rc<Pattern>>,
    /// For each expression that has given a number as a regular expression, the last one and its spelling.
    pub numeric_patterns: HashMap<*const Expr, (f64, Text)>,
    /// The buffer that `print` uses again and again.
    pub scratch: Text,
    pub random: Option<Box<Random>>,
    pub seed: i64,
    /// The offset from UTC of the last answer of `mktime`.
    pub last_offset: i64,
    /// `PROCINFO["identifiers"]`.
    pub identifiers: Option<Array>,
    pub phase: Phase,
    /// The last statement that was started.
    pub position: Option<Position>,
    /// The warnings that are given only once.
    pub warned: HashSet<Vec<u8>>,
    status: u8,
}

impl<'m, 'a> Machine<'m, 'a> {
    pub fn new(cx: &'m mut Context<'a>, program: &'m Program, settings: Settings) -> Self {
        let task = cx.task;
        Self {
            task,
            budget: task.budget(),
            program,
            cells: vec![Cell::Untyped; program.globals.len()],
            cells_memory: cx.reservation(),
            function: None,
            frame: 0,
            settings,
            record: Record::new(task),
            input: MainInput::default(),
            streams: Streams::default(),
            patterns: HashMap::default(),
            numeric_patterns: HashMap::default(),
            scratch: Text::EMPTY,
            random: None,
            seed: 1,
            last_offset: 0,
            identifiers: None,
            phase: Phase::Begin,
            position: None,
            warned: HashSet::default(),
            status: 0,
            cx,
        }
    }

    /// Runs `set_up` and then the program, and gives the exit status.
    pub fn run(mut self, set_up: impl FnOnce(&mut Self) -> Run<()>) -> Result<u8> {
        let outcome = set_up(&mut self).and_then(|()| self.run_rules());
        self.report(outcome)?;
        self.position = None;
        let outcome = self.close_all();
        self.report(outcome)?;
        if let Err(errno) = self.cx.out.flush().write_error()? {
            self.say("warning: ", &bytes!["error writing standard output: ", errno])?;
            return Ok(self.status.max(1));
        }
        Ok(self.status)
    }

    fn report(&mut self, outcome: Run<()>) -> Result<()> {
        match outcome {
            Err(Unwind::Failure(failure)) => Err(failure),
            Err(Unwind::Fatal(message)) => {
                self.status = 2;
                self.say("fatal: ", &message)
            }
            _ => Ok(()),
        }
    }

    fn run_rules(&mut self) -> Run<()> {
        let program = self.program;
        let mut outcome = self.run_phase(Phase::Begin, &program.begin);
        if outcome.is_ok() && program.reads_input {
            outcome = self.run_main_loop();
        }
        if !matches!(outcome, Ok(()) | Err(Unwind::Exit)) {
            return outcome;
        }
        self.finish_draft()?;
        self.run_phase(Phase::End, &program.end)
    }

    pub fn run_phase(&mut self, phase: Phase, statements: &'m [Statement]) -> Run<()> {
        let outer = std::mem::replace(&mut self.phase, phase);
        let outcome = self.execute_all(statements);
        self.phase = outer;
        outcome.map(drop)
    }

    fn run_main_loop(&mut self) -> Run<()> {
        self.phase = Phase::Main;
        let mut is_in_range = vec![false; self.program.rules.len()];
        while self.read_main_record()? {
            match self.apply_rules(&mut is_in_range) {
                Ok(()) | Err(Unwind::Next) => {}
                Err(Unwind::NextFile) => self.end_file()?,
                Err(other) => return Err(other),
            }
        }
        Ok(())
    }

    fn apply_rules(&mut self, is_in_range: &mut [bool]) -> Run<()> {
        self.task.tick_by(is_in_range.len())?;
        for (rule, is_in_range) in self.program.rules.iter().zip(is_in_range) {
            self.position = Some(rule.position);
            let is_selected = match &rule.selector {
                Selector::Always => true,
                Selector::When(condition) => self.truth(condition)?,
                Selector::Range(first, last) => {
                    let is_selected = *is_in_range || self.truth(first)?;
                    *is_in_range = is_selected && !self.truth(last)?;
                    is_selected
                }
            };
            if is_selected {
                self.execute_all(&rule.action)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn execute_all(&mut self, statements: &'m [Statement]) -> Run<Flow> {
        for statement in statements {
            match self.execute(statement)? {
                Flow::Normal => {}
                jump => return Ok(jump),
            }
        }
        Ok(Flow::Normal)
    }

    fn execute(&mut self, statement: &'m Statement) -> Run<Flow> {
        self.task.tick()?;
        self.position = Some(statement.position);
        match &statement.action {
            Action::Evaluate(expression) => drop(self.evaluate(expression)?),
            Action::Print(arguments, target) => self.print(arguments, target.as_ref())?,
            Action::Printf(arguments, target) => self.printf(arguments, target.as_ref())?,
            Action::Delete(place) => self.delete(place)?,
            _ => return self.budget.deeper(|| self.control(statement)),
        }
        Ok(Flow::Normal)
    }

    fn control(&mut self, statement: &'m Statement) -> Run<Flow> {
        match &statement.action {
            Action::Block(statements) => self.execute_all(statements),
            Action::If(condition, then, otherwise) => match (self.truth(condition)?, otherwise) {
                (true, _) => self.execute(then),
                (false, Some(otherwise)) => self.execute(otherwise),
                (false, None) => Ok(Flow::Normal),
            },
            Action::While { condition, step, body } => {
                while condition.as_ref().map_or(Ok(true), |condition| self.truth(condition))? {
                    if let Some(flow) = self.execute(body)?.after_loop() {
                        return Ok(flow);
                    }
                    if let Some(step) = step {
                        self.execute(step)?;
                    }
                    self.position = Some(statement.position);
                }
                Ok(Flow::Normal)
            }
            Action::Do(body, condition) => loop {
                if let Some(flow) = self.execute(body)?.after_loop() {
                    return Ok(flow);
                }
                if !self.truth(condition)? {
                    return Ok(Flow::Normal);
                }
            },
            Action::ForIn(variable, array, body) => self.for_in(variable, array, body),
            Action::Switch(subject, cases) => self.switch(subject, cases),
            Action::Break => Ok(Flow::Break),
            Action::Continue => Ok(Flow::Continue),
            Action::Next if self.phase == Phase::Main => Err(Unwind::Next),
            Action::NextFile if matches!(self.phase, Phase::Main | Phase::BeginFile) => Err(Unwind::NextFile),
            Action::Next | Action::NextFile => {
                let keyword = if matches!(statement.action, Action::Next) { "next" } else { "nextfile" };
                Err(fatal(bytes!["`", keyword, "' cannot be called from a `", self.phase.name(), "' rule"]))
            }
            Action::Exit(status) => {
                if let Some(status) = status {
                    self.status = self.number(status)? as i64 as u8;
                }
                Err(Unwind::Exit)
            }
            Action::Return(None) => Ok(Flow::Return(Value::Unset)),
            Action::Return(Some(value)) => Ok(Flow::Return(self.evaluate(value)?)),
            Action::Evaluate(_) | Action::Print(..) | Action::Printf(..) | Action::Delete(_) => self.execute(statement),
        }
    }

    fn for_in(&mut self, variable: &'m Place, array: &'m Place, body: &'m Statement) -> Run<Flow> {
        let array = self.array(array)?;
        let (keys, _memory) = self.keys_to_visit(&array)?;
        let variable = self.locate(variable)?;
        for key in keys {
            self.store(&variable, Value::String(key.text()))?;
            if let Some(flow) = self.execute(body)?.after_loop() {
                return Ok(flow);
            }
        }
        Ok(Flow::Normal)
    }

    fn switch(&mut self, subject: &'m Expr, cases: &'m [(Option<Expr>, Vec<Statement>)]) -> Run<Flow> {
        let subject = self.evaluate(subject)?;
        let mut first = cases.iter().position(|(label, _)| label.is_none()).unwrap_or(cases.len());
        for (index, (label, _)) in cases.iter().enumerate() {
            let is_chosen = match label {
                None => false,
                Some(Expr::Regex(pattern) | Expr::Constant(Value::Regex(pattern))) => {
                    self.is_match(pattern, &self.text_of(subject.clone())?)?
                }
                Some(label) => {
                    let label = self.evaluate(label)?;
                    self.compare(subject.clone(), label)? == Some(std::cmp::Ordering::Equal)
                }
            };
            if is_chosen {
                first = index;
                break;
            }
        }
        for (_, statements) in &cases[first..] {
            match self.execute_all(statements)? {
                Flow::Normal => {}
                Flow::Break => break,
                jump => return Ok(jump),
            }
        }
        Ok(Flow::Normal)
    }

    /// Counts the work of going through `text` once.
    #[inline]
    pub fn tick_for(&self, text: &[u8]) -> Run<()> {
        if text.len() >= BYTES_PER_TICK {
            self.task.tick_by(text.len() / BYTES_PER_TICK)?;
        }
        Ok(())
    }

    pub fn warn(&mut self, message: impl AsRef<[u8]>) -> Run<()> {
        Ok(self.say("warning: ", message.as_ref())?)
    }

    pub fn warn_once(&mut self, message: Vec<u8>) -> Run<()> {
        if self.warned.insert(message.clone()) { self.warn(message) } else { Ok(()) }
    }

    /// Prints a message that says where the program and its input are.
    fn say(&mut self, kind: &str, message: &[u8]) -> Result<()> {
        let mut text = Vec::new();
        if let Some(Position { source, line }) = self.position {
            text = bytes![self.program.sources[source as usize], ":", line, ": "];
        }
        let number = self.special(Special::Fnr).number() as i64;
        if number > 0 {
            let name = self.text_of(self.special(Special::Filename)).unwrap_or(Text::EMPTY);
            text.extend(bytes!["(FILENAME=", name, " FNR=", number, ") "]);
        }
        self.cx.warn(bytes![text, kind, message])
    }
}
