//! The builtin functions on strings.

use std::ops::Range;

use super::super::array::{Cell, Key};
use super::super::fields::byte_length;
use super::super::machine::{Machine, Run, fatal};
use super::super::pattern::{Case, Pattern};
use super::super::syntax::tree::{Expr, Special};
use super::super::text::Text;
use super::super::value::Value;
use super::super::variables::Slot;
use super::Builtin;
use crate::bytes;
use crate::common::charset::Charset;
use crate::common::regex::Captures;

/// A part of a replacement.
enum Part<'r> {
    Text(&'r [u8]),
    Group(usize),
}

/// The first part of a replacement, and how many bytes spell it.
type Spelling = fn(&[u8]) -> (Part<'_>, usize);

fn plain_part(replacement: &[u8]) -> (Part<'_>, usize) {
    if replacement.starts_with(b"&") {
        return (Part::Group(0), 1);
    }
    let length = memchr::memchr2(b'&', b'\\', &replacement[1..]).map_or(replacement.len(), |at| at + 1);
    (Part::Text(&replacement[..length]), length)
}

/// For `sub` and `gsub`, a backslash is special only before an `&` and in a run of four.
fn sub_part(replacement: &[u8]) -> (Part<'_>, usize) {
    match replacement {
        [b'\\', b'\\', b'\\', b'&' | b'\\', ..] => (Part::Text(&replacement[2..4]), 4),
        [b'\\', b'\\', b'&', ..] | [b'\\', b'&', ..] => (Part::Text(&replacement[1..2]), 2),
        _ => plain_part(replacement),
    }
}

fn gensub_part(replacement: &[u8]) -> (Part<'_>, usize) {
    match replacement {
        [b'\\', digit @ b'0'..=b'9', ..] => (Part::Group(usize::from(digit - b'0')), 2),
        [b'\\', _, ..] => (Part::Text(&replacement[1..2]), 2),
        _ => plain_part(replacement),
    }
}

struct Substitution<'s> {
    pattern: &'s Pattern,
    replacement: &'s [u8],
    spelling: Spelling,
    needs_groups: bool,
    /// The one match to replace, counted from 1, or `None` for all.
    only: Option<usize>,
}

impl<'m> Machine<'m, '_> {
    fn is_valid(&self, text: &[u8]) -> bool {
        text.is_ascii() || self.cx.charset == Charset::Bytes || str::from_utf8(text).is_ok()
    }

    /// `text` after a trip through wide characters, in which each invalid byte becomes U+FFFD.
    fn repair(&self, text: &[u8]) -> Run<Text> {
        let mut repaired = Text::EMPTY;
        for chunk in text.utf8_chunks() {
            repaired.push(chunk.valid().as_bytes(), self.budget)?;
            repaired.push("\u{fffd}".repeat(chunk.invalid().len()).as_bytes(), self.budget)?;
        }
        Ok(repaired)
    }

    /// Warns, once, about a text whose characters cannot be counted properly.
    fn check_encoding(&mut self, text: &[u8]) -> Run<()> {
        if self.is_valid(text) {
            return Ok(());
        }
        self.warn_once(
            "Invalid multibyte data detected. There may be a mismatch between your data and your locale".into(),
        )
    }

    pub(super) fn length(&mut self, argument: Option<&'m Expr>) -> Run<usize> {
        let text = match argument {
            None => self.line()?,
            Some(Expr::Place(place)) => {
                let slot = self.locate(place)?;
                let cell = self.inspect(&slot)?;
                if let Some(array) = cell.as_array() {
                    return self.refuse_identifiers(array).map(|()| array.len());
                }
                let value = match (cell, &slot) {
                    (Cell::Scalar(value), _) => value,
                    (_, Slot::Element(..)) => Value::Unset,
                    _ => self.load(&slot)?,
                };
                self.text_of(value)?
            }
            Some(other) => self.text(other)?,
        };
        self.check_encoding(&text)?;
        Ok(self.cx.charset.count(&text))
    }

    pub(super) fn substr(&mut self, arguments: &'m [Expr]) -> Run<Text> {
        let (mut text, start) = (self.text(&arguments[0])?, self.number(&arguments[1])?);
        let length =
            arguments.get(2).map_or(Ok(usize::MAX), |length| self.number(length).map(|length| length as usize))?;
        if length > 0 && !self.is_valid(&text) {
            self.check_encoding(&text)?;
            // A text whose characters are all single bytes is cut as it is.
            if self.cx.charset.count(&text) < text.len() {
                text = self.repair(&text)?;
            }
        }
        let rest = &text[byte_length(self.cx.charset, &text, (start as usize).saturating_sub(1))..];
        Ok(Text::new(&rest[..byte_length(self.cx.charset, rest, length)], self.budget)?)
    }

    pub(super) fn index(&mut self, arguments: &'m [Expr]) -> Run<usize> {
        if matches!(arguments[1], Expr::Regex(_)) {
            return Err(fatal("index: regexp constant as second argument is not allowed"));
        }
        let (mut text, mut wanted) = (self.text(&arguments[0])?, self.text(&arguments[1])?);
        if wanted.is_empty() {
            return Ok(1);
        }
        let charset = self.cx.charset;
        for text in [&mut text, &mut wanted] {
            self.check_encoding(text)?;
            if self.settings.case == Case::Ignored {
                *text = Text::new(&charset.to_lower(text), self.budget)?;
            }
        }
        Ok(memchr::memmem::find(&text, &wanted).map_or(0, |at| charset.count(&text[..at]) + 1))
    }

    pub(super) fn change_case(&mut self, builtin: Builtin, argument: &'m Expr) -> Run<Text> {
        let mut text = self.text(argument)?;
        if !self.is_valid(&text) {
            self.check_encoding(&text)?;
            text = self.repair(&text)?;
        }
        let change = if builtin == Builtin::Toupper { Charset::to_upper } else { Charset::to_lower };
        Ok(Text::new(&change(self.cx.charset, &text), self.budget)?)
    }

    pub(super) fn find_match(&mut self, arguments: &'m [Expr]) -> Run<usize> {
        let (text, pattern) = (self.text(&arguments[0])?, self.pattern(&arguments[1])?);
        let (regex, charset) = (pattern.regex(self.settings.case)?, self.cx.charset);
        let measure = |span: Range<usize>| (charset.count(&text[..span.start]) + 1, charset.count(&text[span]));
        let found = match arguments.get(2) {
            None => regex.find_at(&text, 0, self.task)?,
            Some(argument) => {
                let groups = self.array_argument(argument, "match: third argument is not an array")?;
                groups.clear();
                let mut captures = Captures::default();
                let found = regex.captures_at(&text, 0, &mut captures, self.task)?;
                for group in (0..=regex.groups()).filter(|_| found.is_some()) {
                    let Some(span) = captures.get(group) else { continue };
                    groups.set(&Key::of_index(group), Value::Input(Text::new(&text[span.clone()], self.budget)?))?;
                    let (start, length) = measure(span);
                    for (name, number) in [("start", start), ("length", length)] {
                        let key = Text::new(&bytes![group, self.settings.subscript_separator, name], self.budget)?;
                        groups.set(&Key::new(key), number.into())?;
                    }
                }
                found
            }
        };
        if found.is_some() {
            self.check_encoding(&text)?;
        }
        let (start, length) = found.map(measure).map_or((0, -1.0), |(start, length)| (start, length as f64));
        self.set_special(Special::Rstart, start.into());
        self.set_special(Special::Rlength, Value::Number(length));
        Ok(start)
    }

    pub(super) fn sub(&mut self, builtin: Builtin, arguments: &'m [Expr]) -> Run<usize> {
        let (pattern, replacement) = (self.pattern(&arguments[0])?, self.text(&arguments[1])?);
        let slot = match arguments.get(2).map(Expr::ungrouped) {
            None => Some(Slot::Field(0)),
            Some(Expr::Place(place)) => Some(self.locate(place)?),
            Some(_) => None,
        };
        slot.iter().try_for_each(|slot| self.create(slot))?;
        let target = match &slot {
            Some(slot) => self.load(slot)?,
            None => self.evaluate(&arguments[2])?,
        };
        let only = (builtin == Builtin::Sub).then_some(1);
        let substitution = Substitution {
            pattern: &pattern,
            replacement: &replacement,
            spelling: sub_part,
            needs_groups: false,
            only,
        };
        let (count, result) = self.substitute(&substitution, self.text_of(target)?)?;
        if let Some(slot) = slot.filter(|_| count > 0) {
            self.store(&slot, Value::String(result))?;
        }
        Ok(count)
    }

    pub(super) fn gensub(&mut self, arguments: &'m [Expr]) -> Run<Value> {
        let (pattern, replacement) = (self.pattern(&arguments[0])?, self.text(&arguments[1])?);
        let which = self.evaluate(&arguments[2])?;
        let target = match arguments.get(3) {
            Some(target) => self.evaluate(target)?,
            None => self.field(0)?,
        };
        let (number, which) = (which.number(), self.text_of(which)?);
        let only = (!matches!(which.first(), Some(b'g' | b'G'))).then_some((number as usize).max(1));
        if only.is_some() && number <= 0.0 {
            self.warn(bytes!["gensub: third argument `", which, "' treated as 1"])?;
        }
        let needs_groups = replacement.contains(&b'\\');
        let substitution =
            Substitution { pattern: &pattern, replacement: &replacement, spelling: gensub_part, needs_groups, only };
        let (count, result) = self.substitute(&substitution, self.text_of(target.clone())?)?;
        // Input that is left as it was still counts as a number if it looks like one.
        Ok(if count == 0 && matches!(target, Value::Input(_)) { target } else { Value::String(result) })
    }

    /// How many matches were replaced, and the result.
    fn substitute(&self, substitution: &Substitution<'_>, text: Text) -> Run<(usize, Text)> {
        let regex = substitution.pattern.regex(self.settings.case)?;
        let mut captures = Captures::default();
        let mut out = Text::EMPTY;
        let (mut start, mut copied, mut seen, mut replaced) = (0, 0, 0, 0);
        let mut last_end = None;
        while substitution.only != Some(seen) {
            let found = if substitution.needs_groups {
                regex.captures_at(&text, start, &mut captures, self.task)?
            } else {
                regex.find_at(&text, start, self.task)?
            };
            let Some(found) = found else { break };
            start = found.end;
            if found.is_empty() {
                start += self.cx.charset.first(&text[start..]).map_or(1, |c| c.byte_len());
                if last_end == Some(found.end) {
                    continue;
                }
            }
            last_end = Some(found.end);
            seen += 1;
            if substitution.only.is_some_and(|only| only != seen) {
                continue;
            }
            out.push(&text[copied..found.start], self.budget)?;
            let mut rest = substitution.replacement;
            self.tick_for(rest)?;
            while !rest.is_empty() {
                let (part, length) = (substitution.spelling)(rest);
                let piece = match part {
                    Part::Text(piece) => piece,
                    Part::Group(0) => &text[found.clone()],
                    Part::Group(group) => &text[captures.get(group).unwrap_or_default()],
                };
                out.push(piece, self.budget)?;
                rest = &rest[length..];
            }
            copied = found.end;
            replaced += 1;
        }
        if replaced == 0 {
            return Ok((0, text));
        }
        out.push(&text[copied..], self.budget)?;
        Ok((replaced, out))
    }
}
