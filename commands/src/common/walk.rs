//! The one recursive walk over a tree, in the manner of `fts`: depth first, in byte order, with no recursion.
//!
//! ```no_run
//! # use wentle_commands::{Context, Result, common::walk::{Links, Visit, Walk}};
//! # fn list(cx: &mut Context<'_>) -> Result<()> {
//! let mut walk = Walk::new(cx.fs, b"src", Links::Never);
//! while let Some(visit) = walk.advance()? {
//!     match visit {
//!         Visit::Enter if walk.name() == b".git" => walk.prune(),
//!         Visit::Leaf => cx.out.write(walk.path())?,
//!         Visit::Missing(errno) | Visit::Unreadable(errno) => cx.file_error(walk.path(), errno)?,
//!         _ => {}
//!     }
//! }
//! # Ok(()) }
//! ```

use wentle_runtime::Reservation;
use wentle_vfs::{DirEntry, Errno, Fs, Metadata, OpenMode, Opened, Sys, path};

use crate::Result;

/// Which symbolic links a walk follows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Links {
    /// None, as for `-P`.
    #[default]
    Never,
    /// Only the root, as for `-H`.
    Root,
    /// All, as for `-L`.
    Always,
}

/// What a walk has come to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visit {
    /// Anything but a directory.
    Leaf,
    /// A directory, before its entries. It is not read until the walk advances, so its mode can still be changed.
    Enter,
    /// A directory, after its entries or after it was [pruned](Walk::prune).
    Leave,
    /// A directory that could not be read. This comes in place of [`Leave`](Self::Leave).
    Unreadable(Errno),
    /// A link that was to be followed and leads nowhere. The metadata is the link's own.
    Dangling,
    /// A link that leads to a directory that the walk is in. It is not entered.
    Cycle,
    /// `stat` fails: the root is not there, its directory cannot be searched, or links lead in a circle.
    Missing(Errno),
}

/// A walk from one root. After each [`advance`](Self::advance), its methods describe what it has come to.
pub struct Walk<'a> {
    fs: Fs<'a>,
    links: Links,
    path: Vec<u8>,
    current: Found,
    /// The directories that the current file is in, outermost first.
    levels: Vec<Level>,
    next: Step,
    expects_changes: bool,
    memory: Reservation,
}

#[derive(Default)]
struct Found {
    /// `None` for the root.
    entry: Option<DirEntry>,
    metadata: Option<Metadata>,
}

struct Level {
    dir: Found,
    path_len: usize,
    rest: std::vec::IntoIter<DirEntry>,
    charged: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Root,
    Descend,
    Leave,
    Sibling,
}

impl<'a> Walk<'a> {
    /// A walk whose paths start with `root` as it is written. Most of coreutils passes it through [`tidy_root`].
    pub fn new(fs: Fs<'a>, root: &[u8], links: Links) -> Self {
        Self {
            fs,
            links,
            path: root.to_vec(),
            current: Found::default(),
            levels: Vec::new(),
            next: Step::Root,
            expects_changes: false,
            memory: fs.task.budget().reservation(),
        }
    }

    /// From now on, looks at each directory again on coming to it, since others may have changed or removed it.
    pub fn expect_changes(&mut self) {
        self.expects_changes = true;
    }

    /// Goes on to the next visit, or gives `None` at the end. It ticks the budget.
    pub fn advance(&mut self) -> Result<Option<Visit>> {
        self.fs.task.tick()?;
        match std::mem::replace(&mut self.next, Step::Sibling) {
            Step::Root => return self.examine().map(Some),
            Step::Leave => return Ok(Some(Visit::Leave)),
            Step::Descend => {
                if let Err(errno) = self.descend()? {
                    return Ok(Some(Visit::Unreadable(errno)));
                }
            }
            Step::Sibling => {}
        }
        let Some(level) = self.levels.last_mut() else { return Ok(None) };
        self.path.truncate(level.path_len);
        if let Some(entry) = level.rest.next() {
            path::push(&mut self.path, &entry.name);
            self.current = Found { metadata: Some(entry.metadata), entry: Some(entry) };
            return self.examine().map(Some);
        }
        self.current = std::mem::take(&mut level.dir);
        self.memory.shrink(level.charged);
        self.levels.pop();
        Ok(Some(Visit::Leave))
    }

    /// After [`Visit::Enter`], leaves the directory unread: [`Visit::Leave`] comes next. Otherwise it does nothing.
    pub fn prune(&mut self) {
        if self.next == Step::Descend {
            self.next = Step::Leave;
        }
    }

    /// The root as it was written, and the names below it.
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// The names below the root, with no leading slash. It is empty for the root.
    pub fn relative_path(&self) -> &[u8] {
        let below = &self.path[self.root().len()..];
        below.strip_prefix(b"/").unwrap_or(below)
    }

    /// The root as it was written.
    pub fn root(&self) -> &[u8] {
        self.levels.first().map_or(&self.path, |level| &self.path[..level.path_len])
    }

    /// The last name of the path, without a root's trailing slashes.
    pub fn name(&self) -> &[u8] {
        self.entry().map_or_else(|| path::file_name(&self.path), |entry| &entry.name)
    }

    /// How far below the root this is. The root's depth is 0.
    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    /// The attributes, of a link's target if it was followed, as they were when the directory above was read.
    /// Only a root that is [`Missing`](Visit::Missing) has none.
    pub fn metadata(&self) -> Option<&Metadata> {
        self.current.metadata.as_ref()
    }

    /// The attributes as they are now, for a program that changes the tree as it goes.
    pub fn stat_again(&self) -> Sys<Metadata> {
        if self.follows() {
            match self.fs.stat(&self.path)? {
                Err(Errno::NotFound) => {}
                other => return Ok(other),
            }
        }
        self.fs.lstat(&self.path)
    }

    /// The entry in the directory above, whose metadata is always a link's own. The root has none.
    pub fn entry(&self) -> Option<&DirEntry> {
        self.current.entry.as_ref()
    }

    /// Whether the current entry, or one that is still to come in its directory, has this name.
    pub fn is_ahead(&self, name: &[u8]) -> bool {
        let rest = self.levels.last().map_or(&[][..], |level| level.rest.as_slice());
        self.name() == name || rest.binary_search_by(|entry| entry.name[..].cmp(name)).is_ok()
    }

    /// Whether a link at this depth is followed.
    pub fn follows(&self) -> bool {
        self.links == Links::Always || self.links == Links::Root && self.levels.is_empty()
    }

    /// After [`Visit::Cycle`], the path by which the walk entered the same directory.
    pub fn cycle_start(&self) -> Option<&[u8]> {
        let inode = self.metadata()?.inode;
        let level = self.levels.iter().find(|level| level.dir.metadata.is_some_and(|dir| dir.inode == inode))?;
        Some(&self.path[..level.path_len])
    }

    /// Opens the current file for reading, with no second walk. Hand the result to `Context::read_opened`.
    pub fn open(&self) -> Sys<Opened> {
        match self.entry() {
            Some(entry) => self.fs.open_entry(entry),
            None => self.fs.open(&self.path, OpenMode::READ),
        }
    }

    /// Reads the current directory, whatever the walk then does with it.
    pub fn read_dir(&self) -> Sys<Vec<DirEntry>> {
        match self.entry() {
            Some(entry) => self.fs.read_dir_entry(entry),
            None => self.fs.read_dir(&self.path),
        }
    }

    /// Whether what a listing said of an entry is all there is to know.
    fn trusts(&self, listed: &Metadata) -> bool {
        !(listed.is_link() && self.follows() || listed.is_dir() && self.expects_changes)
    }

    fn examine(&mut self) -> Result<Visit> {
        let metadata = match self.entry() {
            Some(entry) if !entry.is_reachable() => return Ok(Visit::Missing(Errno::Denied)),
            Some(entry) if self.trusts(&entry.metadata) => entry.metadata,
            _ => match self.stat_again()? {
                Ok(metadata) => *self.current.metadata.insert(metadata),
                Err(errno) => return Ok(Visit::Missing(errno)),
            },
        };
        if !metadata.is_dir() {
            return Ok(if metadata.is_link() && self.follows() { Visit::Dangling } else { Visit::Leaf });
        }
        if self.links == Links::Always && self.cycle_start().is_some() {
            return Ok(Visit::Cycle);
        }
        self.next = Step::Descend;
        Ok(Visit::Enter)
    }

    fn descend(&mut self) -> Sys<()> {
        let entries = match self.read_dir()? {
            Ok(entries) => entries,
            Err(errno) => return Ok(Err(errno)),
        };
        let charged = size_of::<Level>() + entries.iter().map(|e| size_of::<DirEntry>() + e.name.len()).sum::<usize>();
        self.memory.grow(charged)?;
        let dir = std::mem::take(&mut self.current);
        self.levels.push(Level { dir, path_len: self.path.len(), rest: entries.into_iter(), charged });
        Ok(Ok(()))
    }
}

/// A root as `du`, `rm`, `chmod` and `grep` print it: several trailing slashes become one.
pub fn tidy_root(mut root: &[u8]) -> &[u8] {
    if root != b"//" {
        while root.ends_with(b"//") {
            root = &root[..root.len() - 1];
        }
    }
    root
}
