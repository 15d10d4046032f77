//! The programs that one shell has: wentle's own and the host's.

use std::collections::BTreeMap;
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
}

impl Programs {
    pub fn add(&mut self, command: CustomCommand) {
        self.custom.insert(command.name.clone().into_bytes(), Arc::new(command));
    }

    pub fn find(&self, name: &[u8]) -> Option<Installed> {
        self.custom.get(name).cloned().map(Installed::Custom).or_else(|| own(name))
    }

    /// What is in `/usr/bin`, in byte order.
    pub fn names(&self) -> Vec<&str> {
        let custom = self.custom.values().map(|command| command.name.as_str());
        let mut names: Vec<_> = BY_NAME.values().map(|spec| spec.name).chain(SHELLS).chain(custom).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    pub fn custom(&self) -> impl Iterator<Item = &CustomCommand> {
        self.custom.values().map(Arc::as_ref)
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
        Ok(())
    }
}

fn own(name: &[u8]) -> Option<Installed> {
    let shell = || SHELLS.iter().any(|shell| shell.as_bytes() == name).then_some(Installed::Shell);
    BY_NAME.get(name).copied().map(Installed::Program).or_else(shell)
}
