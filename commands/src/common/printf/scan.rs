//! Reads the number at the start of a text, as `strtoimax`, `strtoumax` and `strtold` do.

use num_bigint::BigUint;

use super::long_double::Magnitude;
use super::{LongDouble, take_number};

/// More digits than can decide how a `long double` is rounded.
const MOST_DIGITS: usize = 12_000;

/// A number that has been read. If the text starts with none, the value is zero and all of the text is left.
#[derive(Clone, Copy, Debug)]
pub struct Scanned<'a, T> {
    /// The number, or the nearest that fits.
    pub value: T,
    /// What follows it.
    pub rest: &'a [u8],
    /// Whether C reports `ERANGE`.
    pub is_out_of_range: bool,
}

/// Reads a decimal, `0x` hexadecimal or `0` octal integer.
pub fn scan_signed(text: &[u8]) -> Scanned<'_, i64> {
    let (exact, rest) = scan_integer(text);
    let value = exact.clamp(i64::MIN.into(), i64::MAX.into());
    Scanned { value: value as i64, rest, is_out_of_range: value != exact }
}

/// Like [`scan_signed`], but a negative number wraps around.
pub fn scan_unsigned(text: &[u8]) -> Scanned<'_, u64> {
    let (exact, rest) = scan_integer(text);
    let is_out_of_range = exact.unsigned_abs() > u64::MAX.into();
    Scanned { value: if is_out_of_range { u64::MAX } else { exact as u64 }, rest, is_out_of_range }
}

fn scan_integer(text: &[u8]) -> (i128, &[u8]) {
    let (is_negative, unsigned) = split_sign(skip_spaces(text));
    let (radix, body) = match unsigned {
        [b'0', b'x' | b'X', first, ..] if first.is_ascii_hexdigit() => (16, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let (digits, rest) = split_digits(body, radix);
    let values = digits.iter().filter_map(|&digit| char::from(digit).to_digit(radix));
    let value = values.fold(0, |value: i128, digit| (value * i128::from(radix) + i128::from(digit)).min(1 << 65));
    (if is_negative { -value } else { value }, if digits.is_empty() { text } else { rest })
}

/// Reads a decimal or hexadecimal floating-point number, `inf`, `infinity` or `nan`.
pub fn scan_float(text: &[u8]) -> Scanned<'_, LongDouble> {
    let (is_negative, body) = split_sign(skip_spaces(text));
    let hexadecimal = || without_word(body, "0x").and_then(|digits| scan_digits(digits, 16));
    match scan_word(body).or_else(hexadecimal).or_else(|| scan_digits(body, 10)) {
        Some(Scanned { value: magnitude, rest, is_out_of_range }) => {
            Scanned { value: LongDouble { is_negative, magnitude }, rest, is_out_of_range }
        }
        None => Scanned { value: LongDouble::ZERO, rest: text, is_out_of_range: false },
    }
}

fn scan_word(text: &[u8]) -> Option<Scanned<'_, Magnitude>> {
    if let Some(rest) = without_word(text, "infinity").or_else(|| without_word(text, "inf")) {
        return Some(Scanned { value: Magnitude::Infinite, rest, is_out_of_range: false });
    }
    let rest = without_word(text, "nan")?;
    let after_payload = rest.strip_prefix(b"(").and_then(|payload| {
        let length = payload.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
        payload[length..].strip_prefix(b")")
    });
    Some(Scanned { value: Magnitude::NotANumber, rest: after_payload.unwrap_or(rest), is_out_of_range: false })
}

fn scan_digits(text: &[u8], radix: u32) -> Option<Scanned<'_, Magnitude>> {
    let (whole, rest) = split_digits(text, radix);
    let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), |rest| split_digits(rest, radix));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let (exponent, rest) = split_exponent(rest, if radix == 16 { "p" } else { "e" }).unwrap_or((0, rest));
    let mut significant = whole.iter().chain(fraction).copied().skip_while(|&digit| digit == b'0');
    let count = significant.clone().count();
    let mut digits: Vec<u8> = significant.by_ref().take(MOST_DIGITS).collect();
    digits.extend(significant.any(|digit| digit != b'0').then_some(b'1'));
    let places = (count - digits.len()) as i64 - fraction.len() as i64;
    let (value, is_out_of_range) = match BigUint::parse_bytes(&digits, radix) {
        None => (Magnitude::ZERO, false),
        Some(number) if radix == 16 => Magnitude::of_ratio(number, 1_u8.into(), exponent + 4 * places),
        Some(number) => {
            // Beyond these bounds the result is zero or infinite all the same.
            let scale = (exponent + places).clamp(-5000 - digits.len() as i64, 5000);
            let power = |scale: i64| BigUint::from(10_u8).pow(scale.max(0) as u32);
            Magnitude::of_ratio(number * power(scale), power(-scale), 0)
        }
    };
    Some(Scanned { value, rest, is_out_of_range })
}

fn split_exponent<'a>(text: &'a [u8], letter: &str) -> Option<(i64, &'a [u8])> {
    let (is_negative, mut rest) = split_sign(without_word(text, letter)?);
    rest.first().filter(|digit| digit.is_ascii_digit())?;
    let exponent = take_number(&mut rest).min(i32::MAX as usize) as i64;
    Some((if is_negative { -exponent } else { exponent }, rest))
}

fn skip_spaces(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count()..]
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn split_digits(text: &[u8], radix: u32) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count())
}

fn without_word<'a>(text: &'a [u8], word: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word.as_bytes()).then_some(rest)
}
