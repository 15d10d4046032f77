//! Any bytes as lines of readable text, and back.
//!
//! `| text` stands for the text and a newline. `" text` stands for exactly the bytes that its escapes spell.
//! `reference/lines.py` is the same in Python, and the two must agree to the byte.

use std::fmt::Write;

use bstr::ByteVec;

/// Controls, and characters that editors take for a line break or hide.
fn is_hidden(char: char) -> bool {
    char.is_control() && char != '\t' || matches!(char, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

/// Spells bytes on one line.
pub fn escape(bytes: &[u8]) -> String {
    let mut text = String::new();
    let hex = |text: &mut String, bytes: &[u8]| bytes.iter().for_each(|byte| _ = write!(text, "\\x{byte:02x}"));
    for chunk in bytes.utf8_chunks() {
        for char in chunk.valid().chars() {
            match char {
                '\n' | '\r' | '\t' | '\\' => text.extend(char.escape_default()),
                _ if is_hidden(char) => hex(&mut text, char.encode_utf8(&mut [0; 4]).as_bytes()),
                _ => text.push(char),
            }
        }
        hex(&mut text, chunk.invalid());
    }
    text.strip_suffix(' ').map(|rest| format!("{rest}\\x20")).unwrap_or(text)
}

/// The inverse of [`escape`].
pub fn unescape(text: &str) -> Vec<u8> {
    Vec::unescape_bytes(text)
}

/// Writes one line of data, with its newline if it has one, as one line of text.
pub fn encode(line: &[u8]) -> String {
    match line.strip_suffix(b"\n").map(str::from_utf8) {
        Some(Ok("")) => "|".to_owned(),
        Some(Ok(text)) if !text.ends_with([' ', '\t']) && !text.contains(is_hidden) => format!("| {text}"),
        _ => format!("\" {}", escape(line)),
    }
}

/// The inverse of [`encode`].
pub fn decode(text: &str) -> Vec<u8> {
    let payload = text.get(2..).unwrap_or_default();
    if text.starts_with('"') { unescape(payload) } else { [payload.as_bytes(), b"\n"].concat() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// The replay compares encoded text, so two outputs that shared an encoding would hide a difference.
        #[test]
        fn no_byte_is_lost(line in prop::collection::vec(prop::sample::select(&b"a0x \t\r\n\\\"\0\xc2\x85\xa9\xff"[..]), 0..8)) {
            let text = encode(&line);
            prop_assert!(!text.contains(['\n', '\r']));
            prop_assert_eq!(decode(&text), line);
        }
    }
}
