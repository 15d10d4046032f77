//! The programs, one module each.

mod cat;
mod echo;
mod head;
mod ls;
mod pwd;
mod tail;
mod truth;
mod wc;
mod xargs;

use crate::Spec;

/// Every program, in no particular order.
#[rustfmt::skip]
pub static PROGRAMS: &[&Spec] = &[
    &cat::SPEC,
    &echo::SPEC,
    &head::SPEC,
    &ls::SPEC,
    &pwd::SPEC,
    &tail::SPEC,
    &truth::FALSE,
    &truth::TRUE,
    &wc::SPEC,
    &xargs::SPEC,
];
