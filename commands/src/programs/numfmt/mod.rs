//! `numfmt`: rewrites the numbers in some fields, to or from units such as `1.5K`.

mod number;

use std::ops::Range;

use bstr::ByteSlice;

use self::number::{Conversion, Rounding, Scale};
use crate::common::charset::Charset;
use crate::common::count::CountSyntax;
use crate::common::nul::before_nul;
use crate::common::positions::{self, Counted};
use crate::common::printf::take_number;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("numfmt", "[OPTION]... [NUMBER]...", "Convert numbers to or from units.", Flag::TABLE, prepare)
        .details("A SCALE is none, si (1k is 1000), iec (1K is 1024), iec-i (1Ki is 1024) or, for --from, auto.");

options! {
    enum Flag {
        From "--from=SCALE" "read units";
        FromUnit "--from-unit=SIZE" "multiply by SIZE";
        To "--to=SCALE" "write units";
        ToUnit "--to-unit=SIZE" "divide by SIZE";
        Round "--round=HOW" "up, down, from-zero (the default), towards-zero or nearest";
        Padding "--padding=WIDTH" "align right, or left if WIDTH is negative";
        Suffix "--suffix=TEXT" "write TEXT after each number, and accept it there";
        UnitSeparator "--unit-separator=TEXT" "put TEXT between a number and its unit";
        Grouping "--grouping" "group digits as the locale does, which is not at all";
        Delimiter "-d --delimiter=CHAR" "split fields at CHAR, not at blanks";
        Field "--field=LIST" "convert these fields, not the first";
        "--debug" "leave it out";
        "---debug" "leave it out";
        Header "--header[=LINES]" "leave the first lines as they are";
        Format "--format=FORMAT" "write each number by a format such as %8.2f";
        Invalid "--invalid=ACTION" "abort (the default), fail, warn or ignore";
        Zero "-z --zero-terminated" "lines end with NUL";
    }
}

const TO_SCALES: &[(&str, Scale)] =
    &[("none", Scale::None), ("si", Scale::Si), ("iec", Scale::Iec), ("iec-i", Scale::IecWithI)];
const FROM_SCALES: &[(&str, Scale)] = &[TO_SCALES[0], ("auto", Scale::Auto), TO_SCALES[1], TO_SCALES[2], TO_SCALES[3]];
const ROUNDINGS: &[(&str, Rounding)] = &[
    ("up", Rounding::Up),
    ("down", Rounding::Down),
    ("from-zero", Rounding::FromZero),
    ("towards-zero", Rounding::TowardsZero),
    ("nearest", Rounding::Nearest),
];
const ACTIONS: &[(&str, OnInvalid)] =
    &[("abort", OnInvalid::Abort), ("fail", OnInvalid::Fail), ("warn", OnInvalid::Warn), ("ignore", OnInvalid::Ignore)];

/// The real tool writes a number into a small buffer, and fails in its own ways beyond that.
const MOST_DIGITS_IN_FORMAT: usize = 100;

#[derive(Default)]
struct Numfmt {
    conversion: Conversion,
    /// Negative to align left, and 0 to keep the width of each field.
    padding: i64,
    suffix: Vec<u8>,
    /// What the format has around its directive.
    before: Vec<u8>,
    after: Vec<u8>,
    delimiter: Option<Vec<u8>>,
    fields: Option<Vec<Range<usize>>>,
    header: u64,
    on_invalid: OnInvalid,
    end: u8,
    numbers: Vec<Vec<u8>>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum OnInvalid {
    #[default]
    Abort,
    Fail,
    Warn,
    Ignore,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let conversion = Conversion { from_unit: 1, to_unit: 1, ..Conversion::default() };
    let mut numfmt = Numfmt { conversion, end: b'\n', ..Numfmt::default() };
    let (mut format, mut groups) = (None, false);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        let value = getopt.optional_value().unwrap_or(b"1");
        let invalid = |what: &str| Failure::fatal(bytes!["invalid ", what, " ", args.charset.quote(value)]);
        match flag {
            Flag::From => numfmt.conversion.from = getopt.choice("--from", FROM_SCALES)?,
            Flag::To => numfmt.conversion.to = getopt.choice("--to", TO_SCALES)?,
            Flag::FromUnit => numfmt.conversion.from_unit = unit(value).ok_or_else(|| invalid("unit size:"))?,
            Flag::ToUnit => numfmt.conversion.to_unit = unit(value).ok_or_else(|| invalid("unit size:"))?,
            Flag::Round => numfmt.conversion.rounding = getopt.choice("--round", ROUNDINGS)?,
            Flag::Padding => {
                let width = CountSyntax::PLAIN.parse_signed(value).ok().filter(|&width| width != 0);
                numfmt.padding = width.ok_or_else(|| invalid("padding value"))?;
            }
            Flag::Header => {
                let lines = CountSyntax::PLAIN.parse(value).ok().filter(|&lines| lines > 0);
                numfmt.header = lines.ok_or_else(|| invalid("header value"))?;
            }
            Flag::Suffix => numfmt.suffix = value.to_vec(),
            Flag::UnitSeparator => numfmt.conversion.unit_separator = Some(value.to_vec()),
            Flag::Grouping => groups = true,
            Flag::Delimiter if args.charset.count(value) > 1 => {
                return Err(Failure::fatal("the delimiter must be a single character"));
            }
            Flag::Delimiter => numfmt.delimiter = Some(if value.is_empty() { vec![0] } else { value.to_vec() }),
            Flag::Field if numfmt.fields.is_some() => return Err(Failure::fatal("multiple field specifications")),
            Flag::Field => {
                let ranges = value.split_str(",").map(|range| if range == b"-" { b"1-" } else { range });
                numfmt.fields = Some(positions::parse(&bstr::join(",", ranges), Counted::Fields, args.charset)?);
            }
            Flag::Format => format = Some(value),
            Flag::Invalid => numfmt.on_invalid = getopt.choice("--invalid", ACTIONS)?,
            Flag::Zero => numfmt.end = 0,
        }
    }
    if let Some(format) = format {
        if groups {
            return Err(Failure::fatal("--grouping cannot be combined with --format"));
        }
        groups = numfmt.set_format(format, args.charset)?;
    }
    if groups && numfmt.conversion.to != Scale::None {
        return Err(Failure::fatal("grouping cannot be combined with --to"));
    }
    numfmt.numbers = getopt.operands();
    Ok(Box::new(numfmt))
}

/// Here `1K` is 1000, and `1Ki` is 1024.
fn unit(text: &[u8]) -> Option<u64> {
    let spelled = if text.last()?.is_ascii_digit() { text.to_vec() } else { bytes![text, "B"] };
    CountSyntax::new("kKMGTPEZYRQ").parse(&spelled).ok().filter(|&size| size > 0)
}

/// Where the first `%` is that is not one of a pair.
fn find_directive(format: &[u8]) -> Option<usize> {
    let mut at = format.find_byte(b'%')?;
    while format.get(at + 1) == Some(&b'%') {
        at += 2 + format[at + 2..].find_byte(b'%')?;
    }
    Some(at)
}

impl Numfmt {
    /// Takes the layout from a format, and says whether that asks for grouping.
    fn set_format(&mut self, format: &[u8], charset: Charset) -> Result<bool> {
        let wrong = |before: &str, after: &str| Failure::fatal(bytes![before, "format ", charset.quote(format), after]);
        let start = find_directive(format).ok_or_else(|| wrong("", " has no % directive"))?;
        // The real tool drops one byte from the end of this text for each `%%` in it.
        self.before = format[..start - format[..start].find_iter("%%").count()].to_vec();
        let rest = &format[start + 1..];
        let (flags, rest) = rest.split_at(rest.find_not_byteset(" '0").unwrap_or(rest.len()));
        let (sign, mut rest) = match rest {
            [b'-', b'0'..=b'9', ..] => (-1, &rest[1..]),
            [b'+', b'0'..=b'9', ..] => (1, &rest[1..]),
            _ => (1, rest),
        };
        match take_number(&mut rest) {
            0 => {}
            width if sign > 0 && flags.contains(&b'0') => self.conversion.zero_width = width,
            width => self.padding = sign * i64::try_from(width).unwrap_or(i64::MAX),
        }
        match rest {
            [] => return Err(wrong("", " ends in %")),
            [b'.', b'-' | b'+' | b' ' | b'\t', ..] => return Err(wrong("invalid precision in ", "")),
            [b'.', digits @ ..] => {
                rest = digits;
                self.conversion.precision = Some(take_number(&mut rest));
            }
            _ => {}
        }
        let after = rest.strip_prefix(b"f");
        self.after = after.ok_or_else(|| wrong("invalid ", ", directive must be %[0]['][-][N][.][N]f"))?.to_vec();
        if find_directive(&self.after).is_some() {
            return Err(wrong("", " has too many % directives"));
        }
        if self.conversion.zero_width.max(self.conversion.precision.unwrap_or(0)) > MOST_DIGITS_IN_FORMAT {
            return Err(Failure::unsupported("so many digits in a format of numfmt", "use printf"));
        }
        Ok(flags.contains(&b'\''))
    }

    /// Prints a line without its end, and says whether all its numbers were valid.
    fn convert_line(&self, cx: &mut Context<'_>, line: &[u8]) -> Result<bool> {
        let mut rest = before_nul(line);
        let delimiter = self.delimiter.as_deref().unwrap_or(b" ");
        let mut is_valid = true;
        for index in 0.. {
            cx.task.tick()?;
            let end = match &self.delimiter {
                Some(delimiter) => rest.find(delimiter),
                None => rest.find_not_byteset(" \t\n").and_then(|at| Some(at + rest[at..].find_byteset(" \t\n")?)),
            };
            let field = &rest[..end.unwrap_or(rest.len())];
            if self.fields.as_ref().map_or(index == 0, |ranges| ranges.iter().any(|range| range.contains(&index))) {
                is_valid &= self.convert_field(cx, field, index)?;
            } else {
                cx.out.write(field)?;
            }
            let Some(end) = end else { break };
            cx.out.write(delimiter)?;
            rest = &rest[end + delimiter.len()..];
        }
        Ok(is_valid)
    }

    fn convert_field(&self, cx: &mut Context<'_>, whole: &[u8], index: usize) -> Result<bool> {
        let field = whole.strip_suffix(&self.suffix[..]).filter(|rest| !rest.is_empty()).unwrap_or(whole);
        let indent = field.find_not_byteset(" \t").unwrap_or(field.len());
        let number = match self.conversion.apply(&field[indent..], cx.charset) {
            Ok(number) => bytes![number, self.suffix],
            Err(message) => {
                match self.on_invalid {
                    OnInvalid::Abort => return Err(Failure::fatal(message).status(2)),
                    OnInvalid::Fail | OnInvalid::Warn => cx.warn(message)?,
                    OnInvalid::Ignore => {}
                }
                return cx.out.write(whole).map(|()| false);
            }
        };
        let width = match self.padding {
            0 if self.delimiter.is_none() && (indent > 0 || index > 0) => field.len(),
            width => usize::try_from(width.unsigned_abs()).unwrap_or(usize::MAX),
        };
        let spare = width.saturating_sub(cx.charset.width(&number));
        let (leading, trailing) = if self.padding < 0 { (0, spare) } else { (spare, 0) };
        cx.out.write(&self.before)?;
        cx.out.pad(b' ', leading)?;
        cx.out.write(number)?;
        cx.out.pad(b' ', trailing)?;
        cx.out.write(&self.after).map(|()| true)
    }

    fn convert_input(&self, cx: &mut Context<'_>) -> Result<bool> {
        let mut input = cx.stdin();
        let (mut header, mut is_valid) = (self.header, true);
        while let Some(line) = input.line(self.end)? {
            let text = line.strip_suffix(&[self.end]).unwrap_or(line);
            if header > 0 {
                header -= 1;
                cx.out.write(text)?;
            } else {
                is_valid &= self.convert_line(cx, text)?;
            }
            cx.out.write(&line[text.len()..])?;
        }
        Ok(is_valid)
    }
}

impl Invocation for Numfmt {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut is_valid = true;
        if self.numbers.is_empty() {
            let converted = self.convert_input(cx).read_error()?;
            is_valid = converted.map_err(|errno| Failure::fatal(bytes!["error reading input: ", errno]))?;
        }
        for number in &self.numbers {
            is_valid &= self.convert_line(cx, number)?;
            cx.out.write_byte(self.end)?;
        }
        Ok(if !is_valid && self.on_invalid == OnInvalid::Fail { 2 } else { 0 })
    }
}
