//! Time zones, and conversion both ways between a moment and what a zone's clocks show.

use std::fmt;
use std::sync::Arc;

use chrono::{DateTime, Offset as _, TimeZone};
use chrono_tz::{OffsetComponents, OffsetName, Tz};

use super::civil::{Civil, DAY, days_from_civil, is_leap, weekday};
use super::posix::Rule;

/// The last year for which chrono-tz lists changes of the clocks.
const LAST_LISTED_YEAR: i64 = 2099;

/// A time zone. It is cheap to clone, and UTC by default.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Zone(Definition);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Definition {
    Database(Tz),
    Fixed(Offset),
    Spelled(Arc<Rule>),
}

/// A name that the time zone database lacks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown time zone {0:?}; use a name such as UTC or Europe/Berlin")]
pub struct UnknownZone(String);

/// How a zone's clocks differ from UTC at some moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offset {
    /// Seconds to the east of Greenwich.
    pub seconds: i32,
    /// Whether this is summer time.
    pub is_dst: bool,
    /// What `%Z` prints.
    pub name: Abbreviation,
}

/// The short name of an [`Offset`], such as `CEST` or `+04`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Abbreviation {
    length: u8,
    bytes: [u8; 31],
}

/// A moment, with what the clocks of one zone show at it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalTime {
    /// Seconds since 1970 in UTC.
    pub seconds: i64,
    /// Nanoseconds after those.
    pub nanos: u32,
    /// The local date and time.
    pub civil: Civil,
    /// The zone's offset at that moment.
    pub offset: Offset,
}

/// The moments, in seconds since 1970, at which a zone's clocks show some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolved {
    /// They show it once.
    Once(i64),
    /// They are put back, and show it twice.
    Twice {
        /// Before the change.
        first: i64,
        /// After the change.
        second: i64,
    },
    /// They are put forward over it.
    Skipped {
        /// When they would have shown it without the change. `mktime` gives this one.
        unchanged: i64,
    },
}

impl Resolved {
    /// The only moment, the first of two, or the one that a skipped time would have been.
    pub fn earliest(self) -> i64 {
        match self {
            Self::Once(moment) | Self::Twice { first: moment, .. } | Self::Skipped { unchanged: moment } => moment,
        }
    }
}

impl Default for Zone {
    fn default() -> Self {
        Self::UTC
    }
}

impl Zone {
    /// Coordinated Universal Time.
    pub const UTC: Self = Self(Definition::Database(Tz::UTC));

    /// The zone that the time zone database calls `name`.
    pub fn named(name: &str) -> Result<Self, UnknownZone> {
        name.parse().map(|zone| Self(Definition::Database(zone))).map_err(|_| UnknownZone(name.to_owned()))
    }

    /// The zone that glibc makes of this value of `TZ`. No value is an error.
    pub fn from_tz(value: &[u8]) -> Self {
        let value = value.strip_prefix(b":").unwrap_or(value);
        if value.is_empty() {
            return Self::UTC;
        }
        let name = value.strip_prefix(b"/usr/share/zoneinfo/").unwrap_or(value);
        let name = name.strip_prefix(b"posix/").unwrap_or(name);
        let listed = str::from_utf8(name).ok().and_then(|name| name.parse().ok());
        Self(listed.map_or_else(|| Definition::Spelled(Arc::new(Rule::parse(value))), Definition::Database))
    }

    /// A zone whose clocks never change.
    pub fn fixed(offset: Offset) -> Self {
        Self(Definition::Fixed(offset))
    }

    /// The zone's name in the database, if it comes from there.
    pub fn name(&self) -> Option<&'static str> {
        match self.0 {
            Definition::Database(zone) => Some(zone.name()),
            _ => None,
        }
    }

    /// The offset of summer time, or of standard time, that is nearest to `seconds` within a year.
    pub fn nearest_offset(&self, seconds: i64, is_dst: bool) -> Option<Offset> {
        let months = (0..=12).flat_map(|month| [-month, month]);
        months.map(|month| self.offset_at(seconds + month * 30 * 86400)).find(|offset| offset.is_dst == is_dst)
    }

    /// The offset in force `seconds` after 1970.
    pub fn offset_at(&self, seconds: i64) -> Offset {
        match &self.0 {
            Definition::Database(zone) => database_offset(*zone, seconds),
            Definition::Fixed(offset) => *offset,
            Definition::Spelled(rule) => rule.offset_at(seconds),
        }
    }

    /// What the clocks show at a moment. See [`Civil::fits_in_c`] for the range that the real tools accept.
    pub fn local(&self, seconds: i64, nanos: u32) -> LocalTime {
        let offset = self.offset_at(seconds);
        LocalTime { seconds, nanos, civil: Civil::from_seconds(seconds.saturating_add(offset.seconds.into())), offset }
    }

    /// When the clocks show `civil`.
    pub fn resolve(&self, civil: &Civil) -> Resolved {
        let shown = civil.seconds();
        let under_offset_at = |moment: i64| shown.saturating_sub(self.offset_at(moment).seconds.into());
        // No offset exceeds a day by much, and no zone changes its clocks twice in four days.
        let [first, second] = [-2 * DAY, 2 * DAY].map(|distance| under_offset_at(shown.saturating_add(distance)));
        match [first, second].map(|moment| under_offset_at(moment) == moment) {
            [true, true] if first != second => Resolved::Twice { first, second },
            [true, _] => Resolved::Once(first),
            [false, true] => Resolved::Once(second),
            [false, false] => Resolved::Skipped { unchanged: first },
        }
    }

    /// The moment that `mktime` gives for `civil`. Between two, it goes by the offset of its last answer, at first 0.
    pub fn likeliest(&self, civil: &Civil, last_offset: i64) -> i64 {
        match self.resolve(civil) {
            Resolved::Twice { .. } => {
                civil.seconds() - i64::from(self.offset_at(civil.seconds() - last_offset).seconds)
            }
            other => other.earliest(),
        }
    }
}

pub(super) fn database_offset(zone: Tz, seconds: i64) -> Offset {
    let moment = DateTime::from_timestamp(within_listed_years(seconds), 0).unwrap_or(DateTime::<chrono::Utc>::MIN_UTC);
    let offset = zone.offset_from_utc_datetime(&moment.naive_utc());
    let seconds = offset.fix().local_minus_utc();
    let name = offset.abbreviation().map_or_else(|| numeric_name(seconds), |name| Abbreviation::new(name.as_bytes()));
    Offset { seconds, is_dst: !offset.dst_offset().is_zero(), name }
}

/// Moves a moment of the far future into a listed year with the same calendar, where the same rules hold.
fn within_listed_years(seconds: i64) -> i64 {
    let new_year = |year| days_from_civil(year, 1, 1);
    if seconds < new_year(LAST_LISTED_YEAR + 1) * DAY {
        return seconds;
    }
    let year = Civil::from_seconds(seconds).year;
    let calendar = |year| (is_leap(year), weekday(new_year(year)));
    let twin = (1970..=LAST_LISTED_YEAR).rev().find(|&twin| calendar(twin) == calendar(year));
    seconds - (new_year(year) - new_year(twin.unwrap_or(LAST_LISTED_YEAR))) * DAY
}

fn numeric_name(seconds: i32) -> Abbreviation {
    let (sign, size) = (if seconds < 0 { '-' } else { '+' }, seconds.abs());
    let name = format!("{sign}{:02}{:02}{:02}", size / 3600, size / 60 % 60, size % 60);
    let length = if size % 3600 == 0 {
        3
    } else if size % 60 == 0 {
        5
    } else {
        7
    };
    Abbreviation::new(&name.as_bytes()[..length])
}

impl Abbreviation {
    /// Keeps the first 31 bytes of `name`; POSIX promises only 6.
    pub fn new(name: &[u8]) -> Self {
        let mut kept = Self::default();
        let length = name.len().min(kept.bytes.len());
        kept.bytes[..length].copy_from_slice(&name[..length]);
        kept.length = length as u8;
        kept
    }

    /// The name.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }
}

impl fmt::Debug for Abbreviation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        bstr::BStr::new(self.as_bytes()).fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tz_is_read_as_glibc_reads_it() {
        let (june, january, far_june) = (1_781_517_600, 1_767_225_600, 5_000_000_000);
        let cases = [
            ("", june, "UTC", 0),
            (":Europe/Paris", far_june, "CEST", 7200),
            ("Asia/Kathmandu", june, "+0545", 20_700),
            ("America/Sao_Paulo", june, "-03", -10_800),
            ("europe/berlin", june, "europe", 0),
            ("ab", june, "", 0),
            ("UTC+3", june, "UTC", -10_800),
            ("<+03>-3", june, "+03", 10_800),
            ("FOO-3:70:80", june, "FOO", 14_399),
            ("FOO5BAR3", june, "BAR", -10_800),
            ("FOO5BAR,J60,300", january, "FOO", -18_000),
            ("FOO-10BAR,M10.1.0,M4.1.0/3", january, "BAR", 39_600),
        ];
        for (tz, moment, name, seconds) in cases {
            let offset = Zone::from_tz(tz.as_bytes()).offset_at(moment);
            assert_eq!((offset.name, offset.seconds), (Abbreviation::new(name.as_bytes()), seconds), "{tz}");
        }
    }

    #[test]
    fn changes_of_the_clocks_skip_and_repeat_times() {
        for tz in ["Europe/Berlin", "CET-1CEST,M3.5.0,M10.5.0/3"] {
            let resolve = |month, day| {
                let civil = Civil { year: 2026, month, day, hour: 2, minute: 30, second: 0 };
                Zone::from_tz(tz.as_bytes()).resolve(&civil)
            };
            assert_eq!(resolve(3, 29), Resolved::Skipped { unchanged: 1_774_747_800 });
            assert_eq!(resolve(3, 30), Resolved::Once(1_774_830_600));
            assert_eq!(resolve(10, 25), Resolved::Twice { first: 1_792_888_200, second: 1_792_891_800 });
        }
    }

    #[test]
    fn the_ends_of_time_are_out_of_cs_range() {
        for tz in ["Europe/Berlin", "AAA3BBB,M3.5.0/99999:99999,J1", "AAA-24BBB"] {
            for seconds in [i64::MIN, i64::MAX] {
                let zone = Zone::from_tz(tz.as_bytes());
                let civil = zone.local(seconds, 0).civil;
                assert!(!civil.fits_in_c());
                assert_eq!(zone.resolve(&civil).earliest().signum(), seconds.signum());
            }
        }
    }
}
