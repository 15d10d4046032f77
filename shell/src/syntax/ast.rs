//! The tree that a bash program parses into: lines, lists and commands. Words are in [`super::word`].
//!
//! Lists are flat, text is bytes, and whatever runs in a coroutine of its own or outlives its call is behind an `Arc`.

use std::fmt;
use std::sync::{Arc, OnceLock};

use bstr::{BStr, BString};

pub use super::word::*;

/// A range of bytes in the text that was parsed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

/// A span together with the text that it lies in, so that a node can be quoted after its program is gone.
#[derive(Clone)]
pub struct Excerpt {
    pub source: Arc<[u8]>,
    pub span: Span,
}

impl Excerpt {
    /// The text as it was written.
    pub fn text(&self) -> &[u8] {
        &self.source[self.span.start..self.span.end]
    }
}

impl fmt::Debug for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        BStr::new(self.text()).fmt(f)
    }
}

/// A call, a script, the argument of `eval`, or the text between backticks.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// What the spans of this program point into.
    pub source: Arc<[u8]>,
    pub lines: Vec<Line>,
    /// Each comment, from its `#` up to its newline.
    pub comments: Vec<Span>,
    /// Roughly the memory of the lines, without the text in them.
    pub tree_size: usize,
}

/// What bash reads before it runs anything: the commands up to a newline at the top level.
#[derive(Clone, Debug)]
pub struct Line {
    pub list: List,
    pub span: Span,
    /// Whole lines, each with its newline, that bash writes to stderr on reading this line.
    pub warnings: BString,
    /// Set if the line uses an extended glob outside `[[ ]]`: the syntax error that bash gives while `extglob` is off.
    pub extglob_error: Option<BString>,
    /// Whether a command starts with `!(`, which was read as a negated subshell. Under `extglob` it is a glob.
    pub negates_subshell: bool,
}

/// Commands separated by `;`, `&` or newlines.
#[derive(Clone, Debug, Default)]
pub struct List {
    pub items: Vec<Item>,
    /// All that lies between what opens the list and what closes it. A [`Line`]'s runs from its first command through
    /// its newline and its here-documents.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Item {
    Foreground(AndOr),
    /// Followed by `&`.
    Background(Arc<AndOr>),
}

impl Item {
    pub fn and_or(&self) -> &AndOr {
        match self {
            Item::Foreground(and_or) => and_or,
            Item::Background(and_or) => and_or,
        }
    }
}

/// Pipelines joined by `&&` and `||`.
#[derive(Clone, Debug)]
pub struct AndOr {
    pub first: Pipeline,
    pub rest: Vec<(Connector, Pipeline)>,
    pub span: Span,
}

impl AndOr {
    pub fn pipelines(&self) -> impl Iterator<Item = &Pipeline> {
        [&self.first].into_iter().chain(self.rest.iter().map(|(_, pipeline)| pipeline))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    And,
    Or,
}

impl Connector {
    pub fn text(self) -> &'static str {
        match self {
            Self::And => "&&",
            Self::Or => "||",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    /// Preceded by an odd number of `!`.
    pub negated: bool,
    pub time: Option<TimeFormat>,
    /// Empty only for a lone `!` or `time`. A stage before `|&` ends with an [implicit](Redirect::implicit) `2>&1`.
    pub stages: Vec<Arc<Command>>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeFormat {
    /// `time`
    Default,
    /// `time -p`
    Posix,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub kind: CommandKind,
    pub redirects: Vec<Redirect>,
    /// The line that `$LINENO` and error messages give.
    pub line: u32,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum CommandKind {
    Simple(SimpleCommand),
    /// `{ …; }`
    Group(List),
    /// `( … )`
    Subshell(Arc<List>),
    If(If),
    Loop(Loop),
    For(For),
    Select(For),
    ArithmeticFor(Box<ArithmeticFor>),
    Case(Case),
    /// `(( … ))`: the word is expanded, then evaluated.
    Arithmetic(Word),
    /// `[[ … ]]`
    Conditional(Condition),
    Function(Arc<Function>),
    Coproc(Coproc),
}

#[derive(Clone, Debug, Default)]
pub struct SimpleCommand {
    pub assignments: Vec<Assignment>,
    /// The command's name, then its arguments.
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug)]
pub enum Argument {
    Word(Word),
    /// Only after a literal `declare`, `typeset`, `local`, `export`, `readonly` or `alias`: not split, not globbed.
    Assignment(Assignment),
}

/// `name=value`, `name[subscript]+=value` or `name=(…)`.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub name: BString,
    pub subscript: Option<Word>,
    /// `+=`
    pub append: bool,
    pub value: AssignedValue,
    pub source: Excerpt,
}

#[derive(Clone, Debug)]
pub enum AssignedValue {
    Scalar(Word),
    Array(Vec<ArrayElement>),
}

#[derive(Clone, Debug)]
pub enum ArrayElement {
    Word(Word),
    Keyed(Box<KeyedElement>),
}

impl ArrayElement {
    /// The element as one word.
    pub fn whole(&self) -> &Word {
        match self {
            Self::Word(word) => word,
            Self::Keyed(keyed) => &keyed.whole,
        }
    }
}

/// `[key]=value` or `[key]+=value` in an array literal.
#[derive(Clone, Debug)]
pub struct KeyedElement {
    pub key: Word,
    pub append: bool,
    pub value: Word,
    /// The element as one ordinary word. If it has braces, an indexed array takes their expansions as plain values.
    pub whole: Word,
}

#[derive(Clone, Debug)]
pub struct If {
    /// The `if`, then each `elif`.
    pub branches: Vec<Branch>,
    pub otherwise: Option<List>,
}

#[derive(Clone, Debug)]
pub struct Branch {
    pub condition: List,
    pub body: List,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub kind: LoopKind,
    pub condition: List,
    pub body: List,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopKind {
    While,
    Until,
}

impl LoopKind {
    pub fn text(self) -> &'static str {
        match self {
            Self::While => "while",
            Self::Until => "until",
        }
    }
}

/// `for` or `select`.
#[derive(Clone, Debug)]
pub struct For {
    /// As written. Whether it is a valid identifier is checked when the loop runs.
    pub name: BString,
    /// `None` without `in`: the loop is over `"$@"`.
    pub words: Option<Vec<Word>>,
    pub body: List,
}

/// `for ((init; condition; step))`. A blank expression is `None`.
#[derive(Clone, Debug)]
pub struct ArithmeticFor {
    pub init: Option<Word>,
    pub condition: Option<Word>,
    pub step: Option<Word>,
    /// What lies between `((` and `))`.
    pub header: Span,
    pub body: List,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub subject: Word,
    pub arms: Vec<CaseArm>,
}

#[derive(Clone, Debug)]
pub struct CaseArm {
    pub patterns: Vec<Word>,
    pub body: List,
    pub terminator: CaseTerminator,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseTerminator {
    /// `;;`, or nothing before `esac`.
    Break,
    /// `;&`
    FallThrough,
    /// `;;&`
    Continue,
}

impl CaseTerminator {
    pub fn text(self) -> &'static str {
        match self {
            Self::Break => ";;",
            Self::FallThrough => ";&",
            Self::Continue => ";;&",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Anything but a [literal](Word::literal) is "not a valid identifier" when the definition runs.
    pub name: Word,
    /// A compound command, with the definition's redirections.
    pub body: Arc<Command>,
    /// Roughly the memory of the body.
    pub tree_size: usize,
}

#[derive(Clone, Debug)]
pub struct Coproc {
    pub name: Option<Word>,
    pub body: Arc<Command>,
}

/// The expression of `[[ … ]]`.
#[derive(Clone, Debug)]
pub enum Condition {
    Or(Vec<Condition>),
    And(Vec<Condition>),
    Not(Box<Condition>),
    /// `( … )`
    Group(Box<Condition>),
    /// The operator's letter (`b'f'` for `-f`) and its operand. A lone word is `-n`.
    Unary(u8, Word),
    Binary(BinaryTest, Box<[Word; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryTest {
    /// `==`
    Matches,
    /// `=`, which means the same as `==`.
    MatchesPosix,
    /// `!=`
    DoesNotMatch,
    /// `=~`
    Regex,
    /// `<`
    SortsBefore,
    /// `>`
    SortsAfter,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// `-nt`
    Newer,
    /// `-ot`
    Older,
    /// `-ef`
    SameFile,
}

impl BinaryTest {
    const SPELLINGS: [(&'static str, BinaryTest); 15] = [
        ("==", Self::Matches),
        ("=", Self::MatchesPosix),
        ("!=", Self::DoesNotMatch),
        ("=~", Self::Regex),
        ("<", Self::SortsBefore),
        (">", Self::SortsAfter),
        ("-eq", Self::Eq),
        ("-ne", Self::Ne),
        ("-lt", Self::Lt),
        ("-le", Self::Le),
        ("-gt", Self::Gt),
        ("-ge", Self::Ge),
        ("-nt", Self::Newer),
        ("-ot", Self::Older),
        ("-ef", Self::SameFile),
    ];

    pub fn from_text(text: &[u8]) -> Option<Self> {
        Self::SPELLINGS.iter().find(|(spelling, _)| spelling.as_bytes() == text).map(|&(_, test)| test)
    }

    pub fn text(self) -> &'static str {
        Self::SPELLINGS.iter().find(|&&(_, test)| test == self).map_or("", |(spelling, _)| spelling)
    }
}

#[derive(Clone, Debug)]
pub struct Redirect {
    pub descriptor: Descriptor,
    pub kind: RedirectKind,
    /// The `2>&1` that `|&` stands for.
    pub implicit: bool,
    pub span: Span,
}

/// What stands before a redirection's operator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Descriptor {
    /// Nothing: 0 for the operators that start with `<`, otherwise 1.
    Default,
    Number(i32),
    /// `{name}` or `{name[subscript]}`, without the braces.
    Variable(BString),
}

#[derive(Clone, Debug)]
pub enum RedirectKind {
    File(FileMode, Word),
    /// `<&word` and `>&word`. The expanded word says what is meant: `N`, `-`, or for `>&` a file.
    Duplicate(Direction, Word),
    /// `<&word-` and `>&word-`. The word is without its `-`.
    Move(Direction, Word),
    /// `<&-` and `>&-`
    Close(Direction),
    HereDocument(Arc<HereDocument>),
    /// `<<<`
    HereString(Word),
}

impl RedirectKind {
    pub fn operator(&self) -> &'static str {
        match self {
            Self::File(mode, _) => mode.text(),
            Self::Duplicate(direction, _) | Self::Move(direction, _) | Self::Close(direction) => match direction {
                Direction::Input => "<&",
                Direction::Output => ">&",
            },
            Self::HereDocument(document) if document.strip_tabs => "<<-",
            Self::HereDocument(_) => "<<",
            Self::HereString(_) => "<<<",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileMode {
    /// `<`
    Read,
    /// `>`
    Write,
    /// `>|`
    Clobber,
    /// `>>`
    Append,
    /// `<>`
    ReadWrite,
    /// `&>`
    WriteBoth,
    /// `&>>`
    AppendBoth,
}

impl FileMode {
    const ALL: [FileMode; 7] =
        [Self::Read, Self::Write, Self::Clobber, Self::Append, Self::ReadWrite, Self::WriteBoth, Self::AppendBoth];

    pub fn from_text(operator: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mode| mode.text() == operator)
    }

    pub fn text(self) -> &'static str {
        match self {
            Self::Read => "<",
            Self::Write => ">",
            Self::Clobber => ">|",
            Self::Append => ">>",
            Self::ReadWrite => "<>",
            Self::WriteBoth => "&>",
            Self::AppendBoth => "&>>",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
}

#[derive(Debug)]
pub struct HereDocument {
    /// With its quotes removed.
    pub delimiter: BString,
    /// The delimiter as it was written.
    pub word: Span,
    /// Whether the delimiter had quotes, which make the body plain text.
    pub quoted: bool,
    /// `<<-`. The body has lost its tabs already.
    pub strip_tabs: bool,
    /// Filled when the parser reaches the end of the line.
    pub(super) content: OnceLock<(Word, Span)>,
}

impl HereDocument {
    /// The parts of the body, to be expanded as if between double quotes.
    pub fn parts(&self) -> &[Part] {
        self.content.get().map_or(&[], |(body, _)| &body.parts)
    }

    /// The body, whose spans point into a text of its own.
    pub fn body(&self) -> Option<&Word> {
        self.content.get().map(|(body, _)| body)
    }

    /// The body before expansion.
    pub fn text(&self) -> &[u8] {
        self.content.get().map_or(&[], |(body, _)| body.text())
    }

    /// Where the body and its closing line were written.
    pub fn span(&self) -> Span {
        self.content.get().map_or_else(Span::default, |&(_, span)| span)
    }
}
