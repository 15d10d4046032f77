//! A node of a chunk tree, and its stored form.

use std::fmt;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::remote::{Leaf, Remote};
use super::{ChunkCache, MAX_CHUNK, Result};
use crate::index::{Signature, SignatureRow};
use crate::store::StoreError;

/// The most children of a node.
pub(super) const FAN_OUT: usize = 64;

/// The stored size of a reference to a child: id, size, newlines, a flag and the hash.
const REFERENCE: usize = 8 + 8 + 8 + 1 + 32;

/// A BLAKE3 hash that names a chunk or a tree of them. It displays as hexadecimal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hash(pub(crate) [u8; 32]);

impl Hash {
    pub(super) fn of_data(bytes: &[u8]) -> Hash {
        Hash(blake3::hash(bytes).into())
    }

    /// Hashed in a domain of its own, so that no file's bytes can pass for a node.
    fn of_hashes(children: impl Iterator<Item = Hash>) -> Hash {
        let mut hasher = blake3::Hasher::new_derive_key("wentle chunk tree 1");
        for child in children {
            hasher.update(&child.0);
        }
        Hash(hasher.finalize().into())
    }

    /// Whether this is the hash of a chunk of data.
    pub(crate) fn is_of_data(&self, bytes: &[u8]) -> bool {
        *self == Hash::of_data(bytes)
    }

    /// Whether this is the hash of a stored chunk, be that data or a list.
    pub(crate) fn is_of_chunk(&self, bytes: &[u8]) -> bool {
        let members = bytes.chunks(REFERENCE).filter_map(|reference| reference.last_chunk().copied().map(Hash));
        self.is_of_data(bytes) || *self == Hash::of_hashes(members)
    }

    /// The hash itself.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A store's number for a chunk. Reading by number saves a search by hash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ChunkId(pub i64);

/// A chunk on its way into a store.
pub(crate) struct NewChunk<'a> {
    pub hash: Hash,
    pub data: &'a [u8],
    pub signature: &'a [u8],
}

/// A request to fill `buffer` from `offset` in a chunk.
pub(crate) struct ChunkRead<'a> {
    pub leaf: Leaf,
    pub offset: usize,
    pub buffer: &'a mut [u8],
}

/// Where stored chunks are read from.
pub(crate) trait ChunkSource {
    /// Fills every buffer.
    fn read_chunks(&self, reads: &mut [ChunkRead]) -> Result<()>;

    /// The whole of each of some lists of chunks, whose sizes are not known.
    fn load_lists(&self, ids: &[ChunkId]) -> Result<Vec<Vec<u8>>>;

    /// The rows of today's version that have signatures of these chunks, in any order.
    fn signatures(&self, _: &[ChunkId]) -> Result<Vec<SignatureRow>> {
        Ok(Vec::new())
    }

    /// A source across a network has a cache, and nothing else does. Its callers look there first, and read ahead.
    fn cache(&self) -> Option<&ChunkCache> {
        None
    }

    /// The error for stored data that makes no sense.
    fn corrupt(&self, detail: &str) -> StoreError;
}

/// Fills every buffer, through the source's cache if it has one.
pub(super) fn read_all(source: &dyn ChunkSource, reads: &mut [ChunkRead]) -> Result<()> {
    match Remote::of(source) {
        Some(remote) => remote.read(reads),
        None => source.read_chunks(reads),
    }
}

/// The source of content that is wholly in memory.
pub(super) struct NoSource;

impl ChunkSource for NoSource {
    fn read_chunks(&self, _: &mut [ChunkRead]) -> Result<()> {
        Err(self.corrupt("a stored chunk has no store"))
    }

    fn load_lists(&self, _: &[ChunkId]) -> Result<Vec<Vec<u8>>> {
        Err(self.corrupt("a stored chunk has no store"))
    }

    fn corrupt(&self, detail: &str) -> StoreError {
        StoreError::Corrupt { store: "memory".into(), detail: detail.into() }
    }
}

/// What is known of a node without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shape {
    pub size: u64,
    pub newlines: u64,
    /// 0 for a chunk of data. A node's children are all one lower.
    pub height: u8,
    pub ends_in_newline: bool,
}

impl Shape {
    /// Whether a stored shape is safe to allocate for and to recurse into.
    pub(crate) fn is_sound(&self) -> bool {
        const MAX_HEIGHT: u8 = 32;
        let max_size = if self.height == 0 { MAX_CHUNK as u64 } else { u64::MAX };
        (1..=max_size).contains(&self.size) && self.newlines <= self.size && self.height <= MAX_HEIGHT
    }

    fn above(children: &[Node]) -> Shape {
        let empty = Shape { size: 0, newlines: 0, height: 0, ends_in_newline: false };
        children.iter().fold(empty, |sum, Node { shape, .. }| Shape {
            size: sum.size.saturating_add(shape.size),
            newlines: sum.newlines.saturating_add(shape.newlines),
            height: shape.height + 1,
            ends_in_newline: shape.ends_in_newline,
        })
    }
}

/// A run of bytes that is never empty: one chunk of data, or a list of lower nodes.
#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub shape: Shape,
    pub(super) place: Place,
}

#[derive(Debug, Clone)]
pub(super) enum Place {
    Stored(ChunkId, Hash),
    Pending(Arc<Pending>),
}

/// A node in memory. It is hashed on demand, since most versions of a growing file are never committed.
#[derive(Debug)]
pub(super) struct Pending {
    hash: OnceLock<Hash>,
    signature: OnceLock<Vec<u8>>,
    pub payload: Payload,
}

#[derive(Debug)]
pub(super) enum Payload {
    Data(Vec<u8>),
    Children(Vec<Node>),
}

impl Node {
    pub(crate) fn stored(id: ChunkId, hash: Hash, shape: Shape) -> Node {
        Node { shape, place: Place::Stored(id, hash) }
    }

    pub(super) fn leaf(bytes: Vec<u8>) -> Node {
        let newlines = memchr::memchr_iter(b'\n', &bytes).count() as u64;
        let shape = Shape { size: bytes.len() as u64, newlines, height: 0, ends_in_newline: bytes.ends_with(b"\n") };
        Node::pending(shape, Payload::Data(bytes))
    }

    pub(super) fn parent(children: Vec<Node>) -> Node {
        Node::pending(Shape::above(&children), Payload::Children(children))
    }

    fn pending(shape: Shape, payload: Payload) -> Node {
        Node {
            shape,
            place: Place::Pending(Arc::new(Pending { hash: OnceLock::new(), signature: OnceLock::new(), payload })),
        }
    }

    /// The chunk's id, once it is stored.
    pub(crate) fn id(&self) -> Option<ChunkId> {
        match self.place {
            Place::Stored(id, _) => Some(id),
            Place::Pending(_) => None,
        }
    }

    /// What this is, if it is a stored chunk of data.
    pub(crate) fn stored_leaf(&self) -> Option<Leaf> {
        let id = self.id().filter(|_| self.shape.height == 0)?;
        Some(Leaf { id, hash: self.hash(), size: self.shape.size as usize })
    }

    /// Whether this is a full chunk of zeros, or a full tree of them.
    pub(super) fn is_hole(&self) -> bool {
        /// By height, up to the largest file.
        static HOLES: std::sync::LazyLock<Vec<Hash>> = std::sync::LazyLock::new(|| {
            let parent = |&hash: &Hash| Some(Hash::of_hashes(std::iter::repeat_n(hash, FAN_OUT)));
            std::iter::successors(Some(Hash::of_data(&vec![0; super::MAX_CHUNK])), parent).take(5).collect()
        });
        self.shape.size >= super::MAX_CHUNK as u64 && HOLES.get(usize::from(self.shape.height)) == Some(&self.hash())
    }

    pub(crate) fn hash(&self) -> Hash {
        match &self.place {
            Place::Stored(_, hash) => *hash,
            Place::Pending(pending) => *pending.hash.get_or_init(|| match &pending.payload {
                Payload::Data(bytes) => Hash::of_data(bytes),
                Payload::Children(children) => Hash::of_hashes(children.iter().map(Node::hash)),
            }),
        }
    }

    /// The children of a node that is not a leaf.
    pub(crate) fn children(&self, source: &dyn ChunkSource) -> Result<Vec<Node>> {
        let Place::Stored(id, hash) = self.place else { return Ok(self.pending_children().to_vec()) };
        let children = match Remote::of(source) {
            Some(remote) => remote.lists(&[(id, hash)])?.pop().and_then(|bytes| decode(&bytes, self.shape)),
            None => source.load_lists(&[id])?.pop().and_then(|bytes| decode(&bytes, self.shape)),
        };
        children.ok_or_else(|| source.corrupt(&format!("chunk {} is not the list of chunks it should be", id.0)))
    }

    /// The children in `bytes`, which a leaf has none of, if those are the bytes that this node stands for.
    pub(crate) fn check(&self, bytes: &[u8]) -> Option<Vec<Node>> {
        let (found, children) = match self.shape.height {
            0 => (Node::leaf(bytes.to_vec()), Vec::new()),
            _ => decode(bytes, self.shape).map(|children| (Node::parent(children.clone()), children))?,
        };
        ((found.shape, found.hash()) == (self.shape, self.hash())).then_some(children)
    }

    /// The children that are at hand without reading.
    pub(super) fn pending_children(&self) -> &[Node] {
        match &self.place {
            Place::Stored(..) => &[],
            Place::Pending(pending) => pending.children(),
        }
    }

    /// Fills `buffer` from `offset` in a leaf if that is in memory, and otherwise says what to ask the store for.
    pub(super) fn fill<'a>(&self, offset: usize, buffer: &'a mut [u8]) -> Option<ChunkRead<'a>> {
        match &self.place {
            Place::Stored(..) => self.stored_leaf().map(|leaf| ChunkRead { leaf, offset, buffer }),
            Place::Pending(pending) => {
                buffer.copy_from_slice(&pending.data()[offset..offset + buffer.len()]);
                None
            }
        }
    }

    /// Fills `buffer` from `offset` in a leaf.
    pub(super) fn read(&self, source: &dyn ChunkSource, offset: usize, buffer: &mut [u8]) -> Result<()> {
        self.fill(offset, buffer).map_or(Ok(()), |read| read_all(source, &mut [read]))
    }

    /// The offset after the `n`th newline, for `n` from 1 to the number of newlines.
    pub(super) fn offset_after_newline(&self, source: &dyn ChunkSource, mut n: u64) -> Result<u64> {
        let miscounted = || source.corrupt("a chunk has fewer lines than recorded");
        if self.shape.height == 0 {
            let mut bytes = vec![0; self.shape.size as usize];
            self.read(source, 0, &mut bytes)?;
            let newline = memchr::memchr_iter(b'\n', &bytes).nth(n as usize - 1).ok_or_else(miscounted)?;
            return Ok(newline as u64 + 1);
        }
        let mut start = 0;
        for child in self.children(source)? {
            if n <= child.shape.newlines {
                return Ok(start + child.offset_after_newline(source, n)?);
            }
            n -= child.shape.newlines;
            start += child.shape.size;
        }
        Err(miscounted())
    }

    pub(super) fn pending_bytes(&self) -> u64 {
        let mut seen = HashSet::default();
        let mut stack = vec![self];
        let mut total = 0;
        while let Some(node) = stack.pop() {
            if let Place::Pending(pending) = &node.place
                && seen.insert(Arc::as_ptr(pending))
            {
                total += pending.data().len() as u64;
                stack.extend(pending.children());
            }
        }
        total
    }
}

impl Pending {
    pub(super) fn signature(&self) -> &[u8] {
        match &self.payload {
            Payload::Data(bytes) => self.signature.get_or_init(|| Signature::compute(bytes)),
            Payload::Children(_) => Signature::NONE,
        }
    }

    pub(super) fn data(&self) -> &[u8] {
        match &self.payload {
            Payload::Data(bytes) => bytes,
            Payload::Children(_) => &[],
        }
    }

    pub(super) fn children(&self) -> &[Node] {
        match &self.payload {
            Payload::Data(_) => &[],
            Payload::Children(children) => children,
        }
    }
}

/// Whether a stored chunk has the size of a list of children.
pub(crate) fn may_be_list(bytes: &[u8]) -> bool {
    bytes.len().is_multiple_of(REFERENCE) && bytes.len() <= FAN_OUT * REFERENCE
}

/// The stored form of a list of children, given the id of each.
pub(super) fn encode(children: &[Node], id_of: impl Fn(&Node) -> ChunkId) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(children.len() * REFERENCE);
    for child in children {
        bytes.extend(id_of(child).0.to_le_bytes());
        bytes.extend(child.shape.size.to_le_bytes());
        bytes.extend(child.shape.newlines.to_le_bytes());
        bytes.push(child.shape.ends_in_newline.into());
        bytes.extend(child.hash().0);
    }
    bytes
}

/// A stored list with other ids for its members, unless one has none.
pub(crate) fn renumber_list(list: &[u8], new_id: impl Fn(ChunkId) -> Option<ChunkId>) -> Option<Vec<u8>> {
    let mut list = list.to_vec();
    for reference in list.chunks_mut(REFERENCE) {
        let id = reference.first_chunk_mut()?;
        *id = new_id(ChunkId(i64::from_le_bytes(*id)))?.0.to_le_bytes();
    }
    Some(list)
}

/// The children in `bytes`, if they add up to `parent`.
fn decode(bytes: &[u8], parent: Shape) -> Option<Vec<Node>> {
    let child = |reference: &[u8]| {
        let (id, rest) = reference.split_first_chunk()?;
        let (size, rest) = rest.split_first_chunk()?;
        let (newlines, rest) = rest.split_first_chunk()?;
        let (flag, hash) = rest.split_first()?;
        let shape = Shape {
            size: u64::from_le_bytes(*size),
            newlines: u64::from_le_bytes(*newlines),
            height: parent.height.checked_sub(1)?,
            ends_in_newline: *flag != 0,
        };
        shape.is_sound().then_some(Node::stored(ChunkId(i64::from_le_bytes(*id)), Hash(hash.try_into().ok()?), shape))
    };
    let children = bytes.chunks(REFERENCE).map(child).collect::<Option<Vec<Node>>>()?;
    (Shape::above(&children) == parent).then_some(children)
}
