//! The bytes of a value or a name, cheap to clone: short ones inline, long ones shared.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use bstr::BStr;

use super::meter::{Charge, Meter};

/// Holds any `i64` in decimal, and keeps a [`Text`] at three words.
const INLINE: usize = 22;

#[derive(Clone)]
pub struct Text(Repr);

#[derive(Clone)]
enum Repr {
    Short(u8, [u8; INLINE]),
    Long(Arc<Long>),
}

#[derive(Clone)]
struct Long {
    bytes: Vec<u8>,
    /// Set once the text is stored in a variable.
    charge: Option<Charge>,
}

impl Long {
    fn size(&self) -> usize {
        self.bytes.len() + size_of::<Self>()
    }
}

impl Text {
    pub const EMPTY: Self = Self(Repr::Short(0, [0; INLINE]));

    #[inline]
    pub fn new(bytes: &[u8]) -> Self {
        if bytes.len() > INLINE {
            return bytes.to_vec().into();
        }
        let mut inline = [0; INLINE];
        inline[..bytes.len()].copy_from_slice(bytes);
        Self(Repr::Short(bytes.len() as u8, inline))
    }

    /// `number` in decimal.
    pub fn number(number: i64) -> Self {
        let mut rest = number.unsigned_abs();
        let length = rest.checked_ilog10().unwrap_or(0) as usize + 1 + usize::from(number < 0);
        let mut inline = [b'-'; INLINE];
        for digit in inline[usize::from(number < 0)..length].iter_mut().rev() {
            *digit = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        Self(Repr::Short(length as u8, inline))
    }

    /// Appends in place unless the bytes are shared, so that a loop of `+=` takes linear time.
    pub fn append(&mut self, more: &[u8]) {
        let Repr::Long(long) = &mut self.0 else {
            *self = [self, more].concat().into();
            return;
        };
        let long = Arc::make_mut(long);
        long.bytes.extend_from_slice(more);
        let size = long.size();
        if let Some(charge) = &mut long.charge {
            charge.resize(size);
        }
    }

    /// Counts the text on `meter` for as long as it lives.
    #[inline]
    pub fn count_on(&mut self, meter: &Meter) {
        if let Repr::Long(long) = &mut self.0
            && long.charge.is_none()
        {
            let long = Arc::make_mut(long);
            long.bytes.shrink_to_fit();
            long.charge = Some(meter.charge(long.size()));
        }
    }
}

impl Default for Text {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Repr::Short(length, inline) => &inline[..usize::from(*length)],
            Repr::Long(long) => &long.bytes,
        }
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Text {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        if bytes.len() <= INLINE { Self::new(&bytes) } else { Self(Repr::Long(Arc::new(Long { bytes, charge: None }))) }
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Self {
        Self::new(bytes)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::new(text.as_bytes())
    }
}

impl From<Text> for Vec<u8> {
    fn from(text: Text) -> Self {
        match text.0 {
            Repr::Long(long) => Arc::try_unwrap(long).map_or_else(|long| long.bytes.clone(), |long| long.bytes),
            Repr::Short(..) => text.to_vec(),
        }
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        BStr::new(self).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_decimal() {
        for number in [0, 9, 10, -1, -10, i64::MAX, i64::MIN] {
            assert_eq!(&*Text::number(number), number.to_string().as_bytes());
        }
    }

    #[test]
    fn shared_text_counts_once_until_it_changes() {
        let meter = Meter::default();
        let mut text = Text::from(vec![b'x'; 1000]);
        text.count_on(&meter);
        let once = meter.bytes();
        let mut copy = text.clone();
        assert_eq!(meter.bytes(), once);
        copy.append(b"y");
        assert_eq!(meter.bytes(), 2 * once + 1);
        drop((text, copy));
        assert_eq!(meter.bytes(), 0);
    }
}
