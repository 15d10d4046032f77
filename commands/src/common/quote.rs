//! GNU's styles of quoting a name, and the three forms that its messages use.

use super::charset::{Char, Charset, Class};

/// A value of `--quoting-style`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// As it is.
    Literal,
    /// For a shell, if needed.
    Shell,
    /// For a shell.
    ShellAlways,
    /// For a shell, if needed, with `$'…'` around what is unprintable.
    ShellEscape,
    /// For a shell, with `$'…'` around what is unprintable.
    ShellEscapeAlways,
    /// As a C string.
    C,
    /// As a C string, if needed.
    CMaybe,
    /// As a C string without its quotes.
    Escape,
    /// As a C string in the locale's quotes, which are `'` in ASCII.
    Locale,
    /// As a C string in the locale's quotes, which are `"` in ASCII.
    CLocale,
}

impl Style {
    /// Each style by its name, in the order that GNU's messages list them.
    pub const NAMED: &[(&str, Self)] = &[
        ("literal", Self::Literal),
        ("shell", Self::Shell),
        ("shell-always", Self::ShellAlways),
        ("shell-escape", Self::ShellEscape),
        ("shell-escape-always", Self::ShellEscapeAlways),
        ("c", Self::C),
        ("c-maybe", Self::CMaybe),
        ("escape", Self::Escape),
        ("locale", Self::Locale),
        ("clocale", Self::CLocale),
    ];
}

impl Charset {
    /// A value in a message: `‘x’`, or `'x'` in ASCII.
    pub fn quote(self, text: &[u8]) -> String {
        Quoter::new(Style::Locale, self).quote_to_string(text)
    }

    /// A file's name before a colon, quoted only if needed: `cat: 'a b': No such file or directory`.
    pub fn quote_name(self, name: &[u8]) -> String {
        Quoter::new(Style::ShellEscape, self).also_special(b":").quote_to_string(name)
    }

    /// What went wrong with a file, as in `cannot remove 'a': Permission denied`.
    pub fn failed_action(self, action: &str, name: &[u8], errno: wentle_vfs::Errno) -> String {
        format!("{action} {}: {errno}", self.quote_always(name))
    }

    /// A file's name within a sentence: `ls: cannot access 'a'`.
    pub fn quote_always(self, name: &[u8]) -> String {
        Quoter::new(Style::ShellEscapeAlways, self).quote_to_string(name)
    }
}

/// A style with its settings.
#[derive(Clone, Copy, Debug)]
pub struct Quoter {
    style: Style,
    charset: Charset,
    /// One bit for each ASCII character.
    special: u128,
}

impl Quoter {
    /// Quotes in `style`.
    pub fn new(style: Style, charset: Charset) -> Self {
        Self { style, charset, special: 0 }
    }

    /// Makes these ASCII characters call for quotes where those are optional, or else for a backslash in the C styles.
    #[must_use]
    pub fn also_special(mut self, ascii: &[u8]) -> Self {
        self.special |= ascii.iter().fold(0, |bits, byte| bits | 1 << (byte & 0x7f));
        self
    }

    /// `text`, quoted.
    pub fn quote(self, text: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(text.len() + 2);
        self.push(text, &mut out);
        out
    }

    /// Appends `text`, quoted, to `out`.
    pub fn push(self, text: &[u8], out: &mut Vec<u8>) {
        let plain = Self { special: 0, ..self };
        match (self.style, self.charset) {
            (Style::Literal, _) => out.extend_from_slice(text),
            (Style::Shell | Style::ShellEscape, _) if self.is_bare_word(text) => out.extend_from_slice(text),
            (Style::Shell | Style::ShellAlways | Style::ShellEscape | Style::ShellEscapeAlways, _) => {
                self.push_shell_word(text, out);
            }
            (Style::CMaybe, _) if self.is_bare_string(text) => out.extend_from_slice(text),
            (Style::CMaybe, _) => plain.push_string(text, Some(['"', '"']), out),
            (Style::C, _) | (Style::CLocale, Charset::Bytes) => self.push_string(text, Some(['"', '"']), out),
            (Style::Escape, _) => self.push_string(text, None, out),
            (Style::Locale, Charset::Bytes) => self.push_string(text, Some(['\'', '\'']), out),
            (Style::Locale | Style::CLocale, Charset::Utf8) => self.push_string(text, Some(['‘', '’']), out),
        }
    }

    /// For the styles that escape whatever is not valid text.
    fn quote_to_string(self, text: &[u8]) -> String {
        String::from_utf8_lossy(&self.quote(text)).into_owned()
    }

    fn is_special(self, c: Char) -> bool {
        matches!(c, Char::Valid(c) if c.is_ascii() && self.special >> u32::from(c) & 1 == 1)
    }

    fn escapes_for_shell(self) -> bool {
        matches!(self.style, Style::ShellEscape | Style::ShellEscapeAlways)
    }

    fn is_bare_word(self, text: &[u8]) -> bool {
        let needs_quotes = |c: Char| match c {
            Char::Valid(c) if "\t\n\r !\"$&'()*;<=>?[\\^`|".contains(c) => true,
            _ => self.is_special(c) || self.escapes_for_shell() && !c.is(Class::Print),
        };
        !matches!(text, [] | [b'#' | b'~', ..] | [b'{' | b'}']) && !self.charset.chars(text).any(needs_quotes)
    }

    fn is_bare_string(self, text: &[u8]) -> bool {
        self.charset.chars(text).all(|c| c.is(Class::Print) && c != Char::Valid('"') && !self.is_special(c))
    }

    /// Whether `text` has a single quote, and means the same in double quotes to both C and a shell.
    fn prefers_double_quotes(self, text: &[u8]) -> bool {
        let harmless = |(at, c): (usize, Char)| match c {
            Char::Valid('#' | '~') => at == 0,
            Char::Valid(c) if c.is_ascii() => c.is_ascii_alphanumeric() || " %'+,-./:@]_".contains(c),
            _ => c.is(Class::Print),
        };
        text.contains(&b'\'') && self.charset.chars(text).enumerate().all(harmless)
    }

    fn push_shell_word(self, text: &[u8], out: &mut Vec<u8>) {
        if self.prefers_double_quotes(text) {
            // Where quotes are optional, a special character has done its work by calling for them.
            let special = if matches!(self.style, Style::Shell | Style::ShellEscape) { 0 } else { self.special };
            return Self { special, ..self }.push_string(text, Some(['"', '"']), out);
        }
        out.push(b'\'');
        let mut in_dollar_quotes = false;
        for c in self.charset.chars(text) {
            let escaped = self.escapes_for_shell() && !c.is(Class::Print);
            match (c, in_dollar_quotes, escaped) {
                (Char::Valid('\''), ..) => out.extend_from_slice(br"'\'"),
                (_, false, true) => out.extend_from_slice(b"'$'"),
                (_, true, false) => out.extend_from_slice(b"''"),
                _ => {}
            }
            in_dollar_quotes = escaped;
            if escaped { push_escape(c, out) } else { c.push_to(out) }
        }
        out.push(b'\'');
    }

    fn push_string(self, text: &[u8], quotes: Option<[char; 2]>, out: &mut Vec<u8>) {
        let [open, close] = quotes.map_or([None; 2], |pair| pair.map(|quote| Some(Char::Valid(quote))));
        open.inspect(|quote| quote.push_to(out));
        let mut chars = self.charset.chars(text);
        while let Some(c) = chars.next() {
            if c == Char::Valid('\0') && !chars.as_bytes().first().is_some_and(u8::is_ascii_digit) {
                out.extend_from_slice(br"\0");
            } else if !c.is(Class::Print) {
                push_escape(c, out);
            } else {
                if c == Char::Valid('\\') || Some(c) == close || self.is_special(c) {
                    out.push(b'\\');
                }
                c.push_to(out);
            }
        }
        close.inspect(|quote| quote.push_to(out));
    }
}

/// Appends C's escape for an unprintable character.
fn push_escape(c: Char, out: &mut Vec<u8>) {
    let octal = |byte: u8| [b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)];
    match c {
        Char::Valid(c @ '\x07'..='\r') => out.extend([b'\\', b"abtnvfr"[c as usize - 7]]),
        Char::Valid(c) => out.extend(c.encode_utf8(&mut [0; 4]).bytes().flat_map(octal)),
        Char::Invalid(byte) => out.extend(octal(byte)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_quoted_only_where_a_shell_needs_it() {
        let cases: [(&[u8], &str); 10] = [
            (b"a#", "a#"),
            (b"#a", "'#a'"),
            (b"", "''"),
            (b"a:c", "'a:c'"),
            (b"x':", "\"x':\""),
            (b"a'=", r"'a'\''='"),
            (b"a\x011", r"'a'$'\001''1'"),
            (b"\n'\n", r"''$'\n'\'''$'\n'"),
            (b"\xffa", r"''$'\377''a'"),
            ("é".as_bytes(), "é"),
        ];
        for (name, quoted) in cases {
            assert_eq!(Charset::Utf8.quote_name(name), quoted);
        }
    }

    #[test]
    fn a_value_takes_the_locales_quotes() {
        assert_eq!(Charset::Utf8.quote("a'\\b’\n".as_bytes()), r"‘a'\\b\’\n’");
        assert_eq!(Charset::Bytes.quote("a'é".as_bytes()), r"'a\'\303\251'");
    }
}
