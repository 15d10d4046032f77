//! `realpath`: prints the absolute name of a path, or the way to it from a directory.

use wentle_vfs::{Errno, path};

use crate::common::canonical::{Required, Symlinks, canonicalize, relative};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("realpath", "[OPTION]... FILE...", "Print absolute names, with links resolved.", Flag::TABLE, prepare);

options! {
    enum Flag {
        AllButLast "-E --canonicalize" "all but the last name must exist (the default)";
        Existing "-e --canonicalize-existing" "every name must exist";
        Missing "-m --canonicalize-missing" "no name need exist";
        RelativeTo "--relative-to=DIR" "print the way from DIR";
        RelativeBase "--relative-base=DIR" "print a relative name only for what is under DIR";
        Quiet "-q --quiet" "print no errors";
        Strip "-s --strip --no-symlinks" "leave links as they are";
        Zero "-z --zero" "end each name with NUL";
        Logical "-L --logical" "resolve .. before links";
        Physical "-P --physical" "resolve links before .. (the default)";
    }
}

struct Realpath {
    files: Vec<Vec<u8>>,
    required: Required,
    /// What happens to the links in each pass over a name.
    passes: &'static [Symlinks],
    relative_to: Option<Vec<u8>>,
    relative_base: Option<Vec<u8>>,
    is_quiet: bool,
    end: u8,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut this = Realpath {
        files: Vec::new(),
        required: Required::AllButLast,
        passes: &[Symlinks::Resolve],
        relative_to: None,
        relative_base: None,
        is_quiet: false,
        end: b'\n',
    };
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::AllButLast => this.required = Required::AllButLast,
            Flag::Existing => this.required = Required::All,
            Flag::Missing => this.required = Required::Nothing,
            Flag::RelativeTo => this.relative_to = Some(getopt.value().to_vec()),
            Flag::RelativeBase => this.relative_base = Some(getopt.value().to_vec()),
            Flag::Quiet => this.is_quiet = true,
            Flag::Strip => this.passes = &[Symlinks::Keep],
            Flag::Zero => this.end = 0,
            Flag::Logical => this.passes = &[Symlinks::Keep, Symlinks::Resolve],
            Flag::Physical => this.passes = &[Symlinks::Resolve],
        }
    }
    this.files = getopt.operands();
    if this.files.is_empty() { Err(Failure::usage("missing operand")) } else { Ok(Box::new(this)) }
}

impl Invocation for Realpath {
    fn effects(&self, effects: &mut Effects) {
        self.files.iter().chain(&self.relative_to).chain(&self.relative_base).for_each(|file| effects.list(file));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let from = self.relative_to.as_ref().or(self.relative_base.as_ref());
        let from = from.map(|name| self.directory(cx, name)).transpose()?;
        let base = self.relative_base.as_ref().map(|name| self.directory(cx, name)).transpose()?;
        let is_near = |name: &[u8]| base.as_ref().is_none_or(|base| path::is_within(name, base));
        let from = from.filter(|from| is_near(from));
        let mut status = 0;
        for file in &self.files {
            match (self.resolve(cx, file)?, &from) {
                (Ok(name), Some(from)) if is_near(&name) => cx.out.write(bytes![relative(&name, from), [self.end]])?,
                (Ok(name), _) => cx.out.write(bytes![name, [self.end]])?,
                (Err(_), _) if self.is_quiet => status = 1,
                (Err(errno), _) => cx.file_error(file, errno)?,
            }
        }
        Ok(cx.status().max(status))
    }
}

impl Realpath {
    fn resolve(&self, cx: &Context<'_>, name: &[u8]) -> Result<Result<Vec<u8>, Errno>> {
        self.passes.iter().try_fold(Ok(name.to_vec()), |name, &symlinks| match name {
            Ok(name) => canonicalize(cx.fs, &name, self.required, symlinks),
            failed => Ok(failed),
        })
    }

    fn directory(&self, cx: &Context<'_>, name: &[u8]) -> Result<Vec<u8>> {
        let failure = |errno: Errno| Failure::fatal(bytes![cx.charset.quote_name(name), ": ", errno]);
        let resolved = self.resolve(cx, name)?.map_err(failure)?;
        if self.required == Required::All && !cx.fs.stat(&resolved)?.map_err(failure)?.is_dir() {
            return Err(failure(Errno::NotDirectory));
        }
        Ok(resolved)
    }
}
