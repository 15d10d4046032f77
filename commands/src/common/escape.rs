//! Backslash escapes, as `echo -e`, `printf` formats and `%b` read them in bash and in coreutils.

use std::io::Write;

use super::charset::Charset;

/// Whose escapes to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// The builtin `echo -e`.
    BashEcho,
    /// The format of the builtin `printf`.
    BashFormat,
    /// An argument of the builtin's `%b`.
    BashArgument,
    /// `/bin/echo -e`.
    ProgramEcho,
    /// The format of `/bin/printf`.
    ProgramFormat,
    /// An argument of the program's `%b`.
    ProgramArgument,
}

/// A malformed escape. Its text is the message that follows `printf: `.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// `\x` without a digit, in the builtin.
    #[error("missing hex digit for \\x")]
    NoHexDigit,
    /// `\u` or `\U` without a digit, in the builtin.
    #[error("missing unicode digit for \\{0}")]
    NoUnicodeDigit(char),
    /// Too few digits, in the program.
    #[error("missing hexadecimal number in escape")]
    TooFewDigits,
    /// A surrogate, in the program.
    #[error("invalid universal character name \\{letter}{code:0digits$x}")]
    Surrogate {
        /// `u` or `U`.
        letter: char,
        /// The code point.
        code: u32,
        /// How many digits it was written with.
        digits: usize,
    },
}

/// What the caller has to do after an escape.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// Go on.
    Continue,
    /// Report this and go on; the status stays 0.
    Warn(Fault),
    /// `\c`: print nothing more, not even a final newline.
    Quit,
    /// Report this and exit with status 1.
    Fail(Fault),
}

/// Appends `text` to `out` with its escapes replaced, and passes each warning to `warn`.
/// It ends early with [`Flow::Quit`] or [`Flow::Fail`], and otherwise gives [`Flow::Continue`].
pub fn expand(
    mut text: &[u8],
    dialect: Dialect,
    charset: Charset,
    out: &mut Vec<u8>,
    mut warn: impl FnMut(Fault),
) -> Flow {
    while let Some(backslash) = memchr::memchr(b'\\', text) {
        out.extend_from_slice(&text[..backslash]);
        text = &text[backslash + 1..];
        match expand_one(&mut text, dialect, charset, out) {
            Flow::Continue => {}
            Flow::Warn(fault) => warn(fault),
            end @ (Flow::Quit | Flow::Fail(_)) => return end,
        }
    }
    out.extend_from_slice(text);
    Flow::Continue
}

/// Appends the escape whose backslash came just before `rest`, and moves `rest` past it.
///
/// After an unknown escape bash reads on from the byte behind the backslash, so `\%d` is still a conversion;
/// the program copies that byte too.
pub fn expand_one(rest: &mut &[u8], dialect: Dialect, charset: Charset, out: &mut Vec<u8>) -> Flow {
    use Dialect::{BashArgument, BashEcho, BashFormat, ProgramArgument, ProgramEcho, ProgramFormat};
    let Some((&letter, after)) = rest.split_first() else {
        out.push(b'\\');
        return Flow::Continue;
    };
    let whole = std::mem::replace(rest, after);
    let byte = match (letter, dialect) {
        (b'a', _) => 0x07,
        (b'b', _) => 0x08,
        (b'e', _) | (b'E', BashEcho | BashFormat | BashArgument) => 0x1B,
        (b'f', _) => 0x0C,
        (b'n', _) => b'\n',
        (b'r', _) => b'\r',
        (b't', _) => b'\t',
        (b'v', _) => 0x0B,
        (b'\\', _) | (b'"', BashFormat | ProgramFormat | ProgramArgument) | (b'\'' | b'?', BashFormat) => letter,
        (b'c', _) if dialect != BashFormat => return Flow::Quit,
        (b'0', BashEcho | BashArgument | ProgramEcho | ProgramArgument) => take_digits(rest, 8, 3).0 as u8,
        (b'0'..=b'7', _) if dialect != BashEcho => {
            *rest = whole;
            take_digits(rest, 8, 3).0 as u8
        }
        (b'x', _) => match take_digits(rest, 16, 2) {
            (_, 0) => return without_digits(letter, dialect, out),
            (value, _) => value as u8,
        },
        (b'u' | b'U', _) if dialect != ProgramEcho => return unicode(letter, rest, dialect, charset, out),
        (_, ProgramFormat) => {
            out.push(b'\\');
            letter
        }
        _ => {
            *rest = whole;
            b'\\'
        }
    };
    out.push(byte);
    Flow::Continue
}

fn unicode(letter: u8, rest: &mut &[u8], dialect: Dialect, charset: Charset, out: &mut Vec<u8>) -> Flow {
    let most = if letter == b'u' { 4 } else { 8 };
    let (code, digits) = take_digits(rest, 16, most);
    let program = matches!(dialect, Dialect::ProgramFormat | Dialect::ProgramArgument);
    if digits == 0 || program && digits < most {
        return without_digits(letter, dialect, out);
    }
    match code {
        0xD800..=0xDFFF if program => return Flow::Fail(Fault::Surrogate { letter: letter.into(), code, digits }),
        0x11_0000.. if program => push_code_point(code, Charset::Bytes, out),
        _ => push_code_point(code, charset, out),
    }
    Flow::Continue
}

fn without_digits(letter: u8, dialect: Dialect, out: &mut Vec<u8>) -> Flow {
    let flow = match dialect {
        Dialect::ProgramFormat | Dialect::ProgramArgument => return Flow::Fail(Fault::TooFewDigits),
        Dialect::BashEcho | Dialect::ProgramEcho => Flow::Continue,
        _ if letter == b'x' => Flow::Warn(Fault::NoHexDigit),
        _ => Flow::Warn(Fault::NoUnicodeDigit(letter.into())),
    };
    out.extend_from_slice(&[b'\\', letter]);
    flow
}

/// Appends a code point as bash does for `\u`: in UTF-8 of up to six bytes, surrogates included, or as an escape
/// where the charset lacks it.
pub fn push_code_point(code: u32, charset: Charset, out: &mut Vec<u8>) {
    match (code, charset) {
        (..0x80, _) => out.push(code as u8),
        // Writing to a vector cannot fail.
        (..0x1_0000, Charset::Bytes) => drop(write!(out, "\\u{code:04X}")),
        (_, Charset::Bytes) => drop(write!(out, "\\U{code:08X}")),
        (0x8000_0000.., Charset::Utf8) => {}
        (_, Charset::Utf8) => {
            // The first byte holds one bit less for each byte that follows it, and those hold six each.
            let following = (code.ilog2() - 1) / 5;
            out.push(!(0x7F_u8 >> following) | (code >> (6 * following)) as u8);
            out.extend((0..following).rev().map(|index| 0x80 | (code >> (6 * index)) as u8 & 0x3F));
        }
    }
}

/// Takes up to `most` digits, and returns their value and their number.
fn take_digits(rest: &mut &[u8], radix: u32, most: usize) -> (u32, usize) {
    let digits = rest.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
    *rest = &rest[count..];
    (value, count)
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::Dialect::*;
    use super::*;

    fn expanded(text: &str, dialect: Dialect) -> (Vec<u8>, Flow) {
        let mut out = Vec::new();
        let flow = expand(text.as_bytes(), dialect, Charset::Utf8, &mut out, |_| {});
        (out, flow)
    }

    #[test]
    fn the_dialects_differ_as_the_real_ones_do() {
        let cases: [(Dialect, &[u8]); 6] = [
            (BashEcho, b"A \\101 \x1b \\? \\\" \xc3\xa9 "),
            (BashFormat, b"\x081 A \x1b ? \" \xc3\xa9 \\cx"),
            (BashArgument, b"A A \x1b \\? \\\" \xc3\xa9 "),
            (ProgramEcho, b"A A \\E \\? \\\" \\u00e9 "),
            (ProgramFormat, b"\x081 A \\E \\? \" \xc3\xa9 "),
            (ProgramArgument, b"A A \\E \\? \" \xc3\xa9 "),
        ];
        for (dialect, expected) in cases {
            let (out, _) = expanded(r#"\0101 \101 \E \? \" \u00e9 \cx"#, dialect);
            assert_eq!(out.as_bstr(), expected.as_bstr(), "{dialect:?}");
        }
    }

    #[test]
    fn missing_digits_warn_in_bash_and_fail_in_the_program() {
        let mut warnings = Vec::new();
        expand(br"\xg\U", BashFormat, Charset::Utf8, &mut Vec::new(), |fault| warnings.push(fault));
        assert_eq!(warnings, [Fault::NoHexDigit, Fault::NoUnicodeDigit('U')]);
        assert_eq!(expanded(r"a\u12", ProgramFormat), (b"a".to_vec(), Flow::Fail(Fault::TooFewDigits)));
    }

    #[test]
    fn bash_encodes_any_code_point() {
        for character in ['\u{80}', '\u{7FF}', '\u{800}', '\u{FFFF}', '\u{10000}', char::MAX] {
            let escape = format!("\\U{:X}", u32::from(character));
            assert_eq!(expanded(&escape, BashEcho).0, character.to_string().as_bytes());
        }
        assert_eq!(expanded(r"\ud800\U7FFFFFFF\UFFFFFFFF", BashEcho).0, b"\xed\xa0\x80\xfd\xbf\xbf\xbf\xbf\xbf");
    }
}
