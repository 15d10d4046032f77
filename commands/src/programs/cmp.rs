//! `cmp`: compares two files byte by byte.

use bstr::ByteSlice;

use super::cat::push_visible;
use crate::common::charset::Charset;
use crate::common::count::CountSyntax;
use crate::{
    Args, Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Shows, Spec, bytes, options,
};

pub(super) const SPEC: Spec = Spec::new(
    "cmp",
    "[OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]",
    "Say where two files first differ.",
    Flag::TABLE,
    prepare,
)
.trouble(2)
.usage_trailer("cmp: Try 'cmp --help' for more information.\n")
.shows(Shows::Marked);

options! {
    enum Flag {
        PrintBytes "-b --print-bytes" "also print the bytes that differ";
        PrintChars "-c --print-chars" "the same as -b";
        Skip "-i --ignore-initial=SKIP" "skip SKIP bytes of each file, or SKIP1:SKIP2";
        Verbose "-l --verbose" "list every byte that differs";
        Limit "-n --bytes=LIMIT" "compare no more than LIMIT bytes";
        Silent "-s --silent --quiet" "give only the status";
        "-v --version" "this is wentle's cmp, which behaves as that of GNU diffutils 3.12";
    }
}

const COUNT: CountSyntax = CountSyntax::new("kKMGTPEZY").radix_prefixes();

#[derive(Clone, Copy, PartialEq, Eq)]
enum Report {
    First,
    Every,
    Nothing,
}

struct Cmp {
    report: Report,
    prints_bytes: bool,
    limit: u64,
    skips: [u64; 2],
    names: [Vec<u8>; 2],
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let count = |option: &str, text: &[u8], shown: &[u8]| {
        let invalid = |_| Failure::usage(bytes!["invalid ", option, " value ", args.charset.quote(shown)]);
        COUNT.parse_saturating(text).map_err(invalid)
    };
    let (mut report, mut prints_bytes, mut limit, mut skips) = (Report::First, false, i64::MAX as u64, [0, 0]);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        let value = getopt.value();
        match flag {
            Flag::PrintBytes | Flag::PrintChars => prints_bytes = true,
            Flag::Limit => limit = limit.min(count("--bytes", value, value)?),
            Flag::Skip => {
                let (first, second) = value.split_once_str(":").unwrap_or((value, value));
                skips[0] = count("--ignore-initial", first, value)?.max(skips[0]);
                skips[1] = count("--ignore-initial", second, second)?.max(skips[1]);
            }
            Flag::Verbose | Flag::Silent => {
                let wanted = if flag == Flag::Verbose { Report::Every } else { Report::Nothing };
                if report != Report::First && report != wanted {
                    return Err(Failure::usage("options -l and -s are incompatible"));
                }
                report = wanted;
            }
        }
    }
    let last = args.charset.quote(args.words.last().map_or(args.program, Vec::as_slice));
    let mut operands = getopt.required_operands(&format!("missing operand after {last}"))?.into_iter();
    let names = [(); 2].map(|()| operands.next().unwrap_or_else(|| b"-".to_vec()));
    for (skip, operand) in skips.iter_mut().zip(&mut operands) {
        *skip = count("--ignore-initial", &operand, &operand)?.max(*skip);
    }
    if let Some(extra) = operands.next() {
        return Err(Failure::usage(bytes!["extra operand ", args.charset.quote(&extra)]));
    }
    Ok(Box::new(Cmp { report, prints_bytes, limit, skips, names }))
}

impl Invocation for Cmp {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.names);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut inputs = Vec::new();
        for name in &self.names {
            match cx.open_operand(name)? {
                Ok(input) => inputs.push(input),
                Err(_) if self.report == Report::Nothing => return Ok(2),
                Err(errno) => return cx.file_error(name, errno).map(|()| 2),
            }
        }
        if self.names[0] == self.names[1] && self.skips[0] == self.skips[1] {
            return Ok(0);
        }
        for (side, input) in inputs.iter_mut().enumerate() {
            self.skip(cx, side, input)?;
        }
        self.compare(cx, &mut inputs)
    }
}

impl Cmp {
    fn fill(&self, cx: &Context<'_>, side: usize, input: &mut Input<'_>) -> Result<usize> {
        let fail = |errno| Failure::fatal(bytes![cx.charset.quote_name(&self.names[side]), ": ", errno]);
        Ok(input.fill().read_error()?.map_err(fail)?.len())
    }

    fn skip(&self, cx: &Context<'_>, side: usize, input: &mut Input<'_>) -> Result<()> {
        let mut left = self.skips[side];
        if let Some(file) = input.file() {
            file.seek(file.position().saturating_add(left).min(i64::MAX as u64));
            return Ok(());
        }
        while left > 0 && self.fill(cx, side, input)? > 0 {
            left -= input.consume(left.min(input.buffered().len() as u64) as usize).len() as u64;
        }
        Ok(())
    }

    fn compare(&self, cx: &mut Context<'_>, inputs: &mut [Input<'_>]) -> Result<u8> {
        let sizes =
            inputs.iter().filter_map(Input::file).map(|file| file.metadata().size.saturating_sub(file.position()));
        let width = sizes.fold(self.limit, u64::min).to_string().len();
        let (mut offset, mut newlines, mut is_mid_line, mut status) = (0, 0, false, 0);
        while offset < self.limit {
            let held = [self.fill(cx, 0, &mut inputs[0])?, self.fill(cx, 1, &mut inputs[1])?];
            match held {
                [0, 0] => break,
                [0, _] | [_, 0] => {
                    return self.report_end(cx, usize::from(held[0] > 0), offset, newlines, is_mid_line).map(|()| 1);
                }
                _ => {}
            }
            let count = (held[0].min(held[1]) as u64).min(self.limit - offset) as usize;
            let (left, right) = (&inputs[0].buffered()[..count], &inputs[1].buffered()[..count]);
            let unequal = if left == right { 0..0 } else { 0..count };
            for at in unequal.filter(|&at| left[at] != right[at]) {
                status = 1;
                let (byte, pair) = (offset + at as u64 + 1, [left[at], right[at]]);
                match self.report {
                    Report::Nothing => {}
                    Report::First => self.report_first(cx, byte, newlines + count_newlines(&left[..at]) + 1, pair)?,
                    Report::Every => {
                        self.list(cx, byte, width, pair)?;
                        continue;
                    }
                }
                break;
            }
            (offset, newlines) = (offset + count as u64, newlines + count_newlines(left));
            is_mid_line = !left.ends_with(b"\n");
            for input in inputs.iter_mut() {
                if status == 1 && (self.report == Report::Every || self.prints_bytes) {
                    input.mark_shown();
                }
                input.consume(count);
            }
            if status == 1 && self.report != Report::Every {
                break;
            }
        }
        Ok(status)
    }

    fn report_first(&self, cx: &mut Context<'_>, byte: u64, line: u64, [left, right]: [u8; 2]) -> Result<()> {
        let unit = if cx.charset == Charset::Bytes && !self.prints_bytes { "char " } else { "byte " };
        cx.out.write(bytes![self.names[0], " ", self.names[1], " differ: ", unit, byte, ", line ", line])?;
        if self.prints_bytes {
            write!(cx.out, " is {left:3o} {} {right:3o} {}", visible(left), visible(right))?;
        }
        cx.out.write_byte(b'\n')
    }

    fn list(&self, cx: &mut Context<'_>, byte: u64, width: usize, [left, right]: [u8; 2]) -> Result<()> {
        if self.prints_bytes {
            writeln!(cx.out, "{byte:width$} {left:3o} {:4} {right:3o} {}", visible(left), visible(right))
        } else {
            writeln!(cx.out, "{byte:width$} {left:3o} {right:3o}")
        }
    }

    fn report_end(&self, cx: &Context<'_>, side: usize, offset: u64, newlines: u64, is_mid_line: bool) -> Result<()> {
        let place = match self.report {
            Report::Nothing => return Ok(()),
            _ if offset == 0 => "which is empty".to_owned(),
            Report::Every => format!("after byte {offset}"),
            Report::First if is_mid_line => format!("after byte {offset}, in line {}", newlines + 1),
            Report::First => format!("after byte {offset}, line {newlines}"),
        };
        cx.write_stderr_now(format!("cmp: EOF on {} {place}\n", cx.charset.quote(&self.names[side])))
    }
}

fn count_newlines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

fn visible(byte: u8) -> String {
    let mut text = Vec::new();
    push_visible(byte, &mut text);
    text.into_iter().map(char::from).collect()
}
