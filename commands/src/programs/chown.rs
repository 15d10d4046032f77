//! `chown` and `chgrp`. There is one user, in one group, so the only owner that can be given is the present one.

use bstr::ByteSlice;
use wentle_vfs::{Access, Errno, Metadata};

use crate::common::count::CountSyntax;
use crate::common::identity::{USER_ID, USER_NAME};
use crate::common::remove::refuse_root;
use crate::common::walk::{Links, Visit, Walk, tidy_root};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Reach, Result, Spec, bytes, options};

const DETAILS: &str = "There is one user and one group, `agent`, and every file is theirs.";

pub(super) const CHOWN: Spec =
    Spec::new("chown", "[OPTION]... [OWNER][:[GROUP]] FILE...", "Change the owner of files.", Flag::TABLE, |args| {
        prepare(args, Part::User)
    })
    .details(DETAILS);
pub(super) const CHGRP: Spec =
    Spec::new("chgrp", "[OPTION]... GROUP FILE...", "Change the group of files.", Flag::TABLE, |args| {
        prepare(args, Part::Group)
    })
    .details(DETAILS);

options! {
    enum Flag {
        Recursive "-R --recursive" "change all that is in directories too";
        Changes "-c --changes" "name each file that changes";
        Dereference "--dereference" "change what links lead to, as is the default";
        From "--from=OWNER:GROUP" "change only the files that have this owner and group";
        NoDereference "-h --no-dereference" "change links themselves";
        NoPreserveRoot "--no-preserve-root" "allow -R on /, as is the default";
        PreserveRoot "--preserve-root" "refuse -R on /";
        Quiet "-f --quiet --silent" "keep most errors to itself";
        Reference "--reference=FILE" "take the owner from FILE";
        Verbose "-v --verbose" "name every file";
        FollowOperands "-H" "under -R, enter links among the operands";
        FollowAll "-L" "under -R, enter every link";
        FollowNone "-P" "under -R, enter no link, as is the default";
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    User,
    Group,
}

/// A user or a group, as it was given.
#[derive(Clone, Copy, PartialEq)]
enum Id {
    Name,
    Number(u32),
}

/// What an argument asks for.
#[derive(Default, Clone, Copy)]
struct Owner {
    user: Option<Id>,
    group: Option<Id>,
    /// A group that `chown` is given by name makes it speak of the user too.
    names_group: bool,
}

#[derive(Default)]
struct Chown {
    wanted: Owner,
    /// Whether `--from` rules every file out.
    spares_all: bool,
    reference: Option<Vec<u8>>,
    warnings: Vec<String>,
    links: Links,
    dereferences: bool,
    is_recursive: bool,
    is_quiet: bool,
    is_verbose: bool,
    refuses_root: bool,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>, part: Part) -> Result<Box<dyn Invocation>> {
    let (mut chown, mut dereferences) = (Chown::default(), None);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Recursive => chown.is_recursive = true,
            Flag::Changes | Flag::Verbose => chown.is_verbose = flag == Flag::Verbose,
            Flag::Dereference | Flag::NoDereference => dereferences = Some(flag == Flag::Dereference),
            Flag::From => chown.spares_all = !chown.read_owner(getopt.value(), args)?.is_present(),
            Flag::PreserveRoot | Flag::NoPreserveRoot => chown.refuses_root = flag == Flag::PreserveRoot,
            Flag::Quiet => chown.is_quiet = true,
            Flag::Reference => chown.reference = Some(getopt.value().to_vec()),
            Flag::FollowOperands => chown.links = Links::Root,
            Flag::FollowAll => chown.links = Links::Always,
            Flag::FollowNone => chown.links = Links::Never,
        }
    }
    let is_physical = chown.is_recursive && chown.links == Links::Never;
    if is_physical && dereferences == Some(true) {
        return Err(Failure::fatal("-R --dereference requires either -H or -L"));
    }
    chown.dereferences = dereferences.unwrap_or(!is_physical);
    chown.links = if chown.is_recursive { chown.links } else { Links::Never };
    chown.files = getopt.required_operands("missing operand")?;
    chown.wanted = if chown.reference.is_some() {
        Owner { user: (part == Part::User).then_some(Id::Name), group: Some(Id::Name), names_group: false }
    } else {
        let text = chown.files.remove(0);
        if chown.files.is_empty() {
            return Err(Failure::usage(bytes!["missing operand after ", args.charset.quote(&text)]));
        }
        let invalid = |_| Failure::fatal(bytes!["invalid group: ", args.charset.quote(&text)]);
        match part {
            Part::User => chown.read_owner(&text, args)?,
            Part::Group => Owner { group: Id::parse(&text, "group").map_err(invalid)?, ..Owner::default() },
        }
    };
    Ok(Box::new(chown))
}

impl Id {
    /// The error is `what`.
    fn parse(text: &[u8], what: &'static str) -> Result<Option<Self>, &'static str> {
        if text.is_empty() || text == USER_NAME.as_bytes() {
            return Ok((!text.is_empty()).then_some(Self::Name));
        }
        let number = CountSyntax::PLAIN.parse(text).ok().filter(|&number| number < u32::MAX.into());
        number.map(|number| Some(Self::Number(number as u32))).ok_or(what)
    }

    fn spelling(self) -> String {
        match self {
            Self::Name => USER_NAME.into(),
            Self::Number(number) => number.to_string(),
        }
    }
}

impl Owner {
    /// The error says which part is invalid.
    fn parse(text: &[u8], separator: &str) -> Result<Self, &'static str> {
        let own = USER_NAME.as_bytes();
        let (user, group) = match text.split_once_str(separator) {
            Some((user, [])) if user == own => (own, own),
            Some(([_, ..], [])) => return Err("spec"),
            parts => parts.unwrap_or((text, b"")),
        };
        Ok(Self { user: Id::parse(user, "user")?, group: Id::parse(group, "group")?, names_group: group == own })
    }

    /// Whether every file has this owner already.
    fn is_present(self) -> bool {
        [self.user, self.group].into_iter().flatten().all(|id| matches!(id, Id::Name | Id::Number(USER_ID)))
    }

    fn subject(self) -> &'static str {
        if self.user.is_none() && self.group.is_some() && !self.names_group { "group" } else { "ownership" }
    }

    /// How a message gives the present owner, after `lead`.
    fn describe_present(self, lead: &str) -> String {
        let parts = [self.user.is_some() || self.names_group, self.group.is_some()];
        phrase(lead, parts.map(|is_given| is_given.then(|| USER_NAME.into())))
    }

    fn describe_wanted(self) -> String {
        let user = self.user.map(Id::spelling).or(self.names_group.then(String::new));
        phrase(" to ", [user, self.group.map(Id::spelling)])
    }
}

fn phrase(lead: &str, parts: [Option<String>; 2]) -> String {
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if parts.is_empty() { String::new() } else { format!("{lead}{}", parts.join(":")) }
}

impl Invocation for Chown {
    fn effects(&self, effects: &mut Effects) {
        self.reference.iter().for_each(|file| effects.list(file));
        let reach = if self.is_recursive { Reach::Subtree } else { Reach::Path };
        self.files.iter().for_each(|file| effects.add(Access::Write, reach, file));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        self.warnings.iter().try_for_each(|warning| cx.warn(warning))?;
        if let Some(file) = &self.reference {
            let failed = |errno| Failure::fatal(cx.charset.failed_action("failed to get attributes of", file, errno));
            cx.fs.stat(file)?.map_err(failed)?;
        }
        let mut is_ok = true;
        for file in &self.files {
            let mut walk = Walk::new(cx.fs, tidy_root(file), self.links);
            while let Some(visit) = walk.advance()? {
                is_ok &= self.visit(cx, &mut walk, visit)?;
            }
        }
        Ok((!is_ok).into())
    }
}

impl Chown {
    /// Reads `USER:GROUP`, or the older form with a dot.
    fn read_owner(&mut self, text: &[u8], args: Args<'_>) -> Result<Owner> {
        let quoted = args.charset.quote(text);
        Owner::parse(text, ":").or_else(|what| {
            let dotted = Owner::parse(text, ".").map_err(|_| Failure::fatal(format!("invalid {what}: {quoted}")))?;
            self.warnings.push(format!("warning: '.' should be ':': {quoted}"));
            Ok(dotted)
        })
    }

    /// Deals with one step of a walk, and says whether that went well.
    fn visit(&self, cx: &mut Context<'_>, walk: &mut Walk<'_>, visit: Visit) -> Result<bool> {
        if visit == Visit::Enter && self.is_recursive && self.refuses_root && refuse_root(cx, walk.path())? {
            walk.prune();
            return walk.advance().map(|_| false);
        } else if !self.is_recursive {
            walk.prune();
        }
        let path = walk.path();
        let (action, errno) = match visit {
            Visit::Enter => return Ok(true),
            Visit::Missing(errno) => ("cannot access", errno),
            Visit::Unreadable(errno) => ("cannot read directory", errno),
            _ => match if self.dereferences { cx.fs.stat(path)? } else { cx.fs.lstat(path)? } {
                Ok(found) => return self.change(cx, path, &found),
                Err(errno) => {
                    if self.is_verbose {
                        cx.notice(
                            "for a broken link, the real tool's -v also names a former owner, which is arbitrary",
                        );
                    }
                    ("cannot dereference", errno)
                }
            },
        };
        self.fail(cx, path, action, errno, "")
    }

    fn change(&self, cx: &mut Context<'_>, path: &[u8], found: &Metadata) -> Result<bool> {
        let subject = self.wanted.subject();
        if !self.spares_all {
            let action = if self.wanted.user.is_some() { "changing ownership of" } else { "changing group of" };
            if let Err(errno) = self.set_owner(cx, path, found)? {
                return self.fail(cx, path, action, errno, &self.wanted.describe_present(" from "));
            }
        }
        if self.is_verbose {
            let (name, owner) = (cx.charset.quote_always(path), self.wanted.describe_present(" as "));
            writeln!(cx.out, "{subject} of {name} retained{owner}")?;
        }
        Ok(true)
    }

    /// Does what the kernel does. A program that is given an owner, even its own, no longer runs as that owner.
    fn set_owner(&self, cx: &Context<'_>, path: &[u8], found: &Metadata) -> Result<Result<(), Errno>> {
        let lost = found.mode & if found.mode & 0o010 == 0 { 0o4000 } else { 0o6000 };
        Ok(match lost {
            // No other number stands for anyone.
            _ if !self.wanted.is_present() => Err(Errno::Invalid),
            1.. if found.is_file() => cx.fs.set_mode(path, found.mode & !lost)?,
            _ => Ok(()),
        })
    }

    fn fail(&self, cx: &mut Context<'_>, path: &[u8], action: &str, errno: Errno, from: &str) -> Result<bool> {
        if !self.is_quiet {
            cx.action_error(action, path, errno)?;
        }
        if self.is_verbose {
            let (subject, name) = (self.wanted.subject(), cx.charset.quote_always(path));
            writeln!(cx.out, "failed to change {subject} of {name}{from}{}", self.wanted.describe_wanted())?;
        }
        Ok(false)
    }
}
