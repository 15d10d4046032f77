//! What a call has read from its snapshot, kept small.

use foldhash::HashMap;

use crate::store::{Key, NodeId, ReadSet};

/// Past this many single names, a call depends on their whole directories: more conflicts, never fewer.
const MOST_NAMES: usize = 4096;

/// How much of an entry a call depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reliance {
    /// That it is there or not, and what it is. Others may append to it.
    Presence,
    /// Its size, times and content too.
    Whole,
}

#[derive(Default)]
pub(super) struct Reads {
    directories: HashMap<NodeId, Read>,
    names: usize,
}

enum Read {
    Names(HashMap<Vec<u8>, Reliance>),
    Listing,
}

impl Reads {
    pub(super) fn name(&mut self, dir: NodeId, name: &[u8], reliance: Reliance) {
        let read = self.directories.entry(dir).or_insert_with(|| Read::Names(HashMap::default()));
        let Read::Names(names) = read else { return };
        if let Some(known) = names.get_mut(name) {
            *known = reliance.max(*known);
        } else if self.names < MOST_NAMES {
            names.insert(name.to_vec(), reliance);
            self.names += 1;
        } else {
            self.listing(dir);
        }
    }

    pub(super) fn listing(&mut self, dir: NodeId) {
        if let Some(Read::Names(names)) = self.directories.insert(dir, Read::Listing) {
            self.names -= names.len();
        }
    }

    pub(super) fn to_set(&self) -> ReadSet {
        let mut set = ReadSet::default();
        for (&dir, read) in &self.directories {
            match read {
                Read::Listing => set.listing(dir),
                Read::Names(names) => names.iter().for_each(|(name, reliance)| match reliance {
                    Reliance::Presence => set.presence(Key::new(dir, name)),
                    Reliance::Whole => set.entry(Key::new(dir, name)),
                }),
            }
        }
        set
    }
}
