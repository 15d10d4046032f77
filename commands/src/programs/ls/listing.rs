//! Visits the operands and the directories, and looks at each file as closely as the options need.

use wentle_vfs::{DirEntry, Errno, Kind, Metadata, path};

use super::colors::Key;
use super::entry::{Alignment, Entry, Target};
use super::options::{Dots, Follow, Format, Marks, Order};
use super::printer::Printer;
use super::settings::Settings;
use super::sort::sort;
use super::{MINOR, SERIOUS, hyperlink};
use crate::{Context, Result, bytes};

/// Lists what was asked for, and gives the exit status.
pub(super) fn run(settings: &Settings, cx: &mut Context<'_>) -> Result<u8> {
    let printer = Printer::new(settings, cx);
    let mut listing = Listing { settings, cx, printer, pending: Vec::new(), ancestors: Vec::new(), status: 0 };
    listing.operands()?;
    while let Some(directory) = listing.pending.pop() {
        listing.directory(&directory)?;
    }
    listing.printer.finish(listing.cx)?;
    Ok(listing.status)
}

struct Listing<'a, 'cx> {
    settings: &'a Settings,
    cx: &'a mut Context<'cx>,
    printer: Printer<'a>,
    /// The directories still to list, with the next one last.
    pending: Vec<Directory>,
    /// The inodes of the directories that lead to the current one. Only following links can make a loop.
    ancestors: Vec<u64>,
    status: u8,
}

struct Directory {
    path: Vec<u8>,
    /// 0 for an operand.
    depth: usize,
}

/// A name in a directory, before anything more is asked about it.
enum Found {
    /// `.` or `..`.
    Dots(&'static [u8]),
    Entry(DirEntry),
}

impl Found {
    fn name(&self) -> &[u8] {
        match self {
            Self::Dots(name) => name,
            Self::Entry(entry) => &entry.name,
        }
    }
}

impl Listing<'_, '_> {
    fn operands(&mut self) -> Result<()> {
        let request = &self.settings.request;
        if request.operands.is_empty() && !request.directories_themselves {
            self.pending.push(Directory { path: b".".into(), depth: 0 });
            return Ok(());
        }
        let mut entries = Vec::new();
        let mut has_quotes = false;
        let here = request.operands.is_empty().then_some(b".".as_slice());
        for operand in request.operands.iter().map(Vec::as_slice).chain(here) {
            let name = self.settings.names.name(operand.into());
            has_quotes |= name.is_quoted;
            match self.stat_operand(operand)? {
                Ok(metadata) => {
                    let entry =
                        Entry { name, kind: metadata.kind, metadata: Some(metadata), target: None, location: None };
                    entries.push(self.complete(entry, b".")?);
                }
                Err(errno) => self.fail(SERIOUS, "cannot access", operand, errno)?,
            }
        }
        // The files line up with operands that are listed later, or not at all.
        let mut alignment = Alignment::of(&entries, self.settings);
        alignment.has_quotes = has_quotes && self.settings.aligns_quotes;
        sort(&mut entries, self.settings, &alignment);
        let directories =
            entries.extract_if(.., |entry| entry.kind == Kind::Directory && !request.directories_themselves);
        self.pending.extend(directories.map(|entry| Directory { path: entry.name.raw, depth: 0 }));
        self.pending.reverse();
        self.printer.entries(&entries, &alignment, self.cx)?;
        if !entries.is_empty() && !self.pending.is_empty() {
            self.printer.blank_line(self.cx)?;
        }
        Ok(())
    }

    fn stat_operand(&self, path: &[u8]) -> Result<Result<Metadata, Errno>> {
        let fs = self.cx.fs;
        Ok(match (self.settings.follow, fs.lstat(path)?) {
            (Follow::Operands | Follow::All, Ok(link)) if link.is_link() => fs.stat(path)?,
            (Follow::DirectoryOperands, Ok(link)) if link.is_link() => match fs.stat(path)? {
                Ok(target) if target.is_dir() => Ok(target),
                Ok(_) | Err(Errno::NotFound | Errno::Loop) => Ok(link),
                Err(errno) => Err(errno),
            },
            (_, result) => result,
        })
    }

    fn directory(&mut self, directory: &Directory) -> Result<()> {
        let (settings, request) = (self.settings, &self.settings.request);
        let Some(found) = self.open(directory)? else { return Ok(()) };
        if request.recursive || request.operands.len() > 1 {
            let location = self.location(&directory.path)?;
            self.printer.heading(&directory.path, location.as_deref(), self.cx)?;
        }
        let mut memory = self.cx.reservation();
        memory.grow(found.iter().map(|found| size_of::<Entry>() + 2 * found.name().len()).sum())?;
        // Nothing then waits for the other entries, so each is printed at once, between the errors.
        let streams = request.format == Format::OnePerLine
            && settings.order == Order::None
            && !request.blocks
            && !request.recursive;
        let mut entries = Vec::with_capacity(found.len());
        for found in found {
            self.cx.task.tick()?;
            if !self.is_left_out(found.name())? {
                entries.push(self.examine(found, &directory.path)?);
            }
            if streams {
                self.printer.entries(&entries, &Alignment::of(&entries, settings), self.cx)?;
                entries.clear();
            }
        }
        let alignment = Alignment::of(&entries, settings);
        sort(&mut entries, settings, &alignment);
        if settings.is_long() || request.blocks {
            self.printer.total(&entries, self.cx)?;
        }
        self.printer.entries(&entries, &alignment, self.cx)?;
        if request.recursive {
            self.queue_subdirectories(&entries, directory);
        }
        Ok(())
    }

    /// The names in a directory, or `None` after saying why it is not listed.
    fn open(&mut self, directory: &Directory) -> Result<Option<Vec<Found>>> {
        let mut found: Vec<_> = match self.cx.fs.read_dir(&directory.path)? {
            Ok(entries) => entries.into_iter().map(Found::Entry).collect(),
            Err(errno) => {
                let status = if directory.depth == 0 { SERIOUS } else { MINOR };
                return self.fail(status, "cannot open directory", &directory.path, errno).map(|()| None);
            }
        };
        if self.closes_loop(directory)? {
            self.status = SERIOUS;
            let name = self.cx.charset.quote_name(&directory.path);
            return self.cx.warn(bytes![name, ": not listing already-listed directory"]).map(|()| None);
        }
        if self.settings.request.dots == Dots::EntriesAndLinks {
            for dots in [b".".as_slice(), b".."] {
                found.insert(found.partition_point(|other| other.name() < dots), Found::Dots(dots));
            }
        }
        Ok(Some(found))
    }

    fn closes_loop(&mut self, directory: &Directory) -> Result<bool> {
        if !self.settings.request.recursive || self.settings.follow != Follow::All {
            return Ok(false);
        }
        let Ok(Metadata { inode, .. }) = self.cx.fs.stat(&directory.path)? else { return Ok(false) };
        self.ancestors.truncate(directory.depth);
        let is_ancestor = self.ancestors.contains(&inode);
        self.ancestors.push(inode);
        Ok(is_ancestor)
    }

    fn queue_subdirectories(&mut self, entries: &[Entry], parent: &Directory) {
        let is_below = |entry: &&Entry| entry.kind == Kind::Directory && !matches!(&*entry.name.raw, b"." | b"..");
        self.pending.extend(entries.iter().rev().filter(is_below).map(|entry| Directory {
            path: path::join(path::trim_slashes(&parent.path), &entry.name.raw),
            depth: parent.depth + 1,
        }));
    }

    fn is_left_out(&self, name: &[u8]) -> Result<bool> {
        let request = &self.settings.request;
        let hides = request.dots == Dots::None;
        if hides && name.starts_with(b".") {
            return Ok(true);
        }
        for pattern in request.ignored.iter().chain(request.hidden.iter().filter(|_| hides)) {
            if pattern.matches(name, self.cx.task)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn examine(&mut self, found: Found, directory: &[u8]) -> Result<Entry> {
        let fs = self.cx.fs;
        let (kind, result) = match &found {
            Found::Dots(_) if !self.calls_stat(Kind::Directory) => (Kind::Directory, None),
            Found::Dots(name) => (Kind::Directory, Some(fs.lstat(&path_of(name, directory))?)),
            Found::Entry(entry @ DirEntry { metadata, .. }) => {
                let result = if !self.calls_stat(metadata.kind) {
                    Ok(*metadata)
                } else if metadata.is_link() && self.settings.follow == Follow::All {
                    fs.stat(&path_of(&entry.name, directory))?
                } else {
                    entry.is_reachable().then_some(*metadata).ok_or(Errno::Denied)
                };
                (metadata.kind, Some(result))
            }
        };
        if let Some(Err(errno)) = result {
            self.fail(MINOR, "cannot access", &path_of(found.name(), directory), errno)?;
        }
        let metadata = result.and_then(Result::ok);
        let name = self.settings.names.name(match found {
            Found::Dots(name) => name.into(),
            Found::Entry(entry) => entry.name,
        });
        let kind = metadata.map_or(kind, |metadata| metadata.kind);
        self.complete(Entry { name, kind, metadata, target: None, location: None }, directory)
    }

    /// Whether GNU's `ls` needs more about such an entry than its directory says. It shows in which errors are reported.
    fn calls_stat(&self, kind: Kind) -> bool {
        let (settings, request) = (self.settings, &self.settings.request);
        let shows_attributes = settings.is_long() || request.inode || request.blocks || request.context;
        if shows_attributes || request.hyperlink || matches!(settings.order, Order::Time | Order::Size) {
            return true;
        }
        match kind {
            Kind::Directory => settings.colors(&[Key::OtherWritable, Key::Sticky, Key::StickyOtherWritable]),
            Kind::File => {
                request.marks == Marks::TypesAndExecutables
                    || settings.colors(&[Key::Executable, Key::SetUser, Key::SetGroup, Key::Capability])
            }
            Kind::Link => {
                let type_matters = request.recursive || request.marks != Marks::None || settings.palette.is_some();
                settings.follow == Follow::All && type_matters
                    || settings.colors_links_as_targets()
                    || settings.depends_on_targets()
            }
            Kind::Device | Kind::Pipe => false,
        }
    }

    /// Adds a link's target and a hyperlink's location, where they are needed.
    fn complete(&mut self, mut entry: Entry, directory: &[u8]) -> Result<Entry> {
        let (settings, fs) = (self.settings, self.cx.fs);
        if settings.request.hyperlink {
            entry.location = self.location(&path_of(&entry.name.raw, directory))?;
        }
        let is_link = entry.metadata.is_some_and(|metadata| metadata.is_link());
        if is_link && (settings.is_long() || settings.depends_on_targets()) {
            let path = path_of(&entry.name.raw, directory);
            let follows = settings.request.marks >= Marks::Types || settings.depends_on_targets();
            match fs.read_link(&path)? {
                Ok(target) => {
                    let metadata = if follows { fs.stat(&path)?.ok() } else { None };
                    entry.target = Some(Box::new(Target { name: settings.names.name(target), metadata }));
                }
                Err(errno) => self.fail(MINOR, "cannot read symbolic link", &path, errno)?,
            }
        }
        Ok(entry)
    }

    fn location(&self, path: &[u8]) -> Result<Option<Vec<u8>>> {
        self.settings.request.hyperlink.then(|| hyperlink::locate(self.cx.fs, path)).transpose()
    }

    fn fail(&mut self, status: u8, action: &str, path: &[u8], errno: Errno) -> Result<()> {
        self.status = self.status.max(status);
        self.cx.warn(bytes![action, " ", self.cx.charset.quote_always(path), ": ", errno])
    }
}

fn path_of(name: &[u8], directory: &[u8]) -> Vec<u8> {
    if directory == b"." { name.into() } else { path::join(directory, name) }
}
