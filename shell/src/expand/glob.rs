//! Pathname expansion over the tree.

use bstr::ByteSlice;
use wentle_commands::common::pattern::{self, Options, Pattern};
use wentle_vfs::{DirEntry, Fs, path};

use super::buffer::Held;
use super::fields::FIELD_SIZE;
use crate::exec::{Flow, Interpreter};
use crate::options::Opt;

/// One component of a glob.
enum Step {
    Name(Vec<u8>),
    Match(Pattern),
    /// `**` under `globstar`.
    AnyDepth,
}

struct Walk<'a> {
    fs: Fs<'a>,
    /// Whether the glob ends in a slash, and so matches only directories.
    wants_directories: bool,
    shows_hidden: bool,
    /// `.` and `..`, unless `globskipdots` is on.
    dot_names: &'static [&'static [u8]],
    dot_pattern_options: Options,
    held: Held<'a>,
}

impl Interpreter<'_> {
    /// The paths that match `glob`, in byte order.
    pub fn glob(&self, glob: &[u8]) -> Flow<Vec<Vec<u8>>> {
        let options = Options::bash(self.state.variables.charset())
            .extglob(self.is_on(Opt::ExtGlob))
            .fold_case(self.is_on(Opt::NoCaseGlob));
        let mut paths = self.with_fs(|fs| {
            let mut walk = Walk {
                fs,
                wants_directories: glob.ends_with(b"/"),
                shows_hidden: self.is_on(Opt::DotGlob),
                dot_names: if self.is_on(Opt::GlobSkipDots) { &[] } else { &[b".", b".."] },
                dot_pattern_options: options.explicit_dot(true),
                held: Held::new(fs.task.budget()),
            };
            self.walk_glob(&mut walk, glob, options)
        })?;
        if let Some(ignored) = self.state.variables.value(b"GLOBIGNORE").filter(|ignored| !ignored.is_empty()) {
            paths = self.without_ignored(paths, ignored, options.explicit_slash(true))?;
        }
        paths.sort_unstable();
        Ok(paths)
    }

    fn walk_glob(&self, walk: &mut Walk<'_>, glob: &[u8], options: Options) -> Flow<Vec<Vec<u8>>> {
        let extglob = self.is_on(Opt::ExtGlob);
        walk.held.grow(FIELD_SIZE * memchr::memchr_iter(b'/', glob).count())?;
        let all = components(glob, extglob);
        // Slashes stay as written up to the first wildcard, and are squeezed after it.
        let plain = all.iter().take_while(|component| pattern::is_literal(component, extglob)).count();
        let start = all[..plain].iter().flat_map(|name| pattern::unescape(name).into_iter().chain([b'/'])).collect();
        let is_any_depth = |component: &[u8]| component == b"**" && self.is_on(Opt::GlobStar);
        let mut rest: Vec<_> = all[plain..].iter().copied().filter(|component| !component.is_empty()).collect();
        let written_steps = rest.len();
        rest.dedup_by(|later, earlier| is_any_depth(later) && is_any_depth(earlier));
        let mut paths: Vec<Vec<u8>> = vec![start];
        for (index, &component) in rest.iter().enumerate() {
            let step = if is_any_depth(component) {
                Step::AnyDepth
            } else if pattern::is_literal(component, extglob) {
                Step::Name(pattern::unescape(component))
            } else {
                Step::Match(Pattern::new(component, options.explicit_dot(!walk.shows_hidden))?)
            };
            let is_last = index + 1 == rest.len();
            let mut next = Vec::new();
            for directory in paths {
                match &step {
                    Step::Name(name) => walk.add_name([&directory[..], name].concat(), is_last, &mut next)?,
                    Step::Match(pattern) => walk.add_matches(&directory, pattern, component, is_last, &mut next)?,
                    Step::AnyDepth if is_last => walk.add_tree(directory, written_steps > 1, &mut next)?,
                    Step::AnyDepth => {
                        let enters_links = plain > 0 || index > 0 || glob.starts_with(b"**//");
                        walk.add_directories(directory, enters_links, &mut next)?;
                    }
                }
            }
            paths = next;
        }
        Ok(if rest.is_empty() { Vec::new() } else { paths })
    }

    fn without_ignored(&self, paths: Vec<Vec<u8>>, ignored: &[u8], options: Options) -> Flow<Vec<Vec<u8>>> {
        // Each byte may be a pattern of its own.
        self.make_room(ignored.len().saturating_mul(size_of::<Pattern>() + FIELD_SIZE))?;
        let sources = split_outside_groups(ignored, b':', b"[(");
        let patterns = sources.iter().map(|text| Pattern::new(text, options)).collect::<Result<Vec<_>, _>>()?;
        let mut kept = Vec::new();
        for path in paths {
            let mut is_ignored = matches!(path::file_name(&path), b"." | b"..");
            for (source, pattern) in sources.iter().zip(&patterns) {
                // Only a star at the very end matches slashes.
                let directories = path.find_iter("/").filter(|_| source.ends_with(b"*") && !source.ends_with(b"\\*"));
                for end in directories.chain([path.len()]) {
                    is_ignored = is_ignored || pattern.matches(&path[..end], self.task)?;
                }
            }
            if !is_ignored {
                kept.push(path);
            }
        }
        Ok(kept)
    }
}

/// In all of these a directory's path is empty or ends in a slash.
impl Walk<'_> {
    fn entries(&self, directory: &[u8]) -> Flow<Option<Vec<DirEntry>>> {
        let entries = self.fs.read_dir(if directory.is_empty() { b"." } else { directory })?.ok();
        self.fs.task.tick_by(entries.as_ref().map_or(1, Vec::len))?;
        Ok(entries)
    }

    fn is_directory(&self, path: &[u8]) -> Flow<bool> {
        Ok(self.fs.stat(path)?.is_ok_and(|metadata| metadata.is_dir()))
    }

    fn leads_to_directory(&self, entry: &DirEntry, path: &[u8]) -> Flow<bool> {
        Ok(entry.metadata.is_dir() || entry.metadata.is_link() && self.is_directory(path)?)
    }

    fn add(&mut self, mut path: Vec<u8>, with_slash: bool, found: &mut Vec<Vec<u8>>) -> Flow<()> {
        self.held.grow(path.len() + FIELD_SIZE)?;
        path.extend(with_slash.then_some(b'/'));
        found.push(path);
        Ok(())
    }

    fn add_name(&mut self, path: Vec<u8>, is_last: bool, found: &mut Vec<Vec<u8>>) -> Flow<()> {
        self.fs.task.tick()?;
        let as_directory = !is_last || self.wants_directories;
        let exists = if as_directory { self.is_directory(&path)? } else { self.fs.lstat(&path)?.is_ok() };
        if exists { self.add(path, as_directory, found) } else { Ok(()) }
    }

    fn add_matches(
        &mut self,
        directory: &[u8],
        pattern: &Pattern,
        source: &[u8],
        is_last: bool,
        found: &mut Vec<Vec<u8>>,
    ) -> Flow<()> {
        let Some(entries) = self.entries(directory)? else { return Ok(()) };
        let as_directory = !is_last || self.wants_directories;
        for &name in self.dot_names {
            if Pattern::new(source, self.dot_pattern_options)?.matches(name, self.fs.task)? {
                self.add([directory, name].concat(), as_directory, found)?;
            }
        }
        for entry in entries {
            if pattern.matches(&entry.name, self.fs.task)? {
                let path = [directory, &entry.name].concat();
                if !as_directory || self.leads_to_directory(&entry, &path)? {
                    self.add(path, as_directory, found)?;
                }
            }
        }
        Ok(())
    }

    /// Calls `visit` with all that is under `directory`, without following links.
    fn descend(
        &mut self,
        directory: &[u8],
        mut visit: impl FnMut(&mut Self, &DirEntry, Vec<u8>) -> Flow<()>,
    ) -> Flow<()> {
        let mut pending = vec![directory.to_vec()];
        while let Some(directory) = pending.pop() {
            for entry in self.entries(&directory)?.unwrap_or_default() {
                if entry.name.starts_with(b".") && !self.shows_hidden {
                    continue;
                }
                if entry.metadata.is_dir() {
                    pending.push([&directory[..], &entry.name, b"/"].concat());
                }
                visit(self, &entry, [&directory[..], &entry.name].concat())?;
            }
        }
        Ok(())
    }

    /// A `**` with more to follow: `directory` and those under it.
    fn add_directories(&mut self, directory: Vec<u8>, enters_links: bool, found: &mut Vec<Vec<u8>>) -> Flow<()> {
        self.descend(&directory, |walk, entry, path| {
            let is_wanted = if enters_links { walk.leads_to_directory(entry, &path)? } else { entry.metadata.is_dir() };
            if is_wanted { walk.add(path, true, found) } else { Ok(()) }
        })?;
        self.add(directory, false, found)
    }

    /// A final `**`: `directory` and all under it. If a wildcard found the directory, it is listed without its slash.
    fn add_tree(&mut self, mut directory: Vec<u8>, was_matched: bool, found: &mut Vec<Vec<u8>>) -> Flow<()> {
        self.descend(&directory, |walk, entry, path| {
            let is_wanted = !walk.wants_directories || walk.leads_to_directory(entry, &path)?;
            if is_wanted { walk.add(path, walk.wants_directories, found) } else { Ok(()) }
        })?;
        if directory.is_empty() || !self.is_directory(&directory)? {
            return Ok(());
        }
        if was_matched && !self.wants_directories {
            directory.pop();
        }
        self.add(directory, false, found)
    }
}

fn components(glob: &[u8], extglob: bool) -> Vec<&[u8]> {
    let mut components = if extglob { split_outside_groups(glob, b'/', b"(") } else { glob.split_str("/").collect() };
    // A backslash before a slash quotes nothing.
    let last = components.len() - 1;
    for component in &mut components[..last] {
        let backslashes = component.iter().rev().take_while(|&&byte| byte == b'\\').count();
        *component = &component[..component.len() - backslashes % 2];
    }
    components
}

/// Splits at each `separator` that is not between one of `openers` and its partner.
fn split_outside_groups<'a>(text: &'a [u8], separator: u8, openers: &[u8]) -> Vec<&'a [u8]> {
    let mut pieces = Vec::new();
    let (mut start, mut depth, mut is_escaped) = (0, 0_usize, false);
    for (at, &byte) in text.iter().enumerate() {
        let follows_operator = at > 0 && b"?*+@!".contains(&text[at - 1]);
        match byte {
            _ if byte == separator && depth == 0 => pieces.push(&text[std::mem::replace(&mut start, at + 1)..at]),
            _ if is_escaped => {}
            b'(' if follows_operator || depth > 0 => depth += 1,
            b'[' if openers.contains(&byte) => depth += 1,
            b']' if openers.contains(&b'[') => depth = depth.saturating_sub(1),
            b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    pieces.push(&text[start..]);
    pieces
}
