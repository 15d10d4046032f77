//! Prints a line with the sum of each file.

use bstr::ByteSlice;

use super::algorithm::{Algorithm, Sum};
use crate::common::base_encoding::BASE64;
use crate::common::hex::hex_pair;
use crate::{Context, Effects, Invocation, Result, bytes};

pub(super) struct Print {
    pub algorithm: Algorithm,
    pub notation: Notation,
    /// What stands before the name. A tagged line has none.
    pub mark: Option<char>,
    pub end: u8,
    pub files: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Notation {
    Hex,
    Base64,
    Raw,
}

impl Notation {
    pub fn write(self, digest: &[u8]) -> Vec<u8> {
        match self {
            Self::Hex => digest.iter().copied().flat_map(hex_pair).collect(),
            Self::Base64 => BASE64.encode(digest).into_bytes(),
            Self::Raw => digest.to_vec(),
        }
    }
}

impl Invocation for Print {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let unnamed = self.files.is_empty().then_some(None);
        for operand in self.files.iter().map(|name| Some(&name[..])).chain(unnamed) {
            let name = operand.unwrap_or(b"-");
            match self.algorithm.sum_operand(cx, name)? {
                Ok(sum) if self.notation == Notation::Raw => cx.out.write(sum.digest)?,
                Ok(sum) if self.algorithm.is_digest() => cx.out.write(self.digest_line(&sum, name))?,
                Ok(sum) => cx.out.write(self.number_line(&sum, operand))?,
                Err(errno) => cx.file_error(name, errno)?,
            }
        }
        Ok(cx.status())
    }
}

impl Print {
    fn digest_line(&self, sum: &Sum, name: &[u8]) -> Vec<u8> {
        let (lead, name) = if self.end == b'\n' && name.find_byteset(b"\\\n\r").is_some() {
            ("\\", name.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r"))
        } else {
            ("", name.to_vec())
        };
        let digest = self.notation.write(&sum.digest);
        match self.mark {
            Some(mark) => bytes![lead, digest, " ", mark, name, [self.end]],
            None => bytes![lead, self.algorithm.tag(), " (", name, ") = ", digest, [self.end]],
        }
    }

    fn number_line(&self, sum: &Sum, name: Option<&[u8]>) -> Vec<u8> {
        let number = sum.digest.iter().fold(0, |number, &byte| number << 8 | u32::from(byte));
        let numbers = match self.algorithm {
            Algorithm::Bsd => format!("{number:05} {:5}", sum.size.div_ceil(1024)),
            Algorithm::Sysv => format!("{number} {}", sum.size.div_ceil(512)),
            _ => format!("{number} {}", sum.size),
        };
        bytes![numbers, name.map(|name| bytes![" ", name]).unwrap_or_default(), [self.end]]
    }
}
