//! The keyword `time`. Only elapsed time is measured: the processor times are zero.

use std::time::Duration;

use wentle_commands::bytes;

use super::{Flow, Interpreter, Unwind};
use crate::syntax::ast::TimeFormat;

const DEFAULT: &[u8] = b"\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS";
const POSIX: &[u8] = b"real %2R\nuser %2U\nsys %2S";

impl Interpreter<'_> {
    #[cold]
    pub(super) fn timed(&mut self, format: TimeFormat, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let start = self.task.budget().elapsed();
        let result = work(self);
        if let Err(Unwind::Halt(_) | Unwind::Signal(_) | Unwind::Return(_)) = result {
            return result;
        }
        let format = match format {
            TimeFormat::Posix => POSIX,
            TimeFormat::Default => self.state.variables.value(b"TIMEFORMAT").unwrap_or(DEFAULT),
        };
        match report(format, self.task.budget().elapsed().saturating_sub(start)) {
            Ok(_) if format.is_empty() => {}
            Ok(text) => self.write_stderr(text)?,
            Err(letter) => self.error(bytes!["TIMEFORMAT: `", [letter], "': invalid format character"])?,
        }
        result
    }
}

/// Fills in a `TIMEFORMAT`, or gives its first wrong letter.
fn report(format: &[u8], real: Duration) -> Result<Vec<u8>, u8> {
    let mut text = Vec::new();
    let mut rest = format.iter().copied().peekable();
    while let Some(byte) = rest.next() {
        if byte != b'%' || rest.peek().is_none() || rest.next_if_eq(&b'%').is_some() {
            text.push(byte);
        } else if rest.next_if_eq(&b'P').is_some() {
            text.extend(b"0.00");
        } else {
            let places = rest.next_if(u8::is_ascii_digit).map_or(3, |digit| usize::from(digit - b'0').min(3));
            let is_long = rest.next_if_eq(&b'l').is_some();
            let time = match rest.next().unwrap_or(0) {
                b'R' | b'E' => real,
                b'U' | b'S' => Duration::ZERO,
                letter => return Err(letter),
            };
            let fraction = &format!(".{:03}", time.subsec_millis())[..if places == 0 { 0 } else { places + 1 }];
            let seconds = time.as_secs();
            text.extend(match is_long {
                true => bytes![seconds / 60, "m", seconds % 60, fraction, "s"],
                false => bytes![seconds, fraction],
            });
        }
    }
    text.push(b'\n');
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_chooses_the_places_and_the_minutes() {
        let text = report(b"%R %0R %1lR %9lU %% %", Duration::from_millis(61_289));
        assert_eq!(text.as_deref(), Ok(&b"61.289 61 1m1.2s 0m0.000s % %\n"[..]));
        assert_eq!(report(b"%2x", Duration::ZERO), Err(b'x'));
    }
}
