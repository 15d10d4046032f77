//! `fc`, which lists the history or runs an entry again. There is no editor.

use bstr::ByteSlice;
use wentle_commands::bytes;
use wentle_runtime::Stop;

use super::{History, has_own_line};
use crate::builtins::arguments::Options;
use crate::builtins::{Args, Builtin, Failure, Outcome, number};
use crate::exec::Interpreter;
use crate::options::Opt;

pub static FC: Builtin = Builtin::new(
    "fc",
    "[-e ename] [-lnr] [first] [last] or fc -s [pat=rep] [command]",
    "Lists entries of the history with -l, or runs one again with -s.",
    fc,
)
.runs_commands();

/// How many entries `fc -l` lists by default.
const LISTED: usize = 16;

fn fc(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    // A negative number is an operand.
    let count = args.words.iter().take_while(|word| !word.starts_with(b"-") || number(word).is_none()).count();
    let options = Args { words: &args.words[..count], ..args }.options("e:lnrs")?;
    let operands = &args.words[count - options.operands.len()..];
    let last = shell.state.history.len().checked_sub(1 + usize::from(has_own_line(shell)));
    if options.has(b's') || options.value(b'e') == Some(b"-") {
        return repeat(shell, last.ok_or_else(not_found)?, operands);
    }
    match last {
        None => Ok(0),
        Some(last) if options.has(b'l') => list(shell, last, &options, operands),
        Some(_) => Err(Stop::unsupported("editing the history with `fc`", "use `fc -s`").into()),
    }
}

fn not_found() -> Failure {
    Failure::error("no command found")
}

/// The entry up to `last` that a number or the start of a command names. A number out of range gives `fallback`.
fn find(history: &History, last: usize, name: &[u8], fallback: usize) -> Outcome<usize> {
    match number(name) {
        Some(0) => Ok(if name.starts_with(b"-") { history.len() - 1 } else { last }),
        Some(back @ ..0) => Ok((last + 1).saturating_add_signed(back as isize)),
        Some(number) => Ok(history.index_of(number).filter(|&index| index < last).unwrap_or(fallback)),
        None => {
            for index in (0..=last).rev() {
                if history.text(index)?.starts_with(name) {
                    return Ok(index);
                }
            }
            Err(not_found())
        }
    }
}

fn list(shell: &Interpreter<'_>, last: usize, options: &Options<'_>, operands: &[Vec<u8>]) -> Outcome {
    let history = &shell.state.history;
    let from = operands.first().map_or(Ok((last + 1).saturating_sub(LISTED)), |name| find(history, last, name, 0))?;
    let to = operands.get(1).map_or(Ok(last.max(from)), |name| find(history, last, name, last))?;
    let mut indexes: Vec<_> = (from.min(to)..=from.max(to)).collect();
    if to < from || options.has(b'r') {
        indexes.reverse();
    }
    let gap = if shell.is_on(Opt::Posix) { "\t" } else { "\t " };
    for index in indexes {
        let label = if options.has(b'n') { Vec::new() } else { bytes![history.number_of(index)] };
        shell.print(bytes![label, gap, history.text(index)?, "\n"])?;
    }
    Ok(0)
}

/// `fc -s`. The command takes the place of the newest entry.
fn repeat(shell: &mut Interpreter<'_>, last: usize, operands: &[Vec<u8>]) -> Outcome {
    let changes: Vec<_> = operands.iter().map_while(|operand| operand.split_once_str("=")).collect();
    let history = &shell.state.history;
    let index = operands.get(changes.len()).map_or(Ok(last), |name| find(history, last, name, last))?;
    let mut command = history.text(index)?.to_vec();
    for (old, new) in changes.into_iter().filter(|(old, _)| !old.is_empty()) {
        shell.make_room(command.find_iter(old).count().saturating_mul(new.len()))?;
        command = command.replace(old, new);
    }
    shell.write_stderr(bytes![command, "\n"])?;
    shell.history_mut().remove_last();
    shell.offer_history(Some(command.clone()))?;
    Ok(shell.run_text(&command, "fc", shell.state.line)?)
}
