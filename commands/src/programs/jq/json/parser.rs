//! Reads JSON piece by piece, without recursion, and names a mistake where and as jq does.

use std::collections::VecDeque;
use std::mem;

use super::quick;
use crate::programs::jq::value::{Members, Number, Shared, Text, Value};

const MOST_DEPTH: usize = 10_000;

type Step<T = ()> = Result<T, &'static str>;

/// What a parser gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Values,
    /// `[path, leaf]` for each leaf and `[path]` at the end of each array and object, for `--stream`.
    Events,
}

pub struct Parser {
    shape: Shape,
    open: Vec<Container>,
    /// A value that waits for the comma or bracket after it.
    pending: Option<Pending>,
    /// The unfinished literal or string.
    token: Vec<u8>,
    state: State,
    ready: VecDeque<Value>,
    recent: Recent,
    line: usize,
    column: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Outside,
    InString,
    AfterBackslash,
}

enum Pending {
    Whole(Value),
    /// An array or object whose parts have been given as events.
    Streamed,
}

struct Container {
    contents: Contents,
    count: usize,
    /// The index or key of the last part, for events.
    last: Value,
}

enum Contents {
    Array(Shared<Vec<Value>>),
    /// With the key that waits for its value.
    Object(Shared<Members>, Option<Text>),
}

/// Parses a text that holds one value, as for `fromjson`.
pub fn parse_one(text: &[u8], mut before_step: impl FnMut() -> bool) -> Result<Value, String> {
    let (mut parser, mut rest) = (Parser::new(Shape::Values), text);
    let mut values = Vec::new();
    let result = (|| {
        while !rest.is_empty() && values.len() < 2 && before_step() {
            rest = &rest[parser.feed(rest)?..];
            values.extend(parser.take());
        }
        if values.len() < 2 {
            parser.finish()?;
            values.extend(parser.take());
        }
        match (values.pop(), values.is_empty()) {
            (Some(value), true) => Ok(value),
            (Some(_), false) => Err("Unexpected extra JSON values".to_owned()),
            (None, _) => Err("Expected JSON value".to_owned()),
        }
    })();
    result.map_err(|message| format!("{message} (while parsing '{}')", String::from_utf8_lossy(text)))
}

impl Parser {
    /// The most bytes that one [`feed`](Self::feed) takes, so that the caller can look at the budget in between.
    const STEP: usize = 64 << 10;

    pub fn new(shape: Shape) -> Self {
        let (open, token, ready, recent) = Default::default();
        Self { shape, open, pending: None, token, state: State::Outside, ready, recent, line: 1, column: 0 }
    }

    /// The next value that is complete.
    pub fn take(&mut self) -> Option<Value> {
        self.ready.pop_front()
    }

    /// Whether it is between two values.
    pub fn is_idle(&self) -> bool {
        self.open.is_empty() && self.token.is_empty() && self.state == State::Outside
    }

    /// The bytes held outside any value.
    pub fn buffered(&self) -> usize {
        self.token.len()
    }

    /// Reads until a value is complete, and says how many bytes that took.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<usize, String> {
        let bytes = &bytes[..bytes.len().min(Self::STEP)];
        let mut at = if (self.line, self.column) == (1, 0) && bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        if matches!(bytes, [b'{' | b'[', ..])
            && self.shape == Shape::Values
            && self.is_idle()
            && let Some((value, length)) = quick::read(bytes, &mut self.recent)
        {
            self.column += length;
            self.ready.push_back(value);
            return Ok(length);
        }
        while at < bytes.len() && self.ready.is_empty() {
            at += self.step(&bytes[at..]).map_err(|message| self.fail(message, ""))?;
        }
        Ok(at)
    }

    /// Reads the end of the input.
    pub fn finish(&mut self) -> Result<(), String> {
        let result = match self.state {
            State::Outside => self.end_literal(),
            State::InString | State::AfterBackslash => Err("Unfinished string"),
        };
        let result = result.and(if self.open.is_empty() { Ok(()) } else { Err("Unfinished JSON term") });
        result.map_err(|message| self.fail(message, " at EOF"))
    }

    fn fail(&mut self, message: &str, place: &str) -> String {
        let text = format!("{message}{place} at line {}, column {}", self.line, self.column);
        *self = Self { line: self.line, column: self.column, ..Self::new(self.shape) };
        text
    }

    /// Takes one byte, or a run of a string's or a literal's.
    #[inline]
    fn step(&mut self, bytes: &[u8]) -> Step<usize> {
        let run = |ends: fn(u8) -> bool| bytes.iter().position(|&byte| ends(byte)).unwrap_or(bytes.len());
        let plain = match self.state {
            State::Outside if bytes[0] == b' ' && self.token.is_empty() => {
                let blanks = run(|byte| byte != b' ');
                self.column += blanks;
                return Ok(blanks);
            }
            State::Outside => run(ends_literal),
            State::InString => run(|byte| matches!(byte, b'"' | b'\\' | ..b' ')),
            State::AfterBackslash => 0,
        };
        if self.state == State::InString && self.token.is_empty() && bytes.get(plain) == Some(&b'"') {
            self.column += plain + 1;
            self.state = State::Outside;
            let text = self.recent.text(&bytes[..plain]);
            return self.value(Value::String(text)).map(|()| plain + 1);
        }
        if plain > 0 {
            self.column += plain;
            self.token.extend_from_slice(&bytes[..plain]);
            return Ok(plain);
        }
        let byte = bytes[0];
        (self.line, self.column) = if byte == b'\n' { (self.line + 1, 0) } else { (self.line, self.column + 1) };
        match (self.state, byte) {
            (State::InString, b'"') => {
                self.state = State::Outside;
                let text = unescape(&mem::take(&mut self.token))?;
                self.value(Value::lossy(&text))?;
            }
            (State::InString | State::AfterBackslash, _) => {
                self.token.push(byte);
                let is_escape = self.state == State::InString && byte == b'\\';
                self.state = if is_escape { State::AfterBackslash } else { State::InString };
            }
            (State::Outside, _) => {
                self.end_literal()?;
                self.punctuation(byte)?;
            }
        }
        Ok(1)
    }

    fn end_literal(&mut self) -> Step {
        let value = match self.token.as_slice() {
            [] => return Ok(()),
            b"true" => true.into(),
            b"false" => false.into(),
            b"null" => Value::Null,
            [b't' | b'f', ..] | [b'n', b'u', ..] => return Err("Invalid literal"),
            [b'\'', ..] => return Err("Invalid string literal; expected \", but got '"),
            number => Value::Number(Number::parse(number).ok_or("Invalid numeric literal")?),
        };
        self.token.clear();
        self.value(value)
    }

    #[inline(always)]
    fn value(&mut self, value: Value) -> Step {
        match self.shape {
            _ if self.pending.is_some() => return Err("Expected separator between values"),
            _ if !self.open.is_empty() => self.pending = Some(Pending::Whole(value)),
            Shape::Values => self.ready.push_back(value),
            Shape::Events => self.ready.push_back(vec![Vec::new().into(), value].into()),
        }
        Ok(())
    }

    fn punctuation(&mut self, byte: u8) -> Step {
        let innermost = self.open.last_mut().map(|container| &mut container.contents);
        match (byte, innermost) {
            (b'"', _) => self.state = State::InString,
            (b'[', _) => self.begin(Contents::Array(Shared::new(Vec::new())))?,
            (b'{', _) => self
                .begin(Contents::Object(Shared::new(Members::with_capacity_and_hasher(4, Default::default())), None))?,
            (b':', contents) => match (self.pending.take(), contents) {
                (None, _) => return Err("Expected string key before ':'"),
                (Some(Pending::Whole(Value::String(name))), Some(Contents::Object(_, key @ None))) => *key = Some(name),
                (_, Some(Contents::Object(_, None))) => return Err("Object keys must be strings"),
                _ => return Err("':' not as part of an object"),
            },
            (b',', _) if self.pending.is_none() => return Err("Expected value before ','"),
            (b',', _) => self.attach()?,
            (b']', Some(Contents::Array(_))) => self.end("Expected another array element")?,
            (b']', _) => return Err("Unmatched ']'"),
            (b'}', Some(Contents::Object(_, key))) if key.is_none() || self.pending.is_some() => {
                self.end("Expected another key-value pair")?;
            }
            (b'}', Some(Contents::Array(_))) if self.pending.is_some() => {
                return Err("Objects must consist of key:value pairs");
            }
            (b'}', _) => return Err("Unmatched '}'"),
            _ => {}
        }
        Ok(())
    }

    fn begin(&mut self, contents: Contents) -> Step {
        if self.open.len() >= MOST_DEPTH {
            return Err("Exceeds depth limit for parsing");
        }
        if self.pending.is_some() {
            return Err("Expected separator between values");
        }
        self.open.push(Container { contents, count: 0, last: Value::Null });
        Ok(())
    }

    /// Moves the pending value into the innermost container.
    fn attach(&mut self) -> Step {
        let (Some(pending), Some(container)) = (self.pending.take(), self.open.last_mut()) else { return Ok(()) };
        if matches!(container.contents, Contents::Object(_, None)) {
            return Err("Objects must consist of key:value pairs");
        }
        if self.shape == Shape::Events {
            container.last = container.next_key();
        }
        container.count += 1;
        match (self.shape, &mut container.contents, pending) {
            (Shape::Values, Contents::Array(items), Pending::Whole(value)) => items.edit(|items| items.push(value)),
            (Shape::Values, Contents::Object(members, key), Pending::Whole(value)) => {
                members.edit(|members| key.take().map(|key| members.insert(key, value)));
            }
            (_, contents, pending) => {
                if let Contents::Object(_, key) = contents {
                    *key = None;
                }
                if let Pending::Whole(leaf) = pending {
                    self.ready.push_back(vec![self.path_of_last(), leaf].into());
                }
            }
        }
        Ok(())
    }

    fn end(&mut self, after_comma: &'static str) -> Step {
        let is_empty = self.pending.is_none();
        self.attach()?;
        let event = (self.shape == Shape::Events && !is_empty).then(|| self.path_of_last());
        let Some(Container { contents, count, .. }) = self.open.pop() else { return Ok(()) };
        match (event, contents) {
            _ if is_empty && count > 0 => return Err(after_comma),
            (Some(path), _) => {
                self.ready.push_back(vec![path].into());
                self.pending = (!self.open.is_empty()).then_some(Pending::Streamed);
            }
            (None, Contents::Array(items)) => self.value(Value::Array(items))?,
            (None, Contents::Object(members, _)) => self.value(Value::Object(members))?,
        }
        Ok(())
    }

    fn path_of_last(&self) -> Value {
        let Some((innermost, outer)) = self.open.split_last() else { return Vec::new().into() };
        outer.iter().map(Container::next_key).chain([innermost.last.clone()]).collect()
    }
}

impl Container {
    fn next_key(&self) -> Value {
        match &self.contents {
            Contents::Array(_) => self.count.into(),
            Contents::Object(_, key) => key.clone().map(Value::String).into(),
        }
    }
}

#[inline]
pub(super) fn ends_literal(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b'"' | b'[' | b']' | b'{' | b'}' | b',' | b':')
}

/// Short strings that were seen lately. Records repeat their keys, and sharing those saves time and memory.
#[derive(Default)]
pub(super) struct Recent([Option<Text>; 32]);

impl Recent {
    #[inline]
    pub(super) fn text(&mut self, bytes: &[u8]) -> Text {
        let (Some(&first), Some(&last), ..=24) = (bytes.first(), bytes.last(), bytes.len()) else {
            return Text::lossy(bytes);
        };
        let slot = &mut self.0[(usize::from(first) * 5 + usize::from(last) * 3 + bytes.len()) % 32];
        slot.take_if(|known| known.as_bytes() != bytes);
        slot.get_or_insert_with(|| Text::lossy(bytes)).clone()
    }
}

pub(super) fn unescape(mut rest: &[u8]) -> Step<Vec<u8>> {
    let mut text = Vec::with_capacity(rest.len());
    while let Some(&byte) = rest.split_off_first() {
        match byte {
            b'\\' => {}
            ..b' ' => return Err("Invalid string: control characters from U+0000 through U+001F must be escaped"),
            _ => {
                text.push(byte);
                continue;
            }
        }
        let character = match rest.split_off_first() {
            Some(&plain @ (b'"' | b'\\' | b'/')) => plain.into(),
            Some(b'b') => '\x08',
            Some(b'f') => '\x0c',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => code_point(&mut rest)?,
            _ => return Err("Invalid escape"),
        };
        text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
    }
    Ok(text)
}

/// Reads what follows `\u`, and the second half of a surrogate pair.
fn code_point(rest: &mut &[u8]) -> Step<char> {
    let hex = |digits: &[u8]| digits.iter().try_fold(0, |sum, &digit| Some(sum * 16 + char::from(digit).to_digit(16)?));
    let digits = rest.split_off(..4).ok_or("Invalid \\uXXXX escape")?;
    let mut code = hex(digits).ok_or("Invalid characters in \\uXXXX escape")?;
    if (0xd800..0xdc00).contains(&code) {
        let low = rest.split_off(..6).and_then(|escape| hex(escape.strip_prefix(b"\\u")?));
        let low = low.filter(|low| (0xdc00..0xe000).contains(low));
        code = 0x10000 + ((code - 0xd800) << 10) + low.ok_or("Invalid \\uXXXX\\uXXXX surrogate pair escape")? - 0xdc00;
    }
    Ok(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
}
