//! What `head` and `tail` share: their counts, their headers, and finding the last lines or bytes of an input.

use wentle_vfs::{Errno, File};

use super::charset::Charset;
use super::count::CountSyntax;
use crate::{Context, Failure, Input, Recover, Result, bytes};

/// How much is read at first when looking back from the end of a file. Each further read is twice as large.
const FIRST_LOOK_BACK: u64 = 4 << 10;
const BLOCK: u64 = 64 << 10;
/// The real tools word a failed write differently once they have filled this buffer.
const STDIO_BUFFER: u64 = 4096;

/// What is counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Bytes,
    Lines,
}

impl Unit {
    /// Reads the value of `-c` or `-n`, after its sign.
    pub fn parse(self, text: &[u8], charset: Charset) -> Result<u64> {
        CountSyntax::SIZE.parse_saturating(text).map_err(|_| Failure::fatal(self.invalid(text, charset)))
    }

    /// The message for a wrong count.
    pub fn invalid(self, text: &[u8], charset: Charset) -> String {
        format!("invalid number of {}: {}", if self == Self::Bytes { "bytes" } else { "lines" }, charset.quote(text))
    }
}

/// A number of lines or bytes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Amount {
    pub count: u64,
    pub unit: Unit,
    pub delimiter: u8,
}

impl Default for Amount {
    fn default() -> Self {
        Self { count: 10, unit: Unit::Lines, delimiter: b'\n' }
    }
}

impl Amount {
    /// The offset at which the last so many start in what is left of a file, found by reading back from its end.
    /// The file's own offset stays.
    pub fn start_of_last_in_file(self, cx: &Context<'_>, file: &File) -> Result<u64> {
        let floor = file.position();
        let size = file.metadata().size.max(floor);
        if self.unit == Unit::Bytes || self.count == 0 || self.count >= size - floor {
            return Ok(size.saturating_sub(self.count).max(floor));
        }
        // The last byte belongs to the last line, whether or not it is a delimiter.
        let (mut end, mut wanted, mut step) = (size - 1, self.count, FIRST_LOOK_BACK);
        let mut block = Vec::new();
        let found = loop {
            let start = end.saturating_sub(step).max(floor);
            read_range(cx, file, start..end, &mut block)?;
            match self.after_delimiters_from_end(&block, &mut wanted) {
                Some(at) => break start + at as u64,
                None if start == floor => break floor,
                None => (end, step) = (start, BLOCK.min(step * 2)),
            }
        };
        file.seek(floor);
        Ok(found)
    }

    /// Reads all of a stream while holding back its last so many, which stay in the input's buffer.
    /// What comes before them goes to `pass`.
    pub fn hold_back(self, input: &mut Input<'_>, mut pass: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        loop {
            // Waiting for twice as much keeps the work linear, however much is held.
            let wanted = input.buffered().len() * 2 + 1;
            let held = input.peek(wanted)?;
            let (is_last, start) = (held.len() < wanted, self.start_of_last(held));
            pass(input.consume(start))?;
            if is_last {
                return Ok(());
            }
        }
    }

    fn start_of_last(self, text: &[u8]) -> usize {
        if self.unit == Unit::Bytes || self.count == 0 {
            return text.len().saturating_sub(usize::try_from(self.count).unwrap_or(usize::MAX));
        }
        let before_last_byte = &text[..text.len().saturating_sub(1)];
        self.after_delimiters_from_end(before_last_byte, &mut { self.count }).unwrap_or(0)
    }

    /// Counts `wanted` down with each delimiter from the end, and gives the index after the one that makes it 0.
    fn after_delimiters_from_end(self, text: &[u8], wanted: &mut u64) -> Option<usize> {
        let found = memchr::memrchr_iter(self.delimiter, text).find(|_| {
            *wanted -= 1;
            *wanted == 0
        });
        found.map(|at| at + 1)
    }
}

fn read_range(cx: &Context<'_>, file: &File, range: std::ops::Range<u64>, into: &mut Vec<u8>) -> Result<()> {
    let len = (range.end - range.start) as usize;
    into.clear();
    file.seek(range.start);
    while into.len() < len && file.read(cx.task, into, len - into.len())?.map_err(Failure::Read)? > 0 {}
    Ok(cx.task.tick_by(1 + len / 64)?)
}

/// The file behind an input, if its size can be trusted. Some of a host's files say 0 and have content.
pub(crate) fn sized_file<'a>(input: &'a Input<'_>) -> Option<&'a File> {
    input.file().filter(|file| file.metadata().size > 0)
}

/// The name of an operand in headers and messages.
pub(crate) fn label(operand: &[u8]) -> &[u8] {
    if operand == b"-" { b"standard input" } else { operand }
}

/// Reports an operand that could not be opened.
pub(crate) fn cannot_open(cx: &mut Context<'_>, operand: &[u8], errno: Errno) -> Result<()> {
    cx.error(bytes!["cannot open ", cx.charset.quote_always(label(operand)), " for reading: ", errno])
}

/// Reports a failed read, and says whether there was none.
pub(crate) fn check_read(cx: &mut Context<'_>, operand: &[u8], result: Result<()>) -> Result<bool> {
    let Err(errno) = result.read_error()? else { return Ok(true) };
    cx.error(bytes!["error reading ", cx.charset.quote_always(label(operand)), ": ", errno])?;
    Ok(false)
}

/// Whether an operand names the standard input, and that is not open.
pub(crate) fn used_closed_stdin(cx: &Context<'_>, operands: &[Vec<u8>]) -> bool {
    cx.descriptors.get(0).is_none() && operands.iter().any(|operand| operand == b"-")
}

/// Reports that a standard input which was used could not be closed, because it was never open.
pub(crate) fn close_stdin(cx: &mut Context<'_>, operands: &[Vec<u8>]) -> Result<()> {
    if used_closed_stdin(cx, operands) {
        cx.file_error(b"-", Errno::BadDescriptor)?;
    }
    Ok(())
}

/// Prints headers and content.
pub(crate) struct Printer {
    has_headers: bool,
    is_first: bool,
    printed: u64,
}

impl Printer {
    /// Without a choice by `-q` or `-v`, several operands get headers.
    pub fn new(headers: Option<bool>, operands: &[Vec<u8>]) -> Self {
        Self { has_headers: headers.unwrap_or(operands.len() > 1), is_first: true, printed: 0 }
    }

    pub fn header(&mut self, cx: &mut Context<'_>, operand: &[u8]) -> Result<()> {
        if !self.has_headers {
            return Ok(());
        }
        let gap = if std::mem::take(&mut self.is_first) { "" } else { "\n" };
        cx.out.write(bytes![gap, "==> ", label(operand), " <==\n"])
    }

    pub fn write(&mut self, cx: &mut Context<'_>, content: &[u8]) -> Result<()> {
        self.printed += content.len() as u64;
        cx.out.write(content)
    }

    /// Prints the next `count` of the input's buffered bytes.
    pub fn print(&mut self, cx: &mut Context<'_>, input: &mut Input<'_>, count: usize) -> Result<()> {
        if count > 0 {
            input.mark_shown();
        }
        self.write(cx, input.consume(count))
    }

    /// Prints the next `count` bytes of the input, or all that it has.
    pub fn copy(&mut self, cx: &mut Context<'_>, input: &mut Input<'_>, mut count: u64) -> Result<()> {
        while count > 0 && !input.fill()?.is_empty() {
            let now = count.min(input.buffered().len() as u64);
            self.print(cx, input, now as usize)?;
            count -= now;
        }
        Ok(())
    }

    /// How many bytes of content have been printed.
    pub fn printed(&self) -> u64 {
        self.printed
    }

    /// Flushes the output after `result`, and gives the program's status.
    pub fn finish(&self, cx: &mut Context<'_>, result: Result<()>) -> Result<u8> {
        match result.and_then(|()| cx.out.flush()).write_error()? {
            Ok(()) => Ok(cx.status()),
            Err(errno) if self.printed < STDIO_BUFFER => Err(Failure::Write(errno)),
            Err(errno) => Err(Failure::fatal(bytes!["error writing 'standard output': ", errno])),
        }
    }
}
