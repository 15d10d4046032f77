//! `grep`: prints the lines that match patterns. `egrep` and `fgrep` warn, and then run it.

mod filter;
mod options;
mod palette;
mod patterns;
mod printer;
mod run;

use wentle_runtime::Reservation;
use wentle_vfs::Access;

use self::filter::Rule;
use self::options::{Directories, Flag, Grep, Source};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Recover, Result, Shows, Spec, Started, bytes};

const USAGE: &str = "[OPTION]... PATTERNS [FILE]...";

pub(super) const SPEC: Spec = Spec::new("grep", USAGE, "Print the lines that match a pattern.", Flag::TABLE, |args| {
    Ok(Box::new(Grep::parse(args)?))
})
.details("The status is 0 if a line was selected, 1 if none was, and 2 after an error.")
.usage_trailer("Usage: grep [OPTION]... PATTERNS [FILE]...\nTry 'grep --help' for more information.\n")
.trouble(2)
.shows(Shows::Marked);

pub(super) const EGREP: Spec = Spec::new("egrep", USAGE, "An old name for grep -E.", &[], |args| old_name(args, "-E"));
pub(super) const FGREP: Spec = Spec::new("fgrep", USAGE, "An old name for grep -F.", &[], |args| old_name(args, "-F"));

impl Invocation for Grep {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(self.sources.iter().filter_map(|source| match source {
            Source::File(name) => Some(name),
            Source::Text(_) => None,
        }));
        effects.read_operands(self.file_rules.iter().filter_map(|rule| match rule {
            Rule::ExcludeFrom(name) => Some(name),
            Rule::Include(_) | Rule::Exclude(_) => None,
        }));
        if self.directories != Directories::Recurse {
            return effects.read_operands(&self.files);
        }
        if self.files.is_empty() {
            effects.subtree(Access::Read, b".");
        }
        self.files.iter().filter(|name| *name != b"-").for_each(|name| effects.subtree(Access::Read, name));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        run::run(&self, cx)
    }
}

/// The content of a file that an option names, and the charge for it.
fn read_whole(name: &[u8], cx: &Context<'_>) -> Result<(Vec<u8>, Reservation)> {
    let content = match cx.open_operand(name)? {
        Ok(input) => input.into_bytes().read_error()?,
        Err(errno) => Err(errno),
    };
    content.map_err(|errno| Failure::fatal(bytes![name, ": ", errno]))
}

struct OldName {
    option: &'static str,
    argv: Vec<Vec<u8>>,
}

fn old_name(args: Args<'_>, option: &'static str) -> Result<Box<dyn Invocation>> {
    let argv = ["grep", option].map(Vec::from).into_iter().chain(args.words.iter().cloned()).collect();
    Ok(Box::new(OldName { option, argv }))
}

impl Invocation for OldName {
    fn effects(&self, effects: &mut Effects) {
        effects.commands.push(Started::exactly(self.argv.clone()));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        cx.warn(bytes!["warning: ", cx.name(), " is obsolescent; using grep ", self.option])?;
        match cx.run(cx.launch(self.argv))? {
            Ok(exit) => Ok(exit.status()),
            Err(errno) => Err(Failure::fatal(bytes!["grep: ", errno]).status(127)),
        }
    }
}
