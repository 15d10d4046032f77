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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::super::parse_one;
    use super::*;

    /// Well-formed JSON on one line, with repeated keys, escapes and the numbers that only jq takes.
    fn json() -> impl Strategy<Value = String> {
        let string = || r#""([a-cé ,:\]}]|\\["\\/nt]|\\u00[0-9a-f]{2}|\\ud83d\\ude00){0,3}""#;
        let literal = r"true|false|null|nan|[-+]?[0-9]{1,20}(\.[0-9]{1,3})?([eE]-?[0-9]{1,3})?";
        let leaf = prop_oneof![string(), literal].boxed();
        let containers = move |value: BoxedStrategy<String>| {
            let item = (" {0,2}", value, " ?").prop_map(|(before, value, after)| before + &value + &after);
            let member = (string(), " ?:", item.clone()).prop_map(|(key, colon, item)| key + &colon + &item);
            prop_oneof![
                prop::collection::vec(item, 0..4).prop_map(|items| format!("[{}]", items.join(","))),
                prop::collection::vec(member, 0..4).prop_map(|members| format!("{{{}}}", members.join(","))),
            ]
        };
        containers(leaf.prop_recursive(3, 24, 4, containers).boxed())
    }

    /// Everything about a value that could show in jq's output.
    fn spelled(value: &Value) -> String {
        match value {
            Value::Null => "null".into(),
            Value::Bool(truth) => truth.to_string(),
            Value::Number(number) => format!("{number}={}", number.get()),
            Value::String(text) => format!("{:?}", &**text),
            Value::Array(items) => format!("[{}]", items.iter().map(|item| spelled(item) + ",").collect::<String>()),
            Value::Object(members) => {
                let members: Vec<_> = members.iter().map(|(key, value)| (&**key, spelled(value))).collect();
                format!("{members:?}")
            }
        }
    }

    /// A space in front keeps the general parser from trying the quick one.
    fn read_generally(bytes: &[u8]) -> Result<String, String> {
        parse_one(&[b" ", bytes].concat(), || true).map(|value| spelled(&value))
    }

    proptest! {
        #[test]
        fn it_reads_good_json_as_the_general_parser_does(text in json()) {
            let (value, length) = read(text.as_bytes(), &mut Recent::default()).expect("it gave up");
            prop_assert_eq!(length, text.len());
            prop_assert_eq!(Ok(spelled(&value)), read_generally(text.as_bytes()));
        }

        #[test]
        fn what_it_takes_of_damaged_json_the_general_parser_takes_too(text in json(), at: Index) {
            let at = 1 + at.index(text.len() - 1);
            for (cut, put) in [0, 1].into_iter().flat_map(|cut| b"\"\\,:[]{} \t\n\0u1e\xff".map(|put| (cut, put))) {
                let mut damaged = text.clone().into_bytes();
                damaged.splice(at..at + cut, [put]);
                if let Some((value, length)) = read(&damaged, &mut Recent::default()) {
                    prop_assert_eq!(Ok(spelled(&value)), read_generally(&damaged[..length]));
                }
            }
        }
    }
}
