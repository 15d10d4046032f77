//! Words, as the parts that expansion works through.

use std::sync::Arc;

use bstr::BString;

use super::ast::{Direction, Excerpt, List, Program};
pub use super::braces::Braces;

#[derive(Clone, Debug)]
pub struct Word {
    /// Neighbouring text of one kind is merged. Braces are ordinary text here.
    pub parts: Vec<Part>,
    /// Set if the word has a brace expansion and stands where bash performs one. Its results then replace `parts`.
    pub braces: Option<Box<Braces>>,
    pub source: Excerpt,
}

impl Word {
    /// The word as it was written.
    pub fn text(&self) -> &[u8] {
        self.source.text()
    }

    /// The text of a word with no quotes and no expansions. It may still be a glob.
    pub fn literal(&self) -> Option<&[u8]> {
        match (self.parts.as_slice(), &self.braces) {
            ([Part::Literal(text)], None) => Some(text),
            _ => None,
        }
    }

    /// The value of a word that is one piece of text, quoted or not. Unquoted, it may still be a glob.
    pub fn constant(&self) -> Option<&[u8]> {
        match (self.parts.as_slice(), &self.braces) {
            ([], _) => Some(b""),
            ([Part::Literal(text) | Part::Quoted(text)], None) => Some(text),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Part {
    /// Unquoted text, whose glob characters are live. An extended glob is text too: `@(a|$b)` is `@(a|`, `$b`, `)`.
    /// In the operand of an unquoted `${x:-a b}` it is subject to field splitting.
    Literal(BString),
    /// Text after quote removal: `'…'`, `$'…'`, `\c`, a `"…"` with no expansions, and all text inside
    /// [`Part::DoubleQuoted`], a here-document or arithmetic. May be empty.
    Quoted(BString),
    /// `"…"` or `$"…"` with at least one expansion.
    DoubleQuoted(Vec<Part>),
    /// What follows a `~` that stands where it expands: nothing, `+`, `-`, `+2`, a user. If unknown, it stays text.
    Tilde(BString),
    /// `$name` or `${name}`, the common case of [`Part::Parameter`].
    Variable(BString),
    Parameter(Box<Parameter>),
    /// `$(…)`
    Command(Arc<List>),
    /// `` `…` ``, or a `$((…) …)` that turned out not to be arithmetic. Bash parses these only when it expands them.
    Backticks(Arc<Backticks>),
    /// `$((…))` or `$[…]`: the word is expanded, then evaluated.
    Arithmetic(Box<Word>),
    /// `<(…)` is [`Direction::Input`], `>(…)` is [`Direction::Output`].
    Process(Direction, Arc<List>),
    /// An expansion error, such as `${a b}: bad substitution`: the message, without `bash: line N: ` and newline.
    Invalid(BString),
}

#[derive(Clone, Debug)]
pub struct Backticks {
    /// The lines before the syntax error, if there is one.
    pub program: Program,
    /// Whole lines for stderr, once `program` has run. The substitution's status is then 2.
    pub error: Option<BString>,
}

/// Any expansion of a parameter but a plain [`Part::Variable`].
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: ParameterName,
    /// Only on a variable.
    pub subscript: Option<Subscript>,
    /// `${!name…}`: the value names the parameter to expand. Not set for [`Operator::Keys`] and [`Operator::Names`].
    pub indirect: bool,
    pub operator: Option<Operator>,
    /// From the `$` on.
    pub source: Excerpt,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParameterName {
    /// Includes `_`.
    Variable(BString),
    /// Includes `$0`. Saturates.
    Positional(usize),
    /// `$@` and `$*`
    All(Spread),
    /// `$#`
    Count,
    /// `$?`
    Status,
    /// `$-`
    Options,
    /// `$$`
    ProcessId,
    /// `$!`
    LastJob,
}

/// How a list behaves between double quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// `@`
    Separate,
    /// `*`
    Joined,
}

#[derive(Clone, Debug)]
pub enum Subscript {
    All(Spread),
    /// Expanded without splitting, then used as a key or evaluated as arithmetic.
    Index(Word),
}

#[derive(Clone, Debug)]
pub enum Operator {
    /// `${#x}`
    Length,
    /// `${!a[@]}`; the subscript is [`Subscript::All`].
    Keys,
    /// `${!prefix@}`
    Names(Spread),
    /// `${x-word}`, `${x:=word}` and so on. Between double quotes, all the text of `word` is [`Part::Quoted`].
    Test { action: TestAction, colon: bool, word: Word },
    /// `${x#pattern}`, `${x%%pattern}` and so on. Double quotes around the expansion do not quote a pattern.
    Remove { side: Side, longest: bool, pattern: Word },
    /// `${x/pattern/replacement}`. An `&` in a [`Part::Literal`] of the replacement stands for the match.
    Replace { mode: ReplaceMode, pattern: Word, replacement: Option<Word> },
    /// `${x:offset:length}`; both are arithmetic, and may be empty.
    Slice { offset: Word, length: Option<Word> },
    /// `${x^pattern}`, `${x,,pattern}` and so on; the pattern may be empty.
    Case { change: CaseChange, all: bool, pattern: Word },
    /// `${x@Q}`: the letter, or 0 if what follows the `@` is not one of `QEPAaKkUuL`. That is a bad substitution
    /// only if the parameter is set.
    Transform(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestAction {
    /// `-`
    Default,
    /// `=`
    Assign,
    /// `?`
    Error,
    /// `+`
    Alternative,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Prefix,
    Suffix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplaceMode {
    /// `/`
    First,
    /// `//`
    All,
    /// `/#`
    Prefix,
    /// `/%`
    Suffix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseChange {
    /// `^`
    Upper,
    /// `,`
    Lower,
    /// `~`
    Toggle,
}

/// `name` or `name[subscript]`, as `unset`, `read`, `printf -v`, `[[ -v ]]` and namerefs take it.
#[derive(Clone, Debug)]
pub struct Reference {
    pub name: BString,
    pub subscript: Option<Subscript>,
}
