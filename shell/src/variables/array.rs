//! Indexed and associative arrays.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Text;
use super::meter::{Charge, Meter};

/// What an element takes besides long text, with the slack of the container that holds it.
const ELEMENT_SIZE: usize = 64;

/// A sparse array whose indices are never negative.
#[derive(Clone, Debug)]
pub struct Indexed {
    elements: BTreeMap<i64, Text>,
    charge: Charge,
}

impl Indexed {
    pub fn new(meter: &Meter) -> Self {
        Self { elements: BTreeMap::new(), charge: meter.charge(0) }
    }

    /// An array of `values` from index 0 on.
    pub fn of(values: impl IntoIterator<Item = Text>, meter: &Meter) -> Self {
        let counted = values.into_iter().map(|mut value| {
            value.count_on(meter);
            value
        });
        let elements: BTreeMap<_, _> = (0..).zip(counted).collect();
        Self { charge: meter.charge(elements.len() * ELEMENT_SIZE), elements }
    }

    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// One more than the highest index: where `+=` appends, and what negative subscripts count back from.
    pub fn end(&self) -> i64 {
        self.elements.last_key_value().map_or(0, |(last, _)| last.wrapping_add(1))
    }

    pub fn get(&self, index: i64) -> Option<&Text> {
        self.elements.get(&index)
    }

    /// Replaces an element with what `change` makes of it.
    pub fn update(&mut self, index: i64, change: impl FnOnce(Text) -> Text) {
        let element = self.elements.entry(index).or_default();
        *element = change(std::mem::take(element));
        element.count_on(self.charge.meter());
        self.charge.resize(self.len() * ELEMENT_SIZE);
    }

    pub fn remove(&mut self, index: i64) {
        self.elements.remove(&index);
        self.charge.resize(self.len() * ELEMENT_SIZE);
    }

    /// The elements from index `start` on.
    pub fn iter_from(&self, start: i64) -> impl Iterator<Item = (i64, &Text)> {
        self.elements.range(start..).map(|(&index, value)| (index, value))
    }

    pub fn iter(&self) -> impl Iterator<Item = (i64, &Text)> {
        self.iter_from(i64::MIN)
    }
}

/// A map that lists its keys in the order bash does, which scripts come to rely on: by bucket of a chained hash table,
/// and the newest first within a bucket.
#[derive(Clone, Debug)]
pub struct Associative {
    entries: HashMap<Text, Entry>,
    buckets: u32,
    insertions: u64,
    charge: Charge,
}

#[derive(Clone, Debug)]
struct Entry {
    value: Text,
    age: u64,
}

impl Associative {
    pub fn new(meter: &Meter) -> Self {
        Self::with_buckets(1024, meter)
    }

    /// Bash gives a smaller table to an array that was a scalar before.
    pub fn converted(meter: &Meter) -> Self {
        Self::with_buckets(128, meter)
    }

    pub(super) fn buckets(&self) -> u32 {
        self.buckets
    }

    pub(super) fn with_buckets(buckets: u32, meter: &Meter) -> Self {
        Self { entries: HashMap::default(), buckets, insertions: 0, charge: meter.charge(0) }
    }

    /// An empty array that orders its keys as this one does.
    pub fn emptied(&self) -> Self {
        Self::with_buckets(self.buckets, self.charge.meter())
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, key: &[u8]) -> Option<&Text> {
        self.entries.get(key).map(|entry| &entry.value)
    }

    pub fn insert(&mut self, key: Text, value: Text) {
        self.update(key, |_| value);
    }

    /// Replaces an element with what `change` makes of it.
    pub fn update(&mut self, mut key: Text, change: impl FnOnce(Text) -> Text) {
        if let Some(entry) = self.entries.get_mut(&key) {
            entry.value = change(std::mem::take(&mut entry.value));
            entry.value.count_on(self.charge.meter());
            return;
        }
        let mut value = change(Text::EMPTY);
        value.count_on(self.charge.meter());
        if self.len() >= self.buckets as usize * 2 {
            self.grow();
        }
        key.count_on(self.charge.meter());
        self.insertions += 1;
        self.entries.insert(key, Entry { value, age: self.insertions });
        self.charge.resize(self.len() * 2 * ELEMENT_SIZE);
    }

    pub fn remove(&mut self, key: &[u8]) {
        self.entries.remove(key);
        self.charge.resize(self.len() * 2 * ELEMENT_SIZE);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Text, &Text)> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_cached_key(|(key, entry)| (bucket(key, self.buckets), Reverse(entry.age)));
        entries.into_iter().map(|(key, entry)| (key, &entry.value))
    }

    /// Moving to a larger table inserts every key again, in the order of the old one.
    fn grow(&mut self) {
        let mut entries: Vec<_> = self.entries.iter_mut().collect();
        entries.sort_by_cached_key(|(key, entry)| (bucket(key, self.buckets), Reverse(entry.age)));
        for (_, entry) in entries {
            self.insertions += 1;
            entry.age = self.insertions;
        }
        self.buckets = self.buckets.saturating_mul(4);
    }
}

/// The bucket of `key` by FNV-1, in which bytes are signed as C's `char` is.
pub fn bucket(key: &[u8], buckets: u32) -> u32 {
    key.iter().fold(2_166_136_261_u32, |hash, &byte| hash.wrapping_mul(16_777_619) ^ (byte as i8 as u32)) % buckets
}
