//! An open file description: a file, a device, a pipe, or one of the call's own streams. Nothing here is buffered.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use wentle_runtime::{BrokenPipe, Halt, PipeReader, PipeWriter, Task};
use wentle_vfs::{Device, Errno, File, Metadata, Time};

use super::tap::{Tap, Taps};

/// How many bytes of I/O count as one tick.
const BYTES_A_TICK: usize = 64;
/// How much a device gives at once.
const BLOCK: usize = 64 << 10;

/// The result of I/O: `?` passes on a halt, and the errno is left to handle.
type Io<T> = Result<Result<T, Errno>, Halt>;

/// Where a call's standard output or error goes.
pub trait Sink {
    /// Takes all of `bytes`.
    fn write(&self, task: Task<'_>, bytes: &[u8]) -> Result<Result<(), Errno>, Halt>;
}

/// Where a call's standard input comes from.
pub trait Feed {
    /// The next bytes, or none at the end.
    fn read(&self, task: Task<'_>) -> Result<Result<Vec<u8>, Errno>, Halt>;
}

/// What a descriptor refers to. Clones share one offset, as after `dup` or `fork`; dropping the last one closes it.
#[derive(Clone)]
pub struct Stream {
    channel: Rc<Channel>,
    taps: Option<Rc<Taps>>,
}

enum Channel {
    Closed,
    File(File),
    Device(Device),
    PipeReader(PipeReader),
    PipeWriter(PipeWriter),
    Text(Text),
    Sink(Box<dyn Sink>),
}

/// Input that is at hand or comes from the host. To a program it looks like a pipe.
struct Text {
    bytes: RefCell<Vec<u8>>,
    start: Cell<usize>,
    more: Option<Box<dyn Feed>>,
}

impl Stream {
    fn new(channel: Channel) -> Self {
        Self { channel: Rc::new(channel), taps: None }
    }

    /// Stands in for a descriptor that is not open: every use fails with `EBADF`.
    pub fn closed() -> Self {
        Self::new(Channel::Closed)
    }

    /// `/dev/null`.
    pub fn null() -> Self {
        Self::of_device(Device::Null)
    }

    /// The end of a new pipe that is read, and the end that is written.
    pub fn pipe() -> (Self, Self) {
        let (reader, writer) = wentle_runtime::pipe();
        (Self::new(Channel::PipeReader(reader)), Self::new(Channel::PipeWriter(writer)))
    }

    /// Gives `bytes` and then ends, as a here-document does.
    pub fn of_text(bytes: Vec<u8>) -> Self {
        Self::new(Channel::Text(Text { bytes: bytes.into(), start: Cell::new(0), more: None }))
    }

    /// A call's standard input.
    pub fn of_feed(feed: impl Feed + 'static) -> Self {
        Self::new(Channel::Text(Text { bytes: RefCell::default(), start: Cell::new(0), more: Some(Box::new(feed)) }))
    }

    /// A call's standard output or error.
    pub fn of_sink(sink: impl Sink + 'static) -> Self {
        Self::new(Channel::Sink(Box::new(sink)))
    }

    /// An open file.
    pub fn of_file(file: File) -> Self {
        Self::new(Channel::File(file))
    }

    pub(super) fn of_device(device: Device) -> Self {
        Self::new(Channel::Device(device))
    }

    pub(super) fn attach(&mut self, tap: &Rc<Tap>) {
        self.taps = Some(Rc::new(Taps { tap: Rc::clone(tap), outer: self.taps.take() }));
    }

    pub(super) fn detach(&mut self, tap: &Rc<Tap>) {
        if let Some(taps) = self.taps.take_if(|taps| Rc::ptr_eq(&taps.tap, tap)) {
            self.taps = taps.outer.clone();
        }
    }

    /// The file or directory behind this stream, if it is one. Only those can seek.
    pub fn file(&self) -> Option<&File> {
        match &*self.channel {
            Channel::File(file) => Some(file),
            _ => None,
        }
    }

    /// Whether this is `/dev/null`.
    pub fn is_null(&self) -> bool {
        matches!(*self.channel, Channel::Device(Device::Null))
    }

    /// Whether what is written here may reach the model: it is the call's own output, or a pipe.
    pub fn may_be_seen(&self) -> bool {
        matches!(*self.channel, Channel::Sink(_) | Channel::PipeWriter(_))
    }

    /// Whether this is a pipe that nobody reads any more.
    pub fn has_lost_reader(&self) -> bool {
        matches!(&*self.channel, Channel::PipeWriter(writer) if writer.is_broken())
    }

    /// What `fstat` gives.
    pub fn metadata(&self) -> Result<Metadata, Errno> {
        match &*self.channel {
            Channel::Closed => Err(Errno::BadDescriptor),
            Channel::File(file) => Ok(file.metadata()),
            Channel::Device(device) => Ok(device.metadata(Time::default())),
            Channel::PipeReader(_) | Channel::PipeWriter(_) | Channel::Text(_) | Channel::Sink(_) => {
                Ok(Device::Descriptor(0).metadata(Time::default()))
            }
        }
    }

    /// Waits until a read would not have to, and says whether that was before `timeout`.
    pub fn wait_readable(&self, task: Task<'_>, timeout: Duration) -> Result<bool, Halt> {
        match &*self.channel {
            Channel::PipeReader(reader) => reader.wait(task, Some(timeout)),
            _ => Ok(true),
        }
    }

    /// Appends up to `most` bytes to `into` and says how many. None means the end.
    pub fn read(&self, task: Task<'_>, into: &mut Vec<u8>, most: usize) -> Io<usize> {
        self.read_up_to(task, into, most, None)
    }

    /// Like [`read`](Self::read), but it takes nothing after the first `delimiter`, as the shell's `read` must not.
    pub fn read_through(&self, task: Task<'_>, into: &mut Vec<u8>, most: usize, delimiter: u8) -> Io<usize> {
        // A short piece, since a file's bytes after the delimiter are read in vain.
        self.read_up_to(task, into, most.min(512), Some(delimiter))
    }

    fn read_up_to(&self, task: Task<'_>, into: &mut Vec<u8>, most: usize, delimiter: Option<u8>) -> Io<usize> {
        let length = |unread: &[u8]| {
            let unread = &unread[..unread.len().min(most)];
            delimiter.and_then(|delimiter| memchr::memchr(delimiter, unread)).map_or(unread.len(), |at| at + 1)
        };
        let start = into.len();
        let result = match &*self.channel {
            Channel::Closed | Channel::PipeWriter(_) | Channel::Sink(_) => Err(Errno::BadDescriptor),
            Channel::PipeReader(reader) => Ok(reader.read_up_to(task, into, length)?),
            Channel::Text(text) => text.read(task, into, length)?,
            Channel::Device(device) => read_device(*device, into, most.min(BLOCK)).map(|()| length(&into[start..])),
            Channel::File(file) => file.read(task, into, most)?.map(|count| {
                let kept = length(&into[start..]);
                if kept < count {
                    file.seek(file.position() - (count - kept) as u64);
                }
                kept
            }),
        };
        let count = result.unwrap_or(0);
        into.truncate(start + count);
        task.tick_by(1 + count / BYTES_A_TICK)?;
        Ok(result)
    }

    /// Writes all of `bytes`. A pipe whose reader is gone gives `EPIPE`, which stands for `SIGPIPE`.
    pub fn write(&self, task: Task<'_>, bytes: &[u8]) -> Io<()> {
        let result = match &*self.channel {
            Channel::Closed | Channel::PipeReader(_) | Channel::Text(_) => Err(Errno::BadDescriptor),
            Channel::File(file) => file.write(task, bytes)?,
            Channel::Device(Device::Full) => Err(Errno::NoSpace),
            Channel::Device(_) => Ok(()),
            Channel::PipeWriter(writer) => writer.write(task, bytes)?.map_err(|BrokenPipe| Errno::BrokenPipe),
            Channel::Sink(sink) => sink.write(task, bytes)?,
        };
        if let (Some(taps), Ok(())) = (&self.taps, result) {
            taps.keep(bytes);
        }
        task.tick_by(1 + bytes.len() / BYTES_A_TICK)?;
        Ok(result)
    }

    pub(super) fn is_sink(&self) -> bool {
        matches!(*self.channel, Channel::Sink(_))
    }
}

impl Text {
    fn read(&self, task: Task<'_>, into: &mut Vec<u8>, length: impl FnOnce(&[u8]) -> usize) -> Io<usize> {
        let is_drained = self.start.get() == self.bytes.borrow().len();
        if let Some(feed) = self.more.as_ref().filter(|_| is_drained) {
            match feed.read(task)? {
                Ok(more) => *self.bytes.borrow_mut() = more,
                Err(errno) => return Ok(Err(errno)),
            }
            self.start.set(0);
        }
        let unread = &self.bytes.borrow()[self.start.get()..];
        let count = length(unread);
        into.extend_from_slice(&unread[..count]);
        self.start.set(self.start.get() + count);
        Ok(Ok(count))
    }
}

fn read_device(device: Device, into: &mut Vec<u8>, count: usize) -> Result<(), Errno> {
    let start = into.len();
    if device != Device::Null {
        into.resize(start + count, 0);
    }
    if device == Device::Random {
        // The system's own generator, since agents make secrets from these bytes.
        getrandom::fill(&mut into[start..]).map_err(|_| Errno::Io)?;
    }
    Ok(())
}
