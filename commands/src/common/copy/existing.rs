//! Decides about the file that has the destination's name: whether it may go, and whether it is backed up.

use wentle_vfs::{Errno, Kind, Metadata, Permission, path};

use super::{Copier, Item, Method, Removing, Step, Trouble, Update};
use crate::bytes;
use crate::common::destination::ends_in_dots;
use crate::common::mode::permission_letters;
use crate::common::walk::Links;

/// The state of a destination that may be used.
#[derive(PartialEq)]
pub(super) enum Vacancy {
    Free,
    /// It is free, since its file now has this name.
    BackedUp(Vec<u8>),
    /// Its file is to be written to, merged with or replaced.
    Taken,
}

impl Copier<'_, '_> {
    /// Gets the destination ready, or gives `None` if the source is to be skipped.
    pub(super) fn make_way(&mut self, item: Item<'_>) -> Step<Option<Vacancy>> {
        let existing = match self.stat(item.to, self.writes_through_links(item))? {
            Ok(existing) => existing,
            Err(Errno::NotFound) => return Ok(Some(Vacancy::Free)),
            Err(Errno::Loop) if self.settings.removing == Removing::IfUnwritable => return Ok(Some(Vacancy::Taken)),
            Err(errno) => return Err(self.failed("cannot stat", item.to, errno)),
        };
        if !self.may_replace(item, &existing)? {
            return Ok(None);
        }
        self.check_kinds(item, &existing)?;
        self.spare_earlier_results(item, &existing)?;
        self.clear(item, &existing).map(Some)
    }

    pub(super) fn may_replace(&mut self, item: Item<'_>, existing: &Metadata) -> Step<bool> {
        if !self.settings.update.replaces_nothing() && self.is_same_file(item, existing)? {
            return Err(self.about_both(["", " and ", " are the same file"], item.from, item.to));
        }
        self.is_wanted(item, existing)
    }

    fn writes_through_links(&self, item: Item<'_>) -> bool {
        let settings = &self.settings;
        let is_written = match item.source.kind {
            Kind::File => true,
            Kind::Directory => settings.keeps_directory_links && settings.reads_special_files,
            Kind::Link => false,
            Kind::Device | Kind::Pipe => settings.reads_special_files,
        };
        is_written && settings.method == Method::Copy && self.backup.is_none() && settings.removing != Removing::Always
    }

    /// Whether going on would destroy the source, which is the destination or a link to it.
    fn is_same_file(&self, item: Item<'_>, existing: &Metadata) -> Step<bool> {
        let follows = self.settings.links != Links::Never;
        let (source, existing) = if !follows {
            (*item.source, *existing)
        } else if item.source.inode == existing.inode
            && let (Ok(source), Ok(existing)) = (self.cx.fs.lstat(item.from)?, self.cx.fs.lstat(item.to)?)
        {
            (source, existing)
        } else {
            return Ok(false);
        };
        let is_identical = source.inode == existing.inode;
        let replaces_links = self.settings.moves() || self.settings.removing == Removing::Always;
        if source.is_link() && existing.is_link() && (!follows || replaces_links) {
            return Ok(is_identical && !follows);
        }
        if self.backup.is_some() {
            let is_identical = is_identical && (!ends_in_dots(item.from) || self.same_name(item.from, item.to)?);
            return Ok(is_identical || follows && source.is_link() && !existing.is_link());
        }
        if existing.is_link() && (replaces_links || self.settings.method == Method::Link) {
            return Ok(false);
        }
        if ends_in_dots(item.to) && source.is_link() && self.settings.moves() {
            return Ok(false);
        }
        if source.is_link() || existing.is_link() { self.same_file(item.from, item.to) } else { Ok(is_identical) }
    }

    /// Applies `--update`, `-n` and `-i`. Directories are merged without asking, unless they are moved.
    fn is_wanted(&mut self, item: Item<'_>, existing: &Metadata) -> Step<bool> {
        if item.source.is_dir() && !self.settings.moves() {
            return Ok(true);
        }
        match self.settings.update {
            Update::None => return Ok(false),
            Update::NoneFail => return Err(Trouble::Error(bytes!["not replacing ", self.quote(item.to)])),
            Update::Older if !item.source.is_dir() && existing.modified >= item.source.modified => return Ok(false),
            Update::Older | Update::All => {}
        }
        if self.settings.asks {
            let question = self.question(item.to, existing)?;
            if !self.prompt.ask(self.cx, question)? {
                return Err(Trouble::Declined);
            }
        }
        Ok(true)
    }

    fn question(&self, to: &[u8], existing: &Metadata) -> Step<Vec<u8>> {
        if existing.is_link() || self.cx.fs.may(to, Permission::Write)?.is_ok() {
            return Ok(bytes!["overwrite ", self.quote(to)]);
        }
        let mode = bytes![format!("{:04o} (", existing.mode), permission_letters(existing.mode), ")"];
        Ok(if self.settings.moves() || self.settings.removing != Removing::Never {
            bytes!["replace ", self.quote(to), ", overriding mode ", mode]
        } else {
            bytes!["unwritable ", self.quote(to), " (mode ", mode[..4], ", ", mode[6..], "; try anyway"]
        })
    }

    fn check_kinds(&self, item: Item<'_>, existing: &Metadata) -> Step {
        let words = match (item.source.is_dir(), existing.is_dir()) {
            _ if self.backup.is_some() || self.settings.method == Method::Exchange => return Ok(()),
            (true, false) => ["cannot overwrite non-directory ", " with directory ", ""],
            (false, true) => ["cannot overwrite directory ", " with non-directory ", ""],
            _ => return Ok(()),
        };
        Err(self.about_both(words, item.to, item.from))
    }

    /// Keeps `cp a/x b/x dir` from losing the first `x`.
    fn spare_earlier_results(&self, item: Item<'_>, existing: &Metadata) -> Step {
        if item.depth > 0 || self.results.is_empty() || self.settings.method == Method::Exchange {
            return Ok(());
        }
        let Ok(name) = self.cx.fs.lstat(item.to)? else { return Ok(()) };
        if !self.results.contains(&name.inode) || name.is_dir() {
            return Ok(());
        }
        if name.inode != existing.inode {
            return Err(self.about_both(["will not copy ", " through just-created symlink ", ""], item.from, item.to));
        }
        if self.backup.as_ref().is_some_and(|backup| backup.is_numbered()) {
            return Ok(());
        }
        Err(self.about_both(["will not overwrite just-created ", " with ", ""], item.to, item.from))
    }

    /// Backs the destination up or removes it, where that is due.
    fn clear(&mut self, item: Item<'_>, existing: &Metadata) -> Step<Vacancy> {
        let moves = self.settings.moves();
        if let Some(backup) = self.backup.as_ref().filter(|_| !ends_in_dots(item.from) && (moves || !existing.is_dir()))
        {
            let name = backup.simple_name(item.to);
            let is_source = path::file_name(&name) == path::file_name(item.from) && self.same_file(&name, item.from)?;
            if is_source && !backup.is_numbered() {
                let outcome = if moves { " not moved" } else { " not copied" };
                return Err(self.about_both(["backing up ", " might destroy source;  ", outcome], item.to, item.from));
            }
            return self.attempt("cannot backup", item.to, backup.make(self.cx, item.to)).map(Vacancy::BackedUp);
        }
        let is_special = self.settings.links == Links::Never && !item.source.is_file() && !self.settings.omits_content;
        if existing.is_dir() || moves || !(self.settings.removing == Removing::Always || is_special) {
            return Ok(Vacancy::Taken);
        }
        self.remove_destination(item).map(|()| Vacancy::Free)
    }

    pub(super) fn remove_destination(&mut self, item: Item<'_>) -> Step {
        self.attempt("cannot remove", item.to, self.cx.fs.remove_file(item.to))?;
        self.tell(|this| bytes!["removed ", this.quote(item.to)])
    }
}
