//! Pairs up the operands and the entries of directories, and decides how to compare each pair.

use std::borrow::Cow;

use wentle_runtime::Reservation;
use wentle_vfs::{DirEntry, Errno, Kind, Metadata, path};

use super::options::{Format, Settings};
use super::{Verdict, files};
use crate::common::lines::split_lines;
use crate::common::pattern::{self, Pattern};
use crate::common::remove::kind_name;
use crate::{Context, Failure, Recover, Result, bytes};

/// One of two things to compare.
pub(super) struct Side<'a> {
    pub path: Vec<u8>,
    /// `None` if it is absent and counts as empty.
    pub metadata: Option<Metadata>,
    /// The entry that it was listed as, unless that is a link.
    pub entry: Option<&'a DirEntry>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Operands,
    Entries,
}

pub(super) struct Comparison<'a> {
    settings: &'a Settings,
    excluded: Vec<Pattern>,
    /// The inodes of the directories that are being compared.
    ancestors: Vec<[Option<u64>; 2]>,
    /// Whether a file has been compared with its namesake in a directory.
    has_looked_inside: bool,
    _memory: Reservation,
}

impl Side<'_> {
    fn is_dir(&self) -> bool {
        self.metadata.as_ref().is_some_and(Metadata::is_dir)
    }

    fn inode(&self) -> Option<u64> {
        self.metadata.as_ref().map(|metadata| metadata.inode)
    }
}

impl<'a> Comparison<'a> {
    pub fn new(cx: &Context<'_>, settings: &'a Settings) -> Result<Self> {
        let options = pattern::Options::fnmatch(cx.charset).fold_case(settings.ignores_name_case);
        let (mut excluded, mut memory) = (Vec::new(), cx.reservation());
        let mut exclude = |source: &[u8]| -> Result<()> {
            memory.grow(size_of::<Pattern>() + 32 * source.len())?;
            excluded.push(Pattern::new(source, options)?);
            Ok(())
        };
        settings.excluded.iter().try_for_each(|source| exclude(source))?;
        for name in &settings.exclusion_files {
            let fail = |errno| Failure::fatal(bytes![cx.charset.quote_name(name), ": ", errno]);
            let mut input = cx.open_operand(name)?.map_err(fail)?;
            let lines = split_lines(input.read_to_end().read_error()?.map_err(fail)?, b'\n');
            lines.map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty()).try_for_each(&mut exclude)?;
        }
        Ok(Self { settings, excluded, ancestors: Vec::new(), has_looked_inside: false, _memory: memory })
    }

    pub fn operands(&mut self, cx: &mut Context<'_>, names: &[Vec<u8>; 2]) -> Result<Verdict> {
        if self.has_looked_inside {
            // The real tool no longer finds relative names then.
            return Err(Failure::unsupported("an operand of diff after a directory for a file", "run diff for each"));
        }
        let found = [self.stat(cx, &names[0])?, self.stat(cx, &names[1])?];
        let mut sides = [0, 1].map(|at| Side { path: names[at].clone(), metadata: found[at].ok(), entry: None });
        let mut has_failed = false;
        for at in 0..2 {
            match found[at] {
                Ok(_) => {}
                Err(_) if has_failed && names[0] == names[1] => {}
                Err(Errno::NotFound | Errno::NotDirectory | Errno::BadDescriptor)
                    if self.settings.may_be_absent[at] && found[1 - at].is_ok() => {}
                Err(errno) => {
                    cx.file_error(&names[at], errno)?;
                    has_failed = true;
                }
            }
        }
        if has_failed {
            return Ok(Verdict::Trouble);
        }
        if found.iter().all(Result::is_ok) && sides[0].is_dir() != sides[1].is_dir() {
            let dir = usize::from(sides[1].is_dir());
            if names[1 - dir] == b"-" {
                return Err(Failure::fatal("cannot compare '-' to a directory"));
            }
            self.has_looked_inside = true;
            sides[dir].path = child(&names[dir], path::file_name(&names[1 - dir]));
            match self.stat(cx, &sides[dir].path)? {
                Ok(metadata) => sides[dir].metadata = Some(metadata),
                Err(errno) => return files::trouble(cx, &sides[dir].path, errno),
            }
        }
        self.pair(cx, &sides, Origin::Operands)
    }

    fn stat(&self, cx: &Context<'_>, name: &[u8]) -> Result<Result<Metadata, Errno>> {
        Ok(match name {
            b"-" => cx.descriptors.stream(0).metadata(),
            _ if self.settings.keeps_links => cx.fs.lstat(name)?,
            _ => cx.fs.stat(name)?,
        })
    }

    fn pair(&mut self, cx: &mut Context<'_>, sides: &[Side<'_>; 2], origin: Origin) -> Result<Verdict> {
        let [Some(old), Some(new)] = [0, 1].map(|at| sides[at].metadata.or(sides[1 - at].metadata)) else {
            return Ok(Verdict::Same);
        };
        let is_stored = matches!(old.kind, Kind::File | Kind::Directory | Kind::Link);
        let is_one_file = sides[0].path == sides[1].path || is_stored && sides[0].inode() == sides[1].inode();
        if is_one_file && !self.settings.prints_common_lines() {
            return if old.is_dir() { Ok(Verdict::Same) } else { files::identical(cx, self.settings, sides) };
        }
        match (old.kind, new.kind) {
            (Kind::Directory, Kind::Directory) if self.settings.format == Format::Merged => {
                Err(Failure::fatal("-D option not supported with directories"))
            }
            (Kind::Directory, Kind::Directory) if sides[0].path == sides[1].path => {
                Err(Failure::unsupported("diff -y of a directory with itself", "name two directories"))
            }
            (Kind::Directory, Kind::Directory) if origin == Origin::Operands || self.settings.is_recursive => {
                cx.budget().deeper(|| self.directories(cx, sides, origin))
            }
            (Kind::Directory, Kind::Directory) => {
                let [old, new] = [0, 1].map(|at| files::quoted(cx, &sides[at].path));
                cx.out.write(bytes!["Common subdirectories: ", old, " and ", new, "\n"])?;
                Ok(Verdict::Same)
            }
            (Kind::Link, Kind::Link) => self.links(cx, sides),
            (Kind::File, Kind::File) => files::compare(cx, self.settings, sides, origin),
            (Kind::File | Kind::Device | Kind::Pipe, Kind::File | Kind::Device | Kind::Pipe)
                if origin == Origin::Operands =>
            {
                files::compare(cx, self.settings, sides, origin)
            }
            _ => {
                let [first, second] = files::names(cx, self.settings, sides);
                let (old, new) = (kind_name(&old), kind_name(&new));
                cx.out.write(bytes!["File ", first, " is a ", old, " while file ", second, " is a ", new, "\n"])?;
                Ok(Verdict::Different)
            }
        }
    }

    fn links(&self, cx: &mut Context<'_>, sides: &[Side<'_>; 2]) -> Result<Verdict> {
        let mut targets = Vec::new();
        for side in sides {
            match cx.fs.read_link(&side.path)? {
                Ok(target) => targets.push(target),
                Err(errno) => return files::trouble(cx, &side.path, errno),
            }
        }
        if targets[0] == targets[1] {
            return files::identical(cx, self.settings, sides);
        }
        let [old, new] =
            [0, 1].map(|at| bytes![cx.charset.quote(&sides[at].path), " -> ", cx.charset.quote(&targets[at])]);
        cx.out.write(bytes!["Symbolic links ", old, " and ", new, " differ\n"])?;
        Ok(Verdict::Different)
    }

    fn directories(&mut self, cx: &mut Context<'_>, dirs: &[Side<'_>; 2], origin: Origin) -> Result<Verdict> {
        let inodes = [dirs[0].inode(), dirs[1].inode()];
        let loops = |at: usize| inodes[at].is_none() || self.ancestors.iter().any(|above| above[at] == inodes[at]);
        if loops(0) && loops(1) {
            let name = cx.charset.quote_name(&dirs[usize::from(inodes[0].is_none())].path);
            cx.warn(bytes![name, ": recursive directory loop"])?;
            return Ok(Verdict::Trouble);
        }
        let (Some(old), Some(new)) = (self.list(cx, &dirs[0], origin)?, self.list(cx, &dirs[1], origin)?) else {
            return Ok(Verdict::Trouble);
        };
        self.ancestors.push(inodes);
        let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
        let mut verdict = Verdict::Same;
        while let Some(name) = old.peek().into_iter().chain(new.peek()).map(|&entry| self.key(cx, &entry.name)).min() {
            cx.task.tick()?;
            let entries = [&mut old, &mut new].map(|rest| rest.next_if(|entry| self.key(cx, &entry.name) == name));
            verdict = verdict.max(self.entries(cx, dirs, entries)?);
        }
        self.ancestors.pop();
        Ok(verdict)
    }

    /// What entries are sorted and paired by.
    fn key<'n>(&self, cx: &Context<'_>, name: &'n [u8]) -> Cow<'n, [u8]> {
        if self.settings.ignores_name_case { Cow::Owned(cx.charset.to_lower(name)) } else { Cow::Borrowed(name) }
    }

    /// The entries to compare, in order, or `None` after reporting why there are none.
    fn list(&self, cx: &mut Context<'_>, dir: &Side<'_>, origin: Origin) -> Result<Option<Vec<DirEntry>>> {
        let listed = match (dir.entry, &dir.metadata) {
            (_, None) => Ok(Vec::new()),
            (Some(entry), _) => cx.fs.read_dir_entry(entry)?,
            (None, _) => cx.fs.read_dir(&dir.path)?,
        };
        let listed = match listed {
            Ok(listed) => listed,
            Err(errno) => return cx.file_error(&dir.path, errno).map(|()| None),
        };
        let start = self.settings.starting_name.as_ref().filter(|_| origin == Origin::Operands);
        let mut entries = Vec::with_capacity(listed.len());
        for entry in listed {
            let mut is_skipped = start.is_some_and(|start| self.key(cx, &entry.name) < self.key(cx, start));
            for pattern in &self.excluded {
                is_skipped = is_skipped || pattern.matches(&entry.name, cx.task)?;
            }
            entries.extend((!is_skipped).then_some(entry));
        }
        entries.sort_by(|left, right| self.key(cx, &left.name).cmp(&self.key(cx, &right.name)));
        if entries.windows(2).any(|pair| self.key(cx, &pair[0].name) == self.key(cx, &pair[1].name)) {
            let what = "diff --ignore-file-name-case on a directory with names that differ only in case";
            return Err(Failure::unsupported(what, "leave the option out"));
        }
        Ok(Some(entries))
    }

    fn entries(
        &mut self,
        cx: &mut Context<'_>,
        dirs: &[Side<'_>; 2],
        entries: [Option<&DirEntry>; 2],
    ) -> Result<Verdict> {
        let Some(named) = entries[0].or(entries[1]) else { return Ok(Verdict::Same) };
        if let Some(absent) = (0..2).find(|&at| entries[at].is_none() && !self.settings.may_be_absent[at]) {
            let (dir, name) = (files::quoted(cx, &dirs[1 - absent].path), files::quoted(cx, &named.name));
            cx.out.write(bytes!["Only in ", dir, ": ", name, "\n"])?;
            return Ok(Verdict::Different);
        }
        let mut sides = [0, 1].map(|at| Side {
            path: child(&dirs[at].path, &entries[at].unwrap_or(named).name),
            metadata: entries[at].map(|entry| entry.metadata),
            entry: entries[at].filter(|entry| entry.is_reachable() && !entry.metadata.is_link()),
        });
        for side in sides.iter_mut().filter(|side| side.metadata.is_some() && side.entry.is_none()) {
            match self.stat(cx, &side.path)? {
                Ok(metadata) => side.metadata = Some(metadata),
                Err(errno) => return files::trouble(cx, &side.path, errno),
            }
        }
        self.pair(cx, &sides, Origin::Entries)
    }
}

fn child(dir: &[u8], name: &[u8]) -> Vec<u8> {
    path::join(path::trim_slashes(dir), name)
}
