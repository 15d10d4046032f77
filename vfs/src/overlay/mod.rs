//! Changes to a host folder that wait in the store, and writing them out.
//!
//! An overlay is two trees beside the store's own. The *upper* tree holds what the agent has made or changed, as plain
//! entries. The *base* tree records what the host had at each path that the agent took over, and hides the host's
//! entry there. So a removal is a path that only the base has, and an apply compares three things at each path: the
//! base, the upper tree and the host.

mod folder;
mod plan;
pub(crate) mod stamp;
mod write;

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;

use self::folder::Folder;
use self::plan::{Plan, Policy};
use crate::diff::Pairs;
use crate::store::{ChangeSet, Entry, Key, NodeId, Outcome, ReadSet, Snapshot, Store, StoreError};
use crate::{Diff, path};

/// What the name of a base tree's root starts with. The rest is the mount's path, which names the upper tree's root.
const BASE: &[u8] = b"host:";
const APPLY_ACTOR: &str = "apply";
const APPLY_CALL: &[u8] = b"wentle apply";
/// Short, since others wait this long for an apply that was killed. A live one renews it.
const LEASE: Duration = Duration::from_secs(2);
/// How many paths the message of a refusal names.
const MOST_NAMED: usize = 20;

/// The changes to one host folder that a branch holds. Get it from [`Store::overlays`].
#[derive(Debug, Clone)]
pub struct Overlay {
    store: Store,
    path: Vec<u8>,
    folder: PathBuf,
}

/// Why an overlay could not be compared or applied.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OverlayError {
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The host has changed these paths of the tree since the agent did. Nothing was written.
    #[error("{} changed on the host meanwhile", named(.0))]
    Changed(Vec<Vec<u8>>),
    /// The path is one of the store's own files. Nothing was written.
    #[error("{} belongs to the store itself", .0.as_bstr())]
    OwnFile(Vec<u8>),
    /// The host's system refused a step. Those before it stay done, and another apply goes on from there.
    #[error("{}: {error}", path.display())]
    #[non_exhaustive]
    Host {
        /// The file on the host.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// The work took so long that another writer got in. The overlay keeps its changes.
    #[error("another writer changed the overlay meanwhile")]
    Overtaken,
}

type Result<T, E = OverlayError> = std::result::Result<T, E>;

impl Store {
    /// The overlays that hold something on this branch, in byte order of their mounts' paths.
    pub fn overlays(&self) -> Result<Vec<Overlay>, StoreError> {
        let overlay = |(name, root): (bstr::BString, Entry)| {
            let path = name.strip_prefix(BASE)?.to_vec();
            Some(Overlay { store: self.clone(), path, folder: stamp::folder(&root)? })
        };
        Ok(self.snapshot()?.list(NodeId::TOP)?.into_iter().filter_map(overlay).collect())
    }
}

impl Overlay {
    /// Where the folder is mounted in the tree.
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// The folder on the host.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The same changes, for a folder that has moved or for a copy of it.
    #[must_use]
    pub fn on(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    /// What the changes make of the folder as it is now. The paths are those of the tree.
    pub fn diff(&self) -> Result<Diff> {
        let layers = Layers::read(&self.store.snapshot()?, &self.path)?;
        Ok(Diff::of(plan::against_host(&layers.pairs, &mut Folder::open(self)?)?)?)
    }

    /// Writes the changes to the folder and empties the overlay. Gives the number of paths that it wrote or removed.
    ///
    /// # Errors
    ///
    /// [`OverlayError::Changed`] comes before anything is written. After any error, or a kill, it can be run again.
    pub fn apply(&self) -> Result<usize> {
        Self::apply_all(std::slice::from_ref(self))
    }

    /// [Applies](Self::apply) several overlays of one branch, none unless all pass the check.
    pub fn apply_all(overlays: &[Self]) -> Result<usize> {
        apply(overlays, Policy::Refuse)
    }

    /// [Applies](Self::apply) the changes over those of the host, which are lost. It still refuses to remove a file
    /// that the agent has never seen, and to write into a directory that is gone.
    pub fn force(&self) -> Result<usize> {
        apply(std::slice::from_ref(self), Policy::Overwrite)
    }

    /// Drops the changes, with a commit by `actor` that can be undone.
    pub fn discard(&self, actor: &str) -> Result<()> {
        let snapshot = self.store.exclusive_snapshot(LEASE)?;
        clear(&snapshot, Layers::read(&snapshot, &self.path)?.keys, actor, b"wentle discard")
    }
}

fn apply(overlays: &[Overlay], policy: Policy) -> Result<usize> {
    let Some(first) = overlays.first() else { return Ok(0) };
    let snapshot = first.store.exclusive_snapshot(LEASE)?;
    let (count, keys) = snapshot.keeping_lease(|| write_out(overlays, &snapshot, policy))?;
    clear(&snapshot, keys, APPLY_ACTOR, APPLY_CALL).map(|()| count)
}

/// Gives the number of paths written or removed, and the keys of the overlays.
fn write_out(overlays: &[Overlay], snapshot: &Snapshot, policy: Policy) -> Result<(usize, Vec<Key>)> {
    let (mut plans, mut keys, mut changed) = (Vec::new(), Vec::new(), Vec::new());
    for overlay in overlays {
        let layers = Layers::read(snapshot, &overlay.path)?;
        let mut folder = Folder::open(overlay)?;
        let mut plan = Plan::new(layers.pairs, &mut folder, policy)?;
        changed.append(&mut plan.conflicts);
        keys.extend(layers.keys);
        plans.push((plan, folder));
    }
    if !changed.is_empty() {
        return Err(OverlayError::Changed(changed));
    }
    let count = plans.iter_mut().map(|(plan, folder)| write::carry_out(plan, folder)).sum::<Result<usize>>()?;
    Ok((count, keys))
}

fn clear(snapshot: &Snapshot, keys: Vec<Key>, actor: &str, call: &[u8]) -> Result<()> {
    let mut changes = ChangeSet::new(actor, call, SystemTime::now().into());
    keys.into_iter().for_each(|key| changes.remove(key));
    match snapshot.commit(&changes, &ReadSet::default())? {
        Outcome::Committed(_) => Ok(()),
        Outcome::Conflict(_) => Err(OverlayError::Overtaken),
    }
}

/// Both trees of an overlay.
#[derive(Default)]
struct Layers {
    /// The base's entry and the upper one, by the path in the tree.
    pairs: Pairs,
    keys: Vec<Key>,
}

impl Layers {
    fn read(snapshot: &Snapshot, mount: &[u8]) -> Result<Self, StoreError> {
        let mut layers = Self::default();
        for (path, entry) in layers.walk(snapshot, base_key(mount), mount)? {
            layers.pairs.entry(path).or_default().0 = Some(entry);
        }
        for (path, entry) in layers.walk(snapshot, upper_key(mount), mount)? {
            layers.pairs.entry(path).or_default().1 = Some(entry);
        }
        Ok(layers)
    }

    fn walk(&mut self, snapshot: &Snapshot, root: Key, mount: &[u8]) -> Result<Vec<(Vec<u8>, Entry)>, StoreError> {
        let Some(entry) = snapshot.lookup(root.parent, &root.name)? else { return Ok(Vec::new()) };
        let mut listings = snapshot.subtree(entry.id, usize::MAX)?;
        let (mut found, mut stack) = (Vec::new(), vec![(root, mount.to_vec(), entry)]);
        while let Some((key, path, entry)) = stack.pop() {
            for (name, child) in listings.remove(&entry.id).unwrap_or_default() {
                let key = Key::new(entry.id, &name);
                if !key.is_valid() {
                    return Err(StoreError::InvalidChange("an overlay has an impossible name"));
                }
                stack.push((key, path::join(&path, &name), child));
            }
            self.keys.push(key);
            found.push((path, entry));
        }
        Ok(found)
    }
}

pub(crate) fn upper_key(mount: &[u8]) -> Key {
    Key::new(NodeId::TOP, mount)
}

pub(crate) fn base_key(mount: &[u8]) -> Key {
    Key::new(NodeId::TOP, [BASE, mount].concat())
}

/// The path in the tree that a path of the log is about, if that lies in a base tree.
pub(crate) fn in_base(logged: &[u8]) -> Option<&[u8]> {
    logged.strip_prefix(BASE)
}

/// The path in the tree that any path of the log is about.
pub(crate) fn in_tree(logged: &[u8]) -> &[u8] {
    in_base(logged).unwrap_or(logged)
}

/// Whether a commit is the one with which an apply emptied its overlays.
pub(crate) fn is_apply(actor: &str, call: &[u8]) -> bool {
    (actor, call) == (APPLY_ACTOR, APPLY_CALL)
}

fn named(paths: &[Vec<u8>]) -> String {
    let names: Vec<String> = paths.iter().take(MOST_NAMED).map(|path| crate::diff::quote(path)).collect();
    match paths.len() - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}
