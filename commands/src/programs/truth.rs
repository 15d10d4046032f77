//! `true` and `false` as programs. They ignore their arguments, except a lone `--help` or `--version`.

use crate::{Args, Context, Effects, Invocation, Result, Spec};

pub(super) static TRUE: Spec =
    Spec::new("true", "[IGNORED]...", "Do nothing, with status 0.", &[], |args| prepare(args, &TRUE, 0));
pub(super) static FALSE: Spec =
    Spec::new("false", "[IGNORED]...", "Do nothing, with status 1.", &[], |args| prepare(args, &FALSE, 1));

struct Truth {
    /// Printed here, since `false --help` still fails.
    help: String,
    status: u8,
}

fn prepare(args: Args<'_>, spec: &Spec, status: u8) -> Result<Box<dyn Invocation>> {
    if args.words == [b"--version"] {
        args.operands()?;
    }
    Ok(Box::new(Truth { help: if args.words == [b"--help"] { spec.help() } else { String::new() }, status }))
}

impl Invocation for Truth {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        cx.out.write(self.help)?;
        Ok(self.status)
    }
}
