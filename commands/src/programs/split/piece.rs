//! Where a piece of `split` goes: into a file, or through the command of `--filter`.

use bstr::ByteSlice;
use wentle_runtime::{Exit, Reservation, Signal};

use crate::common::signal;
use crate::{Context, Failure, Output, Result, Stream, bytes};

/// A piece that is being written.
pub(super) enum Piece<'a> {
    File(Output<'a>),
    Filtered { command: Vec<u8>, name: Vec<u8>, content: Vec<u8>, memory: Reservation },
}

impl Piece<'_> {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::File(file) => file.write(bytes),
            Self::Filtered { content, memory, .. } => {
                memory.grow(2 * bytes.len())?;
                content.extend_from_slice(bytes);
                Ok(())
            }
        }
    }

    pub fn finish(self, cx: &mut Context<'_>) -> Result<()> {
        match self {
            Self::File(mut file) => file.flush(),
            Self::Filtered { command, name, content, memory: _memory } => run_filter(cx, &command, &name, content),
        }
    }
}

fn run_filter(cx: &mut Context<'_>, command: &[u8], name: &[u8], content: Vec<u8>) -> Result<()> {
    let shell = cx.var("SHELL").unwrap_or(b"/bin/sh".to_vec());
    let shell_name = shell.rsplit_str("/").next().unwrap_or_default().to_vec();
    let mut environment = cx.environment();
    environment.retain(|(variable, _)| variable != b"FILE");
    environment.push((b"FILE".to_vec(), name.to_vec()));
    let mut launch = cx.launch(vec![shell.clone(), b"-c".to_vec(), command.to_vec(), shell_name]);
    launch.environment = Some(environment);
    launch.descriptors.replace(0, Some(Stream::of_text(content)));
    let exit = cx
        .run(launch)?
        .map_err(|errno| Failure::fatal(bytes!["failed to run command: \"", shell, " -c ", command, "\": ", errno]))?;
    let how = match exit {
        Exit::Code(0) | Exit::Signal(Signal::PIPE) => return Ok(()),
        Exit::Code(status) => format!("exit {status}"),
        Exit::Signal(number) => {
            format!("signal {}", signal::name(number).unwrap_or_default().trim_start_matches("SIG"))
        }
    };
    let message = bytes!["with FILE=", cx.charset.quote_name(name), ", ", how, " from command: ", command];
    Err(Failure::fatal(message).status(exit.status()))
}
