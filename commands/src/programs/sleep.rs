//! `sleep`, during which the call's other tasks run.

use std::time::Duration;

use crate::common::printf::scan_float;
use crate::{Args, Context, Effects, Failure, Invocation, Result, Spec};

pub(super) const SPEC: Spec = Spec::new("sleep", "NUMBER[SUFFIX]...", "Wait for the sum of the times.", &[], prepare)
    .details("A suffix is s for seconds (the default), m, h or d. The wait counts toward the call's time limit.");

struct Sleep(Duration);

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let words = args.operands()?;
    if words.is_empty() {
        return Err(Failure::usage("missing operand"));
    }
    let invalid = words.iter().filter(|word| parse_interval(word).is_none());
    let messages: Vec<_> = invalid.map(|word| format!("invalid time interval {}", args.charset.quote(word))).collect();
    if !messages.is_empty() {
        return Err(Failure::usage(messages.join("\nsleep: ")));
    }
    Ok(Box::new(Sleep(
        words.iter().filter_map(|word| parse_interval(word)).fold(Duration::ZERO, Duration::saturating_add),
    )))
}

/// A number with a unit or none, as `sleep` and `timeout` take it.
pub(super) fn parse_interval(text: &[u8]) -> Option<Duration> {
    let scanned = scan_float(text);
    let unit = match scanned.rest {
        b"" | b"s" => 1.0,
        b"m" => 60.0,
        b"h" => 3600.0,
        b"d" => 86400.0,
        _ => return None,
    };
    let seconds = scanned.value.to_f64() * unit;
    let least = Duration::from_nanos(u64::from(seconds > 0.0));
    let duration = Duration::try_from_secs_f64(seconds.abs()).unwrap_or(Duration::MAX).max(least);
    (scanned.rest.len() < text.len() && seconds >= 0.0).then_some(duration)
}

impl Invocation for Sleep {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        cx.task.sleep(self.0)?;
        Ok(0)
    }
}
