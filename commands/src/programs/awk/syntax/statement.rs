//! Reads statements.

use foldhash::HashSet;

use super::super::value::Value;
use super::lexer::Token;
use super::tree::{Action, Arithmetic, Channel, Comparison, Expr, Place, Statement};
use super::{Owner, Parse, Parser};
use crate::bytes;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parse<Vec<Statement>> {
        self.expect("{")?;
        let statements = self.statements()?;
        self.expect("}")?;
        Ok(statements)
    }

    fn statements(&mut self) -> Parse<Vec<Statement>> {
        let mut statements = Vec::new();
        self.skip_newlines()?;
        while !matches!(self.token, Token::Symbol("}") | Token::Keyword("case" | "default")) {
            statements.push(*self.statement()?);
        }
        Ok(statements)
    }

    /// Reads a statement with its terminator and the newlines around it.
    fn statement(&mut self) -> Parse<Box<Statement>> {
        self.skip_newlines()?;
        let position = self.start_of_step();
        let action = self.nested(|parser| match parser.token {
            Token::Symbol("{") => Ok(Action::Block(parser.block()?)),
            Token::Symbol(";") => parser.advance().map(|_| Action::Block(Vec::new())),
            Token::Keyword("if") => parser.conditional(),
            Token::Keyword("while") => {
                Ok(Action::While { condition: Some(parser.condition()?), step: None, body: parser.loop_body()? })
            }
            Token::Keyword("do") => parser.do_loop(),
            Token::Keyword("for") => parser.for_loop(),
            Token::Keyword("switch") => parser.switch(),
            _ => {
                let action = parser.jump_or_simple()?;
                if !parser.is_at_terminator() {
                    return Err(parser.unexpected());
                }
                parser.accept(";")?;
                Ok(action)
            }
        })?;
        self.skip_newlines()?;
        Ok(Box::new(Statement { position, action }))
    }

    fn is_at_terminator(&self) -> bool {
        matches!(self.token, Token::Newline | Token::Symbol(";" | "}"))
    }

    /// Reads a keyword and the expression in parentheses after it.
    fn condition(&mut self) -> Parse<Expr> {
        self.advance()?;
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")")?;
        Ok(condition)
    }

    fn conditional(&mut self) -> Parse<Action> {
        let condition = self.condition()?;
        let then = self.statement()?;
        if self.token != Token::Keyword("else") {
            return Ok(Action::If(condition, then, None));
        }
        self.advance()?;
        Ok(Action::If(condition, then, Some(self.statement()?)))
    }

    fn loop_body(&mut self) -> Parse<Box<Statement>> {
        self.loops += 1;
        let body = self.statement();
        self.loops -= 1;
        body
    }

    fn do_loop(&mut self) -> Parse<Action> {
        self.advance()?;
        let body = self.loop_body()?;
        if self.token != Token::Keyword("while") {
            return Err(self.unexpected());
        }
        self.running_line = 0;
        Ok(Action::Do(body, self.condition()?))
    }

    fn for_loop(&mut self) -> Parse<Action> {
        self.advance()?;
        self.expect("(")?;
        let first = self.loop_part(";")?;
        if self.token == Token::Symbol(")") {
            if let Some(Statement { action: Action::Evaluate(Expr::In(mut subscripts, array)), .. }) = first
                && let (Some(Expr::Place(variable @ (Place::Global(_) | Place::Local(_)))), None) =
                    (subscripts.pop(), subscripts.pop())
            {
                self.advance()?;
                return Ok(Action::ForIn(variable, array, self.loop_body()?));
            }
            return Err(self.unexpected());
        }
        self.expect(";")?;
        self.skip_newlines()?;
        let position = self.start_of_step();
        let condition = if self.token == Token::Symbol(";") { None } else { Some(self.expression()?) };
        self.expect(";")?;
        self.skip_newlines()?;
        let step = self.loop_part(")")?.map(Box::new);
        self.expect(")")?;
        let action = Action::While { condition, step, body: self.loop_body()? };
        Ok(Action::Block(first.into_iter().chain([Statement { position, action }]).collect()))
    }

    fn loop_part(&mut self, end: &'static str) -> Parse<Option<Statement>> {
        if self.token == Token::Symbol(end) {
            return Ok(None);
        }
        Ok(Some(Statement { position: self.start_of_step(), action: self.simple()? }))
    }

    fn switch(&mut self) -> Parse<Action> {
        let subject = self.condition()?;
        self.skip_newlines()?;
        self.expect("{")?;
        self.skip_newlines()?;
        self.switches += 1;
        let (mut cases, mut seen) = (Vec::new(), HashSet::default());
        while let Token::Keyword(keyword @ ("case" | "default")) = self.token {
            self.advance()?;
            let label = if keyword == "case" { Some(self.case_label()?) } else { None };
            let spelling = match &label {
                Some(Expr::Constant(Value::String(text))) => Some(text.to_vec()),
                Some(Expr::Constant(Value::Number(number))) => Some(number.to_string().into_bytes()),
                _ => None,
            };
            if let Some(spelling) = spelling.filter(|spelling| !seen.insert(spelling.clone())) {
                self.error(self.position(), bytes!["duplicate case values in switch body: ", spelling]);
            }
            self.expect(":")?;
            cases.push((label, self.statements()?));
        }
        self.switches -= 1;
        self.expect("}")?;
        Ok(Action::Switch(subject, cases))
    }

    fn case_label(&mut self) -> Parse<Expr> {
        match self.token {
            Token::Number(_)
            | Token::String(_)
            | Token::Symbol("@/")
            | Token::Modify(Arithmetic::Divide)
            | Token::Arithmetic(Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Divide) => self.unary(),
            _ => Err(self.unexpected()),
        }
    }

    fn jump_or_simple(&mut self) -> Parse<Action> {
        let Token::Keyword(keyword @ ("break" | "continue" | "next" | "nextfile" | "exit" | "return")) = self.token
        else {
            return self.simple();
        };
        self.check_jump(keyword)?;
        self.advance()?;
        let has_value = matches!(keyword, "exit" | "return") && !self.is_at_terminator();
        let value = if has_value { Some(self.expression()?) } else { None };
        Ok(match keyword {
            "break" => Action::Break,
            "continue" => Action::Continue,
            "next" => Action::Next,
            "nextfile" => Action::NextFile,
            "exit" => Action::Exit(value),
            _ => Action::Return(value),
        })
    }

    fn check_jump(&mut self, keyword: &str) -> Parse<()> {
        let (problem, times) = match (keyword, self.owner) {
            ("break", _) if self.loops + self.switches == 0 => (bytes!["is not allowed outside a loop or switch"], 2),
            ("continue", _) if self.loops == 0 => (bytes!["is not allowed outside a loop"], 2),
            ("next", Owner::Special(rule)) | ("nextfile", Owner::Special(rule @ ("BEGIN" | "END" | "ENDFILE"))) => {
                (bytes!["used in ", rule, " action"], 1)
            }
            ("return", Owner::Rule | Owner::Special(_)) => {
                return Err(self.mistake("`return' used outside function context"));
            }
            _ => return Ok(()),
        };
        for _ in 0..times {
            self.error(self.position(), bytes!["`", keyword, "' ", problem]);
        }
        Ok(())
    }

    fn simple(&mut self) -> Parse<Action> {
        match self.token {
            Token::Keyword("print") => self.print().map(|(arguments, target)| Action::Print(arguments, target)),
            Token::Keyword("printf") => self.print().map(|(arguments, target)| Action::Printf(arguments, target)),
            Token::Keyword("delete") => {
                self.advance()?;
                let has_parentheses = self.accept("(")?;
                let place = self.named_place()?;
                if has_parentheses {
                    self.expect(")")?;
                }
                Ok(Action::Delete(place))
            }
            _ => Ok(Action::Evaluate(self.expression()?)),
        }
    }

    /// The redirection of `print` that the current token starts.
    pub(super) fn redirection(&self) -> Option<Channel> {
        match self.token {
            Token::Compare(Comparison::Greater) => Some(Channel::Write),
            Token::Symbol(">>") => Some(Channel::Append),
            Token::Symbol("|") => Some(Channel::ToCommand),
            Token::Symbol("|&") => Some(Channel::ToCoprocess),
            _ => None,
        }
    }

    pub(super) fn is_at_end_of_print(&self) -> bool {
        self.is_at_terminator() || self.redirection().is_some() || self.token == Token::Symbol(")")
    }

    #[expect(clippy::type_complexity, reason = "these are the fields of `Action::Print`")]
    fn print(&mut self) -> Parse<(Vec<Expr>, Option<(Channel, Expr)>)> {
        self.advance()?;
        self.print_start = Some(self.lexer.start);
        let mut arguments = if self.is_at_end_of_print() { Vec::new() } else { self.list()? };
        if let [Expr::Group(inner)] = &mut arguments[..] {
            arguments = std::mem::take(inner);
        }
        let mut target = None;
        if let Some(channel) = self.redirection() {
            self.advance()?;
            let name = self.nested(Self::concatenation)?;
            self.opens(channel, &name);
            target = Some((channel, name));
        }
        self.print_start = None;
        Ok((arguments, target))
    }
}
