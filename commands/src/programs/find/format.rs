//! The formats of `find -printf`.

use wentle_vfs::{Errno, Fs, Kind, Metadata, Time, path};

use super::FILE_SYSTEM;
use super::expression::Stamp;
use crate::common::field::Field;
use crate::common::identity::{DISK_NUMBER, USER_ID, USER_NAME};
use crate::common::mode::{mode_string, type_letter};
use crate::common::time::{Dialect, Zone};
use crate::common::walk::Walk;
use crate::{Failure, Output, Result, bytes};

/// The directives that need no `stat`.
const CHEAP: &[u8] = b"dfhHipPyZ";
const PLAIN: &[u8] = b"abcdDfFgGhHiklmMnpPsStuUyYZ";

pub(super) struct Format {
    parts: Vec<Part>,
    pub needs_stat: bool,
}

enum Part {
    Text(Vec<u8>),
    Directive(Field, u8),
    /// `%T` and its like, with the letter that follows. No file has a time of birth.
    Time(Field, Option<Stamp>, u8),
    /// `\c`.
    Flush,
}

/// A file, and what it takes to describe it.
pub(super) struct Subject<'a> {
    pub fs: Fs<'a>,
    pub zone: &'a Zone,
    pub walk: &'a Walk<'a>,
    pub metadata: Metadata,
}

impl Format {
    pub fn parse(mut rest: &[u8], warn: &mut dyn FnMut(Vec<u8>)) -> Result<Self> {
        let mut parts = Vec::new();
        while !rest.is_empty() && !matches!(parts.last(), Some(Part::Flush)) {
            let part;
            (part, rest) = match rest {
                [b'\\', after @ ..] => escape(after, warn),
                [b'%', after @ ..] => directive(after, warn)?,
                _ => {
                    let (text, after) = rest.split_at(memchr::memchr2(b'\\', b'%', rest).unwrap_or(rest.len()));
                    (Part::Text(text.to_vec()), after)
                }
            };
            parts.push(part);
        }
        let needs_stat = parts.iter().any(|part| match part {
            Part::Directive(_, letter) => !CHEAP.contains(letter),
            other => matches!(other, Part::Time(..)),
        });
        Ok(Self { parts, needs_stat })
    }

    /// Whether it asks for a security context, which no file has.
    pub fn wants_context(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Directive(_, b'Z')))
    }

    pub fn print(&self, out: &mut Output<'_>, file: &Subject<'_>) -> Result<()> {
        self.parts.iter().try_for_each(|part| match *part {
            Part::Text(ref text) => out.write(text),
            Part::Directive(field, letter) => file.describe(out, field, letter),
            Part::Time(field, Some(stamp), letter) => field.text(out, file.time(stamp.of(&file.metadata), letter)?),
            Part::Time(field, None, letter) => field.text(out, if letter == b'@' { "-1.-000000010" } else { "" }),
            Part::Flush => out.flush(),
        })
    }
}

fn escape<'a>(text: &'a [u8], warn: &mut dyn FnMut(Vec<u8>)) -> (Part, &'a [u8]) {
    let digits = text.iter().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
    let Some((&letter, rest)) = text.split_first() else {
        warn(bytes!["escape `\\' followed by nothing at all"]);
        return (Part::Text(vec![b'\\']), text);
    };
    if digits > 0 {
        let byte = text[..digits].iter().fold(0, |value, digit| value << 3 | (digit - b'0'));
        return (Part::Text(vec![byte]), &text[digits..]);
    }
    let part = match b"abfnrtv\\".iter().position(|&known| known == letter) {
        Some(at) => Part::Text(vec![b"\x07\x08\x0c\n\r\t\x0b\\"[at]]),
        None if letter == b'c' => Part::Flush,
        None => {
            warn(bytes!["unrecognized escape `\\", [letter], "'"]);
            Part::Text(vec![b'\\', letter])
        }
    };
    (part, rest)
}

fn directive<'a>(text: &'a [u8], warn: &mut dyn FnMut(Vec<u8>)) -> Result<(Part, &'a [u8])> {
    if text.is_empty() {
        return Err(Failure::fatal("error: % at end of format string"));
    }
    let (field, after) = Field::parse(text, b"-+ #");
    let written = bytes!["%", text[..text.len() - after.len()]];
    Ok(match *after {
        [] | [b'{' | b'[' | b'(', ..] => {
            let letter = [after.first().copied().unwrap_or(0)];
            return Err(Failure::fatal(bytes![
                "error: the format directive `%",
                letter,
                "' is reserved for future use"
            ]));
        }
        [b'%', ..] => (Part::Text(written), &after[1..]),
        [letter, ..] if PLAIN.contains(&letter) => (Part::Directive(field, letter), &after[1..]),
        [which @ (b'A' | b'B' | b'C' | b'T'), letter, ..] => {
            let stamp = Stamp::lettered(if which == b'T' { b'm' } else { which.to_ascii_lowercase() });
            (Part::Time(field, stamp, letter), &after[2..])
        }
        [letter, ..] => {
            warn(match letter {
                b'A' | b'B' | b'C' | b'T' => {
                    bytes!["format directive `%", [letter], "' should be followed by another character"]
                }
                _ => bytes!["unrecognized format directive `%", [letter], "'"],
            });
            (Part::Text(bytes![written, [letter]]), &after[1..])
        }
    })
}

/// The letter of a type, as `-type` and `%y` have it.
pub(super) fn kind_letter(kind: Kind) -> u8 {
    if kind == Kind::File { b'f' } else { type_letter(kind) }
}

impl Subject<'_> {
    /// A link's target, and nothing for any other file.
    pub fn target(&self) -> Result<Vec<u8>> {
        Ok(if self.metadata.is_link() { self.fs.read_link(self.walk.path())?.unwrap_or_default() } else { Vec::new() })
    }

    fn describe(&self, out: &mut Output<'_>, field: Field, letter: u8) -> Result<()> {
        let (walk, file) = (self.walk, &self.metadata);
        let mut number = |value: u64| field.text(out, value.to_string());
        match letter {
            b'b' => number(file.blocks()),
            b'k' => number(file.blocks().div_ceil(2)),
            b's' => number(file.size),
            b'i' => number(file.inode),
            b'n' => number(file.links),
            b'D' => number(DISK_NUMBER.into()),
            b'G' | b'U' => number(USER_ID.into()),
            b'g' | b'u' => field.text(out, USER_NAME),
            b'a' => field.text(out, self.full_time(file.accessed)?),
            b'c' => field.text(out, self.full_time(file.changed)?),
            b't' => field.text(out, self.full_time(file.modified)?),
            b'd' => field.signed(out, walk.depth() as i64),
            b'p' => field.text(out, walk.path()),
            b'P' => field.text(out, walk.relative_path()),
            b'H' => field.text(out, walk.root()),
            b'f' if walk.path().ends_with(b"/") && walk.name() != b"/" => field.text(out, bytes![walk.name(), "/"]),
            b'f' => field.text(out, walk.name()),
            b'h' => field.text(out, leading_directories(walk.path())),
            b'F' => field.text(out, FILE_SYSTEM),
            b'l' => field.text(out, self.target()?),
            b'm' => field.octal(out, file.mode),
            b'M' => field.text(out, mode_string(file.kind, file.mode)),
            b'S' => field.decimal(out, field.sign, &sparseness(file, field), 0),
            b'y' => field.text(out, [kind_letter(file.kind)]),
            b'Y' => field.text(out, [self.target_letter()?]),
            _ => field.text(out, ""),
        }
    }

    fn target_letter(&self) -> Result<u8> {
        if !self.metadata.is_link() {
            return Ok(kind_letter(self.metadata.kind));
        }
        Ok(match self.fs.stat(self.walk.path())? {
            Ok(target) => kind_letter(target.kind),
            Err(Errno::NotFound | Errno::NotDirectory) => b'N',
            Err(Errno::Loop) => b'L',
            Err(_) => b'?',
        })
    }

    fn full_time(&self, time: Time) -> Result<Vec<u8>> {
        self.strftime(time, format!("%a %b %e %H:%M:%S.{:09}0 %Y", time.nanos()).as_bytes())
    }

    fn time(&self, time: Time, letter: u8) -> Result<Vec<u8>> {
        let fraction = || format!(".{:09}0", time.nanos());
        match letter {
            b'@' => Ok(bytes![time.seconds(), fraction()]),
            b'+' => self.strftime(time, &bytes!["%Y-%m-%d+%T", fraction()]),
            b'S' | b'T' | b'X' => self.strftime(time, &bytes!["%", [letter], fraction()]),
            _ => self.strftime(time, &[b'%', letter]),
        }
    }

    pub fn strftime(&self, time: Time, format: &[u8]) -> Result<Vec<u8>> {
        Ok(self.zone.local(time.seconds(), time.nanos()).format(format, Dialect::Libc)?)
    }
}

/// All before the last name and its slash.
fn leading_directories(file: &[u8]) -> &[u8] {
    let trimmed = Some(path::trim_slashes(file)).filter(|&trimmed| trimmed != b"/").unwrap_or(file);
    memchr::memrchr(b'/', trimmed).map_or(b".", |slash| &trimmed[..slash])
}

/// The space used over the size, as `%g` writes it. With blocks of 4 KiB it lies between 0 and 4096.
fn sparseness(file: &Metadata, field: Field) -> String {
    let ratio = if file.size == 0 { 1.0 } else { (file.blocks() * 512) as f64 / file.size as f64 };
    let digits = field.precision.unwrap_or(6).clamp(1, 100);
    let scientific = format!("{ratio:.0$e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let (number, suffix) = match (digits - 1).checked_sub(exponent.parse().unwrap_or(0)) {
        Some(decimals) => (format!("{ratio:.decimals$}"), String::new()),
        None => (mantissa.to_owned(), format!("e+0{exponent}")),
    };
    let is_trimmed = number.contains('.') && !field.alternate;
    format!("{}{suffix}", if is_trimmed { number.trim_end_matches('0').trim_end_matches('.') } else { &number })
}
