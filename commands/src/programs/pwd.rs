//! `pwd` as a program. Unlike the shell's builtin, it resolves links unless it is told not to.

use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new("pwd", "[OPTION]...", "Print the working directory.", Flag::TABLE, prepare);

options! {
    enum Flag {
        Logical "-L --logical" "print $PWD, with its links, if it leads here";
        Physical "-P --physical" "resolve every link (the default)";
    }
}

struct Pwd {
    form: Flag,
    has_operands: bool,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut form = Flag::Physical;
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        form = flag;
    }
    Ok(Box::new(Pwd { form, has_operands: !getopt.operands().is_empty() }))
}

impl Invocation for Pwd {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if self.has_operands {
            cx.warn("ignoring non-option arguments")?;
        }
        if cx.fs.canonicalize(cx.fs.cwd)?.is_err() {
            let parent = cx.charset.quote(b"..");
            return Err(Failure::fatal(bytes!["couldn't find directory entry in ", parent, " with matching i-node"]));
        }
        let path = match cx.var("PWD") {
            Some(logical) if self.form == Flag::Logical && leads_here(cx, &logical)? => logical,
            _ => cx.fs.cwd.to_vec(),
        };
        cx.out.write(bytes![path, "\n"])?;
        Ok(0)
    }
}

/// Whether `path` is an absolute name of the working directory, without `.` or `..`.
fn leads_here(cx: &Context<'_>, path: &[u8]) -> Result<bool> {
    let is_plain = path.starts_with(b"/") && !path.split(|&byte| byte == b'/').any(|name| matches!(name, b"." | b".."));
    Ok(is_plain && cx.fs.canonicalize(path)?.is_ok_and(|physical| physical == cx.fs.cwd))
}
