//! The builtins for any value, and for arrays and objects.

use std::cmp::Ordering;

use wentle_runtime::Task;

use super::Native::Function;
use super::Table;
use crate::programs::jq::escape::{Escape, Eval, allot, error, mismatch, unfit};
use crate::programs::jq::eval::Machine;
use crate::programs::jq::value::{Arithmetic, Value, sort_by_key};

pub const TABLE: Table = &[
    ("type", 0, Function(|_, input, _| Ok(input.type_name().into()))),
    ("not", 0, Function(|_, input, _| Ok((!input.is_true()).into()))),
    ("error", 0, Function(|_, input, _| Err(Escape::Error(input)))),
    ("length", 0, Function(length)),
    ("keys", 0, Function(|m, input, _| sorted(&keys(&input, m.task)?, m.task))),
    ("keys_unsorted", 0, Function(|m, input, _| keys(&input, m.task).map(Value::from))),
    ("has", 1, Function(|_, input, args| has(&input, &args[0]).map(Value::from))),
    ("contains", 1, Function(|m, input, args| input.contains(&args[0], m.task).map(Value::from))),
    ("setpath", 2, Function(setpath)),
    ("delpaths", 1, Function(delpaths)),
    ("sort", 0, Function(sort)),
    ("bsearch", 1, Function(bsearch)),
    ("_sort_by", 1, Function(sort_by)),
    ("_group_by", 1, Function(group_by)),
    ("_min_by", 1, Function(|m, input, args| extreme(&input, &args[0], Ordering::is_lt, m.task))),
    ("_max_by", 1, Function(|m, input, args| extreme(&input, &args[0], Ordering::is_ge, m.task))),
];

fn length(machine: &Machine<'_>, input: Value, _: &[Value]) -> Eval<Value> {
    Ok(match &input {
        Value::Null => 0usize.into(),
        Value::Bool(_) => return Err(unfit(&input, "has no length")),
        Value::Number(number) => Value::Number(number.absolute()),
        Value::String(text) => machine.task.tick_by(text.len() / 4096).map(|()| text.chars().count().into())?,
        Value::Array(items) => items.len().into(),
        Value::Object(members) => members.len().into(),
    })
}

fn keys(input: &Value, task: Task<'_>) -> Eval<Vec<Value>> {
    let keys: Vec<_> = match input {
        Value::Array(items) => (0..items.len()).map(Value::from).collect(),
        Value::Object(members) => members.keys().cloned().map(Value::String).collect(),
        _ => return Err(unfit(input, "has no keys")),
    };
    allot(task, size_of_val(&keys[..])).map(|()| keys)
}

fn has(input: &Value, key: &Value) -> Eval<bool> {
    match (input, key) {
        (Value::Null, _) => Ok(false),
        (Value::Object(members), Value::String(name)) => Ok(members.contains_key(name)),
        (Value::Array(items), Value::Number(index)) => Ok((0.0..items.len() as f64).contains(&index.get().trunc())),
        _ => Err(error(format!("Cannot check whether {} has a {} key", input.type_name(), key.type_name()))),
    }
}

pub fn path_keys(path: &Value) -> Eval<&[Value]> {
    path.as_array().ok_or_else(|| error("Path must be specified as an array"))
}

fn setpath(machine: &Machine<'_>, mut input: Value, args: &[Value]) -> Eval<Value> {
    input.set_path(path_keys(&args[0])?, args[1].clone(), machine.task).map(|()| input)
}

fn delpaths(machine: &Machine<'_>, mut input: Value, args: &[Value]) -> Eval<Value> {
    let paths = args[0].as_array().ok_or_else(|| error("Paths must be specified as an array"))?;
    input.delete_paths(paths, machine.task).map(|()| input)
}

fn sorted(items: &[Value], task: Task<'_>) -> Eval<Value> {
    Ok(pick(items, &sort_by_key(items, task)?))
}

fn pick(items: &[Value], indices: &[usize]) -> Value {
    indices.iter().map(|&index| items[index].clone()).collect()
}

fn sort(machine: &Machine<'_>, input: Value, _: &[Value]) -> Eval<Value> {
    sorted(input.as_array().ok_or_else(|| unfit(&input, "cannot be sorted, as it is not an array"))?, machine.task)
}

const NOT_SORTABLE: &str = "cannot be sorted, as they are not both arrays";

/// The items and their keys, one each.
fn keyed<'a>(items: &'a Value, keys: &'a Value, complaint: &str) -> Eval<(&'a [Value], &'a [Value])> {
    let both = items.as_array().zip(keys.as_array()).filter(|(items, keys)| items.len() == keys.len());
    both.ok_or_else(|| mismatch(items, keys, complaint))
}

fn sort_by(machine: &Machine<'_>, input: Value, args: &[Value]) -> Eval<Value> {
    let (items, keys) = keyed(&input, &args[0], NOT_SORTABLE)?;
    Ok(pick(items, &sort_by_key(keys, machine.task)?))
}

fn group_by(machine: &Machine<'_>, input: Value, args: &[Value]) -> Eval<Value> {
    let (items, keys) = keyed(&input, &args[0], NOT_SORTABLE)?;
    let order = sort_by_key(keys, machine.task)?;
    let (mut groups, mut start) = (Vec::new(), 0);
    for end in 1..=order.len() {
        if end == order.len() || !keys[order[start]].equals(&keys[order[end]], machine.task)? {
            groups.push(pick(items, &order[start..end]));
            start = end;
        }
    }
    Ok(groups.into())
}

/// The item whose key `beats` the best one before it last.
fn extreme(items: &Value, keys: &Value, beats: fn(Ordering) -> bool, task: Task<'_>) -> Eval<Value> {
    let (items, keys) = keyed(items, keys, "cannot be iterated over")?;
    let mut best = 0;
    for index in 1..keys.len() {
        if beats(keys[index].compare(&keys[best], task)?) {
            best = index;
        }
    }
    Ok(items.get(best).cloned().into())
}

fn bsearch(machine: &Machine<'_>, input: Value, args: &[Value]) -> Eval<Value> {
    let items = input.as_array().ok_or_else(|| unfit(&input, "cannot be searched from"))?;
    let (mut low, mut high) = (0, items.len());
    while low < high {
        let middle = low.midpoint(high);
        match args[0].compare(&items[middle], machine.task)? {
            Ordering::Equal => return Ok(middle.into()),
            Ordering::Less => high = middle,
            Ordering::Greater => low = middle + 1,
        }
    }
    Ok((-1 - low as i64).into())
}

/// Values added from left to right. Strings go into one buffer, where `+` would copy them again and again.
pub enum Sum {
    Value(Value),
    Text(String),
}

impl Default for Sum {
    fn default() -> Self {
        Self::Value(Value::Null)
    }
}

impl Sum {
    pub fn add(&mut self, next: &Value, task: Task<'_>) -> Eval {
        match (&mut *self, next) {
            (_, Value::Null) => {}
            (Self::Value(Value::Null), Value::String(first)) => *self = Self::Text(first.to_string()),
            (Self::Text(text), Value::String(more)) => {
                task.budget().fits(2 * text.len())?;
                allot(task, 2 * more.len())?;
                text.push_str(more);
            }
            _ => *self = Self::Value(Arithmetic::Add.apply(std::mem::take(self).finish(), next, task)?),
        }
        Ok(())
    }

    pub fn finish(self) -> Value {
        match self {
            Self::Value(value) => value,
            Self::Text(text) => text.into(),
        }
    }
}
