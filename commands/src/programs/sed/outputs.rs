//! Where sed writes. Each place remembers a last line that had no delimiter, and adds one if more follows.

use wentle_vfs::{Errno, OpenMode};

use super::in_place::Draft;
use super::{Settings, io_trouble};
use crate::{Context, Failure, Output, Recover, Result, bytes};

#[derive(Clone, Copy)]
pub(super) enum Target {
    /// The standard output, or the file that is being edited.
    Main,
    /// A file of `w`, by its index.
    File(usize),
}

enum Destination<'a> {
    Stdout,
    Stderr,
    File(Output<'a>),
    Draft(Draft),
}

struct Channel<'a> {
    destination: Destination<'a>,
    owes_delimiter: bool,
}

pub(super) struct Outputs<'c, 'a> {
    pub cx: &'c mut Context<'a>,
    main: Channel<'a>,
    files: Vec<Channel<'a>>,
    names: &'c [Vec<u8>],
    settings: &'c Settings,
}

impl<'a> From<Destination<'a>> for Channel<'a> {
    fn from(destination: Destination<'a>) -> Self {
        Self { destination, owes_delimiter: false }
    }
}

impl<'c, 'a> Outputs<'c, 'a> {
    /// Creates the files of `w`.
    pub fn open(cx: &'c mut Context<'a>, names: &'c [Vec<u8>], settings: &'c Settings) -> Result<Self> {
        let open = |name: &Vec<u8>| match &name[..] {
            b"/dev/stdout" => Ok(Destination::Stdout.into()),
            b"/dev/stderr" => Ok(Destination::Stderr.into()),
            _ => match cx.create(name, OpenMode::WRITE)? {
                Ok(output) => Ok(Destination::File(output).into()),
                Err(errno) => Err(io_trouble(bytes!["couldn't open file ", name, ": ", errno])),
            },
        };
        let files = names.iter().map(open).collect::<Result<_>>()?;
        Ok(Self { cx, main: Destination::Stdout.into(), files, names, settings })
    }

    /// Writes a line, and its delimiter if it had one.
    #[inline]
    pub fn line(&mut self, target: Target, text: &[u8], is_terminated: bool) -> Result<()> {
        self.write(target, text)?;
        if is_terminated {
            self.write(target, &[self.settings.delimiter])
        } else {
            self.channel(target).owes_delimiter = true;
            Ok(())
        }
    }

    /// Writes `bytes` as they are, after any delimiter that is owed.
    #[inline]
    pub fn write(&mut self, target: Target, bytes: &[u8]) -> Result<()> {
        if std::mem::take(&mut self.channel(target).owes_delimiter) {
            self.send(target, &[self.settings.delimiter])?;
        }
        self.send(target, bytes)
    }

    #[inline]
    fn channel(&mut self, target: Target) -> &mut Channel<'a> {
        match target {
            Target::Main => &mut self.main,
            Target::File(index) => &mut self.files[index],
        }
    }

    #[inline]
    fn send(&mut self, target: Target, bytes: &[u8]) -> Result<()> {
        let (channel, name) = match target {
            Target::Main => (&mut self.main, &b"stdout"[..]),
            Target::File(index) => (&mut self.files[index], &self.names[index][..]),
        };
        let out = match &mut channel.destination {
            Destination::Stdout => &mut self.cx.out,
            Destination::File(out) => out,
            Destination::Stderr => return self.cx.write_stderr_now(bytes),
            Destination::Draft(draft) => return draft.write(bytes),
        };
        if let Err(errno) = out.write(bytes).write_error()? {
            let noun = if bytes.len() == 1 { " item" } else { " items" };
            return Err(io_trouble(bytes!["couldn't write ", bytes.len(), noun, " to ", name, ": ", errno]));
        }
        if self.settings.is_unbuffered { flush(out, name) } else { Ok(()) }
    }

    /// Sends the main output to `draft` from now on.
    pub fn begin_edit(&mut self, draft: Draft) {
        self.main = Destination::Draft(draft).into();
    }

    /// Replaces the file that is being edited, if there is one.
    pub fn finish_edit(&mut self) -> Result<()> {
        match std::mem::replace(&mut self.main.destination, Destination::Stdout) {
            Destination::Draft(draft) => draft.install(self.cx),
            _ => Ok(()),
        }
    }

    /// Sends what the files of `w` still hold.
    pub fn flush_files(&mut self) -> Result<()> {
        self.files.iter_mut().zip(self.names).try_for_each(|(channel, name)| match &mut channel.destination {
            Destination::File(out) => flush(out, name),
            _ => Ok(()),
        })
    }

    pub fn flush_stdout(&mut self) -> Result<()> {
        flush(&mut self.cx.out, b"stdout")
    }
}

fn flush(out: &mut Output<'_>, name: &[u8]) -> Result<()> {
    out.flush().write_error()?.map_err(|errno| -> Failure {
        let verb = if errno == Errno::BadDescriptor { "close" } else { "flush" };
        io_trouble(bytes!["couldn't ", verb, " ", name, ": ", errno])
    })
}
