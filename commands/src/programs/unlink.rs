//! `unlink`: removes one name.

use crate::{Args, Context, Effects, Failure, Invocation, Result, Spec, bytes};

pub(super) const SPEC: Spec = Spec::new("unlink", "FILE", "Remove one file or link.", &[], prepare);

struct Unlink(Vec<u8>);

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    match &args.operands()?[..] {
        [] => Err(Failure::usage("missing operand")),
        [file] => Ok(Box::new(Unlink(file.clone()))),
        [_, extra, ..] => Err(Failure::usage(bytes!["extra operand ", args.charset.quote(extra)])),
    }
}

impl Invocation for Unlink {
    fn effects(&self, effects: &mut Effects) {
        effects.write(&self.0);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        cx.fs.remove_file(&self.0)?.or_else(|errno| cx.action_error("cannot unlink", &self.0, errno))?;
        Ok(cx.status())
    }
}
