//! The options of `tail`, in today's form and in the old one.

use std::time::Duration;

use super::Tail;
use super::follow::{By, Follow};
use crate::common::count::{CountError, CountSyntax};
use crate::common::excerpt::Unit;
use crate::{Args, Failure, Invocation, Result, bytes, options};

options! {
    pub(super) enum Flag {
        Bytes "-c --bytes=[+]NUM" "print the last NUM bytes, or with + from byte NUM on";
        "--debug" "leave it out: there is only one way to follow a file here";
        Follow "-f --follow[=HOW]" "go on printing what is appended; HOW is descriptor (the default) or name";
        FollowName "-F" "the same as --follow=name --retry";
        Lines "-n --lines=[+]NUM" "print the last NUM lines, or with + from line NUM on";
        MaxUnchanged "--max-unchanged-stats=N" "changes nothing: a renamed file is noticed at once";
        "---disable-inotify" "leave it out";
        "--pid=PID" "use `wait PID`, and then tail without -f";
        "---presume-input-pipe" "pipe the file into tail";
        Quiet "-q --quiet --silent" "print no headers with file names";
        Retry "--retry" "with -f, wait for a file that cannot be opened";
        Sleep "-s --sleep-interval=SECONDS" "with -f, how often to look at missing files and links; 1 by default";
        Verbose "-v --verbose" "print a header even for one file";
        Zero "-z --zero-terminated" "lines end in NUL";
        Digit "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9" "before at most one file, -NUM is -n NUM and +NUM is -n +NUM";
    }
}

const TOO_LARGE: &str = ": Value too large for defined data type";

pub(super) fn prepare(mut args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut tail = Tail::default();
    if let Some(old) = old_form(args) {
        (tail, args) = (old, args.skip(1));
    }
    let mut follows = tail.follow.is_some();
    let mut follow = Follow::default();
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        let value = getopt.value();
        match flag {
            Flag::Bytes => tail.read_count(Unit::Bytes, value, args)?,
            Flag::Lines => tail.read_count(Unit::Lines, value, args)?,
            Flag::Follow if getopt.optional_value().is_none() => (follows, follow.by) = (true, By::Descriptor),
            Flag::Follow => {
                let choices = [("descriptor", By::Descriptor), ("name", By::Name)];
                (follows, follow.by) = (true, getopt.choice("--follow", &choices)?);
            }
            Flag::FollowName => (follows, follow.by, follow.retry) = (true, By::Name, true),
            Flag::MaxUnchanged => {
                let what = "invalid maximum number of unchanged stats between opens";
                not_negative(CountSyntax::PLAIN, value, || format!("{what}: {}", args.charset.quote(value)))?;
            }
            Flag::Quiet | Flag::Verbose => tail.headers = Some(flag == Flag::Verbose),
            Flag::Retry => follow.retry = true,
            Flag::Sleep => follow.interval = interval(value, args)?,
            Flag::Zero => tail.amount.delimiter = 0,
            Flag::Digit => {
                return Err(Failure::fatal(bytes!["option used in invalid context -- ", getopt.name()[1..]]));
            }
        }
    }
    if follow.retry && !follows {
        tail.warnings.push("--retry ignored; --retry is useful only when following");
    } else if follow.retry && follow.by == By::Descriptor {
        tail.warnings.push("--retry only effective for the initial open");
    }
    tail.follow = follows.then_some(follow);
    tail.files = getopt.operands_or_stdin();
    Ok(Box::new(tail))
}

impl Tail {
    /// A `+` counts from the start, and no later option undoes that.
    fn read_count(&mut self, unit: Unit, value: &[u8], args: Args<'_>) -> Result<()> {
        self.from_start |= value.starts_with(b"+");
        let text = value.strip_prefix(b"-").unwrap_or(value);
        self.amount.count = not_negative(CountSyntax::SIZE, text, || unit.invalid(text, args.charset))?;
        self.amount.unit = unit;
        Ok(())
    }
}

fn not_negative(syntax: CountSyntax, text: &[u8], invalid: impl Fn() -> String) -> Result<u64> {
    let count = match syntax.parse_signed(text) {
        Ok(count) => u64::try_from(count).ok(),
        Err(CountError::Overflow) => syntax.parse_saturating(text).ok(),
        Err(CountError::Invalid | CountError::InvalidSuffix) => return Err(Failure::fatal(invalid())),
    };
    count.ok_or_else(|| Failure::fatal(invalid() + TOO_LARGE))
}

fn interval(text: &[u8], args: Args<'_>) -> Result<Duration> {
    let number = text.trim_ascii_start();
    if number.strip_prefix(b"+").unwrap_or(number).to_ascii_lowercase().starts_with(b"0x") {
        return Err(Failure::unsupported("a hexadecimal interval for `tail -s`", "write it in decimal"));
    }
    let seconds = str::from_utf8(number).ok().and_then(|number| number.parse::<f64>().ok());
    match seconds.filter(|&seconds| seconds >= 0.0) {
        Some(seconds) => Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        None => Err(Failure::fatal(bytes!["invalid number of seconds: ", args.charset.quote(text)])),
    }
}

/// Reads a first argument such as `-5`, `+3c` or `-20f`. It counts only before at most one file and no option.
fn old_form(args: Args<'_>) -> Option<Tail> {
    let (word, others) = args.words.split_first()?;
    let fits = match others {
        [] => true,
        [dashes] | [dashes, _] if dashes == b"--" => true,
        [file] => file == b"-" || !file.starts_with(b"-"),
        _ => false,
    };
    let (from_start, rest) = match &word[..] {
        b"-" | b"-c" => return None,
        [sign @ (b'+' | b'-'), rest @ ..] if fits => (*sign == b'+', rest),
        _ => return None,
    };
    let (digits, letters) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let before_f = letters.strip_suffix(b"f");
    let (unit, multiplier) = match before_f.unwrap_or(letters) {
        b"" | b"l" => (Unit::Lines, 1),
        b"c" => (Unit::Bytes, 1),
        b"b" => (Unit::Bytes, 512),
        _ => return None,
    };
    let mut tail = Tail { from_start, follow: before_f.map(|_| Follow::default()), ..Tail::default() };
    let count = CountSyntax::PLAIN.parse_saturating(digits).unwrap_or(tail.amount.count);
    (tail.amount.unit, tail.amount.count) = (unit, count.saturating_mul(multiplier));
    Some(tail)
}
