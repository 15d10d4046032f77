//! `comm`: sorts the lines of two sorted files into those of the first, those of the second and those of both.

use std::cmp::Ordering;

use crate::common::sorted_pair::{Checking, OrderCheck, two_operands};
use crate::{Args, Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new(
    "comm",
    "[OPTION]... FILE1 FILE2",
    "Print three columns for two sorted files: lines only in the first, only in the second, and in both.",
    Flag::TABLE,
    prepare,
);

options! {
    enum Flag {
        HideFirst "-1" "leave out the lines that only FILE1 has";
        HideSecond "-2" "leave out the lines that only FILE2 has";
        HideCommon "-3" "leave out the lines that both have";
        Check "--check-order" "fail at the first line that is out of order";
        NoCheck "--nocheck-order" "accept lines in any order";
        Separator "--output-delimiter=TEXT" "put TEXT between columns, not a tab";
        Total "--total" "end with the number of lines in each column";
        Zero "-z --zero-terminated" "lines end with NUL";
    }
}

struct Comm {
    is_shown: [bool; 3],
    checking: Checking,
    separator: Vec<u8>,
    prints_total: bool,
    delimiter: u8,
    names: [Vec<u8>; 2],
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut is_shown, mut checking, mut separator) = ([true; 3], Checking::OnceUnpaired, None);
    let (mut prints_total, mut delimiter) = (false, b'\n');
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::HideFirst => is_shown[0] = false,
            Flag::HideSecond => is_shown[1] = false,
            Flag::HideCommon => is_shown[2] = false,
            Flag::Check => checking = Checking::Always,
            Flag::NoCheck => checking = Checking::Never,
            Flag::Total => prints_total = true,
            Flag::Zero => delimiter = 0,
            Flag::Separator if *separator.get_or_insert(getopt.value()) == getopt.value() => {}
            Flag::Separator => return Err(Failure::fatal("multiple output delimiters specified")),
        }
    }
    let separator = separator.map_or(vec![b'\t'], |text| if text.is_empty() { vec![0] } else { text.to_vec() });
    let names = two_operands(getopt.operands(), args, |extra| args.charset.quote(extra))?;
    if names.iter().all(|name| name == b"-") {
        return Err(Failure::unsupported("comm with the standard input as both files", "name a file for one of them"));
    }
    Ok(Box::new(Comm { is_shown, checking, separator, prints_total, delimiter, names }))
}

struct Source<'a> {
    input: Input<'a>,
    line: Vec<u8>,
    has_ended: bool,
    /// Whether the last line that was read sorts before the one above it.
    has_descended: bool,
}

impl Comm {
    fn failure(&self, cx: &Context<'_>, side: usize, errno: wentle_vfs::Errno) -> Failure {
        Failure::fatal(bytes![cx.charset.quote_name(&self.names[side]), ": ", errno])
    }

    fn open<'a>(&self, cx: &Context<'a>, side: usize) -> Result<Source<'a>> {
        let input = cx.open_operand(&self.names[side])?.map_err(|errno| self.failure(cx, side, errno))?;
        let mut source = Source { input, line: Vec::new(), has_ended: false, has_descended: false };
        self.advance(cx, side, &mut source)?;
        Ok(source)
    }

    fn advance(&self, cx: &Context<'_>, side: usize, source: &mut Source<'_>) -> Result<()> {
        match source.input.line(self.delimiter).read_error()?.map_err(|errno| self.failure(cx, side, errno))? {
            Some(line) => {
                let line = line.strip_suffix(&[self.delimiter]).unwrap_or(line);
                source.has_descended = line < source.line.as_slice();
                line.clone_into(&mut source.line);
            }
            None => source.has_ended = true,
        }
        Ok(())
    }
}

impl Invocation for Comm {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.names);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut sources = [self.open(cx, 0)?, self.open(cx, 1)?];
        let (mut check, mut totals) = (OrderCheck::new(self.checking), [0u64; 3]);
        let indents = [0, 1, 2].map(|column| self.is_shown[..column].iter().filter(|&&is_shown| is_shown).count());
        while sources.iter().any(|source| !source.has_ended) {
            let [first, second] = sources.each_ref().map(|source| (source.has_ended, &source.line));
            let (column, sides) = match first.cmp(&second) {
                Ordering::Less => (0, 0..1),
                Ordering::Greater => (1, 1..2),
                Ordering::Equal => (2, 0..2),
            };
            totals[column] += 1;
            check.has_seen_unpaired |= column != 2;
            if self.is_shown[column] {
                (0..indents[column]).try_for_each(|_| cx.out.write(&self.separator))?;
                cx.out.write(&sources[sides.start].line)?;
                cx.out.write_byte(self.delimiter)?;
            }
            for side in sides {
                self.advance(cx, side, &mut sources[side])?;
                if check.watches(side) && sources[side].has_descended {
                    check.report(cx, side, bytes!["file ", side + 1, " is not in sorted order"])?;
                }
            }
        }
        if self.prints_total {
            totals.iter().try_for_each(|total| cx.out.write(bytes![total, self.separator]))?;
            cx.out.write(bytes!["total", [self.delimiter]])?;
        }
        check.finish()
    }
}
