//! `help`, which describes this shell and not bash.

use wentle_commands::bytes;

use super::{Args, BUILTINS, Builtin, Outcome};
use crate::exec::Interpreter;
use crate::programs::Installed;

pub static HELP: Builtin =
    Builtin::new("help", "[-dms] [pattern ...]", "Describes this shell, or the builtins and commands named.", help);

fn help(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("dms")?;
    if options.operands.is_empty() {
        let mut names: Vec<_> = BUILTINS.iter().map(|builtin| builtin.name).collect();
        names.sort_unstable();
        return shell.print(shell.call.setup.help(&names)).map(|()| 0);
    }
    let mut is_found = false;
    for name in options.operands {
        let builtin = BUILTINS.iter().find(|builtin| builtin.name.as_bytes() == name);
        let text = match (builtin, shell.call.setup.programs.find(name), options.last_of(b"ds")) {
            (Some(builtin), _, Some(b's')) => format!("{}: {}\n", builtin.name, builtin.synopsis()),
            (Some(builtin), _, Some(_)) => format!("{} - {}\n", builtin.name, builtin.summary),
            (Some(builtin), _, None) => builtin.help(),
            (None, Some(Installed::Program(program)), _) => program.help(),
            (None, Some(Installed::Custom(command)), _) => command.help(),
            (None, Some(Installed::Shell) | None, _) => continue,
        };
        shell.print(text)?;
        is_found = true;
    }
    if let (false, Some(name)) = (is_found, options.operands.last()) {
        args.warn(shell, bytes!["no help topics match `", name, "'.  Try `help'."])?;
    }
    Ok(u8::from(!is_found))
}
