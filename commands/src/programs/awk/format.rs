//! `printf`'s formats, and the conversion of numbers to strings.

use std::cell::Cell;

use super::fields::byte_length;
use super::machine::{Machine, Run, fatal};
use super::text::Text;
use super::value::Value;
use crate::bytes;
use crate::common::charset::Charset;
use crate::common::printf::{Directive, Field, Layout, Run as Piece, take_number};

/// From here on a number does not fit in an `i64`.
const TWO_TO_63: f64 = 9_223_372_036_854_775_808.0;

/// The arguments of a format.
struct Arguments<'v> {
    format: &'v [u8],
    values: &'v [Value],
    /// How many have been taken in turn.
    taken: Cell<usize>,
    has_numbered: Cell<bool>,
}

impl<'v> Arguments<'v> {
    /// The argument with this number, or the next one. `rest` is the format from the conversion on.
    fn take(&self, number: Option<usize>, rest: &[u8]) -> Run<&'v Value> {
        match number {
            Some(_) => self.has_numbered.set(true),
            None => self.taken.set(self.taken.get() + 1),
        }
        if self.has_numbered.get() && self.taken.get() > 0 {
            return Err(fatal("must use `count$' on all formats or none"));
        }
        let value = self.values.get(number.unwrap_or(self.taken.get()).wrapping_sub(1));
        value.ok_or_else(|| match number {
            Some(0) => fatal("argument index with `$' must be > 0"),
            Some(number) => {
                fatal(bytes!["argument index ", number, " greater than total number of supplied arguments"])
            }
            None => {
                let indent = " ".repeat(self.format.len() - rest.len());
                let problem = "not enough arguments to satisfy format string\n\t`";
                fatal(bytes![problem, self.format, "'\n\t", indent, "^ ran out for this one"])
            }
        })
    }
}

/// Reads the `2$` of `%2$s`.
fn argument_number(rest: &mut &[u8]) -> Option<usize> {
    let mut ahead = *rest;
    let number = take_number(&mut ahead);
    *rest = ahead.strip_prefix(b"$").filter(|_| ahead.len() < rest.len())?;
    Some(number)
}

/// The part of a conversion that digits and `*` give.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Width,
    Precision,
    /// A precision with a minus sign, which is read and dropped.
    NegativePrecision,
    Neither,
}

/// Reads up to the conversion, or to the first byte that is out of place. gawk takes flags, a width and the
/// number of the argument in any order.
fn read_layout(rest: &mut &[u8], arguments: &Arguments<'_>) -> Run<(Layout, Option<usize>)> {
    let (mut layout, mut argument, mut part, mut lengths) = (Layout::default(), None, Part::Width, 0_u8);
    while let Some((&byte, mut after)) = rest.split_first() {
        if part == Part::Width
            && let Some(number) = argument_number(rest)
        {
            argument = Some(number);
            continue;
        }
        match (byte, part) {
            (b'0', Part::Width) if layout.left => {}
            (b'0'..=b'9' | b'*', Part::Width | Part::Precision | Part::NegativePrecision) => {
                let number = if byte == b'*' {
                    star(&mut after, rest, arguments)?
                } else {
                    after = rest;
                    i64::try_from(take_number(&mut after)).unwrap_or(i64::MAX)
                };
                layout.zeros |= byte == b'0' && part == Part::Width;
                match part {
                    Part::Width => layout.set_width(number),
                    Part::Precision => layout.set_precision(number),
                    _ => {}
                }
                part = if part == Part::Width { part } else { Part::Neither };
            }
            (b'-', Part::Width) => layout.left = true,
            (b'-', Part::Precision) => (layout.precision, part) = (None, Part::NegativePrecision),
            (b'+' | b' ', Part::Width) => layout.plus = layout.plus.max(Some(byte)),
            (b'#', Part::Width) => layout.alternate = true,
            (b'.', Part::Width) => (layout.precision, part) = (Some(0), Part::Precision),
            (b'\'', _) => {}
            (b'$', _) => return Err(fatal("argument index with `$' must be > 0")),
            _ => match b"hlLjtz".iter().position(|&letter| letter == byte) {
                Some(bit) if lengths & (1 << bit) == 0 => lengths |= 1 << bit,
                _ => break,
            },
        }
        *rest = after;
    }
    Ok((layout, argument))
}

/// The argument of the `*` that `at` starts with, and `rest` follows.
fn star(rest: &mut &[u8], at: &[u8], arguments: &Arguments<'_>) -> Run<i64> {
    let number = argument_number(rest);
    if number.is_none() && rest.first().is_some_and(u8::is_ascii_digit) {
        return Err(fatal("no `$' supplied for positional field width or precision"));
    }
    Ok(arguments.take(number, at)?.number() as i64)
}

/// Whether `format` is one floating-point conversion and nothing else, as `OFMT` and `CONVFMT` should be.
pub(super) fn is_float_format(format: &[u8]) -> bool {
    let Some(mut rest) = format.strip_prefix(b"%") else { return false };
    Directive::parse(&mut rest);
    matches!(rest, [conversion] if b"aAeEfFgG".contains(conversion))
}

/// How infinity and NaN are written.
fn word_for(number: f64) -> Option<&'static str> {
    match (number.is_nan(), number.is_sign_negative()) {
        _ if number.is_finite() => None,
        (true, true) => Some("-nan"),
        (true, false) => Some("+nan"),
        (false, true) => Some("-inf"),
        (false, false) => Some("+inf"),
    }
}

/// A code above Unicode's in the first form of UTF-8, which the C library still writes.
fn beyond_unicode(code: u32) -> Vec<u8> {
    let followers = (code.ilog2() - 1) / 5;
    let first = !(0x7f_u8 >> followers) | (code >> (6 * followers)) as u8;
    [first].into_iter().chain((0..followers).rev().map(|index| 0x80 | (code >> (6 * index)) as u8 & 0x3f)).collect()
}

fn number_field(layout: Layout, conversion: u8, number: f64) -> Field<'static> {
    let whole = number.trunc();
    // Only a true zero prints as nothing under a precision of zero.
    let integer = Layout { precision: layout.precision.map(|digits| digits.max(usize::from(number != 0.0))), ..layout };
    match conversion {
        b'd' | b'i' if whole.abs() < TWO_TO_63 => integer.signed(whole as i64),
        b'd' | b'i' => Layout { precision: Some(0), alternate: false, ..layout }.double(b'f', whole),
        b'o' | b'u' | b'x' | b'X' if (-TWO_TO_63..2.0 * TWO_TO_63).contains(&whole) => {
            integer.unsigned(conversion, if whole < 0.0 { whole as i64 as u64 } else { whole as u64 })
        }
        b'o' | b'u' | b'x' | b'X' => layout.double(b'g', number),
        _ => layout.double(conversion, number),
    }
}

impl Machine<'_, '_> {
    /// `number` as an integer if it is one, and otherwise as `format` says.
    #[inline]
    pub fn number_text(&self, number: f64, format: &[u8]) -> Run<Text> {
        if number as i64 as f64 == number && number.abs() < TWO_TO_63 {
            return Ok(Text::of_integer(number as i64));
        }
        match word_for(number) {
            Some(word) => Ok(Text::constant(word)),
            None if number.fract() == 0.0 => self.format(b"%.0f", &[Value::Number(number)]),
            // A `%s` in `CONVFMT` comes back here.
            None => self.budget.deeper(|| self.format(format, &[Value::Number(number)])),
        }
    }

    pub fn format(&self, format: &[u8], values: &[Value]) -> Run<Text> {
        let arguments = Arguments { format, values, taken: Cell::new(0), has_numbered: Cell::new(false) };
        let mut out = Text::EMPTY;
        let mut rest = format;
        while let Some(percent) = memchr::memchr(b'%', rest) {
            out.push(&rest[..percent], self.budget)?;
            let directive = &rest[percent..];
            rest = &directive[1..];
            let (layout, number) = read_layout(&mut rest, &arguments)?;
            match rest.first() {
                Some(b'%') => out.push(b"%", self.budget)?,
                Some(&conversion) if b"cdiouxXeEfFgGaAs".contains(&conversion) => {
                    self.convert(&mut out, layout, conversion, arguments.take(number, rest)?)?;
                }
                _ => {
                    out.push(&directive[..directive.len() - rest.len()], self.budget)?;
                    continue;
                }
            }
            rest = &rest[1..];
        }
        out.push(rest, self.budget)?;
        self.tick_for(&out)?;
        Ok(out)
    }

    fn convert(&self, out: &mut Text, layout: Layout, conversion: u8, value: &Value) -> Run<()> {
        let charset = self.cx.charset;
        if conversion == b'c'
            && let Some(code) = value.numeric()
        {
            let code = code as i64 as u32;
            let bytes = match (char::from_u32(code), charset) {
                (Some(c), Charset::Utf8) => bytes![c],
                (None, Charset::Utf8) if (0x11_0000..1 << 31).contains(&code) => beyond_unicode(code),
                _ => vec![code as u8],
            };
            // Here alone the width counts bytes.
            return self.push_field(out, layout.whole(&bytes));
        }
        if matches!(conversion, b'c' | b's') {
            let text = self.text_of(value.clone())?;
            let (text, most) = match conversion {
                b'c' if text.is_empty() => (&b"\0"[..], None),
                b'c' => (&*text, Some(1)),
                _ if charset == Charset::Bytes || layout.width == 0 && layout.precision.is_none() => {
                    (&*text, layout.precision)
                }
                // Where characters are counted, the first invalid byte ends the string.
                _ => match text.utf8_chunks().next().map(|chunk| chunk.valid()) {
                    Some(valid) if !valid.is_empty() && !valid.starts_with('\0') => {
                        (valid.as_bytes(), layout.precision)
                    }
                    _ => (&*text, layout.precision),
                },
            };
            return self.push_padded(out, layout, most.map_or(text, |most| &text[..byte_length(charset, text, most)]));
        }
        let number = value.number();
        match word_for(number) {
            Some(word) if conversion.is_ascii_uppercase() => {
                self.push_padded(out, layout, word.to_uppercase().as_bytes())
            }
            Some(word) => self.push_padded(out, layout, word.as_bytes()),
            None => self.push_field(out, number_field(layout, conversion, number)),
        }
    }

    fn push_field(&self, out: &mut Text, field: Field<'_>) -> Run<()> {
        Ok(field.runs().try_for_each(|piece| match piece {
            Piece::Text(text) => out.push(text, self.budget),
            Piece::Repeat(byte, count) => out.pad(byte, count, self.budget),
        })?)
    }

    /// Appends `text` in a width that counts characters.
    fn push_padded(&self, out: &mut Text, layout: Layout, text: &[u8]) -> Run<()> {
        let padding = if layout.width == 0 { 0 } else { layout.width.saturating_sub(self.cx.charset.count(text)) };
        let (before, after) = if layout.left { (0, padding) } else { (padding, 0) };
        out.pad(b' ', before, self.budget)?;
        out.push(text, self.budget)?;
        Ok(out.pad(b' ', after, self.budget)?)
    }
}
