//! One variable: its value and attributes.

use std::sync::Arc;

use super::{Associative, Indexed, Special, Text};

#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub value: Value,
    pub attributes: Attributes,
    /// Set if the shell computes the value, or acts when it is assigned.
    pub special: Option<Special>,
}

#[derive(Clone, Debug, Default)]
pub enum Value {
    /// Declared without a value, as by `local x`.
    #[default]
    Unset,
    /// As by `declare -a x` or `declare -A x`.
    UnsetArray(ArrayKind),
    Scalar(Text),
    Indexed(Arc<Indexed>),
    Associative(Arc<Associative>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayKind {
    Indexed,
    Associative,
}

impl Value {
    /// What `$name` gives: of an array, element 0.
    #[inline]
    pub fn scalar(&self) -> Option<&Text> {
        match self {
            Self::Unset | Self::UnsetArray(_) => None,
            Self::Scalar(text) => Some(text),
            Self::Indexed(array) => array.get(0),
            Self::Associative(array) => array.get(b"0"),
        }
    }

    pub fn is_set(&self) -> bool {
        !matches!(self, Self::Unset | Self::UnsetArray(_))
    }

    pub fn array_kind(&self) -> Option<ArrayKind> {
        match self {
            Self::Unset | Self::Scalar(_) => None,
            Self::UnsetArray(kind) => Some(*kind),
            Self::Indexed(_) => Some(ArrayKind::Indexed),
            Self::Associative(_) => Some(ArrayKind::Associative),
        }
    }

    pub fn is_associative(&self) -> bool {
        self.array_kind() == Some(ArrayKind::Associative)
    }

    /// What `${#name[@]}` gives.
    pub fn len(&self) -> usize {
        match self {
            Self::Unset | Self::UnsetArray(_) => 0,
            Self::Scalar(_) => 1,
            Self::Indexed(array) => array.len(),
            Self::Associative(array) => array.len(),
        }
    }

    /// What `"${name[@]}"` gives.
    pub fn values(&self) -> Vec<Text> {
        match self {
            Self::Unset | Self::UnsetArray(_) => Vec::new(),
            Self::Scalar(text) => vec![text.clone()],
            Self::Indexed(array) => array.iter().map(|(_, value)| value.clone()).collect(),
            Self::Associative(array) => array.iter().map(|(_, value)| value.clone()).collect(),
        }
    }

    /// What `"${!name[@]}"` gives.
    pub fn keys(&self) -> Vec<Text> {
        match self {
            Self::Unset | Self::UnsetArray(_) => Vec::new(),
            Self::Scalar(_) => vec![Text::number(0)],
            Self::Indexed(array) => array.iter().map(|(index, _)| Text::number(index)).collect(),
            Self::Associative(array) => array.iter().map(|(key, _)| key.clone()).collect(),
        }
    }
}

/// A set of the attributes that `declare` gives, other than being an array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes(u16);

impl Attributes {
    pub const NONE: Self = Self(0);
    pub const INTEGER: Self = Self(1);
    pub const NAMEREF: Self = Self(1 << 1);
    pub const READONLY: Self = Self(1 << 2);
    pub const TRACE: Self = Self(1 << 3);
    pub const EXPORTED: Self = Self(1 << 4);
    pub const CAPITALIZED: Self = Self(1 << 5);
    pub const LOWER: Self = Self(1 << 6);
    pub const UPPER: Self = Self(1 << 7);
    /// A local that took over an assignment before a command's name. It has no letter.
    pub const FROM_PREFIX: Self = Self(1 << 8);
    /// Assigned before a command that exported it or made it readonly, and so to be kept. It has no letter.
    pub const OUTLIVES_PREFIX: Self = Self(1 << 9);
    /// Assigned before a builtin whose own assignments reach the variable outside too. It has no letter.
    pub const WRITES_THROUGH: Self = Self(1 << 10);

    pub const CASES: Self = Self::CAPITALIZED.with(Self::LOWER).with(Self::UPPER);
    /// Those that change a value as it is assigned.
    pub const CONVERTING: Self = Self::INTEGER.with(Self::CASES);

    /// In the order that `declare -p` prints them.
    const LETTERS: [(u8, Self); 8] = [
        (b'i', Self::INTEGER),
        (b'n', Self::NAMEREF),
        (b'r', Self::READONLY),
        (b't', Self::TRACE),
        (b'x', Self::EXPORTED),
        (b'c', Self::CAPITALIZED),
        (b'l', Self::LOWER),
        (b'u', Self::UPPER),
    ];

    pub fn from_letter(letter: u8) -> Option<Self> {
        Self::LETTERS.iter().find(|&&(known, _)| known == letter).map(|&(_, attribute)| attribute)
    }

    pub fn letters(self) -> impl Iterator<Item = u8> {
        Self::LETTERS.into_iter().filter(move |&(_, attribute)| self.any(attribute)).map(|(letter, _)| letter)
    }

    /// Whether any of `others` is in the set.
    #[inline]
    pub fn any(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    pub const fn with(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }

    pub fn only(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }

    pub fn insert(&mut self, others: Self) {
        self.0 |= others.0;
    }

    pub fn remove(&mut self, others: Self) {
        self.0 &= !others.0;
    }
}

impl Variable {
    pub fn new(value: Value, attributes: Attributes) -> Self {
        Self { value, attributes, special: None }
    }

    /// Whether it has a value, stored or computed.
    pub fn is_visible(&self) -> bool {
        self.value.is_set() || self.special.is_some_and(|special| special != Special::FunctionNames)
    }

    /// Whether assigning it only replaces its text.
    #[inline]
    pub fn is_plain_scalar(&self) -> bool {
        let matters = Attributes::CONVERTING
            .with(Attributes::NAMEREF)
            .with(Attributes::READONLY)
            .with(Attributes::WRITES_THROUGH);
        matches!(self.value, Value::Scalar(_)) && self.special.is_none() && !self.attributes.any(matters)
    }

    pub fn is_readonly(&self) -> bool {
        self.attributes.any(Attributes::READONLY)
    }

    pub fn is_exported(&self) -> bool {
        self.attributes.any(Attributes::EXPORTED)
    }

    pub fn is_nameref(&self) -> bool {
        self.attributes.any(Attributes::NAMEREF)
    }

    /// The letters that `${name@a}` gives.
    pub fn letters(&self) -> Vec<u8> {
        let kind = self.value.array_kind().map(|kind| if kind == ArrayKind::Indexed { b'a' } else { b'A' });
        kind.into_iter().chain(self.attributes.letters()).collect()
    }
}
