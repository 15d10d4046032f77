//! Turns YAML front matter into a JSON value, by YAML 1.2's core schema and within caps.

use std::collections::{HashMap, HashSet};

use num_bigint::BigUint;
use saphyr_parser::{Event, Parser, ScalarStyle, Tag};
use wentle_runtime::Task;

use super::{Checked, Problem};
use crate::programs::jq::{Members, Number, Text, Value};

const MOST_DEPTH: usize = 64;
/// What all the aliases together may stand for, in about the bytes of its JSON.
const MOST_EXPANSION: usize = 1 << 20;
/// Changing a number's base takes quadratic time.
const MOST_DIGITS_TO_CONVERT: usize = 1000;

type Step<T = ()> = Result<T, String>;

/// A value, and what it would take to write it out. An alias shares its anchor's value.
#[derive(Clone)]
struct Node {
    value: Value,
    size: usize,
    depth: usize,
    /// What it means as a key, if it can be one.
    key: Option<Key>,
}

#[derive(Clone)]
enum Key {
    Name(Text),
    Merge,
}

/// A list or mapping that has not ended yet.
struct Open {
    anchor: usize,
    size: usize,
    depth: usize,
    contents: Contents,
}

enum Contents {
    List(Vec<Value>),
    Mapping(Mapping),
}

#[derive(Default)]
struct Mapping {
    members: Members,
    /// The keys that came from a merge, which one of the mapping's own may replace.
    merged: HashSet<Text>,
    /// The key that waits for its value.
    key: Option<Key>,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    anchors: HashMap<usize, Node>,
    expansion: usize,
    root: Option<Value>,
}

/// Reads the text that starts on a file's second line.
pub fn read(text: &str, task: Task<'_>) -> Checked<Value> {
    let problem = |line: usize, message: &str| Ok(Err(Problem::at(line + 1, format!("front matter: {message}"))));
    let mut builder = Builder::default();
    for parsed in Parser::new_from_str(text) {
        task.tick()?;
        let (event, span) = match parsed {
            Ok(parsed) => parsed,
            Err(error) => return problem(error.marker().line(), error.info()),
        };
        if let Err(message) = builder.take(event) {
            return problem(span.start.line(), &message);
        }
    }
    Ok(Ok(builder.root.filter(|root| !matches!(root, Value::Null)).unwrap_or_else(|| Value::object([]))))
}

impl Builder {
    fn take(&mut self, event: Event<'_>) -> Step {
        match event {
            Event::DocumentStart(_) if self.root.is_some() => Err("it holds more than one document".into()),
            Event::Scalar(text, style, anchor, tag) => self.add(scalar(&text, style, tag.as_deref())?, anchor),
            Event::Alias(anchor) => self.alias(anchor),
            Event::SequenceStart(anchor, _) => self.begin(anchor, Contents::List(Vec::new())),
            Event::MappingStart(anchor, _) => self.begin(anchor, Contents::Mapping(Mapping::default())),
            Event::SequenceEnd | Event::MappingEnd => self.end(),
            _ => Ok(()),
        }
    }

    fn alias(&mut self, anchor: usize) -> Step {
        let node = self.anchors.get(&anchor).ok_or("an alias is inside its own anchor")?.clone();
        self.expansion += node.size;
        if self.expansion > MOST_EXPANSION {
            return Err(format!("its aliases expand to more than {} MiB", MOST_EXPANSION >> 20));
        }
        self.check_depth(node.depth)?;
        self.add(node, 0)
    }

    fn check_depth(&self, more: usize) -> Step {
        if self.open.len() + more > MOST_DEPTH {
            Err(format!("it nests deeper than {MOST_DEPTH} levels"))
        } else {
            Ok(())
        }
    }

    fn begin(&mut self, anchor: usize, contents: Contents) -> Step {
        self.check_depth(1)?;
        self.open.push(Open { anchor, size: "[]".len(), depth: 1, contents });
        Ok(())
    }

    fn end(&mut self) -> Step {
        let Some(Open { anchor, size, depth, contents }) = self.open.pop() else { return Ok(()) };
        let value = match contents {
            Contents::List(items) => items.into(),
            Contents::Mapping(mapping) => mapping.members.into(),
        };
        self.add(Node { value, size, depth, key: None }, anchor)
    }

    /// Puts a finished node in its place. The parser numbers anchors from 1.
    fn add(&mut self, node: Node, anchor: usize) -> Step {
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        let Some(open) = self.open.last_mut() else {
            self.root = Some(node.value);
            return Ok(());
        };
        open.size += node.size;
        open.depth = open.depth.max(node.depth + 1);
        match &mut open.contents {
            Contents::List(items) => items.push(node.value),
            Contents::Mapping(mapping) => mapping.add(node)?,
        }
        Ok(())
    }
}

impl Mapping {
    fn add(&mut self, node: Node) -> Step {
        match (self.key.take(), node.key) {
            (Some(Key::Name(name)), _) => drop(self.members.insert(name, node.value)),
            (Some(Key::Merge), _) => self.merge(&node.value)?,
            (None, None) => return Err("a key is a list or a mapping; quote a value that starts with {{".into()),
            (None, Some(Key::Name(name))) if self.members.contains_key(&name) && !self.merged.remove(&name) => {
                return Err(format!("duplicate key {:?}", &*name));
            }
            (None, key) => self.key = key,
        }
        Ok(())
    }

    /// The mapping's own keys win, and then those of the earlier source.
    fn merge(&mut self, sources: &Value) -> Step {
        for source in sources.as_array().unwrap_or(std::slice::from_ref(sources)) {
            let Value::Object(members) = source else { return Err("<< needs a mapping or a list of them".into()) };
            for (name, value) in members.iter() {
                if !self.members.contains_key(name) {
                    self.members.insert(name.clone(), value.clone());
                    self.merged.insert(name.clone());
                }
            }
        }
        Ok(())
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Step<Node> {
    let is_bare = style == ScalarStyle::Plain && tag.is_none();
    let name = Text::new(text);
    let value = match tag.filter(|tag| tag.is_yaml_core_schema()).map(|tag| tag.suffix.as_str()) {
        Some(kind @ ("null" | "bool" | "int" | "float")) => match (kind, typed(text)) {
            ("null", Some(value @ Value::Null))
            | ("bool", Some(value @ Value::Bool(_)))
            | ("int" | "float", Some(value @ (Value::Number(_) | Value::String(_)))) => Some(value),
            _ => return Err(format!("{text:?} is not a valid !!{kind}")),
        },
        _ if is_bare => typed(text),
        _ => None,
    };
    let value = value.unwrap_or_else(|| Value::String(name.clone()));
    let key = if is_bare && text == "<<" { Key::Merge } else { Key::Name(name) };
    Ok(Node { value, size: text.len() + "\"\",".len(), depth: 0, key: Some(key) })
}

/// The value of `text`, unless the schema takes it for a string. A number that JSON cannot hold stays as written.
fn typed(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    match (text, unsigned) {
        ("" | "~" | "null" | "Null" | "NULL", _) => Some(Value::Null),
        ("true" | "True" | "TRUE", _) => Some(true.into()),
        ("false" | "False" | "FALSE", _) => Some(false.into()),
        (".nan" | ".NaN" | ".NAN", _) | (_, ".inf" | ".Inf" | ".INF") => Some(text.into()),
        _ if text.starts_with("0x") => in_base(text, 16),
        _ if text.starts_with("0o") => in_base(text, 8),
        _ if unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') => decimal(text),
        _ => None,
    }
}

fn decimal(text: &str) -> Option<Value> {
    Some(match Number::parse(text.as_bytes())? {
        Number::Computed(_) => text.into(),
        exact => Value::Number(exact),
    })
}

fn in_base(text: &str, base: u32) -> Option<Value> {
    let digits = text.get(2..).filter(|digits| digits.chars().all(|digit| digit.is_digit(base)))?;
    if digits.len() > MOST_DIGITS_TO_CONVERT {
        return Some(text.into());
    }
    decimal(&BigUint::parse_bytes(digits.as_bytes(), base)?.to_string())
}
