//! `open(2)`.

use std::rc::Rc;

use bstr::ByteSlice;
use wentle_runtime::Stop;

use super::copy_up::Need;
use super::fault::{Result, require, sys};
use super::file::Backing;
use super::mode::Creation;
use super::node::{Node, Place};
use super::system::System;
use super::view::Foreign;
use super::walk::{End, Intent};
use super::{Access, Device, Exposure, File, Fs, OpenMode, Permission, Sys};
use crate::content::Content;
use crate::store::Body;
use crate::{AccessLevel, Errno, Kind, Metadata};

/// What a path opens to.
#[derive(Debug)]
pub enum Opened {
    /// A file or directory of the tree.
    File(File),
    /// A device, which the caller serves.
    Device(Device),
}

impl Fs<'_> {
    /// `open(2)`.
    pub fn open(self, path: &[u8], mode: OpenMode) -> Sys<Opened> {
        let intent = match mode.creation {
            Creation::Never => Intent::Follow,
            Creation::IfMissing => Intent::Create,
            Creation::Exclusive => Intent::CreateNew,
        };
        sys(|| match (self.walk(path, intent)?, mode.creation) {
            (End::Found(_), Creation::Exclusive) => Err(Errno::Exists.into()),
            (End::Found(place), _) => self.open_existing(place, mode),
            (End::Missing(..), Creation::Never) => Err(Errno::NotFound.into()),
            (End::Missing(dir, path), _) => {
                let place =
                    self.create(&dir, path, Body::File(Content::default()), mode.mode & 0o7777 & !self.umask)?;
                Ok(Opened::File(self.file(Rc::new(place), mode)?))
            }
        })
    }

    pub(super) fn open_existing(self, mut place: Rc<Place>, mode: OpenMode) -> Result<Opened> {
        if let Node::System(System::Device(device)) = place.node {
            return Ok(Opened::Device(device));
        }
        if mode.writes() {
            require(!place.node.is_dir(), Errno::IsDirectory)?;
            require(place.standing.level >= AccessLevel::Append, Errno::ReadOnly)?;
            self.tree.check_mode(&place.node, Permission::Write)?;
            require(mode.appends() || place.standing.level == AccessLevel::Write, Errno::NotPermitted)?;
        }
        if mode.reads() {
            self.tree.check_mode(&place.node, Permission::Read)?;
            self.permit(if place.node.is_dir() { Access::List } else { Access::Read }, &place)?;
        }
        if mode.writes() {
            self.permit(Access::Write, &place)?;
            place = self.tree.taken_over(place, if mode.truncates() { Need::Truncation } else { Need::Content })?;
            self.tree.adopt(&place)?;
        }
        if !mode.appends() {
            self.tree.rely_on(&place);
        }
        let file = self.file(place, mode)?;
        if mode.truncates() {
            file.truncate(0)?;
        } else if mode.reads()
            && let Some(version) = file.version()
        {
            self.gate.witness(file.path(), Some(version), Exposure::Scanned);
        }
        Ok(Opened::File(file))
    }

    fn file(self, place: Rc<Place>, mode: OpenMode) -> Result<File> {
        let backing = match &place.node {
            node if node.is_dir() => Backing::Directory(self.metadata_at(&place)?),
            Node::Stored(entry) => Backing::Stored(Rc::clone(entry)),
            Node::Host(metadata)
                if metadata.kind == Kind::File
                    && let Some(Foreign::Host(at)) = self.tree.foreign(&place) =>
            {
                let file = self.tree.folders.borrow_mut().open(at)?;
                self.tree.watch(&place, &file);
                Backing::Host(file)
            }
            Node::Custom(metadata) if let Some(Foreign::Custom(at)) = self.tree.foreign(&place) => {
                let mut held = self.tree.budget.reservation();
                held.resize(usize::try_from(metadata.size).unwrap_or(usize::MAX))?;
                let bytes = at.read(self.task)?;
                held.resize(bytes.len())?;
                let metadata = Metadata { size: bytes.len() as u64, ..**metadata };
                Backing::Fetched { content: Content::from_bytes(&bytes), metadata, _held: held }
            }
            Node::System(System::Program) => {
                let what = format!("reading the program {}", place.path.as_bstr());
                let stop =
                    Stop::unsupported(what, "programs are built in and have no file; run it with --help instead");
                return Err(self.tree.budget.stop(stop).into());
            }
            _ => return Err(Errno::Denied.into()),
        };
        Ok(File::new(self.tree, place, backing, mode))
    }
}
