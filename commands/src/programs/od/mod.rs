//! `od`: dumps files as numbers or characters.

mod format;

use std::io::Write;

use self::format::{Endian, Format, Shape};
use crate::common::count::{CountError, CountSyntax};
use crate::common::dump::Joined;
use crate::common::hex::is_printable;
use crate::{Args, Context, Effects, Failure, Getopt, Input, Invocation, Options, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new(
    "od",
    "[OPTION]... [FILE]...",
    "Dump files as numbers or characters.",
    Flag::TABLE,
    prepare,
)
.details(
    "A TYPE is a (names), c (characters), or one of d, u, o, x and f with a size in bytes. A z after it adds the text.",
);

options! {
    enum Flag {
        Skip "-j --skip-bytes=BYTES" "start after BYTES";
        Radix "-A --address-radix=RADIX" "print offsets in d, o or x, or n for none";
        Limit "-N --read-bytes=BYTES" "stop after BYTES";
        Type "-t --format=TYPE" "add a line in this type";
        Duplicates "-v --output-duplicates" "print repeated lines, not *";
        Strings "-S BYTES --strings[=BYTES]" "print the texts of at least BYTES that end in NUL";
        "--traditional" "use -j to skip bytes";
        Width "-w[BYTES] --width[=BYTES]" "dump BYTES on each line";
        Endian "--endian=ORDER" "read numbers as big or little endian";
        Named "-a" "-t a";
        Octal1 "-b" "-t o1";
        Characters "-c" "-t c";
        Unsigned2 "-d" "-t u2";
        Unsigned4 "-D" "-t u4";
        Float4 "-f" "-t f4";
        Float8 "-e -F" "-t f8";
        Signed2 "-s" "-t d2";
        Signed4 "-i" "-t d4";
        Signed8 "-l -I -L" "-t d8";
        Octal2 "-o -B" "-t o2";
        Octal4 "-O" "-t o4";
        Hex2 "-x -h" "-t x2";
        Hex4 "-X -H" "-t x4";
    }
}

impl Flag {
    /// The type that a traditional option stands for.
    fn shorthand(self) -> Option<&'static [u8]> {
        Some(match self {
            Self::Named => b"a",
            Self::Octal1 => b"o1",
            Self::Characters => b"c",
            Self::Unsigned2 => b"u2",
            Self::Unsigned4 => b"u4",
            Self::Float4 => b"f4",
            Self::Float8 => b"f8",
            Self::Signed2 => b"d2",
            Self::Signed4 => b"d4",
            Self::Signed8 => b"d8",
            Self::Octal2 => b"o2",
            Self::Octal4 => b"o4",
            Self::Hex2 => b"x2",
            Self::Hex4 => b"x4",
            _ => return None,
        })
    }
}

struct Od {
    formats: Vec<Format>,
    radix: Radix,
    endian: Endian,
    skip: u64,
    limit: u64,
    width: Option<u64>,
    shortest_string: Option<u64>,
    shows_duplicates: bool,
    files: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Radix {
    Octal,
    Decimal,
    Hex,
    None,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut od = Od {
        formats: Vec::new(),
        radix: Radix::Octal,
        endian: Endian::Little,
        skip: 0,
        limit: u64::MAX,
        width: None,
        shortest_string: None,
        shows_duplicates: false,
        files: Vec::new(),
    };
    let mut is_traditional = true;
    let mut getopt = args.getopt::<Flag>();
    while let Some(flag) = getopt.next_flag()? {
        is_traditional &= flag.shorthand().is_some() || flag == Flag::Endian;
        match flag {
            Flag::Skip => od.skip = count(&getopt, COUNT, b"", 0)?,
            Flag::Limit => od.limit = count(&getopt, COUNT, b"", 0)?,
            Flag::Strings => od.shortest_string = Some(count(&getopt, COUNT, b"3", 0)?),
            Flag::Width => od.width = Some(count(&getopt, CountSyntax::PLAIN, b"32", 1)?),
            Flag::Radix => od.radix = Radix::named(getopt.value())?,
            Flag::Duplicates => od.shows_duplicates = true,
            Flag::Endian => {
                od.endian = getopt.choice("--endian", &[("little", Endian::Little), ("big", Endian::Big)])?
            }
            _ => Format::parse_all(flag.shorthand().unwrap_or_else(|| getopt.value()), args.charset, &mut od.formats)?,
        }
    }
    if od.shortest_string.is_some() && !od.formats.is_empty() {
        return Err(Failure::fatal("no type may be specified when dumping strings"));
    }
    if od.formats.is_empty() {
        Format::parse_all(b"o2", args.charset, &mut od.formats)?;
    }
    od.files = getopt.operands();
    if is_traditional && let Some(offset) = trailing_offset(&od.files) {
        od.skip = offset;
        od.files.pop();
    }
    if od.files.is_empty() {
        od.files.push(bytes!["-"]);
    }
    Ok(Box::new(od))
}

const COUNT: CountSyntax = CountSyntax::new("bEGKkMmPQRTYZ").radix_prefixes();

fn count(getopt: &Getopt<'_, Flag>, syntax: CountSyntax, default: &[u8], least: i64) -> Result<u64> {
    let (option, text) = (getopt.name(), getopt.optional_value().unwrap_or(default));
    let (before, after) = match syntax.parse_signed(text) {
        Ok(count) if count >= least => return Ok(count.unsigned_abs()),
        Ok(_) | Err(CountError::Invalid) => ("invalid ", ""),
        Err(CountError::InvalidSuffix) => ("invalid suffix in ", ""),
        Err(CountError::Overflow) => ("", " too large"),
    };
    Err(Failure::fatal(bytes![before, option, " argument '", text, "'", after]))
}

/// The old way to skip: a last operand in octal, or in decimal before a dot, and in blocks before a `b`.
fn trailing_offset(operands: &[Vec<u8>]) -> Option<u64> {
    let text = match operands {
        [only] => only.strip_prefix(b"+")?,
        [_, last] => last.strip_prefix(b"+").unwrap_or(last),
        _ => return None,
    };
    let text = str::from_utf8(text).ok().filter(|text| text.starts_with(|first: char| first.is_ascii_digit()))?;
    if let Some(digits) = text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        return u64::from_str_radix(digits, 16).ok();
    }
    let blocks = [('b', 512), ('B', 1024)].into_iter().find_map(|(end, unit)| Some((text.strip_suffix(end)?, unit)));
    let (text, unit) = blocks.unwrap_or((text, 1));
    let (digits, radix) = text.strip_suffix('.').map_or((text, 8), |digits| (digits, 10));
    u64::from_str_radix(digits, radix).ok()?.checked_mul(unit)
}

impl Radix {
    fn named(name: &[u8]) -> Result<Self> {
        match name.first().copied().unwrap_or(0) {
            b'o' => Ok(Self::Octal),
            b'd' => Ok(Self::Decimal),
            b'x' => Ok(Self::Hex),
            b'n' => Ok(Self::None),
            other => Err(Failure::fatal(bytes![
                "invalid output address radix '",
                [other],
                "'; it must be one character from [doxn]"
            ])),
        }
    }

    fn push(self, offset: u64, out: &mut Vec<u8>) {
        let _ = match self {
            Self::Octal => write!(out, "{offset:07o}"),
            Self::Decimal => write!(out, "{offset:07}"),
            Self::Hex => write!(out, "{offset:06x}"),
            Self::None => Ok(()),
        };
    }

    /// Appends an offset and `end`, or nothing if there are no offsets.
    fn push_with(self, offset: u64, end: u8, out: &mut Vec<u8>) {
        self.push(offset, out);
        out.extend((self != Self::None).then_some(end));
    }

    fn columns(self) -> usize {
        match self {
            Self::Octal | Self::Decimal => 7,
            Self::Hex => 6,
            Self::None => 0,
        }
    }
}

impl Invocation for Od {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut input = Joined::new(&self.files, open, |cx, name, errno| {
            cx.file_error(if name == b"-" { b"standard input" } else { name }, errno)
        });
        if !input.advance(cx)? {
            return Ok(cx.status());
        }
        if input.skip(cx, self.skip)? < self.skip {
            return Err(Failure::fatal("cannot skip past end of combined input"));
        }
        input.limit(self.limit);
        match self.shortest_string {
            Some(shortest) => self.print_strings(cx, input, shortest)?,
            None => self.dump(cx, input)?,
        }
        Ok(cx.status())
    }
}

fn open<'a>(cx: &mut Context<'a>, name: &[u8]) -> Result<Option<Input<'a>>> {
    match cx.open_operand(name)? {
        Ok(input) => Ok(Some(input)),
        Err(errno) => cx.file_error(name, errno).map(|()| None),
    }
}

impl Od {
    fn shape(&self, cx: &mut Context<'_>) -> Result<Shape> {
        let unit = self.formats.iter().map(|format| format.size).max().unwrap_or(1);
        let mut bytes = usize::try_from(self.width.unwrap_or(16)).unwrap_or(usize::MAX);
        if !bytes.is_multiple_of(unit) {
            cx.warn(format!("warning: invalid width {bytes}; using {unit} instead"))?;
            bytes = unit;
        }
        let columns = self.formats.iter().map(|format| format.field_columns().saturating_mul(bytes / format.size));
        Ok(Shape { bytes, columns: columns.max().unwrap_or(0), endian: self.endian })
    }

    fn dump<'a>(&self, cx: &mut Context<'a>, mut input: Joined<'a, '_>) -> Result<()> {
        let shape = self.shape(cx)?;
        let mut held = cx.reservation();
        held.grow(shape.columns.saturating_add(shape.bytes.saturating_mul(3)))?;
        let (mut block, mut previous) = (Vec::new(), Vec::new());
        let (mut offset, mut is_repeating) = (self.skip, false);
        let earlier_status = cx.status();
        loop {
            input.read(cx, &mut block, shape.bytes)?;
            if block.is_empty() {
                break;
            }
            let repeats = !self.shows_duplicates && block == previous;
            if !repeats {
                self.print_block(cx, &block, offset, shape)?;
            } else if !is_repeating {
                cx.out.write("*\n")?;
            }
            is_repeating = repeats;
            offset += block.len() as u64;
            std::mem::swap(&mut block, &mut previous);
        }
        if previous.is_empty() && cx.status() != earlier_status {
            return Ok(());
        }
        cx.out.append(|out| self.radix.push_with(offset, b'\n', out))
    }

    fn print_block(&self, cx: &mut Context<'_>, block: &[u8], offset: u64, shape: Shape) -> Result<()> {
        for (index, format) in self.formats.iter().enumerate() {
            cx.out.append(|out| {
                if index == 0 {
                    self.radix.push(offset, out);
                } else {
                    out.resize(out.len() + self.radix.columns(), b' ');
                }
                format.print(block, shape, out);
            })?;
        }
        Ok(())
    }

    fn print_strings<'a>(&self, cx: &mut Context<'a>, mut input: Joined<'a, '_>, shortest: u64) -> Result<()> {
        let print = |cx: &mut Context<'_>, text: &[u8], end: u64| {
            if (text.len() as u64) < shortest {
                return Ok(());
            }
            cx.out.append(|out| self.radix.push_with(end - text.len() as u64, b' ', out))?;
            cx.out.write(text)?;
            cx.out.write_byte(b'\n')
        };
        let (mut block, mut text, mut offset) = (Vec::new(), Vec::new(), self.skip);
        let mut held = cx.reservation();
        loop {
            input.read(cx, &mut block, 1 << 14)?;
            if block.is_empty() {
                let is_cut = offset - self.skip == self.limit && !text.is_empty();
                return if is_cut { print(cx, &text, offset) } else { Ok(()) };
            }
            held.resize(text.len() + block.len())?;
            for &byte in &block {
                if byte == 0 {
                    print(cx, &text, offset)?;
                }
                if is_printable(byte) {
                    text.push(byte)
                } else {
                    text.clear()
                }
                offset += 1;
            }
        }
    }
}
