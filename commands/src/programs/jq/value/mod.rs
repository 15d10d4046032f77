//! JSON values, which are shared until they are changed.

mod arithmetic;
mod index;
mod memory;
mod number;
mod order;

use indexmap::IndexMap;

pub use arithmetic::Arithmetic;
pub use memory::{Shared, Text, Weight, live_bytes};
pub use number::Number;
pub use order::sort_by_key;

pub type Members = IndexMap<Text, Value, foldhash::fast::FixedState>;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(Text),
    Array(Shared<Vec<Value>>),
    Object(Shared<Members>),
}

impl Value {
    pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        members.into_iter().map(|(key, value)| (Text::new(key), value)).collect::<Members>().into()
    }

    /// A string of bytes that should be UTF-8.
    pub fn lossy(bytes: &[u8]) -> Self {
        Self::String(Text::lossy(bytes))
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Number(_) => "number",
            Self::String(_) => "string",
            Self::Array(_) => "array",
            Self::Object(_) => "object",
        }
    }

    pub fn is_true(&self) -> bool {
        !matches!(self, Self::Null | Self::Bool(false))
    }

    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number.get()),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_array(&self) -> Option<&[Value]> {
        match self {
            Self::Array(items) => Some(items),
            _ => None,
        }
    }

    /// Whether the two are one value and not merely equal, which is how jq tells that a filter has kept to its path.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => {
                std::mem::discriminant(a) == std::mem::discriminant(b) && a.get().to_bits() == b.get().to_bits()
            }
            (Self::String(a), Self::String(b)) => a.as_ptr() == b.as_ptr(),
            (Self::Array(a), Self::Array(b)) => a.is_same(b),
            (Self::Object(a), Self::Object(b)) => a.is_same(b),
            _ => false,
        }
    }

    /// The type and the start of the value, as messages name it: `string ("abc")`.
    pub fn described(&self) -> String {
        format!("{} ({})", self.type_name(), super::json::excerpt(self))
    }
}

macro_rules! conversions {
    ($($from:ty => |$value:ident| $into:expr;)*) => {$(
        impl From<$from> for Value {
            fn from($value: $from) -> Self {
                $into
            }
        }
    )*};
}

conversions! {
    bool => |value| Self::Bool(value);
    f64 => |value| Self::Number(Number::Computed(value));
    usize => |value| (value as f64).into();
    i64 => |value| (value as f64).into();
    &str => |value| Self::String(Text::new(value));
    String => |value| value.as_str().into();
    Vec<Value> => |value| Self::Array(Shared::new(value));
    Members => |value| Self::Object(Shared::new(value));
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        items.into_iter().map(Into::into).collect::<Vec<_>>().into()
    }
}
