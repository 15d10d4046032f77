//! Terms: literals, strings, constructors, calls, `if`, `try`, `reduce` and `foreach`, with their suffixes.

use super::ast::{Expr, Kind, OnError, Operator};
use super::lexer::{Class, Token};
use super::parser::Parser;
use super::scope::Name;
use super::{Fault, Mistake, Parsed};
use crate::programs::jq::json::parse_one;
use crate::programs::jq::library::{FORMAT, NEGATE};
use crate::programs::jq::value::{Arithmetic, Number, Value};

impl Parser<'_, '_> {
    pub fn term(&mut self) -> Parsed<Expr> {
        let mut term = self.primary()?;
        loop {
            term = if self.peek().class == Class::Field {
                let name = &self.advance().text[1..];
                term.index(Expr::constant(name), self.on_error())
            } else if self.eat("[") {
                self.subscript(term)?
            } else if self.eat("?") {
                Kind::Try(term.into(), None).into()
            } else if !self.eat(".") {
                return Ok(term);
            } else if self.eat("[") {
                self.subscript(term)?
            } else if self.is_at_string() {
                term.index(self.quoted_name()?, self.on_error())
            } else {
                return Err(self.unexpected("FORMAT or QQSTRING_START or '['"));
            };
        }
    }

    fn on_error(&mut self) -> OnError {
        if self.eat("?") { OnError::Skip } else { OnError::Fail }
    }

    /// What follows `[`.
    fn subscript(&mut self, target: Expr) -> Parsed<Expr> {
        if self.eat("]") {
            return Ok(Kind::Iterate(target.into(), self.on_error()).into());
        }
        let open = || Expr::constant(Value::Null);
        let (start, end) = if self.eat(":") {
            (open(), self.query_before("]")?)
        } else {
            let key = self.query()?;
            if !self.eat(":") {
                self.expect("]", "'|' or ',' or ':' or ']'")?;
                return Ok(target.index(key, self.on_error()));
            }
            (key, if self.eat("]") { open() } else { self.query_before("]")? })
        };
        let bounds = Kind::Object(vec![(Expr::constant("start"), Some(start)), (Expr::constant("end"), Some(end))]);
        Ok(target.index(bounds.into(), self.on_error()))
    }

    fn primary(&mut self) -> Parsed<Expr> {
        match (self.peek().class, self.peek().text) {
            (Class::Field, _) => Ok(Expr::default()),
            (Class::Number, text) => {
                self.advance();
                Ok(Expr::constant(Number::parse(text.as_bytes()).map(Value::Number)))
            }
            (Class::Variable, _) => {
                let token = self.advance();
                Ok(self.variable(&token))
            }
            (Class::Name, _) => self.call(),
            (Class::StringStart | Class::Format, _) => self.string(),
            (Class::Symbol, "." | ".." | "-" | "(" | "[" | "{")
            | (Class::Keyword, "if" | "try" | "reduce" | "foreach" | "break") => {
                let opener = self.advance();
                self.nested(|parser| parser.opened_by(&opener))
            }
            _ => Err(self.unexpected("")),
        }
    }

    fn opened_by(&mut self, opener: &Token<'_>) -> Parsed<Expr> {
        Ok(match opener.text {
            "." if self.is_at_string() || !self.may_follow_term() => {
                let name = if self.is_at_string() { self.quoted_name() } else { Err(self.unexpected("")) };
                let advice = "try .[\"field\"] instead of .field for unusually named fields";
                let name = name.map_err(|fault| self.explain(fault, opener.span.start, advice))?;
                Expr::default().index(name, self.on_error())
            }
            "." => Expr::default(),
            ".." => self.builtin("recurse", Vec::new())?.unwrap_or_default(),
            "-" => self.term()?.pipe(Kind::Native(NEGATE, Vec::new()).into()),
            "(" => self.query_before(")")?,
            "[" if self.eat("]") => Expr::constant(Vec::new()),
            "[" => Kind::Array(self.query_before("]")?.into()).into(),
            "{" => self.object()?,
            "if" => self.conditional(opener.span.start)?,
            "try" => {
                let body = self.term()?;
                let handler = self.eat("catch").then(|| self.term()).transpose()?;
                Kind::Try(body.into(), handler.map(Box::new)).into()
            }
            "break" => {
                let label = self.expect_class(Class::Variable, "BINDING")?;
                self.break_to(label.text, opener.span.start..label.span.end)
            }
            keyword => self.fold(keyword)?,
        })
    }

    fn call(&mut self) -> Parsed<Expr> {
        let name = self.advance();
        let mut arguments = Vec::new();
        if self.eat("(") {
            arguments.push(self.query()?);
            while self.eat(";") {
                arguments.push(self.query()?);
            }
            self.expect(")", "';' or ')'")?;
        }
        self.function(&name, arguments)
    }

    /// What follows `if` or `elif`.
    fn conditional(&mut self, start: usize) -> Parsed<Expr> {
        let condition = self.query()?;
        self.expect("then", "then or '|' or ','")?;
        let branches = self.nested(|parser| {
            let then = parser.query()?;
            if parser.eat("elif") {
                return Ok((then, parser.conditional(start)?));
            }
            let has_else = parser.eat("else");
            let otherwise = if has_else { parser.query()? } else { Expr::default() };
            parser.expect("end", if has_else { "end or '|' or ','" } else { "" }).map(|()| (then, otherwise))
        });
        let (then, otherwise) =
            branches.map_err(|fault| self.explain(fault, start, "Possibly unterminated 'if' statement"))?;
        Ok(condition.choose(then, otherwise))
    }

    /// What follows `reduce` or `foreach`.
    fn fold(&mut self, keyword: &str) -> Parsed<Expr> {
        let source = self.expression()?;
        self.expect("as", "")?;
        let (binding, names) = self.binding(source)?;
        self.expect("(", "'('")?;
        let start = self.query_before(";")?.into();
        let mark = self.scope.mark();
        names.into_iter().for_each(|name| self.scope.enter(Name::Variable(name)));
        let kind = if keyword == "reduce" {
            Kind::Reduce { binding, start, update: self.query_before(")")?.into() }
        } else {
            let update = self.query()?.into();
            let extract = if self.eat(";") {
                self.query_before(")")?
            } else {
                self.expect(")", "'|' or ',' or ';' or ')'").map(|()| Expr::default())?
            };
            Kind::Foreach { binding, start, update, extract: extract.into() }
        };
        self.scope.leave(mark);
        Ok(kind.into())
    }

    fn object(&mut self) -> Parsed<Expr> {
        let mut members = Vec::new();
        while !self.eat("}") {
            members.push(self.member()?);
            if !self.eat(",") && !self.is("}") {
                return Err(self.unexpected("'}'"));
            }
        }
        Ok(Kind::Object(members).into())
    }

    fn member(&mut self) -> Parsed<(Expr, Option<Expr>)> {
        let token = self.peek().clone();
        let (key, shorthand) = match token.class {
            Class::Variable => {
                self.advance();
                if !self.is(":") {
                    return Ok((Expr::constant(&token.text[1..]), Some(self.variable(&token))));
                }
                (self.variable(&token), false)
            }
            _ => (self.key()?, token.text != "("),
        };
        if self.eat(":") {
            return Ok((key, Some(self.chain("|", Expr::pipe, Self::expression)?)));
        }
        if !shorthand {
            return Err(self.unexpected("':'"));
        }
        Ok((key, None))
    }

    /// A name, a string or `(filter)`, in an object or a pattern.
    pub fn key(&mut self) -> Parsed<Expr> {
        let start = self.peek().span.start;
        if matches!(self.peek().class, Class::Name | Class::Keyword) {
            return Ok(Expr::constant(self.advance().text));
        }
        if !self.eat("(") {
            let is_expression = matches!(self.peek().class, Class::Number | Class::Field | Class::Format);
            let name = if self.is_at_string() { self.quoted_name() } else { Err(self.unexpected("")) };
            return name.map_err(|fault| match is_expression && self.has_colon_ahead() {
                true => self.explain(fault, start, "May need parentheses around object key expression"),
                false => fault,
            });
        }
        let key = self.query_before(")")?;
        match &key.kind {
            Kind::Constant(value) if value.as_str().is_none() => {
                let message = format!("Cannot use {} as object key", value.described());
                Err(Fault::Syntax(vec![Mistake { message, span: start + 1..self.end_of_last() - 1 }]))
            }
            _ => Ok(key),
        }
    }

    fn is_at_string(&self) -> bool {
        matches!(self.peek().class, Class::StringStart | Class::Format)
    }

    fn may_follow_term(&self) -> bool {
        let starts_term = ["{", "(", "..", "if", "try", "reduce", "foreach", "def", "label", "break"];
        !matches!(self.peek().class, Class::Name | Class::Invalid | Class::Number | Class::Variable)
            && !starts_term.iter().any(|opener| self.is(opener))
    }

    /// A string as a key, where a format cannot stand alone.
    fn quoted_name(&mut self) -> Parsed<Expr> {
        if self.peek().class == Class::Format && self.peek_second().class != Class::StringStart {
            self.advance();
            return Err(self.unexpected("QQSTRING_START"));
        }
        self.string()
    }

    /// A string, which may follow a format, or a format alone.
    fn string(&mut self) -> Parsed<Expr> {
        let name = if self.peek().class == Class::Format { &self.advance().text[1..] } else { "text" };
        let format = || Expr::from(Kind::Native(FORMAT, vec![Expr::constant(name)]));
        if self.peek().class != Class::StringStart {
            return Ok(format());
        }
        self.advance();
        let mut string = Expr::constant("");
        let mut text = String::new();
        loop {
            if self.peek().class == Class::StringText {
                text.push_str(&unescape(&self.advance())?);
                continue;
            }
            string = join(string, Expr::constant(std::mem::take(&mut text)));
            if self.peek().class == Class::StringEnd {
                self.advance();
                return Ok(string);
            }
            self.expect_class(Class::InterpolationStart, "QQSTRING_TEXT or QQSTRING_INTERP_START or QQSTRING_END")?;
            string = join(string, self.query()?.pipe(format()));
            self.expect_class(Class::InterpolationEnd, "QQSTRING_INTERP_END or '|' or ','")?;
        }
    }
}

fn join(left: Expr, right: Expr) -> Expr {
    let is_empty = |part: &Expr| matches!(&part.kind, Kind::Constant(value) if value.as_str() == Some(""));
    match (is_empty(&left), is_empty(&right)) {
        (true, _) => right,
        (_, true) => left,
        _ => Kind::Binary(Operator::Arithmetic(Arithmetic::Add), left.into(), right.into()).into(),
    }
}

fn unescape(token: &Token<'_>) -> Parsed<String> {
    if !token.text.starts_with('\\') {
        return Ok(token.text.into());
    }
    match parse_one(format!("\"{}\"", token.text).as_bytes(), || true) {
        Ok(text) => Ok(text.as_str().unwrap_or_default().into()),
        Err(message) => Err(Fault::Syntax(vec![Mistake { message, span: token.span.clone() }])),
    }
}
