//! Reads and writes one number with its unit, in the precision of the real tool's `long double`.

use crate::bytes;
use crate::common::charset::Charset;
use crate::common::printf::{Layout, LongDouble};

/// The letters of the powers, from the first on.
const POWERS: &[u8] = b"KMGTPEZYRQ";
/// How many digits a number can have: up to 999Q.
const MOST_DIGITS: usize = 33;
/// How many digits after the first are printed without a unit.
const EXACT_DIGITS: usize = 18;

#[derive(Default, Clone, Copy, PartialEq)]
pub(super) enum Scale {
    #[default]
    None,
    Auto,
    Si,
    Iec,
    IecWithI,
}

#[derive(Default, Clone, Copy, PartialEq)]
pub(super) enum Rounding {
    Up,
    Down,
    #[default]
    FromZero,
    TowardsZero,
    Nearest,
}

/// What is done to each number.
#[derive(Default)]
pub(super) struct Conversion {
    pub from: Scale,
    pub to: Scale,
    pub from_unit: u64,
    pub to_unit: u64,
    pub rounding: Rounding,
    pub precision: Option<usize>,
    /// The width to which the digits are padded with zeros.
    pub zero_width: usize,
    pub unit_separator: Option<Vec<u8>>,
}

/// A number as it was read.
struct Number {
    value: LongDouble,
    decimals: usize,
}

enum Fault<'t> {
    Invalid,
    TooLarge,
    InvalidUnit,
    UnwantedUnit,
    MissingI,
    Trailing(&'t [u8]),
}

impl Conversion {
    /// The new text of a number, or the message that says why there is none.
    pub fn apply(&self, text: &[u8], charset: Charset) -> Result<Vec<u8>, String> {
        let mut number = self.read(text).map_err(|fault| {
            let quoted = charset.quote(text);
            match fault {
                Fault::Invalid => format!("invalid number: {quoted}"),
                Fault::TooLarge => format!("value too large to be converted: {quoted}"),
                Fault::InvalidUnit => format!("invalid suffix in input: {quoted}"),
                Fault::UnwantedUnit => format!("rejecting suffix in input: {quoted} (consider using --from)"),
                Fault::MissingI => format!("missing 'i' suffix in input: {quoted} (e.g Ki/Mi/Gi)"),
                Fault::Trailing(rest) => format!("invalid suffix in input {quoted}: {}", charset.quote(rest)),
            }
        })?;
        if (self.from_unit, self.to_unit) != (1, 1) {
            number.value = number.value * self.from_unit.into() / self.to_unit.into();
        }
        self.write(&number)
    }

    fn read<'t>(&self, text: &'t [u8]) -> Result<Number, Fault<'t>> {
        let (is_negative, mut rest) = text.strip_prefix(b"-").map_or((false, text), |rest| (true, rest));
        let mut value = if rest.starts_with(b".") { LongDouble::ZERO } else { take_digits(&mut rest)?.0 };
        let mut decimals = 0;
        if let Some(fraction) = rest.strip_prefix(b".") {
            rest = fraction;
            let digits;
            (digits, decimals) = take_digits(&mut rest)?;
            value = value + digits / power(10, decimals);
        }
        if let Some(factor) = self.read_unit(rest)? {
            (value, decimals) = (value * factor, 0);
        }
        Ok(Number { value: if is_negative { -value } else { value }, decimals })
    }

    fn read_unit<'t>(&self, text: &'t [u8]) -> Result<Option<LongDouble>, Fault<'t>> {
        let text = match (&self.unit_separator, text) {
            (Some(separator), _) if text.starts_with(separator) => &text[separator.len()..],
            (_, [b' ' | b'\t', rest @ ..]) => rest,
            _ => text,
        };
        let Some((&letter, rest)) = text.split_first().filter(|_| !text.trim_ascii().is_empty()) else {
            return Ok(None);
        };
        let letter = if letter == b'k' { b'K' } else { letter };
        let exponent = 1 + POWERS.iter().position(|&known| known == letter).ok_or(Fault::InvalidUnit)?;
        let (base, rest) = match (self.from, rest) {
            (Scale::None, _) => return Err(Fault::UnwantedUnit),
            (Scale::Auto | Scale::IecWithI, [b'i', rest @ ..]) | (Scale::Iec, rest) => (1024, rest),
            (Scale::IecWithI, _) => return Err(Fault::MissingI),
            (Scale::Auto | Scale::Si, _) => (1000, rest),
        };
        match rest.trim_ascii_start() {
            [] => Ok(Some(power(base, exponent))),
            rest => Err(Fault::Trailing(rest)),
        }
    }

    fn write(&self, &Number { value, decimals }: &Number) -> Result<Vec<u8>, String> {
        let decimals = self.precision.unwrap_or(decimals);
        let (_, magnitude) = reduced(value, 10);
        let shown = || String::from_utf8_lossy(&Layout::default().long_double(b'g', value).to_vec()).into_owned();
        match (self.to, decimals) {
            (Scale::None, 0) if magnitude > EXACT_DIGITS => {
                Err(format!("value too large to be printed: '{}' (consider using --to)", shown()))
            }
            (Scale::None, _) if magnitude + decimals > EXACT_DIGITS => {
                Err(format!("value/precision too large to be printed: '{}/{decimals}' (consider using --to)", shown()))
            }
            (Scale::None, _) => Ok(self.digits(self.rounding.apply(value, decimals), decimals)),
            _ if magnitude >= MOST_DIGITS => {
                Err(format!("value too large to be printed: '{}' (cannot handle values > 999Q)", shown()))
            }
            _ => Ok(self.scaled(value)),
        }
    }

    fn scaled(&self, value: LongDouble) -> Vec<u8> {
        let base = if self.to == Scale::Si { 1000 } else { 1024 };
        let is_small = |value: LongDouble| value.abs() < 10_u64.into();
        let (value, exponent) = reduced(value, base);
        let kept = self.precision.map_or(usize::from(is_small(value)), |precision| precision.min(3 * exponent));
        let (value, carry) = reduced(self.rounding.apply(value, kept), base);
        let exponent = exponent + carry;
        let digits = self.digits(value, self.precision.unwrap_or(usize::from(is_small(value) && exponent > 0)));
        let unit = match exponent {
            0 => return digits,
            1 if self.to == Scale::Si => b"k",
            _ => POWERS.get(exponent - 1..exponent).unwrap_or(b"(error)"),
        };
        let separator = self.unit_separator.as_deref().unwrap_or_default();
        bytes![digits, separator, unit, if self.to == Scale::IecWithI { "i" } else { "" }]
    }

    fn digits(&self, value: LongDouble, decimals: usize) -> Vec<u8> {
        let layout = Layout { zeros: true, width: self.zero_width, precision: Some(decimals), ..Layout::default() };
        layout.long_double(b'f', value).to_vec()
    }
}

impl Rounding {
    fn apply(self, value: LongDouble, decimals: usize) -> LongDouble {
        let shift = power(10, decimals);
        let size = (value * shift).abs();
        let is_outward = match self {
            Self::Up => !value.is_sign_negative(),
            Self::Down => value.is_sign_negative(),
            Self::FromZero => true,
            Self::TowardsZero | Self::Nearest => false,
        };
        let whole = if self == Self::Nearest { (size + 0.5.into()).trunc() } else { size.trunc() };
        let whole = if is_outward && whole < size { whole + 1_u64.into() } else { whole };
        (if value.is_sign_negative() && whole != LongDouble::ZERO { -whole } else { whole }) / shift
    }
}

/// Takes a run of digits, and gives its value and its length.
fn take_digits<'t>(rest: &mut &'t [u8]) -> Result<(LongDouble, usize), Fault<'t>> {
    let digits;
    (digits, *rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let significant = digits.iter().skip_while(|&&digit| digit == b'0');
    match digits.len() {
        0 => Err(Fault::Invalid),
        _ if significant.clone().count() > MOST_DIGITS => Err(Fault::TooLarge),
        len => {
            let append = |value: LongDouble, digit: &u8| value * 10_u64.into() + u64::from(digit - b'0').into();
            Ok((significant.fold(LongDouble::ZERO, append), len))
        }
    }
}

/// Multiplies step by step, since each step rounds.
fn power(base: u64, exponent: usize) -> LongDouble {
    (0..exponent).fold(1_u64.into(), |product: LongDouble, _| product * base.into())
}

/// Divides by `base` until less than that is left, and says how often.
fn reduced(mut value: LongDouble, base: u64) -> (LongDouble, usize) {
    let mut steps = 0;
    while value.is_finite() && value.abs() >= base.into() {
        value = value / base.into();
        steps += 1;
    }
    (value, steps)
}
