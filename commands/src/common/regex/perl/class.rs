//! Perl's character classes, and the escapes that mean the same inside and outside them.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::super::gawk::number;
use super::super::tree::{Look, Node};
use super::super::{Dialect, set};
use super::{Error, Parser, invalid, unsupported};
use crate::common::charset::{Charset, Class};

const BAD_RANGE: &str = "invalid range in character class";
const NO_DIGITS: &str = r"digits missing after \x or in \x{} or \o{} or \N{U+}";
const BAD_PROPERTY: &str = r"malformed \P or \p sequence";

pub(super) enum Escape {
    Char(char),
    Set(ClassUnicode),
    /// A letter whose meaning depends on the place.
    Other(char),
}

pub(super) fn vertical_space() -> ClassUnicode {
    set::of_chars("\n\x0b\x0c\r\u{85}\u{2028}\u{2029}".chars())
}

fn horizontal_space() -> ClassUnicode {
    set::of_chars("\t \u{a0}\u{1680}\u{180e}\u{202f}\u{205f}\u{3000}".chars().chain('\u{2000}'..='\u{200a}'))
}

impl Parser<'_> {
    /// Reads what follows a `[`.
    pub(super) fn class(&mut self) -> Result<Node, Error> {
        for (spelling, look) in [("[:<:]]", Look::WordStart), ("[:>:]]", Look::WordEnd)] {
            if self.accept(spelling) {
                return Ok(Node::Look(look));
            }
        }
        if posix_name(self.rest)?.is_some() {
            return invalid("POSIX named classes are supported only within a class");
        }
        let is_negated = self.accept("^");
        let (mut ranges, mut classes) = (Vec::new(), ClassUnicode::empty());
        let mut is_first = true;
        loop {
            while self.skip_quote_mark() {}
            if !std::mem::take(&mut is_first) && !self.is_quoting && self.accept("]") {
                break;
            }
            let first = self.member()?;
            let is_range =
                !self.is_quoting && matches!(self.rest, [b'-', next, ..] if *next != b']') && self.accept("-");
            match (first, is_range.then(|| self.member()).transpose()?) {
                (Escape::Char(c), None) => ranges.push(ClassUnicodeRange::new(c, c)),
                (Escape::Set(set), None) => classes.union(&set),
                (Escape::Char(first), Some(Escape::Char(last))) if first <= last => {
                    ranges.push(ClassUnicodeRange::new(first, last));
                }
                (Escape::Char(_), Some(Escape::Char(_))) => return invalid("range out of order in character class"),
                _ => return invalid(BAD_RANGE),
            }
        }
        let mut set = ClassUnicode::new(ranges);
        if self.flags.fold_case {
            set::fold(&mut set, self.options);
        }
        set.union(&classes);
        Ok(Node::Set(self.negated_if(is_negated, set)))
    }

    fn negated_if(&self, is_negated: bool, set: ClassUnicode) -> ClassUnicode {
        if is_negated { set::complement(&set, self.options.charset) } else { set }
    }

    fn member(&mut self) -> Result<Escape, Error> {
        match self.next() {
            None => invalid("missing terminating ] for character class"),
            Some(c) if self.is_quoting => Ok(Escape::Char(c)),
            Some('[') => match posix_name(self.rest)? {
                Some(name) => {
                    self.rest = &self.rest[name.len() + 3..];
                    let set = self.posix_class(name.strip_prefix(b"^").unwrap_or(name))?;
                    Ok(Escape::Set(self.negated_if(name.starts_with(b"^"), set)))
                }
                None => Ok(Escape::Char('[')),
            },
            Some('\\') => match self.escape_in_any_place()? {
                Escape::Other('b') => Ok(Escape::Char('\x08')),
                Escape::Other(c @ ('8' | '9' | 'g' | 'k')) => Ok(Escape::Char(c)),
                Escape::Other('N') => invalid(r"\N is not supported in a class"),
                Escape::Other(c) if "ABCGKRXZz".contains(c) => invalid("escape sequence is invalid in character class"),
                Escape::Other(_) => invalid(r"unrecognized character follows \"),
                escape => Ok(escape),
            },
            Some(c) => Ok(Escape::Char(c)),
        }
    }

    fn posix_class(&self, name: &[u8]) -> Result<ClassUnicode, Error> {
        let charset = self.options.charset;
        let class = match (name, Class::named(name)) {
            (b"word", _) => return Ok(set::word(Dialect::Perl, charset)),
            (b"ascii", _) => return Ok(set::range('\0', '\x7f')),
            (_, Some(Class::Upper | Class::Lower)) if self.flags.fold_case && charset == Charset::Bytes => Class::Alpha,
            (_, Some(class)) => class,
            (_, None) => return invalid("unknown POSIX class name"),
        };
        let ascii = set::of_class(class, Charset::Bytes);
        let wide = match class {
            _ if charset == Charset::Bytes => None,
            Class::Digit | Class::Xdigit => None,
            Class::Blank => Some(horizontal_space()),
            Class::Space => Some(ClassUnicode::new(vertical_space().iter().chain(horizontal_space().iter()).copied())),
            Class::Alnum => set::unicode(r"[\pL\pN]"),
            Class::Alpha => set::unicode(r"\pL"),
            Class::Cntrl => set::unicode(r"\p{Cc}"),
            Class::Graph => set::unicode(r"[\pL\pM\pN\pP\pS\p{Cf}--[\u061c\u180e\u2066-\u2069]]"),
            Class::Print => set::unicode(r"[\pL\pM\pN\pP\pS\p{Cf}\p{Zs}--[\u061c\u2066-\u2069]]"),
            Class::Lower => set::unicode(r"\p{Ll}"),
            Class::Upper => set::unicode(r"\p{Lu}"),
            Class::Punct => set::unicode(r"\pP"),
        };
        Ok(ClassUnicode::new(ascii.iter().chain(wide.iter().flat_map(ClassUnicode::iter)).copied()))
    }

    /// Reads what follows a backslash.
    pub(super) fn escape_in_any_place(&mut self) -> Result<Escape, Error> {
        if let Some(code) = number(&mut self.rest, 8, 3) {
            return self.code_point(code);
        }
        let Some(letter) = self.next() else { return invalid(r"\ at end of pattern") };
        let set = match letter {
            'd' | 'D' => set::range('0', '9'),
            's' | 'S' => self.posix_class(b"space")?,
            'w' | 'W' => self.posix_class(b"word")?,
            'h' | 'H' => horizontal_space(),
            'v' | 'V' => vertical_space(),
            'p' | 'P' => self.property()?,
            _ => return self.character_escape(letter),
        };
        Ok(Escape::Set(self.negated_if(letter.is_ascii_uppercase(), set)))
    }

    fn character_escape(&mut self, letter: char) -> Result<Escape, Error> {
        Ok(Escape::Char(match letter {
            'a' => '\x07',
            'e' => '\x1b',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'x' if self.accept("{") => return self.braced_code(16),
            'x' => {
                return number(&mut self.rest, 16, 2).map_or_else(|| invalid(NO_DIGITS), |code| self.code_point(code));
            }
            'o' if self.accept("{") => return self.braced_code(8),
            'o' => return invalid(r"missing opening brace after \o"),
            'N' if self.accept("{U+") => return self.braced_code(16),
            'c' => match self.next() {
                Some(c @ ' '..='~') => char::from(c.to_ascii_uppercase() as u8 ^ 0x40),
                Some(_) => return invalid(r"\c must be followed by a printable ASCII character"),
                None => return invalid(r"\c at end of pattern"),
            },
            'F' | 'L' | 'l' | 'U' | 'u' => return invalid(r"PCRE2 does not support \F, \L, \l, \N{name}, \U, or \u"),
            _ if letter.is_ascii_alphanumeric() => return Ok(Escape::Other(letter)),
            _ => letter,
        }))
    }

    fn braced_code(&mut self, radix: u32) -> Result<Escape, Error> {
        match number(&mut self.rest, radix, usize::MAX) {
            Some(code) if self.accept("}") => self.code_point(code),
            None if matches!(self.rest, [] | [b'}', ..]) => invalid(NO_DIGITS),
            _ if radix == 8 => invalid(r"non-octal character in \o{} (closing brace missing?)"),
            _ => invalid(r"non-hex character in \x{} (closing brace missing?)"),
        }
    }

    fn code_point(&self, code: u32) -> Result<Escape, Error> {
        let last = if self.options.charset == Charset::Utf8 { char::MAX.into() } else { 0xff };
        match char::from_u32(code) {
            _ if code > last => invalid(r"character code point value in \x{} or \o{} is too large"),
            Some(c) => Ok(Escape::Char(c)),
            None => invalid("disallowed Unicode code point (>= 0xd800 && <= 0xdfff)"),
        }
    }

    /// Reads what follows `\p`.
    fn property(&mut self) -> Result<ClassUnicode, Error> {
        let (name, length) = match self.rest {
            [b'{', ..] => match memchr::memchr(b'}', self.rest) {
                Some(end) => (&self.rest[1..end], end + 1),
                None => return invalid(BAD_PROPERTY),
            },
            [letter, ..] if letter.is_ascii_alphabetic() => (&self.rest[..1], 1),
            _ => return invalid(BAD_PROPERTY),
        };
        self.rest = &self.rest[length..];
        let (is_negated, name) = name.strip_prefix(b"^").map_or((false, name), |name| (true, name));
        let name = String::from_utf8_lossy(name).to_ascii_lowercase().replace([' ', '_', '-'], "");
        let set = match name.as_str() {
            "xan" => Some(self.posix_class(b"alnum")?),
            "xsp" | "xps" => Some(self.posix_class(b"space")?),
            "xwd" => Some(self.posix_class(b"word")?),
            "l&" => set::unicode(r"\p{LC}"),
            "lu" | "ll" | "lt" if self.flags.fold_case => set::unicode(r"\p{LC}"),
            _ if name.starts_with("bidi") || name.starts_with("bc") || matches!(&*name, "xuc" | "cs") => {
                return unsupported(&format!("the property `{name}`"));
            }
            // A script stands for its extensions, and a category has only its short name.
            _ if name.len() <= 2 => set::unicode(&format!(r"\p{{{name}}}")),
            _ if !matches!(&*name, "any" | "ascii") && set::unicode(&format!(r"\p{{gc={name}}}")).is_some() => None,
            _ => set::unicode(&format!(r"\p{{scx={name}}}")).or_else(|| set::unicode(&format!(r"\p{{{name}}}"))),
        };
        set.map_or_else(|| invalid(r"unknown property after \P or \p"), |set| Ok(self.negated_if(is_negated, set)))
    }
}

/// The name, if `rest` follows the `[` of `[:name:]`.
fn posix_name(rest: &[u8]) -> Result<Option<&[u8]>, Error> {
    let [kind @ (b':' | b'.' | b'='), inside @ ..] = rest else { return Ok(None) };
    let Some(name) = memchr::memchr(b']', inside).and_then(|end| inside[..end].strip_suffix(&[*kind])) else {
        return Ok(None);
    };
    match kind {
        _ if name.windows(2).any(|pair| pair == [b'[', *kind]) => Ok(None),
        b':' => Ok(Some(name)),
        _ => invalid("POSIX collating elements are not supported"),
    }
}
