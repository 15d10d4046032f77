//! The search index: a small signature for each chunk, which can prove that a pattern does not match in it.
//!
//! The index only ever rules chunks out. One without a signature is scanned, so losing the index changes no answer.

mod query;
mod sieve;
mod signature;

pub use query::{Needs, Position, Query};
pub use sieve::Sieve;
pub(crate) use signature::{Signature, SignatureRow, VERSION};
