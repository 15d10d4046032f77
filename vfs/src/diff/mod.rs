//! The difference between two trees: a list of changes at once, and a unified diff on demand.

pub mod hunks;
mod moves;
mod unified;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

pub use self::unified::quote;
use crate::content::{Content, ContentReader, Hash, MAX_CHUNK};
use crate::store::{Body, Entry, Store, StoreError};
use crate::{Change, ChangeKind};

type Result<T> = std::result::Result<T, StoreError>;

/// How many changes ahead a store across a network is asked for content.
const MOST_CHANGES_AHEAD: usize = 4096;

/// What is at a path before and after.
pub(crate) type Pair = (Option<Entry>, Option<Entry>);
/// The pair at each absolute path.
pub(crate) type Pairs = BTreeMap<Vec<u8>, Pair>;

/// What differs between two trees. No content is read until its text is asked for.
#[derive(Debug, Clone, Default)]
pub struct Diff {
    changes: Vec<Change>,
    /// The commit that tells what is inside the renamed directories, if the changes leave that out.
    base: Option<(Store, u64)>,
}

impl Diff {
    /// The changes of one call or commit, made on top of the commit `base`.
    pub(crate) fn on(store: &Store, base: u64, changes: Vec<Change>) -> Diff {
        let base = (!changes.is_empty()).then(|| (store.clone(), base));
        Diff { changes, base }
    }

    /// Compares the two sides of each path by kind, mode and content. Times do not count.
    pub(crate) fn of(pairs: Pairs) -> Result<Diff> {
        let mut changes = Vec::new();
        for (path, (before, after)) in pairs {
            if !is_same(before.as_ref(), after.as_ref())? {
                changes.extend(Change::between(path, before, after));
            }
        }
        Ok(Diff { changes: pair_renames(changes), base: None })
    }

    /// The paths that differ, in byte order.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Whether nothing differs.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// The unified diff, in git's form, which `patch -p1` applies at the root of the tree.
    ///
    /// What a patch cannot carry gets one line that `patch` skips: a binary file, a file over 64 MiB, an empty
    /// directory, a directory's mode.
    pub fn unified(&self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        self.write_unified(|piece| {
            text.extend_from_slice(piece);
            Ok::<(), StoreError>(())
        })?;
        Ok(text)
    }

    /// Gives `write` the [unified diff](Self::unified) one file at a time, so that it is never in memory as a whole.
    pub fn write_unified<E: From<StoreError>>(
        &self,
        mut write: impl FnMut(&[u8]) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        if let Some((store, base)) = &self.base {
            return Diff::of(moves::spell_out(&self.changes, store, *base)?)?.write_unified(write);
        }
        let paths = self.changes.iter().flat_map(|change| [Some(change.path()), change.renamed_from()]).flatten();
        let parents: BTreeSet<&[u8]> = paths.map(crate::path::parent).collect();
        for (index, change) in self.changes.iter().enumerate() {
            let mut texts = self.changes[index..].iter().take(MOST_CHANGES_AHEAD).flat_map(unified::contents).cloned();
            for text in unified::contents(change) {
                texts.next();
                text.expect_reads(0..text.len(), texts.clone())?;
            }
            write(&unified::render(change, parents.contains(change.path()))?)?;
        }
        Ok(())
    }
}

/// Whether two entries have the same kind, mode and content, or are both absent.
pub(crate) fn is_same(one: Option<&Entry>, other: Option<&Entry>) -> Result<bool> {
    let (Some(one), Some(other)) = (one, other) else { return Ok(one.is_none() && other.is_none()) };
    Ok(one.mode == other.mode
        && match (&one.body, &other.body) {
            (Body::File(one), Body::File(other)) => has_same_bytes(one, other)?,
            (Body::Directory { .. }, Body::Directory { .. }) => true,
            (one, other) => one == other,
        })
}

/// Large files with different hashes may only be cut differently. Those too large to show are taken to differ.
fn has_same_bytes(one: &Content, other: &Content) -> Result<bool> {
    if one == other || one.len() != other.len() || !(MAX_CHUNK as u64 + 1..=unified::LARGEST).contains(&one.len()) {
        return Ok(one == other);
    }
    let (mut one, mut other) = (one.reader(), other.reader());
    let (mut ours, mut theirs) = (vec![0; MAX_CHUNK], vec![0; MAX_CHUNK]);
    let next = |reader: &mut ContentReader, buffer: &mut [u8]| {
        let start = reader.position();
        reader.content().expect_reads(start..start + buffer.len() as u64, std::iter::empty())?;
        reader.read(buffer)
    };
    while next(&mut one, &mut ours)?.max(next(&mut other, &mut theirs)?) > 0 {
        if ours != theirs {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Makes one rename of a file that is removed and an equal one that is created.
fn pair_renames(changes: Vec<Change>) -> Vec<Change> {
    let hash = |entry: Option<&Entry>| entry?.content().filter(|content| !content.is_empty()).map(Content::hash);
    let mut removed: HashMap<Hash, Vec<Change>> = HashMap::default();
    let mut rest = Vec::new();
    for change in changes.into_iter().rev() {
        match hash(change.before()).filter(|_| change.kind() == ChangeKind::Removed) {
            Some(hash) => removed.entry(hash).or_default().push(change),
            None => rest.push(change),
        }
    }
    for change in rest.iter_mut().rev().filter(|change| change.kind() == ChangeKind::Created) {
        if let Some(origin) = hash(change.after()).and_then(|hash| removed.get_mut(&hash)?.pop()) {
            change.move_from(origin);
        }
    }
    rest.extend(removed.into_values().flatten());
    rest.sort_by(|a, b| a.path().cmp(b.path()));
    rest
}
