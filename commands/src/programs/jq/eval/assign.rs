//! The assignment operators.

use wentle_runtime::Stop;

use super::{Env, Item, Machine, Out};
use crate::programs::jq::escape::Eval;
use crate::programs::jq::syntax::ast::{Assignment, Expr};
use crate::programs::jq::value::Value;

impl<'p> Machine<'p> {
    pub(super) fn assign(
        &self,
        assignment: Assignment,
        target: &'p Expr,
        value: &'p Expr,
        env: &Env<'p>,
        input: Item,
        out: Out<'_>,
    ) -> Eval {
        if input.trail.is_some() && !matches!(assignment, Assignment::Set) {
            return Err(Stop::unsupported("an update where jq expects a path", "update in a step of its own").into());
        }
        if let Assignment::Update = assignment {
            let update = |old: Value| Ok(self.first(value, env, old.into())?.map(|new| new.value));
            return out(self.modify(target, env, input, update)?);
        }
        self.each(value, env, input, &mut |operand, input| {
            out(self.modify(target, env, input, |old| match assignment {
                Assignment::Arithmetic(arithmetic) => arithmetic.apply(old, &operand, self.task).map(Some),
                Assignment::Default if old.is_true() => Ok(Some(old)),
                Assignment::Default | Assignment::Set | Assignment::Update => Ok(Some(operand.clone())),
            })?)
        })
    }

    /// Replaces what each path of `target` leads to. Those for which `update` has no value are deleted at the end.
    fn modify(
        &self,
        target: &'p Expr,
        env: &Env<'p>,
        mut input: Item,
        mut update: impl FnMut(Value) -> Eval<Option<Value>>,
    ) -> Eval<Item> {
        let mut paths = Vec::<Value>::new();
        self.eval(target, env, Item::tracked(input.value.clone()), &mut |item| {
            paths.push(item.path()?.into());
            Ok(())
        })?;
        let (whole, mut doomed) = (&mut input.value, Vec::new());
        for path in &paths {
            let keys = path.as_array().unwrap_or_default();
            // Taking the part out lets it be changed in place, but a later path might lead through the gap.
            let old =
                if paths.len() == 1 { whole.take_path(keys, self.task)? } else { whole.get_path(keys, self.task)? };
            match update(old)? {
                Some(new) => whole.set_path(keys, new, self.task)?,
                None => doomed.push(path.clone()),
            }
        }
        whole.delete_paths(&doomed, self.task)?;
        Ok(input)
    }
}
