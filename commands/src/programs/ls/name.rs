//! A name as it is written out, and the columns that it takes.

use std::borrow::Cow;

use crate::common::charset::{Char, Charset, Class};
use crate::common::quote::Quoter;

/// How names are written.
#[derive(Clone, Copy)]
pub(super) struct Spelling {
    pub quoter: Quoter,
    pub is_literal: bool,
    pub hides_control: bool,
    pub charset: Charset,
}

/// A name with its written form.
pub(super) struct Name {
    pub raw: Vec<u8>,
    /// The written form, where that differs.
    written: Option<Vec<u8>>,
    pub is_quoted: bool,
}

impl Spelling {
    pub fn name(&self, raw: Vec<u8>) -> Name {
        let mut written = if self.is_literal { Cow::from(&raw) } else { self.quoter.quote(&raw).into() };
        let is_quoted = written.len() != raw.len();
        if self.hides_control {
            let mut masked = Vec::with_capacity(written.len());
            for c in self.charset.chars(&written) {
                if c.is(Class::Print) { c } else { Char::Valid('?') }.push_to(&mut masked);
            }
            written = masked.into();
        }
        let written = if let Cow::Owned(written) = written { Some(written) } else { None };
        Name { raw, written, is_quoted }
    }
}

impl Name {
    pub fn written(&self) -> &[u8] {
        self.written.as_ref().unwrap_or(&self.raw)
    }

    /// In UTF-8, GNU gives up on a name with anything unprintable in it, and counts nothing.
    pub fn width(&self, charset: Charset) -> usize {
        let chars = charset.chars(self.written());
        match charset {
            Charset::Utf8 => chars.map(Char::width).sum::<Option<usize>>().unwrap_or(0),
            Charset::Bytes => chars.filter(|c| c.is(Class::Print)).count(),
        }
    }
}
