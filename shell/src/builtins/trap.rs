//! `trap`.

use bstr::ByteSlice;
use wentle_commands::bytes;
use wentle_runtime::Signal;

use super::{Args, Builtin, Failure, Outcome};
use crate::exec::{Event, Interpreter, signal};
use crate::options::Opt;

pub static TRAP: Builtin = Builtin::new(
    "trap",
    "[-lp] [[arg] signal_spec ...]",
    "Runs commands on EXIT, ERR, RETURN, DEBUG or a signal, until the call ends. `-` removes a trap.",
    trap,
)
.special();

fn trap(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("lp")?;
    if options.has(b'l') {
        return shell.print(signal::listing()).map(|()| 0);
    }
    let [first, rest @ ..] = options.operands else {
        let signals = (1..=signal::LAST).map(Event::Signal);
        let mut events = [Event::Exit].into_iter().chain(signals).chain([Event::Debug, Event::Error, Event::Return]);
        let is_wanted = |event| options.has(b'p') || shell.now.traps.action(event).is_some();
        return events.try_for_each(|event| if is_wanted(event) { show(shell, event) } else { Ok(()) }).map(|()| 0);
    };
    let is_event = Event::parse(first).is_some();
    let (action, names) = match rest {
        _ if options.has(b'p') || is_event && first.iter().all(u8::is_ascii_digit) => (None, options.operands),
        [] if is_event && !shell.is_on(Opt::Posix) => (None, options.operands),
        [] => return Err(Failure::Usage(Vec::new())),
        _ => (Some(first.as_slice()).filter(|action| action != b"-"), rest),
    };
    let mut status = 0;
    for name in names {
        match Event::parse(name) {
            Some(event) if options.has(b'p') => show(shell, event)?,
            Some(event) => shell.set_trap(event, action),
            None => status = args.warn(shell, bytes![name, ": invalid signal specification"]).map(|()| 1)?,
        }
    }
    Ok(status)
}

fn show(shell: &Interpreter<'_>, event: Event) -> Outcome<()> {
    let Some(action) = shell.now.traps.action(event) else {
        return if shell.is_on(Opt::Posix) { shell.print(format!("trap -- - {}\n", event.name())) } else { Ok(()) };
    };
    let is_named = matches!(event, Event::Signal(number) if signal::name(Signal(number)).is_some());
    let prefix = if is_named && !shell.is_on(Opt::Posix) { "SIG" } else { "" };
    shell.print(bytes!["trap -- '", action.replace("'", r"'\''"), "' ", prefix, event.name(), "\n"])
}
