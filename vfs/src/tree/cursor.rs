//! Reading content from any offset, in pieces of any size.

use std::ops::Range;

use crate::content::{Content, ContentReader};
use crate::store::StoreError;

/// Smaller reads are served from a buffer of this size, so that reading a line at a time is not a query a line.
const WINDOW: usize = 16 << 10;

pub(super) struct Cursor {
    reader: ContentReader,
    /// The generation of the pending data that is being read.
    pub(super) generation: u64,
    window: Vec<u8>,
    window_start: u64,
}

impl Cursor {
    pub(super) fn new(content: &Content, generation: u64) -> Self {
        Self { reader: content.reader(), generation, window: Vec::new(), window_start: 0 }
    }

    pub(super) fn content(&self) -> &Content {
        self.reader.content()
    }

    /// Appends `most` bytes from `offset` to `into`, or as many as there are. `expect` hears first of each range that is
    /// to come from the content.
    pub(super) fn read(
        &mut self,
        offset: u64,
        into: &mut Vec<u8>,
        most: usize,
        expect: impl Fn(&Content, Range<u64>) -> Result<(), StoreError>,
    ) -> Result<usize, StoreError> {
        let fetch = |reader: &mut ContentReader, into: &mut Vec<u8>, count: usize| {
            expect(reader.content(), offset..offset + count as u64)?;
            fetch(reader, offset, into, count)
        };
        let left = self.content().len().saturating_sub(offset);
        let count = left.min(most as u64) as usize;
        if count == 0 {
            return Ok(0);
        }
        if self.buffered(offset, count).is_none() && count < WINDOW && (count as u64) < left {
            self.window.clear();
            self.window_start = offset;
            fetch(&mut self.reader, &mut self.window, left.min(WINDOW as u64) as usize)?;
        }
        match self.buffered(offset, count) {
            Some(bytes) => into.extend_from_slice(bytes),
            None => fetch(&mut self.reader, into, count)?,
        }
        Ok(count)
    }

    fn buffered(&self, offset: u64, count: usize) -> Option<&[u8]> {
        let start = usize::try_from(offset.checked_sub(self.window_start)?).ok()?;
        self.window.get(start..)?.get(..count)
    }
}

fn fetch(reader: &mut ContentReader, offset: u64, into: &mut Vec<u8>, count: usize) -> Result<(), StoreError> {
    let start = into.len();
    into.resize(start + count, 0);
    reader.seek(offset);
    reader.read(&mut into[start..]).map(drop).inspect_err(|_| into.truncate(start))
}

/// How many newlines come before `offset`.
pub(super) fn newlines_before(content: &Content, offset: u64) -> Result<u64, StoreError> {
    if offset == 0 {
        return Ok(0);
    }
    let (mut low, mut high) = (0, content.newlines());
    while low < high {
        let middle = high - (high - low) / 2;
        if content.line_offset(middle)? <= offset {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    Ok(low)
}
