//! `tput` and `clear`, which scripts call for decoration: with no `TERM`, all that they do is complain.

use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, options};

pub(super) const TPUT: Spec =
    Spec::new("tput", "CAPABILITY [PARAMETER]...", "Fail, as there is no terminal.", TputFlag::TABLE, prepare_tput)
        .trouble(2);
pub(super) const CLEAR: Spec =
    Spec::new("clear", "", "Fail, as there is no terminal.", ClearFlag::TABLE, prepare_clear);

options! {
    enum TputFlag {
        "-S" "there is no terminal";
        "-T TERM" "there is no terminal";
        "-V" "there is no terminal";
        "-v" "leave it out";
        "-x" "leave it out";
    }
}

options! {
    enum ClearFlag {
        "-T TERM" "there is no terminal";
        "-V" "there is no terminal";
        "-x" "leave it out";
    }
}

/// What a program says when `TERM` is not set.
struct Complaint(Failure);

fn prepare_tput(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    args.getopt::<TputFlag>().next_flag()?;
    Ok(Box::new(Complaint(Failure::fatal("No value for $TERM and no -T specified"))))
}

fn prepare_clear(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    args.getopt::<ClearFlag>().next_flag()?;
    if !args.words.is_empty() {
        return Err(Failure::unsupported("`clear` with arguments", "there is no terminal"));
    }
    Ok(Box::new(Complaint(Failure::verbatim("TERM environment variable not set.\n"))))
}

impl Invocation for Complaint {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if cx.var("TERM").is_some() {
            let instead = "there is no terminal; write escape sequences with printf";
            return Err(Failure::unsupported(format_args!("`{}` with TERM set", cx.name()), instead));
        }
        Err(self.0)
    }
}
