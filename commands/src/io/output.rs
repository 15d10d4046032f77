//! Buffered writing.

use std::io::Write;

use wentle_runtime::Task;
use wentle_vfs::Errno;

use super::Stream;
use crate::{Failure, Result};

const BUFFER: usize = 32 << 10;

/// A stream that is written through a buffer. A failed write is [`Failure::Write`]. `write!` works on it.
pub struct Output<'a> {
    task: Task<'a>,
    stream: Stream,
    buffer: Vec<u8>,
    /// An error that a quiet flush met, kept for the next flush as stdio keeps it.
    deferred: Option<Errno>,
    has_written: bool,
}

impl<'a> Output<'a> {
    /// Writes to `stream`. Flush it before dropping it.
    pub fn new(task: Task<'a>, stream: Stream) -> Self {
        Self { task, stream, buffer: Vec::new(), deferred: None, has_written: false }
    }

    /// The stream behind the buffer.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Writes text or bytes.
    #[inline]
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let bytes = bytes.as_ref();
        if bytes.len() >= BUFFER {
            self.flush()?;
            return self.send(bytes);
        }
        self.append(|buffer| buffer.extend_from_slice(bytes))
    }

    /// Writes one byte.
    #[inline]
    pub fn write_byte(&mut self, byte: u8) -> Result<()> {
        self.append(|buffer| buffer.push(byte))
    }

    /// Writes `count` copies of a byte without holding them all, for padding of a width that the user chose.
    pub fn pad(&mut self, byte: u8, mut count: usize) -> Result<()> {
        while count > 0 {
            let now = count.min(BUFFER);
            self.append(|buffer| buffer.resize(buffer.len() + now, byte))?;
            count -= now;
        }
        Ok(())
    }

    /// Lets `build` append a piece of modest size straight to the buffer.
    #[inline]
    pub fn append(&mut self, build: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        build(&mut self.buffer);
        if self.buffer.len() >= BUFFER { self.flush() } else { Ok(()) }
    }

    /// What `write!` calls.
    pub fn write_fmt(&mut self, text: std::fmt::Arguments<'_>) -> Result<()> {
        self.append(|buffer| drop(buffer.write_fmt(text)))
    }

    /// Sends what is buffered.
    pub fn flush(&mut self) -> Result<()> {
        let mut buffer = std::mem::take(&mut self.buffer);
        let result = match self.deferred.take() {
            Some(errno) => Err(Failure::Write(errno)),
            None if buffer.is_empty() => Ok(()),
            None => self.send(&buffer),
        };
        buffer.clear();
        self.buffer = buffer;
        result
    }

    pub(crate) fn flush_quietly(&mut self) -> Result<()> {
        self.deferred = crate::Recover::write_error(self.flush())?.err();
        Ok(())
    }

    /// Delivers what a stopped program had printed so far, where that needs no waiting.
    pub(crate) fn salvage(&mut self) {
        if self.stream.is_sink() {
            // The call has its stop already, and a second failure would add nothing.
            drop(self.flush());
        }
    }

    /// Counts what went through `other`, such as `/dev/stdout` opened by name, as printed here.
    pub(crate) fn vouch_for(&mut self, other: &Output<'_>) {
        self.has_written |= other.was_seen();
    }

    /// Whether anything was written that the model may have seen.
    pub(crate) fn was_seen(&self) -> bool {
        self.has_written && self.stream.may_be_seen()
    }

    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        self.has_written = true;
        self.stream.write(self.task, bytes)?.map_err(Failure::Write)
    }
}
