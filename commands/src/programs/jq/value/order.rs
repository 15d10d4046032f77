//! Comparing and sorting. Both tick, since a value whose parts are shared can be far larger than its memory.

use std::cmp::Ordering;

use wentle_runtime::Task;

use super::{Members, Text, Value};
use crate::programs::jq::escape::{Eval, mismatch};

impl Value {
    #[inline]
    pub fn equals(&self, other: &Self, task: Task<'_>) -> Eval<bool> {
        match (self, other) {
            (Self::Array(a), Self::Array(b)) if a.is_same(b) || a.len() != b.len() => Ok(a.len() == b.len()),
            (Self::Object(a), Self::Object(b)) if a.is_same(b) || a.len() != b.len() => Ok(a.len() == b.len()),
            _ => Ok(self.compare(other, task)?.is_eq()),
        }
    }

    /// jq's order: by type, then by value. Objects compare by their sorted keys first.
    pub fn compare(&self, other: &Self, task: Task<'_>) -> Eval<Ordering> {
        task.tick()?;
        Ok(match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.compare(b),
            (Self::String(a), Self::String(b)) => {
                task.tick_by(a.len().min(b.len()) / 1024)?;
                a.cmp(b)
            }
            (Self::Array(a), Self::Array(b)) => {
                compare_pairs(a.iter().zip(b.iter()), task)?.then(a.len().cmp(&b.len()))
            }
            (Self::Object(a), Self::Object(b)) => {
                task.tick_by(a.len() + b.len())?;
                let keys = sorted_keys(a);
                match keys.cmp(&sorted_keys(b)) {
                    Ordering::Equal => compare_pairs(keys.into_iter().map(|key| (&a[key], &b[key])), task)?,
                    order => order,
                }
            }
            _ => self.rank().cmp(&other.rank()),
        })
    }

    /// `contains`.
    pub fn contains(&self, part: &Self, task: Task<'_>) -> Eval<bool> {
        if self.rank() != part.rank() {
            return Err(mismatch(self, part, "cannot have their containment checked"));
        }
        self.has_part(part, task)
    }

    fn has_part(&self, part: &Self, task: Task<'_>) -> Eval<bool> {
        task.tick()?;
        task.budget().deeper(|| match (self, part) {
            (Self::String(whole), Self::String(part)) => {
                task.tick_by(1 + whole.len() / 256)?;
                Ok(whole.contains(&**part))
            }
            (Self::Array(whole), Self::Array(parts)) => {
                all(parts.iter(), |part| Ok(!all(whole.iter(), |item| Ok(!item.has_part(part, task)?))?))
            }
            (Self::Object(whole), Self::Object(parts)) => {
                all(parts.iter(), |(key, part)| whole.get(key).map_or(Ok(false), |member| member.has_part(part, task)))
            }
            _ => self.equals(part, task),
        })
    }

    /// Where `part` occurs in `whole`, as `.[[…]]` gives it.
    pub fn positions(whole: &[Self], part: &[Self], task: Task<'_>) -> Eval<Self> {
        let mut found = Vec::new();
        for (start, window) in whole.windows(part.len().max(1)).enumerate() {
            if !part.is_empty() && all(window.iter().zip(part), |(a, b)| a.equals(b, task))? {
                found.push(start.into());
            }
        }
        Ok(found.into())
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Bool(value) => 1 + u8::from(*value),
            Self::Number(_) => 3,
            Self::String(_) => 4,
            Self::Array(_) => 5,
            Self::Object(_) => 6,
        }
    }
}

pub(super) fn all<T>(items: impl IntoIterator<Item = T>, mut test: impl FnMut(T) -> Eval<bool>) -> Eval<bool> {
    items.into_iter().map(&mut test).find(|passed| !matches!(passed, Ok(true))).unwrap_or(Ok(true))
}

fn sorted_keys(members: &Members) -> Vec<&Text> {
    let mut keys: Vec<_> = members.keys().collect();
    keys.sort_unstable();
    keys
}

fn compare_pairs<'a>(pairs: impl Iterator<Item = (&'a Value, &'a Value)>, task: Task<'_>) -> Eval<Ordering> {
    task.budget().deeper(|| {
        let mut orders = pairs.map(|(a, b)| a.compare(b, task));
        orders.find(|order| !matches!(order, Ok(Ordering::Equal))).unwrap_or(Ok(Ordering::Equal))
    })
}

/// The indices of `keys` in a stable order. The standard sorts cannot be stopped, and may panic on NaN's order.
pub fn sort_by_key(keys: &[Value], task: Task<'_>) -> Eval<Vec<usize>> {
    let mut sorted: Vec<usize> = (0..keys.len()).collect();
    let mut merged = Vec::with_capacity(keys.len());
    let mut run = 1;
    while run < keys.len() {
        for pair in sorted.chunks(2 * run) {
            let (mut left, mut right) = pair.split_at(run.min(pair.len()));
            while let (Some(&a), Some(&b)) = (left.first(), right.first()) {
                let side = if keys[a].compare(&keys[b], task)?.is_le() { &mut left } else { &mut right };
                merged.extend(side.split_off_first());
            }
            merged.extend(left.iter().chain(right));
        }
        std::mem::swap(&mut sorted, &mut merged);
        merged.clear();
        run *= 2;
    }
    Ok(sorted)
}
