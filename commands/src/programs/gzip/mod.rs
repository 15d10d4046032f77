//! `gzip`, `gunzip` and `zcat`: compress files and restore them.

pub(super) mod format;
mod run;

use wentle_vfs::{Access, path};

use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, bytes, options};

const USAGE: &str = "[OPTION]... [FILE]...";
const TRAILER: &str = "Try `gzip --help' for more information.\n";

pub(super) const GZIP: Spec =
    Spec::new("gzip", USAGE, "Replace each FILE with FILE.gz.", Flag::TABLE, |args| prepare(args, &[]))
        .usage_trailer(TRAILER);
pub(super) const GUNZIP: Spec =
    Spec::new("gunzip", USAGE, "The same as `gzip -d`.", Flag::TABLE, |args| prepare(args, &[Flag::Decompress]))
        .usage_trailer(TRAILER);
pub(super) const ZCAT: Spec = Spec::new("zcat", USAGE, "The same as `gzip -cd`.", Flag::TABLE, |args| {
    prepare(args, &[Flag::Decompress, Flag::Stdout])
})
.usage_trailer(TRAILER);

options! {
    enum Flag {
        "-a --ascii" "leave it out";
        Stdout "-c --to-stdout --stdout" "write to the standard output, and keep the files";
        Decompress "-d --decompress --uncompress" "restore the files";
        Force "-f --force" "overwrite files and follow links; with -cd, copy what is not compressed";
        Keep "-k --keep" "keep the files that are read";
        List "-l --list" "list the sizes of compressed files";
        "-L --license" "";
        NoName "-n --no-name" "do not record the name and time";
        Name "-N --name" "restore the recorded name and time";
        Quiet "-q --quiet --silent" "print no warnings";
        "--synchronous" "leave it out";
        Recursive "-r --recursive" "work on the files below directories";
        Suffix "-S --suffix=SUFFIX" "use SUFFIX in place of .gz";
        Test "-t --test" "check compressed files";
        Verbose "-v --verbose" "report on each file";
        "-V --version" "";
        Fast "-1 --fast" "compress fastest";
        Level "-2 -3 -4 -5 -6 -7 -8" "trade speed for size (the default is 6)";
        Best "-9 --best" "compress best";
        "-Z --lzw" "leave it out";
        "-b --bits=BITS" "leave it out";
        "--rsyncable" "leave it out";
        "-h -H" "use --help";
    }
}

/// Ordered so that the stronger option wins, whichever comes first.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    #[default]
    Compress,
    Decompress,
    Test,
    List,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
}

#[derive(Default)]
struct Gzip {
    action: Action,
    verbosity: Verbosity,
    level: u32,
    suffix: Vec<u8>,
    /// Whether to record or restore the name and time, if an option says.
    uses_origin: Option<bool>,
    to_stdout: bool,
    force: bool,
    keep: bool,
    recursive: bool,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>, implied: &[Flag]) -> Result<Box<dyn Invocation>> {
    let mut gzip = Gzip { level: 6, suffix: b".gz".to_vec(), ..Gzip::default() };
    let mut getopt = Args { program: b"gzip", ..args }.getopt();
    let mut implied = implied.iter().copied();
    while let Some(flag) = implied.next().map_or_else(|| getopt.next_flag().map_err(as_gzip), |flag| Ok(Some(flag)))? {
        match flag {
            Flag::Stdout => gzip.to_stdout = true,
            Flag::Decompress => gzip.action = gzip.action.max(Action::Decompress),
            Flag::Test => (gzip.action, gzip.to_stdout) = (gzip.action.max(Action::Test), true),
            Flag::List => (gzip.action, gzip.to_stdout) = (Action::List, true),
            Flag::Force => gzip.force = true,
            Flag::Keep => gzip.keep = true,
            Flag::NoName => gzip.uses_origin = Some(false),
            Flag::Name => gzip.uses_origin = Some(true),
            Flag::Quiet => gzip.verbosity = Verbosity::Quiet,
            Flag::Verbose => gzip.verbosity = Verbosity::Verbose,
            Flag::Recursive => gzip.recursive = true,
            Flag::Suffix => gzip.suffix = getopt.value().to_vec(),
            Flag::Fast => gzip.level = 1,
            Flag::Level => gzip.level = (getopt.name().as_bytes()[1] - b'0').into(),
            Flag::Best => gzip.level = 9,
        }
    }
    if !(1..=30).contains(&gzip.suffix.len()) {
        return Err(Failure::verbatim(bytes!["gzip: invalid suffix '", gzip.suffix, "'\n"]));
    }
    gzip.files = getopt.operands_or_stdin();
    Ok(Box::new(gzip))
}

/// `gunzip` and `zcat` are scripts around `gzip`, so it is that name which complains.
fn as_gzip(failure: Failure) -> Failure {
    match failure {
        Failure::Fatal(fatal) => Failure::verbatim(bytes!["gzip: ", fatal.message, "\n", TRAILER]),
        other => other,
    }
}

impl Gzip {
    /// Splits `name` before its suffix of compression.
    fn split_suffix<'n>(&self, name: &'n [u8]) -> Option<(&'n [u8], &'n [u8])> {
        let known = [&self.suffix[..], b".gz", b".z", b".taz", b".tgz", b"-gz", b"-z", b"_z"];
        known.into_iter().filter(|suffix| suffix.len() < path::file_name(name).len()).find_map(|suffix| {
            let (stem, end) = name.split_at(name.len() - suffix.len());
            end.eq_ignore_ascii_case(suffix).then_some((stem, end))
        })
    }

    /// The name of the file that `name` turns into.
    fn converted_name(&self, name: &[u8]) -> Option<Vec<u8>> {
        if self.action == Action::Compress {
            return Some(bytes![name, self.suffix]);
        }
        let (stem, suffix) = self.split_suffix(name)?;
        let is_archive = suffix.eq_ignore_ascii_case(b".tgz") || suffix.eq_ignore_ascii_case(b".taz");
        Some(bytes![stem, if is_archive { ".tar" } else { "" }])
    }
}

impl Invocation for Gzip {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
        for name in self.files.iter().filter(|name| *name != b"-") {
            if self.recursive {
                effects.subtree(Access::Read, name);
            }
            let converted = self.converted_name(name);
            if converted.is_none() {
                effects.unknown_paths(Access::Read, "the file that has this name with a suffix such as .gz");
            }
            if self.to_stdout {
                continue;
            }
            match converted {
                Some(converted) => effects.write(&converted),
                None => effects.unknown_paths(Access::Write, "the file that has this name with or without a suffix"),
            }
            if self.recursive {
                effects.subtree(Access::Write, name);
            } else if !self.keep {
                effects.write(name);
            }
        }
        if self.action == Action::Decompress && self.uses_origin == Some(true) && !self.to_stdout {
            effects.unknown_paths(Access::Write, "the names that the compressed files record");
        }
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if cx.var("GZIP").is_some_and(|options| !options.is_empty()) {
            return Err(Failure::unsupported("the GZIP variable", "give gzip its options as arguments"));
        }
        run::run(&self, cx)
    }
}
