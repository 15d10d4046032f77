//! What a filter runs with: the frames of its scope, and its input with the path that led there.

use std::rc::Rc;

use wentle_runtime::grow_stack;

use crate::programs::jq::escape::{Escape, Eval, error};
use crate::programs::jq::json::excerpt;
use crate::programs::jq::syntax::ast::{Expr, Outputs};
use crate::programs::jq::value::{Value, Weight};

#[derive(Clone, Default)]
pub struct Env<'p>(Option<Rc<Frame<'p>>>);

struct Frame<'p> {
    slot: Slot<'p>,
    outer: Env<'p>,
    /// Whether no filter argument, here or further out, can have two outputs.
    has_single_arguments: bool,
    _weight: Weight,
}

pub enum Slot<'p> {
    /// A variable, or what a label's `break` throws.
    Value(Value),
    Filter(&'p Expr, Env<'p>),
}

impl<'p> Env<'p> {
    pub fn with(&self, slot: Slot<'p>) -> Self {
        let is_single = match &slot {
            Slot::Value(_) => true,
            Slot::Filter(filter, env) => env.is_single(filter),
        };
        let has_single_arguments = is_single && self.has_single_arguments();
        let _weight = Weight::new(size_of::<Frame<'_>>());
        Self(Some(Rc::new(Frame { slot, outer: self.clone(), has_single_arguments, _weight })))
    }

    /// This scope without its innermost `frames`.
    pub fn outer(&self, frames: usize) -> &Self {
        (0..frames).fold(self, |env, _| &env.frame().outer)
    }

    pub fn slot(&self, frames: usize) -> &Slot<'p> {
        &self.outer(frames).frame().slot
    }

    /// Whether `filter` has at most one output here.
    #[inline]
    pub fn is_single(&self, filter: &Expr) -> bool {
        filter.outputs == Outputs::AtMostOne || filter.outputs == Outputs::AsArguments && self.has_single_arguments()
    }

    fn has_single_arguments(&self) -> bool {
        self.0.as_ref().is_none_or(|frame| frame.has_single_arguments)
    }

    fn frame(&self) -> &Frame<'p> {
        self.0.as_deref().expect("the parser has counted the frames")
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        // A recursion can chain filter arguments without bound.
        if let Slot::Filter(_, env) = &mut self.slot {
            grow_stack(|| drop(env.0.take()));
        }
        grow_stack(|| drop(self.outer.0.take()));
    }
}

/// A filter's input or output.
#[derive(Clone, Default)]
pub struct Item {
    pub value: Value,
    /// Set inside `path(…)` and on the left of an assignment.
    pub trail: Option<Rc<Trail>>,
}

/// The last step of a path, and the value that it led to.
pub struct Trail {
    /// The steps before and this one's key. The start has none.
    step: Option<(Rc<Trail>, Value)>,
    reached: Value,
    _weight: Weight,
}

impl From<Value> for Item {
    fn from(value: Value) -> Self {
        Self { value, trail: None }
    }
}

impl Item {
    /// An item from which paths are tracked.
    pub fn tracked(value: Value) -> Self {
        Self { trail: Some(Trail::new(None, &value)), value }
    }

    /// Fails with `complaint` if a path is being tracked and a filter has left it by computing this value.
    #[inline]
    pub fn check_path(&self, complaint: impl FnOnce() -> String) -> Eval {
        match &self.trail {
            Some(trail) if !trail.reached.is_same(&self.value) => Err(self.off_path(&complaint())),
            _ => Ok(()),
        }
    }

    fn off_path(&self, complaint: &str) -> Escape {
        error(format!("Invalid path expression {complaint} {}", excerpt(&self.value)))
    }

    /// The item for `part`, which this value has at `key`.
    #[inline]
    pub fn part(&self, key: impl FnOnce() -> Value, part: Value) -> Self {
        Self { trail: self.trail.clone().map(|trail| Trail::new(Some((trail, key())), &part)), value: part }
    }

    pub fn path(&self) -> Eval<Vec<Value>> {
        self.check_path(|| "with result".into())?;
        let steps = std::iter::successors(self.trail.as_ref().and_then(|last| last.step.as_ref()), |(before, _)| {
            before.step.as_ref()
        });
        let mut path: Vec<_> = steps.map(|(_, key)| key.clone()).collect();
        path.reverse();
        Ok(path)
    }
}

impl Trail {
    fn new(step: Option<(Rc<Self>, Value)>, reached: &Value) -> Rc<Self> {
        Rc::new(Self { step, reached: reached.clone(), _weight: Weight::new(size_of::<Self>()) })
    }
}

impl Drop for Trail {
    fn drop(&mut self) {
        grow_stack(|| drop(self.step.take()));
    }
}
