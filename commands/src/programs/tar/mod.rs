//! `tar`: makes, lists and extracts archives, plain or compressed with gzip.

mod create;
mod extract;
mod flags;
mod header;
mod listing;
mod names;
mod read;

use bstr::ByteSlice;
use wentle_vfs::{Access, Errno, path};

use crate::common::count::CountSyntax;
use crate::common::identity::{USER_ID, USER_NAME};
use crate::common::mode_change::ModeChange;
use crate::common::quote::{Quoter, Style};
use crate::{Args, Context, Effects, Failure, Getopt, Invocation, Options, Result, Spec, bytes};
use flags::Flag;
use header::{Account, Format};
use names::{Item, Matching};

pub(super) const SPEC: Spec =
    Spec::new("tar", "-c|-t|-x|-r [OPTION]... [FILE]...", "Make, list or extract an archive.", Flag::TABLE, prepare)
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
    existing: Existing,
    strip: u64,
    owner: Option<Account>,
    group: Option<Account>,
    mtime: Option<Vec<u8>>,
    mode: Option<ModeChange>,
    /// The options that are on or off.
    switches: Vec<Flag>,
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
            Some(flag) => tar.take(flag, &getopt, &mut matching)?,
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

    fn writes_archive(&self) -> bool {
        matches!(self.operation, Some(Flag::Create | Flag::Append))
    }

    fn take(&mut self, flag: Flag, getopt: &Getopt<'_, Flag>, matching: &mut Matching) -> Result<()> {
        let value = getopt.optional_value().unwrap_or_default();
        match flag {
            Flag::List | Flag::Extract | Flag::Create | Flag::Append => {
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
            Flag::KeepOld => self.existing = Existing::Keep,
            Flag::SkipOld => self.existing = Existing::Skip,
            Flag::Overwrite => self.existing = Existing::Overwrite,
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
            Flag::ExcludeVcs => self.items.push(Item::ExcludeVcs),
            Flag::Null => matching.null = true,
            Flag::Recursion | Flag::NoRecursion => matching.is_flat = flag == Flag::NoRecursion,
            Flag::Anchored | Flag::NoAnchored => matching.anchored = Some(flag == Flag::Anchored),
            Flag::Wildcards | Flag::NoWildcards => matching.wildcards = Some(flag == Flag::Wildcards),
            Flag::IgnoreCase => matching.ignores_case = true,
            _ => {}
        }
        use Flag::{Anchored, IgnoreCase, NoAnchored, NoRecursion, NoWildcards, Null, Recursion, Wildcards};
        if let Anchored | IgnoreCase | NoAnchored | NoRecursion | NoWildcards | Null | Recursion | Wildcards = flag {
            self.items.push(Item::Setting(getopt.name()));
        }
        self.switches.push(flag);
        Ok(())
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
            None => "You must specify one of the '-Acdtrux', '--delete' or '--test-label' options",
            Some(Flag::Create) if !self.items.iter().any(Item::names_files) => {
                "Cowardly refusing to create an empty archive"
            }
            Some(Flag::Append) if self.has(Flag::Gzip) => "Cannot update compressed archives",
            Some(Flag::Append) if self.archive.is_none() => "Options '-Aru' are incompatible with '-f -'",
            Some(_) => return Ok(()),
        }))
    }

    /// Whether the archive's suffix is one of gzip's. Those of other compressors stop the call.
    fn has_gzip_suffix(&self) -> Result<bool> {
        match self.archive.as_ref().and_then(|name| name.rsplit_once_str(".")).map(|(_, suffix)| suffix) {
            Some(b"gz" | b"tgz" | b"taz") => Ok(true),
            Some(
                b"Z" | b"taZ" | b"bz2" | b"tbz" | b"tbz2" | b"tz2" | b"lz" | b"lzma" | b"tlz" | b"lzo" | b"xz" | b"txz"
                | b"zst" | b"tzst",
            ) => Err(other_compressor()),
            _ => Ok(false),
        }
    }

    /// The failure to open the archive, which is a child's when gzip is involved.
    fn cannot_open(&self, cx: &Context<'_>, errno: Errno, is_compressed: bool) -> Failure {
        let message = cannot(cx, "open", self.archive.as_deref().unwrap_or_default(), errno);
        if !is_compressed {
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

fn other_compressor() -> Failure {
    Failure::unsupported("an archive with another compressor than gzip", "use .tar or .tar.gz")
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
        if self.writes_archive() {
            effects.write(archive);
        }
        const LISTED: &str = "the files that the list of -T names";
        let mut directory = Vec::new();
        let mut targets = Vec::new();
        for item in &self.items {
            match item {
                Item::Directory(name) => directory = path::join(&directory, name),
                Item::Name(name, _) if self.writes_archive() => {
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
        if self.operation == Some(Flag::Extract) && !self.has(Flag::ToStdout) {
            targets.extend(targets.is_empty().then_some(directory));
            targets.dedup();
            for target in &targets {
                effects.linking(|effects| effects.subtree(Access::Write, &path::join(target, b".")));
            }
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
        if self.writes_archive() { create::run(&self, cx) } else { extract::run(&self, cx) }?;
        if cx.status() != 0 {
            cx.warn("Exiting with failure status due to previous errors")?;
        }
        Ok(cx.status())
    }
}
