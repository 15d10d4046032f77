//! The list of positions that cut and numfmt are given, such as `1,3-5,8-`.

use std::ops::Range;

use crate::common::charset::Charset;
use crate::{Failure, Result};

/// What the positions count, which only changes the messages.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Counted {
    Fields,
    Text,
}

/// Reads a list into ordered ranges that count from 0. Ranges that overlap are merged, but not those that touch.
pub(crate) fn parse(list: &[u8], counted: Counted, charset: Charset) -> Result<Vec<Range<usize>>> {
    let mut reader = Reader { rest: list, counted, charset };
    let mut ranges = vec![reader.range()?];
    while let [_, rest @ ..] = reader.rest {
        reader.rest = rest;
        ranges.push(reader.range()?);
    }
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, range| {
        let overlaps = next.start < range.end;
        if overlaps {
            range.end = range.end.max(next.end);
        }
        overlaps
    });
    Ok(ranges)
}

/// The positions that `ranges` leave out.
pub(crate) fn complement(ranges: &[Range<usize>]) -> Vec<Range<usize>> {
    let starts = [0].into_iter().chain(ranges.iter().map(|range| range.end));
    let ends = ranges.iter().map(|range| range.start).chain([usize::MAX]);
    starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| start..end).collect()
}

struct Reader<'a> {
    rest: &'a [u8],
    counted: Counted,
    charset: Charset,
}

impl Reader<'_> {
    /// Reads up to the next comma or blank.
    fn range(&mut self) -> Result<Range<usize>> {
        let from_one = self.words("fields are numbered from 1", "byte/character positions are numbered from 1");
        let first = self.number()?;
        let Some(rest) = self.rest.strip_prefix(b"-") else {
            self.expect_end()?;
            return first.filter(|&n| n > 0).map(|n| n - 1..n).ok_or_else(|| Failure::usage(from_one));
        };
        if first == Some(0) {
            return Err(Failure::usage(from_one));
        }
        self.rest = rest;
        let last = self.number()?;
        self.expect_end()?;
        match (first.unwrap_or(1), last) {
            (_, None) if first.is_none() => Err(Failure::usage("invalid range with no endpoint: -")),
            (first, Some(last)) if last < first => Err(Failure::usage("invalid decreasing range")),
            (first, last) => Ok(first - 1..last.unwrap_or(usize::MAX)),
        }
    }

    fn number(&mut self) -> Result<Option<usize>> {
        let digits;
        (digits, self.rest) = self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        match String::from_utf8_lossy(digits).parse() {
            _ if digits.is_empty() => Ok(None),
            Ok(number) if number < usize::MAX => Ok(Some(number)),
            _ => {
                let what = self.words("field number", "byte/character offset");
                Err(Failure::usage(format!("{what} {} is too large", self.charset.quote(digits))))
            }
        }
    }

    fn expect_end(&self) -> Result<()> {
        match self.rest.first() {
            None | Some(b',' | b' ' | b'\t') => Ok(()),
            Some(b'-') => Err(Failure::usage(self.words("invalid field range", "invalid byte or character range"))),
            Some(_) => {
                let what = self.words("field value", "byte/character position");
                Err(Failure::usage(format!("invalid {what} {}", self.charset.quote(self.rest))))
            }
        }
    }

    fn words(&self, of_fields: &'static str, of_text: &'static str) -> &'static str {
        if self.counted == Counted::Fields { of_fields } else { of_text }
    }
}
