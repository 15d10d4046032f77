//! `who`, `users`, `logname` and `tty`. Nobody is logged in, and there is no terminal.

use super::machine::{Answer, no_operands};
use crate::{Args, Failure, Invocation, Options, Result, Spec, options};

pub(super) const WHO: Spec =
    Spec::new("who", "[OPTION]...", "List who is logged in, which is nobody.", WhoFlag::TABLE, prepare_who);
pub(super) const USERS: Spec = Spec::new("users", "", "Name who is logged in, which is nobody.", &[], |args| {
    refuse_records(args, &args.operands()?, 1).map(|()| Answer::exactly("", 0))
});
pub(super) const LOGNAME: Spec = Spec::new("logname", "", "Fail, as nobody is logged in; use whoami.", &[], |args| {
    no_operands(args, &args.operands()?)?;
    Err(Failure::fatal("no login name"))
});
pub(super) const TTY: Spec =
    Spec::new("tty", "[-s]", "Say that the input is no terminal.", TtyFlag::TABLE, prepare_tty).trouble(2);

options! {
    enum WhoFlag {
        "-a --all" "nobody is logged in";
        "-b --boot" "there is no machine that boots";
        Count "-q --count" "count the users";
        "-d --dead" "there are no processes";
        "-H --heading" "nobody is logged in";
        "-l --login" "there are no processes";
        "--lookup" "there is no network here";
        Messages "-T -w --message --mesg" "say whether each accepts messages";
        "-p --process" "there are no processes";
        "-r --runlevel" "there is no machine that boots";
        Short "-s --short" "print only names, lines and times (the default)";
        "-t --time" "the clock is never set";
        Idle "-u --users" "say how long each has been idle";
        "--writable" "use -w";
        Own "-m" "list only the user at this terminal";
    }
}

options! {
    enum TtyFlag {
        Silent "-s --silent --quiet" "print nothing";
    }
}

/// One operand is a file of login records.
fn refuse_records(args: Args<'_>, operands: &[Vec<u8>], most: usize) -> Result<()> {
    if operands.len() == 1 {
        return Err(Failure::unsupported("reading a file of login records", "nobody is logged in"));
    }
    no_operands(args, operands.get(most..).unwrap_or_default())
}

fn prepare_who(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut getopt, mut counts) = (args.getopt(), false);
    while let Some(flag) = getopt.next_flag()? {
        counts |= matches!(flag, WhoFlag::Count);
    }
    refuse_records(args, &getopt.operands(), 2)?;
    Ok(Answer::exactly(if counts { "\n# users=0\n" } else { "" }, 0))
}

fn prepare_tty(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut getopt, mut text) = (args.getopt(), "not a tty\n");
    while let Some(TtyFlag::Silent) = getopt.next_flag()? {
        text = "";
    }
    no_operands(args, &getopt.operands())?;
    Ok(Answer::exactly(text, 1))
}
