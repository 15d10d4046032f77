//! `kill`, which reaches only the shells and jobs of its own call.

use wentle_commands::bytes;
use wentle_runtime::{Signal, Stop};

use super::jobs::find_job;
use super::{Args, Builtin, Failure, Outcome, number};
use crate::exec::{Event, Interpreter, signal};
use crate::options::Opt;

pub static KILL: Builtin = Builtin::new(
    "kill",
    "[-s sigspec | -n signum | -sigspec] pid | jobspec ... or kill -l [sigspec]",
    "Sends a signal, TERM by default, to a job or a shell of this call. -l names the signals.",
    kill,
);

fn kill(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    args.operands()?;
    let (mut words, mut name, mut is_listing) = (args.words, None, false);
    while let [word, rest @ ..] = words {
        let before = std::mem::replace(&mut words, rest);
        match word.as_slice() {
            b"--" => break,
            b"-l" | b"-L" => is_listing = true,
            b"-s" | b"-n" => {
                let missing = || Failure::error(bytes![word, ": option requires an argument"]);
                name = Some(words.split_off_first().ok_or_else(missing)?.as_slice());
            }
            [b'-', b's', b'A'..=b'Z' | b'a'..=b'z', ..] | [b'-', b'n', b'0'..=b'9', ..] => name = Some(&word[2..]),
            [b'-', spec @ ..] if name.is_none() => name = Some(spec),
            _ => {
                words = before;
                break;
            }
        }
    }
    if is_listing {
        return list(shell, args, words);
    }
    let signal = match Event::parse(name.unwrap_or(b"TERM")) {
        Some(Event::Exit) => Signal(0),
        Some(Event::Signal(number)) => Signal(number),
        _ => return Err(Failure::error(bytes![name.unwrap_or_default(), ": invalid signal specification"])),
    };
    if words.is_empty() {
        return Err(Failure::Usage(Vec::new()));
    }
    shell.refuse_if_interactive("sending a signal")?;
    let mut status = 1;
    for target in words {
        match send(shell, args, target, signal)? {
            Ok(()) => status = 0,
            Err(problem) => args.warn(shell, problem)?,
        }
    }
    // Those that it has ended are gone by the next command.
    shell.task.end_turn()?;
    Ok(status)
}

fn send(shell: &Interpreter<'_>, args: Args<'_>, target: &[u8], signal: Signal) -> Outcome<Result<(), Vec<u8>>> {
    let pids = match number(target) {
        Some(-1 | 0) => {
            return Err(Stop::unsupported("signalling a group of processes", "use `kill $(jobs -p)`").into());
        }
        Some(group @ ..0) if let Some(job) = shell.now.jobs.own().find(|job| job.leads_group(group.unsigned_abs())) => {
            job.children.iter().map(|child| child.pid.into()).collect()
        }
        Some(pid) => vec![pid],
        None if target.starts_with(b"%") => match find_job(shell, args, target)? {
            Some(job) => job.children.iter().map(|child| child.pid.into()).collect(),
            None => return Ok(Err(bytes![target, ": no such job"])),
        },
        None if target.is_empty() => return Ok(Err(bytes!["`': not a pid or valid job spec"])),
        None => return Ok(Err(bytes![target, ": arguments must be process or job IDs"])),
    };
    let mut is_delivered = target.starts_with(b"%");
    for process in pids.iter().filter_map(|&pid| shell.now.process.find(pid.try_into().ok()?)) {
        process.receive(signal, shell.task)?;
        is_delivered = true;
    }
    Ok(if is_delivered { Ok(()) } else { Err(bytes!["(", pids[0], ") - No such process"]) })
}

/// Prints the name of each number, which may be an exit status, and the number of each name.
fn list(shell: &Interpreter<'_>, args: Args<'_>, words: &[Vec<u8>]) -> Outcome {
    if words.is_empty() && shell.is_on(Opt::Posix) {
        let names: Vec<_> = (1..=signal::LAST).filter_map(|number| signal::name(Signal(number))).collect();
        shell.print(names.join(" ") + "\n")?;
    } else if words.is_empty() {
        shell.print(signal::listing())?;
    }
    let mut status = 0;
    for word in words {
        let value = number(word).map(|value| if value > 128 { value - 128 } else { value });
        let text = match (value, Event::parse(&value.map_or_else(|| word.clone(), |value| bytes![value]))) {
            (Some(32 | 33), _) => continue,
            (Some(_), Some(event)) => event.name(),
            (None, Some(Event::Exit)) => 0.to_string(),
            (None, Some(Event::Signal(number))) => number.to_string(),
            _ => {
                status = args.warn(shell, bytes![word, ": invalid signal specification"]).map(|()| 1)?;
                continue;
            }
        };
        shell.print(text + "\n")?;
    }
    Ok(status)
}
