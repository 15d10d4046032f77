//! Replaces gawk's own escapes in a pattern, which it does before it parses one.

use super::Warning;

/// The bytes that may follow a backslash without a warning.
const KNOWN: &[u8] = br"<>`'BwWsS{}[]().*+?|^$/\-";

/// `pattern` with `\n`, `\101` and their like replaced. One that gives an operator acts as that operator.
pub(super) fn replace_escapes(pattern: &[u8], warnings: &mut Vec<Warning>) -> Vec<u8> {
    let mut out = Vec::with_capacity(pattern.len());
    let mut rest = pattern;
    while let Some(at) = memchr::memchr(b'\\', rest).filter(|at| at + 1 < rest.len()) {
        out.extend_from_slice(&rest[..at]);
        let letter = rest[at + 1];
        rest = &rest[at + if matches!(letter, b'0'..=b'7') { 1 } else { 2 }..];
        match letter {
            b'a' => out.push(0x07),
            b'b' => out.push(0x08),
            b'f' => out.push(0x0c),
            b'n' => out.push(b'\n'),
            b'r' => out.push(b'\r'),
            b't' => out.push(b'\t'),
            b'v' => out.push(0x0b),
            b'y' => out.extend_from_slice(br"\b"),
            b'0'..=b'7' => out.extend(number(&mut rest, 8, 3).map(|code| code as u8)),
            b'x' | b'u' => match number(&mut rest, 16, if letter == b'x' { 2 } else { 8 }) {
                Some(code) if letter == b'x' => out.push(code as u8),
                Some(code) => {
                    let c = char::from_u32(code).unwrap_or('?');
                    out.extend(r"{}[]().*+?|^$\".contains(c).then_some(b'\\'));
                    out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
                }
                None => {
                    warnings.push(Warning::NoHexDigits(letter));
                    out.push(letter);
                }
            },
            b'8' | b'9' => {
                warnings.push(Warning::PlainDigit(letter));
                out.push(letter);
            }
            _ => {
                if !KNOWN.contains(&letter) && !warnings.contains(&Warning::UnknownEscape(letter)) {
                    warnings.push(Warning::UnknownEscape(letter));
                }
                out.extend_from_slice(&[b'\\', letter]);
            }
        }
    }
    out.extend_from_slice(rest);
    out
}

/// Reads up to `most` digits, if there is one.
pub(crate) fn number(rest: &mut &[u8], radix: u32, most: usize) -> Option<u32> {
    let digits = rest.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    let (count, value) =
        digits.fold((0, 0_u32), |(count, value), digit| (count + 1, value.saturating_mul(radix).saturating_add(digit)));
    *rest = &rest[count..];
    (count > 0).then_some(value)
}
