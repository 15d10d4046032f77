//! Sizes as GNU's tools show them: human-readable, or in blocks of a size that the user names.

use std::io::Write;

const PREFIXES: &[u8] = b"KMGTPEZY";

/// What one step from `K` to `M` is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// 1,024, as for `-h`.
    Binary,
    /// 1,000, as for `--si`.
    Decimal,
}

impl Base {
    fn step(self) -> u128 {
        match self {
            Self::Binary => 1024,
            Self::Decimal => 1000,
        }
    }

    fn prefix(self, power: u32) -> u8 {
        if self == Self::Decimal && power == 1 { b'k' } else { PREFIXES[power as usize - 1] }
    }
}

/// The unit in which sizes are shown. Every form rounds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockSize(Unit);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit {
    Human(Base),
    Plain(u64),
    /// Named by a suffix alone, which then follows each size.
    Labelled {
        bytes: u64,
        label: Label,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Label {
    prefix: u8,
    ending: &'static str,
}

/// Why a block size is not valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockSizeError {
    /// It has no number, or the number is 0.
    Invalid,
    /// Something unknown follows the number.
    Suffix,
    /// It does not fit in 64 bits.
    TooLarge,
}

impl BlockSizeError {
    /// GNU's message, where `option` is how the user gave `text`: `--block-size` or `-B`.
    pub fn message(self, option: &str, text: &[u8]) -> Vec<u8> {
        let (before, after) = match self {
            Self::Invalid => ("invalid ", ""),
            Self::Suffix => ("invalid suffix in ", ""),
            Self::TooLarge => ("", " too large"),
        };
        [before.as_bytes(), option.as_bytes(), b" argument '", text, b"'", after.as_bytes()].concat()
    }
}

impl BlockSize {
    /// Single bytes.
    pub const BYTE: Self = Self(Unit::Plain(1));
    /// Blocks of 1,024 bytes, as for `-k`.
    pub const KIB: Self = Self(Unit::Plain(1 << 10));
    /// Blocks of 1,048,576 bytes, as for `du -m`.
    pub const MIB: Self = Self(Unit::Plain(1 << 20));
    /// Whichever power of 1,024 suits each size, as for `-h`.
    pub const HUMAN: Self = Self(Unit::Human(Base::Binary));
    /// Whichever power of 1,000 suits each size, as for `--si`.
    pub const SI: Self = Self(Unit::Human(Base::Decimal));

    /// Reads the argument of `--block-size`.
    pub fn parse(text: &[u8]) -> Result<Self, BlockSizeError> {
        match scan(text) {
            (Some(size), None) => Ok(size),
            (_, error) => Err(error.unwrap_or(BlockSizeError::Invalid)),
        }
    }

    /// The size that the environment asks for. `own` is the program's own variable, such as `DU_BLOCK_SIZE`.
    ///
    /// A value that is not valid is no error there: as much of it counts as can be read.
    pub fn from_environment<V: AsRef<[u8]>>(own: &str, variable: impl Fn(&str) -> Option<V>) -> Self {
        let asked = [own, "BLOCK_SIZE", "BLOCKSIZE"].into_iter().find_map(&variable);
        let default = Self(Unit::Plain(if variable("POSIXLY_CORRECT").is_some() { 512 } else { 1024 }));
        asked.and_then(|text| scan(text.as_ref()).0).unwrap_or(default)
    }

    /// `bytes` in this unit.
    pub fn format(self, bytes: u64) -> String {
        let mut text = Vec::new();
        self.push(bytes, &mut text);
        text.into_iter().map(char::from).collect()
    }

    /// Appends `bytes`, in this unit, to `out`.
    pub fn push(self, bytes: u64, out: &mut Vec<u8>) {
        match self.0 {
            Unit::Human(base) => push_human(bytes.into(), base, out),
            Unit::Plain(block) => push_decimal(bytes.div_ceil(block).into(), out),
            Unit::Labelled { bytes: block, label } => {
                push_decimal(bytes.div_ceil(block).into(), out);
                out.push(label.prefix);
                out.extend_from_slice(label.ending.as_bytes());
            }
        }
    }
}

/// `bytes` as `ls -h` or `ls --si` shows them: `1023`, `1.0K`, `9.9K`, `10K`.
pub fn human(bytes: u64, base: Base) -> String {
    BlockSize(Unit::Human(base)).format(bytes)
}

fn push_decimal(number: u128, out: &mut Vec<u8>) {
    // Writing to a vector cannot fail.
    let _ = write!(out, "{number}");
}

fn push_human(bytes: u128, base: Base, out: &mut Vec<u8>) {
    let step = base.step();
    if bytes < step {
        return push_decimal(bytes, out);
    }
    let mut power = 1;
    while bytes.div_ceil(step.pow(power)) >= step {
        power += 1;
    }
    let tenths = (bytes * 10).div_ceil(step.pow(power));
    if tenths < 100 {
        out.extend([b'0' + (tenths / 10) as u8, b'.', b'0' + (tenths % 10) as u8]);
    } else {
        push_decimal(tenths.div_ceil(10), out);
    }
    out.push(base.prefix(power));
}

/// The size that the start of `text` names, and what is wrong with the whole.
fn scan(text: &[u8]) -> (Option<BlockSize>, Option<BlockSizeError>) {
    // The quote asks for the locale's thousands separator, and these locales have none.
    let text = text.strip_prefix(b"'").unwrap_or(text);
    for (name, size) in [("human-readable", BlockSize::HUMAN), ("si", BlockSize::SI)] {
        if !text.is_empty() && name.as_bytes().starts_with(text) {
            return (Some(size), None);
        }
    }
    let (count, rest) = leading_number(text).map_or((None, text), |(count, rest)| (Some(count), rest));
    let (factor, label, rest) = match leading_suffix(rest) {
        Some((factor, label, rest)) => (factor, Some(label), rest),
        None if count.is_none() => return (None, None),
        None => (1, None, rest),
    };
    let bytes = u64::try_from(count.unwrap_or(1).saturating_mul(factor));
    let error =
        if rest.is_empty() { bytes.err().map(|_| BlockSizeError::TooLarge) } else { Some(BlockSizeError::Suffix) };
    let unit = match (bytes.unwrap_or(u64::MAX), label) {
        (0, _) => return (None, None),
        (bytes, Some(label)) if count.is_none() && error.is_none() => Unit::Labelled { bytes, label },
        (bytes, _) => Unit::Plain(bytes),
    };
    (Some(BlockSize(unit)), error)
}

/// Reads a number as C does, where `0x` and `0` choose the radix, and gives what follows it. A large one saturates.
pub fn leading_number(text: &[u8]) -> Option<(u128, &[u8])> {
    let blanks = text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count();
    let text = &text[blanks..];
    let (radix, text) = match text.strip_prefix(b"+").unwrap_or(text) {
        [b'0', b'x' | b'X', rest @ ..] if rest.first().is_some_and(u8::is_ascii_hexdigit) => (16, rest),
        text @ [b'0', ..] => (8, text),
        text => (10, text),
    };
    let digits = text.iter().map_while(|&byte| char::from(byte).to_digit(radix));
    let (number, length) = digits.fold((0u128, 0), |(number, length), digit| {
        (number.saturating_mul(radix.into()).saturating_add(digit.into()), length + 1)
    });
    (length > 0).then(|| (number, &text[length..]))
}

fn leading_suffix(text: &[u8]) -> Option<(u128, Label, &[u8])> {
    let (&letter, rest) = text.split_first()?;
    let letter = if b"kmgt".contains(&letter) { letter.to_ascii_uppercase() } else { letter };
    let power = PREFIXES.iter().position(|&prefix| prefix == letter)? as u32 + 1;
    let (base, label, rest) = match rest {
        [b'i', b'B', rest @ ..] => (Base::Binary, Label { prefix: letter, ending: "iB" }, rest),
        [b'B', rest @ ..] => (Base::Decimal, Label { prefix: Base::Decimal.prefix(power), ending: "B" }, rest),
        [b'D', rest @ ..] => (Base::Decimal, Label { prefix: letter, ending: "" }, rest),
        _ => (Base::Binary, Label { prefix: letter, ending: "" }, rest),
    };
    Some((base.step().pow(power), label, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn human_sizes_round_up() {
        let sizes = [1023, 1024, 1025, 10239, 10241, 1_048_575, 1_258_291, u64::MAX].map(|n| human(n, Base::Binary));
        assert_eq!(sizes, ["1023", "1.0K", "1.1K", "10K", "11K", "1.0M", "1.2M", "16E"]);
        assert_eq!(human(4096, Base::Decimal), "4.1k");
    }

    #[test]
    fn only_a_suffix_without_a_number_is_shown() {
        let shown = ["K", "1K", "KB", "kiB", "010"].map(|text| BlockSize::parse(text.as_bytes()).unwrap().format(2049));
        assert_eq!(shown, ["3K", "3", "3kB", "3KiB", "257"]);
    }

    #[test]
    fn each_mistake_has_its_error() {
        use BlockSizeError::{Invalid, Suffix, TooLarge};
        let errors = ["", "0K", "1.5K", "16E"].map(|text| BlockSize::parse(text.as_bytes()).unwrap_err());
        assert_eq!(errors, [Invalid, Invalid, Suffix, TooLarge]);
    }
}
