//! What `compgen` and `complete` are asked for, read from their options and written back as options.

use std::collections::{BTreeMap, BTreeSet};

use wentle_commands::bytes;

use super::actions::Action;
use crate::StateError;
use crate::builtins::{Failure, Outcome};
use crate::saved::{Decoded, Decoder, Encoder};
use crate::variables::print::{is_syntax_at, single_quoted};

/// The values of `-o`.
const OPTIONS: [&str; 8] =
    ["bashdefault", "default", "dirnames", "filenames", "noquote", "nosort", "nospace", "plusdirs"];
/// The options that take a text, in the order in which they are printed.
const TEXTS: &[u8] = b"GWPSXCF";

/// How to find the completions of a word.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    pub(super) actions: BTreeSet<Action>,
    pub(super) options: BTreeSet<&'static str>,
    texts: BTreeMap<u8, Vec<u8>>,
}

impl Recipe {
    pub(super) fn new(given: &[(u8, &[u8])]) -> Outcome<Self> {
        let mut recipe = Self::default();
        for &(letter, value) in given {
            let invalid = |problem: Vec<u8>| Failure::Error(problem, 2);
            match letter {
                b'o' => recipe.switch(option_named(value)?, true),
                b'A' => {
                    let action = Action::all().find(|action| action.name().as_bytes() == value);
                    recipe.actions.insert(action.ok_or_else(|| invalid(bytes![value, ": invalid action name"]))?);
                }
                b'F' if value.iter().any(|byte| b"()<>;&| \t\n".contains(byte)) => {
                    return Err(invalid(bytes!["`", value, "': not a valid identifier"]));
                }
                _ if TEXTS.contains(&letter) => drop(recipe.texts.insert(letter, value.to_vec())),
                _ => recipe.actions.extend(Action::all().find(|action| action.letter() == Some(letter))),
            }
        }
        Ok(recipe)
    }

    /// Saves it as the options that make it.
    pub fn save(&self, out: &mut Encoder) {
        let options = self.options.iter().map(|option| (b'o', option.as_bytes()));
        let actions = self.actions.iter().map(|action| (b'A', action.name().as_bytes()));
        let texts = self.texts.iter().map(|(&letter, text)| (letter, text.as_slice()));
        out.list(options.chain(actions).chain(texts), |out, (letter, value)| {
            out.number(letter);
            out.bytes(value);
        });
    }

    pub fn restore(from: &mut Decoder<'_>) -> Decoded<Self> {
        let given: Vec<_> = from.list(|from| Ok((from.number()?, from.bytes()?)))?;
        Self::new(&given).map_err(|_| StateError::Damaged("a completion is unknown"))
    }

    /// The value of the option `letter`.
    pub(super) fn text(&self, letter: u8) -> Option<&[u8]> {
        self.texts.get(&letter).map(Vec::as_slice)
    }

    pub(super) fn switch(&mut self, option: &'static str, on: bool) {
        self.options.retain(|&other| other != option);
        self.options.extend(on.then_some(option));
    }

    /// About how much memory it takes.
    pub(super) fn size(&self) -> usize {
        1024 + self.texts.values().map(Vec::len).sum::<usize>()
    }

    /// As `complete -p` prints it, with a space at the end.
    pub(super) fn as_options(&self) -> Vec<u8> {
        let options = self.options.iter().map(|option| bytes!["-o ", option, " "]);
        let mut actions: Vec<_> = self.actions.iter().collect();
        actions.sort_by_key(|action| (action.letter().is_none(), action.name()));
        let actions = actions.into_iter().map(|action| match action.letter() {
            Some(letter) => vec![b'-', letter, b' '],
            None => bytes!["-A ", action.name(), " "],
        });
        let texts = TEXTS.iter().filter_map(|&letter| {
            let quote = if letter == b'F' { quoted_if_needed } else { single_quoted };
            Some(bytes!["-", [letter], " ", quote(self.text(letter)?), " "])
        });
        options.chain(actions).chain(texts).flatten().collect()
    }

    /// As `compopt` prints it, with a space at the end.
    pub(super) fn switches(&self) -> String {
        OPTIONS.map(|option| format!("{}o {option} ", if self.options.contains(option) { '-' } else { '+' })).concat()
    }
}

pub(super) fn option_named(name: &[u8]) -> Outcome<&'static str> {
    let option = OPTIONS.into_iter().find(|option| option.as_bytes() == name);
    option.ok_or_else(|| Failure::Error(bytes![name, ": invalid option name"], 2))
}

pub(super) fn quoted_if_needed(text: &[u8]) -> Vec<u8> {
    if text.is_empty() || (0..text.len()).any(|at| is_syntax_at(text, at)) {
        single_quoted(text)
    } else {
        text.to_vec()
    }
}
