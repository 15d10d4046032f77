//! Sets lines aside as changed before the search begins.
//!
//! A line that the other text lacks cannot match. A line that it has many of, such as a lone brace, goes too if it is
//! deep inside a stretch of lines that cannot, so that it does not cut a rewritten block in two.

use super::Token;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    Kept,
    Unmatched,
    Frequent,
}

/// For each line of `text`, whether it is changed whatever the search finds.
pub(super) fn set_aside(text: &[Token], other: &[Token], kinds: usize) -> Vec<bool> {
    let mut counts = vec![0usize; kinds];
    other.iter().for_each(|&token| counts[token] += 1);
    let many = 5 * rough_root(text.len() / 64);
    let classify = |&token: &Token| match counts[token] {
        0 => Line::Unmatched,
        count if count > many => Line::Frequent,
        _ => Line::Kept,
    };
    let mut lines: Vec<_> = text.iter().map(classify).collect();
    lines.split_mut(|&line| line == Line::Kept).for_each(spare_frequent);
    lines.into_iter().map(|line| line != Line::Kept).collect()
}

/// The square root, rounded down to a power of two, and at least 1.
pub(super) fn rough_root(number: usize) -> usize {
    1 << (number.max(1).ilog2() / 2)
}

/// Keeps those frequent lines of a stretch that are worth matching after all.
fn spare_frequent(stretch: &mut [Line]) {
    let is_unmatched = |line: &Line| *line == Line::Unmatched;
    let (Some(first), Some(last)) = (stretch.iter().position(is_unmatched), stretch.iter().rposition(is_unmatched))
    else {
        return stretch.fill(Line::Kept);
    };
    stretch[..first].fill(Line::Kept);
    stretch[last + 1..].fill(Line::Kept);
    let core = &mut stretch[first..=last];
    let is_dense = core.iter().filter(|&&line| line == Line::Frequent).count() * 4 > core.len();
    let longest_dropped = if is_dense { 0 } else { rough_root(core.len() / 4) };
    core.split_mut(is_unmatched).filter(|row| row.len() > longest_dropped).for_each(|row| row.fill(Line::Kept));
    spare_edge(core.iter_mut());
    spare_edge(core.iter_mut().rev());
}

/// The edge of a stretch ends after three unmatched lines in a row, or at the first one that is eight lines in.
fn spare_edge<'a>(lines: impl Iterator<Item = &'a mut Line>) {
    let mut in_a_row = 0;
    for (depth, line) in lines.enumerate() {
        if *line != Line::Unmatched {
            (*line, in_a_row) = (Line::Kept, 0);
            continue;
        }
        in_a_row += 1;
        if in_a_row == 3 || depth >= 8 {
            return;
        }
    }
}
