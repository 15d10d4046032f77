//! Decides which lines of two texts correspond.
//!
//! Two texts have many edit scripts of the same length, and GNU diff does not always print a shortest one. Each step
//! here narrows the choice as it does: [`sieve`] sets lines aside, [`myers`] aligns the rest, and [`slide`] moves each
//! run of changes to its final place. `compare_diff.py` holds the result to the real program.

mod myers;
mod sieve;
mod slide;

use std::ops::Range;

use wentle_runtime::{Halt, Task};

/// Lines that count as equal share a token. Tokens are numbered from zero without gaps.
pub(super) type Token = usize;

/// How hard to look for a short script.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Effort {
    #[default]
    Bounded,
    Minimal,
}

/// The lines of the old text, and those of the new one that replace them.
pub(super) type Change = [Range<usize>; 2];

/// The changes that turn the first text into the second, in order.
pub(super) fn changes(texts: [&[Token]; 2], kinds: usize, effort: Effort, task: Task<'_>) -> Result<Vec<Change>, Halt> {
    let mut changed = [0, 1].map(|side| match effort {
        Effort::Bounded => sieve::set_aside(texts[side], texts[1 - side], kinds),
        Effort::Minimal => vec![false; texts[side].len()],
    });
    let kept = [0, 1].map(|side| {
        let lines = texts[side].iter().zip(&changed[side]);
        lines.filter(|(_, is_aside)| !**is_aside).map(|(&token, _)| token).collect::<Vec<_>>()
    });
    let unmatched = myers::unmatched([&kept[0], &kept[1]], effort, task)?;
    for (changed, unmatched) in changed.iter_mut().zip(unmatched) {
        changed.iter_mut().filter(|is_aside| !**is_aside).zip(unmatched).for_each(|(line, verdict)| *line = verdict);
    }
    let [old, new] = &mut changed;
    slide::settle(texts[0], old, new, task)?;
    slide::settle(texts[1], new, old, task)?;
    Ok(pair_runs(&changed))
}

fn pair_runs(changed: &[Vec<bool>; 2]) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut at = [0, 0];
    while at[0] <= changed[0].len() {
        let change = [0, 1].map(|side| at[side]..run_end(&changed[side], at[side]));
        at = [change[0].end + 1, change[1].end + 1];
        if change.iter().any(|run| !run.is_empty()) {
            changes.push(change);
        }
    }
    changes
}

/// The first unchanged line at or after `start`.
fn run_end(changed: &[bool], start: usize) -> usize {
    start + changed[start..].iter().take_while(|&&is_changed| is_changed).count()
}
