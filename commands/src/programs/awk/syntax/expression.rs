//! Reads expressions.

use std::rc::Rc;

use super::super::library::Builtin;
use super::super::pattern::Pattern;
use super::super::text::Text;
use super::super::value::Value;
use super::lexer::{Token, unescape};
use super::tree::{Arithmetic, Channel, Comparison, Expr, Place};
use super::{Abort, Owner, Parse, Parser, unsupported};
use crate::bytes;
use crate::common::regex::Error;

/// The operators that bind less tightly than concatenation, from the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Any,
    Choose,
    Or,
    And,
    In,
    Match,
    Compare,
    Pipe,
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parse<Expr> {
        self.above(Level::Any)
    }

    pub(super) fn list(&mut self) -> Parse<Vec<Expr>> {
        let mut list = vec![self.expression()?];
        while self.accept(",")? {
            list.push(self.expression()?);
        }
        Ok(list)
    }

    /// Reads a list after its opening bracket, and stays at the closing one.
    fn enclosed(&mut self, closing: &'static str) -> Parse<Vec<Expr>> {
        let outer = self.print_start.take();
        let list = self.list()?;
        self.print_start = outer;
        if self.token == Token::Symbol(closing) { Ok(list) } else { Err(self.unexpected()) }
    }

    fn level(&self) -> Option<Level> {
        if self.print_start.is_some() && self.redirection().is_some() {
            return None;
        }
        Some(match self.token {
            Token::Symbol("?") => Level::Choose,
            Token::Symbol("||") => Level::Or,
            Token::Symbol("&&") => Level::And,
            Token::Keyword("in") => Level::In,
            Token::Symbol("~" | "!~") => Level::Match,
            Token::Compare(_) => Level::Compare,
            Token::Symbol("|" | "|&") => Level::Pipe,
            _ => return None,
        })
    }

    /// Reads an expression whose operators bind more tightly than `floor`.
    fn above(&mut self, floor: Level) -> Parse<Expr> {
        self.located(|parser| {
            let mut left = parser.assignment()?;
            while let Some(level) = parser.level().filter(|&level| level > floor) {
                parser.deepen()?;
                left = parser.infix(Box::new(left), level)?;
            }
            Ok(left)
        })
    }

    /// Reads a part of an expression, and marks it if it starts on a line of its own.
    fn located(&mut self, read: impl FnOnce(&mut Self) -> Parse<Expr>) -> Parse<Expr> {
        let position = self.position();
        let outer = std::mem::replace(&mut self.running_line, position.line);
        let part = self.nested(read)?;
        self.running_line = outer;
        let is_plain = position.line == outer || matches!(part, Expr::Constant(_) | Expr::Regex(_));
        Ok(if is_plain { part } else { Expr::At(position, Box::new(part)) })
    }

    fn infix(&mut self, left: Box<Expr>, level: Level) -> Parse<Expr> {
        Ok(match self.advance()? {
            Token::Symbol("?") => {
                let then = self.expression()?;
                self.expect(":")?;
                Expr::Choose(Box::new([*left, then, self.expression()?]))
            }
            Token::Symbol("||") => Expr::Or(left, Box::new(self.above(level)?)),
            Token::Symbol("&&") => Expr::And(left, Box::new(self.above(level)?)),
            Token::Keyword("in") => Expr::In(vec![*left], self.named_place()?),
            Token::Symbol(operator @ ("~" | "!~")) => {
                if matches!(*left, Expr::Regex(_)) {
                    self.say(self.position(), b"warning: regular expression on left of `~' or `!~' operator");
                }
                let matches = Expr::Matches(left, Box::new(self.above(level)?));
                if operator == "~" { matches } else { Expr::Not(Box::new(matches)) }
            }
            Token::Compare(comparison) => {
                let right = self.above(level)?;
                if self.level() == Some(Level::Compare) {
                    return Err(self.unexpected());
                }
                Expr::Compare(left, comparison, Box::new(right))
            }
            pipe if self.token == Token::Keyword("getline") => {
                let channel = if pipe == Token::Symbol("|&") { Channel::FromCoprocess } else { Channel::FromCommand };
                self.opens(channel, &left);
                Expr::Getline(self.getline_target()?, Some((channel, left)))
            }
            _ => return Err(self.unexpected()),
        })
    }

    fn assignment(&mut self) -> Parse<Expr> {
        Ok(match (self.concatenation()?, self.token) {
            (Expr::Place(place), Token::Symbol("=")) => {
                self.advance()?;
                Expr::Assign(place, Box::new(self.expression()?))
            }
            (Expr::Place(place), Token::Modify(operator)) => {
                self.advance()?;
                Expr::Modify(place, operator, Box::new(self.expression()?))
            }
            (other, _) => other,
        })
    }

    pub(super) fn concatenation(&mut self) -> Parse<Expr> {
        let mut parts = vec![self.sum()?];
        while matches!(
            self.token,
            Token::Number(_)
                | Token::String(_)
                | Token::Name(_)
                | Token::Callee(_)
                | Token::Builtin(_)
                | Token::Keyword("getline")
                | Token::Symbol("$" | "(" | "!" | "++" | "--" | "@")
        ) {
            parts.push(self.located(Self::sum)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expr::Concatenate(parts) })
    }

    fn sum(&mut self) -> Parse<Expr> {
        self.chain(&[Arithmetic::Add, Arithmetic::Subtract], |parser| {
            parser.chain(&[Arithmetic::Multiply, Arithmetic::Divide, Arithmetic::Remainder], Self::unary)
        })
    }

    fn chain(&mut self, operators: &[Arithmetic], operand: fn(&mut Self) -> Parse<Expr>) -> Parse<Expr> {
        let depth = self.depth;
        let mut left = operand(self)?;
        while let Token::Arithmetic(operator) = self.token
            && operators.contains(&operator)
        {
            let position = self.position();
            self.deepen()?;
            self.advance()?;
            left = Expr::Arithmetic(Box::new(left), operator, Box::new(self.located(operand)?), position);
        }
        self.depth = depth;
        Ok(left)
    }

    fn prefix(&self) -> Option<fn(Box<Expr>) -> Expr> {
        match self.token {
            Token::Symbol("!") => Some(Expr::Not),
            Token::Arithmetic(Arithmetic::Subtract) => Some(Expr::Negate),
            Token::Arithmetic(Arithmetic::Add) => Some(Expr::Plus),
            _ => None,
        }
    }

    pub(super) fn unary(&mut self) -> Parse<Expr> {
        if let Some(prefix) = self.prefix() {
            self.advance()?;
            return Ok(prefix(Box::new(self.nested(Self::unary)?)));
        }
        let base = match (self.primary()?, self.token) {
            (Expr::Place(place), Token::Symbol("++" | "--")) => Expr::PostIncrement(place, self.increment()?),
            (other, _) => other,
        };
        if matches!((&base, self.token), (Expr::PostIncrement(Place::Field(_), _), Token::Symbol("++" | "--"))) {
            return Err(self.mistake("cannot assign a value to the result of a field post-increment expression"));
        }
        if self.token != Token::Arithmetic(Arithmetic::Power) {
            return Ok(base);
        }
        self.advance()?;
        Ok(Expr::Arithmetic(Box::new(base), Arithmetic::Power, Box::new(self.nested(Self::unary)?), self.position()))
    }

    fn increment(&mut self) -> Parse<f64> {
        Ok(if self.advance()? == Token::Symbol("++") { 1.0 } else { -1.0 })
    }

    fn primary(&mut self) -> Parse<Expr> {
        let constant = match self.token {
            Token::Number(_) if self.lexer.is_at_hexadecimal_float() => {
                return Err(unsupported("hexadecimal floating point", "write the number in decimal"));
            }
            Token::Number(number) => Expr::Constant(Value::Number(number)),
            Token::String(spelling) => {
                let mut warnings = Vec::new();
                let text = unescape(spelling, self.charset, &mut warnings);
                warnings.into_iter().for_each(|warning| self.warn_once(warning));
                Expr::Constant(Value::constant(text))
            }
            Token::Arithmetic(Arithmetic::Divide) | Token::Modify(Arithmetic::Divide) => Expr::Regex(self.regex()?),
            Token::Symbol("@/") => Expr::Constant(Value::Regex(self.regex()?)),
            Token::Symbol("(") => return self.group(),
            Token::Symbol("++" | "--") => {
                let step = self.increment()?;
                return Ok(Expr::PreIncrement(self.place()?, step));
            }
            Token::Keyword("getline") => return self.getline(),
            Token::Builtin(builtin) if !self.parameters.contains_key(builtin.name().as_bytes()) => {
                return self.builtin(builtin);
            }
            Token::Symbol("@") | Token::Callee(_) => return self.call(),
            _ => return Ok(Expr::Place(self.place()?)),
        };
        self.advance()?;
        Ok(constant)
    }

    fn regex(&mut self) -> Parse<Rc<Pattern>> {
        let source = self.lexer.regex().map_err(|message| self.mistake(message))?;
        match Pattern::new(Text::constant(&source), self.charset) {
            Ok(pattern) => {
                pattern.warnings().for_each(|warning| self.warn_once(warning));
                Ok(Rc::new(pattern))
            }
            Err(Error::Stop(stop)) => Err(Abort::Stop(stop)),
            Err(Error::Invalid(invalid)) => {
                Pattern::warnings_before_mistake(&source, self.charset).for_each(|warning| self.warn_once(warning));
                self.error(self.position(), bytes![invalid.message(), ": /", source, "/"]);
                Err(Abort::Mistake)
            }
        }
    }

    fn group(&mut self) -> Parse<Expr> {
        let starts_print = self.print_start == Some(self.lexer.start);
        self.advance()?;
        let list = self.enclosed(")")?;
        self.advance()?;
        if list.len() == 1 || starts_print && self.is_at_end_of_print() {
            return Ok(Expr::Group(list));
        }
        if self.token != Token::Keyword("in") {
            return Err(self.unexpected());
        }
        self.advance()?;
        Ok(Expr::In(list, self.named_place()?))
    }

    fn place(&mut self) -> Parse<Place> {
        if !self.accept("$")? {
            return self.named_place();
        }
        let index = self.nested(|parser| if parser.prefix().is_some() { parser.unary() } else { parser.primary() })?;
        Ok(Place::Field(Box::new(index)))
    }

    /// Reads a variable with any subscripts.
    pub(super) fn named_place(&mut self) -> Parse<Place> {
        let mut place = match self.token {
            Token::Name(name) => self.variable(name)?,
            Token::Builtin(builtin) if self.parameters.contains_key(builtin.name().as_bytes()) => {
                self.variable(builtin.name().as_bytes())?
            }
            _ => return Err(self.unexpected()),
        };
        self.advance()?;
        let depth = self.depth;
        while self.accept("[")? {
            self.deepen()?;
            place = Place::Element(Box::new(place), self.enclosed("]")?);
            let is_followed = self.lexer.text[self.lexer.start + 1] == b'[';
            self.advance()?;
            if !is_followed {
                break;
            }
        }
        self.depth = depth;
        Ok(place)
    }

    fn getline_target(&mut self) -> Parse<Option<Place>> {
        self.advance()?;
        if matches!(self.token, Token::Name(_) | Token::Symbol("$")) { self.place().map(Some) } else { Ok(None) }
    }

    fn getline(&mut self) -> Parse<Expr> {
        let position = self.position();
        let target = self.getline_target()?;
        if self.token != Token::Compare(Comparison::Less) {
            if let Owner::Special(rule @ ("BEGINFILE" | "ENDFILE")) = self.owner {
                self.error(position, bytes!["non-redirected `getline' invalid inside `", rule, "' rule"]);
            }
            return Ok(Expr::Getline(target, None));
        }
        self.advance()?;
        let file = self.nested(Self::sum)?;
        self.opens(Channel::Read, &file);
        Ok(Expr::Getline(target, Some((Channel::Read, Box::new(file)))))
    }

    /// Reads a call's arguments, and stays at the closing parenthesis.
    fn arguments(&mut self) -> Parse<Vec<Expr>> {
        self.expect("(")?;
        if self.token == Token::Symbol(")") { Ok(Vec::new()) } else { self.enclosed(")") }
    }

    fn call(&mut self) -> Parse<Expr> {
        let is_indirect = self.accept("@")?;
        let Token::Callee(name) = self.token else { return Err(self.unexpected()) };
        self.advance()?;
        let arguments = with_bare_arrays(self.arguments()?);
        for (index, _) in arguments.iter().enumerate().filter(|(_, argument)| matches!(argument, Expr::Regex(_))) {
            let warning = bytes!["warning: regexp constant for parameter #", index + 1, " yields boolean value"];
            self.say(self.position(), &warning);
        }
        if !is_indirect && (self.globals.contains_key(name) || self.parameters.contains_key(name)) {
            self.error(self.position(), bytes!["attempt to use non-function `", name, "' in function call"]);
        }
        self.advance()?;
        Ok(if is_indirect {
            Expr::CallIndirect(self.variable(name)?, arguments)
        } else {
            Expr::Call(self.callee(name), arguments)
        })
    }

    fn builtin(&mut self, builtin: Builtin) -> Parse<Expr> {
        self.advance()?;
        if builtin == Builtin::Length && self.token != Token::Symbol("(") {
            return Ok(Expr::Builtin(builtin, Vec::new()));
        }
        let arguments = self.arguments()?;
        let arguments = if builtin.takes_arrays() { with_bare_arrays(arguments) } else { arguments };
        if !builtin.arity().contains(&arguments.len()) {
            return Err(self.mistake(bytes![
                arguments.len(),
                " is invalid as number of arguments for ",
                builtin.name()
            ]));
        }
        match (builtin, &arguments[..]) {
            (Builtin::Sub | Builtin::Gsub, [_, _, target]) if !is_changeable(target) => {
                return Err(self.mistake(bytes![builtin.name(), " third parameter is not a changeable object"]));
            }
            (Builtin::System, [command]) => self.opens(Channel::ToCommand, command),
            (Builtin::Mkbool, _) => return Err(unsupported("mkbool()", "use !!x")),
            (Builtin::Typeof, [_, _]) => return Err(unsupported("second argument of typeof()", "leave it out")),
            (Builtin::Bindtextdomain | Builtin::Dcgettext | Builtin::Dcngettext, _) => {
                return Err(unsupported(format_args!("{}()", builtin.name()), "there are no translations here"));
            }
            _ => {}
        }
        self.advance()?;
        Ok(Expr::Builtin(builtin, arguments))
    }
}

/// The arguments without the marks of their lines around what may be an array, which has to stay a place.
fn with_bare_arrays(arguments: Vec<Expr>) -> Vec<Expr> {
    let may_be_array = |part: &Expr| matches!(part, Expr::Place(place) if !matches!(place, Place::Field(_)));
    let bare = |argument| match argument {
        Expr::At(_, part) if may_be_array(&part) => *part,
        other => other,
    };
    arguments.into_iter().map(bare).collect()
}

/// Whether `sub` accepts this target. It counts the matches in a constant, and drops the result.
fn is_changeable(target: &Expr) -> bool {
    matches!(target.ungrouped(), Expr::Place(_) | Expr::Constant(_))
}
