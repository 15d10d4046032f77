//! The programs, one module each.

mod cat;

use crate::Spec;

/// Every program, in no particular order.
#[rustfmt::skip]
pub static PROGRAMS: &[&Spec] = &[
    &cat::SPEC,
];
