//! The compressors that an archive can go through.

use bstr::ByteSlice;
use wentle_runtime::Task;

use crate::programs::{bzip2, gzip};
use crate::{Failure, Input, Output, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Compressor {
    Gzip,
    Bzip2,
    /// One that is not here.
    Other,
}

impl Compressor {
    pub fn named(program: &[u8]) -> Self {
        match program {
            b"gzip" => Self::Gzip,
            b"bzip2" => Self::Bzip2,
            _ => Self::Other,
        }
    }

    pub fn of_suffix(archive: &[u8]) -> Option<Self> {
        match archive.rsplit_once_str(".")?.1 {
            b"gz" | b"tgz" | b"taz" => Some(Self::Gzip),
            b"bz2" | b"tbz" | b"tbz2" | b"tz2" => Some(Self::Bzip2),
            b"Z" | b"taZ" | b"lz" | b"lzma" | b"tlz" | b"lzo" | b"xz" | b"txz" | b"zst" | b"tzst" => Some(Self::Other),
            _ => None,
        }
    }

    pub fn of_content(start: &[u8]) -> Option<Self> {
        let others: [&[u8]; 4] = [b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"\x1f\x9d", b"LZIP"];
        let known = [(gzip::format::MAGIC, Self::Gzip), (bzip2::format::MAGIC, Self::Bzip2)];
        let mut all = known.into_iter().chain(others.map(|magic| (magic, Self::Other)));
        all.find(|(magic, _)| start.starts_with(magic)).map(|(_, compressor)| compressor)
    }

    pub fn option(self) -> Result<&'static str> {
        match self {
            Self::Gzip => Ok("-z"),
            Self::Bzip2 => Ok("-j"),
            Self::Other => Err(absent()),
        }
    }
}

fn absent() -> Failure {
    Failure::unsupported("an archive with another compressor than gzip or bzip2", "use -z or -j")
}

pub(super) enum Encoder {
    Gzip(Box<gzip::format::Encoder>),
    Bzip2(bzip2::format::Encoder),
}

impl Encoder {
    pub fn start(compressor: Compressor, task: Task<'_>, out: &mut Output<'_>) -> Result<Self> {
        Ok(match compressor {
            Compressor::Gzip => Self::Gzip(gzip::format::Encoder::start(out, 6, &Default::default())?.into()),
            Compressor::Bzip2 => Self::Bzip2(bzip2::format::Encoder::start(task, bzip2::format::BEST)?),
            Compressor::Other => return Err(absent()),
        })
    }

    pub fn write(&mut self, out: &mut Output<'_>, plain: &[u8]) -> Result<()> {
        match self {
            Self::Gzip(encoder) => encoder.write(out, plain),
            Self::Bzip2(encoder) => encoder.write(out, plain),
        }
    }

    pub fn finish(self, out: &mut Output<'_>) -> Result<()> {
        match self {
            Self::Gzip(encoder) => encoder.finish(out).map(drop),
            Self::Bzip2(encoder) => encoder.finish(out).map(drop),
        }
    }
}

pub(super) enum Decoder {
    Gzip(gzip::format::Decoder),
    Bzip2(bzip2::format::Decoder),
}

impl Decoder {
    pub fn start(compressor: Compressor, task: Task<'_>, input: &mut Input<'_>) -> Result<Self> {
        match compressor {
            Compressor::Gzip => gzip::format::Decoder::start(input).map(Self::Gzip),
            Compressor::Bzip2 => bzip2::format::Decoder::start(task).map(Self::Bzip2),
            Compressor::Other => Err(absent()),
        }
    }

    /// Appends the next block of content to `plain`, and says whether there was one.
    pub fn read(&mut self, task: Task<'_>, input: &mut Input<'_>, plain: &mut Vec<u8>) -> Result<bool> {
        match self {
            Self::Gzip(decoder) => decoder.read(task, input, plain),
            Self::Bzip2(decoder) => decoder.read(task, input, plain),
        }
    }

    /// What the real tar's child says about a damaged stream, and its exit status.
    pub fn complaint(&self) -> Option<(Vec<u8>, u8)> {
        match self {
            Self::Gzip(decoder) => decoder.damage.map(|damage| {
                (damage.message(b"stdin"), if damage == gzip::format::Damage::TrailingGarbage { 2 } else { 1 })
            }),
            Self::Bzip2(decoder) => decoder.damage.map(|damage| {
                use bzip2::format::{Damage, STDIN, STDOUT};
                (damage.message("bzip2", STDIN, STDOUT), if damage == Damage::TrailingGarbage { 0 } else { 2 })
            }),
        }
    }
}
