//! `try`, `//` and `label`.

use super::frames::Slot;
use super::{Env, Item, Machine, Out};
use crate::programs::jq::escape::{Escape, Eval};
use crate::programs::jq::syntax::ast::Expr;
use crate::programs::jq::value::Value;

impl<'p> Machine<'p> {
    pub(super) fn attempt(
        &self,
        body: &'p Expr,
        handler: Option<&'p Expr>,
        env: &Env<'p>,
        input: Item,
        out: Out<'_>,
    ) -> Eval {
        let trail = input.trail.clone();
        // An error in what consumes the body's output comes back through the body, and is not the body's.
        let mut is_downstream = false;
        let result = self.eval(body, env, input, &mut |item| out(item).inspect_err(|_| is_downstream = true));
        match (result, handler) {
            (Err(Escape::Error(value)), Some(handler)) if !is_downstream => {
                self.eval(handler, env, Item { value, trail }, out)
            }
            (Err(Escape::Error(_)), None) if !is_downstream => Ok(()),
            (result, _) => result,
        }
    }

    pub(super) fn alternative(
        &self,
        preferred: &'p Expr,
        fallback: &'p Expr,
        env: &Env<'p>,
        input: Item,
        out: Out<'_>,
    ) -> Eval {
        let mut has_value = false;
        self.eval(preferred, env, input.clone(), &mut |item| {
            has_value |= item.value.is_true();
            if item.value.is_true() { out(item) } else { Ok(()) }
        })?;
        if has_value { Ok(()) } else { self.eval(fallback, env, input, out) }
    }

    /// `break` is an error with the label's own value, as in jq, so a `try` between the two catches it.
    pub(super) fn labelled(&self, body: &'p Expr, env: &Env<'p>, input: Item, out: Out<'_>) -> Eval {
        let label = Value::object([("__jq", (self.new_label() as f64).into())]);
        match self.eval(body, &env.with(Slot::Value(label.clone())), input, out) {
            Err(Escape::Error(thrown)) if thrown.is_same(&label) => Ok(()),
            result => result,
        }
    }

    /// The first output of `filter`, which runs no further.
    pub fn first(&self, filter: &'p Expr, env: &Env<'p>, input: Item) -> Eval<Option<Item>> {
        let (label, mut first) = (self.new_label(), None);
        let result = self.eval(filter, env, input, &mut |item| {
            first = Some(item);
            Err(Escape::Enough(label))
        });
        match result {
            Err(Escape::Enough(asker)) if asker == label => Ok(first),
            result => result.map(|()| None),
        }
    }

    fn new_label(&self) -> u64 {
        self.labels.replace(self.labels.get() + 1)
    }
}
