//! An open file description.

use std::cell::{Cell, RefCell, RefMut};
use std::fmt;
use std::rc::Rc;

use bstr::ByteSlice;
use wentle_runtime::{Reservation, Stop, Task};

use super::ahead::Horizon;
use super::cursor::{Cursor, newlines_before};
use super::data::{self, Data, DataError};
use super::fault::{Result, require, sys};
use super::host::HostFile;
use super::node::{Place, as_usable};
use super::pending::Edit;
use super::{OpenMode, Sys, Tree, Version};
use crate::content::{Content, MAX_CHUNK};
use crate::index::Sieve;
use crate::store::Entry;
use crate::{AccessLevel, Errno, Metadata};

/// The most that one read gives. Several chunks are fetched as one batch.
const MOST_READ: usize = 4 * MAX_CHUNK;
/// The largest file on ext4.
const MOST_LEN: u64 = (1 << 44) - 4096;

/// An open file description. It sees later writes of its call, and survives a rename and an unlink.
pub struct File(Box<Description>);

struct Description {
    tree: Rc<Tree>,
    place: Rc<Place>,
    backing: Backing,
    mode: OpenMode,
    position: Cell<u64>,
    cursor: RefCell<Option<Cursor>>,
    horizon: Cell<Horizon>,
}

pub(super) enum Backing {
    Stored(Rc<Entry>),
    Host(HostFile),
    /// All of a custom source's file.
    Fetched {
        content: Content,
        metadata: Metadata,
        _held: Reservation,
    },
    Directory(Metadata),
}

impl File {
    pub(super) fn new(tree: &Rc<Tree>, place: Rc<Place>, backing: Backing, mode: OpenMode) -> Self {
        if let Backing::Stored(entry) = &backing {
            tree.pending.borrow_mut().opened(entry.id);
        }
        let (position, cursor) = Default::default();
        let horizon = Cell::new(Horizon::FollowingFiles);
        Self(Box::new(Description { tree: Rc::clone(tree), place, backing, mode, position, cursor, horizon }))
    }

    /// Appends up to `most` bytes to `into`, a few chunks at a time; gives 0 at the end.
    pub fn read(&self, _: Task<'_>, into: &mut Vec<u8>, most: usize) -> Sys<usize> {
        sys(|| self.read_some(into, most))
    }

    /// Writes all of `bytes`.
    pub fn write(&self, _: Task<'_>, bytes: &[u8]) -> Sys<()> {
        sys(|| self.write_all(bytes))
    }

    /// The offset.
    pub fn position(&self) -> u64 {
        self.0.position.get()
    }

    /// Moves the offset, which may go past the end.
    pub fn seek(&self, position: u64) {
        self.0.position.set(position);
    }

    /// `fstat(2)`.
    pub fn metadata(&self) -> Metadata {
        match self.0.backing {
            Backing::Directory(metadata) => metadata,
            _ => as_usable(self.own_metadata(), self.0.place.standing.level),
        }
    }

    /// The permission bits with those that the access rules take away: what a copy of the file starts from.
    pub fn own_mode(&self) -> u32 {
        self.0.tree.own_mode(&self.0.place.node)
    }

    /// `ftruncate(2)`.
    pub fn set_len(&self, _: Task<'_>, len: u64) -> Sys<()> {
        sys(|| {
            require(self.0.mode.writes(), Errno::Invalid)?;
            // In an append-only place, only the open that made the file is without `O_APPEND`.
            require(self.0.place.standing.level == AccessLevel::Write || !self.0.mode.appends(), Errno::NotPermitted)?;
            require(len <= MOST_LEN, Errno::TooLarge)?;
            self.truncate(len)
        })
    }

    /// The absolute path that it was opened at, with links resolved.
    pub fn path(&self) -> &[u8] {
        &self.0.place.path
    }

    /// How it was opened.
    pub fn open_mode(&self) -> OpenMode {
        self.0.mode
    }

    /// The version of its content now; a directory has none.
    pub fn version(&self) -> Option<Version> {
        match self.0.backing() {
            Backing::Host(HostFile { metadata, .. }) => Some(Version::of_stamp(metadata.size, metadata.modified)),
            _ => Some(Version::of_hash(self.cursor()?.content().hash().as_bytes())),
        }
    }

    /// All of its content now, if it is open for reading and is not on a host folder.
    pub fn content(&self) -> Option<Content> {
        self.cursor().filter(|_| self.0.mode.reads()).map(|cursor| cursor.content().clone())
    }

    /// Whether a line of the file may match. If not, the index has proved that none does.
    pub fn passes(&self, sieve: &mut Sieve) -> std::result::Result<bool, Stop> {
        let Some(cursor) = self.cursor().filter(|_| self.0.mode.reads()) else { return Ok(true) };
        self.0.horizon.set(Horizon::ThisFile);
        self.0.tree.sift(&self.0.place, cursor.content(), sieve).map_err(|error| self.0.tree.failed(error))
    }

    /// Writes the rest of `source`, sharing its chunks, and moves both offsets.
    pub fn copy_from(&self, _: Task<'_>, source: &File) -> Sys<()> {
        sys(|| {
            require(self.0.mode.writes(), Errno::BadDescriptor)?;
            let (start, end) = (source.position(), source.own_metadata().size);
            if let Some(content) = source.content().filter(|_| self.write_offset() >= self.own_metadata().size) {
                let len = end.saturating_sub(start);
                source.seek(start.max(end));
                // Only a copy of the whole to an empty file reads nothing.
                if start > 0 || self.write_offset() > 0 {
                    source.expect_use(&content)?;
                }
                return self.put(len, |data, offset| data.share(offset, &content, start..end));
            }
            let mut buffer = Vec::new();
            // Bounded by the size at the start, since the source may be this very file.
            while source
                .read_some(&mut buffer, usize::try_from(end.saturating_sub(source.position())).unwrap_or(usize::MAX))?
                > 0
            {
                self.0.tree.budget.check()?;
                self.write_all(&buffer)?;
                buffer.clear();
            }
            Ok(())
        })
    }

    /// Moves past `n` newlines, or to the end, and says how many it passed. `None`: the source keeps no line counts.
    pub fn skip_lines(&self, _: Task<'_>, n: u64) -> Sys<Option<u64>> {
        sys(|| {
            self.check_readable()?;
            let Some(content) = self.content() else { return Ok(None) };
            if n == 0 || self.position() >= content.len() {
                return Ok(Some(0));
            }
            if n <= content.newlines() {
                self.expect_use(&content)?;
            }
            let failed = |error| self.0.tree.failed(error);
            let before = newlines_before(&content, self.position()).map_err(failed)?;
            self.seek(content.line_offset(before.saturating_add(n)).map_err(failed)?);
            Ok(Some(n.min(content.newlines() - before)))
        })
    }

    pub(super) fn truncate(&self, len: u64) -> Result<()> {
        self.change(Edit::Replaced, |data| data.set_len(len))
    }

    fn expect_use(&self, content: &Content) -> std::result::Result<(), Stop> {
        self.0.tree.expect_use(&self.0.place, content).map_err(|error| self.0.tree.failed(error))
    }

    fn own_metadata(&self) -> Metadata {
        match self.0.backing() {
            Backing::Stored(entry) => self.0.tree.stored_metadata(entry),
            Backing::Host(HostFile { metadata, .. })
            | Backing::Fetched { metadata, .. }
            | Backing::Directory(metadata) => *metadata,
        }
    }

    fn check_readable(&self) -> Result<()> {
        require(self.0.mode.reads(), Errno::BadDescriptor)?;
        require(!matches!(self.0.backing, Backing::Directory(_)), Errno::IsDirectory)
    }

    fn read_some(&self, into: &mut Vec<u8>, most: usize) -> Result<usize> {
        self.check_readable()?;
        let (position, most) = (self.position(), most.min(MOST_READ));
        let count = match (self.0.backing(), self.cursor()) {
            (_, Some(mut cursor)) => {
                let Description { tree, place, horizon, .. } = &*self.0;
                let expect = |content: &Content, range| tree.expect_read(place, content, range, horizon.get());
                cursor.read(position, into, most, expect).map_err(|error| tree.failed(error))?
            }
            (Backing::Host(file), None) => file.read(position, into, most)?,
            (_, None) => 0,
        };
        self.seek(position + count as u64);
        Ok(count)
    }

    /// A cursor on the content as it is now, unless this is a directory or a host's file.
    fn cursor(&self) -> Option<RefMut<'_, Cursor>> {
        let mut cursor = self.0.cursor.borrow_mut();
        let opened = match self.0.backing() {
            Backing::Stored(entry) => match self.0.tree.pending.borrow_mut().get_mut(entry.id) {
                Some(inode) => {
                    let generation = inode.data.generation();
                    if cursor.as_ref().is_none_or(|cursor| cursor.generation != generation) {
                        *cursor = Some(Cursor::new(&inode.data.settle(), generation));
                    }
                    entry.content()?
                }
                None => entry.content()?,
            },
            Backing::Fetched { content, .. } => content,
            Backing::Host(_) | Backing::Directory(_) => return None,
        };
        Some(RefMut::map(cursor, |cursor| cursor.get_or_insert_with(|| Cursor::new(opened, 0))))
    }

    fn write_all(&self, bytes: &[u8]) -> Result<()> {
        require(self.0.mode.writes(), Errno::BadDescriptor)?;
        self.put(bytes.len() as u64, |data, offset| data.write(offset, bytes))
    }

    fn write_offset(&self) -> u64 {
        if self.0.mode.appends() { self.own_metadata().size } else { self.position() }
    }

    /// Has `write` put `len` bytes at the offset that is due.
    fn put(&self, len: u64, write: impl FnOnce(&mut Data, u64) -> data::Result<()>) -> Result<()> {
        if len == 0 {
            return Ok(());
        }
        let offset = self.write_offset();
        require(offset.saturating_add(len) <= MOST_LEN, Errno::TooLarge)?;
        self.0.tree.budget.count_written(len)?;
        // The first append takes up the last stored chunk.
        if let Backing::Stored(entry) = self.0.backing()
            && let Some(content) = entry.content().filter(|content| offset > 0 && offset == content.len())
        {
            self.expect_use(content)?;
        }
        self.change(if self.0.mode.appends() { Edit::Appended } else { Edit::Replaced }, |data| write(data, offset))?;
        self.seek(offset + len);
        Ok(())
    }

    fn change(&self, edit: Edit, change: impl FnOnce(&mut Data) -> data::Result<()>) -> Result<()> {
        let tree = &self.0.tree;
        let now = tree.now();
        let mut pending = tree.pending.borrow_mut();
        let inode = self.0.place.node.id().and_then(|id| pending.get_mut(id)).ok_or(Errno::BadDescriptor)?;
        change(&mut inode.data).map_err(|error| match error {
            DataError::Stop(stop) => stop,
            DataError::Store(error) => tree.failed(error),
        })?;
        let mode = without_privileges(inode.entry.mode);
        let entry = inode.change(if mode == inode.entry.mode { edit } else { Edit::Replaced }, now);
        entry.mtime = now;
        entry.mode = mode;
        Ok(())
    }
}

/// A write by an ordinary user clears set-user-ID, and set-group-ID if the group may run the file.
fn without_privileges(mode: u32) -> u32 {
    mode & !if mode & 0o010 == 0 { 0o4000 } else { 0o6000 }
}

impl Description {
    fn backing(&self) -> &Backing {
        match &self.backing {
            Backing::Host(file) => file.copy.get().unwrap_or(&self.backing),
            backing => backing,
        }
    }
}

impl Drop for Description {
    fn drop(&mut self) {
        if let Backing::Stored(entry) = self.backing() {
            self.tree.pending.borrow_mut().closed(entry.id);
        }
    }
}

impl fmt::Debug for File {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("File").field(&self.path().as_bstr()).finish()
    }
}
