//! `date`: prints the time of the call's clock, of a date string or of a file.

use crate::common::nul::before_nul;
use crate::common::time::{Dialect, Moment, Zone, parse_date};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Recover, Result, Shows, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("date", "[OPTION]... [+FORMAT]", "Print a date and time.", Flag::TABLE, prepare)
        .details("FORMAT is that of strftime, with %N for nanoseconds, %q for the quarter and %:z for +hh:mm.")
        .shows(Shows::Marked);

options! {
    enum Flag {
        Date "-d --date=STRING" "the time that STRING names, such as 'next Friday' or @1700000000";
        "--debug" "leave it out";
        File "-f --file=FILE" "the time that each line of FILE names";
        Iso "-I[PART] --iso-8601[=PART]" "ISO 8601, down to date, hours, minutes, seconds or ns";
        Reference "-r --reference=FILE" "the time at which FILE was last modified";
        Resolution "--resolution" "the step of the clock";
        Email "-R --rfc-email --rfc-822 --rfc-2822" "as in the header of an email";
        Rfc3339 "--rfc-3339=PART" "RFC 3339, down to date, seconds or ns";
        Set "-s --set=STRING" "print that time and fail: an ordinary user cannot set the clock";
        Utc "-u --uct --utc --universal" "in UTC";
    }
}

const ISO_8601: &[(&str, &str)] = &[
    ("hours", "%Y-%m-%dT%H%:z"),
    ("minutes", "%Y-%m-%dT%H:%M%:z"),
    ("date", "%Y-%m-%d"),
    ("seconds", "%Y-%m-%dT%H:%M:%S%:z"),
    ("ns", "%Y-%m-%dT%H:%M:%S,%N%:z"),
];
const RFC_3339: &[(&str, &str)] =
    &[("date", "%Y-%m-%d"), ("seconds", "%Y-%m-%d %H:%M:%S%:z"), ("ns", "%Y-%m-%d %H:%M:%S.%N%:z")];

struct Date {
    source: Source,
    format: Vec<u8>,
    is_utc: bool,
}

enum Source {
    Now,
    Text(Vec<u8>),
    Set(Vec<u8>),
    Lines(Vec<u8>),
    Modified(Vec<u8>),
    Resolution,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut text, mut lines, mut modified, mut resolution) = (None, None, None, None);
    let (mut set, mut format, mut is_utc) = (None, None, false);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Date => text = Some(Source::Text(getopt.value().to_vec())),
            Flag::File => lines = Some(Source::Lines(getopt.value().to_vec())),
            Flag::Reference => modified = Some(Source::Modified(getopt.value().to_vec())),
            Flag::Resolution => resolution = Some(Source::Resolution),
            Flag::Iso => {
                format = Some(args.choice("--iso-8601", getopt.optional_value().unwrap_or(b"date"), ISO_8601)?)
            }
            Flag::Rfc3339 => format = Some(getopt.choice("--rfc-3339", RFC_3339)?),
            Flag::Email => format = Some("%a, %d %b %Y %H:%M:%S %z"),
            Flag::Set => set = Some(Source::Set(getopt.value().to_vec())),
            Flag::Utc => is_utc = true,
        }
    }
    let mut sources = [text, lines, modified, resolution].into_iter().flatten();
    let printed = sources.next();
    if sources.next().is_some() {
        return Err(Failure::usage("the options to specify dates for printing are mutually exclusive"));
    }
    if printed.is_some() && set.is_some() {
        return Err(Failure::usage("the options to print and set the time may not be used together"));
    }
    let source = printed.or(set).unwrap_or(Source::Now);
    let default = if matches!(source, Source::Resolution) { "%s.%N" } else { "%a %b %e %H:%M:%S %Z %Y" };
    let format = match &getopt.operands()[..] {
        [] => format.unwrap_or(default).into(),
        [operand] => match operand.strip_prefix(b"+") {
            Some(_) if format.is_some() => return Err(Failure::fatal("multiple output formats specified")),
            Some(format) => with_clock_resolution(format),
            None => return Err(stray_operand(args, operand, &source)),
        },
        [_, extra, ..] => return Err(Failure::usage(bytes!["extra operand ", args.charset.quote(extra)])),
    };
    Ok(Box::new(Date { source, format, is_utc }))
}

/// An operand without a `+` is a time to set, as `MMDDhhmm[[CC]YY][.ss]`.
fn stray_operand(args: Args<'_>, operand: &[u8], source: &Source) -> Failure {
    let quoted = args.charset.quote(operand);
    if !matches!(source, Source::Now) {
        return Failure::usage(format!(
            "the argument {quoted} lacks a leading '+';\nwhen using an option to specify date(s), any non-option\n\
             argument must be a format string beginning with '+'"
        ));
    }
    let digits = if let [digits @ .., b'.', b'0'..=b'6', b'0'..=b'9'] = operand { digits } else { operand };
    let is_stamp = matches!(digits.len(), 8 | 10 | 12)
        && digits.iter().all(u8::is_ascii_digit)
        && digits
            .chunks(2)
            .zip([1..=12, 1..=31, 0..=23, 0..=59])
            .all(|(pair, range)| range.contains(&((pair[0] - b'0') * 10 + (pair[1] - b'0'))));
    if is_stamp {
        return Failure::unsupported("setting the clock", "`date -d STRING` prints another time");
    }
    Failure::fatal(format!("invalid date {quoted}"))
}

/// `%-N` asks for as many digits as the clock has, which is all nine.
fn with_clock_resolution(format: &[u8]) -> Vec<u8> {
    let mut format = format.to_vec();
    let mut at = 0;
    while at < format.len() {
        match &mut format[at..] {
            [b'%', flag @ b'-', b'N', ..] => *flag = b'9',
            [b'%', b'%', ..] => at += 1,
            _ => {}
        }
        at += 1;
    }
    format
}

impl Invocation for Date {
    fn effects(&self, effects: &mut Effects) {
        match &self.source {
            Source::Lines(file) => effects.read_operands([file]),
            Source::Modified(file) => effects.list(file),
            Source::Now | Source::Text(_) | Source::Set(_) | Source::Resolution => {}
        }
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let zone = if self.is_utc { Zone::UTC } else { cx.zone() };
        match &self.source {
            Source::Now => self.print(cx, &zone, cx.now().into())?,
            Source::Resolution => self.print(cx, &zone, Moment { seconds: 0, nanos: 1 })?,
            Source::Text(text) => self.print_named(cx, &zone, text)?,
            Source::Set(text) => {
                if parse_date(text, cx.now().into(), &zone).is_some() {
                    cx.error("cannot set date: Operation not permitted")?;
                }
                self.print_named(cx, &zone, text)?;
            }
            Source::Lines(file) => self.print_lines(cx, &zone, file)?,
            Source::Modified(file) => match cx.fs.stat(file)? {
                Ok(found) => self.print(cx, &zone, found.modified.into())?,
                Err(errno) => cx.file_error(file, errno)?,
            },
        }
        Ok(cx.status())
    }
}

impl Date {
    fn print_lines(&self, cx: &mut Context<'_>, zone: &Zone, file: &[u8]) -> Result<()> {
        let mut input = match cx.open_operand(file)? {
            Ok(input) => input,
            Err(errno) => return cx.file_error(file, errno),
        };
        loop {
            cx.task.tick()?;
            match input.line(b'\n').read_error()? {
                Ok(Some(line)) => {
                    let text = line.strip_suffix(b"\n").unwrap_or(line);
                    self.print_named(cx, zone, before_nul(text))?;
                }
                Ok(None) => return Ok(()),
                Err(errno) => {
                    let name = cx.charset.quote_name(if file == b"-" { b"standard input" } else { file });
                    return cx.error(bytes![name, ": read error: ", errno]);
                }
            }
        }
    }

    fn print_named(&self, cx: &mut Context<'_>, zone: &Zone, text: &[u8]) -> Result<()> {
        match parse_date(text, cx.now().into(), zone) {
            Some(moment) => self.print(cx, zone, moment),
            None => cx.error(bytes!["invalid date ", cx.charset.quote(text)]),
        }
    }

    fn print(&self, cx: &mut Context<'_>, zone: &Zone, moment: Moment) -> Result<()> {
        let local = zone.local(moment.seconds, moment.nanos);
        if local.civil.fits_in_c() {
            cx.out.write(local.format(&self.format, Dialect::Coreutils)?)?;
        } else {
            cx.error(bytes!["time ", cx.charset.quote(&bytes![moment.seconds]), " is out of range"])?;
        }
        cx.out.write_byte(b'\n')
    }
}
