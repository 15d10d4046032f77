//! `%e`, `%f`, `%g` and `%a`, from the exact value of a binary number.

use num_bigint::BigUint;

use super::field::Fill;
use super::long_double::{Magnitude, divide_to_even, shift_to_even};
use super::{Field, Layout, LongDouble, MOST_WIDTH};

/// `mantissa` times 2 to the `exponent`.
#[derive(Clone, Copy)]
struct Binary {
    mantissa: u64,
    exponent: i32,
}

/// The decimal digits of an integer: `digits`, and then so many zeros.
struct Decimal {
    digits: Vec<u8>,
    zeros: usize,
}

impl Layout {
    /// `%e`, `%f`, `%g` or `%a`, or one of those in upper case.
    pub fn double(&self, conversion: u8, value: f64) -> Field<'static> {
        self.float(conversion, value.into(), |_| {
            let (biased, fraction) = ((value.to_bits() >> 52 & 0x7FF) as i32, value.to_bits() & ((1 << 52) - 1));
            self.hexadecimal(u64::from(biased > 0) << 52 | fraction, 13, biased.max(1) - 1023)
        })
    }

    /// `%Le`, `%Lf`, `%Lg` or `%La`, or one of those in upper case.
    pub fn long_double(&self, conversion: u8, value: LongDouble) -> Field<'static> {
        self.float(conversion, value, |binary| self.hexadecimal(binary.mantissa, 15, binary.exponent + 60))
    }

    fn float(&self, conversion: u8, value: LongDouble, hex: impl FnOnce(Binary) -> Field<'static>) -> Field<'static> {
        let precision = self.precision.unwrap_or(6).min(MOST_WIDTH);
        let mut field = match value.magnitude {
            Magnitude::Infinite => Field::of(b"inf"),
            Magnitude::NotANumber => Field::of(b"nan"),
            Magnitude::Finite { mantissa, exponent } => {
                let binary = Binary { mantissa, exponent };
                match conversion.to_ascii_lowercase() {
                    b'a' => hex(binary),
                    b'e' => self.scientific(binary.significant(precision)),
                    b'g' => self.general(binary, precision.max(1) - 1),
                    _ => self.fixed(binary.scaled(precision as i64), precision),
                }
            }
        };
        if conversion.is_ascii_uppercase() {
            field.body.to_mut().make_ascii_uppercase();
            field.exponent.make_ascii_uppercase();
            field.prefix = if field.prefix.is_empty() { "" } else { "0X" };
        }
        field.sign = self.sign(value.is_negative);
        field.padded(self, if self.zeros && value.is_finite() { Fill::Zeros } else { Fill::Spaces })
    }

    /// Puts a point before the last `decimals` digits.
    fn fixed(&self, Decimal { mut digits, mut zeros }: Decimal, decimals: usize) -> Field<'static> {
        let whole_zeros = zeros.saturating_sub(decimals);
        digits.resize(digits.len() + whole_zeros, b'0');
        zeros -= whole_zeros;
        let stored_decimals = decimals - zeros;
        let missing = (stored_decimals + 1).saturating_sub(digits.len());
        digits.splice(..0, std::iter::repeat_n(b'0', missing));
        if decimals > 0 || self.alternate {
            digits.insert(digits.len() - stored_decimals, b'.');
        }
        Field { trailing_zeros: zeros, ..Field::of(digits) }
    }

    fn scientific(&self, (decimal, exponent): (Decimal, i64)) -> Field<'static> {
        let decimals = decimal.len() - 1;
        Field { exponent: format!("e{exponent:+03}"), ..self.fixed(decimal, decimals) }
    }

    fn general(&self, binary: Binary, decimals: usize) -> Field<'static> {
        let (decimal, exponent) = binary.significant(decimals);
        let mut field = if (-4..=decimals as i64).contains(&exponent) {
            self.fixed(decimal, (decimals as i64 - exponent) as usize)
        } else if self.alternate && exponent == decimals as i64 + 1 && binary.whole_digits() == decimals + 1 {
            // glibc has settled on no decimals by the time that rounding makes it change to an exponent.
            self.scientific(binary.significant(0))
        } else {
            self.scientific((decimal, exponent))
        };
        if !self.alternate && field.body.contains(&b'.') {
            field.trailing_zeros = 0;
            let body = field.body.to_mut();
            while body.pop_if(|digit| *digit == b'0').is_some() {}
            body.pop_if(|last| *last == b'.');
        }
        field
    }

    /// `%a` of `mantissa`, whose last `places` hexadecimal digits come after the point.
    fn hexadecimal(&self, mantissa: u64, places: usize, exponent: i32) -> Field<'static> {
        let needed = places.saturating_sub(mantissa.trailing_zeros() as usize / 4);
        let wanted = self.precision.unwrap_or(needed);
        let kept = wanted.min(places);
        let mut rounded = shift_to_even(mantissa.into(), 4 * (places - kept) as u32);
        let mut exponent = if mantissa == 0 { 0 } else { exponent };
        if rounded >> (4 * kept) > 0xF {
            (rounded, exponent) = (rounded >> 4, exponent + 4);
        }
        let digits = Decimal { digits: format!("{rounded:x}").into_bytes(), zeros: wanted - kept };
        Field { prefix: "0x", exponent: format!("p{exponent:+}"), ..self.fixed(digits, wanted) }
    }
}

impl Decimal {
    fn len(&self) -> usize {
        self.digits.len() + self.zeros
    }
}

impl Binary {
    /// The value times 10 to the `scale`, rounded to the nearest integer, and to the even one from halfway.
    fn scaled(self, scale: i64) -> Decimal {
        if self.mantissa == 0 {
            return Decimal { digits: vec![b'0'], zeros: scale.max(0) as usize };
        }
        let unused = self.mantissa.trailing_zeros();
        let (mantissa, exponent) = (self.mantissa >> unused, i64::from(self.exponent) + i64::from(unused));
        // Each binary place gives one decimal place, and only zeros follow those.
        let zeros = (scale - (-exponent).max(0)).max(0);
        let scale = scale - zeros;
        let digits = match (scale, exponent) {
            (0, 0..=64) => (u128::from(mantissa) << exponent).to_string(),
            (0..=19, -127..0) => {
                shift_to_even(u128::from(mantissa) * 10_u128.pow(scale as u32), -exponent as u32).to_string()
            }
            _ => {
                let power = |scale: i64, shift: i64| BigUint::from(10_u8).pow(scale.max(0) as u32) << shift.max(0);
                divide_to_even(&(power(scale, exponent) * mantissa), &power(-scale, -exponent)).to_string()
            }
        };
        Decimal { digits: digits.into_bytes(), zeros: zeros as usize }
    }

    /// How many digits are before the point, unrounded, in a value of at least 1.
    fn whole_digits(self) -> usize {
        let most_places = u64::BITS;
        self.scaled(most_places.into()).len() - most_places as usize
    }

    /// The first digit and `decimals` more, and the power of ten of the first.
    fn significant(self, decimals: usize) -> (Decimal, i64) {
        if self.mantissa == 0 {
            return (self.scaled(decimals as i64), 0);
        }
        let logarithm = (self.mantissa as f64).log10() + f64::from(self.exponent) * std::f64::consts::LOG10_2;
        // Too low a guess shows as a digit too many. Too high a one could hide behind the rounding.
        let mut exponent = (logarithm - 1e-9).floor() as i64;
        loop {
            let decimal = self.scaled(decimals as i64 - exponent);
            if decimal.len() <= decimals + 1 {
                return (decimal, exponent);
            }
            exponent += 1;
        }
    }
}
