//! `id`, `whoami` and `groups`. There is one user, in one group.

use super::machine::{Answer, no_operands};
use crate::common::identity::{USER_ID, USER_NAME};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, options};

pub(super) const ID: Spec =
    Spec::new("id", "[OPTION]... [USER]...", "Print the user and the groups.", Flag::TABLE, prepare);

pub(super) const WHOAMI: Spec = Spec::new("whoami", "", "Print the user's name.", &[], |args| {
    no_operands(args, &args.operands()?)?;
    Ok(Answer::boxed(USER_NAME))
});

pub(super) const GROUPS: Spec = Spec::new("groups", "[USER]...", "Print the user's groups.", &[], |args| {
    Ok(match args.operands()? {
        users if users.is_empty() => Answer::boxed(USER_NAME),
        users => Box::new(Id { record: format!("{USER_NAME} : {USER_NAME}\n"), users, takes_numbers: false }),
    })
});

options! {
    enum Flag {
        Ignored "-a" "ignored";
        "-Z --context" "there are no security contexts here";
        Group "-g --group" "print only the group's number";
        Groups "-G --groups" "print only the number of every group";
        Name "-n --name" "with -u, -g or -G, print names";
        Real "-r --real" "with -u, -g or -G, print the real identity, which is the same";
        User "-u --user" "print only the user's number";
        Zero "-z --zero" "with -u, -g or -G, end with NUL";
    }
}

struct Id {
    /// What is printed for each user.
    record: String,
    users: Vec<Vec<u8>>,
    takes_numbers: bool,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut getopt = args.getopt();
    let flags = std::iter::from_fn(|| getopt.next_flag().transpose()).collect::<Result<Vec<Flag>>>()?;
    let has = |flag| flags.contains(&flag);
    let mut users = getopt.operands();
    let record = match [Flag::User, Flag::Group, Flag::Groups].into_iter().filter(|&flag| has(flag)).count() {
        2.. => return Err(Failure::fatal("cannot print \"only\" of more than one choice")),
        0 if has(Flag::Name) || has(Flag::Real) => {
            return Err(Failure::fatal("printing only names or real IDs requires -u, -g, or -G"));
        }
        0 if has(Flag::Zero) => return Err(Failure::fatal("option --zero not permitted in default format")),
        0 => ["uid", "gid", "groups"].map(|what| format!("{what}={USER_ID}({USER_NAME})")).join(" "),
        1 if has(Flag::Name) => USER_NAME.to_owned(),
        1 => USER_ID.to_string(),
    };
    let end = match has(Flag::Zero) {
        true if has(Flag::Groups) && users.len() > 1 => "\0\0",
        true => "\0",
        false => "\n",
    };
    if users.is_empty() {
        users.push(USER_NAME.into());
    }
    Ok(Box::new(Id { record: record + end, users, takes_numbers: true }))
}

impl Invocation for Id {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for user in &self.users {
            let name = String::from_utf8_lossy(user);
            if name == USER_NAME || self.takes_numbers && name.parse() == Ok(USER_ID) {
                cx.out.write(&self.record)?;
            } else {
                cx.error(format!("{}: no such user", cx.charset.quote(user)))?;
            }
        }
        Ok(cx.status())
    }
}
