//! Puts one query to the files of one store, and reads each row of signatures at most once.

use std::collections::BTreeMap;

use super::{Query, Signature};
use crate::StoreError;
use crate::content::{ChunkId, ChunkSource, MOST_SIGNATURES, Node, Remote};

/// Tells the files that cannot have a matching line from those that may.
#[derive(Debug)]
pub struct Sieve {
    query: Query,
    /// Whether each chunk may match, by the id of the first of a run of chunks.
    verdicts: BTreeMap<ChunkId, Vec<bool>>,
}

impl Sieve {
    /// A sieve for one call's files, unless the query could rule none out.
    pub fn new(query: Query) -> Option<Self> {
        (!query.is_empty()).then(|| Self { query, verdicts: BTreeMap::new() })
    }

    /// Whether a line under `node` may match. The last node of a file need not end in a newline.
    pub(crate) fn passes(&mut self, node: &Node, is_last: bool, source: &dyn ChunkSource) -> Result<bool, StoreError> {
        // A match could lie across the end of a chunk that ends in the middle of a line.
        let Some(id) = node.id().filter(|_| is_last || node.shape.ends_in_newline) else { return Ok(true) };
        let remote = Remote::of(source);
        match (node.stored_leaf(), remote) {
            (Some(leaf), Some(remote)) => {
                let bytes = remote.signatures(&[leaf])?.pop().unwrap_or_default();
                return Ok(Signature::split_off(&mut &*bytes).is_none_or(|signature| self.query.may_match(signature)));
            }
            (Some(_), None) => return self.verdict(id, source),
            (None, _) => {}
        }
        let children = node.children(source)?;
        for (index, child) in children.iter().enumerate() {
            if let Some(remote) = remote
                && !remote.has_signature(child)?
            {
                remote.fetch_signatures(children[index..].iter().cloned(), MOST_SIGNATURES)?;
            }
            if self.passes(child, index + 1 == children.len(), source)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn verdict(&mut self, id: ChunkId, source: &dyn ChunkSource) -> Result<bool, StoreError> {
        if let Some(verdict) = self.known(id) {
            return Ok(verdict);
        }
        for row in source.signatures(&[id])? {
            let verdicts = row.by_chunk().map(|(_, signature)| self.query.may_match(signature));
            self.verdicts.insert(row.first, verdicts.collect());
        }
        Ok(self.known(id).unwrap_or(true))
    }

    fn known(&self, id: ChunkId) -> Option<bool> {
        let (first, verdicts) = self.verdicts.range(..=id).next_back()?;
        verdicts.get(usize::try_from(id.0.checked_sub(first.0)?).ok()?).copied()
    }
}
