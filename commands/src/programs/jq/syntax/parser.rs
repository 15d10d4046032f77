//! The parser's cursor, and the outer layer of the grammar: definitions, pipes, commas, bindings and labels.

use std::ops::Range;

use wentle_runtime::{Stop, grow_stack};

use super::ast::{Binding, Expr, Kind, Program};
use super::lexer::{self, Class, Token};
use super::scope::{Name, Scope, Tables};
use super::{Fault, Mistake, Parsed};
use crate::programs::jq::value::Members;

const MOST_NESTING: usize = 1000;
pub(super) const LONGEST_PROGRAM: usize = 1 << 20;

pub(super) struct Parser<'a, 't> {
    pub source: &'a str,
    tokens: Vec<Token<'a>>,
    at: usize,
    nesting: usize,
    pub scope: Scope<'a>,
    pub tables: &'t mut Tables<'a>,
}

/// The compiled program, or `None` if it has nothing but definitions.
pub(super) fn program<'a>(source: &'a str, globals: &'a Members) -> Parsed<Option<Program>> {
    if source.len() > LONGEST_PROGRAM {
        return Err(Fault::Stop(Stop::limit("a jq program is limited to 1 MiB; pass data with --slurpfile")));
    }
    let mut tables = Tables::new(globals);
    let mut parser = Parser::new(source, &mut tables);
    if ["module", "import", "include"].iter().any(|keyword| parser.is(keyword)) {
        return Err(Fault::Stop(Stop::unsupported("a jq module", "put its definitions in the program")));
    }
    while parser.is("def") {
        parser.definition()?;
    }
    if parser.peek().class == Class::End {
        return Ok(None);
    }
    let first = parser.at;
    let main =
        parser.query().map_err(|fault| if parser.at == first { parser.unexpected("end of file") } else { fault })?;
    if parser.peek().class != Class::End {
        return Err(parser.unexpected("end of file"));
    }
    let mistakes = std::mem::take(&mut parser.scope.mistakes);
    if mistakes.is_empty() {
        Ok(Some(Program { main, functions: tables.into_bodies() }))
    } else {
        Err(Fault::Syntax(mistakes))
    }
}

impl<'a, 't> Parser<'a, 't> {
    pub fn new(source: &'a str, tables: &'t mut Tables<'a>) -> Self {
        Self { source, tokens: lexer::tokens(source), at: 0, nesting: 0, scope: Scope::default(), tables }
    }

    pub fn peek(&self) -> &Token<'a> {
        &self.tokens[self.at]
    }

    /// The token after the next. The next must not be the end.
    pub fn peek_second(&self) -> &Token<'a> {
        &self.tokens[self.at + 1]
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek().clone();
        self.at += usize::from(token.class != Class::End);
        token
    }

    /// Whether the next token is this symbol or keyword.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.peek().class, Class::Symbol | Class::Keyword) && self.peek().text == text
    }

    /// Whether a `:` is still to come, at which jq would pick up after a mistake in a key.
    pub fn has_colon_ahead(&self) -> bool {
        self.tokens[self.at..].iter().any(|token| token.class == Class::Symbol && token.text == ":")
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.is(text) && self.advance().text == text
    }

    pub fn expect(&mut self, text: &str, expecting: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(expecting)) }
    }

    pub fn expect_class(&mut self, class: Class, expecting: &str) -> Parsed<Token<'a>> {
        if self.peek().class == class { Ok(self.advance()) } else { Err(self.unexpected(expecting)) }
    }

    /// The error for the next token. jq says what it was `expecting` only when there are few choices.
    pub fn unexpected(&self, expecting: &str) -> Fault {
        let expecting = if expecting.is_empty() { String::new() } else { format!(", expecting {expecting}") };
        let message = format!("syntax error, unexpected {}{expecting}", self.peek().label());
        Fault::Syntax(vec![Mistake { message, span: self.culprit() }])
    }

    /// What an error points at: the next token, or the first byte of an invalid character.
    fn culprit(&self) -> Range<usize> {
        let Range { start, end } = self.peek().span;
        start..if self.peek().class == Class::Invalid { start + 1 } else { end }
    }

    /// Adds jq's guess at the cause to a syntax error, for the text from `start` to where the parser is.
    pub fn explain(&self, mut fault: Fault, start: usize, message: &str) -> Fault {
        if let Fault::Syntax(mistakes) = &mut fault
            && mistakes.len() == 1
        {
            mistakes.push(Mistake { message: message.into(), span: start..self.culprit().end.max(start) });
        }
        fault
    }

    /// Where the last token that was taken ends.
    pub fn end_of_last(&self) -> usize {
        self.tokens[self.at.saturating_sub(1)].span.end
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MOST_NESTING {
            let message = format!("the jq program nests deeper than the limit of {MOST_NESTING} levels");
            return Err(Fault::Stop(Stop::limit(message)));
        }
        self.nesting += 1;
        let result = grow_stack(|| parse(self));
        self.nesting -= 1;
        result
    }

    /// A whole filter and the symbol that closes it.
    pub fn query_before(&mut self, closer: &str) -> Parsed<Expr> {
        let query = self.query()?;
        self.expect(closer, &format!("'|' or ',' or '{closer}'")).map(|()| query)
    }

    pub fn query(&mut self) -> Parsed<Expr> {
        self.nested(|parser| parser.chain("|", Expr::pipe, Self::commas))
    }

    /// Items with `symbol` between them, joined from the right.
    pub fn chain(
        &mut self,
        symbol: &str,
        join: fn(Expr, Expr) -> Expr,
        mut item: impl FnMut(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let mut items = vec![item(self)?];
        while self.eat(symbol) {
            items.push(item(self)?);
        }
        Ok(items.into_iter().rev().reduce(|right, left| join(left, right)).unwrap_or_default())
    }

    fn commas(&mut self) -> Parsed<Expr> {
        self.chain(",", |left, right| Kind::Comma(left.into(), right.into()).into(), Self::clause)
    }

    /// An expression, or one of the forms whose scope takes in all that follows.
    fn clause(&mut self) -> Parsed<Expr> {
        let mark = self.scope.mark();
        let clause = if self.is("def") {
            while self.is("def") {
                self.definition()?;
            }
            self.query()?
        } else if self.eat("label") {
            let name = self.expect_class(Class::Variable, "BINDING")?.text;
            self.expect("|", "'|'")?;
            self.scope.enter(Name::Label(name));
            Kind::Label(self.query()?.into()).into()
        } else {
            let source = self.expression()?;
            if !self.eat("as") {
                return Ok(source);
            }
            let (binding, names) = self.binding(source)?;
            self.expect("|", "'|'")?;
            names.into_iter().for_each(|name| self.scope.enter(Name::Variable(name)));
            Kind::Bind(binding, self.query()?.into()).into()
        };
        self.scope.leave(mark);
        Ok(clause)
    }

    /// Reads `def …;`, brings the function into scope, and gives its number.
    pub fn definition(&mut self) -> Parsed<usize> {
        self.advance();
        let name = self.expect_class(Class::Name, "IDENT")?.text;
        let parameters = self.parameters()?;
        let function = self.tables.declare();
        self.scope.enter(Name::Function { name, arity: parameters.len(), function });
        let (mark, outer_mistakes) = (self.scope.mark(), std::mem::take(&mut self.scope.mistakes));
        parameters.iter().for_each(|parameter| self.scope.enter(Name::Argument(parameter.trim_start_matches('$'))));
        // `def f($a): body` stands for `def f(a): a as $a | body`.
        let mut sources = Vec::new();
        for (index, parameter) in parameters.iter().enumerate().filter(|(_, parameter)| parameter.starts_with('$')) {
            sources.push(Kind::Argument(parameters.len() - 1 - index + sources.len()).into());
            self.scope.enter(Name::Variable(&parameter[1..]));
        }
        let body = self.query_before(";")?;
        let body =
            sources.into_iter().rfold(body, |body, source| Kind::Bind(Binding::plain(source), body.into()).into());
        self.scope.leave(mark);
        self.tables.define(function, body, std::mem::replace(&mut self.scope.mistakes, outer_mistakes));
        Ok(function)
    }

    fn parameters(&mut self) -> Parsed<Vec<&'a str>> {
        let mut parameters = Vec::new();
        if !self.eat("(") {
            return self.expect(":", "':' or '('").map(|()| parameters);
        }
        loop {
            if !matches!(self.peek().class, Class::Name | Class::Variable) {
                return Err(self.unexpected("IDENT or BINDING"));
            }
            parameters.push(self.advance().text);
            if !self.eat(";") {
                self.expect(")", "';' or ')'")?;
                return self.expect(":", "':'").map(|()| parameters);
            }
        }
    }
}
