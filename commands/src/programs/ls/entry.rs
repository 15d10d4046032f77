//! What is known about each file that is listed, and about the group that is printed together.

use wentle_vfs::{Kind, Metadata, Time};

use super::name::Name;
use super::options::{Marks, TimeField};
use super::settings::Settings;
use crate::common::identity::device_numbers;
use crate::common::size::BlockSize;

/// A file to list.
pub(super) struct Entry {
    pub name: Name,
    /// A directory knows this even where `stat` fails.
    pub kind: Kind,
    /// `None` if `stat` failed.
    pub metadata: Option<Metadata>,
    /// For a link, where that matters.
    pub target: Option<Box<Target>>,
    /// The absolute path, for a hyperlink.
    pub location: Option<Vec<u8>>,
}

/// Where a link leads.
pub(super) struct Target {
    pub name: Name,
    /// `None` if nothing is there, or if nothing that is printed depends on it.
    pub metadata: Option<Metadata>,
}

impl Entry {
    pub fn target_metadata(&self) -> Option<&Metadata> {
        self.target.as_ref()?.metadata.as_ref()
    }

    pub fn leads_to_directory(&self) -> bool {
        self.kind == Kind::Directory || self.target_metadata().is_some_and(Metadata::is_dir)
    }

    pub fn time(&self, field: TimeField) -> Option<Time> {
        let metadata = self.metadata.as_ref()?;
        match field {
            TimeField::Modified => Some(metadata.modified),
            TimeField::Accessed => Some(metadata.accessed),
            TimeField::Changed => Some(metadata.changed),
            TimeField::Birth => None,
        }
    }

    pub fn mark(&self, marks: Marks) -> Option<u8> {
        mark(self.kind, self.metadata.map_or(0, |metadata| metadata.mode), marks)
    }
}

/// The character that follows the name of such a file.
pub(super) fn mark(kind: Kind, mode: u32, marks: Marks) -> Option<u8> {
    let (mark, from) = match kind {
        Kind::Directory => (b'/', Marks::Directories),
        Kind::Link => (b'@', Marks::Types),
        Kind::Pipe => (b'|', Marks::Types),
        Kind::File if mode & 0o111 != 0 => (b'*', Marks::TypesAndExecutables),
        Kind::File | Kind::Device => return None,
    };
    (marks >= from).then_some(mark)
}

/// A number that is shown about a file.
#[derive(Clone, Copy)]
pub(super) enum Figure {
    Inode,
    Blocks,
    Links,
    Size,
}

impl Figure {
    /// Appends the figure, or `?` if it is not known.
    pub fn push(self, entry: &Entry, settings: &Settings, out: &mut Vec<u8>) {
        let Some(metadata) = &entry.metadata else { return out.push(b'?') };
        match self {
            Self::Inode => BlockSize::BYTE.push(metadata.inode, out),
            Self::Blocks => settings.block_unit.push(metadata.blocks().saturating_mul(512), out),
            Self::Links => BlockSize::BYTE.push(metadata.links, out),
            Self::Size if metadata.kind == Kind::Device => {
                let (major, minor) = device_numbers(metadata);
                out.extend_from_slice(format!("{major}, {minor}").as_bytes());
            }
            Self::Size => settings.size_unit.push(metadata.size, out),
        }
    }
}

/// What the entries that are printed together line up by.
#[derive(Default)]
pub(super) struct Alignment {
    widths: [usize; 4],
    /// Whether any entry's owner is known.
    pub has_owner: bool,
    /// Whether names without quotes leave a column for those with them.
    pub has_quotes: bool,
}

impl Alignment {
    pub fn of(entries: &[Entry], settings: &Settings) -> Self {
        let mut alignment = Self {
            widths: [0; 4],
            has_owner: entries.iter().any(|entry| entry.metadata.is_some()),
            has_quotes: settings.aligns_quotes && entries.iter().any(|entry| entry.name.is_quoted),
        };
        let (request, is_long) = (&settings.request, settings.is_long());
        let shown = [request.inode, request.blocks, is_long, is_long];
        let mut text = Vec::new();
        for figure in [Figure::Inode, Figure::Blocks, Figure::Links, Figure::Size] {
            for entry in entries.iter().take_while(|_| shown[figure as usize]) {
                text.clear();
                figure.push(entry, settings, &mut text);
                alignment.widths[figure as usize] = alignment.width(figure).max(text.len());
            }
        }
        alignment
    }

    pub fn width(&self, figure: Figure) -> usize {
        self.widths[figure as usize]
    }

    /// The spaces before `name`.
    pub fn indent(&self, name: &Name) -> usize {
        usize::from(self.has_quotes && !name.is_quoted)
    }
}
