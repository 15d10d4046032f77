//! `cksum`, `sum`, `md5sum` and the `sha*sum` family: print the checksums of files, or check them against a list.

mod algorithm;
mod check;
mod print;

use self::algorithm::Algorithm;
use self::check::{Accepted, Check, Report};
use self::print::{Notation, Print};
use crate::common::count::CountSyntax;
use crate::{Args, Failure, Getopt, Invocation, Options, Prepare, Result, Shows, Spec, bytes, options};

pub(super) const CKSUM: Spec =
    Spec::new("cksum", USAGE, "Print or check checksums, CRCs by default.", CksumFlag::TABLE, prepare_cksum)
        .shows(Shows::Marked);
pub(super) const MD5: Spec = named("md5sum", "Print or check MD5 sums.", |args| prepare(args, Algorithm::Md5));
pub(super) const SHA1: Spec = named("sha1sum", "Print or check SHA-1 sums.", |args| prepare(args, Algorithm::Sha1));
pub(super) const SHA224: Spec =
    named("sha224sum", "Print or check SHA-224 sums.", |args| prepare(args, Algorithm::Sha224));
pub(super) const SHA256: Spec =
    named("sha256sum", "Print or check SHA-256 sums.", |args| prepare(args, Algorithm::Sha256));
pub(super) const SHA384: Spec =
    named("sha384sum", "Print or check SHA-384 sums.", |args| prepare(args, Algorithm::Sha384));
pub(super) const SHA512: Spec =
    named("sha512sum", "Print or check SHA-512 sums.", |args| prepare(args, Algorithm::Sha512));
pub(super) const SUM: Spec =
    Spec::new("sum", USAGE, "Print 16-bit checksums and counts of blocks.", SumFlag::TABLE, prepare_sum)
        .shows(Shows::Marked);

const USAGE: &str = "[OPTION]... [FILE]...";

const fn named(name: &'static str, summary: &'static str, prepare: Prepare) -> Spec {
    Spec::new(name, USAGE, summary, Flag::TABLE, prepare).shows(Shows::Marked)
}

/// Declares a table with the rows that all these programs have, and cksum's own in their places.
macro_rules! checksum_options {
    ($name:ident, [$($first:tt)*], [$($middle:tt)*]) => {
        options! {
            enum $name {
                $($first)*
                Check "-c --check" "check the files that each FILE lists with their sums";
                IgnoreMissing "--ignore-missing" "with -c, pass over files that do not exist";
                Quiet "--quiet" "with -c, do not print OK";
                Status "--status" "with -c, let only the status tell";
                Warn "-w --warn" "with -c, name each malformed line";
                Strict "--strict" "with -c, fail on a malformed line";
                Tag "--tag" "print ALGORITHM (FILE) = SUM";
                Zero "-z --zero" "end lines with NUL, and do not escape names";
                $($middle)*
                Binary "-b --binary" "mark each name with *";
                Text "-t --text" "mark each name with a space";
            }
        }
    };
}

checksum_options!(Flag, [], []);
checksum_options!(
    CksumFlag,
    [Length "-l --length=BITS" "the length for sha2: 224, 256, 384 or 512";],
    [
        Algorithm "-a --algorithm=NAME" "crc, crc32b, bsd, sysv, md5, sha1, sha2, sha224, sha256, sha384 or sha512";
        Base64 "--base64" "print digests in base64";
        "--debug" "leave it out";
        Raw "--raw" "print the bytes of the sum alone";
        Untagged "--untagged" "print SUM  FILE";
    ]
);

options! {
    enum SumFlag {
        Bsd "-r" "use BSD's sum and blocks of 1024 bytes, the default";
        Sysv "-s --sysv" "use System V's sum and blocks of 512 bytes";
    }
}

/// What `-a` can name.
#[derive(Clone, Copy, PartialEq)]
enum Choice {
    One(Algorithm),
    Sha2,
    Lacking(&'static str),
}

const CHOICES: &[(&str, Choice)] = &[
    ("bsd", Choice::One(Algorithm::Bsd)),
    ("sysv", Choice::One(Algorithm::Sysv)),
    ("crc", Choice::One(Algorithm::Crc)),
    ("crc32b", Choice::One(Algorithm::Crc32b)),
    ("md5", Choice::One(Algorithm::Md5)),
    ("sha1", Choice::One(Algorithm::Sha1)),
    ("sha224", Choice::One(Algorithm::Sha224)),
    ("sha256", Choice::One(Algorithm::Sha256)),
    ("sha384", Choice::One(Algorithm::Sha384)),
    ("sha512", Choice::One(Algorithm::Sha512)),
    ("sha2", Choice::Sha2),
    ("sha3", Choice::Lacking("sha3")),
    ("blake2b", Choice::Lacking("blake2b")),
    ("sm3", Choice::Lacking("sm3")),
];

/// The options that all these programs have, as they were given.
#[derive(Default)]
struct Settings {
    checks: bool,
    ignores_missing: bool,
    is_strict: bool,
    report: Report,
    is_tagged: Option<bool>,
    is_binary: Option<bool>,
    ends_with_nul: bool,
}

fn prepare_sum(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut algorithm = Algorithm::Bsd;
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        algorithm = match flag {
            SumFlag::Bsd => Algorithm::Bsd,
            SumFlag::Sysv => Algorithm::Sysv,
        };
    }
    Ok(Settings::default().print(algorithm, Notation::Hex, getopt.operands()))
}

fn prepare(args: Args<'_>, algorithm: Algorithm) -> Result<Box<dyn Invocation>> {
    let mut settings = Settings::default();
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        settings.set(flag);
    }
    settings.validate()?;
    if settings.is_tagged == Some(true) && settings.is_binary == Some(false) {
        return Err(Failure::usage("--tag does not support --text mode"));
    }
    let files = getopt.operands_or_stdin();
    Ok(if settings.checks {
        settings.check(Accepted::Own(algorithm), files)
    } else {
        settings.print(algorithm, Notation::Hex, files)
    })
}

fn prepare_cksum(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut settings = Settings::default();
    let (mut choice, mut length, mut is_base64, mut is_raw) = (None, None, false, false);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            CksumFlag::Algorithm => choice = Some(chosen(args, getopt.value())?),
            CksumFlag::Length => length = length_of(args, &getopt)?,
            CksumFlag::Base64 => is_base64 = true,
            CksumFlag::Raw => is_raw = true,
            CksumFlag::Untagged => settings.is_tagged = Some(false),
            CksumFlag::Check => settings.set(Flag::Check),
            CksumFlag::IgnoreMissing => settings.set(Flag::IgnoreMissing),
            CksumFlag::Quiet => settings.set(Flag::Quiet),
            CksumFlag::Status => settings.set(Flag::Status),
            CksumFlag::Warn => settings.set(Flag::Warn),
            CksumFlag::Strict => settings.set(Flag::Strict),
            CksumFlag::Tag => settings.set(Flag::Tag),
            CksumFlag::Zero => settings.set(Flag::Zero),
            CksumFlag::Binary => settings.set(Flag::Binary),
            CksumFlag::Text => settings.set(Flag::Text),
        }
    }
    let algorithm = algorithm_of(args, choice, length, settings.checks)?;
    if settings.checks && algorithm.is_some_and(|algorithm| !algorithm.is_digest()) {
        return Err(Failure::fatal("--check is not supported with --algorithm={bsd,sysv,crc,crc32b}"));
    }
    let notation = match (is_base64, is_raw) {
        (true, true) => return Err(Failure::usage("--base64 and --raw are mutually exclusive")),
        (true, false) => Notation::Base64,
        (false, true) => Notation::Raw,
        (false, false) => Notation::Hex,
    };
    settings.validate()?;
    if *settings.is_tagged.get_or_insert(true) && settings.is_binary == Some(false) {
        return Err(Failure::usage("--text mode is only supported with --untagged"));
    }
    let files = getopt.operands();
    if is_raw && files.len() > 1 {
        return Err(Failure::fatal("the --raw option is not supported with multiple files"));
    }
    if !settings.checks {
        return Ok(settings.print(algorithm.unwrap_or(Algorithm::Crc), notation, files));
    }
    let accepted = match (choice, algorithm) {
        (Some(Choice::Sha2), _) => Accepted::Sha2,
        (_, Some(algorithm)) => Accepted::Chosen(algorithm),
        (_, None) => Accepted::AnyTagged,
    };
    Ok(settings.check(accepted, if files.is_empty() { vec![bytes!["-"]] } else { files }))
}

/// The name of an algorithm cannot be shortened.
fn chosen(args: Args<'_>, name: &[u8]) -> Result<Choice> {
    let found = CHOICES.iter().find(|(known, _)| known.as_bytes() == name);
    found.map(|(_, choice)| *choice).ok_or_else(|| {
        let quote = |text: &[u8]| args.charset.quote(text);
        let valid: String = CHOICES.iter().map(|(known, _)| format!("\n  - {}", quote(known.as_bytes()))).collect();
        let (name, option) = (quote(name), quote(b"--algorithm"));
        Failure::usage(format!("invalid argument {name} for {option}\nValid arguments are:{valid}"))
    })
}

/// The value of `--length` beside its text, unless it is 0.
fn length_of<'a>(args: Args<'a>, getopt: &Getopt<'a, CksumFlag>) -> Result<Option<(u64, &'a [u8])>> {
    let text = getopt.value();
    match CountSyntax::PLAIN.parse_saturating(text) {
        Ok(bits) => Ok((bits > 0).then_some((bits, text))),
        Err(_) => Err(Failure::fatal(bytes!["invalid length: ", args.charset.quote(text)])),
    }
}

fn algorithm_of(
    args: Args<'_>,
    choice: Option<Choice>,
    length: Option<(u64, &[u8])>,
    checks: bool,
) -> Result<Option<Algorithm>> {
    match (choice, length) {
        (Some(Choice::Lacking(name)), _) => Err(Failure::unsupported(format_args!("`cksum -a {name}`"), "use sha256")),
        (Some(Choice::Sha2), Some((bits, text))) => {
            let found = Algorithm::SHA2.iter().find(|algorithm| algorithm.bits() as u64 == bits);
            found.map(|&algorithm| Some(algorithm)).ok_or_else(|| {
                let (text, name) = (args.charset.quote(text), args.charset.quote(b"SHA2"));
                Failure::fatal(format!(
                    "invalid length: {text}\ncksum: digest length for {name} must be 224, 256, 384, or 512"
                ))
            })
        }
        (Some(Choice::Sha2), None) if !checks => {
            Err(Failure::fatal("--algorithm=sha2 requires specifying --length 224, 256, 384, or 512"))
        }
        (_, Some(_)) => Err(Failure::fatal("--length is only supported with --algorithm blake2b, sha2, or sha3")),
        (Some(Choice::One(algorithm)), None) => Ok(Some(algorithm)),
        (Some(Choice::Sha2) | None, None) => Ok(None),
    }
}

impl Settings {
    fn set(&mut self, flag: Flag) {
        match flag {
            Flag::Check => self.checks = true,
            Flag::IgnoreMissing => self.ignores_missing = true,
            Flag::Quiet => self.report = Report::Failures,
            Flag::Status => self.report = Report::Nothing,
            Flag::Warn => self.report = Report::MalformedLines,
            Flag::Strict => self.is_strict = true,
            Flag::Tag => self.is_tagged = Some(true),
            Flag::Zero => self.ends_with_nul = true,
            Flag::Binary => self.is_binary = Some(true),
            Flag::Text => self.is_binary = Some(false),
        }
    }

    fn validate(&self) -> Result<()> {
        let first = |faults: &[(bool, &'static str)]| faults.iter().find(|(holds, _)| *holds).map(|(_, text)| *text);
        let fault = if self.checks {
            first(&[
                (self.ends_with_nul, "--zero option is not supported"),
                (self.is_tagged == Some(true), "--tag option is meaningless"),
                (self.is_binary.is_some(), "--binary and --text options are meaningless"),
            ])
            .map(String::from)
        } else {
            first(&[
                (self.ignores_missing, "ignore-missing"),
                (self.report == Report::Nothing, "status"),
                (self.report == Report::MalformedLines, "warn"),
                (self.report == Report::Failures, "quiet"),
                (self.is_strict, "strict"),
            ])
            .map(|option| format!("--{option} option is meaningful only"))
        };
        fault.map_or(Ok(()), |fault| Err(Failure::usage(format!("the {fault} when verifying checksums"))))
    }

    fn check(&self, accepted: Accepted, lists: Vec<Vec<u8>>) -> Box<dyn Invocation> {
        let Self { ignores_missing, is_strict, report, .. } = *self;
        Box::new(Check { accepted, ignores_missing, is_strict, report, lists })
    }

    fn print(&self, algorithm: Algorithm, notation: Notation, files: Vec<Vec<u8>>) -> Box<dyn Invocation> {
        let mark = if self.is_binary == Some(true) { '*' } else { ' ' };
        let mark = (self.is_tagged != Some(true)).then_some(mark);
        Box::new(Print { algorithm, notation, mark, end: if self.ends_with_nul { 0 } else { b'\n' }, files })
    }
}
