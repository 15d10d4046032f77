//! Reading content straight into the caller's buffer.

use std::mem;

use super::node::{ChunkRead, Node, read_all};
use super::{Content, Result};

/// A position in some content. It has no buffer: bytes go from the database to the caller in one copy, and a read of
/// several chunks is one batch, so large buffers read fastest.
#[derive(Debug, Clone)]
pub struct ContentReader {
    content: Content,
    position: u64,
    /// The inner nodes from the root to the chunk last read.
    path: Vec<Span>,
}

#[derive(Debug, Clone)]
struct Span {
    start: u64,
    end: u64,
    children: Vec<Node>,
}

impl ContentReader {
    pub(super) fn new(content: Content) -> ContentReader {
        ContentReader { content, position: 0, path: Vec::new() }
    }

    /// What is being read.
    pub fn content(&self) -> &Content {
        &self.content
    }

    /// The offset of the next byte.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Moves to an offset, which may be past the end.
    pub fn seek(&mut self, position: u64) {
        self.position = position;
    }

    /// Fills `buffer`, and gives the number of bytes read, which is short only at the end.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut reads = Vec::new();
        let count = self.plan(buffer, &mut reads)?;
        if !reads.is_empty() {
            read_all(self.content.chunks(), &mut reads)?;
        }
        self.position += count as u64;
        Ok(count)
    }

    /// Moves past the runs of zeros that content is padded with, without reading them.
    pub(crate) fn skip_holes(&mut self) -> Result<()> {
        while let Some((start, leaf)) = self.leaf_at(self.position)?.filter(|(_, leaf)| leaf.is_hole()) {
            let mut above = self.path.iter().filter_map(|span| span.child_at(self.position));
            let (start, hole) = above.find(|(_, node)| node.is_hole()).unwrap_or((start, &leaf));
            self.position = start + hole.shape.size;
        }
        Ok(())
    }

    /// Fills the parts of `buffer` that are in memory, and adds a request to `reads` for each of the others.
    fn plan<'a>(&mut self, mut buffer: &'a mut [u8], reads: &mut Vec<ChunkRead<'a>>) -> Result<usize> {
        let mut position = self.position;
        while !buffer.is_empty()
            && let Some((start, leaf)) = self.leaf_at(position)?
        {
            let offset = (position - start) as usize;
            let count = buffer.len().min(leaf.shape.size as usize - offset);
            let (piece, rest) = mem::take(&mut buffer).split_at_mut(count);
            reads.extend(leaf.fill(offset, piece));
            buffer = rest;
            position += count as u64;
        }
        Ok((position - self.position) as usize)
    }

    /// The chunk that holds a byte, and where it starts.
    fn leaf_at(&mut self, position: u64) -> Result<Option<(u64, Node)>> {
        let Some(root) = self.content.root.as_ref().filter(|root| position < root.shape.size) else { return Ok(None) };
        while self.path.pop_if(|span| !(span.start..span.end).contains(&position)).is_some() {}
        loop {
            let (start, node) = self.path.last().and_then(|span| span.child_at(position)).unwrap_or((0, root));
            if node.shape.height == 0 {
                return Ok(Some((start, node.clone())));
            }
            let span = Span { start, end: start + node.shape.size, children: node.children(self.content.chunks())? };
            self.path.push(span);
        }
    }
}

impl Span {
    fn child_at(&self, position: u64) -> Option<(u64, &Node)> {
        let mut end = self.start;
        let child = self.children.iter().find(|child| {
            end += child.shape.size;
            position < end
        })?;
        Some((end - child.shape.size, child))
    }
}
