//! `basename` and `dirname`: print the last name of a path, or all before it. Neither looks at the tree.

use wentle_vfs::path;

use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, options};

pub(super) const BASENAME: Spec = Spec::new(
    "basename",
    "NAME [SUFFIX] | OPTION... NAME...",
    "Print the last name of a path, without SUFFIX.",
    BaseFlag::TABLE,
    prepare_basename,
);

pub(super) const DIRNAME: Spec =
    Spec::new("dirname", "[OPTION] NAME...", "Print paths without their last name.", DirFlag::TABLE, prepare_dirname);

options! {
    enum BaseFlag {
        Multiple "-a --multiple" "take every operand for a NAME";
        Suffix "-s --suffix=SUFFIX" "the same, and remove SUFFIX";
        Zero "-z --zero" "end each name with NUL";
    }
}

options! {
    enum DirFlag {
        Zero "-z --zero" "end each name with NUL";
    }
}

/// All the output.
struct Parts(Vec<u8>);

fn prepare_basename(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut is_multiple, mut suffix, mut end) = (false, Vec::new(), b'\n');
    let mut getopt = args.getopt().in_order();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            BaseFlag::Multiple => is_multiple = true,
            BaseFlag::Suffix => (is_multiple, suffix) = (true, getopt.value().to_vec()),
            BaseFlag::Zero => end = 0,
        }
    }
    let mut names = getopt.operands();
    match names.len() {
        _ if is_multiple => {}
        3.. => return Err(Failure::usage(format!("extra operand {}", args.charset.quote(&names[2])))),
        2 => suffix = names.remove(1),
        _ => {}
    }
    Parts::of(&names, end, |name| {
        let name = path::file_name(name);
        name.strip_suffix(suffix.as_slice()).filter(|stem| !stem.is_empty()).unwrap_or(name)
    })
}

fn prepare_dirname(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut getopt, mut end) = (args.getopt(), b'\n');
    while let Some(DirFlag::Zero) = getopt.next_flag()? {
        end = 0;
    }
    Parts::of(&getopt.operands(), end, path::parent)
}

impl Parts {
    fn of(names: &[Vec<u8>], end: u8, part: impl Fn(&[u8]) -> &[u8]) -> Result<Box<dyn Invocation>> {
        if names.is_empty() {
            return Err(Failure::usage("missing operand"));
        }
        Ok(Box::new(Self(names.iter().flat_map(|name| part(name).iter().copied().chain([end])).collect())))
    }
}

impl Invocation for Parts {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        cx.out.write(self.0).map(|()| 0)
    }
}
