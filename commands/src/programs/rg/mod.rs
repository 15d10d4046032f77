//! `rg`: searches a tree for a pattern, as ripgrep does with `--sort path` when its output is not a terminal.

mod colors;
mod encoding;
mod filter;
mod flags;
mod ignores;
mod json;
mod lines;
mod matcher;
mod options;
mod report;
mod run;
mod search;
mod syntax;

use wentle_runtime::Reservation;
use wentle_vfs::{Access, Errno};

use self::flags::Flag;
use self::options::{Mode, Rg, Source};
use crate::{Context, Effects, Input, Invocation, Options, Recover, Result, Shows, Spec, bytes};

pub(super) const SPEC: Spec = Spec::new(
    "rg",
    "[OPTION]... PATTERN [PATH]...",
    "Search files and directories for a pattern, leaving out what is ignored, hidden or binary.",
    Flag::TABLE,
    |args| Ok(Box::new(Rg::parse(args)?)),
)
.details("Files come in order of path. The status is 0 if a line matched, 1 if none did, and 2 after an error.")
.trouble(2)
.shows(Shows::Marked);

impl Invocation for Rg {
    fn effects(&self, effects: &mut Effects) {
        let access = match self.mode {
            Mode::Types => return,
            Mode::Files => Access::List,
            _ => Access::Read,
        };
        for source in &self.sources {
            if let Source::File(name) = source {
                effects.read_operands([name]);
            }
        }
        self.selection.ignore_files.iter().for_each(|name| effects.read(name));
        effects.unknown_paths(Access::Read, "the ignore files that it finds");
        if self.paths.is_empty() {
            effects.subtree(access, b".");
        }
        self.paths.iter().filter(|path| *path != b"-").for_each(|path| effects.subtree(access, path));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        run::run(&self, cx)
    }
}

/// An error as Rust's standard library words it.
fn os_error(errno: Errno) -> Vec<u8> {
    bytes![errno, " (os error ", errno.number(), ")"]
}

/// Prints a message. Unlike the GNU tools, ripgrep leaves its buffered output where it is.
fn complain(message: &[u8], cx: &Context<'_>) -> Result<()> {
    cx.write_stderr_now(bytes!["rg: ", String::from_utf8_lossy(message), "\n"])
}

/// A file's content, and the charge for it.
fn read_whole(opened: Result<Input<'_>, Errno>) -> Result<Result<(Vec<u8>, Reservation), Errno>> {
    opened.map_or_else(|errno| Ok(Err(errno)), |input| input.into_bytes().read_error())
}
