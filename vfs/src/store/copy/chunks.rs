//! Copies chunks. They get new ids, since one backend may hold a chunk twice and another only once.

use foldhash::HashMap;

use super::{Filling, Result};
use crate::content::{ChunkId, Hash, NewChunk, renumber_list};
use crate::index::Signature;

struct Waiting {
    id: ChunkId,
    hash: Hash,
    data: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Chunks {
    /// From the source's ids to the target's.
    new_ids: HashMap<ChunkId, ChunkId>,
    leaves: Vec<Waiting>,
    lists: Vec<Waiting>,
}

impl Chunks {
    /// Takes a chunk that comes after its members, and tells whether it is the chunk that its hash names.
    pub fn add(&mut self, id: ChunkId, hash: Hash, data: Vec<u8>) -> bool {
        let kind = match hash.is_of_data(&data) {
            true => &mut self.leaves,
            false if hash.is_of_chunk(&data) => &mut self.lists,
            false => return false,
        };
        kind.push(Waiting { id, hash, data });
        true
    }

    pub fn new_id(&self, id: ChunkId) -> Option<ChunkId> {
        self.new_ids.get(&id).copied()
    }

    /// Stores the chunks that wait, height by height. An unused list whose members were collected is left out.
    pub fn flush(&mut self, target: &dyn Filling) -> Result<()> {
        let mut ready = std::mem::take(&mut self.leaves);
        let mut signatures: Vec<Vec<u8>> = ready.iter().map(|leaf| Signature::compute(&leaf.data)).collect();
        loop {
            let signatures_or_none = signatures.iter().map(Vec::as_slice).chain(std::iter::repeat(Signature::NONE));
            let chunks = ready.iter().zip(signatures_or_none);
            let chunks: Vec<_> =
                chunks.map(|(it, signature)| NewChunk { hash: it.hash, data: &it.data, signature }).collect();
            self.new_ids.extend(ready.iter().map(|chunk| chunk.id).zip(target.add_chunks(&chunks)?));
            signatures.clear();
            let renumber = |list: &mut Waiting| {
                renumber_list(&list.data, |id| self.new_ids.get(&id).copied()).map(|data| list.data = data).is_some()
            };
            ready = self.lists.extract_if(.., renumber).collect();
            if ready.is_empty() {
                self.lists.clear();
                return Ok(());
            }
        }
    }
}
