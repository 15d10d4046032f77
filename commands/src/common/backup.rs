//! The backups that `cp`, `mv`, `ln` and `install` make of what they replace.

use wentle_vfs::{Access, Errno, Sys, path};

use crate::{Args, Context, Effects, Result, bytes};

/// What `-b`, `--backup` and `--suffix` ask for. The environment fills in the rest.
#[derive(Default)]
pub(crate) struct BackupOptions {
    is_wanted: bool,
    control: Option<Vec<u8>>,
    suffix: Option<Vec<u8>>,
}

/// How backups are named.
pub(crate) struct Backup {
    naming: Naming,
    suffix: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Naming {
    Simple,
    /// Numbered if the file has a numbered backup already.
    Existing,
    Numbered,
}

const CONTROLS: &[(&str, Option<Naming>)] = &[
    ("none", None),
    ("off", None),
    ("simple", Some(Naming::Simple)),
    ("never", Some(Naming::Simple)),
    ("existing", Some(Naming::Existing)),
    ("nil", Some(Naming::Existing)),
    ("numbered", Some(Naming::Numbered)),
    ("t", Some(Naming::Numbered)),
];

impl BackupOptions {
    /// `-b` or `--backup[=CONTROL]`.
    pub fn enable(&mut self, control: Option<&[u8]>) {
        self.is_wanted = true;
        self.control = control.map(<[u8]>::to_vec).or(self.control.take());
    }

    /// `--suffix`, which asks for backups too.
    pub fn set_suffix(&mut self, suffix: &[u8]) {
        self.is_wanted = true;
        self.suffix = Some(suffix.to_vec());
    }

    pub fn is_wanted(&self) -> bool {
        self.is_wanted
    }

    pub fn effects(&self, effects: &mut Effects) {
        if self.is_wanted {
            effects.unknown_paths(Access::Write, "the backups");
        }
    }

    /// How to name backups, if any are to be made.
    pub fn resolve(&self, cx: &Context<'_>) -> Result<Option<Backup>> {
        if !self.is_wanted {
            return Ok(None);
        }
        let (origin, control) = match &self.control {
            Some(control) if !control.is_empty() => ("backup type", control.clone()),
            _ => ("$VERSION_CONTROL", cx.var("VERSION_CONTROL").unwrap_or_default()),
        };
        let args = Args { program: cx.name().as_bytes(), words: &[], charset: cx.charset };
        let naming = if control.is_empty() { Some(Naming::Existing) } else { args.choice(origin, &control, CONTROLS)? };
        let suffix = self.suffix.clone().or_else(|| cx.var("SIMPLE_BACKUP_SUFFIX"));
        let suffix = suffix.filter(|suffix| !suffix.is_empty() && !suffix.contains(&b'/')).unwrap_or(b"~".to_vec());
        Ok(naming.map(|naming| Backup { naming, suffix }))
    }
}

impl Backup {
    pub fn numbered() -> Self {
        Self { naming: Naming::Numbered, suffix: Vec::new() }
    }

    /// Whether a backup never replaces an older one.
    pub fn is_numbered(&self) -> bool {
        self.naming == Naming::Numbered
    }

    /// The name of a backup of `file` that has no number.
    pub fn simple_name(&self, file: &[u8]) -> Vec<u8> {
        bytes![path::trim_slashes(file), self.suffix]
    }

    /// The name of the next backup of `file`.
    pub fn name(&self, cx: &Context<'_>, file: &[u8]) -> Sys<Vec<u8>> {
        let mut last = None;
        if self.naming != Naming::Simple {
            let prefix = bytes![path::file_name(file), ".~"];
            let entries = cx.fs.read_dir(path::parent(file))?.unwrap_or_default();
            last = entries.iter().filter_map(|entry| number(entry.name.strip_prefix(&prefix[..])?)).max();
        }
        Ok(match last.or(self.is_numbered().then_some(0)).map(|last| last.checked_add(1)) {
            Some(Some(next)) => Ok(bytes![path::trim_slashes(file), ".~", next.to_string(), "~"]),
            Some(None) => Err(Errno::NameTooLong),
            None => Ok(self.simple_name(file)),
        })
    }

    /// Renames `file` to its next backup, and gives that name.
    pub fn make(&self, cx: &Context<'_>, file: &[u8]) -> Sys<Vec<u8>> {
        match self.name(cx, file)? {
            Ok(name) => Ok(cx.fs.rename(file, &name)?.map(|()| name)),
            Err(errno) => Ok(Err(errno)),
        }
    }
}

/// The number in the `12~` that ends a numbered backup's name.
fn number(ending: &[u8]) -> Option<u128> {
    let [digits @ .., b'~'] = ending else { return None };
    let [b'1'..=b'9', ..] = digits else { return None };
    str::from_utf8(digits).ok()?.parse().ok()
}
