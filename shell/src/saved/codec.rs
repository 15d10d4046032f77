//! The bytes of a saved state: a name, a version, numbers and counted strings, and a checksum of them all.

use crate::StateError;

const MAGIC: &[u8] = b"wentle state\0";
/// Raise it with any change to what is written.
const VERSION: u64 = 1;

pub type Decoded<T> = Result<T, StateError>;

pub struct Encoder(Vec<u8>);

impl Encoder {
    pub fn new() -> Self {
        let mut encoder = Self(MAGIC.to_vec());
        encoder.number(VERSION);
        encoder
    }

    /// Seven bits a byte, the lowest first.
    pub fn number(&mut self, number: impl Into<u64>) {
        let mut rest = number.into();
        while rest >= 0x80 {
            self.0.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.0.push(rest as u8);
    }

    pub fn size(&mut self, size: usize) {
        self.number(size as u64);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.size(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for item in items {
            self.number(true);
            write(self, item);
        }
        self.number(false);
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.0.extend(checksum(&self.0));
        self.0
    }
}

pub struct Decoder<'a>(&'a [u8]);

impl<'a> Decoder<'a> {
    pub fn new(saved: &'a [u8]) -> Decoded<Self> {
        let mut decoder = Self(saved.strip_prefix(MAGIC).ok_or(StateError::Damaged("it is not a saved state"))?);
        // The version comes first, since a later one may be summed in another way.
        let version: u64 = decoder.number()?;
        if version > VERSION {
            return Err(StateError::Newer(version));
        }
        let (body, sum) = decoder.0.split_last_chunk().ok_or(ENDS_EARLY)?;
        require(*sum == checksum(&saved[..saved.len() - sum.len()]), "its checksum is wrong")?;
        Ok(Self(body))
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Decoded<T> {
        const OUT_OF_RANGE: StateError = StateError::Damaged("a number is out of range");
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.0.split_off_first().ok_or(ENDS_EARLY)?;
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return T::try_from(number).map_err(|_| OUT_OF_RANGE);
            }
        }
        Err(OUT_OF_RANGE)
    }

    pub fn flag(&mut self) -> Decoded<bool> {
        Ok(self.number::<u8>()? != 0)
    }

    pub fn bytes(&mut self) -> Decoded<&'a [u8]> {
        let length: usize = self.number()?;
        self.0.split_off(..length).ok_or(ENDS_EARLY)
    }

    pub fn list<T, C: FromIterator<T>>(&mut self, mut read: impl FnMut(&mut Self) -> Decoded<T>) -> Decoded<C> {
        std::iter::from_fn(|| self.flag().and_then(|has_more| has_more.then(|| read(self)).transpose()).transpose())
            .collect()
    }

    pub fn finish(self) -> Decoded<()> {
        require(self.0.is_empty(), "it goes on after its end")
    }
}

const ENDS_EARLY: StateError = StateError::Damaged("it ends early");

pub fn require(is_sound: bool, problem: &'static str) -> Decoded<()> {
    if is_sound { Ok(()) } else { Err(StateError::Damaged(problem)) }
}

/// FNV-1a, against accidents.
fn checksum(bytes: &[u8]) -> [u8; 8] {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
    bytes.iter().fold(0xCBF2_9CE4_8422_2325, step).to_le_bytes()
}
