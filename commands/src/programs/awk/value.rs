//! Scalar values, and the reading of numbers from text.

use std::rc::Rc;

use super::pattern::Pattern;
use super::text::Text;

#[derive(Clone)]
pub(super) enum Value {
    /// Both 0 and the empty string.
    Unset,
    /// A field beyond the record's end, which is only the empty string.
    MissingField,
    Number(f64),
    String(Text),
    /// Text from outside the program, which counts as a number if it looks like one.
    Input(Text),
    /// `@/…/`.
    Regex(Rc<Pattern>),
}

impl Value {
    pub fn constant(text: impl AsRef<[u8]>) -> Self {
        Self::String(Text::constant(text))
    }

    #[inline]
    pub fn number(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::String(text) | Self::Input(text) => leading_number(text).0,
            Self::Unset | Self::MissingField | Self::Regex(_) => 0.0,
        }
    }

    /// The number, if this is compared as one.
    #[inline]
    pub fn numeric(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Unset => Some(0.0),
            Self::Input(text) => {
                let (number, length) = leading_number(text);
                (length > 0 && text[length..].iter().all(|&byte| is_space(byte))).then_some(number)
            }
            Self::MissingField | Self::String(_) | Self::Regex(_) => None,
        }
    }

    #[inline]
    pub fn is_true(&self) -> bool {
        match self {
            Self::Number(number) => *number != 0.0,
            Self::Unset | Self::MissingField => false,
            Self::String(text) => !text.is_empty(),
            Self::Input(text) => self.numeric().map_or(!text.is_empty(), |number| number != 0.0),
            Self::Regex(pattern) => !pattern.source.is_empty(),
        }
    }

    /// What `typeof` says.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Unset | Self::MissingField => "unassigned",
            Self::Number(_) => "number",
            Self::Input(_) if self.numeric().is_some() => "strnum",
            Self::String(_) | Self::Input(_) => "string",
            Self::Regex(_) => "regexp",
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Number(f64::from(u8::from(truth)))
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// The decimal number that `text` starts with and where it ends, or zeros.
pub(super) fn leading_number(text: &[u8]) -> (f64, usize) {
    const POWERS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let start = text.iter().take_while(|&&byte| is_space(byte)).count();
    let sign = if text.get(start) == Some(&b'-') { -1.0 } else { 1.0 };
    let first = start + usize::from(matches!(text.get(start), Some(b'+' | b'-')));
    let (mut end, mut mantissa, mut point) = (first, 0_u64, None);
    while let Some(&byte) = text.get(end) {
        match byte {
            b'0'..=b'9' => mantissa = mantissa.wrapping_mul(10).wrapping_add(u64::from(byte - b'0')),
            b'.' if point.is_none() => point = Some(end),
            _ => break,
        }
        end += 1;
    }
    let digits = end - first - usize::from(point.is_some());
    if digits == 0 {
        // Only with a sign are these words numbers.
        return match text[first..].trim_ascii_end() {
            word if first > start && word.eq_ignore_ascii_case(b"inf") => (f64::INFINITY.copysign(sign), first + 3),
            word if first > start && word.eq_ignore_ascii_case(b"nan") => (f64::NAN.copysign(sign), first + 3),
            _ => (0.0, 0),
        };
    }
    let exponent = exponent_length(&text[end..]);
    if exponent == 0 && digits < POWERS.len() {
        // Both operands are exact, so the quotient is rounded correctly.
        return (sign * mantissa as f64 / POWERS[point.map_or(0, |point| end - point - 1)], end);
    }
    let number = str::from_utf8(&text[start..end + exponent]).ok().and_then(|digits| digits.parse().ok());
    (number.unwrap_or(0.0), end + exponent)
}

fn exponent_length(text: &[u8]) -> usize {
    let first = match text {
        [b'e' | b'E', b'+' | b'-', ..] => 2,
        [b'e' | b'E', ..] => 1,
        _ => return 0,
    };
    match text[first..].iter().take_while(|byte| byte.is_ascii_digit()).count() {
        0 => 0,
        digits => first + digits,
    }
}

/// Like [`leading_number`], but `0x1f` is hexadecimal and `017` octal, as in a program and for `strtonum`.
pub(super) fn leading_literal(text: &[u8]) -> (f64, usize) {
    let in_radix = |start: usize, radix: u32| {
        let digits = text[start..].iter().map_while(|&byte| char::from(byte).to_digit(radix));
        digits.fold((0.0, start), |(number, end), digit| (number * f64::from(radix) + f64::from(digit), end + 1))
    };
    match text {
        [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => in_radix(2, 16),
        _ => match leading_number(text) {
            (_, end) if text.starts_with(b"0") && in_radix(0, 8).1 == end => in_radix(0, 8),
            decimal => decimal,
        },
    }
}
