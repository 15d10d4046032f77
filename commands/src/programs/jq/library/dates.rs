//! The builtins for dates. A broken-down time is an array: year, month from 0, day, hour, minute, second, weekday
//! and day of the year.

use super::Native::Function;
use super::{Table, strptime};
use crate::common::time::{Abbreviation, Civil, Dialect, Offset, Zone};
use crate::programs::jq::escape::{Eval, allot, error};
use crate::programs::jq::eval::Machine;
use crate::programs::jq::value::Value;

pub const TABLE: Table = &[
    ("now", 0, Function(|m, _, _| Ok(((m.world.now().0 / 1000) as f64 / 1e6).into()))),
    ("gmtime", 0, Function(|_, input, _| break_down("gmtime", &input, &greenwich()))),
    ("localtime", 0, Function(|m, input, _| break_down("localtime", &input, &m.world.zone()))),
    ("mktime", 0, Function(mktime)),
    ("strftime", 1, Function(|m, input, args| strftime(m, "strftime", &input, &args[0], &greenwich()))),
    ("strflocaltime", 1, Function(|m, input, args| strftime(m, "strflocaltime", &input, &args[0], &m.world.zone()))),
    ("strptime", 1, Function(strptime::strptime)),
];

fn greenwich() -> Zone {
    Zone::fixed(Offset { seconds: 0, is_dst: false, name: Abbreviation::new(b"GMT") })
}

fn civil_at(seconds: f64, zone: &Zone) -> Eval<Civil> {
    let civil = Some(seconds).filter(|seconds| seconds.abs() < 1e17).map(|seconds| zone.local(seconds as i64, 0).civil);
    civil.filter(Civil::fits_in_c).ok_or_else(|| error("error converting number of seconds since epoch to datetime"))
}

pub fn fields(civil: &Civil) -> [i64; 8] {
    let [month, day, hour, minute, second, weekday] =
        [civil.month - 1, civil.day, civil.hour, civil.minute, civil.second, civil.weekday()].map(i64::from);
    [civil.year, month, day, hour, minute, second, weekday, civil.year_day().into()]
}

fn break_down(name: &str, input: &Value, zone: &Zone) -> Eval<Value> {
    let seconds = input.as_f64().ok_or_else(|| error(format!("{name}() requires numeric inputs")))?;
    let mut fields = fields(&civil_at(seconds, zone)?).map(|field| field as f64);
    fields[5] += seconds - seconds.floor();
    Ok(fields.into_iter().collect())
}

/// The time that an array spells. Fields that it lacks are zero, and one that is too large carries over.
fn put_together(fields: &[Value]) -> Option<Civil> {
    let mut numbers = [1900, 0, 0, 0, 0, 0, 0, 0];
    for (number, field) in numbers.iter_mut().zip(fields) {
        *number = i64::from(field.as_f64().filter(|field| !field.is_nan())? as i32);
    }
    let [year, month, day, hour, minute, second, ..] = numbers;
    Civil::normalized([year, month + 1, day, hour, minute, second])
}

fn mktime(_: &Machine<'_>, input: Value, _: &[Value]) -> Eval<Value> {
    let fields = input.as_array().ok_or_else(|| error("mktime requires array inputs"))?;
    match put_together(fields).ok_or_else(|| error("mktime requires parsed datetime inputs"))?.seconds() {
        // C's `timegm` cannot tell this moment from a failure.
        -1 => Err(error("invalid gmtime representation")),
        seconds => Ok(seconds.into()),
    }
}

fn strftime(machine: &Machine<'_>, name: &str, input: &Value, format: &Value, zone: &Zone) -> Eval<Value> {
    let civil = match input.as_f64() {
        Some(seconds) => Some(civil_at(seconds, zone)?),
        None => input.as_array().and_then(put_together),
    };
    let civil = civil.ok_or_else(|| error(format!("{name}/1 requires parsed datetime inputs")))?;
    let format = format.as_str().ok_or_else(|| error(format!("{name}/1 requires a string format")))?;
    allot(machine.task, 16 * format.len())?;
    let mut time = zone.local(zone.resolve(&civil).earliest(), 0);
    if name == "strftime" && format.contains("%s") {
        // For `%s` the C library takes the fields as local standard time.
        let offset = machine.world.zone().nearest_offset(time.seconds, false);
        time.seconds -= offset.map_or(0, |offset| i64::from(offset.seconds));
    }
    Ok(Value::lossy(&time.format(format.as_bytes(), Dialect::Libc)?))
}
