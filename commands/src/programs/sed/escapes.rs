//! The escapes that stand for one byte everywhere in a script: `\n`, `\t`, `\x41`, `\d065`, `\o101`, `\cA`.

/// Where a text is used, which decides what becomes of the other backslashes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    /// They are dropped.
    Literal,
    /// They stay, and a byte that an escape gives may be syntax: `\x2e` matches any character.
    Regex,
    /// They stay, and a byte that an escape gives is never syntax.
    Replacement,
}

/// `text` with its byte escapes decoded, or what is wrong with it.
pub(super) fn decode(mut text: &[u8], purpose: Use) -> Result<Vec<u8>, &'static str> {
    let mut out = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match text {
            [] => return Ok(out),
            [b'\\', b'c', b'\\', b'\\', rest @ ..] => (b'\\' ^ 0x40, rest),
            [b'\\', b'c', b'\\', ..] => return Err("recursive escaping after \\c not allowed"),
            [b'\\', b'c', letter, rest @ ..] => (letter.to_ascii_uppercase() ^ 0x40, rest),
            [b'\\', b'c'] => (b'\\', &[][..]),
            [b'\\', letter, rest @ ..] => match letter {
                b'a' => (0x07, rest),
                b'f' => (0x0c, rest),
                b'n' | b'\n' => (b'\n', rest),
                b'r' => (b'\r', rest),
                b't' => (b'\t', rest),
                b'v' => (0x0b, rest),
                b'd' => number(rest, 10, 3).unwrap_or((*letter, rest)),
                b'o' => number(rest, 8, 3).unwrap_or((*letter, rest)),
                b'x' => number(rest, 16, 2).unwrap_or((*letter, rest)),
                _ => {
                    out.extend_from_slice(&text[usize::from(purpose == Use::Literal)..2]);
                    text = rest;
                    continue;
                }
            },
            [byte, rest @ ..] => {
                out.push(*byte);
                text = rest;
                continue;
            }
        };
        if purpose == Use::Replacement && matches!(byte, b'&' | b'\\') {
            out.push(b'\\');
        }
        out.push(byte);
        text = rest;
    }
}

/// The low byte of the number that up to `most` digits make, and what follows them.
fn number(text: &[u8], radix: u32, most: usize) -> Option<(u8, &[u8])> {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
    (count > 0).then_some((value as u8, &text[count..]))
}

/// Each byte of `text` that a backslash escapes.
pub(super) fn escaped_bytes(text: &[u8]) -> impl Iterator<Item = u8> {
    let mut bytes = text.iter();
    std::iter::from_fn(move || bytes.find(|&&byte| byte == b'\\').and_then(|_| bytes.next().copied()))
}

/// `text` as `l` shows it, in lines of `width` columns that end in `delimiter`. A width of 0 never wraps.
pub(super) fn list(text: &[u8], width: usize, delimiter: u8, out: &mut Vec<u8>) {
    let mut column = 0;
    for &byte in text {
        let shown: &[u8] = match byte {
            b'\\' => b"\\\\",
            7..=13 => &[b'\\', b"abtnvfr"[usize::from(byte - 7)]],
            b' '..=b'~' => &[byte],
            _ => &[b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)],
        };
        if width > 0 && column + shown.len() >= width {
            out.extend([b'\\', delimiter]);
            column = 0;
        }
        out.extend_from_slice(shown);
        column += shown.len();
    }
    out.extend([b'$', delimiter]);
}
