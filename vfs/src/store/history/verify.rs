//! Checking a store: the database itself, every version and chunk in it, and each branch's tree and log.

use std::collections::{BTreeMap, BTreeSet};

use bstr::{BString, ByteSlice};
use foldhash::HashSet;

use crate::content::{ChunkId, Node};
use crate::path;
use crate::store::backend::{Effect, Result};
use crate::store::row::{Row, RowBody};
use crate::store::{Body, Key, NodeId, Store, StoreError, plan};

const CHUNKS_A_BATCH: usize = 256;

/// What [`Store::verify`] looked at and found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// The number of branches.
    pub branches: u64,
    /// The number of versions of files, links and directories.
    pub versions: u64,
    /// The number of chunks of content.
    pub chunks: u64,
    /// The bytes that were hashed.
    pub bytes: u64,
    /// What is wrong, one line each. A sound store has none.
    pub problems: Vec<String>,
}

impl Store {
    /// Checks the structure of the whole store and the hash of all its content. Others may use it meanwhile.
    ///
    /// # Errors
    ///
    /// Only if the store cannot be reached. Damage is in [`Verified::problems`].
    pub fn verify(&self) -> Result<Verified> {
        let collections = || {
            let rows = self.0.backend.branches().unwrap_or_default();
            rows.iter().map(|row| (row.id, row.head.horizon, row.head.sweeps)).collect::<Vec<_>>()
        };
        loop {
            let before = collections();
            let verified = Check::run(self)?;
            // What a collection takes away during the check looks like damage.
            if verified.problems.is_empty() || collections() == before {
                return Ok(verified);
            }
        }
    }
}

struct Check<'a> {
    store: &'a Store,
    verified: Verified,
    /// The branches as they were before the versions were read.
    branches: Vec<Store>,
    /// Each commit that wrote a version, with its place.
    starts: HashSet<(u64, Key)>,
    /// Each commit that replaced or removed a version, with its place.
    ends: HashSet<(u64, Key)>,
    /// What is expected of the chunks still to be read, and the name of a file that expects it.
    expected: BTreeMap<ChunkId, Vec<(Node, BString)>>,
}

impl<'a> Check<'a> {
    fn run(store: &'a Store) -> Result<Verified> {
        let (verified, branches, starts, ends, expected) = Default::default();
        let mut check = Check { store, verified, branches, starts, ends, expected };
        for part in [Self::database, Self::heads, Self::versions, Self::chunks] {
            let result = part(&mut check);
            check.note("", result)?;
        }
        for branch in std::mem::take(&mut check.branches) {
            for part in [Self::tree, Self::log] {
                let result = part(&mut check, &branch);
                check.note(&format!("branch '{}': ", branch.branch_name()), result)?;
            }
        }
        let mut seen = BTreeSet::new();
        check.verified.problems.retain(|problem| seen.insert(problem.clone()));
        Ok(check.verified)
    }

    /// Makes a problem of a failure that comes from what is stored.
    fn note(&mut self, context: &str, result: Result<()>) -> Result<()> {
        match result {
            Err(StoreError::Corrupt { detail, .. }) => self.problem(format!("{context}{detail}")),
            Err(error @ (StoreError::Expired | StoreError::NoCommit(_) | StoreError::NoBranch(_))) => {
                self.problem(format!("{context}{error}"));
            }
            other => return other,
        }
        Ok(())
    }

    fn problem(&mut self, problem: String) {
        self.verified.problems.push(problem);
    }

    fn database(&mut self) -> Result<()> {
        self.store.0.backend.check()?.iter().for_each(|problem| self.problem(format!("the database: {problem}")));
        Ok(())
    }

    fn heads(&mut self) -> Result<()> {
        for branch in self.store.branches()? {
            self.verified.branches += 1;
            let pinned = self.store.branch(&branch.name).and_then(|store| store.at(branch.head));
            let result = pinned.map(|pinned| self.branches.push(pinned));
            self.note(&format!("branch '{}': ", branch.name), result)?;
        }
        Ok(())
    }

    fn versions(&mut self) -> Result<()> {
        let backend = &self.store.0.backend;
        let mut latest = BTreeMap::new();
        backend.versions(0, &mut |version| {
            self.verified.versions += 1;
            let name = &version.key.name;
            let fault = match version.entry.map(Row::decode) {
                Some(None) => Some("is unreadable"),
                _ if !plan::is_valid_name(&version.key) => Some("has an impossible name"),
                _ if version.until.is_some_and(|until| until <= version.since) => Some("ends before it starts"),
                Some(Some(Row { body: RowBody::File(Some(root)), .. })) => {
                    self.expect(root, name);
                    None
                }
                _ => None,
            };
            if let Some(fault) = fault {
                self.problem(format!("the entry {name:?} of commit {} {fault}", version.since));
            }
            latest.entry(version.branch.0).and_modify(|last| *last = version.since.max(*last)).or_insert(version.since);
            self.ends.extend(version.until.map(|until| (until, version.key.clone())));
            self.starts.insert((version.since, version.key));
        })?;
        let heads: BTreeMap<i64, u64> = backend.branches()?.iter().map(|row| (row.id.0, row.head.commit)).collect();
        for (_, commit) in latest.iter().filter(|(branch, commit)| heads.get(branch) < Some(commit)) {
            self.problem(format!("commit {commit} wrote entries, and its branch is missing or ends before it"));
        }
        Ok(())
    }

    fn expect(&mut self, node: Node, name: &BString) {
        let Some(id) = node.id() else { return };
        let nodes = self.expected.entry(id).or_default();
        if !nodes.iter().any(|(other, _)| (other.shape, other.hash()) == (node.shape, node.hash())) {
            nodes.push((node, name.clone()));
        }
    }

    /// Goes from new to old, so that each list of chunks is read before its members. Unused chunks are checked too,
    /// since a writer may reuse one.
    fn chunks(&mut self) -> Result<()> {
        let backend = &self.store.0.backend;
        for batch in backend.chunk_ids()?.rchunks(CHUNKS_A_BATCH) {
            for (id, chunk) in batch.iter().zip(backend.load_chunks(batch)?).rev() {
                let Some((hash, bytes)) = chunk else { continue };
                self.verified.chunks += 1;
                self.verified.bytes += bytes.len() as u64;
                let expected = self.expected.remove(id).unwrap_or_default();
                if expected.is_empty() && !hash.is_of_chunk(&bytes) {
                    self.problem(format!("chunk {}, which no file uses, does not match its hash", id.0));
                }
                for (node, name) in expected {
                    match node.check(&bytes).filter(|_| node.hash() == hash) {
                        Some(children) => children.into_iter().for_each(|child| self.expect(child, &name)),
                        None => self.problem(format!("chunk {} of {name:?} does not match its hash or size", id.0)),
                    }
                }
            }
        }
        for (id, nodes) in std::mem::take(&mut self.expected) {
            nodes.iter().for_each(|(_, name)| self.problem(format!("chunk {} of {name:?} is missing", id.0)));
        }
        Ok(())
    }

    fn tree(&mut self, branch: &Store) -> Result<()> {
        let snapshot = branch.snapshot()?;
        let mut listings = snapshot.subtree(NodeId::TOP, usize::MAX)?;
        let mut ids = HashSet::default();
        let mut stack = vec![(b"/".to_vec(), snapshot.root()?)];
        let overlays = listings.remove(&NodeId::TOP).unwrap_or_default().into_iter();
        stack.extend(overlays.filter(|(name, _)| !name.is_empty()).map(|(name, root)| (name.into(), root)));
        while let Some((path, entry)) = stack.pop() {
            let listing = if entry.is_dir() { listings.remove(&entry.id).unwrap_or_default() } else { Vec::new() };
            let subdirs = listing.iter().filter(|(_, child)| child.is_dir()).count() as u32;
            let fault = match entry.body {
                _ if !ids.insert(entry.id) => Some("has the id of another entry"),
                _ if snapshot.is_new(entry.id) => Some("has an id that is not yet given out"),
                Body::Directory { subdirs: counted } if counted != subdirs => Some("miscounts its subdirectories"),
                _ => None,
            };
            if let Some(fault) = fault {
                self.problem(format!("branch '{}': {:?} {fault}", branch.branch_name(), path.as_bstr()));
            }
            stack.extend(listing.into_iter().map(|(name, child)| (path::join(&path, &name), child)));
        }
        Ok(())
    }

    /// A version that is lost leaves its line in the log behind.
    fn log(&mut self, branch: &Store) -> Result<()> {
        let mut log = branch.log()?;
        while let Some((row, lines)) = log.next_lines()? {
            if lines.is_empty() {
                self.problem(format!("commit {} has no lines in the log", row.number));
            }
            for line in lines {
                // A fork removes an entry by writing a tombstone.
                let (event, is_removal) = ((row.number, line.key), line.effect == Effect::Removed);
                let is_there = self.starts.contains(&event) || (is_removal && self.ends.contains(&event));
                if !is_there {
                    let verb = if is_removal { "removed" } else { "wrote" };
                    self.problem(format!("the version of {:?} that commit {} {verb} is lost", line.path, row.number));
                }
            }
        }
        Ok(())
    }
}
