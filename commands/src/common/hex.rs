//! Bytes as hexadecimal digits, and as the characters that dumps show beside them.

/// The two digits of a byte, in lower case.
pub fn hex_pair(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

/// What a digit of either case stands for.
pub fn hex_value(digit: u8) -> Option<u8> {
    char::from(digit).to_digit(16).map(|value| value as u8)
}

/// Whether a byte is a space or a visible ASCII character.
pub fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~')
}

/// The byte if it is printable, or else a dot.
pub fn printable_or_dot(byte: u8) -> u8 {
    if is_printable(byte) { byte } else { b'.' }
}
