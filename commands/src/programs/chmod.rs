//! `chmod`: changes the permission bits of files.

use wentle_vfs::{Access, Errno, Metadata};

use crate::common::mode::permission_letters;
use crate::common::mode_change::ModeChange;
use crate::common::remove::refuse_root;
use crate::common::walk::{Links, Visit, Walk, tidy_root};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Reach, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("chmod", "[OPTION]... MODE FILE...", "Change the permissions of files.", Flag::TABLE, prepare)
        .details("MODE is octal, as in 644, or a list such as u+x,go-w of [ugoa][-+=][rwxXst].");

options! {
    enum Flag {
        Changes "-c --changes" "name each file that changes";
        Dereference "--dereference" "change what links lead to";
        Recursive "-R --recursive" "change all that is in directories too";
        NoDereference "-h --no-dereference" "leave what links lead to alone";
        NoPreserveRoot "--no-preserve-root" "allow -R on /, as is the default";
        PreserveRoot "--preserve-root" "refuse -R on /";
        Quiet "-f --quiet --silent" "keep most errors to itself";
        Reference "--reference=FILE" "take the mode from FILE";
        Verbose "-v --verbose" "name every file";
        FollowOperands "-H" "under -R, enter links among the operands, as is the default";
        FollowAll "-L" "under -R, enter every link";
        FollowNone "-P" "under -R, enter no link";
    }
}

struct Chmod {
    how: How,
    mode: Wanted,
    files: Vec<Vec<u8>>,
}

enum Wanted {
    Change(ModeChange),
    Like(Vec<u8>),
}

#[derive(Default)]
struct How {
    report: Report,
    links: Links,
    /// Whether what a link leads to is changed, if an option says. Otherwise it is if the link is entered.
    dereferences: Option<bool>,
    is_recursive: bool,
    is_quiet: bool,
    refuses_root: bool,
    /// A mode such as `-w` does less than it seems to under a umask, so that is pointed out.
    warns_of_umask: bool,
}

#[derive(Default, PartialEq)]
enum Report {
    #[default]
    Nothing,
    Changes,
    All,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (dashed, words) = take_dashed_modes(args.words);
    let mut how = How { links: Links::Root, warns_of_umask: !dashed.is_empty(), ..How::default() };
    let mut reference = None;
    let mut getopt = Args { words: &words, ..args }.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Changes => how.report = Report::Changes,
            Flag::Verbose => how.report = Report::All,
            Flag::Dereference | Flag::NoDereference => how.dereferences = Some(flag == Flag::Dereference),
            Flag::Recursive => how.is_recursive = true,
            Flag::PreserveRoot | Flag::NoPreserveRoot => how.refuses_root = flag == Flag::PreserveRoot,
            Flag::Quiet => how.is_quiet = true,
            Flag::Reference => reference = Some(getopt.value().to_vec()),
            Flag::FollowOperands => how.links = Links::Root,
            Flag::FollowAll => how.links = Links::Always,
            Flag::FollowNone => how.links = Links::Never,
        }
    }
    if how.is_recursive && how.links == Links::Never && how.dereferences == Some(true) {
        return Err(Failure::fatal("-R --dereference requires either -H or -L"));
    }
    if reference.is_some() && !dashed.is_empty() {
        return Err(Failure::usage("cannot combine mode and --reference options"));
    }
    let mut files = getopt.required_operands("missing operand")?;
    let mode = match reference {
        Some(file) => Wanted::Like(file),
        None => {
            let text = if dashed.is_empty() { files.remove(0) } else { dashed.join(&b',') };
            if files.is_empty() {
                return Err(Failure::usage(bytes!["missing operand after ", args.charset.quote(&text)]));
            }
            let invalid = || Failure::usage(bytes!["invalid mode: ", args.charset.quote(&text)]);
            Wanted::Change(ModeChange::parse(&text).ok_or_else(invalid)?)
        }
    };
    Ok(Box::new(Chmod { how, mode, files }))
}

/// Parts the modes that look like options, such as `-w`, from the other words.
fn take_dashed_modes(words: &[Vec<u8>]) -> (Vec<Vec<u8>>, Vec<Vec<u8>>) {
    let (mut has_ended, mut is_value) = (false, false);
    words.iter().cloned().partition(|word| {
        if has_ended || std::mem::take(&mut is_value) {
            return false;
        }
        has_ended = word == b"--";
        is_value = word.starts_with(b"--ref") && b"--reference".starts_with(word);
        let letters = word.strip_prefix(b"-").unwrap_or_default();
        let first_other = letters.iter().find(|letter| !b"RcfvhHLP".contains(letter));
        first_other.is_some_and(|letter| b"rwxXstugoa,+=01234567".contains(letter))
    })
}

impl Invocation for Chmod {
    fn effects(&self, effects: &mut Effects) {
        if let Wanted::Like(file) = &self.mode {
            effects.list(file);
        }
        let reach = if self.how.is_recursive { Reach::Subtree } else { Reach::Path };
        self.files.iter().for_each(|file| effects.add(Access::Write, reach, file));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let change = match self.mode {
            Wanted::Change(change) => change,
            Wanted::Like(file) => ModeChange::exactly(cx.fs.own_mode(&file)?.map_err(|errno| {
                Failure::fatal(cx.charset.failed_action("failed to get attributes of", &file, errno))
            })?),
        };
        let mut is_ok = true;
        for file in &self.files {
            let mut walk = Walk::new(cx.fs, tidy_root(file), self.how.links);
            while let Some(visit) = walk.advance()? {
                is_ok &= self.how.visit(cx, &change, &mut walk, visit)?;
            }
        }
        Ok((!is_ok).into())
    }
}

impl How {
    /// Deals with one step of a walk, and says whether that went well.
    fn visit(&self, cx: &mut Context<'_>, change: &ModeChange, walk: &mut Walk<'_>, visit: Visit) -> Result<bool> {
        let is_root = visit == Visit::Enter && self.is_recursive && self.refuses_root && refuse_root(cx, walk.path())?;
        if is_root || !self.is_recursive {
            walk.prune();
        }
        let path = walk.path();
        let dereferences = self.dereferences.unwrap_or(walk.follows() || !self.is_recursive);
        let found = match visit {
            _ if is_root => return Ok(false),
            Visit::Leave => return Ok(true),
            Visit::Missing(errno) => Err(cx.charset.failed_action("cannot access", path, errno)),
            Visit::Unreadable(errno) => Err(cx.charset.failed_action("cannot read directory", path, errno)),
            Visit::Dangling if dereferences => {
                Err(format!("cannot operate on dangling symlink {}", cx.charset.quote_always(path)))
            }
            // Under `-P` alone, GNU starts from a link's own bits and gives the result to what it leads to.
            Visit::Leaf if !walk.follows() && !self.is_recursive && self.dereferences.is_none() => {
                return walk.metadata().map_or(Ok(true), |own| self.change(cx, change, path, own));
            }
            _ => look(cx, walk, dereferences)?.map_err(|it| cx.charset.failed_action("cannot dereference", path, it)),
        };
        match found {
            Ok(found) if found.is_link() => {
                self.tell(cx, ["neither symbolic link ", " nor referent has been changed"], path).map(|()| true)
            }
            Ok(found) => self.change(cx, change, path, &found),
            Err(message) => {
                self.complain(cx, message)?;
                self.tell(cx, ["", " could not be accessed"], path).map(|()| false)
            }
        }
    }

    fn change(&self, cx: &mut Context<'_>, change: &ModeChange, path: &[u8], found: &Metadata) -> Result<bool> {
        let (old, new) = (found.mode, change.apply(found.mode, found.is_dir(), cx.fs.umask));
        let letters = |mode| permission_letters(mode).map(char::from).iter().collect::<String>();
        let show = |mode| format!("{mode:04o} ({})", letters(mode));
        if let Err(errno) = cx.fs.set_mode(path, new)? {
            self.complain(cx, cx.charset.failed_action("changing permissions of", path, errno))?;
            self.tell(cx, ["failed to change mode of ", &format!(" from {} to {}", show(old), show(new))], path)?;
            return Ok(false);
        }
        if self.report != Report::Nothing && old == new {
            self.tell(cx, ["mode of ", &format!(" retained as {}", show(old))], path)?;
        } else if self.report != Report::Nothing {
            writeln!(cx.out, "mode of {} changed from {} to {}", cx.charset.quote_always(path), show(old), show(new))?;
        }
        let expected = change.apply(old, found.is_dir(), 0);
        if self.warns_of_umask && new & !expected != 0 {
            let name = cx.charset.quote_name(path);
            cx.error(format!("{name}: new permissions are {}, not {}", letters(new), letters(expected)))?;
            return Ok(false);
        }
        Ok(true)
    }

    fn complain(&self, cx: &mut Context<'_>, message: String) -> Result<()> {
        if self.is_quiet { Ok(()) } else { cx.error(message) }
    }

    /// Prints a line about `path` under `-v`.
    fn tell(&self, cx: &mut Context<'_>, [before, after]: [&str; 2], path: &[u8]) -> Result<()> {
        if self.report != Report::All {
            return Ok(());
        }
        writeln!(cx.out, "{before}{}{after}", cx.charset.quote_always(path))
    }
}

/// The attributes of what would be changed.
fn look(cx: &Context<'_>, walk: &Walk<'_>, dereferences: bool) -> Result<Result<Metadata, Errno>> {
    Ok(match walk.entry().map(|entry| entry.metadata) {
        // Where links are followed, the walk may have changed this file already.
        _ if dereferences => cx.fs.stat(walk.path())?,
        Some(listed) => Ok(listed),
        None => cx.fs.lstat(walk.path())?,
    })
}
