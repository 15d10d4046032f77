//! Reads an array or object that is whole and well-formed, as on a line of JSON Lines, in one pass.
//!
//! It names no mistakes: on anything else it gives up, and the general parser starts again.

use super::parser::{Recent, ends_literal, unescape};
use crate::programs::jq::value::{Members, Number, Text, Value};

/// Small enough to recurse without a look at the stack.
const MOST_DEPTH: usize = 24;

/// The value at the start of `bytes`, and its length, if it ends on its first line.
pub(super) fn read(bytes: &[u8], recent: &mut Recent) -> Option<(Value, usize)> {
    let mut reader = Reader { rest: bytes, recent };
    let value = reader.value(0)?;
    Some((value, bytes.len() - reader.rest.len()))
}

struct Reader<'a> {
    rest: &'a [u8],
    recent: &'a mut Recent,
}

impl Reader<'_> {
    /// Passes over spaces, and takes `byte` if it comes next.
    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        while let [b' ', rest @ ..] = self.rest {
            self.rest = rest;
        }
        self.rest.first() == Some(&byte) && self.rest.split_off_first().is_some()
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if self.eat(b'"') {
            self.string().map(Value::String)
        } else if depth < MOST_DEPTH && self.eat(b'{') {
            let mut members = Members::with_capacity_and_hasher(4, Default::default());
            self.parts(b'}', |reader| {
                let key = reader.eat(b'"').then(|| reader.string())??;
                members.insert(key, reader.eat(b':').then(|| reader.value(depth + 1))??);
                Some(())
            })?;
            Some(members.into())
        } else if depth < MOST_DEPTH && self.eat(b'[') {
            let mut items = Vec::new();
            self.parts(b']', |reader| reader.value(depth + 1).map(|item| items.push(item)))?;
            Some(items.into())
        } else {
            match self.rest.split_off(..self.rest.iter().position(|&byte| ends_literal(byte))?)? {
                b"true" => Some(true.into()),
                b"false" => Some(false.into()),
                b"null" => Some(Value::Null),
                number => Number::parse(number).map(Value::Number),
            }
        }
    }

    #[inline(always)]
    fn parts(&mut self, closer: u8, mut part: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        if self.eat(closer) {
            return Some(());
        }
        loop {
            part(self)?;
            if !self.eat(b',') {
                return self.eat(closer).then_some(());
            }
        }
    }

    /// Reads what follows the opening quote.
    #[inline(always)]
    fn string(&mut self) -> Option<Text> {
        let (mut end, mut has_escapes) = (0, false);
        loop {
            match self.rest.get(end)? {
                b'"' => break,
                b'\\' => (end, has_escapes) = (end + 2, true),
                ..b' ' => return None,
                _ => end += 1,
            }
        }
        let text = &self.rest.split_off(..=end)?[..end];
        Some(if has_escapes { Text::lossy(&unescape(text).ok()?) } else { self.recent.text(text) })
    }
}
