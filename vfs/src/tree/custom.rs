//! Asking a source that the host program has implemented.

use std::io;
use std::rc::Rc;

use bstr::ByteSlice;
use wentle_runtime::{Stop, StopKind, Task};

use super::fault::{Fault, Result};
use super::node::{Names, Node, made_up};
use crate::{Errno, Kind, Metadata, Search, Source, SourceEntry, Time, path};

/// A path in a custom source.
#[derive(Clone, Copy)]
pub(super) struct CustomPath<'a> {
    pub(super) source: &'a dyn Source,
    /// In the tree.
    pub(super) whole: &'a [u8],
    /// In the source.
    pub(super) below: &'a [u8],
}

pub(super) fn root(path: &[u8], time: Time) -> Node {
    node(path, &SourceEntry { modified: time, ..SourceEntry::directory("") })
}

impl CustomPath<'_> {
    pub(super) fn children(self, task: Task<'_>) -> Result<Names<Node>> {
        let mut entries = task.on_host(|| self.source.list(self.below))?.map_err(|error| self.fault(task, &error))?;
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let twice = entries.windows(2).find(|pair| pair[0].name == pair[1].name).map(|pair| &pair[0]);
        if let Some(entry) = twice.or_else(|| entries.iter().find(|entry| !is_name(&entry.name))) {
            return Err(self.stop(task, format_args!("it lists a bad or repeated name, {:?}", entry.name.as_bstr())));
        }
        let named = |entry: SourceEntry| {
            let node = node(&path::join(self.whole, &entry.name), &entry);
            (entry.name, node)
        };
        Ok(entries.into_iter().map(named).collect())
    }

    pub(super) fn read(self, task: Task<'_>) -> Result<Vec<u8>> {
        task.on_host(|| self.source.read(self.below))?.map_err(|error| self.fault(task, &error))
    }

    pub(super) fn search(self, search: &Search, task: Task<'_>) -> Result<Option<Vec<Vec<u8>>>> {
        let found = task.on_host(|| self.source.search(search))?;
        let found = found.map_err(|error| self.stop(task, format_args!("{error}")))?;
        // A path in another form would equal none of the files, and the search would miss it without a sign.
        if let Some(path) = found.iter().flatten().find(|path| !path.split_str("/").all(is_name)) {
            let path = path.as_bstr();
            return Err(self.stop(task, format_args!("its search gave {path:?}, not a path relative to the mount")));
        }
        Ok(found)
    }

    fn fault(self, task: Task<'_>, error: &io::Error) -> Fault {
        match error.kind() {
            io::ErrorKind::NotFound => Errno::NotFound.into(),
            io::ErrorKind::PermissionDenied => Errno::Denied.into(),
            _ => self.stop(task, format_args!("{error}")),
        }
    }

    fn stop(self, task: Task<'_>, cause: std::fmt::Arguments<'_>) -> Fault {
        let message = format!("the source of {} failed: {cause}", self.whole.as_bstr());
        task.budget().stop(Stop::new(StopKind::Host, message)).into()
    }
}

fn is_name(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b"..") && name.len() <= path::NAME_MAX && name.find_byteset(b"/\0").is_none()
}

fn node(path: &[u8], entry: &SourceEntry) -> Node {
    Node::Custom(Rc::new(match entry.kind {
        // One link says that the subdirectories are not counted, which would take a listing.
        Kind::Directory => Metadata { links: 1, ..made_up(path, entry.kind, 0o755, entry.modified) },
        _ => Metadata { size: entry.size, ..made_up(path, entry.kind, 0o644, entry.modified) },
    }))
}
