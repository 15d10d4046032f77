//! Reads a builtin's arguments as bash does: options first, and nothing is permuted.

use wentle_commands::bytes;

use super::{Failure, Outcome};
use crate::exec::{Flow, Interpreter};

/// What a builtin is called with.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub name: &'a [u8],
    /// The words after the name.
    pub words: &'a [Vec<u8>],
}

/// A builtin's options, and the operands after them.
pub struct Options<'a> {
    /// Each letter in the order given, with its value or else nothing.
    pub given: Vec<(u8, &'a [u8])>,
    pub operands: &'a [Vec<u8>],
}

impl<'a> Args<'a> {
    /// Reads the options. In `letters`, one that takes a value is followed by a colon.
    pub fn options(self, letters: &str) -> Outcome<Options<'a>> {
        let (mut given, mut operands) = (Vec::new(), self.words);
        while let [word, rest @ ..] = operands
            && let [b'-', cluster @ ..] = word.as_slice()
            && !cluster.is_empty()
        {
            operands = rest;
            match cluster {
                b"-" => break,
                b"-help" => return Err(Failure::Help),
                _ => {}
            }
            let mut cluster = cluster;
            while let Some(&letter) = cluster.split_off_first() {
                let complaint = |problem: &str| Failure::Usage(bytes!["-", [letter], ": ", problem]);
                let at = letters.bytes().position(|known| known == letter && known != b':');
                let at = at.ok_or_else(|| complaint("invalid option"))?;
                let value = match (letters[at + 1..].starts_with(':'), cluster) {
                    (false, _) => &[][..],
                    (true, []) => operands.split_off_first().ok_or_else(|| complaint("option requires an argument"))?,
                    (true, _) => std::mem::take(&mut cluster),
                };
                given.push((letter, value));
            }
        }
        Ok(Options { given, operands })
    }

    /// The operands of a builtin that has no options and may be given a negative number.
    pub fn operands(self) -> Outcome<&'a [Vec<u8>]> {
        match self.words {
            [first, ..] if first == b"--help" => Err(Failure::Help),
            [first, rest @ ..] if first == b"--" => Ok(rest),
            words => Ok(words),
        }
    }

    /// Prints `bash: line N: NAME: message`.
    pub fn warn(self, shell: &Interpreter<'_>, message: impl AsRef<[u8]>) -> Flow<()> {
        shell.error(bytes![self.name, ": ", message.as_ref()])
    }
}

impl<'a> Options<'a> {
    pub fn has(&self, letter: u8) -> bool {
        self.value(letter).is_some()
    }

    /// The value that `letter` was given last.
    pub fn value(&self, letter: u8) -> Option<&'a [u8]> {
        self.given.iter().rfind(|(given, _)| *given == letter).map(|&(_, value)| value)
    }

    /// Which of `letters`, options that override each other, came last.
    pub fn last_of(&self, letters: &[u8]) -> Option<u8> {
        self.given.iter().map(|&(letter, _)| letter).rfind(|letter| letters.contains(letter))
    }
}

/// A decimal integer as builtins read one: with a sign or not, and with blanks around it or not.
pub fn number(text: &[u8]) -> Option<i64> {
    str::from_utf8(text)
        .ok()?
        .trim_start_matches([' ', '\t', '\n', '\r', '\x0b', '\x0c'])
        .trim_end_matches([' ', '\t'])
        .parse()
        .ok()
}
