//! The gzip file format, read and written a block at a time so that no content has to fit in memory.

use crc32fast::Hasher;
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use wentle_runtime::Task;

use crate::{Failure, Input, Output, Result, bytes};

pub const MAGIC: &[u8] = b"\x1f\x8b";
pub const INEXACT: &str = "the compressed data is valid gzip, but its size and checksum can differ from GNU gzip's";
const DEFLATE: u8 = 8;
const UNIX: u8 = 3;
const HAS_HEADER_SUM: u8 = 2;
const HAS_EXTRA: u8 = 4;
const HAS_NAME: u8 = 8;
const HAS_COMMENT: u8 = 16;
const TRAILER: u64 = 8;
const BLOCK: usize = 64 * 1024;
/// Below this many bytes zlib and gzip compress text alike. Beyond it they end their blocks in different places.
const ALIKE: u64 = 4096;

/// What a member records of the file that it was made from.
#[derive(Default)]
pub struct Origin {
    pub name: Option<Vec<u8>>,
    /// Seconds since 1970, or 0.
    pub modified: u32,
}

/// The bytes that have gone through, for `-v` and `-l`.
#[derive(Default, Clone, Copy)]
pub struct Sizes {
    pub plain: u64,
    pub packed: u64,
    /// The part of `packed` that is header and trailer.
    pub framing: u64,
}

pub struct Encoder {
    has_nul: bool,
    deflate: Compress,
    sum: Hasher,
    framing: u64,
    block: Vec<u8>,
}

impl Encoder {
    pub fn start(out: &mut Output<'_>, level: u32, origin: &Origin) -> Result<Self> {
        let flags = if origin.name.is_some() { HAS_NAME } else { 0 };
        let effort = match level {
            1 => 4,
            9 => 2,
            _ => 0,
        };
        let name = origin.name.as_ref().map(|name| bytes![name, "\0"]).unwrap_or_default();
        let header = bytes![MAGIC, [DEFLATE, flags], origin.modified.to_le_bytes(), [effort, UNIX], name];
        out.write(&header)?;
        let deflate = Compress::new(Compression::new(level), false);
        Ok(Self {
            has_nul: false,
            deflate,
            sum: Hasher::new(),
            framing: header.len() as u64 + TRAILER,
            block: Vec::with_capacity(BLOCK),
        })
    }

    pub fn write(&mut self, out: &mut Output<'_>, mut plain: &[u8]) -> Result<()> {
        self.sum.update(plain);
        self.has_nul |= plain.contains(&0);
        while !plain.is_empty() {
            let before = self.deflate.total_in();
            self.step(out, plain, FlushCompress::None)?;
            plain = &plain[(self.deflate.total_in() - before) as usize..];
        }
        Ok(())
    }

    /// Whether the real gzip might compress what has been written to other bytes, which calls for [`INEXACT`].
    pub fn is_inexact(&self) -> bool {
        self.has_nul || self.deflate.total_in() >= ALIKE
    }

    fn step(&mut self, out: &mut Output<'_>, plain: &[u8], flush: FlushCompress) -> Result<Status> {
        self.block.clear();
        let status = self.deflate.compress_vec(plain, &mut self.block, flush);
        out.write(&self.block)?;
        status.map_err(|error| Failure::fatal(error.to_string()))
    }

    pub fn finish(mut self, out: &mut Output<'_>) -> Result<Sizes> {
        while self.step(out, b"", FlushCompress::Finish)? != Status::StreamEnd {}
        let plain = self.deflate.total_in();
        out.write(bytes![self.sum.finalize().to_le_bytes(), (plain as u32).to_le_bytes()])?;
        Ok(Sizes { plain, packed: self.deflate.total_out() + self.framing, framing: self.framing })
    }
}

/// What is wrong with a compressed stream.
#[derive(Clone, Copy, PartialEq)]
pub enum Damage {
    NotGzip,
    Truncated,
    Corrupt,
    WrongSum,
    WrongLength,
    WrongSumAndLength,
    /// The members are sound, but something else follows them.
    TrailingGarbage,
}

impl Damage {
    /// What gzip prints about it.
    pub fn message(self, name: &[u8]) -> Vec<u8> {
        let problem = match self {
            Self::NotGzip => "not in gzip format",
            Self::Truncated => "unexpected end of file",
            Self::Corrupt => "invalid compressed data--format violated",
            Self::WrongSum => "invalid compressed data--crc error",
            Self::WrongLength => "invalid compressed data--length error",
            Self::WrongSumAndLength => return [Self::WrongSum.message(name), Self::WrongLength.message(name)].concat(),
            Self::TrailingGarbage => "decompression OK, trailing garbage ignored",
        };
        bytes!["\ngzip: ", name, ": ", problem, "\n"]
    }
}

/// Reads the members of a stream as one content.
pub struct Decoder {
    inflate: Decompress,
    sum: Hasher,
    has_ended: bool,
    pub origin: Origin,
    pub sizes: Sizes,
    /// The checksum that the last member states.
    pub stated_sum: u32,
    /// Why the content ended, if that was not a clean end.
    pub damage: Option<Damage>,
}

impl Decoder {
    /// Reads the first header. If it is [`Damage::NotGzip`], nothing has been consumed.
    pub fn start(input: &mut Input<'_>) -> Result<Self> {
        let (sum, origin, sizes) = Default::default();
        let inflate = Decompress::new(false);
        let mut decoder = Self { inflate, sum, has_ended: false, origin, sizes, stated_sum: 0, damage: None };
        match input.peek(4)? {
            [] | [1..=u8::MAX] => decoder.damage = Some(Damage::Truncated),
            [0x1f, 0x8b, ..] => decoder.origin = decoder.read_header(input)?,
            [0x1f, 0x1e | 0x9d | 0x9e | 0xa0, ..] | [b'P', b'K', 3, 4, ..] => {
                return Err(Failure::unsupported("reading zip, compress or pack data", "only gzip data can be read"));
            }
            _ => decoder.damage = Some(Damage::NotGzip),
        }
        Ok(decoder)
    }

    /// The next `count` bytes. Zeros stand in for what is missing.
    fn take(&mut self, input: &mut Input<'_>, count: usize) -> Result<Vec<u8>> {
        let found = input.peek(count)?.len().min(count);
        let mut taken = input.consume(found).to_vec();
        if found < count {
            self.damage = Some(Damage::Truncated);
        }
        taken.resize(count, 0);
        self.sizes.packed += count as u64;
        Ok(taken)
    }

    fn take_number(&mut self, input: &mut Input<'_>, length: usize) -> Result<u32> {
        Ok(self.take(input, length)?.iter().rfold(0, |number, &byte| number << 8 | u32::from(byte)))
    }

    fn take_text(&mut self, input: &mut Input<'_>) -> Result<Vec<u8>> {
        let text = input.line(0)?.unwrap_or_default();
        self.sizes.packed += text.len() as u64;
        Ok(text.strip_suffix(b"\0").unwrap_or(text).to_vec())
    }

    fn read_header(&mut self, input: &mut Input<'_>) -> Result<Origin> {
        let before = self.sizes.packed;
        let start = self.take(input, 4)?;
        let flags = start[3];
        if self.damage.is_none() && (start[2] != DEFLATE || flags >= 2 * HAS_COMMENT) {
            return Err(Failure::unsupported("gzip data with an unknown method or flags", "the file is damaged"));
        }
        let mut origin = Origin { name: None, modified: self.take_number(input, 4)? };
        self.take(input, 2)?;
        if flags & HAS_EXTRA != 0 {
            let length = self.take_number(input, 2)?;
            self.take(input, length as usize)?;
        }
        if flags & HAS_NAME != 0 {
            origin.name = Some(self.take_text(input)?);
        }
        if flags & HAS_COMMENT != 0 {
            self.take_text(input)?;
        }
        if flags & HAS_HEADER_SUM != 0 {
            self.take(input, 2)?;
        }
        self.sizes.framing = if before == 0 { self.sizes.packed + TRAILER } else { 0 };
        Ok(origin)
    }

    /// Appends the next block of content to `plain`, and says whether there was one.
    pub fn read(&mut self, task: Task<'_>, input: &mut Input<'_>, plain: &mut Vec<u8>) -> Result<bool> {
        let start = plain.len();
        plain.reserve(BLOCK);
        while plain.len() == start && !self.has_ended && self.damage.is_none() {
            let is_dry = input.peek(1)?.is_empty();
            let before = self.inflate.total_in();
            let status = self.inflate.decompress_vec(input.buffered(), plain, FlushDecompress::None);
            let used = self.inflate.total_in() - before;
            input.consume(used as usize);
            let fresh = &plain[start..];
            task.tick_by(1 + fresh.len() / 64)?;
            self.sum.update(fresh);
            self.sizes.packed += used;
            self.sizes.plain += fresh.len() as u64;
            match status {
                Ok(Status::StreamEnd) => self.end_member(input)?,
                Ok(_) if is_dry && fresh.is_empty() => self.damage = Some(Damage::Truncated),
                Ok(_) => {}
                Err(_) => self.damage = Some(Damage::Corrupt),
            }
        }
        Ok(plain.len() > start)
    }

    fn end_member(&mut self, input: &mut Input<'_>) -> Result<()> {
        self.stated_sum = self.take_number(input, 4)?;
        let has_length = self.take_number(input, 4)? == self.inflate.total_out() as u32;
        let has_sum = self.stated_sum == std::mem::take(&mut self.sum).finalize();
        self.damage = self.damage.or(match (has_sum, has_length) {
            (true, true) => None,
            (false, true) => Some(Damage::WrongSum),
            (true, false) => Some(Damage::WrongLength),
            (false, false) => Some(Damage::WrongSumAndLength),
        });
        match input.peek(2)? {
            _ if self.damage.is_some() => {}
            [0x1f, 0x8b, ..] => {
                self.inflate.reset(false);
                self.read_header(input)?;
            }
            [1..=u8::MAX] => self.damage = Some(Damage::Truncated),
            _ => {
                // Tapes pad with zeros.
                while input.peek(1)?.first() == Some(&0) {
                    input.consume(input.buffered().iter().take_while(|&&byte| byte == 0).count());
                }
                self.has_ended = true;
                self.damage = (!input.buffered().is_empty()).then_some(Damage::TrailingGarbage);
            }
        }
        Ok(())
    }
}
