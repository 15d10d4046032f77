//! The builtin functions: their table, and those for numbers and time.

mod arrays;
mod random;
mod strings;

use std::ops::RangeInclusive;

pub(super) use self::random::Random;
use super::array::{Cell, Key};
use super::machine::{Machine, Run, fatal};
use super::syntax::tree::{Expr, Special};
use super::text::Text;
use super::value::{Value, leading_literal};
use crate::bytes;
use crate::common::time::{Civil, Dialect, Zone};

/// Any number of arguments.
const MANY: usize = usize::MAX;

macro_rules! builtins {
    (posix { $($posix:tt)* } gawk { $($gawk:ident $name:literal $arity:expr;)* }) => {
        builtins!($($posix)* $($gawk $name $arity;)*);

        impl Builtin {
            /// Whether POSIX lacks it, so that a program may use its name for something else.
            pub fn is_extension(self) -> bool {
                matches!(self, $(Self::$gawk)|*)
            }
        }
    };
    ($($variant:ident $name:literal $arity:expr;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Builtin { $($variant,)* }

        impl Builtin {
            pub fn named(name: &[u8]) -> Option<Self> {
                [$(Self::$variant,)*].into_iter().find(|builtin| builtin.name().as_bytes() == name)
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// How many arguments it takes.
            pub fn arity(self) -> RangeInclusive<usize> {
                match self { $(Self::$variant => $arity,)* }
            }
        }
    };
}

builtins! {
    posix {
        Atan2 "atan2" 2..=2; Close "close" 1..=2; Cos "cos" 1..=1; Exp "exp" 1..=1; Fflush "fflush" 0..=1;
        Gsub "gsub" 2..=3; Index "index" 2..=2; Int "int" 1..=1; Length "length" 0..=1; Log "log" 1..=1;
        Match "match" 2..=3; Rand "rand" 0..=0; Sin "sin" 1..=1; Split "split" 2..=4; Sprintf "sprintf" 0..=MANY;
        Sqrt "sqrt" 1..=1; Srand "srand" 0..=1; Sub "sub" 2..=3; Substr "substr" 2..=3; System "system" 1..=1;
        Tolower "tolower" 1..=1; Toupper "toupper" 1..=1;
    }
    gawk {
        And "and" 0..=MANY; Asort "asort" 1..=3; Asorti "asorti" 1..=3; Bindtextdomain "bindtextdomain" 1..=2;
        Compl "compl" 1..=1; Dcgettext "dcgettext" 1..=3; Dcngettext "dcngettext" 3..=5; Gensub "gensub" 3..=4;
        Isarray "isarray" 1..=1; Lshift "lshift" 2..=2; Mkbool "mkbool" 1..=1; Mktime "mktime" 1..=2;
        Or "or" 0..=MANY; Patsplit "patsplit" 2..=4; Rshift "rshift" 2..=2; Strftime "strftime" 0..=3;
        Strtonum "strtonum" 1..=1; Systime "systime" 0..=0; Typeof "typeof" 1..=2; Xor "xor" 0..=MANY;
    }
}

impl Builtin {
    pub fn takes_arrays(self) -> bool {
        use Builtin::*;
        matches!(self, Asort | Asorti | Isarray | Length | Match | Patsplit | Split | Typeof)
    }
}

/// The result of a bit operation, without the high bits that a double could not hold beside the low ones.
fn from_bits(bits: u64) -> f64 {
    let zeros = bits.trailing_zeros().min(63);
    ((bits >> zeros & ((1 << f64::MANTISSA_DIGITS) - 1)) << zeros) as f64
}

impl<'m> Machine<'m, '_> {
    /// Calls a function. The parser has checked the number of arguments.
    #[inline(never)]
    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &'m [Expr]) -> Run<Value> {
        use Builtin::*;
        Ok(match builtin {
            Length => self.length(arguments.first())?.into(),
            Substr => Value::String(self.substr(arguments)?),
            Index => self.index(arguments)?.into(),
            Match => self.find_match(arguments)?.into(),
            Sub | Gsub => self.sub(builtin, arguments)?.into(),
            Gensub => self.gensub(arguments)?,
            Sprintf => Value::String(self.sprintf(arguments)?),
            Tolower | Toupper => Value::String(self.change_case(builtin, &arguments[0])?),
            Split | Patsplit => self.split(builtin, arguments)?.into(),
            Asort | Asorti => self.asort(builtin, arguments)?.into(),
            Isarray => self.cell_of(&arguments[0])?.as_array().is_some().into(),
            Typeof => Value::constant(match self.cell_of(&arguments[0])? {
                Cell::Scalar(value) => value.type_name(),
                cell if cell.as_array().is_some() => "array",
                cell if cell.is_borrowed_scalar() => "unassigned",
                _ => "untyped",
            }),
            Strftime => Value::String(self.strftime(arguments)?),
            _ => Value::Number(self.numeric_builtin(builtin, arguments)?),
        })
    }

    fn numeric_builtin(&mut self, builtin: Builtin, arguments: &'m [Expr]) -> Run<f64> {
        use Builtin::*;
        Ok(match builtin {
            Int => self.number(&arguments[0])?.trunc(),
            Sin => self.number(&arguments[0])?.sin(),
            Cos => self.number(&arguments[0])?.cos(),
            Atan2 => self.number(&arguments[0])?.atan2(self.number(&arguments[1])?),
            Exp | Log | Sqrt => self.partial_function(builtin, &arguments[0])?,
            Rand => self.random.get_or_insert_with(|| Random::new(self.seed as u32)).fraction(),
            Srand => {
                let seed = arguments.first().map_or(Ok(self.seconds_now() as f64), |seed| self.number(seed))?;
                self.random = None;
                std::mem::replace(&mut self.seed, seed as i64) as f64
            }
            Strtonum => match self.evaluate(&arguments[0])? {
                value if value.numeric().is_some() => value.number(),
                value => leading_literal(&self.text_of(value)?).0,
            },
            Systime => self.seconds_now() as f64,
            Mktime => self.mktime(arguments)?,
            Close | System | Fflush => {
                let name = arguments.first().map_or(Ok(Text::EMPTY), |name| self.text(name))?;
                let end = arguments.get(1).map(|end| self.text(end).map(|end| end.to_ascii_lowercase())).transpose()?;
                match builtin {
                    Close => self.close(&name, end.as_deref())?,
                    System => self.system(&name)?,
                    _ => self.flush(&name)?,
                }
            }
            _ => self.bit_operation(builtin, arguments)?,
        })
    }

    /// An argument that may be an array, or untyped.
    fn cell_of(&mut self, argument: &'m Expr) -> Run<Cell> {
        match argument.ungrouped() {
            Expr::Place(place) => self.locate(place).and_then(|slot| self.inspect(&slot)),
            _ => self.evaluate(argument).map(Cell::Scalar),
        }
    }

    fn values(&mut self, arguments: &'m [Expr]) -> Run<Vec<Value>> {
        arguments.iter().map(|argument| self.evaluate(argument)).collect()
    }

    pub(super) fn sprintf(&mut self, arguments: &'m [Expr]) -> Run<Text> {
        let (format, arguments) = arguments.split_first().ok_or_else(|| fatal("sprintf: no arguments"))?;
        let (format, values) = (self.text(format)?, self.values(arguments)?);
        self.format(&format, &values)
    }

    /// The functions that warn about some arguments.
    fn partial_function(&mut self, builtin: Builtin, argument: &'m Expr) -> Run<f64> {
        let number = self.number(argument)?;
        let (result, warning) = match builtin {
            Builtin::Exp => {
                let result = number.exp();
                let is_out_of_range = number.is_finite() && (result == 0.0 || result.is_infinite());
                (result, is_out_of_range.then_some("exp: argument %g is out of range"))
            }
            Builtin::Log if number < 0.0 => (f64::NAN, Some("log: received negative argument %g")),
            Builtin::Log => (number.ln(), None),
            _ if number < 0.0 => (-f64::NAN, Some("sqrt: received negative argument %g")),
            _ => (number.sqrt(), None),
        };
        if let Some(warning) = warning {
            self.warn(&*self.format(warning.as_bytes(), &[Value::Number(number)])?)?;
        }
        Ok(result)
    }

    fn bit_operation(&mut self, builtin: Builtin, arguments: &'m [Expr]) -> Run<f64> {
        let values = self.values(arguments)?;
        if values.len() < 2 && builtin != Builtin::Compl {
            return Err(fatal(bytes![builtin.name(), ": called with less than two arguments"]));
        }
        if let Some(index) = values.iter().rposition(|value| value.number() < 0.0) {
            let (format, shown) = match builtin {
                Builtin::Compl => (bytes!["(%f): negative value is not allowed"], &values[..]),
                Builtin::Lshift | Builtin::Rshift => (bytes!["(%f, %f): negative values are not allowed"], &values[..]),
                _ => (bytes![": argument ", index + 1, " negative value %g is not allowed"], &values[index..]),
            };
            return Err(fatal(bytes![builtin.name(), self.format(&format, shown)?]));
        }
        let bits = values.iter().map(|value| value.number() as u64).reduce(|left, right| match builtin {
            Builtin::And => left & right,
            Builtin::Or => left | right,
            Builtin::Xor => left ^ right,
            Builtin::Lshift => left.unbounded_shl(right.min(64) as u32),
            _ => left.unbounded_shr(right.min(64) as u32),
        });
        let bits = bits.unwrap_or(0);
        Ok(from_bits(if builtin == Builtin::Compl { !bits } else { bits }))
    }

    fn seconds_now(&self) -> i64 {
        self.cx.now().seconds()
    }

    /// UTC if the argument `is_utc` is true, and otherwise the zone of `ENVIRON["TZ"]`.
    fn zone(&mut self, is_utc: Option<&'m Expr>) -> Run<Zone> {
        if is_utc.map_or(Ok(false), |is_utc| self.truth(is_utc))? {
            return Ok(Zone::from_tz(b"GMT0"));
        }
        let name = self.special_element(Special::Environ, &Key::named("TZ"))?;
        Ok(name.map_or_else(|| self.cx.zone(), |name| Zone::from_tz(&name)))
    }

    fn strftime(&mut self, arguments: &'m [Expr]) -> Run<Text> {
        let format = match arguments.first() {
            Some(format) => self.text(format)?,
            None => self.special_element(Special::Procinfo, &Key::named("strftime"))?.unwrap_or(Text::EMPTY),
        };
        let seconds = arguments.get(1).map_or(Ok(self.seconds_now() as f64), |seconds| self.number(seconds))?;
        let time = self.zone(arguments.get(2))?.local(seconds as i64, 0);
        if seconds.is_nan() || !time.civil.fits_in_c() {
            return Ok(Text::EMPTY);
        }
        // The longest conversion, `%c`, is twelve times as long as its spelling.
        self.budget.fits(format.len().saturating_mul(12))?;
        Ok(Text::new(&time.format(&format, Dialect::Libc)?, self.budget)?)
    }

    fn mktime(&mut self, arguments: &'m [Expr]) -> Run<f64> {
        let text = self.text(&arguments[0])?;
        let zone = self.zone(arguments.get(1))?;
        let mut rest = &*text;
        let numbers: Vec<i64> = std::iter::from_fn(|| take_integer(&mut rest)).take(7).collect();
        let Some(civil) = numbers.first_chunk().and_then(|fields| Civil::normalized(*fields)).filter(Civil::fits_in_c)
        else {
            return Ok(-1.0);
        };
        let mut seconds = zone.likeliest(&civil, self.last_offset);
        let is_dst = numbers.get(6).filter(|&&flag| flag >= 0).map(|&flag| flag > 0);
        // The time is meant in the nearest offset of the kind that was asked for.
        if let Some(offset) = is_dst.and_then(|is_dst| zone.nearest_offset(seconds, is_dst)) {
            seconds = civil.seconds() - i64::from(offset.seconds);
        }
        self.last_offset = civil.seconds() - seconds;
        Ok(seconds as f64)
    }
}

/// Reads a decimal integer as `scanf` does.
fn take_integer(rest: &mut &[u8]) -> Option<i64> {
    let text = rest.trim_ascii_start();
    let sign = usize::from(matches!(text.first()?, b'+' | b'-'));
    let (digits, after) = text.split_at(sign + text[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count());
    *rest = after;
    str::from_utf8(digits).ok()?.parse().ok()
}
