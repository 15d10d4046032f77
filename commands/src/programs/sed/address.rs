//! Which lines an instruction applies to, and how many lines no instruction can apply to.

use super::script::{Address, Command, Instruction, RangeEnd, Selector};
use crate::Result;

/// What an address is tested against.
pub(super) trait Subject<'p> {
    fn line_number(&self) -> u64;
    fn is_at(&mut self, address: &'p Address) -> Result<bool>;
}

/// How far a range has come.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress {
    Waiting,
    /// With the line at which it ends, if that is counted from its start.
    Open(u64),
    /// A range that starts at a line number does not open again.
    Closed,
}

impl Selector {
    /// Its progress before the first line.
    pub fn initial_progress(&self) -> Progress {
        if matches!(self, Self::Range(Address::Line(0), _)) { Progress::Open(0) } else { Progress::Waiting }
    }

    /// Whether it selects the current line, and its progress after that.
    #[inline]
    pub fn select<'p>(&'p self, progress: Progress, subject: &mut impl Subject<'p>) -> Result<(bool, Progress)> {
        match (self, progress) {
            (Self::All, _) => Ok((true, progress)),
            (Self::One(address), _) => Ok((subject.is_at(address)?, progress)),
            (Self::Range(_, end), Progress::Open(last)) => go_on(end, last, subject),
            (Self::Range(start, end), _) => open(start, end, progress, subject),
        }
    }
}

fn open<'p>(
    start: &'p Address,
    end: &'p RangeEnd,
    progress: Progress,
    subject: &mut impl Subject<'p>,
) -> Result<(bool, Progress)> {
    let line = subject.line_number();
    // A range that missed its first line, after `d` or `n`, opens late.
    let opens = match start {
        Address::Line(first) => progress == Progress::Waiting && line >= *first,
        _ => subject.is_at(start)?,
    };
    match end {
        _ if !opens => Ok((false, progress)),
        RangeEnd::At(Address::Match(_)) => Ok((true, Progress::Open(0))),
        RangeEnd::At(Address::Line(last)) if line > *last => {
            Ok((!matches!(start, Address::Line(first) if *first != line), Progress::Closed))
        }
        RangeEnd::At(_) => go_on(end, 0, subject),
        RangeEnd::After(count) => go_on(end, line.saturating_add(*count), subject),
        RangeEnd::Multiple(0) => go_on(end, line, subject),
        RangeEnd::Multiple(step) => go_on(end, line.saturating_add(step - line % step), subject),
    }
}

fn go_on<'p>(end: &'p RangeEnd, last: u64, subject: &mut impl Subject<'p>) -> Result<(bool, Progress)> {
    let line = subject.line_number();
    let (is_selected, closes) = match end {
        RangeEnd::At(Address::Line(last)) => (line <= *last, line >= *last),
        RangeEnd::At(address) => (true, subject.is_at(address)?),
        RangeEnd::After(_) | RangeEnd::Multiple(_) => (true, line >= last),
    };
    Ok((is_selected, if closes { Progress::Closed } else { Progress::Open(last) }))
}

/// A stretch of input on which the script does nothing.
pub(super) struct Lull {
    /// How many lines it lasts, or `None` if it lasts to the end.
    pub lines: Option<u64>,
    /// Whether the last line of the input ends it early.
    pub ends_at_last: bool,
}

/// The lull that starts after line `line`, if the addresses of the outermost instructions show one.
pub(super) fn lull_after(line: u64, instructions: &[Instruction], progress: &[Progress]) -> Option<Lull> {
    let mut lull = Lull { lines: None, ends_at_last: false };
    let mut index = 0;
    while let Some(instruction) = instructions.get(index) {
        match (&instruction.selector, progress[index]) {
            _ if instruction.is_negated => return None,
            (_, Progress::Open(_)) => return None,
            (Selector::One(Address::Last), _) => lull.ends_at_last = true,
            (Selector::One(Address::Line(past)), _) if *past <= line => {}
            (Selector::Range(Address::Line(_), _), Progress::Closed) => {}
            (Selector::One(Address::Line(first)) | Selector::Range(Address::Line(first), _), _)
                if *first > line + 1 =>
            {
                lull.lines = Some(lull.lines.unwrap_or(u64::MAX).min(first - line - 1));
            }
            _ => return None,
        }
        index = if let Command::Block(end) = instruction.command { end } else { index + 1 };
    }
    Some(lull)
}
