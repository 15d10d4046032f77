//! `mapfile` and `readarray`.

use wentle_commands::common::nul::cut_at_nul;
use wentle_commands::{Stream, bytes};

use super::read::{check_array, open_descriptor};
use super::{Args, Builtin, Failure, Outcome, number};
use crate::exec::{Flow, Interpreter};
use crate::variables::{Text, Write, print};

const USAGE: &str = "[-d delim] [-n count] [-O origin] [-s count] [-t] [-u fd] [-C callback] [-c quantum] [array]";

pub static MAPFILE: Builtin =
    Builtin::new("mapfile", USAGE, "Reads lines into an array. -t drops the newline of each.", mapfile);
pub static READARRAY: Builtin = Builtin::new("readarray", USAGE, "Is `mapfile`.", mapfile);

fn mapfile(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("d:u:n:O:tC:c:s:")?;
    let mut stream = shell.descriptors.stream(0);
    let (mut most, mut skipped, mut origin, mut quantum) = (0, 0, None, 5000);
    for &(letter, value) in &options.given {
        let count = |what: &str, least: u32| {
            let count = number(value).and_then(|count| u32::try_from(count).ok()).filter(|&count| count >= least);
            count.map(i64::from).ok_or_else(|| Failure::error(bytes![value, ": invalid ", what]))
        };
        match letter {
            b'u' => stream = open_descriptor(shell, value)?.1,
            b'n' => most = count("line count", 0)?,
            b's' => skipped = count("line count", 0)?,
            b'O' => origin = Some(count("array origin", 0)?),
            b'c' => quantum = count("callback quantum", 1)?,
            _ => {}
        }
    }
    let name = options.operands.first().map_or(&b"MAPFILE"[..], Vec::as_slice);
    if name.is_empty() {
        return Err(Failure::Error("empty array variable name".into(), 2));
    }
    check_array(shell, name)?;
    if !shell.set_array(name, origin, Vec::new(), Write::default())? {
        return Ok(1);
    }
    let delimiter = options.value(b'd').map_or(b'\n', |value| value.first().copied().unwrap_or(0));
    let mut line = Vec::new();
    while skipped > 0 && read_line(shell, &stream, delimiter, &mut line)? {
        skipped -= 1;
    }
    let mut count = 0;
    while (most == 0 || count < most) && read_line(shell, &stream, delimiter, &mut line)? {
        line.pop_if(|last| *last == delimiter && options.has(b't'));
        cut_at_nul(&mut line);
        let index = origin.unwrap_or(0) + count;
        count += 1;
        if let Some(callback) = options.value(b'C').filter(|_| count % quantum == 0) {
            let command = bytes![callback, " ", index, " ", print::single_quoted(&line)];
            shell.nested(|shell| shell.run_text(&command, "", shell.state.line))?;
        }
        shell.set_array(name, Some(index), vec![Text::new(&line)], Write::by(args.name))?;
    }
    Ok(0)
}

/// Reads through the next delimiter, and says whether there was anything. Bash takes an error for the end.
fn read_line(shell: &Interpreter<'_>, stream: &Stream, delimiter: u8, line: &mut Vec<u8>) -> Flow<bool> {
    line.clear();
    while line.last() != Some(&delimiter)
        && stream.read_through(shell.task, line, usize::MAX, delimiter)?.unwrap_or(0) > 0
    {
        shell.make_room(line.len())?;
    }
    Ok(!line.is_empty())
}
