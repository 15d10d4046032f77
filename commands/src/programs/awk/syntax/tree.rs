//! A parsed program, with its variables and functions resolved to numbers.

use std::rc::Rc;

use super::super::library::Builtin;
use super::super::pattern::Pattern;
use super::super::value::Value;

#[derive(Default)]
pub(in super::super) struct Program {
    pub begin: Vec<Statement>,
    pub begin_file: Vec<Statement>,
    pub rules: Vec<Rule>,
    pub end_file: Vec<Statement>,
    pub end: Vec<Statement>,
    /// Whether there is anything but `BEGIN` and functions.
    pub reads_input: bool,
    pub functions: Vec<Function>,
    /// The names of the global variables, which start with those of [`Special`].
    pub globals: Vec<Vec<u8>>,
    /// What messages call each source.
    pub sources: Vec<Vec<u8>>,
    pub uses_environment: bool,
    pub uses_process_info: bool,
    /// Whether it names `ARGV`, and so may choose its own input.
    pub uses_arguments: bool,
    pub edits_in_place: bool,
    /// The files and commands that it opens, with their names where those are constants.
    pub opens: Vec<(Channel, Option<Vec<u8>>)>,
}

macro_rules! specials {
    ($($variant:ident $name:literal)*) => {
        /// The variables that awk itself reads or sets. Each one's number is its slot.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Special { $($variant,)* }

        impl Special {
            pub const ALL: &[(Self, &str)] = &[$((Self::$variant, $name),)*];
        }
    };
}

specials! {
    Nf "NF" Nr "NR" Fnr "FNR" Fs "FS" Rs "RS" Ofs "OFS" Ors "ORS" Rt "RT" Filename "FILENAME" Subsep "SUBSEP"
    Convfmt "CONVFMT" Ofmt "OFMT" Rstart "RSTART" Rlength "RLENGTH" Fpat "FPAT" Fieldwidths "FIELDWIDTHS"
    Ignorecase "IGNORECASE" Errno "ERRNO" Argc "ARGC" Argv "ARGV" Argind "ARGIND" Environ "ENVIRON"
    Procinfo "PROCINFO" Binmode "BINMODE" Prec "PREC" Roundmode "ROUNDMODE" Textdomain "TEXTDOMAIN"
}

#[derive(Clone, Copy, Default)]
pub(in super::super) struct Position {
    pub source: u32,
    pub line: u32,
}

pub(in super::super) struct Function {
    pub name: Vec<u8>,
    pub parameters: Vec<Vec<u8>>,
    /// `None` if it is called and never defined.
    pub body: Option<Vec<Statement>>,
}

pub(in super::super) struct Rule {
    pub position: Position,
    pub selector: Selector,
    pub action: Vec<Statement>,
}

pub(in super::super) enum Selector {
    Always,
    When(Expr),
    Range(Expr, Expr),
}

pub(in super::super) struct Statement {
    pub position: Position,
    pub action: Action,
}

pub(in super::super) enum Action {
    Evaluate(Expr),
    Print(Vec<Expr>, Option<(Channel, Expr)>),
    Printf(Vec<Expr>, Option<(Channel, Expr)>),
    Block(Vec<Statement>),
    If(Expr, Box<Statement>, Option<Box<Statement>>),
    /// `while`, and `for` after its first part.
    While {
        condition: Option<Expr>,
        step: Option<Box<Statement>>,
        body: Box<Statement>,
    },
    Do(Box<Statement>, Expr),
    ForIn(Place, Place, Box<Statement>),
    /// The label of `default` is `None`.
    Switch(Expr, Vec<(Option<Expr>, Vec<Statement>)>),
    Delete(Place),
    Break,
    Continue,
    Next,
    NextFile,
    Exit(Option<Expr>),
    Return(Option<Expr>),
}

/// A way in which a program opens a file or a command.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in super::super) enum Channel {
    Write,
    Append,
    ToCommand,
    Read,
    FromCommand,
    /// The two ends of `|&`.
    ToCoprocess,
    FromCoprocess,
}

/// Something that can be assigned to.
pub(in super::super) enum Place {
    Global(usize),
    Local(usize),
    Element(Box<Place>, Vec<Expr>),
    Field(Box<Expr>),
}

pub(in super::super) enum Expr {
    Constant(Value),
    /// `/…/`, which matches the record unless it stands where a pattern is expected.
    Regex(Rc<Pattern>),
    Place(Place),
    /// Parentheses. Only those around the arguments of `print` hold more than one expression.
    Group(Vec<Expr>),
    /// A part that starts on another line than what encloses it, which messages then name.
    At(Position, Box<Expr>),
    Assign(Place, Box<Expr>),
    Modify(Place, Arithmetic, Box<Expr>),
    PreIncrement(Place, f64),
    PostIncrement(Place, f64),
    Arithmetic(Box<Expr>, Arithmetic, Box<Expr>, Position),
    Negate(Box<Expr>),
    Plus(Box<Expr>),
    Concatenate(Vec<Expr>),
    Compare(Box<Expr>, Comparison, Box<Expr>),
    Matches(Box<Expr>, Box<Expr>),
    In(Vec<Expr>, Place),
    Not(Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Choose(Box<[Expr; 3]>),
    Call(usize, Vec<Expr>),
    CallIndirect(Place, Vec<Expr>),
    Builtin(Builtin, Vec<Expr>),
    Getline(Option<Place>, Option<(Channel, Box<Expr>)>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in super::super) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in super::super) enum Comparison {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

impl Expr {
    /// This expression without the parentheses around it.
    pub fn ungrouped(&self) -> &Self {
        let mut inner = self;
        loop {
            inner = match inner {
                Self::Group(list) => &list[0],
                Self::At(_, part) => part,
                _ => return inner,
            };
        }
    }
}
