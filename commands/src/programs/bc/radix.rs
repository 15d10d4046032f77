//! Numbers from and to text, in any base.

use num_bigint::{BigInt, BigUint};
use num_traits::{Signed, ToPrimitive, Zero};

use super::number::{Arithmetic, Number};
use crate::Result;

impl Arithmetic<'_> {
    /// Reads digits and capital letters with at most one point. A digit too large for the base counts as its
    /// largest, unless it stands alone, so that `ibase=A` always works.
    pub(super) fn parse(self, text: &[u8], base: u32) -> Result<Number> {
        let value = |digit: u8| if digit.is_ascii_digit() { digit - b'0' } else { digit - b'A' + 10 };
        let integer = |digits: &[u8]| {
            let digits: Vec<u8> = digits.iter().map(|&digit| value(digit).min(base as u8 - 1)).collect();
            BigInt::from(BigUint::from_radix_be(&digits, base).unwrap_or_default())
        };
        self.afford_quadratic(text.len() as u64 / 16)?;
        let mut parts = text.splitn(2, |&byte| byte == b'.');
        let (whole, fraction) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let whole = match whole {
            &[digit] if fraction.is_empty() || base != 10 => value(digit).into(),
            _ => integer(whole),
        };
        if fraction.is_empty() {
            return self.number(whole, 0);
        }
        let scale = fraction.len() as u64;
        let mut fraction = integer(fraction);
        if base != 10 {
            fraction = self.over(&self.rescale(&fraction, 0, scale)?, &self.raised(&base.into(), scale)?)?;
        }
        self.number(self.rescale(&whole, 0, scale)? + fraction, scale)
    }

    pub(super) fn format(self, number: &Number, base: u32) -> Result<String> {
        let mut text = String::from(if number.is_negative() { "-" } else { "" });
        if number.is_zero() {
            text.push('0');
        } else if base == 10 {
            let (digits, scale) = (self.decimal(number.units())?, number.scale() as usize);
            self.0.budget().fits(scale.saturating_mul(2))?;
            let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
            text.push_str(whole);
            if scale > 0 {
                text.extend([".", &"0".repeat(scale - fraction.len()), fraction]);
            }
        } else {
            self.push_in_base(&mut text, number, base)?;
        }
        Ok(text)
    }

    fn push_in_base(self, text: &mut String, number: &Number, base: u32) -> Result<()> {
        let one = self.ten_to(number.scale())?;
        self.afford_quadratic((number.units().bits() + one.bits()) / 64)?;
        let (whole, mut fraction) = (number.units().abs() / &one, number.units().abs() % &one);
        for digit in self.digits(whole, base)? {
            push_digit(text, digit, base);
        }
        if number.scale() > 0 {
            text.push('.');
        }
        let mut precision = BigInt::from(1);
        while precision < one {
            fraction = self.times(&fraction, &base.into())?;
            let digit = &fraction / &one;
            fraction -= &digit * &one;
            push_digit(text, digit.to_u32().unwrap_or_default(), base);
            precision *= base;
        }
        Ok(())
    }

    /// The digits of an integer, from the most significant. Zero has none.
    fn digits(self, mut integer: BigInt, base: u32) -> Result<Vec<u32>> {
        if base <= 256 && !integer.is_zero() {
            return Ok(integer.to_radix_be(base).1.into_iter().map(u32::from).collect());
        }
        let mut digits = Vec::new();
        while !integer.is_zero() {
            digits.push((&integer % base).to_u32().unwrap_or_default());
            integer = self.over(&integer, &base.into())?;
        }
        digits.reverse();
        Ok(digits)
    }
}

/// Beyond base 16 a digit is a decimal number, after a space or the point.
fn push_digit(text: &mut String, digit: u32, base: u32) {
    if base <= 16 {
        return text.push(char::from(b"0123456789ABCDEF"[digit as usize]));
    }
    let (space, width) = (if text.ends_with('.') { "" } else { " " }, (base - 1).ilog10() as usize + 1);
    text.push_str(&format!("{space}{digit:0width$}"));
}
