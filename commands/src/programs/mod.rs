//! The programs, one module each.

mod cat;
mod echo;
mod head;
mod ls;
mod printf;
mod pwd;
mod seq;
mod tail;
mod test;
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
    &printf::SPEC,
    &pwd::SPEC,
    &seq::SPEC,
    &tail::SPEC,
    &test::BRACKET,
    &test::TEST,
    &truth::FALSE,
    &truth::TRUE,
    &wc::SPEC,
    &xargs::SPEC,
];
