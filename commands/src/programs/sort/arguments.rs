//! The command line of `sort`.

use super::key::{Definition, Key, Modifiers};
use super::{Check, Inputs, Mode, Sort};
use crate::common::count::{CountError, CountSyntax};
use crate::{Args, Failure, Getopt, Invocation, Result, bytes, options};

options! {
    pub(super) enum Flag {
        Blanks "-b --ignore-leading-blanks" "skip the blanks that start a key";
        Check "-c --check[=quiet]" "only say whether the input is in order, and name the first line that is not";
        CheckQuietly "-C" "the same as --check=quiet: answer by the status alone";
        Compress "--compress-program=PROGRAM" "changes nothing: there are no temporary files";
        "--debug" "print the keys with `cut` or `awk` to see them";
        Dictionary "-d --dictionary-order" "compare only letters, digits and blanks";
        Fold "-f --ignore-case" "compare lower case as upper case";
        FilesFrom "--files0-from=FILE" "take the names from FILE (- for the standard input), each ended by NUL";
        General "-g --general-numeric-sort" "compare floating-point numbers, such as 1e3";
        Printable "-i --ignore-nonprinting" "compare only printable ASCII";
        Key "-k --key=F[.C][OPTS][,F[.C][OPTS]]" "compare from this field and character to that one, or to the end";
        Merge "-m --merge" "merge files that are in order already";
        Month "-M --month-sort" "compare names of months";
        Numeric "-n --numeric-sort" "compare decimal numbers";
        Human "-h --human-numeric-sort" "compare sizes, such as 2K and 1G";
        Version "-V --version-sort" "compare versions, so that 1.9 comes before 1.10";
        Random "-R --random-sort" "shuffle, and keep equal keys together";
        RandomSource "--random-source=FILE" "derive the order of -R from FILE";
        Order "--sort=WORD" "general-numeric, human-numeric, month, numeric, random or version";
        Output "-o --output=FILE" "write to FILE, which may be an input";
        Reverse "-r --reverse" "turn the order around";
        Stable "-s --stable" "leave lines with equal keys as they came";
        BatchSize "--batch-size=N" "changes nothing";
        BufferSize "-S --buffer-size=SIZE" "changes nothing";
        Separator "-t --field-separator=CHAR" "fields end at CHAR, not before a run of blanks";
        Temporary "-T --temporary-directory=DIR" "changes nothing";
        Unique "-u --unique" "print only the first of the lines with equal keys";
        Zero "-z --zero-terminated" "lines end in NUL";
        Parallel "--parallel=N" "changes nothing";
        "-y SIZE" "leave it out: it changes nothing";
    }
}

#[derive(Default)]
struct Settings<'a> {
    global: Modifiers,
    keys: Vec<Definition>,
    check: Option<Check>,
    merges: bool,
    is_stable: bool,
    is_unique: bool,
    ends_in_nul: bool,
    separator: Option<u8>,
    output: Option<&'a [u8]>,
    random_source: Option<&'a [u8]>,
    files_from: Option<&'a [u8]>,
}

pub(super) fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut settings = Settings::default();
    let mut getopt = args.getopt();
    let mut files = Vec::new();
    loop {
        while let Some(word) = getopt.next_word_if(|word| !matches!(word, [b'-', _, ..])) {
            let Some(mut key) = Definition::parse_old_start(word, args.charset) else {
                files.push(word.to_vec());
                continue;
            };
            if let Some(end) = getopt.next_word_if(|word| matches!(word, [b'-', b'0'..=b'9', ..])) {
                key.set_old_end(end, args.charset)?;
            }
            settings.keys.push(key);
        }
        let flag = getopt.next_flag()?;
        files.extend(getopt.operands());
        let Some(flag) = flag else { break };
        settings.apply(flag, &getopt, args)?;
    }
    let inputs = match (settings.files_from, files.first()) {
        (Some(_), Some(extra)) => {
            let why = "\nfile operands cannot be combined with --files0-from";
            return Err(Failure::usage(bytes!["extra operand ", args.charset.quote_always(extra), why]));
        }
        (Some(list), None) => Inputs::ListedIn(list.to_vec()),
        (None, None) => Inputs::Named(vec![b"-".to_vec()]),
        (None, Some(_)) => Inputs::Named(files),
    };
    Ok(Box::new(Sort {
        keys: settings.keys()?,
        mode: settings.check.map_or(if settings.merges { Mode::Merge } else { Mode::Sort }, Mode::Check),
        is_unique: settings.is_unique,
        delimiter: if settings.ends_in_nul { 0 } else { b'\n' },
        output: settings.output.map(Vec::from),
        random_source: settings.random_source.map(Vec::from),
        inputs,
    }))
}

impl<'a> Settings<'a> {
    fn apply(&mut self, flag: Flag, getopt: &Getopt<'a, Flag>, args: Args<'_>) -> Result<()> {
        let value = getopt.value();
        match flag {
            Flag::Blanks => b"bB".iter().for_each(|&letter| self.global.add(letter)),
            Flag::Dictionary => self.global.add(b'd'),
            Flag::Fold => self.global.add(b'f'),
            Flag::General => self.global.add(b'g'),
            Flag::Printable => self.global.add(b'i'),
            Flag::Month => self.global.add(b'M'),
            Flag::Numeric => self.global.add(b'n'),
            Flag::Human => self.global.add(b'h'),
            Flag::Version => self.global.add(b'V'),
            Flag::Random => self.global.add(b'R'),
            Flag::Reverse => self.global.add(b'r'),
            Flag::Order => self.global.add(getopt.choice("--sort", ORDERS).map_err(|failure| failure.status(1))?),
            Flag::Check | Flag::CheckQuietly => {
                let check = match getopt.optional_value() {
                    Some(_) => getopt.choice("--check", CHECKS).map_err(|failure| failure.status(1))?,
                    None if flag == Flag::Check => Check::Diagnose,
                    None => Check::Quiet,
                };
                set_once(&mut self.check, check, "options '-cC' are incompatible")?;
            }
            Flag::Key => self.keys.push(Definition::parse(value, args.charset)?),
            Flag::Merge => self.merges = true,
            Flag::Stable => self.is_stable = true,
            Flag::Unique => self.is_unique = true,
            Flag::Zero => self.ends_in_nul = true,
            Flag::FilesFrom => self.files_from = Some(value),
            Flag::Output => set_once(&mut self.output, value, "multiple output files specified")?,
            Flag::RandomSource => set_once(&mut self.random_source, value, "multiple random sources specified")?,
            Flag::Separator => {
                let separator = match value {
                    [] => return Err(Failure::fatal("empty tab")),
                    [byte] => *byte,
                    b"\\0" => 0,
                    _ => return Err(Failure::fatal(bytes!["multi-character tab ", args.charset.quote(value)])),
                };
                set_once(&mut self.separator, separator, "incompatible tabs")?;
            }
            Flag::BufferSize => {
                let number = value.strip_suffix(b"%").filter(|number| number.last().is_some_and(u8::is_ascii_digit));
                count(getopt, CountSyntax::new("bEgGkKmMPQRtTYZ").single_letters().parse(number.unwrap_or(value)))?;
            }
            Flag::Parallel if count(getopt, CountSyntax::PLAIN.parse_saturating(value))? == 0 => {
                return Err(Failure::fatal("number in parallel must be nonzero"));
            }
            Flag::BatchSize if count(getopt, CountSyntax::PLAIN.parse(value))? < 2 => {
                let (given, least) = (args.charset.quote(value), args.charset.quote(b"2"));
                let message =
                    format!("invalid --batch-size argument {given}\nsort: minimum --batch-size argument is {least}");
                return Err(Failure::fatal(message));
            }
            Flag::Parallel | Flag::BatchSize | Flag::Compress | Flag::Temporary => {}
        }
        Ok(())
    }

    /// A key without options takes the global ones, and the whole line decides between equal keys.
    fn keys(&self) -> Result<Vec<Key>> {
        let mut keys = self.keys.clone();
        if keys.is_empty() && self.global.need_a_key() {
            keys.push(Definition::default());
        }
        for key in &mut keys {
            if key.modifiers == Modifiers::default() {
                key.modifiers = self.global;
            }
            key.modifiers.check()?;
        }
        if keys.is_empty() || !(self.is_stable || self.is_unique) {
            let mut whole_line = Definition::default();
            if self.global.has(b'r') {
                whole_line.modifiers.add(b'r');
            }
            keys.push(whole_line);
        }
        Ok(keys.into_iter().map(|key| Key::new(key, self.separator)).collect())
    }
}

const ORDERS: &[(&str, u8)] = &[
    ("general-numeric", b'g'),
    ("human-numeric", b'h'),
    ("month", b'M'),
    ("numeric", b'n'),
    ("random", b'R'),
    ("version", b'V'),
];

const CHECKS: &[(&str, Check)] =
    &[("quiet", Check::Quiet), ("silent", Check::Quiet), ("diagnose-first", Check::Diagnose)];

/// Sets an option that may be repeated, but not changed.
fn set_once<T: Copy + PartialEq>(setting: &mut Option<T>, value: T, complaint: &str) -> Result<()> {
    if setting.replace(value).is_some_and(|old| old != value) { Err(Failure::fatal(complaint)) } else { Ok(()) }
}

/// The count that the last option was given, or the complaint about it.
fn count(getopt: &Getopt<'_, Flag>, parsed: Result<u64, CountError>) -> Result<u64> {
    let argument = bytes![getopt.name(), " argument '", getopt.value(), "'"];
    parsed.map_err(|error| {
        Failure::fatal(match error {
            CountError::Invalid => bytes!["invalid ", argument],
            CountError::InvalidSuffix => bytes!["invalid suffix in ", argument],
            CountError::Overflow => bytes![argument, " too large"],
        })
    })
}
