//! Lines in which threads wait their turn, first come, first served.

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use foldhash::HashMap;

type Lines<K> = HashMap<K, VecDeque<Arc<Condvar>>>;

/// A line for each key. The first `width` of a line have their turn.
pub(super) struct Turns<K> {
    width: usize,
    lines: Mutex<Lines<K>>,
}

/// A place in a line, which is given up on drop.
pub(super) struct Turn<'a, K: Copy + Eq + Hash> {
    turns: &'a Turns<K>,
    key: K,
    bell: Arc<Condvar>,
}

impl<K: Copy + Eq + Hash> Turns<K> {
    pub fn new(width: usize) -> Self {
        Turns { width, lines: Mutex::default() }
    }

    /// Gives `None` if the turn does not come in time.
    pub fn take(&self, key: K, timeout: Duration) -> Option<Turn<'_, K>> {
        let turn = Turn { turns: self, key, bell: Arc::default() };
        let mut lines = self.lines();
        lines.entry(key).or_default().push_back(turn.bell.clone());
        let is_behind =
            |lines: &mut Lines<K>| !lines[&key].iter().take(self.width).any(|it| Arc::ptr_eq(it, &turn.bell));
        let waited = turn.bell.wait_timeout_while(lines, timeout, is_behind).unwrap_or_else(PoisonError::into_inner);
        drop(waited.0);
        (!waited.1.timed_out()).then_some(turn)
    }

    fn lines(&self) -> MutexGuard<'_, Lines<K>> {
        self.lines.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<K: Copy + Eq + Hash> Drop for Turn<'_, K> {
    fn drop(&mut self) {
        let mut lines = self.turns.lines();
        let Some(line) = lines.get_mut(&self.key) else { return };
        line.retain(|bell| !Arc::ptr_eq(bell, &self.bell));
        match line.get(self.turns.width - 1) {
            Some(next) => next.notify_one(),
            None if line.is_empty() => drop(lines.remove(&self.key)),
            None => {}
        }
    }
}
