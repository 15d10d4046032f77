//! The input files, as one stream of lines or, under `-s` and `-i`, as one stream each.

use wentle_runtime::Budget;
use wentle_vfs::Errno;

use super::address::Lull;
use super::in_place::{Draft, follow_links};
use super::outputs::{Outputs, Target};
use super::{Settings, io_trouble};
use crate::{Failure, Input, Recover, Result, bytes};

/// The pattern space or the hold space.
pub(super) struct Space {
    pub text: Vec<u8>,
    /// Whether a delimiter is to follow it: not if it ends in a file's last line, and that had none.
    pub is_terminated: bool,
}

impl Default for Space {
    fn default() -> Self {
        Self { text: Vec::new(), is_terminated: true }
    }
}

pub(super) struct Reader<'s, 'a> {
    settings: &'s Settings,
    waiting: std::slice::Iter<'s, Vec<u8>>,
    current: Option<Input<'a>>,
    /// The name of the file that was opened last.
    pub name: Vec<u8>,
    pub line_number: u64,
    /// Whether a file could not be opened.
    pub has_failed: bool,
}

pub(super) fn read_failure(name: &[u8], errno: Errno) -> Failure {
    io_trouble(bytes!["read error on ", if name == b"-" { b"stdin" } else { name }, ": ", errno])
}

impl<'s, 'a> Reader<'s, 'a> {
    pub fn new(names: &'s [Vec<u8>], settings: &'s Settings) -> Self {
        Self { settings, waiting: names.iter(), current: None, name: Vec::new(), line_number: 0, has_failed: false }
    }

    /// Ends the current file and opens the next that can be opened, if there is one.
    pub fn open_next(&mut self, outputs: &mut Outputs<'_, 'a>) -> Result<bool> {
        self.current = None;
        outputs.finish_edit()?;
        for name in self.waiting.by_ref() {
            let cx = &*outputs.cx;
            let is_stdin = name == b"-" && self.settings.in_place.is_none();
            self.name =
                if self.settings.follows_links && !is_stdin { follow_links(cx.fs, name)? } else { name.clone() };
            let input = match if is_stdin { Ok(cx.stdin()) } else { cx.open(&self.name)? } {
                Ok(input) => input,
                Err(errno) => {
                    self.has_failed = true;
                    cx.write_stderr_now(bytes!["sed: can't read ", name, ": ", errno, "\n"])?;
                    continue;
                }
            };
            if let Some(suffix) = &self.settings.in_place {
                let file = input
                    .file()
                    .ok_or_else(|| io_trouble(bytes!["couldn't edit ", self.name, ": not a regular file"]))?;
                let draft = Draft::new(&self.name, suffix, file.own_mode(), cx.reservation());
                outputs.begin_edit(draft);
            }
            self.current = Some(input);
            return Ok(true);
        }
        Ok(false)
    }

    /// Appends the next line of the current file to `space`, if it has one.
    #[inline]
    pub fn read_line(&mut self, space: &mut Space, budget: &Budget) -> Result<bool> {
        let Some(input) = &mut self.current else { return Ok(false) };
        let (start, delimiter) = (space.text.len(), self.settings.delimiter);
        let read = if self.settings.is_unbuffered && input.file().is_none() {
            take_one_line(input, delimiter, &mut space.text, budget)
        } else {
            input.line(delimiter).map(|line| space.text.extend_from_slice(line.unwrap_or_default()))
        };
        read.read_error()?.map_err(|errno| read_failure(&self.name, errno))?;
        if space.text.len() == start {
            return Ok(false);
        }
        space.is_terminated = space.text.pop_if(|last| *last == delimiter).is_some();
        self.line_number += 1;
        Ok(true)
    }

    /// Whether no line follows. To know, it may have to open the next files; a failed read counts as an end.
    pub fn is_at_last_line(&mut self, outputs: &mut Outputs<'_, 'a>) -> Result<bool> {
        loop {
            if let Some(input) = &mut self.current {
                let next = if self.settings.is_unbuffered { input.fill_at_most(1) } else { input.fill() };
                if next.read_error()?.is_ok_and(|next| !next.is_empty()) {
                    return Ok(false);
                }
            }
            if self.settings.is_separate || !self.open_next(outputs)? {
                return Ok(true);
            }
        }
    }

    /// Gets through some or all of a lull in the current file without looking at single lines.
    pub fn pass(&mut self, lull: &Lull, outputs: &mut Outputs<'_, 'a>) -> Result<()> {
        let Some(input) = self.current.as_mut().filter(|_| !self.settings.is_unbuffered) else { return Ok(()) };
        let Settings { is_quiet, delimiter, .. } = *self.settings;
        // A skip does not count a last line without a delimiter, which matters if the numbers run on.
        let may_skip = is_quiet && !lull.ends_at_last && (self.settings.is_separate || self.waiting.len() == 0);
        let passed = match lull.lines {
            None if is_quiet && !lull.ends_at_last => drain(input).map(|()| 0),
            Some(lines) if may_skip => input.skip_lines(lines, delimiter),
            lines => take_buffered_lines(input, lines.unwrap_or(u64::MAX), delimiter).and_then(|(block, count)| {
                if is_quiet || count == 0 { Ok(count) } else { outputs.write(Target::Main, block).map(|()| count) }
            }),
        };
        self.line_number += passed.read_error()?.map_err(|errno| read_failure(&self.name, errno))?;
        Ok(())
    }

    /// Leaves what has not been read of a shared input to its next reader.
    pub fn give_back(&mut self) {
        self.current.iter_mut().for_each(Input::give_back);
    }
}

/// Reads byte by byte, which leaves the rest of a pipe to its next reader.
fn take_one_line(input: &mut Input<'_>, delimiter: u8, line: &mut Vec<u8>, budget: &Budget) -> Result<()> {
    while let [byte] = *input.fill_at_most(1)? {
        budget.fits(line.len())?;
        line.extend_from_slice(input.consume(1));
        if byte == delimiter {
            break;
        }
    }
    Ok(())
}

/// Goes to the end. A pipe has to be read, since its writer would notice otherwise.
fn drain(input: &mut Input<'_>) -> Result<()> {
    if let Some(file) = input.file() {
        file.seek(file.metadata().size);
    }
    while input.block()?.is_some() {}
    Ok(())
}

/// Consumes up to `most` of the lines that are at hand, but not the last of them, which may be the last of all.
fn take_buffered_lines<'i>(input: &'i mut Input<'_>, most: u64, delimiter: u8) -> Result<(&'i [u8], u64)> {
    let buffered = input.fill()?;
    let ends = memchr::memchr_iter(delimiter, &buffered[..buffered.len().saturating_sub(1)]);
    let (length, count) = ends.zip(1..=most).last().map_or((0, 0), |(end, count)| (end + 1, count));
    Ok((input.consume(length), count))
}
