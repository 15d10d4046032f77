//! Prints an edit script. The formats without context are here.

mod columns;
mod hunks;
mod merged;

use std::ops::Range;

use wentle_runtime::Task;

use super::align::Change;
use super::options::{Format, Settings};
use super::script::{Script, columns, without_newline};
use crate::common::charset::{Char, Charset};
use crate::{Context, Output, Result, bytes};

const HEADER: &str = "\x1b[1m";
const NUMBERS: &str = "\x1b[36m";
/// For old and for new lines.
const COLORS: [&str; 2] = ["\x1b[31m", "\x1b[32m"];
const RESET: &str = "\x1b[0m";

struct Printer<'a, 'o> {
    out: &'a mut Output<'o>,
    task: Task<'o>,
    charset: Charset,
    settings: &'a Settings,
    script: &'a Script<'a>,
}

/// `headers` name the two files, for the formats that do.
pub(super) fn script(
    cx: &mut Context<'_>,
    settings: &Settings,
    script: &Script<'_>,
    headers: &[Vec<u8>; 2],
) -> Result<()> {
    let mut printer = Printer { out: &mut cx.out, task: cx.task, charset: cx.charset, settings, script };
    match settings.format {
        Format::Normal => script.changes().try_for_each(|change| printer.normal(change)),
        Format::Ed => script.changes().rev().try_for_each(|change| printer.ed(change)),
        Format::ForwardEd => script.changes().try_for_each(|change| printer.ed(change)),
        Format::Rcs => script.changes().try_for_each(|change| printer.rcs(change)),
        Format::Context | Format::Unified => printer.hunks(headers),
        Format::SideBySide => printer.side_by_side(),
        Format::Merged => printer.merged(),
    }
}

/// The first and last line of a range, counted from 1. An empty range is named by the line before it.
fn span(lines: &Range<usize>, separator: &str) -> Vec<u8> {
    if lines.len() > 1 { bytes![lines.start + 1, separator, lines.end] } else { bytes![lines.end] }
}

fn command([old, new]: &Change) -> &'static str {
    match (old.is_empty(), new.is_empty()) {
        (true, _) => "a",
        (_, true) => "d",
        _ => "c",
    }
}

impl<'a> Printer<'a, '_> {
    fn lines(&self, side: usize, range: &Range<usize>) -> &'a [&'a [u8]] {
        &self.script.lines[side][range.clone()]
    }

    /// The lines that come before each change, and the change. The last has only lines.
    fn stretches(&self) -> impl Iterator<Item = (Change, Change)> + use<'a> {
        let end = [0, 1].map(|side| self.script.lines[side].len()..self.script.lines[side].len());
        let mut at = [0, 0];
        self.script.changes().cloned().chain([end]).map(move |change| {
            let common = [0, 1].map(|side| std::mem::replace(&mut at[side], change[side].end)..change[side].start);
            (common, change)
        })
    }

    fn paint(&mut self, color: &str, print: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if !self.settings.is_colored || color.is_empty() {
            return print(self);
        }
        self.out.write(color)?;
        print(self)?;
        self.out.write(RESET)
    }

    fn painted_line(&mut self, color: &str, text: &[u8]) -> Result<()> {
        self.paint(color, |printer| printer.out.write(text))?;
        self.out.write_byte(b'\n')
    }

    /// Prints a line after its mark, such as `<` or `+`.
    fn marked(&mut self, mark: &str, color: &str, line: &[u8]) -> Result<()> {
        let is_unified = self.settings.format == Format::Unified;
        let lead = match (mark, self.settings.initial_tab) {
            _ if self.settings.bare_empty && line == b"\n" => [mark.trim(), ""],
            (" ", true) if is_unified => ["", "\t"],
            (_, true) => [mark, "\t"],
            _ => [mark, if is_unified { "" } else { " " }],
        };
        self.paint(color, |printer| {
            lead.iter().try_for_each(|piece| printer.out.write(piece))?;
            printer.text(without_newline(line), if is_unified { &[] } else { &lead })
        })?;
        self.out.write(if line.ends_with(b"\n") { "\n" } else { "\n\\ No newline at end of file\n" })
    }

    /// Prints text of a file. Under `-t`, `lead` is repeated after a carriage return.
    fn text(&mut self, text: &[u8], lead: &[&str]) -> Result<()> {
        if !self.settings.expands_tabs {
            return self.out.write(text);
        }
        let (mut column, mut chars) = (0, self.charset.chars(text));
        while let Some(c) = chars.next() {
            match c {
                Char::Valid('\t') => {
                    self.out.pad(b' ', self.settings.tab_size - column % self.settings.tab_size)?;
                    column = 0;
                    continue;
                }
                Char::Valid('\u{8}') if column == 0 => continue,
                Char::Valid('\u{8}') => column -= 1,
                Char::Valid('\r') => column = 0,
                _ => column += columns(c),
            }
            self.out.append(|out| c.push_to(out))?;
            if c == Char::Valid('\r') && !chars.as_bytes().is_empty() {
                lead.iter().try_for_each(|piece| self.out.write(piece))?;
            }
        }
        Ok(())
    }

    fn normal(&mut self, change: &Change) -> Result<()> {
        self.painted_line(NUMBERS, &bytes![span(&change[0], ","), command(change), span(&change[1], ",")])?;
        self.lines(0, &change[0]).iter().try_for_each(|line| self.marked("<", COLORS[0], line))?;
        if command(change) == "c" {
            self.out.write("---\n")?;
        }
        self.lines(1, &change[1]).iter().try_for_each(|line| self.marked(">", COLORS[1], line))
    }

    fn ed(&mut self, change: &Change) -> Result<()> {
        let is_runnable = self.settings.format == Format::Ed;
        if is_runnable {
            self.out.write(bytes![span(&change[0], ","), command(change), "\n"])?;
        } else {
            self.out.write(bytes![command(change), span(&change[0], " "), "\n"])?;
        }
        let mut is_inserting = true;
        for line in self.lines(1, &change[1]).iter().map(|line| without_newline(line)) {
            if !is_inserting {
                self.out.write("a\n")?;
            }
            // A lone dot would end the insertion, so it goes in doubled and is then corrected.
            is_inserting = !(is_runnable && line == b".");
            self.text(line, &[])?;
            self.out.write(if is_inserting { "\n" } else { ".\n.\ns/.//\n" })?;
        }
        if is_inserting && !change[1].is_empty() { self.out.write(".\n") } else { Ok(()) }
    }

    fn rcs(&mut self, [old, new]: &Change) -> Result<()> {
        if !old.is_empty() {
            writeln!(self.out, "d{} {}", old.start + 1, old.len())?;
        }
        if !new.is_empty() {
            writeln!(self.out, "a{} {}", old.end, new.len())?;
        }
        self.lines(1, new).iter().try_for_each(|line| self.text(line, &[]))
    }
}
