//! The names of Linux's signals, and what each does to a process that has not asked for anything else.

use wentle_runtime::Signal;

/// `SIGINT`.
pub const INT: Signal = Signal(2);
/// `SIGQUIT`.
pub const QUIT: Signal = Signal(3);
/// `SIGCHLD`.
pub const CHLD: Signal = Signal(17);

/// The highest signal number.
pub const LAST: u8 = 64;
const FIRST_REALTIME: u8 = 34;

/// The name and the description of signals 1 to 31.
const STANDARD: [(&str, &str); 31] = [
    ("HUP", "Hangup"),
    ("INT", "Interrupt"),
    ("QUIT", "Quit"),
    ("ILL", "Illegal instruction"),
    ("TRAP", "Trace/breakpoint trap"),
    ("ABRT", "Aborted"),
    ("BUS", "Bus error"),
    ("FPE", "Floating point exception"),
    ("KILL", "Killed"),
    ("USR1", "User defined signal 1"),
    ("SEGV", "Segmentation fault"),
    ("USR2", "User defined signal 2"),
    ("PIPE", "Broken pipe"),
    ("ALRM", "Alarm clock"),
    ("TERM", "Terminated"),
    ("STKFLT", "Stack fault"),
    ("CHLD", "Child exited"),
    ("CONT", "Continued"),
    ("STOP", "Stopped (signal)"),
    ("TSTP", "Stopped"),
    ("TTIN", "Stopped (tty input)"),
    ("TTOU", "Stopped (tty output)"),
    ("URG", "Urgent I/O condition"),
    ("XCPU", "CPU time limit exceeded"),
    ("XFSZ", "File size limit exceeded"),
    ("VTALRM", "Virtual timer expired"),
    ("PROF", "Profiling timer expired"),
    ("WINCH", "Window changed"),
    ("IO", "I/O possible"),
    ("PWR", "Power failure"),
    ("SYS", "Bad system call"),
];

/// What a signal does unless it is trapped or ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The process ends.
    Terminate,
    /// The process waits for `SIGCONT`.
    Suspend,
    /// The process goes on.
    Nothing,
}

/// What `signal` does unless it is trapped or ignored.
pub fn default_action(signal: Signal) -> Action {
    match signal.0 {
        0 | 17 | 18 | 23 | 28 => Action::Nothing,
        19..=22 => Action::Suspend,
        _ => Action::Terminate,
    }
}

/// The name without `SIG`.
pub fn name(signal: Signal) -> Option<String> {
    Some(match signal.0 {
        number @ 1..=31 => STANDARD[usize::from(number) - 1].0.to_owned(),
        FIRST_REALTIME => "RTMIN".to_owned(),
        number @ 35..=49 => format!("RTMIN+{}", number - FIRST_REALTIME),
        number @ 50..LAST => format!("RTMAX-{}", LAST - number),
        LAST => "RTMAX".to_owned(),
        _ => return None,
    })
}

/// The signal with this name, in any case and with or without `SIG`.
pub fn named(text: &[u8]) -> Option<Signal> {
    let text = text.to_ascii_uppercase();
    let text = text.strip_prefix(b"SIG").unwrap_or(&text);
    (1..=LAST).map(Signal).find(|&signal| name(signal).is_some_and(|name| name.as_bytes() == text))
}

/// What `strsignal` says.
pub fn description(signal: Signal) -> String {
    match signal.0 {
        number @ 1..=31 => STANDARD[usize::from(number) - 1].1.to_owned(),
        number @ FIRST_REALTIME.. => format!("Real-time signal {}", number - FIRST_REALTIME),
        number => format!("Unknown signal {number}"),
    }
}

/// What `kill -l` and `trap -l` print.
pub fn listing() -> String {
    let named = (1..=LAST).filter_map(|number| Some((number, name(Signal(number))?)));
    let cells =
        named.enumerate().map(|(at, (number, name))| format!("{number:2}) SIG{name}{}", ["\t", "\n"][at % 5 / 4]));
    cells.chain(["\n".to_owned()]).collect()
}

/// A set of the signals 1 to [`LAST`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signals(u64);

impl Signals {
    /// Whether it holds none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether it holds `signal`.
    pub fn contains(self, signal: Signal) -> bool {
        self.0 & Self::bit(signal) != 0
    }

    /// The set with `signal`.
    pub fn with(self, signal: Signal) -> Self {
        Self(self.0 | Self::bit(signal))
    }

    /// The set without `signal`.
    pub fn without(self, signal: Signal) -> Self {
        Self(self.0 & !Self::bit(signal))
    }

    /// The member with the lowest number.
    pub fn lowest(self) -> Option<Signal> {
        (!self.is_empty()).then(|| Signal(self.0.trailing_zeros() as u8 + 1))
    }

    fn bit(signal: Signal) -> u64 {
        1u64.checked_shl(u32::from(signal.0).wrapping_sub(1)).unwrap_or(0)
    }
}
