//! `diff`: compares files line by line, and directories entry by entry.

mod align;
mod files;
mod options;
mod print;
mod script;
pub(super) mod sdiff;
mod trees;

use wentle_vfs::Access;

use self::options::{Flag, Settings};
use crate::{Args, Context, Effects, Invocation, Options, Result, Shows, Spec};

pub(super) const SPEC: Spec =
    Spec::new("diff", "[OPTION]... OLD NEW", "Show how two files or directories differ.", Flag::TABLE, prepare)
        .details(
            "The status is 0 if they are the same, 1 if they differ, and 2 on trouble.\n\
             In LFMT, %L is the line, %l the line without its newline, and %dn its number.\n\
             In GFMT, %< is the old lines, %> the new ones and %= the common ones; %df, %dl and %dn are the first,\n\
             last and number of old lines, in capitals of new ones; %(A=B?THEN:ELSE) chooses.",
        )
        .trouble(2)
        .usage_trailer("diff: Try 'diff --help' for more information.\n")
        .shows(Shows::Marked);

struct Diff {
    settings: Settings,
    pairs: Vec<[Vec<u8>; 2]>,
}

/// Ordered as the exit statuses are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Same,
    Different,
    Trouble,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (settings, pairs) = options::parse(args)?;
    Ok(Box::new(Diff { settings, pairs }))
}

impl Invocation for Diff {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.settings.exclusion_files);
        // Without -r, the entries of an operand that turns out to be a directory are asked for one by one.
        for operand in self.pairs.iter().flatten().filter(|operand| operand.as_slice() != b"-") {
            if self.settings.is_recursive {
                effects.subtree(Access::Read, operand);
            } else {
                effects.read(operand);
                effects.unknown_paths(Access::Read, "the files in an operand that is a directory");
            }
        }
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut comparison = trees::Comparison::new(cx, &self.settings)?;
        let mut verdict = Verdict::Same;
        for pair in &self.pairs {
            verdict = verdict.max(comparison.operands(cx, pair)?);
        }
        Ok(verdict as u8)
    }
}
