//! Guessing which files a call reads next, so that a store across a network can send them together.
//!
//! The guess is the order of a walk through the listings that the call has, which is also the order of a glob and of
//! `find | xargs`. It only fills the store's cache: no gate is asked, nothing counts as read, and the call sees nothing.

use std::ops::Range;

use super::Tree;
use super::node::Place;
use crate::content::{Content, LEAST_WEIGHT, MAX_CHUNK, MOST_AHEAD, MOST_SIGNATURES};
use crate::index::Sieve;
use crate::path;
use crate::store::StoreError;

type Result<T> = std::result::Result<T, StoreError>;

/// About what travels in the time of a round trip, so that a wrong guess at most doubles its cost.
const LEAST_AHEAD: u64 = 256 << 10;
const LEAST_SIGNATURES: u64 = 256;
/// How fast batches grow.
const GROWTH: u64 = 4;

/// How well the guesses have paid so far. Batches grow while what they bring is read, and shrink when it is not.
#[derive(Default, Clone, Copy)]
pub(super) struct Ahead {
    read: u64,
    fetched: u64,
    signatures: u64,
}

/// How far past a read to guess.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Horizon {
    /// A search is reading, and knows better which files come next.
    ThisFile,
    FollowingFiles,
}

impl Tree {
    /// Readies a read of `range` in the file at `place`.
    pub(super) fn expect_read(&self, place: &Place, content: &Content, range: Range<u64>, to: Horizon) -> Result<()> {
        if !self.snapshot.is_remote() {
            return Ok(());
        }
        self.ahead.update(|ahead| Ahead { read: ahead.read + LEAST_WEIGHT.max(range.end - range.start), ..ahead });
        if content.is_at_hand(range.clone())? {
            return Ok(());
        }
        // One file alone is no pattern yet.
        let goes_on = to == Horizon::FollowingFiles && self.ahead.get().fetched > 0;
        self.fetch_ahead(content, range.start, self.files_after(place).take_while(|_| goes_on))
    }

    /// Readies the read that an operation on lines or chunks makes, if the file is small enough to tell which.
    pub(super) fn expect_use(&self, place: &Place, content: &Content) -> Result<()> {
        match content.len() {
            len if len <= MAX_CHUNK as u64 => self.expect_read(place, content, 0..len, Horizon::FollowingFiles),
            _ => Ok(()),
        }
    }

    /// Whether a line of the file at `place` may match. If so it is fetched, with those after it that may too.
    pub(super) fn sift(&self, place: &Place, content: &Content, sieve: &mut Sieve) -> Result<bool> {
        if !self.snapshot.is_remote() {
            return content.passes(sieve);
        }
        if !content.has_signature()? {
            // The round trip for one signature would save at most that for its chunk.
            if content.len() <= MAX_CHUNK as u64 && self.files_after(place).next().is_none() {
                return Ok(true);
            }
            let signatures = (GROWTH * self.ahead.get().signatures).clamp(LEAST_SIGNATURES, MOST_SIGNATURES);
            self.ahead.update(|ahead| Ahead { signatures, ..ahead });
            content.fetch_signatures(self.files_after(place), signatures)?;
        }
        let passes = content.passes(sieve)?;
        if passes && !content.is_at_hand(0..1)? {
            // A file that cannot be judged is left out, and meets its error when its turn comes.
            let judged = self.files_after(place).take_while(|file| file.has_signature().unwrap_or(false));
            self.fetch_ahead(content, 0, judged.filter(|file| file.passes(sieve).unwrap_or(false)))?;
        }
        Ok(passes)
    }

    fn fetch_ahead(&self, content: &Content, offset: u64, following: impl Iterator<Item = Content>) -> Result<()> {
        let Ahead { read, fetched, .. } = self.ahead.get();
        let bytes = read.saturating_mul(GROWTH).saturating_sub(fetched).clamp(LEAST_AHEAD, MOST_AHEAD);
        let travelled = content.fetch_ahead(offset, following, bytes)?;
        self.ahead.update(|ahead| Ahead { fetched: ahead.fetched + travelled, ..ahead });
        Ok(())
    }

    fn files_after(&self, place: &Place) -> impl Iterator<Item = Content> {
        let onward = place.parent.map(|dir| self.onward(dir, path::file_name(&place.path)));
        onward.into_iter().flatten().filter_map(|entry| entry.content().filter(|file| !file.is_empty()).cloned())
    }
}
