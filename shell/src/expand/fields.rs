//! Splits an expanded word into fields, and replaces those that are globs by their matches.

use wentle_commands::common::charset::Charset;
use wentle_commands::common::pattern;
use wentle_runtime::Stop;

use super::buffer::{Buffer, Held, Origin};
use crate::exec::{Flow, Interpreter};
use crate::options::Opt;

/// What a field takes besides its text, with the allocator's share.
pub const FIELD_SIZE: usize = 48;

/// The fields of a command so far.
pub struct Fields<'t> {
    pub list: Vec<Vec<u8>>,
    pub held: Held<'t>,
}

impl Fields<'_> {
    #[inline]
    pub fn push(&mut self, field: Vec<u8>) -> Result<(), Stop> {
        self.held.grow(field.len() + FIELD_SIZE)?;
        self.list.push(field);
        Ok(())
    }
}

/// Whether unquoted text could be a glob, or a part of one.
#[inline]
pub fn may_be_glob(text: &[u8]) -> bool {
    text.iter().any(|byte| matches!(byte, b'*' | b'?' | b']' | b'('))
}

/// The characters of `IFS`.
struct Separators<'a> {
    text: &'a [u8],
    /// A bit for each ASCII one.
    ascii: u128,
    charset: Charset,
}

impl<'a> Separators<'a> {
    fn new(text: &'a [u8], charset: impl FnOnce(&[u8]) -> Charset) -> Self {
        let ascii = text.iter().filter(|byte| byte.is_ascii()).fold(0, |bits, byte| bits | 1 << byte);
        Self { text, ascii, charset: charset(text) }
    }

    /// The text before the first separator, and that separator: empty if there is none.
    fn cut<'s>(&self, text: &'s [u8]) -> (&'s [u8], &'s [u8]) {
        if self.text.is_ascii() {
            let at = text.iter().position(|&byte| byte.is_ascii() && self.ascii & 1 << byte != 0);
            return at.map_or((text, b""), |at| (&text[..at], &text[at..=at]));
        }
        let mut at = 0;
        for character in self.charset.chars(text) {
            if self.charset.chars(self.text).any(|separator| separator == character) {
                return (&text[..at], &text[at..at + character.byte_len()]);
            }
            at += character.byte_len();
        }
        (text, b"")
    }
}

/// The field that is being gathered.
#[derive(Default)]
struct Field {
    is_started: bool,
    text: Vec<u8>,
    /// The same text with what was quoted protected, if the word may have a glob.
    pattern: Option<Vec<u8>>,
}

impl Field {
    fn push(&mut self, origin: Origin, text: &[u8]) {
        self.is_started = true;
        self.text.extend_from_slice(text);
        match &mut self.pattern {
            Some(glob) if origin == Origin::Quoted => pattern::push_quoted(glob, text),
            Some(glob) => glob.extend_from_slice(text),
            None => {}
        }
    }
}

impl<'t> Interpreter<'t> {
    pub(super) fn split(&mut self, buffer: Buffer<'t>, fields: &mut Fields<'t>) -> Flow<()> {
        let (mut has_glob, mut may_split, mut is_field) = (false, false, false);
        for (origin, text) in buffer.stretches() {
            has_glob |= origin != Origin::Quoted && may_be_glob(text);
            may_split |= matches!(origin, Origin::Substituted | Origin::Break);
            is_field = true;
        }
        has_glob &= !self.is_on(Opt::NoGlob);
        if has_glob || may_split {
            return self.split_stretches(
                &buffer,
                Field { pattern: has_glob.then(Vec::new), ..Field::default() },
                fields,
            );
        }
        if is_field {
            fields.push(buffer.into_bytes())?;
        }
        Ok(())
    }

    fn split_stretches(&self, buffer: &Buffer<'t>, mut field: Field, fields: &mut Fields<'t>) -> Flow<()> {
        let ifs = self.ifs();
        let separators = Separators::new(&ifs, |text| self.charset_for(text));
        // White space that ended a field joins the next other separator: together they delimit once.
        let mut ended_by_space = false;
        for (origin, mut text) in buffer.stretches() {
            match origin {
                Origin::Literal | Origin::Quoted => field.push(origin, text),
                Origin::Break if field.is_started => self.finish(&mut field, fields)?,
                Origin::Break => {}
                Origin::Substituted => loop {
                    let (before, separator) = separators.cut(text);
                    text = &text[before.len() + separator.len()..];
                    if !before.is_empty() {
                        field.push(origin, before);
                    }
                    let Some(first) = separator.first() else { break };
                    let is_space = matches!(first, b' ' | b'\t'..=b'\r');
                    let ends_field = field.is_started || !(is_space || ended_by_space);
                    ended_by_space = is_space && (field.is_started || ended_by_space);
                    if ends_field {
                        self.finish(&mut field, fields)?;
                    }
                },
            }
        }
        if field.is_started { self.finish(&mut field, fields) } else { Ok(()) }
    }

    fn finish(&self, field: &mut Field, fields: &mut Fields<'t>) -> Flow<()> {
        self.task.tick()?;
        field.is_started = false;
        let text = std::mem::take(&mut field.text);
        let glob = field.pattern.as_mut().map(std::mem::take);
        let Some(glob) = glob.filter(|glob| !pattern::is_literal(glob, self.is_on(Opt::ExtGlob))) else {
            return Ok(fields.push(text)?);
        };
        let matches = self.glob(&glob)?;
        if matches.is_empty() && self.is_on(Opt::FailGlob) {
            self.report([b"no match: ", &text[..]].concat())?;
            return Err(crate::exec::Unwind::Abandon);
        }
        if matches.is_empty() && !self.is_on(Opt::NullGlob) {
            fields.push(text)?;
        }
        Ok(matches.into_iter().try_for_each(|path| fields.push(path))?)
    }
}
