//! The tree as one command uses it, and the calls that only look.

use std::rc::Rc;

use wentle_runtime::Task;

use super::fault::{Result, require, sys};
use super::node::{Node, Place};
use super::system::System;
use super::walk::Intent;
use super::{Access, Exposure, Gate, OpenFiles, Permission, Sys, Tree};
use crate::{AccessLevel, Errno, Metadata};

/// The tree as one command uses it. Every method gives the kernel's errors in the kernel's order.
#[derive(Clone, Copy)]
pub struct Fs<'a> {
    /// The call's tree.
    pub tree: &'a Rc<Tree>,
    /// The running task.
    pub task: Task<'a>,
    /// What approves and records each operation.
    pub gate: &'a dyn Gate,
    /// The command's descriptors.
    pub open_files: &'a dyn OpenFiles,
    /// The working directory: absolute, with no link in it.
    pub cwd: &'a [u8],
    /// The bits that a new file or directory does not get.
    pub umask: u32,
}

impl Fs<'_> {
    /// `stat(2)`.
    pub fn stat(self, path: &[u8]) -> Sys<Metadata> {
        sys(|| self.metadata_at(&*self.inspect(path, Intent::Follow)?))
    }

    /// `lstat(2)`.
    pub fn lstat(self, path: &[u8]) -> Sys<Metadata> {
        sys(|| self.metadata_at(&*self.inspect(path, Intent::NoFollow)?))
    }

    /// The permission bits with those that the access rules take away: what a copy of `path` starts from.
    pub fn own_mode(self, path: &[u8]) -> Sys<u32> {
        sys(|| Ok(self.tree.own_mode(&self.look_at(path, Intent::Follow)?.node)))
    }

    /// `readlink(2)`.
    pub fn read_link(self, path: &[u8]) -> Sys<Vec<u8>> {
        sys(|| self.tree.link_target(&*self.look_at(path, Intent::NoFollow)?))
    }

    /// `realpath(3)`. For `.` it is `getcwd(3)`, which follows a working directory that the call has moved.
    pub fn canonicalize(self, path: &[u8]) -> Sys<Vec<u8>> {
        sys(|| {
            let place = self.look_at(path, Intent::Follow)?;
            require(!matches!(place.node, Node::Gone), Errno::NotFound)?;
            Ok(place.path.clone())
        })
    }

    /// `access(2)`.
    pub fn may(self, path: &[u8], permission: Permission) -> Sys<()> {
        sys(|| {
            let place = self.look_at(path, Intent::Follow)?;
            if let Node::System(System::Device(_)) = place.node {
                return require(self.metadata_at(&place)?.mode & permission as u32 != 0, Errno::Denied);
            }
            require(permission != Permission::Write || place.standing.level >= AccessLevel::Append, Errno::ReadOnly)?;
            self.tree.check_mode(&place.node, permission)
        })
    }

    /// The checks of `chdir(2)`; gives the physical path.
    pub fn enter(self, path: &[u8]) -> Sys<Vec<u8>> {
        sys(|| {
            let place = self.look_at(path, Intent::Follow)?;
            require(place.node.is_dir(), Errno::NotDirectory)?;
            self.tree.check_mode(&place.node, Permission::Execute)?;
            Ok(place.path.clone())
        })
    }

    /// Asks the gate, unless `place` is a device or a program.
    pub(super) fn permit(self, access: Access, place: &Place) -> Result<()> {
        if matches!(place.node, Node::System(_) | Node::Gone) { Ok(()) } else { self.permit_path(access, &place.path) }
    }

    pub(super) fn permit_path(self, access: Access, path: &[u8]) -> Result<()> {
        require(self.gate.permit(self.task, access, path)?, Errno::Denied)
    }

    fn look_at(self, path: &[u8], intent: Intent) -> Result<Rc<Place>> {
        let place = self.find(path, intent)?;
        self.permit(Access::List, &place)?;
        Ok(place)
    }

    /// As [`look_at`](Self::look_at), for a caller that learns the size and times.
    fn inspect(self, path: &[u8], intent: Intent) -> Result<Rc<Place>> {
        let place = self.look_at(path, intent)?;
        self.tree.rely_on(&place);
        if !matches!(place.node, Node::System(_) | Node::Gone) {
            self.gate.witness(&place.path, None, Exposure::Listed);
        }
        Ok(place)
    }
}
