//! A word as bash keeps it, which is not quite as it was written: it has no line continuations, its `$'…'` are
//! decoded, and its command substitutions are trees.

use std::sync::Arc;

use bstr::ByteSlice;

use super::input::{Cursor, Input, Parsed, new_input};
use super::substitution::command_substitution;
use super::{decode_ansi_c, extent};
use crate::syntax::Origin;
use crate::syntax::ast::{Excerpt, List};

/// Writes out a word; `commands` writes the inside of a substitution, given the text that its spans point into.
pub fn spell(word: &Excerpt, out: &mut Vec<u8>, commands: fn(&List, &[u8], &mut Vec<u8>)) {
    let text = word.text();
    if text.find_byteset(b"$\\(").is_none() {
        return out.extend_from_slice(text);
    }
    let start = out.len();
    let source = Arc::from(text);
    if (Speller { out, commands }).unquoted(&mut new_input(&source, Origin::CALL)).is_err() {
        out.truncate(start);
        out.extend_from_slice(text);
    }
}

/// Writes `text` between single quotes.
pub fn single_quote(text: &[u8], out: &mut Vec<u8>) {
    if text == b"'" {
        return out.extend_from_slice(b"\\'");
    }
    out.push(b'\'');
    out.extend(text.replace("'", r"'\''"));
    out.push(b'\'');
}

/// Whether a `${x#…}` or its kin is next, inside which double quotes around it do not count.
fn at_pattern_expansion(i: &Input<'_>) -> bool {
    let operator = i.ahead().after("${").and_then(|inside| inside.skip(1).find(|byte| b"#%/^,:-=?+}$".contains(byte)));
    operator.is_some_and(|operator| b"#%/^,".contains(&operator))
}

struct Speller<'o> {
    out: &'o mut Vec<u8>,
    commands: fn(&List, &[u8], &mut Vec<u8>),
}

impl Speller<'_> {
    fn unquoted(&mut self, i: &mut Input<'_>) -> Parsed<()> {
        while let Some(first) = i.next_byte() {
            i.skip_continuations();
            if i.eat("$'") {
                let inside = extent::escaped_until(i, b'\'')?;
                single_quote(&decode_ansi_c(i.text(inside)), self.out);
            } else if i.eat("\"") || i.eat("$\"") {
                let inside = extent::double_quotes(i)?;
                self.out.push(b'"');
                i.within(inside, |i| self.double_quoted(i))?;
                self.out.push(b'"');
            } else if i.eat("<(") || i.eat(">(") {
                self.substitution(i, first)?;
            } else if first == b'\'' {
                self.copy_unit(i)?;
            } else {
                self.anywhere(i, first)?;
            }
        }
        Ok(())
    }

    fn double_quoted(&mut self, i: &mut Input<'_>) -> Parsed<()> {
        while let Some(first) = i.next_byte() {
            i.skip_continuations();
            if at_pattern_expansion(i) && i.eat("${") {
                let inside = extent::braces(i)?;
                self.out.extend_from_slice(b"${");
                i.within(inside, |i| i.nested(|i| self.unquoted(i)))?;
                self.out.push(b'}');
            } else {
                self.anywhere(i, first)?;
            }
        }
        Ok(())
    }

    /// What reads the same with and without double quotes around it.
    fn anywhere(&mut self, i: &mut Input<'_>, first: u8) -> Parsed<()> {
        if !i.sees("$((") && i.eat("$(") {
            return self.substitution(i, b'$');
        }
        if i.eat("`") {
            let inside = extent::escaped_until(i, b'`')?;
            self.out.push(b'`');
            i.within(inside, |i| self.backticks(i));
            self.out.push(b'`');
            return Ok(());
        }
        if first == b'\\' || i.sees("$$") {
            return self.copy_unit(i);
        }
        i.advance(1);
        self.out.push(first);
        Ok(())
    }

    fn backticks(&mut self, i: &mut Input<'_>) {
        while let Some(first) = i.next_byte() {
            i.skip_continuations();
            let start = i.offset();
            i.advance(if first == b'\\' { 2 } else { 1 });
            self.out.extend_from_slice(i.text(i.since(start)));
        }
    }

    fn copy_unit(&mut self, i: &mut Input<'_>) -> Parsed<()> {
        let start = i.offset();
        extent::unit(i)?;
        self.out.extend_from_slice(i.text(i.since(start)));
        Ok(())
    }

    fn substitution(&mut self, i: &mut Input<'_>, sign: u8) -> Parsed<()> {
        let list = command_substitution(i)?;
        self.out.extend([sign, b'(']);
        let start = self.out.len();
        (self.commands)(&list, i.state.source, self.out);
        if self.out.get(start) == Some(&b'(') {
            self.out.insert(start, b' ');
        }
        self.out.push(b')');
        Ok(())
    }
}
