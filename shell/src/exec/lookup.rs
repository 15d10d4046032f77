//! Finds the file that a command's name stands for, and remembers it as `hash` shows.

use std::rc::Rc;

use wentle_vfs::{Errno, Permission, path};

use super::{Flow, Interpreter};
use crate::options::Opt;
use crate::programs::Installed;
use crate::variables::Charge;
use crate::variables::ScopeKind;

/// Where `command -p` looks, and `execvp` when there is no `PATH`.
pub const STANDARD_PATH: &[u8] = b"/bin:/usr/bin";

/// What a file that can be executed is.
pub(super) enum Executable {
    Installed(Installed),
    Script,
}

/// The places of the programs that have been run.
#[derive(Clone, Default)]
pub struct Hashed(Option<Rc<Table>>);

#[derive(Clone)]
struct Table {
    /// The entries hold only while `PATH` is this.
    search_path: Vec<u8>,
    entries: Vec<Entry>,
}

#[derive(Clone)]
pub struct Entry {
    pub name: Vec<u8>,
    pub path: Vec<u8>,
    _charge: Charge,
    pub hits: u32,
}

impl Interpreter<'_> {
    fn search_path(&self) -> &[u8] {
        self.state.variables.value(b"PATH").unwrap_or_default()
    }

    /// The remembered programs, from the oldest to the newest.
    pub fn hashed(&self) -> &[Entry] {
        let table = self.now.hashed.0.as_deref().filter(|table| table.search_path == self.search_path());
        table.map_or(&[], |table| &table.entries)
    }

    pub fn hashed_mut(&mut self) -> &mut Vec<Entry> {
        if self.hashed().is_empty() {
            self.now.hashed.0 = None;
        }
        let search_path = self.state.variables.value(b"PATH").unwrap_or_default();
        let empty = || Rc::new(Table { search_path: search_path.to_vec(), entries: Vec::new() });
        &mut Rc::make_mut(self.now.hashed.0.get_or_insert_with(empty)).entries
    }

    /// The remembered place of `name`. Asking counts as a hit.
    pub fn recall(&mut self, name: &[u8]) -> Option<Vec<u8>> {
        let index = self.hashed().iter().position(|entry| entry.name == name).filter(|_| self.is_on(Opt::HashAll))?;
        let entry = &mut self.hashed_mut()[index];
        entry.hits = entry.hits.saturating_add(1);
        Some(entry.path.clone())
    }

    pub fn remember(&mut self, name: &[u8], path: &[u8], hits: u32) {
        let _charge = self.state.variables.meter().charge(size_of::<Entry>() + name.len() + path.len());
        let entry = Entry { name: name.to_vec(), path: path.to_vec(), hits, _charge };
        let entries = self.hashed_mut();
        match entries.iter_mut().find(|old| old.name == name) {
            Some(old) => *old = entry,
            None => entries.push(entry),
        }
    }

    /// The file that the shell would execute for `name`. It may be missing if `name` was not searched for.
    pub(super) fn locate(&mut self, name: &[u8]) -> Flow<Option<Vec<u8>>> {
        if name.contains(&b'/') || self.search_path().is_empty() {
            return Ok(Some(name.to_vec()));
        }
        let variables = &self.state.variables;
        let is_temporary = variables
            .find(b"PATH")
            .is_some_and(|(level, _)| level == variables.innermost() && variables.kind(level) == ScopeKind::Temporary);
        if is_temporary {
            self.now.hashed = Hashed::default();
        }
        let is_hashing = self.is_on(Opt::HashAll) && !is_temporary;
        let is_checking = self.is_on(Opt::CheckHash) || self.is_on(Opt::Posix);
        if let Some(path) = if is_hashing { self.recall(name) } else { None }
            && (!is_checking || self.is_executable(&path)?)
        {
            return Ok(Some(path));
        }
        let found = self.search(name, None)?;
        if let Some(path) = found.as_ref().filter(|_| is_hashing) {
            self.remember(name, path, 1);
        }
        Ok(found)
    }

    /// The first executable file called `name` in `directories` or else `PATH`, or failing that the first plain one.
    pub fn search(&self, name: &[u8], directories: Option<&[u8]>) -> Flow<Option<Vec<u8>>> {
        let mut plain = None;
        for candidate in self.candidates(name, directories) {
            self.task.tick()?;
            if self.is_ignored_program(&candidate)? {
                continue;
            }
            match self.examine(&candidate)? {
                Ok(_) => return Ok(Some(candidate)),
                Err(Errno::Denied) if plain.is_none() && self.is_file(&candidate)? => plain = Some(candidate),
                Err(_) => {}
            }
        }
        Ok(plain)
    }

    /// `name` in each of `directories`, or else of `PATH`.
    pub fn candidates<'a>(&'a self, name: &'a [u8], directories: Option<&'a [u8]>) -> impl Iterator<Item = Vec<u8>> {
        let directories = directories.unwrap_or_else(|| self.search_path());
        directories.split(|&byte| byte == b':').filter(move |_| !name.is_empty()).map(move |directory| {
            let home = || self.state.variables.value(b"HOME").filter(|_| !self.is_on(Opt::Posix));
            match directory {
                [] => path::join(b".", name),
                [b'~', rest @ ..] if let ([] | [b'/', ..], Some(home)) = (rest, home()) => {
                    path::join(&[home, rest].concat(), name)
                }
                _ => path::join(directory, name),
            }
        })
    }

    /// Whether `EXECIGNORE` hides `path` from a search of `PATH`.
    pub fn is_ignored_program(&self, path: &[u8]) -> Flow<bool> {
        self.matches_list(self.state.variables.value(b"EXECIGNORE").unwrap_or_default(), path)
    }

    pub fn is_executable(&self, path: &[u8]) -> Flow<bool> {
        Ok(self.examine(path)?.is_ok())
    }

    /// Whether something other than a directory is at `path`.
    pub fn is_file(&self, path: &[u8]) -> Flow<bool> {
        self.with_fs(|fs| Ok(fs.stat(path)?.is_ok_and(|metadata| !metadata.is_dir())))
    }

    /// The checks of `execve`. A directory gives `EISDIR`, as bash words it.
    pub(super) fn examine(&self, path: &[u8]) -> Flow<Result<Executable, Errno>> {
        if let Some(name) = in_bin(path) {
            return Ok(self.installed(name).ok_or(Errno::NotFound));
        }
        self.with_fs(|fs| {
            match fs.stat(path)? {
                Ok(metadata) if metadata.is_dir() => return Ok(Err(Errno::IsDirectory)),
                Ok(metadata) if !metadata.is_file() => return Ok(Err(Errno::Denied)),
                Ok(_) => {}
                Err(errno) => return Ok(Err(errno)),
            }
            if let Err(errno) = fs.may(path, Permission::Execute)? {
                return Ok(Err(errno));
            }
            let program = |physical: Vec<u8>| self.installed(in_bin(&physical)?);
            Ok(fs.canonicalize(path)?.map(|physical| program(physical).unwrap_or(Executable::Script)))
        })
    }

    /// Whether `path` is plainly that of a program, which has no content to read.
    pub fn is_program(&self, path: &[u8]) -> bool {
        in_bin(path).is_some_and(|name| self.installed(name).is_some())
    }

    fn installed(&self, name: &[u8]) -> Option<Executable> {
        self.call.setup.programs.find(name).map(Executable::Installed)
    }
}

/// The name of the program, if `path` is plainly one in `/usr/bin`.
pub fn in_bin(path: &[u8]) -> Option<&[u8]> {
    let name = path.strip_prefix(b"/usr").unwrap_or(path).strip_prefix(b"/bin/")?;
    (!name.contains(&b'/') && !matches!(name, b"" | b"." | b"..")).then_some(name)
}
