//! `enable`.

use std::sync::Arc;

use wentle_commands::bytes;
use wentle_runtime::Stop;

use super::{Args, Builtin, NAMES, Outcome};
use crate::exec::Interpreter;

pub static ENABLE: Builtin = Builtin::new(
    "enable",
    "[-a] [-dnps] [-f filename] [name ...]",
    "Turns builtins off with -n, so that programs of the same name run, and on again. Alone, it lists them.",
    enable,
);

fn enable(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("adnpsf:")?;
    let disables = options.has(b'n');
    if options.operands.is_empty() || options.has(b'p') {
        for name in NAMES.split(' ') {
            let is_disabled = shell.state.disabled.contains(name.as_bytes());
            let is_special = super::find(name.as_bytes()).is_some_and(|builtin| builtin.is_special);
            if (options.has(b'a') || is_disabled == disables) && (is_special || !options.has(b's')) {
                shell.print(format!("enable {}{name}\n", if is_disabled { "-n " } else { "" }))?;
            }
        }
        return Ok(0);
    }
    if options.has(b'f') {
        return Err(Stop::unsupported("loading a builtin with `enable -f`", "define a function").into());
    }
    let mut status = 0;
    for name in options.operands {
        match super::find(name) {
            None => status = args.warn(shell, bytes![name, ": not a shell builtin"]).map(|()| 1)?,
            Some(_) if options.has(b'd') => {
                status = args.warn(shell, bytes![name, ": not dynamically loaded"]).map(|()| 1)?;
            }
            Some(_) if disables => drop(Arc::make_mut(&mut shell.state.disabled).insert(name.clone())),
            Some(_) => drop(Arc::make_mut(&mut shell.state.disabled).remove(name)),
        }
    }
    Ok(status)
}
