//! Characters in bytes that may not be valid text: stepping, classes, case and display width, as glibc has them.

mod tables;

/// Ranges of code points, in order.
type Table = &'static [(u32, u32)];

/// How a locale turns bytes into characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Charset {
    /// `C.UTF-8`.
    #[default]
    Utf8,
    /// `C`, `POSIX`, and every locale that is not installed.
    Bytes,
}

/// One step through a byte string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Char {
    /// A character of the locale. Under [`Charset::Bytes`] only ASCII is.
    Valid(char),
    /// A byte that starts no character. It belongs to no class.
    Invalid(u8),
}

/// A POSIX character class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is named as in `[[:alnum:]]`")]
pub enum Class {
    Alnum,
    Alpha,
    Blank,
    Cntrl,
    Digit,
    Graph,
    Lower,
    Print,
    Punct,
    Space,
    Upper,
    Xdigit,
}

impl Charset {
    /// The charset of the locale called `name`.
    pub fn of_locale(name: &[u8]) -> Self {
        let Some(codeset) = name.strip_prefix(b"C.") else { return Self::Bytes };
        let normalized = codeset.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase);
        if normalized.eq(*b"utf8") { Self::Utf8 } else { Self::Bytes }
    }

    /// The first character of `bytes`, unless they are empty.
    #[inline]
    pub fn first(self, bytes: &[u8]) -> Option<Char> {
        let &lead = bytes.first()?;
        Some(match self {
            _ if lead.is_ascii() => Char::Valid(char::from(lead)),
            Self::Bytes => Char::Invalid(lead),
            Self::Utf8 => bstr::decode_utf8(bytes).0.map_or(Char::Invalid(lead), Char::Valid),
        })
    }

    /// The last character of `bytes`, unless they are empty.
    #[inline]
    pub fn last(self, bytes: &[u8]) -> Option<Char> {
        let &tail = bytes.last()?;
        Some(match self {
            _ if tail.is_ascii() => Char::Valid(char::from(tail)),
            Self::Bytes => Char::Invalid(tail),
            Self::Utf8 => bstr::decode_last_utf8(bytes).0.map_or(Char::Invalid(tail), Char::Valid),
        })
    }

    /// Steps through `bytes` from either end.
    pub fn chars(self, bytes: &[u8]) -> Chars<'_> {
        Chars { charset: self, rest: bytes }
    }

    /// How many characters `bytes` hold, an invalid byte counting as one.
    pub fn count(self, bytes: &[u8]) -> usize {
        if self == Self::Bytes || bytes.is_ascii() {
            return bytes.len();
        }
        str::from_utf8(bytes).map_or_else(|_| self.chars(bytes).count(), |text| text.chars().count())
    }

    /// The columns that `bytes` fill, where a control character takes none and anything else unprintable takes one.
    pub fn width(self, bytes: &[u8]) -> usize {
        self.chars(bytes).map(|c| c.width().unwrap_or_else(|| usize::from(!c.is(Class::Cntrl)))).sum()
    }

    /// `bytes` with each character in upper case.
    pub fn to_upper(self, bytes: &[u8]) -> Vec<u8> {
        self.map(bytes, Char::to_upper)
    }

    /// `bytes` with each character in lower case.
    pub fn to_lower(self, bytes: &[u8]) -> Vec<u8> {
        self.map(bytes, Char::to_lower)
    }

    fn map(self, bytes: &[u8], change: impl Fn(Char) -> Char) -> Vec<u8> {
        let mut out = Vec::with_capacity(bytes.len());
        self.chars(bytes).for_each(|c| change(c).push_to(&mut out));
        out
    }
}

/// The characters of a byte string: see [`Charset::chars`].
#[derive(Clone, Debug)]
pub struct Chars<'a> {
    charset: Charset,
    rest: &'a [u8],
}

impl<'a> Chars<'a> {
    /// The bytes not yet stepped over.
    pub fn as_bytes(&self) -> &'a [u8] {
        self.rest
    }
}

impl Iterator for Chars<'_> {
    type Item = Char;

    #[inline]
    fn next(&mut self) -> Option<Char> {
        let c = self.charset.first(self.rest)?;
        self.rest = &self.rest[c.byte_len()..];
        Some(c)
    }
}

impl DoubleEndedIterator for Chars<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Char> {
        let c = self.charset.last(self.rest)?;
        self.rest = &self.rest[..self.rest.len() - c.byte_len()];
        Some(c)
    }
}

impl Char {
    /// How many bytes it takes.
    #[inline]
    pub fn byte_len(self) -> usize {
        match self {
            Self::Valid(c) => c.len_utf8(),
            Self::Invalid(_) => 1,
        }
    }

    /// Appends its bytes to `out`.
    #[inline]
    pub fn push_to(self, out: &mut Vec<u8>) {
        match self {
            Self::Valid(c) => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            Self::Invalid(byte) => out.push(byte),
        }
    }

    /// Whether it belongs to `class`.
    #[inline]
    pub fn is(self, class: Class) -> bool {
        matches!(self, Self::Valid(c) if class.contains(c))
    }

    /// Its columns on a terminal, as `wcwidth` gives them, or `None` if it is unprintable.
    #[inline]
    pub fn width(self) -> Option<usize> {
        match self {
            Self::Valid(' '..='~') => Some(1),
            Self::Valid(c) if within(tables::ZERO_WIDTH, c) => Some(0),
            Self::Valid(c) if within(tables::WIDE, c) => Some(2),
            _ => self.is(Class::Print).then_some(1),
        }
    }

    /// Its upper case, as `towupper` gives it: always one character, so `ß` stays.
    pub fn to_upper(self) -> Self {
        match self {
            Self::Valid(c) if c.is_ascii() => Self::Valid(c.to_ascii_uppercase()),
            // Greek with an iota below: the full mapping has two characters, the simple one is the title case.
            Self::Valid(c @ ('ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ')) => {
                self.or_only(char::from_u32(u32::from(c) + 8))
            }
            Self::Valid(c @ ('ᾳ' | 'ῃ' | 'ῳ')) => self.or_only(char::from_u32(u32::from(c) + 9)),
            Self::Valid(c) => self.or_only(c.to_uppercase()),
            Self::Invalid(_) => self,
        }
    }

    /// Its lower case, as `towlower` gives it.
    pub fn to_lower(self) -> Self {
        match self {
            Self::Valid(c) if c.is_ascii() => Self::Valid(c.to_ascii_lowercase()),
            Self::Valid('İ') => Self::Valid('i'),
            Self::Valid(c) => self.or_only(c.to_lowercase()),
            Self::Invalid(_) => self,
        }
    }

    /// The mapping, if it is one character and glibc's edition of Unicode has both.
    fn or_only(self, mapping: impl IntoIterator<Item = char>) -> Self {
        let mut mapping = mapping.into_iter();
        match (mapping.next(), mapping.next()) {
            (Some(c), None) if Self::Valid(c) != self && self.is(Class::Print) && Class::Print.contains(c) => {
                Self::Valid(c)
            }
            _ => self,
        }
    }
}

impl Class {
    /// The class written `[:name:]`.
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"alnum" => Self::Alnum,
            b"alpha" => Self::Alpha,
            b"blank" => Self::Blank,
            b"cntrl" => Self::Cntrl,
            b"digit" => Self::Digit,
            b"graph" => Self::Graph,
            b"lower" => Self::Lower,
            b"print" => Self::Print,
            b"punct" => Self::Punct,
            b"space" => Self::Space,
            b"upper" => Self::Upper,
            b"xdigit" => Self::Xdigit,
            _ => return None,
        })
    }

    /// Whether `c` belongs to it under `C.UTF-8`.
    #[inline]
    pub fn contains(self, c: char) -> bool {
        if c.is_ascii() { self.contains_byte(c as u8) } else { self.contains_beyond_ascii(c) }
    }

    /// Whether `byte` belongs to it under `C`.
    #[inline]
    pub fn contains_byte(self, byte: u8) -> bool {
        match self {
            Self::Alnum => byte.is_ascii_alphanumeric(),
            Self::Alpha => byte.is_ascii_alphabetic(),
            Self::Blank => matches!(byte, b' ' | b'\t'),
            Self::Cntrl => byte.is_ascii_control(),
            Self::Digit => byte.is_ascii_digit(),
            Self::Graph => byte.is_ascii_graphic(),
            Self::Lower => byte.is_ascii_lowercase(),
            Self::Print => matches!(byte, b' '..=b'~'),
            Self::Punct => byte.is_ascii_punctuation(),
            Self::Space => matches!(byte, b' ' | b'\t'..=b'\r'),
            Self::Upper => byte.is_ascii_uppercase(),
            Self::Xdigit => byte.is_ascii_hexdigit(),
        }
    }

    /// Its characters under `C.UTF-8`: those in the first table and in neither of the others.
    /// The tables may leave out ASCII.
    pub(crate) fn tables(self) -> (Table, [Table; 2]) {
        match self {
            Self::Alnum | Self::Alpha => (tables::ALPHA, [&[]; 2]),
            Self::Blank => (tables::BLANK, [&[]; 2]),
            Self::Cntrl => (tables::CNTRL, [&[]; 2]),
            Self::Digit | Self::Xdigit => (&[], [&[]; 2]),
            Self::Graph => (tables::PRINT, [tables::SPACE, &[]]),
            Self::Lower => (tables::LOWER, [&[]; 2]),
            Self::Print => (tables::PRINT, [&[]; 2]),
            Self::Punct => (tables::PRINT, [tables::SPACE, tables::ALPHA]),
            Self::Space => (tables::SPACE, [&[]; 2]),
            Self::Upper => (tables::UPPER, [&[]; 2]),
        }
    }

    fn contains_beyond_ascii(self, c: char) -> bool {
        match self {
            Self::Alnum | Self::Alpha => within(tables::ALPHA, c),
            Self::Blank => within(tables::BLANK, c),
            Self::Cntrl => within(tables::CNTRL, c),
            Self::Digit | Self::Xdigit => false,
            Self::Graph => within(tables::PRINT, c) && !within(tables::SPACE, c),
            Self::Lower => within(tables::LOWER, c),
            Self::Print => within(tables::PRINT, c),
            Self::Punct => Self::Graph.contains_beyond_ascii(c) && !within(tables::ALPHA, c),
            Self::Space => within(tables::SPACE, c),
            Self::Upper => within(tables::UPPER, c),
        }
    }
}

fn within(table: &[(u32, u32)], c: char) -> bool {
    let code = u32::from(c);
    table.get(table.partition_point(|&(_, last)| last < code)).is_some_and(|&(first, _)| first <= code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_c_utf8_is_utf8() {
        assert_eq!([b"C.UTF-8".as_slice(), b"C.utf8"].map(Charset::of_locale), [Charset::Utf8; 2]);
        assert_eq!([b"C".as_slice(), b"en_US.UTF-8"].map(Charset::of_locale), [Charset::Bytes; 2]);
    }

    #[test]
    fn a_cut_sequence_is_one_step_a_byte_from_either_end() {
        let text = b"\xc3\xa9\xe2\x80a";
        let steps = [Char::Valid('é'), Char::Invalid(0xe2), Char::Invalid(0x80), Char::Valid('a')];
        assert!(Charset::Utf8.chars(text).eq(steps));
        assert!(Charset::Utf8.chars(text).rev().eq(steps.into_iter().rev()));
        assert_eq!(Charset::Bytes.count(text), 5);
    }

    #[test]
    fn widths_are_glibcs() {
        let widths = ['日', '\u{301}', '\u{ad}', '\u{2028}', '\t'].map(|c| Char::Valid(c).width());
        assert_eq!(widths, [Some(2), Some(0), Some(1), None, None]);
    }

    #[test]
    fn case_maps_one_character_to_one() {
        assert_eq!(Charset::Utf8.to_upper("größe".as_bytes()), "GRÖßE".as_bytes());
        assert_eq!(Charset::Bytes.to_upper("größe".as_bytes()), "GRößE".as_bytes());
    }
}
