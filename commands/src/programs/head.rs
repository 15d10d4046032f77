//! `head`: prints the start of files, and leaves a shared input just after what it printed.

use crate::common::excerpt::{self, Amount, Printer, Unit};
use crate::{Args, Context, Effects, Failure, Input, Invocation, Options, Result, Shows, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("head", "[OPTION]... [FILE]...", "Print the first 10 lines of each file.", Flag::TABLE, prepare)
        .details("NUM may end in b (512), kB (1000), K (1024), MB, M, GB, G and so on.")
        .shows(Shows::Marked);

options! {
    enum Flag {
        Bytes "-c --bytes=[-]NUM" "print the first NUM bytes, or with - all but the last NUM";
        Lines "-n --lines=[-]NUM" "print the first NUM lines, or with - all but the last NUM";
        "---presume-input-pipe" "pipe the file into head";
        Quiet "-q --quiet --silent" "print no headers with file names";
        Verbose "-v --verbose" "print a header even for one file";
        Zero "-z --zero-terminated" "lines end in NUL";
        Digit "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9" "as the first argument, -NUM is -n NUM";
    }
}

/// The real head takes this much from a pipe at once, which decides what the pipe's next reader gets.
const PIPE_READ: u64 = 8192;

#[derive(Default)]
struct Head {
    amount: Amount,
    all_but_last: bool,
    headers: Option<bool>,
    files: Vec<Vec<u8>>,
}

fn prepare(mut args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut head = Head::default();
    if let Some([b'-', old @ ..]) = args.words.first().map(Vec::as_slice)
        && old.first().is_some_and(u8::is_ascii_digit)
    {
        head.read_old_form(old, args)?;
        args = args.skip(1);
    }
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Bytes | Flag::Lines => {
                let unit = if flag == Flag::Bytes { Unit::Bytes } else { Unit::Lines };
                let negated = getopt.value().strip_prefix(b"-");
                head.amount.count = unit.parse(negated.unwrap_or(getopt.value()), args.charset)?;
                (head.amount.unit, head.all_but_last) = (unit, negated.is_some());
            }
            Flag::Quiet | Flag::Verbose => head.headers = Some(flag == Flag::Verbose),
            Flag::Zero => head.amount.delimiter = 0,
            Flag::Digit => return Err(trailing_option(&getopt.name().as_bytes()[1..])),
        }
    }
    head.files = getopt.operands_or_stdin();
    Ok(Box::new(head))
}

fn trailing_option(letter: &[u8]) -> Failure {
    Failure::usage(bytes!["invalid trailing option -- ", letter])
}

impl Head {
    /// Reads what follows the dash of a first argument such as `-5` or `-2kv`.
    fn read_old_form(&mut self, word: &[u8], args: Args<'_>) -> Result<()> {
        let (digits, letters) = word.split_at(word.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let mut multiplier: &[u8] = b"";
        for letter in letters.chunks(1) {
            match letter {
                b"c" => (self.amount.unit, multiplier) = (Unit::Bytes, b""),
                b"b" | b"k" | b"m" => (self.amount.unit, multiplier) = (Unit::Bytes, letter),
                b"l" => self.amount.unit = Unit::Lines,
                b"q" | b"v" => self.headers = Some(letter == b"v"),
                b"z" => self.amount.delimiter = 0,
                _ => return Err(trailing_option(letter)),
            }
        }
        self.amount.count = self.amount.unit.parse(&bytes![digits, multiplier], args.charset)?;
        Ok(())
    }

    fn print_files(&self, cx: &mut Context<'_>, printer: &mut Printer) -> Result<()> {
        for name in &self.files {
            match cx.open_operand(name)? {
                Ok(mut input) => {
                    printer.header(cx, name)?;
                    let result = if self.all_but_last {
                        self.print_all_but_last(cx, &mut input, printer)
                    } else {
                        self.print_first(cx, &mut input, printer)
                    };
                    input.give_back();
                    excerpt::check_read(cx, name, result)?;
                }
                Err(errno) => excerpt::cannot_open(cx, name, errno)?,
            }
        }
        excerpt::close_stdin(cx, &self.files)
    }

    fn print_first(&self, cx: &mut Context<'_>, input: &mut Input<'_>, printer: &mut Printer) -> Result<()> {
        let Amount { count: mut left, unit, delimiter } = self.amount;
        while left > 0 {
            // What is wanted takes at least a byte each, and a file gets back what was read in vain.
            let most = match unit {
                Unit::Bytes => left,
                Unit::Lines if input.file().is_some() => u64::MAX,
                Unit::Lines => left.max(PIPE_READ),
            };
            let block = input.fill_at_most(usize::try_from(most).unwrap_or(usize::MAX))?;
            if block.is_empty() {
                break;
            }
            let mut len = block.len();
            if unit == Unit::Bytes {
                left -= len as u64;
            } else if let Some(last) = memchr::memchr_iter(delimiter, block).find(|_| {
                left -= 1;
                left == 0
            }) {
                len = last + 1;
            }
            printer.print(cx, input, len)?;
        }
        Ok(())
    }

    fn print_all_but_last(&self, cx: &mut Context<'_>, input: &mut Input<'_>, printer: &mut Printer) -> Result<()> {
        if let Some(file) = excerpt::sized_file(input) {
            let count = self.amount.start_of_last_in_file(cx, file)? - file.position();
            return printer.copy(cx, input, count);
        }
        let before = printer.printed();
        self.amount.hold_back(input, |content| printer.write(cx, content))?;
        if printer.printed() > before {
            input.mark_shown();
        }
        Ok(())
    }
}

impl Invocation for Head {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut printer = Printer::new(self.headers, &self.files);
        let result = self.print_files(cx, &mut printer);
        printer.finish(cx, result)
    }
}
