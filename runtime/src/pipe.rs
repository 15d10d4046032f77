//! Pipes between the tasks of one call.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use crate::scheduler::Waiters;
use crate::{Halt, Task};

/// As on Linux.
const CAPACITY: usize = 64 << 10;

/// Makes a pipe. Dropping an end closes it.
pub fn pipe() -> (PipeReader, PipeWriter) {
    let pipe = Rc::new(Pipe::default());
    (PipeReader(Rc::clone(&pipe)), PipeWriter(pipe))
}

#[derive(Default)]
struct Pipe {
    buffer: RefCell<Vec<u8>>,
    /// Where the unread bytes start in `buffer`, which is emptied when there are none.
    start: Cell<usize>,
    /// Whether one end is gone; the end that asks knows which.
    closed: Cell<bool>,
    waiters: Waiters,
}

impl Pipe {
    fn close(&self) {
        self.closed.set(true);
        self.waiters.wake_all();
    }
}

/// The reader of a pipe is gone.
#[derive(Debug, PartialEq, Eq)]
pub struct BrokenPipe;

/// The end of a pipe that is read.
pub struct PipeReader(Rc<Pipe>);

/// The end of a pipe that is written.
pub struct PipeWriter(Rc<Pipe>);

impl PipeReader {
    /// Waits until a read would not have to, and says whether that was before `timeout`.
    pub fn wait(&self, task: Task<'_>, timeout: Option<Duration>) -> Result<bool, Halt> {
        let deadline = task.deadline(timeout);
        while self.0.buffer.borrow().is_empty() && !self.0.closed.get() {
            if task.is_past(deadline) {
                return Ok(false);
            }
            self.0.waiters.add(task);
            task.park(deadline)?;
        }
        Ok(true)
    }

    /// Appends up to `most` bytes to `into` and says how many. None means that the writer is gone.
    pub fn read(&self, task: Task<'_>, into: &mut Vec<u8>, most: usize) -> Result<usize, Halt> {
        self.read_up_to(task, into, |unread| unread.len().min(most))
    }

    /// Like [`read`](Self::read), where `length` picks how many of the unread bytes to take.
    pub fn read_up_to(
        &self,
        task: Task<'_>,
        into: &mut Vec<u8>,
        length: impl FnOnce(&[u8]) -> usize,
    ) -> Result<usize, Halt> {
        self.wait(task, None)?;
        let (mut buffer, start) = (self.0.buffer.borrow_mut(), self.0.start.get());
        let count = length(&buffer[start..]);
        if into.is_empty() && count == buffer.len() {
            std::mem::swap(into, &mut buffer);
        } else {
            into.extend_from_slice(&buffer[start..start + count]);
        }
        if start + count < buffer.len() {
            self.0.start.set(start + count);
        } else {
            buffer.clear();
            self.0.start.set(0);
            self.0.waiters.wake_all();
        }
        Ok(count)
    }
}

impl PipeWriter {
    /// Whether the reader is gone.
    pub fn is_broken(&self) -> bool {
        self.0.closed.get()
    }

    /// Writes all of `bytes`, waiting for the reader whenever the pipe is full.
    pub fn write(&self, task: Task<'_>, mut bytes: &[u8]) -> Result<Result<(), BrokenPipe>, Halt> {
        while !bytes.is_empty() {
            if self.0.closed.get() {
                return Ok(Err(BrokenPipe));
            }
            let room = CAPACITY - self.0.buffer.borrow().len();
            if room == 0 {
                self.0.waiters.add(task);
                task.park(None)?;
                continue;
            }
            let (now, later) = bytes.split_at(room.min(bytes.len()));
            self.0.buffer.borrow_mut().extend_from_slice(now);
            self.0.waiters.wake_all();
            bytes = later;
        }
        Ok(Ok(()))
    }
}

impl Drop for PipeReader {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Drop for PipeWriter {
    fn drop(&mut self) {
        self.0.close();
    }
}
