//! Buffered reading, by blocks or by lines, in memory that is charged to the budget.

use std::cell::RefCell;
use std::collections::BTreeMap;

use wentle_runtime::{Reservation, Task};
use wentle_vfs::{Exposure, File, Gate, Version};

use super::Stream;
use crate::{Failure, Result, Shows};

const BLOCK: usize = 64 << 10;

/// The files whose content a program has passed on. They count as shown if its output went anywhere visible.
pub(crate) struct ShownFiles {
    shows: Shows,
    files: RefCell<BTreeMap<Vec<u8>, Option<Version>>>,
}

impl ShownFiles {
    pub(crate) fn new(shows: Shows) -> Self {
        Self { shows, files: RefCell::default() }
    }

    pub(crate) fn witness(&self, gate: &dyn Gate) {
        for (path, version) in self.files.take() {
            gate.witness(&path, version, Exposure::Shown);
        }
    }
}

/// A stream that is read through a buffer. A failed read is [`Failure::Read`]. Reading ticks the budget.
pub struct Input<'a> {
    task: Task<'a>,
    stream: Stream,
    buffer: Vec<u8>,
    /// Where the unread bytes start in `buffer`.
    start: usize,
    memory: Reservation,
    shown: &'a ShownFiles,
    is_marked: bool,
}

impl<'a> Input<'a> {
    pub(crate) fn new(task: Task<'a>, stream: Stream, shown: &'a ShownFiles) -> Self {
        let memory = task.budget().reservation();
        Self { task, stream, buffer: Vec::new(), start: 0, memory, shown, is_marked: false }
    }

    /// The stream behind the buffer. Call [`give_back`](Self::give_back) before using its offset.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// The regular file that is being read, if it is one.
    pub fn file(&self) -> Option<&File> {
        self.stream.file().filter(|file| file.metadata().is_file())
    }

    /// Records that content of this file goes to the standard output.
    pub fn mark_shown(&mut self) {
        if let Some(file) = self.stream.file().filter(|_| !self.is_marked) {
            self.shown.files.borrow_mut().insert(file.path().to_vec(), file.version());
        }
        self.is_marked = true;
    }

    /// The bytes that have been read and not consumed.
    #[inline]
    pub fn buffered(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Some unconsumed bytes, or none at the end.
    #[inline]
    pub fn fill(&mut self) -> Result<&[u8]> {
        self.peek(1)
    }

    /// Like [`fill`](Self::fill), but it takes no more than `most` bytes from the stream, and so leaves the rest of
    /// a pipe to its next reader.
    pub fn fill_at_most(&mut self, most: usize) -> Result<&[u8]> {
        if self.buffered().is_empty() {
            self.read_at_most(most.min(BLOCK))?;
        }
        Ok(&self.buffered()[..most.min(self.buffered().len())])
    }

    /// At least `count` unconsumed bytes, or all that are left.
    #[inline]
    pub fn peek(&mut self, count: usize) -> Result<&[u8]> {
        while self.buffered().len() < count && self.read_more()? {}
        Ok(self.buffered())
    }

    /// Consumes `count` of the [`buffered`](Self::buffered) bytes, and returns them.
    #[inline]
    pub fn consume(&mut self, count: usize) -> &[u8] {
        self.start += count;
        &self.buffer[self.start - count..self.start]
    }

    /// Consumes whatever one read gives, or `None` at the end.
    pub fn block(&mut self) -> Result<Option<&[u8]>> {
        let count = self.fill()?.len();
        Ok((count > 0).then(|| self.consume(count)))
    }

    /// Consumes one line with its `delimiter`, which only the last line can lack.
    #[inline]
    pub fn line(&mut self, delimiter: u8) -> Result<Option<&[u8]>> {
        self.through(|bytes| memchr::memchr(delimiter, bytes))
    }

    /// Consumes as many whole lines as are at hand, and at least one. Faster than [`line`](Self::line) for scans.
    pub fn lines(&mut self, delimiter: u8) -> Result<Option<&[u8]>> {
        self.through(|bytes| memchr::memrchr(delimiter, bytes))
    }

    /// Consumes everything. It stays charged for as long as this input lives.
    pub fn read_to_end(&mut self) -> Result<&[u8]> {
        let count = self.peek(usize::MAX)?.len();
        Ok(self.consume(count))
    }

    /// Everything, and the charge for holding it.
    pub fn into_bytes(mut self) -> Result<(Vec<u8>, Reservation)> {
        self.peek(usize::MAX)?;
        self.buffer.drain(..self.start);
        Ok((self.buffer, self.memory))
    }

    /// Consumes `count` lines, or all there are, and says how many delimiters it passed.
    /// In a stored file this uses the line counts, and reads almost nothing.
    pub fn skip_lines(&mut self, count: u64, delimiter: u8) -> Result<u64> {
        let mut passed = self.skip_buffered_lines(count, delimiter);
        if let Some(file) = self.file().filter(|_| passed < count && delimiter == b'\n')
            && let Some(skipped) = file.skip_lines(self.task, count - passed)?.map_err(Failure::Read)?
        {
            return Ok(passed + skipped);
        }
        while passed < count && self.read_more()? {
            passed += self.skip_buffered_lines(count - passed, delimiter);
        }
        Ok(passed)
    }

    /// Moves a file's offset back over the unconsumed bytes, so that the next reader of a shared input gets them.
    /// A pipe keeps nothing for the next reader, as with the real tools.
    pub fn give_back(&mut self) {
        if let Some(file) = self.stream.file() {
            file.seek(file.position().saturating_sub(self.buffered().len() as u64));
            self.buffer.truncate(self.start);
        }
    }

    fn skip_buffered_lines(&mut self, count: u64, delimiter: u8) -> u64 {
        let buffered = self.buffered();
        let present = memchr::memchr_iter(delimiter, buffered).count() as u64;
        self.start += if present < count {
            buffered.len()
        } else {
            memchr::memchr_iter(delimiter, buffered).take(count as usize).last().map_or(0, |at| at + 1)
        };
        present.min(count)
    }

    #[inline]
    fn through(&mut self, find: impl Fn(&[u8]) -> Option<usize>) -> Result<Option<&[u8]>> {
        let mut searched = 0;
        loop {
            if let Some(at) = find(&self.buffered()[searched..]) {
                return Ok(Some(self.consume(searched + at + 1)));
            }
            searched = self.buffered().len();
            if !self.read_more()? {
                return Ok((searched > 0).then(|| self.consume(searched)));
            }
        }
    }

    /// Reads once more, and says whether that gave anything.
    fn read_more(&mut self) -> Result<bool> {
        self.read_at_most(BLOCK)
    }

    fn read_at_most(&mut self, most: usize) -> Result<bool> {
        self.buffer.drain(..self.start);
        self.start = 0;
        self.memory.resize(self.buffer.len() + most)?;
        let count = self.stream.read(self.task, &mut self.buffer, most)?.map_err(Failure::Read)?;
        self.memory.resize(self.buffer.len())?;
        if count > 0 && self.shown.shows == Shows::Inputs {
            self.mark_shown();
        }
        Ok(count > 0)
    }
}
