//! Streams files character by character, for the programs that count columns.

use crate::common::charset::Char;
use crate::{Context, Input, Output, Recover, Result};

/// The longest character, in bytes.
const LONGEST: usize = 4;

/// Gives each character of an operand to `visit`, without waiting for the end of a line. Reports a file that fails.
pub(crate) fn each_char(
    cx: &mut Context<'_>,
    name: &[u8],
    mut visit: impl FnMut(&mut Output<'_>, Char) -> Result<()>,
) -> Result<()> {
    let read = match cx.open_operand(name)? {
        Ok(input) => stream(cx, input, &mut visit).read_error()?,
        Err(errno) => Err(errno),
    };
    read.or_else(|errno| cx.file_error(name, errno))
}

fn stream(
    cx: &mut Context<'_>,
    mut input: Input<'_>,
    visit: &mut impl FnMut(&mut Output<'_>, Char) -> Result<()>,
) -> Result<()> {
    while !input.peek(LONGEST)?.is_empty() {
        let block = input.buffered();
        let mut used = 0;
        for c in cx.charset.chars(block) {
            let may_be_cut = matches!(c, Char::Invalid(_)) && block.len() - used < LONGEST && used > 0;
            if may_be_cut {
                break;
            }
            visit(&mut cx.out, c)?;
            used += c.byte_len();
        }
        input.consume(used);
        cx.task.tick_by(used / 64)?;
    }
    Ok(())
}

/// The columns that a character moves the cursor by, where an unprintable one counts as one.
pub(crate) fn advance(c: Char) -> usize {
    if c == Char::Valid('\0') { 0 } else { c.width().unwrap_or(1) }
}
