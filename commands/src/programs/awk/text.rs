//! Strings. A short one, as most fields are, needs no allocation; a long one is shared and charged to the budget.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use wentle_runtime::{Budget, Reservation, Stop};

const INLINE: usize = 22;
/// What a long string costs beside its bytes.
const OVERHEAD: usize = 80;

/// Bytes that are cheap to clone, and that grow in place while nobody shares them.
#[derive(Clone)]
pub(super) enum Text {
    Inline(u8, [u8; INLINE]),
    Shared(Rc<Buffer>),
}

pub(super) struct Buffer {
    bytes: Vec<u8>,
    /// `None` for a constant, which is paid for with the program.
    memory: Option<Reservation>,
}

impl Text {
    pub const EMPTY: Self = Self::Inline(0, [0; INLINE]);

    #[inline]
    pub fn new(bytes: &[u8], budget: &Rc<Budget>) -> Result<Self, Stop> {
        let mut text = Self::EMPTY;
        text.push(bytes, budget)?;
        Ok(text)
    }

    /// A string that is not charged: a part of the program, or one of a small fixed size.
    pub fn constant(bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        if bytes.len() > INLINE {
            return Self::Shared(Rc::new(Buffer { bytes: bytes.to_vec(), memory: None }));
        }
        let mut inline = [0; INLINE];
        inline[..bytes.len()].copy_from_slice(bytes);
        Self::Inline(bytes.len() as u8, inline)
    }

    /// The decimal digits of `number`.
    pub fn of_integer(number: i64) -> Self {
        let mut inline = [b'-'; INLINE];
        let mut rest = number.unsigned_abs();
        let sign = usize::from(number < 0);
        let length = sign + 1 + rest.checked_ilog10().unwrap_or(0) as usize;
        for digit in inline[sign..length].iter_mut().rev() {
            *digit = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        Self::Inline(length as u8, inline)
    }

    #[inline]
    pub fn push(&mut self, bytes: &[u8], budget: &Rc<Budget>) -> Result<(), Stop> {
        if let Self::Inline(length, inline) = self
            && let Some(room) = inline[usize::from(*length)..].get_mut(..bytes.len())
        {
            room.copy_from_slice(bytes);
            *length += bytes.len() as u8;
            return Ok(());
        }
        self.extend(bytes.len(), budget, |buffer| buffer.extend_from_slice(bytes))
    }

    /// Appends `count` copies of `byte`.
    pub fn pad(&mut self, byte: u8, count: usize, budget: &Rc<Budget>) -> Result<(), Stop> {
        match [byte; INLINE].get(..count) {
            Some(few) => self.push(few, budget),
            None => self.extend(count, budget, |buffer| buffer.resize(buffer.len() + count, byte)),
        }
    }

    /// Replaces the content, in the same allocation if possible.
    #[inline]
    pub fn assign(&mut self, bytes: &[u8], budget: &Rc<Budget>) -> Result<(), Stop> {
        match self.unshared() {
            Some(buffer) => buffer.bytes.clear(),
            None => *self = Self::EMPTY,
        }
        self.push(bytes, budget)
    }

    /// Whether appending leaves the bytes where they are.
    pub fn is_unshared(&self) -> bool {
        matches!(self, Self::Shared(buffer) if Rc::strong_count(buffer) == 1)
    }

    #[inline]
    fn unshared(&mut self) -> Option<&mut Buffer> {
        match self {
            Self::Inline(..) => None,
            Self::Shared(buffer) => Rc::get_mut(buffer),
        }
    }

    fn extend(&mut self, count: usize, budget: &Rc<Budget>, append: impl FnOnce(&mut Vec<u8>)) -> Result<(), Stop> {
        let length = self.len().saturating_add(count);
        if let Some(Buffer { bytes, memory: Some(memory) }) = self.unshared() {
            if length > bytes.capacity() {
                let capacity = length.max(bytes.capacity() + bytes.capacity() / 2).max(64);
                memory.resize(capacity.saturating_add(OVERHEAD))?;
                bytes.reserve_exact(capacity - bytes.len());
            }
            append(bytes);
            return Ok(());
        }
        let mut memory = budget.reservation();
        memory.grow(length.saturating_add(OVERHEAD))?;
        let mut bytes = Vec::with_capacity(length);
        bytes.extend_from_slice(self);
        append(&mut bytes);
        *self = Self::Shared(Rc::new(Buffer { bytes, memory: Some(memory) }));
        Ok(())
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Inline(length, inline) => &inline[..usize::from(*length)],
            Self::Shared(buffer) => &buffer.bytes,
        }
    }
}

impl PartialEq for Text {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Text {}

impl Hash for Text {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self);
    }
}

impl crate::Piece for Text {
    fn push_to(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }
}
