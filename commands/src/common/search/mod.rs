//! Searches a stream for lines, a block at a time, and hands them to a [`Sink`] with their context and numbers.
//!
//! Lines that are not wanted are never looked at one by one, and newlines are counted only up to a line that is.

mod index;
mod terms;
mod window;

use std::ops::{ControlFlow, Range};

use wentle_runtime::{Halt, Task};

pub use self::index::Index;
use self::window::Window;
use crate::common::regex::Regex;
use crate::{Result, Stream};

/// Finds lines in a block.
pub trait Matcher {
    /// The first line of `block` that matches, from the line at `start` on, without its terminator.
    fn find_line(&self, block: &[u8], start: usize, task: Task<'_>) -> Result<Option<Range<usize>>, Halt>;
}

impl Matcher for Regex {
    fn find_line(&self, block: &[u8], start: usize, task: Task<'_>) -> Result<Option<Range<usize>>, Halt> {
        Regex::find_line(self, block, start, task)
    }
}

/// Which lines are wanted.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// The byte that ends a line.
    pub terminator: u8,
    /// Whether NUL bytes are looked for. They then end lines too, which keeps the lines of a binary file short.
    pub detects_nul: bool,
    /// Whether the lines that do not match are selected.
    pub invert: bool,
    /// Whether [`Line::number`] is needed.
    pub numbers: bool,
    /// How many lines of context come before a selected one.
    pub before: u64,
    /// How many come after.
    pub after: u64,
    /// How many lines are selected at most.
    pub max_count: u64,
}

/// Why a line is handed over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It matches, or in an inverted search does not.
    Selected,
    /// It is near a selected line.
    Context,
}

/// A line for a [`Sink`].
#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    /// Its text, without the terminator.
    pub text: &'a [u8],
    /// The same with the terminator, which a stream's last line can lack.
    pub whole: &'a [u8],
    /// How many bytes the search has passed before it.
    pub offset: u64,
    /// Its number from 1, if [`Settings::numbers`] is set.
    pub number: u64,
    /// Why it is handed over.
    pub role: Role,
}

/// What a sink did with a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reply {
    /// It took it.
    Taken,
    /// It could not show it. Context and gaps are still measured from the last line that was taken.
    Refused,
    /// It wants no more lines.
    Done,
}

/// Takes what a search finds.
pub trait Sink {
    /// Comes once, before the lines of the first block that has a NUL byte. `offset` is where that byte is.
    fn nul(&mut self, offset: u64) -> Result<ControlFlow<()>>;

    /// Comes before a line that does not follow the last one taken, and before the first line.
    fn gap(&mut self) -> Result<()>;

    /// Takes a line.
    fn line(&mut self, line: Line<'_>) -> Result<Reply>;

    /// Comes before each read from a stream that is not a file, which may have to wait.
    fn pause(&mut self) -> Result<()>;
}

/// Searches streams one after another, with one buffer. Positions in it are indices into the window.
pub struct Searcher<'a> {
    settings: Settings,
    task: Task<'a>,
    window: Window,
    progress: Progress,
}

#[derive(Default)]
struct Progress {
    selected: u64,
    /// The offset after the last selected line.
    selected_end: u64,
    /// The end of the last line that was taken, while that is in the window.
    taken_end: Option<usize>,
    /// How many lines of context are still due after it.
    context_due: u64,
    /// The start of a line, and how many lines come before it.
    counted: (usize, u64),
    /// The offset after the last block that was scanned.
    passed: u64,
    is_done: bool,
}

impl<'a> Searcher<'a> {
    /// A searcher with an empty buffer.
    pub fn new(settings: Settings, task: Task<'a>) -> Self {
        Self { settings, task, window: Window::new(settings, task), progress: Progress::default() }
    }

    /// Searches `stream` from its offset on, until its end or until no more lines are wanted.
    pub fn search(&mut self, stream: &Stream, matcher: &impl Matcher, sink: &mut impl Sink) -> Result<()> {
        self.window.reset();
        self.progress = Progress::default();
        loop {
            if stream.file().is_none() {
                sink.pause()?;
            }
            let had_nul = self.window.first_nul().is_some();
            let fresh = self.window.fill(stream, self.task)?;
            if let Some(offset) = self.window.first_nul().filter(|_| !had_nul)
                && sink.nul(offset)?.is_break()
            {
                return Ok(());
            }
            self.scan(fresh, matcher, sink)?;
            let is_full = self.selected() == self.settings.max_count && self.progress.context_due == 0;
            if self.progress.is_done || is_full || self.window.is_at_end() {
                return Ok(());
            }
            self.slide();
        }
    }

    /// Reads as ripgrep does: as much as fits into a buffer of this size, beside what is kept from the last read.
    pub fn refilling(mut self, capacity: usize) -> Self {
        self.window.capacity = Some(capacity);
        self
    }

    /// Makes the next search start with `head`, which was taken from its stream, as if that were the first read.
    pub fn put_back(&mut self, head: &[u8]) {
        self.window.head.extend_from_slice(head);
    }

    /// How many bytes the last search went through, in whole blocks.
    pub fn passed(&self) -> u64 {
        self.progress.passed
    }

    /// How many lines the last search selected, even if it failed.
    pub fn selected(&self) -> u64 {
        self.progress.selected
    }

    /// How many bytes the last search read beyond its last selected line.
    pub fn read_ahead(&self) -> u64 {
        self.window.bytes_read() - self.progress.selected_end
    }

    /// Hands over what is wanted of the whole lines from `at` on.
    fn scan(&mut self, mut at: usize, matcher: &impl Matcher, sink: &mut impl Sink) -> Result<()> {
        let end = self.window.lines().len();
        self.progress.passed = self.window.offset_of(end);
        while at < end && self.wants_more() {
            let found = matcher.find_line(self.window.lines(), at, self.task)?;
            let found = found.map_or(end..end, |line| line.start..end.min(line.end + 1));
            let selected = if self.settings.invert { at..found.start } else { found.clone() };
            if !selected.is_empty() {
                self.context_after(selected.start, sink)?;
                self.context_before(selected.start, sink)?;
                self.select(selected, sink)?;
            }
            at = found.end;
        }
        self.context_after(end, sink)
    }

    fn wants_more(&self) -> bool {
        !self.progress.is_done && self.selected() < self.settings.max_count
    }

    fn select(&mut self, mut lines: Range<usize>, sink: &mut impl Sink) -> Result<()> {
        while !lines.is_empty() && self.wants_more() {
            let end = if self.settings.invert { self.window.line_end(lines.start) } else { lines.end };
            self.progress.selected += 1;
            self.progress.selected_end = self.window.offset_of(end);
            self.hand_over(lines.start..end, Role::Selected, sink)?;
            lines.start = end;
        }
        self.progress.context_due = self.settings.after;
        Ok(())
    }

    /// Hands over the context that is due, as far as it comes before `limit`.
    fn context_after(&mut self, limit: usize, sink: &mut impl Sink) -> Result<()> {
        while self.progress.context_due > 0 && !self.progress.is_done {
            let start = *self.progress.taken_end.get_or_insert(0);
            if start >= limit {
                break;
            }
            self.progress.context_due -= 1;
            if self.hand_over(start..self.window.line_end(start), Role::Context, sink)? == Reply::Refused {
                self.progress.context_due = 0;
            }
        }
        Ok(())
    }

    fn context_before(&mut self, selected: usize, sink: &mut impl Sink) -> Result<()> {
        let mut start = self.context_start(selected);
        if self.progress.taken_end != Some(start) {
            sink.gap()?;
        }
        while start < selected && !self.progress.is_done {
            let end = self.window.line_end(start);
            self.hand_over(start..end, Role::Context, sink)?;
            start = end;
        }
        Ok(())
    }

    /// Where the context before the line at `start` begins.
    fn context_start(&self, start: usize) -> usize {
        self.window.lines_back(start, self.settings.before, self.progress.taken_end.unwrap_or(0))
    }

    #[inline]
    fn hand_over(&mut self, line: Range<usize>, role: Role, sink: &mut impl Sink) -> Result<Reply> {
        self.task.tick()?;
        let number = self.lines_before(line.start) + 1;
        let whole = &self.window.lines()[line.clone()];
        let text = whole.strip_suffix(&[self.settings.terminator]).unwrap_or(whole);
        let reply = sink.line(Line { text, whole, offset: self.window.offset_of(line.start), number, role })?;
        match reply {
            Reply::Taken => self.progress.taken_end = Some(line.end),
            Reply::Refused => {}
            Reply::Done => self.progress.is_done = true,
        }
        Ok(reply)
    }

    fn lines_before(&mut self, at: usize) -> u64 {
        if !self.settings.numbers {
            return 0;
        }
        let (from, count) = self.progress.counted;
        let between = &self.window.lines()[from.min(at)..from.max(at)];
        let between = memchr::memchr_iter(self.settings.terminator, between).count() as u64;
        self.progress.counted = (at, if at < from { count - between } else { count + between });
        self.progress.counted.1
    }

    /// Drops the lines that the next block cannot need as context.
    fn slide(&mut self) {
        let keep = self.context_start(self.window.lines().len());
        self.progress.counted = (0, self.lines_before(keep));
        self.progress.taken_end = self.progress.taken_end.filter(|&end| end == keep).map(|_| 0);
        self.window.drop_before(keep);
    }
}
