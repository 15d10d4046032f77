//! Sets of characters: the locale's classes, complements and case folding.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::tree::Node;
use super::{Dialect, Options};
use crate::common::charset::{Char, Charset, Class};

/// The letters that are not the lower case of their own upper case, such as `ſ` and `ς`.
const OTHER_LOWER_CASES: &str = "\u{b5}\u{131}\u{17f}\u{1c5}\u{1c8}\u{1cb}\u{1f2}\u{345}\u{3c2}\u{3d0}\u{3d1}\u{3d5}\
                                 \u{3d6}\u{3f0}\u{3f1}\u{3f5}\u{1e9b}\u{1fbe}";
/// No character after this one has a case.
const LAST_CASED: char = '\u{1e943}';

pub(super) fn range(first: char, last: char) -> ClassUnicode {
    ClassUnicode::new([ClassUnicodeRange::new(first, last)])
}

pub(super) fn of_chars(chars: impl IntoIterator<Item = char>) -> ClassUnicode {
    ClassUnicode::new(chars.into_iter().map(|c| ClassUnicodeRange::new(c, c)))
}

/// Every character but those of `set`.
pub(super) fn complement(set: &ClassUnicode, charset: Charset) -> ClassUnicode {
    let mut all = range('\0', if charset == Charset::Utf8 { char::MAX } else { '\u{ff}' });
    all.difference(set);
    all
}

pub(super) fn of_class(class: Class, charset: Charset) -> ClassUnicode {
    let mut set = of_chars((0..128).filter(|&byte| class.contains_byte(byte)).map(char::from));
    if charset == Charset::Utf8 {
        let (table, exceptions) = class.tables();
        let mut wide = of_table(table);
        exceptions.into_iter().for_each(|table| wide.difference(&of_table(table)));
        wide.difference(&range('\0', '\x7f'));
        set.union(&wide);
    }
    set
}

fn of_table(table: &[(u32, u32)]) -> ClassUnicode {
    let range = |&(first, last)| Some(ClassUnicodeRange::new(char::from_u32(first)?, char::from_u32(last)?));
    ClassUnicode::new(table.iter().filter_map(range))
}

/// The characters of words.
pub(super) fn word(dialect: Dialect, charset: Charset) -> ClassUnicode {
    if dialect == Dialect::Perl && charset == Charset::Utf8 {
        return unicode(r"[\pL\pN\p{Mn}\p{Pc}]").unwrap_or_else(ClassUnicode::empty);
    }
    let mut set = of_class(Class::Alnum, charset);
    set.union(&range('_', '_'));
    set
}

/// A set from Unicode's own tables, written as regex-syntax reads it.
pub(super) fn unicode(class: &str) -> Option<ClassUnicode> {
    use regex_syntax::hir::{Class, HirKind};
    match regex_syntax::parse(class).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(set)) => Some(set),
        HirKind::Literal(text) => Some(of_chars(str::from_utf8(&text.0).ok()?.chars())),
        _ => None,
    }
}

pub(super) fn contains(set: &ClassUnicode, c: char) -> bool {
    let ranges = set.ranges();
    ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|range| range.start() <= c)
}

/// How a step through a pattern is named in a set.
pub(super) fn member(c: Char) -> char {
    match c {
        Char::Valid(c) => c,
        Char::Invalid(byte) => char::from(byte),
    }
}

pub(super) fn upper(c: char) -> char {
    member(Char::Valid(c).to_upper())
}

/// Adds the other cases of each character. For the C library two are the same if their upper case is.
pub(super) fn fold(set: &mut ClassUnicode, options: Options) {
    let members = set.iter().flat_map(|range| range.start()..=range.end().min(LAST_CASED));
    let mut others = Vec::new();
    match (options.charset, options.dialect) {
        (Charset::Bytes, _) => {
            others.extend(members.flat_map(|c| [c.to_ascii_lowercase(), c.to_ascii_uppercase()]));
        }
        (Charset::Utf8, Dialect::Perl) => return set.case_fold_simple(),
        (Charset::Utf8, _) => {
            for c in members {
                let (capital, small) = (upper(c), member(Char::Valid(c).to_upper().to_lower()));
                if capital != small {
                    others.push(capital);
                    let is_twin = |&other: &char| upper(other) == capital;
                    let rare = if capital.is_ascii() { "ıſ" } else { OTHER_LOWER_CASES };
                    let may_have_rare = !capital.is_ascii() || matches!(capital, 'I' | 'S');
                    others.extend(rare.chars().filter(|_| may_have_rare).chain([small]).filter(is_twin));
                }
            }
        }
    }
    set.union(&of_chars(others));
}

/// The node that matches one character of a pattern.
pub(super) fn literal(c: Char, options: Options) -> Node {
    if let Char::Valid(c) = c
        && options.fold_case
        && (c.is_ascii_alphabetic() || !c.is_ascii())
    {
        let mut set = range(c, c);
        fold(&mut set, options);
        if set.literal().is_none() {
            return Node::Set(set);
        }
    }
    let mut text = Vec::new();
    c.push_to(&mut text);
    Node::Text(text)
}

/// The node that matches plain text.
pub(super) fn text(text: &[u8], options: Options) -> Node {
    if !options.fold_case && !text.is_empty() {
        return Node::Text(text.to_vec());
    }
    Node::concat(options.charset.chars(text).map(|c| literal(c, options)).collect())
}
