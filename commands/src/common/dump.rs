//! What od and hexdump share: several files read as one, and the names of characters.

use std::slice;

use wentle_vfs::Errno;

use super::hex::is_printable;
use crate::{Context, Input, Recover, Result};

/// The ASCII names of the control characters, by their codes.
pub(crate) const CONTROL_NAMES: [&str; 32] = [
    "nul", "soh", "stx", "etx", "eot", "enq", "ack", "bel", "bs", "ht", "nl", "vt", "ff", "cr", "so", "si", "dle",
    "dc1", "dc2", "dc3", "dc4", "nak", "syn", "etb", "can", "em", "sub", "esc", "fs", "gs", "rs", "us",
];

/// A byte as itself, as an escape of C or in octal, aligned to the right.
pub(crate) fn escaped(byte: u8) -> [u8; 3] {
    match byte {
        0 => *b" \\0",
        7..=13 => [b' ', b'\\', b"abtnvfr"[usize::from(byte - 7)]],
        _ if is_printable(byte) => [b' ', b' ', byte],
        _ => [byte >> 6, byte >> 3 & 7, byte & 7].map(|digit| b'0' + digit),
    }
}

/// Opens an operand, or reports why it cannot.
pub(crate) type Open = for<'a> fn(&mut Context<'a>, &[u8]) -> Result<Option<Input<'a>>>;
/// Reports a failed read of an operand.
pub(crate) type Complain = fn(&mut Context<'_>, &[u8], Errno) -> Result<()>;

/// The content of several files in a row.
pub(crate) struct Joined<'a, 'n> {
    names: slice::Iter<'n, Vec<u8>>,
    current: Option<(&'n [u8], Input<'a>)>,
    open: Open,
    complain: Complain,
    /// How many more bytes may be read.
    left: u64,
}

impl<'a, 'n> Joined<'a, 'n> {
    pub fn new(names: &'n [Vec<u8>], open: Open, complain: Complain) -> Self {
        Self { names: names.iter(), current: None, open, complain, left: u64::MAX }
    }

    /// Opens files until one is open, and says whether one is.
    pub fn advance(&mut self, cx: &mut Context<'a>) -> Result<bool> {
        while self.current.is_none() {
            let Some(name) = self.names.next() else { return Ok(false) };
            self.current = (self.open)(cx, name)?.map(|input| (&name[..], input));
        }
        Ok(true)
    }

    /// Ends the input after `count` more bytes.
    pub fn limit(&mut self, count: u64) {
        self.left = count;
    }

    /// Passes over `count` bytes or all there are, and says how many that was.
    pub fn skip(&mut self, cx: &mut Context<'a>, count: u64) -> Result<u64> {
        let mut skipped = 0;
        while skipped < count && self.advance(cx)? {
            if let Some(file) = self.current.as_ref().and_then(|(_, input)| input.file()) {
                let step = file.metadata().size.saturating_sub(file.position()).min(count - skipped);
                file.seek(file.position() + step);
                skipped += step;
            }
            if skipped < count {
                skipped += self.take(cx, count - skipped, count - skipped, |_| {})? as u64;
            }
        }
        Ok(skipped)
    }

    /// Replaces `block` with the next `size` bytes, or with all that are left.
    pub fn read(&mut self, cx: &mut Context<'a>, block: &mut Vec<u8>, size: usize) -> Result<()> {
        block.clear();
        while block.len() < size && self.left > 0 && self.advance(cx)? {
            let wanted = self.left.min((size - block.len()) as u64);
            self.left -= self.take(cx, wanted, self.left, |bytes| block.extend_from_slice(bytes))? as u64;
        }
        Ok(())
    }

    /// Hands on up to `wanted` bytes of the open file, and closes it at its end. It reads no more than `ahead`, so
    /// that the next reader of a shared input gets the rest.
    fn take(&mut self, cx: &mut Context<'a>, wanted: u64, ahead: u64, pass: impl FnOnce(&[u8])) -> Result<usize> {
        let Some((name, input)) = &mut self.current else { return Ok(0) };
        let ahead = ahead.min(1 << 16) as usize;
        match input.fill_at_most(ahead).map(<[u8]>::len).read_error()? {
            Ok(0) => {}
            Ok(at_hand) => {
                let count = wanted.min(at_hand as u64) as usize;
                pass(input.consume(count));
                return Ok(count);
            }
            Err(errno) => (self.complain)(cx, name, errno)?,
        }
        self.current = None;
        Ok(0)
    }
}
