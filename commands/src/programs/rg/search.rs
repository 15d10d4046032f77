//! Searches one file: decodes it, watches for NUL bytes, and picks its lines one by one or by matches that span them.

use std::ops::{ControlFlow, Range};
use std::time::Duration;

use bstr::ByteSlice;
use wentle_runtime::{Halt, Task};

use super::json;
use super::lines::Pen;
use super::matcher::{Matcher, around};
use super::options::{Binary, Mode, Rg};
use super::report::{Buffers, Hit, Report, Totals};
use crate::common::encoding::{Encoding, UTF8_MARK};
use crate::common::search::{self, Index, Line, Reply, Role, Searcher, Settings, Sink};
use crate::{Context, Failure, Input, Result, Stream};

/// The size of ripgrep's buffer. That shows, since it prints the lines that it read before it met a NUL byte.
const BUFFER: usize = 64 << 10;

/// How a file came to be searched, which decides where NUL bytes are looked for and what they do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Walked,
    Named,
    /// Named, and mapped into memory by ripgrep, which then looks only at its start and at the lines it would print.
    Mapped,
}

pub(super) struct Search<'r, 'a> {
    rg: &'r Rg,
    matcher: &'r Matcher,
    has_names: bool,
    /// One that looks for NUL bytes, and one that does not.
    watchful: Searcher<'a>,
    blind: Searcher<'a>,
    pub(super) index: Index,
    head: Vec<u8>,
    buffers: Buffers,
    totals: Totals,
    started: Duration,
}

impl<'r, 'a> Search<'r, 'a> {
    pub(super) fn new(rg: &'r Rg, matcher: &'r Matcher, has_names: bool, cx: &Context<'a>) -> Self {
        let (before, after) = rg.context();
        let (terminator, numbers) = (rg.syntax.ending.byte(), rg.has_numbers());
        let searcher = |detects_nul| {
            let settings =
                Settings { terminator, detects_nul, invert: rg.invert, numbers, before, after, max_count: u64::MAX };
            let settings = if rg.passes_through() {
                Settings { invert: false, ..settings }
            } else {
                Settings { max_count: rg.max_count.unwrap_or(u64::MAX), ..settings }
            };
            Searcher::new(settings, cx.task).refilling(BUFFER)
        };
        Self {
            rg,
            matcher,
            has_names,
            watchful: searcher(true),
            blind: searcher(false),
            index: index(rg, matcher),
            head: Vec::new(),
            buffers: Buffers::new(cx),
            totals: Totals::default(),
            started: cx.budget().elapsed(),
        }
    }

    /// Searches a file, prints what is due, and says whether it counts as a success.
    pub(super) fn file(
        &mut self,
        name: &[u8],
        mut input: Input<'a>,
        origin: Origin,
        cx: &mut Context<'a>,
    ) -> Result<bool> {
        let Self { rg, matcher, .. } = *self;
        let (task, stream) = (cx.task, self.index.sift(input.stream())?);
        let binary = if rg.binary == Binary::Skip && origin != Origin::Walked { Binary::Announce } else { rg.binary };
        self.head.clear();
        read_up_to(&stream, &mut self.head, UTF8_MARK.len(), task)?;
        let (encoding, mark) = rg.encoding.sniff(&self.head);
        self.head.drain(..mark);
        let is_mapped = origin == Origin::Mapped && mark == 0 && encoding == Encoding::Raw;
        let mut memory = cx.reservation();
        let mut whole = None;
        if encoding != Encoding::Raw || matcher.spans_lines {
            let rest = input.read_to_end()?;
            memory.grow((rest.len() + UTF8_MARK.len()).saturating_mul(if encoding == Encoding::Raw {
                1
            } else {
                4
            }))?;
            let raw = [&std::mem::take(&mut self.head)[..], rest].concat();
            whole = Some(if encoding == Encoding::Raw { raw } else { encoding.decode(&raw) });
        } else if is_mapped {
            read_up_to(&stream, &mut self.head, BUFFER, task)?;
        }
        let pen = Pen::new(&rg.layout, &mut cx.out);
        let mut report = Report::new(rg, matcher, name, binary, pen, &mut self.buffers, task);
        report.shows_name = self.has_names;
        report.checks_lines = binary != Binary::Text && (is_mapped || matcher.spans_lines);
        let start = whole.as_ref().unwrap_or(&self.head);
        let early_nul = report.checks_lines.then(|| start[..start.len().min(BUFFER)].find_byte(0)).flatten();
        let searched = match whole {
            _ if early_nul.is_some_and(|at| report.nul(at as u64).is_break()) => Ok(0),
            Some(text) if matcher.spans_lines => Spans::new(&text, &mut report).search().map(|()| text.len() as u64),
            _ => {
                let stream = whole.map_or(stream, Stream::of_text);
                let searcher = if binary == Binary::Text || is_mapped { &mut self.blind } else { &mut self.watchful };
                let mut sink = ByLine { report: &mut report, selected: 0 };
                searcher.put_back(&self.head);
                let result = if rg.passes_through() {
                    searcher.search(&stream, &EveryLine(rg.syntax.ending.byte()), &mut sink)
                } else {
                    searcher.search(&stream, matcher, &mut sink)
                };
                result.map(|()| searcher.passed())
            }
        };
        if report.has_shown {
            input.mark_shown();
        }
        report.finish(searched?, &mut self.totals)
    }

    pub(super) fn print_totals(&self, cx: &mut Context<'_>) -> Result<()> {
        let (totals, elapsed) = (&self.totals, cx.budget().elapsed().saturating_sub(self.started));
        if self.rg.mode == Mode::Json {
            return cx.out.write(json::summary(totals, elapsed));
        }
        write!(
            cx.out,
            "\n{} matches\n{} matched lines\n{} files contained matches\n{} files searched\n{} bytes printed\n\
             {} bytes searched\n{:.6} seconds spent searching\n{:.6} seconds total\n",
            totals.matches,
            totals.lines,
            totals.files_with_match,
            totals.files,
            totals.printed,
            totals.searched,
            totals.elapsed.as_secs_f64(),
            elapsed.as_secs_f64(),
        )
    }
}

/// The index knows the lines of a file as they are stored, and not how many bytes a search would have gone through.
fn index(rg: &Rg, matcher: &Matcher) -> Index {
    let needs_every_file = rg.invert || rg.passes_through() || rg.has_stats;
    let has_stored_lines =
        !matcher.spans_lines && rg.syntax.ending.byte() == b'\n' && rg.encoding.sniff(&[]).0 == Encoding::Raw;
    let pattern = (has_stored_lines && !needs_every_file).then(|| matcher.superset()).flatten();
    pattern.map_or_else(Index::default, |pattern| Index::new(&pattern))
}

fn read_up_to(stream: &Stream, into: &mut Vec<u8>, length: usize, task: Task<'_>) -> Result<()> {
    while into.len() < length {
        let most = length - into.len();
        if stream.read(task, into, most)?.map_err(Failure::Read)? == 0 {
            break;
        }
    }
    Ok(())
}

/// Selects every line that ends with this byte, for `--passthru`.
struct EveryLine(u8);

impl search::Matcher for EveryLine {
    fn find_line(&self, block: &[u8], start: usize, _: Task<'_>) -> Result<Option<Range<usize>>, Halt> {
        Ok(Some(around(block, start, start..start, self.0)))
    }
}

/// Passes the lines of a [`Searcher`] on to a report.
struct ByLine<'s, 'r, 'a> {
    report: &'s mut Report<'r, 'a>,
    selected: u64,
}

impl Sink for ByLine<'_, '_, '_> {
    fn nul(&mut self, offset: u64) -> Result<ControlFlow<()>> {
        Ok(self.report.nul(offset))
    }

    fn gap(&mut self) -> Result<()> {
        self.report.gap()
    }

    fn line(&mut self, line: Line<'_>) -> Result<Reply> {
        let Report { rg, matcher, task, .. } = *self.report;
        let is_full = rg.max_count.is_some_and(|most| self.selected >= most);
        // A line that matches is printed as such even in the context after the last one that `-m` allows.
        let is_selected = match (rg.passes_through(), is_full) {
            (true, true) => false,
            (false, false) => line.role == Role::Selected,
            _ => matcher.matches_line(line.whole, task)? != rg.invert,
        };
        self.selected += u64::from(is_selected);
        let role = if is_selected { Role::Selected } else { Role::Context };
        let hit = Hit { text: line.whole, range: 0..line.whole.len(), offset: line.offset, number: line.number, role };
        Ok(if self.report.take(&hit)?.is_break() { Reply::Done } else { Reply::Taken })
    }

    fn pause(&mut self) -> Result<()> {
        self.report.pause()
    }
}

/// A search of a whole text for matches that may span lines. Matches in lines that touch are reported together.
struct Spans<'s, 'r, 'a> {
    text: &'s [u8],
    report: &'s mut Report<'r, 'a>,
    terminator: u8,
    /// The end of what has been reported or passed over, and the number of the line there.
    at: usize,
    number: u64,
    context_due: u64,
    is_done: bool,
}

impl<'s, 'r, 'a> Spans<'s, 'r, 'a> {
    fn new(text: &'s [u8], report: &'s mut Report<'r, 'a>) -> Self {
        let terminator = report.rg.syntax.ending.byte();
        Self { text, report, terminator, at: 0, number: 1, context_due: 0, is_done: false }
    }

    fn search(mut self) -> Result<()> {
        let Report { rg, matcher, task, .. } = *self.report;
        let (mut start, mut left, end) = (0, rg.max_count.unwrap_or(u64::MAX), self.text.len());
        let mut pending = 0..0;
        while start < end && left > 0 && !self.is_done {
            // ripgrep does not look behind the end of the last match.
            let found =
                matcher.find_at(&self.text[start..], 0, task)?.map(|found| start + found.start..start + found.end);
            let lines = found.clone().map_or(end..end, |found| self.lines_of(found));
            if rg.invert {
                // ripgrep looks at `-m` only between runs of lines.
                while start < lines.start && !self.is_done {
                    let line = self.lines_of(start..start);
                    (start, left) = (line.end, left.saturating_sub(1));
                    self.select(line)?;
                }
                start = lines.end;
                continue;
            }
            let Some(found) = found else { break };
            (start, left) = (found.end + usize::from(found.is_empty()), left - 1);
            if pending.end >= lines.start {
                pending.end = lines.end;
            } else {
                self.select(std::mem::replace(&mut pending, lines))?;
            }
        }
        self.select(pending)?;
        self.context_after(end)
    }

    /// The whole lines that `span` lies in, with their terminators.
    fn lines_of(&self, span: Range<usize>) -> Range<usize> {
        let last = if self.text[span.clone()].ends_with(&[self.terminator]) { span.end - 1 } else { span.end };
        let lines = around(self.text, 0, span.start..last, self.terminator);
        lines.start..self.text.len().min(lines.end + 1)
    }

    fn select(&mut self, lines: Range<usize>) -> Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        self.context_after(lines.start)?;
        let (before, after) = self.report.rg.context();
        let between = &self.text[self.at.min(lines.start)..lines.start];
        let mut ends = memchr::memrchr_iter(self.terminator, between);
        if let Some(last_skipped) = ends.nth(before.try_into().unwrap_or(usize::MAX)).filter(|_| !self.is_done) {
            self.number += 1 + ends.count() as u64;
            self.at += last_skipped + 1;
            self.report.gap()?;
        }
        self.context_due = before;
        self.context_after(lines.start)?;
        self.context_due = after;
        self.hand_over(lines, Role::Selected)
    }

    fn context_after(&mut self, limit: usize) -> Result<()> {
        while self.at < limit && !self.is_done && (self.context_due > 0 || self.report.rg.passes_through()) {
            self.context_due = self.context_due.saturating_sub(1);
            self.hand_over(self.lines_of(self.at..self.at), Role::Context)?;
        }
        Ok(())
    }

    fn hand_over(&mut self, range: Range<usize>, role: Role) -> Result<()> {
        self.report.task.tick()?;
        let hit = Hit { text: self.text, offset: range.start as u64, range, number: self.number, role };
        self.number += memchr::memchr_iter(self.terminator, hit.bytes()).count() as u64;
        self.at = hit.range.end;
        self.is_done = self.is_done || self.report.take(&hit)?.is_break();
        Ok(())
    }
}
