//! `export` and `readonly`.

use super::declare::Declaration;
use super::flags::{Flags, FunctionDetail, Operand, Reach, Side};
use super::{complaint, for_each, functions, invalid_name, listing};
use crate::builtins::{Args, Builtin, Outcome};
use crate::exec::{Interpreter, Unwind};
use crate::options::Opt;
use crate::variables::{Attributes, Resolved, Variable, Write};

pub static EXPORT: Builtin = Builtin::new(
    "export",
    "[-fn] [name[=value] ...] or export -p",
    "Passes variables, or with -f functions, on to programs; -n takes that back.",
    |shell, args| mark(shell, args, Attributes::EXPORTED),
)
.special();

pub static READONLY: Builtin = Builtin::new(
    "readonly",
    "[-aAf] [name[=value] ...] or readonly -p",
    "Protects variables, or with -f functions, from any change.",
    |shell, args| mark(shell, args, Attributes::READONLY),
)
.special();

fn mark(shell: &mut Interpreter<'_>, args: Args<'_>, attribute: Attributes) -> Outcome {
    let options = args.options("aAfnp")?;
    let given = Side { attributes: attribute, indexed: options.has(b'a'), associative: options.has(b'A') };
    let mut flags = Flags { reach: Reach::Visible, ..Flags::default() };
    match options.has(b'n') {
        false => flags.on = given,
        true => flags.off.attributes = attribute.only(Attributes::EXPORTED),
    }
    let is_posix = shell.is_on(Opt::Posix);
    match (options.has(b'f'), options.operands) {
        (true, []) => functions::list(shell, attribute, FunctionDetail::Definitions),
        (false, []) => listing::list(shell, given, is_posix.then_some(args.name)),
        (true, names) => for_each(shell, args, names, |shell, name| {
            if attribute == Attributes::EXPORTED
                && shell.state.functions.contains_key(name)
                && name.iter().any(|byte| b"/=".contains(byte))
            {
                return Err(complaint(name, "cannot export"));
            }
            functions::change(shell, name, flags).then_some(true).ok_or_else(|| complaint(name, "not a function"))
        }),
        (false, words) => for_each(shell, args, words, |shell, word| match mark_variable(shell, args, flags, word)? {
            false if is_posix => Err(Unwind::Exit(1).into()),
            succeeded => Ok(succeeded),
        }),
    }
}

fn mark_variable(shell: &mut Interpreter<'_>, args: Args<'_>, mut flags: Flags, word: &[u8]) -> Outcome<bool> {
    let operand = Operand::parse(word).ok_or_else(|| invalid_name(word))?;
    if operand.has_subscript() {
        return Err(invalid_name(operand.reference));
    }
    let is_assigned = match operand.value {
        Some(_) if flags.on.kind().is_some() => return Declaration::new(args.name, flags).run(shell, word),
        Some(value) => {
            shell.trace_assignment(operand.name, operand.append, value)?;
            shell.write_variable(operand.name, value.into(), Write::by(args.name).appending(operand.append))?
        }
        None => true,
    };
    flags.on = Side { attributes: flags.on.attributes, ..Side::default() };
    match shell.resolve(operand.name)? {
        Resolved::Element(reference) => shell.not_an_identifier(args.name, &reference)?,
        Resolved::Variable(place)
            if shell.state.variables.at(place.level, &place.name).is_some_and(Variable::is_nameref) =>
        {
            shell.not_an_identifier(args.name, b"")?;
        }
        Resolved::Variable(place) => {
            if flags.on != Side::default() || shell.state.variables.at(place.level, &place.name).is_some() {
                Declaration::new(args.name, flags).run(shell, operand.name)?;
            }
        }
        Resolved::Nowhere => {}
    }
    Ok(is_assigned)
}
