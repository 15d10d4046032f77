//! Counts with GNU's multiplier suffixes: `10`, `2K`, `1MB`, `4KiB`.

use super::charset::{Charset, Class};
use crate::Failure;

/// Why a text is not a count. Each program words these in its own way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CountError {
    /// It does not start with a number or a suffix.
    Invalid,
    /// Something else than one allowed suffix follows the number.
    InvalidSuffix,
    /// It is well formed, but too large.
    Overflow,
}

impl CountError {
    /// What most programs add to their complaint.
    pub(crate) fn reason(self) -> &'static str {
        if self == Self::Overflow { ": Value too large for defined data type" } else { "" }
    }
}

/// How a program writes counts. Blanks and a `+` may come first, and a suffix alone means one of it.
#[derive(Debug, Clone, Copy)]
pub struct CountSyntax {
    suffixes: &'static str,
    second_suffix: bool,
    radix_prefix: bool,
}

impl CountSyntax {
    /// Decimal digits alone.
    pub const PLAIN: Self = Self::new("");
    /// As in head, tail and split.
    pub const SIZE: Self = Self::new("bkKmMGTPEZYRQ");

    /// Decimal digits and one of `suffixes`: `c` is 1, `w` 2, `b` 512 and `B` 1024. The letters of `KMGTPEZYRQ`,
    /// in either case, are powers of 1024, also before `iB`, and powers of 1000 before `B`.
    pub const fn new(suffixes: &'static str) -> Self {
        Self { suffixes, second_suffix: true, radix_prefix: false }
    }

    /// Allows no `B` or `iB` after a letter, as in `sort -S`.
    pub const fn single_letters(self) -> Self {
        Self { second_suffix: false, ..self }
    }

    /// Reads `0x10` as hexadecimal and `010` as octal, as od and cmp do.
    pub const fn radix_prefixes(self) -> Self {
        Self { radix_prefix: true, ..self }
    }

    /// Reads a count that has no minus sign.
    pub fn parse(self, text: &[u8]) -> Result<u64, CountError> {
        u64::try_from(self.unsigned(text)?).map_err(|_| CountError::Overflow)
    }

    /// Like [`parse`](Self::parse), but a count that is too large is the largest one.
    pub fn parse_saturating(self, text: &[u8]) -> Result<u64, CountError> {
        Ok(u64::try_from(self.unsigned(text)?).unwrap_or(u64::MAX))
    }

    /// Reads a count that may be negative.
    pub fn parse_signed(self, text: &[u8]) -> Result<i64, CountError> {
        let (negative, magnitude) = self.sign_and_magnitude(text)?;
        i64::try_from(if negative { -magnitude } else { magnitude }).map_err(|_| CountError::Overflow)
    }

    fn unsigned(self, text: &[u8]) -> Result<i128, CountError> {
        if without_blanks(text).starts_with(b"-") {
            return Err(CountError::Invalid);
        }
        Ok(self.sign_and_magnitude(text)?.1)
    }

    /// The magnitude saturates, far beyond what any caller accepts.
    fn sign_and_magnitude(self, text: &[u8]) -> Result<(bool, i128), CountError> {
        let (negative, unsigned) = match without_blanks(text) {
            [b'-', rest @ ..] => (true, rest),
            [b'+', rest @ ..] | rest => (false, rest),
        };
        let (radix, digits) = match unsigned {
            [b'0', b'x' | b'X', digit, ..] if self.radix_prefix && digit.is_ascii_hexdigit() => (16, &unsigned[2..]),
            [b'0', ..] if self.radix_prefix => (8, unsigned),
            _ => (10, unsigned),
        };
        let values = digits.iter().map_while(|&byte| char::from(byte).to_digit(radix));
        let (number, len) = values.fold((0_i128, 0), |(number, len), digit| {
            (number.saturating_mul(radix.into()).saturating_add(digit.into()), len + 1)
        });
        let (number, suffix) = match text.first() {
            _ if len > 0 => (number, &digits[len..]),
            Some(letter) if self.suffixes.as_bytes().contains(letter) => (1, text),
            _ => return Err(CountError::Invalid),
        };
        let multiplier = self.multiplier(suffix).ok_or(CountError::InvalidSuffix)?;
        Ok((negative, number.saturating_mul(multiplier)))
    }

    fn multiplier(self, suffix: &[u8]) -> Option<i128> {
        let Some((&letter, rest)) = suffix.split_first() else { return Some(1) };
        if !self.suffixes.as_bytes().contains(&letter) {
            return None;
        }
        let base: i128 = match (letter, rest) {
            (b'c', []) => return Some(1),
            (b'w', []) => return Some(2),
            (b'b', []) => return Some(512),
            (b'B', []) => return Some(1024),
            (_, []) => 1024,
            (_, b"iB") if self.second_suffix => 1024,
            (_, b"B" | b"D") if self.second_suffix => 1000,
            _ => return None,
        };
        let (power, _) = (1..).zip(b"KMGTPEZYRQ").find(|(_, known)| known.eq_ignore_ascii_case(&letter))?;
        Some(base.pow(power))
    }
}

fn without_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| Class::Space.contains_byte(byte)).count()..]
}

/// Reads an option's value as a C `int` of `least` or more. The error starts with `complaint`.
pub(crate) fn int_from(least: i32, text: &[u8], complaint: &str, charset: Charset) -> Result<i32, Failure> {
    let reason = match CountSyntax::PLAIN.parse_signed(text).map(i32::try_from) {
        Ok(Ok(number)) if number >= least => return Ok(number),
        Ok(Ok(_)) if least > 0 => ": Numerical result out of range",
        Ok(_) | Err(CountError::Overflow) => ": Value too large for defined data type",
        Err(_) => "",
    };
    Err(Failure::fatal(format!("{complaint}: {}{reason}", charset.quote(text))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_multiply() {
        let cases = [(" +02", 2), ("K", 1024), ("3kB", 3000), ("1KD", 1000), ("2MiB", 2 << 20), ("1b", 512), ("0Q", 0)];
        for (text, count) in cases {
            assert_eq!(CountSyntax::SIZE.parse(text.as_bytes()), Ok(count), "{text}");
        }
    }

    #[test]
    fn each_mistake_has_its_kind() {
        let error = |text: &str| CountSyntax::SIZE.parse(text.as_bytes()).unwrap_err();
        assert_eq!(["", "x", "+K", "-1", "++1"].map(error), [CountError::Invalid; 5]);
        assert_eq!(["1g", "1Ki", "1bB", "2 ", "0x2", "1Qx"].map(error), [CountError::InvalidSuffix; 6]);
        assert_eq!(["16E", "1Z", &"9".repeat(50)].map(error), [CountError::Overflow; 3]);
    }

    #[test]
    fn counts_saturate_or_take_a_sign_or_a_radix() {
        assert_eq!(CountSyntax::SIZE.parse_saturating(b"1Q"), Ok(u64::MAX));
        assert_eq!(CountSyntax::SIZE.parse_signed(b"-8E"), Ok(i64::MIN));
        assert_eq!(CountSyntax::SIZE.parse_signed(b"8E"), Err(CountError::Overflow));
        let od = CountSyntax::SIZE.radix_prefixes();
        assert_eq!([od.parse(b"0x1b"), od.parse(b"010b")], [Ok(27), Ok(4096)]);
        assert_eq!(CountSyntax::SIZE.single_letters().parse(b"1KB"), Err(CountError::InvalidSuffix));
    }
}
