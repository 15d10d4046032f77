//! A chunk's signature: a Bloom filter of its grams, with one hash each.
//!
//! There are two kinds of gram. A *trigram* is three bytes with ASCII case folded. A *shape* is the kinds of five bytes
//! (capital, digit and so on), which lets a pattern without any literal, such as `[A-Z]{4}_[0-9]{4}`, use the index too.

use crate::content::ChunkId;

/// The layout of signatures. Rows of another version are ignored.
pub(crate) const VERSION: i64 = 1;

pub(super) const TRIGRAM: usize = 3;
pub(super) const SHAPE: usize = 5;
const KIND_BITS: usize = 3;

/// The sizes of a filter, as powers of two of its bits.
const LEAST_SIZE: u32 = 6;
const MOST_SIZE: u32 = 16;
/// In the first byte of a signature, beside the size.
const IS_ASCII: u8 = 0x80;

const KINDS: [u8; 256] = {
    let mut kinds = [0; 256];
    let mut byte = 0;
    while byte < kinds.len() {
        kinds[byte] = match byte as u8 {
            b'a'..=b'z' => 1,
            b'A'..=b'Z' => 2,
            b'0'..=b'9' => 3,
            b'_' => 4,
            b'\t'..=b'\r' | b' ' => 5,
            b'-' | b'.' | b'/' | b':' => 6,
            0x80.. => 7,
            _ => 0,
        };
        byte += 1;
    }
    kinds
};

pub(super) fn kind(byte: u8) -> u8 {
    KINDS[usize::from(byte)]
}

/// Folds case. It also joins some punctuation, which costs little and saves a branch.
pub(super) fn fold(byte: u8) -> u8 {
    byte | 0x20
}

/// The last bytes that were seen, as grams.
#[derive(Default, Clone, Copy)]
pub(super) struct Window {
    folded: u32,
    kinds: u32,
}

impl Window {
    #[inline(always)]
    pub(super) fn push(&mut self, folded: u8, kind: u8) {
        self.folded = self.folded << 8 | u32::from(folded);
        self.kinds = self.kinds << KIND_BITS | u32::from(kind);
    }

    #[inline(always)]
    pub(super) fn trigram(self) -> u16 {
        ((self.folded << (32 - 8 * TRIGRAM)).wrapping_mul(0x9e37_79b1) >> 16) as u16
    }

    #[inline(always)]
    pub(super) fn shape(self) -> u16 {
        ((self.kinds & ((1 << (KIND_BITS * SHAPE)) - 1)).wrapping_mul(0x85eb_ca6b) >> 16) as u16
    }
}

/// The stored form: a byte with the size and a flag, then the bits. A zero byte alone is "no signature".
#[derive(Debug, Clone, Copy)]
pub(crate) struct Signature<'a>(&'a [u8]);

impl<'a> Signature<'a> {
    pub(crate) const NONE: &'static [u8] = &[0];

    pub(crate) fn compute(chunk: &[u8]) -> Vec<u8> {
        // A search treats these as binary or as UTF-16, and has to see them to know.
        if memchr::memchr(0, chunk).is_some() || matches!(chunk, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            return Self::NONE.to_vec();
        }
        // A byte for each bit, since a plain store is much faster than setting a bit.
        let mut seen = vec![0u8; (2 * chunk.len()).next_power_of_two().clamp(1 << LEAST_SIZE, 1 << MOST_SIZE)];
        let (mask, mut window) = (seen.len() - 1, Window::default());
        for &byte in chunk {
            window.push(fold(byte), kind(byte));
            seen[usize::from(window.trigram()) & mask] = 1;
            seen[usize::from(window.shape()) & mask] = 1;
        }
        let pack = |eight: &[u8; 8]| (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        let mut bits: Vec<u8> = seen.as_chunks().0.iter().map(pack).collect();
        while let Some(half) = halved(&bits) {
            bits = half;
        }
        let header = (8 * bits.len()).ilog2() as u8 | if chunk.is_ascii() { IS_ASCII } else { 0 };
        [&[header], &bits[..]].concat()
    }

    /// Takes the signature at the start of `data`, or gives `None` if it is damaged.
    pub(super) fn split_off(data: &mut &'a [u8]) -> Option<Self> {
        let length = match u32::from(data.first()? & !IS_ASCII) {
            0 => 0,
            size @ LEAST_SIZE..=MOST_SIZE => (1 << size) / 8,
            _ => return None,
        };
        data.split_off(..1 + length).map(Self)
    }

    pub(crate) fn bytes(self) -> &'a [u8] {
        self.0
    }

    pub(super) fn is_ascii(self) -> bool {
        self.0[0] & IS_ASCII != 0
    }

    /// Whether the chunk may have a gram.
    #[inline]
    pub(super) fn may_have(self, gram: u16) -> bool {
        let bits = &self.0[1..];
        bits.is_empty() || bits[usize::from(gram / 8) & (bits.len() - 1)] >> (gram % 8) & 1 == 1
    }
}

/// The filter folded to half its size, unless more than two fifths of its bits would then be set.
fn halved(bits: &[u8]) -> Option<Vec<u8>> {
    let (low, high) = bits.split_at(bits.len() / 2);
    let half: Vec<u8> = low.iter().zip(high).map(|(low, high)| low | high).collect();
    let set: usize = half.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word).count_ones() as usize).sum();
    (8 * half.len() >= 1 << LEAST_SIZE && 5 * set <= 2 * 8 * half.len()).then_some(half)
}

/// The signatures of chunks with consecutive ids, one after another.
#[derive(Debug)]
pub(crate) struct SignatureRow {
    pub first: ChunkId,
    pub last: ChunkId,
    pub data: Vec<u8>,
}

impl SignatureRow {
    /// Large enough that a search of a whole store needs few rows, and small enough that a search of a folder does.
    const FULL: usize = 64 << 10;

    /// Whether any of its chunks has a signature.
    pub(crate) fn says_anything(&self) -> bool {
        self.data.iter().any(|&byte| byte != 0)
    }

    /// Each chunk with its signature, or none at all if the row is damaged.
    pub(crate) fn by_chunk(&self) -> impl Iterator<Item = (ChunkId, Signature<'_>)> {
        let mut data = &self.data[..];
        let mut signatures: Vec<_> = std::iter::from_fn(|| Signature::split_off(&mut data)).collect();
        if self.last.0.checked_sub(self.first.0) != Some(signatures.len() as i64 - 1) {
            signatures.clear();
        }
        (self.first.0..=self.last.0).map(ChunkId).zip(signatures)
    }

    /// Adds a new chunk's signature to the last of `rows`, or starts another row.
    pub(crate) fn add(rows: &mut Vec<Self>, id: ChunkId, signature: &[u8]) {
        match rows.last_mut().filter(|row| row.last.0 + 1 == id.0 && row.data.len() < Self::FULL) {
            Some(row) => {
                row.last = id;
                row.data.extend_from_slice(signature);
            }
            None => rows.push(Self { first: id, last: id, data: signature.to_vec() }),
        }
    }
}
