//! `read`.

mod fields;
mod line;

use std::time::Duration;

use wentle_commands::{Stream, bytes};

use self::fields::Splitter;
use self::line::{End, Request};
use super::arguments::Options;
use super::{Args, Builtin, Failure, Outcome, not_an_identifier, number};
use crate::exec::Interpreter;
use crate::variables::{Text, Write, is_identifier};

pub static READ: Builtin = Builtin::new(
    "read",
    "[-ers] [-a array] [-d delim] [-i text] [-n nchars] [-N nchars] [-p prompt] [-t timeout] [-u fd] [name ...]",
    "Reads a line and splits it among the variables at the characters of IFS. -r keeps backslashes.",
    read,
);

/// The status after a timeout: that of `SIGALRM`.
const TIMED_OUT: u8 = 142;

fn read(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("ersa:d:i:n:p:t:u:N:")?;
    let (descriptor, request) = request(shell, &options)?;
    let stream = shell.descriptors.stream(descriptor);
    if request.timeout == Some(Duration::ZERO) {
        // A writer that was started beside this shell would have had its turn by now.
        shell.task.end_turn()?;
        return Ok(u8::from(stream.metadata().is_err() || !stream.wait_readable(shell.task, Duration::ZERO)?));
    }
    if let Some(name) = options.operands.first().filter(|name| !shell.is_reference(name)) {
        return Err(not_an_identifier(name, 1));
    }
    if request.count == Some(0) && stream.metadata().map_or(true, |metadata| metadata.is_dir()) {
        return Ok(1);
    }
    let (line, end) = request.read(shell, &stream)?;
    let status = match end {
        End::Complete => 0,
        End::OfInput => 1,
        End::Timeout => TIMED_OUT,
        End::Error(errno) => return Err(Failure::error(bytes!["read error: ", descriptor, ": ", errno])),
    };
    let separators = if request.delimiter.is_some() { shell.ifs() } else { Text::EMPTY };
    let splitter = Splitter::new(&line, &separators, shell.charset_for(&separators));
    let is_assigned = match (options.value(b'a'), options.operands) {
        (Some(array), _) => assign_array(shell, array, splitter)?,
        (None, []) => shell.set_variable(b"REPLY", Text::new(line.value(0..line.text.len())))?,
        (None, names) => assign_names(shell, names, splitter)?,
    };
    Ok(if is_assigned { status } else { 1 })
}

fn request(shell: &Interpreter<'_>, options: &Options<'_>) -> Outcome<(i32, Request)> {
    let mut request = Request { delimiter: Some(b'\n'), count: None, timeout: None, is_raw: false };
    let mut descriptor = 0;
    for &(letter, value) in &options.given {
        match letter {
            b'r' => request.is_raw = true,
            b'd' => request.delimiter = Some(value.first().copied().unwrap_or(0)),
            b'n' | b'N' => {
                let count = natural(value).ok_or_else(|| Failure::error(super::invalid_number(value)))?;
                request.count = Some(count as usize);
            }
            b't' => {
                let invalid = || Failure::error(bytes![value, ": invalid timeout specification"]);
                request.timeout = Some(seconds(value).ok_or_else(invalid)?);
            }
            b'u' => descriptor = open_descriptor(shell, value)?.0,
            _ => {}
        }
    }
    if options.has(b'N') {
        request.delimiter = None;
    }
    let default_timeout = || seconds(shell.state.variables.value(b"TMOUT")?).filter(|timeout| !timeout.is_zero());
    request.timeout = request.timeout.or_else(default_timeout);
    Ok((descriptor, request))
}

/// The descriptor that the value of `-u` names.
pub(super) fn open_descriptor(shell: &Interpreter<'_>, text: &[u8]) -> Outcome<(i32, Stream)> {
    let number =
        natural(text).ok_or_else(|| Failure::error(bytes![text, ": invalid file descriptor specification"]))?;
    let closed = || Failure::error(bytes![number, ": invalid file descriptor: Bad file descriptor"]);
    Ok((number, shell.descriptors.get(number).ok_or_else(closed)?.clone()))
}

fn natural(text: &[u8]) -> Option<i32> {
    i32::try_from(number(text)?).ok().filter(|&number| number >= 0)
}

/// Digits with a point among them or not, to the microsecond.
fn seconds(text: &[u8]) -> Option<Duration> {
    let text = str::from_utf8(text).ok()?;
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return None;
    }
    let microseconds = (format!("0{unsigned}").parse::<f64>().ok()? * 1e6).round() as u64;
    (microseconds == 0 || !text.starts_with('-')).then(|| Duration::from_micros(microseconds))
}

/// Fails unless `name` can be made an indexed array.
pub(super) fn check_array(shell: &Interpreter<'_>, name: &[u8]) -> Outcome<()> {
    if !is_identifier(name) {
        return Err(not_an_identifier(name, 1));
    }
    if shell.is_associative(name)? { Err(Failure::error(bytes![name, ": not an indexed array"])) } else { Ok(()) }
}

fn assign_array(shell: &mut Interpreter<'_>, name: &[u8], mut splitter: Splitter<'_>) -> Outcome<bool> {
    check_array(shell, name)?;
    let mut values = Vec::new();
    while !splitter.is_done() {
        shell.make_room(size_of_val(&values[..]))?;
        values.push(Text::new(splitter.field()));
    }
    Ok(shell.set_array(name, None, values, Write::by(b"read"))?)
}

fn assign_names(shell: &mut Interpreter<'_>, names: &[Vec<u8>], mut splitter: Splitter<'_>) -> Outcome<bool> {
    for (index, name) in names.iter().enumerate() {
        if index > 0 && !shell.is_reference(name) {
            return Err(not_an_identifier(name, 1));
        }
        let value = if index + 1 < names.len() { splitter.field() } else { splitter.remainder() };
        if !shell.set_variable(name, Text::new(value))? {
            return Ok(false);
        }
    }
    Ok(true)
}
