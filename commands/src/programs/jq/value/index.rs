//! Reading, replacing and deleting the parts of a value, by one key or by a path.

use std::mem;
use std::ops::Range;

use wentle_runtime::Task;

use super::{Members, Shared, Value, sort_by_key};
use crate::programs::jq::escape::{Eval, allot, error};

const MOST_INDEX: i64 = (i32::MAX >> 2) as i64;

impl Value {
    /// `.[key]`. The key of a slice is an object with `start` and `end`.
    pub fn get(&self, key: &Self, task: Task<'_>) -> Eval<Self> {
        Ok(match (self, key) {
            (Self::Object(members), Self::String(name)) => members.get(name).cloned().into(),
            (Self::Array(items), Self::Number(index)) => {
                position(index.get(), items.len()).and_then(|index| items.get(index)).cloned().into()
            }
            (Self::Array(items), Self::Object(bounds)) => {
                let slice = &items[slice(bounds, items.len())?];
                allot(task, size_of_val(slice))?;
                slice.to_vec().into()
            }
            (Self::String(text), Self::Object(bounds)) => {
                allot(task, text.len())?;
                let range = slice(bounds, text.chars().count())?;
                text.chars().skip(range.start).take(range.len()).collect::<String>().into()
            }
            (Self::Array(items), Self::Array(part)) => Self::positions(items, part, task)?,
            (Self::Null, Self::String(_) | Self::Number(_) | Self::Object(_)) => Self::Null,
            _ => return Err(error(format!("Cannot index {} with {}", self.type_name(), key.described()))),
        })
    }

    pub fn get_path(&self, path: &[Self], task: Task<'_>) -> Eval<Self> {
        path.iter().try_fold(self.clone(), |value, key| value.get(key, task))
    }

    /// Replaces what is at `path`, in place where nothing else refers to the values on the way.
    pub fn set_path(&mut self, path: &[Self], new: Self, task: Task<'_>) -> Eval {
        let Some((key, rest)) = path.split_first() else {
            *self = new;
            return Ok(());
        };
        let mut part = self.take(key, task)?;
        task.budget().deeper(|| part.set_path(rest, new, task))?;
        self.set(key, part, task)
    }

    /// What is at `path`. It leaves `null` where it can, so that the caller alone refers to the part.
    pub fn take_path(&mut self, path: &[Self], task: Task<'_>) -> Eval<Self> {
        match path {
            [] => Ok(mem::take(self)),
            [key, rest @ ..] => match self.with_part(key, |part| task.budget().deeper(|| part.take_path(rest, task))) {
                Some(taken) => taken,
                None => self.get_path(path, task),
            },
        }
    }

    pub fn delete_paths(&mut self, paths: &[Self], task: Task<'_>) -> Eval {
        let mut sorted = Vec::new();
        for path in sort_by_key(paths, task)?.into_iter().map(|index| &paths[index]) {
            let complaint = || error(format!("Path must be specified as array, not {}", path.type_name()));
            sorted.push(path.as_array().ok_or_else(complaint)?);
        }
        match sorted.first() {
            None => {}
            Some([]) => *self = Self::Null,
            Some(_) => self.delete_sorted(&sorted, task)?,
        }
        Ok(())
    }

    /// Deletes below the keys first and then the keys themselves at once, so that no deletion moves another's index.
    fn delete_sorted(&mut self, mut paths: &[&[Self]], task: Task<'_>) -> Eval {
        let mut doomed = Vec::new();
        while let Some([key, below @ ..]) = paths.first().copied() {
            let mut count = 1;
            while count < paths.len() && paths[count][0].equals(key, task)? {
                count += 1;
            }
            let (group, others) = paths.split_at(count);
            paths = others;
            if below.is_empty() {
                doomed.push(key);
                continue;
            }
            let mut part = self.take(key, task)?;
            if !matches!(part, Self::Null) {
                let rests: Vec<_> = group.iter().map(|path| &path[1..]).collect();
                task.budget().deeper(|| part.delete_sorted(&rests, task))?;
                self.set(key, part, task)?;
            }
        }
        self.delete(&doomed, task)
    }

    fn delete(&mut self, keys: &[&Self], task: Task<'_>) -> Eval {
        let cannot = |key: &Self, what| error(format!("Cannot delete {} {what}", key.type_name()));
        match self {
            _ if keys.is_empty() => {}
            Self::Null => {}
            Self::Array(items) => {
                let mut kept = vec![true; items.len()];
                for key in keys {
                    let range = match key {
                        Self::Number(index) => position(index.get(), kept.len()).map_or(0..0, |at| at..at + 1),
                        Self::Object(bounds) => slice(bounds, kept.len())?,
                        _ => return Err(cannot(key, "element of array")),
                    };
                    task.tick_by(1 + range.len() / 1024)?;
                    kept.get_mut(range).unwrap_or_default().fill(false);
                }
                let mut kept = kept.into_iter();
                items.edit(|items| items.retain(|_| kept.next().unwrap_or(true)));
            }
            Self::Object(members) => {
                let names = keys.iter().map(|key| key.as_str().ok_or_else(|| cannot(key, "field of object")));
                let names = names.collect::<Eval<Vec<_>>>()?;
                members.edit(|members| members.retain(|name, _| names.binary_search(&&**name).is_err()));
            }
            _ => return Err(error(format!("Cannot delete fields from {}", self.type_name()))),
        }
        Ok(())
    }

    fn take(&mut self, key: &Self, task: Task<'_>) -> Eval<Self> {
        self.with_part(key, mem::take).map_or_else(|| self.get(key, task), Ok)
    }

    /// Changes the member or element that `key` names, if there is one.
    fn with_part<R>(&mut self, key: &Self, change: impl FnOnce(&mut Self) -> R) -> Option<R> {
        match (self, key) {
            (Self::Object(members), Self::String(name)) => members.edit(|members| members.get_mut(name).map(change)),
            (Self::Array(items), Self::Number(index)) => {
                let index = position(index.get(), items.len())?;
                items.edit(|items| items.get_mut(index).map(change))
            }
            _ => None,
        }
    }

    fn set(&mut self, key: &Self, new: Self, task: Task<'_>) -> Eval {
        match (&*self, key) {
            (Self::Null, Self::String(_)) => *self = Members::default().into(),
            (Self::Null, Self::Number(_) | Self::Object(_)) => *self = Vec::new().into(),
            _ => {}
        }
        match (self, key) {
            (Self::Object(members), Self::String(name)) => {
                drop(members.edit(|members| members.insert(name.clone(), new)))
            }
            (Self::Array(items), Self::Number(index)) => set_element(items, index.get(), new, task)?,
            (Self::Array(items), Self::Object(bounds)) => {
                let range = slice(bounds, items.len())?;
                let new =
                    new.as_array().ok_or_else(|| error("A slice of an array can only be assigned another array"))?;
                allot(task, 2 * size_of_val(new))?;
                items.edit(|items| drop(items.splice(range, new.iter().cloned())));
            }
            (Self::String(_), Self::Object(_)) => return Err(error("Cannot update string slices")),
            (whole, _) => {
                return Err(error(format!(
                    "Cannot update field at {} index of {}",
                    key.type_name(),
                    whole.type_name()
                )));
            }
        }
        Ok(())
    }
}

fn set_element(items: &mut Shared<Vec<Value>>, index: f64, new: Value, task: Task<'_>) -> Eval {
    let index = match position(index, items.len()) {
        _ if index.is_nan() => return Err(error("Cannot set array element at NaN index")),
        _ if index as i64 > MOST_INDEX => return Err(error("Array index too large")),
        None => return Err(error("Out of bounds negative array index")),
        Some(index) => index,
    };
    allot(task, index.saturating_sub(items.len()) * size_of::<Value>())?;
    items.edit(|items| {
        items.resize(items.len().max(index + 1), Value::Null);
        items[index] = new;
    });
    Ok(())
}

/// An index from the start. It may be past the end.
fn position(index: f64, length: usize) -> Option<usize> {
    let whole = i64::from(index as i32);
    usize::try_from(if whole < 0 { whole + length as i64 } else { whole }).ok().filter(|_| !index.is_nan())
}

fn slice(bounds: &Members, length: usize) -> Eval<Range<usize>> {
    let length = length as f64;
    let bound = |name, default: f64| match bounds.get(name) {
        Some(Value::Null) => Ok(default),
        Some(Value::Number(number)) => Ok(match number.get() {
            at if at.is_nan() => default,
            at if at < 0.0 => (at + length).max(0.0),
            at => at.min(length),
        }),
        _ => Err(error("Array/string slice indices must be integers")),
    };
    let start = bound("start", 0.0)? as usize;
    Ok(start..start.max(bound("end", length)?.ceil() as usize))
}
