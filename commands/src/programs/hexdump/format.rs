//! hexdump's format strings: reads one, and prints a block by it.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::common::dump::{CONTROL_NAMES, escaped};
use crate::common::hex::printable_or_dot;
use crate::common::printf::{Directive, Layout, take_number};
use crate::{Context, Failure, Output, Result, bytes};

/// Units that go through one block together. Each format starts again at the block's first byte.
pub(super) struct Format(Vec<Unit>);

/// `COUNT/SIZE "TEXT"`.
struct Unit {
    count: Option<usize>,
    /// How many bytes one repetition takes.
    size: usize,
    pieces: Vec<Piece>,
}

enum Piece {
    Text(Vec<u8>),
    Field { layout: Layout, conversion: Conversion, size: usize },
}

#[derive(Clone, Copy)]
enum Conversion {
    /// With its letter in printf.
    Integer(u8),
    Offset(u8),
    /// `%_A`, which is printed once, after all the data.
    End(u8),
    Byte,
    Escaped,
    Printable,
    Named,
}

impl Format {
    pub fn parse(text: &[u8]) -> Result<Self> {
        let bad = || Failure::fatal(bytes!["bad format {", text, "}"]);
        let number = |rest: &mut &[u8], may_follow: &[u8]| {
            if !rest.first().is_some_and(u8::is_ascii_digit) {
                return Ok(None);
            }
            let number = take_number(rest);
            rest.split_off_first()
                .filter(|next| next.is_ascii_whitespace() || may_follow.contains(next))
                .ok_or_else(bad)?;
            *rest = rest.trim_ascii_start();
            Ok::<_, Failure>(Some(number))
        };
        let mut units = Vec::new();
        let mut rest = text.trim_ascii_start();
        while !rest.is_empty() {
            let count = number(&mut rest, b"/")?;
            rest = rest.strip_prefix(b"/").unwrap_or(rest).trim_ascii_start();
            let size = number(&mut rest, b"")?.filter(|&size| size > 0);
            let (quoted, after) =
                rest.strip_prefix(b"\"").and_then(|rest| rest.split_once_str("\"")).ok_or_else(bad)?;
            units.push(Unit::parse(count, size, &unescaped(quoted))?);
            rest = after.trim_ascii_start();
        }
        Ok(Self(units))
    }

    /// How many bytes it takes.
    pub fn size(&self) -> usize {
        self.0.iter().fold(0, |sum, unit| unit.size.saturating_mul(unit.count.unwrap_or(1)).saturating_add(sum))
    }

    /// Repeats a last unit that has no count until it fills a block.
    pub fn stretch(&mut self, block: usize) {
        let spare = block - self.size();
        if let Some(unit) = self.0.last_mut().filter(|unit| unit.size > 0) {
            unit.count.get_or_insert(1 + spare / unit.size);
        }
    }

    pub fn print(&self, cx: &mut Context<'_>, block: &[u8], offset: u64) -> Result<()> {
        let mut at = 0;
        for unit in self.0.iter().take_while(|unit| !unit.is_end()) {
            let count = unit.count.unwrap_or(1);
            for repetition in 1..=count {
                cx.task.tick()?;
                for (index, piece) in (1..).zip(&unit.pieces) {
                    let is_last = count > 1 && repetition == count && index == unit.pieces.len();
                    match piece {
                        Piece::Text(text) if is_last && text.last().is_some_and(u8::is_ascii_whitespace) => {
                            cx.out.write(&text[..text.len() - 1])?;
                        }
                        Piece::Text(text) => cx.out.write(text)?,
                        Piece::Field { layout, conversion, size } => {
                            match block.get(at..block.len().min(at + size)).filter(|_| at < block.len()) {
                                Some(bytes) => {
                                    conversion.print(layout, bytes, *size, offset + at as u64, &mut cx.out)?
                                }
                                None if self.is_just_past(block, at) => {
                                    conversion.print(layout, &[], *size, offset + at as u64, &mut cx.out)?;
                                }
                                None => cx.out.pad(b' ', layout.width)?,
                            }
                            at += size;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether this is the end of a block that the data fills, where an offset can still be printed.
    fn is_just_past(&self, block: &[u8], at: usize) -> bool {
        at == block.len() && at == self.size()
    }

    pub fn has_end(&self) -> bool {
        self.0.iter().any(Unit::is_end)
    }

    /// Prints the unit that has `%_A`.
    pub fn print_end(&self, offset: u64, out: &mut Output<'_>) -> Result<()> {
        for piece in self.0.iter().rfind(|unit| unit.is_end()).into_iter().flat_map(|unit| &unit.pieces) {
            match piece {
                Piece::Text(text) => out.write(text)?,
                Piece::Field { layout, conversion, .. } => conversion.print(layout, &[], 0, offset, out)?,
            }
        }
        Ok(())
    }
}

impl Unit {
    fn parse(count: Option<usize>, given_size: Option<usize>, mut text: &[u8]) -> Result<Self> {
        let mut unit = Self { count, size: 0, pieces: Vec::new() };
        while let Some((before, after)) = text.split_once_str("%") {
            text = after;
            let directive = Directive::parse(&mut text);
            if directive.takes_width || directive.takes_precision || directive.layout.overflows() {
                return Err(Failure::unsupported("this width in a format of hexdump", "write a small number"));
            }
            let conversion = Conversion::take(&mut text)?;
            let size = conversion.size(given_size)?;
            if given_size.is_some() && size > 0 && unit.size > 0 {
                return Err(Failure::fatal("byte count with multiple conversion characters"));
            }
            unit.size += size;
            unit.pieces
                .extend([Piece::Text(before.to_vec()), Piece::Field { layout: directive.layout, conversion, size }]);
        }
        unit.pieces.push(Piece::Text(text.to_vec()));
        let has_data = unit.size > 0;
        unit.size = given_size.unwrap_or(unit.size);
        if has_data && unit.is_end() {
            return Err(Failure::unsupported("%_A beside data in a unit of hexdump", "give it a format of its own"));
        }
        Ok(unit)
    }

    fn is_end(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Field { conversion: Conversion::End(_), .. }))
    }
}

impl Conversion {
    fn take(text: &mut &[u8]) -> Result<Self> {
        let bad = |len: usize| Failure::fatal(bytes!["bad conversion character %", text[..len.min(text.len())]]);
        let (conversion, len) = match **text {
            [letter @ (b'd' | b'i' | b'o' | b'u' | b'x' | b'X'), ..] => (Self::Integer(letter), 1),
            [b'c', ..] => (Self::Byte, 1),
            [b'_', b'c', ..] => (Self::Escaped, 2),
            [b'_', b'p', ..] => (Self::Printable, 2),
            [b'_', b'u', ..] => (Self::Named, 2),
            [b'_', b'a', letter @ (b'd' | b'o' | b'x'), ..] => (Self::Offset(letter), 3),
            [b'_', b'A', letter @ (b'd' | b'o' | b'x'), ..] => (Self::End(letter), 3),
            [b's' | b'e' | b'E' | b'f' | b'g' | b'G', ..] => {
                return Err(Failure::unsupported("a string or float in a format of hexdump", "use %_p, or `od -t f`"));
            }
            [b'_', b'a' | b'A', ..] => return Err(bad(3)),
            [b'_', ..] => return Err(bad(2)),
            _ => return Err(bad(1)),
        };
        *text = &text[len..];
        if text.starts_with(b"_L") {
            return Err(Failure::unsupported("a colour in a format of hexdump", "leave it out"));
        }
        Ok(conversion)
    }

    fn size(self, given: Option<usize>) -> Result<usize> {
        let name = match (self, given) {
            (Self::Offset(_) | Self::End(_), _) => return Ok(0),
            (Self::Integer(_), None) => return Ok(4),
            (Self::Integer(_), Some(size @ (2 | 4 | 8))) => return Ok(size),
            (_, None | Some(1)) => return Ok(1),
            (Self::Integer(letter), _) => &[letter][..],
            (Self::Byte, _) => b"c",
            (Self::Escaped, _) => b"_c",
            (Self::Printable, _) => b"_p",
            (Self::Named, _) => b"_u",
        };
        Err(Failure::fatal(bytes!["bad byte count for conversion character ", name]))
    }

    /// Prints a field of `size` bytes, of which those after `bytes` are zero.
    fn print(self, layout: &Layout, bytes: &[u8], size: usize, offset: u64, out: &mut Output<'_>) -> Result<()> {
        let number = bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
        let byte = number as u8;
        let text: Cow<'_, [u8]> = match self {
            Self::Offset(b'd') | Self::End(b'd') => return layout.signed(offset.cast_signed()).write(out),
            Self::Offset(letter) | Self::End(letter) => return layout.unsigned(letter, offset).write(out),
            Self::Integer(b'd' | b'i') => {
                let unused = 64 - 8 * size;
                return layout.signed((number << unused).cast_signed() >> unused).write(out);
            }
            Self::Integer(letter) => return layout.unsigned(letter, number).write(out),
            Self::Byte => return layout.whole(&[byte]).write(out),
            Self::Printable => return layout.whole(&[printable_or_dot(byte)]).write(out),
            Self::Escaped | Self::Named if matches!(byte, b' '..=b'~') => return layout.whole(&[byte]).write(out),
            Self::Escaped => escaped(byte).trim_ascii_start().to_vec().into(),
            Self::Named => match byte {
                b'\n' => b"lf".into(),
                ..b' ' => CONTROL_NAMES[usize::from(byte)].as_bytes().into(),
                0x7f => b"del".into(),
                _ => return layout.unsigned(b'x', number).write(out),
            },
        };
        layout.string(&text).write(out)
    }
}

fn unescaped(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.iter().copied();
    let control = |letter| b"abtnvfr".find_byte(letter).map_or(letter, |index| 7 + index as u8);
    std::iter::from_fn(|| {
        bytes.next().map(|byte| if byte == b'\\' { bytes.next().map_or(byte, control) } else { byte })
    })
    .collect()
}
