//! The binary operators and their precedence.

use std::cmp::Ordering;

use super::Parsed;
use super::ast::{Assignment, Expr, Kind, Operator};
use super::parser::Parser;
use crate::programs::jq::value::Arithmetic::{self, Add, Divide, Multiply, Remainder, Subtract};

const ASSIGNMENTS: [(&str, Assignment); 8] = [
    ("=", Assignment::Set),
    ("|=", Assignment::Update),
    ("//=", Assignment::Default),
    ("+=", Assignment::Arithmetic(Add)),
    ("-=", Assignment::Arithmetic(Subtract)),
    ("*=", Assignment::Arithmetic(Multiply)),
    ("/=", Assignment::Arithmetic(Divide)),
    ("%=", Assignment::Arithmetic(Remainder)),
];

const COMPARISONS: [(&str, Operator); 6] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<", Operator::Order(Ordering::is_lt)),
    ("<=", Operator::Order(Ordering::is_le)),
    (">", Operator::Order(Ordering::is_gt)),
    (">=", Operator::Order(Ordering::is_ge)),
];

type Level<P> = fn(&mut P) -> Parsed<Expr>;

impl Parser<'_, '_> {
    /// All that binds tighter than a comma.
    pub fn expression(&mut self) -> Parsed<Expr> {
        self.chain("//", |left, right| Kind::Alternative(left.into(), right.into()).into(), Self::assignment)
    }

    fn assignment(&mut self) -> Parsed<Expr> {
        self.at_most_once(&ASSIGNMENTS, Kind::Assign, Self::disjunction)
    }

    fn disjunction(&mut self) -> Parsed<Expr> {
        self.chain("or", |left, right| left.choose(Expr::constant(true), truth(right)), Self::conjunction)
    }

    fn conjunction(&mut self) -> Parsed<Expr> {
        self.chain("and", |left, right| left.choose(truth(right), Expr::constant(false)), Self::comparison)
    }

    fn comparison(&mut self) -> Parsed<Expr> {
        self.at_most_once(&COMPARISONS, Kind::Binary, Self::sum)
    }

    fn sum(&mut self) -> Parsed<Expr> {
        self.left_to_right(&[("+", Add), ("-", Subtract)], Self::product)
    }

    fn product(&mut self) -> Parsed<Expr> {
        self.left_to_right(&[("*", Multiply), ("/", Divide), ("%", Remainder)], Self::term)
    }

    fn left_to_right(&mut self, operators: &[(&str, Arithmetic)], operand: Level<Self>) -> Parsed<Expr> {
        let mut left = operand(self)?;
        while let Some((_, operator)) = operators.iter().find(|(symbol, _)| self.eat(symbol)) {
            left = Kind::Binary(Operator::Arithmetic(*operator), left.into(), operand(self)?.into()).into();
        }
        Ok(left)
    }

    fn at_most_once<T: Copy>(
        &mut self,
        operators: &[(&str, T)],
        join: fn(T, Box<Expr>, Box<Expr>) -> Kind,
        operand: Level<Self>,
    ) -> Parsed<Expr> {
        let left = operand(self)?;
        let Some((_, operator)) = operators.iter().find(|(symbol, _)| self.eat(symbol)) else { return Ok(left) };
        let right = operand(self)?;
        if operators.iter().any(|(symbol, _)| self.is(symbol)) {
            return Err(self.unexpected(""));
        }
        Ok(join(*operator, left.into(), right.into()).into())
    }
}

fn truth(condition: Expr) -> Expr {
    condition.choose(Expr::constant(true), Expr::constant(false))
}
