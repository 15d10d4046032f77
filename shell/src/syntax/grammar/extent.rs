//! The first pass over a word: where it ends, and where each quote and bracket in it does.

use winnow::Parser;
use winnow::token::take_till;

use super::fault::{Failure, Fault};
use super::input::{Cursor, Input, Parsed};
use super::substitution::command_substitution;
use super::token::{self, continues_word, is_metacharacter};
use crate::syntax::ast::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordMode {
    Plain,
    /// Where an assignment may stand: `name[` opens a subscript, which may hold blanks. `name@()` defines a function.
    Command,
    /// In an array literal: a leading `[` opens a subscript.
    Element,
    /// After `==` or `!=` in `[[ ]]`, where extended globs are always on.
    Pattern,
    /// After `=~`: `|` is text, and parentheses may hold blanks.
    Regex,
}

/// Skips the next word.
pub fn word(i: &mut Input<'_>, mode: WordMode) -> Parsed<Span> {
    token::blanks(i);
    let start = i.offset();
    let may_have_subscript = match mode {
        WordMode::Command => token::name(i).is_ok(),
        _ => mode == WordMode::Element,
    };
    if may_have_subscript && i.eat("[") {
        brackets(i)?;
    }
    while word_piece(i, mode)? {}
    if i.offset() == start { Err(Failure::NoMatch) } else { Ok(i.since(start)) }
}

/// Skips what is left of a word, and says whether anything was.
pub fn rest_of_word(i: &mut Input<'_>) -> Parsed<bool> {
    let start = i.offset();
    while word_piece(i, WordMode::Plain)? {}
    Ok(i.offset() > start)
}

/// Skips some more of a word, unless it has ended.
fn word_piece(i: &mut Input<'_>, mode: WordMode) -> Parsed<bool> {
    let in_regex = mode == WordMode::Regex && matches!(i.next_byte(), Some(b'(' | b'|'));
    if !in_regex && !continues_word(i.ahead()) {
        return Ok(false);
    }
    i.skip_continuations();
    match i.input[0] {
        b'(' => {
            i.advance(1);
            parentheses(i)?;
        }
        b'<' | b'>' => {
            i.advance(1);
            i.eat("(");
            command_substitution(i)?;
        }
        b'?' | b'*' | b'+' | b'@' | b'!' => {
            i.advance(1);
            extended_glob(i, mode)?;
        }
        b'\\' | b'\'' | b'"' | b'`' | b'$' | b'|' => unit(i)?,
        _ => {
            token::text_until(i, |byte| is_metacharacter(byte) || b"\\'\"`$?*+@!".contains(&byte))?;
        }
    }
    Ok(true)
}

/// Skips the parentheses of an extended glob, if they are next.
fn extended_glob(i: &mut Input<'_>, mode: WordMode) -> Parsed<()> {
    if (mode == WordMode::Command && i.sees("()")) || !i.eat("(") {
        return Ok(());
    }
    let open = i.offset() - 1;
    if matches!(mode, WordMode::Pattern | WordMode::Regex) {
        return parentheses(i).map(drop);
    }
    i.state.script.extglob.get_or_insert(open);
    match parentheses(i) {
        Err(failure) if !failure.is_over_limit() => Err(extended_glob_fault(i, open).into()),
        result => result.map(drop),
    }
}

/// What bash says of the `(` at `open` while `extglob` is off.
pub fn extended_glob_fault(i: &Input<'_>, open: usize) -> Fault {
    Fault::near_token(i, Span { start: open, end: open + 1 }, b"(")
}

/// Skips one escape, quoted string or bracketed expansion, or else one byte.
pub fn unit(i: &mut Input<'_>) -> Parsed<()> {
    let Some(&first) = i.input.first() else { return Ok(()) };
    i.advance(1);
    match first {
        b'\\' => i.advance(1),
        b'\'' => drop(single_quotes(i)?),
        b'"' => drop(double_quotes(i)?),
        b'`' => drop(escaped_until(i, b'`')?),
        b'$' if i.eat("'") => drop(escaped_until(i, b'\'')?),
        b'$' => after_dollar(i)?,
        _ => {}
    }
    Ok(())
}

/// A [`unit()`], or a process substitution.
pub fn unit_or_process(i: &mut Input<'_>) -> Parsed<()> {
    if i.eat("<(") || i.eat(">(") { command_substitution(i).map(drop) } else { unit(i) }
}

fn after_dollar(i: &mut Input<'_>) -> Parsed<()> {
    if i.eat("{") {
        braces(i)?;
    } else if i.eat("[") {
        brackets(i)?;
    } else if i.eat("(") {
        if i.sees("(") {
            parentheses(i)?;
        } else {
            command_substitution(i)?;
        }
    } else {
        i.eat("$");
    }
    Ok(())
}

/// Skips `step` by `step` past the `closer` of something just opened, and gives what was between them.
fn until<'a>(i: &mut Input<'a>, closer: u8, mut step: impl FnMut(&mut Input<'a>, u8) -> Parsed<()>) -> Parsed<Span> {
    let start = i.offset();
    loop {
        match i.input.first() {
            None => return Err(Fault::unmatched(i, start.saturating_sub(1), closer).into()),
            Some(&byte) if byte == closer => break,
            Some(&byte) => step(i, byte)?,
        }
    }
    let inside = i.since(start);
    i.advance(1);
    Ok(inside)
}

/// After a `'`.
pub fn single_quotes(i: &mut Input<'_>) -> Parsed<Span> {
    until(i, b'\'', |i, _| take_till(1.., b'\'').void().parse_next(i))
}

/// After a `$'` or a backtick, where only a backslash is special.
pub fn escaped_until(i: &mut Input<'_>, closer: u8) -> Parsed<Span> {
    until(i, closer, |i, byte| {
        i.advance(if byte == b'\\' { 2 } else { 1 });
        Ok(())
    })
}

/// After a `"`.
pub fn double_quotes(i: &mut Input<'_>) -> Parsed<Span> {
    until(i, b'"', |i, byte| match byte {
        b'\\' | b'`' => unit(i),
        b'$' if i.eat("${") => quoted_braces(i).map(drop),
        b'$' => {
            i.advance(1);
            after_dollar(i)
        }
        _ => take_till(1.., *b"\"\\`$").void().parse_next(i),
    })
}

/// After a `${`. A plain `{` inside does not nest.
pub fn braces(i: &mut Input<'_>) -> Parsed<Span> {
    i.nested(|i| until(i, b'}', |i, _| unit_or_process(i)))
}

/// After a `${` inside double quotes. In POSIX mode an apostrophe there is a quote only in a pattern.
pub fn quoted_braces(i: &mut Input<'_>) -> Parsed<Span> {
    let operator = || i.input.iter().skip(1).find(|byte| b"#%/^,:-=?+}".contains(byte));
    if !i.state.is_posix || operator().is_some_and(|byte| b"#%/^,".contains(byte)) {
        return braces(i);
    }
    i.nested(|i| {
        until(i, b'}', |i, byte| match byte {
            b'\'' => {
                i.state.has_plain_apostrophe = true;
                i.advance(1);
                Ok(())
            }
            b'$' if i.eat("${") => quoted_braces(i).map(drop),
            _ => unit_or_process(i),
        })
    })
}

/// After a `[`.
pub fn brackets(i: &mut Input<'_>) -> Parsed<Span> {
    i.nested(|i| until(i, b']', |i, byte| if byte == b'[' && i.eat("[") { brackets(i).map(drop) } else { unit(i) }))
}

/// After a `(` that holds arithmetic or a pattern. Parentheses count even inside a `${…}`.
pub fn parentheses(i: &mut Input<'_>) -> Parsed<Span> {
    i.nested(|i| {
        until(i, b')', |i, byte| match byte {
            b'(' => {
                i.advance(1);
                parentheses(i).map(drop)
            }
            b'$' if i.eat("${") || i.eat("$[") => Ok(()),
            _ => unit(i),
        })
    })
}

/// Skips to the first byte outside quotes and expansions that passes `stops`, or to the end.
pub fn up_to(i: &mut Input<'_>, mut stops: impl FnMut(u8) -> bool) -> Parsed<Span> {
    let start = i.offset();
    while i.input.first().is_some_and(|&byte| !stops(byte)) {
        unit(i)?;
    }
    Ok(i.since(start))
}

/// Skips to the end.
pub fn rest(i: &mut Input<'_>) -> Span {
    let start = i.offset();
    i.seek(i.limit());
    i.since(start)
}
