//! `patch`: applies diffs to files. There is no terminal, so every question gets its default answer.

mod apply;
mod files;
mod header;
mod hunk;
mod reject;
mod session;
mod target;
mod text;

use wentle_vfs::{Access, path};

use crate::common::quote::Style;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Shows, Spec, bytes, options};
use header::Format;

pub(super) const SPEC: Spec =
    Spec::new("patch", "[OPTION]... [FILE [PATCH]]", "Apply a unified, context or normal diff.", Flag::TABLE, prepare)
        .trouble(2)
        .usage_trailer("patch: Try 'patch --help' for more information.\n")
        .shows(Shows::Marked);

options! {
    enum Flag {
        Backup "-b --backup" "keep each original as FILE.orig";
        Prefix "-B --prefix=PREFIX" "name a backup by putting PREFIX before the path";
        Context "-c --context" "read only context diffs";
        Directory "-d --directory=DIR" "work in DIR";
        "-D --ifdef=NAME" "use `diff -D NAME` on the old and the new file";
        "-e --ed" "use a unified diff";
        RemoveEmpty "-E --remove-empty-files" "remove the files that end up empty";
        Force "-f --force" "never take a patch to be reversed";
        Fuzz "-F --fuzz=LINES" "overlook up to LINES lines of context at each end (default 2)";
        "-g --get=NUM" "there is no RCS or SCCS here";
        Input "-i --input=PATCH" "read the diff from PATCH";
        IgnoreWhitespace "-l --ignore-whitespace" "let any run of blanks match any other";
        "--merge[=STYLE]" "apply the patch without it, and read the .rej file";
        Normal "-n --normal" "read only normal diffs";
        Forward "-N --forward" "skip a patch that seems to be applied already";
        Output "-o --output=FILE" "write the result to FILE, or to the standard output for -";
        Strip "-p --strip=NUM" "drop NUM leading directories from the names in the diff";
        RejectFile "-r --reject-file=FILE" "put the hunks that fail in FILE, or nowhere for -";
        Reverse "-R --reverse" "undo the diff";
        Silent "-s --quiet --silent" "report only trouble";
        Batch "-t --batch" "undo a patch that seems to be applied already";
        "-T --set-time" "set the time with `touch -d` afterwards";
        Unified "-u --unified" "read only unified diffs";
        "-v --version" "";
        VersionControl "-V --version-control=STYLE" "name backups in the simple, numbered or existing style";
        "-x --debug=NUM" "";
        BasenamePrefix "-Y --basename-prefix=PREFIX" "name a backup by putting PREFIX before the last name";
        Suffix "-z --suffix=SUFFIX" "end the names of backups with SUFFIX";
        "-Z --set-utc" "set the time with `touch -d` afterwards";
        DryRun "--dry-run" "only report what would happen";
        Verbose "--verbose" "report every step";
        Binary "--binary" "keep the carriage returns of the diff";
        BackupIfMismatch "--backup-if-mismatch" "keep the original if the diff does not fit exactly (the default)";
        NoBackupIfMismatch "--no-backup-if-mismatch" "keep originals only with -b";
        "--posix" "leave it out";
        QuotingStyle "--quoting-style=STYLE" "quote names in messages in STYLE";
        RejectFormat "--reject-format=FORMAT" "write the hunks that fail as a context or unified diff";
        ReadOnly "--read-only=WHAT" "ignore, warn or fail on a file that is read-only";
        "--follow-symlinks" "patch the file that the link leads to";
    }
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Verbosity {
    Silent,
    #[default]
    Normal,
    Verbose,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum ReadOnly {
    Ignore,
    #[default]
    Warn,
    Fail,
}

#[derive(Default)]
struct Patch {
    directory: Vec<u8>,
    target: Option<Vec<u8>>,
    input: Option<Vec<u8>>,
    output: Option<Vec<u8>>,
    reject_file: Option<Vec<u8>>,
    format: Option<Format>,
    reject_format: Option<Format>,
    /// `None` keeps only the last name.
    strip: Option<usize>,
    fuzz: usize,
    verbosity: Verbosity,
    read_only: ReadOnly,
    quoting: Option<Style>,
    backups: files::Backups,
    remove_empty: bool,
    force: bool,
    batch: bool,
    forward: bool,
    reverse: bool,
    loose_blanks: bool,
    dry_run: bool,
    binary: bool,
}

/// The form of patch's last words.
fn fatal(message: impl AsRef<[u8]>) -> Failure {
    Failure::fatal(bytes!["**** ", message.as_ref()])
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut patch = Patch { fuzz: 2, ..Patch::default() };
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        let value = getopt.optional_value().unwrap_or_default();
        let filled =
            |what| if value.is_empty() { Err(fatal(bytes!["backup ", what, " is empty"])) } else { Ok(value.to_vec()) };
        match flag {
            Flag::Backup => patch.backups.always = true,
            Flag::Prefix => patch.backups.prefix = filled("prefix")?,
            Flag::BasenamePrefix => patch.backups.name_prefix = filled("basename prefix")?,
            Flag::Suffix => patch.backups.suffix = filled("suffix")?,
            Flag::VersionControl => patch.backups.control = Some(value.to_vec()),
            Flag::BackupIfMismatch => patch.backups.not_on_mismatch = false,
            Flag::NoBackupIfMismatch => patch.backups.not_on_mismatch = true,
            Flag::Context => patch.format = Some(Format::Context),
            Flag::Normal => patch.format = Some(Format::Normal),
            Flag::Unified => patch.format = Some(Format::Unified),
            Flag::Directory => path::join(&patch.directory, value).clone_into(&mut patch.directory),
            Flag::RemoveEmpty => patch.remove_empty = true,
            Flag::Force => patch.force = true,
            Flag::Fuzz => patch.fuzz = number(args, "fuzz factor", value)?,
            Flag::Strip => patch.strip = Some(number(args, "strip count", value)?),
            Flag::Input => patch.input = Some(value.to_vec()),
            Flag::Output => patch.output = Some(value.to_vec()),
            Flag::RejectFile => patch.reject_file = Some(value.to_vec()),
            Flag::IgnoreWhitespace => patch.loose_blanks = true,
            Flag::Forward => patch.forward = true,
            Flag::Reverse => patch.reverse = true,
            Flag::Silent => patch.verbosity = Verbosity::Silent,
            Flag::Verbose => patch.verbosity = Verbosity::Verbose,
            Flag::Batch => patch.batch = true,
            Flag::DryRun => patch.dry_run = true,
            Flag::Binary => patch.binary = true,
            Flag::QuotingStyle => patch.quoting = Some(quoting_style(value)?),
            Flag::RejectFormat => {
                patch.reject_format = Some(match value {
                    b"context" => Format::Context,
                    b"unified" => Format::Unified,
                    _ => return Err(Failure::usage("")),
                });
            }
            Flag::ReadOnly => {
                patch.read_only = match value {
                    b"ignore" => ReadOnly::Ignore,
                    b"warn" => ReadOnly::Warn,
                    b"fail" => ReadOnly::Fail,
                    _ => return Err(Failure::usage("")),
                };
            }
        }
    }
    let mut operands = getopt.operands().into_iter();
    patch.target = operands.next();
    patch.input = operands.next().or(patch.input).filter(|name| !matches!(&name[..], b"" | b"-"));
    match operands.next() {
        Some(extra) => Err(Failure::usage(bytes![args.charset.quote_name(&extra), ": extra operand"])),
        None => Ok(Box::new(patch)),
    }
}

fn quoting_style(name: &[u8]) -> Result<Style> {
    crate::getopt::match_word(name, Style::NAMED)
        .map_err(|_| Failure::unsupported("this quoting style for patch", "use literal, shell or c"))
}

fn number(args: Args<'_>, what: &str, text: &[u8]) -> Result<usize> {
    let wrong = |problem| fatal(format!("{what} {} is {problem}", args.charset.quote_name(text)));
    let digits = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    match text::leading_number(digits) {
        Some((value, [])) if value > i32::MAX.into() => Err(wrong("too large")),
        Some((1.., [])) if text[0] == b'-' => Err(wrong("negative")),
        Some((value, [])) => Ok(value as usize),
        _ => Err(wrong("not a number")),
    }
}

impl Patch {
    /// Where `name` is, seen from the working directory.
    fn at(&self, name: &[u8]) -> Vec<u8> {
        path::join(&self.directory, name)
    }
}

impl Invocation for Patch {
    fn effects(&self, effects: &mut Effects) {
        self.input.iter().chain(&self.target).for_each(|name| effects.read(&self.at(name)));
        if self.target.is_none() {
            effects.unknown_paths(Access::Read, "the files that the diff names");
        }
        // Even a dry run writes the file of `-o`.
        let written = self.output.as_ref().or(self.target.as_ref().filter(|_| !self.dry_run));
        let written = written.into_iter().chain(self.reject_file.as_ref().filter(|_| !self.dry_run));
        written.filter(|name| *name != b"-").for_each(|name| effects.write(&self.at(name)));
        if !self.dry_run {
            effects.unknown_paths(Access::Write, "the files that it patches, their backups and their rejected hunks");
            effects.links.push(self.at(b"."));
        }
        effects.add(Access::List, crate::Reach::Path, &self.directory);
    }

    fn run(mut self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if let (None, Some(style)) = (self.quoting, cx.var("QUOTING_STYLE")) {
            self.quoting = quoting_style(&style).ok();
        }
        let files = files::Files::new(cx, &self)?;
        if !self.directory.is_empty()
            && let Err(errno) = cx.fs.enter(&self.directory)?
        {
            return Err(files.failure("Can't change to directory", &self.directory, errno));
        }
        let input = match &self.input {
            Some(name) => {
                cx.open(&self.at(name))?.map_err(|errno| files.failure("Can't open patch file", name, errno))?
            }
            None => cx.stdin(),
        };
        let (diff, mut memory) = input.into_bytes().map_err(|failure| match failure {
            Failure::Read(errno) => fatal(bytes!["read error : ", errno]),
            other => other,
        })?;
        memory.grow(diff.len() + memchr::memchr_iter(b'\n', &diff).count() * 2 * size_of::<hunk::Line>())?;
        session::Session::new(cx, &self, files, &diff)?.run()
    }
}
