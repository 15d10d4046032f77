//! `tail -f`: sleeps on the scheduler, and prints what the call's other jobs have written meanwhile.

use std::time::Duration;

use wentle_runtime::{Halt, StopKind};
use wentle_vfs::{Errno, Kind, Metadata};

use crate::common::excerpt::{self, Printer};
use crate::{Context, Failure, Input, Result, bytes};

/// How often to look where the real tail is told of changes by the kernel.
const PROMPTLY: Duration = Duration::from_millis(5);

/// What is followed when a file is renamed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum By {
    Descriptor,
    Name,
}

#[derive(Clone, Copy)]
pub(super) struct Follow {
    pub by: By,
    pub retry: bool,
    pub interval: Duration,
}

impl Default for Follow {
    fn default() -> Self {
        Self { by: By::Descriptor, retry: false, interval: Duration::from_secs(1) }
    }
}

impl Follow {
    pub fn check(self, operands: &[Vec<u8>]) -> Result<()> {
        if self.by == By::Name && operands.iter().any(|operand| operand == b"-") {
            return Err(Failure::fatal("cannot follow '-' by name"));
        }
        Ok(())
    }

    pub fn run<'a>(self, cx: &mut Context<'a>, files: Vec<Followed<'a, '_>>, printer: &mut Printer) -> Result<()> {
        if files.iter().all(|file| matches!(file.state, State::Drained)) {
            return Ok(());
        }
        let result = self.watch(cx, files, printer);
        if matches!(&result, Err(Failure::Halt(Halt::Stop(stop))) if stop.kind() == StopKind::Time) {
            cx.notice(
                "`tail -f` never ends by itself and sees only this call's writes; drop -f, and run tail again later",
            );
        }
        result
    }

    fn watch<'a>(self, cx: &mut Context<'a>, mut files: Vec<Followed<'a, '_>>, printer: &mut Printer) -> Result<()> {
        let is_notified = is_notified(cx, &files)?;
        let pause = if is_notified { PROMPTLY } else { self.interval.max(PROMPTLY) };
        let mut last_printed = files.len() - 1;
        loop {
            for (index, file) in files.iter_mut().enumerate() {
                // First what was written before a rename, and then what is in the new file.
                file.print_new(cx, printer, index, &mut last_printed)?;
                if file.reopen(cx, self)? {
                    file.print_new(cx, printer, index, &mut last_printed)?;
                }
            }
            if !files.iter().any(|file| file.is_alive(self)) {
                return Err(Failure::fatal("no files remaining"));
            }
            cx.out.flush()?;
            if cx.out.stream().has_lost_reader() {
                return Err(Failure::Write(Errno::BrokenPipe));
            }
            cx.task.sleep(pause)?;
        }
    }
}

/// Whether the real tail would use notifications. It polls if nothing is open, and for links, devices and `-`.
fn is_notified(cx: &Context<'_>, files: &[Followed<'_, '_>]) -> Result<bool> {
    for file in files.iter().filter(|file| !matches!(file.state, State::Drained)) {
        let is_odd = |metadata: Metadata| matches!(metadata.kind, Kind::Device) || metadata.is_link();
        if file.name == b"-" || cx.fs.lstat(file.name)?.is_ok_and(is_odd) {
            return Ok(false);
        }
    }
    Ok(files.iter().any(|file| matches!(file.state, State::Open(_))))
}

/// An operand that is being followed.
pub(super) struct Followed<'a, 'n> {
    name: &'n [u8],
    state: State<'a>,
}

enum State<'a> {
    Open(Input<'a>),
    /// It could not be opened.
    Missing,
    /// It is a directory, and may yet be replaced.
    Untailable,
    Abandoned,
    /// A pipe on the standard input, which is never followed.
    Drained,
}

impl<'a, 'n> Followed<'a, 'n> {
    /// Takes over an operand whose end has been printed.
    pub fn new(cx: &mut Context<'a>, name: &'n [u8], input: Option<Input<'a>>, follow: Follow) -> Result<Self> {
        let kind = input.as_ref().and_then(|input| input.stream().metadata().ok()).map(|metadata| metadata.kind);
        let state = match (input, kind) {
            (_, Some(Kind::Pipe)) if name == b"-" => State::Drained,
            (_, Some(Kind::Directory)) => {
                let giving_up = if follow.retry { "" } else { "; giving up on this name" };
                let name = cx.charset.quote_name(excerpt::label(name));
                cx.error(bytes![name, ": cannot follow end of this type of file", giving_up])?;
                if follow.retry { State::Untailable } else { State::Abandoned }
            }
            (Some(input), _) => State::Open(input),
            (None, _) if follow.retry && name != b"-" => State::Missing,
            (None, _) => State::Abandoned,
        };
        Ok(Self { name, state })
    }

    fn is_alive(&self, follow: Follow) -> bool {
        match self.state {
            State::Open(_) => true,
            State::Missing | State::Untailable => follow.retry,
            State::Abandoned | State::Drained => false,
        }
    }

    fn print_new(&mut self, cx: &mut Context<'a>, printer: &mut Printer, index: usize, last: &mut usize) -> Result<()> {
        let State::Open(input) = &mut self.state else { return Ok(()) };
        if let Some(file) = input.file().filter(|file| file.metadata().size < file.position()) {
            file.seek(0);
            cx.warn(bytes![cx.charset.quote_name(excerpt::label(self.name)), ": file truncated"])?;
        }
        if !input.stream().wait_readable(cx.task, Duration::ZERO)? || input.fill()?.is_empty() {
            return Ok(());
        }
        if std::mem::replace(last, index) != index {
            printer.header(cx, self.name)?;
        }
        printer.copy(cx, input, u64::MAX)
    }

    /// Looks at what the name leads to now, and says whether that is a new file.
    fn reopen(&mut self, cx: &mut Context<'a>, follow: Follow) -> Result<bool> {
        let old = match &self.state {
            State::Open(input) if follow.by == By::Name => input.stream().metadata().ok(),
            State::Missing | State::Untailable => None,
            State::Open(_) | State::Abandoned | State::Drained => return Ok(false),
        };
        let now = cx.fs.stat(self.name)?;
        let opened = match now {
            Ok(now) if old.is_some_and(|old| old.inode == now.inode) => return Ok(false),
            Ok(now) if now.is_dir() => return self.become_untailable(cx, follow).map(|()| false),
            Ok(_) => cx.open(self.name)?,
            Err(errno) => Err(errno),
        };
        let name = cx.charset.quote_always(self.name);
        let news = match (&opened, &self.state) {
            (Ok(_), State::Open(_)) => bytes![name, " has been replaced;  following new file"],
            (Ok(_), State::Untailable) => bytes![name, " has become accessible"],
            (Ok(_), _) => bytes![name, " has appeared;  following new file"],
            (Err(_), State::Missing) => return Ok(false),
            (Err(errno), _) => bytes![name, " has become inaccessible: ", errno],
        };
        cx.warn(news)?;
        self.state = opened.map_or(State::Missing, State::Open);
        Ok(matches!(self.state, State::Open(_)))
    }

    fn become_untailable(&mut self, cx: &mut Context<'a>, follow: Follow) -> Result<()> {
        let waits = follow.retry && follow.by == By::Name;
        if !matches!(self.state, State::Untailable) {
            let giving_up = if waits { "" } else { "; giving up on this name" };
            cx.warn(bytes![
                cx.charset.quote_always(self.name),
                " has been replaced with an untailable file",
                giving_up
            ])?;
        }
        self.state = if waits { State::Untailable } else { State::Abandoned };
        Ok(())
    }
}
