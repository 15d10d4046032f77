//! Numbers. One that was written in the input or the program keeps its digits until arithmetic touches it.

use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use super::Weight;

/// The digits that survive a trip through a double.
const SAFE_DIGITS: usize = 15;
/// A larger exponent is infinity or zero.
const MOST_EXPONENT: i64 = 999_999_999;

#[derive(Clone)]
pub enum Number {
    Computed(f64),
    /// Written just as it would be printed.
    Written(f64),
    Exact(Rc<Decimal>),
}

/// `digits` times ten to the `exponent`.
pub struct Decimal {
    nearest: f64,
    /// Without leading zeros, so empty for zero.
    digits: String,
    exponent: i64,
    _weight: Weight,
}

impl Number {
    /// Reads what jq takes for a number, which is more than JSON does: `+1`, `.5`, `01`, `nan`, `Infinity`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        if let [b'1'..=b'9', rest @ ..] | [b'0', rest @ ..] = text
            && text.len() <= SAFE_DIGITS
            && rest.iter().all(u8::is_ascii_digit)
        {
            return Some(Self::Written(text.iter().fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0')) as f64));
        }
        let text = str::from_utf8(text).ok()?;
        let nearest: f64 = text.parse().ok()?;
        let unsigned = text.trim_start_matches(['+', '-']);
        if unsigned.starts_with(char::is_alphabetic) {
            return Some(Self::Computed(nearest));
        }
        let (mantissa, power) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let Some(power) = power.parse::<i64>().ok().filter(|power| (-MOST_EXPONENT..=MOST_EXPONENT).contains(power))
        else {
            return Some(Self::Computed(nearest));
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if power == 0 && mantissa.len() <= SAFE_DIGITS && !fraction.ends_with('0') && nearest.abs() >= 1e-4 {
            return Some(Self::Written(nearest));
        }
        let digits = format!("{whole}{fraction}").trim_start_matches('0').to_owned();
        Some(Self::exact(nearest, digits, power - fraction.len() as i64))
    }

    fn exact(nearest: f64, digits: String, exponent: i64) -> Self {
        let _weight = Weight::new(size_of::<Decimal>() + digits.len());
        Self::Exact(Rc::new(Decimal { nearest, digits, exponent, _weight }))
    }

    #[inline]
    pub fn get(&self) -> f64 {
        match self {
            Self::Computed(value) | Self::Written(value) => *value,
            Self::Exact(decimal) => decimal.nearest,
        }
    }

    pub fn negated(&self) -> Self {
        // Decimal arithmetic has no negative zero to give.
        self.with_value(if self.get() == 0.0 && !matches!(self, Self::Computed(_)) { 0.0 } else { -self.get() })
    }

    pub fn absolute(&self) -> Self {
        if let Self::Written(number) = self {
            return Self::Computed(number.abs());
        }
        self.with_value(self.get().abs())
    }

    /// The same digits with the sign of `value`.
    fn with_value(&self, value: f64) -> Self {
        match self {
            Self::Computed(_) => Self::Computed(value),
            Self::Written(_) => Self::Written(value),
            Self::Exact(decimal) => Self::exact(value, decimal.digits.clone(), decimal.exponent),
        }
    }

    /// NaN is below every number, itself included.
    #[inline]
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self.get().partial_cmp(&other.get()), self, other) {
            (Some(Ordering::Equal), Self::Exact(a), Self::Exact(b)) => a.compare(b),
            (Some(Ordering::Equal), Self::Exact(a), Self::Written(b)) => a.compare(&Decimal::shortest(*b)),
            (Some(Ordering::Equal), Self::Written(a), Self::Exact(b)) => Decimal::shortest(*a).compare(b),
            (Some(order), ..) => order,
            (None, ..) if self.get().is_nan() => Ordering::Less,
            (None, ..) => Ordering::Greater,
        }
    }
}

impl Decimal {
    /// The fewest digits that give a finite `value` back.
    fn shortest(value: f64) -> Self {
        let text = format!("{:e}", value.abs());
        let (mantissa, power) = text.split_once('e').unwrap_or((&text, "0"));
        let digits = mantissa.replace('.', "").trim_start_matches('0').to_owned();
        let exponent = power.parse().unwrap_or(0) + 1 - digits.len().max(1) as i64;
        Self { nearest: value, digits, exponent, _weight: Weight::new(0) }
    }

    /// How many digits come before the decimal point. It is negative if zeros follow the point.
    fn point(&self) -> i64 {
        self.digits.len().max(1) as i64 + self.exponent
    }

    /// Orders two numbers that have the same nearest double.
    fn compare(&self, other: &Self) -> Ordering {
        fn size(decimal: &Decimal) -> Option<(i64, &str)> {
            (!decimal.digits.is_empty()).then(|| (decimal.point(), decimal.digits.trim_end_matches('0')))
        }
        let order = size(self).cmp(&size(other));
        if self.nearest.is_sign_negative() { order.reverse() } else { order }
    }

    /// Writes the number with a point, or as one digit, a point and the rest before the `exponent` that is given.
    fn write(&self, f: &mut fmt::Formatter<'_>, exponent: Option<String>) -> fmt::Result {
        let sign = if self.nearest.is_sign_negative() { "-" } else { "" };
        let digits = if self.digits.is_empty() { "0" } else { &self.digits };
        let point = if exponent.is_some() { 1 } else { self.point() };
        let zeros = |count: i64| "0".repeat(count.max(0) as usize);
        match digits.split_at(point.clamp(0, digits.len() as i64) as usize) {
            ("", fraction) => write!(f, "{sign}0.{}{fraction}", zeros(-point))?,
            (whole, "") => write!(f, "{sign}{whole}{}", zeros(point - whole.len() as i64))?,
            (whole, fraction) => write!(f, "{sign}{whole}.{fraction}")?,
        }
        f.write_str(&exponent.unwrap_or_default())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.get();
        match self {
            Self::Exact(decimal) => {
                let needs_exponent = decimal.exponent > 0 || decimal.point() < -5;
                decimal.write(f, needs_exponent.then(|| format!("E{:+}", decimal.point() - 1)))
            }
            _ if value.is_nan() => f.write_str("null"),
            _ if value != 0.0 && value.abs() < 1e15 && value.fract() == 0.0 => write!(f, "{}", value as i64),
            _ => {
                let decimal = Decimal::shortest(value.clamp(f64::MIN, f64::MAX));
                let needs_exponent = decimal.exponent > 15 || decimal.point() < -3;
                decimal.write(f, needs_exponent.then(|| format!("e{:+03}", decimal.point() - 1)))
            }
        }
    }
}
