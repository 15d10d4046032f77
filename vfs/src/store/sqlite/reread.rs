//! The small files that calls keep coming back to, as an agent does while it works on one.
//!
//! A chunk is kept from its second read on, so a search, which reads each file once, copies nothing.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::content::{ChunkRead, Hash};
use crate::store::backend::Result;

/// No chunk is over 64 KiB, so these are at most half a MiB.
const MOST_CHUNKS: usize = 8;

/// The chunks that were last read whole and alone, the latest at the back. A hash names each, so none goes stale.
#[derive(Default)]
pub(super) struct Reread(Mutex<VecDeque<Seen>>);

struct Seen {
    hash: Hash,
    bytes: Option<Arc<[u8]>>,
}

impl Reread {
    /// Fills every buffer, with `fetch` unless the bytes are kept.
    pub(super) fn read(
        &self,
        reads: &mut [ChunkRead],
        fetch: impl FnOnce(&mut [ChunkRead]) -> Result<()>,
    ) -> Result<()> {
        let hash = match reads {
            [read] if read.buffer.len() == read.leaf.size => read.leaf.hash,
            _ => return fetch(reads),
        };
        let bytes = match self.take(hash) {
            Some(Seen { bytes: Some(bytes), .. }) if bytes.len() == reads[0].buffer.len() => {
                reads[0].buffer.copy_from_slice(&bytes);
                Some(bytes)
            }
            earlier => {
                fetch(reads)?;
                earlier.map(|_| Arc::from(&*reads[0].buffer))
            }
        };
        let mut latest = self.latest();
        if latest.len() == MOST_CHUNKS {
            latest.pop_front();
        }
        latest.push_back(Seen { hash, bytes });
        Ok(())
    }

    fn take(&self, hash: Hash) -> Option<Seen> {
        let mut latest = self.latest();
        let index = latest.iter().position(|seen| seen.hash == hash)?;
        latest.remove(index)
    }

    fn latest(&self) -> MutexGuard<'_, VecDeque<Seen>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::content::{ChunkId, Leaf};

    /// Reads `length` bytes of a chunk that is `byte` four times, and says whether they were fetched.
    fn is_fetched(reread: &Reread, byte: u8, length: usize) -> bool {
        let leaf = Leaf { id: ChunkId(1), hash: Hash([byte; 32]), size: 4 };
        let (mut buffer, mut is_fetched) = (vec![0; length], false);
        let fetch = |reads: &mut [ChunkRead]| {
            reads[0].buffer.fill(byte);
            is_fetched = true;
            Ok(())
        };
        reread.read(&mut [ChunkRead { leaf, offset: 0, buffer: &mut buffer }], fetch).unwrap();
        assert_eq!(buffer, vec![byte; length]);
        is_fetched
    }

    #[test]
    fn a_chunk_is_kept_from_its_second_read_until_others_push_it_out() {
        let reread = Reread::default();
        assert_eq!([1, 2, 1, 2, 1, 2].map(|byte| is_fetched(&reread, byte, 4)), [true, true, true, true, false, false]);
        assert!((3..10).all(|byte| is_fetched(&reread, byte, 4)));
        assert_eq!([2, 1].map(|byte| is_fetched(&reread, byte, 4)), [false, true]);
    }

    #[test]
    fn a_part_of_a_chunk_is_never_taken_for_the_whole() {
        let reread = Reread::default();
        assert_eq!([3, 3, 3, 4, 4, 3].map(|length| is_fetched(&reread, 1, length)), [true; 6]);
    }
}
