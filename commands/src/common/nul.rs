//! The real tools keep much of their text in C strings, which end at the first NUL.

/// What comes before the first NUL, or all of `text`.
pub fn before_nul(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(0, text).unwrap_or(text.len())]
}

/// Leaves only what [`before_nul`] gives.
pub fn cut_at_nul(text: &mut Vec<u8>) {
    text.truncate(before_nul(text).len());
}
