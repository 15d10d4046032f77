//! `yes`.

use crate::{Args, Context, Effects, Failure, Invocation, Recover, Result, Spec, bytes};

pub(super) const SPEC: Spec =
    Spec::new("yes", "[STRING]...", "Print a line again and again: the strings, or else `y`.", &[], prepare);

/// About how much is written at once.
const BLOCK: usize = 32 << 10;

struct Yes {
    line: Vec<u8>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let words = args.operands()?;
    Ok(Box::new(Yes { line: if words.is_empty() { bytes!["y\n"] } else { bytes![words.join(&b' '), "\n"] } }))
}

impl Invocation for Yes {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let block = self.line.repeat(BLOCK.div_ceil(self.line.len()));
        loop {
            if let Err(errno) = cx.out.write(&block).write_error()? {
                return Err(Failure::fatal(bytes!["standard output: ", errno]));
            }
        }
    }
}
