//! `strftime`, with GNU's flags and widths, in the C locale.

use wentle_runtime::Stop;

use super::civil::{MONTHS, WEEKDAYS};
use super::zone::LocalTime;

/// How much the widths in one format may add up to. It keeps `%999999999d` from taking the host's memory.
const MOST_WIDTH: usize = 1 << 20;

/// Whose `strftime` to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// That of `date`, `ls` and `stat`, which adds `%N`, `%q`, `%:z` and the `+` flag, and pads years to four digits.
    ///
    /// `%-N` drops trailing zeros. `date` alone first rewrites it to `%9N`.
    Coreutils,
    /// glibc's, which bash, awk, jq and find call.
    Libc,
}

impl LocalTime {
    /// This time, written as `format` says.
    pub fn format(&self, format: &[u8], dialect: Dialect) -> Result<Vec<u8>, Stop> {
        let mut out = Vec::with_capacity(format.len() + 24);
        self.push_format(format, dialect, &mut out)?;
        Ok(out)
    }

    /// Appends this time, written as `format` says, to `out`. It fails only on absurd widths.
    pub fn push_format(&self, format: &[u8], dialect: Dialect, out: &mut Vec<u8>) -> Result<(), Stop> {
        Writer { time: self, dialect, out, widths: 0 }.format(format, Field::default())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pad {
    /// `-`
    None,
    /// `_`
    Spaces,
    /// `0`
    Zeros,
    /// `+`: zeros, and a plus sign before a year that is longer than usual.
    Plus,
}

#[derive(Clone, Copy, Default)]
struct Field {
    pad: Option<Pad>,
    width: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Directive {
    field: Field,
    /// `^`
    upper: bool,
    /// `#`
    swap_case: bool,
    /// `E` or `O`, which change nothing in the C locale but are not allowed everywhere.
    modifier: Option<u8>,
    colons: usize,
    conversion: Option<u8>,
}

impl Directive {
    /// Reads the directive at the start of `text`, and gives its length.
    fn parse(text: &[u8], dialect: Dialect) -> (Self, usize) {
        let mut directive = Self::default();
        let mut at = 1;
        loop {
            match text.get(at) {
                Some(b'-') => directive.field.pad = Some(Pad::None),
                Some(b'_') => directive.field.pad = Some(Pad::Spaces),
                Some(b'0') => directive.field.pad = Some(Pad::Zeros),
                Some(b'+') if dialect == Dialect::Coreutils => directive.field.pad = Some(Pad::Plus),
                Some(b'^') => directive.upper = true,
                Some(b'#') => directive.swap_case = true,
                _ => break,
            }
            at += 1;
        }
        while let Some(digit) = text.get(at).filter(|byte| byte.is_ascii_digit()) {
            let width = directive.field.width.unwrap_or(0).saturating_mul(10);
            directive.field.width = Some(width.saturating_add(usize::from(digit - b'0')));
            at += 1;
        }
        directive.modifier = text.get(at).copied().filter(|byte| b"EO".contains(byte));
        at += usize::from(directive.modifier.is_some());
        if dialect == Dialect::Coreutils {
            let colons = text[at..].iter().take_while(|&&byte| byte == b':').count();
            if text.get(at + colons) == Some(&b'z') {
                directive.colons = colons;
                at += colons;
            }
            // A percent sign after flags starts the next directive.
            if text.get(at) == Some(&b'%') && at > 1 {
                return (directive, at);
            }
        }
        directive.conversion = text.get(at).copied();
        (directive, text.len().min(at + 1))
    }

    /// The conversion, unless it cannot take this directive's modifier or is not in the dialect.
    fn valid_conversion(&self, dialect: Dialect) -> Option<u8> {
        self.conversion.filter(|conversion| match self.modifier {
            _ if self.colons > 3 || dialect == Dialect::Libc && b"Nq".contains(conversion) => false,
            Some(b'E') => b"%cCnpPqrRstTuxXyYzZ".contains(conversion),
            Some(_) => !b"aAcDFxX".contains(conversion),
            None => true,
        })
    }
}

struct Writer<'a> {
    time: &'a LocalTime,
    dialect: Dialect,
    out: &'a mut Vec<u8>,
    widths: usize,
}

impl Writer<'_> {
    /// Writes `format`. A year in it without flags of its own takes those of `year`.
    fn format(&mut self, mut format: &[u8], year: Field) -> Result<(), Stop> {
        while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
            self.out.extend_from_slice(&format[..percent]);
            let (mut directive, length) = Directive::parse(&format[percent..], self.dialect);
            let source;
            (source, format) = format[percent..].split_at(length);
            self.widths = self.widths.saturating_add(directive.field.width.unwrap_or(0));
            if self.widths > MOST_WIDTH {
                return Err(Stop::limit("the widths in a time format add up to more than 1 MiB; use smaller ones"));
            }
            if directive.field.pad.is_none() && directive.field.width.is_none() && b"yY".contains(&source[length - 1]) {
                directive.field = year;
            }
            self.convert(directive, source)?;
        }
        self.out.extend_from_slice(format);
        Ok(())
    }

    fn convert(&mut self, directive: Directive, source: &[u8]) -> Result<(), Stop> {
        let start = self.out.len();
        let conversion = directive.valid_conversion(self.dialect).unwrap_or(0);
        let year = Field { pad: directive.field.pad, width: None };
        match conversion {
            b'c' => self.as_libc(b"%a %b %e %H:%M:%S %Y")?,
            b'x' => self.as_libc(b"%m/%d/%y")?,
            b'C' | b'y' | b'Y' if directive.modifier == Some(b'E') => self.as_libc(&[b'%', conversion])?,
            b'D' if self.dialect == Dialect::Coreutils => self.format(b"%m/%d/%y", year)?,
            b'D' => self.as_libc(b"%m/%d/%y")?,
            b'F' => self.iso_date(directive.field)?,
            b'r' => self.as_libc(b"%I:%M:%S %p")?,
            b'R' => self.as_libc(b"%H:%M")?,
            b'T' | b'X' => self.as_libc(b"%H:%M:%S")?,
            b'N' => self.fraction(directive.field),
            b'z' => self.offset(directive),
            b'Y' | b'G' | b'C' | b'y' | b'g' => self.year(conversion, directive.field),
            _ => match numeric(self.time, conversion) {
                Some((number, digits, pad)) => {
                    let field = Field { pad: directive.field.pad.or(Some(pad)), ..directive.field };
                    self.number((number < 0).then_some(b'-'), number.unsigned_abs(), digits, field);
                }
                None => self.out.extend_from_slice(word(self.time, conversion).unwrap_or(source)),
            },
        }
        self.finish(start, conversion, directive);
        Ok(())
    }

    /// Gives what was written from `start` on its case and its width.
    fn finish(&mut self, start: usize, conversion: u8, directive: Directive) {
        let text = &mut self.out[start..];
        match conversion {
            b'P' => {}
            b'p' | b'Z' if directive.swap_case => text.make_ascii_lowercase(),
            b'a' | b'A' | b'b' | b'B' | b'h' if directive.swap_case => text.make_ascii_uppercase(),
            _ if directive.upper => text.make_ascii_uppercase(),
            _ => {}
        }
        let missing = directive.field.width.unwrap_or(0).saturating_sub(text.len());
        let filler = match directive.field.pad {
            _ if missing == 0 => return,
            Some(Pad::None) if self.dialect == Dialect::Coreutils => return,
            Some(Pad::Zeros | Pad::Plus) => b'0',
            _ => b' ',
        };
        self.out.splice(start..start, std::iter::repeat_n(filler, missing));
    }

    /// Both dialects leave the locale's own formats to the C library.
    fn as_libc(&mut self, format: &[u8]) -> Result<(), Stop> {
        self.time.push_format(format, Dialect::Libc, self.out)
    }

    fn iso_date(&mut self, field: Field) -> Result<(), Stop> {
        let year = match (self.dialect, field.pad, field.width) {
            (Dialect::Libc, ..) => Field::default(),
            (_, None, None) => Field { pad: Some(Pad::Plus), width: Some(4) },
            (_, pad, width) => Field { pad, width: Some(width.unwrap_or(0).saturating_sub("-mm-dd".len())) },
        };
        self.format(b"%Y-%m-%d", year)
    }

    fn year(&mut self, conversion: u8, field: Field) {
        let civil = &self.time.civil;
        let year = if conversion.eq_ignore_ascii_case(&b'G') { civil.iso_week().0 } else { civil.year };
        let (negative, number, digits) = match (conversion, self.dialect) {
            (b'Y' | b'G', Dialect::Coreutils) => (year < 0, year, 4),
            (b'Y' | b'G', Dialect::Libc) => (year < 0, year, 1),
            (b'C', Dialect::Coreutils) => (year < 0, year / 100, 2),
            (b'C', Dialect::Libc) => (year < 0, year.div_euclid(100), 1),
            (_, Dialect::Coreutils) => (false, year % 100, 2),
            (_, Dialect::Libc) => (false, year.rem_euclid(100), 2),
        };
        let is_long = number >= 10_i64.pow(digits as u32) || field.width.is_some_and(|width| width > digits);
        let sign = if negative { Some(b'-') } else { (field.pad == Some(Pad::Plus) && is_long).then_some(b'+') };
        self.number(sign, number.unsigned_abs(), digits, field);
    }

    /// Writes a number in `digits` columns, its sign included, unless `field` has another width.
    fn number(&mut self, sign: Option<u8>, number: u64, digits: usize, field: Field) {
        let width = match self.dialect {
            Dialect::Coreutils => field.width.unwrap_or(digits),
            Dialect::Libc => field.width.unwrap_or(0).max(digits),
        };
        let length = number.checked_ilog10().unwrap_or(0) + 1;
        let missing = width.saturating_sub(length as usize + usize::from(sign.is_some()));
        let (spaces, zeros) = match field.pad {
            Some(Pad::None) => (0, 0),
            Some(Pad::Spaces) => (missing, 0),
            _ => (0, missing),
        };
        self.out.extend(std::iter::repeat_n(b' ', spaces).chain(sign).chain(std::iter::repeat_n(b'0', zeros)));
        self.out.extend((0..length).rev().map(|place| b'0' + (number / 10_u64.pow(place) % 10) as u8));
    }

    /// A fraction's width is its precision, and its padding is on the right.
    fn fraction(&mut self, field: Field) {
        let width = field.width.unwrap_or(9);
        let all = format!("{:09}", self.time.nanos);
        let digits = &all[..all[..width.min(9)].trim_end_matches('0').len().max(1)];
        self.out.extend_from_slice(digits.as_bytes());
        if field.pad != Some(Pad::None) {
            let filler = if field.pad == Some(Pad::Spaces) { b' ' } else { b'0' };
            self.out.extend(std::iter::repeat_n(filler, width - digits.len()));
        }
    }

    fn offset(&mut self, directive: Directive) {
        let offset = &self.time.offset;
        // `-00` is the database's name for a place with no local time.
        let is_west = offset.seconds < 0 || offset.seconds == 0 && offset.name.as_bytes().starts_with(b"-");
        let size = u64::from(offset.seconds.unsigned_abs());
        let (hours, after_colons) = (size / 3600, [size / 60 % 60, size % 60]);
        let sign = if is_west { b'-' } else { b'+' };
        if self.dialect == Dialect::Libc {
            // glibc pads the sign and the digits apart.
            let start = self.out.len();
            self.out.push(sign);
            self.finish(start, b'z', directive);
            return self.number(None, hours * 100 + after_colons[0], 4, directive.field);
        }
        let (lead, digits, colons) = match (directive.colons, after_colons) {
            (0, [minutes, _]) => (hours * 100 + minutes, 5, 0),
            (3, [0, 0]) => (hours, 3, 0),
            (1, _) | (3, [_, 0]) => (hours, 3, 1),
            _ => (hours, 3, 2),
        };
        let field =
            Field { width: directive.field.width.map(|width| width.saturating_sub(3 * colons)), ..directive.field };
        self.number(Some(sign), lead, digits, field);
        for &part in &after_colons[..colons] {
            self.number(Some(b':'), part, 3, Field::default());
        }
    }
}

/// The value of a plain numeric conversion, with its usual number of digits and its usual padding.
fn numeric(time: &LocalTime, conversion: u8) -> Option<(i64, usize, Pad)> {
    let civil = &time.civil;
    let half_day_hour = (civil.hour + 11) % 12 + 1;
    let week_from =
        |first_day: u8| ((civil.year_day() + 7 - u16::from((civil.weekday() + 7 - first_day) % 7)) / 7) as u8;
    let (number, digits) = match conversion {
        b's' => return Some((time.seconds, 1, Pad::Zeros)),
        b'j' => return Some((i64::from(civil.year_day()) + 1, 3, Pad::Zeros)),
        b'd' | b'e' => (civil.day, 2),
        b'H' | b'k' => (civil.hour, 2),
        b'I' | b'l' => (half_day_hour, 2),
        b'm' => (civil.month, 2),
        b'M' => (civil.minute, 2),
        b'S' => (civil.second, 2),
        b'q' => (civil.month.div_ceil(3), 1),
        b'u' => ((civil.weekday() + 6) % 7 + 1, 1),
        b'w' => (civil.weekday(), 1),
        b'U' => (week_from(0), 2),
        b'W' => (week_from(1), 2),
        b'V' => (civil.iso_week().1, 2),
        _ => return None,
    };
    Some((number.into(), digits, if b"ekl".contains(&conversion) { Pad::Spaces } else { Pad::Zeros }))
}

fn word(time: &LocalTime, conversion: u8) -> Option<&[u8]> {
    let weekday = || WEEKDAYS[usize::from(time.civil.weekday())];
    let month = || MONTHS.get(usize::from(time.civil.month).wrapping_sub(1)).map_or("???", |name| name);
    let half = usize::from(time.civil.hour >= 12);
    let word = match conversion {
        b'Z' => return Some(time.offset.name.as_bytes()),
        b'a' => &weekday()[..3],
        b'A' => weekday(),
        b'b' | b'h' => &month()[..3],
        b'B' => month(),
        b'p' => ["AM", "PM"][half],
        b'P' => ["am", "pm"][half],
        b'n' => "\n",
        b't' => "\t",
        b'%' => "%",
        _ => return None,
    };
    Some(word.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::super::Zone;
    use super::*;

    fn formatted(seconds: i64, format: &str, dialect: Dialect) -> String {
        let time = Zone::from_tz(b"CET-1").local(seconds, 12_000_000);
        String::from_utf8(time.format(format.as_bytes(), dialect).unwrap()).unwrap()
    }

    #[test]
    fn flags_and_widths_are_those_of_date() {
        let cases = [
            ("%c|%r|%j|%U|%V|%q", "Thu Mar  5 04:07:09 2026|04:07:09 AM|064|09|10|1"),
            ("%-d|%_m|%0e|%1H|%^a|%#Z|%^P", "5| 3|05|4|THU|cet|am"),
            ("%10D|%010B|%-10a|%+5Y|%+3C", "  03/05/26|00000March|Thu|+2026|+20"),
            ("%N|%3N|%_10N|%-10N", "012000000|012|012       |012"),
            ("%z|%-z|%_:z|%10::z|%:::z", "+0100|+100| +1:00|+001:00:00|+01"),
            ("%^f|%Ed|%::::z|%5%d|%5:a|%", "%^F|%Ed|%::::z|   %505|  %5:a|%"),
        ];
        for (format, expected) in cases {
            assert_eq!(formatted(1_772_680_029, format, Dialect::Coreutils), expected);
        }
    }

    #[test]
    fn far_years_keep_their_sign_and_width() {
        let format = "%Y|%C|%y|%F|%12F|%x";
        assert_eq!(
            formatted(-70_000_000_000, format, Dialect::Coreutils),
            "-249|-2|49|-249-10-15|-00249-10-15|10/15/51"
        );
        assert_eq!(formatted(400_000_000_000, "%F|%+Y", Dialect::Coreutils), "+14645-06-30|+14645");
    }

    #[test]
    fn libc_lacks_the_additions() {
        assert_eq!(formatted(-40_000_000_000, "%Y|%N|%:z|%q", Dialect::Libc), "702|%N|%:z|%q");
    }

    #[test]
    fn an_absurd_width_stops_the_call() {
        assert!(Zone::UTC.local(0, 0).format(b"%99999999999999999999999d", Dialect::Libc).is_err());
    }
}
