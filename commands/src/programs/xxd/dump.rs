//! The dumps that xxd writes.

use std::io::Write;

use super::{Seek, Style, Xxd};
use crate::common::hex::{hex_pair, printable_or_dot};
use crate::{Failure, Input, Output, Result, bytes};

/// An input that ends at the length that was asked for.
struct Source<'a> {
    input: Input<'a>,
    left: u64,
}

impl Source<'_> {
    /// The next `count` bytes, or all that are left.
    fn take(&mut self, count: usize) -> Result<Option<&[u8]>> {
        let count = self.left.min(count as u64) as usize;
        let count = self.input.peek(count)?.len().min(count);
        self.left -= count as u64;
        Ok((count > 0).then(|| self.input.consume(count)))
    }
}

impl Xxd {
    pub(super) fn dump(&self, mut input: Input<'_>, out: &mut Output<'_>) -> Result<()> {
        let start = self.seek.map_or(Ok(0), |seek| seek.apply(&mut input))?;
        let source = Source { input, left: self.length.unwrap_or(u64::MAX) };
        match self.style {
            Style::Plain => self.dump_plain(source, out),
            Style::Include => self.dump_array(source, out),
            Style::Hex | Style::LittleEndian | Style::Bits => self.dump_lines(source, start, out),
        }
    }

    fn digits(&self, byte: u8) -> [u8; 2] {
        if self.has_upper_digits { hex_pair(byte).map(|digit| digit.to_ascii_uppercase()) } else { hex_pair(byte) }
    }

    fn dump_plain(&self, mut source: Source<'_>, out: &mut Output<'_>) -> Result<()> {
        while let Some(bytes) = source.take(if self.columns == 0 { 1 << 12 } else { self.columns })? {
            for piece in bytes.chunks(1 << 12) {
                out.append(|out| out.extend(piece.iter().flat_map(|&byte| self.digits(byte))))?;
            }
            if self.columns > 0 {
                out.write_byte(b'\n')?;
            }
        }
        if self.columns == 0 { out.write_byte(b'\n') } else { Ok(()) }
    }

    fn dump_array(&self, mut source: Source<'_>, out: &mut Output<'_>) -> Result<()> {
        let name = self.name.as_ref().or(self.input.as_ref()).map(|name| self.identifier(name));
        if let Some(name) = &name {
            out.write(bytes!["unsigned char ", name, "[] = {\n"])?;
        }
        let mut count = 0_usize;
        while let Some(&[byte]) = source.take(1)? {
            out.write(match count {
                0 => "  ",
                _ if count.is_multiple_of(self.columns) => ",\n  ",
                _ => ", ",
            })?;
            out.write(if self.has_upper_digits { "0X" } else { "0x" })?;
            out.write(self.digits(byte))?;
            count += 1;
        }
        if count > 0 {
            out.write_byte(b'\n')?;
        }
        let ending = if self.has_capital_names { "_LEN" } else { "_len" };
        name.map_or(Ok(()), |name| out.write(bytes!["};\nunsigned int ", name, ending, " = ", count, ";\n"]))
    }

    fn identifier(&self, name: &[u8]) -> Vec<u8> {
        let mut identifier = bytes![if name.first().is_some_and(u8::is_ascii_digit) { "__" } else { "" }];
        identifier.extend(name.iter().map(|&byte| if byte.is_ascii_alphanumeric() { byte } else { b'_' }));
        if self.has_capital_names {
            identifier.make_ascii_uppercase();
        }
        identifier
    }

    fn dump_lines(&self, mut source: Source<'_>, start: u64, out: &mut Output<'_>) -> Result<()> {
        let mut offset = start.wrapping_add(self.added_offset);
        let mut zero_lines = 0;
        while let Some(bytes) = source.take(self.columns)? {
            if self.skips_zeros && bytes.len() == self.columns && bytes.iter().all(|&byte| byte == 0) {
                zero_lines += 1;
            } else {
                self.print_zeros(std::mem::take(&mut zero_lines), offset, out)?;
                out.append(|out| self.print_line(bytes, offset, out))?;
            }
            offset = offset.wrapping_add(bytes.len() as u64);
        }
        if zero_lines > 0 {
            // The last line is always shown, so that reverting gives a file of the same size.
            self.print_zeros(zero_lines - 1, offset.wrapping_sub(self.columns as u64), out)?;
            self.print_zeros(1, offset, out)?;
        }
        Ok(())
    }

    /// Prints a run of lines of zeros that ends at `end`: its first line, and its second or a `*`.
    fn print_zeros(&self, lines: u64, end: u64, out: &mut Output<'_>) -> Result<()> {
        let print = |lines_back: u64, out: &mut Output<'_>| {
            let offset = end.wrapping_sub(lines_back * self.columns as u64);
            out.append(|out| self.print_line(&vec![0; self.columns], offset, out))
        };
        if lines > 0 {
            print(lines, out)?;
        }
        match lines {
            0 | 1 => Ok(()),
            2 => print(1, out),
            _ => out.write("*\n"),
        }
    }

    fn print_line(&self, bytes: &[u8], offset: u64, out: &mut Vec<u8>) {
        let _ = if self.has_decimal_offsets {
            write!(out, "{:08}: ", offset.cast_signed())
        } else {
            write!(out, "{offset:08x}: ")
        };
        let start = out.len();
        let digits = if self.style == Style::Bits { 8 } else { 2 };
        let column_of = |place: usize| start + digits * place + place / self.group;
        let text = start + digits * self.columns + self.columns.div_ceil(self.group) + 1;
        // A little-endian group that the line cuts short can reach into the text, and beyond it.
        out.resize(text + self.columns + digits * self.group, b' ');
        for (index, &byte) in bytes.iter().enumerate() {
            let place = if self.style == Style::LittleEndian { index ^ (self.group - 1) } else { index };
            let at = column_of(place);
            if self.style == Style::Bits {
                out[at..at + 8].copy_from_slice(&[7, 6, 5, 4, 3, 2, 1, 0].map(|bit| b'0' + (byte >> bit & 1)));
            } else {
                out[at..at + 2].copy_from_slice(&self.digits(byte));
            }
            out[text + index] = printable_or_dot(byte);
        }
        out.truncate(text + bytes.len());
        out.push(b'\n');
    }
}

impl Seek {
    /// Moves to where the dump starts, and gives that offset.
    fn apply(self, input: &mut Input<'_>) -> Result<u64> {
        let cannot = || Failure::fatal("Sorry, cannot seek.").status(4);
        if let Some(file) = input.file() {
            let from = match (self.is_relative, self.is_backward) {
                (true, _) => file.position(),
                (false, true) => file.metadata().size,
                (false, false) => 0,
            };
            let position = from.checked_add_signed(self.distance).ok_or_else(cannot)?;
            file.seek(position);
            return Ok(position);
        }
        let distance = u64::try_from(self.distance).ok().filter(|_| !self.is_backward).ok_or_else(cannot)?;
        let mut left = distance;
        while left > 0 {
            let count = left.min(input.fill()?.len() as u64);
            if count == 0 {
                return Err(cannot());
            }
            input.consume(count as usize);
            left -= count;
        }
        Ok(distance)
    }
}
