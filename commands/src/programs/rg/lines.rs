//! Prints lines with their fields, colours and limits.

use std::ops::Range;

use bstr::ByteSlice;
use unicode_segmentation::UnicodeSegmentation;

use super::colors::{Part, RESET};
use super::options::{Layout, Rg};
use super::report::Hit;
use crate::common::decimal::push_decimal;
use crate::common::search::Role;
use crate::{Failure, Output, Result, bytes};

/// Writes to the output, and counts the bytes that are not colour codes.
pub(super) struct Pen<'r, 'a> {
    layout: &'r Layout,
    out: &'r mut Output<'a>,
    pub(super) count: u64,
}

impl<'r, 'a> Pen<'r, 'a> {
    pub(super) fn new(layout: &'r Layout, out: &'r mut Output<'a>) -> Self {
        Self { layout, out, count: 0 }
    }

    #[inline]
    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.count += bytes.len() as u64;
        self.out.write(bytes)
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.out.flush()
    }

    pub(super) fn path(&mut self, path: &[u8]) -> Result<()> {
        self.color(Some(Part::Path))?;
        match self.layout.path_separator {
            Some(separator) => self.write(&path.replace("/", [separator]))?,
            None => self.write(path)?,
        }
        self.color(None)
    }

    fn number(&mut self, part: Part, number: u64) -> Result<()> {
        self.color(Some(part))?;
        self.count += u64::from(number.max(1).ilog10()) + 1;
        self.out.append(|out| push_decimal(out, number, 0))?;
        self.color(None)
    }

    #[inline]
    fn color(&mut self, part: Option<Part>) -> Result<()> {
        match part {
            _ if !self.layout.colors.is_on => Ok(()),
            Some(part) => self.out.write(self.layout.colors.escape(part)),
            None => self.out.write(RESET),
        }
    }
}

/// A hit on its way out.
pub(super) struct Lines<'s, 'r, 'a> {
    pub(super) rg: &'r Rg,
    pub(super) pen: &'s mut Pen<'r, 'a>,
    pub(super) name: Option<&'s [u8]>,
    pub(super) hit: &'s Hit<'s>,
    /// The hit's lines, after any replacement.
    pub(super) text: &'s [u8],
    /// The matches in them, if the layout needs those.
    pub(super) matches: &'s [Range<usize>],
}

impl Lines<'_, '_, '_> {
    pub(super) fn print_one(&mut self) -> Result<()> {
        let (layout, whole) = (&self.rg.layout, 0..self.text.len());
        if self.matches.is_empty() || !layout.only_matching && !layout.vimgrep {
            self.fields(0, self.matches.first().map(|first| first.start), 0)?;
            return self.body(whole, self.matches);
        }
        for found in self.matches {
            self.fields(0, Some(found.start), found.start)?;
            self.body(if layout.only_matching { found.clone() } else { whole.clone() }, std::slice::from_ref(found))?;
        }
        Ok(())
    }

    /// Prints the lines of matches that may span them.
    pub(super) fn print_several(&mut self) -> Result<()> {
        let (layout, ending) = (&self.rg.layout, self.rg.syntax.ending);
        let (mut start, mut rest) = (0, self.matches);
        for (text, index) in self.text.split_inclusive(|&byte| byte == ending.byte()).zip(0..) {
            let line = start..start + text.len();
            let bare = start..start + ending.strip(text).len();
            rest = &rest[rest.partition_point(|found| found.end <= line.start && found.start < line.start)..];
            let here = &rest[..rest.partition_point(|found| found.start < line.end)];
            if self.matches.is_empty() || !layout.only_matching && !layout.vimgrep {
                self.fields(index, self.matches.first().map(|first| first.start), start)?;
                self.body(if self.matches.is_empty() { line.clone() } else { self.recut(&line, &bare) }, here)?;
            } else {
                for found in here {
                    let part = found.start.max(self.trimmed(bare.clone()).start)..found.end.min(bare.end);
                    if layout.only_matching && !part.is_empty() {
                        self.fields(index, Some(found.start), found.start)?;
                        self.body(part, std::slice::from_ref(found))?;
                    } else if !layout.only_matching && found.start >= start && found.end > start {
                        if self.is_too_long(&bare) && (layout.previews || found.end > line.end) {
                            return Err(Failure::unsupported("cutting this line of `rg -U --vimgrep`", "drop -M"));
                        }
                        self.fields(index, Some(found.start - start), start)?;
                        self.body(bare.clone(), std::slice::from_ref(found))?;
                    }
                }
            }
            start = line.end;
        }
        Ok(())
    }

    /// A line that gets a fresh terminator, unless its own is needed to find it too long.
    fn recut(&self, line: &Range<usize>, bare: &Range<usize>) -> Range<usize> {
        if self.is_too_long(&self.trimmed(line.clone())) { line.clone() } else { bare.clone() }
    }

    /// Prints what comes before the text of the hit's line `index`. The column counts from 0.
    fn fields(&mut self, index: u64, column: Option<usize>, offset: usize) -> Result<()> {
        let layout = &self.rg.layout;
        let separator =
            if self.hit.role == Role::Selected { &layout.match_separator } else { &layout.context_separator };
        if let Some(name) = self.name {
            self.pen.path(name)?;
            self.pen.write(if layout.null_after_names { b"\0" } else { separator })?;
        }
        let numbers = [
            (Part::Line, self.rg.has_numbers().then_some(self.hit.number + index)),
            (Part::Column, column.filter(|_| layout.has_columns()).map(|column| column as u64 + 1)),
            (Part::Column, layout.offsets.then_some(self.hit.offset + offset as u64)),
        ];
        for (part, number) in numbers {
            if let Some(number) = number {
                self.pen.number(part, number)?;
                self.pen.write(separator)?;
            }
        }
        Ok(())
    }

    fn trimmed(&self, line: Range<usize>) -> Range<usize> {
        let ending = self.rg.syntax.ending.bytes();
        let is_indent =
            |byte: &&u8| self.rg.layout.trims && matches!(byte, b'\t'..=b'\r' | b' ') && !ending.contains(byte);
        line.start + self.text[line.clone()].iter().take_while(is_indent).count()..line.end
    }

    fn is_too_long(&self, line: &Range<usize>) -> bool {
        self.rg.layout.max_columns.is_some_and(|most| line.len() > most)
    }

    /// Prints a part of the text as a line.
    fn body(&mut self, line: Range<usize>, matches: &[Range<usize>]) -> Result<()> {
        let (line, ending) = (self.trimmed(line), self.rg.syntax.ending);
        if self.is_too_long(&line) {
            self.shortened(line, matches)?;
        } else if self.rg.layout.colors.marks_matches() && !matches.is_empty() {
            self.painted(line, matches)?;
        } else {
            let text = &self.text[line];
            self.pen.write(text)?;
            if text.last() == Some(&ending.byte()) {
                return Ok(());
            }
        }
        self.pen.write(ending.bytes())
    }

    fn shortened(&mut self, line: Range<usize>, matches: &[Range<usize>]) -> Result<()> {
        let layout = &self.rg.layout;
        if !layout.previews {
            return self.pen.write(&match self.hit.role {
                _ if !self.matches.is_empty() && !layout.only_matching => {
                    bytes!["[Omitted long line with ", self.matches.len(), " matches]"]
                }
                Role::Selected => bytes!["[Omitted long matching line]"],
                Role::Context => bytes!["[Omitted long context line]"],
            });
        }
        let lengths = <[u8]>::utf8_chunks(&self.text[line.clone()])
            .flat_map(|chunk| chunk.valid().graphemes(true).map(str::len).chain([chunk.invalid().len()]));
        let cut =
            line.start + lengths.filter(|&length| length > 0).take(layout.max_columns.unwrap_or(0)).sum::<usize>();
        self.painted(line.start..cut, matches)?;
        if self.matches.is_empty() {
            return self.pen.write(b" [... omitted end of long line]");
        }
        // Without colours, ripgrep compares the places of all the matches in the line with those in what it prints.
        let (counted, shift) = if layout.colors.marks_matches() { (matches, 0) } else { (self.matches, line.start) };
        let more = counted.iter().filter(|found| (cut..line.end).contains(&(found.start + shift))).count();
        self.pen.write(&bytes![" [... ", more, if more == 1 { " more match]" } else { " more matches]" }])
    }

    /// Prints a line without its terminator, with the matches in their colour.
    fn painted(&mut self, line: Range<usize>, matches: &[Range<usize>]) -> Result<()> {
        let (mut at, end) = (line.start, line.start + self.rg.syntax.ending.strip(&self.text[line]).len());
        let marked = if self.rg.layout.colors.marks_matches() { matches } else { &[] };
        for run in marked.chunk_by(|a, b| a.end == b.start) {
            let part = run[0].start.max(at)..run[run.len() - 1].end.min(end);
            if !part.is_empty() {
                self.pen.write(&self.text[at..part.start])?;
                at = part.end;
                self.pen.color(Some(Part::Match))?;
                self.pen.write(&self.text[part])?;
                self.pen.color(None)?;
            }
        }
        self.pen.write(&self.text[at..end])
    }
}
