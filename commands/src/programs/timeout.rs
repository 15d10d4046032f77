//! `timeout`: runs a command as a task beside its own, so that even a busy loop can be ended.

use std::time::Duration;

use wentle_runtime::{Exit, Job, Signal};

use super::env::cannot_run;
use super::sleep::parse_interval;
use crate::common::signal::{self, Action};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, Started, options};

pub(super) const SPEC: Spec = Spec::new(
    "timeout",
    "[OPTION]... DURATION COMMAND [ARG]...",
    "Run a command, and end it if it takes too long. The status is then 124.",
    Flag::TABLE,
    prepare,
)
.details("A duration may end in s (the default), m, h or d, and 0 is none. The call's own time limit still holds.")
.trouble(125);

options! {
    enum Flag {
        Foreground "-f --foreground" "stay alive when the signal is KILL";
        KillAfter "-k --kill-after=DURATION" "send KILL if the command lasts this long after the first signal";
        Preserve "-p --preserve-status" "end with the command's status even if it took too long";
        Signal "-s --signal=SIGNAL" "send SIGNAL in place of TERM";
        Verbose "-v --verbose" "say which signal is sent";
    }
}

const TIMED_OUT: u8 = 124;

struct Timeout {
    duration: Duration,
    signal: Signal,
    kill_after: Duration,
    flags: Vec<Flag>,
    command: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let interval = |text: &[u8]| {
        parse_interval(text)
            .ok_or_else(|| Failure::usage(format!("invalid time interval {}", args.charset.quote(text))))
    };
    let (mut signal, mut kill_after, mut flags) = (Signal::TERM, Duration::ZERO, Vec::new());
    let mut getopt = args.getopt().in_order();
    while let Some(flag) = getopt.next_flag()? {
        let value = getopt.value();
        match flag {
            Flag::KillAfter => kill_after = interval(value)?,
            Flag::Signal => {
                let invalid = || Failure::usage(format!("{}: invalid signal", args.charset.quote(value)));
                signal = parse_signal(value).ok_or_else(invalid)?;
            }
            _ => flags.push(flag),
        }
    }
    let operands = getopt.operands();
    let [duration, command @ ..] = &operands[..] else { return Err(Failure::usage("")) };
    if command.is_empty() {
        return Err(Failure::usage(""));
    }
    if signal::default_action(signal) == Action::Suspend {
        return Err(Failure::unsupported("suspending a process", "send TERM or KILL"));
    }
    Ok(Box::new(Timeout { duration: interval(duration)?, signal, kill_after, flags, command: command.to_vec() }))
}

/// A name, a number, or the status of a command that the signal has ended.
fn parse_signal(text: &[u8]) -> Option<Signal> {
    match str::from_utf8(text).ok().and_then(|digits| digits.parse::<u8>().ok()) {
        Some(number) => Some(Signal(number & 0x7F)).filter(|signal| signal.0 <= signal::LAST),
        None => signal::named(text),
    }
}

impl Invocation for Timeout {
    fn effects(&self, effects: &mut Effects) {
        effects.commands.push(Started::exactly(self.command.clone()));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let job = match cx.start(cx.launch(self.command.clone()))? {
            Ok(job) => job,
            Err(errno) => return Err(cannot_run("failed to run command ", &cx.charset.quote(&self.command[0]), errno)),
        };
        if !self.outlasts(cx, &job, self.duration, self.signal)? {
            return match cx.task.join(&job)? {
                Exit::Code(status) => Ok(status),
                Exit::Signal(signal) => Err(Failure::Signal(signal)),
            };
        }
        let is_killed = self.signal == Signal::KILL || self.outlasts(cx, &job, self.kill_after, Signal::KILL)?;
        let exit = cx.task.join(&job)?;
        if is_killed && !self.flags.contains(&Flag::Foreground) {
            // The signal goes to the whole process group, and this one cannot be ignored.
            return Err(Failure::Signal(Signal::KILL));
        }
        Ok(if is_killed || self.flags.contains(&Flag::Preserve) { exit.status() } else { TIMED_OUT })
    }
}

impl Timeout {
    /// Whether the command still runs after `duration`, in which case it is sent `signal`.
    fn outlasts(&self, cx: &mut Context<'_>, job: &Job, duration: Duration, signal: Signal) -> Result<bool> {
        if cx.task.join_any(std::slice::from_ref(job), Some(duration).filter(|duration| !duration.is_zero()))?.is_some()
        {
            return Ok(false);
        }
        if self.flags.contains(&Flag::Verbose) {
            let name = signal::name(signal).unwrap_or_else(|| signal.0.to_string());
            cx.warn(format!("sending signal {name} to command {}", cx.charset.quote(&self.command[0])))?;
        }
        if signal::default_action(signal) == Action::Terminate {
            job.kill(signal);
        }
        Ok(true)
    }
}
