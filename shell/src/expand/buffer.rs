//! The text of a word as it is expanded, with a record of where each stretch came from.

use std::rc::Rc;

use wentle_runtime::{Budget, Reservation, Stop};

/// Less than this is not worth charging.
const UNCHARGED: usize = 4096;

/// What a word is expanded for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To be split and globbed.
    Fields,
    /// One string, in which quoting no longer matters.
    Text,
    /// Like `Text`, but `$*` is joined by spaces.
    HereDocument,
    /// One string, in which what was quoted has no special meaning.
    Pattern,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Written without quotes: it may be a glob.
    Literal,
    /// Even when empty, it makes a field.
    Quoted,
    /// The result of an unquoted expansion: it is split, and may be a glob.
    Substituted,
    /// No text: the boundary between two elements of a list.
    Break,
}

pub struct Buffer<'t> {
    pub purpose: Purpose,
    /// Whether a `"$@"` came to nothing since the double quotes opened. They then make no empty field.
    pub has_empty_list: bool,
    /// Whether the open double quotes hold a `$@` or one of its kin, so that bash splits their text.
    pub is_beside_list: bool,
    bytes: Vec<u8>,
    /// The origin and end of each stretch but the last, so that a word of one stretch allocates nothing here.
    closed: Vec<(Origin, usize)>,
    open: Option<Origin>,
    held: Held<'t>,
}

impl<'t> Buffer<'t> {
    pub fn new(purpose: Purpose, budget: &'t Rc<Budget>) -> Self {
        let (held, bytes, closed) = (Held::new(budget), Vec::new(), Vec::new());
        Self { purpose, has_empty_list: false, is_beside_list: false, bytes, closed, open: None, held }
    }

    #[inline]
    pub fn push(&mut self, origin: Origin, text: &[u8]) -> Result<(), Stop> {
        self.held.grow(text.len())?;
        if matches!(self.purpose, Purpose::Fields | Purpose::Pattern)
            && let Some(previous) = self.open.replace(origin).filter(|&previous| previous != origin)
        {
            self.held.grow(size_of::<(Origin, usize)>())?;
            self.closed.push((previous, self.bytes.len()));
        }
        self.bytes.extend_from_slice(text);
        Ok(())
    }

    pub fn stretches(&self) -> impl Iterator<Item = (Origin, &[u8])> {
        let ends = self.closed.iter().copied().chain(self.open.map(|origin| (origin, self.bytes.len())));
        ends.scan(0, |start, (origin, end)| Some((origin, &self.bytes[std::mem::replace(start, end)..end])))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The text up to the first break, with `quote` applied to what was quoted.
    pub fn protected(&self, quote: impl Fn(&mut Vec<u8>, &[u8])) -> Vec<u8> {
        let mut text = Vec::with_capacity(self.bytes.len());
        for (origin, stretch) in self.stretches() {
            match origin {
                Origin::Quoted => quote(&mut text, stretch),
                Origin::Break => break,
                _ => text.extend_from_slice(stretch),
            }
        }
        text
    }
}

/// Memory that is charged to the budget once it is more than a little.
pub struct Held<'t> {
    budget: &'t Rc<Budget>,
    bytes: usize,
    reservation: Option<Reservation>,
}

impl<'t> Held<'t> {
    pub fn new(budget: &'t Rc<Budget>) -> Self {
        Self { budget, bytes: 0, reservation: None }
    }

    #[inline]
    pub fn grow(&mut self, bytes: usize) -> Result<(), Stop> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes <= UNCHARGED {
            return Ok(());
        }
        self.reservation.get_or_insert_with(|| self.budget.reservation()).resize(self.bytes)
    }

    pub fn into_reservation(self) -> Option<Reservation> {
        self.reservation
    }
}
