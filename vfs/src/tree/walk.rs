//! The kernel's walk along a path: search permission, links, dots and trailing slashes.

use std::rc::Rc;

use foldhash::HashMap;

use super::fault::{Result, require};
use super::node::{Node, Place, Standing};
use super::{Fs, Permission, Tree};
use crate::{AccessLevel, Errno, Kind, path};

/// How many links one walk may follow, as on Linux.
const MOST_LINKS: u32 = 40;
/// The cache of directories starts again at this size.
const MOST_CACHED_BYTES: usize = 4 << 20;

/// The directories that the call has walked through, by physical path.
#[derive(Default)]
pub(super) struct Directories {
    places: HashMap<Vec<u8>, Rc<Place>>,
    bytes: usize,
}

/// The end of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Last<'a> {
    Name(&'a [u8]),
    Dot,
    DotDot,
    Root,
}

/// A path walked up to its last name.
pub(super) struct Parent<'a> {
    pub(super) dir: Rc<Place>,
    pub(super) last: Last<'a>,
    pub(super) has_slash: bool,
}

/// What to do about the last name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    Follow,
    /// A link is the end, unless a slash follows it.
    NoFollow,
    /// `O_CREAT`.
    Create,
    /// `O_CREAT` and `O_EXCL`.
    CreateNew,
}

/// Where a walk ends.
pub(super) enum End {
    Found(Rc<Place>),
    /// Nothing visible is at this path, which names an entry of this directory.
    Missing(Rc<Place>, Vec<u8>),
}

impl Tree {
    /// To be called when a directory has moved or gone, or a mode has changed.
    pub(super) fn forget_directories(&self) {
        *self.directories.borrow_mut() = Directories::default();
        self.outdate_listings();
    }

    fn known_directory(&self, path: &[u8]) -> Option<Rc<Place>> {
        self.directories.borrow().places.get(path).cloned()
    }

    fn keep(&self, place: Place) -> Rc<Place> {
        let place = Rc::new(place);
        if place.node.is_dir() {
            let mut directories = self.directories.borrow_mut();
            if directories.bytes > MOST_CACHED_BYTES {
                *directories = Directories::default();
            }
            directories.bytes += 2 * place.path.len() + size_of::<Place>();
            directories.places.insert(place.path.clone(), Rc::clone(&place));
        }
        place
    }

    /// Fails unless the node's own mode gives its owner `permission`.
    pub(super) fn check_mode(&self, node: &Node, permission: Permission) -> Result<()> {
        require(self.own_mode(node) & permission as u32 != 0, Errno::Denied)
    }
}

impl Fs<'_> {
    /// What `path` leads to.
    pub(super) fn find(self, path: &[u8], intent: Intent) -> Result<Rc<Place>> {
        self.walk(path, intent)?.found()
    }

    pub(super) fn walk(self, path: &[u8], intent: Intent) -> Result<End> {
        self.walk_from(self.start(path)?, path, intent, &mut 0)
    }

    /// As [`find`](Self::find), from a directory that is at hand.
    pub(super) fn find_in(self, dir: Rc<Place>, path: &[u8], intent: Intent) -> Result<Rc<Place>> {
        self.walk_from(dir, path, intent, &mut 0)?.found()
    }

    pub(super) fn parent_of(self, path: &[u8]) -> Result<Parent<'_>> {
        self.parent_from(self.start(path)?, path, &mut 0)
    }

    /// What is called `name` in `dir`.
    pub(super) fn step(self, dir: &Place, name: &[u8]) -> Result<Option<Rc<Place>>> {
        require(!matches!(dir.node, Node::Gone), Errno::NotFound)?;
        require(name.len() <= path::NAME_MAX, Errno::NameTooLong)?;
        let path = path::join(&dir.path, name);
        match self.tree.known_directory(&path) {
            Some(known) => Ok(Some(known)),
            None => Ok(self.child(dir, path)?.map(|place| self.tree.keep(place))),
        }
    }

    /// The directory at a physical path, as if it were open: no permission counts on the way. If the call has moved
    /// it, that is where it is now; if it is no more, [`Node::Gone`].
    pub(super) fn held_directory(self, path: &[u8]) -> Result<Rc<Place>> {
        if let Some(place) = self.directory(path)? {
            return Ok(place);
        }
        if let Some(moved) = self.tree.whereabouts(path)
            && let Some(place) = self.directory(&moved)?
        {
            return Ok(place);
        }
        let standing = Standing { mount: None, level: AccessLevel::Write, above_mounts: false };
        Ok(Rc::new(Place { path: path.to_vec(), node: Node::Gone, standing, parent: None }))
    }

    fn directory(self, path: &[u8]) -> Result<Option<Rc<Place>>> {
        if let Some(known) = self.tree.known_directory(path) {
            return Ok(Some(known));
        }
        let mut dir = self.root()?;
        for name in path::components(path) {
            if matches!(name, b"." | b"..") {
                return Ok(None);
            }
            match self.step(&dir, name)? {
                Some(next) if next.node.is_dir() => dir = next,
                _ => return Ok(None),
            }
        }
        Ok(Some(dir))
    }

    fn root(self) -> Result<Rc<Place>> {
        self.tree.known_directory(b"/").map_or_else(|| Ok(self.tree.keep(self.tree.root_place()?)), Ok)
    }

    fn start(self, path: &[u8]) -> Result<Rc<Place>> {
        check_argument(path)?;
        self.tree.expect_path(if path::is_absolute(path) { b"/" } else { self.cwd }, path)?;
        if path::is_absolute(path) { self.root() } else { self.held_directory(self.cwd) }
    }

    fn parent_from<'p>(self, mut dir: Rc<Place>, path: &'p [u8], links: &mut u32) -> Result<Parent<'p>> {
        let mut names = path::components(path);
        let last = names.next_back().map_or(Last::Root, Last::of);
        for name in names {
            self.tree.check_mode(&dir.node, Permission::Execute)?;
            dir = self.finish(Parent { dir, last: Last::of(name), has_slash: true }, Intent::Follow, links)?.found()?;
        }
        if last != Last::Root {
            self.tree.check_mode(&dir.node, Permission::Execute)?;
        }
        Ok(Parent { dir, last, has_slash: path.ends_with(b"/") })
    }

    fn walk_from(self, dir: Rc<Place>, path: &[u8], intent: Intent, links: &mut u32) -> Result<End> {
        let parent = self.parent_from(dir, path, links)?;
        self.finish(parent, intent, links)
    }

    fn finish(self, Parent { dir, last, has_slash }: Parent<'_>, intent: Intent, links: &mut u32) -> Result<End> {
        let name = match last {
            Last::Name(name) => name,
            Last::Dot | Last::Root => return Ok(End::Found(dir)),
            Last::DotDot => return Ok(End::Found(self.held_directory(path::parent(&dir.path))?)),
        };
        require(!(has_slash && matches!(intent, Intent::Create | Intent::CreateNew)), Errno::IsDirectory)?;
        let end = match self.step(&dir, name)? {
            None => {
                let path = path::join(&dir.path, name);
                End::Missing(dir, path)
            }
            Some(link)
                if link.node.kind() == Kind::Link
                    && (has_slash || matches!(intent, Intent::Follow | Intent::Create)) =>
            {
                let onward = if intent == Intent::Create { intent } else { Intent::Follow };
                self.follow(dir, &link, onward, links)?
            }
            Some(place) => End::Found(place),
        };
        require(!has_slash || !matches!(&end, End::Found(place) if !place.node.is_dir()), Errno::NotDirectory)?;
        Ok(end)
    }

    fn follow(self, dir: Rc<Place>, link: &Place, intent: Intent, links: &mut u32) -> Result<End> {
        *links += 1;
        require(*links <= MOST_LINKS, Errno::Loop)?;
        let target = self.tree.link_target(link)?;
        check_argument(&target)?;
        let start = if path::is_absolute(&target) { self.root()? } else { dir };
        wentle_runtime::grow_stack(|| self.walk_from(start, &target, intent, links))
    }
}

impl<'a> Last<'a> {
    fn of(name: &'a [u8]) -> Self {
        match name {
            b"." => Self::Dot,
            b".." => Self::DotDot,
            _ => Self::Name(name),
        }
    }
}

impl End {
    fn found(self) -> Result<Rc<Place>> {
        match self {
            Self::Found(place) => Ok(place),
            Self::Missing(..) => Err(Errno::NotFound.into()),
        }
    }
}

/// What the kernel checks of any path that it is handed.
pub(super) fn check_argument(path: &[u8]) -> Result<()> {
    require(!path.is_empty(), Errno::NotFound)?;
    require(path.len() < path::PATH_MAX, Errno::NameTooLong)?;
    require(memchr::memchr(0, path).is_none(), Errno::Invalid)
}
