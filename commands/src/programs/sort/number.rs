//! Turns the numbers of `-n`, `-h` and `-g` into bytes that compare as the numbers do.

use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::Zero;

/// The first byte of an encoded number.
#[derive(Clone, Copy)]
enum Rank {
    NotNumeric,
    NegativeNan,
    Nan,
    Negative,
    Zero,
    Positive,
}

/// `text`, split after its leading decimal digits.
pub(super) fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

/// Appends the rank of a number that is not zero, and what `magnitude` appends, which a minus sign turns around.
fn push_signed(is_negative: bool, out: &mut Vec<u8>, magnitude: impl FnOnce(&mut Vec<u8>)) {
    out.push(if is_negative { Rank::Negative } else { Rank::Positive } as u8);
    let start = out.len();
    magnitude(out);
    if is_negative {
        out.push(0);
        out[start..].iter_mut().for_each(|byte| *byte = !*byte);
    }
}

/// A number of any length, without the zeros that add nothing.
struct Decimal<'a> {
    is_negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Decimal<'a> {
    fn read(text: &'a [u8]) -> Self {
        let unsigned = text.strip_prefix(b"-");
        let (whole, rest) = split_digits(unsigned.unwrap_or(text));
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        let whole = &whole[whole.iter().take_while(|&&digit| digit == b'0').count()..];
        let fraction = &fraction[..fraction.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1)];
        Self { is_negative: unsigned.is_some(), whole, fraction, rest }
    }

    fn push(&self, unit: Option<u8>, out: &mut Vec<u8>) {
        if self.whole.is_empty() && self.fraction.is_empty() {
            return out.push(Rank::Zero as u8);
        }
        push_signed(self.is_negative, out, |out| {
            out.extend(unit);
            out.push(self.whole.len().min(255) as u8);
            if self.whole.len() >= 255 {
                out.extend(self.whole.len().to_be_bytes());
            }
            out.extend_from_slice(self.whole);
            out.extend_from_slice(self.fraction);
        });
    }
}

/// For `-n`: text that is no number counts as zero.
pub(super) fn push_decimal(text: &[u8], out: &mut Vec<u8>) {
    Decimal::read(text).push(None, out);
}

/// For `-h`: the unit decides before the number does.
pub(super) fn push_human(text: &[u8], out: &mut Vec<u8>) {
    let number = Decimal::read(text);
    let letter = number.rest.first().map(|&letter| if letter == b'k' { b'K' } else { letter });
    let unit = b"KMGTPEZYRQ".iter().position(|&unit| Some(unit) == letter).map_or(0, |index| index as u8 + 1);
    number.push(Some(unit), out);
}

/// The binary exponents that the highest bit of an x87 `long double` can have.
const EXPONENTS: std::ops::RangeInclusive<i64> = -16445..=16383;
/// More digits than these hardly ever change how a number rounds, and would take quadratic time.
const MOST_DIGITS: usize = 200;
/// Beyond this power of ten, any digits are zero or infinite.
const LARGEST_POWER: i64 = 6000;

/// For `-g`: what `strtold` reads, rounded as it rounds.
pub(super) fn push_general(text: &[u8], out: &mut Vec<u8>) {
    let text = &text[text.iter().take_while(|&&byte| byte == b' ' || (9..=13).contains(&byte)).count()..];
    let (is_negative, text) = split_sign(text);
    let starts_with = |word: &[u8]| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    if starts_with(b"nan") {
        return out.push(if is_negative { Rank::NegativeNan } else { Rank::Nan } as u8);
    }
    let hexadecimal = || starts_with(b"0x").then(|| read_float(&text[2..], 16)).flatten();
    let float = if starts_with(b"inf") { Some((i64::MAX, 0)) } else { hexadecimal().or_else(|| read_float(text, 10)) };
    match float {
        None => out.push(Rank::NotNumeric as u8),
        Some((exponent, _)) if exponent < *EXPONENTS.start() => out.push(Rank::Zero as u8),
        Some((exponent, _)) if exponent > *EXPONENTS.end() => push_signed(is_negative, out, |out| out.push(u8::MAX)),
        Some((exponent, mantissa)) => push_signed(is_negative, out, |out| {
            out.extend(((exponent - EXPONENTS.start()) as u16).to_be_bytes());
            out.extend(mantissa.to_be_bytes());
        }),
    }
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// The exponent of the highest bit and the 64 highest bits of the number that starts `text`.
fn read_float(text: &[u8], radix: u32) -> Option<(i64, u64)> {
    let length = |text: &[u8]| text.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    let (whole, rest) = text.split_at(length(text));
    let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), |rest| rest.split_at(length(rest)));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let digits: Vec<u8> = whole.iter().chain(fraction).copied().skip_while(|&digit| digit == b'0').collect();
    let kept = digits.len().min(MOST_DIGITS);
    let Some(value) = BigUint::parse_bytes(&digits[..kept], radix) else { return Some((i64::MIN, 0)) };
    let places = (digits.len() - kept) as i64 - fraction.len() as i64;
    if radix == 16 {
        return Some(round(value, BigUint::from(1u8), places * 4 + read_exponent(rest, b'p')));
    }
    let power = (places + read_exponent(rest, b'e')).clamp(-LARGEST_POWER, LARGEST_POWER);
    let fives = BigUint::from(5u8).pow(power.unsigned_abs() as u32);
    Some(if power < 0 { round(value, fives, power) } else { round(value * fives, BigUint::from(1u8), power) })
}

fn read_exponent(text: &[u8], marker: u8) -> i64 {
    let Some((_, text)) = text.split_first().filter(|(first, _)| first.to_ascii_lowercase() == marker) else {
        return 0;
    };
    let (is_negative, text) = split_sign(text);
    let value = split_digits(text).0.iter().fold(0, |value, digit| (value * 10 + i64::from(digit - b'0')).min(1 << 48));
    if is_negative { -value } else { value }
}

/// Rounds `numerator / denominator * 2^exponent` to 64 bits, to even on a tie.
fn round(numerator: BigUint, denominator: BigUint, exponent: i64) -> (i64, u64) {
    let shift = denominator.bits() + 66;
    let (quotient, remainder) = (numerator << shift).div_rem(&denominator);
    let dropped = quotient.bits() - 64;
    let exponent = exponent - shift as i64 + quotient.bits() as i64 - 1;
    let is_past_half = !remainder.is_zero() || quotient.trailing_zeros() < Some(dropped - 1);
    let rounds_up = quotient.bit(dropped - 1) && (is_past_half || quotient.bit(dropped));
    let mantissa = (quotient >> dropped).iter_u64_digits().next().unwrap_or(0);
    mantissa.checked_add(u64::from(rounds_up)).map_or((exponent + 1, 1 << 63), |mantissa| (exponent, mantissa))
}
