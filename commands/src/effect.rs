//! What a command says, before it runs, that it will touch.

use wentle_vfs::{Access, path};

/// A read, listing or write that a command means to do.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Effect {
    access: Access,
    reach: Reach,
    path: Vec<u8>,
}

/// How far an [`Effect`] goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reach {
    /// The path itself, and for a listing the entries directly in it.
    Path,
    /// The path and everything below it.
    Subtree,
}

impl Effect {
    /// An effect on `path`.
    #[doc(hidden)]
    pub fn new(access: Access, reach: Reach, path: impl Into<Vec<u8>>) -> Self {
        Self { access, reach, path: path.into() }
    }

    /// Whether this reads content, lists names and attributes, or writes.
    pub fn access(&self) -> Access {
        self.access
    }

    /// Whether this is about one path or a whole subtree.
    pub fn reach(&self) -> Reach {
        self.reach
    }

    /// The path. It is absolute by the time that a hook sees it.
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// The same effect, with its path taken from the directory `cwd`.
    #[doc(hidden)]
    pub fn from_dir(&self, cwd: &[u8]) -> Self {
        Self::new(self.access, self.reach, path::normalize(&path::join(cwd, &self.path)))
    }

    /// Whether approving this effect approves `access` to the absolute path `target`.
    /// Whoever may read or write a file may also see its attributes.
    pub fn covers(&self, access: Access, target: &[u8]) -> bool {
        let in_reach = match self.reach {
            Reach::Subtree => path::is_within(target, &self.path),
            Reach::Path => target == self.path || self.access == Access::List && is_entry(target, &self.path),
        };
        in_reach && (access == self.access || access == Access::List)
    }
}

fn is_entry(target: &[u8], directory: &[u8]) -> bool {
    path::is_within(target, directory) && !target[directory.len()..].iter().skip(1).any(|&byte| byte == b'/')
}

/// All that a command can tell from its arguments alone. Paths are as they were written.
#[derive(Debug, Default)]
pub struct Effects {
    /// The reads, listings and writes.
    pub paths: Vec<Effect>,
    /// The commands that it starts.
    pub commands: Vec<Started>,
    /// What it cannot tell before it runs.
    pub unknown: Vec<Unknown>,
    /// The written paths at or below which it may leave a link.
    pub links: Vec<Vec<u8>>,
    /// Arguments that are mere text to it: whatever stood in their place, the effects would be the same.
    pub texts: Vec<Vec<u8>>,
    /// Whether its output is one whole number, or nothing.
    pub prints_number: bool,
}

/// What a command finds out only as it runs, in words such as "the files that the diff names".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    /// Paths that it uses in this way.
    Paths(Access, &'static str),
    /// Commands, and so anything.
    Commands(&'static str),
}

/// A command that another one starts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Started {
    /// Its name and arguments.
    pub argv: Vec<Vec<u8>>,
    /// What is added to `argv` at run time, as by `xargs`.
    pub filling: Option<Filling>,
    /// Where it runs.
    pub directory: Directory,
    /// Whether it inherits none of the environment.
    pub clears_environment: bool,
    /// The variables that it gets a value for, or with `None` does not inherit.
    pub variables: Vec<(Vec<u8>, Option<Vec<u8>>)>,
}

/// The items that go into a command's arguments at run time.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filling {
    /// The text that an item replaces. Without one, any number of items go at the end.
    pub marker: Option<Vec<u8>>,
    /// Each item starts with one of these. If there is none, an item can be anything.
    pub starts: Vec<Vec<u8>>,
    /// Whether the command stands among other arguments, so that one of its words could be the one that ends it.
    pub is_delimited: bool,
}

/// The working directory of a started command.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Directory {
    /// That of its parent.
    #[default]
    Inherited,
    /// This one.
    Given(Vec<u8>),
    /// One that is chosen at run time.
    Unknown,
}

impl Started {
    /// A command with exactly these arguments, in its parent's directory and environment.
    pub fn exactly(argv: Vec<Vec<u8>>) -> Self {
        Self { argv, ..Self::default() }
    }
}

impl Effects {
    /// Declares any effect. An empty path names nothing.
    pub fn add(&mut self, access: Access, reach: Reach, path: &[u8]) {
        if !path.is_empty() {
            self.paths.push(Effect::new(access, reach, path));
        }
    }

    /// Declares a read of a file's content.
    pub fn read(&mut self, path: &[u8]) {
        self.add(Access::Read, Reach::Path, path);
    }

    /// Declares a read of each operand but `-`, which is the standard input.
    pub fn read_operands(&mut self, operands: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        operands.into_iter().filter(|name| name.as_ref() != b"-").for_each(|name| self.read(name.as_ref()));
    }

    /// Declares a look at a path's attributes and, if it is a directory, at its entries.
    pub fn list(&mut self, path: &[u8]) {
        self.add(Access::List, Reach::Path, path);
    }

    /// Declares that a path is created, changed or removed.
    pub fn write(&mut self, path: &[u8]) {
        self.add(Access::Write, Reach::Path, path);
    }

    /// Declares an effect on a path and everything below it.
    pub fn subtree(&mut self, access: Access, path: &[u8]) {
        self.add(access, Reach::Subtree, path);
    }

    /// Declares an access to paths that only running will name.
    pub fn unknown_paths(&mut self, access: Access, what: &'static str) {
        self.unknown.push(Unknown::Paths(access, what));
    }

    /// Declares commands that only running will name.
    pub fn unknown_commands(&mut self, what: &'static str) {
        self.unknown.push(Unknown::Commands(what));
    }

    /// Declares, through `declare`, writes that may make links.
    pub fn linking(&mut self, declare: impl FnOnce(&mut Self)) {
        let before = self.paths.len();
        declare(self);
        let written = self.paths[before..].iter().filter(|effect| effect.access == Access::Write);
        self.links.extend(written.map(|effect| effect.path.clone()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_effect_covers_what_it_names_and_no_more() {
        use {Access::*, Reach::*};
        for (access, reach, path, asked, target, covered) in [
            (Read, Path, "/a/f", Read, "/a/f", true),
            (Read, Path, "/a/f", List, "/a/f", true),
            (Read, Path, "/a/f", Write, "/a/f", false),
            (Write, Path, "/a/f", Read, "/a/f", false),
            (Read, Path, "/a", List, "/a/f", false),
            (List, Path, "/a", List, "/a/f", true),
            (List, Path, "/", List, "/a", true),
            (List, Path, "/", List, "/a/f", false),
            (List, Path, "/a", List, "/a/b/f", false),
            (List, Path, "/a", Read, "/a/f", false),
            (Read, Subtree, "/a", Read, "/a/b/f", true),
            (Read, Subtree, "/a", Read, "/ab", false),
        ] {
            let effect = Effect::new(access, reach, path);
            assert_eq!(effect.covers(asked, target.as_bytes()), covered, "{effect:?} and {asked:?} {target}");
        }
    }
}
