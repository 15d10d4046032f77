//! `ls`, `dir` and `vdir`: list files and the entries of directories.
//!
//! The arguments become a [`Request`], which the environment completes into [`Settings`]. A listing then looks at each
//! file, sorts what it found, and hands that to the printer.

mod colors;
mod columns;
mod entry;
mod hyperlink;
mod listing;
mod long;
mod name;
mod options;
mod printer;
mod settings;
mod sort;

use wentle_vfs::Access;

use self::options::{Fill, Flag, Format, Request};
use self::settings::Settings;
use crate::common::quote::Style;
use crate::{Args, Context, Effects, Invocation, Options, Prepare, Result, Spec};

/// The status for trouble with an operand or an option.
const SERIOUS: u8 = 2;
/// The status for trouble with something found in a directory.
const MINOR: u8 = 1;

pub(super) const SPEC: Spec =
    spec("ls", "List files, or the entries of directories.", |args| Ok(Box::new(Request::default().parse(args)?)));
pub(super) const DIR: Spec = spec("dir", "The same as `ls -Cb`.", |args| escaping(Format::Columns(Fill::Down), args));
pub(super) const VDIR: Spec = spec("vdir", "The same as `ls -lb`.", |args| escaping(Format::Long, args));

const fn spec(name: &'static str, summary: &'static str, prepare: Prepare) -> Spec {
    Spec::new(name, "[OPTION]... [FILE]...", summary, Flag::TABLE, prepare)
        .details("WHEN is always, never or auto. The output is never a terminal, so auto means never.")
        .trouble(SERIOUS)
}

fn escaping(format: Format, args: Args<'_>) -> Result<Box<dyn Invocation>> {
    Ok(Box::new(Request { format, usual_quoting: Some(Style::Escape), ..Request::default() }.parse(args)?))
}

impl Invocation for Request {
    fn effects(&self, effects: &mut Effects) {
        let here = self.operands.is_empty().then_some(b".".as_slice());
        for path in self.operands.iter().map(Vec::as_slice).chain(here) {
            if self.recursive && !self.directories_themselves {
                effects.subtree(Access::List, path);
            } else {
                effects.list(path);
            }
        }
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let settings = Settings::resolve(*self, cx)?;
        listing::run(&settings, cx)
    }
}
