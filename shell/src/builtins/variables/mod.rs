//! The builtins that work on variables: `declare` and its kin, `unset`, `let` and `shift`.

mod declare;
mod export;
mod flags;
mod functions;
mod listing;
mod scope;
mod unset;

use wentle_commands::bytes;

pub use declare::{DECLARE, LOCAL, TYPESET};
pub use export::{EXPORT, READONLY};
pub use listing::list_all;
pub use unset::UNSET;

use super::{Args, Builtin, Failure, Outcome, number};
use crate::exec::{Interpreter, Unwind};
use crate::options::Opt;

pub static LET: Builtin =
    Builtin::new("let", "arg [arg ...]", "Evaluates arithmetic expressions, and fails if the last is 0.", evaluate);

pub static SHIFT: Builtin = Builtin::new("shift", "[n]", "Drops the first n arguments, or $1.", shift).special();

fn evaluate(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let mut last = None;
    for expression in args.operands()? {
        let Some(value) = shell.evaluate(expression, "let")? else { return Ok(1) };
        last = Some(value);
    }
    last.map(|value| u8::from(value == 0)).ok_or_else(|| Failure::error("expression expected"))
}

fn shift(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let operands = args.operands()?;
    let count = match operands.first() {
        Some(word) => number(word).ok_or_else(|| Failure::error(bytes![word, ": numeric argument required"]))?,
        None => 1,
    };
    if operands.len() > 1 {
        args.warn(shell, "too many arguments")?;
        return Err(Unwind::Reset.into());
    }
    match usize::try_from(count) {
        Ok(count) if shell.state.positional.shift(count) => Ok(0),
        Ok(_) if !shell.is_on(Opt::ShiftVerbose) => Ok(1),
        _ => {
            let written = operands.first().map(|word| bytes![word, ": "]).unwrap_or_default();
            Err(Failure::error(bytes![written, "shift count out of range"]))
        }
    }
}

/// Runs `action` on each operand, and goes on after an error. It gives `false` for a failure that is already reported.
fn for_each<'t>(
    shell: &mut Interpreter<'t>,
    args: Args<'_>,
    operands: &[Vec<u8>],
    mut action: impl FnMut(&mut Interpreter<'t>, &[u8]) -> Outcome<bool>,
) -> Outcome {
    let mut has_failed = false;
    for operand in operands {
        shell.task.tick()?;
        has_failed |= match action(shell, operand) {
            Ok(succeeded) => !succeeded,
            Err(Failure::Error(message, _)) => args.warn(shell, message).map(|()| true)?,
            Err(failure) => return Err(failure),
        };
    }
    Ok(u8::from(has_failed))
}

fn invalid_name(word: &[u8]) -> Failure {
    Failure::error(bytes!["`", word, "': not a valid identifier"])
}

/// `name: problem`
fn complaint(name: &[u8], problem: &str) -> Failure {
    Failure::error(bytes![name, ": ", problem])
}
