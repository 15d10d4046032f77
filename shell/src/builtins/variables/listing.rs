//! Shows variables, as `set`, `declare -p`, `export` and `local` do.

use wentle_commands::bytes;

use super::complaint;
use super::flags::Side;
use crate::builtins::Outcome;
use crate::exec::Interpreter;
use crate::options::Opt;
use crate::variables::{Attributes, Level, Place, Text, Variable, print};

/// `set` with no arguments: the variables that have a value, then the functions.
pub fn list_all(shell: &mut Interpreter<'_>) -> Outcome {
    let charset = shell.state.variables.charset();
    for (name, variable) in visible(shell).into_iter().filter(|(_, variable)| variable.value.is_set()) {
        shell.make_room(print::size_bound(&variable.value))?;
        shell.print(bytes![print::listed_assignment(&name, &variable.value, charset), "\n"])?;
    }
    if !shell.is_on(Opt::Posix) {
        for definition in shell.state.functions.keys().filter_map(|name| shell.function_text(name)) {
            shell.print(bytes![definition, "\n"])?;
        }
    }
    Ok(0)
}

/// Shows the variables of the wanted kind that have any of the wanted attributes. POSIX asks that each line start
/// with the name of the `command`.
pub fn list(shell: &mut Interpreter<'_>, wanted: Side, command: Option<&[u8]>) -> Outcome {
    for (name, variable) in visible(shell) {
        let is_of_kind = wanted.kind().is_none_or(|kind| variable.value.array_kind() == Some(kind));
        if is_of_kind && (wanted.attributes == Attributes::NONE || variable.attributes.any(wanted.attributes)) {
            print_declaration(shell, &name, &variable, command)?;
        }
    }
    Ok(0)
}

pub fn list_locals(shell: &mut Interpreter<'_>, level: Level) -> Outcome {
    if shell.state.variables.has_saved_options(level) {
        shell.print("local -\n")?;
    }
    let mut locals: Vec<_> = shell.state.variables.scope(level).collect();
    locals.sort_unstable_by_key(|&(name, _)| &**name);
    locals.into_iter().try_for_each(|(name, variable)| print_declaration(shell, name, variable, None))?;
    Ok(0)
}

/// Shows the variable `name`, if it is at `outermost` or further in.
pub fn show(shell: &mut Interpreter<'_>, name: &[u8], outermost: Level) -> Outcome<bool> {
    let level = shell.state.variables.find(name).map(|(level, _)| level).filter(|&level| level >= outermost);
    let variable =
        shell.variable_at(&Place { level: level.ok_or_else(|| complaint(name, "not found"))?, name: name.into() });
    print_declaration(shell, name, &variable, None).map(|()| true)
}

/// Most special variables are listed without a value, which also leaves the sequence of `RANDOM` alone.
fn visible(shell: &mut Interpreter<'_>) -> Vec<(Text, Variable)> {
    let stored = shell.state.variables.visible().into_iter();
    let mut variables: Vec<_> = stored.map(|(name, variable)| (Text::new(name), variable.clone())).collect();
    for (_, variable) in &mut variables {
        if let Some(special) = variable.special.filter(|special| special.is_listed()) {
            variable.value = shell.special_value(special);
        }
    }
    variables
}

fn print_declaration(shell: &Interpreter<'_>, name: &[u8], variable: &Variable, command: Option<&[u8]>) -> Outcome<()> {
    shell.make_room(print::size_bound(&variable.value))?;
    let assignment = print::declared_assignment(name, &variable.value, shell.state.variables.charset());
    let letters = variable.letters();
    shell.print(match command {
        Some(command) if variable.value.array_kind().is_some() => {
            bytes![command, " -", letters[..1], " ", assignment, "\n"]
        }
        Some(command) => bytes![command, " ", assignment, "\n"],
        None if letters.is_empty() => bytes!["declare -- ", assignment, "\n"],
        None => bytes!["declare -", letters, " ", assignment, "\n"],
    })
}
