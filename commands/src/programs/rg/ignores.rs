//! The rules of the ignore files in and above the directory that a walk is in.

use bstr::ByteSlice;
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use wentle_runtime::{Reservation, grow_stack};
use wentle_vfs::{Errno, path};

use super::filter::check_glob;
use super::options::Rg;
use super::{complain, os_error, read_whole};
use crate::common::encoding::UTF8_MARK;
use crate::common::walk::Walk;
use crate::{Context, Result, bytes};

/// A directory's ignore files. A rule in one of them wins over every rule in the later ones, at whatever depth.
const FILES: [&str; 4] = [".rgignore", ".ignore", ".gitignore", ".git/info/exclude"];
const FIRST_OF_GIT: usize = 2;
/// Roughly what a byte of a rule takes once it is compiled.
const MEMORY_PER_BYTE: usize = 64;

pub(super) struct Ignores<'r> {
    rg: &'r Rg,
    /// The directories from `/` down to the one that the walk is in.
    levels: Vec<Level>,
    /// How many of them are above the walk's root.
    above: usize,
    /// The real path of the root, and after it the rest of the path that was last looked at.
    path: Vec<u8>,
    root_len: usize,
    /// Git's global file, which is looked for in the first repository.
    global: Option<Option<Rules>>,
    named: Vec<Rules>,
    /// Whether a file above a root had a wrong rule. Elsewhere that is only a warning.
    pub(super) has_failed: bool,
}

struct Level {
    /// Where the names below this directory start in the real path.
    start: usize,
    is_repository: bool,
    rules: [Option<Box<Rules>>; 4],
}

impl Level {
    fn mistakes(&self) -> impl Iterator<Item = &[u8]> {
        self.rules.iter().flatten().map(|rules| &rules.mistakes[..]).filter(|mistakes| !mistakes.is_empty())
    }
}

struct Rules {
    matcher: Gitignore,
    /// The message about the lines that are wrong, or nothing.
    mistakes: Vec<u8>,
    _memory: Reservation,
}

impl Rules {
    /// Reads rules that hold for the paths below `base`.
    fn read(name: &[u8], base: &[u8], folds: bool, cx: &Context<'_>) -> Result<Result<Self, Errno>> {
        let (text, mut memory) = match read_whole(cx.open(name)?)? {
            Ok(content) => content,
            Err(errno) => return Ok(Err(errno)),
        };
        memory.grow(text.len().saturating_mul(MEMORY_PER_BYTE))?;
        let mut builder = GitignoreBuilder::new(base.to_path_lossy());
        let mut mistakes = Vec::new();
        let mut report = |number: u64, problem: String| mistakes.push(bytes![name, ": line ", number, ": ", problem]);
        _ = builder.case_insensitive(folds);
        for (line, number) in text.strip_prefix(UTF8_MARK).unwrap_or(&text).lines().zip(1..) {
            cx.task.tick()?;
            let Ok(line) = str::from_utf8(line) else {
                report(number, "stream did not contain valid UTF-8".into());
                break;
            };
            check_glob(line)?;
            if let Err(error) = builder.add_line(None, line) {
                report(number, error.to_string());
            }
        }
        let matcher = grow_stack(|| builder.build()).unwrap_or_else(|error| {
            mistakes.push(error.to_string().into());
            Gitignore::empty()
        });
        Ok(Ok(Self { matcher, mistakes: mistakes.join(&b'\n'), _memory: memory }))
    }

    fn matched(&self, path: &[u8], is_dir: bool) -> Match<()> {
        self.matcher.matched(path.to_path_lossy(), is_dir).map(drop)
    }
}

impl<'r> Ignores<'r> {
    pub(super) fn new(rg: &'r Rg, cx: &Context<'_>) -> Result<Self> {
        let mut ignores = Self {
            rg,
            levels: Vec::new(),
            above: 0,
            path: Vec::new(),
            root_len: 0,
            global: None,
            named: Vec::new(),
            has_failed: false,
        };
        for name in rg.selection.ignore_files.iter().filter(|_| !rg.selection.no_files) {
            match Rules::read(name, cx.fs.cwd, false, cx)? {
                Ok(rules) => {
                    ignores.warn(&rules.mistakes, cx)?;
                    ignores.named.push(rules);
                }
                Err(errno) => ignores.warn(&bytes![name, ": ", os_error(errno)], cx)?,
            }
        }
        Ok(ignores)
    }

    /// Starts on a root that is a directory, and reads the files above it.
    pub(super) fn start(&mut self, root: &[u8], cx: &Context<'_>) -> Result<()> {
        self.levels.clear();
        self.path = cx.fs.canonicalize(root)?.unwrap_or_default();
        if !self.path.ends_with(b"/") {
            self.path.push(b'/');
        }
        self.root_len = self.path.len();
        let selection = &self.rg.selection;
        if !(selection.no_parent && selection.no_vcs) {
            for slash in self.path[..self.root_len - 1].find_iter("/") {
                let level = self.level(&self.path[..=slash], slash + 1, !selection.no_parent, |_| true, cx)?;
                for mistakes in level.mistakes() {
                    self.has_failed = true;
                    if !self.rg.no_messages {
                        complain(mistakes, cx)?;
                    }
                }
                self.levels.push(level);
            }
        }
        self.above = self.levels.len();
        Ok(())
    }

    /// Forgets the rules of the last directory at the depth of the one that a walk enters.
    pub(super) fn enter(&mut self, walk: &Walk<'_>) {
        self.levels.truncate(self.above + walk.depth());
    }

    /// Keeps up with a walk. Call it for each entry below the root.
    pub(super) fn follow(&mut self, walk: &Walk<'_>, cx: &Context<'_>) -> Result<()> {
        let depth = self.above + walk.depth();
        self.levels.truncate(depth);
        if self.levels.len() < depth {
            let directory = &walk.path()[..walk.path().len() - walk.name().len()];
            let start = self.root_len + walk.relative_path().len() - walk.name().len();
            let level = self.level(directory, start, true, |name| walk.is_ahead(name), cx)?;
            level.mistakes().try_for_each(|mistakes| self.warn(mistakes, cx))?;
            self.levels.push(level);
        }
        Ok(())
    }

    pub(super) fn matched(&mut self, walk: &Walk<'_>, is_dir: bool, cx: &Context<'_>) -> Result<Match<()>> {
        let selection = &self.rg.selection;
        let repository = self.levels.iter().rposition(|level| level.is_repository);
        let repository = repository.or(selection.no_require_git.then_some(0)).filter(|_| !selection.no_vcs);
        self.path.truncate(self.root_len);
        self.path.extend_from_slice(walk.relative_path());
        for file in 0..FILES.len() {
            let Some(top) = (if file < FIRST_OF_GIT { Some(0) } else { repository }) else { break };
            for level in self.levels[top..].iter().rev() {
                let found = level.rules[file].as_ref().map(|rules| rules.matched(&self.path[level.start..], is_dir));
                if let Some(found) = found.filter(|found| !found.is_none()) {
                    return Ok(found);
                }
            }
        }
        let obeys_global = repository.is_some() && !selection.no_global;
        if obeys_global && self.global.is_none() {
            self.global = Some(self.read_global(cx)?);
        }
        let others = self.global.iter().flatten().filter(|_| obeys_global).chain(self.named.iter().rev());
        Ok(others.map(|rules| rules.matched(walk.path(), is_dir)).find(|found| !found.is_none()).unwrap_or(Match::None))
    }

    /// Looks at a directory, whose path ends with a slash. `may_have` saves looking for names that are not there.
    fn level(
        &self,
        directory: &[u8],
        start: usize,
        has_rules: bool,
        may_have: impl Fn(&[u8]) -> bool,
        cx: &Context<'_>,
    ) -> Result<Level> {
        let selection = &self.rg.selection;
        let has = |name: &str| -> Result<bool> {
            let first = name.split('/').next().unwrap_or(name);
            Ok(may_have(first.as_bytes()) && cx.fs.stat(&bytes![directory, name])?.is_ok())
        };
        let is_repository = !selection.no_vcs && !selection.no_require_git && (has(".git")? || has(".jj")?);
        let mut level = Level { start, is_repository, rules: Default::default() };
        let is_off = [selection.no_dot, selection.no_dot, selection.no_vcs, selection.no_vcs || selection.no_exclude];
        for (file, name) in FILES.into_iter().enumerate() {
            if has_rules && !is_off[file] && has(name)? {
                level.rules[file] =
                    Rules::read(&bytes![directory, name], b".", selection.folds_rules, cx)?.ok().map(Box::new);
            }
        }
        Ok(level)
    }

    fn read_global(&self, cx: &Context<'_>) -> Result<Option<Rules>> {
        let home = cx.var("HOME").unwrap_or_default();
        let config = cx.var("XDG_CONFIG_HOME").filter(|path| !path.is_empty()).unwrap_or(path::join(&home, b".config"));
        let mut file = path::join(&config, b"git/ignore");
        for settings in [path::join(&home, b".gitconfig"), path::join(&config, b"git/config")] {
            if cx.fs.stat(&settings)?.is_ok()
                && let Ok((text, _charge)) = read_whole(cx.open(&settings)?)?
                && let Some(named) = text.lines().find_map(excludes_file)
            {
                file = named.replace("~", &home);
                break;
            }
        }
        if cx.fs.stat(&file)?.is_err() {
            Ok(None)
        } else {
            Ok(Rules::read(&file, cx.fs.cwd, self.rg.selection.folds_rules, cx)?.ok())
        }
    }

    fn warn(&self, message: &[u8], cx: &Context<'_>) -> Result<()> {
        if message.is_empty() || self.rg.no_messages || self.rg.no_ignore_messages {
            Ok(())
        } else {
            complain(message, cx)
        }
    }
}

/// The file that a line of git's settings names as `excludesFile`.
fn excludes_file(line: &[u8]) -> Option<&[u8]> {
    let (key, value) = line.split_once_str("=")?;
    let value = value.trim_with(|c| c == '"' || c.is_whitespace());
    key.trim_ascii().eq_ignore_ascii_case(b"excludesfile").then_some(value)
}
