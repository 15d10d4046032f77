//! `uniq`: merges, counts or picks out runs of equal lines.

use wentle_vfs::OpenMode;

use crate::common::charset::{Char, Charset, Class};
use crate::common::count::CountSyntax;
use crate::common::decimal::push_decimal;
use crate::common::lines::split_lines;
use crate::{
    Args, Context, Effects, Failure, Input, Invocation, Options, Output, Recover, Result, Spec, bytes, options,
};

pub(super) const SPEC: Spec = Spec::new(
    "uniq",
    "[OPTION]... [INPUT [OUTPUT]]",
    "Print one line for each run of equal lines.",
    Flag::TABLE,
    prepare,
);

options! {
    enum Flag {
        Count "-c --count" "put the length of the run before each line";
        Repeated "-d --repeated" "print only the runs of two or more lines";
        AllRepeated "-D --all-repeated[=METHOD]" "print every line of those; METHOD is none, prepend or separate";
        Group "--group[=METHOD]" "print every line and set the runs apart: separate, prepend, append or both";
        IgnoreCase "-i --ignore-case" "take ASCII letters in either case as equal";
        Unique "-u --unique" "print only the lines that are not repeated";
        SkipFields "-f --skip-fields=N" "leave the first N fields out of the comparison";
        SkipChars "-s --skip-chars=N" "leave the first N characters out of the comparison";
        CheckChars "-w --check-chars=N" "compare at most N characters";
        Zero "-z --zero-terminated" "lines end in NUL";
        Digit "-1 -2 -3 -4 -5 -6 -7 -8 -9 -0" "-N is the same as -f N";
    }
}

/// Where an empty line goes around each run.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
enum Gap {
    #[default]
    None,
    Prepend,
    Append,
    Separate,
    Both,
}

/// The part of a line that is compared, and how.
#[derive(Default)]
struct Comparison {
    charset: Charset,
    skip_fields: usize,
    skip_chars: usize,
    check_chars: Option<usize>,
    ignore_case: bool,
}

#[derive(Default)]
struct Uniq {
    comparison: Comparison,
    delimiter: u8,
    counts: bool,
    drops_unique: bool,
    drops_repeated: bool,
    all_repeated: Option<Gap>,
    group: Option<Gap>,
    input: Vec<u8>,
    output: Option<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut uniq = Uniq { delimiter: b'\n', ..Uniq::default() };
    let mut comparison = Comparison { charset: args.charset, ..Comparison::default() };
    let mut digits = 0usize;
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        let method =
            |option, default, choices| getopt.optional_value().map_or(Ok(default), |_| getopt.choice(option, choices));
        match flag {
            Flag::Count => uniq.counts = true,
            Flag::Repeated => uniq.drops_unique = true,
            Flag::Unique => uniq.drops_repeated = true,
            Flag::AllRepeated => {
                let choices = [("none", Gap::None), ("prepend", Gap::Prepend), ("separate", Gap::Separate)];
                uniq.all_repeated = Some(method("--all-repeated", Gap::None, &choices)?);
                uniq.drops_unique = true;
            }
            Flag::Group => {
                let choices = [
                    ("prepend", Gap::Prepend),
                    ("append", Gap::Append),
                    ("separate", Gap::Separate),
                    ("both", Gap::Both),
                ];
                uniq.group = Some(method("--group", Gap::Separate, &choices)?);
            }
            Flag::IgnoreCase => comparison.ignore_case = true,
            Flag::SkipFields => (comparison.skip_fields, digits) = (amount(getopt.value(), "fields to skip")?, 0),
            Flag::SkipChars => comparison.skip_chars = amount(getopt.value(), "bytes to skip")?,
            Flag::CheckChars => comparison.check_chars = Some(amount(getopt.value(), "bytes to compare")?),
            Flag::Zero => uniq.delimiter = 0,
            Flag::Digit => {
                digits = digits.saturating_mul(10).saturating_add(usize::from(getopt.name().as_bytes()[1] - b'0'));
                comparison.skip_fields = digits;
            }
        }
    }
    let mut files = Vec::new();
    for operand in getopt.operands() {
        match amount(&operand, "") {
            Ok(chars) if operand.starts_with(b"+") && !args.words.iter().any(|word| word == b"--") => {
                comparison.skip_chars = chars;
            }
            _ if files.len() == 2 => {
                return Err(Failure::usage(bytes!["extra operand ", args.charset.quote(&operand)]));
            }
            _ => files.push(operand),
        }
    }
    if uniq.group.is_some() && (uniq.counts || uniq.drops_unique || uniq.drops_repeated) {
        return Err(Failure::usage("--group is mutually exclusive with -c/-d/-D/-u"));
    }
    if uniq.counts && uniq.all_repeated.is_some() {
        return Err(Failure::usage("printing all duplicated lines and repeat counts is meaningless"));
    }
    let mut files = files.into_iter();
    let input = files.next().unwrap_or_else(|| b"-".to_vec());
    Ok(Box::new(Uniq { comparison, input, output: files.next().filter(|name| name != b"-"), ..uniq }))
}

fn amount(text: &[u8], what: &str) -> Result<usize> {
    match CountSyntax::PLAIN.parse_saturating(text) {
        Ok(count) => Ok(usize::try_from(count).unwrap_or(usize::MAX)),
        Err(_) => Err(Failure::fatal(bytes![text, ": invalid number of ", what])),
    }
}

impl Comparison {
    fn is_equal(&self, a: &[u8], b: &[u8]) -> bool {
        let (a, b) = (self.key(a), self.key(b));
        if self.ignore_case { a.eq_ignore_ascii_case(b) } else { a == b }
    }

    #[inline]
    fn key<'l>(&self, mut line: &'l [u8]) -> &'l [u8] {
        let is_blank = |c: Char| c == Char::Valid('\n') || c.is(Class::Blank);
        for _ in 0..self.skip_fields.min(line.len()) {
            for blanks in [true, false] {
                let skipped = self.charset.chars(line).take_while(|&c| is_blank(c) == blanks);
                line = &line[skipped.map(Char::byte_len).sum()..];
            }
        }
        if self.skip_chars > 0 {
            line = &line[self.charset.chars(line).take(self.skip_chars).map(Char::byte_len).sum()..];
        }
        // GNU takes every character that it checks to be as long as the first.
        let length = |count: usize| count.saturating_mul(self.charset.first(line).map_or(1, Char::byte_len));
        self.check_chars.map_or(line, |count| &line[..length(count).min(line.len())])
    }
}

impl Invocation for Uniq {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands([&self.input]);
        self.output.iter().for_each(|name| effects.write(name));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let charset = cx.charset;
        let failure = |name: &[u8], errno| Failure::fatal(bytes![charset.quote_name(name), ": ", errno]);
        let input = cx.open_operand(&self.input)?.map_err(|errno| failure(&self.input, errno))?;
        let mut file = match &self.output {
            Some(name) => Some(cx.create(name, OpenMode::WRITE)?.map_err(|errno| failure(name, errno))?),
            None => None,
        };
        let out = file.as_mut().unwrap_or(&mut cx.out);
        let copied =
            Runs { uniq: &self, held: Vec::new(), length: 0, has_printed: false }.copy(input, out).read_error()?;
        out.flush()?;
        copied.map_err(|errno| {
            Failure::fatal(bytes!["error reading ", charset.quote_always(&self.input), ": ", errno])
        })?;
        Ok(0)
    }
}

/// The run of equal lines that is being read.
struct Runs<'u> {
    uniq: &'u Uniq,
    /// Its first line or, under `-D`, its latest.
    held: Vec<u8>,
    length: u64,
    has_printed: bool,
}

impl Runs<'_> {
    fn copy(mut self, mut input: Input<'_>, out: &mut Output<'_>) -> Result<()> {
        let uniq = self.uniq;
        while let Some(block) = input.lines(uniq.delimiter)? {
            for line in split_lines(block, uniq.delimiter) {
                if self.length > 0 && uniq.comparison.is_equal(&self.held, line) {
                    self.extend(line, out)?;
                } else {
                    self.finish(out)?;
                    self.begin(line, out)?;
                }
            }
            out.flush()?;
        }
        self.finish(out)?;
        if self.has_printed && matches!(uniq.group, Some(Gap::Append | Gap::Both)) {
            out.write_byte(uniq.delimiter)?;
        }
        Ok(())
    }

    /// Whether a run's first line is printed without waiting to see how long the run gets.
    fn prints_at_once(&self) -> bool {
        !(self.uniq.counts || self.uniq.drops_unique || self.uniq.drops_repeated)
    }

    fn begin(&mut self, line: &[u8], out: &mut Output<'_>) -> Result<()> {
        line.clone_into(&mut self.held);
        self.length = 1;
        if let Some(gap) = self.uniq.group {
            self.set_apart(gap, out)?;
        }
        if self.prints_at_once() { self.print(line, out) } else { Ok(()) }
    }

    fn extend(&mut self, line: &[u8], out: &mut Output<'_>) -> Result<()> {
        self.length += 1;
        if let Some(gap) = self.uniq.all_repeated {
            if self.length == 2 {
                self.set_apart(gap, out)?;
            }
            self.print(&self.held, out)?;
            line.clone_into(&mut self.held);
        } else if self.uniq.group.is_some() {
            self.print(line, out)?;
        }
        Ok(())
    }

    fn finish(&self, out: &mut Output<'_>) -> Result<()> {
        let is_dropped = if self.length == 1 { self.uniq.drops_unique } else { self.uniq.drops_repeated };
        if self.length == 0 || is_dropped || self.prints_at_once() {
            return Ok(());
        }
        if self.uniq.counts {
            out.append(|out| push_decimal(out, self.length, 7))?;
            out.write_byte(b' ')?;
        }
        self.print(&self.held, out)
    }

    fn set_apart(&mut self, gap: Gap, out: &mut Output<'_>) -> Result<()> {
        let follows_another = std::mem::replace(&mut self.has_printed, true);
        match gap {
            Gap::Prepend | Gap::Both => out.write_byte(self.uniq.delimiter),
            Gap::Append | Gap::Separate if follows_another => out.write_byte(self.uniq.delimiter),
            _ => Ok(()),
        }
    }

    fn print(&self, line: &[u8], out: &mut Output<'_>) -> Result<()> {
        out.write(line)?;
        out.write_byte(self.uniq.delimiter)
    }
}
