//! Runs the commands of `e`.

use wentle_runtime::Reservation;

use super::io_trouble;
use crate::common::nul::before_nul;
use crate::{Context, Result, Stream};

/// The command line that runs `command`, which a NUL ends.
pub(super) fn argv(command: &[u8]) -> Vec<Vec<u8>> {
    let command = before_nul(command);
    vec![b"sh".to_vec(), b"-c".to_vec(), command.strip_suffix(b"\n").unwrap_or(command).to_vec()]
}

/// What `command` prints, and the charge for holding it. Its status is ignored.
pub(super) fn output_of(cx: &mut Context<'_>, command: &[u8]) -> Result<(Vec<u8>, Reservation)> {
    let (reader, writer) = Stream::pipe();
    let mut launch = cx.launch(argv(command));
    launch.descriptors.replace(1, Some(writer));
    let job = cx.start(launch)?.map_err(|_| io_trouble("error in subprocess"))?;
    let output = cx.input(reader).into_bytes()?;
    cx.task.join(&job)?;
    Ok(output)
}
