//! Decimal numbers of any size, with bc's rules for the scale of a result.

use std::cmp::Ordering;
use std::rc::Rc;

use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};
use wentle_runtime::{Reservation, Stop, Task};

use crate::Result;

/// `units / 10^scale`. A copy shares its digits, and the charge for them.
#[derive(Clone)]
pub(super) struct Number(Rc<Parts>);

struct Parts {
    units: BigInt,
    scale: u64,
    /// A negative power that is cut to zero keeps its sign.
    negative: bool,
    _memory: Reservation,
}

impl Number {
    pub(super) fn units(&self) -> &BigInt {
        &self.0.units
    }

    pub(super) fn scale(&self) -> u64 {
        self.0.scale
    }

    pub(super) fn is_zero(&self) -> bool {
        self.0.units.is_zero()
    }

    pub(super) fn is_negative(&self) -> bool {
        self.0.negative
    }
}

/// Does arithmetic within the call's budget. A long operation cannot be interrupted, so it is priced beforehand.
#[derive(Clone, Copy)]
pub(super) struct Arithmetic<'a>(pub(super) Task<'a>);

fn words(integer: &BigInt) -> u64 {
    integer.bits() / 64 + 1
}

/// About how many nanoseconds a product takes.
fn product_cost(left: u64, right: u64) -> u64 {
    left.max(right).saturating_mul(left.min(right).isqrt() * 20)
}

impl Arithmetic<'_> {
    /// Fails unless there is room for a result of `words` and time to compute it.
    fn afford(self, words: u64, nanoseconds: u64) -> Result<()> {
        let budget = self.0.budget();
        budget.fits(usize::try_from(words.saturating_mul(32)).unwrap_or(usize::MAX))?;
        if nanoseconds > 1_000_000
            && u128::from(nanoseconds) > budget.limits().time.saturating_sub(budget.elapsed()).as_nanos()
        {
            let digits = words.saturating_mul(19);
            let message = format!(
                "bc cannot work on a number of about {digits} digits within the call's time limit; \
                 use a smaller exponent or scale, or logarithms"
            );
            return Err(budget.stop(Stop::limit(message)).into());
        }
        Ok(self.0.tick_by(usize::try_from(nanoseconds / 1000 + 1).unwrap_or(usize::MAX))?)
    }

    /// Division, roots and changes of base take time that grows with the square of the size.
    pub(super) fn afford_quadratic(self, words: u64) -> Result<()> {
        self.afford(words, words.saturating_mul(words))
    }

    pub(super) fn number(self, units: impl Into<BigInt>, scale: u64) -> Result<Number> {
        let units = units.into();
        self.signed(units.is_negative(), units, scale)
    }

    fn signed(self, negative: bool, units: BigInt, scale: u64) -> Result<Number> {
        let mut memory = self.0.budget().reservation();
        memory.grow(size_of::<Parts>() + 32 + words(&units) as usize * 8)?;
        Ok(Number(Rc::new(Parts { units, scale, negative, _memory: memory })))
    }

    pub(super) fn times(self, left: &BigInt, right: &BigInt) -> Result<BigInt> {
        self.afford(words(left) + words(right), product_cost(words(left), words(right)))?;
        Ok(left * right)
    }

    /// The quotient, cut toward zero. The divisor is not zero.
    pub(super) fn over(self, dividend: &BigInt, divisor: &BigInt) -> Result<BigInt> {
        let quotient = words(dividend).saturating_sub(words(divisor)) + 1;
        self.afford(words(dividend), quotient.saturating_mul(words(divisor) * 2))?;
        Ok(dividend / divisor)
    }

    pub(super) fn root(self, square: &BigInt) -> Result<BigInt> {
        self.afford_quadratic(words(square) * 2)?;
        Ok(square.sqrt())
    }

    pub(super) fn raised(self, base: &BigInt, exponent: u64) -> Result<BigInt> {
        let size = base.bits().saturating_sub(1).saturating_mul(exponent) / 64 + 1;
        self.afford(size, product_cost(size, size))?;
        let mut power = BigInt::one();
        for bit in (0..u64::BITS - exponent.leading_zeros()).rev() {
            power = self.times(&power, &power)?;
            if (exponent >> bit) & 1 == 1 {
                power = self.times(&power, base)?;
            }
        }
        Ok(power)
    }

    pub(super) fn ten_to(self, exponent: u64) -> Result<BigInt> {
        if exponent <= 38 { Ok(10u128.pow(exponent as u32).into()) } else { self.raised(&10.into(), exponent) }
    }

    /// Moves units from one scale to another, cutting toward zero.
    pub(super) fn rescale(self, units: &BigInt, from: u64, to: u64) -> Result<BigInt> {
        match from.cmp(&to) {
            Ordering::Less if !units.is_zero() => self.times(units, &self.ten_to(to - from)?),
            Ordering::Greater if from - to > units.bits() => Ok(BigInt::ZERO),
            Ordering::Greater => self.over(units, &self.ten_to(from - to)?),
            _ => self.afford(words(units), words(units)).map(|()| units.clone()),
        }
    }

    pub(super) fn units_at(self, number: &Number, scale: u64) -> Result<BigInt> {
        self.rescale(number.units(), number.scale(), scale)
    }

    /// The whole part, if it fits in a machine integer.
    pub(super) fn integer(self, number: &Number) -> Result<Option<i64>> {
        Ok(self.units_at(number, 0)?.to_i64())
    }

    pub(super) fn decimal(self, integer: &BigInt) -> Result<String> {
        self.afford_quadratic(words(integer))?;
        Ok(integer.magnitude().to_string())
    }

    /// Applies `combine` to the units of two numbers at the greater of their scales.
    fn aligned<T>(self, left: &Number, right: &Number, combine: fn(&BigInt, &BigInt) -> T) -> Result<(T, u64)> {
        let scale = left.scale().max(right.scale());
        if left.scale() == right.scale() {
            let size = words(left.units()).max(words(right.units()));
            self.afford(size, size)?;
            return Ok((combine(left.units(), right.units()), scale));
        }
        Ok((combine(&self.units_at(left, scale)?, &self.units_at(right, scale)?), scale))
    }

    pub(super) fn compare(self, left: &Number, right: &Number) -> Result<Ordering> {
        Ok(right.is_negative().cmp(&left.is_negative()).then(self.aligned(left, right, BigInt::cmp)?.0))
    }

    pub(super) fn add(self, left: &Number, right: &Number) -> Result<Number> {
        let (sum, scale) = self.aligned(left, right, |left, right| left + right)?;
        self.number(sum, scale)
    }

    pub(super) fn subtract(self, left: &Number, right: &Number) -> Result<Number> {
        let (difference, scale) = self.aligned(left, right, |left, right| left - right)?;
        self.number(difference, scale)
    }

    pub(super) fn multiply(self, left: &Number, right: &Number, scale: u64) -> Result<Number> {
        let full = left.scale() + right.scale();
        let kept = full.min(scale.max(left.scale()).max(right.scale()));
        let product = self.times(left.units(), right.units())?;
        self.number(if kept == full { product } else { self.rescale(&product, full, kept)? }, kept)
    }

    /// The divisor is not zero.
    pub(super) fn divide(self, left: &Number, right: &Number, scale: u64) -> Result<Number> {
        let dividend = self.units_at(left, scale.saturating_add(right.scale()))?;
        self.number(self.over(&dividend, right.units())?, scale)
    }

    /// What is left after a division to `scale` digits. The divisor is not zero.
    pub(super) fn remainder(self, left: &Number, right: &Number, scale: u64) -> Result<Number> {
        let quotient = self.divide(left, right, scale)?;
        self.subtract(left, &self.multiply(&quotient, right, scale + right.scale())?)
    }

    /// The base is not zero if the exponent is negative.
    pub(super) fn power(self, base: &Number, exponent: i64, scale: u64) -> Result<Number> {
        let units = self.raised(base.units(), exponent.unsigned_abs())?;
        let full = base.scale().saturating_mul(exponent.unsigned_abs());
        if exponent < 0 {
            return self.divide(&self.number(1, 0)?, &self.number(units, full)?, scale);
        }
        let kept = full.min(scale.max(base.scale()));
        self.signed(units.is_negative(), self.rescale(&units, full, kept)?, kept)
    }

    /// The number is not negative.
    pub(super) fn square_root(self, number: &Number, scale: u64) -> Result<Number> {
        if number.is_zero() || *number.units() == self.ten_to(number.scale())? {
            return self.number(u8::from(!number.is_zero()), 0);
        }
        let scale = scale.max(number.scale());
        self.number(self.root(&self.units_at(number, 2 * scale)?)?, scale)
    }
}
