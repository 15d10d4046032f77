//! `readlink`: prints a link's target, or the absolute name that a path leads to.

use crate::common::canonical::{Required, Symlinks, canonicalize};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, options};

pub(super) const SPEC: Spec =
    Spec::new("readlink", "[OPTION]... FILE...", "Print the targets of symbolic links.", Flag::TABLE, prepare);

options! {
    enum Flag {
        AllButLast "-f --canonicalize" "print the absolute name with every link resolved; the last name need not exist";
        Existing "-e --canonicalize-existing" "the same, but every name must exist";
        Missing "-m --canonicalize-missing" "the same, and no name need exist";
        NoNewline "-n --no-newline" "print nothing after a single name";
        Quiet "-q -s --quiet --silent" "print no errors (the default)";
        Verbose "-v --verbose" "print errors";
        Zero "-z --zero" "end each name with NUL";
    }
}

#[derive(Default)]
struct Readlink {
    files: Vec<Vec<u8>>,
    /// `None` reads one link and no more.
    required: Option<Required>,
    omits_end: bool,
    is_verbose: bool,
    end: u8,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut this = Readlink { end: b'\n', ..Readlink::default() };
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::AllButLast => this.required = Some(Required::AllButLast),
            Flag::Existing => this.required = Some(Required::All),
            Flag::Missing => this.required = Some(Required::Nothing),
            Flag::NoNewline => this.omits_end = true,
            Flag::Quiet | Flag::Verbose => this.is_verbose = flag == Flag::Verbose,
            Flag::Zero => this.end = 0,
        }
    }
    this.files = getopt.operands();
    if this.files.is_empty() { Err(Failure::usage("missing operand")) } else { Ok(Box::new(this)) }
}

impl Invocation for Readlink {
    fn effects(&self, effects: &mut Effects) {
        self.files.iter().for_each(|file| effects.list(file));
    }

    fn run(mut self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if self.omits_end && self.files.len() > 1 {
            cx.warn("ignoring --no-newline with multiple arguments")?;
            self.omits_end = false;
        }
        let mut status = 0;
        for file in &self.files {
            let found = match self.required {
                Some(required) => canonicalize(cx.fs, file, required, Symlinks::Resolve)?,
                None => cx.fs.read_link(file)?,
            };
            match found {
                Ok(mut name) => {
                    name.extend((!self.omits_end).then_some(self.end));
                    cx.out.write(name)?;
                }
                Err(errno) if self.is_verbose => cx.file_error(file, errno)?,
                Err(_) => status = 1,
            }
        }
        Ok(cx.status().max(status))
    }
}
