//! Dates: the calendar, time zones as glibc reads them from `TZ`, and `strftime`.
//!
//! A moment is a count of seconds since 1970 with nanoseconds apart, because `date` reaches years that 64 bits of
//! nanoseconds cannot.

mod civil;
mod parse;
mod posix;
mod strftime;
mod zone;

pub use civil::{Civil, MONTHS, WEEKDAYS, days_from_civil, days_in_month, is_leap};
pub use parse::{Moment, parse_date};
pub use strftime::Dialect;
pub use zone::{Abbreviation, LocalTime, Offset, Resolved, UnknownZone, Zone};
