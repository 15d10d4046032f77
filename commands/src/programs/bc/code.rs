//! The instructions that a program is compiled to, and its names.

use indexmap::IndexSet;

use super::library::Builtin;

/// Something that holds a number. An element takes its index from the stack.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Variable(usize),
    Element(usize),
    Scale,
    InputBase,
    OutputBase,
    Last,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

/// Which orderings make a comparison true.
pub(super) type Relation = fn(std::cmp::Ordering) -> bool;

pub(super) enum Op {
    Small(u8),
    Constant(Box<[u8]>),
    Load(Place),
    /// Leaves the value on the stack.
    Store(Place),
    /// Adds 1 or -1, and leaves nothing.
    Step(Place, i8),
    Arithmetic(Operator),
    Compare(Relation),
    Negate,
    Not,
    Length,
    ScaleOf,
    Root,
    Read,
    Duplicate,
    Swap,
    Pop,
    Jump(usize),
    JumpIfZero(usize),
    JumpUnlessZero(usize),
    /// The function, and for each argument the array that it names. The others are on the stack.
    Call(usize, Box<[Option<usize>]>),
    Return,
    Print,
    PrintLine,
    /// What to print, and how long it was in the source.
    Text(Box<[u8]>, usize),
    Halt,
}

impl Op {
    /// The size of the same instruction in the real bc, whose messages give addresses.
    fn size(&self) -> usize {
        match self {
            Self::Constant(digits) => digits.len() + 2,
            Self::Text(_, written) => written + 2,
            Self::Load(_) | Self::Store(_) | Self::Step(..) => 2,
            Self::Length | Self::ScaleOf | Self::Root | Self::Read => 2,
            Self::Jump(_) | Self::JumpIfZero(_) | Self::JumpUnlessZero(_) => 3,
            Self::Call(_, arguments) => 3 + arguments.len() + arguments.iter().flatten().map(array_size).sum::<usize>(),
            _ => 1,
        }
    }
}

/// An array is passed as its number, in a constant.
fn array_size(array: &usize) -> usize {
    (array + 1).ilog10() as usize + 3
}

/// The address that follows these instructions.
pub(super) fn address(ops: &[Op]) -> usize {
    ops.iter().map(Op::size).sum()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Local {
    Variable(usize),
    Array(usize),
    Reference(usize),
}

#[derive(Default)]
pub(super) struct Function {
    pub(super) void: bool,
    pub(super) body: Body,
}

#[derive(Default)]
pub(super) enum Body {
    #[default]
    Undefined,
    Builtin(Builtin),
    Defined(Definition),
}

pub(super) struct Definition {
    pub(super) parameters: Vec<Local>,
    pub(super) autos: Vec<Local>,
    pub(super) ops: Vec<Op>,
}

/// Variables, arrays and functions each have names of their own.
#[derive(Default)]
pub(super) struct Program {
    pub(super) variables: IndexSet<String>,
    pub(super) arrays: IndexSet<String>,
    pub(super) function_names: IndexSet<String>,
    pub(super) functions: Vec<Function>,
}

impl Program {
    pub(super) fn function(&mut self, name: String) -> usize {
        let (index, is_new) = self.function_names.insert_full(name);
        if is_new {
            self.functions.push(Function::default());
        }
        index
    }
}
