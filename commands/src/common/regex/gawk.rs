//! Reads gawk's patterns, whose own escapes are replaced before the rest is parsed.

use bstr::ByteSlice;
use wentle_runtime::Stop;

use super::tree::{Node, Parsed};
use super::{Error, Options, Warning, posix};
use crate::common::charset::{Charset, Class};

/// The bytes that may follow a backslash without a warning.
const KNOWN: &[u8] = br"<>`'BwWsS{}[]().*+?|^$/\-";

/// Parses one pattern, and adds its groups and warnings to `parsed`.
pub(super) fn parse(pattern: &[u8], options: Options, parsed: &mut Parsed) -> Result<Node, Error> {
    parsed.warnings.extend(bare_classes(pattern));
    let plain = replace_escapes(pattern, &mut parsed.warnings);
    let node = posix::parse(&plain, options, parsed)?;
    let longest_invalid = <[u8]>::utf8_chunks(&plain).map(|chunk| chunk.invalid().len()).max().unwrap_or(0);
    if options.charset == Charset::Utf8 && longest_invalid > 1 {
        return Err(Stop::unsupported("a part of a character in an awk regex", "run awk with LC_ALL=C").into());
    }
    parsed.has_stray_bytes = options.charset == Charset::Utf8 && longest_invalid > 0;
    Ok(node)
}

/// A warning for each `[:alpha:]` and its like outside brackets, which gawk looks for before anything else.
fn bare_classes(mut rest: &[u8]) -> Vec<Warning> {
    let (mut warnings, mut depth) = (Vec::new(), 0_usize);
    while let Some((&byte, after)) = rest.split_first() {
        let name = after.strip_prefix(b":").and_then(|name| name[..name.len().min(8)].split_once_str(":]"));
        match (byte, name) {
            (b'[', Some((name, _))) if depth == 0 && Class::named(name).is_some() => {
                warnings.push(Warning::BareClass(rest[..name.len() + 4].to_vec()));
                depth += 1;
            }
            (b'[', _) if depth == 0 || name.is_some() => depth += 1,
            (b']', _) => depth = depth.saturating_sub(1),
            _ => {}
        }
        let skipped = match (byte, after) {
            (b'[', [b'^', b']', ..]) => 2,
            (b'[', [b']', ..]) | (b'\\', [_, ..]) => 1,
            _ => 0,
        };
        rest = &after[skipped..];
    }
    warnings
}

/// `pattern` with `\n`, `\101` and their like replaced. One that gives an operator acts as that operator.
fn replace_escapes(pattern: &[u8], warnings: &mut Vec<Warning>) -> Vec<u8> {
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
