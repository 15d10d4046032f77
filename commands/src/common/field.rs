//! The flags, width and precision of a `%` directive, for the programs that describe files: `find` and `stat`.

use crate::{Output, Result};

/// What stands between `%` and the letter of a directive.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Field {
    /// `-`: pad on the right.
    pub left: bool,
    /// `0`: pad a number with zeros.
    pub zeros: bool,
    /// `#`: mark the radix.
    pub alternate: bool,
    /// What comes before a signed number that is not negative: `+`, a space or nothing.
    pub sign: &'static str,
    pub width: usize,
    pub precision: Option<usize>,
}

impl Field {
    /// Reads a field from the start of `text`, where `flags` are the letters that count as flags.
    /// It gives what follows too.
    pub fn parse<'a>(mut text: &'a [u8], flags: &[u8]) -> (Self, &'a [u8]) {
        let mut field = Self::default();
        while let Some((flag, rest)) = text.split_first().filter(|(flag, _)| flags.contains(flag)) {
            match flag {
                b'-' => field.left = true,
                b'0' => field.zeros = true,
                b'#' => field.alternate = true,
                b'+' => field.sign = "+",
                b' ' if field.sign.is_empty() => field.sign = " ",
                _ => {}
            }
            text = rest;
        }
        field.zeros |= text.starts_with(b"0");
        field.width = take_number(&mut text);
        if let Some(rest) = text.strip_prefix(b".") {
            text = rest;
            field.precision = Some(take_number(&mut text));
        }
        (field, text)
    }

    /// Writes as `%s` does, which counts bytes.
    pub fn text(self, out: &mut Output<'_>, text: impl AsRef<[u8]>) -> Result<()> {
        let text = text.as_ref();
        let text = &text[..self.precision.map_or(text.len(), |most| most.min(text.len()))];
        self.padded(out, text.len(), |out| out.write(text))
    }

    /// Writes as `%u` does.
    pub fn unsigned(self, out: &mut Output<'_>, value: u64) -> Result<()> {
        self.integer(out, "", &value.to_string())
    }

    /// Writes as `%d` does.
    pub fn signed(self, out: &mut Output<'_>, value: i64) -> Result<()> {
        self.integer(out, if value < 0 { "-" } else { self.sign }, &value.unsigned_abs().to_string())
    }

    /// Writes as `%o` does.
    pub fn octal(self, out: &mut Output<'_>, value: u32) -> Result<()> {
        let mark = if self.alternate && value != 0 { "0" } else { "" };
        self.integer(out, "", &format!("{mark}{value:o}"))
    }

    /// Writes as `%x` does.
    pub fn hex(self, out: &mut Output<'_>, value: u32) -> Result<()> {
        self.integer(out, if self.alternate && value != 0 { "0x" } else { "" }, &format!("{value:x}"))
    }

    /// Writes a number that has its precision already, but for `more_zeros` at its end.
    pub fn decimal(self, out: &mut Output<'_>, sign: &str, digits: &str, more_zeros: usize) -> Result<()> {
        let length = more_zeros.saturating_add(sign.len() + digits.len());
        let zeros = if self.zeros && !self.left { self.width.saturating_sub(length) } else { 0 };
        self.padded(out, length + zeros, |out| {
            out.write(sign)?;
            out.pad(b'0', zeros)?;
            out.write(digits)?;
            out.pad(b'0', more_zeros)
        })
    }

    fn integer(self, out: &mut Output<'_>, prefix: &str, digits: &str) -> Result<()> {
        let Some(precision) = self.precision else { return self.decimal(out, prefix, digits, 0) };
        let digits = if precision == 0 && digits == "0" { "" } else { digits };
        self.padded(out, precision.max(digits.len()).saturating_add(prefix.len()), |out| {
            out.write(prefix)?;
            out.pad(b'0', precision.saturating_sub(digits.len()))?;
            out.write(digits)
        })
    }

    fn padded(self, out: &mut Output<'_>, length: usize, body: impl FnOnce(&mut Output) -> Result<()>) -> Result<()> {
        let spaces = self.width.saturating_sub(length);
        let (before, after) = if self.left { (0, spaces) } else { (spaces, 0) };
        out.pad(b' ', before)?;
        body(out)?;
        out.pad(b' ', after)
    }
}

fn take_number(text: &mut &[u8]) -> usize {
    let digits;
    (digits, *text) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    digits.iter().fold(0, |value: usize, digit| value.saturating_mul(10).saturating_add(usize::from(digit - b'0')))
}
