//! `+`, `-`, `*`, `/` and `%`.

use wentle_runtime::Task;

use super::order::all;
use super::{Members, Shared, Value};
use crate::programs::jq::escape::{Eval, allot, error, mismatch};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Arithmetic {
    pub fn apply(self, left: Value, right: &Value, task: Task<'_>) -> Eval<Value> {
        use Value::{Array, Null, Number, Object, String};
        Ok(match (self, left, right) {
            (_, left @ Number(_), Number(_)) => self.on_numbers(&left, right)?,
            (Self::Add, Null, _) => right.clone(),
            (Self::Add, left, Null) => left,
            (Self::Add, String(left), String(right)) => {
                allot(task, 2 * (left.len() + right.len()))?;
                [&*left, &**right].concat().into()
            }
            (Self::Add, Array(mut left), Array(right)) => {
                allot(task, 2 * size_of_val(&right[..]))?;
                left.edit(|items| items.extend_from_slice(right));
                Array(left)
            }
            (Self::Add, Object(mut left), Object(right)) => {
                task.tick_by(right.len())?;
                left.edit(|members| members.extend(right.iter().map(|(key, value)| (key.clone(), value.clone()))));
                Object(left)
            }
            (Self::Subtract, Array(left), Array(right)) => {
                let mut kept = Vec::new();
                for item in left.iter() {
                    if all(right.iter(), |unwanted| Ok(!item.equals(unwanted, task)?))? {
                        kept.push(item.clone());
                    }
                }
                kept.into()
            }
            (Self::Multiply, String(text), Number(times)) => repeat(&text, times.get(), task)?,
            (Self::Multiply, Number(times), String(text)) => repeat(text, times.get(), task)?,
            (Self::Multiply, Object(left), Object(right)) => merge(left, right, task)?,
            (Self::Divide, String(text), String(separator)) => Value::split(&text, separator, task)?,
            (_, left, _) => return Err(mismatch(&left, right, self.complaint())),
        })
    }

    fn on_numbers(self, left: &Value, right: &Value) -> Eval<Value> {
        let (a, b) = (left.as_f64().unwrap_or_default(), right.as_f64().unwrap_or_default());
        Ok(Value::from(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide if b != 0.0 => a / b,
            Self::Remainder if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Remainder if b as i64 != 0 => (a as i64).wrapping_rem(b as i64) as f64,
            Self::Divide | Self::Remainder => {
                return Err(mismatch(left, right, &format!("{} because the divisor is zero", self.complaint())));
            }
        }))
    }

    fn complaint(self) -> &'static str {
        match self {
            Self::Add => "cannot be added",
            Self::Subtract => "cannot be subtracted",
            Self::Multiply => "cannot be multiplied",
            Self::Divide => "cannot be divided",
            Self::Remainder => "cannot be divided (remainder)",
        }
    }
}

impl Value {
    pub fn split(text: &str, separator: &str, task: Task<'_>) -> Eval<Self> {
        let pieces = if separator.is_empty() { text.len() } else { text.matches(separator).count() };
        allot(task, text.len() + pieces * 64)?;
        Ok(match separator {
            _ if text.is_empty() => Vec::new().into(),
            "" => text.split_inclusive(|_| true).collect(),
            _ => text.split(separator).collect(),
        })
    }
}

fn repeat(text: &str, times: f64, task: Task<'_>) -> Eval<Value> {
    if times < 0.0 || times.is_nan() {
        return Ok(Value::Null);
    }
    let times = times as i32 as usize;
    if text.len() * times >= i32::MAX as usize {
        return Err(error("Repeat string result too long"));
    }
    allot(task, 2 * text.len() * times)?;
    Ok(text.repeat(times).into())
}

fn merge(mut left: Shared<Members>, right: &Members, task: Task<'_>) -> Eval<Value> {
    for (key, value) in right {
        allot(task, 64)?;
        let merged = match (left.get(key), value) {
            (Some(Value::Object(old)), Value::Object(new)) => task.budget().deeper(|| merge(old.clone(), new, task))?,
            _ => value.clone(),
        };
        left.edit(|members| members.insert(key.clone(), merged));
    }
    Ok(Value::Object(left))
}
