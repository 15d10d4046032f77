//! The unified and context formats, which gather nearby changes into hunks.

use std::ops::Range;

use super::{COLORS, HEADER, NUMBERS, Printer, span};
use crate::programs::diff::align::Change;
use crate::programs::diff::options::Format;
use crate::programs::diff::script::{Edit, without_newline};
use crate::{Result, bytes};

/// How many bytes of a function's line head a hunk.
const HEADING_LENGTH: usize = 40;

impl Printer<'_, '_> {
    pub(super) fn hunks(&mut self, headers: &[Vec<u8>; 2]) -> Result<()> {
        let (script, context) = (self.script, self.settings.context);
        let is_unified = self.settings.format == Format::Unified;
        for (mark, header) in if is_unified { ["--- ", "+++ "] } else { ["*** ", "--- "] }.into_iter().zip(headers) {
            self.painted_line(HEADER, &bytes![mark, header])?;
        }
        let are_near = |before: &Edit, after: &Edit| {
            after.lines[0].start - before.lines[0].end < if after.is_ignored { context } else { 2 * context + 1 }
        };
        let (mut heading, mut searched) = (None, 0);
        for edits in script.edits.chunk_by(are_near).filter(|edits| edits.iter().any(|edit| !edit.is_ignored)) {
            let hunk = [0, 1].map(|side| {
                let end = edits[edits.len() - 1].lines[side].end + context;
                edits[0].lines[side].start.saturating_sub(context)..end.min(script.lines[side].len())
            });
            heading = self.heading(searched..hunk[0].start)?.or(heading);
            searched = hunk[0].start;
            let heading = heading.as_deref().unwrap_or_default();
            if is_unified { self.unified(&hunk, edits, heading) } else { self.copied(&hunk, edits, heading) }?;
        }
        Ok(())
    }

    /// What to print for the last of these old lines that starts a function.
    fn heading(&self, lines: Range<usize>) -> Result<Option<Vec<u8>>> {
        let Some(pattern) = &self.settings.headings else { return Ok(None) };
        for line in self.lines(0, &lines).iter().rev().map(|line| without_newline(line)) {
            if pattern.is_match(line, self.task)? {
                let line = line.trim_ascii_start();
                return Ok(Some(bytes![" ", line[..line.len().min(HEADING_LENGTH)].trim_ascii_end()]));
            }
        }
        Ok(None)
    }

    fn each_marked(&mut self, mark: &str, color: &str, side: usize, lines: &Range<usize>) -> Result<()> {
        self.lines(side, lines).iter().try_for_each(|line| self.marked(mark, color, line))
    }

    fn unified(&mut self, hunk: &Change, edits: &[Edit], heading: &[u8]) -> Result<()> {
        let [old, new] = hunk.clone().map(|lines| match lines.len() {
            0 => bytes![lines.end, ",0"],
            1 => bytes![lines.end],
            count => bytes![lines.start + 1, ",", count],
        });
        self.paint(NUMBERS, |printer| printer.out.write(bytes!["@@ -", old, " +", new, " @@"]))?;
        self.painted_line("", heading)?;
        let mut at = hunk[0].start;
        for Edit { lines: [old, new], .. } in edits {
            self.each_marked(" ", "", 0, &(at..old.start))?;
            self.each_marked("-", COLORS[0], 0, old)?;
            self.each_marked("+", COLORS[1], 1, new)?;
            at = old.end;
        }
        self.each_marked(" ", "", 0, &(at..hunk[0].end))
    }

    fn copied(&mut self, hunk: &Change, edits: &[Edit], heading: &[u8]) -> Result<()> {
        self.out.write(bytes!["***************", heading, "\n"])?;
        for (side, [open, close, lone_mark]) in [["*** ", " ****", "-"], ["--- ", " ----", "+"]].into_iter().enumerate()
        {
            self.painted_line(NUMBERS, &bytes![open, span(&hunk[side], ","), close])?;
            if edits.iter().all(|edit| edit.lines[side].is_empty()) {
                continue;
            }
            let mut at = hunk[side].start;
            for Edit { lines, .. } in edits {
                self.each_marked(" ", COLORS[side], side, &(at..lines[side].start))?;
                let mark = if lines[1 - side].is_empty() { lone_mark } else { "!" };
                self.each_marked(mark, COLORS[side], side, &lines[side])?;
                at = lines[side].end;
            }
            self.each_marked(" ", COLORS[side], side, &(at..hunk[side].end))?;
        }
        Ok(())
    }
}
