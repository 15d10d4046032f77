//! `strings`: prints the runs of printable characters in files.

use wentle_vfs::Errno;

use crate::common::hex::is_printable;
use crate::common::printf::scan_signed;
use crate::{
    Args, Context, Effects, Failure, Input, Invocation, Options, Output, Recover, Result, Spec, bytes, options,
};

pub(super) const SPEC: Spec =
    Spec::new("strings", "[OPTION]... [FILE]...", "Print the text in binary files.", Flag::TABLE, prepare)
        .usage_trailer(COMPLAINT);

/// Stands where the real tool answers a mistake in its arguments with its whole help.
const COMPLAINT: &str = "Usage: strings [OPTION]... [FILE]...\n";

options! {
    enum Flag {
        All "-a --all" "scan whole files, as it does anyway";
        Length "-n --bytes=COUNT" "print runs of at least COUNT characters, not 4";
        "-d --data" "leave it out to scan whole files";
        Encoding "-e --encoding=KIND" "s for ASCII, or S to count other bytes as printable";
        Help "-h -H --help" "print this help";
        Whitespace "-w --include-all-whitespace" "count newlines and returns as printable";
        Separator "-s --output-separator=TEXT" "end each run with TEXT";
        Names "-f --print-file-name" "print the file's name before each run";
        Radix "-t --radix=RADIX" "print each offset in d, o or x";
        "-T --target=FORMAT" "leave it out";
        "-U --unicode=HOW" "use `-e S` to keep UTF-8";
        "-v -V --version" "`help strings` describes this strings";
        Octal "-o" "the same as -t o";
        Digit "-1 -2 -3 -4 -5 -6 -7 -8 -9 -0" "-N is the same as -n N";
    }
}

#[derive(Default)]
struct Strings {
    shortest: usize,
    takes_high_bytes: bool,
    takes_whitespace: bool,
    prints_names: bool,
    radix: Option<u8>,
    separator: Vec<u8>,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    if args.words.iter().any(|word| word.starts_with(b"@")) {
        return Err(Failure::unsupported("`strings @FILE`", "give the options themselves, or write ./@FILE"));
    }
    let mut strings = Strings { shortest: 4, separator: bytes!["\n"], ..Strings::default() };
    let mut numeric = None;
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match (flag, getopt.optional_value().unwrap_or_default()) {
            (Flag::All, _) => {}
            (Flag::Help, _) => return Err(Failure::Help),
            (Flag::Length, text) => strings.shortest = length(text)?,
            (Flag::Digit, _) => {
                let digits = &args.words[getopt.words_read() - 1][1..];
                if !digits.last().is_some_and(u8::is_ascii_digit) {
                    return Err(Failure::unsupported(
                        "a length before other options in one word",
                        "use `strings -n LENGTH`",
                    ));
                }
                numeric = Some(digits);
            }
            (Flag::Whitespace, _) => strings.takes_whitespace = true,
            (Flag::Separator, text) => strings.separator = text.to_vec(),
            (Flag::Names, _) => strings.prints_names = true,
            (Flag::Octal, _) => strings.radix = Some(b'o'),
            (Flag::Radix, &[radix @ (b'o' | b'd' | b'x')]) => strings.radix = Some(radix),
            (Flag::Encoding, &[kind @ (b's' | b'S')]) => strings.takes_high_bytes = kind == b'S',
            (Flag::Encoding, b"b" | b"l" | b"B" | b"L") => {
                return Err(Failure::unsupported("a wide encoding in strings", "use `tr -d '\\0' < FILE | strings`"));
            }
            (Flag::Radix | Flag::Encoding, _) => return Err(Failure::verbatim(COMPLAINT).usage_is_short("strings")),
        }
    }
    strings.shortest = numeric.map_or(Ok(strings.shortest), length)?;
    let operands = getopt.operands();
    // A dash is an old spelling of `-a`.
    strings.files = operands.iter().filter(|name| *name != b"-").cloned().collect();
    if strings.files.is_empty() && !operands.is_empty() {
        return Err(Failure::verbatim(COMPLAINT).usage_is_short("strings"));
    }
    Ok(Box::new(strings))
}

fn length(text: &[u8]) -> Result<usize> {
    let scanned = scan_signed(text);
    match scanned.value as i32 {
        _ if !scanned.rest.is_empty() => Err(Failure::fatal(bytes!["invalid integer argument ", text])),
        length @ ..1 => Err(Failure::fatal(bytes!["invalid minimum string length ", length])),
        length => Ok(length as usize),
    }
}

impl Invocation for Strings {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if self.files.is_empty() {
            // The real tool takes a failed read for the end.
            let _ = self.scan(cx.stdin(), b"{standard input}", &mut cx.out).read_error()?;
        }
        for name in &self.files {
            let scanned = match cx.open(name)? {
                Ok(input) => self.scan(input, name, &mut cx.out).read_error()?,
                Err(errno) => Err(errno),
            };
            match scanned {
                Ok(()) => {}
                Err(Errno::NotFound) => cx.error(bytes!["'", name, "': No such file"])?,
                Err(Errno::IsDirectory) => cx.error(bytes!["Warning: '", name, "' is a directory"])?,
                Err(errno) if cx.fs.stat(name)?.is_ok() => cx.error(bytes![name, ": ", errno])?,
                Err(errno) => cx.error(bytes!["Warning: could not locate '", name, "'.  reason: ", errno])?,
            }
        }
        Ok(cx.status())
    }
}

impl Strings {
    fn is_text(&self, byte: u8) -> bool {
        match byte {
            b'\t' => true,
            b'\n'..=b'\r' => self.takes_whitespace,
            0x80.. => self.takes_high_bytes,
            _ => is_printable(byte),
        }
    }

    fn scan(&self, mut input: Input<'_>, name: &[u8], out: &mut Output<'_>) -> Result<()> {
        let run_length = |bytes: &[u8]| bytes.iter().take_while(|&&byte| self.is_text(byte)).count();
        let mut offset = 0;
        loop {
            let ahead = input.peek(self.shortest)?;
            if ahead.len() < self.shortest {
                return Ok(());
            }
            let run = run_length(&ahead[..self.shortest]);
            if run < self.shortest {
                let gap = ahead[run..].iter().take_while(|&&byte| !self.is_text(byte)).count();
                offset += input.consume(run + gap).len();
                continue;
            }
            self.print_heading(name, offset, out)?;
            while let run @ 1.. = run_length(input.fill()?) {
                out.write(input.consume(run))?;
                offset += run;
            }
            out.write(&self.separator)?;
        }
    }

    fn print_heading(&self, name: &[u8], offset: usize, out: &mut Output<'_>) -> Result<()> {
        if self.prints_names {
            out.write(bytes![name, ": "])?;
        }
        match self.radix {
            Some(b'o') => write!(out, "{offset:7o} "),
            Some(b'x') => write!(out, "{offset:7x} "),
            Some(_) => write!(out, "{offset:7} "),
            None => Ok(()),
        }
    }
}
