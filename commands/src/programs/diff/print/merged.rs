//! Prints both files merged, through the templates of `-D` and the `--…-format` options.

use super::Printer;
use crate::common::field::Field;
use crate::programs::diff::align::Change;
use crate::programs::diff::script::without_newline;
use crate::{Failure, Result, bytes};

/// Which template serves a line or a group.
const OLD: usize = 0;
const NEW: usize = 1;
const UNCHANGED: usize = 2;
const CHANGED: usize = 3;

/// The part of a conditional that is being read, and whether the text around the conditional is printed.
struct Branch {
    ends_at: u8,
    is_taken: bool,
    is_reached: bool,
}

impl Printer<'_, '_> {
    pub(super) fn merged(&mut self) -> Result<()> {
        let given = &self.settings.templates.groups;
        let [old, new] = [(OLD, b"%<"), (NEW, b"%>")]
            .map(|(kind, usual)| given[kind].as_deref().or(given[CHANGED].as_deref()).unwrap_or(usual));
        let unchanged = given[UNCHANGED].as_deref().unwrap_or(b"%=");
        let changed = given[CHANGED].clone().unwrap_or_else(|| bytes![old, new]);
        for (common, change) in self.stretches() {
            if common.iter().any(|lines| !lines.is_empty()) {
                self.group(unchanged, &common)?;
            }
            match (change[OLD].is_empty(), change[NEW].is_empty()) {
                (true, true) => {}
                (false, true) => self.group(old, &change)?,
                (true, false) => self.group(new, &change)?,
                (false, false) => self.group(&changed, &change)?,
            }
        }
        Ok(())
    }

    fn group(&mut self, mut template: &[u8], group: &Change) -> Result<()> {
        self.task.tick_by(1 + template.len() / 64)?;
        let mut branches = Vec::<Branch>::new();
        while let [byte, rest @ ..] = template {
            template = rest;
            let is_shown = branches.last().is_none_or(|branch| branch.is_reached && branch.is_taken);
            match (*byte, rest) {
                _ if branches.last().is_some_and(|branch| branch.ends_at == *byte) => {
                    let then = branches.pop().filter(|branch| branch.ends_at == b':');
                    branches.extend(then.map(|then| Branch { ends_at: b')', is_taken: !then.is_taken, ..then }));
                }
                (b'%', [b'(', condition @ ..]) => match test(condition, group) {
                    Some((is_taken, rest)) => {
                        branches.push(Branch { ends_at: b':', is_taken, is_reached: is_shown });
                        template = rest;
                    }
                    None if is_shown => self.out.write_byte(b'%')?,
                    None => {}
                },
                (b'%', [sign @ (b'<' | b'>' | b'='), rest @ ..]) => {
                    template = rest;
                    match sign {
                        _ if !is_shown => {}
                        b'<' => self.templated_lines(OLD, OLD, group)?,
                        b'>' => self.templated_lines(NEW, NEW, group)?,
                        _ => self.templated_lines(UNCHANGED, OLD, group)?,
                    }
                }
                (b'%', _) => template = self.directive(rest, is_shown, |letter| quantity(letter, group))?,
                _ if is_shown => self.out.write_byte(*byte)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn templated_lines(&mut self, kind: usize, side: usize, group: &Change) -> Result<()> {
        let whole = self.settings.templates.lines[kind].as_deref().unwrap_or(b"%l\n");
        for (line, number) in self.lines(side, &group[side]).iter().zip(group[side].start + 1..) {
            self.task.tick_by(1 + whole.len() / 64)?;
            let mut template = whole;
            while let [byte, rest @ ..] = template {
                template = match (*byte, rest) {
                    (b'%', [b'L', rest @ ..]) => self.text(line, &[]).map(|()| rest),
                    (b'%', [b'l', rest @ ..]) => self.text(without_newline(line), &[]).map(|()| rest),
                    (b'%', _) => self.directive(rest, true, |letter| (letter == b'n').then_some(number)),
                    _ => self.out.write_byte(*byte).map(|()| rest),
                }?;
            }
        }
        Ok(())
    }

    /// Prints the character or number that follows a `%`, and gives the rest. A `%` that starts nothing stands as it is.
    fn directive<'t>(
        &mut self,
        text: &'t [u8],
        is_shown: bool,
        value: impl Fn(u8) -> Option<usize>,
    ) -> Result<&'t [u8]> {
        let (field, conversion) = Field::parse(text, b"-'0");
        if let [radix @ (b'd' | b'o' | b'x' | b'X'), letter, rest @ ..] = conversion
            && let Some(value) = value(*letter)
        {
            match radix {
                _ if !is_shown => {}
                b'd' => field.unsigned(self.out, value as u64)?,
                b'o' => field.octal(self.out, value as u32)?,
                b'x' => field.hex(self.out, value as u32)?,
                _ => return Err(Failure::unsupported("%X in a format of diff", "use %x or %d")),
            }
            return Ok(rest);
        }
        let (byte, rest) =
            text.strip_prefix(b"%").map(|rest| (b'%', rest)).or(character(conversion)).unwrap_or((b'%', text));
        if is_shown {
            self.out.write_byte(byte)?;
        }
        Ok(rest)
    }
}

/// Reads `c'C'` or `c'\OOO'`.
fn character(text: &[u8]) -> Option<(u8, &[u8])> {
    match text.strip_prefix(b"c'")? {
        [b'\\', octal @ ..] => {
            let digits = octal.iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
            let byte = octal[..digits].iter().fold(0, |byte: u8, digit| (byte << 3) | (digit - b'0'));
            octal[digits..].strip_prefix(b"'").filter(|_| digits > 0).map(|rest| (byte, rest))
        }
        [byte, b'\'', rest @ ..] if *byte != b'\'' => Some((*byte, rest)),
        _ => None,
    }
}

fn quantity(letter: u8, group: &Change) -> Option<usize> {
    let lines = &group[usize::from(letter.is_ascii_uppercase())];
    match letter.to_ascii_lowercase() {
        b'e' => Some(lines.start),
        b'f' => Some(lines.start + 1),
        b'l' => Some(lines.end),
        b'm' => Some(lines.end + 1),
        b'n' => Some(lines.len()),
        _ => None,
    }
}

/// Reads `A=B?`, and says whether it holds.
fn test<'t>(text: &'t [u8], group: &Change) -> Option<(bool, &'t [u8])> {
    let operand = |text: &'t [u8], end: u8| {
        let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let value = if digits == 0 {
            quantity(*text.first()?, group)?
        } else {
            str::from_utf8(&text[..digits]).ok()?.parse().ok()?
        };
        Some((value, text[digits.max(1)..].strip_prefix(&[end])?))
    };
    let (left, rest) = operand(text, b'=')?;
    let (right, rest) = operand(rest, b'?')?;
    Some((left == right, rest))
}
