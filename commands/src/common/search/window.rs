//! The part of a stream that a search has in memory: lines kept as context, fresh lines, and the start of one more.

use wentle_runtime::{Reservation, Task};

use super::Settings;
use crate::{Failure, Result, Stream};

/// How much GNU grep reads at once. That shows, since it prints the lines of the blocks before the first NUL byte.
const BLOCK: usize = 96 << 10;

pub(super) struct Window {
    terminator: u8,
    detects_nul: bool,
    /// If set, a read fills the buffer up to this size, and does not add a block.
    pub(super) capacity: Option<usize>,
    /// What the next read gives, if it is not empty.
    pub(super) head: Vec<u8>,
    buffer: Vec<u8>,
    memory: Reservation,
    /// The offset of the buffer's start in the stream.
    offset: u64,
    /// Where the whole lines end.
    lines_end: usize,
    first_nul: Option<u64>,
    is_at_end: bool,
}

impl Window {
    pub(super) fn new(settings: Settings, task: Task<'_>) -> Self {
        Self {
            terminator: settings.terminator,
            detects_nul: settings.detects_nul,
            capacity: None,
            head: Vec::new(),
            buffer: Vec::new(),
            memory: task.budget().reservation(),
            offset: 0,
            lines_end: 0,
            first_nul: None,
            is_at_end: false,
        }
    }

    /// Gets ready for another stream.
    pub(super) fn reset(&mut self) {
        self.buffer.clear();
        (self.offset, self.lines_end, self.first_nul, self.is_at_end) = (0, 0, None, false);
    }

    /// Reads a block, and says where the fresh lines start. There are none if the block ends no line.
    pub(super) fn fill(&mut self, stream: &Stream, task: Task<'_>) -> Result<usize> {
        let start = self.buffer.len();
        let goal = match self.capacity {
            _ if !self.head.is_empty() => start + self.head.len(),
            Some(capacity) if capacity <= start => *self.capacity.insert(3 * start),
            Some(capacity) => capacity,
            None => start + BLOCK,
        };
        self.memory.resize(goal)?;
        self.buffer.append(&mut self.head);
        while !self.is_at_end && self.buffer.len() < goal {
            let most = goal - self.buffer.len();
            self.is_at_end = stream.read(task, &mut self.buffer, most)?.map_err(Failure::Read)? == 0;
            if stream.file().is_none() {
                break;
            }
        }
        let block = &mut self.buffer[start..];
        if self.detects_nul
            && let Some(at) = memchr::memchr(0, block)
        {
            self.first_nul.get_or_insert(self.offset + (start + at) as u64);
            block[at..].iter_mut().for_each(|byte| *byte = if *byte == 0 { self.terminator } else { *byte });
        }
        let fresh = self.lines_end;
        self.lines_end = if self.is_at_end {
            start + block.len()
        } else {
            memchr::memrchr(self.terminator, block).map_or(fresh, |at| start + at + 1)
        };
        Ok(fresh)
    }

    pub(super) fn drop_before(&mut self, keep: usize) {
        self.buffer.drain(..keep);
        self.offset += keep as u64;
        self.lines_end -= keep;
    }

    /// The whole lines. Only the stream's last can lack its terminator.
    #[inline]
    pub(super) fn lines(&self) -> &[u8] {
        &self.buffer[..self.lines_end]
    }

    /// Where the line at `start` ends, with its terminator.
    #[inline]
    pub(super) fn line_end(&self, start: usize) -> usize {
        memchr::memchr(self.terminator, &self.lines()[start..]).map_or(self.lines_end, |at| start + at + 1)
    }

    /// The start of the line that is `count` lines before the one at `start`, but not before `floor`.
    #[inline]
    pub(super) fn lines_back(&self, start: usize, count: u64, floor: usize) -> usize {
        if count == 0 {
            return start;
        }
        let mut ends = memchr::memrchr_iter(self.terminator, &self.buffer[floor..start]);
        ends.nth(count.try_into().unwrap_or(usize::MAX)).map_or(floor, |at| floor + at + 1)
    }

    #[inline]
    pub(super) fn offset_of(&self, at: usize) -> u64 {
        self.offset + at as u64
    }

    pub(super) fn bytes_read(&self) -> u64 {
        self.offset_of(self.buffer.len())
    }

    pub(super) fn first_nul(&self) -> Option<u64> {
        self.first_nul
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.is_at_end
    }
}
