//! Counts the memory that values hold, so that the evaluator can hold it against the budget as it goes.
//!
//! The count is kept by thread, since a value cannot reach the budget when it is dropped.

use std::borrow::Borrow;
use std::cell::Cell;
use std::ops::Deref;
use std::rc::Rc;

use super::{Members, Value};

/// The reference counts and the allocator's own header.
const OVERHEAD: usize = 32;

thread_local! {
    static LIVE: Cell<usize> = const { Cell::new(0) };
}

/// The bytes held by the values of this thread.
pub fn live_bytes() -> usize {
    LIVE.get()
}

/// Bytes that count as live until this is dropped.
pub struct Weight(usize);

impl Weight {
    pub fn new(bytes: usize) -> Self {
        LIVE.set(LIVE.get() + bytes + OVERHEAD);
        Self(bytes + OVERHEAD)
    }
}

impl Drop for Weight {
    fn drop(&mut self) {
        LIVE.set(LIVE.get() - self.0);
    }
}

/// A string. It has no [`Weight`] of its own, to stay one allocation.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(Rc<str>);

impl Text {
    pub fn new(text: &str) -> Self {
        std::mem::forget(Weight::new(text.len()));
        Self(text.into())
    }

    /// Replaces what is not UTF-8 as jq does: a broken sequence takes the continuation bytes that it announced.
    pub fn lossy(mut bytes: &[u8]) -> Self {
        if let Ok(text) = str::from_utf8(bytes) {
            return Self::new(text);
        }
        let mut text = String::new();
        while let Some(chunk) = bytes.utf8_chunks().next() {
            text.push_str(chunk.valid());
            bytes = &bytes[chunk.valid().len()..];
            let Some(lead) = bytes.first() else { break };
            let announced = if (0xc2..=0xf4).contains(lead) { lead.leading_ones() as usize } else { 1 };
            let continuations = |rest: &[u8]| rest.iter().take_while(|&&byte| byte & 0xc0 == 0x80).count();
            bytes = &bytes[bytes.get(1..announced).map_or(bytes.len(), |rest| 1 + continuations(rest))..];
            text.push(char::REPLACEMENT_CHARACTER);
        }
        Self::new(&text)
    }
}

impl Drop for Text {
    fn drop(&mut self) {
        if Rc::strong_count(&self.0) == 1 {
            drop(Weight(self.0.len() + OVERHEAD));
        }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// What an array or an object holds.
pub trait Contents: Clone + Default {
    fn bytes(&self) -> usize;
}

impl Contents for Vec<Value> {
    fn bytes(&self) -> usize {
        2 * OVERHEAD + self.capacity() * size_of::<Value>()
    }
}

impl Contents for Members {
    fn bytes(&self) -> usize {
        4 * OVERHEAD + self.capacity() * (size_of::<(u64, Text, Value)>() + size_of::<usize>())
    }
}

/// An array or an object, which is copied when it is changed unless nothing else refers to it.
#[derive(Clone)]
pub struct Shared<T: Contents>(Rc<Weighed<T>>);

struct Weighed<T: Contents> {
    contents: T,
    weight: Weight,
}

impl<T: Contents> Weighed<T> {
    fn new(contents: T) -> Self {
        Self { weight: Weight::new(contents.bytes()), contents }
    }
}

impl<T: Contents> Clone for Weighed<T> {
    fn clone(&self) -> Self {
        Self::new(self.contents.clone())
    }
}

impl<T: Contents> Drop for Weighed<T> {
    fn drop(&mut self) {
        // A program can nest values without bound.
        wentle_runtime::grow_stack(|| drop(std::mem::take(&mut self.contents)));
    }
}

impl<T: Contents> Shared<T> {
    pub fn new(contents: T) -> Self {
        Self(Rc::new(Weighed::new(contents)))
    }

    #[inline]
    pub fn edit<R>(&mut self, change: impl FnOnce(&mut T) -> R) -> R {
        let own = Rc::make_mut(&mut self.0);
        let result = change(&mut own.contents);
        if own.weight.0 != own.contents.bytes() + OVERHEAD {
            own.weight = Weight::new(own.contents.bytes());
        }
        result
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T: Contents> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.contents
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_follows_copies_and_drops() {
        let before = live_bytes();
        let original = Shared::new(vec![Value::from("x".repeat(1000))]);
        let mut copy = original.clone();
        let once = live_bytes();
        copy.edit(|items| items.push("y".repeat(1000).into()));
        assert!(once > before + 1000 && live_bytes() > once + 1000);
        drop((original, copy));
        assert_eq!(live_bytes(), before);
    }
}
