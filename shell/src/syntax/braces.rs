//! Brace expansion. Bash performs it on a word's text, before anything else: `$a{1,2}` reads `a1` and `a2`.

use super::ast::Word;

/// The brace expansions of one word.
#[derive(Clone, Debug)]
pub struct Braces {}

impl Braces {
    /// How many words there will be; saturates. Charge for them before expanding.
    pub fn count(&self) -> u64 {
        0
    }

    /// The words, in order and one at a time. They have no braces of their own, and may have no parts.
    pub fn words(&self) -> impl Iterator<Item = Word> + '_ {
        std::iter::empty()
    }
}
