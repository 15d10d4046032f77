//! Reads the members of an archive in turn.

use wentle_runtime::{Reservation, Task};

use super::compression::{Compressor, Decoder};
use super::header::{self, BLOCK, Block, Member, padding};
use super::{Flag, Tar, cannot, fatal};
use crate::{Context, Failure, Input, Recover, Result, bytes};

pub(super) struct Reader<'a> {
    task: Task<'a>,
    input: Input<'a>,
    decoder: Option<Decoder>,
    /// What has been read, from `start` on.
    buffer: Vec<u8>,
    start: usize,
    ignores_zeros: bool,
    /// How many blocks have been consumed, and how many of them belong to members.
    blocks: u64,
    pub used_blocks: u64,
    /// The blocks that are left of the current member.
    remaining: u64,
    global_records: Vec<u8>,
    memory: Reservation,
}

const NOT_AN_ARCHIVE: &str = "This does not look like a tar archive";

impl<'a> Reader<'a> {
    pub fn open(tar: &Tar, cx: &mut Context<'a>) -> Result<Self> {
        let mut compressor = tar.compressor;
        let mut input = match &tar.archive {
            Some(name) => cx.open(name)?.map_err(|errno| tar.cannot_open(cx, errno, compressor))?,
            None => cx.stdin(),
        };
        let first = input.peek(BLOCK).read_error()?.map_err(|errno| {
            let name = tar.archive.as_deref().unwrap_or(b"-");
            fatal(bytes![cannot(cx, "read", name, errno), "\ntar: At beginning of tape, quitting now"])
        })?;
        if compressor.is_none() && first.first_chunk().and_then(Member::decode).is_none() {
            compressor = Compressor::of_content(first);
            match compressor {
                Some(_) if tar.edits_archive() => return Err(fatal("Cannot update compressed archives")),
                Some(found) if tar.archive.is_none() => {
                    return Err(fatal(format!("Archive is compressed. Use {} option", found.option()?)));
                }
                None if first.len() < BLOCK && !(first.is_empty() && tar.edits_archive()) => {
                    cx.error(NOT_AN_ARCHIVE)?
                }
                _ => {}
            }
            compressor = compressor.or(tar.compressor_of_suffix().filter(|_| !tar.edits_archive()));
        }
        let decoder = compressor.map(|compressor| Decoder::start(compressor, cx.task, &mut input)).transpose()?;
        Ok(Self {
            task: cx.task,
            input,
            decoder,
            buffer: Vec::new(),
            start: 0,
            ignores_zeros: tar.has(Flag::IgnoreZeros),
            blocks: 0,
            used_blocks: 0,
            remaining: 0,
            global_records: Vec::new(),
            memory: cx.reservation(),
        })
    }

    fn read_more(&mut self, cx: &mut Context<'_>) -> Result<bool> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let Some(decoder) = &mut self.decoder else {
            return Ok(self.input.block()?.map(|block| self.buffer.extend_from_slice(block)).is_some());
        };
        let has_more = decoder.read(self.task, &mut self.input, &mut self.buffer)?;
        if !has_more && let Some((message, status)) = decoder.complaint() {
            cx.write_stderr(message)?;
            if self.remaining == 0 && status != 0 {
                return Err(fatal(format!("Child returned status {status}")));
            }
            self.decoder = None;
            while self.input.block()?.is_some() {}
        }
        Ok(has_more)
    }

    /// Up to `most` whole blocks, or nothing at the end.
    fn take(&mut self, cx: &mut Context<'_>, most: u64) -> Result<&[u8]> {
        while self.buffer.len() - self.start < BLOCK && self.read_more(cx)? {}
        let count = (((self.buffer.len() - self.start) / BLOCK) as u64).min(most);
        let from = self.start;
        self.start += count as usize * BLOCK;
        self.blocks += count;
        Ok(&self.buffer[from..self.start])
    }

    fn block(&mut self, cx: &mut Context<'_>) -> Result<Option<Block>> {
        self.task.tick()?;
        Ok(self.take(cx, 1)?.first_chunk().copied())
    }

    /// Gives `sink` the content of the current member, and says whether the archive had all of it.
    pub fn content(
        &mut self,
        cx: &mut Context<'a>,
        mut size: u64,
        mut sink: impl FnMut(&mut Context<'a>, &[u8]) -> Result<()>,
    ) -> Result<bool> {
        while self.remaining > 0 {
            let piece = self.take(cx, self.remaining)?;
            let (length, wanted) = (piece.len(), size.min(piece.len() as u64));
            if length == 0 {
                return Ok(false);
            }
            sink(cx, &piece[..wanted as usize])?;
            size -= wanted;
            self.remaining -= (length / BLOCK) as u64;
        }
        self.used_blocks = self.blocks;
        Ok(true)
    }

    pub fn skip_content(&mut self, cx: &mut Context<'a>) -> Result<()> {
        if self.content(cx, 0, |_, _| Ok(()))? { Ok(()) } else { Err(cut_short()) }
    }

    /// The next header, after what is left of the last member and any blocks that are no header.
    fn header(&mut self, cx: &mut Context<'a>) -> Result<Option<Member>> {
        self.skip_content(cx)?;
        let mut is_lost = false;
        while let Some(block) = self.block(cx)? {
            if block == [0; BLOCK] {
                is_lost = false;
                if self.ignores_zeros {
                    continue;
                }
                let number = self.blocks;
                if self.block(cx)? != Some([0; BLOCK]) {
                    cx.warn(bytes!["A lone zero block at ", number])?;
                }
                break;
            } else if let Some(member) = Member::decode(&block) {
                return Ok(Some(member));
            } else if !std::mem::replace(&mut is_lost, true) {
                if self.blocks == 1 {
                    cx.error(NOT_AN_ARCHIVE)?;
                }
                cx.error("Skipping to next header")?;
            }
        }
        Ok(None)
    }

    fn expect_content(&mut self, size: u64) {
        self.remaining = (size + padding(size) as u64) / BLOCK as u64;
    }

    /// The next member, with the long names and pax records that come before it.
    pub fn next(&mut self, cx: &mut Context<'a>) -> Result<Option<Member>> {
        let (mut name, mut target, mut records) = (None, None, Vec::new());
        self.memory.resize(self.global_records.len())?;
        while let Some(mut member) = self.header(cx)? {
            let slot = match member.kind {
                header::LONG_NAME => name.insert(Vec::new()),
                header::LONG_TARGET => target.insert(Vec::new()),
                header::PAX | header::PAX_GLOBAL => &mut records,
                header::FILE | header::HARD_LINK | header::LINK | header::DIRECTORY => {
                    member.name = name.map_or(member.name, |name| header::text(&name));
                    member.target = target.map_or(member.target, |target| header::text(&target));
                    self.task.tick_by(self.global_records.len() / 64)?;
                    member
                        .amend(&self.global_records)
                        .and_then(|()| member.amend(&records))
                        .ok_or_else(|| Failure::unsupported("an archive with unknown or damaged pax records", ""))?;
                    self.expect_content(if member.kind == header::DIRECTORY { 0 } else { member.size });
                    if member.kind == header::FILE && member.name.ends_with(b"/") {
                        member.kind = header::DIRECTORY;
                    }
                    return Ok(Some(member));
                }
                _ => return Err(Failure::unsupported("an archive with devices, pipes or sparse files", "")),
            };
            self.memory.grow(member.size.try_into().unwrap_or(usize::MAX))?;
            self.expect_content(member.size);
            let keep = |_: &mut Context<'a>, piece: &[u8]| {
                slot.extend_from_slice(piece);
                Ok(())
            };
            if !self.content(cx, member.size, keep)? {
                return Err(cut_short());
            } else if member.kind == header::PAX_GLOBAL {
                self.global_records.append(&mut records);
            }
        }
        Ok(None)
    }

    /// Reads what the compressor has left, so that damage at its end is found.
    pub fn finish(mut self, cx: &mut Context<'_>) -> Result<()> {
        while self.decoder.is_some() && self.read_more(cx)? {
            self.buffer.clear();
        }
        Ok(())
    }
}

pub(super) fn cut_short() -> Failure {
    fatal("Unexpected EOF in archive")
}
