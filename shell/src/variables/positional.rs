//! The positional parameters.

use std::ops::Deref;
use std::sync::Arc;

/// `$1` and on. Copying and shifting take constant time, so a loop can shift through a long list.
#[derive(Clone, Debug, Default)]
pub struct Positional {
    all: Arc<[Vec<u8>]>,
    shifted: usize,
}

impl Positional {
    /// Drops the first `count`. Gives `false`, and drops none, if there are fewer.
    pub fn shift(&mut self, count: usize) -> bool {
        let has_enough = count <= self.len();
        if has_enough {
            self.shifted += count;
        }
        has_enough
    }
}

impl From<&[Vec<u8>]> for Positional {
    fn from(words: &[Vec<u8>]) -> Self {
        Self { all: words.into(), shifted: 0 }
    }
}

impl Deref for Positional {
    type Target = [Vec<u8>];

    fn deref(&self) -> &[Vec<u8>] {
        &self.all[self.shifted..]
    }
}
