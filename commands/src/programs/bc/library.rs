//! The functions of `bc -l`: power series in fixed point, with spare digits that are cut off at the end.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};

use super::code::{Body, Program};
use super::number::{Arithmetic, Number};
use crate::Result;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Builtin {
    Sine,
    Cosine,
    Arctangent,
    Logarithm,
    Exponential,
    Bessel,
}

const SPARE_DIGITS: u64 = 24;

pub(super) fn define(program: &mut Program) {
    use Builtin::{Arctangent, Bessel, Cosine, Exponential, Logarithm, Sine};
    for (name, builtin) in
        [("s", Sine), ("c", Cosine), ("a", Arctangent), ("l", Logarithm), ("e", Exponential), ("j", Bessel)]
    {
        let function = program.function(name.to_owned());
        program.functions[function].body = Body::Builtin(builtin);
    }
}

impl Builtin {
    pub(super) fn arity(self) -> usize {
        1 + usize::from(self == Self::Bessel)
    }

    /// Whether the real bc computes this with so few spare digits that its last one is often off.
    pub(super) fn is_rough_in_gnu(self) -> bool {
        matches!(self, Self::Sine | Self::Cosine | Self::Bessel)
    }

    pub(super) fn call(self, math: Arithmetic<'_>, arguments: &[Number], scale: u64) -> Result<Number> {
        let argument = &arguments[self.arity() - 1];
        if self == Self::Logarithm && !argument.units().is_positive() {
            return math.number(math.rescale(&(1 - math.ten_to(scale)?), 0, scale)?, scale);
        }
        // Digits are also lost to a large argument: in its reduction, or in terms that grow before they shrink.
        let whole = math.units_at(argument, 0)?.abs();
        let lost = match self {
            Self::Exponential | Self::Bessel => whole.to_u64().unwrap_or(u64::MAX) / 2,
            _ => whole.bits() / 3,
        };
        let digits = (scale + SPARE_DIGITS).saturating_add(lost).saturating_add(argument.scale());
        let fixed = Fixed { math, one: math.ten_to(digits)? };
        let x = math.units_at(argument, digits)?;
        let value = match self {
            Self::Sine => fixed.sine(&x)?,
            Self::Cosine => fixed.cosine(&x)?,
            Self::Arctangent => fixed.arctangent(x)?,
            Self::Logarithm => fixed.logarithm(x)?,
            Self::Exponential => fixed.exponential(&x)?,
            Self::Bessel => fixed.bessel(&math.units_at(&arguments[0], 0)?, &x)?,
        };
        math.number(math.rescale(&value, digits, scale)?, scale)
    }
}

/// Arithmetic on integers that count parts of `one`.
struct Fixed<'a> {
    math: Arithmetic<'a>,
    one: BigInt,
}

impl Fixed<'_> {
    fn times(&self, left: &BigInt, right: &BigInt) -> Result<BigInt> {
        self.math.over(&self.math.times(left, right)?, &self.one)
    }

    fn over(&self, left: &BigInt, right: &BigInt) -> Result<BigInt> {
        self.math.over(&self.math.times(left, &self.one)?, right)
    }

    fn root(&self, square: &BigInt) -> Result<BigInt> {
        self.math.root(&self.math.times(square, &self.one)?)
    }

    /// Sums a series whose term `k` is the one before it, times `factor`, times the fraction `ratio(k)`.
    fn series(&self, first: BigInt, factor: &BigInt, ratio: impl Fn(u128) -> (u128, u128)) -> Result<BigInt> {
        let (mut sum, mut term, mut k) = (BigInt::ZERO, first, 0);
        while !term.is_zero() {
            sum += &term;
            k += 1;
            let (above, below) = ratio(k);
            term = self.times(&term, factor)? * above / below;
        }
        Ok(sum)
    }

    /// `x + x·square/3 + x·square²/5 + …`
    fn odd_series(&self, x: BigInt, square: &BigInt) -> Result<BigInt> {
        self.series(x, square, |k| (2 * k - 1, 2 * k + 1))
    }

    fn arctangent(&self, mut x: BigInt) -> Result<BigInt> {
        let mut halvings = 0u32;
        while x.abs() > &self.one >> 4 {
            x = self.over(&x, &(&self.one + self.root(&(&self.one + self.times(&x, &x)?))?))?;
            halvings += 1;
        }
        let square = -self.times(&x, &x)?;
        Ok(self.odd_series(x, &square)? << halvings)
    }

    fn within_a_turn(&self, x: &BigInt) -> Result<BigInt> {
        if x.abs() < &self.one * 7 {
            return Ok(x.clone());
        }
        Ok(x % (self.arctangent(self.one.clone())? * 8))
    }

    fn sine(&self, x: &BigInt) -> Result<BigInt> {
        let x = self.within_a_turn(x)?;
        let square = -self.times(&x, &x)?;
        self.series(x, &square, |k| (1, 2 * k * (2 * k + 1)))
    }

    fn cosine(&self, x: &BigInt) -> Result<BigInt> {
        let x = self.within_a_turn(x)?;
        self.series(self.one.clone(), &-self.times(&x, &x)?, |k| (1, 2 * k * (2 * k - 1)))
    }

    fn logarithm(&self, mut x: BigInt) -> Result<BigInt> {
        let mut roots = 0u32;
        while (&x - &self.one).abs() > &self.one >> 3 {
            x = self.root(&x)?;
            roots += 1;
        }
        let ratio = self.over(&(&x - &self.one), &(&x + &self.one))?;
        let square = self.times(&ratio, &ratio)?;
        Ok(self.odd_series(ratio, &square)? << (roots + 1))
    }

    fn exponential(&self, x: &BigInt) -> Result<BigInt> {
        let halvings = (x.bits() + 4).saturating_sub(self.one.bits());
        let mut power = self.series(self.one.clone(), &(x >> halvings), |k| (1, k))?;
        for _ in 0..halvings {
            power = self.times(&power, &power)?;
        }
        Ok(power)
    }

    fn bessel(&self, order: &BigInt, x: &BigInt) -> Result<BigInt> {
        let (half, steps) = (x / 2, u128::from(order.abs().to_u64().unwrap_or(u64::MAX)));
        let mut first = if order.is_negative() && order.is_odd() { -&self.one } else { self.one.clone() };
        for k in 1..=steps {
            first = self.times(&first, &half)? / k;
            if first.is_zero() {
                break;
            }
        }
        self.series(first, &-self.times(&half, &half)?, |k| (1, k * (k + steps)))
    }
}
