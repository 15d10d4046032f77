//! `sort`: sorts, merges and checks lines in memory. Both supported locales collate by bytes.

mod arguments;
mod key;
mod number;
mod table;

use wentle_vfs::{Access, Errno, OpenMode};

use self::arguments::{Flag, prepare};
use self::key::{Key, Order, Seed};
use self::table::{Rules, Table};
use crate::common::lines::split_lines;
use crate::{Context, Effects, Failure, Invocation, Options, Output, Recover, Result, Spec, bytes};

pub(super) const SPEC: Spec =
    Spec::new("sort", "[OPTION]... [FILE]...", "Print the lines of all files in order.", Flag::TABLE, prepare)
        .details(
            "Fields and characters count from 1. A key's OPTS are letters of bdfgiMhnRrV, and replace the global ones.",
        )
        .trouble(2);

struct Sort {
    keys: Vec<Key>,
    mode: Mode,
    is_unique: bool,
    delimiter: u8,
    inputs: Inputs,
    output: Option<Vec<u8>>,
    random_source: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Sort,
    Merge,
    Check(Check),
}

#[derive(Clone, Copy, PartialEq)]
enum Check {
    Diagnose,
    Quiet,
}

enum Inputs {
    Named(Vec<Vec<u8>>),
    ListedIn(Vec<u8>),
}

impl Invocation for Sort {
    fn effects(&self, effects: &mut Effects) {
        match &self.inputs {
            Inputs::Named(names) => effects.read_operands(names),
            Inputs::ListedIn(list) => {
                effects.read_operands([list]);
                effects.unknown_paths(Access::Read, "the files that --files0-from names");
            }
        }
        self.random_source.iter().for_each(|name| effects.read(name));
        self.output.iter().for_each(|name| effects.write(name));
    }

    fn run(mut self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let names = match &mut self.inputs {
            Inputs::Named(names) => std::mem::take(names),
            Inputs::ListedIn(list) => listed_names(cx, list)?,
        };
        let seed = Seed { bytes: self.random_bytes(cx)?, charset: cx.charset };
        let rules = Rules { keys: std::mem::take(&mut self.keys), seed, delimiter: self.delimiter };
        match self.mode {
            Mode::Check(check) => self.check(cx, &rules, &names, check),
            Mode::Sort | Mode::Merge => self.sort(cx, &rules, &names).map(|()| 0),
        }
    }
}

impl Sort {
    fn random_bytes(&self, cx: &Context<'_>) -> Result<[u8; 16]> {
        let mut seed = [0; 16];
        if !self.keys.iter().any(|key| key.order == Order::Random) {
            return Ok(seed);
        }
        let Some(name) = &self.random_source else {
            getrandom::fill(&mut seed).map_err(|error| Failure::fatal(format!("getrandom: {error}")))?;
            return Ok(seed);
        };
        let mut source = cx.open(name)?.map_err(failed(cx, "open failed", name))?;
        let start = source.peek(seed.len())?.first_chunk().copied();
        start.ok_or_else(|| Failure::fatal(bytes![cx.charset.quote(name), ": end of file"]))
    }

    fn sort(&self, cx: &mut Context<'_>, rules: &Rules, names: &[Vec<u8>]) -> Result<()> {
        let open = |name: &Vec<u8>| cx.open_operand(name)?.map_err(failed(cx, "cannot read", name));
        let inputs = names.iter().map(open).collect::<Result<Vec<_>>>()?;
        // The output is opened early so that a mistake shows early, and emptied late since it may be an input.
        self.create(cx, OpenMode::WRITE.keep_content())?;
        let (mut table, mut runs) = (Table::new(rules, cx.task), Vec::new());
        for (name, mut input) in names.iter().zip(inputs) {
            let start = table.len();
            while let Some(block) =
                input.lines(self.delimiter).read_error()?.map_err(failed(cx, "read failed", name))?
            {
                table.add(block)?;
            }
            runs.push(start..table.len());
        }
        let mut file = self.create(cx, OpenMode::WRITE)?;
        let out = file.as_mut().unwrap_or(&mut cx.out);
        if self.mode == Mode::Merge {
            self.print(&table, table.merged(runs)?, out)
        } else {
            self.print(&table, table.sorted()?, out)
        }
    }

    fn create<'a>(&self, cx: &Context<'a>, mode: OpenMode) -> Result<Option<Output<'a>>> {
        self.output.as_ref().map(|name| cx.create(name, mode)?.map_err(failed(cx, "open failed", name))).transpose()
    }

    fn print(&self, table: &Table<'_>, order: impl IntoIterator<Item = usize>, out: &mut Output<'_>) -> Result<()> {
        let mut last = None;
        for index in order {
            if !self.is_unique || last.is_none_or(|last| table.compare(last, index).is_ne()) {
                out.write(table.line(index))?;
                out.write_byte(self.delimiter)?;
                last = Some(index);
            }
        }
        out.flush()
    }

    fn check(&self, cx: &mut Context<'_>, rules: &Rules, names: &[Vec<u8>], check: Check) -> Result<u8> {
        let letter = if check == Check::Quiet { 'C' } else { 'c' };
        if let Some(extra) = names.get(1) {
            return Err(Failure::fatal(format!(
                "extra operand {} not allowed with -{letter}",
                cx.charset.quote_always(extra)
            )));
        }
        if self.output.is_some() {
            return Err(Failure::fatal(format!("options '-{letter}o' are incompatible")));
        }
        let name = &names[0];
        let mut input = cx.open_operand(name)?.map_err(failed(cx, "open failed", name))?;
        // One block is held at a time, after the last line of the block before.
        let (mut previous, mut lines_before) = (Vec::new(), 0);
        while let Some(block) = input.lines(self.delimiter).read_error()?.map_err(failed(cx, "read failed", name))? {
            let mut table = Table::new(rules, cx.task);
            table.add(&previous)?;
            table.add(block)?;
            let is_disorder = |ordering: std::cmp::Ordering| ordering.is_gt() || ordering.is_eq() && self.is_unique;
            if let Some(index) = (1..table.len()).find(|&index| is_disorder(table.compare(index - 1, index))) {
                if check == Check::Diagnose {
                    let number = lines_before + index + 1;
                    cx.write_stderr(bytes![
                        "sort: ",
                        name,
                        ":",
                        number,
                        ": disorder: ",
                        table.line(index),
                        [self.delimiter]
                    ])?;
                }
                return Ok(1);
            }
            previous = bytes![table.line(table.len() - 1), [self.delimiter]];
            lines_before += table.len() - 1;
        }
        Ok(0)
    }
}

fn listed_names(cx: &Context<'_>, list: &[u8]) -> Result<Vec<Vec<u8>>> {
    let mut input = cx.open_operand(list)?.map_err(failed(cx, "open failed", list))?;
    let quoted = cx.charset.quote_always(list);
    let text = input
        .read_to_end()
        .read_error()?
        .map_err(|_| Failure::fatal(bytes!["cannot read file names from ", quoted]))?;
    if text.is_empty() {
        return Err(Failure::fatal(bytes!["no input from ", quoted]));
    }
    // Each name is held, and then an input for it.
    cx.budget().fits(memchr::memchr_iter(0, text).count().saturating_mul(512))?;
    let name = |(index, name): (usize, &[u8])| match name {
        b"" => {
            Err(Failure::fatal(bytes![cx.charset.quote_name(list), ":", index + 1, ": invalid zero-length file name"]))
        }
        b"-" => Err(Failure::fatal("when reading file names from standard input, no file name of '-' allowed")),
        _ => Ok(name.to_vec()),
    };
    split_lines(text, 0).enumerate().map(name).collect()
}

fn failed<'n>(cx: &Context<'_>, what: &'static str, name: &'n [u8]) -> impl FnOnce(Errno) -> Failure + use<'n> {
    let charset = cx.charset;
    move |errno| Failure::fatal(bytes![what, ": ", charset.quote_name(name), ": ", errno])
}
