//! `@csv`, `@base64` and the other formats.

use wentle_runtime::Task;

use super::Native::{self, Function};
use super::Table;
use crate::common::base_encoding::BASE64;
use crate::programs::jq::escape::{Eval, allot, error, unfit};
use crate::programs::jq::eval::Machine;
use crate::programs::jq::json::{Style, to_text};
use crate::programs::jq::value::Value;

pub const FORMAT: Native = Function(format);
pub const TABLE: Table = &[("format", 1, FORMAT)];

/// Characters and what stands for them.
type Escapes = &'static [(char, &'static str)];

const HTML: Escapes = &[('<', "&lt;"), ('>', "&gt;"), ('&', "&amp;"), ('\'', "&apos;"), ('"', "&quot;")];

/// A format that writes the items of an array side by side.
struct Row {
    separator: &'static str,
    quote: &'static str,
    escapes: Escapes,
    /// How null and NaN are written.
    null: &'static str,
    /// What is said of an item that is an array or an object.
    complaint: &'static str,
}

const CSV: Row =
    Row { separator: ",", quote: "\"", escapes: &[('"', "\"\"")], null: "", complaint: "is not valid in a csv row" };
const TSV: Row =
    Row { separator: "\t", quote: "", escapes: &[('\t', "\\t"), ('\r', "\\r"), ('\n', "\\n"), ('\\', "\\\\")], ..CSV };
const SHELL: Row = Row {
    separator: " ",
    quote: "'",
    escapes: &[('\'', "'\\''")],
    null: "null",
    complaint: "can not be escaped for shell",
};

fn format(machine: &Machine<'_>, input: Value, args: &[Value]) -> Eval<Value> {
    let task = machine.task;
    let name = args[0].as_str().ok_or_else(|| unfit(&args[0], "is not a valid format"))?;
    let items = || input.as_array().ok_or_else(|| unfit(&input, &format!("cannot be {name}-formatted, only array")));
    let text = || to_text(&input, task).and_then(|text| allot(task, 6 * text.len()).map(|()| text));
    Ok(match name {
        "text" => Value::String(to_text(&input, task)?),
        "json" => Style::default().print(&input, task)?.into(),
        "csv" => CSV.write(items()?, task)?,
        "tsv" => TSV.write(items()?, task)?,
        "sh" => SHELL.write(input.as_array().unwrap_or(std::slice::from_ref(&input)), task)?,
        "html" => escape(&text()?, HTML).into(),
        "uri" => encode_uri(&text()?).into(),
        "urid" => decode(&text()?, |text| decode_uri(text).ok_or("is not a valid uri encoding"))?,
        "base64" => BASE64.encode(text()?.as_bytes()).into(),
        "base64d" => decode(&text()?, decode_base64)?,
        _ => return Err(error(format!("{name} is not a valid format"))),
    })
}

impl Row {
    fn write(&self, items: &[Value], task: Task<'_>) -> Eval<Value> {
        let mut row = String::new();
        for (index, item) in items.iter().enumerate() {
            task.budget().fits(2 * row.len())?;
            allot(task, 4 * item.as_str().map_or(0, str::len))?;
            row.push_str(if index == 0 { "" } else { self.separator });
            match item {
                Value::Array(_) | Value::Object(_) => return Err(unfit(item, self.complaint)),
                Value::String(text) => row.extend([self.quote, &escape(text, self.escapes), self.quote]),
                _ => row.push_str(Some(&*to_text(item, task)?).filter(|text| *text != "null").unwrap_or(self.null)),
            }
        }
        Ok(row.into())
    }
}

fn escape(text: &str, escapes: Escapes) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match escapes.iter().chain(&[('\0', "\\0")]).find(|(special, _)| *special == character) {
            Some((_, replacement)) => escaped.push_str(replacement),
            None => escaped.push(character),
        }
    }
    escaped
}

fn decode(text: &str, decoder: fn(&str) -> Result<Vec<u8>, &'static str>) -> Eval<Value> {
    decoder(text).map(|bytes| Value::lossy(&bytes)).map_err(|complaint| unfit(&text.into(), complaint))
}

fn encode_uri(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
    text.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

fn decode_uri(text: &str) -> Option<Vec<u8>> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2).filter(|(digits, _)| !digits.starts_with('+'))?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend_from_slice(rest.as_bytes());
    }
    str::from_utf8(&bytes).is_ok().then_some(bytes)
}

/// Padding is optional, and ends the data.
fn decode_base64(text: &str) -> Result<Vec<u8>, &'static str> {
    let mut bytes = Vec::new();
    for group in text.split('=').next().unwrap_or_default().as_bytes().chunks(4) {
        let bits = group.iter().try_fold(0, |bits, &digit| Some(bits << 6 | u32::from(BASE64.value(digit)?)));
        let bits = bits.ok_or("is not valid base64 data")? << (6 * (4 - group.len()));
        if group.len() == 1 {
            return Err("trailing base64 byte found");
        }
        bytes.extend_from_slice(&bits.to_be_bytes()[1..group.len()]);
    }
    Ok(bytes)
}
