//! The Gregorian calendar, extended in both directions, with a year 0.

pub(super) const DAY: i64 = 86_400;
const DAYS_IN_400_YEARS: i64 = 146_097;
/// From 0000-03-01 to 1970-01-01. Years that start in March have their leap day last.
const DAYS_BEFORE_1970: i64 = 719_468;

/// The months' names, from January.
pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The weekdays' names, from Sunday.
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// What a calendar and a clock show, in no particular zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Civil {
    /// The year, in full.
    pub year: i64,
    /// From 1 to 12.
    pub month: u8,
    /// From 1 to 31.
    pub day: u8,
    /// From 0 to 23.
    pub hour: u8,
    /// From 0 to 59.
    pub minute: u8,
    /// From 0 to 59.
    pub second: u8,
}

impl Civil {
    /// What is shown `seconds` after 1970-01-01 00:00:00.
    pub fn from_seconds(seconds: i64) -> Self {
        let days = seconds.div_euclid(DAY) + DAYS_BEFORE_1970;
        let (cycle, in_cycle) = (days.div_euclid(DAYS_IN_400_YEARS), days.rem_euclid(DAYS_IN_400_YEARS));
        let year = (in_cycle - in_cycle / 1460 + in_cycle / 36_524 - in_cycle / 146_096) / 365;
        let since_march = in_cycle - (year * 365 + year / 4 - year / 100);
        let month = (since_march * 5 + 2) / 153;
        let time = seconds.rem_euclid(DAY);
        Self {
            year: cycle * 400 + year + i64::from(month >= 10),
            month: ((month + 2) % 12 + 1) as u8,
            day: (since_march - (month * 153 + 2) / 5 + 1) as u8,
            hour: (time / 3600) as u8,
            minute: (time / 60 % 60) as u8,
            second: (time % 60) as u8,
        }
    }

    /// Carries fields that are out of range, as `mktime` does: month 13 is next January, and day 0 ends the month
    /// before. The fields run from the year to the second. `None` if the result is beyond 64 bits of seconds.
    pub fn normalized([year, month, day, hour, minute, second]: [i64; 6]) -> Option<Self> {
        let months = i128::from(year) * 12 + i128::from(month) - 1;
        let year = i64::try_from(months.div_euclid(12)).ok()?;
        let days = i128::from(days_from_civil(year, months.rem_euclid(12) as u8 + 1, 1)) + i128::from(day) - 1;
        let seconds = ((days * 24 + i128::from(hour)) * 60 + i128::from(minute)) * 60 + i128::from(second);
        seconds.try_into().ok().map(Self::from_seconds)
    }

    /// The seconds since 1970-01-01 00:00:00, saturating.
    pub fn seconds(&self) -> i64 {
        let time = i64::from(self.hour) * 3600 + i64::from(self.minute) * 60 + i64::from(self.second);
        self.days().saturating_mul(DAY).saturating_add(time)
    }

    /// The day of the week, from 0 for Sunday.
    pub fn weekday(&self) -> u8 {
        weekday(self.days())
    }

    /// The day of the year, from 0.
    pub fn year_day(&self) -> u16 {
        (self.days() - days_from_civil(self.year, 1, 1)) as u16
    }

    /// The ISO 8601 year and week, which are those of the week's Thursday.
    pub fn iso_week(&self) -> (i64, u8) {
        let to_thursday = 3 - (i64::from(self.weekday()) + 6) % 7;
        let thursday = Self::from_seconds(self.seconds().saturating_add(to_thursday * DAY));
        (thursday.year, (thursday.year_day() / 7 + 1) as u8)
    }

    /// Whether C's `struct tm` can hold the year. Beyond that, the real tools call a time out of range.
    pub fn fits_in_c(&self) -> bool {
        i32::try_from(self.year.saturating_sub(1900)).is_ok()
    }

    fn days(&self) -> i64 {
        days_from_civil(self.year, self.month, self.day)
    }
}

/// Whether February has 29 days in `year`.
pub fn is_leap(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

/// The length of `month`, which counts from 1.
pub fn days_in_month(year: i64, month: u8) -> u8 {
    match month {
        2 => 28 + u8::from(is_leap(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// The days since 1970-01-01. A year too far away for 64 bits of seconds counts as a nearer one that still is.
pub fn days_from_civil(year: i64, month: u8, day: u8) -> i64 {
    let year = year.clamp(-1 << 48, 1 << 48) - i64::from(month <= 2);
    let since_march = ((i64::from(month) + 9) % 12 * 153 + 2) / 5 + i64::from(day) - 1;
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + since_march - DAYS_BEFORE_1970
}

/// The day of the week, from 0 for Sunday, `days` after 1970-01-01.
pub(super) fn weekday(days: i64) -> u8 {
    (days + 4).rem_euclid(7) as u8
}

#[cfg(test)]
mod tests {
    use chrono::{DateTime, Datelike};

    use super::*;

    #[test]
    fn the_calendar_agrees_with_chrono() {
        for seconds in (-90_000_000_000..90_000_000_000).step_by(9_999_991) {
            let (ours, theirs) = (Civil::from_seconds(seconds), DateTime::from_timestamp(seconds, 0).unwrap());
            assert_eq!((ours.year, ours.year_day().into()), (theirs.year().into(), theirs.ordinal0()));
            assert_eq!((ours.month.into(), ours.day.into()), (theirs.month(), theirs.day()));
            assert_eq!(ours.iso_week(), (theirs.iso_week().year().into(), theirs.iso_week().week() as u8));
            assert_eq!(ours.seconds(), seconds);
        }
    }

    #[test]
    fn fields_carry_and_overflow_is_seen() {
        let carried = Civil::normalized([2023, 15, 0, 24, -1, 0]);
        assert_eq!(carried, Some(Civil { year: 2024, month: 2, day: 29, hour: 23, minute: 59, second: 0 }));
        assert_eq!(Civil::normalized([i64::MAX; 6]), None);
    }
}
