//! The bzip2 format, read and written a block at a time.

use bzip2::{Action, Compress, Compression, Decompress, Error, Status};
use wentle_runtime::{Reservation, Task};

use crate::{Failure, Input, Output, Result, bytes};

pub const MAGIC: &[u8] = b"BZh";
pub const BEST: u32 = 9;
const BLOCK: usize = 64 * 1024;
/// What the library allocates for each level, to compress; it restores with half of that.
const MEMORY_A_LEVEL: usize = 900_000;
/// The library's default for when to give up its quick way of sorting. It does not show in the output.
const WORK_FACTOR: u32 = 30;

pub const RECOVERY: &str = "\nYou can use the `bzip2recover' program to attempt to recover\n\
    data from undamaged sections of corrupted files.\n\n";

pub struct Encoder {
    stream: Compress,
    block: Vec<u8>,
    _memory: Reservation,
}

impl Encoder {
    pub fn start(task: Task<'_>, level: u32) -> Result<Self> {
        let mut memory = task.budget().reservation();
        memory.grow(level as usize * MEMORY_A_LEVEL)?;
        let stream = Compress::new(Compression::new(level), WORK_FACTOR);
        Ok(Self { stream, block: Vec::with_capacity(BLOCK), _memory: memory })
    }

    pub fn write(&mut self, out: &mut Output<'_>, mut plain: &[u8]) -> Result<()> {
        while !plain.is_empty() {
            let before = self.stream.total_in();
            self.step(out, plain, Action::Run)?;
            plain = &plain[(self.stream.total_in() - before) as usize..];
        }
        Ok(())
    }

    fn step(&mut self, out: &mut Output<'_>, plain: &[u8], action: Action) -> Result<Status> {
        self.block.clear();
        let status = self.stream.compress_vec(plain, &mut self.block, action);
        out.write(&self.block)?;
        status.map_err(|error| Failure::fatal(error.to_string()))
    }

    /// Gives the counts of the bytes that went in and that came out.
    pub fn finish(mut self, out: &mut Output<'_>) -> Result<(u64, u64)> {
        while self.step(out, b"", Action::Finish)? != Status::StreamEnd {}
        Ok((self.stream.total_in(), self.stream.total_out()))
    }
}

/// What is wrong with a compressed stream.
#[derive(Clone, Copy, PartialEq)]
pub enum Damage {
    NotBzip2,
    Truncated,
    Corrupt,
    /// The streams are sound, but something else follows them.
    TrailingGarbage,
}

/// The name of the standard input in messages.
pub const STDIN: &[u8] = b"(stdin)";
/// The name of the standard output in messages.
pub const STDOUT: &[u8] = b"(stdout)";

impl Damage {
    /// What `program` prints about it when it restores `source` to `target`.
    pub fn message(self, program: &str, source: &[u8], target: &[u8]) -> Vec<u8> {
        let problem = match self {
            Self::NotBzip2 => return bytes![program, ": ", source, " is not a bzip2 file.\n"],
            Self::TrailingGarbage => {
                return bytes!["\n", program, ": ", source, ": trailing garbage after EOF ignored\n"];
            }
            Self::Corrupt => bytes!["Data integrity error when decompressing."],
            Self::Truncated => {
                // The real tool blames whichever system call failed last.
                let reason = match (source, target) {
                    (STDIN, _) => "Inappropriate ioctl for device",
                    (_, STDOUT) => "Success",
                    _ => "No such file or directory",
                };
                let lead = "Compressed file ends unexpectedly;\n\tperhaps it is corrupted?  *Possible* reason follows.";
                bytes![lead, "\n", program, ": ", reason]
            }
        };
        let advice = "\n\nIt is possible that the compressed file(s) have become corrupted.\n\
            You can use the -tvv option to test integrity of such files.\n";
        bytes!["\n", program, ": ", problem, "\n\tInput file = ", source, ", output file = ", target, advice, RECOVERY]
    }
}

/// Reads one stream after another as one content.
pub struct Decoder {
    /// `None` between two streams.
    stream: Option<Decompress>,
    is_first: bool,
    /// Why the content ended, if that was not a clean end.
    pub damage: Option<Damage>,
    _memory: Reservation,
}

impl Decoder {
    pub fn start(task: Task<'_>) -> Result<Self> {
        let mut memory = task.budget().reservation();
        memory.grow(BEST as usize * MEMORY_A_LEVEL / 2)?;
        Ok(Self { stream: None, is_first: true, damage: None, _memory: memory })
    }

    /// Appends the next block of content to `plain`, and says whether there was one.
    /// After [`Damage::NotBzip2`], nothing has been consumed.
    pub fn read(&mut self, task: Task<'_>, input: &mut Input<'_>, plain: &mut Vec<u8>) -> Result<bool> {
        let start = plain.len();
        plain.reserve(BLOCK);
        while plain.len() == start && self.damage.is_none() {
            let is_dry = input.peek(MAGIC.len() + 1)?.is_empty();
            if is_dry && self.stream.is_none() && !self.is_first {
                break;
            }
            let stream = self.stream.get_or_insert_with(|| Decompress::new(false));
            let before = stream.total_in();
            let status = stream.decompress_vec(input.buffered(), plain);
            if status.is_ok() {
                input.consume((stream.total_in() - before) as usize);
            }
            task.tick_by(1 + (plain.len() - start) / 16)?;
            match status {
                Ok(Status::StreamEnd) => (self.stream, self.is_first) = (None, false),
                Ok(_) if is_dry && plain.len() == start => self.damage = Some(Damage::Truncated),
                Ok(_) => {}
                Err(Error::DataMagic) if self.is_first => self.damage = Some(Damage::NotBzip2),
                Err(Error::DataMagic) => self.damage = Some(Damage::TrailingGarbage),
                Err(_) => {
                    plain.truncate(start);
                    self.damage = Some(Damage::Corrupt);
                }
            }
        }
        Ok(plain.len() > start)
    }
}
