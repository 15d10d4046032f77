//! The programs, one module each.

mod cat;
mod chmod;
mod cp;
mod echo;
mod grep;
mod head;
mod install;
mod ln;
mod ls;
mod mkdir;
mod mktemp;
mod mv;
mod printf;
mod pwd;
mod rm;
mod rmdir;
mod seq;
mod sync;
mod tail;
mod tee;
mod test;
mod touch;
mod truncate;
mod truth;
mod unlink;
mod wc;
mod xargs;

use crate::Spec;

/// Every program, in no particular order.
#[rustfmt::skip]
pub static PROGRAMS: &[&Spec] = &[
    &cat::SPEC,
    &chmod::SPEC,
    &cp::SPEC,
    &echo::SPEC,
    &grep::EGREP,
    &grep::FGREP,
    &grep::SPEC,
    &head::SPEC,
    &install::SPEC,
    &ln::SPEC,
    &ls::SPEC,
    &mkdir::SPEC,
    &mktemp::SPEC,
    &mv::SPEC,
    &printf::SPEC,
    &pwd::SPEC,
    &rm::SPEC,
    &rmdir::SPEC,
    &seq::SPEC,
    &sync::SPEC,
    &tail::SPEC,
    &tee::SPEC,
    &test::BRACKET,
    &test::TEST,
    &touch::SPEC,
    &truncate::SPEC,
    &truth::FALSE,
    &truth::TRUE,
    &unlink::SPEC,
    &wc::SPEC,
    &xargs::SPEC,
];
