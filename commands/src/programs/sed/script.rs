//! A script once it is read: a flat list of instructions, in which blocks and labels have become jumps.

use super::pattern::Pattern;
use super::replacement::Replacement;
use super::transliteration::Transliteration;
use crate::common::regex;
use crate::{Effects, Failure, Started, bytes};

/// The options that change how a script is read.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub syntax: regex::Dialect,
    pub is_posix: bool,
    pub is_sandboxed: bool,
    pub delimiter: u8,
}

/// Where a piece of the script came from.
pub(super) enum Origin {
    /// The argument with this number, from 1.
    Expression(usize),
    File {
        name: Vec<u8>,
        is_seekable: bool,
    },
}

/// A place in the script, as messages name it.
#[derive(Default, Clone)]
pub(super) struct Place(pub Vec<u8>);

impl Place {
    pub fn error(&self, message: impl AsRef<[u8]>) -> Failure {
        Failure::fatal(bytes![self.0, ": ", message.as_ref()])
    }
}

#[derive(Default)]
pub(super) struct Program {
    pub instructions: Vec<Instruction>,
    /// Whether it starts with `#n`.
    pub is_quiet: bool,
    /// The files of `w`, `W` and `s///w`, each once.
    pub written_files: Vec<Vec<u8>>,
    /// The files of `R`, each once.
    pub line_files: Vec<Vec<u8>>,
    pub warnings: Vec<Vec<u8>>,
    /// What a mistake that shows only at run time is blamed on.
    pub end: Place,
}

pub(super) struct Instruction {
    pub selector: Selector,
    pub is_negated: bool,
    pub command: Command,
}

pub(super) enum Selector {
    All,
    One(Address),
    Range(Address, RangeEnd),
}

pub(super) enum Address {
    /// Line 0 only starts a range, which then is open from the beginning.
    Line(u64),
    Step {
        first: u64,
        step: u64,
    },
    Last,
    /// `None` is the empty expression, which stands for the last one used.
    Match(Option<Box<Pattern>>),
}

pub(super) enum RangeEnd {
    At(Address),
    /// `+N`.
    After(u64),
    /// `~N`.
    Multiple(u64),
}

/// A text is as GNU keeps it: empty, or ending in a newline.
pub(super) enum Command {
    /// `{`, with the index after its `}`.
    Block(usize),
    Branch(Condition, usize),
    Append(Vec<u8>),
    Insert(Vec<u8>),
    Change(Vec<u8>),
    Delete,
    DeleteFirstLine,
    Print,
    PrintFirstLine,
    Next,
    AppendNext,
    Get,
    AppendGet,
    Hold,
    AppendHold,
    Exchange,
    Clear,
    LineNumber,
    FileName,
    List(Option<usize>),
    Quit(u8),
    QuitSilently(u8),
    AppendFile(Vec<u8>),
    /// `0r`.
    InsertFile(Vec<u8>),
    /// `R`, with an index into [`Program::line_files`].
    AppendLine(usize),
    /// `w`, with an index into [`Program::written_files`].
    Write(usize),
    WriteFirstLine(usize),
    /// `e` with a command.
    Execute(Vec<u8>),
    /// `e` alone.
    Evaluate,
    Substitute(Box<Substitution>),
    Transliterate(Transliteration),
}

#[derive(Clone, Copy)]
pub(super) enum Condition {
    Always,
    Replaced,
    NotReplaced,
}

pub(super) struct Substitution {
    pub pattern: Option<Box<Pattern>>,
    pub replacement: Replacement,
    pub flags: SubstitutionFlags,
}

#[derive(Default)]
pub(super) struct SubstitutionFlags {
    /// The first match to replace, from 1.
    pub occurrence: Option<u64>,
    pub is_global: bool,
    pub evaluates: bool,
    /// A `p` before the `e`.
    pub prints_command: bool,
    pub prints: bool,
    pub file: Option<usize>,
}

impl Program {
    pub fn effects(&self, effects: &mut Effects) {
        let is_file = |name: &&Vec<u8>| !matches!(&name[..], b"/dev/stdin" | b"/dev/stdout" | b"/dev/stderr");
        self.written_files.iter().filter(is_file).for_each(|name| effects.write(name));
        self.line_files.iter().filter(is_file).for_each(|name| effects.read(name));
        let mut evaluates = false;
        for instruction in &self.instructions {
            match &instruction.command {
                Command::AppendFile(name) | Command::InsertFile(name) if is_file(&name) => effects.read(name),
                Command::Execute(command) => effects.commands.push(Started::exactly(super::shell::argv(command))),
                Command::Evaluate => evaluates = true,
                Command::Substitute(substitution) => evaluates |= substitution.flags.evaluates,
                _ => {}
            }
        }
        if evaluates {
            effects.unknown_commands("the commands that sed's `e` makes of its input");
        }
    }
}
