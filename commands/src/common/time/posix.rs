//! Zones that `TZ` spells out, such as `UTC+3` or `EST5EDT,M3.2.0,M11.1.0`.

use super::civil::{Civil, DAY, days_from_civil, days_in_month, is_leap, weekday};
use super::zone::{Abbreviation, Offset, database_offset};

const HOUR: i32 = 3600;

/// A standard time, and perhaps a summer time with the days on which it starts and ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Rule {
    standard: Offset,
    summer: Option<(Offset, Season)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Season {
    /// What glibc assumes when no days are given.
    AsInNewYork,
    Between(Change, Change),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Change {
    day: Day,
    /// Seconds after that day's midnight, by the clock that is about to be changed.
    time: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Day {
    /// `Jn`: from 1, never counting February 29.
    Julian(i32),
    /// `n`: from 0.
    OfYear(i32),
    /// `Mm.w.d`, where week 5 is the last.
    OfMonth { month: u8, week: u8, weekday: u8 },
}

impl Rule {
    /// Reads as much of `text` as makes sense. Like glibc it never fails: `Mars/Olympus` is UTC by the name `Mars`.
    pub(super) fn parse(text: &[u8]) -> Self {
        let mut text = Text(text);
        let name = text.name();
        let west = name.and_then(|_| text.offset());
        let standard = Offset { seconds: -west.unwrap_or(0), is_dst: false, name: name.unwrap_or_default() };
        let summer = (west.is_some() && !text.0.is_empty()).then(|| text.summer(&standard));
        Self { standard, summer }
    }

    pub(super) fn offset_at(&self, moment: i64) -> Offset {
        let Some((summer, season)) = &self.summer else { return self.standard };
        let in_summer = match season {
            Season::AsInNewYork => {
                let there = moment.saturating_add(i64::from(self.standard.seconds + 5 * HOUR));
                database_offset(chrono_tz::America::New_York, there).is_dst
            }
            Season::Between(start, end) => {
                // glibc applies the rule from 1970 on.
                let year = Civil::from_seconds(moment).year.max(1970);
                let (start, end) = (start.moment(year, &self.standard), end.moment(year, summer));
                if start <= end { (start..end).contains(&moment) } else { !(end..start).contains(&moment) }
            }
        };
        if in_summer { *summer } else { self.standard }
    }
}

impl Change {
    fn moment(self, year: i64, before: &Offset) -> i64 {
        let new_year = days_from_civil(year, 1, 1);
        let day = match self.day {
            Day::Julian(day) => new_year + i64::from(day - 1) + i64::from(day >= 60 && is_leap(year)),
            Day::OfYear(day) => new_year + i64::from(day),
            Day::OfMonth { month, week, weekday: wanted } => {
                let first = days_from_civil(year, month, 1);
                let later = (wanted + 7 - weekday(first)) % 7 + (week - 1) * 7;
                first + i64::from(if later < days_in_month(year, month) { later } else { later - 7 })
            }
        };
        day.saturating_mul(DAY).saturating_add(i64::from(self.time - before.seconds))
    }
}

/// What is left to read.
struct Text<'a>(&'a [u8]);

impl Text<'_> {
    fn eat(&mut self, byte: u8) -> bool {
        self.0.strip_prefix(&[byte]).map(|rest| self.0 = rest).is_some()
    }

    /// Three or more letters, or in angle brackets also digits and signs.
    fn name(&mut self) -> Option<Abbreviation> {
        let (name, rest) = match self.0 {
            [b'<', inner @ ..] => {
                let length = inner.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-".contains(byte));
                let (name, rest) = inner.split_at(length.count());
                (name, rest.strip_prefix(b">")?)
            }
            text => text.split_at(text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()),
        };
        (name.len() >= 3).then(|| {
            self.0 = rest;
            Abbreviation::new(name)
        })
    }

    fn number(&mut self) -> Option<i32> {
        let (digits, rest) = self.0.split_at(self.0.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.0 = rest;
        digits.iter().map(|digit| i32::from(digit - b'0')).reduce(|number, digit| (number * 10 + digit).min(0xffff))
    }

    /// `[+-]h[:m[:s]]` in seconds, with each part held to its maximum.
    fn clock(&mut self, most: [i32; 3]) -> Option<i32> {
        let sign = if !self.eat(b'+') && self.eat(b'-') { -1 } else { 1 };
        let mut seconds = self.number()?.min(most[0]) * HOUR;
        for (most, unit) in [(most[1], 60), (most[2], 1)] {
            if self.0.get(1).is_some_and(u8::is_ascii_digit) && self.eat(b':') {
                seconds += self.number()?.min(most) * unit;
            }
        }
        Some(sign * seconds)
    }

    /// Seconds to the west of Greenwich.
    fn offset(&mut self) -> Option<i32> {
        self.clock([24, 59, 59])
    }

    fn summer(&mut self, standard: &Offset) -> (Offset, Season) {
        let name = self.name();
        let seconds = name.map_or(0, |_| self.offset().map_or(standard.seconds + HOUR, |west| -west));
        let summer = Offset { seconds, is_dst: true, name: name.unwrap_or_default() };
        if name.is_some() && matches!(self.0, b"" | b",") {
            return (summer, Season::AsInNewYork);
        }
        let unreadable = Change { day: Day::OfYear(0), time: 0 };
        let start = self.change(Day::OfMonth { month: 3, week: 2, weekday: 0 });
        let end = start.and_then(|_| self.change(Day::OfMonth { month: 11, week: 1, weekday: 0 }));
        (summer, Season::Between(start.unwrap_or(unreadable), end.unwrap_or(unreadable)))
    }

    fn change(&mut self, default: Day) -> Option<Change> {
        self.eat(b',');
        let day = if self.0.is_empty() { default } else { self.day()? };
        let time = if self.eat(b'/') { self.clock([0xffff; 3]) } else { None };
        Some(Change { day, time: time.unwrap_or(2 * HOUR) })
    }

    fn day(&mut self) -> Option<Day> {
        if self.eat(b'J') {
            return self.number().filter(|day| (1..=365).contains(day)).map(Day::Julian);
        }
        if !self.eat(b'M') {
            return self.number().filter(|&day| day <= 365).map(Day::OfYear);
        }
        let mut part = |range: std::ops::RangeInclusive<i32>| {
            let number = self.number().filter(|number| range.contains(number))?;
            self.eat(b'.');
            Some(number as u8)
        };
        Some(Day::OfMonth { month: part(1..=12)?, week: part(1..=5)?, weekday: part(0..=6)? })
    }
}
