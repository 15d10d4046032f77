//! Prints the lines, counts and names of one file.

use std::ops::{ControlFlow, Range};

use wentle_runtime::Task;

use super::options::{BinaryFiles, Grep, Report};
use super::palette::Palette;
use super::patterns::Matchers;
use crate::common::charset::{Char, Charset};
use crate::common::search::{Line, Reply, Role, Sink};
use crate::{Output, Result};

pub(super) struct Printer<'p, 'a> {
    pub(super) grep: &'p Grep,
    pub(super) palette: &'p Palette,
    pub(super) matchers: &'p Matchers,
    pub(super) out: &'p mut Output<'a>,
    pub(super) task: Task<'a>,
    pub(super) charset: Charset,
    pub(super) report: Report,
    /// What comes before each line, if anything does.
    pub(super) name: Option<&'p [u8]>,
    /// How far numbers are padded.
    pub(super) width: usize,
    /// Whether this or an earlier file had a selected line, which the next group is then set apart from.
    pub(super) follows_group: bool,
    pub(super) seen: Seen,
}

/// What has come up in a file.
#[derive(Default, Clone, Copy)]
pub(super) struct Seen {
    pub(super) nul: bool,
    /// A line was held back as binary.
    pub(super) binary_line: bool,
    pub(super) printed_line: bool,
}

impl Sink for Printer<'_, '_> {
    fn nul(&mut self, _: u64) -> Result<ControlFlow<()>> {
        self.seen.nul = true;
        Ok(if self.grep.binary_files == BinaryFiles::Skip { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    #[inline]
    fn gap(&mut self) -> Result<()> {
        let follows_group = std::mem::replace(&mut self.follows_group, true);
        match &self.grep.layout.group_separator {
            Some(separator) if follows_group && self.report == Report::Lines && !self.seen.nul => {
                self.out.append(|out| {
                    self.palette.paint(&self.palette.separator, separator, out);
                    out.push(b'\n');
                })
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn line(&mut self, line: Line<'_>) -> Result<Reply> {
        match self.report {
            Report::Lines if self.seen.nul && line.role == Role::Context => Ok(Reply::Taken),
            Report::Lines if self.seen.nul => {
                self.seen.binary_line = true;
                Ok(Reply::Done)
            }
            Report::Lines => {
                self.follows_group = true;
                let reply = if self.grep.layout.only_matches { self.print_matches(line)? } else { self.print(line)? };
                self.seen.binary_line |= reply == Reply::Refused;
                if self.grep.layout.line_buffered {
                    self.out.flush()?;
                }
                Ok(reply)
            }
            Report::Count => Ok(Reply::Taken),
            // With `-m`, only `-q` stops at the first line. The others go on, and so come to speak of a binary file.
            Report::NameIfAny | Report::NameIfNone if self.grep.max_count.is_some() => {
                self.seen.binary_line = self.seen.nul;
                Ok(if self.seen.nul { Reply::Done } else { Reply::Taken })
            }
            Report::NameIfAny | Report::NameIfNone | Report::Nothing => Ok(Reply::Done),
        }
    }

    fn pause(&mut self) -> Result<()> {
        self.out.flush()
    }
}

impl<'p> Printer<'p, '_> {
    #[inline]
    fn print(&mut self, line: Line<'_>) -> Result<Reply> {
        if !self.is_text(line.text) {
            return Ok(Reply::Refused);
        }
        self.print_head(line)?;
        let rest = if self.grep.layout.color { self.print_in_color(line)? } else { line.text };
        self.out.write(rest)?;
        self.out.write_byte(self.grep.terminator())?;
        Ok(Reply::Taken)
    }

    /// Prints the part of a line that has colours, and gives the rest.
    fn print_in_color<'t>(&mut self, line: Line<'t>) -> Result<&'t [u8]> {
        let palette = self.palette;
        let is_swapped = self.grep.invert && palette.follows_invert;
        let is_selected = line.role == Role::Selected;
        let line_color = if is_selected != is_swapped { &palette.selected_line } else { &palette.context_line };
        let (mut printed, mut at) = (0, 0);
        while !self.match_color(line).is_empty()
            && let Some(found) = self.next_match(line, &mut at)?
        {
            self.out.append(|out| palette.start(line_color, out))?;
            self.out.write(&line.text[printed..found.start])?;
            printed = found.end;
            self.paint(self.match_color(line), &line.text[found])?;
        }
        let rest = &line.text[printed..];
        let (tail, rest) = rest.split_at(rest.len() - usize::from(rest.ends_with(b"\r")));
        if !tail.is_empty() {
            self.paint(line_color, tail)?;
        }
        Ok(rest)
    }

    fn print_matches(&mut self, line: Line<'_>) -> Result<Reply> {
        let mut at = 0;
        while let Some(found) = self.next_match(line, &mut at)? {
            let part = Line { offset: line.offset + found.start as u64, text: &line.text[found], ..line };
            if !self.is_text(part.text) {
                return Ok(Reply::Refused);
            }
            self.print_head(part)?;
            self.paint(self.match_color(line), part.text)?;
            self.out.write_byte(self.grep.terminator())?;
        }
        Ok(Reply::Taken)
    }

    /// The next match that is not empty, in a line of the kind that has matches.
    fn next_match(&self, line: Line<'_>, at: &mut usize) -> Result<Option<Range<usize>>> {
        while (line.role == Role::Selected) != self.grep.invert
            && *at < line.text.len()
            && let Some(found) = self.matchers.find_at(line.text, *at, self.task)?
        {
            *at = found.end;
            if !found.is_empty() {
                return Ok(Some(found));
            }
            *at += self.charset.first(&line.text[*at..]).map_or(1, Char::byte_len);
        }
        Ok(None)
    }

    fn match_color(&self, line: Line<'_>) -> &'p [u8] {
        if line.role == Role::Selected { &self.palette.selected_match } else { &self.palette.context_match }
    }

    fn paint(&mut self, color: &[u8], text: &[u8]) -> Result<()> {
        self.out.append(|out| self.palette.start(color, out))?;
        self.out.write(text)?;
        self.out.append(|out| self.palette.end(color, out))
    }

    #[inline]
    fn is_text(&self, text: &[u8]) -> bool {
        self.charset == Charset::Bytes
            || self.grep.binary_files == BinaryFiles::Text
            || text.is_ascii()
            || str::from_utf8(text).is_ok()
    }

    #[inline]
    fn print_head(&mut self, line: Line<'_>) -> Result<()> {
        let Self { grep, palette, name, width, .. } = *self;
        let layout = &grep.layout;
        let separator = if line.role == Role::Selected { b':' } else { b'-' };
        self.seen.printed_line = true;
        self.out.append(|out| {
            let start = out.len();
            if let Some(name) = name {
                push_name(name, separator, grep, palette, out);
            }
            for (is_shown, color, number) in
                [(layout.numbers, &palette.number, line.number), (layout.offsets, &palette.offset, line.offset)]
            {
                if is_shown {
                    palette.start(color, out);
                    push_number(number, width, out);
                    palette.end(color, out);
                    palette.paint(&palette.separator, &[separator], out);
                }
            }
            if layout.initial_tab && out.len() > start && !line.text.is_empty() {
                out.push(b'\t');
            }
        })
    }
}

/// Appends a line of `-c`.
pub(super) fn push_count(name: Option<&[u8]>, count: u64, grep: &Grep, palette: &Palette, out: &mut Vec<u8>) {
    if let Some(name) = name {
        push_name(name, b':', grep, palette, out);
    }
    push_number(count, 0, out);
    out.push(b'\n');
}

/// Appends a line of `-l` or `-L`.
pub(super) fn push_listed_name(name: &[u8], grep: &Grep, palette: &Palette, out: &mut Vec<u8>) {
    palette.paint(&palette.name, name, out);
    out.push(if grep.layout.null_after_name { 0 } else { b'\n' });
}

#[inline]
fn push_name(name: &[u8], separator: u8, grep: &Grep, palette: &Palette, out: &mut Vec<u8>) {
    palette.paint(&palette.name, name, out);
    if grep.layout.null_after_name { out.push(0) } else { palette.paint(&palette.separator, &[separator], out) }
}

/// Appends `number`, padded with spaces to `width`, which is at most 20.
#[inline]
fn push_number(mut number: u64, width: usize, out: &mut Vec<u8>) {
    let mut digits = [b' '; 20];
    let mut start = digits.len();
    while start == digits.len() || number > 0 {
        start -= 1;
        digits[start] = b'0' + (number % 10) as u8;
        number /= 10;
    }
    out.extend_from_slice(&digits[start.min(digits.len() - width)..]);
}
