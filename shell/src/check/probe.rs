//! Puts stand-ins in the place of arguments that are not known, to learn from a program's own `prepare` what it takes
//! them for.

use std::hash::BuildHasher;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use wentle_commands::{Effects, Started, bytes};
use wentle_vfs::Access;

use super::fields::{Count, Field};
use super::text::{Choices, Text};
use crate::syntax::ast::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guise {
    /// An argument that could be an option looks like one that no program has, and a run of them is two.
    Wary,
    /// Each looks like one operand.
    Plain,
}

pub struct Probe<'a> {
    pub words: Vec<Vec<u8>>,
    fields: HashMap<Vec<u8>, &'a Field>,
    stand_ins: Vec<Vec<u8>>,
}

impl<'a> Probe<'a> {
    pub fn new(fields: impl IntoIterator<Item = &'a Field>, guise: Guise) -> Self {
        let mut probe = Self { words: Vec::new(), fields: HashMap::default(), stand_ins: Vec::new() };
        // No argument has a NUL, but an escape in an awk program can, so the rest is not to be foreseen.
        let nonce = probe.fields.hasher().hash_one(0);
        for field in fields {
            if let Some(word) = field.known() {
                probe.words.push(word.to_vec());
                probe.fields.entry(word.to_vec()).or_insert(field);
                continue;
            }
            let start = if guise == Guise::Wary && !is_inert(field.text.start()) { b"--" } else { field.text.start() };
            for _ in 0..if guise == Guise::Wary && field.count != Count::One { 2 } else { 1 } {
                let word = bytes![start, format!("\0{nonce}.{}", probe.words.len())];
                probe.words.push(word.clone());
                probe.fields.insert(word.clone(), field);
                probe.stand_ins.push(word);
            }
        }
        probe
    }

    /// Whether `effects` hold whatever the stand-ins stand for. They do if each comes back whole: as a path, as mere
    /// text, or among the words of a command that is started.
    pub fn is_answered_by(&self, effects: &Effects) -> bool {
        // `rm` lists a wrong option to see whether it is a file's name.
        let paths = effects.paths.iter().filter(|effect| effect.access() != Access::List || is_inert(effect.path()));
        let mut whole: HashSet<Vec<u8>> = paths.map(|effect| effect.path().to_vec()).collect();
        whole.extend(effects.texts.iter().cloned());
        for started in &effects.commands {
            let is_delimited = started.filling.as_ref().is_some_and(|filling| filling.is_delimited);
            whole.extend(started.argv.iter().filter(|word| !is_delimited || is_inert(word)).cloned());
            let named = started.variables.iter().filter(|(name, _)| !name.contains(&0));
            whole.extend(named.filter_map(|(name, value)| Some(bytes![name, "=", value.as_ref()?])));
        }
        self.stand_ins.iter().all(|word| whole.contains(word))
    }

    /// The place of the argument that is `word`, if one is.
    pub fn span_of(&self, word: &[u8]) -> Option<Span> {
        self.fields.get(word).map(|field| field.span)
    }

    /// What a text that the program has made of its arguments may really be.
    pub fn text(&self, word: &[u8]) -> Text {
        match (self.fields.get(word), word.find_byte(0)) {
            (Some(field), _) => field.text.clone(),
            (None, Some(nul)) if is_inert(word) => Text::Starts(word[..nul].to_vec()),
            (None, Some(_)) => Text::ANY,
            (None, None) => Text::of(word),
        }
    }

    /// The arguments of a started command, with its filling. `here` is the place of those that no argument gave.
    pub fn argv(&self, started: &Started, here: Span) -> Vec<Field> {
        let field = |word: &Vec<u8>| {
            self.fields.get(word).map_or_else(|| Field::one(self.text(word), here), |&field| field.clone())
        };
        let mut argv: Vec<_> = started.argv.iter().map(field).collect();
        // A run has two stand-ins.
        argv.dedup_by(|second, first| second.count != Count::One && second.span == first.span && second == first);
        let Some(filling) = &started.filling else { return argv };
        let item = item(filling.starts.iter().map(|start| self.text(start)));
        let Some(marker) = &filling.marker else {
            // `find` runs no command without items, and `xargs` does.
            let count = if filling.is_delimited { Count::AtLeastOne } else { Count::Any };
            argv.push(Field { text: item, count, span: here });
            return argv;
        };
        for field in &mut argv {
            let start = field.text.start();
            let at = match field.text.known() {
                Some(known) => known.find(marker),
                // The marker may begin in what is known and end in what is not.
                None => Some(marker.first().and_then(|&first| start.find_byte(first)).unwrap_or(start.len())),
            };
            if let Some(at) = at {
                let mut text = Text::of(&start[..at]);
                text.push(&if field.text.known().is_some() { item.clone() } else { Text::ANY });
                field.text = text;
            }
        }
        argv
    }
}

/// What stands for an item that starts with one of `starts`.
fn item(starts: impl Iterator<Item = Text>) -> Text {
    let starts: Choices = starts.map(|start| Text::Starts(start.start().to_vec())).collect();
    if starts.texts().is_empty() { Text::ANY } else { starts.blended() }
}

/// Whether no program takes a word that starts like this for an option or an operator.
fn is_inert(word: &[u8]) -> bool {
    word.first().is_some_and(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"./_~".contains(byte))
}
