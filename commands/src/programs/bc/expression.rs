//! Compiles expressions, by precedence.

use super::code::{Op, Operator, Place};
use super::compiler::{Abandon, Compiler, Parsed};
use super::lexer::Token;
use crate::Failure;

/// What an expression is. As a statement, only a value is printed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Value,
    Assignment,
    Void,
}

/// Unlike in C, `!` and assignment bind tighter than what is before them here, and a sign tighter than `^`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Power,
    Sign,
}

impl Compiler<'_, '_> {
    pub(super) fn sees_expression(&mut self) -> Parsed<bool> {
        Ok(matches!(
            self.peek()?,
            Token::Number(_)
                | Token::Name(_)
                | Token::Special(_)
                | Token::Step(_)
                | Token::Operator(Operator::Subtract)
                | Token::Mark(b'(' | b'!')
                | Token::Keyword("scale" | "length" | "sqrt" | "read" | "random" | "history")
        ))
    }

    pub(super) fn expression(&mut self) -> Parsed<Kind> {
        self.climb(Level::Or)
    }

    /// Compiles an expression that must have a value.
    pub(super) fn value(&mut self, if_void: &str) -> Parsed {
        self.operand(Level::Or, if_void)
    }

    pub(super) fn variable(&mut self, name: String) -> Parsed<usize> {
        self.charge_name(self.program.variables.contains(&name), &name)?;
        Ok(self.program.variables.insert_full(name).0)
    }

    pub(super) fn array(&mut self, name: String) -> Parsed<usize> {
        self.charge_name(self.program.arrays.contains(&name), &name)?;
        Ok(self.program.arrays.insert_full(name).0)
    }

    fn charge_name(&mut self, is_known: bool, name: &str) -> Parsed {
        Ok(self.kept_memory.grow(if is_known { 0 } else { name.len() + 128 })?)
    }

    fn operand(&mut self, level: Level, if_void: &str) -> Parsed {
        if self.climb(level)? == Kind::Void { self.complain(if_void) } else { Ok(()) }
    }

    fn climb(&mut self, least: Level) -> Parsed<Kind> {
        self.lexer.cx.budget().deeper(|| {
            let first = self.primary()?;
            self.operators(first, least)
        })
    }

    fn operators(&mut self, mut left: Kind, least: Level) -> Parsed<Kind> {
        loop {
            let token = self.peek()?.clone();
            let (level, right_level, name) = match token {
                Token::Or => (Level::Or, Level::And, "||"),
                Token::And => (Level::And, Level::Comparison, "&&"),
                Token::Compare(_) => (Level::Comparison, Level::Sum, "comparison"),
                Token::Operator(Operator::Add) => (Level::Sum, Level::Product, "+"),
                Token::Operator(Operator::Subtract) => (Level::Sum, Level::Product, "-"),
                Token::Operator(Operator::Multiply) => (Level::Product, Level::Power, "*"),
                Token::Operator(Operator::Divide) => (Level::Product, Level::Power, "/"),
                Token::Operator(Operator::Remainder) => (Level::Product, Level::Power, "%"),
                Token::Operator(Operator::Power) => (Level::Power, Level::Power, "^"),
                _ => return Ok(left),
            };
            if level < least {
                return Ok(left);
            }
            self.advance()?;
            if self.right_side(&token, right_level)? == Kind::Void || left == Kind::Void {
                self.complain(&format!("void expression with {name}"))?;
            }
            left = Kind::Value;
        }
    }

    fn right_side(&mut self, operator: &Token, level: Level) -> Parsed<Kind> {
        let shortcut = match operator {
            Token::Or => self.jump(Op::JumpUnlessZero),
            Token::And => self.keep_if_zero(),
            _ => 0,
        };
        let right = self.climb(level)?;
        match *operator {
            Token::Operator(operator) => self.ops.push(Op::Arithmetic(operator)),
            Token::Compare(relation) => self.ops.push(Op::Compare(relation)),
            Token::And => {
                let second = self.keep_if_zero();
                self.ops.push(Op::Small(1));
                self.land(shortcut);
                self.land(second);
            }
            _ => {
                let second = self.jump(Op::JumpUnlessZero);
                self.ops.push(Op::Small(0));
                let end = self.jump(Op::Jump);
                self.land(shortcut);
                self.land(second);
                self.ops.push(Op::Small(1));
                self.land(end);
            }
        }
        Ok(right)
    }

    /// A false `&&` is the operand that was zero, with its scale.
    fn keep_if_zero(&mut self) -> usize {
        self.ops.push(Op::Duplicate);
        let jump = self.jump(Op::JumpIfZero);
        self.ops.push(Op::Pop);
        jump
    }

    fn primary(&mut self) -> Parsed<Kind> {
        if !self.sees_expression()? {
            return Err(Abandon::Syntax);
        }
        let token = self.peek()?.clone();
        self.advance()?;
        let op = match token {
            Token::Number(digits) => match digits[..] {
                [digit @ (b'0' | b'1')] => Op::Small(digit - b'0'),
                _ => Op::Constant(digits.into()),
            },
            Token::Mark(b'(') => {
                self.value("void expression in parenthesis")?;
                return self.expect(b')').map(|()| Kind::Value);
            }
            Token::Mark(_) => self.operand(Level::Comparison, "void expression with !").map(|()| Op::Not)?,
            Token::Operator(_) => self.operand(Level::Sign, "void expression with unary -").map(|()| Op::Negate)?,
            Token::Step(by) => {
                let place = self.stepped_place()?;
                self.keep_index(place);
                self.ops.push(Op::Step(place, by));
                Op::Load(place)
            }
            Token::Keyword("scale") if !self.sees(b'(')? => return self.use_place(Place::Scale),
            Token::Keyword(name) => self.builtin(name)?,
            Token::Special(place) => return self.use_place(place),
            Token::Name(name) => return self.named(name),
            _ => return Err(Abandon::Syntax),
        };
        self.ops.push(op);
        Ok(Kind::Value)
    }

    fn builtin(&mut self, name: &str) -> Parsed<Op> {
        let op = match name {
            "scale" => Op::ScaleOf,
            "length" => Op::Length,
            "sqrt" => Op::Root,
            "read" => Op::Read,
            "random" => return Err(Failure::unsupported("bc's random()", "use the shell's $RANDOM").into()),
            _ => return Err(Failure::unsupported("bc's `history`", "give the variable another name").into()),
        };
        self.expect(b'(')?;
        if name != "read" {
            self.value(&format!("void expression in {name}()"))?;
        }
        self.expect(b')').map(|()| op)
    }

    fn named(&mut self, name: String) -> Parsed<Kind> {
        if self.accept(b'(')? {
            return self.call(name);
        }
        let place = self.named_place(name)?;
        self.use_place(place)
    }

    fn named_place(&mut self, name: String) -> Parsed<Place> {
        if self.accept(b'[')? { self.element(name) } else { self.variable(name).map(Place::Variable) }
    }

    fn element(&mut self, name: String) -> Parsed<Place> {
        self.value("void expression as subscript")?;
        self.expect(b']')?;
        self.array(name).map(Place::Element)
    }

    fn stepped_place(&mut self) -> Parsed<Place> {
        match *self.peek()? {
            Token::Special(place) => self.advance().map(|()| place),
            Token::Keyword("scale") => self.advance().map(|()| Place::Scale),
            _ => self.name().and_then(|name| self.named_place(name)),
        }
    }

    /// An element that is used twice needs its index twice.
    fn keep_index(&mut self, place: Place) {
        if matches!(place, Place::Element(_)) {
            self.ops.push(Op::Duplicate);
        }
    }

    fn use_place(&mut self, place: Place) -> Parsed<Kind> {
        match *self.peek()? {
            Token::Assign(operator) => {
                self.advance()?;
                if operator.is_some() {
                    self.keep_index(place);
                    self.ops.push(Op::Load(place));
                }
                self.operand(Level::Sum, "Assignment of a void expression")?;
                self.ops.extend(operator.map(Op::Arithmetic));
                self.ops.push(Op::Store(place));
                return Ok(Kind::Assignment);
            }
            Token::Step(by) => {
                self.advance()?;
                self.keep_index(place);
                self.ops.push(Op::Load(place));
                self.ops.extend(matches!(place, Place::Element(_)).then_some(Op::Swap));
                self.ops.push(Op::Step(place, by));
            }
            _ => self.ops.push(Op::Load(place)),
        }
        Ok(Kind::Value)
    }

    fn call(&mut self, name: String) -> Parsed<Kind> {
        let mut arguments = Vec::new();
        while !self.accept(b')')? {
            if !arguments.is_empty() {
                self.expect(b',')?;
            }
            arguments.push(self.lexer.cx.budget().deeper(|| self.argument())?);
        }
        self.charge_name(self.program.function_names.contains(&name), &name)?;
        let function = self.program.function(name);
        self.ops.push(Op::Call(function, arguments.into()));
        Ok(if self.program.functions[function].void { Kind::Void } else { Kind::Value })
    }

    /// Compiles a value, or returns the array of `name[]`.
    fn argument(&mut self) -> Parsed<Option<usize>> {
        let first = if matches!(self.peek()?, Token::Name(_)) {
            let name = self.name()?;
            if !self.accept(b'[')? {
                self.named(name)?
            } else if self.accept(b']')? {
                return self.array(name).map(Some);
            } else {
                self.element(name).and_then(|place| self.use_place(place))?
            }
        } else {
            self.primary()?
        };
        if self.operators(first, Level::Or)? == Kind::Void {
            self.complain("void argument")?;
        }
        Ok(None)
    }
}
