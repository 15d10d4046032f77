//! Finds where hunks fit in a file, and builds its new content.

use wentle_runtime::Task;

use super::hunk::{Hunk, Line};
use crate::Result;

pub(super) struct Editor<'t> {
    task: Task<'t>,
    lines: Vec<&'t [u8]>,
    loose_blanks: bool,
    /// How many of the lines have been copied or dropped.
    done: i64,
    result: Vec<u8>,
    /// How far from its stated place the last hunk was found.
    pub drift: i64,
    /// How many lines the hunks so far have added.
    pub growth: i64,
}

impl<'t> Editor<'t> {
    pub fn new(task: Task<'t>, content: &'t [u8], loose_blanks: bool) -> Self {
        let lines = content.split_inclusive(|&byte| byte == b'\n').collect();
        Self { task, lines, loose_blanks, done: 0, result: Vec::with_capacity(content.len()), drift: 0, growth: 0 }
    }

    fn line(&self, number: i64) -> Option<&'t [u8]> {
        self.lines.get(usize::try_from(number - 1).ok()?).copied()
    }

    /// The line at which `hunk` fits if `fuzz` lines of context at each end are overlooked.
    pub fn locate(&mut self, hunk: &Hunk, fuzz: i64) -> Result<Option<i64>> {
        let guess = hunk.old.start + self.drift;
        let found = if hunk.old.lines.is_empty() { Some(guess) } else { self.search(hunk, guess, fuzz)? };
        self.drift += found.map_or(0, |found| found - guess);
        Ok(found.filter(|&found| found != 0))
    }

    fn search(&self, hunk: &Hunk, guess: i64, fuzz: i64) -> Result<Option<i64>> {
        let (before, after) = hunk.margins();
        // An end with less context than the other one must be an end of the file, until fuzz has evened them out.
        let [skip_first, skip_last] = [before, after].map(|margin| fuzz + margin - before.max(after));
        let at_end = self.lines.len() as i64 - hunk.old.len() + 1;
        let (lowest, highest) = (self.done + 1, at_end + skip_last);
        let compared = &hunk.old.lines[..(hunk.old.len() - skip_last.max(0)) as usize];
        let fits = |start: i64| self.fits(compared, start, skip_first.max(0) as usize);
        if skip_first < 0 && hunk.old.start <= 1 {
            return Ok((self.done <= before && highest >= 1 && fits(1)?).then_some(1));
        } else if skip_last < 0 {
            return Ok((at_end >= lowest && fits(at_end)?).then_some(at_end));
        }
        let (ahead, behind) = (highest - guess, guess - lowest);
        let nearest = if ahead < 0 { -ahead } else { behind.min(0) };
        for distance in nearest..=ahead.max(behind) {
            if distance <= ahead && fits(guess + distance)? {
                return Ok(Some(guess + distance));
            } else if distance <= behind && fits(guess - distance)? {
                return Ok(Some(guess - distance));
            }
        }
        Ok(None)
    }

    fn fits(&self, expected: &[Line], start: i64, skipped: usize) -> Result<bool> {
        for (index, expected) in expected.iter().enumerate().skip(skipped) {
            self.task.tick()?;
            let found = self.line(start + index as i64).unwrap_or_default();
            if found != expected.text && !(self.loose_blanks && are_alike(found, &expected.text)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Makes the changes of `hunk` at line `start`, unless the result has gone past that place.
    pub fn apply(&mut self, hunk: &Hunk, start: i64) -> bool {
        let mut passed = start - 1;
        for (removed, added) in hunk.old.changes().zip(hunk.new.changes()) {
            if !removed.is_empty() || !added.is_empty() {
                if passed < self.done {
                    return false;
                }
                self.copy_through(passed);
                passed += removed.len() as i64;
                // Only what is added at the end of a hunk completes a last line that lacks its newline.
                if !added.is_empty() && passed == start - 1 + hunk.old.len() {
                    self.push(b"");
                }
                added.iter().for_each(|line| self.result.extend_from_slice(&line.text));
                self.done = passed;
            }
            passed += 1;
        }
        self.growth += hunk.new.len() - hunk.old.len();
        true
    }

    fn copy_through(&mut self, last: i64) {
        for index in self.done as usize..self.lines.len().min(last as usize) {
            self.push(self.lines[index]);
        }
    }

    fn push(&mut self, line: &[u8]) {
        if self.result.last().is_some_and(|&last| last != b'\n') {
            self.result.push(b'\n');
        }
        self.result.extend_from_slice(line);
    }

    /// Whether just one of `hunk` and the file, near line `number`, ends its lines with CRLF.
    pub fn endings_differ(&self, hunk: &Hunk, number: i64) -> bool {
        let pair = hunk.old.lines.first().zip(self.line(number.min(self.lines.len() as i64)));
        pair.is_some_and(|(expected, found)| expected.text.ends_with(b"\r\n") != found.ends_with(b"\r\n"))
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.copy_through(self.lines.len() as i64);
        self.result
    }
}

/// Whether two lines differ only in the lengths of their runs of blanks, and in blanks at the end.
fn are_alike(left: &[u8], right: &[u8]) -> bool {
    fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let pieces = line.split(|byte| matches!(byte, b' ' | b'\t')).enumerate();
        pieces.filter(|(index, word)| *index == 0 || !word.is_empty()).map(|(_, word)| word)
    }
    words(left).eq(words(right))
}
