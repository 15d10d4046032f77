//! Making content from left to right, sharing the chunks of other content where it can.

use std::mem;
use std::ops::Range;

use super::node::{ChunkSource, FAN_OUT, Node};
use super::{Content, MAX_CHUNK, Result, Source};

/// Content that is being written. New chunks are held in memory until they are committed.
///
/// The caller keeps the size below `i64::MAX`, as a filesystem does.
#[derive(Clone, Default)]
pub struct ContentBuilder {
    /// The right edge of the tree: at each height, the nodes that have no parent yet.
    levels: Vec<Vec<Node>>,
    /// The bytes after them, at most a chunk.
    tail: Vec<u8>,
    len: u64,
    source: Option<Source>,
}

impl ContentBuilder {
    /// A builder with no bytes yet.
    pub fn new() -> ContentBuilder {
        ContentBuilder::default()
    }

    /// The size so far.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether there are no bytes yet.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Adds bytes. The chunks come out the same however the bytes are divided between calls.
    pub fn write(&mut self, mut bytes: &[u8]) {
        self.len = self.len.saturating_add(bytes.len() as u64);
        while self.tail.len() + bytes.len() > MAX_CHUNK {
            let room = MAX_CHUNK - self.tail.len();
            let taken = match memchr::memrchr(b'\n', &bytes[..room]) {
                Some(newline) => newline + 1,
                None => match memchr::memrchr(b'\n', &self.tail) {
                    Some(newline) => {
                        let rest = self.tail.split_off(newline + 1);
                        self.close_tail();
                        self.tail = rest;
                        continue;
                    }
                    None => room,
                },
            };
            self.tail.reserve_exact(taken);
            self.tail.extend_from_slice(&bytes[..taken]);
            self.close_tail();
            bytes = &bytes[taken..];
        }
        self.tail.extend_from_slice(bytes);
    }

    /// Adds zeros. A long run of them shares one chunk, and takes time in the logarithm of its length.
    pub fn write_zeros(&mut self, mut count: u64) {
        if count > MAX_CHUNK as u64 {
            let mut runs = vec![Node::leaf(vec![0; MAX_CHUNK])];
            while let Some(run) = runs.last().filter(|run| run.shape.size <= count / FAN_OUT as u64) {
                runs.push(Node::parent(vec![run.clone(); FAN_OUT]));
            }
            for run in runs.iter().rev() {
                while count >= run.shape.size {
                    self.share(run.clone());
                    count -= run.shape.size;
                }
            }
        }
        self.write(&vec![0; count as usize]);
    }

    /// Adds all of `content`, sharing its chunks but for the last.
    pub fn append(&mut self, content: &Content) -> Result<()> {
        self.append_range(content, 0..u64::MAX)
    }

    /// Adds the bytes that `content` has in `range`, sharing its chunks but for those at the ends.
    pub fn append_range(&mut self, content: &Content, range: Range<u64>) -> Result<()> {
        let range = range.start..range.end.min(content.len());
        let Some(root) = content.root.as_ref().filter(|_| !range.is_empty()) else { return Ok(()) };
        match &self.source {
            Some(source) if !content.can_share_with(source) => return self.copy(content, range),
            Some(_) => {}
            None => self.source.clone_from(&content.source),
        }
        self.append_node(content.chunks(), root, range)
    }

    /// The content so far, for a reader of a file that is still being written.
    pub fn content(&self) -> Content {
        self.clone().finish()
    }

    /// The finished content.
    pub fn finish(mut self) -> Content {
        self.close_tail();
        let mut height = 0;
        while height + 1 < self.levels.len() || self.levels.get(height).is_some_and(|level| level.len() > 1) {
            self.close_level(height);
            height += 1;
        }
        Content { root: self.levels.pop().and_then(|mut top| top.pop()), source: self.source }
    }

    /// The root of `first` followed by `second`, both read through `source`.
    pub(crate) fn join(source: &dyn ChunkSource, first: Option<&Node>, second: Option<&Node>) -> Result<Option<Node>> {
        let mut builder = ContentBuilder::new();
        for node in [first, second].into_iter().flatten() {
            builder.append_node(source, node, 0..node.shape.size)?;
        }
        Ok(builder.finish().root)
    }

    /// Takes the chunks of data that are complete, as one content each, and leaves only the tail.
    /// [`push_chunk`](Self::push_chunk) puts them together again.
    pub(crate) fn take_chunks(&mut self) -> Vec<Content> {
        fn collect(node: &Node, chunks: &mut Vec<Content>) {
            match node.pending_children() {
                [] => chunks.push(Content { root: Some(node.clone()), source: None }),
                children => children.iter().for_each(|child| collect(child, chunks)),
            }
        }
        let mut chunks = Vec::new();
        mem::take(&mut self.levels).iter().rev().flatten().for_each(|node| collect(node, &mut chunks));
        self.len = self.tail.len() as u64;
        chunks
    }

    /// Adds `chunk` as it is, with no copy. All such chunks come from one store.
    pub(crate) fn push_chunk(&mut self, chunk: Content) {
        self.source = self.source.take().or(chunk.source);
        if let Some(node) = chunk.root {
            self.share(node);
        }
    }

    pub(super) fn copy(&mut self, content: &Content, range: Range<u64>) -> Result<()> {
        let mut reader = content.reader();
        let mut buffer = vec![0; MAX_CHUNK];
        reader.seek(range.start);
        for start in range.clone().step_by(MAX_CHUNK) {
            let piece = &mut buffer[..(range.end - start).min(MAX_CHUNK as u64) as usize];
            content.expect_reads(start..start + piece.len() as u64, std::iter::empty())?;
            reader.read(piece)?;
            self.write(piece);
        }
        Ok(())
    }

    /// `range` starts inside `node`. The chunk in which it ends is copied, so that the next write can fill it up.
    fn append_node(&mut self, source: &dyn ChunkSource, node: &Node, range: Range<u64>) -> Result<()> {
        let size = node.shape.size;
        if range.start == 0 && range.end > size && size > self.room() {
            self.share(node.clone());
        } else if node.shape.height == 0 {
            let mut bytes = vec![0; (range.end.min(size) - range.start) as usize];
            node.read(source, range.start as usize, &mut bytes)?;
            self.write(&bytes);
        } else {
            let mut start = 0;
            for child in node.children(source)? {
                let end = start + child.shape.size;
                if start < range.end && range.start < end {
                    self.append_node(source, &child, range.start.saturating_sub(start)..range.end - start)?;
                }
                start = end;
            }
        }
        Ok(())
    }

    /// What fits into the tail is copied and not shared, so that small content is always one chunk.
    fn room(&self) -> u64 {
        if self.levels.is_empty() { (MAX_CHUNK - self.tail.len()) as u64 } else { 0 }
    }

    fn share(&mut self, node: Node) {
        self.close_tail();
        for height in 0..node.shape.height {
            self.close_level(height.into());
        }
        self.len = self.len.saturating_add(node.shape.size);
        self.push(node);
    }

    fn close_tail(&mut self) {
        if !self.tail.is_empty() {
            let mut bytes = mem::take(&mut self.tail);
            bytes.shrink_to_fit();
            self.push(Node::leaf(bytes));
        }
    }

    fn close_level(&mut self, height: usize) {
        if let Some(level) = self.levels.get_mut(height).filter(|level| !level.is_empty()) {
            let children = mem::take(level);
            self.push(Node::parent(children));
        }
    }

    fn push(&mut self, node: Node) {
        let height = usize::from(node.shape.height);
        if self.levels.len() <= height {
            self.levels.resize_with(height + 1, Vec::new);
        }
        if self.levels[height].len() == FAN_OUT {
            self.close_level(height);
        }
        self.levels[height].push(node);
    }
}
