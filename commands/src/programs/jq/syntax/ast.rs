//! A compiled program. A variable, a filter argument or a label is the number of frames out from the innermost.

use crate::programs::jq::library::Native;
use crate::programs::jq::value::{Arithmetic, Value};

pub struct Program {
    pub main: Expr,
    /// The bodies of the functions.
    pub functions: Vec<Expr>,
}

#[derive(Default)]
pub struct Expr {
    pub kind: Kind,
    pub outputs: Outputs,
}

/// How many outputs a filter can have. One that cannot have two runs to its end before its output is used, which needs
/// no stack and leaves its input with one owner, to be changed in place.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outputs {
    #[default]
    AtMostOne,
    /// At most one, if that holds for all the filter arguments in scope.
    AsArguments,
    Any,
}

type Sub = Box<Expr>;

#[derive(Default)]
pub enum Kind {
    #[default]
    Identity,
    Constant(Value),
    Variable(usize),
    Argument(usize),
    /// `outer` is how many frames have been entered since the function was defined.
    Call {
        function: usize,
        outer: usize,
        arguments: Vec<Expr>,
    },
    Native(Native, Vec<Expr>),
    Index {
        target: Sub,
        key: Sub,
        on_error: OnError,
    },
    Iterate(Sub, OnError),
    Array(Sub),
    /// A key without a value takes the input's member, as in `{name}`.
    Object(Vec<(Expr, Option<Expr>)>),
    Pipe(Sub, Sub),
    Comma(Sub, Sub),
    Binary(Operator, Sub, Sub),
    Alternative(Sub, Sub),
    If {
        condition: Sub,
        then: Sub,
        otherwise: Sub,
    },
    Try(Sub, Option<Sub>),
    Bind(Box<Binding>, Sub),
    Reduce {
        binding: Box<Binding>,
        start: Sub,
        update: Sub,
    },
    Foreach {
        binding: Box<Binding>,
        start: Sub,
        update: Sub,
        extract: Sub,
    },
    Label(Sub),
    Break(usize),
    Assign(Assignment, Sub, Sub),
}

/// What a `?` right after an index changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnError {
    Fail,
    Skip,
}

#[derive(Clone, Copy)]
pub enum Operator {
    Arithmetic(Arithmetic),
    Equal,
    NotEqual,
    Order(fn(std::cmp::Ordering) -> bool),
}

#[derive(Clone, Copy)]
pub enum Assignment {
    /// `=`
    Set,
    /// `|=`
    Update,
    /// `//=`
    Default,
    /// `+=` and the like
    Arithmetic(Arithmetic),
}

/// `source as pattern ?// pattern`.
pub struct Binding {
    pub source: Expr,
    pub patterns: Vec<Pattern>,
    /// How many variables the patterns have between them.
    pub variables: usize,
}

/// A pattern, flattened. Its values are numbered: 0 is the whole, and step `n` gives value `n + 1`.
#[derive(Default)]
pub struct Pattern {
    /// Each step indexes an earlier value with a key.
    pub steps: Vec<(usize, Expr)>,
    /// Which variable gets which value.
    pub variables: Vec<(usize, usize)>,
}

impl Expr {
    pub fn constant(value: impl Into<Value>) -> Self {
        Kind::Constant(value.into()).into()
    }

    /// A call of a function whose body has `body` outputs.
    pub fn call(function: usize, outer: usize, arguments: Vec<Expr>, body: Outputs) -> Self {
        let outputs = if body == Outputs::AsArguments { most(&arguments).max(body) } else { body };
        Self { kind: Kind::Call { function, outer, arguments }, outputs }
    }

    pub fn pipe(self, next: Self) -> Self {
        Kind::Pipe(self.into(), next.into()).into()
    }

    pub fn index(self, key: Self, on_error: OnError) -> Self {
        Kind::Index { target: self.into(), key: key.into(), on_error }.into()
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        Kind::If { condition: self.into(), then: then.into(), otherwise: otherwise.into() }.into()
    }
}

fn most<'a>(parts: impl IntoIterator<Item = &'a Expr>) -> Outputs {
    parts.into_iter().map(|part| part.outputs).max().unwrap_or_default()
}

impl From<Kind> for Expr {
    fn from(kind: Kind) -> Self {
        let outputs = match &kind {
            Kind::Identity | Kind::Constant(_) | Kind::Variable(_) | Kind::Array(_) | Kind::Break(_) => most([]),
            Kind::Argument(_) => Outputs::AsArguments,
            Kind::Native(native, arguments) => native.outputs().unwrap_or_else(|| most(arguments)),
            Kind::Object(members) => most(members.iter().flat_map(|(key, value)| value.iter().chain([key]))),
            Kind::Index { target: a, key: b, .. }
            | Kind::Pipe(a, b)
            | Kind::Binary(_, a, b)
            | Kind::Alternative(a, b) => most([&**a, b]),
            Kind::If { condition, then, otherwise } => most([&**condition, then, otherwise]),
            Kind::Try(body, handler) => most(handler.as_deref()).max(body.outputs),
            Kind::Bind(binding, body) if binding.is_plain() => most([&binding.source, body]),
            Kind::Reduce { start: only, .. } | Kind::Label(only) => only.outputs,
            Kind::Assign(Assignment::Update, ..) => most([]),
            Kind::Assign(_, _, value) => value.outputs,
            Kind::Call { .. } | Kind::Iterate(..) | Kind::Comma(..) | Kind::Bind(..) | Kind::Foreach { .. } => {
                Outputs::Any
            }
        };
        Self { kind, outputs }
    }
}

impl Drop for Expr {
    fn drop(&mut self) {
        // A long chain of pipes or commas is a deep tree.
        wentle_runtime::grow_stack(|| drop(std::mem::take(&mut self.kind)));
    }
}

impl Binding {
    /// `source as $name`.
    pub fn plain(source: Expr) -> Box<Self> {
        Box::new(Self { source, patterns: vec![Pattern { steps: Vec::new(), variables: vec![(0, 0)] }], variables: 1 })
    }

    pub fn is_plain(&self) -> bool {
        matches!(&self.patterns[..], [only] if only.steps.is_empty())
    }
}
