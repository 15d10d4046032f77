//! The core syntax: the check that refuses a call which uses anything beyond it.

use std::fmt;
use std::ops::ControlFlow::{self, Break, Continue};

use bstr::ByteSlice;

use super::ast::{
    AssignedValue, Assignment, Command, CommandKind, Descriptor, Item, Parameter, ParameterName, Part, Pipeline,
    Program, Redirect, Span, Word,
};
use super::visit::{self, Role, Visitor};

/// Something that the core syntax leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    Loop,
    If,
    Case,
    Function,
    CommandSubstitution,
    Backticks,
    Background,
    Subshell,
    Group,
    Globstar,
    ExtendedGlob,
    Braces,
    Conditional,
    Arithmetic,
    ParameterOperator,
    Positional,
    SpecialParameter,
    LastArgument,
    Ifs,
    Array,
    ProcessSubstitution,
    PipeBoth,
    NamedDescriptor,
    Time,
}

impl Construct {
    /// What it is called, and what to do instead.
    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Loop => ("a loop", "give the command all its files at once, as in `wc -l *.md`, or repeat it"),
            Self::If => ("`if`", "use `a && b || c`, or look at the result and decide in the next call"),
            Self::Case => ("`case`", "print the value and decide in the next call"),
            Self::Function => ("a function", "write its commands where they are needed"),
            Self::CommandSubstitution => {
                ("`$(...)`", "run the inner command first and use its output in the next call")
            }
            Self::Backticks => {
                ("a command in backticks", "run it first and use its output, or put literal backticks in single quotes")
            }
            Self::Background => ("a background job", "use `;` to run commands one after another"),
            Self::Subshell => ("a subshell `(...)`", "drop the parentheses, and undo a `cd` with `cd -`"),
            Self::Group => ("a group `{ ...; }`", "drop the braces and redirect each command, with `>>` to append"),
            Self::Globstar => ("`**`", "name each level, as in `*.md */*.md`, or list the tree with `ls -R`"),
            Self::ExtendedGlob => ("an extended glob", "use `*`, `?` and `[...]`, with one pattern for each choice"),
            Self::Braces => ("brace expansion", "write each word out, or quote the braces to keep them as text"),
            Self::Conditional => ("`[[ ... ]]`", "use a command's own status, as in `ls FILE && echo found`"),
            Self::Arithmetic => ("arithmetic", "work out the number and write it"),
            Self::ParameterOperator => {
                ("an operator in `${...}`", "use plain `$NAME` or `${NAME}`, or write the value")
            }
            Self::Positional => {
                ("a positional parameter", "write the value, or use single quotes if the `$` is meant as text")
            }
            Self::SpecialParameter => ("`$$`, `$!` or `$-`", "`$?` is the only special parameter; write a fixed value"),
            Self::LastArgument => ("`$_`", "repeat the argument"),
            Self::Ifs => ("`IFS`", "words split at spaces, tabs and newlines; quote a value to keep it whole"),
            Self::Array => ("an array", "use one variable for each value, or list the words in the command"),
            Self::ProcessSubstitution => ("process substitution", "use a pipe, or write the output to a file first"),
            Self::PipeBoth => ("`|&`", "use `2>&1 |`"),
            Self::NamedDescriptor => ("a `{name}` redirection", "use a numbered descriptor, as in `3>file`"),
            Self::Time => ("`time`", "run the command without it"),
        }
    }
}

/// The first thing in a call that the core syntax leaves out. It displays as one line for a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub construct: Construct,
    /// The command, word or redirection that has it.
    pub span: Span,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, hint) = self.construct.wording();
        write!(f, "{name} is not supported in this shell; {hint}")
    }
}

/// Checks that `program` keeps to the core syntax.
pub fn check_core(program: &Program) -> Result<(), Refusal> {
    for line in &program.lines {
        let mut check = CoreCheck { span: line.span };
        if let Break(construct) = visit::walk_list(&mut check, &line.list) {
            return Err(Refusal { construct, span: check.span });
        }
        if line.extglob_error.is_some() {
            return Err(Refusal { construct: Construct::ExtendedGlob, span: line.span });
        }
    }
    Ok(())
}

struct CoreCheck {
    /// The node being looked at.
    span: Span,
}

impl CoreCheck {
    fn refuse_if(&mut self, span: Span, construct: Option<Construct>) -> ControlFlow<Construct> {
        self.span = span;
        construct.map_or(Continue(()), Break)
    }
}

impl Visitor for CoreCheck {
    type Break = Construct;

    fn item(&mut self, item: &Item) -> ControlFlow<Construct> {
        visit::walk_and_or(self, item.and_or())?;
        self.refuse_if(item.and_or().span, matches!(item, Item::Background(_)).then_some(Construct::Background))
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> ControlFlow<Construct> {
        self.refuse_if(pipeline.span, pipeline.time.map(|_| Construct::Time))?;
        visit::walk_pipeline(self, pipeline)
    }

    fn command(&mut self, command: &Command) -> ControlFlow<Construct> {
        let construct = match command.kind {
            CommandKind::Simple(_) => return visit::walk_command(self, command),
            CommandKind::Group(_) => Construct::Group,
            CommandKind::Subshell(_) => Construct::Subshell,
            CommandKind::If(_) => Construct::If,
            CommandKind::Loop(_) | CommandKind::For(_) | CommandKind::Select(_) | CommandKind::ArithmeticFor(_) => {
                Construct::Loop
            }
            CommandKind::Case(_) => Construct::Case,
            CommandKind::Arithmetic(_) => Construct::Arithmetic,
            CommandKind::Conditional(_) => Construct::Conditional,
            CommandKind::Function(_) => Construct::Function,
            CommandKind::Coproc(_) => Construct::Background,
        };
        self.refuse_if(command.span, Some(construct))
    }

    fn assignment(&mut self, assignment: &Assignment) -> ControlFlow<Construct> {
        let is_array = assignment.subscript.is_some() || matches!(assignment.value, AssignedValue::Array(_));
        let construct =
            if is_array { Some(Construct::Array) } else { (assignment.name == "IFS").then_some(Construct::Ifs) };
        self.refuse_if(assignment.source.span, construct)?;
        visit::walk_assignment(self, assignment)
    }

    fn redirect(&mut self, redirect: &Redirect) -> ControlFlow<Construct> {
        let construct = match redirect.descriptor {
            Descriptor::Variable(_) => Some(Construct::NamedDescriptor),
            _ => redirect.implicit.then_some(Construct::PipeBoth),
        };
        self.refuse_if(redirect.span, construct)?;
        visit::walk_redirect(self, redirect)
    }

    fn word(&mut self, word: &Word, role: Role) -> ControlFlow<Construct> {
        let has_globstar = |part: &Part| matches!(part, Part::Literal(text) if text.contains_str("**"));
        let construct = match word.braces {
            Some(_) => Some(Construct::Braces),
            None => (role == Role::Fields && word.parts.iter().any(has_globstar)).then_some(Construct::Globstar),
        };
        self.refuse_if(word.source.span, construct)?;
        visit::walk_parts(self, &word.parts)
    }

    fn part(&mut self, part: &Part) -> ControlFlow<Construct> {
        match part {
            Part::Variable(name) if name == "_" => Break(Construct::LastArgument),
            Part::Variable(name) if name == "IFS" => Break(Construct::Ifs),
            Part::Literal(_) | Part::Quoted(_) | Part::Tilde(_) | Part::Variable(_) | Part::DoubleQuoted(_) => {
                visit::walk_part(self, part)
            }
            Part::Parameter(parameter) => beyond_core(parameter).map_or(Continue(()), Break),
            Part::Command(_) => Break(Construct::CommandSubstitution),
            Part::Backticks(_) => Break(Construct::Backticks),
            Part::Arithmetic(_) => Break(Construct::Arithmetic),
            Part::Process(..) => Break(Construct::ProcessSubstitution),
            Part::Invalid(_) => Break(Construct::ParameterOperator),
        }
    }
}

fn beyond_core(parameter: &Parameter) -> Option<Construct> {
    match parameter.name {
        _ if parameter.subscript.is_some() => Some(Construct::Array),
        _ if parameter.indirect || parameter.operator.is_some() => Some(Construct::ParameterOperator),
        ParameterName::Variable(_) | ParameterName::Status => None,
        ParameterName::Positional(_) | ParameterName::All(_) | ParameterName::Count => Some(Construct::Positional),
        ParameterName::Options | ParameterName::ProcessId | ParameterName::LastJob => Some(Construct::SpecialParameter),
    }
}
