//! Resolves names: those in scope, then the command line's variables and the builtins.

use std::ops::Range;

use super::ast::{Expr, Kind, Outputs};
use super::lexer::Token;
use super::parser::Parser;
use super::{Mistake, Parsed, line_number};
use crate::programs::jq::library;
use crate::programs::jq::value::{Members, Value};

/// More would only repeat themselves.
const MOST_MISTAKES: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Name<'a> {
    Variable(&'a str),
    Argument(&'a str),
    Label(&'a str),
    /// The only one that has no frame at run time.
    Function {
        name: &'a str,
        arity: usize,
        function: usize,
    },
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    names: Vec<Name<'a>>,
    /// The undefined names in the function or program that is being read.
    pub mistakes: Vec<Mistake>,
}

impl<'a> Scope<'a> {
    pub fn enter(&mut self, name: Name<'a>) {
        self.names.push(name);
    }

    pub fn mark(&self) -> usize {
        self.names.len()
    }

    pub fn leave(&mut self, mark: usize) {
        self.names.truncate(mark);
    }

    /// The innermost name that `fits`, and the number of frames inside it.
    fn find(&self, fits: impl Fn(Name<'a>) -> bool) -> Option<(Name<'a>, usize)> {
        let index = self.names.iter().rposition(|&name| fits(name))?;
        Some((self.names[index], frames(&self.names[index + 1..])))
    }

    fn undefined(&mut self, what: String, span: Range<usize>) -> Expr {
        self.report([Mistake { message: format!("{what} is not defined"), span }]);
        Expr::default()
    }

    fn report(&mut self, mistakes: impl IntoIterator<Item = Mistake>) {
        self.mistakes.extend(mistakes.into_iter().take(MOST_MISTAKES - self.mistakes.len()));
    }
}

fn frames(names: &[Name<'_>]) -> usize {
    names.iter().filter(|name| !matches!(name, Name::Function { .. })).count()
}

/// What a program shares with the builtins that are compiled for it.
pub(super) struct Tables<'a> {
    globals: &'a Members,
    functions: Vec<Function>,
    /// The builtins written in jq that have been compiled, by their source.
    compiled: Vec<(&'static str, usize)>,
}

struct Function {
    /// `None` while it is being read.
    body: Option<Expr>,
    /// They count only once the function is called.
    mistakes: Vec<Mistake>,
}

impl<'a> Tables<'a> {
    pub fn new(globals: &'a Members) -> Self {
        Self { globals, functions: Vec::new(), compiled: Vec::new() }
    }

    pub fn declare(&mut self) -> usize {
        self.functions.push(Function { body: None, mistakes: Vec::new() });
        self.functions.len() - 1
    }

    pub fn define(&mut self, function: usize, body: Expr, mistakes: Vec<Mistake>) {
        self.functions[function] = Function { body: Some(body), mistakes };
    }

    pub fn into_bodies(self) -> Vec<Expr> {
        self.functions.into_iter().map(|function| function.body.unwrap_or_default()).collect()
    }
}

impl<'a> Parser<'a, '_> {
    pub fn variable(&mut self, token: &Token<'a>) -> Expr {
        let name = &token.text[1..];
        if name == "__loc__" {
            let line = line_number(self.source, token.span.start);
            return Expr::constant(Value::object([("file", "<top-level>".into()), ("line", line.into())]));
        }
        match (self.scope.find(|known| known == Name::Variable(name)), self.tables.globals.get(name)) {
            (Some((_, frames)), _) => Kind::Variable(frames).into(),
            (None, Some(value)) => Expr::constant(value.clone()),
            (None, None) if name == "ENV" => Kind::Native(library::ENV, Vec::new()).into(),
            (None, None) => self.scope.undefined(token.text.into(), token.span.clone()),
        }
    }

    pub fn break_to(&mut self, label: &str, span: Range<usize>) -> Expr {
        match self.scope.find(|known| known == Name::Label(label)) {
            Some((_, frames)) => Kind::Break(frames).into(),
            None => self.scope.undefined(format!("$*label-{}", &label[1..]), span),
        }
    }

    pub fn function(&mut self, token: &Token<'a>, arguments: Vec<Expr>) -> Parsed<Expr> {
        let count = arguments.len();
        let fits = |known| match known {
            Name::Argument(name) => (name, 0) == (token.text, count),
            Name::Function { name, arity, .. } => (name, arity) == (token.text, count),
            Name::Variable(_) | Name::Label(_) => false,
        };
        Ok(match (token.text, count, self.scope.find(fits)) {
            ("null", 0, _) => Expr::constant(Value::Null),
            ("true" | "false", 0, _) => Expr::constant(token.text == "true"),
            (.., Some((Name::Function { function, .. }, outer))) => self.call_of(function, outer, arguments),
            (.., Some((_, frames))) => Kind::Argument(frames).into(),
            (name, _, None) => match self.builtin(name, arguments)? {
                Some(call) => call,
                None => self.scope.undefined(format!("{name}/{count}"), token.span.clone()),
            },
        })
    }

    /// A call of a builtin. One that is written in jq is compiled when it is first met, which keeps start-up short.
    pub fn builtin(&mut self, name: &str, arguments: Vec<Expr>) -> Parsed<Option<Expr>> {
        if let Some(native) = library::native(name, arguments.len()) {
            return Ok(Some(Kind::Native(native, arguments).into()));
        }
        let Some(source) = library::definition(name, arguments.len()) else { return Ok(None) };
        let function = match self.tables.compiled.iter().find(|(compiled, _)| *compiled == source) {
            Some(&(_, function)) => function,
            None => {
                let function = Parser::new(source, self.tables).definition()?;
                self.tables.compiled.push((source, function));
                function
            }
        };
        Ok(Some(self.call_of(function, frames(&self.scope.names), arguments)))
    }

    fn call_of(&mut self, function: usize, outer: usize, arguments: Vec<Expr>) -> Expr {
        let called = &mut self.tables.functions[function];
        self.scope.report(std::mem::take(&mut called.mistakes));
        Expr::call(function, outer, arguments, called.body.as_ref().map_or(Outputs::Any, |body| body.outputs))
    }
}
