//! Starts the commands of `xargs`, and turns their ends into its own status.

use wentle_runtime::{Exit, Job};
use wentle_vfs::Errno;

use super::options::Settings;
use crate::common::quote::{Quoter, Style};
use crate::{Context, Failure, Result, Stream, bytes};

/// Each running command holds a stack, so no more than these run side by side, whatever `-P` allows.
const MOST_JOBS: usize = 64;

pub(super) struct Jobs<'s> {
    settings: &'s Settings,
    running: Vec<Job>,
    pub has_started: bool,
    pub status: u8,
}

impl<'s> Jobs<'s> {
    pub fn new(settings: &'s Settings) -> Self {
        Self { settings, running: Vec::new(), has_started: false, status: 0 }
    }

    /// Waits until another command may be started, and starts it.
    pub fn start(&mut self, cx: &mut Context<'_>, argv: Vec<Vec<u8>>) -> Result<()> {
        let most = if self.settings.jobs == 0 { MOST_JOBS } else { self.settings.jobs.min(MOST_JOBS) };
        self.wait(cx, most - 1)?;
        if self.settings.traces {
            let quoter = Quoter::new(Style::ShellEscape, cx.charset);
            let words: Vec<_> = argv.iter().map(|word| quoter.quote(word)).collect();
            cx.write_stderr(bytes![words.join(&b' '), if self.settings.asks { "" } else { "\n" }])?;
        }
        if self.settings.asks {
            cx.notice("there is no terminal to answer `xargs -p` on; preview with `xargs echo COMMAND`");
            return Err(Failure::fatal("failed to open /dev/tty for reading: No such device or address"));
        }
        let mut launch = cx.launch(argv);
        if self.settings.file.is_none() {
            launch.descriptors.replace(0, Some(Stream::null()));
        }
        self.has_started = true;
        self.running.push(cx.start(launch)?.map_err(|errno| {
            let status = if errno == Errno::NotFound { 127 } else { 126 };
            Failure::fatal(bytes![self.settings.command[0], ": ", errno]).status(status)
        })?);
        Ok(())
    }

    /// Waits until only `left` commands run. It fails after one that aborts or is killed.
    pub fn wait(&mut self, cx: &mut Context<'_>, left: usize) -> Result<()> {
        let mut aborted = None;
        while self.running.len() > left
            && let Some(index) = cx.task.join_any(&self.running, None)?
        {
            let (how, status) = match self.running.remove(index).exit() {
                None | Some(Exit::Code(0)) => continue,
                Some(Exit::Code(255)) => ("exited with status 255; aborting".into(), 124),
                Some(Exit::Code(_)) => {
                    self.status = 123;
                    continue;
                }
                Some(Exit::Signal(signal)) => (format!("terminated by signal {}", signal.0), 125),
            };
            cx.warn(bytes![self.settings.command[0], ": ", how])?;
            aborted = Some(status);
        }
        aborted.map_or(Ok(()), |status| Err(Failure::verbatim("").status(status)))
    }
}
