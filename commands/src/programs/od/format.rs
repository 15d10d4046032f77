//! The types that `od -t` names, and how each prints a block.

use std::io::Write;

use crate::common::charset::Charset;
use crate::common::decimal::push_decimal;
use crate::common::dump::{CONTROL_NAMES, escaped};
use crate::common::hex::{hex_pair, printable_or_dot};
use crate::common::printf::{Layout, take_number};
use crate::{Failure, Result, bytes};

#[derive(Clone, Copy)]
pub(super) struct Format {
    kind: Kind,
    /// How many bytes make one field.
    pub size: usize,
    shows_text: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Named,
    Character,
    Signed,
    Unsigned,
    Octal,
    Hex,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Endian {
    Little,
    Big,
}

/// What the lines of all formats have in common.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// The bytes of a whole block.
    pub bytes: usize,
    /// The columns that the widest format needs for them.
    pub columns: usize,
    pub endian: Endian,
}

impl Format {
    /// Appends the formats of a string such as `x1zc`.
    pub fn parse_all(text: &[u8], charset: Charset, formats: &mut Vec<Self>) -> Result<()> {
        let mut rest = text;
        while let Some(&letter) = rest.split_off_first() {
            let kind = match letter {
                b'a' => Kind::Named,
                b'c' => Kind::Character,
                b'd' => Kind::Signed,
                b'u' => Kind::Unsigned,
                b'o' => Kind::Octal,
                b'x' => Kind::Hex,
                b'f' => Kind::Float,
                _ => {
                    let quoted = charset.quote(text);
                    return Err(Failure::fatal(bytes!["invalid character '", [letter], "' in type string ", quoted]));
                }
            };
            let size = kind.take_size(&mut rest);
            kind.check_size(size, &charset.quote(text))?;
            let shows_text = rest.starts_with(b"z");
            rest = &rest[usize::from(shows_text)..];
            formats.push(Self { kind, size, shows_text });
        }
        Ok(())
    }

    /// The columns of one field, with the space before it.
    pub fn field_columns(self) -> usize {
        let by_size = |widths: [usize; 4]| widths[self.size.ilog2() as usize];
        1 + match self.kind {
            Kind::Named | Kind::Character => 3,
            Kind::Signed => by_size([4, 6, 11, 20]),
            Kind::Unsigned => by_size([3, 5, 10, 20]),
            Kind::Octal => (8 * self.size).div_ceil(3),
            Kind::Hex => 2 * self.size,
            Kind::Float => by_size([15, 15, 15, 24]),
        }
    }

    /// Appends the fields of `block`. A narrow format spreads its spare columns evenly between them.
    pub fn print(self, block: &[u8], shape: Shape, out: &mut Vec<u8>) {
        let (fields, columns) = (shape.bytes / self.size, self.field_columns());
        let spare = shape.columns - fields * columns;
        let spare_before_last = |count: usize| if spare == 0 { 0 } else { spare * count / fields };
        let mut left = fields;
        for unit in block.chunks(self.size) {
            out.resize(out.len() + 1 + spare_before_last(left) - spare_before_last(left - 1), b' ');
            self.print_field(self.number(unit, shape.endian), columns - 1, out);
            left -= 1;
        }
        if self.shows_text {
            out.resize(out.len() + left * columns + spare_before_last(left), b' ');
            out.extend_from_slice(b"  >");
            out.extend(block.iter().copied().map(printable_or_dot));
            out.push(b'<');
        }
        out.push(b'\n');
    }

    /// The bits of a unit, which is filled up with zeros if it is short.
    fn number(self, unit: &[u8], endian: Endian) -> u64 {
        let little = unit.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
        if endian == Endian::Big { little.swap_bytes() >> (64 - 8 * self.size) } else { little }
    }

    fn print_field(self, number: u64, width: usize, out: &mut Vec<u8>) {
        match self.kind {
            Kind::Character => out.extend_from_slice(&escaped(number as u8)),
            Kind::Hex => out.extend(number.to_be_bytes()[8 - self.size..].iter().copied().flat_map(hex_pair)),
            Kind::Octal => out.extend((0..width).rev().map(|digit| b'0' + (number >> (3 * digit) & 7) as u8)),
            Kind::Unsigned => push_decimal(out, number, width),
            Kind::Signed => {
                let unused = 64 - 8 * self.size;
                let _ = write!(out, "{:width$}", (number << unused).cast_signed() >> unused);
            }
            Kind::Named => {
                let _ = match number as u8 & 0x7f {
                    control @ ..b' ' => write!(out, "{:>3}", CONTROL_NAMES[usize::from(control)]),
                    b' ' => write!(out, " sp"),
                    0x7f => write!(out, "del"),
                    visible => write!(out, "{:>3}", char::from(visible)),
                };
            }
            Kind::Float if self.size == 4 => {
                let value = f32::from_bits(number as u32);
                let least = if value.is_normal() { f32::DIGITS } else { 1 };
                let wide = f64::from(value).copysign(if value.is_sign_negative() { -1.0 } else { 1.0 });
                push_shortest(wide, least, width, |text| text.parse() == Ok(value), out);
            }
            Kind::Float => {
                let value = f64::from_bits(number);
                let least = if value.is_normal() { f64::DIGITS } else { 1 };
                push_shortest(value, least, width, |text| text.parse() == Ok(value), out);
            }
        }
    }
}

/// Appends `%g` of the smallest precision, from `least` on, that reads back as the same number.
fn push_shortest(value: f64, least: u32, width: usize, is_exact: impl Fn(&str) -> bool, out: &mut Vec<u8>) {
    let is_enough = |digits: &usize| is_exact(&format!("{value:.*e}", digits - 1));
    let precision = (least as usize..17).find(is_enough).unwrap_or(17);
    Layout { width, precision: Some(precision), ..Layout::default() }.double(b'g', value).push_to(out);
}

impl Kind {
    fn take_size(self, rest: &mut &[u8]) -> usize {
        let (letters, default): (&[(u8, usize)], _) = match self {
            Self::Named | Self::Character => return 1,
            Self::Float => (&[(b'B', 2), (b'H', 2), (b'F', 4), (b'D', 8), (b'L', 16)], 8),
            _ => (&[(b'C', 1), (b'S', 2), (b'I', 4), (b'L', 8)], 4),
        };
        if rest.first().is_some_and(u8::is_ascii_digit) {
            return take_number(rest);
        }
        let Some((_, size)) = letters.iter().find(|(letter, _)| rest.first() == Some(letter)) else { return default };
        *rest = &rest[1..];
        *size
    }

    fn check_size(self, size: usize, quoted: &str) -> Result<()> {
        let sort = match (self, size) {
            (Self::Float, 2 | 16) => {
                return Err(Failure::unsupported("a float of 2 or 16 bytes in od", "use f4 or f8"));
            }
            (_, 4 | 8) => return Ok(()),
            _ if size > i32::MAX as usize => return Err(Failure::fatal(format!("invalid type string {quoted}"))),
            (Self::Float, _) => "floating point",
            (_, 1 | 2) => return Ok(()),
            _ => "integral",
        };
        let lack = format!("this system doesn't provide a {size}-byte {sort} type");
        Err(Failure::fatal(format!("invalid type string {quoted};\n{lack}")))
    }
}
