//! The encodings that a file is turned into UTF-8 from, and the byte order marks that name them.

pub(crate) const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

/// What Windows-1252, which the web's `latin1` means, has for the bytes from 0x80 to 0x9F.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// As the byte order mark says, and raw without one.
    #[default]
    Auto,
    Raw,
    Utf8,
    Utf16Little,
    Utf16Big,
    Windows1252,
}

impl Encoding {
    /// The encoding of a file that starts with `head`, and the length of its byte order mark.
    pub(crate) fn sniff(self, head: &[u8]) -> (Self, usize) {
        match (self, head) {
            (Self::Raw, _) => (self, 0),
            (_, [0xff, 0xfe, ..]) => (Self::Utf16Little, 2),
            (_, [0xfe, 0xff, ..]) => (Self::Utf16Big, 2),
            (Self::Auto, _) => (Self::Raw, if head == UTF8_MARK { head.len() } else { 0 }),
            (_, UTF8_MARK) => (Self::Utf8, head.len()),
            _ => (self, 0),
        }
    }

    /// The text as UTF-8, which takes at most three times the room.
    pub(crate) fn decode(self, bytes: &[u8]) -> Vec<u8> {
        let utf16 = |unit: fn([u8; 2]) -> u16| -> String {
            let (pairs, odd) = bytes.as_chunks();
            // ripgrep drops a second byte order mark too.
            let marks = usize::from(pairs.first().is_some_and(|&first| unit(first) == 0xfeff));
            let units = pairs[marks..].iter().copied().map(unit).chain(odd.iter().map(|_| 0xfffd));
            char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
        };
        let windows = |&byte: &u8| match byte {
            0x80..0xa0 => WINDOWS_1252.chars().nth(usize::from(byte - 0x80)).unwrap_or(byte.into()),
            _ => byte.into(),
        };
        match self {
            Self::Auto | Self::Raw => bytes.to_vec(),
            Self::Utf8 => String::from_utf8_lossy(bytes).into_owned().into(),
            Self::Utf16Little => utf16(u16::from_le_bytes).into(),
            Self::Utf16Big => utf16(u16::from_be_bytes).into(),
            Self::Windows1252 => bytes.iter().map(windows).collect::<String>().into(),
        }
    }
}
