//! What can be wrong with a pattern, in each tool's words.

use wentle_runtime::Stop;

use super::Dialect;
use crate::common::charset::{Char, Class};
use crate::{Failure, bytes};

/// Why a pattern cannot be used.
#[derive(Debug)]
pub enum Error {
    /// The real tool rejects it.
    Invalid(Invalid),
    /// The real tool accepts it, but it is unsupported or too large. Pass this on.
    Stop(Stop),
}

/// A mistake in a pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Invalid {
    pub(super) message: &'static str,
}

impl Invalid {
    /// The real tool's words for it, such as `Unmatched ( or \(`.
    pub fn message(self) -> &'static str {
        self.message
    }

    /// Whether this is `[:space:]` without its outer brackets. grep and sed find that in a later step than other
    /// mistakes, and report it without saying where it is.
    pub fn is_bare_class(self) -> bool {
        self.message == Mistake::BareClass.wordings().0
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

/// Prints `NAME: message`.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(invalid) => Self::fatal(invalid.message),
            Error::Stop(stop) => stop.into(),
        }
    }
}

/// The mistakes of the POSIX dialects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mistake {
    BackReference,
    BareClass,
    BracketAtEnd,
    ClassName,
    Collation,
    HugeInterval,
    Interval,
    NothingToRepeat,
    Range,
    TrailingBackslash,
    UnclosedBrace,
    UnclosedBracket,
    UnclosedGroup,
    UnopenedGroup,
}

impl Mistake {
    pub(super) fn of(self, dialect: Dialect) -> Error {
        let (usual, gawk) = self.wordings();
        Error::Invalid(Invalid { message: if dialect == Dialect::Gawk { gawk } else { usual } })
    }

    /// The C library's words, and gawk's. Those that gawk never reports have none of their own.
    fn wordings(self) -> (&'static str, &'static str) {
        let same = |message| (message, message);
        match self {
            Self::BackReference => same("Invalid back reference"),
            Self::BareClass => same("character class syntax is [[:space:]], not [:space:]"),
            Self::BracketAtEnd => ("Invalid regular expression", "unbalanced ["),
            Self::ClassName => ("Invalid character class name", "invalid character class name"),
            Self::Collation => ("Invalid collation character", "invalid collating element"),
            Self::HugeInterval => ("Regular expression too big", "invalid contents of {}"),
            Self::Interval => (r"Invalid content of \{\}", "invalid contents of {}"),
            Self::NothingToRepeat => {
                ("Invalid preceding regular expression", "? * + or {interval} not preceded by valid subpattern")
            }
            Self::Range => ("Invalid range end", "invalid range endpoint"),
            Self::TrailingBackslash => ("Trailing backslash", "invalid trailing backslash"),
            Self::UnclosedBrace => (r"Unmatched \{", "unbalanced {"),
            Self::UnclosedBracket => ("Unmatched [, [^, [:, [., or [=", "unbalanced ["),
            Self::UnclosedGroup => (r"Unmatched ( or \(", "unbalanced ("),
            Self::UnopenedGroup => same(r"Unmatched ) or \)"),
        }
    }
}

/// Something doubtful in a pattern that is still accepted.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Warning {
    /// grep: a backslash before a character that needs none.
    StrayBackslash(Char),
    /// grep: this operator follows nothing.
    NothingToRepeat(&'static str),
    /// gawk: a backslash before this byte means nothing. gawk says so once for each byte in a run.
    UnknownEscape(u8),
    /// gawk: `\8` or `\9`.
    PlainDigit(u8),
    /// gawk: `\x` or `\u` has no digits.
    NoHexDigits(u8),
    /// gawk: a class such as this `[:alpha:]` lacks its outer brackets.
    BareClass(Vec<u8>),
}

impl Warning {
    /// What follows `warning: `.
    pub fn message(&self) -> Vec<u8> {
        match *self {
            Self::StrayBackslash(c) if !c.is(Class::Print) => bytes![r"stray \ before unprintable character"],
            Self::StrayBackslash(c) if c.is(Class::Space) => bytes![r"stray \ before white space"],
            Self::StrayBackslash(c) => {
                let mut message = bytes![r"stray \ before "];
                c.push_to(&mut message);
                message
            }
            Self::NothingToRepeat(operator) => bytes![operator, " at start of expression"],
            Self::UnknownEscape(byte) => {
                bytes![r"regexp escape sequence `\", [byte], "' is not a known regexp operator"]
            }
            Self::PlainDigit(byte) => bytes![r"regexp escape sequence `\", [byte], "' treated as plain `", [byte], "'"],
            Self::NoHexDigits(byte) => bytes![r"no hex digits in `\", [byte], "' escape sequence"],
            Self::BareClass(ref class) => bytes!["regexp component `", class, "' should probably be `[", class, "]'"],
        }
    }
}

pub(super) fn too_large() -> Stop {
    Stop::limit("the regular expression is too large; use smaller repeat counts, or fewer patterns at once")
}

pub(super) fn too_deep() -> Stop {
    Stop::limit("the regular expression is nested too deeply; use fewer groups inside one another")
}
