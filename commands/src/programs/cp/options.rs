//! The options of `cp`.

use super::Cp;
use crate::common::backup::BackupOptions;
use crate::common::copy::{Attributes, Method, Mode, Removing, Settings, Update};
use crate::common::destination::TargetOptions;
use crate::common::walk::Links;
use crate::{Args, Failure, Invocation, Result, options};

options! {
    pub(super) enum Flag {
        Archive "-a --archive" "copy trees as they are: -R -d --preserve=all";
        AttributesOnly "--attributes-only" "leave the content out";
        Backup "-b --backup[=CONTROL]" "rename what would be replaced: none, simple, numbered or existing";
        CopyContents "--copy-contents" "read devices and pipes under -R too";
        "--debug" "use -v";
        FollowAll "-L --dereference" "copy what every link leads to";
        FollowOperands "-H" "copy what the links among the operands lead to";
        Force "-f --force" "remove a destination that cannot be opened";
        Interactive "-i --interactive" "ask before replacing";
        Hard "-l --link" "there are no hard links, so this only reports a source that is missing";
        NoClobber "-n --no-clobber" "skip files that exist";
        FollowNone "-P --no-dereference" "copy links as links";
        KeepLinks "-d" "the same as -P --preserve=links";
        NoPreserve "--no-preserve=LIST" "do not keep these attributes";
        NoTargetDirectory "-T --no-target-directory" "DEST is the new name, even if it is a directory";
        OneFileSystem "-x --one-file-system" "changes nothing: the tree is one filesystem";
        Parents "--parents --path" "make each source's whole path under DEST";
        Preserve "-p --preserve[=LIST]" "keep mode, ownership and timestamps, or those listed, or all";
        Recursive "-r -R --recursive" "copy directories with all that is in them";
        RemoveDestination "--remove-destination" "remove each destination first";
        Sparse "--sparse=WHEN" "changes nothing";
        Reflink "--reflink[=WHEN]" "auto and never change nothing; always fails, as on ext4";
        StripSlashes "--strip-trailing-slashes" "drop the slashes that end a source";
        Suffix "-S --suffix=SUFFIX" "make backups that end in SUFFIX";
        Symbolic "-s --symbolic-link" "make links to the sources";
        TargetDirectory "-t --target-directory=DIR" "copy every operand into DIR";
        Update "-u --update[=WHICH]" "replace only older files, or: all, none, none-fail";
        Verbose "-v --verbose" "name each copy";
        KeepDirectoryLinks "--keep-directory-symlink" "with --copy-contents, copy into links to directories";
        "-Z --context[=CTX]" "there are no security contexts here";
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Attribute {
    Mode,
    Times,
    Owner,
    Links,
    Context,
    Extended,
    All,
}

const ATTRIBUTES: &[(&str, Attribute)] = &[
    ("mode", Attribute::Mode),
    ("timestamps", Attribute::Times),
    ("ownership", Attribute::Owner),
    ("links", Attribute::Links),
    ("context", Attribute::Context),
    ("xattr", Attribute::Extended),
    ("all", Attribute::All),
];

pub(super) fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut settings, mut backup, mut target) = <(Settings, BackupOptions, TargetOptions)>::default();
    let (mut links, mut demanded, mut fixes_holes) = (None, Vec::new(), false);
    let (mut keeps_parents, mut strips_slashes, mut skips_existing) = (false, false, false);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Archive => {
                (links, settings.keep, settings.is_recursive) = (Some(Links::Never), Attributes::ALL, true)
            }
            Flag::AttributesOnly => settings.omits_content = true,
            Flag::Backup => backup.enable(getopt.optional_value()),
            Flag::CopyContents => settings.reads_special_files = true,
            Flag::FollowAll => links = Some(Links::Always),
            Flag::FollowOperands => links = Some(Links::Root),
            Flag::FollowNone => links = Some(Links::Never),
            Flag::Force => settings.removing = settings.removing.max(Removing::IfUnwritable),
            Flag::Interactive => (settings.asks, skips_existing) = (true, false),
            Flag::NoClobber => (settings.asks, skips_existing) = (false, true),
            Flag::KeepLinks => (links, settings.keep.identity) = (Some(Links::Never), true),
            Flag::Preserve | Flag::NoPreserve => {
                let list = getopt.optional_value().unwrap_or(b"mode,timestamps");
                for word in list.split(|&byte| byte == b',') {
                    let attribute = args.choice(getopt.name(), word, ATTRIBUTES)?;
                    set_attribute(&mut settings.keep, attribute, flag == Flag::Preserve);
                    demanded.retain(|&other| other != attribute);
                    demanded.extend((flag == Flag::Preserve).then_some(attribute));
                }
            }
            Flag::NoTargetDirectory => target.is_no_directory = true,
            Flag::OneFileSystem => {}
            Flag::Parents => keeps_parents = true,
            Flag::Recursive => settings.is_recursive = true,
            Flag::RemoveDestination => settings.removing = Removing::Always,
            Flag::Sparse => fixes_holes = getopt.choice("--sparse", &[("never", 0), ("auto", 1), ("always", 2)])? != 1,
            Flag::Reflink => {
                let when = getopt.optional_value().unwrap_or(b"always");
                let choices = [("auto", None), ("always", Some(true)), ("never", Some(false))];
                settings.demands_clone = args.choice("--reflink", when, &choices)? == Some(true);
            }
            Flag::StripSlashes => strips_slashes = true,
            Flag::Suffix => backup.set_suffix(getopt.value()),
            Flag::Symbolic | Flag::Hard => {
                let method = if flag == Flag::Hard { Method::HardLink } else { Method::Link };
                if ![Method::default(), method].contains(&std::mem::replace(&mut settings.method, method)) {
                    return Err(Failure::usage("cannot make both hard and symbolic links"));
                }
            }
            Flag::TargetDirectory => target.set_directory(getopt.value())?,
            Flag::Update => settings.update = Update::parse(args, getopt.optional_value())?,
            Flag::Verbose => settings.is_verbose = true,
            Flag::KeepDirectoryLinks => settings.keeps_directory_links = true,
        }
    }
    settings.links = links.unwrap_or(if settings.is_recursive { Links::Never } else { Links::Always });
    settings.reads_special_files |= !settings.is_recursive;
    if skips_existing {
        settings.update = Update::None;
    }
    check(&settings, &backup, &demanded, fixes_holes)?;
    let operands = target.split(getopt.operands(), args.charset)?;
    Ok(Box::new(Cp { settings, backup, operands, keeps_parents, strips_slashes }))
}

fn set_attribute(keep: &mut Attributes, attribute: Attribute, is_kept: bool) {
    let mode = if is_kept { Mode::Kept } else { Mode::Fresh };
    match attribute {
        Attribute::Mode => keep.mode = mode,
        Attribute::Times => keep.times = is_kept,
        Attribute::Links => keep.identity = is_kept,
        Attribute::All => *keep = Attributes { mode, times: is_kept, identity: is_kept },
        Attribute::Owner | Attribute::Context | Attribute::Extended => {}
    }
}

fn check(settings: &Settings, backup: &BackupOptions, demanded: &[Attribute], fixes_holes: bool) -> Result<()> {
    if backup.is_wanted() && settings.update.replaces_nothing() {
        Err(Failure::usage("--backup is mutually exclusive with -n or --update=none-fail"))
    } else if settings.demands_clone && fixes_holes {
        Err(Failure::usage("--reflink can be used only with --sparse=auto"))
    } else if demanded.contains(&Attribute::Context) {
        Err(Failure::fatal("cannot preserve security context without an SELinux-enabled kernel"))
    } else if demanded.contains(&Attribute::Extended) {
        Err(Failure::fatal("cannot preserve extended attributes, cp is built without xattr support"))
    } else {
        Ok(())
    }
}
