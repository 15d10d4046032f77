//! Finds the word before the cursor, and quotes what is added to it.
//!
//! The line is unfinished by nature, so this follows only quotes and operators. Nothing that it decides is run.

use std::fmt::Write;
use std::mem;

use bstr::{ByteSlice, ByteVec};

/// The words after which a command is still to come.
const LEADERS: &str = "! { if then elif else while until do time command env exec help type which xargs";

#[derive(Clone, Copy, Default, PartialEq)]
enum Quote {
    #[default]
    None,
    Single,
    Double,
}

#[derive(Default)]
pub struct Word {
    /// Without its quotes.
    pub value: Vec<u8>,
    /// The command that it is an argument of, once there is one.
    pub command: Option<Vec<u8>>,
    /// Whether it follows `<`, `>` or `=`.
    pub is_operand: bool,
    /// Whether it starts with a `~` or `$` that the shell would expand.
    pub starts_with_expansion: bool,
    /// Whether the line ends in a backslash that has yet to quote something.
    pub has_loose_backslash: bool,
    quote: Quote,
}

impl Word {
    pub fn at_end_of(line: &str) -> Self {
        let (mut word, mut rest) = (Self::default(), line.as_bytes());
        while let Some(&byte) = rest.split_off_first() {
            match (word.quote, byte) {
                (Quote::Single, b'\'') | (Quote::Double, b'"') => word.quote = Quote::None,
                (Quote::Single, _) => word.value.push(byte),
                (Quote::Double, b'\\') if rest.first().is_some_and(|next| !b"\"$`\\".contains(next)) => {
                    word.value.push(byte);
                }
                (_, b'\\') => match rest.split_off_first() {
                    Some(&quoted) => word.value.push(quoted),
                    None => word.has_loose_backslash = true,
                },
                (Quote::None, b'$') if rest.starts_with(b"'") => {
                    let (escaped, after) = rest[1..].split_once_str("'").unwrap_or((&rest[1..], b""));
                    word.value.extend(Vec::unescape_bytes(escaped.to_str_lossy()));
                    rest = after;
                }
                (Quote::None, b'~') | (_, b'$') => {
                    word.starts_with_expansion |= word.value.is_empty();
                    word.value.push(byte);
                }
                (Quote::Double, _) => word.value.push(byte),
                (Quote::None, _) => word.take_unquoted(byte),
            }
        }
        word
    }

    fn take_unquoted(&mut self, byte: u8) {
        match byte {
            b'\'' => self.quote = Quote::Single,
            b'"' => self.quote = Quote::Double,
            b';' | b'|' | b'&' | b'(' | b')' | b'`' | b'\n' => *self = Self::default(),
            b' ' | b'\t' if self.value.is_empty() => {}
            b' ' | b'\t' => self.end(),
            b'=' => *self = Self { command: self.command.take(), is_operand: true, ..Self::default() },
            b'<' | b'>' => {
                self.end();
                self.is_operand = true;
            }
            _ => self.value.push(byte),
        }
    }

    fn end(&mut self) {
        let Self { value, command, is_operand, .. } = mem::take(self);
        let is_command = !is_operand && !value.is_empty() && !LEADERS.split(' ').any(|word| word.as_bytes() == value);
        self.command = command.or(is_command.then_some(value));
    }

    /// What to type so that `more` is added to the word.
    pub fn extension(&self, more: &[u8]) -> String {
        let (mut typed, mark) = (String::new(), self.open_quote());
        for (start, end, character) in more.char_indices() {
            match (self.quote, character) {
                _ if character.is_control() || character == char::REPLACEMENT_CHARACTER => {
                    more[start..end].iter().for_each(|byte| _ = write!(typed, "{mark}$'\\x{byte:02x}'{mark}"));
                }
                (Quote::Single, '\'') => typed.push_str(r"'\''"),
                (Quote::Double, '"' | '$' | '`' | '\\') => typed.extend(['\\', character]),
                (Quote::None, _) if is_special(character) => typed.extend(['\\', character]),
                _ => typed.push(character),
            }
        }
        typed
    }

    /// The quote that would close the word, if it needs one.
    pub fn open_quote(&self) -> &'static str {
        match self.quote {
            Quote::None => "",
            Quote::Single => "'",
            Quote::Double => "\"",
        }
    }
}

fn is_special(character: char) -> bool {
    character.is_ascii() && !character.is_ascii_alphanumeric() && !"_-./+,:@%".contains(character)
}
