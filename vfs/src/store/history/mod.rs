//! A store's past and its upkeep: the log, diffs, undo, branches, garbage collection and verification.
//!
//! All of it works through the backend's traits, and is the same for every database.

mod branches;
mod compare;
mod gc;
mod log;
mod overlays;
mod undo;
mod verify;

use std::path::Path;

pub use branches::Branch;
#[cfg(test)]
pub(super) use gc::Sweep;
pub use gc::{Collected, Retention};
pub use log::{Commit, Log};
pub use verify::Verified;

use super::Store;
use super::archive::Span;
use super::backend::{BranchId, Head, Result};
use super::location::Location;

impl Store {
    /// Copies the whole store, with its branches and history, to a new file. Others may go on writing meanwhile: the
    /// copy is of one moment.
    pub fn backup(&self, to: impl AsRef<Path>) -> Result<()> {
        match Location::of(to.as_ref())? {
            Location::File(file) => self.0.backend.backup(file),
            Location::Server(_) => self.copy_to(to, |_| {}),
        }
    }

    /// The branches that made this one's commits after the horizon, with the numbers to look at, newest first.
    fn spans(&self, head: &Head) -> Vec<(BranchId, Span)> {
        let spans = self.layers(head.commit).into_iter().map(|layer| (layer.branch, head.horizon + 1..=layer.commit));
        spans.filter(|(_, span)| !span.is_empty()).collect()
    }
}
