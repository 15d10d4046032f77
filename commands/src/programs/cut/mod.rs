//! `cut`: prints chosen bytes, characters or fields of each line.

use std::ops::Range;

use crate::common::charset::{Char, Charset, Class};
use crate::common::lines::split_lines;
use crate::common::positions::{self, Counted};
use crate::{Args, Context, Effects, Failure, Input, Invocation, Options, Output, Recover, Result, Spec, options};

pub(super) const SPEC: Spec =
    Spec::new("cut", "OPTION... [FILE]...", "Print chosen parts of each line.", Flag::TABLE, prepare)
        .details("A LIST holds N, N-M, N- and -M, counted from 1 and joined by commas.");

options! {
    enum Flag {
        Bytes "-b --bytes=LIST" "choose these bytes";
        Characters "-c --characters=LIST" "choose these characters";
        Fields "-f --fields=LIST" "choose these fields; a line without a delimiter is printed whole";
        Words "-F LIST" "the same as -w -O ' ' -f LIST";
        Delimiter "-d --delimiter=CHAR" "fields end at CHAR, not at a tab";
        NoPartial "-n --no-partial" "with -b, never split a character";
        Whitespace "-w --whitespace-delimited[=trimmed]" "fields end at a run of blanks; trimmed drops the outer ones";
        OnlyDelimited "-s --only-delimited" "drop the lines without a delimiter";
        OutputDelimiter "-O --output-delimiter=TEXT" "join the parts with TEXT";
        Complement "--complement" "choose what the list leaves out";
        Zero "-z --zero-terminated" "lines end in NUL";
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Byte,
    /// Bytes, of which a character is printed if its last ones are chosen.
    ByteOfWholeChar,
    Char,
    Field(Delimiter),
}

#[derive(Clone, Copy, PartialEq)]
enum Delimiter {
    /// A byte that is never part of a longer character.
    Byte(u8),
    Char(Char),
    Blanks,
    InnerBlanks,
}

struct Cut {
    unit: Unit,
    ranges: Vec<Range<usize>>,
    joiner: Vec<u8>,
    only_delimited: bool,
    line_end: u8,
    charset: Charset,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let charset = args.charset;
    let (mut list, mut delimiter, mut blanks, mut joiner) = (None, None, None, None);
    let (mut whole_chars, mut only_delimited, mut complement, mut line_end) = (false, false, false, b'\n');
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        let value_or_nul = if getopt.value().is_empty() { b"\0" } else { getopt.value() };
        match flag {
            Flag::Bytes | Flag::Characters | Flag::Fields | Flag::Words => {
                if list.replace((flag, getopt.value())).is_some() {
                    return Err(Failure::usage("only one list may be specified"));
                }
            }
            Flag::Delimiter if charset.count(value_or_nul) > 1 => {
                return Err(Failure::usage("the delimiter must be a single character"));
            }
            Flag::Delimiter => delimiter = Some(value_or_nul),
            Flag::Whitespace if getopt.optional_value().is_some() => {
                blanks = Some(getopt.choice("--whitespace-delimited", &[("trimmed", Delimiter::InnerBlanks)])?);
            }
            Flag::Whitespace => blanks = blanks.or(Some(Delimiter::Blanks)),
            Flag::NoPartial => whole_chars = true,
            Flag::OnlyDelimited => only_delimited = true,
            Flag::OutputDelimiter => joiner = Some(value_or_nul),
            Flag::Complement => complement = true,
            Flag::Zero => line_end = 0,
        }
    }
    let (kind, list) = list.ok_or_else(|| Failure::usage("you must specify a list of bytes, characters, or fields"))?;
    let counted = if matches!(kind, Flag::Fields | Flag::Words) { Counted::Fields } else { Counted::Text };
    if counted == Counted::Text && (delimiter.is_some() || blanks.is_some()) {
        return Err(Failure::usage("an input delimiter makes sense\n\tonly when operating on fields"));
    }
    if counted == Counted::Text && only_delimited {
        return Err(Failure::usage("suppressing non-delimited lines makes sense\n\tonly when operating on fields"));
    }
    if delimiter.is_some() && blanks.is_some() {
        return Err(Failure::usage("-d and -w are mutually exclusive"));
    }
    let separator = blanks.or(delimiter.map(|text| Delimiter::of(text, charset)));
    let (unit, usual_joiner): (_, &[u8]) = match kind {
        Flag::Fields => (Unit::Field(separator.unwrap_or(Delimiter::Byte(b'\t'))), delimiter.unwrap_or(b"\t")),
        Flag::Words => (Unit::Field(separator.unwrap_or(Delimiter::Blanks)), b" "),
        Flag::Characters => (Unit::Char, b""),
        _ if whole_chars => (Unit::ByteOfWholeChar, b""),
        _ => (Unit::Byte, b""),
    };
    let ranges = positions::parse(list, counted, charset)?;
    let ranges = if complement { positions::complement(&ranges) } else { ranges };
    let (joiner, files) = (joiner.unwrap_or(usual_joiner).to_vec(), getopt.operands_or_stdin());
    Ok(Box::new(Cut { unit, ranges, joiner, only_delimited, line_end, charset, files }))
}

impl Delimiter {
    fn of(text: &[u8], charset: Charset) -> Self {
        match charset.first(text) {
            Some(c) if charset == Charset::Utf8 && !text.is_ascii() => Self::Char(c),
            _ => Self::Byte(text[0]),
        }
    }

    /// Where the first one lies in `text`.
    #[inline]
    fn find(self, text: &[u8], charset: Charset) -> Option<Range<usize>> {
        let length = |text, test: &dyn Fn(Char) -> bool| -> usize {
            charset.chars(text).take_while(|&c| test(c)).map(Char::byte_len).sum()
        };
        match self {
            Self::Byte(byte) => memchr::memchr(byte, text).map(|at| at..at + 1),
            Self::Char(wanted) => {
                let start = length(text, &|c| c != wanted);
                (start < text.len()).then_some(start..start + wanted.byte_len())
            }
            Self::Blanks | Self::InnerBlanks => {
                let start = length(text, &|c| !c.is(Class::Blank));
                (start < text.len()).then(|| start..start + length(&text[start..], &|c| c.is(Class::Blank)))
            }
        }
    }
}

impl Invocation for Cut {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for name in &self.files {
            let copied = match cx.open_operand(name)? {
                Ok(input) => self.copy(input, &mut cx.out).read_error()?,
                Err(errno) => Err(errno),
            };
            copied.or_else(|errno| cx.file_error(name, errno))?;
        }
        Ok(cx.status())
    }
}

impl Cut {
    fn copy(&self, mut input: Input<'_>, out: &mut Output<'_>) -> Result<()> {
        if self.unit == Unit::Field(Delimiter::Byte(self.line_end)) {
            return self.lines_as_fields(input, out);
        }
        while let Some(block) = input.lines(self.line_end)? {
            let is_ascii = matches!(self.unit, Unit::Char | Unit::ByteOfWholeChar) && block.is_ascii();
            for line in split_lines(block, self.line_end) {
                match if is_ascii { Unit::Byte } else { self.unit } {
                    Unit::Byte => self.bytes(line, out)?,
                    Unit::ByteOfWholeChar => self.whole_chars(line, out)?,
                    Unit::Char => self.chars(line, out)?,
                    Unit::Field(delimiter) => {
                        self.fields(line, delimiter, out)?;
                        continue;
                    }
                }
                out.write_byte(self.line_end)?;
            }
            out.flush()?;
        }
        Ok(())
    }

    /// Prints `part`, after the joiner unless it is the first of its line.
    #[inline]
    fn part(&self, part: &[u8], has_printed: &mut bool, out: &mut Output<'_>) -> Result<()> {
        if std::mem::replace(has_printed, true) {
            out.write(&self.joiner)?;
        }
        out.write(part)
    }

    fn bytes(&self, line: &[u8], out: &mut Output<'_>) -> Result<()> {
        let mut has_printed = false;
        let mut present = self.ranges.iter().take_while(|range| range.start < line.len());
        present.try_for_each(|range| self.part(&line[range.start..range.end.min(line.len())], &mut has_printed, out))
    }

    fn chars(&self, line: &[u8], out: &mut Output<'_>) -> Result<()> {
        let (mut chars, mut position, mut has_printed) = (self.charset.chars(line), 0, false);
        for range in &self.ranges {
            chars.by_ref().take(range.start - position).for_each(drop);
            let rest = chars.as_bytes();
            if rest.is_empty() {
                break;
            }
            let length = chars.by_ref().take(range.len()).map(Char::byte_len).sum();
            self.part(&rest[..length], &mut has_printed, out)?;
            position = range.end;
        }
        Ok(())
    }

    fn whole_chars(&self, line: &[u8], out: &mut Output<'_>) -> Result<()> {
        let (mut end, mut has_printed) = (0, false);
        for c in self.charset.chars(line) {
            let span = end..end + c.byte_len();
            end = span.end;
            let mut from_first_chosen = span.clone().skip_while(|&at| self.range_of(at).is_none()).peekable();
            if from_first_chosen.peek().is_none() || !from_first_chosen.all(|at| self.range_of(at).is_some()) {
                continue;
            }
            if span.clone().any(|at| self.range_of(at).is_some_and(|range| range.start == at)) {
                self.part(b"", &mut has_printed, out)?;
            }
            has_printed = true;
            out.write(&line[span])?;
        }
        Ok(())
    }

    fn range_of(&self, position: usize) -> Option<&Range<usize>> {
        let index = self.ranges.partition_point(|range| range.end <= position);
        self.ranges.get(index).filter(|range| range.start <= position)
    }

    fn fields(&self, mut line: &[u8], delimiter: Delimiter, out: &mut Output<'_>) -> Result<()> {
        if delimiter == Delimiter::InnerBlanks {
            line = self.trim(line);
        }
        let mut next = delimiter.find(line, self.charset);
        if next.is_none() {
            return if self.only_delimited {
                Ok(())
            } else {
                out.write(line).and_then(|()| out.write_byte(self.line_end))
            };
        }
        let (mut index, mut has_printed) = (0, false);
        'line: for range in &self.ranges {
            while index < range.end {
                if index >= range.start {
                    self.part(next.as_ref().map_or(line, |found| &line[..found.start]), &mut has_printed, out)?;
                }
                let Some(found) = next else { break 'line };
                line = &line[found.end..];
                next = delimiter.find(line, self.charset);
                index += 1;
            }
        }
        out.write_byte(self.line_end)
    }

    fn trim<'l>(&self, line: &'l [u8]) -> &'l [u8] {
        let is_blank = |c: &Char| c.is(Class::Blank);
        let line = &line[self.charset.chars(line).take_while(is_blank).map(Char::byte_len).sum()..];
        &line[..line.len() - self.charset.chars(line).rev().take_while(is_blank).map(Char::byte_len).sum::<usize>()]
    }

    /// When fields end where lines do, the whole input is one line.
    fn lines_as_fields(&self, mut input: Input<'_>, out: &mut Output<'_>) -> Result<()> {
        let (mut index, mut has_printed) = (0, false);
        while let Some(line) = input.line(self.line_end)? {
            let field = line.strip_suffix(&[self.line_end]);
            let is_undelimited = index == 0 && field.is_none();
            if if is_undelimited { !self.only_delimited } else { self.range_of(index).is_some() } {
                self.part(field.unwrap_or(line), &mut has_printed, out)?;
            }
            index += 1;
        }
        if has_printed || index > 1 || index == 1 && !self.only_delimited {
            out.write_byte(self.line_end)
        } else {
            Ok(())
        }
    }
}
