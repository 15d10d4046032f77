//! The state of a check: what it has found, where in the call it is, and how much work it may still do.

use std::sync::Arc;

use bstr::ByteSlice;
use wentle_vfs::Access;

use super::hazards::Hazards;
use super::memory::{Arguments, Definition, Mark, Memory, Setting};
use super::shells::Trap;
use super::text::{Choices, Text};
use super::{Fact, Report};
use crate::setup::Setup;
use crate::state::State;
use crate::syntax::ast::Span;

/// The work that any call may cost, and that each of its bytes adds. A unit is about a word, or this many bytes.
const FREE_WORK: usize = 200_000;
const WORK_PER_BYTE: usize = 16;
const BYTES_PER_UNIT: usize = 16;
/// How deep functions, texts and started commands are followed.
const DEEPEST: usize = 100;

/// The text that the spans of a tree point into.
#[derive(Clone)]
pub struct Source {
    text: Arc<[u8]>,
    place: Place,
}

/// Where a text is in the call.
#[derive(Clone, Copy)]
enum Place {
    /// It stands there byte for byte, from this offset.
    At(usize),
    /// It comes from here, but is written otherwise.
    Within(Span),
}

pub struct Found {
    pub span: Span,
    pub fact: Fact,
    /// Whether it may happen after something that is found later, as in a loop or a pipeline.
    pub is_unordered: bool,
}

/// What belongs to one shell or subshell, besides its memory.
#[derive(Default)]
pub struct Process {
    /// The first point from which an error could skip the rest of the line.
    pub abandoned: Option<Mark>,
    pub traps: Vec<Trap>,
}

pub struct Checker<'a> {
    pub setup: &'a Setup,
    pub state: &'a State,
    call: &'a [u8],
    pub memory: Memory,
    pub process: Process,
    pub found: Vec<Found>,
    pub hazards: Hazards,
    pub source: Source,
    /// The command or word that is being looked at, as a span of the call.
    pub here: Span,
    /// The functions that are running.
    pub callers: Vec<Definition>,
    /// How many functions and prefixes may be hiding variables.
    pub scopes: usize,
    /// Whether this is a shell that the call has started.
    pub is_child: bool,
    /// How many things have been met that can fail or assign in the middle of a command.
    pub risks: usize,
    /// Where the last `cd` leads if it succeeds.
    pub entered: Option<Choices>,
    /// Whether the last program prints just a number.
    pub prints_number: bool,
    is_unordered: bool,
    depth: usize,
    work: usize,
}

/// `arguments` replace those of `state`.
pub fn check(setup: &Setup, state: &State, call: &[u8], arguments: Option<Arguments>) -> Report {
    let whole = Span { start: 0, end: call.len() };
    let mut checker = Checker {
        setup,
        state,
        call,
        memory: Memory::default(),
        process: Process::default(),
        found: Vec::new(),
        hazards: Hazards::default(),
        source: Source { text: Arc::default(), place: Place::At(0) },
        here: whole,
        callers: Vec::new(),
        scopes: 0,
        is_child: false,
        risks: 0,
        entered: None,
        prints_number: false,
        is_unordered: false,
        depth: 0,
        work: FREE_WORK.saturating_add(call.len().saturating_mul(WORK_PER_BYTE)),
    };
    wentle_runtime::grow_stack(|| checker.whole_call(call, arguments));
    if checker.work == 0 {
        checker.note(whole, Fact::Unknown("the call has more ways to go than the check follows".into()));
    }
    checker.settle_hazards();
    Report::new(call, checker.found.into_iter().map(|found| (found.span, found.fact)).collect())
}

impl Checker<'_> {
    pub fn note(&mut self, span: Span, fact: Fact) {
        self.spend(fact.subject().len());
        self.found.push(Found { span, fact, is_unordered: self.is_unordered });
    }

    pub fn unknown_path(&mut self, span: Span, access: Access, what: impl Into<String>) {
        self.note(span, Fact::UnknownPath(access, what.into()));
    }

    pub fn unknown(&mut self, span: Span, reason: impl Into<String>) {
        self.note(span, Fact::Unknown(reason.into()));
    }

    pub fn refuse(&mut self, span: Span, reason: impl ToString) {
        self.note(span, Fact::Refused(reason.to_string()));
    }

    /// Notes that anything may happen in this very shell, after which its directory and variables are not known.
    pub fn lose(&mut self, span: Span, reason: impl Into<String>) {
        self.unknown(span, reason);
        self.memory.turn_on(Setting::Lost);
        self.memory.set_directories(Text::ANY);
    }

    pub fn is_lost(&self) -> bool {
        self.memory.may_be_on(Setting::Lost)
    }

    /// Charges for one step that handles `bytes`, and says whether the check may go on.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.work = self.work.saturating_sub(1 + bytes / BYTES_PER_UNIT);
        self.work > 0
    }

    /// Charges for `count` steps, and says whether the check may go on.
    pub fn spend_steps(&mut self, count: usize) -> bool {
        self.spend(count.saturating_mul(BYTES_PER_UNIT))
    }

    /// Notes that an error here would skip the rest of the line.
    pub fn risk(&mut self) {
        self.risks += 1;
        self.process.abandoned.get_or_insert(self.memory.mark());
    }

    /// Lets each thing that has changed since `mark` be whatever it has been meanwhile.
    pub fn merge(&mut self, mark: Mark) {
        self.spend_steps(self.memory.changes(mark));
        self.memory.merge(mark);
        self.process.abandoned = self.process.abandoned.map(|abandoned| abandoned.earlier(mark));
    }

    pub fn undo(&mut self, mark: Mark) {
        self.memory.undo(mark);
        self.process.abandoned = self.process.abandoned.map(|abandoned| abandoned.earlier(mark));
    }

    /// Follows something that may be skipped, or end at any point.
    pub fn maybe<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.memory.mark();
        let result = work(self);
        self.merge(mark);
        result
    }

    /// Follows something that runs any number of times. Only the last round's findings count: they include the others.
    pub fn repeatedly(&mut self, mut work: impl FnMut(&mut Self)) {
        let kept = self.found.len();
        for round in 0.. {
            let mark = self.memory.mark();
            self.maybe(|checker| checker.unordered(&mut work));
            if self.memory.changes(mark) == 0 || !self.spend(0) {
                break;
            }
            if round > 0 {
                self.memory.blur(mark);
            }
            // What has made the check lose track is no longer found once it has.
            let mut round = self.found.split_off(kept);
            round.retain(|found| matches!(found.fact, Fact::Unknown(_)));
            self.found.append(&mut round);
        }
    }

    pub fn unordered<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_unordered, true);
        let result = work(self);
        self.is_unordered = outer;
        result
    }

    /// Goes one level into a function, a text or a started command.
    pub fn deeper(&mut self, work: impl FnOnce(&mut Self)) {
        if self.depth == DEEPEST {
            return self.lose(self.here, "the commands nest deeper than the check follows");
        }
        self.depth += 1;
        wentle_runtime::grow_stack(|| work(self));
        self.depth -= 1;
    }

    /// The span of the call for one of the current source.
    pub fn locate(&self, span: Span) -> Span {
        match self.source.place {
            Place::At(offset) => Span { start: offset + span.start, end: offset + span.end },
            Place::Within(span) => span,
        }
    }

    pub fn at<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.here, span);
        let result = work(self);
        self.here = outer;
        result
    }

    /// Follows a tree whose spans point into `text`, which comes from what is being looked at.
    pub fn inside<T>(&mut self, text: &Arc<[u8]>, work: impl FnOnce(&mut Self) -> T) -> T {
        if Arc::ptr_eq(text, &self.source.text) {
            return work(self);
        }
        let written = self.call.get(self.here.start..self.here.end).unwrap_or_default();
        self.spend(written.len() / BYTES_PER_UNIT);
        let place = written.find(text).map_or(Place::Within(self.here), |at| Place::At(self.here.start + at));
        self.reading(Source { text: Arc::clone(text), place }, work)
    }

    pub fn reading<T>(&mut self, source: Source, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.source, source);
        let result = work(self);
        self.source = outer;
        result
    }

    /// The source of a tree that is written nowhere in the call, and whose findings go to what is being looked at.
    pub fn elsewhere(&self, text: &Arc<[u8]>) -> Source {
        Source { text: Arc::clone(text), place: Place::Within(self.here) }
    }
}
