//! The rows that calls have looked up at a branch's latest commit.
//!
//! A commit never changes, so the next call at the same one need not ask again. Each look-up is a transaction, and
//! they were the largest cost of a short call.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::Key;
use super::backend::Result;
use super::row::Row;

/// The rows start again at this number.
const MOST_ROWS: usize = 512;

#[derive(Default)]
pub(super) struct Recent(Mutex<Rows>);

#[derive(Default)]
struct Rows {
    commit: u64,
    rows: HashMap<Key, Option<Row>>,
}

impl Recent {
    /// The row at `key` as of `commit`, from `fetch` unless it is known.
    pub(super) fn row(
        &self,
        commit: u64,
        key: Key,
        fetch: impl FnOnce(&Key) -> Result<Option<Row>>,
    ) -> Result<Option<Row>> {
        let known =
            Some(self.rows()).filter(|kept| kept.commit == commit).and_then(|kept| kept.rows.get(&key).cloned());
        if let Some(row) = known {
            return Ok(row);
        }
        let row = fetch(&key)?;
        let mut kept = self.rows();
        // A call that is still at an older commit leaves the newer rows alone.
        if commit >= kept.commit {
            if commit > kept.commit || kept.rows.len() >= MOST_ROWS {
                kept.commit = commit;
                kept.rows.clear();
            }
            kept.rows.insert(key, row.clone());
        }
        Ok(row)
    }

    fn rows(&self) -> MutexGuard<'_, Rows> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_known_only_at_the_commit_that_it_was_read_at() {
        let recent = Recent::default();
        let fetches = [5, 5, 6, 5, 6].map(|commit| {
            let mut is_fetched = false;
            let fetch = |_: &Key| {
                is_fetched = true;
                Ok(None)
            };
            recent.row(commit, Key::root(), fetch).unwrap();
            is_fetched
        });
        assert_eq!(fetches, [true, false, true, true, false]);
    }
}
