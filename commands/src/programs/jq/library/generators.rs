//! The builtins that run their arguments themselves, to stop early or to follow paths.

use super::Native::Generator;
use super::Table;
use crate::programs::jq::escape::{Eval, error};
use crate::programs::jq::eval::{Env, Item, Machine, Out};
use crate::programs::jq::library::collections::{Sum, path_keys};
use crate::programs::jq::syntax::ast::{Expr, Outputs};
use crate::programs::jq::value::Value;

pub const TABLE: Table = &[
    ("empty", 0, Generator(|_, _, _, _, _| Ok(()), Outputs::AtMostOne)),
    (
        "first",
        1,
        Generator(|m, args, env, input, out| m.first(&args[0], env, input)?.map_or(Ok(()), out), Outputs::AtMostOne),
    ),
    ("last", 1, Generator(last, Outputs::AtMostOne)),
    ("add", 1, Generator(add, Outputs::AtMostOne)),
    ("range", 2, Generator(range, Outputs::Any)),
    ("path", 1, Generator(path, Outputs::Any)),
    ("getpath", 1, Generator(getpath, Outputs::Any)),
];

fn last<'p>(machine: &Machine<'p>, args: &'p [Expr], env: &Env<'p>, input: Item, out: Out<'_>) -> Eval {
    let last = machine.last(&args[0], env, input.value.into())?;
    last.map_or(Ok(()), |last| out(Item { value: last.value, trail: input.trail }))
}

fn add<'p>(machine: &Machine<'p>, args: &'p [Expr], env: &Env<'p>, input: Item, out: Out<'_>) -> Eval {
    let mut sum = Sum::default();
    machine.eval(&args[0], env, input.value.into(), &mut |item| sum.add(&item.value, machine.task))?;
    out(Item { value: sum.finish(), trail: input.trail })
}

fn range<'p>(machine: &Machine<'p>, args: &'p [Expr], env: &Env<'p>, input: Item, out: Out<'_>) -> Eval {
    machine.each(&args[0], env, input, &mut |start, input| {
        machine.each(&args[1], env, input, &mut |end, Item { trail, .. }| {
            let (mut at, end) =
                start.as_f64().zip(end.as_f64()).ok_or_else(|| error("Range bounds must be numeric"))?;
            let mut value = start.clone();
            while at < end {
                machine.task.tick()?;
                out(Item { value, trail: trail.clone() })?;
                at += 1.0;
                value = at.into();
            }
            Ok(())
        })
    })
}

fn path<'p>(machine: &Machine<'p>, args: &'p [Expr], env: &Env<'p>, input: Item, out: Out<'_>) -> Eval {
    machine.eval(&args[0], env, Item::tracked(input.value), &mut |item| {
        out(Item { value: Value::from(item.path()?), trail: input.trail.clone() })
    })
}

fn getpath<'p>(machine: &Machine<'p>, args: &'p [Expr], env: &Env<'p>, input: Item, out: Out<'_>) -> Eval {
    machine.each(&args[0], env, input, &mut |path, input| {
        out(path_keys(&path)?.iter().try_fold(input, |whole, key| machine.part(&whole, key))?)
    })
}
