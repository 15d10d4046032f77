//! `ln`: makes symbolic links. The tree has no hard links, so a request that would make one stops the call.

use wentle_vfs::{Errno, Metadata, path};

use crate::common::backup::{Backup, BackupOptions};
use crate::common::canonical::{relative, resolve};
use crate::common::destination::{Operands, Role, TargetOptions, inside, require_directory};
use crate::common::prompt::Prompt;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Reach, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new(
    "ln",
    "-s [OPTION]... TARGET... [NAME]",
    "Make a symbolic link, or several in a directory.",
    Flag::TABLE,
    prepare,
)
.details("There are no hard links here. `cp` takes no space.");

options! {
    enum Flag {
        Backup "-b --backup[=CONTROL]" "rename what would be replaced: none, simple, numbered or existing";
        "-d -F --directory" "there are no hard links here; use -s";
        NoDereference "-n --no-dereference" "replace a link to a directory, rather than make a link in it";
        NoTargetDirectory "-T --no-target-directory" "NAME is the link, even if it is a directory";
        Force "-f --force" "replace what exists";
        Interactive "-i --interactive" "ask before replacing";
        Suffix "-S --suffix=SUFFIX" "make backups that end in SUFFIX";
        TargetDirectory "-t --target-directory=DIR" "make the links in DIR";
        Logical "-L --logical" "changes nothing for a symbolic link";
        Physical "-P --physical" "changes nothing for a symbolic link";
        Relative "-r --relative" "write the target as a path from the link";
        Symbolic "-s --symbolic" "make symbolic links";
        Verbose "-v --verbose" "name each link";
    }
}

struct Ln {
    how: How,
    backup: BackupOptions,
    operands: Operands,
}

#[derive(Default)]
struct How {
    on_existing: OnExisting,
    is_symbolic: bool,
    is_relative: bool,
    is_verbose: bool,
    keeps_out_of_links: bool,
}

#[derive(Default, PartialEq)]
enum OnExisting {
    #[default]
    Fail,
    Replace,
    Ask,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut how, mut backup, mut target) = <(How, BackupOptions, TargetOptions)>::default();
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Backup => backup.enable(getopt.optional_value()),
            Flag::NoDereference => how.keeps_out_of_links = true,
            Flag::NoTargetDirectory => target.is_no_directory = true,
            Flag::Force => how.on_existing = OnExisting::Replace,
            Flag::Interactive => how.on_existing = OnExisting::Ask,
            Flag::Suffix => backup.set_suffix(getopt.value()),
            Flag::TargetDirectory => target.set_directory(getopt.value())?,
            Flag::Logical | Flag::Physical => {}
            Flag::Relative => how.is_relative = true,
            Flag::Symbolic => how.is_symbolic = true,
            Flag::Verbose => how.is_verbose = true,
        }
    }
    let operands = getopt.required_operands("missing file operand")?;
    if how.is_relative && !how.is_symbolic {
        return Err(Failure::fatal("cannot do --relative without --symbolic"));
    }
    if target.is_no_directory && target.directory.is_some() {
        return Err(Failure::fatal("cannot combine --target-directory and --no-target-directory"));
    }
    if operands.len() == 1 && !target.is_no_directory {
        target.directory.get_or_insert(b".".to_vec());
    }
    Ok(Box::new(Ln { how, backup, operands: target.split(operands, args.charset)? }))
}

impl Invocation for Ln {
    fn effects(&self, effects: &mut Effects) {
        effects.linking(|effects| self.operands.effects(effects, Reach::Path, inside));
        self.backup.effects(effects);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let is_directory = self.target_is_directory(cx)?;
        let mut linker = Linker { how: &self.how, backup: self.backup.resolve(cx)?, prompt: Prompt::new(cx) };
        let Operands { sources, target, role } = &self.operands;
        let mut is_ok = true;
        for source in sources {
            let is_inside = is_directory && !(source.is_empty() && *role == Role::Either && sources.len() == 1);
            is_ok &= linker.link(cx, source, &if is_inside { inside(target, source) } else { target.clone() })?;
        }
        Ok((!is_ok).into())
    }
}

impl Ln {
    fn target_is_directory(&self, cx: &Context<'_>) -> Result<bool> {
        let Operands { sources, target, role } = &self.operands;
        let fatal = |action, errno| Err(Failure::fatal(cx.charset.failed_action(action, target, errno)));
        if *role == Role::Directory {
            match cx.fs.stat(target)? {
                Ok(found) if found.is_dir() => {}
                Ok(_) => {
                    return Err(Failure::fatal(bytes![
                        "target ",
                        cx.charset.quote_always(target),
                        " is not a directory"
                    ]));
                }
                Err(errno) => return fatal("failed to access", errno),
            }
        }
        if *role == Role::Name {
            return Ok(false);
        }
        let is_link = self.how.keeps_out_of_links && cx.fs.lstat(target)?.is_ok_and(|found| found.is_link());
        match if is_link { Err(Errno::NotDirectory) } else { require_directory(cx.fs, target)? } {
            Ok(()) => Ok(true),
            Err(_) if *role == Role::Either && sources.len() == 1 => Ok(false),
            Err(errno) => fatal("target", errno),
        }
    }
}

struct Linker<'l, 'a> {
    how: &'l How,
    backup: Option<Backup>,
    prompt: Prompt<'a>,
}

impl Linker<'_, '_> {
    /// Makes one link, and says whether that went well. What did not has been reported.
    fn link(&mut self, cx: &mut Context<'_>, source: &[u8], name: &[u8]) -> Result<bool> {
        if !self.how.is_symbolic {
            return self.refuse_hard_link(cx, source, name).map(|()| false);
        }
        let target = if self.how.is_relative { relative_target(cx, source, name)? } else { source.to_vec() };
        let mut backup = None;
        if self.replaces() {
            match cx.fs.lstat(name)? {
                Ok(existing) if !self.may_replace(cx, source, name, &existing)? => return Ok(false),
                Ok(_) => match self.backup.as_ref().map(|backup| backup.make(cx, name)).transpose()?.transpose() {
                    Ok(made) => backup = made,
                    Err(errno) => return cx.action_error("cannot backup", name, errno).map(|()| false),
                },
                Err(Errno::NotFound) => {}
                Err(errno) => return cx.action_error("failed to access", name, errno).map(|()| false),
            }
        }
        let mut result = cx.fs.symlink(&target, name)?;
        if result == Err(Errno::Exists) && self.replaces() && !name.ends_with(b"/") {
            result = match cx.fs.remove_file(name)? {
                Ok(()) => cx.fs.symlink(&target, name)?,
                failed => failed,
            };
        }
        self.conclude(cx, &target, name, backup, result).map(|()| result.is_ok())
    }

    fn replaces(&self) -> bool {
        self.how.on_existing != OnExisting::Fail || self.backup.is_some()
    }

    fn may_replace(&mut self, cx: &mut Context<'_>, source: &[u8], name: &[u8], existing: &Metadata) -> Result<bool> {
        let quoted = cx.charset.quote_always(name);
        if existing.is_dir() {
            return cx.error(bytes![cx.charset.quote_name(name), ": cannot overwrite directory"]).map(|()| false);
        }
        if self.how.on_existing == OnExisting::Ask {
            return self.prompt.ask(cx, bytes!["replace ", quoted]);
        }
        if self.backup.is_none() && cx.fs.stat(source)?.is_ok_and(|found| found.inode == existing.inode) {
            cx.error(bytes![cx.charset.quote_always(source), " and ", quoted, " are the same file"])?;
            return Ok(false);
        }
        Ok(true)
    }

    /// Tells how it went, and puts the backup back if it went wrong.
    fn conclude(
        &self,
        cx: &mut Context<'_>,
        target: &[u8],
        name: &[u8],
        backup: Option<Vec<u8>>,
        result: Result<(), Errno>,
    ) -> Result<()> {
        let charset = cx.charset;
        let link = || bytes![charset.quote_always(name), " -> ", charset.quote_always(target)];
        match result {
            Ok(()) if self.how.is_verbose => {
                let backup = backup.map(|backup| bytes![charset.quote_always(&backup), " ~ "]);
                return cx.out.write(bytes![backup.unwrap_or_default(), link(), "\n"]);
            }
            Ok(()) => return Ok(()),
            Err(errno) if errno == Errno::NameTooLong || target.is_empty() => {
                cx.error(bytes!["failed to create symbolic link ", link(), ": ", errno])?;
            }
            Err(errno) => cx.action_error("failed to create symbolic link", name, errno)?,
        }
        match backup.map(|backup| cx.fs.rename(&backup, name)).transpose()? {
            Some(Err(errno)) => cx.action_error("cannot un-backup", name, errno),
            _ => Ok(()),
        }
    }

    /// Gives the real error where a hard link would fail anyway, and otherwise stops the call.
    fn refuse_hard_link(&self, cx: &mut Context<'_>, source: &[u8], name: &[u8]) -> Result<()> {
        match cx.fs.lstat(source)? {
            Err(errno) => cx.action_error("failed to access", source, errno),
            Ok(found) if found.is_dir() => {
                cx.error(bytes![cx.charset.quote_name(source), ": hard link not allowed for directory"])
            }
            Ok(_) if !self.replaces() && cx.fs.lstat(name)?.is_ok() => {
                cx.action_error("failed to create hard link", name, Errno::Exists)
            }
            Ok(_) => Err(Failure::unsupported("a hard link", "use `ln -s`, or `cp`, which takes no space")),
        }
    }
}

/// The way to `source` from the directory that `name` is in.
fn relative_target(cx: &Context<'_>, source: &[u8], name: &[u8]) -> Result<Vec<u8>> {
    Ok(match (resolve(cx.fs, source)?, resolve(cx.fs, path::parent(name))?) {
        (Some(source), Some(directory)) => relative(&source, &directory),
        _ => source.to_vec(),
    })
}
