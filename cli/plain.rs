//! Prints a call's output as it is, and then its notices.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wentle::{Channel, Outcome};

pub struct Printer {
    /// A file and not [`io::Stdout`], whose line buffer would let stderr overtake it.
    stdout: File,
    stdout_is_mid_line: AtomicBool,
    stderr_is_mid_line: AtomicBool,
    last_write_is_mid_line: AtomicBool,
}

impl Printer {
    pub fn new() -> io::Result<Arc<Self>> {
        let stdout = io::stdout().as_fd().try_clone_to_owned()?.into();
        let (stdout_is_mid_line, stderr_is_mid_line, last_write_is_mid_line) = Default::default();
        Ok(Arc::new(Self { stdout, stdout_is_mid_line, stderr_is_mid_line, last_write_is_mid_line }))
    }

    /// Prints output while the call runs.
    pub fn listener(self: &Arc<Self>) -> impl FnMut(Channel, &[u8]) -> io::Result<()> + use<> {
        let printer = Arc::clone(self);
        move |channel, bytes| printer.print(channel, bytes)
    }

    /// Prints the output that no listener was given, and the notices.
    pub fn finish(&self, outcome: &Outcome) -> io::Result<()> {
        // The rest is still worth telling when stdout has no reader.
        let stdout = self.print(Channel::Stdout, outcome.stdout());
        self.print(Channel::Stderr, outcome.stderr())?;
        for notice in outcome.notices() {
            let new_line = if self.stderr_is_mid_line.load(Ordering::Relaxed) { "\n" } else { "" };
            self.print(Channel::Stderr, format!("{new_line}wentle: {notice}\n").as_bytes())?;
        }
        stdout
    }

    /// Makes sure that what is printed next on stdout starts a line.
    pub fn end_line(&self) -> io::Result<()> {
        if self.stdout_is_mid_line.load(Ordering::Relaxed) { self.print(Channel::Stdout, b"\n") } else { Ok(()) }
    }

    /// Makes sure that the terminal's cursor is at the start of a line, and adds nothing to stdout.
    pub fn end_line_on_screen(&self) -> io::Result<()> {
        let is_mid_line = match self.stdout.is_terminal() {
            true => {
                self.stdout_is_mid_line.store(false, Ordering::Relaxed);
                self.last_write_is_mid_line.load(Ordering::Relaxed)
            }
            false => self.stderr_is_mid_line.load(Ordering::Relaxed),
        };
        if is_mid_line { self.print(Channel::Stderr, b"\n") } else { Ok(()) }
    }

    fn print(&self, channel: Channel, bytes: &[u8]) -> io::Result<()> {
        let Some(is_mid_line) = bytes.last().map(|&last| last != b'\n') else { return Ok(()) };
        self.last_write_is_mid_line.store(is_mid_line, Ordering::Relaxed);
        match channel {
            Channel::Stdout => {
                self.stdout_is_mid_line.store(is_mid_line, Ordering::Relaxed);
                (&self.stdout).write_all(bytes)
            }
            Channel::Stderr => {
                self.stderr_is_mid_line.store(is_mid_line, Ordering::Relaxed);
                io::stderr().write_all(bytes)
            }
        }
    }
}
