//! The linear-space search of Myers' "An O(ND) Difference Algorithm and Its Variations" (1986).
//!
//! A point is a count of old lines `x` and of new lines `y`, and lies on the diagonal `x - y`. Two frontiers advance
//! from opposite corners, one edit a round, and the problem splits where they meet.

use wentle_runtime::{Halt, Task};

use super::sieve::rough_root;
use super::{Effort, Token};

/// A bounded search takes at least this many rounds before it settles for a split that may not be the best.
const PATIENCE: usize = 4096;

type Point = [usize; 2];

/// For each line of each text, whether it is outside the common subsequence.
pub(super) fn unmatched(texts: [&[Token]; 2], effort: Effort, task: Task<'_>) -> Result<[Vec<bool>; 2], Halt> {
    let mut unmatched = texts.map(|text| vec![false; text.len()]);
    let diagonals = texts[0].len() + texts[1].len() + 3;
    let mut search = Search {
        frontiers: [vec![0; diagonals], vec![0; diagonals]],
        patience: PATIENCE.max(2 * rough_root(diagonals)),
        task,
    };
    let mut parts = vec![([0, 0], texts.map(<[Token]>::len), effort)];
    while let Some((start, end, effort)) = parts.pop() {
        let [old, new] = [0, 1].map(|side| &texts[side][start[side]..end[side]]);
        let head = shared_head(old, new);
        let tail = shared_tail(&old[head..], &new[head..]);
        let (start, end) = (start.map(|at| at + head), end.map(|at| at - tail));
        if start[0] == end[0] || start[1] == end[1] {
            (0..2).for_each(|side| unmatched[side][start[side]..end[side]].fill(true));
            continue;
        }
        let split = search.split([0, 1].map(|side| &texts[side][start[side]..end[side]]), effort)?;
        let middle = [0, 1].map(|side| start[side] + split.at[side]);
        parts.extend([(middle, end, split.after), (start, middle, split.before)]);
    }
    Ok(unmatched)
}

fn shared_head(old: &[Token], new: &[Token]) -> usize {
    old.iter().zip(new).take_while(|(old, new)| old == new).count()
}

fn shared_tail(old: &[Token], new: &[Token]) -> usize {
    old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count()
}

struct Search<'a> {
    /// The furthest `x` on each diagonal, going forwards and going backwards.
    frontiers: [Vec<isize>; 2],
    patience: usize,
    task: Task<'a>,
}

/// A half that a frontier has crossed is known to be cheap, and is searched in full.
struct Split {
    at: Point,
    before: Effort,
    after: Effort,
}

/// How far the paths from one corner have come.
struct Frontier<'a> {
    furthest: &'a mut [isize],
    /// Where diagonal 0 is in `furthest`.
    origin: isize,
    low: isize,
    high: isize,
}

impl<'a> Frontier<'a> {
    fn new(furthest: &'a mut [isize], origin: isize, x: isize, y: isize) -> Self {
        let mut frontier = Self { furthest, origin, low: x - y, high: x - y };
        frontier.set(x - y, x);
        frontier
    }

    fn get(&self, diagonal: isize) -> isize {
        self.furthest[(self.origin + diagonal) as usize]
    }

    fn set(&mut self, diagonal: isize, x: isize) {
        self.furthest[(self.origin + diagonal) as usize] = x;
    }

    fn covers(&self, diagonal: isize) -> bool {
        (self.low..=self.high).contains(&diagonal)
    }

    /// Moves on to the diagonals that one more edit reaches. Their outer neighbours get an `x` that is never chosen.
    fn widen(&mut self, lowest: isize, highest: isize, worst: isize) {
        if self.low > lowest {
            self.low -= 1;
            self.set(self.low - 1, worst);
        } else {
            self.low += 1;
        }
        if self.high < highest {
            self.high += 1;
            self.set(self.high + 1, worst);
        } else {
            self.high -= 1;
        }
    }

    /// From the highest down, which is what breaks ties between equally short scripts.
    fn diagonals(&self) -> impl Iterator<Item = isize> + use<> {
        let high = self.high;
        (0..(high - self.low) / 2 + 1).map(move |step| high - 2 * step)
    }
}

impl Search<'_> {
    /// A point on a short path through two texts, whose first lines differ and whose last lines do.
    fn split(&mut self, [old, new]: [&[Token]; 2], effort: Effort) -> Result<Split, Halt> {
        let (width, height) = (old.len() as isize, new.len() as isize);
        let [forward, backward] = &mut self.frontiers;
        let mut forward = Frontier::new(forward, height + 1, 0, 0);
        let mut backward = Frontier::new(backward, height + 1, width, height);
        let meets_going_forward = (width - height) % 2 != 0;
        let met = |x: isize, diagonal: isize| {
            Ok(Split { at: [x as usize, (x - diagonal) as usize], before: Effort::Minimal, after: Effort::Minimal })
        };
        let mut rounds = 0;
        while effort == Effort::Minimal || rounds < self.patience {
            rounds += 1;
            let mut steps = 4 * rounds;
            forward.widen(-height, width, -1);
            for diagonal in forward.diagonals() {
                let mut x = forward.get(diagonal + 1).max(forward.get(diagonal - 1) + 1);
                while x < width && x - diagonal < height && old[x as usize] == new[(x - diagonal) as usize] {
                    (x, steps) = (x + 1, steps + 1);
                }
                forward.set(diagonal, x);
                if meets_going_forward && backward.covers(diagonal) && backward.get(diagonal) <= x {
                    return met(x, diagonal);
                }
            }
            backward.widen(-height, width, isize::MAX);
            for diagonal in backward.diagonals() {
                let mut x = backward.get(diagonal - 1).min(backward.get(diagonal + 1) - 1);
                while x > 0 && x - diagonal > 0 && old[x as usize - 1] == new[(x - diagonal) as usize - 1] {
                    (x, steps) = (x - 1, steps + 1);
                }
                backward.set(diagonal, x);
                if !meets_going_forward && forward.covers(diagonal) && x <= forward.get(diagonal) {
                    return met(x, diagonal);
                }
            }
            self.task.tick_by(1 + steps / 64)?;
        }
        Ok(furthest_point(&forward, &backward, width, height))
    }
}

/// Splits at the point that has come furthest from its own corner.
fn furthest_point(forward: &Frontier<'_>, backward: &Frontier<'_>, width: isize, height: isize) -> Split {
    let point = |frontier: &Frontier<'_>, diagonal: isize| {
        let x = frontier.get(diagonal).clamp(diagonal.max(0), width.min(height + diagonal));
        [x as usize, (x - diagonal) as usize]
    };
    let to_go = |[x, y]: &Point| (width + height) as usize - (x + y);
    let come = |[x, y]: &Point| x + y;
    let ahead = forward.diagonals().map(|diagonal| point(forward, diagonal)).min_by_key(to_go).unwrap_or_default();
    let behind = backward.diagonals().map(|diagonal| point(backward, diagonal)).min_by_key(come).unwrap_or_default();
    if come(&ahead) > to_go(&behind) {
        Split { at: ahead, before: Effort::Minimal, after: Effort::Bounded }
    } else {
        Split { at: behind, before: Effort::Bounded, after: Effort::Minimal }
    }
}
