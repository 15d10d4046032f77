//! `hexdump`: dumps files by format strings, as util-linux's does.

mod format;

use self::format::Format;
use crate::common::count::{CountError, CountSyntax};
use crate::common::dump::Joined;
use crate::{Args, Context, Effects, Failure, Input, Invocation, Options, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("hexdump", "[OPTION]... [FILE]...", "Dump files, by default as 16-bit words.", Flag::TABLE, prepare)
        .details(r#"A FORMAT is like '"%06_ax " 16/1 "%02x " "\n"': 16 times 1 byte. %_p is a character or a dot."#);

options! {
    enum Flag {
        OctalBytes "-b --one-byte-octal" "bytes in octal";
        Characters "-c --one-byte-char" "characters and escapes";
        Canonical "-C --canonical" "bytes in hexadecimal, beside the text";
        DecimalWords "-d --two-bytes-decimal" "words in decimal";
        OctalWords "-o --two-bytes-octal" "words in octal";
        HexWords "-x --two-bytes-hex" "words in hexadecimal, widely spaced";
        Format "-e --format=FORMAT" "as FORMAT says";
        "-f --format-file=FILE" "give each format with -e";
        "-L[WHEN] --color[=WHEN]" "leave it out";
        Length "-n --length=BYTES" "stop after BYTES";
        Skip "-s --skip=BYTES" "start after BYTES";
        Duplicates "-v --no-squeezing" "print repeated lines, not *";
        Help "-h --help" "print this help";
        "-V --version" "`help hexdump` describes this hexdump";
    }
}

const CANONICAL: [&str; 3] =
    [r#""%08_Ax\n""#, r#""%08_ax  " 8/1 "%02x " "  " 8/1 "%02x ""#, r#""  |" 16/1 "%_p" "|\n""#];

struct Hexdump {
    formats: Vec<Format>,
    skip: u64,
    length: u64,
    shows_duplicates: bool,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut dump =
        Hexdump { formats: Vec::new(), skip: 0, length: u64::MAX, shows_duplicates: false, files: Vec::new() };
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::OctalBytes => dump.add_line(r#"16/1 "%03o ""#)?,
            Flag::Characters => dump.add_line(r#"16/1 "%3_c ""#)?,
            Flag::DecimalWords => dump.add_line(r#"8/2 "  %05u ""#)?,
            Flag::OctalWords => dump.add_line(r#"8/2 " %06o ""#)?,
            Flag::HexWords => dump.add_line(r#"8/2 "   %04x ""#)?,
            Flag::Canonical => CANONICAL.iter().try_for_each(|format| dump.add(format))?,
            Flag::Format => dump.add(getopt.value())?,
            Flag::Length => dump.length = size("length", getopt.value())?,
            Flag::Skip => dump.skip = size("offset", getopt.value())?,
            Flag::Duplicates => dump.shows_duplicates = true,
            Flag::Help => return Err(Failure::Help),
        }
    }
    if dump.formats.is_empty() {
        dump.add_line(r#"8/2 "%04x ""#)?;
    }
    dump.files = getopt.operands();
    Ok(Box::new(dump))
}

fn size(what: &str, text: &[u8]) -> Result<u64> {
    if text.contains(&b'.') {
        return Err(Failure::unsupported("a size with a fraction in hexdump", "give it in bytes"));
    }
    let has_digits = text.iter().any(u8::is_ascii_digit);
    let size = CountSyntax::new("KkMmGgTtPpEeZzYy").radix_prefixes().parse(if has_digits { text } else { b"" });
    size.map_err(|error| {
        let reason = if error == CountError::Overflow { "Numerical result out of range" } else { "Invalid argument" };
        Failure::fatal(bytes!["failed to parse ", what, ": '", text, "': ", reason])
    })
}

impl Hexdump {
    fn add(&mut self, format: impl AsRef<[u8]>) -> Result<()> {
        self.formats.push(Format::parse(format.as_ref())?);
        Ok(())
    }

    /// Adds a line with an offset before `unit`, and the offset at the end.
    fn add_line(&mut self, unit: &str) -> Result<()> {
        self.add(r#""%07_Ax\n""#)?;
        self.add(format!(r#""%07_ax " {unit} "\n""#))
    }

    /// Prints the blocks of `input`, and gives the offset of its end.
    fn dump<'a>(&self, cx: &mut Context<'a>, mut input: Joined<'a, '_>, size: usize) -> Result<u64> {
        let skipped = input.skip(cx, self.skip)?;
        // The real one seeks in its standard input without a look at the size.
        let mut offset = if self.files.is_empty() { self.skip } else { skipped };
        input.limit(self.length);
        let (mut block, mut previous, mut is_repeating) = (Vec::new(), Vec::new(), false);
        loop {
            input.read(cx, &mut block, size)?;
            if block.is_empty() {
                return Ok(offset);
            }
            let repeats = !self.shows_duplicates && block == previous;
            if !repeats {
                self.formats.iter().try_for_each(|format| format.print(cx, &block, offset))?;
            } else if !is_repeating {
                cx.out.write("*\n")?;
            }
            is_repeating = repeats;
            offset += block.len() as u64;
            std::mem::swap(&mut block, &mut previous);
        }
    }
}

impl Invocation for Hexdump {
    fn effects(&self, effects: &mut Effects) {
        self.files.iter().for_each(|file| effects.read(file));
    }

    fn run(mut self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if self.length == 0 {
            return Ok(0);
        }
        let size = self.formats.iter().map(Format::size).max().unwrap_or(0);
        let mut held = cx.reservation();
        held.grow(size.saturating_mul(2))?;
        self.formats.iter_mut().for_each(|format| format.stretch(size));
        let stdin = [bytes!["stdin"]];
        let complain = |cx: &mut Context<'_>, name: &[u8], errno| cx.warn(bytes![name, ": ", errno]);
        let mut input = if self.files.is_empty() {
            if self.skip > 0 && cx.stdin().file().is_none() && !cx.stdin().stream().is_null() {
                return Err(Failure::fatal("stdin: Illegal seek"));
            }
            Joined::new(&stdin, |cx, _| Ok(Some(cx.stdin())), complain)
        } else {
            Joined::new(&self.files, open, complain)
        };
        if !input.advance(cx)? {
            return Err(Failure::fatal(if self.skip > 0 {
                "stdin: Bad file descriptor"
            } else {
                "all input file arguments failed"
            }));
        }
        let end = self.dump(cx, input, size)?;
        if let Some(format) = self.formats.iter().rfind(|format| format.has_end()).filter(|_| end > 0) {
            format.print_end(end, &mut cx.out)?;
        }
        Ok(cx.status())
    }
}

fn open<'a>(cx: &mut Context<'a>, name: &[u8]) -> Result<Option<Input<'a>>> {
    match cx.open(name)? {
        Ok(input) => Ok(Some(input)),
        Err(errno) => cx.error(bytes![name, ": ", errno]).map(|()| None),
    }
}
