//! Parses the bracket expressions of the POSIX dialects.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::error::Mistake;
use super::{Dialect, Options, set};
use crate::common::charset::{Char, Charset, Class};

/// The C library reads no longer name between `[:` and `:]`.
const MAX_NAME: usize = 32;

#[derive(Clone, Copy)]
enum Item {
    Char(Char),
    /// `[=a=]`, which cannot end a range.
    Equivalent(Char),
    Class(Class),
}

/// Reads from after the `[` to after the `]`.
pub(super) fn parse(rest: &mut &[u8], options: Options) -> Result<ClassUnicode, Mistake> {
    let is_negated = rest.first() == Some(&b'^');
    *rest = &rest[usize::from(is_negated)..];
    if rest.is_empty() {
        return Err(Mistake::BracketAtEnd);
    }
    let (mut ranges, mut classes) = (Vec::new(), Vec::new());
    let mut previous = None;
    while previous.is_none() || rest.first() != Some(&b']') {
        let follows_gawk_class = options.dialect == Dialect::Gawk && matches!(previous, Some(Item::Class(_)));
        if previous.is_some() && !follows_gawk_class && matches!(rest, [b'-', next, ..] if *next != b']') {
            return Err(Mistake::Range);
        }
        let first = item(rest, options)?;
        previous = Some(first);
        match (first, *rest) {
            (Item::Char(first), [b'-', next, ..]) if *next != b']' => {
                *rest = &rest[1..];
                let Item::Char(last) = item(rest, options)? else { return Err(Mistake::Range) };
                ranges.extend(range(first, last, options)?);
            }
            (Item::Char(Char::Invalid(_)), _) if options.charset == Charset::Utf8 => {}
            (Item::Char(c) | Item::Equivalent(c), _) => {
                ranges.push(ClassUnicodeRange::new(set::member(c), set::member(c)))
            }
            (Item::Class(Class::Upper | Class::Lower), _) if options.fold_case => classes.push(Class::Alpha),
            (Item::Class(class), _) => classes.push(class),
        }
    }
    *rest = &rest[1..];
    let mut set = ClassUnicode::new(ranges);
    if options.fold_case {
        set::fold(&mut set, options);
    }
    classes.sort_by_key(|&class| class as u8);
    classes.dedup();
    classes.into_iter().for_each(|class| set.union(&set::of_class(class, options.charset)));
    if is_negated && options.wildcards_skip_newline {
        set.union(&set::range('\n', '\n'));
    }
    Ok(if is_negated { set::complement(&set, options.charset) } else { set })
}

fn item(rest: &mut &[u8], options: Options) -> Result<Item, Mistake> {
    let Options { dialect, charset, .. } = options;
    match **rest {
        [b'[', kind @ (b':' | b'.' | b'='), ..] if kind != b':' || !dialect.is_emacs() => {
            *rest = &rest[2..];
            return named_item(kind, rest, options);
        }
        [b'\\', _, ..] if dialect.has_escapes_in_brackets() => *rest = &rest[1..],
        _ => {}
    }
    let c = charset.first(rest).ok_or(Mistake::UnclosedBracket)?;
    *rest = &rest[c.byte_len()..];
    Ok(Item::Char(c))
}

/// Reads the rest of `[:name:]`, `[.c.]` or `[=c=]`.
fn named_item(kind: u8, rest: &mut &[u8], options: Options) -> Result<Item, Mistake> {
    let is_gawk = options.dialect == Dialect::Gawk;
    let wrong_name = if kind == b':' { Mistake::ClassName } else { Mistake::Collation };
    let length = rest.windows(2).take(MAX_NAME).position(|pair| pair == [kind, b']']);
    let name = &rest[..length.ok_or(if is_gawk { wrong_name } else { Mistake::UnclosedBracket })?];
    *rest = &rest[name.len() + 2..];
    if kind == b':' {
        return Class::named(name).map(Item::Class).ok_or(wrong_name);
    }
    let c = options.charset.first(name).filter(|c| c.byte_len() == name.len() && (is_gawk || name.len() == 1));
    c.map(if kind == b'.' { Item::Char } else { Item::Equivalent }).ok_or(wrong_name)
}

fn range(first: Char, last: Char, options: Options) -> Result<Vec<ClassUnicodeRange>, Mistake> {
    let Options { dialect, charset, fold_case, .. } = options;
    let has_order = |c| match c {
        Char::Valid(c) => c.is_ascii() || dialect.has_wide_ranges(),
        Char::Invalid(_) => charset == Charset::Bytes || !dialect.has_wide_ranges(),
    };
    if !has_order(first) || !has_order(last) {
        return Err(if dialect == Dialect::Gawk { Mistake::Range } else { Mistake::Collation });
    }
    // To ignore case, the C library puts the pattern and the text in upper case: `[A-z]` becomes `[A-Z]`.
    let in_upper_case = fold_case && dialect != Dialect::Gawk;
    let [first, last] = [first, last].map(|c| set::member(if in_upper_case { c.to_upper() } else { c }));
    if first > last {
        return if dialect.has_empty_ranges() { Ok(Vec::new()) } else { Err(Mistake::Range) };
    }
    let mut set = set::range(first, last);
    if in_upper_case {
        set.difference(&set::range('a', 'z'));
    }
    Ok(set.ranges().to_vec())
}

/// Whether what is between two brackets looks like `:space:`, which grep and sed take for a mistake.
pub(super) fn looks_like_class(inside: &[u8]) -> bool {
    let inside = inside.strip_prefix(b"^").unwrap_or(inside);
    matches!(inside, [b':', name @ .., b':']
        if name.iter().any(|&byte| byte != b':') && !name.iter().any(|byte| matches!(byte, b'-' | b'[')))
}

/// Whether what is between two brackets only lists ASCII characters, with no class, range or negation.
pub(super) fn is_ascii_list(inside: &[u8]) -> bool {
    let has_range = matches!(inside, [_, middle @ .., _] if middle.contains(&b'-'));
    inside.is_ascii() && !inside.starts_with(b"^") && !has_range && !inside.windows(2).any(|pair| pair == b"[:")
}
