//! The builtins for strings, and the conversions to and from them.

use super::Native::Function;
use super::Table;
use super::collections::Sum;
use crate::programs::jq::escape::{Eval, allot, error, unfit};
use crate::programs::jq::eval::Machine;
use crate::programs::jq::json::{Style, parse_one, to_text};
use crate::programs::jq::value::{Number, Value};

const NOT_EXPLODABLE: &str = "explode input must be a string";
const NOT_TRIMMABLE: &str = "trim input must be a string";

pub const TABLE: Table = &[
    ("tostring", 0, Function(|m, input, _| to_text(&input, m.task).map(Value::String))),
    ("tojson", 0, Function(|m, input, _| Style::default().print(&input, m.task).map(Value::from))),
    ("fromjson", 0, Function(fromjson)),
    ("tonumber", 0, Function(tonumber)),
    ("toboolean", 0, Function(toboolean)),
    ("utf8bytelength", 0, Function(utf8bytelength)),
    ("ascii_downcase", 0, Function(|m, input, _| Ok(text(m, &input, NOT_EXPLODABLE)?.to_ascii_lowercase().into()))),
    ("ascii_upcase", 0, Function(|m, input, _| Ok(text(m, &input, NOT_EXPLODABLE)?.to_ascii_uppercase().into()))),
    ("trim", 0, Function(|m, input, _| Ok(text(m, &input, NOT_TRIMMABLE)?.trim().into()))),
    ("ltrim", 0, Function(|m, input, _| Ok(text(m, &input, NOT_TRIMMABLE)?.trim_start().into()))),
    ("rtrim", 0, Function(|m, input, _| Ok(text(m, &input, NOT_TRIMMABLE)?.trim_end().into()))),
    ("startswith", 1, Function(|m, input, args| affix(m, "startswith", &input, &args[0], |a, b| a.starts_with(b)))),
    ("endswith", 1, Function(|m, input, args| affix(m, "endswith", &input, &args[0], |a, b| a.ends_with(b)))),
    ("explode", 0, Function(explode)),
    ("implode", 0, Function(implode)),
    ("split", 1, Function(split)),
    ("_join", 2, Function(join)),
    ("_offsets", 1, Function(offsets)),
];

/// The string that `value` must be, with the budget charged for one pass over it.
fn text<'v>(machine: &Machine<'_>, value: &'v Value, complaint: &str) -> Eval<&'v str> {
    let text = value.as_str().ok_or_else(|| error(complaint))?;
    allot(machine.task, text.len()).map(|()| text)
}

fn fromjson(machine: &Machine<'_>, input: Value, _: &[Value]) -> Eval<Value> {
    let json = input.as_str().ok_or_else(|| unfit(&input, "only strings can be parsed"))?;
    let mut within_budget = Ok(());
    let parsed = parse_one(json.as_bytes(), || {
        within_budget = allot(machine.task, json.len().min(1 << 16));
        within_budget.is_ok()
    });
    within_budget.and(parsed.map_err(error))
}

fn tonumber(machine: &Machine<'_>, input: Value, _: &[Value]) -> Eval<Value> {
    let number = match &input {
        Value::Number(number) => Some(number.clone()),
        Value::String(_) => Number::parse(text(machine, &input, "")?.as_bytes()),
        _ => None,
    };
    number.map(Value::Number).ok_or_else(|| unfit(&input, "cannot be parsed as a number"))
}

fn toboolean(_: &Machine<'_>, input: Value, _: &[Value]) -> Eval<Value> {
    match (&input, input.as_str()) {
        (Value::Bool(_), _) => Ok(input),
        (_, Some(word @ ("true" | "false"))) => Ok((word == "true").into()),
        _ => Err(unfit(&input, "cannot be parsed as a boolean")),
    }
}

fn utf8bytelength(_: &Machine<'_>, input: Value, _: &[Value]) -> Eval<Value> {
    input.as_str().map(|text| text.len().into()).ok_or_else(|| unfit(&input, "only strings have UTF-8 byte length"))
}

fn affix(machine: &Machine<'_>, name: &str, whole: &Value, part: &Value, has: fn(&str, &str) -> bool) -> Eval<Value> {
    let both = whole.as_str().zip(part.as_str());
    let (whole, part) = both.ok_or_else(|| error(format!("{name}() requires string inputs")))?;
    machine.task.tick_by(part.len() / 4096)?;
    Ok(has(whole, part).into())
}

fn explode(machine: &Machine<'_>, input: Value, _: &[Value]) -> Eval<Value> {
    let text = text(machine, &input, NOT_EXPLODABLE)?;
    allot(machine.task, text.len() * size_of::<Value>())?;
    Ok(text.chars().map(|character| character as usize).collect())
}

fn implode(machine: &Machine<'_>, input: Value, _: &[Value]) -> Eval<Value> {
    let codes = input.as_array().ok_or_else(|| error("implode input must be an array"))?;
    allot(machine.task, size_of_val(codes))?;
    let character = |code: &Value| match code.as_f64().filter(|code| !code.is_nan()) {
        Some(code) => Ok(char::from_u32(code as i32 as u32).unwrap_or(char::REPLACEMENT_CHARACTER)),
        None => Err(unfit(code, "can't be imploded, unicode codepoint needs to be numeric")),
    };
    codes.iter().map(character).collect::<Eval<String>>().map(Value::from)
}

fn split(machine: &Machine<'_>, input: Value, args: &[Value]) -> Eval<Value> {
    let complaint = "split input and separator must be strings";
    Value::split(text(machine, &input, complaint)?, text(machine, &args[0], complaint)?, machine.task)
}

fn join(machine: &Machine<'_>, _: Value, args: &[Value]) -> Eval<Value> {
    let mut sum = Sum::Text(String::new());
    for (index, item) in args[1].as_array().unwrap_or_default().iter().enumerate() {
        if index > 0 {
            sum.add(&args[0], machine.task)?;
        }
        match item {
            Value::Bool(_) | Value::Number(_) => sum.add(&Value::String(to_text(item, machine.task)?), machine.task)?,
            _ => sum.add(item, machine.task)?,
        }
    }
    Ok(sum.finish())
}

/// Where a string occurs, in characters. The occurrences may overlap.
fn offsets(machine: &Machine<'_>, input: Value, args: &[Value]) -> Eval<Value> {
    let (whole, part) = (text(machine, &input, "")?, text(machine, &args[0], "")?);
    let mut found = Vec::new();
    for (offset, (at, _)) in whole.char_indices().enumerate().filter(|_| !part.is_empty()) {
        machine.task.tick_by(part.len() / 1024)?;
        if whole[at..].starts_with(part) {
            machine.task.budget().fits(2 * size_of_val(&found[..]))?;
            found.push(Value::from(offset));
        }
    }
    Ok(found.into())
}
