//! `alias` and `unalias`.

use std::sync::Arc;

use wentle_commands::bytes;

use super::{Args, Builtin, Failure, Outcome};
use crate::exec::{Flow, Interpreter};
use crate::options::Opt;
use crate::variables::print::single_quoted;

pub static ALIAS: Builtin = Builtin::new(
    "alias",
    "[-p] [name[=value] ... ]",
    "Defines or prints aliases. They take effect only under `shopt -s expand_aliases`.",
    alias,
);
pub static UNALIAS: Builtin =
    Builtin::new("unalias", "[-a] name [name ...]", "Removes aliases, or with -a all.", unalias);

fn alias(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("p")?;
    let is_command = options.has(b'p') || !shell.is_on(Opt::Posix);
    let line = |name: &[u8], value: &[u8]| {
        let start = match name {
            _ if !is_command => "",
            [b'-', ..] => "alias -- ",
            _ => "alias ",
        };
        bytes![start, name, "=", single_quoted(value), "\n"]
    };
    if options.has(b'p') || options.operands.is_empty() {
        if shell.state.aliases.is_empty() {
            return Ok(0);
        }
        shell.state.aliases.iter().try_for_each(|(name, value)| shell.print(line(name, value)))?;
    }
    let mut status = 0;
    for word in options.operands {
        let problem = match (memchr::memchr(b'=', word), shell.state.aliases.get(word)) {
            (Some(at @ 1..), _) => shell.define_alias(&word[..at], &word[at + 1..])?.err(),
            (_, Some(value)) => shell.print(line(word, value)).map(|()| None)?,
            (_, None) => Some(bytes![word, ": not found"]),
        };
        if let Some(problem) = problem {
            status = args.warn(shell, problem).map(|()| 1)?;
        }
    }
    Ok(status)
}

fn unalias(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("a")?;
    if options.has(b'a') {
        shell.state.aliases = Arc::default();
        return Ok(0);
    }
    if options.operands.is_empty() {
        return Err(Failure::Usage(Vec::new()));
    }
    let mut status = 0;
    for name in options.operands {
        if Arc::make_mut(&mut shell.state.aliases).remove(name).is_none() {
            status = args.warn(shell, bytes![name, ": not found"]).map(|()| 1)?;
        }
    }
    Ok(status)
}

impl Interpreter<'_> {
    /// Defines an alias, or gives the message that refuses its name.
    pub fn define_alias(&mut self, name: &[u8], value: &[u8]) -> Flow<Result<(), Vec<u8>>> {
        if name.iter().any(|byte| b" \t\n()<>;&|\"'`\\$/".contains(byte)) {
            return Ok(Err(bytes!["`", name, "': invalid alias name"]));
        }
        let names: usize = self.state.aliases.keys().map(Vec::len).sum();
        self.make_room(names + name.len() + value.len())?;
        let mut value = crate::variables::Text::new(value);
        value.count_on(self.state.variables.meter());
        Arc::make_mut(&mut self.state.aliases).insert(name.to_vec(), value);
        Ok(Ok(()))
    }
}
