//! `history`, as it acts in a shell that is not interactive.

mod fc;
mod list;

use std::ops::Range;

use bstr::ByteSlice;
pub use fc::FC;
pub use list::History;
use wentle_commands::bytes;
use wentle_runtime::Stop;
use wentle_vfs::{Errno, OpenMode, path};

use super::control::numeric_operand;
use super::{Args, Builtin, Failure, Outcome, number};
use crate::exec::{Flow, Interpreter};
use crate::options::Opt;

pub static HISTORY: Builtin = Builtin::new(
    "history",
    "[-c] [-d offset] [n] or history -anrw [filename] or history -ps arg [arg...]",
    "Lists and edits the history, which holds only what -s, -r or `set -o history` has put there.",
    history,
);

fn history(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("acd:npsrw")?;
    let operands = options.operands;
    if b"anrw".iter().filter(|&&letter| options.has(letter)).count() > 1 {
        return Err(Failure::error("cannot use more than one of -anrw"));
    }
    if options.has(b'c') {
        shell.state.history = Default::default();
        if operands.is_empty() {
            return Ok(0);
        }
    }
    match (options.value(b'd'), options.last_of(b"anrw")) {
        _ if options.last_of(b"sp").is_some() && operands.is_empty() => Ok(0),
        _ if options.has(b's') => {
            forget_own_line(shell);
            Ok(shell.offer_history(Some(operands.join(&b' '))).map(|_| 0)?)
        }
        _ if options.has(b'p') => echo(shell, operands),
        (Some(positions), _) => delete(shell, positions),
        (None, Some(letter)) => transfer(shell, letter, operands.first()),
        (None, None) => match numeric_operand(shell, Args { words: operands, ..args })? {
            Some(Err(())) => Ok(1),
            Some(Ok(count)) => show(shell, count.unsigned_abs().try_into().unwrap_or(usize::MAX)),
            None => show(shell, usize::MAX),
        },
    }
}

fn has_own_line(shell: &Interpreter<'_>) -> bool {
    shell.is_on(Opt::History) && shell.state.history.ends_with_own_line
}

fn forget_own_line(shell: &mut Interpreter<'_>) {
    if has_own_line(shell) {
        shell.history_mut().remove_last();
        shell.history_mut().ends_with_own_line = false;
    }
}

/// `history -p`, for words that have nothing to expand.
fn echo(shell: &mut Interpreter<'_>, words: &[Vec<u8>]) -> Outcome {
    if words.iter().any(|word| list::may_expand(word)) {
        return Err(Stop::unsupported("history expansion with `!` or `^`", "use `fc -ln`").into());
    }
    forget_own_line(shell);
    shell.print(bytes![words.join(&b'\n'), "\n"]).map(|()| 0)
}

fn refuse_times(shell: &Interpreter<'_>) -> Result<(), Stop> {
    match shell.state.variables.value(b"HISTTIMEFORMAT") {
        Some(_) if shell.state.history.len() > 0 => Err(Stop::unsupported("HISTTIMEFORMAT", "unset it")),
        _ => Ok(()),
    }
}

fn newest(history: &History, count: usize) -> Range<usize> {
    history.len().saturating_sub(count)..history.len()
}

fn show(shell: &Interpreter<'_>, count: usize) -> Outcome {
    refuse_times(shell)?;
    let history = &shell.state.history;
    for index in newest(history, count) {
        shell.print(bytes![format!("{:5}  ", history.number_of(index)), history.text(index)?, "\n"])?;
    }
    Ok(0)
}

/// `history -d N` or `history -d FIRST-LAST`. A negative position counts from the end.
fn delete(shell: &mut Interpreter<'_>, positions: &[u8]) -> Outcome {
    let out_of_range = |text: &[u8]| Failure::error(bytes![text, ": history position out of range"]);
    let history = &shell.state.history;
    let index = |text: &[u8]| {
        let index = match number(text).ok_or_else(|| out_of_range(positions))? {
            back @ ..0 => history.len().checked_add_signed(back as isize),
            position => history.index_of(position),
        };
        index.ok_or_else(|| out_of_range(text))
    };
    let (first, last) = match positions.iter().skip(1).position(|&byte| byte == b'-') {
        Some(at) => (&positions[..=at], &positions[at + 2..]),
        None => (positions, positions),
    };
    let range = index(first)?..index(last)? + 1;
    if range.is_empty() {
        return Ok(1);
    }
    shell.history_mut().remove(range);
    Ok(0)
}

/// Reads or writes the file, as the option `letter` asks. Bash says little of a failure.
fn transfer(shell: &mut Interpreter<'_>, letter: u8, file: Option<&Vec<u8>>) -> Outcome {
    let variables = &shell.state.variables;
    let default = || path::join(variables.value(b"HOME").unwrap_or_default(), b".history");
    let file = file.cloned().or_else(|| variables.value(b"HISTFILE").map(<[u8]>::to_vec)).unwrap_or_else(default);
    let (unsaved, lines_in_file) = (shell.state.history.unsaved, shell.state.history.lines_in_file);
    if letter == b'n' {
        // An interactive shell would save these lines when it ends.
        shell.refuse_if_interactive("adding to the history")?;
    }
    let result = match letter {
        b'r' => load(shell, &file, 0)?.map(drop),
        b'n' => load(shell, &file, lines_in_file)?.map(|added| shell.history_mut().unsaved += added),
        b'w' => store(shell, &file, OpenMode::WRITE, usize::MAX)?,
        _ if unsaved == 0 => Ok(()),
        _ => {
            let history = shell.history_mut();
            (history.unsaved, history.lines_in_file) = (0, lines_in_file + unsaved);
            store(shell, &file, OpenMode::APPEND, unsaved)?
        }
    };
    match result {
        Err(errno @ Errno::NotFound) if letter == b'a' => Err(Failure::error(bytes![file, ": cannot create: ", errno])),
        result => Ok(u8::from(result.is_err())),
    }
}

/// Adds the whole lines of `file` after the first `skipped`, and gives their number.
fn load(shell: &mut Interpreter<'_>, file: &[u8], skipped: usize) -> Flow<Result<usize, Errno>> {
    let content = match shell.read_file(file)? {
        Ok(content) => content,
        Err(errno) => return Ok(Err(errno)),
    };
    if matches!(content[..], [b'#', b'0'..=b'9', ..]) {
        return Err(Stop::unsupported("a history file with times", "read it with `cat`").into());
    }
    let lines = || content.lines_with_terminator().filter(|line| line.ends_with(b"\n")).flat_map(<[u8]>::lines);
    for line in lines().skip(skipped).filter(|line| !line.is_empty()) {
        shell.task.tick()?;
        shell.add_history(Some(line.to_vec()))?;
    }
    let count = lines().count();
    shell.history_mut().lines_in_file = count;
    Ok(Ok(count.saturating_sub(skipped)))
}

/// Writes the newest `count` entries to `file`.
fn store(shell: &Interpreter<'_>, file: &[u8], mode: OpenMode, count: usize) -> Flow<Result<(), Errno>> {
    refuse_times(shell)?;
    let mut text = Vec::new();
    for index in newest(&shell.state.history, count) {
        text.extend(bytes![shell.state.history.text(index)?, "\n"]);
    }
    match shell.with_fs(|fs| Ok(shell.descriptors.open(fs, file, mode.mode(0o600))?))? {
        Ok(stream) => Ok(stream.write(shell.task, &text)?),
        Err(errno) => Ok(Err(errno)),
    }
}
