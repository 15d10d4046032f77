//! Finds the options in the builtins' usage lines that no passing case uses.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use wentle::Shell;

use super::stage::Command;
use crate::error::Result;

/// The options that no recording can match: those of `help` print wentle's own text, and the others stop the call.
const EXEMPT: [(&str, &str); 5] =
    [("help", "dm"), ("bind", "lpsvPSVXfqu"), ("compgen", "s"), ("enable", "f"), ("suspend", "f")];

/// Each letter that a command was given after a `-` or a `+`, by the command's name.
#[derive(Default)]
pub struct LettersUsed(Mutex<HashSet<(String, u8)>>);

impl LettersUsed {
    pub fn add(&self, commands: &[Command]) {
        let mut used = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for Command { name, args } in commands {
            let clusters = args.iter().filter_map(|word| word.strip_prefix(b"-").or_else(|| word.strip_prefix(b"+")));
            let letters = clusters.flat_map(|cluster| cluster.iter().take_while(|byte| byte.is_ascii_alphabetic()));
            used.extend(letters.map(|&letter| (own_name(name).to_owned(), letter)));
        }
    }

    /// The options of the builtins named, or of all, that were never noted, as in `read -e`.
    pub fn missing(&self, mut shell: Shell, names: &[String]) -> Result<Vec<String>> {
        let used = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let usages = shell.run("set -f; help -s $(compgen -b)")?.text();
        let mut missing = Vec::new();
        for (name, usage) in usages.lines().filter_map(|line| line.split_once(": ")) {
            let is_wanted = |letter: &u8| {
                !used.contains(&(own_name(name).to_owned(), *letter))
                    && !EXEMPT.iter().any(|(other, letters)| *other == name && letters.as_bytes().contains(letter))
            };
            if names.is_empty() || names.iter().any(|wanted| wanted == name) {
                missing
                    .extend(letters(usage).filter(is_wanted).map(|letter| format!("{name} -{}", char::from(letter))));
            }
        }
        missing.sort_unstable();
        missing.dedup();
        Ok(missing)
    }
}

/// The option letters of a usage line. `-sigspec` stands for a signal, and `-N` for a number.
fn letters(usage: &str) -> impl Iterator<Item = u8> {
    let clusters = usage.split([' ', '[', ']', '|']).filter_map(|word| word.strip_prefix('-'));
    clusters.filter(|&cluster| !matches!(cluster, "sigspec" | "N")).flat_map(str::bytes).filter(u8::is_ascii_alphabetic)
}

/// The first name of a builtin that has two.
fn own_name(name: &str) -> &str {
    match name {
        "readarray" => "mapfile",
        "typeset" => "declare",
        _ => name,
    }
}
