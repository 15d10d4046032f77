//! Cuts an input into records, as `RS` says.

use std::ops::Range;
use std::rc::Rc;

use wentle_runtime::Task;

use super::pattern::{Case, Pattern};
use super::text::Text;
use crate::{Input, Result};

pub(super) enum Terminator {
    Byte(u8),
    /// One or more empty lines.
    Paragraph,
    Regex(Rc<Pattern>, Case),
    /// A newline outside quotes, with any carriage return before it.
    Csv,
}

/// An input that records are read from.
pub(super) struct Reader<'a> {
    input: Input<'a>,
    has_started: bool,
}

impl<'a> From<Input<'a>> for Reader<'a> {
    fn from(input: Input<'a>) -> Self {
        Self { input, has_started: false }
    }
}

impl Terminator {
    /// Reads the next record into `record`, and gives what ended it. At the end, `record` stays as it is.
    #[inline]
    pub fn read(&self, reader: &mut Reader<'_>, record: &mut Text, task: Task<'_>) -> Result<Option<Text>> {
        let (input, has_started) = (&mut reader.input, std::mem::replace(&mut reader.has_started, true));
        let (whole, length) = match self {
            Self::Byte(byte) => {
                let Some(line) = input.line(*byte)? else { return Ok(None) };
                (line, line.len() - usize::from(line.last() == Some(byte)))
            }
            _ => {
                let Some(end) = self.find_end(input, has_started, task)? else { return Ok(None) };
                (input.consume(end.end), end.start)
            }
        };
        record.assign(&whole[..length], task.budget())?;
        if matches!(self, Self::Csv) && record.contains(&b'\r') {
            record.assign(&bstr::ByteSlice::replace(&whole[..length], "\r\n", "\n"), task.budget())?;
        }
        Ok(Some(Text::new(&whole[length..], task.budget())?))
    }

    /// Reads until the buffer holds a whole record, and says where its terminator is.
    fn find_end(&self, input: &mut Input<'_>, has_started: bool, task: Task<'_>) -> Result<Option<Range<usize>>> {
        while matches!(self, Self::Paragraph) && input.fill()?.starts_with(b"\n") {
            input.consume(1);
        }
        let mut wanted = 1;
        loop {
            let text = input.peek(wanted)?;
            let is_last = text.len() < wanted;
            match self.find(text, has_started, task)? {
                // A terminator at the buffer's end may go on after it.
                Some(found) if is_last || found.end < text.len() || matches!(self, Self::Csv) => {
                    return Ok(Some(found));
                }
                _ if text.is_empty() => return Ok(None),
                _ if is_last => {
                    let newline = matches!(self, Self::Paragraph) && text.ends_with(b"\n");
                    return Ok(Some(text.len() - usize::from(newline)..text.len()));
                }
                _ => wanted = text.len() + 1 + text.len() / 2,
            }
        }
    }

    fn find(&self, text: &[u8], has_started: bool, task: Task<'_>) -> Result<Option<Range<usize>>> {
        Ok(match self {
            Self::Byte(byte) => memchr::memchr(*byte, text).map(|at| at..at + 1),
            Self::Paragraph => memchr::memmem::find(text, b"\n\n")
                .map(|at| at..at + text[at..].iter().take_while(|&&byte| byte == b'\n').count()),
            Self::Regex(pattern, case) => match pattern.find_separator(text, 0, *case, task)? {
                // A `^` holds only at the start of the input, so the search needs something before the text.
                Some(found) if found.start == 0 && has_started && pattern.source.contains(&b'^') => {
                    task.budget().fits(text.len())?;
                    let found = pattern.find_separator(&[b"\n", text].concat(), 1, *case, task)?;
                    found.map(|found| found.start - 1..found.end - 1)
                }
                found => found,
            },
            Self::Csv => {
                let mut is_quoted = false;
                let newline = memchr::memchr2_iter(b'"', b'\n', text).find(|&at| {
                    is_quoted ^= text[at] == b'"';
                    !is_quoted && text[at] == b'\n'
                });
                newline.map(|at| at - usize::from(text[..at].ends_with(b"\r"))..at + 1)
            }
        })
    }
}
