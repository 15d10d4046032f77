//! The current record, and the ways to cut a text into fields.

use std::ops::Range;
use std::rc::Rc;

use wentle_runtime::{Halt, Reservation, Task};

use super::pattern::{Case, Pattern};
use super::text::Text;
use super::value::Value;
use crate::common::charset::Charset;
use crate::common::printf::take_number;

#[derive(Clone)]
pub(super) enum Splitter {
    /// Runs of blanks separate, and count for nothing at either end.
    Blanks,
    Byte(u8),
    /// This byte or a newline, as in paragraph mode.
    ByteOrNewline(u8),
    Characters(Charset),
    Separator(Rc<Pattern>, Case),
    /// The pattern matches the fields themselves.
    Content(Rc<Pattern>, Case, Charset),
    /// For each field, how many characters to skip and how many to take.
    Widths(Rc<[(usize, usize)]>, Charset),
    Csv,
}

/// The fields that have been found in a text so far.
pub(super) struct Spans {
    pub found: Vec<Range<usize>>,
    /// Where the search goes on, or `None` after the last field.
    next: Option<usize>,
    memory: Reservation,
}

impl Spans {
    pub fn new(memory: Reservation) -> Self {
        Self { found: Vec::new(), next: None, memory }
    }

    #[inline]
    pub fn restart(&mut self, text: &[u8]) {
        self.found.clear();
        self.next = (!text.is_empty()).then_some(0);
    }

    /// Goes on until `wanted` fields have been found, or all of them.
    #[inline]
    pub fn find(&mut self, text: &[u8], splitter: &Splitter, wanted: usize, task: Task<'_>) -> Result<(), Halt> {
        while self.found.len() < wanted
            && let Some(start) = self.next
        {
            let Some((span, next)) = splitter.field_at(text, start, self.found.len(), task)? else {
                self.next = None;
                break;
            };
            if self.found.len() == self.found.capacity() {
                self.memory.resize(2 * self.found.len().max(2) * size_of::<Range<usize>>())?;
            }
            self.found.push(span);
            self.next = next;
        }
        Ok(())
    }
}

/// A field, and where to look for the next one.
type Step = Option<(Range<usize>, Option<usize>)>;

impl Splitter {
    /// Reads `FIELDWIDTHS`. The error is the number of the wrong field, and the text from there on.
    pub fn of_widths(text: &[u8], charset: Charset) -> Result<Self, (usize, &[u8])> {
        let mut widths = Vec::new();
        let mut rest = text.trim_ascii_start();
        while !rest.is_empty() {
            let wrong = (widths.len() + 1, rest);
            let (mut skip, mut width) = (0, take_number(&mut rest));
            if let Some(after) = rest.strip_prefix(b":").filter(|_| width > 0) {
                rest = after;
                (skip, width) = (width, take_number(&mut rest));
            }
            if width == 0 && rest.trim_ascii_end() == b"*" {
                (width, rest) = (usize::MAX, &[]);
            }
            if width == 0 || rest.first().is_some_and(|byte| !byte.is_ascii_whitespace()) {
                return Err(wrong);
            }
            widths.push((skip, width));
            rest = rest.trim_ascii_start();
        }
        Ok(Self::Widths(widths.into(), charset))
    }

    #[inline]
    fn field_at(&self, text: &[u8], start: usize, index: usize, task: Task<'_>) -> Result<Step, Halt> {
        let rest = &text[start..];
        let up_to = |separator: Option<Range<usize>>| match separator {
            Some(separator) => Some((start..separator.start, Some(separator.end))),
            None => Some((start..text.len(), None)),
        };
        let one_byte = |at: usize| start + at..start + at + 1;
        let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t' | b'\n');
        Ok(match self {
            Self::Blanks => rest.iter().position(|byte| !is_blank(byte)).map(|first| {
                let end = rest[first..].iter().position(is_blank).map_or(text.len(), |length| start + first + length);
                (start + first..end, Some(end))
            }),
            Self::Byte(byte) => up_to(rest.iter().position(|other| other == byte).map(one_byte)),
            Self::ByteOrNewline(byte) => up_to(memchr::memchr2(*byte, b'\n', rest).map(one_byte)),
            Self::Characters(charset) => {
                charset.first(rest).map(|first| (start..start + first.byte_len(), Some(start + first.byte_len())))
            }
            Self::Separator(pattern, case) => up_to(pattern.find_separator(text, start, *case, task)?),
            Self::Content(pattern, case, charset) => {
                let regex = pattern.regex(*case)?;
                // Each search takes its start for that of the text, so `^` matches there.
                let find_from = |start: usize| -> Result<_, Halt> {
                    Ok(regex.find_at(&text[start..], 0, task)?.map(|found| start + found.start..start + found.end))
                };
                let mut found = find_from(start)?;
                // Right after a field, an empty match is no field: at least one character separates two.
                if index > 0 && found == Some(start..start) {
                    let Some(separator) = charset.first(rest) else { return Ok(None) };
                    found = find_from(start + separator.byte_len())?;
                }
                found.map(|found| (found.clone(), Some(found.end)))
            }
            Self::Widths(widths, charset) => widths.get(index).filter(|_| !rest.is_empty()).map(|&(skip, width)| {
                let first = start + byte_length(*charset, rest, skip);
                let end = first + byte_length(*charset, &text[first..], width);
                (first..end, Some(end))
            }),
            Self::Csv => up_to(csv_field_length(rest).map(one_byte)),
        })
    }

    /// The value of the field that is spelled `field`.
    #[inline]
    pub fn value(&self, field: &[u8], task: Task<'_>) -> Result<Value, Halt> {
        let (Self::Csv, [b'"', rest @ ..]) = (self, field) else {
            return Ok(Value::Input(Text::new(field, task.budget())?));
        };
        let (mut rest, mut text) = (rest, Text::EMPTY);
        while let Some(quote) = memchr::memchr(b'"', rest) {
            let after = &rest[quote + 1..];
            text.push(&rest[..quote + usize::from(!after.is_empty())], task.budget())?;
            rest = after.strip_prefix(b"\"").unwrap_or(after);
        }
        text.push(rest, task.budget())?;
        Ok(Value::Input(text))
    }
}

/// How many bytes the first `count` characters of `text` take.
pub(super) fn byte_length(charset: Charset, text: &[u8], count: usize) -> usize {
    let shortest = count.min(text.len());
    if text[..shortest].is_ascii() { shortest } else { charset.chars(text).take(count).map(|c| c.byte_len()).sum() }
}

/// Where the comma after the first field is.
fn csv_field_length(text: &[u8]) -> Option<usize> {
    if !text.starts_with(b"\"") {
        return memchr::memchr(b',', text);
    }
    let mut at = 1;
    loop {
        at += memchr::memchr(b'"', &text[at..])? + 1;
        match text.get(at)? {
            b',' => return Some(at),
            b'"' => at += 1,
            _ => {}
        }
    }
}

/// How far the fields and the whole record agree.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The fields are parts of the line, and are found when they are asked for.
    Read,
    /// A field has been assigned, and the line is out of date.
    Edited,
    /// The line has been joined from the fields.
    Joined,
}

/// `$0` and its fields.
pub(super) struct Record {
    /// Call [`join`](Self::join) before reading this, and [`restart`](Self::restart) after writing it.
    pub line: Text,
    /// What was assigned to `$0`, which keeps its type.
    assigned: Option<Value>,
    splitter: Splitter,
    spans: Spans,
    fields: Vec<Value>,
    state: State,
    memory: Reservation,
}

impl Record {
    pub fn new(task: Task<'_>) -> Self {
        Self {
            line: Text::EMPTY,
            assigned: Some(Value::MissingField),
            splitter: Splitter::Blanks,
            spans: Spans::new(task.budget().reservation()),
            fields: Vec::new(),
            state: State::Read,
            memory: task.budget().reservation(),
        }
    }

    /// Takes the line as a new record, which keeps `splitter` whatever happens to `FS`.
    #[inline]
    pub fn restart(&mut self, splitter: &Splitter, assigned: Option<Value>) {
        self.splitter = splitter.clone();
        self.assigned = assigned;
        self.spans.restart(&self.line);
        self.state = State::Read;
    }

    #[inline]
    pub fn is_edited(&self) -> bool {
        self.state == State::Edited
    }

    pub fn edited_fields(&self) -> &[Value] {
        &self.fields
    }

    /// Takes the line that the edited fields make.
    pub fn join(&mut self, line: Text) {
        self.assigned = Some(Value::String(line.clone()));
        self.line = line;
        self.state = State::Joined;
    }

    pub fn whole(&self) -> Value {
        self.assigned.clone().unwrap_or_else(|| Value::Input(self.line.clone()))
    }

    pub fn count(&mut self, task: Task<'_>) -> Result<usize, Halt> {
        if self.state != State::Read {
            return Ok(self.fields.len());
        }
        self.spans.find(&self.line, &self.splitter, usize::MAX, task)?;
        Ok(self.spans.found.len())
    }

    /// The field with this number, which counts from 1.
    #[inline]
    pub fn field(&mut self, number: usize, task: Task<'_>) -> Result<Value, Halt> {
        if self.state != State::Read {
            return Ok(self.fields.get(number - 1).cloned().unwrap_or(Value::MissingField));
        }
        self.spans.find(&self.line, &self.splitter, number, task)?;
        match self.spans.found.get(number - 1) {
            Some(span) => self.splitter.value(&self.line[span.clone()], task),
            None => Ok(Value::MissingField),
        }
    }

    pub fn set_field(&mut self, number: usize, value: Value, task: Task<'_>) -> Result<(), Halt> {
        let count = self.count(task)?;
        self.set_count(count.max(number), task)?;
        self.fields[number - 1] = value;
        Ok(())
    }

    /// Adds the fields up to `count` that are missing, and leaves the line as it is.
    pub fn extend(&mut self, count: usize, task: Task<'_>) -> Result<(), Halt> {
        if count > self.count(task)? {
            let was_edited = self.is_edited();
            self.set_count(count, task)?;
            self.state = if was_edited { State::Edited } else { State::Joined };
        }
        Ok(())
    }

    /// The number that was assigned to `$0`, if one was.
    #[inline]
    pub fn assigned_number(&self) -> Option<f64> {
        if let Some(Value::Number(number)) = self.assigned { Some(number) } else { None }
    }

    pub fn set_count(&mut self, count: usize, task: Task<'_>) -> Result<(), Halt> {
        let present = self.count(task)?;
        if count > self.fields.capacity() {
            self.memory.resize(count.saturating_mul(2 * size_of::<Value>()))?;
        }
        task.tick_by(count.abs_diff(present) / 16)?;
        if self.state == State::Read {
            self.fields.clear();
            for span in self.spans.found.iter().take(count) {
                self.fields.push(self.splitter.value(&self.line[span.clone()], task)?);
            }
        }
        self.fields.resize(count, Value::MissingField);
        self.state = State::Edited;
        Ok(())
    }
}
