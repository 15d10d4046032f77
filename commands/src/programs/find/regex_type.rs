//! The syntaxes that `find -regextype` names.

use crate::common::charset::Charset;
use crate::common::regex::{Bounds, Dialect, Error, Options, Regex};
use crate::{Failure, Result, bytes};

const NAMES: [(&str, Dialect); 13] = [
    ("findutils-default", Dialect::Findutils),
    ("ed", Dialect::PosixBasic),
    ("emacs", Dialect::Emacs),
    ("gnu-awk", Dialect::GnuAwk),
    ("grep", Dialect::GrepBasic),
    ("posix-awk", Dialect::PosixAwk),
    ("awk", Dialect::Awk),
    ("posix-basic", Dialect::PosixBasic),
    ("posix-egrep", Dialect::Egrep),
    ("egrep", Dialect::Egrep),
    ("posix-extended", Dialect::PosixExtended),
    ("posix-minimal-basic", Dialect::PosixMinimalBasic),
    ("sed", Dialect::PosixBasic),
];

pub(super) fn named(name: &[u8], charset: Charset) -> Result<Dialect> {
    NAMES.iter().find(|(known, _)| known.as_bytes() == name).map(|&(_, dialect)| dialect).ok_or_else(|| {
        let valid = NAMES.map(|(known, _)| charset.quote(known.as_bytes())).join(", ");
        Failure::fatal(format!("Unknown regular expression type {}; valid types are {valid}.", charset.quote(name)))
    })
}

/// A pattern that has to match a whole path.
pub(super) fn compile(source: &[u8], options: Options) -> Result<Regex> {
    Regex::new(source, options.bounds(Bounds::Whole).line_anchors(b'\n')).map_err(|error| match error {
        Error::Invalid(why) => {
            Failure::fatal(bytes!["failed to compile regular expression '", source, "': ", why.message()])
        }
        Error::Stop(stop) => stop.into(),
    })
}
