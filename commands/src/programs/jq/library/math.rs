//! The C library's functions of numbers.

use super::Native::{self, Binary, Function, Unary};
use super::Table;
use crate::programs::jq::escape::{Eval, unfit};
use crate::programs::jq::eval::Machine;
use crate::programs::jq::value::Value;

/// The Bessel functions take time in proportion to their order.
const MOST_ORDER: f64 = 1e6;

pub const NEGATE: Native = Function(|_, input, _| match &input {
    Value::Number(number) => Ok(Value::Number(number.negated())),
    _ => Err(unfit(&input, "cannot be negated")),
});

pub const TABLE: Table = &[
    ("infinite", 0, Function(|_, _, _| Ok(f64::INFINITY.into()))),
    ("nan", 0, Function(|_, _, _| Ok(f64::NAN.into()))),
    ("isinfinite", 0, Function(|_, input, _| Ok(input.as_f64().is_some_and(f64::is_infinite).into()))),
    ("isnan", 0, Function(|_, input, _| Ok(input.as_f64().is_some_and(f64::is_nan).into()))),
    ("isnormal", 0, Function(|_, input, _| Ok(input.as_f64().is_some_and(f64::is_normal).into()))),
    ("floor", 0, Unary(f64::floor)),
    ("ceil", 0, Unary(f64::ceil)),
    ("round", 0, Unary(f64::round)),
    ("trunc", 0, Unary(f64::trunc)),
    ("rint", 0, Unary(f64::round_ties_even)),
    ("nearbyint", 0, Unary(f64::round_ties_even)),
    ("fabs", 0, Unary(f64::abs)),
    ("sqrt", 0, Unary(f64::sqrt)),
    ("cbrt", 0, Function(|m, input, _| roughly(m, &input, f64::cbrt))),
    ("exp", 0, Unary(f64::exp)),
    ("exp2", 0, Unary(f64::exp2)),
    ("exp10", 0, Function(|m, input, _| roughly(m, &input, |x| 10f64.powf(x)))),
    ("expm1", 0, Unary(f64::exp_m1)),
    ("log", 0, Unary(f64::ln)),
    ("log2", 0, Unary(f64::log2)),
    ("log10", 0, Unary(f64::log10)),
    ("log1p", 0, Unary(f64::ln_1p)),
    ("logb", 0, Unary(|x| if x == 0.0 || !x.is_finite() { x.abs().ln() } else { libm::ilogb(x).into() })),
    ("significand", 0, Unary(|x| 2.0 * libm::frexp(x).0)),
    ("sin", 0, Unary(f64::sin)),
    ("cos", 0, Unary(f64::cos)),
    ("tan", 0, Unary(f64::tan)),
    ("asin", 0, Unary(f64::asin)),
    ("acos", 0, Unary(f64::acos)),
    ("atan", 0, Unary(f64::atan)),
    ("sinh", 0, Unary(f64::sinh)),
    ("cosh", 0, Unary(f64::cosh)),
    ("tanh", 0, Unary(f64::tanh)),
    ("asinh", 0, Unary(libm::asinh)),
    ("acosh", 0, Unary(libm::acosh)),
    ("atanh", 0, Unary(libm::atanh)),
    ("erf", 0, Function(|m, input, _| roughly(m, &input, libm::erf))),
    ("erfc", 0, Function(|m, input, _| roughly(m, &input, libm::erfc))),
    ("gamma", 0, Function(|m, input, _| roughly(m, &input, libm::lgamma))),
    ("lgamma", 0, Function(|m, input, _| roughly(m, &input, libm::lgamma))),
    ("tgamma", 0, Function(|m, input, _| roughly(m, &input, libm::tgamma))),
    ("j0", 0, Function(|m, input, _| roughly(m, &input, libm::j0))),
    ("j1", 0, Function(|m, input, _| roughly(m, &input, libm::j1))),
    ("y0", 0, Function(|m, input, _| roughly(m, &input, libm::y0))),
    ("y1", 0, Function(|m, input, _| roughly(m, &input, libm::y1))),
    ("frexp", 0, Function(|_, input, _| number(&input).map(|x| pair(libm::frexp(x))))),
    ("modf", 0, Function(|_, input, _| number(&input).map(|x| pair(libm::modf(x))))),
    ("lgamma_r", 0, Function(|_, input, _| number(&input).map(|x| pair(libm::lgamma_r(x))))),
    ("pow", 2, Binary(f64::powf)),
    ("atan2", 2, Binary(f64::atan2)),
    ("hypot", 2, Binary(f64::hypot)),
    ("copysign", 2, Binary(f64::copysign)),
    ("fmin", 2, Binary(f64::min)),
    ("fmax", 2, Binary(f64::max)),
    ("fdim", 2, Binary(libm::fdim)),
    ("fmod", 2, Binary(libm::fmod)),
    ("drem", 2, Binary(libm::remainder)),
    ("remainder", 2, Binary(libm::remainder)),
    ("nextafter", 2, Binary(libm::nextafter)),
    ("nexttoward", 2, Binary(libm::nextafter)),
    ("ldexp", 2, Binary(scale)),
    ("scalbln", 2, Binary(scale)),
    ("scalb", 2, Binary(|x, power| if power.trunc() == power { scale(x, power) } else { f64::NAN })),
    ("jn", 2, Function(|m, _, args| bessel(m, libm::jn, args))),
    ("yn", 2, Function(|m, _, args| bessel(m, libm::yn, args))),
    ("fma", 3, Function(|_, _, args| Ok(number(&args[0])?.mul_add(number(&args[1])?, number(&args[2])?).into()))),
];

pub fn number(value: &Value) -> Eval<f64> {
    value.as_f64().ok_or_else(|| unfit(value, "number required"))
}

fn pair((first, second): (f64, impl Into<f64>)) -> Value {
    [first, second.into()].into_iter().collect()
}

fn scale(x: f64, power: f64) -> f64 {
    libm::scalbn(x, power as i32)
}

/// Applies a function whose last digit can differ from glibc's, and says so.
fn roughly(machine: &Machine<'_>, input: &Value, function: impl Fn(f64) -> f64) -> Eval<Value> {
    let result = function(number(input)?);
    machine.world.notice("the last digit of jq's cbrt, exp10, gamma, error and Bessel functions can differ here");
    Ok(result.into())
}

fn bessel(machine: &Machine<'_>, function: fn(i32, f64) -> f64, args: &[Value]) -> Eval<Value> {
    let order = number(&args[0])?;
    if order.abs() > MOST_ORDER {
        return Err(wentle_runtime::Stop::unsupported("a Bessel function of an order over a million", "").into());
    }
    roughly(machine, &args[1], |x| function(order as i32, x))
}
