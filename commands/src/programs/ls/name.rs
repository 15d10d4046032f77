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
            written = self.mask(&written).into();
        }
        let written = if let Cow::Owned(written) = written { Some(written) } else { None };
        Name { raw, written, is_quoted }
    }

    /// Puts `?` for each unprintable character, each invalid byte, and a character that the name's end cuts short.
    fn mask(&self, text: &[u8]) -> Vec<u8> {
        let is_cut = |rest: &[u8]| {
            str::from_utf8(rest).is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
        };
        let mut masked = Vec::with_capacity(text.len());
        let mut rest = text;
        while let Some(c) = self.charset.first(rest) {
            if c.is(Class::Print) { c } else { Char::Valid('?') }.push_to(&mut masked);
            let is_last = self.charset == Charset::Utf8 && rest.len() < 4 && is_cut(rest);
            rest = if is_last { &[] } else { &rest[c.byte_len()..] };
        }
        masked
    }
}

impl Name {
    pub fn written(&self) -> &[u8] {
        self.written.as_ref().unwrap_or(&self.raw)
    }

    /// In UTF-8, GNU gives up on a name with anything unprintable in it, and lays it out as if its width were -1.
    pub fn width(&self, charset: Charset) -> isize {
        let chars = charset.chars(self.written());
        match charset {
            Charset::Utf8 => chars.map(Char::width).sum::<Option<usize>>().map_or(-1, usize::cast_signed),
            Charset::Bytes => chars.filter(|c| c.is(Class::Print)).count().cast_signed(),
        }
    }
}
