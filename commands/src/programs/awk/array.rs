//! Associative arrays, and the cells that variables and elements are.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use foldhash::HashMap;
use wentle_runtime::{Budget, Reservation, Stop};

use super::order::Order;
use super::text::Text;
use super::value::Value;
use crate::bytes;

/// What an array costs when it is nearly empty.
const ARRAY_COST: usize = 768;
/// What an element costs in the map, in the order and in a list of keys, with their spare room.
const ELEMENT_COST: usize = 128;
/// Dropping an array recurses into its subarrays.
const MOST_DEPTH: usize = 200;

/// A subscript. One that is spelled as a 32-bit integer is always kept as that.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Integer(i32),
    Text(Text),
}

impl Key {
    #[inline]
    pub fn new(text: Text) -> Self {
        let number = match &*text {
            b"0" => Some(0),
            [b'1'..=b'9', rest @ ..] | [b'-', b'1'..=b'9', rest @ ..]
                if rest.len() < 10 && rest.iter().all(u8::is_ascii_digit) =>
            {
                str::from_utf8(&text).ok().and_then(|digits| digits.parse().ok())
            }
            _ => None,
        };
        number.map_or(Self::Text(text), Self::Integer)
    }

    pub fn of_index(index: usize) -> Self {
        i32::try_from(index).map_or_else(|_| Self::Text(Text::of_integer(index as i64)), Self::Integer)
    }

    pub fn named(name: &str) -> Self {
        Self::Text(Text::constant(name))
    }

    pub fn text(&self) -> Text {
        match self {
            Self::Integer(number) => Text::of_integer((*number).into()),
            Self::Text(text) => text.clone(),
        }
    }
}

/// A variable or an element.
#[derive(Clone, Default)]
pub(super) enum Cell {
    #[default]
    Untyped,
    Scalar(Value),
    Array(Array),
    /// An untyped cell that has been passed to a function. The first use on either side decides its kind.
    Lent(Array),
}

impl Cell {
    pub fn as_array(&self) -> Option<&Array> {
        match self {
            Self::Array(array) => Some(array),
            Self::Lent(array) if array.0.borrow().usage == Usage::Array => Some(array),
            _ => None,
        }
    }

    /// Whether a function that was given this untyped cell has used it as a scalar.
    pub fn is_borrowed_scalar(&self) -> bool {
        matches!(self, Self::Lent(array) if array.0.borrow().usage == Usage::Scalar)
    }

    /// The value, which makes an untyped cell a scalar; or else the array that is in the way.
    #[inline]
    pub fn scalar(&mut self) -> Result<&mut Value, Array> {
        if !matches!(self, Self::Scalar(_)) && self.as_array().is_none() {
            if let Self::Lent(array) = self {
                array.0.borrow_mut().usage = Usage::Scalar;
            }
            *self = Self::Scalar(Value::Unset);
        }
        match self {
            Self::Scalar(value) => Ok(value),
            Self::Array(array) | Self::Lent(array) => Err(array.clone()),
            Self::Untyped => unreachable!("it has just become a scalar"),
        }
    }

    /// The array, which `create` makes for an untyped cell; or `None` for a scalar.
    #[inline]
    pub fn array(&mut self, create: impl FnOnce() -> Result<Array, Stop>) -> Result<Option<Array>, Stop> {
        let array = match self {
            Self::Array(array) => return Ok(Some(array.clone())),
            Self::Scalar(_) => return Ok(None),
            Self::Lent(array) if array.0.borrow().usage == Usage::Scalar => return Ok(None),
            Self::Lent(array) => array.clone(),
            Self::Untyped => create()?,
        };
        array.0.borrow_mut().usage = Usage::Array;
        *self = Self::Array(array.clone());
        Ok(Some(array))
    }
}

/// A reference to an array.
#[derive(Clone)]
pub(super) struct Array(Rc<RefCell<Table>>);

/// What a [`Cell::Lent`] has turned out to be.
#[derive(Default, PartialEq, Eq)]
enum Usage {
    #[default]
    Undecided,
    Array,
    Scalar,
}

struct Table {
    cells: HashMap<Key, Cell>,
    order: Order,
    name: Vec<u8>,
    depth: usize,
    usage: Usage,
    memory: Reservation,
}

impl Array {
    pub fn new(name: &[u8], budget: &Rc<Budget>) -> Result<Self, Stop> {
        let mut memory = budget.reservation();
        memory.grow(ARRAY_COST + name.len())?;
        let (cells, order, usage) = Default::default();
        Ok(Self(Rc::new(RefCell::new(Table { cells, order, name: name.to_vec(), depth: 0, usage, memory }))))
    }

    /// A new array that is to be the element `key` of this one.
    pub fn child(&self, key: &Key, budget: &Rc<Budget>) -> Result<Self, Stop> {
        let depth = self.0.borrow().depth + 1;
        if depth > MOST_DEPTH {
            return Err(Stop::limit(format!("awk arrays are nested over {MOST_DEPTH} deep; use a[i, j] instead")));
        }
        let child = Self::new(&self.element_name(key), budget)?;
        child.0.borrow_mut().depth = depth;
        Ok(child)
    }

    pub fn name(&self) -> Vec<u8> {
        self.0.borrow().name.clone()
    }

    pub fn element_name(&self, key: &Key) -> Vec<u8> {
        bytes![self.0.borrow().name, "[\"", key.text(), "\"]"]
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub fn len(&self) -> usize {
        self.0.borrow().cells.len()
    }

    pub fn contains(&self, key: &Key) -> bool {
        self.0.borrow().cells.contains_key(key)
    }

    pub fn get(&self, key: &Key) -> Option<Cell> {
        self.0.borrow().cells.get(key).cloned()
    }

    /// Lets `visit` at an element, which is created if it is missing. `visit` must not use this array.
    #[inline]
    pub fn with<T>(&self, key: &Key, visit: impl FnOnce(&mut Cell) -> T) -> Result<T, Stop> {
        let table = &mut *self.0.borrow_mut();
        Ok(visit(match table.cells.entry(key.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                table.memory.grow(ELEMENT_COST)?;
                table.order.insert(key);
                entry.insert(Cell::Untyped)
            }
        }))
    }

    pub fn set(&self, key: &Key, value: Value) -> Result<(), Stop> {
        self.with(key, |cell| *cell = Cell::Scalar(value))
    }

    pub fn remove(&self, key: &Key) {
        let table = &mut *self.0.borrow_mut();
        if table.cells.remove(key).is_some() {
            table.order.remove(key);
            table.memory.shrink(ELEMENT_COST);
        }
    }

    pub fn clear(&self) {
        let table = &mut *self.0.borrow_mut();
        table.memory.shrink(table.cells.len() * ELEMENT_COST);
        table.cells.clear();
        table.cells.shrink_to(28);
        table.order = Order::Empty;
    }

    /// What gawk compares between elements of equal value. A key that it keeps as a number counts as empty.
    pub fn tiebreaker(&self, key: &Key) -> Text {
        if self.0.borrow().order.holds_number(key) { Text::EMPTY } else { key.text() }
    }

    /// The keys in gawk's order.
    pub fn keys(&self) -> Vec<Key> {
        let mut keys = Vec::with_capacity(self.len());
        self.0.borrow().order.list(&mut keys);
        keys
    }
}
