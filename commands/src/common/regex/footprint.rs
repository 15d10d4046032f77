//! Keeps count of the memory of patterns, of which a program or a cache may hold thousands.

use std::cell::{Cell, RefCell};

use wentle_runtime::{Reservation, Stop, Task};

/// The most memory in the trees of all patterns that are alive at once.
const MOST_IN_TREES: usize = 128 << 20;

thread_local! {
    static IN_TREES: Cell<usize> = const { Cell::new(0) };
}

/// One tree's share of a fixed allowance. Patterns are read while a program is prepared, when it has no budget yet.
pub(super) struct TreeShare(usize);

impl TreeShare {
    pub(super) fn take(bytes: usize) -> Result<Self, Stop> {
        if IN_TREES.get() + bytes > MOST_IN_TREES {
            return Err(Stop::limit("the regular expressions are too large together; use fewer or shorter ones"));
        }
        IN_TREES.set(IN_TREES.get() + bytes);
        Ok(Self(bytes))
    }

    pub(super) fn bytes(&self) -> usize {
        self.0
    }
}

impl Drop for TreeShare {
    fn drop(&mut self) {
        IN_TREES.set(IN_TREES.get().saturating_sub(self.0));
    }
}

/// What the budget is charged for something that is compiled at its first search, and grows in later ones.
#[derive(Default)]
pub(super) struct Charge(RefCell<Option<Reservation>>);

impl Charge {
    pub(super) fn grow(&self, task: Task<'_>, bytes: usize) -> Result<(), Stop> {
        self.0.borrow_mut().get_or_insert_with(|| task.budget().reservation()).grow(bytes)
    }
}
