//! C's `printf` conversions, as glibc does them, and the reading of the numbers that they are given.
//!
//! Each user walks its own format, since they differ in escapes, arguments and errors. It reads what follows a `%`
//! with [`Directive::parse`], settles any `*`, and has the [`Layout`] turn a value into a [`Field`].
//!
//! ```
//! use wentle_commands::common::printf::Directive;
//!
//! let directive = Directive::parse(&mut &b"+08.2f"[..]);
//! assert_eq!(directive.layout.double(b'f', 2.675).to_vec(), b"+0002.67");
//! ```

mod field;
mod float;
mod long_double;
mod scan;

pub use field::{Field, Run};
pub use long_double::LongDouble;
pub use scan::{Scanned, scan_float, scan_signed, scan_unsigned};

use field::Fill;

/// The largest width or precision that C can take.
pub const MOST_WIDTH: usize = i32::MAX as usize;

/// The flags, the width and the precision of a conversion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// `-`: the padding goes on the right.
    pub left: bool,
    /// `0`: a number is padded with zeros.
    pub zeros: bool,
    /// `#`: a radix prefix, or a decimal point that always shows.
    pub alternate: bool,
    /// What comes before a number that is not negative: `+` or a space.
    pub plus: Option<u8>,
    /// The least number of bytes.
    pub width: usize,
    /// The digits after the point, the least digits of an integer, or the most bytes of a string.
    pub precision: Option<usize>,
}

/// What follows a `%`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Directive<'a> {
    /// What is written out. A number beyond [`MOST_WIDTH`] is kept, for the caller to refuse.
    pub layout: Layout,
    /// The flags as they were written.
    pub flags: &'a [u8],
    /// Whether the width is `*`.
    pub takes_width: bool,
    /// Whether the precision is `*`.
    pub takes_precision: bool,
}

impl<'a> Directive<'a> {
    /// Reads the flags, the width and the precision, and leaves `rest` at any length letters and the conversion.
    pub fn parse(rest: &mut &'a [u8]) -> Self {
        let mut directive = Self::default();
        directive.read_flags(rest, b"-+ #0'");
        directive.read_width(rest);
        directive.read_precision(rest);
        directive
    }

    /// The first step of [`parse`](Self::parse), for a format in which `known` are the flags.
    pub fn read_flags(&mut self, rest: &mut &'a [u8], known: &[u8]) {
        (self.flags, *rest) = rest.split_at(rest.iter().take_while(|flag| known.contains(flag)).count());
        for &flag in self.flags {
            match flag {
                b'-' => self.layout.left = true,
                b'0' => self.layout.zeros = true,
                b'#' => self.layout.alternate = true,
                b'+' | b' ' => self.layout.plus = self.layout.plus.max(Some(flag)),
                _ => {}
            }
        }
    }

    /// The second step of [`parse`](Self::parse).
    pub fn read_width(&mut self, rest: &mut &[u8]) {
        self.takes_width = take(rest, b'*');
        if !self.takes_width {
            self.layout.width = take_number(rest);
        }
    }

    /// The last step of [`parse`](Self::parse).
    pub fn read_precision(&mut self, rest: &mut &[u8]) {
        if take(rest, b'.') {
            self.takes_precision = take(rest, b'*');
            self.layout.precision = Some(if self.takes_precision { 0 } else { take_number(rest) });
        }
    }
}

/// Passes over the letters that give the size of a C argument.
pub fn skip_length(rest: &mut &[u8]) {
    *rest = &rest[rest.iter().take_while(|letter| b"hjlLtz".contains(letter)).count()..];
}

/// Takes the decimal digits at the start of `rest`, saturating. None are 0.
pub fn take_number(rest: &mut &[u8]) -> usize {
    let digits;
    (digits, *rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    digits.iter().fold(0, |number: usize, digit| number.saturating_mul(10).saturating_add(usize::from(digit - b'0')))
}

fn take(rest: &mut &[u8], wanted: u8) -> bool {
    rest.strip_prefix(&[wanted]).map(|after| *rest = after).is_some()
}

impl Layout {
    /// Sets the width from the argument of a `*`. A negative one pads on the right.
    pub fn set_width(&mut self, width: i64) {
        self.left |= width < 0;
        self.width = usize::try_from(width.unsigned_abs()).unwrap_or(usize::MAX);
    }

    /// Sets the precision from the argument of a `*`. A negative one is none.
    pub fn set_precision(&mut self, precision: i64) {
        self.precision = usize::try_from(precision).ok();
    }

    /// Whether C's `printf` would fail with `EOVERFLOW`.
    pub fn overflows(&self) -> bool {
        self.width.max(self.precision.unwrap_or(0)) > MOST_WIDTH
    }

    /// `%s`: widths count bytes.
    pub fn string<'a>(&self, text: &'a [u8]) -> Field<'a> {
        self.whole(&text[..self.precision.unwrap_or(usize::MAX).min(text.len())])
    }

    /// Like [`string`](Self::string) without the precision, as for `%c`.
    pub fn whole<'a>(&self, text: &'a [u8]) -> Field<'a> {
        Field::of(text).padded(self, Fill::Spaces)
    }

    /// `%d`.
    pub fn signed(&self, value: i64) -> Field<'static> {
        self.integer(self.sign(value < 0), "", value.unsigned_abs().to_string())
    }

    /// `%o`, `%x` or `%X`, and for any other `conversion` `%u`.
    pub fn unsigned(&self, conversion: u8, value: u64) -> Field<'static> {
        let prefix = |prefix| if self.alternate && value != 0 { prefix } else { "" };
        match conversion {
            b'x' => self.integer(None, prefix("0x"), format!("{value:x}")),
            b'X' => self.integer(None, prefix("0X"), format!("{value:X}")),
            b'o' if self.alternate && value == 0 => {
                Self { precision: self.precision.map(|digits| digits.max(1)), ..*self }.integer(None, "", "0".into())
            }
            b'o' => self.integer(None, "", format!("{}{value:o}", prefix("0"))),
            _ => self.integer(None, "", value.to_string()),
        }
    }

    fn integer(&self, sign: Option<u8>, prefix: &'static str, mut digits: String) -> Field<'static> {
        if self.precision == Some(0) && digits == "0" {
            digits.clear();
        }
        let leading_zeros = self.precision.unwrap_or(0).saturating_sub(digits.len());
        let fill = if self.zeros && self.precision.is_none() { Fill::Zeros } else { Fill::Spaces };
        Field { sign, prefix, leading_zeros, ..Field::of(digits.into_bytes()) }.padded(self, fill)
    }

    fn sign(&self, is_negative: bool) -> Option<u8> {
        if is_negative { Some(b'-') } else { self.plus }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(format: &str, value: f64) -> String {
        let mut rest = format.as_bytes();
        let layout = Directive::parse(&mut rest).layout;
        String::from_utf8(layout.double(rest[0], value).to_vec()).unwrap()
    }

    #[test]
    fn doubles_are_printed_as_glibc_prints_them() {
        for (format, value, expected) in [
            (".0f", 2.5, "2"),
            (".0f", 3.5, "4"),
            (".20f", 0.1, "0.10000000000000000555"),
            ("g", 999_999.5, "1e+06"),
            ("#g", 1.0, "1.00000"),
            (".17g", 5e-324, "4.9406564584124654e-324"),
            ("010.2E", -12345.678, "-01.23E+04"),
            ("a", 0.1, "0x1.999999999999ap-4"),
            (".0a", 1.5, "0x2p+0"),
            ("a", 5e-324, "0x0.0000000000001p-1022"),
            ("05F", f64::INFINITY, "  INF"),
        ] {
            assert_eq!(printed(format, value), expected, "%{format}");
        }
    }

    #[test]
    fn a_huge_field_is_not_held_in_memory() {
        let layout = Layout { precision: Some(MOST_WIDTH), ..Layout::default() };
        let field = layout.double(b'f', 0.5);
        assert_eq!(field.size(), MOST_WIDTH + 2);
        assert!(field.body.len() < 100);
    }

    proptest::proptest! {
        #[test]
        fn digits_agree_with_the_standard_library(value in proptest::num::f64::NORMAL, precision in 0..40_usize) {
            assert_eq!(printed(&format!(".{precision}f"), value), format!("{value:.precision$}"));
            let mantissa = |text: String| text.split('e').next().unwrap().to_owned();
            assert_eq!(mantissa(printed(&format!(".{precision}e"), value)), mantissa(format!("{value:.precision$e}")));
        }
    }
}
