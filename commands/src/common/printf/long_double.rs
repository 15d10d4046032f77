//! The x87's 80-bit numbers, in software, so that every machine prints the digits that the real tools print.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg};

use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::ToPrimitive;

/// The power of two of the last bit of the smallest numbers.
const LEAST_EXPONENT: i64 = -16445;
/// The power of two of the last bit of the largest numbers.
const GREATEST_EXPONENT: i64 = 16320;

/// C's `long double` on x86-64: 64 bits of mantissa, rounded to the nearest.
#[derive(Clone, Copy, Debug)]
pub struct LongDouble {
    pub(super) is_negative: bool,
    pub(super) magnitude: Magnitude,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Magnitude {
    /// The mantissa's top bit is set unless the exponent is the least, so the derived order is that of the values.
    Finite {
        exponent: i32,
        mantissa: u64,
    },
    Infinite,
    NotANumber,
}

impl Magnitude {
    pub(super) const ZERO: Self = Self::Finite { exponent: LEAST_EXPONENT as i32, mantissa: 0 };

    /// The nearest to `mantissa` times 2 to the `exponent`.
    fn nearest(mantissa: u128, exponent: i64) -> Self {
        let Some(top) = mantissa.checked_ilog2() else { return Self::ZERO };
        let last = (exponent + i64::from(top) - 63).max(LEAST_EXPONENT);
        let rounded = match last - exponent {
            shift @ ..=0 => mantissa << -shift,
            shift @ ..128 => shift_to_even(mantissa, shift as u32),
            _ => 0,
        };
        match u64::try_from(rounded) {
            _ if last > GREATEST_EXPONENT => Self::Infinite,
            Ok(mantissa) => Self::Finite { exponent: last as i32, mantissa },
            Err(_) => Self::nearest(rounded, last),
        }
    }

    /// The nearest to `numerator / denominator` times 2 to the `exponent`, and whether it is out of range as
    /// `strtold` sees that: infinite, or tiny and inexact.
    pub(super) fn of_ratio(numerator: BigUint, denominator: BigUint, exponent: i64) -> (Self, bool) {
        let shift = 100 + denominator.bits() as i64 - numerator.bits() as i64;
        let (quotient, remainder) = (numerator << shift.max(0)).div_rem(&(denominator << (-shift).max(0)));
        let bits = quotient.to_u128().unwrap_or(0) | u128::from(remainder != BigUint::ZERO);
        let nearest = Self::nearest(bits, exponent - shift);
        let is_lossy = bits != 0 && exponent - shift + i64::from(bits.trailing_zeros()) < LEAST_EXPONENT;
        (
            nearest,
            matches!(nearest, Self::Finite { mantissa, .. } if mantissa >> 63 == 0 && is_lossy)
                || nearest == Self::Infinite,
        )
    }
}

impl LongDouble {
    /// Zero.
    pub const ZERO: Self = Self { is_negative: false, magnitude: Magnitude::ZERO };
    const NAN: Self = Self { is_negative: true, magnitude: Magnitude::NotANumber };

    /// Whether it is neither infinite nor NaN.
    pub fn is_finite(self) -> bool {
        matches!(self.magnitude, Magnitude::Finite { .. })
    }

    /// Whether it is NaN.
    pub fn is_nan(self) -> bool {
        self.magnitude == Magnitude::NotANumber
    }

    /// Whether its sign is minus, as that of `-0` is.
    pub fn is_sign_negative(self) -> bool {
        self.is_negative
    }

    /// Its distance from zero.
    pub fn abs(self) -> Self {
        Self { is_negative: false, ..self }
    }

    /// Its whole part.
    pub fn trunc(self) -> Self {
        let Magnitude::Finite { exponent: exponent @ ..0, mantissa } = self.magnitude else { return self };
        let whole = mantissa.checked_shr(exponent.unsigned_abs()).unwrap_or(0);
        Self { magnitude: Magnitude::nearest(whole.into(), 0), ..self }
    }

    /// The nearest double.
    pub fn to_f64(self) -> f64 {
        let magnitude = match self.magnitude {
            Magnitude::Finite { exponent, mantissa } => libm::scalbn(mantissa as f64, exponent),
            Magnitude::Infinite => f64::INFINITY,
            Magnitude::NotANumber => f64::NAN,
        };
        if self.is_negative { -magnitude } else { magnitude }
    }
}

impl From<u64> for LongDouble {
    fn from(value: u64) -> Self {
        Self { is_negative: false, magnitude: Magnitude::nearest(value.into(), 0) }
    }
}

impl From<f64> for LongDouble {
    fn from(value: f64) -> Self {
        let (mantissa, exponent, _) = num_traits::float::FloatCore::integer_decode(value);
        let magnitude = match value {
            _ if value.is_nan() => Magnitude::NotANumber,
            _ if value.is_infinite() => Magnitude::Infinite,
            _ => Magnitude::nearest(mantissa.into(), exponent.into()),
        };
        Self { is_negative: value.is_sign_negative(), magnitude }
    }
}

impl Neg for LongDouble {
    type Output = Self;

    fn neg(self) -> Self {
        Self { is_negative: !self.is_negative, ..self }
    }
}

impl Add for LongDouble {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (large, small) = if self.magnitude < other.magnitude { (other, self) } else { (self, other) };
        let cancels = large.is_negative != small.is_negative;
        let (Magnitude::Finite { exponent, mantissa }, Magnitude::Finite { exponent: lower, mantissa: addend }) =
            (large.magnitude, small.magnitude)
        else {
            return if cancels && small.magnitude == Magnitude::Infinite { Self::NAN } else { large };
        };
        let (wide, addend, gap) = (u128::from(mantissa) << 63, u128::from(addend) << 63, (exponent - lower).min(127));
        // Whatever is shifted out leaves a last bit, so that it is not taken for a tie.
        let aligned = addend >> gap | u128::from(addend >> gap << gap != addend);
        let sum = if cancels { wide - aligned } else { wide + aligned };
        let is_negative = large.is_negative && !(cancels && sum == 0);
        Self { is_negative, magnitude: Magnitude::nearest(sum, i64::from(exponent) - 63) }
    }
}

impl Mul for LongDouble {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let magnitude = match (self.magnitude.min(other.magnitude), self.magnitude.max(other.magnitude)) {
            (Magnitude::Finite { exponent, mantissa }, Magnitude::Finite { exponent: more, mantissa: factor }) => {
                Magnitude::nearest(u128::from(mantissa) * u128::from(factor), (exponent + more).into())
            }
            (Magnitude::ZERO, _) => return Self::NAN,
            (_, larger) => larger,
        };
        Self { is_negative: self.is_negative != other.is_negative, magnitude }
    }
}

impl Div for LongDouble {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let magnitude = match (self.magnitude, other.magnitude) {
            (Magnitude::NotANumber, _)
            | (_, Magnitude::NotANumber)
            | (Magnitude::ZERO, Magnitude::ZERO)
            | (Magnitude::Infinite, Magnitude::Infinite) => return Self::NAN,
            (Magnitude::Infinite, _) | (_, Magnitude::ZERO) => Magnitude::Infinite,
            (Magnitude::ZERO, _) | (_, Magnitude::Infinite) => Magnitude::ZERO,
            (Magnitude::Finite { exponent, mantissa }, Magnitude::Finite { exponent: less, mantissa: divisor }) => {
                Magnitude::of_ratio(mantissa.into(), divisor.into(), (exponent - less).into()).0
            }
        };
        Self { is_negative: self.is_negative != other.is_negative, magnitude }
    }
}

impl PartialEq for LongDouble {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for LongDouble {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match self.magnitude.max(other.magnitude) {
            Magnitude::NotANumber => None,
            Magnitude::ZERO => Some(Ordering::Equal),
            _ => Some(match (self.is_negative, other.is_negative) {
                (false, false) => self.magnitude.cmp(&other.magnitude),
                (true, true) => other.magnitude.cmp(&self.magnitude),
                (mine, theirs) => theirs.cmp(&mine),
            }),
        }
    }
}

/// `value >> shift`, rounded to the nearest and to the even one from halfway. `shift` is below 128.
pub(super) fn shift_to_even(value: u128, shift: u32) -> u128 {
    let (kept, twice_lost) = (value >> shift, (value & ((1 << shift) - 1)) << 1);
    kept + u128::from(twice_lost + (kept & 1) > 1 << shift)
}

/// The quotient, rounded as [`shift_to_even`] rounds.
pub(super) fn divide_to_even(numerator: &BigUint, denominator: &BigUint) -> BigUint {
    let (quotient, remainder) = numerator.div_rem(denominator);
    let rounds_up = (remainder << 1_u8) + u8::from(quotient.is_odd()) > *denominator;
    quotient + u8::from(rounds_up)
}
