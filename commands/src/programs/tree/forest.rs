//! What `tree` will draw: read, filtered and sorted. Sizes and pruning need all of it before the first line.

use std::cmp::Ordering;

use foldhash::{HashMap, HashSet};
use wentle_runtime::Reservation;
use wentle_vfs::{DirEntry, Kind, Metadata, Time, path};

use super::filter::{IgnoreFile, Patterns};
use super::options::{Flag, Key, Settings};
use crate::{Context, Recover, Result};

/// A place in [`Forest::nodes`]. Nodes refer to each other so, since dropping a deep tree would recurse.
pub(super) type Id = usize;

#[derive(Default)]
pub(super) struct Node {
    pub name: Vec<u8>,
    /// Only a root can lack it.
    pub metadata: Option<Metadata>,
    /// A link's text, and what it leads to.
    pub link: Option<(Vec<u8>, Option<Metadata>)>,
    pub children: Vec<Id>,
    pub problem: Option<Problem>,
}

/// Why a directory's entries are not listed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Problem {
    Unreadable,
    TooMany(usize),
    Repeated,
}

pub(super) struct Forest<'s> {
    pub nodes: Vec<Node>,
    settings: &'s Settings,
    includes: Patterns,
    excludes: Patterns,
    ignore_files: Vec<IgnoreFile>,
    /// The inodes of the directories that have been listed, which a link does not lead into again.
    listed: HashSet<u64>,
    memory: Reservation,
}

/// Where in the tree a directory is read.
#[derive(Clone, Copy)]
struct Position<'a> {
    path: &'a [u8],
    depth: usize,
    /// Whether all of its entries are listed, as it matches -P under `--matchdirs`, `--prune` or `--du`.
    is_matched: bool,
}

impl Node {
    /// Its attributes, or those of what it links to.
    pub fn target(&self) -> Option<&Metadata> {
        self.link.as_ref().map_or(&self.metadata, |(_, target)| target).as_ref()
    }

    pub fn is_dir(&self) -> bool {
        self.target().is_some_and(Metadata::is_dir)
    }

    pub fn size(&self) -> u64 {
        self.metadata.map_or(0, |metadata| metadata.size)
    }
}

impl<'s> Forest<'s> {
    pub fn new(cx: &Context<'_>, settings: &'s Settings) -> Result<Self> {
        Ok(Self {
            nodes: Vec::new(),
            settings,
            includes: Patterns::of_options(&settings.includes, settings.has(Flag::IgnoreCase))?,
            excludes: Patterns::of_options(&settings.excludes, settings.has(Flag::IgnoreCase))?,
            ignore_files: Vec::new(),
            listed: HashSet::default(),
            memory: cx.reservation(),
        })
    }

    /// Reads the tree of one operand.
    pub fn plant(&mut self, cx: &Context<'_>, operand: &[u8]) -> Result<Id> {
        let name = if self.settings.has(Flag::FullPaths) { path::trim_slashes(operand) } else { operand };
        let root = self.add(Node { name: name.to_vec(), metadata: cx.fs.lstat(name)?.ok(), ..Node::default() })?;
        let position = Position { path: name, depth: 0, is_matched: false };
        if self.settings.has(Flag::FromFile) {
            return self.read_list(cx, root, position).map(|()| root);
        }
        self.ignore_files.clear();
        if self.settings.has(Flag::Gitignore)
            && let Ok(absolute) = cx.fs.canonicalize(name)?
        {
            self.ignore_files = IgnoreFile::above(cx, &absolute)?;
        }
        self.read_directory(cx, root, position)?;
        // Where the real tool reads ahead, it has only one reason for a root that it does not list.
        if self.settings.reads_ahead() {
            self.nodes[root].problem = self.nodes[root].problem.map(|_| Problem::Unreadable);
        }
        Ok(root)
    }

    fn add(&mut self, node: Node) -> Result<Id> {
        self.memory
            .grow(2 * size_of::<Node>() + node.name.len() + node.link.as_ref().map_or(0, |link| link.0.len()))?;
        self.nodes.push(node);
        Ok(self.nodes.len() - 1)
    }

    fn read_directory(&mut self, cx: &Context<'_>, id: Id, at: Position<'_>) -> Result<()> {
        self.listed.extend(self.nodes[id].target().map(|directory| directory.inode));
        let Ok(entries) = cx.fs.read_dir(at.path)? else {
            self.nodes[id].problem = Some(Problem::Unreadable);
            return Ok(());
        };
        let outer_ignore_files = self.ignore_files.len();
        if self.settings.has(Flag::Gitignore)
            && let Some(entry) = entries.iter().find(|entry| entry.name == b".gitignore")
        {
            self.ignore_files.extend(IgnoreFile::read(cx, path::parent(&entry.path()), &entry.name)?);
        }
        for entry in entries.into_iter().filter(DirEntry::is_reachable) {
            cx.task.tick()?;
            let absolute = entry.path();
            let link = match entry.metadata.is_link() {
                true => Some((cx.fs.read_link(&absolute)?.unwrap_or_default(), cx.fs.stat(&absolute)?.ok())),
                false => None,
            };
            let node = Node { name: entry.name, metadata: Some(entry.metadata), link, ..Node::default() };
            if self.shows(&node, at) && !IgnoreFile::hide(&self.ignore_files, &absolute, node.is_dir()) {
                let child = self.add(node)?;
                self.nodes[id].children.push(child);
            }
        }
        self.arrange(cx, id, at, Self::read_directory)?;
        self.ignore_files.truncate(outer_ignore_files);
        Ok(())
    }

    /// Makes a tree of the paths that a file lists.
    fn read_list(&mut self, cx: &Context<'_>, root: Id, at: Position<'_>) -> Result<()> {
        let Ok(mut input) = (if at.path == b"." { Ok(cx.stdin()) } else { cx.open(at.path)? }) else {
            self.nodes[root].problem = Some(Problem::Unreadable);
            return Ok(());
        };
        self.nodes[root].metadata.iter_mut().for_each(|list| list.size = 0);
        let mut known = HashMap::default();
        while let Ok(Some(line)) = input.line(b'\n').read_error()? {
            let line = &line[..line.iter().rposition(|byte| !b"\r\n".contains(byte)).map_or(0, |last| last + 1)];
            let (mut parent, mut names) = (root, path::components(line).filter(|&name| name != b".").peekable());
            while let Some(name) = names.next() {
                cx.task.tick()?;
                let key = (parent, name.to_vec());
                if !known.contains_key(&key) {
                    let kind =
                        if names.peek().is_some() || line.ends_with(b"/") { Kind::Directory } else { Kind::File };
                    let child =
                        self.add(Node { name: name.to_vec(), metadata: Some(blank(kind)), ..Node::default() })?;
                    self.nodes[parent].children.push(child);
                    known.insert(key.clone(), child);
                }
                parent = known[&key];
                if names.peek().is_some() {
                    self.nodes[parent].metadata = Some(blank(Kind::Directory));
                }
            }
        }
        input.mark_shown();
        self.filter_listed(cx, root, at)?;
        if self.nodes[root].children.is_empty() {
            self.nodes[root].problem = Some(Problem::Unreadable);
        }
        Ok(())
    }

    fn filter_listed(&mut self, cx: &Context<'_>, id: Id, at: Position<'_>) -> Result<()> {
        let mut children = std::mem::take(&mut self.nodes[id].children);
        children.retain(|&child| self.shows(&self.nodes[child], at));
        self.nodes[id].children = children;
        self.arrange(cx, id, at, Self::filter_listed)
    }

    fn shows(&self, node: &Node, at: Position<'_>) -> bool {
        let (settings, is_dir) = (self.settings, node.is_dir());
        let path = path::join(at.path, &node.name);
        let is_exempt = settings.includes.is_empty() || at.is_matched || self.enters(node);
        (settings.has(Flag::All) || !node.name.starts_with(b"."))
            && (is_dir || !settings.has(Flag::Directories))
            && (is_exempt || self.includes.matches(&path, is_dir))
            && !self.excludes.matches(&path, is_dir)
    }

    fn enters(&self, node: &Node) -> bool {
        node.is_dir() && (node.link.is_none() || self.settings.has(Flag::Follow))
    }

    /// Sorts a directory's entries, fills its subdirectories with `fill`, prunes it and adds up its size.
    fn arrange(
        &mut self,
        cx: &Context<'_>,
        id: Id,
        at: Position<'_>,
        fill: fn(&mut Self, &Context<'_>, Id, Position<'_>) -> Result<()>,
    ) -> Result<()> {
        let settings = self.settings;
        let mut children = std::mem::take(&mut self.nodes[id].children);
        if settings.file_limit.is_some_and(|most| children.len() > most) {
            self.nodes[id].problem = Some(Problem::TooMany(children.len()));
            return Ok(());
        }
        self.sort(&mut children);
        let mut kept = Vec::with_capacity(children.len());
        for child in children {
            let node = &self.nodes[child];
            let path = path::join(at.path, &node.name);
            let is_matched = settings.reads_ahead() && self.includes.matches(&path, true);
            let was_listed = node.link.is_some() && node.target().is_some_and(|to| self.listed.contains(&to.inode));
            if !self.enters(node) || settings.levels.is_some_and(|most| at.depth + 1 >= most) {
                self.nodes[child].children.clear();
            } else if was_listed {
                self.nodes[child].problem = Some(Problem::Repeated);
            } else {
                let below = Position { path: &path, depth: at.depth + 1, is_matched: is_matched || at.is_matched };
                cx.budget().deeper(|| fill(self, cx, child, below))?;
            }
            let is_bare = self.nodes[child].is_dir()
                && self.nodes[child].children.is_empty()
                && !(is_matched && settings.has(Flag::MatchDirectories));
            if !(is_bare && settings.has(Flag::Prune) && !settings.has(Flag::Directories)) {
                kept.push(child);
            }
        }
        if settings.has(Flag::Totals) {
            self.sort(&mut kept);
            let size =
                kept.iter().fold(self.nodes[id].size(), |sum, &child| sum.saturating_add(self.nodes[child].size()));
            self.nodes[id].metadata.iter_mut().for_each(|metadata| metadata.size = size);
        }
        self.nodes[id].children = kept;
        Ok(())
    }

    fn sort(&self, ids: &mut [Id]) {
        let settings = self.settings;
        if settings.key == Key::None {
            return;
        }
        let first = settings.last_of(&[Flag::DirectoriesFirst, Flag::FilesFirst]);
        let is_reversed = settings.has(Flag::Reverse);
        ids.sort_by(|&a, &b| {
            let (a, b) = (&self.nodes[a], &self.nodes[b]);
            let group = |node: &Node| first.map(|first| node.is_dir() != (first == Flag::DirectoriesFirst));
            let order = compare(a, b, settings.key).then_with(|| a.name.cmp(&b.name));
            group(a).cmp(&group(b)).then(if is_reversed { order.reverse() } else { order })
        });
    }
}

fn compare(a: &Node, b: &Node, key: Key) -> Ordering {
    let seconds = |node: &Node| {
        node.metadata.map(|file| if key == Key::Changed { file.changed.seconds() } else { file.modified.seconds() })
    };
    match key {
        Key::Name | Key::None => Ordering::Equal,
        Key::Version => compare_versions(&a.name, &b.name),
        Key::Size => b.size().cmp(&a.size()),
        Key::Modified | Key::Changed => seconds(a).cmp(&seconds(b)),
    }
}

/// The attributes of a file that only a list names.
fn blank(kind: Kind) -> Metadata {
    let never = Time(0);
    Metadata { kind, mode: 0, size: 0, links: 0, inode: 0, modified: never, accessed: never, changed: never }
}

/// Compares names as the C library's `strverscmp` does: digits compare as numbers, and after a zero as fractions.
fn compare_versions(a: &[u8], b: &[u8]) -> Ordering {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let start = a[..same].iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |last| last + 1);
    let [x, y] = [a, b].map(|name| {
        let digits = name[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        &name[start..start + digits]
    });
    let only_zeros = |digits: &[u8]| digits.len() == same - start && digits.iter().all(|&digit| digit == b'0');
    match (x, y) {
        ([b'1'..=b'9', ..], [b'1'..=b'9', ..]) => x.len().cmp(&y.len()),
        ([_, ..], [_, ..]) => only_zeros(x).cmp(&only_zeros(y)),
        _ => Ordering::Equal,
    }
    .then_with(|| a.cmp(b))
}
