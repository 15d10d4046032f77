//! The bytes of a file: an immutable tree of chunks, some in a store and some still in memory.

mod builder;
mod cache;
mod node;
mod reader;
mod remote;
mod save;
#[cfg(test)]
pub(crate) mod tests;

use std::fmt;
use std::sync::Arc;

pub use builder::ContentBuilder;
pub(crate) use cache::ChunkCache;
pub use node::Hash;
pub(crate) use node::{ChunkId, ChunkRead, ChunkSource, NewChunk, Node, Shape, may_be_list, renumber_list};
pub use reader::ContentReader;
#[cfg(test)]
pub(crate) use remote::Leaf;
pub(crate) use remote::{LEAST_WEIGHT, MOST_AHEAD, MOST_SIGNATURES, Remote, unless_damaged};
pub(crate) use save::save;

use crate::index::Sieve;
use crate::store::StoreError;

type Result<T> = std::result::Result<T, StoreError>;

/// The most bytes in a chunk. A chunk is cut at its last line end.
pub const MAX_CHUNK: usize = 64 * 1024;

/// The bytes of a file, as a value: a clone is a copy that shares every chunk, and an edit gives a new value.
///
/// Equality compares [hashes](Self::hash).
#[derive(Clone, Default)]
pub struct Content {
    root: Option<Node>,
    /// Where the stored chunks are, if there are any.
    source: Option<Source>,
}

pub(crate) type Source = Arc<dyn ChunkSource + Send + Sync>;

impl Content {
    /// A copy of `bytes`, held in memory until it is committed.
    pub fn from_bytes(bytes: &[u8]) -> Content {
        let mut builder = ContentBuilder::new();
        builder.write(bytes);
        builder.finish()
    }

    pub(crate) fn stored(root: Option<Node>, source: Source) -> Content {
        Content { source: root.is_some().then_some(source), root }
    }

    /// The size in bytes.
    pub fn len(&self) -> u64 {
        self.root.as_ref().map_or(0, |root| root.shape.size)
    }

    /// Whether there are no bytes.
    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    /// The number of newline bytes, known without reading.
    pub fn newlines(&self) -> u64 {
        self.root.as_ref().map_or(0, |root| root.shape.newlines)
    }

    /// Whether the last byte is a newline, known without reading.
    pub fn ends_in_newline(&self) -> bool {
        self.root.as_ref().is_some_and(|root| root.shape.ends_in_newline)
    }

    /// The version of the content. Equal hashes mean equal bytes. Equal bytes have equal hashes up to [`MAX_CHUNK`];
    /// beyond it the hash also depends on where edits have cut the chunks, so it is no checksum.
    pub fn hash(&self) -> Hash {
        self.root.as_ref().map_or_else(|| Hash::of_data(b""), Node::hash)
    }

    /// A reader at the start.
    pub fn reader(&self) -> ContentReader {
        ContentReader::new(self.clone())
    }

    /// Fills `buffer` from `offset`, and gives the number of bytes read, which is short only at the end.
    /// A [`reader`](Self::reader) is faster for many reads.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let mut reader = self.reader();
        reader.seek(offset);
        reader.read(buffer)
    }

    /// All the bytes. The caller has checked that [`len`](Self::len) of them may be allocated.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.len() as usize];
        self.read_at(0, &mut bytes)?;
        Ok(bytes)
    }

    /// The offset just after the `n`th newline, which is where line `n` starts, counting from 0. It is the size if
    /// there are fewer newlines. This reads one chunk, however large the file.
    pub fn line_offset(&self, n: u64) -> Result<u64> {
        match &self.root {
            Some(root) if n > 0 && n <= self.newlines() => root.offset_after_newline(self.chunks(), n),
            _ => Ok(if n == 0 { 0 } else { self.len() }),
        }
    }

    /// A builder that starts with these bytes. Only the last chunk is copied.
    pub fn builder(&self) -> Result<ContentBuilder> {
        let mut builder = ContentBuilder::new();
        builder.append(self)?;
        Ok(builder)
    }

    /// The content cut to `len` bytes, or padded to it with zeros, which take next to no room.
    pub fn resized(&self, len: u64) -> Result<Content> {
        let mut builder = ContentBuilder::new();
        builder.append_range(self, 0..len)?;
        builder.write_zeros(len - builder.len());
        Ok(builder.finish())
    }

    /// The content with `bytes` written at `offset`, after zeros if that is past the end.
    pub fn overwritten(&self, offset: u64, bytes: &[u8]) -> Result<Content> {
        if bytes.is_empty() {
            return Ok(self.clone());
        }
        let mut builder = ContentBuilder::new();
        builder.append_range(self, 0..offset)?;
        builder.write_zeros(offset - builder.len());
        builder.write(bytes);
        builder.append_range(self, builder.len()..u64::MAX)?;
        Ok(builder.finish())
    }

    /// Whether the index leaves it open that a line matches.
    pub(crate) fn passes(&self, sieve: &mut Sieve) -> Result<bool> {
        self.root.as_ref().map_or(Ok(false), |root| sieve.passes(root, true, self.chunks()))
    }

    /// Works out the hash and the signature of one chunk now. They are remembered, so whoever stores it is spared them.
    pub(crate) fn digest(&self) {
        self.hash();
        if let Some(Node { place: node::Place::Pending(pending), .. }) = &self.root {
            pending.signature();
        }
    }

    /// The bytes of chunks held in memory, each counted once.
    pub fn pending_bytes(&self) -> u64 {
        self.root.as_ref().map_or(0, Node::pending_bytes)
    }

    /// The root of a tree whose stored chunks are all in `source`. Content from another store is copied into memory.
    pub(crate) fn root_in(&self, source: &Source) -> Result<Option<Node>> {
        if self.can_share_with(source) {
            return Ok(self.root.clone());
        }
        let mut builder = ContentBuilder::new();
        builder.copy(self, 0..self.len())?;
        Ok(builder.finish().root)
    }

    fn can_share_with(&self, source: &Source) -> bool {
        self.source.as_ref().is_none_or(|own| Arc::ptr_eq(own, source))
    }

    fn chunks(&self) -> &dyn ChunkSource {
        match &self.source {
            Some(source) => &**source,
            None => &node::NoSource,
        }
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Content) -> bool {
        self.len() == other.len() && self.hash() == other.hash()
    }
}

impl Eq for Content {}

impl fmt::Debug for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Content({} bytes, {})", self.len(), self.hash())
    }
}
