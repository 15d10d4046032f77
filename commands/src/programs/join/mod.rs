//! `join`: pairs the lines of two sorted files that have the same key.

mod options;

use std::cmp::Ordering;
use std::ops::Range;

use bstr::ByteSlice;
use wentle_runtime::Reservation;
use wentle_vfs::Errno;

use self::options::{Column, Flag, Join};
use crate::common::charset::{Charset, Class};
use crate::common::sorted_pair::{Checking, OrderCheck};
use crate::{Args, Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Spec, bytes};

pub(super) const SPEC: Spec = Spec::new(
    "join",
    "[OPTION]... FILE1 FILE2",
    "Print a line for each pair of lines with the same key. Both files must be sorted by it.",
    Flag::TABLE,
    prepare,
);

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    Ok(Box::new(options::parse(args)?))
}

#[derive(Default)]
struct Line {
    text: Vec<u8>,
    fields: Vec<Range<usize>>,
}

impl Line {
    fn field(&self, index: usize) -> &[u8] {
        self.fields.get(index).map_or(&[], |field| &self.text[field.clone()])
    }

    fn split(&mut self, separator: Option<&[u8]>, charset: Charset) {
        let Self { text, fields } = self;
        fields.clear();
        let mut start = 0;
        match separator {
            _ if text.is_empty() => {}
            Some([]) => fields.push(0..text.len()),
            Some(separator) => {
                let ends = text.find_iter(separator).chain([text.len()]);
                fields.extend(ends.map(|end| std::mem::replace(&mut start, end + separator.len())..end));
            }
            None => {
                let mut at = 0;
                for c in charset.chars(text) {
                    if c.is(Class::Blank) || text[at] == b'\n' {
                        fields.extend((start < at).then_some(start..at));
                        start = at + c.byte_len();
                    }
                    at += c.byte_len();
                }
                fields.extend((start < at).then_some(start..at));
            }
        }
    }
}

struct Source<'a> {
    input: Input<'a>,
    number: u64,
    /// The next line to place, unless the file has ended.
    line: Option<Line>,
    /// Lines that are done with, kept for their memory.
    spare: Vec<Line>,
    last_key: Vec<u8>,
    /// How many fields each line prints under `-o auto`.
    field_count: Option<usize>,
}

struct Merge<'a, 'c> {
    join: &'a Join,
    sources: [Source<'c>; 2],
    check: OrderCheck,
    memory: Reservation,
}

impl Invocation for Join {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.names);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let open = |name: &[u8]| -> Result<Source<'_>> {
            let fail = |errno| Failure::fatal(bytes![cx.charset.quote_name(name), ": ", errno]);
            let input = cx.open_operand(name)?.map_err(fail)?;
            Ok(Source { input, number: 0, line: None, spare: Vec::new(), last_key: Vec::new(), field_count: None })
        };
        let sources = [open(&self.names[0])?, open(&self.names[1])?];
        if self.names.iter().all(|name| name == b"-") {
            return Err(Failure::fatal(bytes!["both files cannot be standard input: ", Errno::NotFound]));
        }
        let mut merge = Merge { join: &self, sources, check: OrderCheck::new(self.checking), memory: cx.reservation() };
        merge.start(cx)?;
        merge.pair_up(cx)?;
        merge.check.finish()
    }
}

impl Join {
    fn compare(&self, left: &[u8], right: &[u8]) -> Ordering {
        if self.ignores_case {
            left.iter().map(u8::to_ascii_uppercase).cmp(right.iter().map(u8::to_ascii_uppercase))
        } else {
            left.cmp(right)
        }
    }
}

impl Merge<'_, '_> {
    /// Reads the next line of a file, and gives the one before.
    fn advance(&mut self, cx: &mut Context<'_>, side: usize) -> Result<Option<Line>> {
        let (join, source) = (self.join, &mut self.sources[side]);
        let read = source.input.line(join.delimiter).read_error()?;
        let Some(text) = read.map_err(|errno| Failure::fatal(bytes!["read error: ", errno]))? else {
            return Ok(source.line.take());
        };
        let text = text.strip_suffix(&[join.delimiter]).unwrap_or(text);
        let mut line = source.spare.pop().unwrap_or_default();
        if line.text.capacity() <= text.len() {
            // At worst every byte ends a field.
            self.memory
                .grow(size_of::<Line>() + (text.len() + 1 - line.text.capacity()) * (1 + size_of::<Range<usize>>()))?;
            line.text = Vec::with_capacity(text.len() + 1);
        }
        text.clone_into(&mut line.text);
        line.split(join.separator.as_deref(), cx.charset);
        source.number += 1;
        let key = line.field(join.key(side));
        if self.check.watches(side) && join.compare(&source.last_key, key).is_gt() {
            let message = bytes![join.names[side], ":", source.number, ": is not sorted: ", line.text];
            self.check.report(cx, side, message)?;
        }
        key.clone_into(&mut source.last_key);
        Ok(source.line.replace(line))
    }

    fn skip(&mut self, cx: &mut Context<'_>, side: usize) -> Result<()> {
        let done = self.advance(cx, side)?;
        self.sources[side].spare.extend(done);
        Ok(())
    }

    fn start(&mut self, cx: &mut Context<'_>) -> Result<()> {
        for side in 0..2 {
            self.skip(cx, side)?;
            let source = &mut self.sources[side];
            let count = source.line.as_ref().map_or(0, |line| line.fields.len());
            source.field_count = self.join.counts_from_first_lines.then_some(count);
        }
        if self.join.has_header && self.sources.iter().any(|source| source.line.is_some()) {
            self.print(cx, self.sources.each_ref().map(|source| source.line.as_ref()))?;
            for side in 0..2 {
                self.sources[side].last_key.clear();
                self.skip(cx, side)?;
            }
        }
        Ok(())
    }

    fn key(&self, side: usize) -> Option<&[u8]> {
        self.sources[side].line.as_ref().map(|line| line.field(self.join.key(side)))
    }

    fn pair_up(&mut self, cx: &mut Context<'_>) -> Result<()> {
        let mut groups = [Vec::new(), Vec::new()];
        while let (Some(first), Some(second)) = (self.key(0), self.key(1)) {
            match self.join.compare(first, second) {
                Ordering::Equal => self.paired(cx, &mut groups)?,
                order => {
                    self.unpaired(cx, usize::from(order.is_gt()))?;
                    self.check.has_seen_unpaired = true;
                }
            }
        }
        for side in 0..2 {
            while self.key(side).is_some() && (self.join.prints_unpaired[side] || self.join.checking != Checking::Never)
            {
                self.unpaired(cx, side)?;
            }
        }
        Ok(())
    }

    fn unpaired(&mut self, cx: &mut Context<'_>, side: usize) -> Result<()> {
        if self.join.prints_unpaired[side] {
            self.print(cx, [0, 1].map(|at| self.sources[at].line.as_ref().filter(|_| at == side)))?;
        }
        self.skip(cx, side)
    }

    /// Prints each pairing of the lines that have the present key.
    fn paired(&mut self, cx: &mut Context<'_>, groups: &mut [Vec<Line>; 2]) -> Result<()> {
        for (side, group) in groups.iter_mut().enumerate() {
            while let Some(line) = self.advance(cx, side)? {
                let shared = line.field(self.join.key(side));
                let goes_on = self.key(side).is_some_and(|key| self.join.compare(key, shared).is_eq());
                group.push(line);
                if !goes_on {
                    break;
                }
            }
        }
        if !self.join.hides_paired {
            for first in &groups[0] {
                groups[1].iter().try_for_each(|second| self.print(cx, [Some(first), Some(second)]))?;
            }
        }
        self.sources.iter_mut().zip(groups).for_each(|(source, group)| source.spare.append(group));
        Ok(())
    }

    fn print(&self, cx: &mut Context<'_>, lines: [Option<&Line>; 2]) -> Result<()> {
        let join = self.join;
        let usual = (0..2).flat_map(|side| {
            let count = self.sources[side].field_count.unwrap_or(lines[side].map_or(0, |line| line.fields.len()));
            (0..count).filter(move |&index| index != join.key(side)).map(move |index| Column::Field { side, index })
        });
        let usual = [Column::Key].into_iter().chain(usual).take_while(|_| join.columns.is_empty());
        let separator = join.separator.as_deref().filter(|separator| !separator.is_empty()).unwrap_or(b" ");
        for (position, column) in join.columns.iter().copied().chain(usual).enumerate() {
            let keyed = usize::from(lines[0].is_none());
            let (side, index) = match column {
                Column::Key => (keyed, join.key(keyed)),
                Column::Field { side, index } => (side, index),
            };
            if position > 0 {
                cx.out.write(separator)?;
            }
            let field = lines[side].map(|line| line.field(index)).filter(|field| !field.is_empty());
            cx.out.write(field.or(join.filler.as_deref()).unwrap_or_default())?;
        }
        cx.out.write_byte(join.delimiter)
    }
}
