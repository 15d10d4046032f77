//! What one call sees: its own pending changes, over mounts, over one snapshot of the store.
//!
//! From the bottom up: `stored`, `host`, `custom` and `system` are the sources; `copy_up` takes a host's entries
//! over into the store; `view` joins the sources by the mounts and their rules;
//! `walk` resolves paths in that view; and `fs`, `listing`, `open`, `edit` and `rename` are the system
//! calls, which ask the [`Gate`] once the kernel's own checks have passed.

mod ahead;
mod cache;
mod change;
mod copy_up;
mod cursor;
mod custom;
mod data;
mod edit;
mod fault;
mod file;
mod fs;
mod gate;
pub(crate) mod host;
mod listing;
mod mode;
mod node;
mod open;
mod pending;
mod reads;
mod rename;
mod settings;
mod shortlist;
mod standing;
mod stored;
mod system;
mod version;
mod view;
mod walk;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use wentle_runtime::{Budget, Reservation, Stop, StopKind};

pub use change::{Change, ChangeKind};
pub use fault::Sys;
pub use file::File;
pub use fs::Fs;
pub use gate::{Access, Exposure, Gate, OpenFiles, Ungated};
pub use listing::DirEntry;
pub use mode::{Follow, OpenMode, Permission};
pub use open::Opened;
pub use settings::TreeSettings;
pub use shortlist::Shortlist;
pub use system::Device;
pub use version::Version;

use crate::store::{ChangeSet, Entry, Outcome, Snapshot, Store, StoreError};
use crate::{Diff, Mounts, Time};

/// One call's snapshot and pending changes. It never yields. Commands use it through an [`Fs`].
pub struct Tree {
    snapshot: Snapshot,
    /// Read on first use, so that it can travel with the first path.
    root: OnceCell<Rc<Entry>>,
    mounts: Arc<Mounts>,
    budget: Rc<Budget>,
    settings: TreeSettings,
    /// When the call began, which spares most looks at the clock.
    began: Time,
    pending: RefCell<pending::Pending>,
    reads: RefCell<reads::Reads>,
    departures: RefCell<(Vec<rename::Departure>, Reservation)>,
    /// Counts the changes after which a [`DirEntry`] may no longer be what its name leads to.
    epoch: Cell<u64>,
    store_error: OnceCell<StoreError>,
    cache: RefCell<cache::Cache>,
    ahead: Cell<ahead::Ahead>,
    directories: RefCell<walk::Directories>,
    foreign_listings: RefCell<view::ForeignListings>,
    folders: RefCell<host::Folders>,
    bases: RefCell<copy_up::Bases>,
    store_inodes: OnceCell<Vec<u64>>,
}

impl Tree {
    /// Starts a call on the store as it is now.
    pub fn begin(
        store: &Store,
        mounts: &Arc<Mounts>,
        budget: &Rc<Budget>,
        settings: &TreeSettings,
    ) -> Result<Rc<Tree>, StoreError> {
        Self::on_snapshot(store.snapshot()?, mounts, budget, settings)
    }

    /// Starts a call on a chosen snapshot: an earlier one, or one that holds the branch's write lock.
    pub fn on_snapshot(
        snapshot: Snapshot,
        mounts: &Arc<Mounts>,
        budget: &Rc<Budget>,
        settings: &TreeSettings,
    ) -> Result<Rc<Tree>, StoreError> {
        Ok(Rc::new(Tree {
            root: OnceCell::new(),
            snapshot,
            mounts: Arc::clone(mounts),
            budget: Rc::clone(budget),
            settings: settings.clone(),
            began: budget.clock().now().into(),
            pending: RefCell::default(),
            reads: RefCell::default(),
            departures: RefCell::new((Vec::new(), budget.reservation())),
            epoch: Cell::new(0),
            store_error: OnceCell::new(),
            cache: RefCell::default(),
            ahead: Cell::default(),
            directories: RefCell::default(),
            foreign_listings: RefCell::default(),
            folders: RefCell::default(),
            bases: RefCell::default(),
            store_inodes: OnceCell::new(),
        }))
    }

    /// The call's mounts.
    pub fn mounts(&self) -> &Arc<Mounts> {
        &self.mounts
    }

    /// The time on the call's clock.
    pub fn now(&self) -> Time {
        self.budget.clock().now().into()
    }

    /// What the call has changed so far, in byte order of the paths. A directory's times alone are no change.
    pub fn changes(&self) -> Vec<Change> {
        change::by_path(&self.pending.borrow())
    }

    /// The [changes](Self::changes), able to show themselves as a unified diff.
    pub fn diff(&self) -> Diff {
        Diff::on(self.snapshot.store(), self.snapshot.number(), self.changes())
    }

    /// Runs a callback of the host that may wait for a person: the call's clock stands still, and other writers are
    /// not kept out.
    pub fn wait_for_host<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.budget.paused(|| self.snapshot.standing_aside(wait))
    }

    /// Commits the changes as one, unless another call has changed what this one read or wrote.
    ///
    /// A call that has changed nothing writes nothing and never conflicts. The tree is not to be used afterwards.
    pub fn commit(&self, call_text: &[u8]) -> Result<Outcome, StoreError> {
        if !self.pending.borrow().inodes().any(pending::Inode::is_changed) {
            return Ok(Outcome::Committed(self.snapshot.number()));
        }
        let mut set = ChangeSet::new(&*self.settings.actor, call_text, self.now());
        change::by_key(&self.pending.borrow(), &mut set)?;
        self.bases.borrow().add_to(&mut set, &self.pending.borrow());
        Ok(match self.snapshot.commit(&set, &self.reads.borrow().to_set())? {
            // A listing also depends on its hidden entries, and the model is told the path.
            Outcome::Conflict(path) => Outcome::Conflict(self.visible_part(crate::overlay::in_tree(&path)).into()),
            committed => committed,
        })
    }

    /// The budget that the tree charges.
    pub fn budget(&self) -> &Rc<Budget> {
        &self.budget
    }

    /// The failure behind a stop of the kind [`StopKind::Store`].
    pub fn store_error(&self) -> Option<&StoreError> {
        self.store_error.get()
    }

    /// Stops the call because the store has failed.
    pub fn failed(&self, error: StoreError) -> Stop {
        let message = self.store_error.get_or_init(|| error).to_string();
        self.budget.stop(Stop::new(StopKind::Store, message))
    }

    fn outdate_listings(&self) {
        self.epoch.set(self.epoch.get() + 1);
    }
}

#[cfg(test)]
mod tests;
