//! The programs, one module each.

mod awk;
mod base_encoding;
mod bc;
mod bzip2;
mod cat;
mod checksum;
mod chmod;
mod chown;
mod cmp;
mod column;
mod comm;
mod cp;
mod csplit;
mod cut;
mod date;
mod dd;
mod diff;
mod du;
mod echo;
mod env;
mod expr;
mod factor;
mod file;
mod find;
mod fmt;
mod fold;
mod grep;
mod gzip;
mod head;
mod hexdump;
mod id;
mod install;
mod join;
mod jq;
mod ln;
mod login;
mod ls;
mod machine;
mod md;
mod mkdir;
mod mktemp;
mod mv;
mod name_parts;
mod nl;
mod numfmt;
mod od;
mod paste;
mod patch;
mod pr;
mod printf;
mod pwd;
mod readlink;
mod realpath;
mod rev;
mod rg;
mod rm;
mod rmdir;
mod sed;
mod seq;
mod shred;
mod shuf;
mod sleep;
mod sort;
mod split;
mod stat;
mod strings;
mod sync;
mod tabs;
mod tac;
mod tail;
mod tar;
mod tee;
mod terminal;
mod test;
mod timeout;
mod touch;
mod tr;
mod tree;
mod truncate;
mod truth;
mod tsort;
mod uniq;
mod unlink;
mod wc;
mod which;
mod wrapper;
mod xargs;
mod xxd;
mod yes;

use crate::Spec;

/// Every program, in no particular order.
#[rustfmt::skip]
pub static PROGRAMS: &[&Spec] = &[
    &base_encoding::BASE32,
    &base_encoding::BASE64,
    &bc::SPEC,
    &awk::AWK,
    &awk::GAWK,
    &bzip2::BUNZIP2,
    &bzip2::BZCAT,
    &bzip2::BZIP2,
    &cat::SPEC,
    &checksum::CKSUM,
    &checksum::MD5,
    &checksum::SHA1,
    &checksum::SHA224,
    &checksum::SHA256,
    &checksum::SHA384,
    &checksum::SHA512,
    &checksum::SUM,
    &chmod::SPEC,
    &chown::CHGRP,
    &chown::CHOWN,
    &cmp::SPEC,
    &column::SPEC,
    &comm::SPEC,
    &cp::SPEC,
    &csplit::SPEC,
    &cut::SPEC,
    &date::SPEC,
    &dd::SPEC,
    &diff::SPEC,
    &diff::sdiff::SPEC,
    &du::SPEC,
    &echo::SPEC,
    &expr::SPEC,
    &factor::SPEC,
    &file::SPEC,
    &find::SPEC,
    &fmt::SPEC,
    &fold::SPEC,
    &grep::EGREP,
    &grep::FGREP,
    &grep::SPEC,
    &gzip::GUNZIP,
    &gzip::GZIP,
    &gzip::ZCAT,
    &head::SPEC,
    &hexdump::SPEC,
    &install::SPEC,
    &join::SPEC,
    &ln::SPEC,
    &jq::SPEC,
    &login::LOGNAME,
    &login::TTY,
    &login::USERS,
    &login::WHO,
    &ls::DIR,
    &ls::SPEC,
    &ls::VDIR,
    &md::SPEC,
    &mkdir::SPEC,
    &mktemp::SPEC,
    &mv::SPEC,
    &name_parts::BASENAME,
    &name_parts::DIRNAME,
    &env::ENV,
    &env::PRINTENV,
    &id::GROUPS,
    &id::ID,
    &id::WHOAMI,
    &machine::HOSTNAME,
    &machine::NPROC,
    &machine::UNAME,
    &numfmt::SPEC,
    &od::SPEC,
    &patch::SPEC,
    &paste::SPEC,
    &pr::SPEC,
    &printf::SPEC,
    &pwd::SPEC,
    &readlink::SPEC,
    &realpath::SPEC,
    &rg::SPEC,
    &rev::SPEC,
    &rm::SPEC,
    &rmdir::SPEC,
    &seq::SPEC,
    &split::SPEC,
    &shred::SPEC,
    &shuf::SPEC,
    &stat::SPEC,
    &strings::SPEC,
    &sync::SPEC,
    &sleep::SPEC,
    &tabs::EXPAND,
    &tabs::UNEXPAND,
    &tac::SPEC,
    &tail::SPEC,
    &tar::SPEC,
    &tee::SPEC,
    &terminal::CLEAR,
    &terminal::TPUT,
    &test::BRACKET,
    &test::TEST,
    &touch::SPEC,
    &tree::SPEC,
    &truncate::SPEC,
    &timeout::SPEC,
    &truth::FALSE,
    &truth::TRUE,
    &tsort::SPEC,
    &unlink::SPEC,
    &nl::SPEC,
    &sed::SPEC,
    &sort::SPEC,
    &tr::SPEC,
    &uniq::SPEC,
    &wc::SPEC,
    &which::SPEC,
    &wrapper::NICE,
    &wrapper::NOHUP,
    &xargs::SPEC,
    &xxd::SPEC,
    &yes::SPEC,
];
