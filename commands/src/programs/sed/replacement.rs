//! The right side of `s`: text, groups and changes of case.

use super::pattern::{Groups, Pattern};
use super::script::Dialect;
use crate::common::charset::{Char, Charset};

#[derive(Clone, Copy, PartialEq)]
enum Case {
    Upper,
    Lower,
}

/// Some text, and then perhaps a group.
#[derive(Default)]
struct Part {
    text: Vec<u8>,
    group: Option<usize>,
    /// From `\U` or `\L`.
    case: Option<Case>,
    /// From `\u` or `\l` right before it.
    first_case: Option<Case>,
}

pub(super) struct Replacement {
    parts: Vec<Part>,
    /// The highest group that it uses, where 0 is the whole match.
    pub last_group: usize,
}

impl Replacement {
    /// Reads a replacement whose byte escapes are decoded.
    pub fn parse(text: &[u8], dialect: Dialect) -> Self {
        let (mut parts, mut part) = (Vec::new(), Part::default());
        let mut bytes = text.iter().copied();
        while let Some(byte) = bytes.next() {
            let mut next = Part { case: part.case, ..Part::default() };
            match (byte, if byte == b'\\' { bytes.next() } else { None }) {
                (b'&', _) => part.group = Some(0),
                (_, Some(digit @ b'0'..=b'9')) => part.group = Some(usize::from(digit - b'0')),
                (_, Some(b'U')) if !dialect.is_posix => next.case = Some(Case::Upper),
                (_, Some(b'L')) if !dialect.is_posix => next.case = Some(Case::Lower),
                (_, Some(b'E')) if !dialect.is_posix => next.case = None,
                (_, Some(b'u')) if !dialect.is_posix => next.first_case = Some(Case::Upper),
                (_, Some(b'l')) if !dialect.is_posix => next.first_case = Some(Case::Lower),
                (_, escaped) => {
                    part.text.push(escaped.unwrap_or(byte));
                    continue;
                }
            }
            parts.push(std::mem::replace(&mut part, next));
        }
        parts.extend(Some(part).filter(|part| !part.text.is_empty()));
        Self { last_group: parts.iter().filter_map(|part| part.group).max().unwrap_or(0), parts }
    }

    /// Fails if it uses a group that `pattern` does not have.
    pub fn check_groups(&self, pattern: &Pattern) -> Result<(), String> {
        if self.last_group > pattern.group_count() {
            return Err(format!("invalid reference \\{} on 's' command's RHS", self.last_group));
        }
        Ok(())
    }

    /// How long it is for this match, but for changes of case.
    pub fn len(&self, groups: &Groups) -> usize {
        let length = |part: &Part| part.text.len() + part.group.map_or(0, |group| groups.span(group).len());
        self.parts.iter().map(length).fold(0, usize::saturating_add)
    }

    /// Appends what replaces a match in `subject`.
    pub fn expand(&self, subject: &[u8], groups: &Groups, charset: Charset, out: &mut Vec<u8>) {
        // A `\u` before an empty group passes to the part after it, and no further.
        let mut passed_on = None;
        for part in &self.parts {
            let mut first_case = part.first_case.or(passed_on.take());
            if !part.text.is_empty() {
                push_in_case(&part.text, first_case.take(), part.case, charset, out);
            }
            match part.group.map(|group| &subject[groups.span(group)]) {
                None => {}
                Some([]) => passed_on = part.first_case.and(first_case),
                Some(text) => push_in_case(text, first_case, part.case, charset, out),
            }
        }
    }
}

fn push_in_case(text: &[u8], first: Option<Case>, others: Option<Case>, charset: Charset, out: &mut Vec<u8>) {
    let mut chars = charset.chars(text);
    let mut next_case = first.or(others);
    while let Some(case) = next_case
        && let Some(c) = chars.next()
    {
        if case == Case::Upper { c.to_upper() } else { c.to_lower() }.push_to(out);
        // GNU converts nothing after a NUL.
        next_case = others.filter(|_| c != Char::Valid('\0'));
    }
    out.extend_from_slice(chars.as_bytes());
}
