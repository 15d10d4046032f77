//! Writes values as JSON.

use std::fmt::Write;

use wentle_runtime::Task;

use crate::programs::jq::escape::{Escape, Eval, allot};
use crate::programs::jq::value::{Text, Value};

const MOST_DEPTH: usize = 10_000;
/// The most bytes of a value that a message quotes.
const EXCERPT: usize = 29;

#[derive(Clone, Default)]
pub struct Style {
    pub indent: Indent,
    pub sort_keys: bool,
    pub ascii: bool,
    pub palette: Option<Palette>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Indent {
    /// All on one line.
    #[default]
    None,
    Spaces(usize),
    Tab,
}

/// The colours of null, false, true, numbers, strings, arrays, objects and keys.
#[derive(Clone)]
pub struct Palette([String; 8]);

impl Palette {
    const KEY: usize = 7;

    /// The default colours with those of `JQ_COLORS` on top, if that is valid.
    pub fn new(chosen: &str) -> Option<Self> {
        let mut colors = ["0;90", "0;39", "0;39", "0;39", "0;32", "1;39", "1;39", "1;34"].map(String::from);
        for (color, code) in colors.iter_mut().zip(chosen.split_terminator(':')) {
            *color = code.bytes().all(|byte| byte.is_ascii_digit() || byte == b';').then(|| code.into())?;
        }
        Some(Self(colors))
    }

    fn place_of(value: &Value) -> usize {
        match value {
            Value::Null => 0,
            Value::Bool(truth) => 1 + usize::from(*truth),
            Value::Number(_) => 3,
            Value::String(_) => 4,
            Value::Array(_) => 5,
            Value::Object(_) => 6,
        }
    }
}

impl Style {
    pub fn print(&self, value: &Value, task: Task<'_>) -> Eval<String> {
        let mut printer = Printer { style: self, out: String::new(), check: &|length| grown(task, length) };
        printer.value(value, 0).map(|()| printer.out)
    }
}

fn grown(task: Task<'_>, length: usize) -> Eval {
    task.budget().fits(2 * length)?;
    allot(task, 0)
}

/// `tostring`.
pub fn to_text(value: &Value, task: Task<'_>) -> Eval<Text> {
    match value {
        Value::String(text) => Ok(text.clone()),
        _ => Ok(Text::new(&Style::default().print(value, task)?)),
    }
}

/// A value on one line, for the programs that write JSON and run no filter.
pub fn compact_json(value: &Value, task: Task<'_>) -> crate::Result<String> {
    Style::default().print(value, task).map_err(|escape| match escape {
        Escape::Failure(failure) => *failure,
        Escape::Error(_) | Escape::Enough(_) | Escape::Halt(_) => unreachable!("only a filter ends so"),
    })
}

/// The start of a value, for a message.
pub fn excerpt(value: &Value) -> String {
    let enough = |length| if length > EXCERPT { Err(Escape::Enough(0)) } else { Ok(()) };
    let mut printer = Printer { style: &Style::default(), out: String::new(), check: &enough };
    if printer.value(value, 0).is_ok() && printer.out.len() <= EXCERPT {
        return printer.out;
    }
    let closer = match value {
        Value::String(_) => "\"",
        Value::Array(_) => "]",
        Value::Object(_) => "}",
        _ => "",
    };
    format!("{}...{closer}", &printer.out[..printer.out.floor_char_boundary(EXCERPT - 3 - closer.len())])
}

struct Printer<'a> {
    style: &'a Style,
    out: String,
    /// Is told the length so far before each value, and may end the printing.
    check: &'a dyn Fn(usize) -> Eval,
}

impl Printer<'_> {
    fn value(&mut self, value: &Value, depth: usize) -> Eval {
        (self.check)(self.out.len())?;
        let color = Palette::place_of(value);
        match value {
            _ if depth > MOST_DEPTH => self.out.push_str("<skipped: too deep>"),
            Value::Null => self.mark(color, "null"),
            Value::Bool(truth) => self.mark(color, if *truth { "true" } else { "false" }),
            Value::Number(number) if number.get().is_nan() => self.value(&Value::Null, depth)?,
            Value::Number(number) => self.painted(color, |printer| _ = write!(printer.out, "{number}")),
            Value::String(text) => self.painted(color, |printer| printer.string(text)),
            Value::Array(items) if items.is_empty() => self.mark(color, "[]"),
            Value::Object(members) if members.is_empty() => self.mark(color, "{}"),
            Value::Array(items) => self.parts(color, ["[", "]"], items.iter().map(|item| (None, item)), depth)?,
            Value::Object(members) => {
                let mut parts: Vec<_> = members.iter().map(|(key, value)| (Some(key), value)).collect();
                if self.style.sort_keys {
                    parts.sort_unstable_by_key(|(key, _)| *key);
                }
                self.parts(color, ["{", "}"], parts.into_iter(), depth)?;
            }
        }
        Ok(())
    }

    fn parts<'v>(
        &mut self,
        color: usize,
        [open, close]: [&str; 2],
        parts: impl Iterator<Item = (Option<&'v Text>, &'v Value)>,
        depth: usize,
    ) -> Eval {
        for (index, (key, value)) in parts.enumerate() {
            self.mark(color, if index == 0 { open } else { "," });
            self.new_line(depth + 1);
            if let Some(key) = key {
                self.painted(Palette::KEY, |printer| printer.string(key));
                self.mark(color, ":");
                self.out.extend((self.style.indent != Indent::None).then_some(' '));
            }
            wentle_runtime::grow_stack(|| self.value(value, depth + 1))?;
        }
        self.new_line(depth);
        self.mark(color, close);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) {
        let (filler, count) = match self.style.indent {
            Indent::None => return,
            Indent::Spaces(width) => (' ', width * depth),
            Indent::Tab => ('\t', depth),
        };
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n(filler, count));
    }

    fn mark(&mut self, color: usize, text: &str) {
        self.painted(color, |printer| printer.out.push_str(text));
    }

    fn painted(&mut self, color: usize, write: impl FnOnce(&mut Self)) {
        let Some(Palette(colors)) = &self.style.palette else { return write(self) };
        self.out.extend(["\x1b[", &colors[color], "m"]);
        write(self);
        self.out.push_str("\x1b[0m");
    }

    fn string(&mut self, mut text: &str) {
        let ascii = self.style.ascii;
        self.out.push('"');
        while let Some(at) =
            text.bytes().position(|byte| matches!(byte, ..b' ' | b'"' | b'\\' | 0x7f) || ascii && byte > 0x7f)
        {
            self.out.push_str(&text[..at]);
            let mut rest = text[at..].chars();
            match rest.next().unwrap_or_default() {
                '"' => self.out.push_str("\\\""),
                '\\' => self.out.push_str("\\\\"),
                '\x08' => self.out.push_str("\\b"),
                '\x0c' => self.out.push_str("\\f"),
                '\n' => self.out.push_str("\\n"),
                '\r' => self.out.push_str("\\r"),
                '\t' => self.out.push_str("\\t"),
                other => other.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(self.out, "\\u{unit:04x}")),
            }
            text = rest.as_str();
        }
        self.out.push_str(text);
        self.out.push('"');
    }
}
