//! The command line of `csplit`: its patterns, and the names of its pieces.

use bstr::ByteSlice;

use super::{Csplit, Names, Pattern, Place};
use crate::common::count::{CountSyntax, int_from};
use crate::common::printf::{Directive, Layout};
use crate::common::regex::{self, Dialect, Regex};
use crate::{Args, Context, Failure, Invocation, Result, bytes, options};

options! {
    pub(super) enum Flag {
        Format "-b --suffix-format=FORMAT" "number the pieces with this printf format, not %02d";
        Prefix "-f --prefix=PREFIX" "start the names with PREFIX, not xx";
        Keep "-k --keep-files" "keep the pieces after an error";
        Suppress "--suppress-matched" "leave out the line at each cut";
        Digits "-n --digits=N" "number the pieces with N digits";
        Quiet "-s -q --quiet --silent" "do not print the sizes";
        Elide "-z --elide-empty-files" "make no empty pieces";
    }
}

/// A number that is wider than this makes a name longer than any path.
const MOST_DIGITS: usize = 4096;

pub(super) fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut csplit, mut prefix, mut digits, mut format) = (Csplit::default(), &b"xx"[..], 2, None);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Format => format = Some(getopt.value()),
            Flag::Prefix => prefix = getopt.value(),
            Flag::Keep => csplit.keeps_pieces = true,
            Flag::Suppress => csplit.drops_cut_lines = true,
            Flag::Digits => digits = int_from(0, getopt.value(), "invalid number", args.charset)?,
            Flag::Quiet => csplit.is_quiet = true,
            Flag::Elide => csplit.elides = true,
        }
    }
    let mut operands = getopt.required_operands("missing operand")?;
    csplit.file = operands.remove(0);
    if operands.is_empty() {
        return Err(Failure::usage(bytes!["missing operand after ", args.charset.quote(&csplit.file)]));
    }
    csplit.names = names(prefix, format.unwrap_or(format!("%0{digits}d").as_bytes()))?;
    csplit.patterns = operands;
    Ok(Box::new(csplit))
}

fn names(prefix: &[u8], mut format: &[u8]) -> Result<Names> {
    let (mut before, mut after, mut number) = (prefix.to_vec(), Vec::new(), None::<(Layout, u8)>);
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || format.strip_prefix(b"%").map(|rest| format = rest).is_some() {
            if number.is_some() {
                after.push(byte)
            } else {
                before.push(byte)
            }
            continue;
        }
        if number.is_some() {
            return Err(Failure::fatal("too many % conversion specifications in suffix"));
        }
        let mut directive = Directive::default();
        directive.read_flags(&mut format, b"-0#'");
        directive.read_width(&mut format);
        directive.read_precision(&mut format);
        let conversion = if directive.takes_width || directive.takes_precision {
            b'*'
        } else {
            *format.split_off_first().ok_or_else(|| Failure::fatal("missing conversion specifier in suffix"))?
        };
        let misfit = match conversion {
            b'd' | b'i' | b'u' => b'#',
            b'o' | b'x' | b'X' => b'\'',
            b' '..=b'~' => {
                return Err(Failure::fatal(bytes!["invalid conversion specifier in suffix: ", [conversion]]));
            }
            _ => return Err(Failure::fatal(format!("invalid conversion specifier in suffix: \\{conversion:03o}"))),
        };
        if directive.flags.contains(&misfit) {
            return Err(Failure::fatal(bytes!["invalid flags in conversion specification: %", [misfit, conversion]]));
        }
        number = Some((directive.layout, if misfit == b'#' { b'u' } else { conversion }));
    }
    let (layout, conversion) = number.ok_or_else(|| Failure::fatal("missing % conversion specification in suffix"))?;
    if layout.width.max(layout.precision.unwrap_or(0)) > MOST_DIGITS {
        return Err(Failure::unsupported("a suffix longer than any name", ""));
    }
    Ok(Names { before, layout, conversion, after })
}

/// Reads the patterns, which the real program does only once its input is open.
pub(super) fn patterns<'a>(cx: &mut Context<'_>, words: &'a [Vec<u8>]) -> Result<Vec<Pattern<'a>>> {
    let (mut patterns, mut last_line, mut words) = (Vec::new(), 0, words.iter().peekable());
    while let Some(text) = words.next() {
        let place = match text[..] {
            [delimiter @ (b'/' | b'%'), ..] => matching(cx, text, delimiter)?,
            _ => {
                last_line = line_number(cx, text, last_line)?;
                Place::Line(last_line)
            }
        };
        let repeats = match words.next_if(|word| word.starts_with(b"{")) {
            Some(word) => repeats(cx, word)?,
            None => Some(0),
        };
        patterns.push(Pattern { text, place, repeats });
    }
    Ok(patterns)
}

fn line_number(cx: &mut Context<'_>, text: &[u8], previous: i64) -> Result<i64> {
    let quoted = cx.charset.quote(text);
    match natural(text).ok_or_else(|| Failure::fatal(format!("{quoted}: invalid pattern")))? {
        0 => Err(Failure::fatal(bytes![text, ": line number must be greater than zero"])),
        line if line < previous => {
            Err(Failure::fatal(format!("line number {quoted} is smaller than preceding line number, {previous}")))
        }
        line if line == previous => {
            cx.warn(format!("warning: line number {quoted} is the same as preceding line number")).map(|()| line)
        }
        line => Ok(line),
    }
}

fn matching(cx: &Context<'_>, text: &[u8], delimiter: u8) -> Result<Place> {
    let quoted = cx.charset.quote(text);
    let Some((pattern, offset)) = text[1..].rsplit_once_str(&[delimiter]) else {
        return Err(Failure::fatal(bytes![text, ": closing delimiter '", [delimiter], "' missing"]));
    };
    let regex = Regex::new(pattern, regex::Options::new(Dialect::Expr, cx.charset)).map_err(|error| match error {
        regex::Error::Invalid(invalid) => {
            Failure::fatal(bytes![quoted, ": invalid regular expression: ", invalid.message()])
        }
        stop => stop.into(),
    })?;
    let offset = if offset.is_empty() { Ok(0) } else { CountSyntax::PLAIN.parse_signed(offset) };
    let offset = offset.map_err(|_| Failure::fatal(format!("{quoted}: integer expected after delimiter")))?;
    Ok(Place::Match { regex: Box::new(regex), offset, skips: delimiter == b'%' })
}

fn repeats(cx: &Context<'_>, word: &[u8]) -> Result<Option<i64>> {
    let Some(open) = word.strip_suffix(b"}") else {
        return Err(Failure::fatal(bytes![cx.charset.quote(word), ": '}' is required in repeat count"]));
    };
    if open == b"{*" {
        return Ok(None);
    }
    let invalid = || Failure::fatal(bytes![cx.charset.quote(open), "}: integer required between '{' and '}'"]);
    natural(&open[1..]).map(Some).ok_or_else(invalid)
}

fn natural(text: &[u8]) -> Option<i64> {
    CountSyntax::PLAIN.parse(text).ok()?.try_into().ok()
}
