//! Keeps the start of what a command writes, for its record.

use std::cell::RefCell;
use std::rc::Rc;

/// The first bytes written to the streams that it is attached to.
pub struct Tap {
    kept: RefCell<Vec<u8>>,
    most: usize,
}

impl Tap {
    /// A tap that keeps `most` bytes.
    pub fn new(most: usize) -> Rc<Self> {
        Rc::new(Self { kept: RefCell::default(), most })
    }

    /// What has been kept.
    pub fn bytes(&self) -> Vec<u8> {
        self.kept.borrow().clone()
    }
}

/// The taps on one stream: a command's own, then those of the commands that it runs under.
pub(super) struct Taps {
    pub(super) tap: Rc<Tap>,
    pub(super) outer: Option<Rc<Taps>>,
}

impl Taps {
    pub(super) fn keep(&self, bytes: &[u8]) {
        for Taps { tap, .. } in std::iter::successors(Some(self), |taps| taps.outer.as_deref()) {
            let mut kept = tap.kept.borrow_mut();
            let room = tap.most - kept.len();
            kept.extend_from_slice(&bytes[..room.min(bytes.len())]);
        }
    }
}
