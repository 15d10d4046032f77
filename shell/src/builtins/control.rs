//! The builtins that leave a loop, a function or the shell, and those that do next to nothing.

use wentle_commands::bytes;

use super::{Args, Builtin, Failure, Outcome, number};
use crate::exec::{Event, Interpreter, Jump, Unwind};
use crate::options::Opt;

pub static COLON: Builtin = Builtin::new(":", "", "Does nothing, and succeeds.", |_, _| Ok(0)).special();
pub static TRUE: Builtin = Builtin::new("true", "", "Does nothing, and succeeds.", |_, _| Ok(0));
pub static FALSE: Builtin = Builtin::new("false", "", "Does nothing, and fails.", |_, _| Ok(1));

pub static BREAK: Builtin =
    Builtin::new("break", "[n]", "Leaves the loop, or n loops.", |shell, args| jump(shell, args, Jump::Break))
        .special();

pub static CONTINUE: Builtin =
    Builtin::new("continue", "[n]", "Starts the next round of the loop, or of the nth loop out.", |shell, args| {
        jump(shell, args, Jump::Continue)
    })
    .special();

pub static RETURN: Builtin =
    Builtin::new("return", "[n]", "Leaves a function or a sourced file with status n.", leave_function).special();

pub static EXIT: Builtin =
    Builtin::new("exit", "[n]", "Ends the call, script or subshell with status n.", exit).special();

pub static LOGOUT: Builtin = Builtin::new("logout", "[n]", "Ends a login shell.", |shell, args| {
    if shell.is_on(Opt::LoginShell) { exit(shell, args) } else { Err(Failure::error("not login shell: use `exit'")) }
});

pub static CALLER: Builtin =
    Builtin::new("caller", "[expr]", "Prints where the running function, or the nth one out, was called.", caller);

pub static TIMES: Builtin =
    Builtin::new("times", "", "Prints processor times, which are not measured here and are zero.", |shell, args| {
        args.options("")?;
        shell.print("0m0.000s 0m0.000s\n".repeat(2)).map(|()| 0)
    })
    .special();

/// The only operand, a number, or `Err` after reporting that it is none. With more operands bash gives up on the line.
pub(super) fn numeric_operand(shell: &Interpreter<'_>, args: Args<'_>) -> Outcome<Option<Result<i64, ()>>> {
    let [operand, rest @ ..] = args.operands()? else { return Ok(None) };
    let Some(value) = number(operand) else {
        args.warn(shell, bytes![operand, ": numeric argument required"])?;
        return Ok(Some(Err(())));
    };
    if !rest.is_empty() {
        args.warn(shell, "too many arguments")?;
        return Err(Unwind::Reset.into());
    }
    Ok(Some(Ok(value)))
}

fn status_operand(shell: &Interpreter<'_>, args: Args<'_>) -> Outcome<Option<u8>> {
    Ok(numeric_operand(shell, args)?.map(|value| value.map_or(2, |value| value as u8)))
}

fn jump(shell: &mut Interpreter<'_>, args: Args<'_>, kind: Jump) -> Outcome {
    args.operands()?;
    let loops = shell.now.position.loops;
    if loops == 0 {
        if !shell.is_on(Opt::Posix) {
            args.warn(shell, "only meaningful in a `for', `while', or `until' loop")?;
        }
        return Ok(0);
    }
    Err(Failure::Unwind(match numeric_operand(shell, args)?.unwrap_or(Ok(1)) {
        Ok(count @ 1..) => Unwind::Jump { kind, loops: count.min(loops.into()) as u32, status: 0 },
        Ok(_) => {
            args.warn(shell, bytes![args.operands()?[0], ": loop count out of range"])?;
            let is_fatal = shell.is_on(Opt::ErrExit) && !shell.now.position.ignores_errors;
            if is_fatal { Unwind::Exit(1) } else { Unwind::Jump { kind: Jump::Break, loops, status: 1 } }
        }
        Err(()) if shell.is_interactive() => Unwind::Abandon,
        Err(()) => Unwind::Exit(shell.state.status | 128),
    }))
}

fn leave_function(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let status = status_operand(shell, args)?;
    if shell.now.position.can_return {
        return Err(Unwind::Return(status.unwrap_or(shell.state.status)).into());
    }
    Err(Failure::Misuse("can only `return' from a function or sourced script".into()))
}

fn exit(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    shell.take_leave()?;
    let is_exiting = shell.now.traps.is_running(Event::Exit);
    let last = if is_exiting { shell.now.position.status_before_trap } else { shell.state.status };
    let status = status_operand(shell, args)?.unwrap_or(last);
    if !is_exiting && shell.now.traps.is_armed(Event::Exit) && shell.state.variables.function_level().is_some() {
        shell.state.status = status;
        shell.now.state_at_exit = Some(Box::new(shell.state.clone()));
    }
    if shell.now.is_first_shell {
        shell.call.has_exited.set(true);
    }
    Err(Unwind::Exit(status).into())
}

fn caller(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let frames: Vec<_> = shell.state.frames().collect();
    let Some(innermost) = frames.first() else { return Ok(1) };
    let text = match args.options("")?.operands.first() {
        None => bytes![innermost.line, " ", frames.get(1).map_or(&b"NULL"[..], |outer| &outer.source), "\n"],
        Some(operand) => {
            let level = number(operand).ok_or_else(|| Failure::Usage(bytes![operand, ": invalid number"]))?;
            let Some([inner, outer, ..]) = usize::try_from(level).ok().and_then(|level| frames.get(level..)) else {
                return Ok(1);
            };
            bytes![inner.line, " ", outer.name, " ", outer.source[..], "\n"]
        }
    };
    shell.print(text).map(|()| 0)
}
