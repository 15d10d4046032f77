//! The virtual tree of wentle: the kernel's path walk over mounts, a call's pending changes, and the stores.
//!
//! This crate is a part of `wentle`. Depend on that one: the interface here changes without notice.

mod errno;
mod metadata;

pub use errno::Errno;
pub use metadata::{Kind, Metadata, Time};
