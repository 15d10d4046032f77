//! `xxd -r`: reads a dump, however it was edited, and writes its bytes at their offsets.

use super::{Style, Xxd};
use crate::common::hex::hex_value;
use crate::{Failure, Input, Output, Result};

/// Where in a line the reader is.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// Before its first digit.
    Lead,
    Offset,
    Data,
    /// After the data, in the text or a comment.
    Rest,
}

struct Reverter<'o, 'a> {
    out: &'o mut Output<'a>,
    /// How many bytes a line may have, unless the dump is plain.
    columns: Option<usize>,
    part: Part,
    bytes_in_line: usize,
    /// The first digit of a byte.
    high: Option<u8>,
    /// How many characters in a row were not digits. The end of a byte counts as one, and three end the data.
    gap: u8,
    /// What `-s` adds to each offset.
    base: i64,
    wanted: i64,
    position: i64,
}

impl Xxd {
    pub(super) fn revert(&self, mut input: Input<'_>, out: &mut Output<'_>) -> Result<()> {
        let columns = match self.style {
            Style::Hex => Some(self.columns),
            Style::Plain => None,
            _ => return Err(Failure::fatal("Sorry, cannot revert this type of hexdump").status(255)),
        };
        if let Some(file) = input.file() {
            file.seek(0);
        }
        let base = self.seek.map_or(0, |seek| seek.distance);
        let part = Part::Lead;
        let mut reverter =
            Reverter { out, columns, part, bytes_in_line: 0, high: None, gap: 1, base, wanted: 0, position: 0 };
        while let Some(block) = input.block()? {
            block.iter().try_for_each(|&character| reverter.read(character))?;
        }
        out.flush()?;
        if let Some(file) = out.stream().file() {
            file.seek(file.metadata().size);
        }
        Ok(())
    }
}

impl Reverter<'_, '_> {
    fn read(&mut self, character: u8) -> Result<()> {
        let digit = hex_value(character);
        match (self.part, digit) {
            (Part::Rest, _) if character == b'\n' => self.start_line(),
            (Part::Rest, _) | (Part::Lead, None) => {}
            _ if character == b'\r' || self.columns.is_none() && b" \t\n".contains(&character) => {}
            (Part::Lead | Part::Offset, Some(digit)) if self.columns.is_some() => {
                self.part = Part::Offset;
                self.wanted = self.wanted << 4 | i64::from(digit);
            }
            (Part::Offset, _) => (self.part, self.bytes_in_line, self.gap) = (Part::Data, 0, 1),
            (Part::Lead | Part::Data, _) => {
                self.part = Part::Data;
                self.read_data(digit)?;
                if character == b'\n' {
                    self.start_line();
                }
            }
        }
        Ok(())
    }

    fn start_line(&mut self) {
        self.part = Part::Lead;
        if self.columns.is_some() {
            self.wanted = 0;
        }
    }

    fn read_data(&mut self, digit: Option<u8>) -> Result<()> {
        self.move_to(self.base.wrapping_add(self.wanted))?;
        match (self.high.take(), digit) {
            (Some(high), Some(low)) => {
                self.out.write_byte(high << 4 | low)?;
                (self.position, self.wanted) = (self.position.wrapping_add(1), self.wanted.wrapping_add(1));
                self.bytes_in_line += 1;
                self.gap = 1;
            }
            (None, Some(_)) => (self.high, self.gap) = (digit, 0),
            (_, None) => self.gap += 1,
        }
        if self.gap >= 3 || Some(self.bytes_in_line) == self.columns {
            self.part = Part::Rest;
        }
        Ok(())
    }

    /// Seeks in a file, and fills a pipe with zeros.
    fn move_to(&mut self, position: i64) -> Result<()> {
        let distance = position.saturating_sub(std::mem::replace(&mut self.position, position));
        if distance == 0 {
            return Ok(());
        }
        self.out.flush()?;
        let stream = self.out.stream();
        if let Some(file) = stream.file()
            && let Some(target) = file.position().checked_add_signed(distance)
        {
            file.seek(target);
        } else if !stream.is_null() {
            let backwards = |_| Failure::fatal("Sorry, cannot seek backwards.").status(5);
            self.out.pad(0, usize::try_from(distance).map_err(backwards)?)?;
        }
        Ok(())
    }
}
