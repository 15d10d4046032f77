//! `split`: cuts a file into pieces.

mod piece;

use bstr::ByteSlice;
use wentle_vfs::{Access, Errno, OpenMode, path};

use self::piece::Piece;
use crate::common::count::{CountError, CountSyntax};
use crate::{Args, Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new(
    "split",
    "[OPTION]... [FILE [PREFIX]]",
    "Cut FILE into PREFIXaa, PREFIXab and so on, of 1000 lines each. The default PREFIX is x.",
    Flag::TABLE,
    prepare,
);

options! {
    enum Flag {
        Bytes "-b --bytes=SIZE" "put SIZE bytes in each piece";
        Lines "-l --lines=N" "put N lines in each piece";
        LineBytes "-C --line-bytes=SIZE" "put as many whole lines in each piece as fit in SIZE bytes";
        Number "-n --number=N" "make N pieces: l/N keeps lines whole, r/N deals them out, K/N prints the Kth";
        Elide "-e --elide-empty-files" "make no empty pieces";
        Unbuffered "-u --unbuffered" "changes nothing";
        Length "-a --suffix-length=N" "number the pieces with N characters";
        Ending "--additional-suffix=TEXT" "end the names with TEXT";
        Numeric "-d --numeric-suffixes[=FROM]" "number the pieces in decimal";
        Hex "-x --hex-suffixes[=FROM]" "number the pieces in hexadecimal";
        Filter "--filter=COMMAND" "feed each piece to this shell command, with its name in $FILE";
        Verbose "--verbose" "name each piece";
        Separator "-t --separator=CHAR" "end lines with CHAR";
        Digit "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9" "-N is the same as -l N";
    }
}

#[derive(Clone, Copy)]
enum Way {
    Lines(u64),
    Bytes(u64),
    LineBytes(u64),
    Shares { unit: Unit, only: Option<u64>, count: u64 },
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Bytes,
    Lines,
    Turns,
}

/// Counts through the suffixes.
struct Counter {
    alphabet: &'static [u8],
    /// What widening has made permanent.
    fixed: Vec<u8>,
    /// Places in the alphabet, or `None` once they are used up.
    digits: Option<Vec<usize>>,
    widens: bool,
}

struct Split {
    way: Way,
    counter: Counter,
    file: Vec<u8>,
    prefix: Vec<u8>,
    ending: Vec<u8>,
    separator: u8,
    elides: bool,
    verbose: bool,
    filter: Option<Vec<u8>>,
}

fn positive(args: Args<'_>, syntax: CountSyntax, what: &str, text: &[u8]) -> Result<u64> {
    let count = syntax.parse_saturating(text).ok().filter(|&count| count > 0);
    count.ok_or_else(|| Failure::fatal(format!("invalid {what}: {}", args.charset.quote(text))))
}

fn shares(args: Args<'_>, text: &[u8]) -> Result<Way> {
    let (unit, text) = match text.trim_ascii_start() {
        [b'l', b'/', rest @ ..] => (Unit::Lines, rest),
        [b'r', b'/', rest @ ..] => (Unit::Turns, rest),
        text => (Unit::Bytes, text),
    };
    let pair =
        text.split_once_str("/").and_then(|(only, count)| Some((only, CountSyntax::PLAIN.parse(only).ok()?, count)));
    let count = positive(args, CountSyntax::PLAIN, "number of chunks", pair.map_or(text, |pair| pair.2))?;
    match pair {
        Some((text, only, _)) if !(1..=count).contains(&only) => {
            Err(Failure::fatal(format!("invalid chunk number: {}", args.charset.quote(text))))
        }
        _ => Ok(Way::Shares { unit, only: pair.map(|pair| pair.1 - 1), count }),
    }
}

fn separator(args: Args<'_>, text: &[u8], earlier: Option<u8>) -> Result<u8> {
    let byte = match text {
        [] => return Err(Failure::fatal("empty record separator")),
        b"\\0" => 0,
        [byte] => *byte,
        _ => return Err(Failure::fatal(format!("multi-character separator {}", args.charset.quote(text)))),
    };
    if earlier.is_some_and(|earlier| earlier != byte) {
        return Err(Failure::fatal("multiple separator characters specified"));
    }
    Ok(byte)
}

fn suffix_length(args: Args<'_>, text: &[u8]) -> Result<usize> {
    let invalid = format!("invalid suffix length: {}", args.charset.quote(text));
    match CountSyntax::PLAIN.parse_signed(text) {
        Ok(length @ 0..=4096) => Ok(length as usize),
        Ok(..0) | Err(CountError::Overflow) => Err(Failure::fatal(invalid + ": Value too large for defined data type")),
        Ok(_) => Err(Failure::unsupported("a suffix longer than any name", "")),
        Err(_) => Err(Failure::fatal(invalid)),
    }
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut way, mut end, mut start, mut digits_word) = (None, None, None, None);
    let (mut elides, mut verbose, mut length, mut ending) = (false, false, 0, Vec::new());
    let mut filter = None;
    let mut alphabet: &[u8] = b"abcdefghijklmnopqrstuvwxyz";
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        let value = getopt.optional_value().unwrap_or_default();
        let picks_way = matches!(flag, Flag::Bytes | Flag::Lines | Flag::LineBytes | Flag::Number);
        if way.is_some() && (picks_way || flag == Flag::Digit && digits_word.is_none()) {
            return Err(Failure::usage("cannot split in more than one way"));
        }
        match flag {
            Flag::Bytes => way = Some(Way::Bytes(positive(args, CountSyntax::SIZE, "number of bytes", value)?)),
            Flag::Lines => way = Some(Way::Lines(positive(args, CountSyntax::PLAIN, "number of lines", value)?)),
            Flag::LineBytes => way = Some(Way::LineBytes(positive(args, CountSyntax::SIZE, "number of lines", value)?)),
            Flag::Number => way = Some(shares(args, value)?),
            Flag::Digit => {
                let continues = digits_word.replace(getopt.words_read()) == Some(getopt.words_read());
                let so_far = if let (true, Some(Way::Lines(count))) = (continues, way) { count } else { 0 };
                way = Some(Way::Lines(
                    so_far.saturating_mul(10).saturating_add((getopt.name().as_bytes()[1] - b'0').into()),
                ));
            }
            Flag::Elide => elides = true,
            Flag::Filter => filter = Some(value.to_vec()),
            Flag::Unbuffered => {}
            Flag::Verbose => verbose = true,
            Flag::Length => length = suffix_length(args, value)?,
            Flag::Separator => end = Some(separator(args, value, end)?),
            Flag::Ending if value.contains(&b'/') => {
                let quoted = args.charset.quote(value);
                return Err(Failure::usage(format!("invalid suffix {quoted}, contains directory separator")));
            }
            Flag::Ending => ending = value.to_vec(),
            Flag::Numeric | Flag::Hex => {
                let (radix, kind) = if flag == Flag::Hex { (16, "hexadecimal") } else { (10, "numerical") };
                alphabet = &b"0123456789abcdef"[..radix];
                if !value.iter().all(|digit| alphabet.contains(digit)) {
                    let quoted = args.charset.quote(value);
                    return Err(Failure::usage(format!("{quoted}: invalid start value for {kind} suffix")));
                }
                start = getopt.optional_value().map(|from| from.trim_start_with(|digit| digit == '0')).or(start);
            }
        }
    }
    let way = way.unwrap_or(Way::Lines(1000));
    if filter.is_some() && matches!(way, Way::Shares { only: Some(_), .. }) {
        return Err(Failure::usage("--filter does not process a chunk extracted to standard output"));
    }
    if filter.is_some() && verbose {
        return Err(Failure::unsupported("`split --verbose` with `--filter`", "let the filter print $FILE"));
    }
    if matches!(way, Way::Lines(0)) {
        return Err(Failure::usage(format!("invalid number of lines: {}", args.charset.quote(b"0"))));
    }
    let counter = Counter::new(alphabet, length, start, way)?;
    let mut operands = getopt.operands_or_stdin().into_iter();
    let (file, prefix) = (operands.next().unwrap_or_default(), operands.next().unwrap_or(b"x".to_vec()));
    if let Some(extra) = operands.next() {
        return Err(Failure::usage(format!("extra operand {}", args.charset.quote(&extra))));
    }
    Ok(Box::new(Split { way, counter, file, prefix, ending, separator: end.unwrap_or(b'\n'), elides, verbose, filter }))
}

impl Counter {
    /// A `length` of 0 is chosen to suit.
    fn new(alphabet: &'static [u8], length: usize, start: Option<&[u8]>, way: Way) -> Result<Self> {
        let mut needed = 0;
        if let Way::Shares { count, .. } = way {
            let first = start.and_then(|start| CountSyntax::PLAIN.parse(start).ok()).filter(|&first| first < count);
            needed = (count - 1).saturating_add(first.unwrap_or(0)).max(1).ilog(alphabet.len() as u64) as usize + 1;
        }
        if (1..needed).contains(&length) {
            return Err(Failure::fatal(format!("the suffix length needs to be at least {needed}")));
        }
        let widens = length == 0 && needed == 0 && start.is_none();
        let (length, start) = (if length == 0 { needed.max(2) } else { length }, start.unwrap_or_default());
        let Some(zeros) = length.checked_sub(start.len()) else {
            return Err(Failure::usage("numerical suffix start value is too large for the suffix length"));
        };
        let digits = std::iter::repeat_n(0, zeros).chain(start.iter().filter_map(|&digit| alphabet.find_byte(digit)));
        Ok(Self { alphabet, fixed: Vec::new(), digits: Some(digits.collect()), widens })
    }

    /// After `yz` comes `zaaa`, so that the names always sort in order.
    fn next(&mut self) -> Option<Vec<u8>> {
        let mut digits = self.digits.take()?;
        let suffix = self.fixed.iter().copied().chain(digits.iter().map(|&digit| self.alphabet[digit])).collect();
        let last = self.alphabet.len() - 1;
        if let Some(place) = digits.iter().rposition(|&digit| digit < last) {
            digits[place] += 1;
            digits[place + 1..].fill(0);
            if self.widens && digits[0] == last {
                self.fixed.push(self.alphabet[last]);
                digits = vec![0; digits.len() + 1];
            }
            self.digits = Some(digits);
        }
        Some(suffix)
    }
}

impl Invocation for Split {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands([&self.file]);
        if self.filter.is_some() {
            effects.unknown_commands("the command of `split --filter`");
        } else if !matches!(self.way, Way::Shares { only: Some(_), .. }) {
            effects.list(path::parent(&bytes![self.prefix, "x"]));
            effects.unknown_paths(Access::Write, "the pieces that it writes");
        }
    }

    fn run(mut self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut input = cx.open_operand(&self.file)?.map_err(|errno| {
            Failure::fatal(bytes!["cannot open ", cx.charset.quote_always(&self.file), " for reading: ", errno])
        })?;
        let source = input.file().map(|file| file.metadata().inode);
        let outcome = match self.way {
            Way::Lines(size) | Way::Bytes(size) | Way::LineBytes(size) => self.by_size(cx, &mut input, source, size),
            Way::Shares { unit, only, count } => {
                input.read_to_end().and_then(|content| self.by_shares(cx, content, source, unit, only, count))
            }
        };
        outcome.read_error()?.or_else(|errno| cx.file_error(&self.file, errno))?;
        Ok(cx.status())
    }
}

impl Split {
    /// Creates the next piece, unless it is the file with the inode `source`.
    fn create<'a>(&mut self, cx: &mut Context<'a>, source: Option<u64>) -> Result<Piece<'a>> {
        let suffix = self.counter.next().ok_or_else(|| Failure::fatal("output file suffixes exhausted"))?;
        let name = bytes![self.prefix, suffix, self.ending];
        if let Some(command) = self.filter.clone() {
            return Ok(Piece::Filtered { command, name, content: Vec::new(), memory: cx.reservation() });
        }
        if self.verbose {
            writeln!(cx.out, "creating file {}", cx.charset.quote_always(&name))?;
        }
        if cx.fs.stat(&name)?.is_ok_and(|old| Some(old.inode) == source) {
            return Err(Failure::fatal(format!("{} would overwrite input; aborting", cx.charset.quote_always(&name))));
        }
        let failure = |errno: Errno| Failure::fatal(bytes![cx.charset.quote_name(&name), ": ", errno]);
        cx.create(&name, OpenMode::WRITE)?.map(Piece::File).map_err(failure)
    }

    fn by_size(&mut self, cx: &mut Context<'_>, input: &mut Input<'_>, source: Option<u64>, size: u64) -> Result<()> {
        while !input.peek(1)?.is_empty() {
            let mut piece = self.create(cx, source)?;
            let mut room = size.try_into().unwrap_or(usize::MAX);
            if let Way::LineBytes(_) = self.way {
                let ahead = input.peek(room)?;
                if let Some(window) = ahead.get(..room) {
                    room = window.rfind_byte(self.separator).map_or(room, |last| last + 1);
                }
            }
            while room > 0 && !input.peek(1)?.is_empty() {
                let block = input.buffered();
                let (length, used) = if let Way::Lines(_) = self.way {
                    let ends = memchr::memchr_iter(self.separator, block).take(room);
                    let (count, end) = ends.fold((0, 0), |(count, _), at| (count + 1, at + 1));
                    (if count == room { end } else { block.len() }, count)
                } else {
                    (block.len().min(room), block.len().min(room))
                };
                piece.write(input.consume(length))?;
                room -= used;
            }
            piece.finish(cx)?;
        }
        Ok(())
    }

    fn by_shares(
        &mut self,
        cx: &mut Context<'_>,
        content: &[u8],
        source: Option<u64>,
        unit: Unit,
        only: Option<u64>,
        count: u64,
    ) -> Result<()> {
        let (mut lines, mut memory) = (Vec::new(), cx.reservation());
        if unit == Unit::Turns {
            memory.grow(memchr::memchr_iter(self.separator, content).count() * size_of::<&[u8]>())?;
            lines.extend(content.split_inclusive(|&byte| byte == self.separator));
        }
        let (size, mut start) = (content.len() as u64, 0);
        for index in 0..only.map_or(count, |only| only + 1) {
            cx.task.tick()?;
            let mut end = ((index + 1) * (size / count) + (index + 1).min(size % count)) as usize;
            if unit == Unit::Lines && end > start {
                end = content[end - 1..].find_byte(self.separator).map_or(content.len(), |at| end + at);
            }
            let span = &content[start..end.max(start)];
            start += span.len();
            let turns = lines.iter().copied().skip(index as usize).step_by(count as usize);
            let mut parts = turns.chain((unit != Unit::Turns && !span.is_empty()).then_some(span)).peekable();
            if only == Some(index) {
                parts.try_for_each(|part| cx.out.write(part))?;
            } else if only.is_none() && (parts.peek().is_some() || !self.elides) {
                let mut piece = self.create(cx, source)?;
                parts.try_for_each(|part| piece.write(part))?;
                piece.finish(cx)?;
            }
        }
        Ok(())
    }
}
