//! The builtins: those written in Rust, by subject, and those in `prelude.jq`.

mod collections;
mod dates;
mod formats;
mod generators;
mod math;
mod oniguruma;
mod regex;
mod strings;
mod strptime;
mod world;

pub use formats::FORMAT;
pub use math::NEGATE;
pub use regex::Regexes;
pub use world::{ENV, World};

use super::escape::Eval;
use super::eval::{Env, Item, Machine, Out};
use super::syntax::ast::{Expr, Outputs};
use super::value::Value;

const PRELUDE: &str = include_str!("prelude.jq");

/// Names, numbers of arguments and implementations. A name that starts with `_` serves the prelude.
type Table = &'static [(&'static str, usize, Native)];

const TABLES: [Table; 8] = [
    collections::TABLE,
    dates::TABLE,
    formats::TABLE,
    generators::TABLE,
    math::TABLE,
    regex::TABLE,
    strings::TABLE,
    world::TABLE,
];

type Generate = for<'p> fn(&Machine<'p>, &'p [Expr], &Env<'p>, Item, Out<'_>) -> Eval;

/// A builtin that is written in Rust.
#[derive(Clone, Copy)]
pub enum Native {
    /// Of the input and the values of the arguments.
    Function(fn(&Machine<'_>, Value, &[Value]) -> Eval<Value>),
    /// Of the input, which must be a number.
    Unary(fn(f64) -> f64),
    /// Of two arguments, which must be numbers.
    Binary(fn(f64, f64) -> f64),
    /// Runs its arguments itself.
    Generator(Generate, Outputs),
}

impl Native {
    /// How many outputs it has, unless that is one for each combination of its arguments' values.
    pub fn outputs(self) -> Option<Outputs> {
        match self {
            Self::Generator(_, outputs) => Some(outputs),
            _ => None,
        }
    }

    pub fn call<'p>(
        self,
        machine: &Machine<'p>,
        arguments: &'p [Expr],
        env: &Env<'p>,
        input: Item,
        out: Out<'_>,
    ) -> Eval {
        self.with_values(machine, arguments, &[], env, input, out)
    }

    /// Works out the `waiting` arguments from the last to the first, ahead of the `values` of the later ones.
    fn with_values<'p>(
        self,
        machine: &Machine<'p>,
        waiting: &'p [Expr],
        values: &[Value],
        env: &Env<'p>,
        input: Item,
        out: Out<'_>,
    ) -> Eval {
        let value = match (self, waiting) {
            (Self::Generator(generate, _), _) => return generate(machine, waiting, env, input, out),
            (_, [earlier @ .., last]) => {
                return machine.each(last, env, input, &mut |value, input| {
                    self.with_values(machine, earlier, &[&[value], values].concat(), env, input, out)
                });
            }
            (Self::Function(function), []) => function(machine, input.value, values)?,
            (Self::Unary(function), []) => function(math::number(&input.value)?).into(),
            (Self::Binary(function), []) => function(math::number(&values[0])?, math::number(&values[1])?).into(),
        };
        out(Item { value, trail: input.trail })
    }
}

pub fn native(name: &str, arity: usize) -> Option<Native> {
    TABLES.into_iter().flatten().find(|row| (row.0, row.1) == (name, arity)).map(|row| row.2)
}

/// The `def` of a builtin that is written in jq.
pub fn definition(name: &str, arity: usize) -> Option<&'static str> {
    PRELUDE.lines().find(|line| signature(line) == Some((name, arity)))
}

fn signature(line: &str) -> Option<(&str, usize)> {
    let (head, _) = line.strip_prefix("def ")?.split_once(':')?;
    Some(head.split_once('(').map_or((head, 0), |(name, parameters)| (name, parameters.split(';').count())))
}

/// Each builtin as `name/arity`.
fn signatures() -> impl Iterator<Item = String> {
    let all = TABLES.into_iter().flatten().map(|row| (row.0, row.1)).chain(PRELUDE.lines().filter_map(signature));
    all.filter(|(name, _)| !name.starts_with('_')).map(|(name, arity)| format!("{name}/{arity}"))
}
