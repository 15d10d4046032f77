//! `expand` and `unexpand`, and the tab stops that both are given.

mod expand;
mod unexpand;

pub(super) use self::expand::SPEC as EXPAND;
pub(super) use self::unexpand::SPEC as UNEXPAND;
use crate::common::charset::Charset;
use crate::{Failure, Result, bytes};

/// Which blanks of a line are converted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Indent,
    WholeLine,
}

#[derive(Default)]
struct Stops {
    columns: Vec<usize>,
    /// `/N`: after those, each multiple of N.
    multiple: Option<usize>,
    /// `+N`: after those, every N columns.
    increment: Option<usize>,
}

impl Stops {
    fn add(&mut self, list: &[u8], charset: Charset) -> Result<()> {
        let (mut mark, mut rest) = (None, list);
        while let [first, after @ ..] = rest {
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let (number, after_number) = rest.split_at(digits);
            match (first, after_number.first()) {
                (b'/' | b'+', _) => (mark, rest) = (Some(*first), after),
                (b',' | b' ' | b'\t', _) => rest = after,
                (_, Some(&late @ (b'/' | b'+'))) => {
                    let rest = charset.quote(after_number);
                    return Err(Failure::fatal(bytes!["'", [late], "' specifier not at start of number: ", rest]));
                }
                (_, Some(b',' | b' ' | b'\t') | None) => {
                    let column = String::from_utf8_lossy(number).parse::<isize>();
                    let column =
                        column.map_err(|_| Failure::fatal(bytes!["tab stop is too large ", charset.quote(number)]))?;
                    self.push(mark, column.unsigned_abs())?;
                    rest = after_number;
                }
                _ => {
                    return Err(Failure::fatal(bytes![
                        "tab size contains invalid character(s): ",
                        charset.quote(after_number)
                    ]));
                }
            }
        }
        Ok(())
    }

    fn push(&mut self, mark: Option<u8>, column: usize) -> Result<()> {
        let Some(mark) = mark else {
            self.columns.push(column);
            return Ok(());
        };
        let step = if mark == b'/' { &mut self.multiple } else { &mut self.increment };
        if step.is_some() {
            return Err(Failure::fatal(bytes!["'", [mark], "' specifier only allowed with the last value"]));
        }
        *step = Some(column).filter(|&column| column > 0);
        Ok(())
    }

    fn checked(mut self) -> Result<Self> {
        for (at, &column) in self.columns.iter().enumerate() {
            if column == 0 {
                return Err(Failure::fatal("tab size cannot be 0"));
            }
            if at > 0 && column <= self.columns[at - 1] {
                return Err(Failure::fatal("tab sizes must be ascending"));
            }
        }
        match (self.multiple, self.increment) {
            (Some(_), Some(_)) => return Err(Failure::fatal("'/' specifier is mutually exclusive with '+'")),
            (None, None) if self.columns.len() <= 1 => self.multiple = self.columns.pop().or(Some(8)),
            _ => {}
        }
        Ok(self)
    }

    /// The first stop after `column`, if there is one.
    fn after(&self, column: usize) -> Option<usize> {
        if let Some(&stop) = self.columns.get(self.columns.partition_point(|&stop| stop <= column)) {
            return Some(stop);
        }
        let step = self.multiple.or(self.increment)?;
        let origin = self.increment.and(self.columns.last()).copied().unwrap_or(0);
        column.checked_add(step - (column - origin) % step)
    }
}
