//! The virtual tree of wentle: the kernel's path walk over mounts, a call's pending changes, and the stores.
//!
//! This crate is a part of `wentle`. Depend on that one: the interface here changes without notice.

pub mod content;
pub mod diff;
mod errno;
pub mod index;
mod metadata;
mod mount;
mod overlay;
pub mod path;
mod tree;

pub use diff::Diff;
pub use errno::Errno;
pub use metadata::{Kind, Metadata, Time};
pub use mount::{AccessLevel, Mount, MountError, Mounts, Rule, Search, Source, SourceEntry};
pub use overlay::{Overlay, OverlayError};
pub use tree::{
    Access, Change, ChangeKind, Device, DirEntry, Exposure, File, Follow, Fs, Gate, OpenFiles, OpenMode, Opened,
    Permission, Shortlist, Sys, Tree, TreeSettings, Ungated, Version,
};
pub mod store;
pub mod transfer;

pub use store::{Branch, Collected, Commit, Durability, Log, Retention, Store, StoreError, StoreOptions, Verified};
