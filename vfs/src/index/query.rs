//! What a text must have for a pattern to match in it.

use super::signature::{SHAPE, Signature, TRIGRAM, Window, fold, kind};

/// What is known of one byte of a match.
#[derive(Debug, Clone, Copy)]
pub struct Position {
    folded: Option<u8>,
    kind: Option<u8>,
}

impl Position {
    /// A byte that is one of `choices`.
    pub fn one_of(choices: impl Iterator<Item = u8> + Clone) -> Self {
        let common = |property: fn(u8) -> u8| {
            let mut values = choices.clone().map(property);
            values.next().filter(|&first| values.all(|other| other == first))
        };
        Self { folded: common(fold), kind: common(kind) }
    }
}

/// Grams that are all needed, and choices of which one each is. The default needs nothing.
#[derive(Debug, Default, Clone)]
pub struct Needs {
    grams: Vec<u16>,
    choices: Vec<Vec<Needs>>,
}

impl Needs {
    /// Needs bytes that are side by side.
    pub fn add_run(&mut self, run: &[Position]) {
        let (mut window, mut folded, mut kinds) = (Window::default(), 0, 0);
        for position in run {
            window.push(position.folded.unwrap_or(0), position.kind.unwrap_or(0));
            folded = position.folded.map_or(0, |_| folded + 1);
            kinds = position.kind.map_or(0, |_| kinds + 1);
            self.grams.extend((folded >= TRIGRAM).then(|| window.trigram()));
            self.grams.extend((kinds >= SHAPE).then(|| window.shape()));
        }
    }

    /// Needs one of `choices`.
    pub fn add_choice(&mut self, choices: Vec<Self>) {
        if !choices.iter().any(Self::is_empty) {
            self.choices.push(choices);
        }
    }

    fn is_empty(&self) -> bool {
        self.grams.is_empty() && self.choices.is_empty()
    }

    fn may_be_met(&self, signature: Signature<'_>) -> bool {
        self.grams.iter().all(|&gram| signature.may_have(gram))
            && self.choices.iter().all(|choices| choices.iter().any(|choice| choice.may_be_met(signature)))
    }
}

/// What a line needs in order to match.
#[derive(Debug, Clone)]
pub struct Query {
    /// In a chunk that is all ASCII. There `\d` is one byte, and `k` in any case is not also the Kelvin sign.
    pub in_ascii: Needs,
    /// In any chunk.
    pub in_any: Needs,
}

impl Query {
    pub(super) fn is_empty(&self) -> bool {
        self.in_ascii.is_empty() && self.in_any.is_empty()
    }

    pub(super) fn may_match(&self, signature: Signature<'_>) -> bool {
        if signature.is_ascii() { &self.in_ascii } else { &self.in_any }.may_be_met(signature)
    }
}
