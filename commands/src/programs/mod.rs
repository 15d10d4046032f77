//! The programs, one module each.

mod cat;
mod chmod;
mod cp;
mod cut;
mod echo;
mod grep;
mod head;
mod install;
mod ln;
mod ls;
mod mkdir;
mod mktemp;
mod mv;
mod nl;
mod printf;
mod pwd;
mod rm;
mod rmdir;
mod sed;
mod seq;
mod sort;
mod sync;
mod tail;
mod tee;
mod test;
mod touch;
mod tr;
mod truncate;
mod truth;
mod uniq;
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
    &cut::SPEC,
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
    &nl::SPEC,
    &sed::SPEC,
    &sort::SPEC,
    &tr::SPEC,
    &uniq::SPEC,
    &wc::SPEC,
    &xargs::SPEC,
];
