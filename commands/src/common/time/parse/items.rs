//! The items of a date string, which come in any order: a date, a time, a zone, a weekday and shifts.

use super::lexer::Token::{self, *};
use super::lexer::{DAYS, Number, SECONDS};

pub(super) const NANOS: i128 = 1_000_000_000;

/// What a date string says. Naming any of the optional items twice is a mistake.
#[derive(Default)]
pub(super) struct Items {
    pub year: Option<i64>,
    /// The month and the day.
    pub date: Option<[i64; 2]>,
    /// The hour, the minute, and the nanoseconds in that minute.
    pub time: Option<(i64, i64, i128)>,
    pub zone: Option<NamedZone>,
    /// Which one, and the day from Sunday.
    pub weekday: Option<(i64, i64)>,
    /// From the years to the seconds.
    pub shift: [i64; 6],
    pub shift_nanos: i128,
    pub is_shifted: bool,
}

#[derive(Clone, Copy)]
pub(super) enum NamedZone {
    /// Minutes to the east.
    Fixed(i64),
    /// The zone in force, perhaps said to be in or out of summer time.
    Local(Option<bool>),
}

/// The tokens after an item, or `None` if it is not valid.
type Rest<'a> = Option<&'a [Token]>;

impl Items {
    pub fn read(mut tokens: &[Token]) -> Option<Self> {
        let mut items = Self::default();
        while !tokens.is_empty() {
            tokens = items.item(tokens)?;
        }
        Some(items)
    }

    fn item<'a>(&mut self, tokens: &'a [Token]) -> Rest<'a> {
        let (read, used) = match *tokens {
            [Unsigned(number), Signed(count), Unit(field, size), ..] => {
                (self.number(number).and_then(|()| self.shift_by(field, size, count.value)), 3)
            }
            [Unsigned(year), Signed(month), Signed(day), ref rest @ ..] => {
                self.set_date(Some(year), month.value.checked_neg()?, day.value.checked_neg()?)?;
                return match rest {
                    [Mark(b'T'), time @ ..] => self.time(time, false),
                    _ => Some(rest),
                };
            }
            [Unsigned(_), Meridian(_) | Mark(b':') | Signed(_), ..] => return self.time(tokens, true),
            [Unsigned(_), Mark(b'/') | Month(_), ..] | [Month(_) | Dotted(..), ..] => return self.date(tokens),
            [Unsigned(Number { value: nth, .. }) | Ordinal(nth), Weekday(day), ..] => {
                (once(&mut self.weekday, (nth, day)), 2)
            }
            [Weekday(day), Mark(b','), ..] => (once(&mut self.weekday, (0, day)), 2),
            [Weekday(day), ..] => (once(&mut self.weekday, (0, day)), 1),
            [Unsigned(_) | Signed(_) | Ordinal(_) | Decimal(..), Unit(..), ..] | [Unit(..), ..] => {
                return self.relative(tokens);
            }
            [DayShift(days), ..] => (self.shift_by(DAYS, 1, days), 1),
            [Unsigned(number), ..] => (self.number(number), 1),
            _ => return self.zone(tokens),
        };
        read.map(|()| &tokens[used..])
    }

    fn date<'a>(&mut self, tokens: &'a [Token]) -> Rest<'a> {
        let (year, month, day, used) = match *tokens {
            [Unsigned(a), Mark(b'/'), Unsigned(b), Mark(b'/'), Unsigned(c), ..] => match a.digits {
                4.. => (Some(a), b.value, c.value, 5),
                _ => (Some(c), a.value, b.value, 5),
            },
            [Unsigned(month), Mark(b'/'), Unsigned(day), ..] => (None, month.value, day.value, 3),
            [Unsigned(day), Month(month), Signed(year), ..] => (Some(negated(year)?), month, day.value, 3),
            [Unsigned(day), Month(month), Unsigned(year), ..] => (Some(year), month, day.value, 3),
            [Month(month), Signed(day), Signed(year), ..] => (Some(negated(year)?), month, negated(day)?.value, 3),
            [Month(month), Unsigned(day), Mark(b','), Unsigned(year), ..] => (Some(year), month, day.value, 4),
            [Unsigned(day), Month(month), ..] | [Month(month), Unsigned(day), ..] => (None, month, day.value, 2),
            [Dotted(day, month), Unsigned(year), ..] => (Some(year), month, day, 2),
            [Dotted(day, month), ..] => (None, month, day, 1),
            _ => return None,
        };
        self.set_date(year, month, day).map(|()| &tokens[used..])
    }

    fn set_date(&mut self, year: Option<Number>, month: i64, day: i64) -> Option<()> {
        self.year = year.map(full_year);
        once(&mut self.date, [month, day])
    }

    fn time<'a>(&mut self, tokens: &'a [Token], allows_meridian: bool) -> Rest<'a> {
        let (hour, minute, nanos, rest) = match *tokens {
            [Unsigned(hour), Mark(b':'), Unsigned(minute), ref rest @ ..] => match *rest {
                [Mark(b':'), Unsigned(second), ..] => {
                    (hour, minute.value, i128::from(second.value) * NANOS, &rest[2..])
                }
                [Mark(b':'), Decimal(nanos, false), ..] => (hour, minute.value, nanos, &rest[2..]),
                _ => (hour, minute.value, 0, rest),
            },
            [Unsigned(hour), Meridian(_) | Signed(_), ..] => (hour, 0, 0, &tokens[1..]),
            _ => return None,
        };
        let (hour, rest) = match *rest {
            [Meridian(half), ..] if allows_meridian && (1..=12).contains(&hour.value) => {
                (hour.value % 12 + half, &rest[1..])
            }
            [Signed(_), ..] => (hour.value, self.offset(0, rest)?),
            _ => (hour.value, rest),
        };
        once(&mut self.time, (hour, minute, nanos)).map(|()| rest)
    }

    fn zone<'a>(&mut self, tokens: &'a [Token]) -> Rest<'a> {
        let (zone, used) = match *tokens {
            [LocalZone(_), Dst, ..] => (NamedZone::Local(Some(true)), 2),
            [LocalZone(is_dst), ..] => (NamedZone::Local(is_dst), 1),
            [Zone(minutes), Signed(count), Unit(field, size), ..] => {
                self.shift_by(field, size, count.value)?;
                (NamedZone::Fixed(minutes), 3)
            }
            [Zone(minutes), Signed(_), ..] => return self.offset(minutes, &tokens[1..]),
            [Zone(minutes), Dst, ..] => (NamedZone::Fixed(minutes + 60), 2),
            [Zone(minutes) | SummerZone(minutes), ..] => (NamedZone::Fixed(minutes), 1),
            [Mark(b'T'), ..] => (NamedZone::Fixed(-7 * 60), 1),
            _ => return None,
        };
        once(&mut self.zone, zone).map(|()| &tokens[used..])
    }

    /// Reads `+2`, `+0200` or `+02:00`, as a distance from `base`.
    fn offset<'a>(&mut self, base: i64, tokens: &'a [Token]) -> Rest<'a> {
        let (hours, minutes, used) = match *tokens {
            [Signed(hours), Mark(b':'), Unsigned(minutes), ..] => {
                (hours.value, if hours.is_negative { -minutes.value } else { minutes.value }, 3)
            }
            [Signed(hours), ..] if hours.digits <= 2 => (hours.value, 0, 1),
            [Signed(both), ..] => (both.value / 100, both.value % 100, 1),
            _ => return None,
        };
        let minutes =
            hours.checked_mul(60)?.checked_add(minutes).filter(|minutes| minutes.unsigned_abs() <= 24 * 60)?;
        once(&mut self.zone, NamedZone::Fixed(base + minutes)).map(|()| &tokens[used..])
    }

    fn relative<'a>(&mut self, tokens: &'a [Token]) -> Rest<'a> {
        let (amount, rest) = tokens.split_at(if matches!(tokens[0], Unit(..)) { 1 } else { 2 });
        let (sign, rest) = if let [Direction(sign), rest @ ..] = rest { (*sign, rest) } else { (1, rest) };
        match *amount {
            [Unit(field, size)] => self.shift_by(field, size, sign)?,
            [Unsigned(Number { value, .. }) | Signed(Number { value, .. }) | Ordinal(value), Unit(field, size)] => {
                self.shift_by(field, size, value.checked_mul(sign)?)?;
            }
            [Decimal(nanos, _), Unit(SECONDS, _)] => {
                self.shift_nanos = self.shift_nanos.checked_add(nanos * i128::from(sign))?;
                self.is_shifted = true;
            }
            _ => return None,
        }
        Some(rest)
    }

    fn shift_by(&mut self, field: usize, size: i64, count: i64) -> Option<()> {
        self.shift[field] = self.shift[field].checked_add(count.checked_mul(size)?)?;
        self.is_shifted = true;
        Some(())
    }

    /// A number on its own is the year of an earlier date, a date such as `20260615`, or a time such as `1430`.
    fn number(&mut self, number: Number) -> Option<()> {
        let Number { value, digits, .. } = number;
        let lacks_year = self.date.is_some() && self.year.is_none() && !self.is_shifted;
        match digits {
            _ if lacks_year && (self.time.is_some() || digits > 2) => once(&mut self.year, full_year(number)),
            5.. => {
                let year = Number { value: value / 10_000, digits: digits - 4, ..number };
                self.set_date(Some(year), value / 100 % 100, value % 100)
            }
            3 | 4 => once(&mut self.time, (value / 100, value % 100, 0)),
            _ => once(&mut self.time, (value, 0, 0)),
        }
    }
}

fn once<T>(item: &mut Option<T>, value: T) -> Option<()> {
    item.replace(value).is_none().then_some(())
}

/// A number after a hyphen, which was read as its sign.
fn negated(number: Number) -> Option<Number> {
    Some(Number { value: number.value.checked_neg()?, ..number })
}

fn full_year(year: Number) -> i64 {
    match (year.digits, year.value) {
        (2, 0..69) => year.value + 2000,
        (2, 69..) => year.value + 1900,
        _ => year.value,
    }
}
