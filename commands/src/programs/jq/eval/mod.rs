//! Runs a compiled program. A filter gives each of its outputs to a callback, so backtracking is returning.

mod assign;
mod bind;
mod construct;
mod control;
mod frames;

use std::cell::Cell;

use wentle_runtime::{Stop, Task};

pub use frames::{Env, Item};

use super::escape::{Escape, Eval};
use super::library::{Regexes, World};
use super::syntax::ast::{Expr, Kind, OnError, Program};
use super::value::{Value, live_bytes};
use frames::Slot;

/// Takes a filter's outputs.
pub type Out<'o> = &'o mut dyn FnMut(Item) -> Eval;

pub struct Machine<'p> {
    pub task: Task<'p>,
    pub world: &'p dyn World,
    pub regexes: Regexes,
    program: &'p Program,
    labels: Cell<u64>,
}

/// What is left to do of a filter once its first part has run. Doing it in a loop makes tail calls free.
enum Next<'p> {
    Run(&'p Expr, Item),
    RunIn(&'p Expr, Env<'p>, Item),
    Done,
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program, task: Task<'p>, world: &'p dyn World) -> Self {
        Self { task, world, regexes: Regexes::default(), program, labels: Cell::new(0) }
    }

    pub fn run(&self, input: Value, out: Out<'_>) -> Eval {
        self.eval(&self.program.main, &Env::default(), input.into(), out)
    }

    /// Runs `filter`. Callbacks call each other as deep as filters do, so each needs its own look at the stack.
    pub fn eval(&self, filter: &'p Expr, env: &Env<'p>, input: Item, out: Out<'_>) -> Eval {
        self.forward(filter, env, input, &mut |item| self.task.budget().deeper(|| out(item)))
    }

    /// Runs `filter` into a callback that [`eval`](Self::eval) was given, with no further layer around it.
    fn forward(&self, mut filter: &'p Expr, env: &Env<'p>, mut input: Item, out: Out<'_>) -> Eval {
        self.task.budget().deeper(|| {
            let mut inner = None;
            loop {
                self.task.tick()?;
                self.task.budget().fits(live_bytes())?;
                (filter, input) = match self.step(filter, inner.as_ref().unwrap_or(env), input, out)? {
                    Next::Done => return Ok(()),
                    Next::Run(filter, input) => (filter, input),
                    Next::RunIn(filter, env, input) => {
                        inner = Some(env);
                        (filter, input)
                    }
                };
            }
        })
    }

    /// The last output of `filter`.
    pub fn last(&self, filter: &'p Expr, env: &Env<'p>, input: Item) -> Eval<Option<Item>> {
        let mut last = None;
        self.forward(filter, env, input, &mut |item| {
            last = Some(item);
            Ok(())
        })?;
        Ok(last)
    }

    /// Runs `filter` as an operand, off any path, and gives `body` each of its values with the input.
    pub fn each(
        &self,
        filter: &'p Expr,
        env: &Env<'p>,
        input: Item,
        body: &mut dyn FnMut(Value, Item) -> Eval,
    ) -> Eval {
        if env.is_single(filter) {
            return self.operand(filter, env, &input)?.map_or(Ok(()), |value| body(value, input));
        }
        self.eval(filter, env, input.value.clone().into(), &mut |item| body(item.value, input.clone()))
    }

    /// The value of an operand that has at most one.
    #[inline]
    fn operand(&self, filter: &'p Expr, env: &Env<'p>, input: &Item) -> Eval<Option<Value>> {
        match &filter.kind {
            Kind::Constant(value) => Ok(Some(value.clone())),
            // `.name` is most of what filters do.
            Kind::Index { target, key, on_error: OnError::Fail }
                if let (Kind::Identity, Kind::Constant(key)) = (&target.kind, &key.kind) =>
            {
                input.value.get(key, self.task).map(Some)
            }
            &Kind::Binary(operator, ref left, ref right) if let Kind::Constant(right) = &right.kind => {
                let left = self.task.budget().deeper(|| self.operand(left, env, input))?;
                left.map(|left| self.operate(operator, left, right)).transpose()
            }
            _ => Ok(self.last(filter, env, input.value.clone().into())?.map(|item| item.value)),
        }
    }

    /// The filters that can end in a tail call.
    fn step(&self, filter: &'p Expr, env: &Env<'p>, input: Item, out: Out<'_>) -> Eval<Next<'p>> {
        let slot = |frames: &usize| env.slot(*frames);
        Ok(match &filter.kind {
            Kind::Variable(frames) | Kind::Argument(frames) => match slot(frames) {
                Slot::Filter(argument, env) => Next::RunIn(argument, env.clone(), input),
                Slot::Value(value) => out(Item { value: value.clone(), trail: input.trail }).map(|()| Next::Done)?,
            },
            Kind::Break(frames) => match slot(frames) {
                Slot::Value(label) => return Err(Escape::Error(label.clone())),
                Slot::Filter(..) => unreachable!("a label's frame holds a value"),
            },
            Kind::Call { function, outer, arguments } => {
                let scope = arguments.iter().fold(env.outer(*outer).clone(), |scope, argument| {
                    // An argument that is only passed on is not wrapped again, or a recursion would build a chain.
                    scope.with(match &argument.kind {
                        Kind::Argument(frames) if let Slot::Filter(given, env) = slot(frames) => {
                            Slot::Filter(given, env.clone())
                        }
                        _ => Slot::Filter(argument, env.clone()),
                    })
                });
                Next::RunIn(&self.program.functions[*function], scope, input)
            }
            Kind::Pipe(first, second) if env.is_single(first) => {
                self.last(first, env, input)?.map_or(Next::Done, |item| Next::Run(second, item))
            }
            Kind::Comma(first, second) => {
                self.forward(first, env, input.clone(), out).map(|()| Next::Run(second, input))?
            }
            Kind::If { condition, then, otherwise } if env.is_single(condition) => {
                let branch =
                    self.operand(condition, env, &input)?.map(|test| if test.is_true() { then } else { otherwise });
                branch.map_or(Next::Done, |branch| Next::Run(branch, input))
            }
            Kind::Bind(binding, body) if binding.is_plain() && env.is_single(&binding.source) => {
                let value = self.operand(&binding.source, env, &input)?;
                value.map_or(Next::Done, |value| Next::RunIn(body, env.with(Slot::Value(value)), input))
            }
            _ => self.whole(filter, env, input, out).map(|()| Next::Done)?,
        })
    }

    /// The filters that run to their end here.
    fn whole(&self, filter: &'p Expr, env: &Env<'p>, input: Item, out: Out<'_>) -> Eval {
        match &filter.kind {
            Kind::Identity => out(input),
            Kind::Constant(value) => out(Item { value: value.clone(), trail: input.trail }),
            Kind::Native(native, arguments) => native.call(self, arguments, env, input, out),
            Kind::Index { target, key, on_error } => self.index(target, key, *on_error, env, input, out),
            Kind::Iterate(target, on_error) => {
                self.eval(target, env, input, &mut |whole| self.iterate(&whole, *on_error, out))
            }
            Kind::Array(items) => self.array(items, env, input, out),
            Kind::Object(members) => self.object(members, env, input, out),
            Kind::Binary(operator, left, right) => self.binary(*operator, left, right, env, input, out),
            Kind::Pipe(first, second) => self.eval(first, env, input, &mut |item| self.forward(second, env, item, out)),
            Kind::If { condition, then, otherwise } => self.each(condition, env, input, &mut |test, input| {
                self.forward(if test.is_true() { then } else { otherwise }, env, input, out)
            }),
            Kind::Alternative(preferred, fallback) => self.alternative(preferred, fallback, env, input, out),
            Kind::Try(body, handler) => self.attempt(body, handler.as_deref(), env, input, out),
            Kind::Label(body) => self.labelled(body, env, input, out),
            Kind::Bind(binding, _) if input.trail.is_some() && !binding.is_plain() => {
                Err(Stop::unsupported("destructuring where jq expects a path", "bind each variable by itself").into())
            }
            Kind::Bind(binding, body) => self.each(&binding.source, env, input, &mut |value, input| {
                self.bind(binding, value, env, &mut |env| self.forward(body, env, input.clone(), out))
            }),
            Kind::Reduce { binding, start, update } => self.reduce(binding, start, update, env, input, out),
            Kind::Foreach { binding, start, update, extract } => {
                self.foreach(binding, [start, update, extract], env, input, out)
            }
            Kind::Assign(assignment, target, value) => self.assign(*assignment, target, value, env, input, out),
            Kind::Variable(_) | Kind::Argument(_) | Kind::Break(_) | Kind::Call { .. } | Kind::Comma(..) => {
                unreachable!("`step` runs these")
            }
        }
    }
}
