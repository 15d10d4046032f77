//! `xxd`: makes a hex dump, or turns one back into bytes. This module reads its unusual command line.

mod dump;
mod revert;

use wentle_vfs::{Errno, OpenMode};

use crate::common::printf::scan_signed;
use crate::{
    Args, Context, Effects, Failure, Input, Invocation, Options, Output, Recover, Result, Spec, bytes, options,
};

pub(super) const SPEC: Spec =
    Spec::new("xxd", "[OPTION]... [INPUT [OUTPUT]]", "Make a hex dump, or revert one.", Flag::TABLE, prepare);

options! {
    enum Flag {
        Autoskip "-a" "print * for a run of lines of zeros";
        Bits "-b" "dump in binary";
        Capitals "-C" "with -i, write the names in capitals";
        Columns "-c COUNT" "dump COUNT bytes on each line";
        Decimal "-d" "print offsets in decimal";
        LittleEndian "-e" "dump groups as little-endian numbers";
        "-E" "leave it out to see the text as ASCII";
        Group "-g COUNT" "put COUNT bytes in each group";
        Include "-i" "dump as an array of C";
        Length "-l COUNT" "stop after COUNT bytes";
        Name "-n NAME" "with -i, name the array";
        Offset "-o COUNT" "add COUNT to the offsets that are printed";
        Plain "-p" "dump the digits alone";
        Revert "-r" "turn a dump, or with -p plain digits, into bytes";
        Seek "-s OFFSET" "start at OFFSET, which counts from the end if it is negative";
        Upper "-u" "print digits in upper case";
        "-v" "`help xxd` describes this xxd";
    }
}

/// Stands where the real tool answers a mistake in its arguments with its whole help.
const COMPLAINT: &str = "Usage: xxd [OPTION]... [INFILE [OUTFILE]]\n";

#[derive(Default)]
struct Xxd {
    style: Style,
    reverts: bool,
    skips_zeros: bool,
    has_capital_names: bool,
    has_upper_digits: bool,
    has_decimal_offsets: bool,
    /// How many bytes make a line. Only a plain dump can have 0, for no lines.
    columns: usize,
    group: usize,
    length: Option<u64>,
    name: Option<Vec<u8>>,
    added_offset: u64,
    seek: Option<Seek>,
    input: Option<Vec<u8>>,
    output: Option<Vec<u8>>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Style {
    #[default]
    Hex,
    LittleEndian,
    Bits,
    Plain,
    Include,
}

#[derive(Clone, Copy)]
struct Seek {
    distance: i64,
    is_relative: bool,
    is_backward: bool,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut xxd = Xxd::default();
    let (mut columns, mut group) = (None, None);
    let mut words = args.words;
    while let Some((flag, value)) = next_option(&mut words)? {
        let number = scan_signed(value).value;
        match flag {
            Flag::Autoskip => xxd.skips_zeros ^= true,
            Flag::Bits => xxd.style = Style::Bits,
            Flag::LittleEndian => xxd.style = Style::LittleEndian,
            Flag::Include => xxd.style = Style::Include,
            Flag::Plain => xxd.style = Style::Plain,
            Flag::Capitals => xxd.has_capital_names = true,
            Flag::Decimal => xxd.has_decimal_offsets = true,
            Flag::Upper => xxd.has_upper_digits = true,
            Flag::Revert => xxd.reverts = true,
            Flag::Columns => columns = Some(number as i32),
            Flag::Group => group = usize::try_from(number as i32).ok(),
            Flag::Length => xxd.length = u64::try_from(number).ok(),
            Flag::Name => xxd.name = Some(value.to_vec()),
            Flag::Offset => xxd.added_offset = number.cast_unsigned(),
            Flag::Seek => xxd.seek = Some(Seek::parse(value)),
        }
    }
    xxd.lay_out(columns, group)?;
    if words.len() > 2 {
        return Err(Failure::verbatim(COMPLAINT).usage_is_short("xxd"));
    }
    [xxd.input, xxd.output] = [0, 1].map(|index| words.get(index).filter(|name| *name != b"-").cloned());
    Ok(Box::new(xxd))
}

/// Takes an option and its value. Its first letter alone counts, so `-ps` is `-p` and `-rp` is `-r`.
fn next_option<'a>(words: &mut &'a [Vec<u8>]) -> Result<Option<(Flag, &'a [u8])>> {
    let Some(word) = words.first().filter(|word| word.len() > 1 && word[0] == b'-') else { return Ok(None) };
    *words = &words[1..];
    let (letter, rest) = match &word[..] {
        b"--help" => return Err(Failure::Help),
        [b'-', b'-', letter, rest @ ..] | [b'-', letter, rest @ ..] if word != b"--" => (*letter, rest),
        _ => return Ok(None),
    };
    let letter = if letter == b'c' && rest.starts_with(b"apitalize") { b'C' } else { letter };
    let row = Flag::TABLE.iter().position(|option| option.spelling().as_bytes()[1] == letter);
    let row = row.ok_or_else(|| Failure::verbatim(COMPLAINT).usage_is_short("xxd"))?;
    let Some(flag) = Flag::FLAGS[row] else {
        return Err(Failure::unsupported(format_args!("`xxd -{}`", char::from(letter)), Flag::TABLE[row].text()));
    };
    let endings: &[&[u8]] = match flag {
        Flag::Columns => &[b"ols"],
        Flag::Group => &[b"roup"],
        Flag::Length => &[b"en"],
        Flag::Name => &[b"ame"],
        Flag::Offset => &[b"ffset"],
        Flag::Seek => &[b"kip", b"eek"],
        _ => return Ok(Some((flag, b""))),
    };
    if !rest.is_empty() && !endings.iter().any(|ending| rest.starts_with(ending)) {
        return Ok(Some((flag, rest)));
    }
    let value = words.split_off_first().ok_or_else(|| Failure::verbatim(COMPLAINT).usage_is_short("xxd"))?;
    Ok(Some((flag, value)))
}

impl Seek {
    fn parse(text: &[u8]) -> Self {
        let (is_relative, text) = text.strip_prefix(b"+").map_or((false, text), |rest| (true, rest));
        let (is_backward, text) = text.strip_prefix(b"-").map_or((false, text), |rest| (true, rest));
        let distance = scan_signed(text).value;
        Self { distance: if is_backward { distance.saturating_neg() } else { distance }, is_relative, is_backward }
    }
}

impl Xxd {
    fn lay_out(&mut self, columns: Option<i32>, group: Option<usize>) -> Result<()> {
        let (usual_columns, usual_group, most_columns) = match self.style {
            Style::Hex => (16, 2, 256),
            Style::LittleEndian => (16, 4, 256),
            Style::Bits => (6, 1, 256),
            Style::Plain => (30, 0, usize::MAX),
            Style::Include => (12, 0, usize::MAX),
        };
        let columns = columns.filter(|&columns| columns != 0 || self.style == Style::Plain).unwrap_or(usual_columns);
        let columns = usize::try_from(columns).ok().filter(|&columns| columns <= most_columns);
        self.columns = columns.ok_or_else(|| Failure::fatal("invalid number of columns (max. 256)."))?;
        self.group = group.unwrap_or(usual_group);
        if !(1..=self.columns).contains(&self.group) {
            self.group = self.columns;
        } else if self.style == Style::LittleEndian && !self.group.is_power_of_two() {
            return Err(Failure::fatal("number of octets per group must be a power of 2 with -e."));
        }
        Ok(())
    }

    fn convert(&self, input: Input<'_>, out: &mut Output<'_>) -> Result<()> {
        let done = if self.reverts { self.revert(input, out) } else { self.dump(input, out) };
        done.read_error()?.map_err(|errno| Failure::fatal(bytes![errno]).status(2))
    }
}

fn cannot_open(file: &[u8], errno: Errno) -> Failure {
    Failure::fatal(bytes![file, if file.is_empty() { "" } else { ": " }, errno])
}

impl Invocation for Xxd {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.input);
        self.output.iter().for_each(|file| effects.write(file));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let input = match &self.input {
            Some(file) => cx.open(file)?.map_err(|errno| cannot_open(file, errno).status(2))?,
            None => cx.stdin(),
        };
        let Some(file) = &self.output else { return self.convert(input, &mut cx.out).map(|()| 0) };
        // Reverting patches a file in place.
        let mode = if self.reverts { OpenMode::WRITE.keep_content() } else { OpenMode::WRITE };
        let mut out = cx.create(file, mode)?.map_err(|errno| cannot_open(file, errno).status(3))?;
        let done = self.convert(input, &mut out);
        done.and(out.flush()).map(|()| 0)
    }
}
