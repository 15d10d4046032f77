//! `install`: copies files and gives them a mode, or makes directories.

use wentle_vfs::{Access, Follow};

use crate::common::backup::BackupOptions;
use crate::common::copy::{Copier, Method, Removing, Settings};
use crate::common::destination::{Operands, Role, TargetOptions, below, inside, require_directory};
use crate::common::directories::{DirectoryMode, Maker, declare_parents, settle_mode};
use crate::common::identity::{USER_ID, USER_NAME};
use crate::common::mode_change::ModeChange;
use crate::common::walk::Links;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Reach, Result, Shows, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new(
    "install",
    "[OPTION]... SOURCE... DEST | -d DIRECTORY...",
    "Copy files and set their mode, or make directories.",
    Flag::TABLE,
    prepare,
)
.shows(Shows::Marked);

options! {
    enum Flag {
        Backup "-b --backup[=CONTROL]" "rename what would be replaced: none, simple, numbered or existing";
        Ignored "-c" "changes nothing";
        Compare "-C --compare" "leave a file alone if it has the content and mode already";
        "-Z --context[=CTX]" "there are no security contexts here";
        "--debug" "use -v";
        Directory "-d --directory" "make each operand a directory, with its parents";
        Leading "-D" "make the directories that lead to DEST";
        Group "-g --group=GROUP" "the group, which can only be your own";
        Mode "-m --mode=MODE" "the mode, as for chmod, in place of 755";
        NoTargetDirectory "-T --no-target-directory" "DEST is the new name, even if it is a directory";
        Owner "-o --owner=OWNER" "the owner, who can only be you";
        KeepTimes "-p --preserve-timestamps" "keep the sources' times";
        "--preserve-context" "there are no security contexts here";
        "-s --strip" "there are no binaries to strip here";
        "--strip-program=PROGRAM" "there are no binaries to strip here";
        Suffix "-S --suffix=SUFFIX" "make backups that end in SUFFIX";
        TargetDirectory "-t --target-directory=DIR" "copy every operand into DIR";
        Verbose "-v --verbose" "name each file and directory that is made";
    }
}

const USUAL_MODE: u32 = 0o755;

struct InstallDirectories {
    maker: Maker,
    mode: DirectoryMode,
    directories: Vec<Vec<u8>>,
}

struct Install {
    /// Set under `-D`.
    maker: Option<Maker>,
    settings: Settings,
    backup: BackupOptions,
    operands: Operands,
    mode: u32,
    compares: bool,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut backup, mut target) = <(BackupOptions, TargetOptions)>::default();
    let mut settings = Settings { method: Method::Install, links: Links::Always, ..Settings::default() };
    (settings.removing, settings.reads_special_files) = (Removing::Always, true);
    let (mut mode, mut owner, mut group) = (None, None, None);
    let (mut compares, mut makes_directories, mut makes_leading) = (false, false, false);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Backup => backup.enable(getopt.optional_value()),
            Flag::Ignored => {}
            Flag::Compare => compares = true,
            Flag::Directory => makes_directories = true,
            Flag::Leading => makes_leading = true,
            Flag::Group => group = Some(getopt.value()),
            Flag::Mode => mode = Some(getopt.value()),
            Flag::NoTargetDirectory => target.is_no_directory = true,
            Flag::Owner => owner = Some(getopt.value()),
            Flag::KeepTimes => settings.keep.times = true,
            Flag::Suffix => backup.set_suffix(getopt.value()),
            Flag::TargetDirectory => target.set_directory(getopt.value())?,
            Flag::Verbose => settings.is_verbose = true,
        }
    }
    let change = || {
        let invalid = |text| Failure::fatal(bytes!["invalid mode ", args.charset.quote(text)]);
        let usual = Ok(ModeChange::exactly(USUAL_MODE));
        let change = mode.map_or(usual, |text| ModeChange::parse(text).ok_or_else(|| invalid(text)))?;
        check_owner(args, "user", owner).and(check_owner(args, "group", group)).map(|()| change)
    };
    let announcement = settings.is_verbose.then_some("creating directory");
    let maker = Maker { parent_mode: Some(USUAL_MODE), announcement };
    let operands = getopt.operands();
    if makes_directories && target.directory.is_some() {
        return Err(Failure::fatal("target directory not allowed when installing a directory"));
    }
    if makes_directories && !operands.is_empty() {
        let (bits, decided) = change()?.apply_noting(0, true, 0);
        return Ok(Box::new(InstallDirectories {
            maker,
            mode: DirectoryMode { bits, decided },
            directories: operands,
        }));
    }
    let operands = target.split(operands, args.charset)?;
    let mode = change()?.apply(0, false, 0);
    Ok(Box::new(Install { maker: makes_leading.then_some(maker), settings, backup, operands, mode, compares }))
}

/// Accepts the one user or group that there is.
fn check_owner(args: Args<'_>, what: &str, name: Option<&[u8]>) -> Result<()> {
    let Some(name) = name.filter(|&name| name != USER_NAME.as_bytes()) else { return Ok(()) };
    match str::from_utf8(name).ok().and_then(|digits| digits.parse::<u32>().ok()) {
        Some(USER_ID) => Ok(()),
        Some(_) => Err(Failure::unsupported(format_args!("installing for another {what}"), "leave out -o and -g")),
        None => Err(Failure::fatal(bytes!["invalid ", what, " ", args.charset.quote_always(name)])),
    }
}

impl Invocation for InstallDirectories {
    fn effects(&self, effects: &mut Effects) {
        for directory in &self.directories {
            effects.write(directory);
            declare_parents(directory, effects);
        }
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for directory in &self.directories {
            if self.maker.make(cx, directory, self.mode)? == Some(false) {
                settle_mode(cx, directory, self.mode)?;
            }
        }
        Ok(cx.status())
    }
}

impl Invocation for Install {
    fn effects(&self, effects: &mut Effects) {
        self.operands.sources.iter().for_each(|source| effects.read(source));
        self.operands.effects(effects, Reach::Path, inside);
        if self.compares {
            effects.unknown_paths(Access::Read, "the files that it would replace");
        }
        if self.maker.is_some() {
            declare_parents(&below(&self.operands.target, b"x"), effects);
        }
        self.backup.effects(effects);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let backup = self.backup.resolve(cx)?;
        let Operands { sources, target, role } = &self.operands;
        if self.compares && self.mode > 0o777 {
            cx.warn("the --compare (-C) option is ignored when you specify a mode with non-permission bits")?;
        }
        if *role == Role::Directory && !self.make_way(cx, &below(target, b"x"))? {
            return Ok(1);
        }
        let is_directory = match require_directory(cx.fs, target)? {
            Err(errno) if *role == Role::Directory => {
                return Err(Failure::fatal(cx.charset.failed_action("failed to access", target, errno)));
            }
            _ => self.operands.target_is_directory(cx)?,
        };
        if !is_directory && !self.make_way(cx, target)? {
            return Ok(1);
        }
        let mut copier = Copier::new(cx, self.settings, backup);
        let mut is_ok = true;
        for source in sources {
            is_ok &=
                self.install(&mut copier, source, &if is_directory { inside(target, source) } else { target.clone() })?;
        }
        Ok(cx.status().max((!is_ok).into()))
    }
}

impl Install {
    /// Under `-D`, makes the directories that lead to `path`.
    fn make_way(&self, cx: &mut Context<'_>, path: &[u8]) -> Result<bool> {
        match self.maker.as_ref().map(|maker| maker.make_parents(cx, path)).transpose()? {
            Some(Err((parent, errno))) => cx.action_error("cannot create directory", parent, errno).map(|()| false),
            _ => Ok(true),
        }
    }

    fn install(&self, copier: &mut Copier<'_, '_>, from: &[u8], to: &[u8]) -> Result<bool> {
        let fs = copier.cx.fs;
        if !(self.compares && self.is_installed(copier.cx, from, to)?) {
            if !copier.transfer(from, to)? {
                return Ok(false);
            }
            if let Err(errno) = fs.set_mode(to, self.mode)? {
                copier.cx.action_error("cannot change permissions of", to, errno)?;
            }
        } else if self.settings.keep.times
            && let Ok(source) = fs.stat(from)?
            && let Err(errno) = fs.set_times(to, Follow::Yes, Some(source.accessed), Some(source.modified))?
        {
            copier.cx.action_error("cannot set timestamps for", to, errno)?;
        }
        Ok(true)
    }

    /// Whether `to` has the content of `from` and the mode that it would get.
    fn is_installed(&self, cx: &Context<'_>, from: &[u8], to: &[u8]) -> Result<bool> {
        let (Ok(source), Ok(existing)) = (cx.fs.stat(from)?, cx.fs.lstat(to)?) else { return Ok(false) };
        let may_match = source.is_file() && existing.is_file() && source.size == existing.size;
        if !may_match || existing.mode != self.mode || (source.mode | self.mode) > 0o777 {
            return Ok(false);
        }
        let (Ok(mut source), Ok(mut existing)) = (cx.open(from)?, cx.open(to)?) else { return Ok(false) };
        while let Some(block) = source.block()? {
            if !existing.peek(block.len())?.starts_with(block) {
                return Ok(false);
            }
            existing.consume(block.len());
        }
        Ok(true)
    }
}
