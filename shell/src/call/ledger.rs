//! Collects what was read. It has one row for each path, so a loop does not make it grow.

use foldhash::HashMap;
use wentle_vfs::{Exposure, Version};

use crate::Read;

#[derive(Default)]
pub(super) struct Ledger(HashMap<Vec<u8>, (Exposure, Option<Version>)>);

impl Ledger {
    /// Keeps a path's greatest exposure, with the last version that had it.
    pub(super) fn note(&mut self, path: &[u8], version: Option<Version>, exposure: Exposure) {
        match self.0.get_mut(path) {
            Some(row) if row.0 > exposure => {}
            Some(row) => *row = (exposure, version),
            None => drop(self.0.insert(path.to_vec(), (exposure, version))),
        }
    }

    pub(super) fn into_reads(self) -> Vec<Read> {
        let rows = self.0.into_iter();
        let mut reads: Vec<_> = rows.map(|(path, (exposure, version))| Read { path, version, exposure }).collect();
        reads.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        reads
    }
}
