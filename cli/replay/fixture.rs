//! The tree that every case starts from, read from the manifest that `record.py` reads too.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use wentle_vfs::Time;

use super::lines;
use crate::error::{Error, Result};

/// A tree by paths from its root, which is `.`.
pub struct Fixture {
    /// In the manifest's order: parents first.
    pub items: Vec<Item>,
    by_path: HashMap<Vec<u8>, usize>,
}

pub struct Item {
    pub path: Vec<u8>,
    pub node: Node,
    pub modified: Time,
}

/// What is compared of one path. A link's content is its target.
#[derive(PartialEq, Eq)]
pub struct Node {
    pub kind: Kind,
    pub mode: u32,
    pub content: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Directory,
    File,
    Link,
}

/// The paths that differ from the fixture, each with its new state or `None` if it is gone.
pub type Changes = BTreeMap<Vec<u8>, Option<Node>>;

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Directory => "dir",
            Self::File => "file",
            Self::Link => "link",
        }
    }
}

impl Fixture {
    /// Reads a manifest, whose format its own first lines describe.
    pub fn read(manifest: &Path) -> Result<Self> {
        let text = fs::read_to_string(manifest).map_err(|error| Error::io(manifest, error))?;
        let mut fixture = Self { items: Vec::new(), by_path: HashMap::new() };
        for (number, line) in (1..).zip(text.split('\n')) {
            let mistake = || Error::content(manifest, format!("line {number} is not a line of a manifest"));
            fixture.add_line(line).ok_or_else(mistake)?;
        }
        Ok(fixture)
    }

    pub fn get(&self, path: &[u8]) -> Option<&Node> {
        self.by_path.get(path).map(|&index| &self.items[index].node)
    }

    /// The first path that has this content.
    pub fn path_of(&self, content: &[u8]) -> Option<&[u8]> {
        self.items.iter().find(|item| item.node.content == content).map(|item| item.path.as_slice())
    }

    fn add_line(&mut self, line: &str) -> Option<()> {
        match line.bytes().next() {
            None | Some(b'#') => {}
            Some(b'|' | b'"') => self.items.last_mut()?.node.content.extend(lines::decode(line)),
            Some(b'*') => self.items.last_mut()?.node.content.extend(numbered_lines(line)?),
            Some(_) => {
                let item = parse_item(line)?;
                let in_a_directory = self.get(split_path(&item.path).0).is_some_and(|up| up.kind == Kind::Directory);
                let is_root = item.path == b"." && item.node.kind == Kind::Directory;
                let is_new = self.by_path.insert(item.path.clone(), self.items.len()).is_none();
                (is_new && (in_a_directory || is_root)).then(|| self.items.push(item))?;
            }
        }
        Some(())
    }
}

/// A path's parent and its last name.
pub fn split_path(path: &[u8]) -> (&[u8], &[u8]) {
    path.rsplit_once_str("/").unwrap_or((b".", path))
}

fn parse_item(line: &str) -> Option<Item> {
    let mut fields = line.splitn(4, ' ');
    let name = fields.next()?;
    let kind = [Kind::Directory, Kind::File, Kind::Link].into_iter().find(|kind| kind.name() == name)?;
    let mode = u32::from_str_radix(fields.next()?, 8).ok()?;
    let modified = Time::new(fields.next()?.parse().ok()?, 0);
    Some(Item { path: lines::unescape(fields.next()?), node: Node { kind, mode, content: Vec::new() }, modified })
}

fn numbered_lines(line: &str) -> Option<Vec<u8>> {
    const MOST_BYTES: usize = 64 << 20;
    let (size, template) = line.strip_prefix("* ")?.split_once(' ')?;
    let size = size.parse().ok().filter(|&size| size <= MOST_BYTES)?;
    let mut content = Vec::new();
    for number in 1.. {
        if content.len() >= size {
            break;
        }
        content.extend_from_slice(template.replace("{}", &format!("{number:06}")).as_bytes());
        content.push(b'\n');
    }
    content.truncate(size);
    Some(content)
}
