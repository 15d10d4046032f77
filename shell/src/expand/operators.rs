//! The operators of `${…}` that cut or rewrite a value.

use std::ops::Range;

use wentle_commands::common::charset::{Char, Charset};
use wentle_commands::common::pattern::{self, Extent, Options, Pattern};

use super::buffer::{Buffer, Held, Origin, Purpose};
use super::parameter::{Expansion, Request, Subject, label};
use super::parts::Quoting;
use crate::exec::{Flow, Interpreter};
use crate::options::Opt;
use crate::syntax::ast::{CaseChange, Operator, ReplaceMode, Side, Word};
use crate::variables::{Text, Value};

/// The text of a replacement, cut at each `&` that stands for the match.
struct Replacement(Vec<Vec<u8>>);

impl Replacement {
    fn new(buffer: &Buffer<'_>, has_ampersands: bool) -> Self {
        let mut pieces = Vec::new();
        let mut piece = Vec::new();
        for (origin, mut text) in buffer.stretches() {
            let is_live = has_ampersands && origin != Origin::Quoted;
            while let Some((&first, rest)) = text.split_first() {
                text = rest;
                match (first, rest) {
                    (b'&', _) if is_live => pieces.push(std::mem::take(&mut piece)),
                    (b'\\', [escaped @ (b'&' | b'\\'), rest @ ..]) if is_live => {
                        piece.push(*escaped);
                        text = rest;
                    }
                    _ => piece.push(first),
                }
            }
        }
        pieces.push(piece);
        Self(pieces)
    }

    fn push(&self, matched: &[u8], out: &mut Buffer<'_>) -> Flow<()> {
        for (index, piece) in self.0.iter().enumerate() {
            out.push(Origin::Quoted, if index > 0 { matched } else { b"" })?;
            out.push(Origin::Quoted, piece)?;
        }
        Ok(())
    }
}

impl<'t> Interpreter<'t> {
    pub(super) fn operate(&mut self, request: Request<'_>, operator: &Operator, subject: Subject) -> Flow<Expansion> {
        match (operator, &subject) {
            (Operator::Transform(letter), _) => self.transform(request, *letter, subject),
            // The operands of an unset parameter are not even expanded.
            (_, Subject::Scalar(None)) => Ok(Expansion::One(Text::EMPTY)),
            (Operator::Remove { .. }, Subject::Scalar(Some(text))) if text.is_empty() => {
                Ok(Expansion::One(Text::EMPTY))
            }
            (_, Subject::Elements(value, spread)) if value.len() == 0 => Ok(Expansion::Many(Vec::new(), *spread)),
            (Operator::Slice { offset, length }, _) => self.slice(request, subject, offset, length.as_ref()),
            (Operator::Remove { side, longest, pattern }, _) => {
                let pattern = self.expand_pattern(pattern).and_then(|text| self.operand_pattern(&text))?;
                let extent = if *longest { Extent::Longest } else { Extent::Shortest };
                self.map(subject, |shell, text| {
                    Ok(Text::new(match side {
                        Side::Prefix => &text[pattern.prefix(text, extent, shell.task)?.unwrap_or(0)..],
                        Side::Suffix => &text[..pattern.suffix(text, extent, shell.task)?.unwrap_or(text.len())],
                    }))
                })
            }
            (Operator::Replace { mode, pattern, replacement }, _) => {
                self.replace(subject, *mode, pattern, replacement.as_ref())
            }
            (Operator::Case { change, all, pattern }, _) => {
                let pattern = self.expand_parts(&pattern.parts, Purpose::Pattern, Quoting::None)?;
                let is_given = pattern.stretches().next().is_some();
                let pattern =
                    is_given.then(|| self.operand_pattern(&pattern.protected(pattern::push_quoted))).transpose()?;
                self.map(subject, |shell, text| shell.change_case(text, *change, *all, pattern.as_ref()))
            }
            (Operator::Length | Operator::Keys | Operator::Names(_) | Operator::Test { .. }, _) => {
                self.map(subject, |_, text| Ok(text.clone()))
            }
        }
    }

    /// Applies `change` to a value, or to each of a list.
    pub(super) fn map(
        &mut self,
        subject: Subject,
        mut change: impl FnMut(&mut Self, &Text) -> Flow<Text>,
    ) -> Flow<Expansion> {
        let spread = match subject {
            Subject::Scalar(Some(text)) => return change(self, &text).map(Expansion::One),
            Subject::Scalar(None) => return Ok(Expansion::One(Text::EMPTY)),
            Subject::Elements(_, spread) | Subject::Arguments(spread) => spread,
        };
        let mut values = self.values(&subject);
        let mut held = Held::new(self.task.budget());
        for value in &mut values {
            self.task.tick()?;
            self.tick_for(value)?;
            *value = change(self, value)?;
            held.grow(value.len())?;
        }
        Ok(Expansion::Many(values, spread))
    }

    /// Unlike a replacement, these operators ignore `nocasematch`.
    fn operand_pattern(&self, text: &[u8]) -> Flow<Pattern> {
        Ok(Pattern::new(text, Options::bash(self.state.variables.charset()).extglob(self.is_on(Opt::ExtGlob)))?)
    }

    fn replace(&mut self, subject: Subject, mode: ReplaceMode, wanted: &Word, by: Option<&Word>) -> Flow<Expansion> {
        let wanted = self.expand_parts(&wanted.parts, Purpose::Pattern, Quoting::None)?;
        let text = wanted.protected(pattern::push_quoted);
        // An anchor counts even when it comes from an expansion.
        let (mode, text) = match (mode, wanted.stretches().next()) {
            (ReplaceMode::First, Some((Origin::Substituted, [b'#', ..]))) => (ReplaceMode::Prefix, &text[1..]),
            (ReplaceMode::First, Some((Origin::Substituted, [b'%', ..]))) => (ReplaceMode::Suffix, &text[1..]),
            _ => (mode, &text[..]),
        };
        let by = self.expand_parts(by.map_or(&[], |word| &word.parts), Purpose::Pattern, Quoting::None)?;
        let replacement = Replacement::new(&by, self.is_on(Opt::PatsubReplacement));
        let pattern = self.compile_pattern(text, self.is_on(Opt::ExtGlob))?;
        self.map(subject, |shell, value| {
            let task = shell.task;
            let mut result = Buffer::new(Purpose::Text, task.budget());
            let mut copied = 0;
            let mut replace = |found: Range<usize>| {
                result.push(Origin::Quoted, &value[std::mem::replace(&mut copied, found.end)..found.start])?;
                replacement.push(&value[found], &mut result)
            };
            match mode {
                _ if is_mismeasured(text) => {}
                ReplaceMode::First | ReplaceMode::All if text.is_empty() => {}
                ReplaceMode::First => pattern.find(value, task)?.map_or(Ok(()), replace)?,
                ReplaceMode::All => pattern.find_all(value, task).try_for_each(|found| replace(found?))?,
                ReplaceMode::Prefix => {
                    pattern.prefix(value, Extent::Longest, task)?.map_or(Ok(()), |end| replace(0..end))?
                }
                ReplaceMode::Suffix => {
                    pattern
                        .suffix(value, Extent::Longest, task)?
                        .map_or(Ok(()), |start| replace(start..value.len()))?;
                }
            }
            result.push(Origin::Quoted, &value[copied..])?;
            Ok(result.into_bytes().into())
        })
    }

    pub(super) fn change_case(&self, text: &[u8], change: CaseChange, all: bool, only: Option<&Pattern>) -> Flow<Text> {
        self.make_room(text.len())?;
        self.tick_for(text)?;
        let mut result = Vec::with_capacity(text.len());
        let mut rest = text;
        for character in self.charset_for(text).chars(text).take(if all { usize::MAX } else { 1 }) {
            let (bytes, after) = rest.split_at(character.byte_len());
            rest = after;
            let is_chosen = only.map_or(Ok(true), |pattern| pattern.matches(bytes, self.task))?;
            if is_chosen { changed(character, change) } else { character }.push_to(&mut result);
        }
        result.extend_from_slice(rest);
        Ok(result.into())
    }

    fn slice(
        &mut self,
        request: Request<'_>,
        subject: Subject,
        offset: &Word,
        length: Option<&Word>,
    ) -> Flow<Expansion> {
        let text = match &subject {
            Subject::Scalar(Some(text)) | Subject::Elements(Value::Scalar(text), _) => text,
            _ => return self.slice_list(request, subject, offset, length),
        };
        self.tick_for(text)?;
        let charset = self.charset_for(text);
        let count = charset.count(text) as i64;
        let name = label(request.written);
        let Some(start) = self.slice_start(offset, &name, count)?.filter(|&start| start <= count) else {
            return Ok(Expansion::One(Text::EMPTY));
        };
        let end = match length {
            None => count,
            Some(length) => match self.evaluate_expansion(length, &name)? {
                taken @ 0.. => start.saturating_add(taken).min(count),
                dropped if count + dropped >= start => count + dropped,
                _ => return self.negative_length(length),
            },
        };
        let rest = &text[byte_length(text, start as usize, charset)..];
        Ok(Expansion::One(Text::new(&rest[..byte_length(rest, (end - start) as usize, charset)])))
    }

    fn slice_list(
        &mut self,
        request: Request<'_>,
        subject: Subject,
        offset: &Word,
        length: Option<&Word>,
    ) -> Flow<Expansion> {
        let (end, spread) = match &subject {
            Subject::Elements(Value::Indexed(array), spread) => (array.end(), *spread),
            Subject::Elements(value, spread) => (value.len() as i64 + 1, *spread),
            Subject::Arguments(spread) => (self.state.positional.len() as i64 + 1, *spread),
            Subject::Scalar(_) => return Ok(Expansion::One(Text::EMPTY)),
        };
        let name = label(request.written);
        let last = if matches!(subject, Subject::Arguments(_)) { end } else { end.wrapping_sub(1) };
        let Some(start) = self.slice_start(offset, &name, end)?.filter(|&start| start <= last) else {
            return Ok(Expansion::Many(Vec::new(), spread));
        };
        let most = match length {
            None => usize::MAX,
            Some(length) => match usize::try_from(self.evaluate_expansion(length, &name)?) {
                Ok(most) => most,
                Err(_) => return self.negative_length(length),
            },
        };
        let values = match &subject {
            Subject::Elements(Value::Indexed(array), _) => {
                array.iter_from(start).take(most).map(|(_, value)| value.clone()).collect()
            }
            // Bash counts an associative array's values from 1, and takes 0 as 1, for the length too.
            Subject::Elements(value, _) => {
                value.values().into_iter().skip((start - 1).max(0) as usize).take(most.max(1)).collect()
            }
            _ => {
                let all = std::iter::once(&*self.state.name).chain(self.state.positional.iter().map(|text| &text[..]));
                all.skip(start as usize).take(most).map(Text::new).collect()
            }
        };
        Ok(Expansion::Many(values, spread))
    }

    /// Where a slice starts, counting back from `end` if `offset` is negative, unless that is before the start.
    fn slice_start(&mut self, offset: &Word, name: &[u8], end: i64) -> Flow<Option<i64>> {
        let offset = self.evaluate_expansion(offset, name)?;
        Ok(Some(if offset < 0 { offset.wrapping_add(end) } else { offset }).filter(|&start| start >= 0))
    }

    fn negative_length<T>(&self, length: &Word) -> Flow<T> {
        // Like an error in arithmetic, it does not end the shell under `set -e`.
        self.error([length.text(), b": substring expression < 0"].concat())?;
        Err(self.expansion_failure())
    }
}

/// Bash tries a pattern that has no star only on text of the one length that it expects. It gets that length wrong,
/// and so replaces nothing, if a negated bracket expression starts with `]`.
fn is_mismeasured(pattern: &[u8]) -> bool {
    let starts_at = |at: usize| match &pattern[at..] {
        [b'[', b'^' | b'!', b']', rest @ ..] => rest.contains(&b']') && !pattern[..at].ends_with(b"\\"),
        _ => false,
    };
    (0..pattern.len()).any(starts_at) && !pattern.iter().any(|byte| b"*(".contains(byte))
}

fn changed(character: Char, change: CaseChange) -> Char {
    match change {
        CaseChange::Upper => character.to_upper(),
        CaseChange::Toggle if character.to_lower() == character => character.to_upper(),
        CaseChange::Lower | CaseChange::Toggle => character.to_lower(),
    }
}

/// The bytes that the first `characters` of `text` take.
fn byte_length(text: &[u8], characters: usize, charset: Charset) -> usize {
    match charset {
        Charset::Bytes => characters,
        Charset::Utf8 if let Ok(valid) = str::from_utf8(text) => {
            let mut rest = valid.chars();
            characters.checked_sub(1).and_then(|last| rest.nth(last));
            text.len() - rest.as_str().len()
        }
        Charset::Utf8 => charset.chars(text).take(characters).map(Char::byte_len).sum(),
    }
}
