//! A call's standard streams: the host's input, the host's listener, and the transcript.

use std::cell::{Cell, RefCell};
use std::io::{self, Read};
use std::rc::Rc;

use wentle_commands::{Descriptors, Feed, Sink, Stream};
use wentle_runtime::{Halt, Task};
use wentle_vfs::Errno;

use super::transcript::Transcript;
use crate::Channel;
use crate::call_options::Listener;

const BLOCK: usize = 64 << 10;

/// Lasts over all the attempts at a call.
pub struct Console {
    stdin: Option<RefCell<Box<dyn Read + Send>>>,
    listener: Option<RefCell<Listener>>,
    max_output: Option<usize>,
    transcript: RefCell<Transcript>,
    has_reached_host: Cell<bool>,
}

impl Console {
    pub fn new(stdin: Option<Box<dyn Read + Send>>, listener: Option<Listener>, max_output: Option<usize>) -> Rc<Self> {
        Rc::new(Self {
            stdin: stdin.map(RefCell::new),
            listener: listener.map(RefCell::new),
            max_output,
            transcript: RefCell::new(Transcript::new(max_output)),
            has_reached_host: Cell::new(false),
        })
    }

    pub fn descriptors(self: &Rc<Self>) -> Descriptors {
        let stdin = if self.stdin.is_some() { Stream::of_feed(Keyboard(Rc::clone(self))) } else { Stream::null() };
        let screen = |channel| Stream::of_sink(Screen { console: Rc::clone(self), channel });
        Descriptors::standard(stdin, screen(Channel::Stdout), screen(Channel::Stderr))
    }

    /// Whether input was taken, output delivered or a custom command run, so that the call cannot be run again.
    pub fn has_reached_host(&self) -> bool {
        self.has_reached_host.get()
    }

    pub fn note_reached_host(&self) {
        self.has_reached_host.set(true);
    }

    /// Writes to the standard error when no task is running.
    pub fn complain(&self, text: &[u8]) {
        if let Some(listener) = &self.listener {
            // There is nowhere to report that a report was lost.
            drop(wentle_runtime::contain(|| listener.borrow_mut()(Channel::Stderr, text)));
        }
        if self.keeps_output() {
            self.transcript.borrow_mut().push(Channel::Stderr, text);
        }
    }

    /// The output so far. The transcript starts again.
    pub fn take_transcript(&self) -> Transcript {
        self.transcript.replace(Transcript::new(self.max_output))
    }

    fn keeps_output(&self) -> bool {
        self.max_output.is_some() || self.listener.is_none()
    }
}

struct Keyboard(Rc<Console>);

impl Feed for Keyboard {
    fn read(&self, task: Task<'_>) -> Result<Result<Vec<u8>, Errno>, Halt> {
        let Some(stdin) = &self.0.stdin else { return Ok(Ok(Vec::new())) };
        let (stdin, mut block) = (&mut *stdin.borrow_mut(), vec![0; BLOCK]);
        let read = || loop {
            match stdin.read(&mut block) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => break result,
            }
        };
        let Ok(count) = task.budget().paused(|| task.on_host(read))? else { return Ok(Err(Errno::Io)) };
        self.0.has_reached_host.set(self.0.has_reached_host() || count > 0);
        block.truncate(count);
        Ok(Ok(block))
    }
}

struct Screen {
    console: Rc<Console>,
    channel: Channel,
}

impl Sink for Screen {
    fn write(&self, task: Task<'_>, bytes: &[u8]) -> Result<Result<(), Errno>, Halt> {
        let (console, channel) = (&self.console, self.channel);
        if console.keeps_output() {
            if console.max_output.is_none() {
                task.budget().charge(bytes.len())?;
            }
            console.transcript.borrow_mut().push(channel, bytes);
        }
        let Some(listener) = &console.listener else { return Ok(Ok(())) };
        console.has_reached_host.set(true);
        let listener = &mut *listener.borrow_mut();
        Ok(task.on_host(|| listener(channel, bytes))?.map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Errno::BrokenPipe,
            io::ErrorKind::StorageFull => Errno::NoSpace,
            _ => Errno::Io,
        }))
    }
}
