//! Finds the supported options that no passing case uses.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use wentle::Shell;
use wentle_commands::{PROGRAMS, Spec, rows_used};

use super::builtin_options::LettersUsed;
use super::stage::Command;
use crate::error::Result;

#[derive(Default)]
pub struct OptionsUsed {
    /// Rows of option tables, by their program's name.
    rows: Mutex<HashSet<(&'static str, usize)>>,
    letters: LettersUsed,
}

/// Every program that has an original to be recorded from, by name.
pub fn programs() -> Vec<&'static Spec> {
    let mut programs = PROGRAMS.to_vec();
    programs.retain(|spec| spec.introduction.is_none());
    programs.sort_by_key(|spec| spec.name);
    programs
}

impl OptionsUsed {
    /// Notes the options of one call's commands, which are in the order in which they started.
    pub fn add(&self, commands: &[Command]) {
        self.letters.add(commands);
        let mut used = self.rows.lock().unwrap_or_else(PoisonError::into_inner);
        for (index, command) in commands.iter().enumerate() {
            if let Some(spec) = PROGRAMS.iter().find(|spec| spec.name == command.name) {
                let rows = rows_used(spec.options, own_args(command, commands.get(index + 1)));
                used.extend(rows.into_iter().map(|row| (spec.name, row)));
            }
        }
    }

    /// The options of the programs and builtins named, or of all, that were never noted, as in `ls -Z`.
    pub fn missing(&self, shell: Shell, names: &[String]) -> Result<Vec<String>> {
        let used = self.rows.lock().unwrap_or_else(PoisonError::into_inner);
        let mut missing = self.letters.missing(shell, names)?;
        for spec in programs().into_iter().filter(|spec| names.is_empty() || names.iter().any(|name| name == spec.name))
        {
            let unused = spec.options.iter().enumerate().filter(|&(row, _)| !used.contains(&(spec.name, row)));
            let unused = unused.filter(|(_, option)| option.is_supported());
            missing.extend(unused.map(|(_, option)| format!("{} {}", spec.name, option.spelling())));
        }
        Ok(missing)
    }
}

/// Leaves out the words that a command has passed on: in `xargs grep -n`, the `-n` is no option of `xargs`.
fn own_args<'a>(command: &'a Command, next: Option<&Command>) -> &'a [Vec<u8>] {
    let passed_on = next.and_then(|next| command.args.iter().position(|word| word == next.name.as_bytes()));
    &command.args[..passed_on.unwrap_or(command.args.len())]
}
