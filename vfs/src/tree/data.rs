//! The content of a file that the call is changing, charged to its budget.

use std::ops::Range;
use std::rc::Rc;

use wentle_runtime::{Budget, Reservation, Stop};

use crate::content::{Content, ContentBuilder, MAX_CHUNK};
use crate::store::StoreError;

/// Why content could not be changed.
pub(super) enum DataError {
    Stop(Stop),
    Store(StoreError),
}

impl From<Stop> for DataError {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<StoreError> for DataError {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

pub(super) type Result<T> = std::result::Result<T, DataError>;

pub(super) struct Data {
    /// The content, unless `builder` has grown since.
    settled: Content,
    /// Kept between writes at the end, so that each costs only its own bytes.
    builder: Option<ContentBuilder>,
    /// Counts changes, so that a reader knows when to look again.
    generation: u64,
    held: Reservation,
}

impl Data {
    pub(super) fn new(content: Content, budget: &Rc<Budget>) -> Self {
        Self { settled: content, builder: None, generation: 0, held: budget.reservation() }
    }

    pub(super) fn len(&self) -> u64 {
        self.builder.as_ref().map_or(self.settled.len(), ContentBuilder::len)
    }

    pub(super) fn generation(&self) -> u64 {
        self.generation
    }

    pub(super) fn content(&self) -> Content {
        match &self.builder {
            Some(builder) if builder.len() != self.settled.len() => builder.content(),
            _ => self.settled.clone(),
        }
    }

    /// The content for a reader. The file is taken to be complete, so that no second copy of its end is kept.
    pub(super) fn settle(&mut self) -> Content {
        if let Some(builder) = self.builder.take() {
            self.settled = builder.finish();
        }
        self.settled.clone()
    }

    pub(super) fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.held.grow(bytes.len())?;
        if offset >= self.len() {
            self.extend_to(offset)?.write(bytes);
            return Ok(());
        }
        let content = self.settle().overwritten(offset, bytes)?;
        self.replace(content)
    }

    /// Writes a range of other content at or after the end, sharing its chunks.
    pub(super) fn share(&mut self, offset: u64, source: &Content, range: Range<u64>) -> Result<()> {
        let len = range.end - range.start;
        if offset == 0 && len == source.len() {
            return self.replace(source.clone());
        }
        // The chunks at both ends are copied. Those in memory are charged again, as their file may go first.
        self.held.grow(len.min(source.pending_bytes() + 2 * MAX_CHUNK as u64) as usize)?;
        Ok(self.extend_to(offset)?.append_range(source, range)?)
    }

    pub(super) fn set_len(&mut self, len: u64) -> Result<()> {
        let content = if len == 0 { Content::default() } else { self.settle().resized(len)? };
        self.replace(content)
    }

    pub(super) fn clear(&mut self) {
        self.held.shrink(usize::MAX);
        self.settled = Content::default();
        self.builder = None;
        self.generation += 1;
    }

    fn replace(&mut self, content: Content) -> Result<()> {
        self.held.resize(content.pending_bytes() as usize)?;
        self.settled = content;
        self.builder = None;
        self.generation += 1;
        Ok(())
    }

    fn extend_to(&mut self, offset: u64) -> Result<&mut ContentBuilder> {
        self.generation += 1;
        let builder = match self.builder.take() {
            Some(builder) => builder,
            None => {
                if self.settled.pending_bytes() == 0 {
                    // The last stored chunk is copied into memory.
                    self.held.grow(self.settled.len().min(MAX_CHUNK as u64) as usize)?;
                }
                self.settled.builder()?
            }
        };
        let builder = self.builder.insert(builder);
        let gap = offset - builder.len();
        if gap > 0 {
            self.held.grow(gap.min(2 * MAX_CHUNK as u64) as usize)?;
            builder.write_zeros(gap);
        }
        Ok(builder)
    }
}
