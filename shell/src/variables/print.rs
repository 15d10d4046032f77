//! Writes values and variables so that the shell can read them back, as `declare -p`, `set` and `${x@Q}` do.

use wentle_commands::common::charset::{Charset, Class};

use super::{Text, Value};

/// Whether the shell would read `text` as more than its characters.
fn has_syntax(text: &[u8]) -> bool {
    (0..text.len()).any(|at| is_syntax_at(text, at))
}

/// Whether the shell would read the byte at `at` as more than itself.
pub fn is_syntax_at(text: &[u8], at: usize) -> bool {
    match text[at] {
        b'~' => at == 0 || matches!(text[at - 1], b'=' | b':'),
        b'#' => at == 0,
        byte => b" \t\n'\"\\|&;()<>!{}*[]?^$`".contains(&byte),
    }
}

fn is_printable(text: &[u8], charset: Charset) -> bool {
    charset.chars(text).all(|character| character.is(Class::Print))
}

/// `$'…'`
fn ansi_c(text: &[u8], charset: Charset) -> Vec<u8> {
    let mut out = b"$'".to_vec();
    let mut rest = text;
    while let Some(character) = charset.first(rest) {
        let named = b"\x07\x08\x1b\x0c\n\r\t\x0b\\'".iter().position(|&byte| byte == rest[0]);
        let mut length = 1;
        match named {
            Some(index) => out.extend([b'\\', b"abEfnrtv\\'"[index]]),
            None if character.is(Class::Print) => {
                character.push_to(&mut out);
                length = character.byte_len();
            }
            None => out.extend([b'\\', b'0' + (rest[0] >> 6), b'0' + (rest[0] >> 3 & 7), b'0' + (rest[0] & 7)]),
        }
        rest = &rest[length..];
    }
    out.push(b'\'');
    out
}

/// `'…'`, whatever `text` holds.
pub fn single_quoted(text: &[u8]) -> Vec<u8> {
    if text == b"'" {
        return b"\\'".into();
    }
    [b"'", &bstr::join("'\\''", text.split(|&byte| byte == b'\''))[..], b"'"].concat()
}

/// As `${x@Q}` quotes.
pub fn quoted(text: &[u8], charset: Charset) -> Vec<u8> {
    if is_printable(text, charset) { single_quoted(text) } else { ansi_c(text, charset) }
}

/// As a message shows a name: as it is, unless it has characters that cannot be seen.
pub fn legible(text: &[u8], charset: Charset) -> Vec<u8> {
    if is_printable(text, charset) { text.into() } else { ansi_c(text, charset) }
}

/// As `set -x` quotes a word. The empty one is left empty.
pub fn traced(text: &[u8], charset: Charset) -> Vec<u8> {
    if has_syntax(text) {
        single_quoted(text)
    } else if is_printable(text, charset) {
        text.into()
    } else {
        ansi_c(text, charset)
    }
}

/// As `declare -p` quotes a value.
fn double_quoted(text: &[u8], charset: Charset) -> Vec<u8> {
    if !is_printable(text, charset) {
        return ansi_c(text, charset);
    }
    let mut out = vec![b'"'];
    for &byte in text {
        out.extend(b"\"$`\\".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
    }
    out.push(b'"');
    out
}

/// An array's keys and values, each quoted as needed.
fn quoted_pairs(value: &Value, charset: Charset) -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
    let quote_key = move |key: Text| {
        let is_plain = !has_syntax(&key) && is_printable(&key, charset) && *key != *b"@";
        if is_plain { key.into() } else { double_quoted(&key, charset) }
    };
    value
        .keys()
        .into_iter()
        .map(quote_key)
        .zip(value.values().into_iter().map(move |text| double_quoted(&text, charset)))
}

/// Joins by spaces. Bash leaves one after the last element of an associative array.
fn join_elements(value: &Value, elements: impl Iterator<Item = Vec<u8>>) -> Vec<u8> {
    let mut out = bstr::join(" ", elements);
    out.extend((value.is_associative() && value.len() > 0).then_some(b' '));
    out
}

/// What `${name[@]@K}` gives.
pub fn pairs(value: &Value, charset: Charset) -> Vec<u8> {
    join_elements(value, quoted_pairs(value, charset).map(|(key, text)| [key, text].join(&b' ')))
}

/// `name="value"`, `name=([key]="value" …)`, or just the name of what is unset.
pub fn declared_assignment(name: &[u8], value: &Value, charset: Charset) -> Vec<u8> {
    match value {
        Value::Unset | Value::UnsetArray(_) => name.into(),
        Value::Scalar(text) => [name, b"=", &double_quoted(text, charset)].concat(),
        Value::Indexed(_) | Value::Associative(_) => {
            let elements = quoted_pairs(value, charset).map(|(key, text)| [b"[", &key[..], b"]=", &text].concat());
            [name, b"=(", &join_elements(value, elements), b")"].concat()
        }
    }
}

/// The line that `set` gives a variable, without its newline.
pub fn listed_assignment(name: &[u8], value: &Value, charset: Charset) -> Vec<u8> {
    match value {
        Value::Scalar(text) if is_printable(text, charset) && !has_syntax(text) => [name, b"=", text].concat(),
        Value::Scalar(text) => [name, b"=", &quoted(text, charset)].concat(),
        _ => declared_assignment(name, value, charset),
    }
}

/// More than any printed form of `value` takes.
pub fn size_bound(value: &Value) -> usize {
    value.keys().iter().chain(&value.values()).map(|text| 4 * text.len() + 8).sum()
}
