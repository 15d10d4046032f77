//! Writes the hunks that failed as a diff of their own.

use super::header::{Format, Header};
use super::hunk::{Half, Hunk, Line, Mark};
use crate::bytes;

pub(super) fn push_header(out: &mut Vec<u8>, header: &Header, style: Format, is_reversed: bool) {
    if let Some(index) = &header.index {
        out.extend(bytes!["Index: ", index, "\n"]);
    }
    let openers = if style == Format::Unified { ["--- ", "+++ "] } else { ["*** ", "--- "] };
    for (opener, side) in openers.into_iter().zip([is_reversed, !is_reversed]) {
        let side = &header.sides[usize::from(side)];
        out.extend(bytes![opener, side.name.as_deref().unwrap_or(b"/dev/null"), side.stamp, "\n"]);
    }
}

/// `shift` is the number of lines that the hunks before this one have added.
pub(super) fn push_unified(out: &mut Vec<u8>, hunk: &Hunk, shift: i64) {
    let range = |half: &Half| match half.len() {
        0 => format!("{},0", half.start + shift - 1),
        1 => format!("{}", half.start + shift),
        count => format!("{},{count}", half.start + shift),
    };
    out.extend(bytes!["@@ -", range(&hunk.old), " +", range(&hunk.new), " @@", hunk.heading, "\n"]);
    let mut context = hunk.old.lines.iter().filter(|line| line.is_context());
    for (removed, added) in hunk.old.changes().zip(hunk.new.changes()) {
        push_lines(out, "-", removed);
        push_lines(out, "+", added);
        push_lines(out, " ", context.next());
    }
}

pub(super) fn push_context(out: &mut Vec<u8>, hunk: &Hunk, shift: i64, source: Format) {
    out.extend(bytes!["***************", hunk.heading, "\n"]);
    let closers = if source == Format::Normal { ["", " -----"] } else { [" ****", " ----"] };
    let halves = [(&hunk.old, &hunk.new, "*** ", "- "), (&hunk.new, &hunk.old, "--- ", "+ ")];
    for ((half, other, opener, sign), closer) in halves.into_iter().zip(closers) {
        let start = half.start + shift;
        let range = match half.len() {
            0 => "0".to_string(),
            1 => start.to_string(),
            count => format!("{start},{}", start + count - 1),
        };
        out.extend(bytes![opener, range, closer, "\n"]);
        let mut context = half.lines.iter().filter(|line| line.is_context());
        for (own, opposite) in half.changes().zip(other.changes()) {
            for line in own {
                let is_changed = line.mark == Mark::Changed || source == Format::Unified && !opposite.is_empty();
                push_lines(out, if is_changed { "! " } else { sign }, [line]);
            }
            push_lines(out, "  ", context.next());
        }
    }
}

fn push_lines<'l>(out: &mut Vec<u8>, sign: &str, lines: impl IntoIterator<Item = &'l Line>) {
    for line in lines {
        out.extend_from_slice(sign.as_bytes());
        out.extend_from_slice(&line.text);
    }
}
