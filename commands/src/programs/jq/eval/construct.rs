//! The filters that take values apart, build them and combine them.

use super::{Env, Item, Machine, Out};
use crate::programs::jq::escape::{Escape, Eval, allot, error};
use crate::programs::jq::json::excerpt;
use crate::programs::jq::syntax::ast::{Expr, Kind, OnError, Operator};
use crate::programs::jq::value::{Members, Shared, Value};

impl<'p> Machine<'p> {
    pub(super) fn index(
        &self,
        target: &'p Expr,
        key: &'p Expr,
        on_error: OnError,
        env: &Env<'p>,
        input: Item,
        out: Out<'_>,
    ) -> Eval {
        self.each(key, env, input, &mut |key, input| {
            let mut select = |whole: Item| match self.part(&whole, &key) {
                Err(Escape::Error(_)) if on_error == OnError::Skip => Ok(()),
                part => {
                    drop(whole);
                    out(part?)
                }
            };
            if matches!(target.kind, Kind::Identity) {
                select(input)
            } else {
                self.eval(target, env, input, &mut select)
            }
        })
    }

    pub fn part(&self, whole: &Item, key: &Value) -> Eval<Item> {
        whole.check_path(|| format!("near attempt to access element {} of", excerpt(key)))?;
        Ok(whole.part(|| key.clone(), whole.value.get(key, self.task)?))
    }

    pub fn iterate(&self, whole: &Item, on_error: OnError, out: Out<'_>) -> Eval {
        whole.check_path(|| "near attempt to iterate through".into())?;
        let mut emit = |key: &dyn Fn() -> Value, part: &Value| {
            self.task.tick()?;
            out(whole.part(key, part.clone()))
        };
        match &whole.value {
            Value::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| emit(&|| index.into(), item)),
            Value::Object(members) => {
                members.iter().try_for_each(|(key, member)| emit(&|| Value::String(key.clone()), member))
            }
            _ if on_error == OnError::Skip => Ok(()),
            other => Err(error(format!("Cannot iterate over {}", other.described()))),
        }
    }

    pub(super) fn array(&self, items: &'p Expr, env: &Env<'p>, input: Item, out: Out<'_>) -> Eval {
        let trail = input.trail.clone();
        let mut array = Shared::new(Vec::new());
        self.eval(items, env, input, &mut |item| {
            if array.len() == array.capacity() {
                allot(self.task, size_of_val(&array[..]))?;
            }
            array.edit(|array| array.push(item.value));
            Ok(())
        })?;
        out(Item { value: Value::Array(array), trail })
    }

    pub(super) fn object(&self, members: &'p [(Expr, Option<Expr>)], env: &Env<'p>, input: Item, out: Out<'_>) -> Eval {
        let built = Members::with_capacity_and_hasher(members.len(), Default::default());
        self.add_members(members, Shared::new(built), env, input, out)
    }

    fn add_members(
        &self,
        members: &'p [(Expr, Option<Expr>)],
        mut built: Shared<Members>,
        env: &Env<'p>,
        input: Item,
        out: Out<'_>,
    ) -> Eval {
        for (index, (key, value)) in members.iter().enumerate() {
            if env.is_single(key) && value.as_ref().is_none_or(|value| env.is_single(value)) {
                let Some(key) = self.operand(key, env, &input)? else { return Ok(()) };
                let value = match value {
                    Some(value) => self.operand(value, env, &input)?,
                    None => Some(input.value.get(&key, self.task)?),
                };
                let Some(value) = value else { return Ok(()) };
                insert(&mut built, &key, value)?;
                continue;
            }
            return self.each(key, env, input, &mut |key, input| {
                let mut go_on = |value, input| {
                    let mut built = built.clone();
                    insert(&mut built, &key, value)?;
                    self.add_members(&members[index + 1..], built, env, input, out)
                };
                match value {
                    Some(value) => self.each(value, env, input, &mut go_on),
                    None => go_on(input.value.get(&key, self.task)?, input),
                }
            });
        }
        drop(input.value);
        out(Item { value: Value::Object(built), trail: input.trail })
    }

    /// The right side is the outer loop.
    pub(super) fn binary(
        &self,
        operator: Operator,
        left: &'p Expr,
        right: &'p Expr,
        env: &Env<'p>,
        input: Item,
        out: Out<'_>,
    ) -> Eval {
        self.each(right, env, input, &mut |right, Item { value, trail }| {
            self.eval(left, env, value.into(), &mut |Item { value: left, .. }| {
                out(Item { value: self.operate(operator, left, &right)?, trail: trail.clone() })
            })
        })
    }

    pub(super) fn operate(&self, operator: Operator, left: Value, right: &Value) -> Eval<Value> {
        Ok(match operator {
            Operator::Arithmetic(arithmetic) => arithmetic.apply(left, right, self.task)?,
            Operator::Equal => left.equals(right, self.task)?.into(),
            Operator::NotEqual => (!left.equals(right, self.task)?).into(),
            Operator::Order(holds) => holds(left.compare(right, self.task)?).into(),
        })
    }
}

fn insert(object: &mut Shared<Members>, key: &Value, value: Value) -> Eval {
    let Value::String(key) = key else { return Err(error(format!("Cannot use {} as object key", key.described()))) };
    object.edit(|members| members.insert(key.clone(), value));
    Ok(())
}
