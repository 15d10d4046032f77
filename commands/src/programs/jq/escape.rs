//! The ways out of a filter.

use wentle_runtime::{Halt, Stop, Task};

use super::value::{Value, live_bytes};
use crate::Failure;

pub type Eval<T = ()> = Result<T, Escape>;

pub enum Escape {
    /// What `try` catches.
    Error(Value),
    /// Whoever has this number wants no more output.
    Enough(u64),
    /// `halt` or `halt_error`, with its status.
    Halt(u8),
    /// The program or the whole call ends.
    Failure(Box<Failure>),
}

pub fn error(message: impl Into<Value>) -> Escape {
    Escape::Error(message.into())
}

/// The error `string ("a") complaint`.
pub fn unfit(value: &Value, complaint: &str) -> Escape {
    error(format!("{} {complaint}", value.described()))
}

/// The error `string ("a") and number (1) complaint`.
pub fn mismatch(left: &Value, right: &Value, complaint: &str) -> Escape {
    error(format!("{} and {} {complaint}", left.described(), right.described()))
}

/// Ticks for building `bytes`, and checks that they fit in the budget beside all the values there are.
#[inline]
pub fn allot(task: Task<'_>, bytes: usize) -> Eval {
    task.budget().fits(bytes.saturating_add(live_bytes()))?;
    Ok(task.tick_by(1 + bytes / 256)?)
}

impl From<Failure> for Escape {
    fn from(failure: Failure) -> Self {
        Self::Failure(Box::new(failure))
    }
}

impl From<Halt> for Escape {
    fn from(halt: Halt) -> Self {
        Failure::from(halt).into()
    }
}

impl From<Stop> for Escape {
    fn from(stop: Stop) -> Self {
        Failure::from(stop).into()
    }
}
