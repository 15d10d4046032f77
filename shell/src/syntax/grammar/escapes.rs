//! The backslash escapes of `$'…'`.

use bstr::BString;
use wentle_commands::common::charset::Charset;
use wentle_commands::common::escape::push_code_point;
use wentle_commands::common::nul::cut_at_nul;

/// The value of `$'text'`, which ends at its first NUL.
pub fn decode_ansi_c(mut text: &[u8]) -> BString {
    let mut value = Vec::with_capacity(text.len());
    while let Some((&byte, rest)) = text.split_first() {
        text = rest;
        if byte != b'\\' {
            value.push(byte);
        } else if escape(&mut text, &mut value).is_none() {
            text = rest;
            value.push(b'\\');
        }
    }
    cut_at_nul(&mut value);
    value.into()
}

/// Decodes what follows a backslash, if it is an escape.
fn escape(text: &mut &[u8], value: &mut Vec<u8>) -> Option<()> {
    if let Some(octal) = number(text, 8, 3) {
        value.push(octal as u8);
        return Some(());
    }
    let letter = *text.split_off_first()?;
    let byte = match letter {
        b'a' => 0x07,
        b'b' => 0x08,
        b'e' | b'E' => 0x1b,
        b'f' => 0x0c,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 0x0b,
        b'\\' | b'\'' | b'"' | b'?' => letter,
        b'x' if skip(text, b'{') => {
            let byte = number(text, 16, usize::MAX).unwrap_or(0) as u8;
            skip(text, b'}');
            byte
        }
        b'x' => number(text, 16, 2)? as u8,
        b'c' => control(text)?,
        b'u' => return number(text, 16, 4).map(|code| push_code_point(code, Charset::Utf8, value)),
        b'U' => return number(text, 16, 8).map(|code| push_code_point(code, Charset::Utf8, value)),
        _ => return None,
    };
    value.push(byte);
    Some(())
}

fn skip(text: &mut &[u8], wanted: u8) -> bool {
    text.strip_prefix(&[wanted]).map(|rest| *text = rest).is_some()
}

fn control(text: &mut &[u8]) -> Option<u8> {
    let byte = *text.split_off_first()?;
    if byte == b'\\' {
        skip(text, b'\\');
    }
    Some(if byte == b'?' { 0x7f } else { byte & 0x1f })
}

fn number(text: &mut &[u8], radix: u32, most_digits: usize) -> Option<u32> {
    let digits = text.iter().take(most_digits).map_while(|&byte| char::from(byte).to_digit(radix));
    let (count, value) = digits.fold((0, 0u32), |(count, sum), digit| (count + 1, sum.wrapping_mul(radix) | digit));
    *text = &text[count..];
    (count > 0).then_some(value)
}
