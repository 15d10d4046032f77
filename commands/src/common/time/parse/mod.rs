//! GNU's date strings, as `date -d`, `touch -d` and `find -newermt` read them.

mod items;
mod lexer;

use wentle_vfs::Time;

use self::items::{Items, NANOS, NamedZone};
use self::lexer::Token;
use super::civil::DAY;
use super::{Abbreviation, Civil, Offset, Zone};

/// A moment in time, of a wider range than a file's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// Seconds since 1970 in UTC.
    pub seconds: i64,
    /// Nanoseconds after those.
    pub nanos: u32,
}

impl From<Time> for Moment {
    fn from(time: Time) -> Self {
        Self { seconds: time.seconds(), nanos: time.nanos() }
    }
}

impl Moment {
    fn from_nanos(nanos: i128) -> Option<Self> {
        Some(Self { seconds: nanos.div_euclid(NANOS).try_into().ok()?, nanos: nanos.rem_euclid(NANOS) as u32 })
    }
}

/// The moment that `text` names, or `None` if it is not a valid date. What it leaves out is taken from `now` as the
/// clocks of `zone` show it, unless it starts with `TZ="…"`.
pub fn parse_date(text: &[u8], now: Moment, zone: &Zone) -> Option<Moment> {
    let (zone, text) = leading_zone(text.trim_ascii_start()).unwrap_or_else(|| (zone.clone(), text));
    let tokens = lexer::tokens(text, &offsets_of_the_year(&zone, now.seconds))?;
    match *tokens {
        [Token::Mark(b'@'), Token::Unsigned(n) | Token::Signed(n)] => Some(Moment { seconds: n.value, nanos: 0 }),
        [Token::Mark(b'@'), Token::Decimal(nanos, _)] => Moment::from_nanos(nanos),
        _ => resolve(&Items::read(&tokens)?, now, zone),
    }
}

fn leading_zone(text: &[u8]) -> Option<(Zone, &[u8])> {
    let (mut rest, mut name) = (text.strip_prefix(b"TZ=\"")?, Vec::new());
    loop {
        match *rest.split_off_first()? {
            b'"' => return Some((Zone::from_tz(&name), rest)),
            b'\\' => name.push(*rest.split_off_first().filter(|byte| matches!(byte, b'\\' | b'"'))?),
            byte => name.push(byte),
        }
    }
}

/// The offset in force, and the one that the clocks are next put to.
fn offsets_of_the_year(zone: &Zone, now: i64) -> Vec<Offset> {
    let current = zone.offset_at(now);
    let mut quarters = (1..4).map(|quarter| zone.offset_at(now.saturating_add(quarter * 90 * DAY)));
    let other = quarters.find(|offset| offset.is_dst != current.is_dst);
    std::iter::once(current).chain(other).collect()
}

fn resolve(items: &Items, now: Moment, zone: Zone) -> Option<Moment> {
    let today = zone.local(now.seconds, now.nanos);
    let is_absolute = items.date.is_some() || items.weekday.is_some() || items.time.is_some();
    let (zone, is_dst) = match items.zone {
        Some(NamedZone::Fixed(minutes)) => {
            (Zone::fixed(Offset { seconds: minutes as i32 * 60, is_dst: false, name: Abbreviation::new(b"") }), None)
        }
        Some(NamedZone::Local(Some(is_dst))) => (zone, Some(is_dst)),
        _ => (zone, (!is_absolute).then_some(today.offset.is_dst)),
    };
    let mut fields = fields_of(&today.civil);
    let (hour, minute, nanos) = match items.time {
        Some(time) => time,
        None if items.is_shifted && !is_absolute => {
            (fields[3], fields[4], i128::from(fields[5]) * NANOS + i128::from(now.nanos))
        }
        None => (0, 0, 0),
    };
    let [month, day] = items.date.unwrap_or([fields[1], fields[2]]);
    fields = [items.year.unwrap_or(fields[0]), month, day, hour, minute, (nanos / NANOS).try_into().ok()?];

    let mut clocks = Clocks { zone, offset: 0 };
    let (mut seconds, shown) = clocks.when(fields, is_dst)?;
    if fields_of(&shown) != fields {
        return None;
    }
    if let Some((nth, weekday)) = items.weekday.filter(|_| items.date.is_none()) {
        let ahead = (weekday - i64::from(shown.weekday())).rem_euclid(7);
        let weeks = nth - i64::from(nth > 0 && ahead > 0);
        fields[2] = weeks.checked_mul(7)?.checked_add(fields[2] + ahead)?;
        let shown;
        (seconds, shown) = clocks.when(fields, None)?;
        fields[..3].copy_from_slice(&fields_of(&shown)[..3]);
    }
    let [years, months, days, hours, minutes, more] = items.shift;
    if [years, months, days] != [0; 3] {
        for (field, shift) in fields.iter_mut().zip([years, months, days]) {
            *field = field.checked_add(shift)?;
        }
        (seconds, _) = clocks.when(fields, is_dst)?;
    }
    let seconds = i128::from(seconds) + (i128::from(hours) * 60 + i128::from(minutes)) * 60 + i128::from(more);
    Moment::from_nanos((seconds * NANOS + nanos % NANOS).checked_add(items.shift_nanos)?)
}

fn fields_of(civil: &Civil) -> [i64; 6] {
    [civil.year, civil.month.into(), civil.day.into(), civil.hour.into(), civil.minute.into(), civil.second.into()]
}

/// Turns what clocks show into moments, with the choices that `mktime` makes.
struct Clocks {
    zone: Zone,
    /// The offset of the last answer, which decides between two moments that look the same.
    offset: i64,
}

impl Clocks {
    /// When the clocks show `fields`, read as summer time or not if `is_dst` says so, and what they show then.
    fn when(&mut self, fields: [i64; 6], is_dst: Option<bool>) -> Option<(i64, Civil)> {
        let civil = Civil::normalized(fields).filter(Civil::fits_in_c)?;
        let wall = civil.seconds();
        let mut seconds = self.zone.likeliest(&civil, self.offset);
        let found = self.zone.offset_at(seconds);
        if let Some(is_dst) = is_dst.filter(|&is_dst| is_dst != found.is_dst || wall - seconds != found.seconds.into())
        {
            let weeks = (1..=380).flat_map(|week| [-week, week]);
            let mut nearby = weeks.map(|week| self.zone.offset_at(seconds + week * 7 * DAY));
            let assumed = found.seconds + if is_dst { 3600 } else { -3600 };
            seconds = wall - i64::from(nearby.find(|near| near.is_dst == is_dst).map_or(assumed, |near| near.seconds));
        }
        self.offset = wall - seconds;
        Some((seconds, self.zone.local(seconds, 0).civil))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::common::time::Dialect;

    #[test]
    fn dates_are_read_as_gnu_date_reads_them() {
        let zone = Zone::from_tz(b"Europe/Berlin");
        let monday_noon = Moment { seconds: 1_781_517_600, nanos: 0 };
        for (text, expected) in [
            ("", "2026-06-15 00:00:00 CEST"),
            ("15.6.26", "2026-06-15 00:00:00 CEST"),
            ("2020-01-01T10:30+0530", "2020-01-01 06:00:00 CET"),
            ("Tue, 02 Jun 2026 1:02:03pm GMT", "2026-06-02 15:02:03 CEST"),
            ("TZ=\"Asia/Tokyo\" 09:00 next fri", "2026-06-19 02:00:00 CEST"),
            ("last monday", "2026-06-08 00:00:00 CEST"),
            ("2 weeks ago", "2026-06-01 12:00:00 CEST"),
            ("6 months", "2026-12-15 11:00:00 CET"),
            ("12:00 +1 day", "2026-06-16 13:00:00 CEST"),
            ("2026-10-25 02:30", "2026-10-25 02:30:00 CET"),
            ("2026-10-24 02:30 1 day", "2026-10-25 02:30:00 CEST"),
            ("@-1.5", "1970-01-01 00:59:58 CET"),
            ("2026-03-29 02:30", ""),
            ("2026-07-01 12:00 CET", ""),
            ("2026-02-29", ""),
            ("9223372036854775807 years", ""),
            ("noon", ""),
        ] {
            let moment = parse_date(text.as_bytes(), monday_noon, &zone);
            let shown = moment.map(|at| zone.local(at.seconds, 0).format(b"%F %T %Z", Dialect::Coreutils).unwrap());
            assert_eq!(String::from_utf8(shown.unwrap_or_default()).unwrap(), expected, "{text}");
        }
    }
}
