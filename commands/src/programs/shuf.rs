//! `shuf`: prints lines or numbers in a random order.

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;
use wentle_runtime::Reservation;
use wentle_vfs::{Errno, OpenMode};

use crate::common::charset::Charset;
use crate::common::count::CountSyntax;
use crate::common::decimal::push_decimal;
use crate::{
    Args, Context, Effects, Failure, Input, Invocation, Options, Output, Recover, Result, Spec, bytes, options,
};

pub(super) const SPEC: Spec =
    Spec::new("shuf", "[OPTION]... [FILE]", "Print lines in a random order.", Flag::TABLE, prepare);

options! {
    enum Flag {
        Echo "-e --echo" "shuffle the operands";
        Numbers "-i --input-range=LOW-HIGH" "shuffle these numbers";
        Count "-n --head-count=COUNT" "print no more than COUNT lines";
        Output "-o --output=FILE" "write to FILE, which may be the input";
        Source "--random-source=FILE" "take the random bytes from FILE, for an order that can be repeated";
        Repeat "-r --repeat" "choose each line afresh, without end unless -n is given";
        Zero "-z --zero-terminated" "lines end with NUL";
    }
}

/// With `-n`, a file over this size is sampled as it is read, as a pipe is.
const LARGEST_HELD: u64 = 8 << 20;

enum Items {
    File(Vec<u8>),
    Words(Vec<Vec<u8>>),
    Numbers(Range<u128>),
}

struct Shuf {
    items: Items,
    count: Option<u64>,
    output: Option<Vec<u8>>,
    source: Option<Vec<u8>>,
    repeats: bool,
    delimiter: u8,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let items = Items::Words(Vec::new());
    let mut shuf = Shuf { items, count: None, output: None, source: None, repeats: false, delimiter: b'\n' };
    let (mut echoes, mut numbers) = (false, None);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        let value = getopt.value();
        let conflicts = |slot: &mut Option<Vec<u8>>| slot.get_or_insert_with(|| value.to_vec()).as_slice() != value;
        match flag {
            Flag::Echo => echoes = true,
            Flag::Numbers if numbers.is_some() => return Err(Failure::fatal("multiple -i options specified")),
            Flag::Numbers => numbers = Some(range(value, args.charset)?),
            Flag::Count => {
                let invalid = |_| Failure::fatal(bytes!["invalid line count: ", args.charset.quote(value)]);
                let count = CountSyntax::PLAIN.parse_saturating(value).map_err(invalid)?;
                shuf.count = Some(shuf.count.unwrap_or(count).min(count));
            }
            Flag::Output if conflicts(&mut shuf.output) => {
                return Err(Failure::fatal("multiple output files specified"));
            }
            Flag::Source if conflicts(&mut shuf.source) => {
                return Err(Failure::fatal("multiple random sources specified"));
            }
            Flag::Output | Flag::Source => {}
            Flag::Repeat => shuf.repeats = true,
            Flag::Zero => shuf.delimiter = 0,
        }
    }
    let mut operands = getopt.operands();
    shuf.items = match (numbers, echoes) {
        (Some(_), true) => return Err(Failure::usage("cannot combine -e and -i options")),
        (None, true) => Items::Words(operands),
        (numbers, false) => match operands.get(usize::from(numbers.is_none())) {
            Some(extra) => return Err(Failure::usage(bytes!["extra operand ", args.charset.quote(extra)])),
            None => {
                numbers.map_or_else(|| Items::File(operands.pop().unwrap_or_else(|| b"-".to_vec())), Items::Numbers)
            }
        },
    };
    Ok(Box::new(shuf))
}

fn range(text: &[u8], charset: Charset) -> Result<Range<u128>> {
    let invalid = |reason: &str| Failure::fatal(bytes!["invalid input range: ", charset.quote(text), reason]);
    let bound = |text| CountSyntax::PLAIN.parse(text).map(u128::from).map_err(|error| invalid(error.reason()));
    let (low, high) = text.split_once_str("-").unwrap_or((text, b""));
    let (low, end) = (bound(low)?, bound(high)? + 1);
    end.checked_sub(low).filter(|&count| count <= u64::MAX.into()).map(|_| low..end).ok_or_else(|| invalid(""))
}

fn file_failure(charset: Charset, name: &[u8], errno: Errno) -> Failure {
    Failure::fatal(bytes![charset.quote_name(name), ": ", errno])
}

/// Makes fair choices from random bytes, and keeps what is left of each byte for the next choice.
struct Dice<'a> {
    /// The source and its quoted name, if it is not the system.
    source: Option<(Input<'a>, String)>,
    system_bytes: Vec<u8>,
    /// A random number below `outcomes`.
    value: u128,
    outcomes: u128,
}

impl Dice<'_> {
    fn byte(&mut self) -> Result<u8> {
        if let Some((input, name)) = &mut self.source {
            return match input.fill().read_error()? {
                Ok([]) => Err(Failure::fatal(bytes![name.as_str(), ": end of file"])),
                Ok(_) => Ok(input.consume(1)[0]),
                Err(errno) => Err(Failure::fatal(bytes![name.as_str(), ": read error: ", errno])),
            };
        }
        if self.system_bytes.is_empty() {
            self.system_bytes.resize(1024, 0);
            getrandom::fill(&mut self.system_bytes).map_err(|error| Failure::fatal(format!("getrandom: {error}")))?;
        }
        Ok(self.system_bytes.pop().unwrap_or_default())
    }

    /// A number below `choices`, which is not 0.
    fn roll(&mut self, choices: u64) -> Result<u64> {
        let choices = u128::from(choices);
        loop {
            while self.outcomes < choices {
                (self.value, self.outcomes) = ((self.value << 8) | u128::from(self.byte()?), self.outcomes << 8);
            }
            let (rounds, choice) = (self.outcomes / choices, self.value % choices);
            if self.value / choices < rounds {
                (self.value, self.outcomes) = (self.value / choices, rounds);
                return Ok(choice as u64);
            }
            (self.value, self.outcomes) = (choice, self.outcomes % choices);
        }
    }
}

/// Lines, end to end.
struct Lines {
    text: Vec<u8>,
    spans: Vec<Range<usize>>,
    memory: Reservation,
}

impl Lines {
    fn store(&mut self, line: &[u8]) -> Result<Range<usize>> {
        self.memory.grow(line.len() + size_of::<Range<usize>>())?;
        self.text.extend_from_slice(line);
        Ok(self.text.len() - line.len()..self.text.len())
    }

    fn push(&mut self, line: &[u8]) -> Result<()> {
        let span = self.store(line)?;
        self.spans.push(span);
        Ok(())
    }
}

impl Invocation for Shuf {
    fn effects(&self, effects: &mut Effects) {
        if let Items::File(name) = &self.items {
            effects.read_operands([name]);
        }
        self.source.iter().for_each(|name| effects.read(name));
        self.output.iter().for_each(|name| effects.write(name));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let charset = cx.charset;
        let input = match &self.items {
            Items::File(name) if self.count != Some(0) => {
                Some(cx.open_operand(name)?.map_err(|errno| file_failure(charset, name, errno))?)
            }
            _ => None,
        };
        let mut dice = Dice { source: None, system_bytes: Vec::new(), value: 0, outcomes: 1 };
        if let Some(name) = &self.source {
            dice.source =
                Some((cx.open(name)?.map_err(|errno| file_failure(charset, name, errno))?, charset.quote(name)));
        }
        let mut lines = Lines { text: Vec::new(), spans: Vec::new(), memory: cx.reservation() };
        if let Some(input) = input {
            let read = self.read(input, &mut lines, &mut dice).read_error()?;
            read.map_err(|errno| Failure::fatal(bytes!["read error: ", errno]))?;
        }
        if let Items::Words(words) = &self.items {
            words.iter().try_for_each(|word| lines.push(word))?;
        }
        let total = match &self.items {
            Items::Numbers(numbers) => (numbers.end - numbers.start) as u64,
            _ => lines.spans.len() as u64,
        };
        let count = self.count.unwrap_or(u64::MAX);
        let order =
            if self.repeats { Vec::new() } else { permutation(cx, total, count, &mut dice, &mut lines.memory)? };
        let mut file = match &self.output {
            Some(name) => Some(cx.create(name, OpenMode::WRITE)?.map_err(|errno| file_failure(charset, name, errno))?),
            None => None,
        };
        let out = file.as_mut().unwrap_or(&mut cx.out);
        order.into_iter().try_for_each(|index| self.print(out, &lines, index))?;
        if self.repeats && total == 0 && count > 0 {
            return Err(Failure::fatal("no lines to repeat"));
        }
        for _ in (0..count).take_while(|_| self.repeats) {
            cx.task.tick()?;
            self.print(out, &lines, dice.roll(total)?)?;
        }
        out.flush().map(|()| 0)
    }
}

impl Shuf {
    /// Reads every line, or a fair sample that is large enough.
    fn read(&self, mut input: Input<'_>, lines: &mut Lines, dice: &mut Dice<'_>) -> Result<()> {
        let is_small = input.file().is_some_and(|file| file.metadata().size <= LARGEST_HELD);
        let room = self.count.filter(|_| !self.repeats && !is_small).unwrap_or(u64::MAX);
        for seen in 0.. {
            // The real program rolls before it knows that there is another line, which shows with --random-source.
            let slot = if seen < room { seen } else { dice.roll(seen + 1)? };
            let Some(line) = input.line(self.delimiter)? else { break };
            let line = line.strip_suffix(&[self.delimiter]).unwrap_or(line);
            if seen < room {
                lines.push(line)?;
            } else if slot < room {
                lines.spans[slot as usize] = lines.store(line)?;
            }
        }
        Ok(())
    }

    fn print(&self, out: &mut Output<'_>, lines: &Lines, index: u64) -> Result<()> {
        match &self.items {
            Items::Numbers(numbers) => out.append(|out| push_decimal(out, numbers.start as u64 + index, 0))?,
            _ => out.write(&lines.text[lines.spans[index as usize].clone()])?,
        }
        out.write_byte(self.delimiter)
    }
}

/// The first `count` places of a Fisher-Yates shuffle of the numbers below `total`. Only what has moved is held.
fn permutation(
    cx: &Context<'_>,
    total: u64,
    count: u64,
    dice: &mut Dice<'_>,
    memory: &mut Reservation,
) -> Result<Vec<u64>> {
    let count = count.min(total);
    memory.grow(usize::try_from(count).unwrap_or(usize::MAX).saturating_mul(4 * size_of::<u64>()))?;
    let (mut order, mut moved) = ((0..count).collect::<Vec<_>>(), HashMap::default());
    for place in 0..count {
        cx.task.tick()?;
        match place + dice.roll(total - place)? {
            other if other < count => order.swap(place as usize, other as usize),
            other => std::mem::swap(&mut order[place as usize], moved.entry(other).or_insert(other)),
        }
    }
    Ok(order)
}
