//! Takes a program from its arguments to its exit, and words the failures that it passes on.

use wentle_runtime::{Exit, Halt, Signal, Stop};
use wentle_vfs::{Errno, Fs};

use crate::common::charset::Charset;
use crate::failure::Form;
use crate::io::ShownFiles;
use crate::{Args, Context, Descriptors, Effects, Failure, Fatal, Invocation, Parent, Result, Spec, bytes};

/// A program that is ready to run. With wrong arguments, running it prints the complaint.
pub struct Prepared {
    spec: &'static Spec,
    program: Vec<u8>,
    charset: Charset,
    invocation: Result<Box<dyn Invocation>>,
}

impl Spec {
    /// Reads the arguments.
    pub fn prepare(&'static self, args: Args<'_>) -> Prepared {
        Prepared { spec: self, program: args.program.to_vec(), charset: args.charset, invocation: (self.prepare)(args) }
    }
}

impl Prepared {
    /// What running it will touch.
    pub fn effects(&self) -> Effects {
        let mut effects = Effects::default();
        if let Ok(invocation) = &self.invocation {
            invocation.effects(&mut effects);
        }
        effects
    }

    /// The stop that running it will cause, if its arguments ask for something unsupported.
    pub fn refusal(&self) -> Option<&Stop> {
        match &self.invocation {
            Err(Failure::Halt(Halt::Stop(stop))) => Some(stop),
            _ => None,
        }
    }

    /// Runs the program in the current task. `fs.open_files` should be `descriptors`.
    pub fn run(self, fs: Fs<'_>, descriptors: &Descriptors, parent: &dyn Parent) -> Result<Exit, Halt> {
        if parent.var("POSIXLY_CORRECT").is_some() {
            let what = format_args!("running `{}` with POSIXLY_CORRECT set", self.spec.name);
            return Err(Stop::unsupported(what, "unset it").into());
        }
        let shown = ShownFiles::new(self.spec.shows);
        let mut cx = Context::new(self.spec, self.charset, fs, descriptors, parent, &shown);
        let mut result = self.invocation.and_then(|invocation| invocation.run(&mut cx));
        // Reporting one failure can meet another, a failed write at most, so this ends.
        let exit = loop {
            result = match result.and_then(|status| cx.out.flush().map(|()| status)) {
                Ok(status) => break Ok(Exit::Code(status)),
                Err(Failure::Halt(halt)) => break Err(halt),
                Err(Failure::Signal(signal)) => break Ok(Exit::Signal(signal)),
                Err(Failure::Write(Errno::BrokenPipe)) if parent.ignores_broken_pipes() => {
                    match cx.write_stderr_now(bytes![self.spec.name, ": write error: ", Errno::BrokenPipe, "\n"]) {
                        Err(Failure::Halt(halt)) => break Err(halt),
                        _ => break Ok(Exit::Code(self.spec.trouble)),
                    }
                }
                Err(Failure::Write(Errno::BrokenPipe)) => break Ok(Exit::Signal(Signal::PIPE)),
                Err(Failure::Write(errno)) => Err(Failure::fatal(bytes!["write error: ", errno])),
                Err(Failure::Read(errno)) => Err(Failure::fatal(bytes!["read error: ", errno])),
                Err(Failure::Help) => cx.out.write(self.spec.help()).map(|()| 0),
                Err(Failure::Fatal(fatal)) => complain(&mut cx, self.spec, &self.program, &fatal),
            };
        };
        if let Err(Halt::Stop(_)) = exit {
            cx.out.salvage();
        }
        if cx.out.was_seen() {
            shown.witness(fs.gate);
        }
        exit
    }
}

fn complain(cx: &mut Context<'_>, spec: &Spec, program: &[u8], fatal: &Fatal) -> Result<u8> {
    let mut text = match fatal.form {
        Form::Verbatim => fatal.message.clone(),
        Form::BadOption => bytes![program, ": ", fatal.message, "\n"],
        Form::Usage if fatal.message.is_empty() => Vec::new(),
        Form::Named | Form::Usage => bytes![spec.name, ": ", fatal.message, "\n"],
    };
    if matches!(fatal.form, Form::Usage | Form::BadOption) {
        text.extend(match spec.usage_trailer {
            Some(trailer) => trailer.into(),
            None => bytes!["Try '", program, " --help' for more information.\n"],
        });
    }
    if fatal.form == Form::BadOption {
        cx.notice(spec.supported_options());
    }
    if let Some(notice) = &fatal.notice {
        cx.notice(notice);
    }
    cx.write_stderr(text)?;
    Ok(fatal.status.unwrap_or(spec.trouble))
}
