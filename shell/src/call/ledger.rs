//! Collects what was read. It ends with one row for each path, and a loop does not make it grow.

use wentle_runtime::Reservation;
use wentle_vfs::{Exposure, Version};

use crate::Read;

/// Below this many rows, merging them is not worth its time.
const FEW: usize = 16 << 10;

/// A list and not a map, since a walk adds thousands of paths that are all new and nearly in order.
pub(super) struct Ledger {
    rows: Vec<Read>,
    /// How many rows the last merge left.
    merged: usize,
    memory: Reservation,
}

impl Ledger {
    pub(super) fn new(memory: Reservation) -> Self {
        Self { rows: Vec::new(), merged: 0, memory }
    }

    pub(super) fn note(&mut self, path: &[u8], version: Option<Version>, exposure: Exposure) {
        self.rows.push(Read { path: path.to_vec(), version, exposure });
        if self.rows.len() > FEW.max(2 * self.merged) {
            self.merge();
            // As many rows again can come before the next merge. The budget keeps a stop for the next tick to meet.
            let _ =
                self.memory.resize(2 * self.rows.iter().map(|row| size_of::<Read>() + row.path.len()).sum::<usize>());
        }
    }

    pub(super) fn take(&mut self) -> Vec<Read> {
        self.merge();
        std::mem::take(&mut self.rows)
    }

    /// Keeps each path's greatest exposure, with the last version that had it.
    fn merge(&mut self) {
        self.rows.sort_by(|a, b| a.path.cmp(&b.path));
        self.rows.dedup_by(|later, kept| {
            let is_same = later.path == kept.path;
            if is_same && later.exposure >= kept.exposure {
                (kept.exposure, kept.version) = (later.exposure, later.version);
            }
            is_same
        });
        self.merged = self.rows.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_does_not_make_it_grow() {
        let mut ledger = Ledger::new(wentle_runtime::Budget::unlimited().reservation());
        for round in 0..10 * FEW {
            ledger.note(&[b'/', round as u8], None, Exposure::Listed);
        }
        assert!(ledger.rows.capacity() <= 2 * FEW);
        assert_eq!(ledger.take().len(), 256);
    }
}
