//! Putting a file or a tree under another name, for `cp`, `mv` and `install`.
//!
//! Each source takes two steps: `existing` decides about whatever has the new name, and then `create` or `rename`
//! does the work.

mod create;
mod existing;
mod rename;
mod settings;

use foldhash::{HashMap, HashSet};
use wentle_runtime::{Halt, Reservation, Stop};
use wentle_vfs::{Errno, Metadata, Sys, path};

use self::existing::Vacancy;
pub(crate) use self::settings::{Attributes, Method, Mode, Removing, Settings, Update};
use crate::common::backup::Backup;
use crate::common::destination::ends_in_dots;
use crate::common::prompt::Prompt;
use crate::common::walk::Links;
use crate::{Context, Failure, Result, bytes};

/// Copies or moves the sources of one command, and remembers enough to keep one from destroying another.
pub(crate) struct Copier<'c, 'a> {
    pub cx: &'c mut Context<'a>,
    settings: Settings,
    backup: Option<Backup>,
    prompt: Prompt<'a>,
    /// The operands that have been read, by inode.
    sources: HashSet<u64>,
    /// What the operands have become, by inode.
    results: HashSet<u64>,
    /// Where each directory was copied to, and under `-aL` each file.
    copies: HashMap<u64, Vec<u8>>,
    /// The directories that the copy is in.
    ancestors: Vec<u64>,
    /// The first directory that was made for each operand. To meet one among the sources is to copy into oneself.
    first_made: HashSet<u64>,
    operand: Operand,
    memory: Reservation,
}

/// The operand that is being copied.
#[derive(Default)]
struct Operand {
    from: Vec<u8>,
    to: Vec<u8>,
    has_made_directory: bool,
    met_itself: bool,
    has_failed: bool,
}

/// One file on its way.
#[derive(Clone, Copy)]
struct Item<'p> {
    from: &'p [u8],
    to: &'p [u8],
    source: &'p Metadata,
    depth: usize,
}

/// Why one file is given up.
enum Trouble {
    /// It failed, and this is the message.
    Error(Vec<u8>),
    /// It failed, and there is nothing more to say.
    Declined,
    /// The program ends.
    Fatal(Failure),
}

type Step<T = ()> = Result<T, Trouble>;

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self::Fatal(failure)
    }
}

impl From<Stop> for Trouble {
    fn from(stop: Stop) -> Self {
        Self::Fatal(stop.into())
    }
}

impl From<Halt> for Trouble {
    fn from(halt: Halt) -> Self {
        Self::Fatal(halt.into())
    }
}

impl<'c, 'a> Copier<'c, 'a> {
    pub fn new(cx: &'c mut Context<'a>, settings: Settings, backup: Option<Backup>) -> Self {
        let (prompt, memory) = (Prompt::new(cx), cx.reservation());
        let (sources, results, copies, ancestors, first_made, operand) = Default::default();
        Self { cx, settings, backup, prompt, sources, results, copies, ancestors, first_made, operand, memory }
    }

    /// Copies or moves one operand, and says whether all went well. What did not has been reported.
    pub fn transfer(&mut self, from: &[u8], to: &[u8]) -> Result<bool> {
        self.operand = Operand { from: from.to_vec(), to: to.to_vec(), ..Operand::default() };
        self.visit(from, to, None, 0)?;
        Ok(!self.operand.has_failed)
    }

    /// Transfers one file, whose `lstat` may be `known`, and reports its trouble.
    fn visit(&mut self, from: &[u8], to: &[u8], known: Option<Metadata>, depth: usize) -> Result<()> {
        self.cx.task.tick()?;
        let result = self.cx.budget().deeper(|| {
            let source = &match known {
                Some(known) if !known.is_link() => known,
                _ => self.attempt("cannot stat", from, self.stat(from, self.follows(depth)))?,
            };
            self.process(Item { from, to, source, depth })
        });
        self.report(result)
    }

    fn process(&mut self, item: Item<'_>) -> Step {
        if item.source.is_dir() && !self.settings.is_recursive {
            let reason = if self.settings.method == Method::Install { "" } else { "-r not specified; " };
            return Err(Trouble::Error(bytes![reason, "omitting directory ", self.quote(item.from)]));
        }
        if self.settings.method == Method::HardLink {
            return Err(Failure::unsupported("`cp -l`", "there are no hard links; a plain copy takes no space").into());
        }
        if item.depth == 0 && self.is_repeated(item)? {
            return Ok(self.cx.warn(bytes![
                "warning: source file ",
                self.quote(item.from),
                " specified more than once"
            ])?);
        }
        if ends_in_dots(item.from)
            && matches!(self.settings.method, Method::Move | Method::Rename)
            && let Ok(existing) = self.cx.fs.lstat(item.to)?
            && existing.is_dir()
        {
            // The kernel refuses this, whichever directory is in the way, so nothing is backed up.
            return if self.may_replace(item, &existing)? { self.rename(item, &Vacancy::Free) } else { Ok(()) };
        }
        let Some(vacancy) = self.make_way(item)? else { return Ok(()) };
        let result = if self.settings.moves() && item.depth == 0 {
            self.rename(item, &vacancy)
        } else {
            self.create(item, &vacancy)
        };
        if result.is_err() {
            self.restore_backup(item, &vacancy)?;
        } else if item.depth == 0
            && let Ok(made) = self.cx.fs.lstat(item.to)?
        {
            self.results.insert(made.inode);
        }
        result
    }

    /// Whether `cp` has been given this very name before.
    fn is_repeated(&mut self, item: Item<'_>) -> Step<bool> {
        let is_copy = matches!(self.settings.method, Method::Copy | Method::Link);
        if !is_copy || item.source.is_dir() || self.backup.is_some() {
            return Ok(false);
        }
        Ok(self.cx.fs.lstat(item.from)?.is_ok_and(|name| !self.sources.insert(name.inode)))
    }

    fn restore_backup(&mut self, item: Item<'_>, vacancy: &Vacancy) -> Step {
        let (Vacancy::BackedUp(backup), false) = (vacancy, self.settings.moves()) else { return Ok(()) };
        self.attempt("cannot un-backup", item.to, self.cx.fs.rename(backup, item.to))?;
        self.tell(|this| bytes![this.quote(backup), " -> ", this.quote(item.to), " (unbackup)"])
    }

    fn report(&mut self, result: Step) -> Result<()> {
        self.operand.has_failed |= result.is_err();
        match result {
            Ok(()) | Err(Trouble::Declined) => Ok(()),
            Err(Trouble::Error(message)) => self.cx.warn(message),
            Err(Trouble::Fatal(failure)) => Err(failure),
        }
    }

    fn follows(&self, depth: usize) -> bool {
        self.settings.links == Links::Always || self.settings.links == Links::Root && depth == 0
    }

    fn stat(&self, path: &[u8], follows: bool) -> Sys<Metadata> {
        if follows { self.cx.fs.stat(path) } else { self.cx.fs.lstat(path) }
    }

    /// Whether two paths are the same name in the same directory.
    fn same_name(&self, one: &[u8], other: &[u8]) -> Step<bool> {
        Ok(path::file_name(one) == path::file_name(other) && self.same_file(path::parent(one), path::parent(other))?)
    }

    /// Whether two paths lead to the same file.
    fn same_file(&self, one: &[u8], other: &[u8]) -> Step<bool> {
        let (one, other) = (self.cx.fs.stat(one)?, self.cx.fs.stat(other)?);
        Ok(one.is_ok_and(|one| other.is_ok_and(|other| one.inode == other.inode)))
    }

    /// Turns the failure of a system call into `action 'path': reason`.
    fn attempt<T>(&self, action: &str, path: &[u8], result: Sys<T>) -> Step<T> {
        result?.map_err(|errno| self.failed(action, path, errno))
    }

    fn failed(&self, action: &str, path: &[u8], errno: Errno) -> Trouble {
        Trouble::Error(self.cx.charset.failed_action(action, path, errno).into())
    }

    /// A message that names two files, each after some words.
    fn about_both(&self, [before, between, after]: [&str; 3], one: &[u8], other: &[u8]) -> Trouble {
        Trouble::Error(bytes![before, self.quote(one), between, self.quote(other), after])
    }

    /// Prints a line under `-v`.
    fn tell(&mut self, line: impl FnOnce(&Self) -> Vec<u8>) -> Step {
        if self.settings.is_verbose {
            let line = line(self);
            self.cx.out.write(bytes![line, "\n"])?;
        }
        Ok(())
    }

    /// Prints `'from' -> 'to'` under `-v`.
    fn tell_transfer(&mut self, verb: &str, item: Item<'_>, vacancy: &Vacancy) -> Step {
        self.tell(|this| {
            let backup = match vacancy {
                Vacancy::BackedUp(name) => bytes![" (backup: ", this.quote(name), ")"],
                _ => Vec::new(),
            };
            bytes![verb, this.quote(item.from), " -> ", this.quote(item.to), backup]
        })
    }

    fn quote(&self, path: &[u8]) -> String {
        self.cx.charset.quote_always(path)
    }
}
