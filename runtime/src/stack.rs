//! Stacks: coroutines, and more room for deep recursion. The only module that knows the coroutine crate.

use std::cell::{Cell, RefCell};

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{CoroutineResult, Yielder};

/// The size of a stack. Only the pages that are touched take memory.
pub(crate) const SIZE: usize = 1 << 20;
/// What any code may use between two checks, in a debug build too.
const RED_ZONE: usize = 256 << 10;
/// How many unused stacks a thread keeps. Mapping a new one costs more than a short command.
const POOLED: usize = 8;
/// The floor of a stack that is not ours: its size is unknown, so it never has room.
const FOREIGN: usize = usize::MAX;

thread_local! {
    /// The address at which the current stack's red zone starts.
    static FLOOR: Cell<usize> = const { Cell::new(FOREIGN) };
    static POOL: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Runs one level of a recursion whose depth is capped, such as a parser's, on more stack if little is left.
#[inline]
pub fn grow_stack<T>(level: impl FnOnce() -> T) -> T {
    if has_room() { level() } else { on_new_stack(level) }
}

#[inline]
pub(crate) fn has_room() -> bool {
    let marker = 0u8;
    (&raw const marker).addr() > FLOOR.get()
}

#[cold]
#[inline(never)]
pub(crate) fn on_new_stack<T>(work: impl FnOnce() -> T) -> T {
    let mut stack = take().expect("the system has no memory for a stack");
    let floor = Floor::enter(floor_of(&stack));
    let result = corosensei::on_stack(&mut stack, work);
    drop(floor);
    give_back(stack);
    result
}

fn take() -> std::io::Result<DefaultStack> {
    POOL.with_borrow_mut(Vec::pop).map_or_else(|| DefaultStack::new(SIZE), Ok)
}

fn give_back(stack: DefaultStack) {
    POOL.with_borrow_mut(|pool| {
        if pool.len() < POOLED {
            pool.push(stack);
        }
    });
}

fn floor_of(stack: &DefaultStack) -> usize {
    stack.limit().get() + RED_ZONE
}

/// Restores the floor when control comes back to the stack that it was made on.
struct Floor(usize);

impl Floor {
    fn enter(floor: usize) -> Self {
        Self(FLOOR.replace(floor))
    }
}

impl Drop for Floor {
    fn drop(&mut self) {
        FLOOR.set(self.0);
    }
}

/// A function on a stack of its own, which can be left and resumed.
pub(crate) struct Coroutine(corosensei::Coroutine<(), (), ()>);

/// A coroutine's way out.
#[derive(Clone, Copy)]
pub(crate) struct Suspender<'a>(&'a Yielder<(), ()>);

impl Coroutine {
    pub(crate) fn new(body: impl FnOnce(Suspender<'_>) + 'static) -> std::io::Result<Self> {
        let stack = take()?;
        let floor = floor_of(&stack);
        Ok(Self(corosensei::Coroutine::with_stack(stack, move |yielder, ()| {
            FLOOR.set(floor);
            body(Suspender(yielder));
        })))
    }

    /// Runs the coroutine until it suspends, and gives it back unless it has ended.
    pub(crate) fn resume(mut self) -> Option<Self> {
        let _floor = Floor::enter(FOREIGN);
        match self.0.resume(()) {
            CoroutineResult::Yield(()) => Some(self),
            CoroutineResult::Return(()) => {
                give_back(self.0.into_stack());
                None
            }
        }
    }
}

impl Suspender<'_> {
    pub(crate) fn suspend(self) {
        let _floor = Floor::enter(FOREIGN);
        self.0.suspend(());
    }

    pub(crate) fn on_parent_stack<T>(self, work: impl FnOnce() -> T + Send) -> T {
        let _floor = Floor::enter(FOREIGN);
        self.0.on_parent_stack(work)
    }
}

/// Drops suspended coroutines. They unwind, and the floors that they restore on the way must not outlast them.
pub(crate) fn discard<T>(coroutines: T) {
    let _floor = Floor::enter(FOREIGN);
    drop(coroutines);
}
