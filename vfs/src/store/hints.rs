//! Which directories a branch had at which places lately.
//!
//! A name is looked up by its directory's id, so a path would take a round trip for each of its names. With a guess at
//! the ids, one batch has them all. Nothing is believed: each entry still comes from the call's own snapshot.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::{Key, NodeId, Store};

/// The hints start again at this number.
const MOST_HINTS: usize = 4096;

#[derive(Default)]
pub(super) struct Hints(Mutex<HashMap<Key, NodeId>>);

impl Store {
    /// The directory that is probably at `key`.
    pub(crate) fn likely_directory(&self, key: &Key) -> Option<NodeId> {
        if *key == Key::root() { Some(NodeId::ROOT) } else { self.hints().get(key).copied() }
    }

    pub(crate) fn note_directory(&self, key: Key, id: NodeId) {
        let mut hints = self.hints();
        if hints.len() >= MOST_HINTS {
            hints.clear();
        }
        hints.insert(key, id);
    }

    fn hints(&self) -> MutexGuard<'_, HashMap<Key, NodeId>> {
        self.0.hints.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
