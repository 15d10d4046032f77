//! Binding values to patterns, and the loops that do so: `reduce` and `foreach`.

use std::mem;

use super::frames::Slot;
use super::{Env, Item, Machine, Out};
use crate::programs::jq::escape::{Escape, Eval};
use crate::programs::jq::syntax::ast::{Binding, Expr, Pattern};
use crate::programs::jq::value::Value;

type Body<'b, 'p> = &'b mut dyn FnMut(&Env<'p>) -> Eval;

impl<'p> Machine<'p> {
    /// Runs `body` with the variables that `value` gives. After an error, the next of the `?//` patterns is tried.
    pub(super) fn bind(&self, binding: &'p Binding, value: Value, env: &Env<'p>, body: Body<'_, 'p>) -> Eval {
        if binding.is_plain() {
            return body(&env.with(Slot::Value(value)));
        }
        let mut result = Ok(());
        for pattern in &binding.patterns {
            result = self.destructure(pattern, &mut vec![value.clone()], env, &mut |values| {
                let mut variables = vec![Value::Null; binding.variables];
                pattern.variables.iter().for_each(|&(variable, value)| variables[variable] = values[value].clone());
                body(&variables.into_iter().fold(env.clone(), |env, value| env.with(Slot::Value(value))))
            });
            if !matches!(result, Err(Escape::Error(_))) {
                break;
            }
        }
        result
    }

    fn destructure(
        &self,
        pattern: &'p Pattern,
        values: &mut Vec<Value>,
        env: &Env<'p>,
        matched: &mut dyn FnMut(&[Value]) -> Eval,
    ) -> Eval {
        let known = values.len();
        let Some((from, key)) = pattern.steps.get(known - 1) else { return matched(values) };
        self.eval(key, env, values[*from].clone().into(), &mut |key| {
            values.truncate(known);
            values.push(values[*from].get(&key.value, self.task)?);
            self.destructure(pattern, values, env, matched)
        })
    }

    pub(super) fn reduce(
        &self,
        binding: &'p Binding,
        start: &'p Expr,
        update: &'p Expr,
        env: &Env<'p>,
        input: Item,
        out: Out<'_>,
    ) -> Eval {
        // jq gives the source its input only for the first start, and null after that.
        let mut source = input.value.clone();
        self.eval(start, env, input, &mut |Item { value: mut state, trail }| {
            let source = Item { value: mem::take(&mut source), trail: trail.clone() };
            self.for_each_binding(binding, env, source, &mut state, &mut |env, before, state| {
                *state = self.last(update, env, before)?.unwrap_or_default().value;
                Ok(())
            })?;
            out(Item { value: state, trail })
        })
    }

    pub(super) fn foreach(
        &self,
        binding: &'p Binding,
        [start, update, extract]: [&'p Expr; 3],
        env: &Env<'p>,
        input: Item,
        out: Out<'_>,
    ) -> Eval {
        self.eval(start, env, input.clone(), &mut |Item { value: mut state, trail }| {
            let source = Item { value: input.value.clone(), trail };
            self.for_each_binding(binding, env, source, &mut state, &mut |env, before, state| {
                self.eval(update, env, before, &mut |after| {
                    *state = after.value.clone();
                    self.eval(extract, env, after, out)
                })
            })
        })
    }

    /// Hands `round` the state for each binding. It goes on the source's path, which lets `limit` yield paths.
    fn for_each_binding(
        &self,
        binding: &'p Binding,
        env: &Env<'p>,
        input: Item,
        state: &mut Value,
        round: &mut dyn FnMut(&Env<'p>, Item, &mut Value) -> Eval,
    ) -> Eval {
        self.eval(&binding.source, env, input, &mut |Item { value, trail }| {
            self.bind(binding, value, env, &mut |env| {
                round(env, Item { value: mem::take(state), trail: trail.clone() }, state)
            })
        })
    }
}
