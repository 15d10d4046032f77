//! Makes the copy of a file, a link or a directory, and gives it its attributes.

use wentle_vfs::{Errno, Follow, Kind, OpenMode, Sys, path};

use super::{Copier, Item, Method, Mode, Removing, Step, Trouble, Vacancy};
use crate::common::destination::below;
use crate::{Failure, Input, Output, Recover, bytes};

const OWNER: u32 = 0o700;

impl<'a> Copier<'_, 'a> {
    pub(super) fn create(&mut self, item: Item<'_>, vacancy: &Vacancy) -> Step {
        if item.source.is_dir() {
            return self.copy_directory(item, vacancy);
        }
        self.tell_transfer(if self.settings.moves() { "copied " } else { "" }, item, vacancy)?;
        if self.settings.keep.identity && self.follows(item.depth) && self.note_copy(item)?.is_some() {
            let what = format!("making {} a hard link to an earlier copy", self.quote(item.to));
            return Err(Failure::unsupported(what, "add --no-preserve=links").into());
        }
        match item.source.kind {
            _ if self.settings.method == Method::Link => self.link_to_source(item),
            Kind::Link => {
                let target = self.attempt("cannot read symbolic link", item.from, self.cx.fs.read_link(item.from))?;
                self.attempt("cannot create symbolic link", item.to, self.symlink(&target, item.to))?;
                self.keep_times(item, Follow::No)
            }
            Kind::Device if !self.settings.reads_special_files => {
                Err(self.failed("cannot create special file", item.to, Errno::NotPermitted))
            }
            Kind::Pipe if !self.settings.reads_special_files => {
                Err(Failure::unsupported("making a named pipe", "copy from it without -r").into())
            }
            _ => self.copy_file(item, vacancy),
        }
    }

    /// Remembers where a source goes, and gives where it went before.
    fn note_copy(&mut self, item: Item<'_>) -> Step<Option<Vec<u8>>> {
        if let Some(earlier) = self.copies.get(&item.source.inode) {
            return Ok(Some(earlier.clone()));
        }
        self.memory.grow(item.to.len() + size_of::<(u64, Vec<u8>)>())?;
        Ok(self.copies.insert(item.source.inode, item.to.to_vec()))
    }

    fn link_to_source(&mut self, item: Item<'_>) -> Step {
        let directory = path::parent(item.to);
        if !path::is_absolute(item.from) && self.cx.fs.stat(directory)?.is_ok() && !self.same_file(directory, b".")? {
            let name = self.cx.charset.quote_name(item.to);
            return Err(Trouble::Error(bytes![name, ": can make relative symbolic links only in current directory"]));
        }
        self.symlink(item.from, item.to)?.map_err(|errno| {
            self.about_both(["cannot create symbolic link ", " to ", &format!(": {errno}")], item.to, item.from)
        })
    }

    /// `symlink(2)`, which under `-f` replaces what is there.
    fn symlink(&self, target: &[u8], path: &[u8]) -> Sys<()> {
        match self.cx.fs.symlink(target, path)? {
            Err(Errno::Exists) if self.settings.removing != Removing::Never => match self.cx.fs.remove_file(path)? {
                Ok(()) => self.cx.fs.symlink(target, path),
                failed => Ok(failed),
            },
            other => Ok(other),
        }
    }

    fn copy_file(&mut self, item: Item<'_>, vacancy: &Vacancy) -> Step {
        let input = self
            .cx
            .open(item.from)?
            .map_err(|errno| Trouble::Error(bytes!["cannot open ", self.quote(item.from), " for reading: ", errno]))?;
        let mode = input.stream().file().map_or(item.source.mode, |file| file.own_mode());
        let (output, is_new) = self.open_destination(item, vacancy, mode)?;
        let is_file = output.stream().file().is_some();
        if !self.settings.omits_content {
            if self.settings.demands_clone {
                return Err(self.refuse_clone(item, is_new)?);
            }
            self.copy_content(item, input, output)?;
        }
        if is_file {
            self.keep_times(item, Follow::Yes)?;
        }
        if is_file && self.settings.keep.mode == Mode::Kept {
            self.attempt("preserving permissions for", item.to, self.cx.fs.set_mode(item.to, mode))?;
        }
        Ok(())
    }

    /// Opens the file to write to, and says whether it is new.
    fn open_destination(&mut self, item: Item<'_>, vacancy: &Vacancy, mode: u32) -> Step<(Output<'a>, bool)> {
        if *vacancy == Vacancy::Taken {
            let how = if self.settings.omits_content { OpenMode::WRITE.keep_content() } else { OpenMode::WRITE };
            match self.cx.create(item.to, how.no_create())? {
                Ok(output) => return Ok((output, false)),
                Err(Errno::NotFound) => {}
                Err(_) if self.settings.removing != Removing::Never => self.remove_destination(item)?,
                Err(errno) => return Err(self.failed("cannot create regular file", item.to, errno)),
            }
        }
        let mode = if self.settings.keep.mode == Mode::Fresh { 0o666 } else { mode & 0o777 };
        let errno = match self.cx.create(item.to, OpenMode::WRITE.exclusive().mode(mode))? {
            Ok(output) => return Ok((output, true)),
            Err(Errno::Exists) if self.cx.fs.read_link(item.to)?.is_ok() => {
                return Err(Trouble::Error(bytes!["not writing through dangling symlink ", self.quote(item.to)]));
            }
            Err(Errno::IsDirectory) if item.to.ends_with(b"/") => Errno::NotDirectory,
            Err(errno) => errno,
        };
        Err(self.failed("cannot create regular file", item.to, errno))
    }

    fn refuse_clone(&mut self, item: Item<'_>, is_new: bool) -> Step<Trouble> {
        if is_new {
            self.attempt("cannot remove", item.to, self.cx.fs.remove_file(item.to))?;
        }
        Ok(self.about_both(["failed to clone ", " from ", ": Operation not supported"], item.to, item.from))
    }

    fn copy_content(&mut self, item: Item<'_>, mut input: Input<'_>, mut output: Output<'_>) -> Step {
        if let Some((from, to)) = input.file().zip(output.stream().file()) {
            return self.attempt("error writing", item.to, to.copy_from(self.cx.task, from));
        }
        if output.stream().may_be_seen() {
            input.mark_shown();
        }
        while let Some(block) = input.block().read_error()?.map_err(|it| self.failed("error reading", item.from, it))? {
            let written = output.write(block).and_then(|()| output.flush()).write_error()?;
            written.map_err(|errno| self.failed("error writing", item.to, errno))?;
        }
        self.cx.out.vouch_for(&output);
        Ok(())
    }

    fn copy_directory(&mut self, item: Item<'_>, vacancy: &Vacancy) -> Step {
        if !self.is_first_visit(item)? {
            return Ok(());
        }
        let mode = self.attempt("cannot stat", item.from, self.cx.fs.own_mode(item.from))?;
        let is_new = *vacancy != Vacancy::Taken;
        let mut final_mode = (self.settings.keep.mode == Mode::Kept).then_some(mode);
        if is_new {
            let restored = self.make_directory(item, mode)?;
            final_mode = final_mode.or(restored);
            if self.settings.moves() {
                self.tell(|this| bytes!["created directory ", this.quote(item.to)])?;
            } else {
                self.tell_transfer("", item, &Vacancy::Free)?;
            }
        }
        self.ancestors.push(item.source.inode);
        let copied = self.copy_entries(item);
        self.ancestors.pop();
        self.report(copied)?;
        self.keep_times(item, Follow::Yes)?;
        match final_mode {
            Some(mode) => self.attempt("preserving permissions for", item.to, self.cx.fs.set_mode(item.to, mode)),
            None => Ok(()),
        }
    }

    /// Fails for a directory that the copy has made or is in, and gives false for one that it has done.
    fn is_first_visit(&mut self, item: Item<'_>) -> Step<bool> {
        if self.first_made.contains(&item.source.inode) {
            self.operand.met_itself = true;
            let words = ["cannot copy a directory, ", ", into itself, ", ""];
            return Err(self.about_both(words, &self.operand.from, &self.operand.to));
        }
        let earlier =
            if item.depth == 0 { self.note_copy(item)? } else { self.copies.get(&item.source.inode).cloned() };
        if let Some(earlier) = earlier {
            if self.same_name(&earlier, item.to)? {
                let name = self.quote(&self.operand.from);
                self.cx.warn(bytes!["warning: source directory ", name, " specified more than once"])?;
                return Ok(false);
            }
            if !self.follows(item.depth) {
                return Err(self.about_both(["will not create hard link ", " to directory ", ""], item.to, &earlier));
            }
        }
        if self.ancestors.contains(&item.source.inode) {
            return Err(Trouble::Error(bytes!["cannot copy cyclic symbolic link ", self.quote(item.from)]));
        }
        Ok(true)
    }

    /// Makes a directory that can be filled, and gives the mode to return to if it had to be widened for that.
    fn make_directory(&mut self, item: Item<'_>, mode: u32) -> Step<Option<u32>> {
        let fs = self.cx.fs;
        let mode = if self.settings.keep.mode == Mode::Fresh { 0o777 } else { mode };
        self.attempt("cannot create directory", item.to, fs.create_dir(item.to, mode))?;
        let made = self.attempt("cannot stat", item.to, fs.lstat(item.to))?;
        if !std::mem::replace(&mut self.operand.has_made_directory, true) {
            self.first_made.insert(made.inode);
        }
        if made.mode & OWNER == OWNER {
            return Ok(None);
        }
        self.attempt("setting permissions for", item.to, fs.set_mode(item.to, made.mode | OWNER))?;
        Ok(Some(made.mode))
    }

    fn copy_entries(&mut self, item: Item<'_>) -> Step {
        let entries = self.attempt("cannot access", item.from, self.cx.fs.read_dir(item.from))?;
        let mut held = self.cx.reservation();
        held.grow(entries.iter().map(|entry| size_of_val(entry) + entry.name.len()).sum())?;
        for entry in entries {
            let known = entry.is_reachable().then_some(entry.metadata);
            self.visit(&below(item.from, &entry.name), &below(item.to, &entry.name), known, item.depth + 1)?;
            if self.operand.met_itself {
                break;
            }
        }
        Ok(())
    }

    fn keep_times(&self, item: Item<'_>, follow: Follow) -> Step {
        if !self.settings.keep.times {
            return Ok(());
        }
        let (accessed, modified) = (Some(item.source.accessed), Some(item.source.modified));
        self.attempt("preserving times for", item.to, self.cx.fs.set_times(item.to, follow, accessed, modified))
    }
}
