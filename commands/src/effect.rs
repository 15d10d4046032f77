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
    /// What it cannot tell before it runs, such as "the files that the awk program opens".
    pub unknown: Vec<&'static str>,
}

/// A command that another one starts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Started {
    /// With exactly these arguments, as by `timeout`.
    Exactly(Vec<Vec<u8>>),
    /// With these arguments and others that are added or filled in at run time, as by `xargs`.
    Template(Vec<Vec<u8>>),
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
