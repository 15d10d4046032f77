//! A shell's variables, in scopes. [`Variables`] only stores; the rules of reading and assigning, which need the whole
//! shell, are methods of the interpreter in `read` and `write`.

mod array;
mod initial;
mod meter;
mod positional;
pub mod print;
mod random;
mod read;
mod saved;
mod special;
mod text;
mod variable;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use wentle_commands::common::charset::Charset;

use crate::options::Options;
pub use array::{Associative, Indexed, bucket};
pub use meter::{Charge, Meter};
pub use positional::Positional;
pub use read::{Key, Place, Resolved};
pub use special::Special;
pub use text::Text;
pub use variable::{ArrayKind, Attributes, Value, Variable};
pub use write::Write;

/// What a variable takes besides long text and elements, with the slack of its table.
const VARIABLE_SIZE: usize = 128;

/// The variables of a shell. A clone shares each scope until one of the two writes to it.
#[derive(Clone, Debug)]
pub struct Variables {
    /// From the global scope inwards.
    scopes: Vec<Scope>,
    meter: Meter,
    /// What the shell remembers for its special variables.
    memory: special::Memory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Global,
    /// The locals of one call of a function.
    Function,
    /// The assignments before one command.
    Temporary,
}

#[derive(Clone, Debug)]
struct Scope {
    kind: ScopeKind,
    /// Most scopes stay empty, and then cost no allocation.
    table: Option<Arc<Table>>,
    /// What `local -` has saved.
    saved_options: Option<Box<Options>>,
}

#[derive(Clone, Debug)]
struct Table {
    entries: HashMap<Text, Variable>,
    charge: Charge,
}

/// Which scope: 0 is the global one.
pub type Level = usize;

/// Whether `name` may name a variable.
pub fn is_identifier(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().all(|&byte| is_name_byte(byte))
}

#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl Variables {
    /// Opens the scope of a function's locals, or of the assignments before a command.
    pub fn push_scope(&mut self, kind: ScopeKind) {
        self.scopes.push(Scope { kind, table: None, saved_options: None });
    }

    /// Closes the innermost scope, and gives the options that `local -` saved in it.
    pub fn pop_scope(&mut self) -> Option<Box<Options>> {
        debug_assert!(self.scopes.len() > 1, "the global scope stays");
        let scope = self.scopes.pop()?;
        let entries = scope.table.iter().flat_map(|table| &table.entries);
        for (name, kept) in entries.filter(|(_, variable)| variable.attributes.any(Attributes::OUTLIVES_PREFIX)) {
            let level = self.find(name).map_or(0, |(level, _)| level);
            let is_temporary = self.kind(level) == ScopeKind::Temporary;
            self.update(level, name, |outer, meter| {
                outer.value.put(None, kept.value.scalar().cloned().unwrap_or_default(), false, meter);
                outer.attributes.insert(kept.attributes.only(Attributes::EXPORTED.with(Attributes::READONLY)));
                if is_temporary || outer.attributes.any(Attributes::FROM_PREFIX) {
                    outer.attributes.insert(Attributes::OUTLIVES_PREFIX);
                }
            });
        }
        scope.saved_options
    }

    /// Lets what is assigned to the variables of the innermost scope reach those that they hide, as in `x=1 let x=2`.
    pub fn open_prefix(&mut self) {
        let tables = self.scopes.last_mut().and_then(|scope| scope.table.as_mut());
        for variable in tables.into_iter().flat_map(|table| Arc::make_mut(table).entries.values_mut()) {
            variable.attributes.insert(Attributes::WRITES_THROUGH);
        }
    }

    pub fn save_options(&mut self, level: Level, options: Options) {
        self.scopes[level].saved_options.get_or_insert_with(|| Box::new(options));
    }

    pub fn has_saved_options(&self, level: Level) -> bool {
        self.scopes[level].saved_options.is_some()
    }

    pub fn meter(&self) -> &Meter {
        &self.meter
    }

    pub fn innermost(&self) -> Level {
        self.scopes.len() - 1
    }

    pub fn kind(&self, level: Level) -> ScopeKind {
        self.scopes[level].kind
    }

    /// The scope of the function that is running.
    pub fn function_level(&self) -> Option<Level> {
        self.scopes.iter().rposition(|scope| scope.kind == ScopeKind::Function)
    }

    /// The innermost variable called `name`. Namerefs are not followed.
    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<&Variable> {
        self.scopes.iter().rev().find_map(|scope| scope.table.as_ref()?.entries.get(name))
    }

    /// The stored value of `name`, for the shell's own look-ups. Namerefs and computed values are not seen.
    pub fn value(&self, name: &[u8]) -> Option<&[u8]> {
        self.get(name)?.value.scalar().map(|text| &**text)
    }

    /// The innermost variable called `name` at `level` or further out, and its scope.
    #[inline]
    pub fn find_from(&self, level: Level, name: &[u8]) -> Option<(Level, &Variable)> {
        (0..=level).rev().find_map(|level| Some((level, self.at(level, name)?)))
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<(Level, &Variable)> {
        self.find_from(self.innermost(), name)
    }

    #[inline]
    pub fn at(&self, level: Level, name: &[u8]) -> Option<&Variable> {
        self.scopes[level].table.as_ref()?.entries.get(name)
    }

    /// What kind of array the variable at `place` is, if it is one.
    pub fn kind_at(&self, place: &Place) -> Option<ArrayKind> {
        self.at(place.level, &place.name)?.value.array_kind()
    }

    pub fn refuses_assignment_at(&self, place: &Place) -> bool {
        self.at(place.level, &place.name).and_then(|found| found.special).is_some_and(Special::refuses_assignment)
    }

    pub fn is_readonly_at(&self, place: &Place) -> bool {
        self.at(place.level, &place.name).is_some_and(Variable::is_readonly)
    }

    /// Changes `name` in one scope, where it is first declared if it is new.
    #[inline]
    pub fn update<T>(&mut self, level: Level, name: &[u8], change: impl FnOnce(&mut Variable, &Meter) -> T) -> T {
        let meter = &self.meter;
        let new_table = || Arc::new(Table { entries: HashMap::default(), charge: meter.charge(0) });
        let table = Arc::make_mut(self.scopes[level].table.get_or_insert_with(new_table));
        let variable = match table.entries.get_mut(name) {
            Some(variable) => variable,
            None => {
                let mut name = Text::new(name);
                name.count_on(meter);
                table.charge.resize(table.charge.bytes() + VARIABLE_SIZE);
                table.entries.entry(name).or_default()
            }
        };
        let result = change(variable, meter);
        if let Value::Scalar(text) = &mut variable.value {
            text.count_on(meter);
        }
        result
    }

    pub fn insert(&mut self, level: Level, name: &[u8], variable: Variable) {
        self.update(level, name, |slot, _| *slot = variable);
    }

    pub fn remove(&mut self, level: Level, name: &[u8]) -> Option<Variable> {
        self.at(level, name)?;
        let table = Arc::make_mut(self.scopes[level].table.as_mut()?);
        table.charge.resize(table.charge.bytes() - VARIABLE_SIZE);
        table.entries.remove(name)
    }

    /// Stores a scalar whatever the variable's attributes say, as the shell does for itself and for the host.
    pub fn store(&mut self, name: &[u8], value: impl Into<Text>) {
        let level = self.find(name).map_or(0, |(level, _)| level);
        self.update(level, name, |variable, _| variable.value = Value::Scalar(value.into()));
    }

    /// Replaces a global variable, attributes and all, with an array, as the shell does for `BASH_REMATCH`.
    pub fn store_array(&mut self, name: &[u8], values: impl IntoIterator<Item = Text>) {
        let value = Value::Indexed(Arc::new(Indexed::of(values, &self.meter)));
        self.insert(0, name, Variable::new(value, Attributes::NONE));
    }

    /// The variables of one scope, in no order.
    pub fn scope(&self, level: Level) -> impl Iterator<Item = (&Text, &Variable)> {
        self.scopes[level].table.iter().flat_map(|table| &table.entries)
    }

    /// The innermost variable of each name, in byte order. What the environment holds under other names is only passed on.
    pub fn visible(&self) -> BTreeMap<&[u8], &Variable> {
        let all = (0..self.scopes.len()).flat_map(|level| self.scope(level));
        all.filter(|(name, _)| is_identifier(name)).map(|(name, found)| (&**name, found)).collect()
    }

    /// The innermost exported scalar called `name`. A local that is unset or not exported does not hide it.
    pub fn exported(&self, name: &[u8]) -> Option<&[u8]> {
        (0..self.scopes.len()).rev().find_map(|level| exported_value(self.at(level, name)?))
    }

    /// What a program is given, in bash's order. The caller adds `_` and the exported functions.
    pub fn environment(&self) -> Vec<(Vec<u8>, Vec<u8>)> {
        let mut entries = indexmap::IndexMap::new();
        for level in (0..self.scopes.len()).rev() {
            let buckets = if level == 0 { 1024 } else { 4 };
            let mut exported: Vec<_> =
                self.scope(level).filter_map(|(name, variable)| Some((&**name, exported_value(variable)?))).collect();
            exported.sort_by_cached_key(|&(name, _)| (array::bucket(name, buckets), name));
            for (name, value) in exported {
                entries.entry(name).or_insert(value);
            }
        }
        entries.into_iter().map(|(name, value)| (name.to_vec(), value.to_vec())).collect()
    }

    /// How the shell itself reads characters. A locale that is not installed changes nothing.
    pub fn charset(&self) -> Charset {
        let is_named = |name: &&[u8]| !name.is_empty();
        let locale =
            ["LC_ALL", "LC_CTYPE", "LANG"].iter().filter_map(|name| self.value(name.as_bytes())).find(is_named);
        locale.map_or(Some(Charset::Bytes), installed_charset).unwrap_or(self.memory.last_charset)
    }
}

fn installed_charset(locale: &[u8]) -> Option<Charset> {
    match locale {
        b"C.UTF-8" => Some(Charset::Utf8),
        b"C" | b"POSIX" => Some(Charset::Bytes),
        _ => Some(Charset::of_locale(locale)).filter(|&charset| charset == Charset::Utf8),
    }
}

fn exported_value(variable: &Variable) -> Option<&[u8]> {
    match &variable.value {
        Value::Scalar(text) if variable.is_exported() => Some(text),
        _ => None,
    }
}
