//! Splits the value of `env -S` into arguments.

use crate::{Failure, Result, bytes};

/// Gives the value of an environment variable.
pub(super) type Lookup<'a> = &'a mut dyn FnMut(&str) -> Option<Vec<u8>>;

pub(super) fn split(mut text: &[u8], variable: Lookup<'_>) -> Result<Vec<Vec<u8>>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    while let Some(&byte) = text.split_off_first() {
        match (byte, quote) {
            (b'\'' | b'"', None) => (quote, word) = (Some(byte), Some(word.unwrap_or_default())),
            _ if quote == Some(byte) => quote = None,
            (b' ' | b'\t'..=b'\r', None) => words.extend(word.take()),
            (b'#', None) if word.is_none() => break,
            (b'$', None | Some(b'"')) => {
                if let Some(value) = variable(take_name(&mut text)?) {
                    word.get_or_insert_default().extend(value);
                }
            }
            (b'\\', _) if quote != Some(b'\'') || matches!(text, [b'\\' | b'\'', ..]) => match text.split_off_first() {
                None => return Err(Failure::fatal("invalid backslash at end of string in -S")),
                Some(b'_') if quote.is_none() => words.extend(word.take()),
                Some(b'c') if quote.is_none() => break,
                Some(&letter) => word.get_or_insert_default().push(escaped(letter)?),
            },
            _ => word.get_or_insert_default().push(byte),
        }
    }
    if quote.is_some() {
        return Err(Failure::fatal("no terminating quote in -S string"));
    }
    words.extend(word);
    Ok(words)
}

fn escaped(letter: u8) -> Result<u8> {
    Ok(match letter {
        b'"' | b'#' | b'$' | b'\'' | b'\\' => letter,
        b'_' => b' ',
        b'f' => 0x0C,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 0x0B,
        b'c' => return Err(Failure::fatal(r"'\c' must not appear in double-quoted -S string")),
        _ => return Err(Failure::fatal(bytes![r"invalid sequence '\", [letter], "' in -S"])),
    })
}

/// Takes the `{NAME}` after a `$`.
fn take_name<'a>(text: &mut &'a [u8]) -> Result<&'a str> {
    let inside = text.strip_prefix(b"{").unwrap_or_default();
    let (name, rest) =
        inside.split_at(inside.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count());
    match (name, rest) {
        ([first, ..], [b'}', rest @ ..]) if !first.is_ascii_digit() => {
            *text = rest;
            Ok(str::from_utf8(name).unwrap_or_default())
        }
        _ => Err(Failure::fatal(bytes!["only ${VARNAME} expansion is supported, error at: $", *text])),
    }
}
