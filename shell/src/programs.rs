//! The programs that one shell has: wentle's own and the host's, less those that the host has turned off.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use wentle_commands::{PROGRAMS, Spec};

use crate::exec::SHELLS;
use crate::{BuildError, CustomCommand, builtins};

static BY_NAME: LazyLock<BTreeMap<&'static [u8], &'static Spec>> =
    LazyLock::new(|| PROGRAMS.iter().map(|spec| (spec.name.as_bytes(), *spec)).collect());

/// What a name in `/usr/bin` is.
#[derive(Clone)]
pub enum Installed {
    Program(&'static Spec),
    /// `bash` or `sh`.
    Shell,
    Custom(Arc<CustomCommand>),
}

#[derive(Clone, Default)]
pub struct Programs {
    custom: BTreeMap<Vec<u8>, Arc<CustomCommand>>,
    removed: BTreeSet<String>,
    /// If set, wentle's other programs are off.
    allowed: Option<BTreeSet<String>>,
}

impl Programs {
    pub fn add(&mut self, command: CustomCommand) {
        self.custom.insert(command.name.clone().into_bytes(), Arc::new(command));
    }

    pub fn remove(&mut self, names: impl Iterator<Item = String>) {
        self.removed.extend(names);
    }

    pub fn allow(&mut self, names: impl Iterator<Item = String>) {
        self.allowed.get_or_insert_default().extend(names);
    }

    pub fn find(&self, name: &[u8]) -> Option<Installed> {
        self.known(name).filter(|found| self.is_on(name, found))
    }

    pub fn is_turned_off(&self, name: &[u8]) -> bool {
        self.known(name).is_some_and(|found| !self.is_on(name, &found))
    }

    fn known(&self, name: &[u8]) -> Option<Installed> {
        self.custom.get(name).cloned().map(Installed::Custom).or_else(|| own(name))
    }

    fn is_on(&self, name: &[u8], found: &Installed) -> bool {
        let is_in = |names: &BTreeSet<String>| str::from_utf8(name).is_ok_and(|name| names.contains(name));
        !is_in(&self.removed) && (matches!(found, Installed::Custom(_)) || self.allowed.as_ref().is_none_or(is_in))
    }

    /// What is in `/usr/bin`, in byte order.
    pub fn names(&self) -> Vec<&str> {
        let custom = self.custom.values().map(|command| command.name.as_str());
        let mut names: Vec<_> = BY_NAME.values().map(|spec| spec.name).chain(SHELLS).chain(custom).collect();
        names.retain(|name| !self.is_turned_off(name.as_bytes()));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// A line for each program that only wentle has, unless the host has turned it off or replaced it.
    pub fn introductions(&self) -> impl Iterator<Item = &'static str> {
        let is_there = |spec: &&&Spec| matches!(self.find(spec.name.as_bytes()), Some(Installed::Program(_)));
        PROGRAMS.iter().filter(is_there).filter_map(|spec| spec.introduction)
    }

    pub fn custom(&self) -> impl Iterator<Item = &CustomCommand> {
        self.custom.values().map(Arc::as_ref).filter(|command| !self.removed.contains(&command.name))
    }

    pub fn check(&self) -> Result<(), BuildError> {
        let refuse = |name: &str, reason| Err(BuildError::Command { name: name.to_owned(), reason });
        for name in self.custom.values().map(|command| &command.name) {
            if !name.starts_with(char::is_alphanumeric)
                || name.contains(|c: char| !c.is_alphanumeric() && !"._-".contains(c))
            {
                return refuse(name, "a name is letters and digits, with `.`, `_` or `-` after the first");
            } else if builtins::find(name.as_bytes()).is_some() {
                return refuse(name, "a builtin has that name, and would run in its place");
            }
        }
        for name in self.removed.iter().chain(self.allowed.iter().flatten()) {
            let is_builtin = builtins::find(name.as_bytes()).is_some();
            if is_builtin && self.removed.contains(name) {
                return refuse(name, "a builtin cannot be removed; deny it in a hook");
            } else if !is_builtin && self.known(name.as_bytes()).is_none() {
                return refuse(name, "there is no such command");
            }
        }
        Ok(())
    }
}

fn own(name: &[u8]) -> Option<Installed> {
    let shell = || SHELLS.iter().any(|shell| shell.as_bytes() == name).then_some(Installed::Shell);
    BY_NAME.get(name).copied().map(Installed::Program).or_else(shell)
}
