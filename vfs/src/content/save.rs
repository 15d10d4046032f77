//! Handing the chunks that are in memory to a store.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::Result;
use super::node::{self, ChunkId, Hash, NewChunk, Node, Payload, Pending, Place};

/// Stores all that is pending under `roots`, and turns each into a reference to its stored self.
///
/// `put` gives the ids of a batch of chunks. It is called once for each height, since a node holds its children's ids.
pub(crate) fn save(roots: &mut [&mut Node], mut put: impl FnMut(&[NewChunk]) -> Result<Vec<ChunkId>>) -> Result<()> {
    let mut levels = Vec::new();
    let mut seen = HashSet::default();
    for root in roots.iter() {
        gather(root, &mut levels, &mut seen);
    }
    let mut ids: HashMap<Hash, ChunkId> = HashMap::default();
    for level in levels.iter().filter(|level| !level.is_empty()) {
        let id_of = |child: &Node| child.id().unwrap_or_else(|| ids[&child.hash()]);
        let encoded = level.iter().map(|(_, pending)| match &pending.payload {
            Payload::Data(bytes) => Cow::Borrowed(&bytes[..]),
            Payload::Children(children) => Cow::Owned(node::encode(children, id_of)),
        });
        let encoded: Vec<Cow<[u8]>> = encoded.collect();
        let chunks = level.iter().zip(&encoded);
        let chunks: Vec<_> =
            chunks.map(|(&(hash, pending), data)| NewChunk { hash, data, signature: pending.signature() }).collect();
        ids.extend(level.iter().map(|(hash, _)| *hash).zip(put(&chunks)?));
    }
    for root in roots.iter_mut().filter(|root| root.id().is_none()) {
        let hash = root.hash();
        **root = Node::stored(ids[&hash], hash, root.shape);
    }
    Ok(())
}

/// Sorts the pending nodes by height, in the order of their bytes, so that a file's chunks are stored side by side.
fn gather<'a>(node: &'a Node, levels: &mut Vec<Vec<(Hash, &'a Pending)>>, seen: &mut HashSet<Hash>) {
    let Place::Pending(pending) = &node.place else { return };
    if !seen.insert(node.hash()) {
        return;
    }
    for child in pending.children() {
        gather(child, levels, seen);
    }
    let height = usize::from(node.shape.height);
    if levels.len() <= height {
        levels.resize_with(height + 1, Vec::new);
    }
    levels[height].push((node.hash(), pending));
}
