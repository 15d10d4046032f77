//! `wc`: counts lines, words, characters and bytes, and finds the widest line.

mod counter;

use std::ops::AddAssign;

use wentle_vfs::{Access, Errno, Metadata};

use self::counter::TextCounter;
use crate::common::excerpt;
use crate::{
    Args, Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Shows, Spec, bytes, options,
};

pub(super) const SPEC: Spec =
    Spec::new("wc", "[OPTION]... [FILE]...", "Count the lines, words and bytes of each file.", Flag::TABLE, prepare)
        .details("The columns always come in this order: lines, words, characters, bytes, width.")
        .shows(Shows::Marked);

options! {
    enum Flag {
        Bytes "-c --bytes" "count bytes";
        Chars "-m --chars" "count characters";
        Lines "-l --lines" "count newlines";
        Words "-w --words" "count runs of characters other than white space";
        "--debug" "leave it out: it only names the processor's features";
        FilesFrom "--files0-from=FILE" "take the names from FILE (- for the standard input), each ended by NUL";
        Width "-L --max-line-length" "print the display width of the widest line";
        Total "--total=WHEN" "when to print the total: auto, always, only or never";
    }
}

/// The columns, in the order in which they are printed.
const COLUMNS: [Flag; 5] = [Flag::Lines, Flag::Words, Flag::Chars, Flag::Bytes, Flag::Width];
/// The columns are at least this wide when some input has no size.
const UNKNOWN_WIDTH: usize = 7;
/// A longer list of names is not read ahead to fit the columns.
const LONGEST_LIST_READ_AHEAD: u64 = 10 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Total {
    Auto,
    Always,
    Only,
    Never,
}

enum Names {
    /// The standard input, which gets no name.
    None,
    Operands(Vec<Vec<u8>>),
    ListedIn(Vec<u8>),
}

struct Wc {
    columns: Vec<Flag>,
    total: Total,
    names: Names,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut columns, mut total, mut list) = (Vec::new(), Total::Auto, None);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::FilesFrom => list = Some(getopt.value().to_vec()),
            Flag::Total => {
                let choices =
                    [("auto", Total::Auto), ("always", Total::Always), ("only", Total::Only), ("never", Total::Never)];
                total = getopt.choice("--total", &choices)?;
            }
            Flag::Bytes | Flag::Chars | Flag::Lines | Flag::Words | Flag::Width => columns.push(flag),
        }
    }
    if columns.is_empty() {
        columns = vec![Flag::Lines, Flag::Words, Flag::Bytes];
    }
    let operands = getopt.operands();
    let names = match (list, operands.first()) {
        (None, None) => Names::None,
        (None, Some(_)) => Names::Operands(operands),
        (Some(list), None) => Names::ListedIn(list),
        (Some(_), Some(extra)) => {
            let why = "\nfile operands cannot be combined with --files0-from";
            return Err(Failure::usage(bytes!["extra operand ", args.charset.quote_always(extra), why]));
        }
    };
    Ok(Box::new(Wc { columns: COLUMNS.into_iter().filter(|column| columns.contains(column)).collect(), total, names }))
}

impl Invocation for Wc {
    fn effects(&self, effects: &mut Effects) {
        match &self.names {
            Names::None => effects.prints_number = self.columns.len() == 1 && self.total == Total::Auto,
            Names::Operands(names) => effects.read_operands(names),
            Names::ListedIn(list) => {
                effects.read_operands([list]);
                effects.unknown_paths(Access::Read, "the files that wc finds named in its list");
            }
        }
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut report = Report { wc: &self, width: 1, sum: Counts::default(), names: 0, used_stdin: false };
        match &self.names {
            Names::None => {
                report.fit_columns(cx, [&b"-"[..]].into_iter())?;
                report.count_file(cx, None)?;
            }
            Names::Operands(names) => {
                report.fit_columns(cx, names.iter().map(Vec::as_slice))?;
                names.iter().try_for_each(|name| report.count_named(cx, name))?;
            }
            Names::ListedIn(list) => report.count_listed(cx, list)?,
        }
        report.finish(cx)
    }
}

#[derive(Default, Clone, Copy)]
struct Counts {
    lines: u64,
    words: u64,
    chars: u64,
    bytes: u64,
    widest: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.lines = self.lines.saturating_add(other.lines);
        self.words = self.words.saturating_add(other.words);
        self.chars = self.chars.saturating_add(other.chars);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.widest = self.widest.max(other.widest);
    }
}

/// The table that is being printed.
struct Report<'w> {
    wc: &'w Wc,
    width: usize,
    sum: Counts,
    names: u64,
    used_stdin: bool,
}

impl Report<'_> {
    /// Makes the columns as wide as the sum of the sizes, which no count can exceed.
    fn fit_columns<'n>(&mut self, cx: &Context<'_>, names: impl Iterator<Item = &'n [u8]> + Clone) -> Result<()> {
        if self.wc.total == Total::Only || self.wc.columns.len() == 1 && names.clone().nth(1).is_none() {
            return Ok(());
        }
        let mut size = 0_u64;
        for name in names {
            cx.task.tick()?;
            match if name == b"-" { cx.descriptors.stream(0).metadata() } else { cx.fs.stat(name)? } {
                Ok(metadata) if metadata.is_file() => size = size.saturating_add(metadata.size),
                Ok(_) => self.width = UNKNOWN_WIDTH,
                Err(_) => {}
            }
        }
        self.width = self.width.max(size.max(1).ilog10() as usize + 1);
        Ok(())
    }

    fn count_listed(&mut self, cx: &mut Context<'_>, list: &[u8]) -> Result<()> {
        let mut input = cx.open_operand(list)?.map_err(|errno| {
            Failure::fatal(bytes!["cannot open ", cx.charset.quote_always(list), " for reading: ", errno])
        })?;
        let is_short = |metadata: Metadata| metadata.is_file() && metadata.size <= LONGEST_LIST_READ_AHEAD;
        if input.stream().metadata().is_ok_and(is_short) {
            self.fit_columns(cx, input.peek(usize::MAX)?.split_inclusive(|&byte| byte == 0).map(without_nul))?;
        }
        loop {
            let name = match input.line(0).read_error()? {
                Ok(Some(name)) => without_nul(name),
                Ok(None) => return Ok(()),
                Err(errno) => return cx.error(bytes![cx.charset.quote_name(list), ": read error: ", errno]),
            };
            cx.task.tick()?;
            self.count_named(cx, name)?;
        }
    }

    fn count_named(&mut self, cx: &mut Context<'_>, name: &[u8]) -> Result<()> {
        self.names += 1;
        match (&self.wc.names, name) {
            (Names::ListedIn(list), b"-") if list == b"-" => {
                cx.error("when reading file names from standard input, no file name of '-' allowed")
            }
            (Names::ListedIn(list), b"") => {
                cx.error(bytes![cx.charset.quote_name(list), ":", self.names, ": invalid zero-length file name"])
            }
            (_, b"") => cx.error("invalid zero-length file name"),
            _ => self.count_file(cx, Some(name)),
        }
    }

    fn count_file(&mut self, cx: &mut Context<'_>, name: Option<&[u8]>) -> Result<()> {
        let operand = name.unwrap_or(b"-");
        self.used_stdin |= operand == b"-";
        let mut input = match cx.open_operand(operand)? {
            Ok(input) => input,
            Err(errno) => return cx.file_error(operand, errno),
        };
        let mut counts = Counts::default();
        let counted = self.count(cx, &mut input, &mut counts).read_error()?;
        self.sum += counts;
        if self.wc.total != Total::Only {
            self.print_row(cx, counts, name)?;
        }
        counted.or_else(|errno| cx.file_error(name.unwrap_or(excerpt::label(operand)), errno))
    }

    fn count(&self, cx: &Context<'_>, input: &mut Input<'_>, counts: &mut Counts) -> Result<()> {
        let wants = |column| self.wc.columns.contains(&column);
        if wants(Flag::Words) || wants(Flag::Chars) || wants(Flag::Width) {
            return TextCounter::new(counts, cx.charset, wants(Flag::Width)).count(input);
        }
        if let Some((start, size)) = input.file().map(|file| (file.position(), file.metadata().size)) {
            if wants(Flag::Lines) {
                counts.lines = input.skip_lines(u64::MAX, b'\n')?;
            } else if let Some(file) = input.file() {
                file.seek(size.max(start));
            }
            counts.bytes = input.file().map_or(0, |file| file.position().saturating_sub(start));
        }
        while let Some(block) = input.block()? {
            counts.lines += memchr::memchr_iter(b'\n', block).count() as u64;
            counts.bytes += block.len() as u64;
        }
        Ok(())
    }

    fn print_row(&self, cx: &mut Context<'_>, counts: Counts, name: Option<&[u8]>) -> Result<()> {
        let values = COLUMNS.iter().zip([counts.lines, counts.words, counts.chars, counts.bytes, counts.widest]);
        for (index, (_, value)) in values.filter(|(column, _)| self.wc.columns.contains(column)).enumerate() {
            write!(cx.out, "{}{value:1$}", if index == 0 { "" } else { " " }, self.width)?;
        }
        match name {
            Some(name) if name.contains(&b'\n') => cx.out.write(bytes![" ", cx.charset.quote_name(name), "\n"]),
            Some(name) => cx.out.write(bytes![" ", name, "\n"]),
            None => cx.out.write_byte(b'\n'),
        }
    }

    fn finish(self, cx: &mut Context<'_>) -> Result<u8> {
        match self.wc.total {
            Total::Only => self.print_row(cx, self.sum, None)?,
            Total::Auto if self.names <= 1 => {}
            Total::Auto | Total::Always => self.print_row(cx, self.sum, Some(b"total"))?,
            Total::Never => {}
        }
        if self.used_stdin && cx.descriptors.get(0).is_none() {
            cx.file_error(b"-", Errno::BadDescriptor)?;
        }
        Ok(cx.status())
    }
}

fn without_nul(name: &[u8]) -> &[u8] {
    name.strip_suffix(b"\0").unwrap_or(name)
}
