//! Text: its encoding, its line ends, and how those are described.

use super::{Verdict, languages};
use crate::bytes;

/// How much of a file decides its encoding.
const MOST_BYTES: usize = 64 << 10;
/// Lines of more characters are remarked on.
const LONG_LINE: usize = 300;

pub(super) struct Text {
    /// Its name in a description.
    encoding: &'static str,
    /// Its name in a media type.
    pub charset: &'static str,
    content: String,
}

/// Whether an ASCII byte can be in text.
fn is_plain(byte: u8) -> bool {
    matches!(byte, 7..=13 | 27 | b' '..=b'~')
}

impl Text {
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let bytes = &bytes[..bytes.len().min(MOST_BYTES)];
        let (encoding, charset, content) = match bytes {
            [0xff, 0xfe, 0, 0, ..] => return None,
            [0xff, 0xfe, rest @ ..] => {
                ("Unicode text, UTF-16, little-endian", "utf-16le", utf16(rest, u16::from_le_bytes)?)
            }
            [0xfe, 0xff, rest @ ..] => {
                ("Unicode text, UTF-16, big-endian", "utf-16be", utf16(rest, u16::from_be_bytes)?)
            }
            _ if !bytes.iter().all(|&byte| is_plain(byte) || !byte.is_ascii()) => return None,
            _ => Self::decode_narrow(bytes),
        };
        Some(Self { encoding, charset, content })
    }

    fn decode_narrow(bytes: &[u8]) -> (&'static str, &'static str, String) {
        let high = || bytes.iter().filter(|&&byte| !byte.is_ascii() && byte != 0x85);
        let latin1 = || bytes.iter().copied().map(char::from).collect();
        match utf8(bytes) {
            _ if high().next().is_none() => ("ASCII", "us-ascii", latin1()),
            Some(text) => match text.strip_prefix('\u{feff}').filter(|_| bytes.len() > 3) {
                Some(rest) => ("Unicode text, UTF-8 (with BOM)", "utf-8", rest.into()),
                None => ("Unicode text, UTF-8", "utf-8", text.into()),
            },
            None if high().all(|&byte| byte >= 0xa0) => ("ISO-8859", "iso-8859-1", latin1()),
            None => ("Non-ISO extended-ASCII", "unknown-8bit", latin1()),
        }
    }

    /// What follows the encoding in a description, with a comma before each part.
    fn remarks(&self, is_whole: bool) -> String {
        let text = &self.content;
        let mut remarks = String::new();
        let longest = text.split(['\n', '\r', '\u{85}']).map(|line| line.chars().count()).max().unwrap_or(0);
        if longest > LONG_LINE {
            remarks += &format!(", with very long lines ({longest})");
        }
        let pairs = text.matches("\r\n").count();
        // The newline after a last return may have been cut off.
        let returns = text.matches('\r').count() - pairs - usize::from(!is_whole && text.ends_with('\r'));
        let ends = [
            ("CRLF", pairs),
            ("CR", returns),
            ("LF", text.matches('\n').count() - pairs),
            ("NEL", text.matches('\u{85}').count()),
        ];
        let ends: Vec<_> = ends.into_iter().filter(|&(_, count)| count > 0).map(|(name, _)| name).collect();
        match ends[..] {
            ["LF"] => {}
            [] => remarks += ", with no line terminators",
            _ => remarks += &format!(", with {} line terminators", ends.join(", ")),
        }
        for (character, remark) in [('\x1b', ", with escape sequences"), ('\x08', ", with overstriking")] {
            remarks += if text.contains(character) { remark } else { "" };
        }
        remarks
    }
}

/// The text, if it is UTF-8 and more than ASCII. Its last character may be cut off.
fn utf8(bytes: &[u8]) -> Option<&str> {
    let len = str::from_utf8(bytes).map_or_else(|error| error.error_len().map_or(error.valid_up_to(), |_| 0), str::len);
    str::from_utf8(&bytes[..len]).ok().filter(|text| !text.is_ascii())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let characters = char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit));
    characters.map(|decoded| decoded.ok().filter(|&it| !it.is_ascii() || is_plain(it as u8))).collect()
}

/// Describes a file that is text, perhaps with NULs after it.
pub(super) fn identify(content: &[u8]) -> Option<Verdict> {
    let len = content.iter().rposition(|&byte| byte != 0).map_or(1, |last| last + 1);
    // The last character of UTF-16 can end in a NUL.
    let len = if content.len().is_multiple_of(2) { len.next_multiple_of(2) } else { len };
    let text = Text::decode(&content[..len]).filter(|_| len > 1)?;
    let Some(language) = languages::identify(content, &text.content) else { return Some(Verdict::default()) };
    let name = if language.name.is_empty() { String::new() } else { format!("{}, ", language.name) };
    let kind = if language.is_executable { " text executable" } else { " text" };
    Some(Verdict::new(bytes![name, text.encoding, kind, text.remarks(len <= MOST_BYTES)], language.media_type))
}
