//! `tar`: makes, lists and extracts archives, plain or compressed with gzip or bzip2.

mod compare;
mod compression;
mod create;
mod delete;
mod extract;
mod flags;
mod header;
mod listing;
mod names;
mod read;
mod select;
mod transform;

use bstr::ByteSlice;
use wentle_vfs::{Access, Errno, path};

use crate::common::charset::Charset;
use crate::common::count::CountSyntax;
use crate::common::identity::{USER_ID, USER_NAME};
use crate::common::mode_change::ModeChange;
use crate::common::quote::{Quoter, Style};
use crate::common::time::{Dialect, Zone, parse_date};
use crate::{Args, Context, Effects, Failure, Getopt, Invocation, Options, Result, Spec, bytes};
use compression::Compressor;
use flags::Flag;
use header::{Account, Format};
use names::{Item, Matching};
use transform::Transform;

pub(super) const SPEC: Spec = Spec::new(
    "tar",
    "-c|-t|-x|-r|-u|-d [OPTION]... [FILE]...",
    "Make, list or extract an archive.",
    Flag::TABLE,
    prepare,
)
.trouble(2)
.usage_trailer("Try 'tar --help' or 'tar --usage' for more information.\n");

/// The status for an option that tar does not know.
const BAD_OPTION: u8 = 64;

/// What to do about a file that is in the way.
#[derive(Default, Clone, Copy, PartialEq)]
enum Existing {
    #[default]
    Replace,
    Overwrite,
    Keep,
    Skip,
}

#[derive(Default)]
struct Tar {
    operation: Option<Flag>,
    /// `None` is the standard input or output.
    archive: Option<Vec<u8>>,
    items: Vec<Item>,
    verbosity: usize,
    format: Format,
    compressor: Option<Compressor>,
    transform: Transform,
    /// The date before which files are left out.
    newer: Option<Vec<u8>>,
    existing: Existing,
    strip: u64,
    owner: Option<Account>,
    group: Option<Account>,
    mtime: Option<Vec<u8>>,
    mode: Option<ModeChange>,
    /// The options that are on or off.
    switches: Vec<Flag>,
}

/// The times that the options give, in seconds.
struct Dates {
    /// Files from before it are left out.
    threshold: i64,
    mtime: Option<i64>,
}

/// An error after which tar cannot go on.
fn fatal(message: impl AsRef<[u8]>) -> Failure {
    Failure::fatal(bytes![message.as_ref(), "\ntar: Error is not recoverable: exiting now"])
}

/// A name before a colon in a message.
fn quote(cx: &Context<'_>, name: &[u8]) -> Vec<u8> {
    Quoter::new(Style::Escape, cx.charset).also_special(b":").quote(name)
}

/// As in `name: Cannot open: Permission denied`.
fn cannot(cx: &Context<'_>, action: impl AsRef<[u8]>, name: &[u8], errno: Errno) -> Vec<u8> {
    bytes![quote(cx, name), ": Cannot ", action.as_ref(), ": ", errno]
}

/// Rewrites `czf a.tgz src` as `-c -z -f a.tgz src`.
fn unbundle(words: &[Vec<u8>]) -> Result<Vec<Vec<u8>>> {
    let mut rest = words.iter().peekable();
    let mut unbundled = Vec::new();
    for &letter in rest.next_if(|first| !first.starts_with(b"-")).into_iter().flatten() {
        unbundled.push(vec![b'-', letter]);
        if b"bCfFgHIKLNTVX".contains(&letter) {
            let missing = || Failure::usage(bytes!["Old option '", [letter], "' requires an argument."]);
            unbundled.push(rest.next().ok_or_else(missing)?.clone());
        }
    }
    unbundled.extend(rest.cloned());
    Ok(unbundled)
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let words = unbundle(args.words)?;
    let mut getopt = Args { words: &words, ..args }.getopt();
    let (mut tar, mut matching) = (Tar::default(), Matching::default());
    loop {
        let flag = getopt.next_flag().map_err(|failure| failure.status(BAD_OPTION))?;
        tar.items.extend(getopt.operands().into_iter().map(|name| Item::Name(name, matching)));
        match flag {
            Some(flag) => tar.take(flag, &getopt, &mut matching, args.charset)?,
            None => return tar.check().map(|()| Box::new(tar) as _),
        }
    }
}

fn account(text: &[u8]) -> Result<Account> {
    let number = |digits: &[u8]| digits.to_str().ok()?.parse::<u64>().ok().filter(|&id| id < 1 << 21);
    let known: [(&[u8], u64); 2] = [(b"root", 0), (USER_NAME.as_bytes(), USER_ID.into())];
    let found = match (text.split_once_str(":"), number(text)) {
        (Some((name, id)), _) => number(id).map(|id| (name, id)),
        (None, Some(id)) => Some(known.into_iter().find(|known| known.1 == id).unwrap_or((b"", id))),
        (None, None) if text.first().is_some_and(u8::is_ascii_alphabetic) => {
            Some(known.into_iter().find(|known| known.0 == text).unwrap_or((text, USER_ID.into())))
        }
        (None, None) => None,
    };
    let (name, id) = found.ok_or_else(|| Failure::unsupported("this owner for tar", "use NAME:NUMBER"))?;
    // The reference has no name for the number 0.
    Ok(Account { name: if text == b"0" { Vec::new() } else { name.to_vec() }, id })
}

impl Tar {
    fn has(&self, switch: Flag) -> bool {
        self.switches.contains(&switch)
    }

    fn adds_files(&self) -> bool {
        matches!(self.operation, Some(Flag::Create | Flag::Append | Flag::Update))
    }

    /// Whether it changes an archive that may exist.
    fn edits_archive(&self) -> bool {
        matches!(self.operation, Some(Flag::Append | Flag::Update | Flag::Delete))
    }

    fn take(&mut self, flag: Flag, getopt: &Getopt<'_, Flag>, matching: &mut Matching, charset: Charset) -> Result<()> {
        let value = getopt.optional_value().unwrap_or_default();
        match flag {
            Flag::List | Flag::Extract | Flag::Create | Flag::Append | Flag::Update | Flag::Compare | Flag::Delete => {
                if self.operation.replace(flag).is_some_and(|earlier| earlier != flag) {
                    return Err(Failure::usage(
                        "You may not specify more than one '-Acdtrux', '--delete' or  '--test-label' option",
                    ));
                }
                self.verbosity += usize::from(flag == Flag::List);
            }
            Flag::File if self.has(Flag::File) => {
                return Err(Failure::usage("Multiple archive files require '-M' option"));
            }
            Flag::File => self.archive = (value != b"-").then(|| value.to_vec()),
            Flag::Verbose => self.verbosity += 1,
            Flag::Gzip => self.compress_with(Compressor::Gzip)?,
            Flag::Bzip2 => self.compress_with(Compressor::Bzip2)?,
            Flag::Xz => self.compress_with(Compressor::Other)?,
            Flag::Program => self.compress_with(Compressor::named(value))?,
            Flag::Transform => self.transform.extend(value, charset)?,
            Flag::Newer | Flag::NewerMtime if self.newer.is_some() => {
                return Err(Failure::usage("More than one threshold date"));
            }
            Flag::Newer | Flag::NewerMtime => self.newer = Some(value.to_vec()),
            Flag::Warning if !matches!(value, b"no-file-changed" | b"no-file-removed" | b"no-file-shrank") => {
                return Err(Failure::unsupported("this `tar --warning`", "leave it out"));
            }
            Flag::AtimePreserve if !matches!(value, b"" | b"system") => {
                return Err(Failure::unsupported("this `tar --atime-preserve`", "leave it out"));
            }
            Flag::AddFile => self.items.push(Item::Name(value.to_vec(), *matching)),
            Flag::KeepOld => self.treat_existing(Existing::Keep)?,
            Flag::SkipOld => self.treat_existing(Existing::Skip)?,
            Flag::Overwrite => self.treat_existing(Existing::Overwrite)?,
            Flag::Owner => self.owner = Some(account(value)?),
            Flag::Group => self.group = Some(account(value)?),
            Flag::Mtime => self.mtime = Some(value.to_vec()),
            Flag::Mode => {
                self.mode = Some(ModeChange::parse(value).ok_or_else(|| fatal("Invalid mode given on option"))?)
            }
            Flag::NoSamePermissions => self.switches.retain(|&switch| switch != Flag::SamePermissions),
            Flag::Strip => {
                let invalid = |_| Failure::usage(bytes![value, ": Invalid number of elements"]);
                self.strip = CountSyntax::PLAIN.parse(value).map_err(invalid)?;
            }
            Flag::Sort => check_order(getopt)?,
            Flag::Format => self.format = Format::named(value)?,
            Flag::Directory => self.items.push(Item::Directory(value.to_vec())),
            Flag::FilesFrom => self.items.push(Item::NamesFrom(value.to_vec(), *matching)),
            Flag::Exclude => self.items.push(Item::Exclude(value.to_vec(), *matching)),
            Flag::ExcludeFrom => self.items.push(Item::ExcludeFrom(value.to_vec(), *matching)),
            Flag::ExcludeVcs => self.items.push(Item::ExcludeSet("--exclude-vcs", names::VCS_NAMES)),
            Flag::ExcludeBackups => self.items.push(Item::ExcludeSet("--exclude-backups", names::BACKUP_NAMES)),
            _ => self.items.extend(matching.take(flag).then(|| Item::Setting(getopt.name()))),
        }
        self.switches.push(flag);
        Ok(())
    }

    fn treat_existing(&mut self, how: Existing) -> Result<()> {
        let option = |how: Existing| ["", "--overwrite", "--keep-old-files", "--skip-old-files"][how as usize];
        match std::mem::replace(&mut self.existing, how) {
            earlier if earlier == how || earlier == Existing::Replace => Ok(()),
            earlier => Err(Failure::usage(format!("'{}' cannot be used with '{}'", option(how), option(earlier)))),
        }
    }

    fn compress_with(&mut self, compressor: Compressor) -> Result<()> {
        match self.compressor.replace(compressor) {
            Some(earlier) if earlier != compressor => Err(Failure::usage("Conflicting compression options")),
            _ => Ok(()),
        }
    }

    fn check(&self) -> Result<()> {
        let is_remote = |name: &[u8]| name.find_byteset(b":/").is_some_and(|at| at > 0 && name[at] == b':');
        if self.archive.as_deref().is_some_and(is_remote) && !self.has(Flag::ForceLocal) {
            return Err(Failure::unsupported(
                "an archive on another machine",
                "for a name with a colon, start it with ./",
            ));
        }
        Err(Failure::usage(match self.operation {
            _ if self.has(Flag::ClampMtime) && self.mtime.is_none() => {
                "--clamp-mtime needs a date specified using --mtime"
            }
            _ if self.has(Flag::Sparse) && self.format == Format::Ustar => {
                "GNU features wanted on incompatible archive format"
            }
            None => "You must specify one of the '-Acdtrux', '--delete' or '--test-label' options",
            Some(Flag::Create) if !self.items.iter().any(Item::names_files) => {
                "Cowardly refusing to create an empty archive"
            }
            Some(_) if self.edits_archive() && self.compressor.is_some() => "Cannot update compressed archives",
            Some(Flag::Append | Flag::Update) if self.archive.is_none() => {
                "Options '-Aru' are incompatible with '-f -'"
            }
            Some(_) => return Ok(()),
        }))
    }

    fn compressor_of_suffix(&self) -> Option<Compressor> {
        self.archive.as_deref().and_then(Compressor::of_suffix)
    }

    /// The time, in seconds, that the value of `option` gives: a date, or a path that starts with a dot or a slash.
    fn moment(&self, cx: &mut Context<'_>, option: &str, text: &[u8]) -> Result<i64> {
        if matches!(text, [b'/' | b'.', ..]) {
            let missing =
                |errno| Failure::usage(bytes![cannot(cx, "stat", text, errno), "\ntar: Date sample file not found"]);
            return Ok(cx.fs.lstat(text)?.map_err(missing)?.modified.seconds());
        }
        let moment = parse_date(text, cx.now().into(), &cx.zone())
            .ok_or_else(|| Failure::unsupported("a date that tar cannot read", "write it as 2024-01-31 or @SECONDS"))?;
        let local = self.zone(cx).local(moment.seconds, 0).format(b"%Y-%m-%d %H:%M:%S", Dialect::Libc)?;
        if self.verbosity > 0 && local != text {
            cx.warn(bytes!["Option ", option, ": Treating date '", text, "' as ", local])?;
        }
        Ok(moment.seconds)
    }

    fn dates(&self, cx: &mut Context<'_>) -> Result<Dates> {
        let mut read =
            |option, text: &Option<Vec<u8>>| text.as_ref().map(|text| self.moment(cx, option, text)).transpose();
        let threshold = read(if self.has(Flag::Newer) { "--after-date" } else { "--newer-mtime" }, &self.newer)?;
        Ok(Dates { threshold: threshold.unwrap_or(i64::MIN), mtime: read("--mtime", &self.mtime)? })
    }

    /// The zone in which times are shown.
    fn zone(&self, cx: &Context<'_>) -> Zone {
        if self.has(Flag::Utc) { Zone::UTC } else { cx.zone() }
    }

    /// The failure to open the archive, which is a child's when a compressor is involved.
    fn cannot_open(&self, cx: &Context<'_>, errno: Errno, compressor: Option<Compressor>) -> Failure {
        let message = cannot(cx, "open", self.archive.as_deref().unwrap_or_default(), errno);
        if compressor.is_none() {
            return fatal(message);
        }
        const END: &str = "Error is not recoverable: exiting now\n";
        Failure::verbatim(bytes![
            "tar (child): ",
            message,
            "\ntar (child): ",
            END,
            "tar: Child returned status 2\ntar: ",
            END
        ])
    }
}

fn check_order(getopt: &Getopt<'_, Flag>) -> Result<()> {
    match getopt.choice("--sort", &[("none", 0), ("name", 1), ("inode", 2)]) {
        Ok(2) => Err(Failure::unsupported("`tar --sort=inode`", "use --sort=name")),
        Err(Failure::Fatal(wrong)) => Err(Failure::fatal(wrong.message)),
        other => other.map(drop),
    }
}

impl Invocation for Tar {
    fn effects(&self, effects: &mut Effects) {
        let archive = self.archive.as_deref().unwrap_or_default();
        if self.operation != Some(Flag::Create) {
            effects.read(archive);
        }
        if self.adds_files() || self.edits_archive() {
            effects.write(archive);
        }
        const LISTED: &str = "the files that the list of -T names";
        let mut directory = Vec::new();
        let mut targets = Vec::new();
        for item in &self.items {
            match item {
                Item::Directory(name) => directory = path::join(&directory, name),
                Item::Name(name, _) if self.adds_files() => {
                    effects.subtree(Access::Read, &path::join(&directory, name));
                    if self.has(Flag::RemoveFiles) {
                        effects.subtree(Access::Write, &path::join(&directory, name));
                    }
                }
                Item::Name(..) => targets.push(directory.clone()),
                Item::NamesFrom(list, _) => {
                    effects.read_operands([list]);
                    effects.unknown_paths(Access::Read, LISTED);
                    if self.has(Flag::RemoveFiles) || self.operation == Some(Flag::Extract) {
                        effects.unknown_paths(Access::Write, LISTED);
                    }
                }
                Item::ExcludeFrom(list, _) => effects.read_operands([list]),
                _ => {}
            }
        }
        let is_extracting = self.operation == Some(Flag::Extract) && !self.has(Flag::ToStdout);
        if is_extracting || self.operation == Some(Flag::Compare) {
            let access = if is_extracting { Access::Write } else { Access::Read };
            targets.extend(targets.is_empty().then_some(directory));
            targets.dedup();
            for target in &targets {
                effects.linking(|effects| effects.subtree(Access::Write, &path::join(target, b".")));
            }
            targets.iter().for_each(|target| effects.subtree(access, &path::join(target, b".")));
            if self.has(Flag::AbsoluteNames) {
                effects.unknown_paths(Access::Write, "the places that the archive names");
            }
        }
    }

    fn run(mut self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if let Some(variable) = ["TAR_OPTIONS", "TAPE", "GZIP"].into_iter().find(|name| cx.var(name).is_some()) {
            return Err(Failure::unsupported(format!("tar with {variable} set"), "give tar its options as arguments"));
        }
        if self.has(Flag::Utc) {
            self.verbosity = 2;
        }
        let differs = match self.operation {
            _ if self.adds_files() => create::run(&self, cx).map(|()| false),
            Some(Flag::Delete) => delete::run(&self, cx).map(|()| false),
            _ => extract::run(&self, cx),
        }?;
        if cx.status() != 0 {
            cx.warn("Exiting with failure status due to previous errors")?;
        }
        Ok(cx.status().max(differs.into()))
    }
}
