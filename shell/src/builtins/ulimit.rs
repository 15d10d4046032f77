//! `ulimit`. The call's budget does the limiting, so a limit is only remembered, and one low enough to bite stops the call.

use std::sync::Arc;

use wentle_commands::bytes;
use wentle_runtime::Stop;

use super::{Args, Builtin, Failure, Outcome, invalid_number};
use crate::exec::Interpreter;

pub static ULIMIT: Builtin = Builtin::new(
    "ulimit",
    "[-SHabcdefiklmnpqrstuvxPRT] [limit]",
    "Prints or sets a limit on resources. A low one on files, memory or time is not supported.",
    ulimit,
);

const UNLIMITED: u64 = u64::MAX;

/// A limit, in the units that `ulimit` shows.
#[derive(Clone, Copy)]
pub struct Limit {
    pub soft: u64,
    pub hard: u64,
}

struct Resource {
    letter: u8,
    name: &'static str,
    unit: &'static str,
    initial: Limit,
    /// Below this, the limit would change what commands do.
    least: u64,
}

const fn resource(letter: u8, name: &'static str, unit: &'static str, soft: u64, hard: u64, least: u64) -> Resource {
    Resource { letter, name, unit, initial: Limit { soft, hard }, least }
}

const RESOURCES: [Resource; 17] = [
    resource(b'R', "real-time non-blocking time", "microseconds, ", UNLIMITED, UNLIMITED, 0),
    resource(b'c', "core file size", "blocks, ", 0, UNLIMITED, 0),
    resource(b'd', "data seg size", "kbytes, ", UNLIMITED, UNLIMITED, 1 << 18),
    resource(b'e', "scheduling priority", "", 0, 0, 0),
    resource(b'f', "file size", "blocks, ", UNLIMITED, UNLIMITED, 1 << 21),
    resource(b'i', "pending signals", "", 65536, 65536, 0),
    resource(b'l', "max locked memory", "kbytes, ", 8192, 8192, 0),
    resource(b'm', "max memory size", "kbytes, ", UNLIMITED, UNLIMITED, 0),
    resource(b'n', "open files", "", 20000, 20000, 32),
    resource(b'p', "pipe size", "512 bytes, ", 8, 8, 0),
    resource(b'q', "POSIX message queues", "bytes, ", 819_200, 819_200, 0),
    resource(b'r', "real-time priority", "", 0, 0, 0),
    resource(b's', "stack size", "kbytes, ", 8192, UNLIMITED, 1024),
    resource(b't', "cpu time", "seconds, ", UNLIMITED, UNLIMITED, 10),
    resource(b'u', "max user processes", "", 65536, 65536, 1024),
    resource(b'v', "virtual memory", "kbytes, ", UNLIMITED, UNLIMITED, 1 << 18),
    resource(b'x', "file locks", "", UNLIMITED, UNLIMITED, 0),
];

#[derive(Clone, Copy, Default)]
struct Sides {
    soft: bool,
    hard: bool,
}

/// A resource's letter, and the value to give it.
type Request<'a> = (u8, Option<&'a [u8]>);

fn ulimit(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let (sides, mut requests) = parse(args)?;
    if requests.iter().any(|&(letter, _)| letter == b'a') {
        requests = RESOURCES.iter().map(|resource| (resource.letter, None)).collect();
    }
    for &(letter, value) in &requests {
        let Some(resource) = RESOURCES.iter().find(|resource| resource.letter == letter) else { continue };
        let limit = shell.state.limits.get(&letter).copied().unwrap_or(resource.initial);
        if let Some(value) = value {
            let changed = resource.change(limit, sides, value)?;
            Arc::make_mut(&mut shell.state.limits).insert(letter, changed);
            continue;
        }
        let label = if requests.len() > 1 { resource.label() } else { String::new() };
        match if sides.hard && !sides.soft { limit.hard } else { limit.soft } {
            UNLIMITED => shell.print(format!("{label}unlimited\n"))?,
            value => shell.print(format!("{label}{value}\n"))?,
        }
    }
    Ok(0)
}

/// Each resource's option takes a value if one follows.
fn parse(args: Args<'_>) -> Outcome<(Sides, Vec<Request<'_>>)> {
    let (mut sides, mut requests, mut words) = (Sides::default(), Vec::new(), args.words);
    while let Some([b'-', cluster @ ..]) = words.first().map(Vec::as_slice).filter(|word| word.len() > 1) {
        words = &words[1..];
        match cluster {
            b"-" => break,
            b"-help" => return Err(Failure::Help),
            _ => {}
        }
        let mut cluster = cluster;
        while let Some(&letter) = cluster.split_off_first() {
            match letter {
                b'S' => sides.soft = true,
                b'H' => sides.hard = true,
                b'a' => requests.push((letter, None)),
                _ if !RESOURCES.iter().any(|resource| resource.letter == letter) => {
                    return Err(Failure::Usage(bytes!["-", [letter], ": invalid option"]));
                }
                _ if !cluster.is_empty() => requests.push((letter, Some(std::mem::take(&mut cluster)))),
                _ if words.first().is_some_and(|word| !word.starts_with(b"-")) => {
                    requests.push((letter, words.split_off_first().map(Vec::as_slice)));
                }
                _ => requests.push((letter, None)),
            }
        }
    }
    let operand = words.first().map(Vec::as_slice);
    match requests.last_mut() {
        Some((_, value)) => *value = value.or(operand),
        None => requests.push((b'f', operand)),
    }
    Ok((sides, requests))
}

impl Resource {
    fn label(&self) -> String {
        format!("{:20} {:>20}", self.name, format!("({}-{}) ", self.unit, char::from(self.letter)))
    }

    fn value(&self, limit: Limit, word: &[u8]) -> Outcome<u64> {
        let most = if matches!(self.unit, "blocks, " | "kbytes, ") { UNLIMITED >> 10 } else { UNLIMITED >> 1 };
        match word {
            b"unlimited" => Ok(UNLIMITED),
            b"soft" => Ok(limit.soft),
            b"hard" => Ok(limit.hard),
            _ if !word.iter().all(u8::is_ascii_digit) => Err(Failure::error(invalid_number(word))),
            _ => word
                .iter()
                .try_fold(0u64, |value, digit| value.checked_mul(10)?.checked_add(u64::from(digit - b'0')))
                .filter(|&value| value <= most)
                .ok_or_else(|| Failure::error(bytes![word, ": limit out of range"])),
        }
    }

    fn change(&self, old: Limit, sides: Sides, word: &[u8]) -> Outcome<Limit> {
        let value = self.value(old, word)?;
        let soft = if sides.soft || !sides.hard { value } else { old.soft };
        let hard = if sides.hard || !sides.soft { value } else { old.hard };
        let refuse = |reason: &str| Err(Failure::error(format!("{}: cannot modify limit: {reason}", self.name)));
        if soft > hard || self.letter == b'p' {
            return refuse("Invalid argument");
        }
        if hard > old.hard {
            return refuse("Operation not permitted");
        }
        if soft < self.least {
            let what = format_args!("`ulimit -{}` below {}", char::from(self.letter), self.least);
            return Err(Stop::unsupported(what, "leave it out: the call has limits of its own").into());
        }
        Ok(Limit { soft, hard })
    }
}
