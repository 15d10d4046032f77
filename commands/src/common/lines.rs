//! Splits a block of text into lines.

use std::ops::Range;

/// Where each line of `block` lies, without its `delimiter`. The last line may lack one.
pub fn line_spans(block: &[u8], delimiter: u8) -> impl Iterator<Item = Range<usize>> {
    let unfinished = block.last().is_some_and(|&last| last != delimiter).then_some(block.len());
    let mut start = 0;
    memchr::memchr_iter(delimiter, block).chain(unfinished).map(move |end| std::mem::replace(&mut start, end + 1)..end)
}

/// Each line of `block`, without its `delimiter`.
pub fn split_lines(block: &[u8], delimiter: u8) -> impl Iterator<Item = &[u8]> {
    line_spans(block, delimiter).map(|span| &block[span])
}
