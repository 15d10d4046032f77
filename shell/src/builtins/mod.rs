//! The builtins: one table of all that bash has, and what they share.

mod alias;
mod arguments;
mod bind;
pub mod cd;
mod command;
mod completion;
mod control;
mod dirs;
mod echo;
mod enable;
mod eval;
mod getopts;
mod hash;
mod help;
mod history;
mod jobs;
mod kill;
mod mapfile;
mod printf;
mod read;
mod set;
mod test;
mod trap;
mod ulimit;
mod umask;
mod variables;

use std::sync::LazyLock;

use foldhash::HashMap;
use wentle_commands::{Effects, bytes};
use wentle_runtime::{Halt, Stop};

pub use arguments::{Args, number};
pub use completion::Recipe;
pub use getopts::Cluster;
pub use history::History;
pub use read::READ;
pub use ulimit::Limit;

use crate::exec::{Flow, Interpreter, Unwind};

/// The builtins that run here.
#[rustfmt::skip]
static BUILTINS: &[&Builtin] = &[
    &alias::ALIAS, &alias::UNALIAS,
    &bind::BIND,
    &cd::CD, &cd::PWD,
    &command::BUILTIN, &command::COMMAND, &command::TYPE,
    &completion::COMPGEN, &completion::COMPLETE, &completion::COMPOPT,
    &control::BREAK, &control::CALLER, &control::COLON, &control::CONTINUE, &control::EXIT, &control::FALSE,
    &control::LOGOUT, &control::RETURN, &control::TIMES, &control::TRUE,
    &dirs::DIRS, &dirs::POPD, &dirs::PUSHD,
    &echo::ECHO,
    &enable::ENABLE,
    &eval::DOT, &eval::EVAL, &eval::EXEC, &eval::SOURCE,
    &getopts::GETOPTS,
    &hash::HASH,
    &help::HELP,
    &history::FC, &history::HISTORY,
    &jobs::BG, &jobs::DISOWN, &jobs::FG, &jobs::JOBS, &jobs::SUSPEND, &jobs::WAIT,
    &kill::KILL,
    &mapfile::MAPFILE, &mapfile::READARRAY,
    &printf::PRINTF,
    &READ,
    &set::SET, &set::SHOPT,
    &test::BRACKET, &test::TEST,
    &trap::TRAP,
    &ulimit::ULIMIT,
    &umask::UMASK,
    &variables::DECLARE, &variables::EXPORT, &variables::LET, &variables::LOCAL, &variables::READONLY,
    &variables::SHIFT, &variables::TYPESET, &variables::UNSET,
];

/// Every builtin of bash 5.2, in the order in which it lists them.
pub const NAMES: &str = ". : [ alias bg bind break builtin caller cd command compgen complete compopt continue declare \
    dirs disown echo enable eval exec exit export false fc fg getopts hash help history jobs kill let local logout mapfile \
    popd printf pushd pwd read readarray readonly return set shift shopt source suspend test times trap true type typeset \
    ulimit umask unalias unset wait";

static BY_NAME: LazyLock<HashMap<&[u8], &Builtin>> =
    LazyLock::new(|| BUILTINS.iter().map(|&builtin| (builtin.name.as_bytes(), builtin)).collect());

/// The names of the builtins that run here.
pub fn supported() -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().map(|builtin| builtin.name)
}

#[inline]
pub fn find(name: &[u8]) -> Option<&'static Builtin> {
    BY_NAME.get(name).copied()
}

/// Whether a builtin command is `exec`, whose redirections stay in force, perhaps behind `command`.
pub fn is_exec(fields: &[Vec<u8>]) -> bool {
    fields
        .iter()
        .find(|field| !matches!(field.as_slice(), b"command" | b"-p" | b"--"))
        .is_some_and(|name| name == b"exec")
}

/// Whether what a builtin command assigns outlasts an assignment of the same name before it. With `read` it does not.
pub fn assigns_past_prefix(fields: &[Vec<u8>]) -> bool {
    let name = fields.iter().find(|field| !matches!(field.as_slice(), b"builtin" | b"command" | b"-p" | b"--"));
    name.is_some_and(|name| {
        matches!(&name[..], b"let" | b"printf" | b"getopts" | b"cd" | b"pushd" | b"popd" | b"test" | b"[" | b"wait")
    })
}

/// A builtin's exit status, or why it has ended early.
pub type Outcome<T = u8> = Result<T, Failure>;

/// Why a builtin ends early. One that is passed on with `?` is reported as bash reports it.
#[derive(Debug)]
pub enum Failure {
    /// Prints `bash: line N: NAME: message`, and gives the status.
    Error(Vec<u8>, u8),
    /// An error with status 2, which in a special builtin ends a POSIX shell.
    Misuse(Vec<u8>),
    /// Prints the message like an error, unless it is empty, then the usage line. The status is 2.
    Usage(Vec<u8>),
    /// The builtin was asked for its help.
    Help,
    Unwind(Unwind),
}

impl Failure {
    /// An error with status 1.
    pub fn error(message: impl Into<Vec<u8>>) -> Self {
        Self::Error(message.into(), 1)
    }
}

fn not_an_identifier(text: &[u8], status: u8) -> Failure {
    Failure::Error(bytes!["`", text, "': not a valid identifier"], status)
}

/// The message for a word that should be a number.
fn invalid_number(text: &[u8]) -> Vec<u8> {
    let kind = match text {
        [b'0', b'0'..=b'9', ..] => "octal ",
        [b'0', b'x', ..] => "hex ",
        _ => "",
    };
    bytes![text, ": invalid ", kind, "number"]
}

impl From<Unwind> for Failure {
    fn from(unwind: Unwind) -> Self {
        Self::Unwind(unwind)
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        Self::Unwind(halt.into())
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Unwind(stop.into())
    }
}

type Run = fn(&mut Interpreter<'_>, Args<'_>) -> Outcome;
type Declare = fn(&[Vec<u8>], &mut Effects);

/// A command that works on the shell itself.
pub struct Builtin {
    pub name: &'static str,
    /// What follows the name in bash's usage line.
    pub usage: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// Whether POSIX calls it special.
    pub is_special: bool,
    /// Whether it runs other commands or redirects the shell, and so has no output of its own to record.
    pub runs_commands: bool,
    run: Run,
    effects: Declare,
}

impl Builtin {
    pub const fn new(name: &'static str, usage: &'static str, summary: &'static str, run: Run) -> Self {
        Self { name, usage, summary, is_special: false, runs_commands: false, run, effects: |_, _| {} }
    }

    pub const fn special(self) -> Self {
        Self { is_special: true, ..self }
    }

    pub const fn runs_commands(self) -> Self {
        Self { runs_commands: true, ..self }
    }

    /// Says how to tell from the arguments what it will touch. The hooks are asked later about the rest.
    pub const fn effects(self, effects: Declare) -> Self {
        Self { effects, ..self }
    }

    pub fn declare(&self, words: &[Vec<u8>], effects: &mut Effects) {
        (self.effects)(words, effects);
    }

    #[inline]
    pub fn call(&self, shell: &mut Interpreter<'_>, fields: &[Vec<u8>]) -> Flow {
        let args = Args { name: &fields[0], words: &fields[1..] };
        (self.run)(shell, args).or_else(|failure| self.report(shell, args, failure))
    }

    fn report(&self, shell: &mut Interpreter<'_>, args: Args<'_>, failure: Failure) -> Flow {
        let misused = |shell: &Interpreter<'_>| if self.is_special { shell.special_failure(2) } else { Ok(2) };
        match failure {
            Failure::Unwind(unwind) => Err(unwind),
            Failure::Error(message, status) => args.warn(shell, message).map(|()| status),
            Failure::Misuse(message) => args.warn(shell, message).and_then(|()| misused(shell)),
            Failure::Help => shell.write(1, self.help().as_bytes()).map(|_| 2),
            Failure::Usage(message) => {
                if !message.is_empty() {
                    args.warn(shell, message)?;
                }
                shell.write_stderr(bytes![self.name, ": usage: ", self.synopsis(), "\n"])?;
                misused(shell)
            }
        }
    }

    fn synopsis(&self) -> String {
        format!("{} {}", self.name, self.usage).trim_end().to_owned()
    }

    fn help(&self) -> String {
        format!("{}: {}\n    {}\n", self.name, self.synopsis(), self.summary)
    }
}

impl Interpreter<'_> {
    /// The builtin called `name`, unless `enable -n` has turned it off.
    #[inline]
    pub fn builtin(&self, name: &[u8]) -> Option<&'static Builtin> {
        find(name).filter(|_| !self.state.disabled.contains(name))
    }

    /// Writes a builtin's output.
    #[inline]
    pub fn print(&self, text: impl AsRef<[u8]>) -> Outcome<()> {
        match text.as_ref() {
            [] => Ok(()),
            text => self.write(1, text)?.map_err(|errno| Failure::error(bytes!["write error: ", errno])),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_builtins_are_those_of_bash() {
        let mut names: Vec<_> = supported().collect();
        names.sort_unstable();
        assert_eq!(names.join(" "), NAMES);
    }
}
