//! Chooses where the lines of a paragraph end: at the breaks with the lowest total cost, found from the last word back.

use std::ops::Range;

const LINE: i64 = 70 * 70;
const AFTER_SENTENCE: i64 = -50 * 50;
const AFTER_ABBREVIATION: i64 = 600 * 600;
const AT_PUNCTUATION: i64 = -40 * 40;
/// A sentence's first word ends a line, or its last word starts one. These are divided by the word's length plus 2.
const WIDOW: i64 = 200 * 200;
const ORPHAN: i64 = 150 * 150;
/// How much later lines are preferred as the place to cut a paragraph that is too long to hold.
const LATER_CUT: i64 = 3 * 3;

pub(super) struct Word {
    /// Where it is in the paragraph's text.
    pub span: Range<usize>,
    /// The columns after it.
    pub space: usize,
    pub opens: bool,
    pub ends_in_punctuation: bool,
    pub has_period: bool,
    pub ends_sentence: bool,
}

pub(super) struct Measure {
    pub width: usize,
    pub goal: usize,
    /// Of the first line and of the others.
    pub indents: [usize; 2],
    /// The length of the line above, if a part of this paragraph has been printed.
    pub line_above: usize,
}

/// The best way to go on from a word that starts a line.
#[derive(Clone, Copy, Default)]
pub(super) struct Choice {
    /// The word that starts the next line.
    pub next: usize,
    length: usize,
    cost: i64,
}

/// The choice for each word, and one for the end.
pub(super) fn choose(words: &[Word], measure: &Measure) -> Vec<Choice> {
    let end = words.len();
    let mut choices = vec![Choice { next: end, ..Choice::default() }; end + 1];
    for start in (0..end).rev() {
        let mut best = Choice { cost: i64::MAX, ..Choice::default() };
        let mut length = measure.indents[usize::from(start > 0)] + words[start].span.len();
        for (next, below) in choices.iter().enumerate().skip(start + 1) {
            let mut cost = below.cost;
            if next < end {
                cost += mismatch(length, measure.goal);
            }
            if below.next < end {
                cost += mismatch(length, below.length) / 2;
            }
            if start == 0 && measure.line_above > 0 {
                cost += mismatch(length, measure.line_above) / 2;
            }
            if cost < best.cost {
                best = Choice { next, length, cost };
            }
            length += words[next - 1].space + words.get(next).map_or(0, |word| word.span.len());
            if length > measure.width {
                break;
            }
        }
        choices[start] = Choice { cost: best.cost + break_before(words, start), ..best };
    }
    choices
}

/// The cost of a length that should be another. The cap keeps the sum over a paragraph from overflowing.
fn mismatch(length: usize, wanted: usize) -> i64 {
    (10 * length.abs_diff(wanted).min(1 << 20) as i64).pow(2)
}

fn break_before(words: &[Word], start: usize) -> i64 {
    let stranded = |cost: i64, word: &Word| cost / (word.span.len() as i64 + 2);
    let before = match &words[..start] {
        [.., last] if last.has_period && last.ends_sentence => AFTER_SENTENCE,
        [.., last] if last.has_period => AFTER_ABBREVIATION,
        [.., last] if last.ends_in_punctuation => AT_PUNCTUATION,
        [.., earlier, last] if earlier.ends_sentence => stranded(WIDOW, last),
        _ => 0,
    };
    let after = match &words[start] {
        first if first.opens => AT_PUNCTUATION,
        first if first.ends_sentence => stranded(ORPHAN, first),
        _ => 0,
    };
    LINE + before + after
}

/// The word that starts the cheapest line after the first, or the end if there is only one line.
pub(super) fn cut(choices: &[Choice]) -> usize {
    let end = choices.len() - 1;
    let starts = std::iter::successors(Some(choices[0].next), |&start| Some(choices[start].next));
    let lines = starts.take_while(|&start| start < end).zip(0..);
    let cost =
        |&(start, line): &(usize, i64)| choices[start].cost - choices[choices[start].next].cost - line * LATER_CUT;
    lines.min_by_key(cost).map_or(end, |(start, _)| start)
}
