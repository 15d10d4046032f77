//! `bzip2`, `bunzip2` and `bzcat`: compress files and restore them.

pub(super) mod format;
mod run;

use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, bytes, options};

const USAGE: &str = "[OPTION]... [FILE]...";

pub(super) const BZIP2: Spec =
    Spec::new("bzip2", USAGE, "Replace each FILE with FILE.bz2.", Flag::TABLE, |args| prepare(args, &[]));
pub(super) const BUNZIP2: Spec =
    Spec::new("bunzip2", USAGE, "The same as `bzip2 -d`.", Flag::TABLE, |args| prepare(args, &[Flag::Decompress]));
pub(super) const BZCAT: Spec = Spec::new("bzcat", USAGE, "The same as `bzip2 -cd`.", Flag::TABLE, |args| {
    prepare(args, &[Flag::Decompress, Flag::Stdout])
});

options! {
    enum Flag {
        Stdout "-c --stdout" "write to the standard output, and keep the files";
        Decompress "-d --decompress" "restore the files";
        Compress "-z --compress" "compress them";
        Force "-f --force" "overwrite files and follow links; with -d, copy what is not compressed";
        Test "-t --test" "check compressed files";
        Keep "-k --keep" "keep the files that are read";
        Small "-s --small" "use blocks of at most 200 kB";
        Quiet "-q --quiet" "print no warnings";
        Verbose "-v --verbose" "report on each file";
        Level "-1 -2 -3 -4 -5 -6 -7 -8 -9" "use blocks of so many times 100 kB (the default is 9)";
        Fast "--fast" "the same as -1";
        Best "--best" "the same as -9";
        "-V --version -L --license" "";
        "--exponential --repetitive-best --repetitive-fast" "leave it out";
        "-h" "use --help";
    }
}

/// The suffixes of compressed files, and what takes their place.
const SUFFIXES: [(&str, &str); 4] = [(".bz2", ""), (".bz", ""), (".tbz2", ".tar"), (".tbz", ".tar")];

#[derive(Default, Clone, Copy, PartialEq)]
enum Action {
    #[default]
    Compress,
    Decompress,
    Test,
}

#[derive(Default)]
struct Bzip2 {
    action: Action,
    level: u32,
    /// The options that are on or off.
    switches: Vec<Flag>,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>, implied: &[Flag]) -> Result<Box<dyn Invocation>> {
    let mut bzip2 = Bzip2 { level: format::BEST, ..Bzip2::default() };
    let ends = args.words.iter().position(|word| word == b"--").unwrap_or(args.words.len());
    let (before, after) = args.words.split_at(ends);
    before.iter().try_for_each(|word| check_spelling(word))?;
    // The real tool reads the long options after the short ones, and takes `-` for a cluster of none.
    let mut words: Vec<_> = before.iter().filter(|word| *word != b"-").cloned().collect();
    words.sort_by_key(|word| word.starts_with(b"--"));
    words.extend_from_slice(after);
    let has_files = after.len() > 1 || before.iter().any(|word| !word.starts_with(b"-"));
    let mut getopt = Args { words: &words, ..args }.getopt();
    let mut implied = implied.iter().copied().filter(|&flag| has_files || flag != Flag::Stdout);
    while let Some(flag) = implied.next().map_or_else(|| getopt.next_flag(), |flag| Ok(Some(flag)))? {
        match flag {
            Flag::Compress => bzip2.action = Action::Compress,
            Flag::Decompress => bzip2.action = Action::Decompress,
            Flag::Test => bzip2.action = Action::Test,
            Flag::Level => bzip2.level = (getopt.name().as_bytes()[1] - b'0').into(),
            Flag::Fast => bzip2.level = 1,
            Flag::Best => bzip2.level = format::BEST,
            Flag::Verbose if bzip2.has(flag) => return Err(Failure::unsupported("`bzip2 -vv`", "use -v")),
            _ => bzip2.switches.push(flag),
        }
    }
    bzip2.files = getopt.operands();
    if bzip2.action == Action::Test && bzip2.has(Flag::Stdout) {
        return Err(Failure::fatal("-c and -t cannot be used together."));
    } else if bzip2.has(Flag::Small) {
        bzip2.level = bzip2.level.min(2);
    }
    Ok(Box::new(bzip2))
}

/// The real tool answers a wrong or shortened option with its whole help.
fn check_spelling(word: &[u8]) -> Result<()> {
    let is_known = |name: &[u8]| Flag::TABLE.iter().flat_map(|row| row.names()).any(|own| own.as_bytes() == name);
    let is_right = match word {
        [b'-', b'-', ..] => is_known(word) || word == b"--help",
        [b'-', letters @ ..] => letters.iter().all(|&letter| is_known(&[b'-', letter])),
        _ => true,
    };
    let wrong = || Failure::unsupported(format_args!("`bzip2 {}`", bstr::BStr::new(word)), "see `bzip2 --help`");
    is_right.then_some(()).ok_or_else(wrong)
}

/// The suffix of compression that `name` has, and what takes its place.
fn suffix_of(name: &[u8]) -> Option<(&'static str, &'static str)> {
    SUFFIXES.into_iter().find(|(suffix, _)| name.ends_with(suffix.as_bytes()))
}

impl Bzip2 {
    fn has(&self, switch: Flag) -> bool {
        self.switches.contains(&switch)
    }

    /// The file that `name` turns into, unless the result goes elsewhere.
    fn target(&self, name: &[u8]) -> Option<Vec<u8>> {
        match (self.action, suffix_of(name)) {
            _ if self.has(Flag::Stdout) => None,
            (Action::Test, _) => None,
            (Action::Compress, _) => Some(bytes![name, ".bz2"]),
            (Action::Decompress, Some((old, new))) => Some(bytes![&name[..name.len() - old.len()], new]),
            (Action::Decompress, None) => Some(bytes![name, ".out"]),
        }
    }
}

impl Invocation for Bzip2 {
    fn effects(&self, effects: &mut Effects) {
        for name in &self.files {
            effects.read(name);
            if let Some(target) = self.target(name) {
                effects.write(&target);
                if !self.has(Flag::Keep) {
                    effects.write(name);
                }
            }
        }
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if let Some(variable) = ["BZIP2", "BZIP"].into_iter().find(|name| cx.var(name).is_some()) {
            return Err(Failure::unsupported(
                format!("the {variable} variable"),
                "give bzip2 its options as arguments",
            ));
        }
        run::run(&self, cx)
    }
}
