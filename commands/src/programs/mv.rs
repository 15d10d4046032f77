//! `mv`: renames files, or moves them into a directory.

use wentle_vfs::{Access, path};

use crate::common::backup::BackupOptions;
use crate::common::copy::{Attributes, Copier, Method, Settings, Update};
use crate::common::destination::{Operands, TargetOptions, inside};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Reach, Result, Shows, Spec, options};

pub(super) const SPEC: Spec = Spec::new(
    "mv",
    "[OPTION]... SOURCE... DEST",
    "Rename a file to DEST, or move several into it.",
    Flag::TABLE,
    prepare,
)
.shows(Shows::Marked);

options! {
    enum Flag {
        Backup "-b --backup[=CONTROL]" "rename what would be replaced: none, simple, numbered or existing";
        "-Z --context" "there are no security contexts here";
        "--debug" "use -v";
        Exchange "--exchange" "swap the source and the destination";
        Force "-f --force" "replace without asking";
        Interactive "-i --interactive" "ask before replacing";
        NoClobber "-n --no-clobber" "skip files that exist";
        NoCopy "--no-copy" "fail where renaming does";
        NoTargetDirectory "-T --no-target-directory" "DEST is the new name, even if it is a directory";
        StripSlashes "--strip-trailing-slashes" "drop the slashes that end a source";
        Suffix "-S --suffix=SUFFIX" "make backups that end in SUFFIX";
        TargetDirectory "-t --target-directory=DIR" "move every operand into DIR";
        Update "-u --update[=WHICH]" "replace only older files, or: all, none, none-fail";
        Verbose "-v --verbose" "name each move";
    }
}

struct Mv {
    settings: Settings,
    backup: BackupOptions,
    operands: Operands,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut backup, mut target) = <(BackupOptions, TargetOptions)>::default();
    let mut settings =
        Settings { method: Method::Move, keep: Attributes::ALL, is_recursive: true, ..Settings::default() };
    let (mut on_existing, mut strips_slashes) = (Flag::Force, false);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Backup => backup.enable(getopt.optional_value()),
            Flag::Exchange => settings.method = Method::Exchange,
            Flag::Force | Flag::Interactive | Flag::NoClobber => on_existing = flag,
            Flag::NoCopy if settings.method == Method::Exchange => {}
            Flag::NoCopy => settings.method = Method::Rename,
            Flag::NoTargetDirectory => target.is_no_directory = true,
            Flag::StripSlashes => strips_slashes = true,
            Flag::Suffix => backup.set_suffix(getopt.value()),
            Flag::TargetDirectory => target.set_directory(getopt.value())?,
            Flag::Update => settings.update = Update::parse(args, getopt.optional_value())?,
            Flag::Verbose => settings.is_verbose = true,
        }
    }
    let mut operands = target.split(getopt.operands(), args.charset)?;
    if strips_slashes {
        operands.sources.iter_mut().for_each(|source| source.truncate(path::trim_slashes(source).len()));
    }
    settings.asks = on_existing == Flag::Interactive;
    if on_existing == Flag::NoClobber {
        settings.update = Update::None;
    }
    Ok(Box::new(Mv { settings, backup, operands }))
}

impl Invocation for Mv {
    fn effects(&self, effects: &mut Effects) {
        self.operands.sources.iter().for_each(|source| effects.subtree(Access::Write, source));
        if self.settings.is_verbose {
            // To or from `/tmp`, such a move is a copy.
            self.operands.sources.iter().for_each(|source| effects.subtree(Access::Read, source));
        }
        effects.linking(|effects| self.operands.effects(effects, Reach::Subtree, inside));
        if self.settings.method == Method::Exchange {
            effects.unknown_paths(Access::Write, "a spare name, for the moment of the exchange");
        }
        self.backup.effects(effects);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let is_directory = self.operands.target_is_directory(cx)?;
        let Self { settings, backup, operands: Operands { sources, target, .. } } = *self;
        if backup.is_wanted() && (settings.update.replaces_nothing() || settings.method == Method::Exchange) {
            if cx.fs.lstat(&sources[0])?.is_ok() && cx.fs.lstat(&target)?.is_err() {
                // The real tool has moved the file by the time that it complains.
                return Err(Failure::unsupported("`mv` with both a backup and -n", "leave one of them out"));
            }
            return Err(Failure::usage("cannot combine --backup with --exchange, -n, or --update=none-fail"));
        }
        let backup = backup.resolve(cx)?;
        let mut copier = Copier::new(cx, settings, backup);
        let mut is_ok = true;
        for source in &sources {
            is_ok &= copier.transfer(source, &if is_directory { inside(&target, source) } else { target.clone() })?;
        }
        Ok(cx.status().max((!is_ok).into()))
    }
}
