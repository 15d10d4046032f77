//! Reads the hunks of the three diff formats into one shape.

use bstr::ByteSlice;

use super::fatal;
use super::header::Format;
use super::text::{Reader, leading_number};
use crate::{Failure, Result, bytes};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Context,
    /// Removed from the old half, or added to the new one.
    Lone,
    /// The `!` of a context diff.
    Changed,
}

#[derive(Clone)]
pub(super) struct Line {
    pub mark: Mark,
    pub text: Vec<u8>,
}

/// What a hunk expects, or what it leaves.
pub(super) struct Half {
    /// The number of the first line. With no lines, it is that of the line after the gap.
    pub start: i64,
    pub lines: Vec<Line>,
}

/// Both halves have the same number of lines of context.
pub(super) struct Hunk {
    pub old: Half,
    pub new: Half,
    /// What follows the ranges, such as the name of a function.
    pub heading: Vec<u8>,
}

/// Line numbers stay far enough below the end of `i64` for sums of them to be safe.
const LARGEST_NUMBER: i64 = 1 << 40;

impl Line {
    pub fn is_context(&self) -> bool {
        self.mark == Mark::Context
    }
}

impl Half {
    fn new(start: i64, count: usize) -> Self {
        Self { start: start + i64::from(count == 0), lines: Vec::new() }
    }

    pub fn len(&self) -> i64 {
        self.lines.len() as i64
    }

    fn context(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.is_context())
    }

    /// The runs of changed lines, some of them empty: one before each line of context, and one at the end.
    pub fn changes(&self) -> impl Iterator<Item = &[Line]> {
        self.lines.split(Line::is_context)
    }
}

impl Hunk {
    pub fn reverse(&mut self) {
        std::mem::swap(&mut self.old, &mut self.new);
    }

    /// The number of lines of context before the first change, and after the last.
    pub fn margins(&self) -> (i64, i64) {
        let pairs = || self.old.lines.iter().zip(&self.new.lines);
        let back_pairs = self.old.lines.iter().rev().zip(self.new.lines.iter().rev());
        let is_context = |(old, new): &(&Line, &Line)| old.is_context() && new.is_context();
        (pairs().take_while(is_context).count() as i64, back_pairs.take_while(is_context).count() as i64)
    }
}

/// The next hunk, or `None` at the end of the patch.
pub(super) fn read(reader: &mut Reader<'_>, format: Format) -> Result<Option<Hunk>> {
    let first = reader.line_if(|line| match format {
        Format::Unified => line.starts_with(b"@@ -"),
        Format::Context => line.starts_with(b"********"),
        Format::Normal => line[0].is_ascii_digit(),
        Format::GitBinary => false,
    });
    let read_rest = match format {
        Format::Unified | Format::GitBinary => unified,
        Format::Context => context,
        Format::Normal => normal,
    };
    first.map(|first| read_rest(reader, &first)).transpose()
}

fn malformed(reader: &Reader<'_>, line: &[u8]) -> Failure {
    fatal(bytes!["malformed patch at line ", reader.place.line, ": ", line])
}

/// Reads `N` or `N,M` from the start of `rest`, which is a part of `line`.
fn range<'l>(reader: &Reader<'_>, line: &[u8], rest: &'l [u8]) -> Result<(i64, Option<i64>, &'l [u8])> {
    let number = |text: &'l [u8]| match leading_number(text) {
        None => Err(fatal(bytes!["missing line number at line ", reader.place.line, ": ", line])),
        Some((LARGEST_NUMBER.., _)) => Err(Failure::unsupported("so large a line number in a patch", "")),
        Some(found) => Ok(found),
    };
    match number(rest)? {
        (first, [b',', rest @ ..]) => number(rest).map(|(second, rest)| (first, Some(second), rest)),
        (first, rest) => Ok((first, None, rest)),
    }
}

fn unified(reader: &mut Reader<'_>, first: &[u8]) -> Result<Hunk> {
    let after = |rest: &[u8], sign: u8| match rest.strip_prefix(b" ").unwrap_or(rest) {
        [found, rest @ ..] if *found == sign => Ok(&first[first.len() - rest.len()..]),
        _ => Err(malformed(reader, first)),
    };
    let (old_start, old_count, rest) = range(reader, first, &first[4..])?;
    let (new_start, new_count, rest) = range(reader, first, after(rest, b'+')?)?;
    let heading = match after(rest, b'@')? {
        [b'@', heading @ .., _] if heading.starts_with(b" ") => heading.to_vec(),
        _ => Vec::new(),
    };
    let counts = [old_count, new_count].map(|count| count.unwrap_or(1) as usize);
    let mut halves = [Half::new(old_start, counts[0]), Half::new(new_start, counts[1])];
    let mut line = first.to_vec();
    while halves[0].lines.len() < counts[0] || halves[1].lines.len() < counts[1] {
        line = match reader.line() {
            Some(line) => line,
            // Mailers and editors drop a few empty lines from the end.
            None if counts[1] - halves[1].lines.len() <= 3 => b" \n".to_vec(),
            None => return Err(fatal("unexpected end of file in patch")),
        };
        let (mark, sides, mut text) = match line[0] {
            b'\t' | b'\n' => (Mark::Context, 0..2, line.clone()),
            b' ' | b'=' => (Mark::Context, 0..2, line[1..].to_vec()),
            b'-' => (Mark::Lone, 0..1, line[1..].to_vec()),
            b'+' => (Mark::Lone, 1..2, line[1..].to_vec()),
            _ => return Err(malformed(reader, &line)),
        };
        for side in sides {
            match counts[side] - halves[side].lines.len() {
                0 => return Err(malformed(reader, &line)),
                1 => reader.heed_missing_newline(&mut text),
                _ => {}
            }
            halves[side].lines.push(Line { mark, text: text.clone() });
        }
    }
    if halves.iter().flat_map(|half| &half.lines).all(Line::is_context) {
        return Err(malformed(reader, &line));
    }
    let [old, new] = halves;
    Ok(Hunk { old, new, heading })
}

fn irregular_context() -> Failure {
    Failure::unsupported(
        "a context diff whose ranges and lines do not agree",
        "correct the hunk, or write a unified diff as `diff -u` does",
    )
}

fn context(reader: &mut Reader<'_>, first: &[u8]) -> Result<Hunk> {
    let heading = first[..first.len() - 1].trim_start_with(|star| star == '*');
    let heading = if heading.starts_with(b" ") { heading.to_vec() } else { Vec::new() };
    let (mut old, old_count) = context_half(reader, b"*** ", b'-')?;
    let (mut new, new_count) = context_half(reader, b"--- ", b'+')?;
    // A half without changes is left out.
    if old.lines.is_empty() {
        old.lines = new.context().cloned().collect();
    } else if new.lines.is_empty() {
        new.lines = old.context().cloned().collect();
    }
    if new.lines.is_empty() && new_count.is_none() && new.start > 0 {
        return Err(Failure::unsupported("a removal without context in a context diff", "use `diff -u`"));
    }
    for (half, count) in [(&mut old, old_count), (&mut new, new_count)] {
        if count.map_or(half.len() > 1, |count| count != half.len()) {
            return Err(irregular_context());
        }
        half.start += i64::from(half.lines.is_empty());
    }
    if old.context().count() != new.context().count() || old.lines.iter().chain(&new.lines).all(Line::is_context) {
        return Err(irregular_context());
    }
    Ok(Hunk { old, new, heading })
}

/// A half, and its length if the range gives that: one number alone may stand for a line or for a gap.
fn context_half(reader: &mut Reader<'_>, opener: &[u8], sign: u8) -> Result<(Half, Option<i64>)> {
    let line = reader.line().filter(|line| line.starts_with(opener)).ok_or_else(irregular_context)?;
    let (start, last, rest) = range(reader, &line, &line[4..])?;
    if sign == b'-' && !rest.ends_with(b"*\n") {
        return Err(irregular_context());
    }
    let count = last.map(|last| if last == 0 { 0 } else { last - start + 1 });
    let mut half = Half { start, lines: Vec::new() };
    while half.len() < count.unwrap_or(1) {
        let is_inside = sign == b'-' || !half.lines.is_empty();
        let Some(line) = reader.line_if(|line| match *line {
            [b'\n'] => is_inside,
            [mark, b' ' | b'\t' | b'\n', ..] => [b' ', b'!', sign].contains(&mark),
            _ => false,
        }) else {
            break;
        };
        let mark = match line[0] {
            b' ' | b'\n' => Mark::Context,
            b'!' => Mark::Changed,
            _ => Mark::Lone,
        };
        let mut text = line[2.min(line.len() - 1)..].to_vec();
        reader.heed_missing_newline(&mut text);
        half.lines.push(Line { mark, text });
    }
    Ok((half, count))
}

fn normal(reader: &mut Reader<'_>, first: &[u8]) -> Result<Hunk> {
    let (old_start, old_last, rest) = range(reader, first, first)?;
    let verb = rest[0];
    let (new_start, new_last, _) = range(reader, first, &rest[1..])?;
    let count = |start: i64, last: Option<i64>| usize::try_from(last.unwrap_or(start) - start + 1);
    let (Ok(old_count), Ok(new_count)) = (count(old_start, old_last), count(new_start, new_last)) else {
        return Err(malformed(reader, first));
    };
    let old = normal_half(reader, old_start, if verb == b'a' { 0 } else { old_count }, '<')?;
    if verb == b'c' && normal_line(reader)?[0] != b'-' {
        return Err(fatal(bytes!["'---' expected at line ", reader.place.line, " of patch"]));
    }
    let new = normal_half(reader, new_start, if verb == b'd' { 0 } else { new_count }, '>')?;
    Ok(Hunk { old, new, heading: Vec::new() })
}

fn normal_line(reader: &mut Reader<'_>) -> Result<Vec<u8>> {
    reader.line().ok_or_else(|| fatal(bytes!["unexpected end of file in patch at line ", reader.place.line]))
}

fn normal_half(reader: &mut Reader<'_>, start: i64, count: usize, sign: char) -> Result<Half> {
    let mut half = Half::new(start, count);
    for _ in 0..count {
        let line = normal_line(reader)?;
        if char::from(line[0]) != sign || !matches!(line[1], b' ' | b'\t') {
            let number = reader.place.line;
            return Err(fatal(format!("'{sign}' followed by space or tab expected at line {number} of patch")));
        }
        half.lines.push(Line { mark: Mark::Lone, text: line[2..].to_vec() });
    }
    if let Some(last) = half.lines.last_mut() {
        reader.heed_missing_newline(&mut last.text);
    }
    Ok(half)
}
