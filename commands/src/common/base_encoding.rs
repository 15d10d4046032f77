//! Base64 and base32, as RFC 4648 defines them.

/// The mark, among the values of bytes, of one that is not a digit.
const NO_DIGIT: u8 = u8::MAX;

/// A way to write groups of bytes as groups of digits.
#[derive(Debug)]
pub struct Encoding {
    digits: &'static [u8],
    values: [u8; 256],
    /// How many bits a digit stands for.
    bits: usize,
    /// How many bytes make a whole group.
    pub group_bytes: usize,
    /// How many digits make a whole group.
    pub group_digits: usize,
}

/// Three bytes as four digits.
pub static BASE64: Encoding = Encoding::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 3, 4);
/// Five bytes as eight digits.
pub static BASE32: Encoding = Encoding::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 5, 8);

impl Encoding {
    const fn new(digits: &'static [u8], group_bytes: usize, group_digits: usize) -> Self {
        let mut values = [NO_DIGIT; 256];
        let mut value = 0;
        while value < digits.len() {
            values[digits[value] as usize] = value as u8;
            value += 1;
        }
        Self { digits, values, bits: 8 * group_bytes / group_digits, group_bytes, group_digits }
    }

    /// What a digit stands for.
    pub fn value(&self, digit: u8) -> Option<u8> {
        Some(self.values[usize::from(digit)]).filter(|&value| value != NO_DIGIT)
    }

    /// The digits of `bytes`, padded to a whole group.
    pub fn encode(&self, bytes: &[u8]) -> String {
        let mut text = String::with_capacity(bytes.len().div_ceil(self.group_bytes) * self.group_digits);
        for group in bytes.chunks(self.group_bytes) {
            let mut bits = group.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) << (64 - 8 * group.len());
            for _ in 0..(8 * group.len()).div_ceil(self.bits) {
                text.push((self.digits[(bits >> (64 - self.bits)) as usize] & 0x7f).into());
                bits <<= self.bits;
            }
        }
        while !text.len().is_multiple_of(self.group_digits) {
            text.push('=');
        }
        text
    }

    /// Appends the bytes that the leading digits of one group hold, and says whether it is what an encoder writes.
    pub fn decode_group(&self, group: &[u8], out: &mut Vec<u8>) -> bool {
        let values = group.iter().map_while(|&digit| self.value(digit));
        let (bits, count) =
            values.fold((0, 0), |(bits, count), value| (bits << self.bits | u64::from(value), count + 1));
        let (whole, spare) = (count * self.bits / 8, count * self.bits % 8);
        out.extend_from_slice(&(bits >> spare).to_be_bytes()[8 - whole..]);
        let is_padded = group.len() == self.group_digits && group[count..].iter().all(|&byte| byte == b'=');
        is_padded && whole > 0 && spare < self.bits && bits & ((1 << spare) - 1) == 0
    }
}
