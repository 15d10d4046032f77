//! Reading chunks from across a network: through the cache, and ahead of need, since round trips decide the speed.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::cache::{ChunkCache, Item};
use super::node::{ChunkId, ChunkRead, ChunkSource, Hash, Node, Shape};
use super::{Content, MAX_CHUNK, Result};
use crate::index::Signature;

/// The most bytes that are fetched ahead at once.
pub(crate) const MOST_AHEAD: u64 = 4 << 20;
/// What a small chunk counts for in a batch, which bounds their number.
pub(crate) const LEAST_WEIGHT: u64 = 1 << 10;
/// The most chunks whose signatures are fetched at once.
pub(crate) const MOST_SIGNATURES: u64 = 2048;

/// A source with its cache.
#[derive(Clone, Copy)]
pub(crate) struct Remote<'a> {
    source: &'a dyn ChunkSource,
    cache: &'a ChunkCache,
}

/// A stored chunk of data.
#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub id: ChunkId,
    pub hash: Hash,
    pub size: usize,
}

/// How far a batch goes along a row of nodes.
#[derive(Clone, Copy)]
struct Reach {
    /// The bytes at the start that are passed over.
    skip: u64,
    weight: u64,
    /// A node weighs its size, and at least this.
    least: u64,
}

impl<'a> Remote<'a> {
    /// `None` for a source on this machine.
    pub(crate) fn of(source: &'a dyn ChunkSource) -> Option<Self> {
        source.cache().map(|cache| Remote { source, cache })
    }

    pub(super) fn read(self, reads: &mut [ChunkRead]) -> Result<()> {
        let leaves: Vec<Leaf> = reads.iter().map(|read| read.leaf).collect();
        for (read, bytes) in reads.iter_mut().zip(self.data(&leaves)?.0) {
            let piece = bytes.get(read.offset..read.offset + read.buffer.len());
            read.buffer.copy_from_slice(piece.ok_or_else(|| self.mismatch(read.leaf))?);
        }
        Ok(())
    }

    /// The bytes of stored lists.
    pub(super) fn lists(self, lists: &[(ChunkId, Hash)]) -> Result<Vec<Arc<[u8]>>> {
        let fetch = |missing: &[(ChunkId, Hash)]| {
            self.source.load_lists(&missing.iter().map(|&(id, _)| id).collect::<Vec<_>>())
        };
        self.through_cache(lists, |(id, hash)| Item::List(id, hash), fetch)
    }

    /// The stored form of each chunk's signature.
    pub(crate) fn signatures(self, leaves: &[Leaf]) -> Result<Vec<Arc<[u8]>>> {
        let fetch = |missing: &[Leaf]| {
            let rows = self.source.signatures(&missing.iter().map(|leaf| leaf.id).collect::<Vec<_>>())?;
            let found: HashMap<ChunkId, Signature> = rows.iter().flat_map(|row| row.by_chunk()).collect();
            let bytes = |leaf: &Leaf| found.get(&leaf.id).map_or(Signature::NONE, |signature| signature.bytes());
            Ok(missing.iter().map(|leaf| bytes(leaf).to_vec()).collect())
        };
        self.through_cache(leaves, signature_item, fetch)
    }

    /// Whether the signature of the first chunk under `node` is in the cache.
    pub(crate) fn has_signature(self, node: &Node) -> Result<bool> {
        self.has(node, 0..1, signature_item)
    }

    /// Brings the signatures of the first `count` chunks under `nodes` into the cache.
    pub(crate) fn fetch_signatures(self, nodes: impl Iterator<Item = Node>, count: u64) -> Result<()> {
        let least = MAX_CHUNK as u64;
        // A signature is at most an eighth of the largest chunk.
        let weight = (count * least).min(self.cache.most_ahead().saturating_mul(8));
        unless_damaged(self.leaves(nodes, Reach { skip: 0, weight, least }).and_then(|leaves| self.signatures(&leaves)))
            .map(drop)
    }

    /// The bytes of each chunk, and the weight of those that had to travel.
    fn data(self, leaves: &[Leaf]) -> Result<(Vec<Arc<[u8]>>, u64)> {
        let mut travelled = 0;
        let fetch = |missing: &[Leaf]| {
            let mut chunks: Vec<Vec<u8>> = missing.iter().map(|leaf| vec![0; leaf.size]).collect();
            let reads = missing.iter().zip(&mut chunks).map(|(&leaf, buffer)| ChunkRead { leaf, offset: 0, buffer });
            self.source.read_chunks(&mut reads.collect::<Vec<_>>())?;
            travelled = missing.iter().map(|leaf| LEAST_WEIGHT.max(leaf.size as u64)).sum();
            // Wrong bytes would be served under this hash long after the store was mended.
            match missing.iter().zip(&chunks).find(|(leaf, bytes)| leaf.hash != Hash::of_data(bytes)) {
                Some((&leaf, _)) => Err(self.mismatch(leaf)),
                None => Ok(chunks),
            }
        };
        Ok((self.through_cache(leaves, data_item, fetch)?, travelled))
    }

    fn mismatch(self, leaf: Leaf) -> crate::StoreError {
        self.source.corrupt(&format!("chunk {} does not match its hash or size", leaf.id.0))
    }

    /// Has `fetch` get, once each and in one batch, those of `wanted` that the cache lacks.
    fn through_cache<T: Copy>(
        self,
        wanted: &[T],
        item: fn(T) -> Item,
        fetch: impl FnOnce(&[T]) -> Result<Vec<Vec<u8>>>,
    ) -> Result<Vec<Arc<[u8]>>> {
        let mut found: HashMap<Item, Arc<[u8]>> = HashMap::default();
        let mut missing = Vec::new();
        for &each in wanted {
            found.entry(item(each)).or_insert_with(|| {
                self.cache.get(item(each)).unwrap_or_else(|| {
                    missing.push(each);
                    Arc::default()
                })
            });
        }
        if !missing.is_empty() {
            for (&each, bytes) in missing.iter().zip(fetch(&missing)?) {
                let bytes: Arc<[u8]> = bytes.into();
                self.cache.put(item(each), Arc::clone(&bytes));
                found.insert(item(each), bytes);
            }
        }
        Ok(wanted.iter().map(|&each| Arc::clone(&found[&item(each)])).collect())
    }

    /// Whether the cache has the `item` of each stored chunk that `range` of `node` touches.
    fn has(self, node: &Node, range: Range<u64>, item: fn(Leaf) -> Item) -> Result<bool> {
        if node.shape.height == 0 {
            return Ok(node.stored_leaf().is_none_or(|leaf| self.cache.get(item(leaf)).is_some()));
        }
        if node.id().is_some_and(|id| self.cache.get(Item::List(id, node.hash())).is_none()) {
            return Ok(false);
        }
        let mut start = 0;
        for child in node.children(self.source)? {
            let end = start + child.shape.size;
            let within = range.start.saturating_sub(start)..range.end.saturating_sub(start);
            if start < range.end && range.start < end && !self.has(&child, within, item)? {
                return Ok(false);
            }
            start = end;
        }
        Ok(true)
    }

    /// The stored chunks of data within reach, at one round trip for each level of lists.
    fn leaves(self, nodes: impl Iterator<Item = Node>, mut reach: Reach) -> Result<Vec<Leaf>> {
        let mut level = reach.cut(nodes);
        while level.iter().any(|node| node.shape.height > 0) {
            let lists = level.iter().filter(|node| node.shape.height > 0);
            self.lists(&lists.filter_map(|list| Some((list.id()?, list.hash()))).collect::<Vec<_>>())?;
            let mut below = Vec::new();
            for node in level {
                match node.shape.height {
                    0 => below.push(node),
                    _ => below.extend(node.children(self.source)?),
                }
            }
            level = reach.cut(below.into_iter());
        }
        Ok(level.iter().filter_map(Node::stored_leaf).collect())
    }
}

impl Reach {
    /// The nodes within reach. Afterwards `skip` counts from the first of them.
    fn cut(&mut self, mut nodes: impl Iterator<Item = Node>) -> Vec<Node> {
        let (mut kept, mut weight) = (Vec::new(), 0u64);
        while weight < self.weight
            && let Some(node) = nodes.next()
        {
            let Shape { size, .. } = node.shape;
            let skip = if kept.is_empty() { self.skip } else { 0 };
            if skip >= size {
                self.skip -= size;
            } else {
                weight = weight.saturating_add((size - skip).max(self.least));
                kept.push(node);
            }
        }
        kept
    }
}

impl Content {
    /// Whether reading `range` needs no round trip.
    pub(crate) fn is_at_hand(&self, range: Range<u64>) -> Result<bool> {
        self.remote().map_or(Ok(true), |(remote, root)| remote.has(root, range, data_item))
    }

    /// Brings about `bytes` into the cache: from `offset` on, and then from the start of each of `following`. Gives how
    /// many travelled. In both, a chunk counts for at least [`LEAST_WEIGHT`].
    pub(crate) fn fetch_ahead(&self, offset: u64, following: impl Iterator<Item = Content>, bytes: u64) -> Result<u64> {
        let Some((remote, _)) = self.remote() else { return Ok(0) };
        let reach = Reach { skip: offset, weight: bytes.min(remote.cache.most_ahead()), least: LEAST_WEIGHT };
        let fetched = remote.leaves(self.roots(following), reach).and_then(|leaves| remote.data(&leaves));
        Ok(unless_damaged(fetched)?.1)
    }

    /// Readies a read of `range` by a caller that will go on to read the rest, and all of `following`.
    pub(crate) fn expect_reads(&self, range: Range<u64>, following: impl Iterator<Item = Content>) -> Result<()> {
        if !self.is_at_hand(range.clone())? {
            self.fetch_ahead(range.start, following, MOST_AHEAD)?;
        }
        Ok(())
    }

    /// Whether a sieve can start on this with no round trip.
    pub(crate) fn has_signature(&self) -> Result<bool> {
        self.remote().map_or(Ok(true), |(remote, root)| remote.has_signature(root))
    }

    /// Brings the signatures of `count` chunks into the cache: of this content, and then of `following`.
    pub(crate) fn fetch_signatures(&self, following: impl Iterator<Item = Content>, count: u64) -> Result<()> {
        self.remote().map_or(Ok(()), |(remote, _)| remote.fetch_signatures(self.roots(following), count))
    }

    fn remote(&self) -> Option<(Remote<'_>, &Node)> {
        Remote::of(self.chunks()).zip(self.root.as_ref())
    }

    /// The root of this, and of those of `following` that are in the same store.
    fn roots(&self, following: impl Iterator<Item = Content>) -> impl Iterator<Item = Node> {
        let is_alongside = |other: &Content| self.source.as_ref().is_some_and(|source| other.can_share_with(source));
        self.root.clone().into_iter().chain(following.filter(is_alongside).filter_map(|content| content.root))
    }
}

fn data_item(leaf: Leaf) -> Item {
    Item::Data(leaf.hash)
}

fn signature_item(leaf: Leaf) -> Item {
    Item::Signature(leaf.id, leaf.hash)
}

/// Damage to something that is only read ahead is for the read that needs it to report.
pub(crate) fn unless_damaged<T: Default>(read_ahead: Result<T>) -> Result<T> {
    match read_ahead {
        Err(crate::StoreError::Corrupt { .. }) => Ok(T::default()),
        result => result,
    }
}
