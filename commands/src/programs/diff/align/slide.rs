//! Slides runs of changed lines to where they read best.
//!
//! A run can move down by one line if the line after it equals its first, and up likewise. It takes in each run that it
//! can reach, and ends at the last place where it faces a change in the other text, or else as far down as it goes.

use wentle_runtime::{Halt, Task};

use super::{Token, run_end};

struct Run<'a> {
    text: &'a [Token],
    changed: &'a mut [bool],
    start: usize,
    end: usize,
    /// How many unchanged lines come before it. That names the same place in both texts.
    gap: usize,
}

/// Settles each run of `changed`, given which lines of the `other` text are changed.
pub(super) fn settle(text: &[Token], changed: &mut [bool], other: &[bool], task: Task<'_>) -> Result<(), Halt> {
    let faces_change: Vec<_> = other.split(|&is_changed| !is_changed).map(|run| !run.is_empty()).collect();
    let mut run = Run { text, changed, start: 0, end: 0, gap: 0 };
    while run.advance() {
        let mut facing;
        loop {
            let length = run.end - run.start;
            while run.slide_up() {
                task.tick()?;
            }
            facing = faces_change[run.gap].then_some(run.gap);
            while run.slide_down() {
                task.tick()?;
                facing = faces_change[run.gap].then_some(run.gap).or(facing);
            }
            if run.end - run.start == length {
                break;
            }
        }
        while facing.is_some_and(|gap| gap < run.gap) && run.slide_up() {}
    }
    Ok(())
}

impl Run<'_> {
    /// Becomes the next run, if there is one.
    fn advance(&mut self) -> bool {
        let Some(unchanged) = self.changed[self.end..].iter().position(|&is_changed| is_changed) else { return false };
        self.gap += unchanged;
        self.start = self.end + unchanged;
        self.end = run_end(self.changed, self.start);
        true
    }

    fn slide_up(&mut self) -> bool {
        if self.start == 0 || self.text[self.start - 1] != self.text[self.end - 1] {
            return false;
        }
        (self.start, self.end, self.gap) = (self.start - 1, self.end - 1, self.gap - 1);
        self.changed.swap(self.start, self.end);
        self.start -= self.changed[..self.start].iter().rev().take_while(|&&is_changed| is_changed).count();
        true
    }

    fn slide_down(&mut self) -> bool {
        if self.text.get(self.end) != Some(&self.text[self.start]) {
            return false;
        }
        self.changed.swap(self.start, self.end);
        (self.start, self.end, self.gap) = (self.start + 1, run_end(self.changed, self.end), self.gap + 1);
        true
    }
}
