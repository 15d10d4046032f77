//! The names and patterns of a command line. An option among them affects only what follows it.

use bstr::ByteSlice;
use wentle_runtime::{Reservation, Task};
use wentle_vfs::path;

use super::header::Member;
use super::{Flag, Tar, cannot, fatal};
use crate::common::pattern::{self, Pattern};
use crate::{Context, Failure, Result, bytes};

/// More than any path has.
const PATH_BYTES: usize = 4096;

/// The options in force at a place in the command line. Names and exclusions have opposite defaults.
#[derive(Default, Clone, Copy)]
pub(super) struct Matching {
    pub wildcards: Option<bool>,
    pub anchored: Option<bool>,
    pub ignores_case: bool,
    pub is_flat: bool,
    pub null: bool,
    /// Whether a line of a list is a name even if it looks like an option.
    pub is_verbatim: bool,
}

impl Matching {
    /// Says whether `flag` is one of these options.
    pub fn take(&mut self, flag: Flag) -> bool {
        match flag {
            Flag::Null | Flag::NoNull => (self.null, self.is_verbatim) = (flag == Flag::Null, flag == Flag::Null),
            Flag::Verbatim => self.is_verbatim = true,
            Flag::Recursion | Flag::NoRecursion => self.is_flat = flag == Flag::NoRecursion,
            Flag::Anchored | Flag::NoAnchored => self.anchored = Some(flag == Flag::Anchored),
            Flag::Wildcards | Flag::NoWildcards => self.wildcards = Some(flag == Flag::Wildcards),
            Flag::IgnoreCase | Flag::HeedCase => self.ignores_case = flag == Flag::IgnoreCase,
            _ => return false,
        }
        true
    }
}

pub(super) enum Item {
    Name(Vec<u8>, Matching),
    NamesFrom(Vec<u8>, Matching),
    Directory(Vec<u8>),
    Exclude(Vec<u8>, Matching),
    ExcludeFrom(Vec<u8>, Matching),
    /// An option, and the patterns that it excludes.
    ExcludeSet(&'static str, &'static str),
    /// An option that has changed the [`Matching`].
    Setting(&'static str),
}

pub(super) const BACKUP_NAMES: &str = ".#* *~ #*#";
pub(super) const VCS_NAMES: &str = "CVS .cvsignore RCS SCCS .svn .git .gitignore .gitattributes .gitmodules .arch-ids {arch} \
    =RELEASE-ID =meta-update =update .bzr .bzrignore .bzrtags .hg .hgignore .hgtags _darcs";

impl Item {
    pub fn names_files(&self) -> bool {
        matches!(self, Self::Name(..) | Self::NamesFrom(..))
    }

    /// How a message names this item, if it is an option.
    pub fn spelling(&self, cx: &Context<'_>) -> Option<String> {
        Some(match self {
            Self::Name(..) | Self::NamesFrom(..) => return None,
            Self::Directory(name) => format!("-C {}", cx.charset.quote(name)),
            Self::Exclude(pattern, _) => format!("--exclude {}", cx.charset.quote(pattern)),
            Self::ExcludeFrom(name, _) => format!("--exclude-from {}", cx.charset.quote(name)),
            Self::ExcludeSet(name, _) | Self::Setting(name) => name.to_string(),
        })
    }
}

pub(super) struct Matcher {
    pattern: Pattern,
    is_anchored: bool,
    is_flat: bool,
}

impl Matcher {
    /// `is_loose` is the default for wildcards, and the opposite of that for anchoring.
    pub fn new(cx: &Context<'_>, text: &[u8], matching: Matching, is_loose: bool) -> Result<Self> {
        let mut source = Vec::new();
        if matching.wildcards.unwrap_or(is_loose) {
            source.extend_from_slice(text);
        } else {
            pattern::push_quoted(&mut source, text);
        }
        let pattern = Pattern::new(&source, pattern::Options::fnmatch(cx.charset).fold_case(matching.ignores_case))?;
        Ok(Self { pattern, is_anchored: matching.anchored.unwrap_or(!is_loose), is_flat: matching.is_flat })
    }

    /// Whether it matches `name` or a directory above it.
    pub fn matches(&self, name: &[u8], task: Task<'_>) -> Result<bool> {
        let slashes = || memchr::memchr_iter(b'/', name);
        for start in [0].into_iter().chain(slashes().filter(|_| !self.is_anchored).map(|slash| slash + 1)) {
            for end in slashes().filter(|&end| end > start && !self.is_flat).chain([name.len()]) {
                task.tick()?;
                if self.pattern.matches(&name[start..end], task)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

pub(super) struct Name {
    /// As it was written, with any slash at its end.
    pub text: Vec<u8>,
    pub directory: Vec<u8>,
    pub matching: Matching,
    /// How many of the exclusions come before it.
    pub exclusions: usize,
}

pub(super) struct Names {
    pub names: Vec<Name>,
    pub exclusions: Vec<Matcher>,
    /// Where the last `-C` leads.
    pub directory: Vec<u8>,
    memory: Reservation,
}

impl Names {
    pub fn gather(tar: &Tar, cx: &mut Context<'_>) -> Result<Self> {
        let mut all =
            Self { names: Vec::new(), exclusions: Vec::new(), directory: Vec::new(), memory: cx.reservation() };
        for item in &tar.items {
            match item {
                Item::Name(text, matching) => all.add(text, *matching)?,
                Item::NamesFrom(list, matching) => all.add_listed(cx, list, *matching)?,
                Item::Directory(name) => all.directory = path::join(&all.directory, name),
                Item::Exclude(text, matching) => all.exclude(cx, text, *matching)?,
                Item::ExcludeFrom(list, matching) => {
                    let missing = |errno| fatal(bytes![super::quote(cx, list), ": ", errno]);
                    let mut input = cx.open_operand(list)?.map_err(missing)?;
                    while let Some(line) = input.line(b'\n')? {
                        all.exclude(cx, line.trim_ascii_end(), *matching)?;
                    }
                }
                Item::ExcludeSet(_, patterns) => {
                    patterns.split(' ').try_for_each(|name| all.exclude(cx, name.as_bytes(), Matching::default()))?;
                }
                Item::Setting(_) => {}
            }
        }
        Ok(all)
    }

    fn add(&mut self, text: &[u8], matching: Matching) -> Result<()> {
        if text.contains(&b'\\') && !matching.is_verbatim {
            return Err(Failure::unsupported("a backslash in a name for tar", "list the name with `--null -T`"));
        }
        self.memory.grow(size_of::<Name>() + text.len() + self.directory.len())?;
        let (directory, exclusions) = (self.directory.clone(), self.exclusions.len());
        self.names.push(Name { text: text.to_vec(), directory, matching, exclusions });
        Ok(())
    }

    fn add_listed(&mut self, cx: &mut Context<'_>, list: &[u8], mut matching: Matching) -> Result<()> {
        let mut input = cx.open_operand(list)?.map_err(|errno| fatal(cannot(cx, "stat", list, errno)))?;
        if !matching.null && input.peek(PATH_BYTES)?.split_str("\n").next().is_some_and(|first| first.contains(&0)) {
            cx.warn(bytes![super::quote(cx, list), ": file name read contains nul character"])?;
            matching.null = true;
        }
        let end = if matching.null { 0 } else { b'\n' };
        while let Some(line) = input.line(end)? {
            let name = line.strip_suffix(&[end]).unwrap_or(line);
            if !matching.is_verbatim && name.trim_ascii_start().starts_with(b"-") || name.contains(&0) {
                return Err(Failure::unsupported("an option or NUL in the list of `tar -T`", "put --null before -T"));
            } else if !name.is_empty() {
                self.add(name, matching)?;
            }
        }
        Ok(())
    }

    /// For `-u`, drops the first name that covers `member` unless the file is newer. A directory gives way to its entries.
    pub fn drop_unchanged(&mut self, cx: &Context<'_>, member: &Member) -> Result<()> {
        let own = path::trim_slashes(&member.name);
        let covers = |name: &Name| match own.strip_prefix(path::trim_slashes(&name.text)) {
            Some([b'/', ..]) => !name.matching.is_flat,
            rest => rest.is_some_and(<[u8]>::is_empty),
        };
        cx.task.tick_by(self.names.len() / 16)?;
        let Some(at) = self.names.iter().position(covers) else { return Ok(()) };
        let place = path::join(&self.names[at].directory, own);
        let Ok(found) = cx.fs.lstat(&place)? else { return Ok(()) };
        if found.is_dir() || found.modified.seconds() <= member.modified {
            let name = self.names.remove(at);
            for entry in if found.is_dir() { cx.fs.read_dir(&place)?.unwrap_or_default() } else { Vec::new() } {
                let (text, directory) = (path::join(own, &entry.name), name.directory.clone());
                self.memory.grow(size_of::<Name>() + text.len() + directory.len())?;
                self.names.push(Name { text, directory, ..name });
            }
        }
        Ok(())
    }

    fn exclude(&mut self, cx: &Context<'_>, text: &[u8], matching: Matching) -> Result<()> {
        if !text.is_empty() {
            self.memory.grow(size_of::<Matcher>() + 16 * text.len())?;
            self.exclusions.push(Matcher::new(cx, text, matching, true)?);
        }
        Ok(())
    }

    /// Whether one of the first `count` exclusions matches.
    pub fn excludes(&self, name: &[u8], count: usize, task: Task<'_>) -> Result<bool> {
        for exclusion in self.exclusions.iter().take(count) {
            if exclusion.matches(name, task)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Fails as tar does when it cannot change to the directory of a `-C`.
pub(super) fn check_directory(tar: &Tar, cx: &Context<'_>, directory: &[u8]) -> Result<()> {
    let mut reached = Vec::new();
    for item in &tar.items {
        if let (Item::Directory(step), true) = (item, reached != directory) {
            reached = path::join(&reached, step);
            let name = if tar.operation == Some(Flag::Extract) { path::trim_slashes(step) } else { step };
            cx.fs.enter(&reached)?.map_err(|errno| fatal(cannot(cx, "open", without_leading_dots(name), errno)))?;
        }
    }
    Ok(())
}

fn without_leading_dots(mut name: &[u8]) -> &[u8] {
    while let Some(rest) = name.strip_prefix(b"./") {
        name = &rest[rest.iter().take_while(|&&byte| byte == b'/').count()..];
    }
    name
}

/// Takes off the part of a name that could lead out of the directory, and warns once about each such part.
#[derive(Default)]
pub(super) struct Confiner {
    reported: std::collections::HashSet<Vec<u8>>,
}

impl Confiner {
    /// `what` is the kind of name, in the plural.
    pub fn confine(&mut self, tar: &Tar, cx: &mut Context<'_>, name: &[u8], what: &str) -> Result<Vec<u8>> {
        let (mut start, mut at) = (0, 0);
        if !tar.has(Flag::AbsoluteNames) {
            for part in name.split_str("/") {
                start = if part == b".." { at + 2 } else { start };
                at += part.len() + 1;
            }
            start += name[start..].iter().take_while(|&&byte| byte == b'/').count();
        }
        let (prefix, rest) = name.split_at(start);
        if start > 0 && self.reported.insert(bytes![what, prefix]) {
            cx.warn(bytes!["Removing leading `", prefix, "' from ", what])?;
        } else if name.is_empty() {
            cx.warn("Substituting `.' for empty member name")?;
        }
        Ok(if rest.is_empty() { b"." } else { rest }.to_vec())
    }
}
