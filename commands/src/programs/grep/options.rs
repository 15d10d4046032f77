//! grep's command line.

use super::filter::Rule;
use crate::common::count::{CountError, CountSyntax};
use crate::common::regex::{Bounds, Dialect};
use crate::common::walk::Links;
use crate::{Args, Failure, Getopt, Result, bytes, options};

options! {
    pub(super) enum Flag {
        Basic "-G --basic-regexp" "the patterns are basic regular expressions, as by default";
        Extended "-E --extended-regexp" "the patterns are extended regular expressions";
        Fixed "-F --fixed-regexp --fixed-strings" "the patterns are plain text";
        Perl "-P --perl-regexp" "the pattern is a Perl regular expression";
        After "-A --after-context=NUM" "print NUM lines after each selected one";
        Before "-B --before-context=NUM" "print NUM lines before each selected one";
        BinaryFiles "--binary-files=TYPE" "binary (say that one matches), text (-a) or without-match (-I)";
        ByteOffset "-b --byte-offset" "put the offset in the file before each line";
        Context "-C --context=NUM" "print NUM lines on both sides of each selected one";
        Digit "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9" "-NUM is the same as -C NUM";
        Color "--color[=WHEN] --colour[=WHEN]" "mark matches with escape codes: always, never or auto";
        Count "-c --count" "print only how many lines each file has selected";
        Devices "-D --devices=ACTION" "read or skip devices and pipes";
        Directories "-d --directories=ACTION" "read, skip or recurse into directories";
        Exclude "--exclude=GLOB" "skip the files whose names match";
        ExcludeFrom "--exclude-from=FILE" "take globs for --exclude from FILE";
        ExcludeDir "--exclude-dir=GLOB" "skip the directories whose names match";
        File "-f --file=FILE" "take patterns from FILE, one a line";
        FilesWith "-l --files-with-matches" "print only the names of files with a selected line";
        FilesWithout "-L --files-without-match" "print only the names of files without one";
        GroupSeparator "--group-separator=TEXT" "print TEXT in place of -- between groups of lines";
        Include "--include=GLOB" "search only the files whose names match";
        IgnoreCase "-i -y --ignore-case" "take upper and lower case to be the same";
        NoIgnoreCase "--no-ignore-case" "undo -i";
        InitialTab "-T --initial-tab" "line up the text of lines on a tab stop";
        Label "--label=NAME" "call the standard input NAME";
        LineBuffered "--line-buffered" "send each line at once";
        LineNumber "-n --line-number" "put its number before each line";
        WholeLine "-x --line-regexp" "match only whole lines";
        MaxCount "-m --max-count=NUM" "leave a file after NUM selected lines";
        NoFilename "-h --no-filename" "put no file name before lines";
        NoGroupSeparator "--no-group-separator" "print nothing between groups of lines";
        NoMessages "-s --no-messages" "say nothing of files that cannot be read";
        Null "-Z --null" "end each file name with a NUL byte";
        NullData "-z --null-data" "lines end with a NUL byte";
        OnlyMatching "-o --only-matching" "print only the matches, one a line";
        Quiet "-q --quiet --silent" "print nothing, and end at the first selected line";
        Recursive "-r --recursive" "search directories, without following the links in them";
        Dereference "-R --dereference-recursive" "search directories, and follow links";
        Pattern "-e --regexp=PATTERNS" "search for PATTERNS; may be repeated";
        Invert "-v --invert-match" "select the lines that do not match";
        Text "-a --text" "treat binary files as text";
        SkipBinary "-I" "take binary files not to match";
        Binary "-U --binary" "changes nothing";
        "-V --version" "`help` names the versions that these commands follow";
        WithFilename "-H --with-filename" "put the file's name before each line";
        WholeWord "-w --word-regexp" "match only whole words";
        Withdrawn "-u" "an error, as in GNU grep";
        "-X MATCHER" "use -G, -E, -F or -P";
    }
}

/// The most digits of `-NUM`.
const MAX_DIGITS: usize = 21;

/// Where patterns come from.
pub(super) enum Source {
    Text(Vec<u8>),
    File(Vec<u8>),
}

/// What is printed for each file. Of two, the later in this list wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Report {
    #[default]
    Lines,
    Count,
    NameIfAny,
    NameIfNone,
    Nothing,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum BinaryFiles {
    #[default]
    Announce,
    Text,
    Skip,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Directories {
    #[default]
    Read,
    Recurse,
    Skip,
}

#[derive(Default)]
pub(super) struct Grep {
    pub(super) dialect: Option<Dialect>,
    pub(super) sources: Vec<Source>,
    pub(super) fold_case: bool,
    pub(super) bounds: Bounds,
    pub(super) invert: bool,
    pub(super) null_data: bool,
    pub(super) max_count: Option<u64>,
    pub(super) before: Option<u64>,
    pub(super) after: Option<u64>,
    pub(super) report: Report,
    pub(super) layout: Layout,
    pub(super) is_silent: bool,
    pub(super) binary_files: BinaryFiles,
    pub(super) directories: Directories,
    pub(super) skips_devices: bool,
    pub(super) links: Links,
    pub(super) file_rules: Vec<Rule>,
    pub(super) directory_rules: Vec<Rule>,
    pub(super) label: Option<Vec<u8>>,
    pub(super) files: Vec<Vec<u8>>,
}

/// How lines are printed.
#[derive(Default)]
pub(super) struct Layout {
    /// `None` leaves it to the number of files.
    pub(super) names: Option<bool>,
    pub(super) numbers: bool,
    pub(super) offsets: bool,
    pub(super) only_matches: bool,
    pub(super) initial_tab: bool,
    pub(super) null_after_name: bool,
    pub(super) line_buffered: bool,
    pub(super) color: bool,
    pub(super) group_separator: Option<Vec<u8>>,
}

impl Grep {
    pub(super) fn parse(args: Args<'_>) -> Result<Self> {
        let mut grep = Self { links: Links::Root, ..Self::default() };
        grep.layout.group_separator = Some(b"--".to_vec());
        let mut context = None;
        // The digits of the last `-NUM`, and the word that they are in.
        let mut digits = (Vec::new(), None);
        let mut getopt = args.getopt();
        while let Some(flag) = getopt.next_flag()? {
            let word = (flag == Flag::Digit).then(|| getopt.words_read());
            if std::mem::replace(&mut digits.1, word) != word || digits.0 == b"0" {
                digits.0.clear();
            }
            match flag {
                Flag::Context => context = Some(context_length(getopt.value())?),
                Flag::Digit if digits.0.len() == MAX_DIGITS => drop(context_length(&bytes![digits.0, "..."])?),
                Flag::Digit => {
                    digits.0.push(getopt.name().as_bytes()[1]);
                    context = Some(context_length(&digits.0)?);
                }
                _ => grep.apply(flag, &getopt)?,
            }
        }
        (grep.before, grep.after) = (grep.before.or(context), grep.after.or(context));
        if grep.before.or(grep.after).is_none() {
            grep.layout.group_separator = None;
        }
        grep.files = getopt.operands();
        if grep.sources.is_empty() {
            if grep.files.is_empty() {
                return Err(Failure::usage(""));
            }
            let mut pattern = grep.files.remove(0);
            // `\-x` is an old way to keep a pattern from being read as an option, and gets no warning.
            if pattern.starts_with(br"\-") && grep.dialect != Some(Dialect::Fixed) {
                pattern.remove(0);
            }
            grep.sources.push(Source::Text(pattern));
        }
        Ok(grep)
    }

    fn apply(&mut self, flag: Flag, getopt: &Getopt<'_, Flag>) -> Result<()> {
        let value = getopt.value();
        match flag {
            Flag::Basic => self.set_dialect(Dialect::GrepBasic)?,
            Flag::Extended => self.set_dialect(Dialect::GrepExtended)?,
            Flag::Fixed => self.set_dialect(Dialect::Fixed)?,
            Flag::Perl => self.set_dialect(Dialect::Perl)?,
            Flag::Pattern => self.sources.push(Source::Text(value.to_vec())),
            Flag::File => self.sources.push(Source::File(value.to_vec())),
            Flag::IgnoreCase | Flag::NoIgnoreCase => self.fold_case = flag == Flag::IgnoreCase,
            Flag::WholeLine => self.bounds = Bounds::Whole,
            Flag::WholeWord if self.bounds == Bounds::None => self.bounds = Bounds::Word,
            Flag::Invert => self.invert = true,
            Flag::NullData => self.null_data = true,
            Flag::MaxCount => self.max_count = max_count(value)?,
            Flag::After => self.after = Some(context_length(value)?),
            Flag::Before => self.before = Some(context_length(value)?),
            Flag::Count => self.report = self.report.max(Report::Count),
            Flag::FilesWith if self.report != Report::Nothing => self.report = Report::NameIfAny,
            Flag::FilesWithout => self.report = self.report.max(Report::NameIfNone),
            Flag::Quiet => self.report = Report::Nothing,
            Flag::NoMessages => self.is_silent = true,
            Flag::Label => self.label = Some(value.to_vec()),
            Flag::Text => self.binary_files = BinaryFiles::Text,
            Flag::SkipBinary => self.binary_files = BinaryFiles::Skip,
            Flag::BinaryFiles => self.binary_files = binary_files(value)?,
            Flag::Recursive => self.directories = Directories::Recurse,
            Flag::Dereference => (self.directories, self.links) = (Directories::Recurse, Links::Always),
            Flag::Directories => {
                let choices =
                    [("read", Directories::Read), ("recurse", Directories::Recurse), ("skip", Directories::Skip)];
                self.directories = getopt.choice("--directories", &choices).map_err(|failure| failure.status(1))?;
            }
            Flag::Devices if value == b"read" || value == b"skip" => self.skips_devices = value == b"skip",
            Flag::Devices => return Err(Failure::fatal("unknown devices method")),
            Flag::Include => self.file_rules.push(Rule::Include(value.to_vec())),
            Flag::Exclude => self.file_rules.push(Rule::Exclude(value.to_vec())),
            Flag::ExcludeFrom => self.file_rules.push(Rule::ExcludeFrom(value.to_vec())),
            Flag::ExcludeDir => {
                let length = value.iter().rposition(|&byte| byte != b'/').map_or(value.len().min(1), |last| last + 1);
                self.directory_rules.push(Rule::Exclude(value[..length].to_vec()));
            }
            Flag::Withdrawn => return Err(Failure::usage("")),
            _ => self.layout.apply(flag, getopt)?,
        }
        Ok(())
    }

    fn set_dialect(&mut self, dialect: Dialect) -> Result<()> {
        if *self.dialect.get_or_insert(dialect) == dialect {
            Ok(())
        } else {
            Err(Failure::fatal("conflicting matchers specified"))
        }
    }

    pub(super) fn terminator(&self) -> u8 {
        if self.null_data { 0 } else { b'\n' }
    }
}

impl Layout {
    fn apply(&mut self, flag: Flag, getopt: &Getopt<'_, Flag>) -> Result<()> {
        match flag {
            Flag::WithFilename | Flag::NoFilename => self.names = Some(flag == Flag::WithFilename),
            Flag::LineNumber => self.numbers = true,
            Flag::ByteOffset => self.offsets = true,
            Flag::OnlyMatching => self.only_matches = true,
            Flag::InitialTab => self.initial_tab = true,
            Flag::Null => self.null_after_name = true,
            Flag::LineBuffered => self.line_buffered = true,
            Flag::GroupSeparator | Flag::NoGroupSeparator => {
                self.group_separator = getopt.optional_value().map(Vec::from)
            }
            Flag::Color => match &*getopt.optional_value().unwrap_or(b"auto").to_ascii_lowercase() {
                b"always" | b"yes" | b"force" => self.color = true,
                // The output is never a terminal.
                b"never" | b"no" | b"none" | b"auto" | b"tty" | b"if-tty" => self.color = false,
                _ => return Err(Failure::Help),
            },
            _ => {}
        }
        Ok(())
    }
}

/// A number that saturates, or `None` for a negative one.
fn count(text: &[u8]) -> Result<Option<u64>, CountError> {
    match CountSyntax::PLAIN.parse_signed(text) {
        Err(CountError::Overflow) => Ok((!text.contains(&b'-')).then_some(u64::MAX)),
        number => Ok(number?.try_into().ok()),
    }
}

fn context_length(text: &[u8]) -> Result<u64> {
    count(text).ok().flatten().ok_or_else(|| Failure::fatal(bytes![text, ": invalid context length argument"]))
}

fn max_count(text: &[u8]) -> Result<Option<u64>> {
    count(text).map_err(|_| Failure::fatal("invalid max count"))
}

fn binary_files(name: &[u8]) -> Result<BinaryFiles> {
    match name {
        b"binary" => Ok(BinaryFiles::Announce),
        b"text" => Ok(BinaryFiles::Text),
        b"without-match" => Ok(BinaryFiles::Skip),
        _ => Err(Failure::fatal("unknown binary-files type")),
    }
}
