//! The block that describes a member, in the GNU and ustar formats, and the pax records that amend it.

use std::ops::Range;

use bstr::ByteSlice;

use crate::common::nul::before_nul;
use crate::{Failure, Result, bytes};

pub(super) const BLOCK: usize = 512;
pub(super) type Block = [u8; BLOCK];

const NAME: Range<usize> = 0..100;
const MODE: Range<usize> = 100..108;
const OWNER_ID: Range<usize> = 108..116;
const GROUP_ID: Range<usize> = 116..124;
const SIZE: Range<usize> = 124..136;
const MODIFIED: Range<usize> = 136..148;
const SUM: Range<usize> = 148..156;
const KIND: usize = 156;
const TARGET: Range<usize> = 157..257;
const MAGIC: Range<usize> = 257..265;
const OWNER: Range<usize> = 265..297;
const GROUP: Range<usize> = 297..329;
const DEVICE: Range<usize> = 329..345;
const PREFIX: Range<usize> = 345..500;

const GNU: &[u8] = b"ustar  ";
const USTAR: &[u8] = b"ustar\x0000";

pub(super) const FILE: u8 = b'0';
pub(super) const HARD_LINK: u8 = b'1';
pub(super) const LINK: u8 = b'2';
pub(super) const DIRECTORY: u8 = b'5';
pub(super) const LONG_NAME: u8 = b'L';
pub(super) const LONG_TARGET: u8 = b'K';
pub(super) const PAX: u8 = b'x';
pub(super) const PAX_GLOBAL: u8 = b'g';

#[derive(Default, Clone, Copy, PartialEq)]
pub(super) enum Format {
    #[default]
    Gnu,
    Ustar,
}

impl Format {
    pub fn named(name: &[u8]) -> Result<Self> {
        match name {
            b"gnu" => Ok(Self::Gnu),
            b"ustar" => Ok(Self::Ustar),
            b"v7" | b"oldgnu" | b"pax" | b"posix" => {
                Err(Failure::unsupported("this format for tar", "use gnu or ustar"))
            }
            _ => Err(Failure::usage(bytes![name, ": Invalid archive format"])),
        }
    }
}

/// A user or a group.
#[derive(Default, Clone)]
pub(super) struct Account {
    pub name: Vec<u8>,
    pub id: u64,
}

#[derive(Default)]
pub(super) struct Member {
    pub name: Vec<u8>,
    pub kind: u8,
    pub mode: u32,
    pub owner: Account,
    pub group: Account,
    pub size: u64,
    pub modified: i64,
    pub nanos: u32,
    pub target: Vec<u8>,
}

/// The zeros that fill the last block of `size` bytes.
pub(super) fn padding(size: u64) -> usize {
    (size.wrapping_neg() % BLOCK as u64) as usize
}

/// The zeros that end an archive of `length` bytes: two blocks, and the rest of a record.
pub(super) fn end_padding(length: u64) -> usize {
    ((length + 2 * BLOCK as u64).next_multiple_of(20 * BLOCK as u64) - length) as usize
}

fn sum(block: &Block) -> i64 {
    block.iter().enumerate().map(|(at, &byte)| i64::from(if SUM.contains(&at) { b' ' } else { byte })).sum()
}

pub(super) fn text(field: &[u8]) -> Vec<u8> {
    before_nul(field).to_vec()
}

/// Octal digits, or base 256 if the top bit is set.
fn number(field: &[u8]) -> Option<i64> {
    if let [first @ (0x80 | 0xff), rest @ ..] = field {
        let start = if *first == 0xff { -1 } else { 0 };
        return rest.iter().fold(start, |sum: i128, &byte| sum << 8 | i128::from(byte)).try_into().ok();
    }
    match text(field).trim_ascii() {
        [] => Some(0),
        digits => i64::from_str_radix(digits.to_str().ok()?, 8).ok(),
    }
}

fn put_number(field: &mut [u8], value: i64) {
    let width = field.len() - 1;
    if (0..1 << (3 * width)).contains(&value) {
        field.copy_from_slice(format!("{value:0width$o}\0").as_bytes());
    } else {
        field.copy_from_slice(&i128::from(value).to_be_bytes()[15 - width..]);
        field[0] |= 0x80;
    }
}

fn put_text(field: &mut [u8], text: &[u8]) {
    field.iter_mut().zip(text).for_each(|(place, byte)| *place = *byte);
}

impl Member {
    /// `None` if the block is no header.
    pub fn decode(block: &Block) -> Option<Self> {
        number(&block[SUM]).filter(|&stated| stated == sum(block))?;
        let unsigned = |field: Range<usize>| u64::try_from(number(&block[field])?).ok();
        let mut name = text(&block[NAME]);
        if block[MAGIC].starts_with(b"ustar\0") && block[PREFIX.start] != 0 {
            name = bytes![text(&block[PREFIX]), "/", name];
        }
        Some(Self {
            name,
            kind: if block[KIND] == 0 { FILE } else { block[KIND] },
            mode: unsigned(MODE)? as u32 & 0o7777,
            owner: Account { name: text(&block[OWNER]), id: unsigned(OWNER_ID)? },
            group: Account { name: text(&block[GROUP]), id: unsigned(GROUP_ID)? },
            size: if block[KIND] == HARD_LINK { 0 } else { unsigned(SIZE)? },
            modified: number(&block[MODIFIED])?,
            nanos: 0,
            target: text(&block[TARGET]),
        })
    }

    /// The header, after the members that carry a long name or target.
    pub fn encode(&self, format: Format) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        if format == Format::Ustar {
            let fits = |at: &usize| self.name[*at] == b'/' && *at <= PREFIX.len() && at + 1 < self.name.len();
            let cut = (1..self.name.len()).rev().find(fits).filter(|_| self.name.len() > NAME.len());
            let (prefix, name) = cut.map_or((&[][..], &self.name[..]), |at| (&self.name[..at], &self.name[at + 1..]));
            if name.len().max(self.target.len()) > NAME.len() || !(0..1 << 33).contains(&self.modified) {
                return Err(Failure::unsupported("a member that ustar cannot hold", "leave out --format"));
            }
            return Ok(self.block(prefix, name, USTAR).to_vec());
        }
        for (kind, long) in [(LONG_TARGET, &self.target), (LONG_NAME, &self.name)] {
            if long.len() > NAME.len() {
                let size = long.len() as u64 + 1;
                let carrier = Self { kind, mode: 0o644, size, ..Self::default() };
                out.extend(bytes![carrier.block(b"", b"././@LongLink", GNU), long]);
                out.resize(out.len() + 1 + padding(size), 0);
            }
        }
        out.extend(self.block(b"", &self.name, GNU));
        Ok(out)
    }

    fn block(&self, prefix: &[u8], name: &[u8], magic: &[u8]) -> Block {
        let mut block = [0; BLOCK];
        block[KIND] = self.kind;
        if magic == USTAR {
            block[DEVICE].chunks_mut(8).for_each(|number| put_number(number, 0));
        }
        for (field, text) in [(NAME, name), (PREFIX, prefix), (MAGIC, magic), (TARGET, &self.target)] {
            put_text(&mut block[field], text);
        }
        for (name, id, account) in [(OWNER, OWNER_ID, &self.owner), (GROUP, GROUP_ID, &self.group)] {
            put_text(&mut block[name.start..name.end - 1], &account.name);
            put_number(&mut block[id], account.id as i64);
        }
        for (field, value) in [(MODE, self.mode.into()), (SIZE, self.size as i64), (MODIFIED, self.modified)] {
            put_number(&mut block[field], value);
        }
        let stated = format!("{:06o}\0 ", sum(&block));
        put_text(&mut block[SUM], stated.as_bytes());
        block
    }

    /// Applies records of the form `LENGTH KEY=VALUE\n`. `None` if one is malformed or changes how content is stored.
    pub fn amend(&mut self, mut records: &[u8]) -> Option<()> {
        fn decimal<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
            digits.to_str().ok()?.parse().ok()
        }
        while let Some((length, _)) = records.split_once_str(" ") {
            let (record, rest) = records.split_at_checked(decimal(length)?)?;
            let (key, value) = record.get(length.len() + 1..)?.strip_suffix(b"\n")?.split_once_str("=")?;
            match key {
                b"path" => self.name = text(value),
                b"linkpath" => self.target = text(value),
                b"uname" => self.owner.name = text(value),
                b"gname" => self.group.name = text(value),
                b"uid" => self.owner.id = decimal(value)?,
                b"gid" => self.group.id = decimal(value)?,
                b"size" => self.size = decimal::<i64>(value)?.try_into().ok()?,
                b"mtime" => {
                    let (seconds, fraction) = value.split_once_str(".").unwrap_or((value, b""));
                    (self.modified, self.nanos) = (decimal(seconds)?, decimal(&bytes![fraction, "000000000"][..9])?);
                }
                b"atime" | b"ctime" | b"comment" | b"charset" => {}
                _ if key.starts_with(b"SCHILY.xattr.") => {}
                _ => return None,
            }
            records = rest;
        }
        Some(())
    }
}
