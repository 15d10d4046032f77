//! Counts what is found in one file, and prints it in the form that the mode asks for.

use std::ops::{ControlFlow, Range};
use std::time::Duration;

use bstr::ByteSlice;
use wentle_runtime::{Reservation, Task};

use super::json;
use super::lines::{Lines, Pen};
use super::matcher::Matcher;
use super::options::{Binary, Mode, Rg};
use crate::common::search::Role;
use crate::{Context, Result, bytes};

/// How far past its lines a match that spans lines is looked at again, for look-ahead.
const LOOK_AHEAD: usize = 128;

/// One line, or the lines of matches that span them.
pub(super) struct Hit<'t> {
    /// What a match may look at.
    pub(super) text: &'t [u8],
    /// Where the lines are in it, with their terminators.
    pub(super) range: Range<usize>,
    pub(super) offset: u64,
    pub(super) number: u64,
    pub(super) role: Role,
}

impl<'t> Hit<'t> {
    pub(super) fn bytes(&self) -> &'t [u8] {
        &self.text[self.range.clone()]
    }
}

/// The figures of `--stats`, for one file or for all.
#[derive(Default)]
pub(super) struct Totals {
    pub(super) matches: u64,
    pub(super) lines: u64,
    pub(super) files: u64,
    pub(super) files_with_match: u64,
    pub(super) printed: u64,
    pub(super) searched: u64,
    pub(super) elapsed: Duration,
}

/// What is kept from one file to the next.
pub(super) struct Buffers {
    /// The matches of the current hit.
    pub(super) matches: Vec<Range<usize>>,
    /// The hit with its matches replaced, and where the replacements are.
    pub(super) replaced: Vec<u8>,
    pub(super) replacements: Vec<Range<usize>>,
    has_printed: bool,
    memory: Reservation,
}

impl Buffers {
    pub(super) fn new(cx: &Context<'_>) -> Self {
        let memory = cx.reservation();
        Self { matches: Vec::new(), replaced: Vec::new(), replacements: Vec::new(), has_printed: false, memory }
    }
}

pub(super) struct Report<'r, 'a> {
    pub(super) rg: &'r Rg,
    pub(super) matcher: &'r Matcher,
    pub(super) task: Task<'a>,
    pub(super) shows_name: bool,
    /// Whether NUL bytes are looked for in each hit.
    pub(super) checks_lines: bool,
    /// Whether any of the file's text was printed.
    pub(super) has_shown: bool,
    name: &'r [u8],
    binary: Binary,
    pen: Pen<'r, 'a>,
    buffers: &'r mut Buffers,
    first_nul: Option<u64>,
    selected: u64,
    /// The offset after the last hit, and whether the search ended there.
    end: u64,
    has_stopped: bool,
    own: Totals,
    started: Duration,
}

impl<'r, 'a> Report<'r, 'a> {
    pub(super) fn new(
        rg: &'r Rg,
        matcher: &'r Matcher,
        name: &'r [u8],
        binary: Binary,
        pen: Pen<'r, 'a>,
        buffers: &'r mut Buffers,
        task: Task<'a>,
    ) -> Self {
        Self {
            rg,
            matcher,
            task,
            shows_name: true,
            checks_lines: false,
            has_shown: false,
            name,
            binary,
            pen,
            buffers,
            first_nul: None,
            selected: 0,
            end: 0,
            has_stopped: false,
            own: Totals::default(),
            started: if rg.has_stats { task.budget().elapsed() } else { Duration::ZERO },
        }
    }

    pub(super) fn nul(&mut self, offset: u64) -> ControlFlow<()> {
        self.first_nul.get_or_insert(offset);
        if self.binary == Binary::Skip { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Comes before a line that does not follow the last one.
    pub(super) fn gap(&mut self) -> Result<()> {
        if self.has_shown && self.rg.mode == Mode::Lines { self.separate_groups() } else { Ok(()) }
    }

    pub(super) fn pause(&mut self) -> Result<()> {
        if self.rg.layout.line_buffered { self.pen.flush() } else { Ok(()) }
    }

    pub(super) fn take(&mut self, hit: &Hit<'_>) -> Result<ControlFlow<()>> {
        let rg = self.rg;
        if let Some(at) = self.checks_lines.then(|| hit.bytes().find_byte(0)).flatten()
            && self.nul(hit.offset + at as u64).is_break()
        {
            return Ok(ControlFlow::Break(()));
        }
        self.end = hit.offset + hit.range.len() as u64;
        self.find_matches(hit)?;
        if hit.role == Role::Selected {
            self.count(hit);
        }
        self.has_stopped = match rg.mode {
            _ if rg.is_quiet => !rg.has_stats,
            Mode::FilesWithMatches => !rg.has_stats && !rg.invert,
            Mode::Lines => self.first_nul.is_some(),
            _ => false,
        };
        if self.has_stopped {
            return Ok(ControlFlow::Break(()));
        }
        if rg.prints_lines() {
            self.print(hit)?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn count(&mut self, hit: &Hit<'_>) {
        let found = self.buffers.matches.len() as u64;
        let matches = if self.rg.prints_lines() { found } else { found.max(1) };
        self.own.matches += matches;
        if self.matcher.spans_lines {
            let terminator = self.rg.syntax.ending.byte();
            self.selected += matches.max(1);
            self.own.lines += hit.bytes().split_inclusive(|&byte| byte == terminator).count() as u64;
        } else {
            self.selected += 1;
            self.own.lines += 1;
        }
    }

    fn needs_matches(&self) -> bool {
        let layout = &self.rg.layout;
        self.rg.has_stats
            || match self.rg.mode {
                Mode::Lines => {
                    layout.only_matching
                        || layout.vimgrep
                        || layout.has_columns()
                        || layout.replacement.is_some()
                        || layout.colors.marks_matches()
                }
                mode => mode == Mode::CountMatches || self.matcher.spans_lines,
            }
    }

    /// Fills the buffers with the matches of a hit, and with their replacements.
    fn find_matches(&mut self, hit: &Hit<'_>) -> Result<()> {
        let is_wanted = self.needs_matches() && (hit.role == Role::Selected || self.rg.invert);
        let Buffers { matches, replaced, replacements, memory, .. } = &mut *self.buffers;
        matches.clear();
        replaced.clear();
        replacements.clear();
        if !is_wanted {
            return Ok(());
        }
        let Range { start: first, end } = hit.range;
        let text = if self.matcher.spans_lines {
            &hit.text[..hit.text.len().min(end + LOOK_AHEAD)]
        } else {
            self.rg.syntax.ending.strip(hit.text)
        };
        let (mut start, mut copied) = (first, first);
        while let Some(found) = self.matcher.find_at(text, start, self.task)?.filter(|found| found.start < end) {
            let searched_from = std::mem::replace(&mut start, found.end + usize::from(found.is_empty()));
            if found.is_empty() && !matches.is_empty() && found.end == copied {
                continue;
            }
            memory.resize(replaced.len() + 2 * size_of_val(&matches[..]))?;
            matches.push(found.start - first..found.end.min(end) - first);
            if let Some(template) = &self.rg.layout.replacement {
                replaced.extend_from_slice(&text[copied..found.start]);
                let at = replaced.len();
                self.matcher.expand(template, text, searched_from, replaced, self.task)?;
                replacements.push(at..replaced.len());
            }
            copied = found.end;
        }
        if !replacements.is_empty() {
            replaced.extend_from_slice(&hit.text[copied.min(end)..end]);
        }
        Ok(())
    }

    fn print(&mut self, hit: &Hit<'_>) -> Result<()> {
        let rg = self.rg;
        let is_first = !std::mem::replace(&mut self.has_shown, true);
        if rg.mode == Mode::Json {
            if is_first {
                self.pen.write(json::begin(self.name).as_bytes())?;
            }
            self.task.budget().fits(hit.range.len().saturating_mul(12) + 64 * self.buffers.matches.len())?;
            return self.pen.write(json::hit(self.name, hit, rg.has_numbers(), self.buffers).as_bytes());
        }
        if is_first {
            self.open_file()?;
        }
        let Buffers { matches, replaced, replacements, .. } = &*self.buffers;
        let (text, matches) =
            if replacements.is_empty() { (hit.bytes(), matches) } else { (&replaced[..], replacements) };
        let name = (self.shows_name && !rg.layout.heading).then_some(self.name);
        let mut lines = Lines { rg, pen: &mut self.pen, name, hit, text, matches };
        if self.matcher.spans_lines && hit.role == Role::Selected { lines.print_several() } else { lines.print_one() }
    }

    /// Prints what comes before a file's first line.
    fn open_file(&mut self) -> Result<()> {
        let heading = self.rg.layout.heading;
        if self.buffers.has_printed {
            if heading { self.end_line()? } else { self.separate_groups()? }
        }
        if heading && self.shows_name { self.name_line() } else { Ok(()) }
    }

    fn separate_groups(&mut self) -> Result<()> {
        let rg = self.rg;
        let Some(separator) = rg.layout.group_separator.as_ref().filter(|_| rg.context() != (0, 0)) else {
            return Ok(());
        };
        self.pen.write(separator)?;
        self.end_line()
    }

    fn name_line(&mut self) -> Result<()> {
        self.pen.path(self.name)?;
        if self.rg.layout.null_after_names { self.pen.write(b"\0") } else { self.end_line() }
    }

    fn end_line(&mut self) -> Result<()> {
        self.pen.write(self.rg.syntax.ending.bytes())
    }

    /// Prints what follows a search that went through `passed` bytes, and says whether the file is a success.
    pub(super) fn finish(mut self, passed: u64, totals: &mut Totals) -> Result<bool> {
        let rg = self.rg;
        if let Some(offset) = self.first_nul.filter(|_| rg.mode == Mode::Lines && !rg.is_quiet && self.selected > 0) {
            self.announce_binary(offset)?;
        }
        if rg.has_stats {
            self.add_up(passed, totals)?;
        }
        let is_dropped = self.first_nul.is_some() && self.binary == Binary::Skip && !rg.prints_lines();
        let is_success = (self.selected > 0 && !is_dropped) != (rg.mode == Mode::FilesWithoutMatch);
        match rg.mode {
            _ if rg.is_quiet || is_dropped => {}
            Mode::FilesWithMatches | Mode::FilesWithoutMatch if is_success => self.name_line()?,
            Mode::Count | Mode::CountMatches if is_success || rg.layout.includes_zero => {
                if self.shows_name {
                    self.pen.path(self.name)?;
                    self.pen.write(if rg.layout.null_after_names { b"\0" } else { b":" })?;
                }
                self.pen.write(&bytes![if rg.mode == Mode::Count { self.selected } else { self.own.matches }])?;
                self.end_line()?;
            }
            _ => {}
        }
        self.buffers.has_printed |= self.pen.count > 0;
        Ok(is_success)
    }

    fn announce_binary(&mut self, offset: u64) -> Result<()> {
        if self.shows_name {
            self.pen.path(self.name)?;
            self.pen.write(b": ")?;
        }
        let what = match self.binary {
            Binary::Skip => "WARNING: stopped searching binary file after match",
            _ => "binary file matches",
        };
        self.pen.write(&bytes![what, r#" (found "\0" byte around offset "#, offset, ")\n"])
    }

    fn add_up(&mut self, passed: u64, totals: &mut Totals) -> Result<()> {
        let is_full = self.rg.max_count.is_some_and(|most| self.selected >= most) && !self.rg.passes_through();
        let searched = if self.has_stopped || is_full { self.end } else { passed };
        let own = &mut self.own;
        own.searched = searched.min(self.first_nul.filter(|_| self.checks_lines).unwrap_or(u64::MAX));
        own.elapsed = self.task.budget().elapsed().saturating_sub(self.started);
        (own.files, own.files_with_match, own.printed) = (1, (self.selected > 0).into(), self.pen.count);
        totals.matches += own.matches;
        totals.lines += own.lines;
        totals.files += own.files;
        totals.files_with_match += own.files_with_match;
        totals.printed += own.printed;
        totals.searched += own.searched;
        totals.elapsed += own.elapsed;
        if self.rg.mode == Mode::Json && self.has_shown {
            self.pen.write(json::end(self.name, self.first_nul, own).as_bytes())?;
        }
        Ok(())
    }
}
