//! `declare -f` and its kin: shows functions, and changes their attributes.

use std::sync::Arc;

use wentle_commands::bytes;

use super::flags::{Flags, FunctionDetail, Operand, Side};
use super::{complaint, for_each};
use crate::builtins::{Args, Failure, Outcome};
use crate::exec::Interpreter;
use crate::options::Opt;
use crate::state::Function;
use crate::variables::Attributes;

pub fn declare(
    shell: &mut Interpreter<'_>,
    args: Args<'_>,
    flags: Flags,
    detail: FunctionDetail,
    names: &[Vec<u8>],
) -> Outcome {
    if names.is_empty() {
        return list(shell, flags.on.attributes, detail);
    }
    let on = flags.on;
    let misplaced = [
        (on.has(Attributes::NAMEREF), "-n"),
        (on.has(Attributes::INTEGER), "-i"),
        (on.associative, "-A"),
        (on.indexed, "-a"),
    ];
    if let Some((_, option)) = misplaced.iter().find(|(is_given, _)| *is_given && !flags.prints) {
        return Err(complaint(option.as_bytes(), "invalid option"));
    }
    if !flags.prints && names.iter().any(|name| Operand::parse(name).is_some_and(|operand| operand.value.is_some())) {
        return Err(Failure::error("cannot use `-f' to make functions"));
    }
    for_each(shell, args, names, |shell, name| {
        let Some(function) = shell.state.functions.get(name) else {
            return if flags.prints { Err(complaint(name, "not found")) } else { Ok(false) };
        };
        if flags.prints {
            shell.print(describe(shell, name, function, detail))?;
        } else if function.is_readonly && flags.off.has(Attributes::READONLY) {
            return Err(complaint(name, "readonly function"));
        } else if on != Side::default() || flags.off != Side::default() {
            change(shell, name, flags);
        } else if detail != FunctionDetail::Definitions && shell.is_on(Opt::ExtDebug) {
            shell.print(bytes![name, " ", function.line, " ", function.source[..], "\n"])?;
        } else {
            let definition = shell.function_text(name).filter(|_| detail == FunctionDetail::Definitions);
            shell.print(bytes![definition.as_deref().unwrap_or(name), "\n"])?;
        }
        Ok(true)
    })
}

/// Shows the functions that have any of `wanted`, or all if that is empty.
pub fn list(shell: &Interpreter<'_>, wanted: Attributes, detail: FunctionDetail) -> Outcome {
    for (name, function) in shell.state.functions.iter() {
        if wanted == Attributes::NONE || attributes(function).any(wanted) {
            shell.print(describe(shell, name, function, detail))?;
        }
    }
    Ok(0)
}

/// Gives `false` if there is no such function.
pub fn change(shell: &mut Interpreter<'_>, name: &[u8], flags: Flags) -> bool {
    let Some(function) = Arc::make_mut(&mut shell.state.functions).get_mut(name) else { return false };
    let mut attributes = attributes(function).with(flags.on.attributes);
    attributes.remove(flags.off.attributes);
    function.is_exported = attributes.any(Attributes::EXPORTED);
    function.is_readonly = attributes.any(Attributes::READONLY);
    function.is_traced = attributes.any(Attributes::TRACE);
    true
}

fn attributes(function: &Function) -> Attributes {
    let all = [
        (function.is_exported, Attributes::EXPORTED),
        (function.is_readonly, Attributes::READONLY),
        (function.is_traced, Attributes::TRACE),
    ];
    all.into_iter().filter(|&(has, _)| has).fold(Attributes::NONE, |set, (_, attribute)| set.with(attribute))
}

/// The commands that would restore the function.
fn describe(shell: &Interpreter<'_>, name: &[u8], function: &Function, detail: FunctionDetail) -> Vec<u8> {
    let letters: Vec<u8> = attributes(function).letters().collect();
    let declaration = bytes!["declare -f", letters, " ", name, "\n"];
    match shell.function_text(name).filter(|_| detail == FunctionDetail::Definitions) {
        Some(definition) if letters.is_empty() => bytes![definition, "\n"],
        Some(definition) => bytes![definition, "\n", declaration],
        None => declaration,
    }
}
