//! One converted value. Its padding is counted, not stored, since the user chooses how much there is.

use std::borrow::Cow;

use super::Layout;
use crate::{Output, Result};

/// A converted value with its padding.
#[derive(Debug, Default)]
pub struct Field<'a> {
    pub(super) leading_spaces: usize,
    pub(super) sign: Option<u8>,
    pub(super) prefix: &'static str,
    pub(super) leading_zeros: usize,
    pub(super) body: Cow<'a, [u8]>,
    pub(super) trailing_zeros: usize,
    pub(super) exponent: String,
    pub(super) trailing_spaces: usize,
}

/// A piece of a [`Field`].
#[derive(Clone, Copy, Debug)]
pub enum Run<'a> {
    /// These bytes.
    Text(&'a [u8]),
    /// This byte, so many times.
    Repeat(u8, usize),
}

#[derive(Clone, Copy)]
pub(super) enum Fill {
    Spaces,
    Zeros,
}

impl Run<'_> {
    fn size(self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Repeat(_, count) => count,
        }
    }
}

impl<'a> Field<'a> {
    pub(super) fn of(body: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { body: body.into(), ..Self::default() }
    }

    pub(super) fn padded(mut self, layout: &Layout, fill: Fill) -> Self {
        if layout.width > 0 {
            let missing = layout.width.saturating_sub(self.size());
            match fill {
                _ if layout.left => self.trailing_spaces = missing,
                Fill::Spaces => self.leading_spaces = missing,
                Fill::Zeros => self.leading_zeros += missing,
            }
        }
        self
    }

    /// Its pieces in order. None is empty.
    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let runs = [
            Run::Repeat(b' ', self.leading_spaces),
            Run::Text(self.sign.as_slice()),
            Run::Text(self.prefix.as_bytes()),
            Run::Repeat(b'0', self.leading_zeros),
            Run::Text(&self.body),
            Run::Repeat(b'0', self.trailing_zeros),
            Run::Text(self.exponent.as_bytes()),
            Run::Repeat(b' ', self.trailing_spaces),
        ];
        runs.into_iter().filter(|run| run.size() > 0)
    }

    /// How many bytes it comes to.
    pub fn size(&self) -> usize {
        self.runs().map(Run::size).fold(0, usize::saturating_add)
    }

    /// Writes it, in little memory whatever its size.
    pub fn write(&self, out: &mut Output<'_>) -> Result<()> {
        self.runs().try_for_each(|run| match run {
            Run::Text(text) => out.write(text),
            Run::Repeat(byte, count) => out.pad(byte, count),
        })
    }

    /// Appends it. Charge for its [`size`](Self::size) first if the user chose the layout.
    pub fn push_to(&self, out: &mut Vec<u8>) {
        self.runs().for_each(|run| match run {
            Run::Text(text) => out.extend_from_slice(text),
            Run::Repeat(byte, count) => out.resize(out.len() + count, byte),
        });
    }

    /// Its bytes. Charge for its [`size`](Self::size) first if the user chose the layout.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.size());
        self.push_to(&mut bytes);
        bytes
    }
}
