//! Moves a source: by one rename if it can be, or else by a copy and a removal.

use wentle_runtime::Stop;
use wentle_vfs::{Errno, Sys, path};

use super::{Copier, Item, Method, Step, Vacancy};
use crate::bytes;
use crate::common::destination::ends_in_dots;
use crate::common::remove::{Directories, Removal};

impl Copier<'_, '_> {
    pub(super) fn rename(&mut self, item: Item<'_>, vacancy: &Vacancy) -> Step {
        if self.settings.method == Method::Exchange {
            return self.exchange(item, vacancy);
        }
        let (from, to) = (item.from, item.to);
        if self.shows_crossing(item)? {
            return self.carry_over(item, vacancy);
        }
        let is_refused = self.settings.method == Method::Rename && self.crosses(item, &[b"/tmp", b"/dev", b"/usr"])?;
        Err(match if is_refused { Err(Errno::CrossDevice) } else { self.cx.fs.rename(from, to)? } {
            Ok(()) => return self.tell_transfer("renamed ", item, vacancy),
            Err(Errno::Invalid) if !self.sources.insert(item.source.inode) => {
                let name = self.quote(from);
                return Ok(self.cx.warn(bytes!["warning: source directory ", name, " specified more than once"])?);
            }
            Err(Errno::Invalid) => self.about_both(["cannot move ", " to a subdirectory of itself, ", ""], from, to),
            Err(errno @ (Errno::Exists | Errno::IsDirectory | Errno::NotEmpty)) => {
                self.failed("cannot overwrite", to, errno)
            }
            Err(errno) => self.about_both(["cannot move ", " to ", &format!(": {errno}")], from, to),
        })
    }

    /// In the reference, `/tmp` is a filesystem of its own. Only `-v` shows that, so without it a rename will do.
    fn shows_crossing(&self, item: Item<'_>) -> Step<bool> {
        let would_show = self.settings.is_verbose && self.settings.method == Method::Move && !ends_in_dots(item.from);
        Ok(would_show && self.crosses(item, &[b"/tmp"])?)
    }

    /// Whether the move goes into or out of one of the filesystems at `roots`.
    fn crosses(&self, item: Item<'_>, roots: &[&[u8]]) -> Step<bool> {
        let root_of = |name| -> Sys<Option<usize>> {
            let parent = self.cx.fs.canonicalize(path::parent(name))?;
            Ok(parent.map(|parent| roots.iter().position(|root| path::is_within(&parent, root))))
        };
        Ok(matches!((root_of(item.from)?, root_of(item.to)?), (Ok(from), Ok(to)) if from != to))
    }

    /// Copies to another filesystem, and removes the source only if all of it arrived.
    fn carry_over(&mut self, item: Item<'_>, vacancy: &Vacancy) -> Step {
        let fs = self.cx.fs;
        if *vacancy == Vacancy::Taken
            && let Err(errno) = if item.source.is_dir() { fs.remove_dir(item.to)? } else { fs.remove_file(item.to)? }
        {
            let reason = format!("; unable to remove target: {errno}");
            return Err(self.about_both(["inter-device move failed: ", " to ", &reason], item.from, item.to));
        }
        self.create(item, if *vacancy == Vacancy::Taken { &Vacancy::Free } else { vacancy })?;
        if !self.operand.has_failed {
            let is_verbose = self.settings.is_verbose;
            let removal = Removal { directories: Directories::All, is_verbose, ..Removal::default() };
            removal.remove(self.cx, &mut self.prompt, item.from)?;
        }
        Ok(())
    }

    fn exchange(&mut self, item: Item<'_>, vacancy: &Vacancy) -> Step {
        let reason = match (*vacancy == Vacancy::Taken).then(|| self.swap(item.from, item.to)).transpose()? {
            Some(Ok(())) => {
                return self.tell(|it| bytes!["exchanged ", it.quote(item.from), " <-> ", it.quote(item.to)]);
            }
            Some(Err(Errno::Invalid)) => ": Operation not supported".to_owned(),
            Some(Err(errno)) => format!(": {errno}"),
            None => ": Unknown error -1".to_owned(),
        };
        Err(self.about_both(["cannot exchange ", " and ", &reason], item.from, item.to))
    }

    /// Swaps two names by way of a third. Nobody sees the steps, since a call commits as a whole.
    fn swap(&self, one: &[u8], other: &[u8]) -> Sys<()> {
        let fs = self.cx.fs;
        let physical = |name| -> Sys<Vec<u8>> {
            Ok(fs.canonicalize(path::parent(name))?.map(|parent| path::join(&parent, path::file_name(name))))
        };
        let (one, other) = match (physical(one)?, physical(other)?) {
            (Ok(one), Ok(other)) if path::is_within(&one, &other) || path::is_within(&other, &one) => {
                return Ok(Err(Errno::Invalid));
            }
            (Ok(one), Ok(other)) => (one, other),
            (Err(errno), _) | (_, Err(errno)) => return Ok(Err(errno)),
        };
        let mut spare = path::join(path::parent(&other), b".exchange");
        while fs.lstat(&spare)?.is_ok() {
            spare.push(b'~');
        }
        let steps = [(&other, &spare), (&one, &other), (&spare, &one)];
        for (done, (from, to)) in steps.iter().enumerate() {
            if let Err(errno) = fs.rename(from, to)? {
                for (from, to) in steps[..done].iter().rev() {
                    if fs.rename(to, from)?.is_err() {
                        return Err(Stop::unsupported("`mv --exchange` across access rules", "use cp"));
                    }
                }
                return Ok(Err(errno));
            }
        }
        Ok(Ok(()))
    }
}
