//! Reading the log: who changed what, and when.

use std::collections::BTreeMap;
use std::time::SystemTime;

use foldhash::HashMap;

use super::overlays::join_bases;
use crate::overlay::{in_tree, is_apply};
use crate::store::archive::{CommitRow, Span};
use crate::store::backend::{BranchId, Effect, Head, Logged, Result};
use crate::store::{Entry, Key, NodeId, Snapshot, Store, StoreError};
use crate::{Change, Diff, Time, path};

const COMMITS_A_BATCH: usize = 64;

/// One call's changes, as the log has them.
#[derive(Debug, Clone)]
pub struct Commit {
    number: u64,
    time: Time,
    actor: String,
    call: Vec<u8>,
    diff: Diff,
}

impl Commit {
    /// Its number. Numbers grow along a branch, and no two commits of a store share one.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// When it was made, on the clock of its call.
    pub fn time(&self) -> SystemTime {
        self.time.into()
    }

    /// Who made it.
    pub fn actor(&self) -> &str {
        &self.actor
    }

    /// The text of the call.
    pub fn call(&self) -> &[u8] {
        &self.call
    }

    /// What it changed, in byte order of the paths. A renamed directory stands for all that is in it.
    pub fn changes(&self) -> &[Change] {
        self.diff.changes()
    }

    /// The same changes, able to show themselves as a [unified diff](Diff::unified).
    pub fn diff(&self) -> &Diff {
        &self.diff
    }
}

/// A line of the log, with the entries on both sides of it.
pub(super) struct Step {
    pub line: Logged,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

/// The commits of a branch, newest first, as far back as garbage collection has left them. It reads as it goes.
#[must_use]
pub struct Log {
    store: Store,
    head: Head,
    /// What is still to be read, the newest last.
    spans: Vec<(BranchId, Span)>,
    /// Read and not yet given, the newest last.
    batch: Vec<(CommitRow, Vec<Logged>)>,
    /// The path that is followed, by the name that it had after the next commit to be given.
    followed: Option<Vec<u8>>,
}

impl Store {
    /// The commits that led to this tree, those of the branches that it was forked from included.
    pub fn log(&self) -> Result<Log> {
        let head = self.read_head()?;
        let spans = self.spans(&head).into_iter().rev().collect();
        Ok(Log { store: self.clone(), head, spans, batch: Vec::new(), followed: None })
    }

    /// The commits that changed an absolute path or something under it, each with just those changes.
    ///
    /// Where the path, or a directory above it, got its name by a rename, the log goes on under the earlier name.
    pub fn log_of(&self, path: impl AsRef<[u8]>) -> Result<Log> {
        Ok(Log { followed: Some(path::normalize(&path::join(b"/", path.as_ref()))), ..self.log()? })
    }

    /// One commit of the [log](Self::log).
    pub fn commit(&self, number: u64) -> Result<Commit> {
        let commit = self.at(number)?.log()?.next().transpose()?;
        commit.filter(|commit| commit.number == number).ok_or(StoreError::Expired)
    }

    /// Looks up what the lines of the commit `number` replaced and wrote.
    pub(super) fn steps(&self, head: Head, number: u64, lines: Vec<Logged>) -> Result<Vec<Step>> {
        let keys: Vec<Key> = lines.iter().map(|line| line.key.clone()).collect();
        let at = |commit| Snapshot::new(self.clone(), Head { commit, ..head }, None).lookup_many(&keys);
        let sides = at(number - 1)?.into_iter().zip(at(number)?);
        Ok(lines.into_iter().zip(sides).map(|(line, (before, after))| Step { line, before, after }).collect())
    }
}

impl Iterator for Log {
    type Item = Result<Commit>;

    fn next(&mut self) -> Option<Result<Commit>> {
        self.advance().inspect_err(|_| (self.spans, self.batch) = Default::default()).transpose()
    }
}

impl Log {
    fn advance(&mut self) -> Result<Option<Commit>> {
        while let Some((row, mut lines)) = self.next_lines()? {
            // An apply empties an overlay, and changes nothing that a call can see.
            lines.retain(|line| line.effect != Effect::Touched && !is_apply(&row.actor, &row.call));
            let is_near = |followed: &[u8]| {
                let mut paths = lines.iter().map(|line| in_tree(&line.path));
                paths.any(|path| path::is_within(path, followed) || path::is_within(followed, path))
            };
            if !self.followed.as_deref().is_none_or(is_near) {
                continue;
            }
            let mut changes = changes(join_bases(self.store.steps(self.head, row.number, lines)?));
            if let Some(followed) = &mut self.followed {
                follow(followed, &mut changes);
                if changes.is_empty() {
                    continue;
                }
            }
            let CommitRow { number, time, actor, call } = row;
            let diff = Diff::on(&self.store, number - 1, changes);
            return Ok(Some(Commit { number, time, actor, call: call.into(), diff }));
        }
        Ok(None)
    }

    /// The next commit with its lines, whatever is followed.
    pub(super) fn next_lines(&mut self) -> Result<Option<(CommitRow, Vec<Logged>)>> {
        let backend = &self.store.0.backend;
        while self.batch.is_empty()
            && let Some((branch, span)) = self.spans.pop()
        {
            let rows = backend.commits(branch, span.clone(), COMMITS_A_BATCH)?;
            let Some(oldest) = rows.last().map(|row| row.number) else { continue };
            let mut lines: BTreeMap<u64, Vec<Logged>> = BTreeMap::new();
            for (number, line) in backend.logged(branch, oldest..=*span.end())? {
                lines.entry(number).or_default().push(line);
            }
            self.spans.push((branch, *span.start()..=oldest - 1));
            for row in rows.into_iter().rev() {
                let lines = lines.remove(&row.number).unwrap_or_default();
                self.batch.push((row, lines));
            }
        }
        Ok(self.batch.pop())
    }
}

/// The steps as changes. An entry that leaves one name and arrives at another is a rename.
fn changes(steps: Vec<Step>) -> Vec<Change> {
    let id = |entry: &Option<Entry>| entry.as_ref().map(|entry| entry.id);
    let arrivals: HashMap<NodeId, usize> =
        steps.iter().enumerate().filter_map(|(index, step)| Some((id(&step.after)?, index))).collect();
    let mut origins: HashMap<usize, Change> = HashMap::default();
    let mut sides = Vec::with_capacity(steps.len());
    for (index, Step { line, mut before, after }) in steps.into_iter().enumerate() {
        if let Some(&arrival) = id(&before).and_then(|id| arrivals.get(&id)).filter(|&&arrival| arrival != index) {
            origins.extend(Change::between(line.path.to_vec(), before.take(), None).map(|origin| (arrival, origin)));
        }
        sides.push((Vec::from(line.path), before, after));
    }
    let mut changes = Vec::with_capacity(sides.len());
    for (index, (path, before, after)) in sides.into_iter().enumerate() {
        let Some(origin) = origins.remove(&index) else {
            changes.extend(Change::between(path, before, after));
            continue;
        };
        changes.extend(Change::between(path.clone(), before, None));
        changes.extend(Change::between(path, None, after).map(|mut change| {
            change.move_from(origin);
            change
        }));
    }
    changes.sort_by(|a, b| (a.path(), a.after().is_some()).cmp(&(b.path(), b.after().is_some())));
    changes
}

/// Keeps the changes that concern `followed`, and gives it the name that it had before them.
fn follow(followed: &mut Vec<u8>, changes: &mut Vec<Change>) {
    changes.retain(|change| {
        let is_related = |path: &[u8]| path::is_within(path, followed) || path::is_within(followed, path);
        match change.renamed_from() {
            Some(from) => is_related(from) || is_related(change.path()),
            None => path::is_within(change.path(), followed),
        }
    });
    let earlier_name = |change: &Change| {
        let (from, rest) = (change.renamed_from()?, path::strip_prefix(followed, change.path())?);
        Some(path::normalize(&[from, b"/", rest].concat()))
    };
    // The deepest rename comes last.
    if let Some(earlier) = changes.iter().rev().find_map(earlier_name) {
        *followed = earlier;
    }
}
