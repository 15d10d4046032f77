//! The options of `xargs`.

use bstr::ByteSlice;

use super::COMMAND_BYTES;
use crate::common::count::{CountError, CountSyntax};
use crate::{Args, Failure, Getopt, Result, bytes, options};

options! {
    pub(super) enum Flag {
        Null "-0 --null" "items end with NUL, and quotes mean nothing";
        File "-a --arg-file=FILE" "read the items from FILE, and leave the standard input to the command";
        Delimiter "-d --delimiter=CHARACTER" "items end with CHARACTER, and quotes mean nothing";
        End "-E END" "stop reading at the item END";
        OptionalEnd "-e[END] --eof[=END]" "the same, or with no END do not stop";
        Replace "-I TEXT" "run once for each line, which replaces TEXT in the arguments";
        OptionalReplace "-i[TEXT] --replace[=TEXT]" "the same, with {} if there is no TEXT";
        Lines "-L COUNT" "give a command at most COUNT lines";
        OptionalLines "-l[COUNT] --max-lines[=COUNT]" "the same, with 1 if there is no COUNT";
        Arguments "-n --max-args=COUNT" "give a command at most COUNT items";
        "-o --open-tty" "there is no terminal; leave it out";
        Ask "-p --interactive" "show the first command and fail, as there is no terminal to answer on";
        SkipEmpty "-r --no-run-if-empty" "run nothing if there are no items";
        Bytes "-s --max-chars=SIZE" "keep a command line within SIZE bytes";
        Trace "-t --verbose" "print each command on the standard error";
        ShowLimits "--show-limits" "print the limits on a command line";
        Strict "-x --exit" "fail if the items of -n do not fit in a command line";
        Jobs "-P --max-procs=COUNT" "run up to COUNT commands side by side; 0 is as many as possible";
        "--process-slot-var=NAME" "pass each command its number as an item";
    }
}

/// How the items are shared out among commands.
#[derive(Default, PartialEq)]
pub(super) enum Grouping {
    #[default]
    AllThatFit,
    Arguments(usize),
    Lines(usize),
    Replace(Vec<u8>),
}

#[derive(Default)]
pub(super) struct Settings {
    pub command: Vec<Vec<u8>>,
    pub file: Option<Vec<u8>>,
    pub delimiter: Option<u8>,
    pub end: Option<Vec<u8>>,
    pub grouping: Grouping,
    pub bytes: usize,
    /// The value of `-s`, which may be out of range.
    pub asked_bytes: i64,
    pub jobs: usize,
    pub skips_empty: bool,
    pub traces: bool,
    pub asks: bool,
    pub shows_limits: bool,
    pub is_strict: bool,
    pub warnings: Vec<String>,
}

impl Settings {
    pub fn read(args: Args<'_>) -> Result<Self> {
        let mut settings = Self { bytes: COMMAND_BYTES, jobs: 1, ..Self::default() };
        let mut getopt = args.getopt().in_order();
        while let Some(flag) = getopt.next_flag()? {
            settings.set(flag, &getopt)?;
        }
        settings.command = getopt.operands();
        if settings.command.is_empty() {
            settings.command.push(b"echo".to_vec());
        }
        if settings.end.is_some() && settings.delimiter.is_some() {
            settings.warnings.push("warning: the -E option has no effect if -0 or -d is used.\n".into());
        }
        Ok(settings)
    }

    fn set(&mut self, flag: Flag, getopt: &Getopt<'_, Flag>) -> Result<()> {
        let value = getopt.value();
        let count = |text, letter| number(text, letter, 1, i64::MAX);
        match flag {
            Flag::Null => self.delimiter = Some(0),
            Flag::File => self.file = (value != b"-").then(|| value.to_vec()),
            Flag::Delimiter => self.delimiter = Some(delimiter(value)?),
            Flag::End | Flag::OptionalEnd => self.end = (!value.is_empty()).then(|| value.to_vec()),
            Flag::Replace | Flag::OptionalReplace => {
                self.group(Grouping::Replace(getopt.optional_value().unwrap_or(b"{}").to_vec()), "--replace/-I/-i");
            }
            Flag::Lines => self.group(Grouping::Lines(count(value, 'L')?), "-L"),
            Flag::OptionalLines => {
                self.group(Grouping::Lines(count(getopt.optional_value().unwrap_or(b"1"), 'l')?), "--max-lines/-l");
            }
            Flag::Arguments => match count(value, 'n')? {
                1 if matches!(self.grouping, Grouping::Replace(_)) => {}
                most => self.group(Grouping::Arguments(most), "--max-args/-n"),
            },
            Flag::Bytes => {
                self.asked_bytes = integer(value, 's')?;
                self.bytes = usize::try_from(self.asked_bytes).unwrap_or(0);
            }
            Flag::Jobs => self.jobs = number(value, 'P', 0, i32::MAX.into())?,
            Flag::SkipEmpty => self.skips_empty = true,
            Flag::Ask => (self.traces, self.asks) = (true, true),
            Flag::Trace => self.traces = true,
            Flag::ShowLimits => self.shows_limits = true,
            Flag::Strict => self.is_strict = true,
        }
        Ok(())
    }

    fn group(&mut self, grouping: Grouping, option: &str) {
        let is_same = std::mem::discriminant(&self.grouping) == std::mem::discriminant(&grouping);
        let earlier = match std::mem::replace(&mut self.grouping, grouping) {
            _ if is_same => return,
            Grouping::AllThatFit => return,
            Grouping::Arguments(_) => "--max-args",
            Grouping::Lines(_) => "--max-lines",
            Grouping::Replace(_) => "--replace",
        };
        self.warnings.push(format!(
            "warning: options {earlier} and {option} are mutually exclusive, ignoring previous {earlier} value"
        ));
    }
}

fn integer(text: &[u8], letter: char) -> Result<i64> {
    match CountSyntax::PLAIN.parse_signed(text) {
        Ok(value) => Ok(value),
        Err(CountError::Overflow) => Ok(if text.contains(&b'-') { i64::MIN } else { i64::MAX }),
        Err(_) => Err(Failure::usage(bytes!["invalid number \"", text, "\" for -", letter, " option"])),
    }
}

fn number(text: &[u8], letter: char, least: i64, most: i64) -> Result<usize> {
    let bound = match integer(text, letter)? {
        value if value < least => format!(">= {least}"),
        value if value > most => format!("<= {most}"),
        value => return Ok(usize::try_from(value).unwrap_or(usize::MAX)),
    };
    Err(Failure::usage(bytes!["value ", text, " for -", letter, " option should be ", bound]))
}

fn delimiter(text: &[u8]) -> Result<u8> {
    let invalid = |detail: &[u8]| {
        Failure::fatal(bytes!["Invalid escape sequence ", text, " in input delimiter specification", detail, "."])
    };
    let (digits, radix, largest) = match text {
        [byte] => return Ok(*byte),
        [b'\\', b'x', digits @ ..] => (digits, 16, "ff"),
        [b'\\', b'0'..=b'9', ..] => (&text[1..], 8, "377"),
        [b'\\', letter, ..] => {
            let at = b"abfnrtv\\".find_byte(*letter).ok_or_else(|| invalid(b""))?;
            return Ok(b"\x07\x08\x0c\n\r\t\x0b\\"[at]);
        }
        _ => {
            let rule = ": the delimiter must be either a single character or an escape sequence starting with \\.";
            return Err(Failure::fatal(bytes!["Invalid input delimiter specification ", text, rule]));
        }
    };
    let values: Vec<_> = digits.iter().map_while(|&digit| char::from(digit).to_digit(radix)).collect();
    let value = values.iter().try_fold(0u8, |value, &digit| value.checked_mul(radix as u8)?.checked_add(digit as u8));
    match (value, &digits[values.len()..]) {
        (None, _) => Err(invalid(&bytes!["; character values must not exceed ", largest])),
        (Some(value), []) => Ok(value),
        (_, rest) => Err(invalid(&bytes!["; trailing characters ", rest, " not recognised"])),
    }
}
