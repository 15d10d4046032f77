//! Splits the input of `xargs` into items.

use super::options::{Grouping, Settings};
use crate::common::nul::cut_at_nul;
use crate::{Context, Input, Recover, Result};

pub(super) struct Items<'s, 'a> {
    input: Input<'a>,
    settings: &'s Settings,
    /// The length at which an item no longer fits in a command line.
    too_long: usize,
    is_first_on_line: bool,
    has_warned_of_nul: bool,
}

/// What comes next in the input.
pub(super) enum Next {
    /// An item, and whether it is the last of a line. A line that ends with a blank goes on in the next.
    Item(Vec<u8>, bool),
    End,
    Malformed(String),
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Between,
    Plain,
    Escaped,
    Quoted(u8),
}

impl<'s, 'a> Items<'s, 'a> {
    pub fn new(input: Input<'a>, settings: &'s Settings, room: usize) -> Self {
        Self { input, settings, too_long: room, is_first_on_line: true, has_warned_of_nul: false }
    }

    pub fn next(&mut self, cx: &mut Context<'_>) -> Result<Next> {
        cx.task.tick()?;
        let mut next = match self.settings.delimiter {
            Some(delimiter) => self.delimited(delimiter)?,
            None => self.unquoted(cx)?,
        };
        // An argument ends at its first NUL.
        if let Next::Item(item, _) = &mut next {
            cut_at_nul(item);
        }
        Ok(next)
    }

    /// The real tool takes a failed read for the end.
    fn fill(&mut self) -> Result<&[u8]> {
        Ok(self.input.fill().read_error()?.unwrap_or_default())
    }

    fn delimited(&mut self, delimiter: u8) -> Result<Next> {
        let mut item = Vec::new();
        loop {
            let block = self.fill()?;
            if block.is_empty() {
                return Ok(if item.is_empty() { Next::End } else { Next::Item(item, true) });
            }
            let end = memchr::memchr(delimiter, block);
            let length = end.unwrap_or(block.len());
            item.extend_from_slice(self.input.consume(length));
            if item.len() >= self.too_long {
                return Ok(too_long());
            }
            if end.is_some() {
                self.input.consume(1);
                return Ok(Next::Item(item, true));
            }
        }
    }

    fn unquoted(&mut self, cx: &mut Context<'_>) -> Result<Next> {
        let splits_lines = !matches!(self.settings.grouping, Grouping::Replace(_));
        let (mut item, mut state, mut previous) = (Vec::new(), State::Between, 0);
        while !self.fill()?.is_empty() {
            let byte = self.input.consume(1)[0];
            match (state, byte) {
                (State::Between, b' ' | b'\t'..=b'\r') => {}
                (State::Quoted(quote), b'\n') => return Ok(unmatched(quote)),
                (State::Quoted(quote), _) if byte == quote => state = State::Plain,
                (State::Plain, b'\n') => {
                    self.is_first_on_line = true;
                    return Ok(self.unless_end(item, !matches!(previous, b' ' | b'\t')));
                }
                (State::Plain, b' ' | b'\t') if splits_lines => {
                    self.is_first_on_line = false;
                    return Ok(self.unless_end(item, false));
                }
                (State::Between | State::Plain, b'\\') => state = State::Escaped,
                (State::Between | State::Plain, b'\'' | b'"') => state = State::Quoted(byte),
                _ if item.len() + 1 >= self.too_long => return Ok(too_long()),
                _ => {
                    if byte == 0 && !std::mem::replace(&mut self.has_warned_of_nul, true) {
                        cx.warn(
                            "WARNING: a NUL character occurred in the input.  It cannot be passed through in the \
                             argument list.  Did you mean to use the --null option?",
                        )?;
                    }
                    item.push(byte);
                    if !matches!(state, State::Quoted(_)) {
                        state = State::Plain;
                    }
                }
            }
            previous = byte;
        }
        Ok(match state {
            _ if item.is_empty() => Next::End,
            State::Quoted(quote) => unmatched(quote),
            _ if self.is_first_on_line => self.unless_end(item, false),
            _ => Next::Item(item, false),
        })
    }

    fn unless_end(&self, item: Vec<u8>, ends_line: bool) -> Next {
        if self.settings.end.as_ref() == Some(&item) { Next::End } else { Next::Item(item, ends_line) }
    }
}

fn too_long() -> Next {
    Next::Malformed("argument line too long".into())
}

fn unmatched(quote: u8) -> Next {
    let kind = if quote == b'"' { "double" } else { "single" };
    Next::Malformed(format!(
        "unmatched {kind} quote; by default quotes are special to xargs unless you use the -0 option"
    ))
}
