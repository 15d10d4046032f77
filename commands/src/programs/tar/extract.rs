//! Lists, compares and extracts the members that the command line asks for.

use wentle_runtime::Reservation;
use wentle_vfs::{Errno, Follow, OpenMode, Time, path};

use super::header::{DIRECTORY, HARD_LINK, LINK, Member};
use super::listing::Listing;
use super::names::{Confiner, Names, check_directory};
use super::read::{Reader, cut_short};
use super::select::Selection;
use super::transform::Role;
use super::{Existing, Flag, Tar, cannot, compare, quote};
use crate::common::directories::leading_directories;
use crate::{Context, Failure, Result, bytes};

/// Says whether a comparison has found a difference.
pub(super) fn run(tar: &Tar, cx: &mut Context<'_>) -> Result<bool> {
    let threshold = tar.dates(cx)?.threshold;
    let names = Names::gather(tar, cx)?;
    let (mut selection, mut reader) = (Selection::new(cx, &names)?, Reader::open(tar, cx)?);
    let (directories, links, memory) = (Vec::new(), Vec::new(), cx.reservation());
    let mut extractor = Extractor { tar, threshold, differs: false, directories, links, memory };
    let outcome = extractor.take_members(cx, &mut reader, &names, &mut selection).and_then(|()| reader.finish(cx));
    if let Ok(()) | Err(Failure::Fatal(_)) = outcome {
        extractor.finish(cx)?;
    }
    outcome?;
    selection.finish(cx).map(|()| extractor.differs)
}

/// A member on its way into the tree.
struct Entry {
    member: Member,
    /// Its name in messages, and its path from the working directory.
    name: Vec<u8>,
    place: Vec<u8>,
}

struct Extractor<'t> {
    tar: &'t Tar,
    threshold: i64,
    differs: bool,
    /// Their modes and times are set last, since filling them needs the one and changes the other.
    directories: Vec<Entry>,
    /// The links that could lead a later member out of the directory, with the inodes of the files that hold their
    /// places until the end.
    links: Vec<(Entry, u64)>,
    memory: Reservation,
}

fn climbs(name: &[u8]) -> bool {
    path::components(name).any(|part| part == b"..")
}

/// `name` without `count` leading directories, if anything is left.
fn strip(mut name: &[u8], count: u64) -> Option<&[u8]> {
    for _ in 0..count {
        name = &name[memchr::memchr(b'/', name)?..];
        name = &name[name.iter().position(|&byte| byte != b'/')?..];
    }
    Some(path::trim_slashes(name))
}

/// `dir/.` is there as soon as the directories above it have been made.
fn make_directory(cx: &Context<'_>, place: &[u8]) -> Result<Result<(), Errno>> {
    Ok(match cx.fs.create_dir(place, 0o700)? {
        Err(Errno::Exists) if path::file_name(place) == b"." => Ok(()),
        made => made,
    })
}

impl Extractor<'_> {
    fn take_members<'a>(
        &mut self,
        cx: &mut Context<'a>,
        reader: &mut Reader<'a>,
        names: &Names,
        selection: &mut Selection<'_>,
    ) -> Result<()> {
        let tar = self.tar;
        let (mut listing, mut confiner) = (Listing::new(tar, cx), Confiner::default());
        let mut entered: &[u8] = b"";
        while let Some(mut member) = reader.next(cx)? {
            let Some(directory) = selection.directory_of(cx, &member.name)? else { continue };
            if entered != directory {
                check_directory(tar, cx, directory)?;
                entered = directory;
            }
            if member.modified < self.threshold
                || names.excludes(path::trim_slashes(&member.name), usize::MAX, cx.task)?
            {
                continue;
            }
            let safe_name = confiner.confine(tar, cx, &member.name, "member names")?;
            let name = strip(&safe_name, tar.strip).map(|name| tar.transform.apply(name, Role::Member, cx.task));
            let name = name.transpose()?.filter(|name| !name.is_empty());
            if member.kind == HARD_LINK {
                member.target = confiner.confine(tar, cx, &member.target, "hard link targets")?;
            }
            let role = if member.kind == LINK { Role::LinkTarget } else { Role::HardLinkTarget };
            member.target = tar.transform.apply(&member.target, role, cx.task)?;
            let mut shown = member.name.clone();
            if tar.has(Flag::ShowTransformed) {
                let slash = if name.is_some() && member.name.ends_with(b"/") { "/" } else { "" };
                shown = bytes![name.as_deref().unwrap_or_default(), slash];
            }
            if tar.operation == Some(Flag::List) {
                listing.print(cx, &member, &shown)?;
            } else if tar.operation == Some(Flag::Extract) && climbs(&member.name) && !tar.has(Flag::AbsoluteNames) {
                cx.error(bytes![quote(cx, &member.name), ": Member name contains '..'"])?;
            } else if let Some(name) = name {
                listing.print(cx, &member, &shown)?;
                let entry = Entry { member, place: path::join(directory, &name), name };
                match tar.operation {
                    Some(Flag::Extract) => self.extract(cx, reader, entry)?,
                    _ => self.differs |= compare::differs(cx, reader, &entry.member, [&entry.name, &entry.place])?,
                }
            }
        }
        Ok(())
    }

    fn extract<'a>(&mut self, cx: &mut Context<'a>, reader: &mut Reader<'a>, entry: Entry) -> Result<()> {
        let is_whole = match entry.member.kind {
            _ if self.tar.has(Flag::ToStdout) => {
                reader.content(cx, entry.member.size, |cx, piece| cx.out.write(piece))?
            }
            DIRECTORY => return self.directory(cx, entry),
            LINK => return self.link(cx, entry),
            HARD_LINK
                if strip(&entry.member.target, self.tar.strip).map(path::normalize)
                    == Some(path::normalize(&entry.name)) =>
            {
                true
            }
            HARD_LINK => {
                return Err(Failure::unsupported("extracting a hard link", "make the archive with --hard-dereference"));
            }
            _ => self.file(cx, reader, &entry)?,
        };
        if is_whole { Ok(()) } else { cx.error("Unexpected EOF in archive").and(Err(cut_short())) }
    }

    fn mode(&self, cx: &Context<'_>, member: &Member) -> u32 {
        if self.tar.has(Flag::SamePermissions) { member.mode } else { member.mode & 0o777 & !cx.fs.umask }
    }

    /// Calls `make`, and again after making missing directories or removing what is in the way.
    fn place<'a, T>(
        &self,
        cx: &mut Context<'a>,
        entry: &Entry,
        action: &[u8],
        make: impl Fn(&Context<'a>) -> Result<Result<T, Errno>>,
    ) -> Result<Option<T>> {
        let mut made = make(cx)?;
        match (made.as_ref().err(), self.tar.existing) {
            (Some(Errno::NotFound), _) => {
                let skipped = entry.place.len() - entry.name.len();
                for directory in leading_directories(&entry.place).filter(|directory| directory.len() > skipped) {
                    if let Err(errno @ (Errno::Denied | Errno::ReadOnly)) = cx.fs.create_dir(directory, 0o777)? {
                        cx.error(cannot(cx, "mkdir", &directory[skipped..], errno))?;
                        break;
                    }
                }
                made = make(cx)?;
            }
            (Some(Errno::Exists), Existing::Skip) => {
                if self.tar.has(Flag::Verbose) {
                    cx.warn(bytes![entry.name, ": skipping existing file"])?;
                }
                return Ok(None);
            }
            (Some(Errno::Exists), Existing::Replace | Existing::Overwrite)
                if cx.fs.remove_file(&entry.place)?.is_ok() || cx.fs.remove_dir(&entry.place)?.is_ok() =>
            {
                made = make(cx)?;
            }
            _ => {}
        }
        match made {
            Ok(made) => Ok(Some(made)),
            Err(errno) => cx.error(cannot(cx, action, &entry.name, errno)).map(|()| None),
        }
    }

    fn file<'a>(&self, cx: &mut Context<'a>, reader: &mut Reader<'a>, entry: &Entry) -> Result<bool> {
        let mode = self.mode(cx, &entry.member);
        let is_reused =
            self.tar.existing == Existing::Overwrite && cx.fs.lstat(&entry.place)?.is_ok_and(|old| !old.is_link());
        let opening = if is_reused { OpenMode::WRITE } else { OpenMode::WRITE.exclusive().mode(mode) };
        let Some(mut file) = self.place(cx, entry, b"open", |cx| cx.create(&entry.place, opening))? else {
            return Ok(true);
        };
        let is_whole = reader.content(cx, entry.member.size, |_, piece| file.write(piece))?;
        file.flush()?;
        if is_whole {
            self.settle(cx, entry, (is_reused || self.tar.has(Flag::SamePermissions)).then_some(mode))?;
        }
        Ok(is_whole)
    }

    fn directory(&mut self, cx: &mut Context<'_>, entry: Entry) -> Result<()> {
        if cx.fs.lstat(&entry.place)?.is_ok_and(|old| old.is_dir() || self.tar.existing == Existing::Keep) {
            if self.tar.existing == Existing::Skip && self.tar.has(Flag::Verbose) {
                cx.warn(bytes![entry.name, ": skipping existing file"])?;
            }
            if matches!(self.tar.existing, Existing::Keep | Existing::Skip) {
                return Ok(());
            }
        } else if self.place(cx, &entry, b"mkdir", |cx| make_directory(cx, &entry.place))?.is_none() {
            return Ok(());
        }
        self.charge(&entry)?;
        self.directories.push(entry);
        Ok(())
    }

    fn charge(&mut self, entry: &Entry) -> Result<()> {
        let Member { name, target, .. } = &entry.member;
        Ok(self.memory.grow(size_of::<Entry>() + name.len() + target.len() + 2 * entry.place.len())?)
    }

    fn link(&mut self, cx: &mut Context<'_>, entry: Entry) -> Result<()> {
        let target = &entry.member.target;
        if self.tar.has(Flag::AbsoluteNames) || !path::is_absolute(target) && !climbs(target) {
            return self.make_link(cx, &entry);
        }
        let opening = OpenMode::WRITE.exclusive().mode(0);
        let holder = self.place(cx, &entry, b"open", |cx| cx.create(&entry.place, opening))?;
        if let Some(holder) = holder.and_then(|holder| holder.stream().metadata().ok()) {
            self.charge(&entry)?;
            self.links.push((entry, holder.inode));
        }
        Ok(())
    }

    fn make_link(&self, cx: &mut Context<'_>, entry: &Entry) -> Result<()> {
        let target = &entry.member.target;
        let action = bytes!["create symlink to ", cx.charset.quote(target)];
        match self.place(cx, entry, &action, |cx| Ok(cx.fs.symlink(target, &entry.place)?))? {
            Some(()) => self.settle(cx, entry, None),
            None => Ok(()),
        }
    }

    /// Restores the time, and the mode if one is given.
    fn settle(&self, cx: &mut Context<'_>, entry: &Entry, mode: Option<u32>) -> Result<()> {
        if !self.tar.has(Flag::Touch) {
            let (time, now) = (Time::new(entry.member.modified, entry.member.nanos), cx.now());
            if let Err(errno) = cx.fs.set_times(&entry.place, Follow::No, None, Some(time))? {
                cx.error(cannot(cx, "utime", &entry.name, errno))?;
            } else if time > now || time.0 < 0 {
                return Err(Failure::unsupported("extracting a member dated in the future or before 1970", "add -m"));
            }
        }
        let Some(mode) = mode else { return Ok(()) };
        cx.fs.set_mode(&entry.place, mode)?.or_else(|errno| {
            let action = bytes!["change mode to ", crate::common::mode::permission_letters(mode)];
            cx.error(cannot(cx, action, &entry.name, errno))
        })
    }

    fn finish(&self, cx: &mut Context<'_>) -> Result<()> {
        for (entry, holder) in &self.links {
            let is_held = cx.fs.lstat(&entry.place)?.is_ok_and(|found| found.inode == *holder);
            if is_held && cx.fs.remove_file(&entry.place)?.is_ok() {
                self.make_link(cx, entry)?;
            }
        }
        for entry in self.directories.iter().rev() {
            // A later member may have put a link here, and the mode must not go through that.
            if cx.fs.lstat(&entry.place)?.is_ok_and(|found| found.is_dir()) {
                self.settle(cx, entry, Some(self.mode(cx, &entry.member)))?;
            }
        }
        Ok(())
    }
}
