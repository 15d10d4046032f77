//! The dialects, what sets each apart, and the options that a tool adds.

use crate::common::charset::Charset;

/// How a tool spells its patterns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Plain text, as for `grep -F`.
    Fixed,
    /// `grep -G`, and find's `grep`.
    GrepBasic,
    /// `grep -E` when it picks lines.
    GrepExtended,
    /// `grep -E` when it checks a pattern or looks for the match in a line, and find's `egrep` and `posix-egrep`.
    /// It drops a `*` or `{` that follows nothing.
    Egrep,
    /// `grep -P`, where the first match wins and not the longest.
    Perl,
    /// sed, once that has replaced its own escapes such as `\n`, `\t` and `\x41`.
    SedBasic,
    /// The same for `sed -E`.
    SedExtended,
    /// gawk, with its escapes still in the pattern.
    Gawk,
    /// The basic patterns of coreutils: expr, nl and csplit.
    Expr,
    /// Bash's `=~`, and find's `posix-extended`.
    PosixExtended,
    /// find's `posix-basic`, `ed` and `sed`.
    PosixBasic,
    /// find's `posix-minimal-basic`.
    PosixMinimalBasic,
    /// `tac -r`, and find's `emacs`, which is what find starts with.
    Emacs,
    /// find's `findutils-default`, in which a dot also matches a newline.
    Findutils,
    /// find's `awk`.
    Awk,
    /// find's `gnu-awk`.
    GnuAwk,
    /// find's `posix-awk`.
    PosixAwk,
}

/// How an operator is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    Bare,
    Escaped,
    Absent,
}

/// What becomes of a repetition that follows nothing, or follows an anchor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dangling {
    Literal,
    Invalid,
    /// Its first character is dropped.
    Dropped,
    /// It repeats the anchor, or nothing.
    Repeats,
}

impl Dialect {
    /// Whether groups have bare parentheses, and `^` and `$` are anchors wherever they stand.
    pub(super) fn is_extended(self) -> bool {
        use Dialect::*;
        matches!(self, GrepExtended | Egrep | SedExtended | Gawk | PosixExtended | Awk | GnuAwk | PosixAwk)
    }

    pub(super) fn is_emacs(self) -> bool {
        matches!(self, Self::Emacs | Self::Findutils)
    }

    pub(super) fn is_grep(self) -> bool {
        matches!(self, Self::GrepBasic | Self::GrepExtended)
    }

    pub(super) fn is_sed(self) -> bool {
        matches!(self, Self::SedBasic | Self::SedExtended)
    }

    /// How one of `( ) | + ? { }` is written.
    pub(super) fn spelling(self, operator: u8) -> Spelling {
        match (self, operator) {
            (Self::PosixMinimalBasic, b'+' | b'?' | b'|')
            | (Self::Emacs | Self::Findutils | Self::Awk, b'{' | b'}') => Spelling::Absent,
            (Self::Emacs | Self::Findutils, b'+' | b'?') => Spelling::Bare,
            _ if self.is_extended() => Spelling::Bare,
            _ => Spelling::Escaped,
        }
    }

    pub(super) fn dangling(self) -> Dangling {
        match self {
            Self::GrepExtended => Dangling::Repeats,
            Self::Egrep => Dangling::Dropped,
            Self::SedExtended | Self::Gawk | Self::PosixExtended | Self::PosixAwk => Dangling::Invalid,
            _ => Dangling::Literal,
        }
    }

    /// Whether a `{` that starts no interval stands for itself.
    pub(super) fn forgives_braces(self) -> bool {
        matches!(self, Self::GrepExtended | Self::Egrep | Self::GnuAwk | Self::PosixAwk)
    }

    /// Whether a `)` that closes nothing stands for itself.
    pub(super) fn forgives_parenthesis(self) -> bool {
        self.is_extended() && self != Self::SedExtended
    }

    /// Whether `\w`, `\<` and their like are operators.
    pub(super) fn has_gnu_operators(self) -> bool {
        !matches!(self, Self::Awk | Self::PosixAwk)
    }

    pub(super) fn has_back_references(self) -> bool {
        !matches!(self, Self::Gawk | Self::Awk)
    }

    pub(super) fn has_escapes_in_brackets(self) -> bool {
        matches!(self, Self::Gawk | Self::Awk | Self::GnuAwk | Self::PosixAwk)
    }

    /// Whether `[z-a]` is empty and not wrong.
    pub(super) fn has_empty_ranges(self) -> bool {
        self.is_emacs() || self == Self::Expr
    }

    /// Whether a range can end in something else than ASCII. glibc cannot order those under `C.UTF-8`; the tools that
    /// carry a matcher of their own can.
    pub(super) fn has_wide_ranges(self) -> bool {
        self.is_sed() || matches!(self, Self::Gawk | Self::Expr)
    }
}

/// What must be on both sides of a match.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Bounds {
    /// Anything.
    #[default]
    None,
    /// No letter, digit or underscore, as for `grep -w`.
    Word,
    /// The ends of the text, as for `grep -x` and `find -regex`.
    Whole,
}

/// How a pattern is read and matched.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Options {
    pub(super) dialect: Dialect,
    pub(super) charset: Charset,
    pub(super) fold_case: bool,
    pub(super) bounds: Bounds,
    pub(super) line_anchors: Option<u8>,
    pub(super) wildcards_skip_newline: bool,
    pub(super) skips_invalid_start: bool,
    pub(super) terminator: u8,
}

impl Options {
    /// Plain matching: case counts, a newline is a character like any other, and `^` and `$` are the text's ends.
    pub const fn new(dialect: Dialect, charset: Charset) -> Self {
        Self {
            dialect,
            charset,
            fold_case: false,
            bounds: Bounds::None,
            line_anchors: None,
            wildcards_skip_newline: false,
            skips_invalid_start: false,
            terminator: b'\n',
        }
    }

    /// Whether upper and lower case are the same.
    pub const fn fold_case(self, fold_case: bool) -> Self {
        Self { fold_case, ..self }
    }

    /// Sets what must surround a match.
    pub const fn bounds(self, bounds: Bounds) -> Self {
        Self { bounds, ..self }
    }

    /// Makes `^` and `$` also match after and before `delimiter`, as in tac and find.
    pub const fn line_anchors(self, delimiter: u8) -> Self {
        Self { line_anchors: Some(delimiter), ..self }
    }

    /// sed's `M`: [`line_anchors`](Self::line_anchors), and neither `.` nor `[^a]` matches a newline.
    pub const fn multiline(self, delimiter: u8) -> Self {
        Self { wildcards_skip_newline: true, ..self.line_anchors(delimiter) }
    }

    /// Whether the bytes at the start of a line that can begin no character are passed over, so that `^` fails there.
    /// `grep -P` does that.
    pub const fn skip_invalid_start(self, skips_invalid_start: bool) -> Self {
        Self { skips_invalid_start, ..self }
    }

    /// Sets the byte that ends the lines of [`Regex::find_line`](super::Regex::find_line), a newline by default.
    pub const fn terminator(self, terminator: u8) -> Self {
        Self { terminator, ..self }
    }
}
